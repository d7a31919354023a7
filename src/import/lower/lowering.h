#pragma once

#include <array>
#include <span>
#include <vector>

#include "import/lower/alias_scopes.h"
#include "import/lower/facts.h"
#include "import/lower/integers.h"
#include "import/lower/objects.h"
#include "import/lower/parts.h"
#include "import/lower/signature.h"
#include "import/plan/module_plan.h"
#include "ir/builder.h"
#include "ir/mode_register.h"

namespace comber::import {

/// The offsets from its object's start that a pointer may have, both included.
struct OffsetRange {
  int32_t low = 1;
  int32_t high = 0;

  [[nodiscard]] bool is_known() const { return low <= high; }
  /// Unknown if this is, or if the result would not fit.
  [[nodiscard]] OffsetRange moved(int64_t least, int64_t most) const;
};

/// The address of a memory instruction, and all that is known of its accesses.
struct Place {
  std::array<ir::Value, 4> args{};  ///< As ir::Op describes them.
  ir::Memory memory;
  OffsetRange range;
};

/// Which blocks get their instructions. The others keep only their edges, and their values are undefined.
enum class Coverage : uint8_t { all_blocks, reached_blocks, no_blocks };

/// Lowers one function. Its methods are spread over this folder's files, by topic.
class Lowering {
 public:
  Lowering(ModulePlan& plan, uint32_t global, ir::Function& function);
  /// False if a block that it left empty turned out to be reached, which takes an irreducible loop.
  bool run(Coverage coverage);
  /// The globals that the lowered code calls directly.
  std::vector<uint32_t> take_callees() { return std::move(callees_); }

 private:
  using Node = source::Node;
  using Ref = source::Ref;
  using Values = std::vector<ir::Value>;

  struct Lowered {
    const Part* parts = nullptr;
    uint32_t count = 0;
    OffsetRange range;
  };
  /// A phi's value on one edge.
  struct Incoming {
    uint32_t phi;
    Ref value;
    uint32_t first_register = 0;  ///< Into `edge_registers_`.
  };
  /// A function's type in the mid-level IR.
  // function.cpp: values.
  [[nodiscard]] const Node& node(Ref ref) const {
    return source::is_constant(ref) ? source_.constant(ref) : global_.nodes[ref];
  }
  [[nodiscard]] const TypeInfo& type_of(Ref ref) const { return types_[node(ref).type]; }
  [[nodiscard]] Ref operand(const Node& user, unsigned index) const { return source_.pool[user.first + index]; }
  Parts parts(Ref ref) {
    return source::is_constant(ref) ? lower_constant(ref) : Parts(values_[ref].parts, values_[ref].count);
  }
  Parts parts(const Node& user, unsigned index) { return parts(operand(user, index)); }
  uint32_t use_count(Ref ref);
  /// An integer operand of at most 64 bits, zero-extended or cut to a b32.
  ir::Value dword(const Node& user, unsigned index);
  /// An operand that must be a constant.
  uint64_t immediate(const Node& user, unsigned index);
  Parts lower_constant(Ref ref);
  Parts lds_address(uint32_t index, uint32_t address);
  Parts lower_global(uint32_t index);
  Parts filled(TypeId type, bool zero);
  Parts lower(const Node& inst);
  void lower_instruction(Ref ref);

  /// Builds a scalar or a vector from `make(lane)`, which gives an element's part or limbs.
  template <typename Make>
  Parts each_lane(const TypeInfo& type, const Make& make) {
    if (type.count == 1) return as_parts(make(0));
    const std::span<Part> result = packer_.allocate(type.parts);
    auto next = result.begin();
    for (unsigned lane = 0; lane < type.lanes(); ++lane) {
      for (const Part& part : as_parts(make(lane))) *next++ = part;
    }
    return result;
  }
  /// Builds a vector from `make(first, width)`, which gives the b32 or b64 for that many bits from lane `first` on.
  template <typename Make>
  Parts each_group(const TypeInfo& type, unsigned lanes, const Make& make) {
    const std::span<Part> result = packer_.allocate(type.parts);
    for (unsigned first = 0; first < type.lanes(); first += lanes) {
      const unsigned count = std::min(lanes, type.lanes() - first);
      Packer::split(make(first, count), 0, type.width, count, result.subspan(first));
    }
    return result;
  }
  Parts as_parts(Part part) { return packer_.one(part); }
  static Parts as_parts(Parts parts) { return parts; }
  Parts join(Parts first, Parts second);

  // control.cpp: blocks, phis and terminators.
  void order_blocks();
  void collect_incoming();
  void lower_block(uint32_t block);
  void reach_successors(const Node& terminator);
  Parts lower_phi(Ref ref);
  void pack_incoming(uint32_t block);
  void finish_phis();
  void lower_terminator(const Node& inst);
  void lower_switch(const Node& inst);
  /// A value's form in phis, selects and calls, where narrow vectors are packed. `in_dwords` widens b1 and b16.
  void register_types(TypeId type, bool in_dwords, std::vector<ir::Type>& to) const;
  void to_registers(TypeId type, Parts value, bool in_dwords, Values& to);
  /// Takes as many registers as the type has from the front of `registers`.
  Parts from_registers(TypeId type, std::span<const ir::Value>& registers);

  // arithmetic.cpp
  Parts integer_binary(ir::Op op, const Node& inst, unsigned first_operand = 0);
  Parts compare_integers(const Node& inst);
  Parts lower_select(const Node& inst);
  Parts lower_cast(source::Opcode opcode, const Node& inst);
  Parts integer_intrinsic(const Callee& callee, const Node& call);
  Parts reduce_integers(ir::Op op, const Node& call);
  Parts with_overflow(ir::Op op, bool is_signed, const Node& call);

  // float.cpp
  [[nodiscard]] ir::Flag float_flags(const Node& inst) const;
  /// A half, float or double; a bfloat becomes a float.
  ir::Value real(Part part, const TypeInfo& type);
  /// The reverse, from any float type.
  Part round_real(ir::Value value, const TypeInfo& type, ir::Flag flags);
  Part round_to_bfloat(ir::Value value, ir::Value direction, ir::Flag flags);
  ir::Value bfloat_fma(std::array<ir::Value, 3> args, ir::Flag flags);
  ir::Value round_in_mode(ir::Value x, ir::Flag flags);
  ir::Value convert_real(ir::Value value, ir::Type to, ir::Flag flags);
  Parts float_operation(ir::Op op, const Node& inst);
  Parts float_operation(ir::Op op, const Node& inst, std::span<const Parts> args);
  Parts packed_float_operation(ir::Op op, const TypeInfo& type, std::span<const Parts> args, ir::Flag flags);
  Parts sign_operation(ir::Op op, const TypeInfo& type, std::span<const Parts> args);
  Parts compare_floats(ir::FloatPredicate predicate, const Node& inst);
  Parts float_cast(source::Opcode opcode, const Node& inst, bool saturate = false);
  Parts float_intrinsic(const Callee& callee, const Node& call);
  Parts reduce_floats(ir::Op op, const Node& call);
  Parts power(const Node& call, bool of_integer);

  // environment.cpp
  /// Whether the function or a callee may change the rounding or denormal mode.
  [[nodiscard]] bool writes_mode() const { return plan_.globals[index_].mode_writes == ModeWrites::all; }
  ir::ModeRegister mode_register() { return {b_, writes_mode() || in_bfloat_mode_}; }
  [[nodiscard]] bool may_flush_bfloat_inputs() const;
  [[nodiscard]] bool needs_bfloat_mode(const Node& inst) const;
  Parts lower_in_bfloat_mode(const Node& inst);
  Parts float_environment(Builtin kind, const Node& call);
  Parts truncate_with_rounding(const Node& call);

  // vector.cpp
  bool can_load_one_element(const Node& extraction);
  Parts extract_element(const Node& inst);
  Parts insert_element(const Node& inst);
  Parts shuffle(const Node& inst);
  Parts access_subvector(const Node& call, bool inserts);
  Parts compress_vector(const Node& call);
  Parts vector_intrinsic(const Callee& callee, const Node& call);
  Parts access_member(const Node& inst);
  std::span<Part> parts_to_change(const Node& insertion, Parts whole);

  // pointer.cpp
  Parts lower_gep(const Node& inst);
  Parts element_address(const Node& gep, unsigned lane, Parts base, OffsetRange& range);
  OffsetRange range_of(Ref pointer);
  Parts cast_pointer(const Node& inst, bool non_null);
  ir::Value widen_constant_pointer(ir::Value pointer);
  Parts integer_to_pointer(Parts value, const TypeInfo& from, const TypeInfo& to);
  Parts lower_alloca(const Node& inst);
  void mark_lifetime(const Node& call, bool starts);
  ir::Value new_slot(uint64_t size, uint64_t alignment);
  Parts make_descriptor(const Node& call);

  // memory.cpp
  [[nodiscard]] bool can_access(uint32_t address_space) const;
  Space space_of(uint32_t address_space) const;
  ir::Memory describe(const Node& inst, Space space, Ref pointer);
  Place place_of(const Node& inst, Ref pointer, unsigned lane = 0);
  /// With the alignment that the call states for the argument.
  Place argument_place(const Node& call, unsigned index, unsigned lane = 0);
  Place scratch_place(ir::Value address, uint64_t alignment);
  /// The place `offset` bytes further on.
  Place advanced(Place place, uint64_t offset);
  /// The same for a b32 or b64 offset that is a multiple of `step`.
  Place advanced(Place place, ir::Value offset, unsigned step);
  /// Where an access may start, as MemoryAccess::begin counts.
  [[nodiscard]] OffsetRange bounds(const Place& place) const;
  static void set_range(MemoryAccess& access, OffsetRange starts);
  ir::Value access(ir::Op op, ir::Type type, const Place& place, unsigned bytes, std::span<const ir::Value> data = {});
  void load_bytes(const Place& place, unsigned bytes, std::vector<Part>& to);
  void store_bytes(const Place& place, unsigned bytes, Parts from);
  Parts load(TypeId type, const Place& place);
  void store(TypeId type, Parts value, const Place& place);
  Parts lower_load(const Node& inst);
  void lower_fence(const Node& inst);
  void copy_memory(const Place& to, const Place& from, Parts length, bool may_overlap);
  void set_memory(const Place& to, Part byte, Parts length);
  template <typename Step>
  void for_each_chunk(ir::Value length, const Step& step);
  Parts memory_intrinsic(const Callee& callee, const Node& call);
  Parts masked_access(const Node& call, bool is_store, bool is_dense);
  void set_pattern(const Place& to, const Node& call);
  Parts load_relative(const Node& call);

  // atomic.cpp
  Parts atomic(ir::AtomicOp op, TypeId type, Place place, Parts value, Parts expected = {});
  Parts atomic_by_loop(ir::AtomicOp op, TypeId type, Place place, Parts value);
  Parts compare_exchange(const Node& inst);

  // transfer.cpp: buffer intrinsics and transfers to and from LDS.
  /// `first` is the descriptor's operand; `skipped` operands lie between it and the index or offset.
  Place buffer_place(const Callee& callee, const Node& call, unsigned first, unsigned skipped = 0);
  Parts buffer_intrinsic(const Callee& callee, const Node& call);
  void transfer(const Callee& callee, const Node& call);
  void require(isa::Opcode opcode, const Node& call, std::string_view variant = {}) const;
  static void apply_policy(ir::Memory& memory, uint64_t policy);

  // image.cpp
  Parts image_intrinsic(const Callee& callee, const Node& call);
  /// Packs the operands from `first` on into dwords, and gives the number of the next. It may simplify the operation.
  unsigned image_address(const Node& call, unsigned first, ir::Memory& memory, Values& to);
  void append_address_words(const Node& call, unsigned first, unsigned count, Values& to);
  Parts read_image(const Node& call, ir::Memory memory, std::span<const ir::Value> args);
  Parts write_image(const Node& call, ir::Memory memory, Values& args);
  Parts intersect_ray(const Node& call, ir::Memory memory);
  Parts load_with_status(const Callee& callee, const Node& call);

  // call.cpp
  /// A call through an address has no `callee`, and a function's own entry no `call`.
  [[nodiscard]] Signature signature(TypeId function_type, uint32_t callee, const Node* call) const;
  void to_pieces(TypeId type, Parts value, const Signature& form, bool is_signed, Values& to);
  Parts from_pieces(TypeId type, const Signature& form, std::span<const ir::Value>& pieces);
  Parts receive_by_value(const source::Attributes& attributes, const Signature& form,
                         std::span<const ir::Value>& pieces);
  void pass_by_value(const source::Attributes& attributes, const Place& from, Values& to);
  void receive_kernel_arguments();
  void receive_arguments();
  void define_argument(unsigned index, Parts value);
  ir::Value input(Input which);
  void require_inputs() const;
  [[nodiscard]] TypeId called_type(const Node& call, uint32_t callee) const;
  Parts call_function(const Node& call, uint32_t callee);
  void lower_return(const Node& inst);
  Parts inline_assembly(const Node& call, const source::InlineAssembly& assembly);

  // debug_records.cpp
  /// After the function has been lowered: fills in ir::Function::variables.
  void find_variables();
  [[nodiscard]] std::optional<VariableHome> home_of(const source::DebugRecord& record) const;

  // shader.cpp
  [[nodiscard]] uint16_t used_pixel_inputs() const;
  void receive_shader_arguments();
  Values shader_results(Parts result);
  ir::Value implicit_buffer_pointer(const Node& call);

  // variadic.cpp
  ir::Value pass_variable_arguments(const Node& call);
  /// `va_start`, or `va_copy`.
  void set_argument_list(const Node& call, bool copies);

  // intrinsic.cpp
  Parts lower_call(const Node& call);
  Parts lower_builtin(const Callee& callee, const Node& call);
  [[nodiscard]] std::string_view callee_name(const Node& call) const;
  [[noreturn]] void refuse_without_library(const Node& call) const;
  /// The text of a metadata operand: a string, or a tuple of one.
  [[nodiscard]] std::string_view metadata_text(Ref ref) const;
  ir::Value intrinsic_argument(Ref ref);
  /// The type of a result whose members lie in whole dwords, and the reverse.
  [[nodiscard]] ir::Type packed_type(TypeId type) const;
  Parts unpack(TypeId type, ir::Value value);
  Parts kept_intrinsic(ir::Intrinsic which, const Node& call);
  Parts ballot(ir::Value condition, const Node& call);
  Parts wave_intrinsic(const Callee& callee, const Node& call);
  Parts compare_lanes(const Node& call, bool is_float);

  // named_registers.cpp
  Parts read_register(const Node& call);
  void write_register(const Node& call);

  // printf.cpp
  [[nodiscard]] std::optional<std::string_view> constant_string(Ref pointer) const;
  Parts printf_argument(Ref ref, char conversion);
  /// The address of room for a record of so many bytes, or zero if the buffer is full.
  ir::Value reserve_printf_record(ir::Value bytes);
  Parts lower_printf(const Node& call);

  ModulePlan& plan_;
  const source::Module& source_;
  const TypeTable& types_;
  const isa::Target& target_;
  uint32_t index_;
  const source::Global& global_;
  FunctionInfo& info_;
  ir::Function& function_;
  ir::Builder b_;
  Packer packer_;
  Integers integers_;
  Facts facts_;
  Objects objects_;
  AliasScopes scopes_;

  std::vector<Lowered> values_;
  std::vector<uint32_t> use_counts_;  ///< Beside `values_`, once needed.
  OffsetRange new_range_;             ///< Of the pointer that is being lowered.
  ir::Flag function_float_flags_ = ir::Flag::none;
  bool in_bfloat_mode_ = false;
  bool has_packed_f32_;
  Signature signature_;                          ///< Of a callable function.
  ir::Value result_address_ = ir::no_value;      ///< Where a large result goes.
  ir::Value variable_arguments_ = ir::no_value;  ///< Their address.

  uint32_t block_ = 0;                     ///< The source block being lowered.
  std::vector<uint32_t> order_;            ///< The reachable source blocks; each one's position is its first IR block.
  std::vector<ir::BlockId> first_block_;   ///< By source block.
  std::vector<uint32_t> origin_;           ///< The source block of each IR block.
  std::vector<uint32_t> incoming_starts_;  ///< Into `incoming_`, by the source block that the edge leaves.
  std::vector<Incoming> incoming_;
  std::vector<uint32_t> phi_entries_;  ///< For each phi operand in order, its place in `incoming_`.
  Values edge_registers_;
  bool may_have_dead_blocks_ = false;
  enum class Reach : uint8_t { unknown, reached, skipped };
  std::vector<Reach> reach_;  ///< By source block.
  bool skipped_wrongly_ = false;
  std::vector<uint32_t> callees_;
  Values registers_;  ///< Scratch space, like the next two.
  std::vector<ir::Type> register_types_;
  std::vector<Part> pieces_;
};

}  // namespace comber::import

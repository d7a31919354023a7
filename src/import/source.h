#pragma once

#include <cstdint>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "import/types.h"
#include "ir/op.h"
#include "program/memory_access.h"
#include "program/program.h"
#include "support/flags.h"

// A thin description of a valid LLVM module: what every reader supplies, and all that lowering sees.
namespace comber::import::source {

/// An operand: an index into the function's nodes or, with `constant_bit`, into the module's constants.
using Ref = uint32_t;
inline constexpr Ref constant_bit = Ref{1} << 31;
inline constexpr Ref no_ref = ~Ref{0};
constexpr bool is_constant(Ref ref) { return (ref & constant_bit) != 0; }

using MetadataId = uint32_t;
inline constexpr MetadataId no_metadata = ~MetadataId{0};
/// An index into Module::attributes; zero is the empty set.
using AttributesId = uint32_t;

/// How deeply constants may nest.
inline constexpr unsigned constant_depth_limit = 256;

/// As `name (operands) [literals] aux`. A constant expression has the opcode of its instruction.
// clang-format off
enum class Opcode : uint8_t {
  // Constants.
  scalar,      // An integer or a float of at most 64 bits: Node::bits().
  data,        // Index into Module::strings: the bytes in memory order.
  zero, undef,
  aggregate,   // (members)
  splat,       // (element)
  global,      // Index into Module::globals.
  inline_asm,  // Index into Module::assembly.
  metadata,    // MetadataId.

  argument,
  add, sub, mul, udiv, sdiv, urem, srem, shl, lshr, ashr, bit_and, bit_or, bit_xor,
  fadd, fsub, fmul, fdiv, frem, fneg,  // [attachments]
  trunc, zext, sext, fptrunc, fpext, fptoui, fptosi, uitofp, sitofp, ptrtoint, inttoptr, bitcast, addrspacecast,
  icmp, fcmp,       // Node::detail is an ir::IntPredicate or ir::FloatPredicate.
  select, freeze,
  phi,              // (values) [blocks]
  extract_element, insert_element,
  shuffle,          // (a, b) [mask, all ones for poison]
  extract_value, insert_value,  // (aggregate[, member]) [indices]
  gep,              // (pointer, indices) the source element type. `nusw` is nsw; `inbounds` is exact too.
  alloca,           // (count) the type.
  load, store,      // (pointer) and (value, pointer) [attachments]
  atomic_rmw,       // (pointer, value) [attachments]; Node::detail is an ir::AtomicOp.
  cmpxchg,          // (pointer, expected, value) [attachments]; the ordering covers failure too.
  fence,            // [attachments]
  call,             // (arguments, callee) [attachments] the function type; Node::detail is 1 for amdgpu_gfx.
  br,               // ([condition]) [blocks] its `llvm.loop` plus one, or zero.
  switch_on,        // (value, cases) [default block, blocks]
  ret, unreachable,
};
// clang-format on

/// Literals of the instructions marked [attachments] come in pairs: one of these, and a value.
enum class Attachment : uint32_t {
  // The value is a MetadataId.
  range,
  alias_scope,
  noalias,
  noalias_address_space,
  nontemporal,
  invariant_load,
  fpmath,
  mmra,
  no_fine_grained,
  no_remote,
  ignore_denormal_mode,
  no_undef,
  tbaa,
  // The value is an AttributesId of a call.
  result_attributes,
  argument_attributes,  ///< Of the first argument; the others' follow.
};
constexpr Attachment attributes_of_argument(size_t index) {
  return static_cast<Attachment>(static_cast<size_t>(Attachment::argument_attributes) + index);
}
constexpr bool has_attachments(Opcode opcode) {
  return opcode == Opcode::fdiv || (opcode >= Opcode::load && opcode <= Opcode::call);
}
/// The names of the attachments that are metadata, in order.
std::span<const std::string_view> attachment_names();

/// An argument, an instruction or a constant.
struct Node {
  Opcode opcode = Opcode::undef;
  uint8_t detail = 0;
  ir::Flag flags = ir::Flag::none;  ///< `disjoint` is nuw and nsw; `nneg` is nsw.
  uint8_t align_log2 = 0;
  Ordering ordering = Ordering::not_atomic;
  Scope scope = Scope::system;
  bool one_address_space : 1 = false;
  bool is_volatile : 1 = false;
  TypeId type = void_type;
  uint32_t first = 0;  ///< Into Module::pool: operands, then literals.
  uint32_t operand_count = 0;
  uint32_t literal_count = 0;
  uint32_t aux = 0;                   ///< For a scalar, its lower dword.
  MetadataId location = no_metadata;  ///< For a scalar, its upper dword.

  [[nodiscard]] uint64_t bits() const { return uint64_t{location} << 32 | aux; }
  [[nodiscard]] bool has(ir::Flag flag) const { return has_any(flags, flag); }
};

/// Sets the scope from its name in the IR; false if AMDGPU has no such scope.
bool set_scope(Node& node, std::string_view name);
/// The one ordering that serves a compare-exchange on success and on failure.
Ordering merge_orderings(Ordering success, Ordering failure);

struct Metadata {
  /// Nothing is kept of an `other`. A `local` is the bitcode's number for a value of its function.
  enum class Kind : uint8_t { missing, other, tuple, string, value, location, debug, expression, file, local };
  Kind kind = Kind::missing;
  /// tuple, expression: its members' place in Module::pool; string: into Module::strings; value: a Ref; location: its
  /// scope; debug: into Module::debug_nodes; file: the name in Module::strings, followed by the directory.
  uint32_t first = no_metadata;
  uint32_t count = 0;  ///< Of a tuple's members; a location's line.
  uint32_t column = 0;
  MetadataId inlined_at = no_metadata;
};

/// A scope, a type or a variable, with the fields that DebugEntry describes. References may be to anything.
struct DebugNode {
  /// For the two kinds that DWARF has no tag for. Their `scope` is the scope or the variable that they stand for.
  static constexpr uint16_t block_file = 0xfffe;
  static constexpr uint16_t variable_expression = 0xffff;

  uint16_t tag = 0;
  uint32_t line = 0;
  uint32_t code = 0;
  uint32_t flags = 0;  ///< LLVM's DIFlags; of a unit, its emission kind.
  uint64_t size = 0;
  uint64_t offset = 0;
  std::string_view name;
  std::string_view linkage_name;
  MetadataId scope = no_metadata;
  MetadataId file = no_metadata;
  MetadataId type = no_metadata;
  MetadataId elements = no_metadata;  ///< A tuple.
};

/// What a source variable is from here on, or with `is_address`, where it is throughout.
struct DebugRecord {
  Ref value = no_ref;  ///< `no_ref` if that is not simply one value.
  MetadataId variable = no_metadata;
  MetadataId expression = no_metadata;
  MetadataId location = no_metadata;
  Ref before = 0;  ///< The instruction that follows it.
  bool is_address = false;
};

struct Attributes {
  bool in_register = false;
  bool sign_extend = false;
  bool no_alias = false;
  bool read_only = false;  ///< Or `readnone`.
  bool write_only = false;
  bool strict_fp = false;
  bool no_inline = false;  ///< Or `noduplicate`.
  bool always_inline = false;
  bool no_undef = false;
  bool has_range = false;
  // Only our own readers fill in these three, for their checks.
  bool spares_arguments = false;  ///< Its `memory` allows no write through an argument.
  uint8_t range_width = 0;
  uint64_t keywords = 0;

  uint64_t range_begin = 0;
  uint64_t range_end = 0;
  uint64_t alignment = 0;
  TypeId by_value = void_type;
  TypeId by_reference = void_type;
  std::vector<std::pair<std::string_view, std::string_view>> strings;

  /// The value of a string attribute, or null.
  [[nodiscard]] const std::string_view* find(std::string_view key) const;
};

/// Metadata on an instruction, for which LLVM has a rule. Our own readers leave these for `check_module`.
struct Annotation {
  // clang-format off
  enum class Rule : uint8_t {
    none, unknown, range, address_spaces, accuracy, scopes, access_tag, weights, non_null, dereferenceable, alignment,
    group, remarks, relaxations,
  };
  // clang-format on
  Rule rule;
  Opcode opcode;
  TypeId type;
  uint32_t targets;  ///< How many weights the instruction takes.
  MetadataId id;

  bool operator==(const Annotation&) const = default;
};

struct Parameter {
  AttributesId attributes = 0;
  std::string_view name;
};

enum class Linkage : uint8_t { external, internal, weak, link_once, appending };

struct Global {
  enum class Kind : uint8_t { function, variable, alias };
  Kind kind = Kind::function;
  Linkage linkage = Linkage::external;
  Visibility visibility = Visibility::normal;
  std::string_view name;    ///< Empty if it only has a number.
  TypeId type = void_type;  ///< Of its contents, or the function type.
  uint32_t address_space = 0;

  // Variables and aliases.
  bool read_only = false;
  uint64_t alignment = 0;
  Ref initializer = no_ref;
  std::string_view section;

  // Functions.
  FunctionKind convention = FunctionKind::callable;
  bool is_graphics_callee = false;  ///< amdgpu_gfx.
  ShaderStage stage = ShaderStage::compute;
  AttributesId attributes = 0;
  AttributesId result_attributes = 0;
  std::vector<Parameter> parameters;
  std::vector<std::pair<std::string_view, MetadataId>> metadata;
  std::vector<Node> nodes;             ///< Arguments, then each block's instructions.
  std::vector<uint32_t> block_starts;  ///< Into `nodes`, with one more for the end; empty for a declaration.
  std::vector<DebugRecord> debug_records;
  std::vector<std::string_view> names;  ///< Beside `nodes`, if asked for.

  [[nodiscard]] bool is_defined() const {
    return kind == Kind::function ? !block_starts.empty() : initializer != no_ref;
  }
  [[nodiscard]] uint32_t block_count() const { return static_cast<uint32_t>(block_starts.size() - 1); }
};

struct ShaderConvention {
  std::string_view name;
  unsigned number;
  ShaderStage stage;
};
inline constexpr std::array<ShaderConvention, 7> shader_conventions{{{"amdgpu_vs", 87, ShaderStage::vertex},
                                                                     {"amdgpu_gs", 88, ShaderStage::geometry},
                                                                     {"amdgpu_ps", 89, ShaderStage::pixel},
                                                                     {"amdgpu_cs", 90, ShaderStage::compute},
                                                                     {"amdgpu_hs", 93, ShaderStage::hull},
                                                                     {"amdgpu_ls", 95, ShaderStage::local},
                                                                     {"amdgpu_es", 96, ShaderStage::exporting}}};

/// Notes what a calling convention's number means to us. Fails for those that we do not compile.
void set_convention(Global& function, unsigned number);

struct InlineAssembly {
  std::string_view text;
  std::string_view constraints;
  bool side_effects = false;
};

/// Strings point into the input, or into `owned_strings`.
struct Module {
  std::string_view triple;
  std::string module_assembly;
  TypeTable types;
  std::vector<Global> globals;
  std::vector<Node> constants;
  std::vector<uint32_t> pool;
  std::vector<Attributes> attributes{1};
  std::vector<Metadata> metadata;
  std::vector<std::pair<std::string_view, MetadataId>> named_metadata;  ///< Each is a tuple.
  std::vector<DebugNode> debug_nodes;
  std::vector<Annotation> annotations;
  std::vector<InlineAssembly> assembly;
  std::vector<std::string_view> strings;
  std::forward_list<std::string> owned_strings;

  std::string_view own(std::string text) { return owned_strings.emplace_front(std::move(text)); }
  uint32_t add_string(std::string_view text);
  MetadataId add_metadata(Metadata node);
  /// Copies a tuple's members to the pool.
  Metadata tuple(std::span<const MetadataId> members);
  Metadata debug(const DebugNode& node);
  /// An operand that needs more than 32 bits becomes all ones.
  Metadata expression(std::span<const uint64_t> operations);
  Ref add_constant(const Node& node) {
    constants.push_back(node);
    return static_cast<Ref>(constants.size() - 1) | constant_bit;
  }
  Ref add_scalar(TypeId type, uint64_t bits) {
    return add_constant({.opcode = Opcode::scalar,
                         .type = type,
                         .aux = static_cast<uint32_t>(bits),
                         .location = static_cast<uint32_t>(bits >> 32)});
  }
  /// Copies a node's lists to the pool.
  void set_lists(Node& node, std::span<const Ref> operands, std::span<const uint32_t> literals = {}) {
    node.first = static_cast<uint32_t>(pool.size());
    node.operand_count = static_cast<uint32_t>(operands.size());
    node.literal_count = static_cast<uint32_t>(literals.size());
    for (const Ref operand : operands) pool.push_back(operand);
    for (const uint32_t literal : literals) pool.push_back(literal);
  }

  [[nodiscard]] const Node& constant(Ref ref) const { return constants[ref & ~constant_bit]; }
  [[nodiscard]] std::span<const Ref> operands(const Node& node) const {
    return {pool.data() + node.first, node.operand_count};
  }
  [[nodiscard]] std::span<const uint32_t> literals(const Node& node) const {
    return {pool.data() + node.first + node.operand_count, node.literal_count};
  }
  /// The attachment's value, or `no_metadata`.
  [[nodiscard]] uint32_t attachment(const Node& node, Attachment kind) const {
    const std::span<const uint32_t> list = literals(node);
    for (size_t i = 0; i < list.size(); i += 2) {
      if (list[i] == static_cast<uint32_t>(kind)) return list[i + 1];
    }
    return no_metadata;
  }

  /// The attributes that a call gives its result or an argument.
  [[nodiscard]] const Attributes& attached_attributes(const Node& call, Attachment kind) const {
    const uint32_t id = attachment(call, kind);
    return attributes[id == no_metadata ? 0 : id];
  }

  // These accept any id, and give an empty result or zero if it is of another kind.
  [[nodiscard]] std::span<const MetadataId> members(MetadataId tuple) const;
  [[nodiscard]] std::string_view text(MetadataId string) const;
  [[nodiscard]] const Node* value(MetadataId id) const;
  [[nodiscard]] uint64_t number(MetadataId id) const;
  [[nodiscard]] const DebugNode* debug_node(MetadataId id) const;
  [[nodiscard]] bool is(MetadataId id, Metadata::Kind kind) const {
    return id < metadata.size() && metadata[id].kind == kind;
  }
};

/// A function's reachable blocks, with a first successor ahead of a second where the graph allows.
std::vector<uint32_t> reverse_post_order(const Module& module, const Global& function);

/// The entry of that name in a list of named metadata, or `no_metadata`.
MetadataId find_metadata(std::span<const std::pair<std::string_view, MetadataId>> list, std::string_view name);

}  // namespace comber::import::source

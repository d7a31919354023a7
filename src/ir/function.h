#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/constraints.h"
#include "ir/intrinsic_ids.h"
#include "ir/op.h"
#include "program/edges.h"
#include "program/image_operation.h"
#include "program/memory_access.h"
#include "program/program.h"
#include "support/worker_memory.h"

namespace comber::ir {

/// An instruction and its result: an index into Function::insts that never changes.
using Value = uint32_t;
using BlockId = uint32_t;
inline constexpr Value no_value = ~Value{0};
inline constexpr BlockId no_block = ~BlockId{0};

struct Inst {
  Op op = Op::undef;
  Type type = Type::none;
  Flag flags = Flag::none;
  uint32_t arg_count = 0;
  uint32_t first_arg = 0;  ///< Into Function::arg_pool; for a constant, its upper dword.
  uint32_t aux = 0;        ///< See Op; for a constant, its lower dword.
  BlockId block = no_block;
  uint32_t location = 0;

  [[nodiscard]] bool has(Flag flag) const { return has_any(flags, flag); }
  [[nodiscard]] bool divergent() const { return has(Flag::divergent); }
  [[nodiscard]] uint64_t bits() const { return uint64_t{first_arg} << 32 | aux; }
};

/// Bits that are zero or one wherever the value is not poison; inside its width, for values of at most b64.
struct KnownBits {
  uint64_t zero = 0;
  uint64_t one = 0;
  uint8_t sign_bits = 1;  ///< How many top bits are equal.
  bool defined = false;   ///< It is never poison or undef, so the rest always holds. For tuples too.
  bool stated = false;    ///< Some of this does not follow from the operands.
};

/// The description of one memory instruction, which is its only user.
struct Memory {
  MemoryAccess access;        ///< Of a transfer, the side that is not LDS.
  MemoryAccess lds;           ///< Of a transfer, the LDS side.
  int32_t offset = 0;         ///< Added to the address; for a transfer, to both. Selection copes with any value.
  uint16_t margin = 0;        ///< Of a flat or scratch access: at least this many bytes of its object lie below it.
  Intrinsic transposition{};  ///< Of a transposing load: how lanes exchange what they read.
  AtomicOp atomic = AtomicOp::exchange;
  uint8_t cache = 0;  ///< The policy bits that an intrinsic asked for.
  bool sign_extend = false;
  bool indexed = false;
  bool asynchronous = false;
  bool cluster = false;  ///< A multicast transfer; its mask is one more argument.
  ImageOperation image;
  ImageControl image_control;

  /// Of an image operation: how many arguments come before the address. The hardware takes them from SGPRs.
  [[nodiscard]] unsigned descriptor_args() const {
    return image.has_sampler() || image.kind == ImageKind::buffer_load ? 2 : 1;
  }
  /// How many arguments the address takes.
  [[nodiscard]] unsigned address_args() const { return access.space != Space::buffer ? 2 : indexed ? 4 : 3; }
};

struct StackSlot {
  uint32_t size = 0;
  uint32_t alignment = 4;
  uint32_t object = 0;  ///< As MemoryAccess::object names it.
};

struct InlineAssembly {
  std::string text;
  Constraints constraints;
  std::vector<Type> outputs;  ///< A b1 output takes one dword of the result, holding 0 or 1.
  bool side_effects = false;
};

/// What the input asks for a loop, and for the calls of a function.
enum class Unrolling : uint8_t { usual, never, always };
enum class Inlining : uint8_t { usual, never, always };

struct Block {
  std::vector<Value> insts;  ///< Phis first, a terminator last.
  Edges preds;
  Edges succs;
  Unrolling unrolling = Unrolling::usual;  ///< On a loop's header.
  // Valid from `shape` on.
  BlockId dominator = no_block;
  BlockId loop_header = no_block;  ///< Of the innermost loop; a header names itself.
  BlockId outer_loop = no_block;   ///< On a header: the enclosing loop's header.
  BlockId loop_latch = no_block;   ///< On a header: the loop is the blocks from it to this one.
  uint32_t loop_depth = 0;
  // Valid from `uniformity` on.
  bool divergent_loop = false;  ///< On a header: lanes may leave in different iterations.
  bool partial = false;         ///< May run with fewer lanes than the function was entered with.
};

struct Parameter {
  Type type = Type::b32;
  bool scalar = false;  ///< Arrives in SGPRs, so it is uniform.
};

/// What a kernel's argument points to.
struct PointerArgument {
  uint32_t offset = 0;
  uint32_t object = 0;
  bool invariant = false;
};

/// Block 0 is the entry, and has no predecessor. Every block is reachable, and comes after its dominator.
/// A pass streams a block's list into a new one; an instruction that is in no list is dead.
struct Function {
  uint32_t index = 0;  ///< Into Program::functions.
  std::vector<Parameter> parameters;
  uint32_t result_dwords = 0;  ///< What a callable function returns, even if it has no `ret`.
  Inlining inlining = Inlining::usual;
  bool discardable = false;  ///< Only direct calls can reach it.
  /// It has kept plain variables in slots, or had calls inlined. The passes that other code has no use for ask this.
  bool unoptimised = false;
  std::vector<PointerArgument> pointer_arguments;  ///< Ascending; empty if it has no slots or calls to hide them.
  std::vector<Block> blocks;
  std::vector<Inst> insts;
  std::vector<KnownBits> known;  ///< Beside `insts`; the Builder fills it in.
  std::vector<Value> arg_pool;
  std::vector<Memory> memory;
  std::vector<StackSlot> slots;
  std::vector<InlineAssembly> assembly;
  std::vector<VariableHome> variables;  ///< For debuggers. No pass needs to keep them up.

  Inst& operator[](Value value) { return insts[value]; }
  const Inst& operator[](Value value) const { return insts[value]; }
  /// Adding an instruction invalidates these spans, and references to instructions.
  std::span<Value> args(Value value) {
    const Inst& inst = insts[value];
    return {arg_pool.data() + (inst.arg_count != 0 ? inst.first_arg : 0), inst.arg_count};
  }
  [[nodiscard]] std::span<const Value> args(Value value) const {
    const Inst& inst = insts[value];
    return {arg_pool.data() + (inst.arg_count != 0 ? inst.first_arg : 0), inst.arg_count};
  }
  [[nodiscard]] Value arg(Value value, unsigned position) const { return arg_pool[insts[value].first_arg + position]; }
  [[nodiscard]] Value terminator(BlockId block) const { return blocks[block].insts.back(); }

  /// Makes an instruction as given, in no block's list yet. `arguments` must not point into the pool.
  Value add(Inst inst, std::span<const Value> arguments = {}) {
    Inst& added = insts.emplace_back() = inst;
    if (inst.op != Op::constant) added.first_arg = static_cast<uint32_t>(arg_pool.size());
    added.arg_count = static_cast<uint32_t>(arguments.size());
    for (const Value argument : arguments) arg_pool.push_back(argument);
    known.emplace_back();
    return static_cast<Value>(insts.size() - 1);
  }
};

struct Module {
  Program program;
  std::vector<Function> functions;  ///< Beside Program::functions.
  bool defers_lds = false;          ///< Every address of an LDS variable comes from `lds_variable`.
};

}  // namespace comber::ir

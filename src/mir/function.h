#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/instruction.h"
#include "isa/target.h"
#include "program/edges.h"
#include "program/memory_access.h"
#include "program/options.h"
#include "program/program.h"
#include "support/flags.h"
#include "support/worker_memory.h"

namespace comber::mir {

/// One dword in SSA form. A wide result takes consecutive ids, and a wide operand is a run of ids inside one result.
using Value = uint32_t;
using BlockId = uint32_t;
inline constexpr BlockId no_block = ~BlockId{0};

struct Operand {
  enum class Kind : uint8_t {
    none,            ///< An absent slot.
    value,           ///< `count` values from `id`.
    reg,             ///< `count` physical registers from `id`.
    constant,        ///< `id` holds the bits; with a count of 2 it is sign-extended. Also an immediate field.
    high_constant,   ///< A 64-bit constant whose upper dword is `id`, and whose lower one is zero.
    inverse_two_pi,  ///< The one inline constant that has bits in both dwords.
    undef,           ///< In a phi or a reg_sequence: any contents will do.
    block,           ///< A branch target.
    /// A SymbolId. In s_add_u32 and s_addc_u32: its distance from the last s_getpc_b64. In s_mov_b32: the low half of
    /// its address, or with op_sel the high one.
    symbol,
    argument,  ///< In Function::statements: the registers of operand `id` of the `assembly`, results first.
  };

  static constexpr uint64_t inverse_two_pi_bits = 0x3fc45f306dc9c882;

  uint32_t id = 0;
  Kind kind = Kind::none;
  uint8_t count = 0;
  isa::OperandMod mods = isa::OperandMod::none;
  isa::Select select = isa::Select::dword;

  static constexpr Operand value(Value first, unsigned count = 1) {
    return {first, Kind::value, static_cast<uint8_t>(count)};
  }
  static constexpr Operand reg(unsigned first, unsigned count = 1) {
    return {first, Kind::reg, static_cast<uint8_t>(count)};
  }
  static constexpr Operand constant(uint32_t bits, unsigned count = 1) {
    return {bits, Kind::constant, static_cast<uint8_t>(count)};
  }
  static constexpr Operand undef(unsigned count = 1) { return {0, Kind::undef, static_cast<uint8_t>(count)}; }
  static constexpr Operand block(BlockId target) { return {target, Kind::block}; }
  static constexpr Operand symbol(SymbolId symbol) { return {symbol, Kind::symbol}; }

  [[nodiscard]] bool is_none() const { return kind == Kind::none; }
  [[nodiscard]] bool is_value() const { return kind == Kind::value; }
  [[nodiscard]] bool is_reg() const { return kind == Kind::reg; }
  [[nodiscard]] bool is_constant() const { return kind >= Kind::constant && kind <= Kind::inverse_two_pi; }
  [[nodiscard]] uint64_t constant_bits() const {
    if (kind == Kind::high_constant) return uint64_t{id} << 32;
    if (kind == Kind::inverse_two_pi) return inverse_two_pi_bits;
    return count == 2 ? static_cast<uint64_t>(int64_t{static_cast<int32_t>(id)}) : id;
  }
  bool operator==(const Operand&) const = default;
};

/// Instructions that are not the chip's, as `results <- sources`, with the pass that removes them.
enum class Pseudo : uint8_t {
  none,
  /// value <- one source per predecessor: a value of any bank, a constant or undef. A VGPR phi is one dword; an SGPR
  /// phi is one or two. (allocation)
  phi,
  /// mask <- one mask per predecessor, where each lane takes its bit from the edge that it came by. (linearise)
  lane_phi,
  /// run <- parts, lowest first: values, registers, constants or undef. With one part it is a copy. Either side may be
  /// physical. It moves between any banks, except from a vector bank to SGPRs. (allocation)
  reg_sequence,
  /// registers <- : the first instruction of the entry block; it defines what is live on entry. (emits nothing)
  entry,
  jump,          ///< To the only successor. (linearise)
  branch_scc,    ///< To the first successor if scc is set. (linearise)
  branch_mask,   ///< <- mask: uniform; to the first successor if an active lane has its bit set. (linearise)
  branch_lanes,  ///< <- mask: lanes with their bit set go to the first successor; other bits are junk. (linearise)
  /// <- result registers: ends a kernel or leaves a function. Each function has at most one, in its last block. The
  /// `frame` pass makes it s_endpgm or s_setpc_b64; in a shader with results it stays, and emits nothing.
  ret,
  /// result registers <- target (a symbol or an SGPR pair), argument registers. (expand-calls)
  call,
  symbol_address,       ///< SGPR pair <- symbol: of the GOT entry if it is undefined. Writes scc. (expand-calls)
  fence,                ///< Has one access. (memory-model)
  barrier,              ///< The workgroup barrier. (memory-model)
  wave_barrier,         ///< Keeps memory operations in order. (emits nothing)
  sched_barrier,        ///< <- mask. (emits nothing)
  sched_group_barrier,  ///< <- mask, size, group. (emits nothing)
  iglp_opt,             ///< <- strategy. (emits nothing)
  async_mark,           ///< Ends a group of asynchronous transfers. (async-marks)
  async_wait,           ///< <- how many of the latest groups may stay unfinished. (async-marks)
  /// results, clobbered registers <- sources: a statement of inline assembly. `immediate` indexes Function::statements,
  /// and the first `selector` results are tied to as many last sources. It is `verbatim` if volatile. (inline-assembly)
  assembly,
  asm_begin,  ///< With `asm_end`, marks the instructions that an `assembly` became. (emits a comment)
  asm_end,
  /// Instructions between these run with all lanes on, and move as a whole: saved exec <- , and <- saved exec.
  whole_wave_begin,
  whole_wave_end,
};

enum class InstFlag : uint8_t {
  none = 0,
  may_raise = 1 << 0,      ///< Its floating-point exceptions are observed.
  early_clobber = 1 << 1,  ///< Results must not overlap sources, whatever the table says.
  verbatim = 1 << 2,       ///< The user asked for exactly this: never shrunk, merged, weakened or deleted.
  commutes = 1 << 3,
  /// Needs f32 denormals on, as the steps of a division do; the `mode` pass sees to it.
  needs_denormals = 1 << 4,
  spill = 1 << 5,
  tied = 1 << 6,  ///< The last source is the first result's register, whatever the table says.
};
COMBER_FLAGS(InstFlag)

/// Operands follow the slots of isa::Instruction. Selection uses Form::e64 wherever `native` would restrict operands,
/// and `shrink` narrows it. A DPP or preserving SDWA instruction may have one more source, its old value, tied to the
/// result. exec, scc and mode are read and written as the table's effects say. scc, and physical registers named before
/// allocation (m0, vcc, arguments), are live only inside a block.
struct Inst {
  isa::Opcode opcode{};  ///< `invalid` for a pseudo.
  Pseudo pseudo = Pseudo::none;
  isa::Form form = isa::Form::native;
  InstFlag flags = InstFlag::none;
  uint8_t access_count = 0;
  uint16_t def_count = 0;
  uint32_t use_count = 0;
  uint32_t first_operand = 0;  ///< Into Function::operands.
  uint32_t first_access = 0;   ///< Into Function::accesses.
  uint32_t location = 0;
  isa::Modifiers modifiers;

  [[nodiscard]] bool has(InstFlag flag) const { return has_any(flags, flag); }
};

/// Until `linearise` edges are the lanes' graph and a block ends with a pseudo terminator. Afterwards they are the
/// wave's graph, and a block ends with real branches or falls into the next one.
struct Block {
  std::vector<Inst> insts;
  Edges preds;
  Edges succs;
  uint32_t loop_depth = 0;
  BlockId loop_latch = no_block;  ///< On a header: the loop is the blocks from it to this one.
  bool divergent_loop = false;    ///< On a header: lanes may leave in different iterations.
  bool partial = false;           ///< May run with fewer lanes than the function was entered with.
};

/// The registers that all calling conventions give a meaning; mir/convention.h has the rest.
namespace abi {
/// Four registers, on the chips that reach the stack through a buffer descriptor (mir/stack.h).
inline constexpr isa::Reg stack_buffer = 0;
inline constexpr isa::Reg return_address = 30;
/// The first free byte of the stack, which grows upwards. Reserved if Function::uses_stack_pointer.
inline constexpr isa::Reg stack_pointer = 32;
/// The start of this function's frame. Reserved if Function::uses_frame_pointer; otherwise the frame starts at zero.
inline constexpr isa::Reg frame_pointer = 33;
}  // namespace abi

/// What a function needs of the machine, without its callees.
struct Resources {
  uint16_t sgprs = 0;  ///< The highest one used, plus one; without vcc.
  uint16_t vgprs = 0;
  uint16_t agprs = 0;
  bool uses_vcc = false;
  bool dynamic_stack = false;
  bool calls_outside = false;  ///< The counts leave out what another object's function needs.
  uint32_t frame_bytes = 0;    ///< Selection counts stack slots; allocation adds spills above them.
  uint32_t frame_alignment = 4;
  uint32_t spilled_sgprs = 0;
  uint32_t spilled_vgprs = 0;
  uint32_t inputs = 0;     ///< The input_bit of everything that the descriptor must enable.
  uint8_t user_sgprs = 0;  ///< Preloaded arguments included.
  uint8_t preloaded_dwords = 0;
};

/// Blocks are in layout order: topological but for back edges, each loop contiguous, block 0 the entry.
struct Function {
  isa::Target target;
  const Program* program = nullptr;
  uint32_t index = 0;  ///< Into Program::functions.
  std::vector<Block> blocks;
  std::vector<Operand> operands;
  std::vector<MemoryAccess> accesses;
  /// The instructions of each `assembly`. A branch's block operand is a position in its statement, or the end of that.
  std::vector<std::vector<Inst>> statements;
  /// Per value. Selection gives sgpr or vgpr, and agpr only where the chip or the user demands it.
  std::vector<isa::Bank> banks;
  std::vector<VariableHome> variables;
  Resources resources;
  bool uses_stack_pointer = false;
  bool uses_frame_pointer = false;
  bool uses_stack_buffer = false;
  isa::Reg stack_buffer = abi::stack_buffer;  ///< Where the descriptor is between calls.

  [[nodiscard]] const FunctionInfo& info() const { return program->functions[index]; }

  /// Adding an instruction invalidates these spans.
  std::span<Operand> defs(const Inst& inst) { return {operands.data() + inst.first_operand, inst.def_count}; }
  std::span<Operand> uses(const Inst& inst) {
    return {operands.data() + inst.first_operand + inst.def_count, inst.use_count};
  }
  [[nodiscard]] std::span<const Operand> defs(const Inst& inst) const {
    return {operands.data() + inst.first_operand, inst.def_count};
  }
  [[nodiscard]] std::span<const Operand> uses(const Inst& inst) const {
    return {operands.data() + inst.first_operand + inst.def_count, inst.use_count};
  }
  [[nodiscard]] std::span<const MemoryAccess> accesses_of(const Inst& inst) const {
    return {accesses.data() + inst.first_access, inst.access_count};
  }

  Operand new_value(isa::Bank bank, unsigned count = 1) {
    const auto first = static_cast<Value>(banks.size());
    for (unsigned i = 0; i < count; ++i) banks.push_back(bank);
    return Operand::value(first, count);
  }

  /// Gives `inst` these operands, which must not point into the pool. The caller puts it in a block.
  Inst make(Inst inst, std::span<const Operand> results, std::span<const Operand> sources) {
    inst.first_operand = static_cast<uint32_t>(operands.size());
    inst.def_count = static_cast<uint16_t>(results.size());
    inst.use_count = static_cast<uint32_t>(sources.size());
    for (const Operand& operand : results) operands.push_back(operand);
    for (const Operand& operand : sources) operands.push_back(operand);
    return inst;
  }
  Inst make(const Inst& inst, std::initializer_list<Operand> results, std::initializer_list<Operand> sources) {
    return make(inst, std::span(results.begin(), results.size()), std::span(sources.begin(), sources.size()));
  }
};

/// What a machine pass may know beyond its function.
struct PassContext {
  const PassOptions& options;
  /// Beside Program::functions: each finished callee's needs, its own callees' included. Null in a cycle.
  std::span<const Resources* const> finished;
};

struct Pass {
  const char* name;
  void (*run)(Function&, const PassContext&);
  uint8_t least_level = 0;           ///< The lowest -O level that runs it.
  bool required = least_level == 0;  ///< The code may be wrong without it, so it cannot be skipped.
};

}  // namespace comber::mir

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "isa/instruction.h"
#include "isa/target.h"

namespace comber::isa {

enum class Format : uint8_t {
  none,
  sop1,
  sop2,
  sopk,
  sopc,
  sopp,
  smem,
  exp,  ///< This and the next three: isa/graphics.h.
  vintrp,
  ldsdir,
  vinterp,
  vop1,
  vop2,
  vopc,
  vop3,
  vop3p,
  ds,
  flat,
  global,
  scratch,
  mubuf,
  mtbuf,
  image,   ///< MIMG, and gfx12's VIMAGE.
  sample,  ///< gfx12's VSAMPLE. No row has it.
  other,   ///< Export, tensor and interpolation instructions.
};

/// Where an instruction executes. `trans` and `matrix` are vector ALU work too; `control` is waits, nops and messages.
/// `param` brings a pixel shader's attributes from LDS, and counts with `exports`.
enum class Unit : uint8_t { none, salu, branch, control, smem, valu, trans, matrix, lds, vmem, flat, exports, param };
constexpr bool is_vector_alu(Unit unit) { return unit == Unit::valu || unit == Unit::trans || unit == Unit::matrix; }

/// The kinds of arithmetic that hazards and timing tell apart. As in AMD's manuals, an MFMA is `dgemm` on doubles,
/// `sgemm` on floats, and `xdl` on narrower types. A `slow_wmma` needs longer distances on gfx1250.
enum class Arithmetic : uint8_t { other, conversion, dot, dgemm, sgemm, xdl, wmma, slow_wmma };

/// How a slot reads constants and modifiers. `field` is an immediate held in the encoding.
enum class ValueType : uint8_t {
  b16,
  b32,
  b64,
  f16,
  bf16,
  f32,
  f64,
  pk_b16,
  pk_f16,
  pk_bf16,
  pk_f32,
  lane_mask,
  tuple,
  field
};

/// What a slot may hold in the opcode's most general form.
enum class Accepts : uint8_t { none = 0, sgpr = 1, vgpr = 2, agpr = 4, inline_constant = 8, literal = 16, absent = 32 };
COMBER_FLAGS(Accepts)

struct Slot {
  ValueType type;
  uint8_t dwords;   ///< Zero when it depends on the wave size, the chip or the modifiers.
  Accepts accepts;  ///< On any chip; `accepts()` narrows it.
};

/// What an instruction does besides reading and writing its operands.
enum class Effect : uint32_t {
  none = 0,
  reads_exec = 1 << 0,
  writes_exec = 1 << 1,
  reads_scc = 1 << 2,
  writes_scc = 1 << 3,
  reads_vcc = 1 << 4,
  reads_m0 = 1 << 5,
  reads_mode = 1 << 6,
  writes_mode = 1 << 7,
  may_raise = 1 << 8,  ///< May raise a floating-point exception.
  loads = 1 << 9,      ///< From the memory that its format addresses.
  stores = 1 << 10,
  atomic = 1 << 11,  ///< With `loads` and `stores`; DS atomics have it too.
  to_lds = 1 << 12,  ///< A transfer that also stores to LDS.
  from_lds = 1 << 13,
  asynchronous = 1 << 14,  ///< A transfer with a counter of its own.
  cache_control = 1 << 15,
  side_effects = 1 << 16,  ///< Never deleted, nor moved past another such instruction.
  jumps = 1 << 17,
  ends_flow = 1 << 18,      ///< The next instruction is not reached from this one.
  cross_lane = 1 << 19,     ///< Reads lanes other than its own.
  ignores_exec = 1 << 20,   ///< Writes its vector result in inactive lanes too.
  tied_result = 1 << 21,    ///< The last source is the first result's register.
  early_clobber = 1 << 22,  ///< The result must not overlap a source, except an identical accumulator.
  message = 1 << 23,
  indexes_registers = 1 << 24,  ///< Reaches registers through m0.
  writes_m0 = 1 << 25,
  exchanges = 1 << 26,  ///< The second result is the first source's register.
};
COMBER_FLAGS(Effect)

/// A row of the ISA table.
struct Row {
  Format format;  ///< On the oldest chip; a few vector opcodes move between VOP2 and VOP3, see `format_of`.
  Unit unit;
  uint16_t instruction_sets;  ///< One bit for each InstructionSet that has it.
  uint8_t def_count;
  uint8_t use_count;
  uint8_t access_bytes;  ///< Per lane and per address, for a memory instruction.
  Arithmetic arithmetic;
  Effect effects;
  Opcode swapped;  ///< Gives the same result with the first two sources exchanged; `invalid` if no chip has one.
  std::array<Slot, Instruction::max_slots> slots;

  [[nodiscard]] bool has(Effect effect) const { return has_any(effects, effect); }
};

extern const Row rows[];  // NOLINT(modernize-avoid-c-arrays): its length is generated.
inline const Row& row(Opcode opcode) { return rows[static_cast<unsigned>(opcode)]; }

/// The chip-independent name, as spelt in `Opcode`.
std::string_view name(Opcode opcode);
std::optional<Opcode> find_opcode(std::string_view name);

ChipSet chips_with(Opcode opcode);

bool has_form(const Target& target, Opcode opcode, Form form);
/// What slot `index` (results first) may hold on this chip in this form.
Accepts accepts(const Target& target, Opcode opcode, Form form, unsigned index);
/// Which of neg, abs, sext, op_sel and op_sel_hi slot `index` may carry on this chip in this form.
OperandMod accepted_mods(const Target& target, Opcode opcode, Form form, unsigned index);
/// The format of `Form::native` on this chip; `none` if the chip lacks the opcode.
Format format_of(const Target& target, Opcode opcode);
/// The width of slot `index` on this chip at this wave size. A flat or global vaddr is given as it is without saddr.
unsigned slot_dwords(const Target& target, Opcode opcode, unsigned index, const Modifiers& modifiers = {});
/// Distinct SGPRs and literals that the opcode may read, counting an implicit vcc or m0.
unsigned constant_bus_limit(const Target& target, Opcode opcode);
/// The passes of a matrix instruction, as the chip's manual counts them. Narrow formats make f8f6f4 opcodes faster.
unsigned matrix_passes(const Target& target, Opcode opcode, const Modifiers& modifiers = {});

bool is_inline_constant(const Target& target, ValueType type, uint64_t bits);
/// Whether a literal can give source slot `index` these bits. Only 64-bit slots have values that none can.
bool fits_literal(const Target& target, Opcode opcode, unsigned index, uint64_t bits);

/// The immediate byte offsets that a memory format can encode and the chip handles correctly.
struct OffsetRange {
  int32_t least;
  int32_t most;
  [[nodiscard]] bool holds(int64_t offset) const { return offset >= least && offset <= most; }
};
OffsetRange offset_range(const Target& target, Format format);

}  // namespace comber::isa

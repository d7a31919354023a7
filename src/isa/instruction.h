#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "support/flags.h"

namespace comber::isa {

/// One name for an operation on all chips: the oldest chip's mnemonic, without `_e32` or `_e64`. So `ds_read_b32`
/// also stands for `ds_load_b32`, and `v_add_u32` for `v_add_nc_u32`. Zero is `invalid`. Listed in isa/opcodes.h.
enum class Opcode : uint16_t;

/// A physical dword register, numbered alike on all chips.
using Reg = uint16_t;
namespace reg {
inline constexpr Reg s0 = 0;
inline constexpr Reg vcc = 106;  ///< And vcc_hi.
inline constexpr Reg ttmp0 = 108;
inline constexpr Reg m0 = 124;
inline constexpr Reg null = 125;
inline constexpr Reg exec = 126;               ///< And exec_hi.
inline constexpr Reg flat_scratch = 128;       ///< A pair.
inline constexpr Reg xnack_mask = 130;         ///< A pair.
inline constexpr Reg flat_scratch_base = 230;  ///< A pair.
inline constexpr Reg shared_base = 235;
inline constexpr Reg shared_limit = 236;
inline constexpr Reg private_base = 237;
inline constexpr Reg private_limit = 238;
inline constexpr Reg pops_exiting_wave_id = 239;
inline constexpr Reg vccz = 251;
inline constexpr Reg execz = 252;
inline constexpr Reg scc = 253;
inline constexpr Reg mode = 254;
inline constexpr Reg v0 = 256;
inline constexpr Reg a0 = v0 + 1024;
inline constexpr Reg end = a0 + 256;
}  // namespace reg

enum class Bank : uint8_t { sgpr, vgpr, agpr };
constexpr Bank bank_of(Reg r) { return r < reg::v0 ? Bank::sgpr : r < reg::a0 ? Bank::vgpr : Bank::agpr; }

/// Which of an opcode's encodings an instruction uses.
enum class Form : uint8_t {
  native,  ///< The opcode's own format on the chip: `_e32` for VOP1, VOP2 and VOPC.
  e64,     ///< VOP1, VOP2 or VOPC, widened to VOP3. Where an opcode is only VOP3, this encodes as `native` does.
  sdwa,
  dpp,  ///< On the row's own format.
  dpp8,
  e64_dpp,
  e64_dpp8,
  dual_x,  ///< The first half of a VOPD pair; the next instruction is its dual_y.
  dual_y,
};

enum class OperandMod : uint8_t {
  none = 0,
  neg = 1,  ///< Also neg_lo.
  abs = 2,
  neg_hi = 2,  ///< VOP3P keeps it in the place of abs.
  sext = 4,
  op_sel = 8,           ///< The high half: op_sel on a source or a result, or `.h`. Registers keep their dword number.
  op_sel_hi = 16,       ///< The bit as encoded, so an ordinary packed source has it set.
  forced_literal = 32,  ///< Encoded as a literal although an inline constant would do.
  long_literal = 64,    ///< Encoded as a 64-bit literal although a shorter constant would do.
};
COMBER_FLAGS(OperandMod)

/// The part of a dword that an SDWA source reads or an SDWA result writes.
enum class Select : uint8_t { dword, byte0, byte1, byte2, byte3, word0, word1 };

struct Operand {
  /// `none` is an absent slot, or `off`. A `symbol` is a label or an expression; only the parser makes it.
  enum class Kind : uint8_t { none, reg, constant, symbol };

  Kind kind = Kind::none;
  uint8_t count = 0;  ///< Dwords; 2 for a constant that is read as 64 bits.
  OperandMod mods = OperandMod::none;
  Select select = Select::dword;
  Reg reg = 0;
  /// A constant's bits as the instruction reads them: 1.0 is 0x3c00 for an f16 source and 0x3ff0... for an f64 one.
  /// Immediate fields (simm16, a branch's distance) are constants holding the raw field.
  uint64_t value = 0;

  bool operator==(const Operand&) const = default;
};

enum class Flag : uint16_t {
  none = 0,
  clamp = 1 << 0,
  offen = 1 << 1,
  idxen = 1 << 2,
  gds = 1 << 3,
  tfe = 1 << 4,
  bound_ctrl = 1 << 5,
  fetch_inactive = 1 << 6,
  unused_sext = 1 << 7,  ///< SDWA dst_unused; with neither flag it pads with zeros.
  unused_preserve = 1 << 8,
  scale_offset = 1 << 9,
  non_volatile = 1 << 10,
  reuse_a = 1 << 11,
  reuse_b = 1 << 12,
};
COMBER_FLAGS(Flag)

/// Bits of Modifiers::cache, placed as in the policy argument of LLVM's buffer intrinsics.
namespace cache {
inline constexpr uint8_t glc = 1, slc = 2, dlc = 4, scc = 16;
inline constexpr uint8_t sc0 = 1, nt = 2, sc1 = 16;
inline constexpr uint8_t hint_mask = 7, scope_shift = 3, scope_mask = 3 << scope_shift;
/// Marks a vector atomic that returns, on every chip. It is set exactly when the result is present.
inline constexpr uint8_t atomic_return = 1;
}  // namespace cache

/// Everything about an instruction that is not an operand.
struct Modifiers {
  /// A memory offset (two-address DS: offset0 | offset1 << 8), dpp_ctrl, the DPP8 selects, a bitop3 table, or an
  /// image's control.
  int32_t immediate = 0;
  Flag flags = Flag::none;
  uint8_t cache = 0;
  uint8_t omod = 0;  ///< As encoded: none, *2, *4, /2.
  uint8_t row_mask = 0;
  uint8_t bank_mask = 0;
  uint8_t cbsz = 0;      ///< Also matrix A's format.
  uint8_t blgp = 0;      ///< Also matrix B's format.
  uint8_t abid = 0;      ///< Also index_key.
  uint8_t selector = 0;  ///< byte_sel, scale_sel, or a typed buffer's format.
  uint8_t scale_a = 0;   ///< Scaled WMMA: the row select in bit 0, the scale's format above it.
  uint8_t scale_b = 0;

  bool operator==(const Modifiers&) const = default;
};

/// A machine instruction over physical registers: its results, then its sources.
///
/// An opcode has the same slots on every chip and in every form.
///   ALU     Assembly order. vcc is an explicit operand wherever assembly spells it; v_cmpx always has a result
///           slot, which is `none` on chips that write only exec. The constant of v_fmaak or v_fmamk is a source.
///   SMEM    load: data <- base, soffset                store: <- base, soffset, data
///   DS      result <- address, data0, data1            (only the slots that the opcode has)
///   FLAT    load: data <- vaddr, saddr                 store: <- vaddr, saddr, data      (flat, global and scratch)
///           atomic: old or none <- vaddr, saddr, data  to LDS: <- vaddr, saddr           asynchronous: <- vaddr,
///           saddr, lds
///   Buffer  load: data <- vaddr, descriptor, soffset   store: <- vaddr, descriptor, soffset, data
///           atomic: old or none <- vaddr, descriptor, soffset, data        to LDS: <- vaddr, descriptor, soffset
/// A result that is also read (v_fmac, v_writelane, s_cmov, s_addk, d16 loads) is repeated as the last source.
/// v_swap and v_permlane*_swap are: vdst, src0 <- src0, vdst. A buffer or scalar atomic's result is the start of its
/// data. Buffer loads to LDS are opcodes of their own, such as `buffer_load_lds_dword`.
struct Instruction {
  static constexpr unsigned max_slots = 7;
  static constexpr unsigned max_operands = 16;  ///< An image's address may take many: see isa/image.h.

  Opcode opcode{};
  Form form = Form::native;
  uint8_t def_count = 0;
  uint8_t use_count = 0;
  Modifiers modifiers;
  std::array<Operand, max_operands> operands;

  [[nodiscard]] std::span<const Operand> defs() const { return {operands.data(), def_count}; }
  [[nodiscard]] std::span<const Operand> uses() const { return {operands.data() + def_count, use_count}; }
  [[nodiscard]] const Operand& def(unsigned index) const { return operands[index]; }
  [[nodiscard]] const Operand& use(unsigned index) const { return operands[def_count + index]; }
  bool operator==(const Instruction&) const = default;
};

}  // namespace comber::isa

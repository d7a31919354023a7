#pragma once

#include <array>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ir/function.h"
#include "ir/pass.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "isa/table.h"
#include "mir/function.h"
#include "select/facts.h"
#include "support/error.h"

namespace comber::assembler {
class Fragments;
}

namespace comber::select {

using ir::Op;
using ir::Type;
using ir::Value;
using isa::Bank;
using isa::Feature;
using isa::Opcode;
using isa::OperandMod;
using mir::Operand;

inline Operand number(uint32_t bits) { return Operand::constant(bits); }
inline bool is_number(const Operand& operand, uint32_t bits) {
  return operand.kind == Operand::Kind::constant && operand.id == bits;
}
inline Operand with(Operand operand, OperandMod mods) {
  operand.mods |= mods;
  return operand;
}
inline Operand plain(const Operand& operand) { return {operand.id, operand.kind, operand.count}; }
/// Dword `index` of a run of values or registers.
inline Operand dword_of(const Operand& run, unsigned index) { return {run.id + index, run.kind, 1}; }

/// What is known of how a machine value was made, so that its reader can do that work for free.
struct Origin {
  enum class Kind : uint8_t { other, subword, dpp, from_agpr };
  Kind kind = Kind::other;
  isa::Select select = isa::Select::dword;  ///< Of a subword.
  bool sign_extended = false;
  bool single_use = false;
  bool high_half_zero = false;
  bool fused = false;    ///< Its instruction does the work of an operand too.
  uint8_t position = 0;  ///< Inside its result.
  uint16_t dpp_control = 0;
  Operand source;  ///< Of a subword, a DPP move, or a copy from an AGPR.
  ir::BlockId block = 0;
};

/// The state of one function's selection: where each value is, and the ways to emit a legal instruction.
class Selector {
 public:
  Selector(const ir::Function& source, const ir::PassContext& context, mir::Function& result);

  const ir::Function& in;
  mir::Function& out;
  const isa::Target& target;
  const PassOptions& options;
  const Facts facts;

  // Looking at the IR.
  [[nodiscard]] Value arg(Value value, unsigned position) const { return in.arg(value, position); }
  [[nodiscard]] bool is(Value value, Op op) const { return in[value].op == op; }
  [[nodiscard]] bool is_scalar(Value value) const { return facts.is_scalar(value); }
  [[nodiscard]] bool is_constant(Value value, uint64_t bits) const {
    return is(value, Op::constant) && in[value].bits() == bits;
  }
  /// Whether `value` is an `op` that costs nothing more once its only reader does its work.
  [[nodiscard]] bool foldable(Value value, Op op) const {
    return is(value, op) && facts.use_count(value) == 1 && in[value].block == block_ &&
           !in[value].has(ir::Flag::reads_mode);
  }
  /// Likewise, and it has not taken over an operand's work itself. Pairing from the leaves up leaves the fewest over.
  [[nodiscard]] bool fusable(Value value, Op op, unsigned dword = 0) const {
    return foldable(value, op) && !(part(value, dword).is_value() && origins_[part(value, dword).id].fused);
  }
  [[nodiscard]] bool fits_unsigned(Value value, unsigned bits) const;
  [[nodiscard]] bool fits_signed(Value value, unsigned bits) const;
  /// The value of an argument that must be a constant.
  [[nodiscard]] uint32_t immediate(Value value) const;
  [[nodiscard]] bool supports(Opcode opcode) const { return target.supports(opcode); }

  // Reading a value. A b1 has one part, its mask.
  [[nodiscard]] Operand part(Value value, unsigned index = 0) const;
  /// The whole value, as a constant or a run in its own bank.
  Operand get(Value value);
  Operand vgpr(Value value) { return in_bank(value, Bank::vgpr); }
  /// For uniform values only.
  Operand sgpr(Value value) { return in_bank(value, Bank::sgpr); }
  Operand in_bank(Value value, Bank bank);
  /// One aligned run that holds these dwords.
  Operand run(std::span<const Operand> parts, Bank bank);
  Operand run(std::initializer_list<Operand> parts, Bank bank) {
    return run(std::span(parts.begin(), parts.size()), bank);
  }
  /// The operand if it is in that bank, otherwise a copy; modifiers stay.
  Operand copy_to(Operand operand, Bank bank);
  /// The AGPR that a dword is a copy of, or else the dword itself.
  [[nodiscard]] Operand agpr_behind(const Operand& dword) const;
  /// `base + offset` in a VGPR, shared with neighbours that need the same sum.
  Operand offset_address(Operand base, uint32_t offset);
  /// Leaves a constant as it is, and brings a uniform VGPR to an SGPR.
  Operand scalar(Operand operand) { return is_vector(operand) ? copy_to(operand, Bank::sgpr) : operand; }
  [[nodiscard]] bool is_vector(const Operand& operand) const {
    return operand.is_value() && out.banks[operand.id] != Bank::sgpr;
  }
  [[nodiscard]] Operand exec() const { return Operand::reg(isa::reg::exec, target.mask_dwords()); }
  [[nodiscard]] Opcode by_wave(Opcode wave32, Opcode wave64) const { return target.wave_size == 32 ? wave32 : wave64; }
  /// Whether the next value belongs to the same result.
  [[nodiscard]] bool continues_after(const Operand& operand) const {
    return operand.id + 1 < origins_.size() && origins_[operand.id + 1].position != 0;
  }
  Origin& origin(const Operand& operand) { return origins_[operand.id]; }
  /// Null unless the operand is a dword of that kind, made in this block.
  [[nodiscard]] const Origin* origin_if(const Operand& operand, Origin::Kind kind) const;
  [[nodiscard]] bool has_zero_high_half(const Operand& operand) const {
    return operand.is_value() && origins_[operand.id].high_half_zero;
  }

  // Saying where a value is.
  void define(Value value, Operand whole);
  void define_parts(Value value, std::span<const Operand> parts);
  void define(Value value, Operand low, Operand high) { define_parts(value, std::array{low, high}); }
  [[nodiscard]] bool is_defined(Value value) const { return homes_[value].first_part != undefined; }

  // Emitting.
  void begin_block(ir::BlockId block);
  void begin_instruction(Value value);
  [[nodiscard]] ir::BlockId block() const { return block_; }
  Operand fresh(Bank bank, unsigned count = 1);
  Operand fresh_mask() { return fresh(Bank::sgpr, target.mask_dwords()); }
  /// Appends the instruction exactly as given.
  mir::Inst& emit(mir::Inst inst, std::span<const Operand> results, std::span<const Operand> sources);
  mir::Inst& emit(const mir::Inst& inst, std::initializer_list<Operand> results,
                  std::initializer_list<Operand> sources) {
    return emit(inst, std::span(results.begin(), results.size()), std::span(sources.begin(), sources.size()));
  }
  void set_register(isa::Reg reg, Operand source) {
    emit({.pseudo = mir::Pseudo::gather}, {Operand::reg(reg, source.count)}, {source});
  }
  mir::Inst& last() { return out.blocks[block_].insts.back(); }
  /// Turns all lanes on, and gives the mask of those that were. What is defined from here on is forgotten at the end.
  Operand begin_whole_wave();
  void end_whole_wave(Operand active);
  /// The second result of the last instruction, such as a carry.
  Operand second_result() { return out.defs(last())[1]; }
  void attach(const MemoryAccess& access);

  /// A scalar instruction with fresh results, of which it gives the first. Vector sources must be uniform.
  Operand salu(Opcode opcode, std::initializer_list<Operand> sources);
  /// A vector instruction with fresh results, of which it gives the first. It picks the form, folds subword and DPP
  /// sources, and copies whatever the chip cannot read in place.
  Operand valu(Opcode opcode, std::span<const Operand> sources, const isa::Modifiers& modifiers = {});
  Operand valu(Opcode opcode, std::initializer_list<Operand> sources, const isa::Modifiers& modifiers = {}) {
    return valu(opcode, std::span(sources.begin(), sources.size()), modifiers);
  }
  /// An instruction that does two operations on three dwords, if the chip has it and can read them in place.
  std::optional<Operand> fuse(Opcode opcode, Operand a, Operand b, Operand c, const isa::Modifiers& modifiers = {});
  /// The form that restricts operands least.
  [[nodiscard]] isa::Form general_form(Opcode opcode) const;
  /// Makes sources legal for the instruction's form, emitting copies before it.
  void legalise(mir::Inst& inst, std::span<Operand> sources);
  /// Whether one VOP3 instruction can read these dwords with no copy to a VGPR.
  [[nodiscard]] bool fits_constant_bus(std::initializer_list<Operand> sources) const;

  /// The b1 that scc holds now, if any.
  Value scc_holds = ir::no_value;
  /// Per value, the LDS access that it forms one instruction with, or for a two-byte load the pack16 that it fills
  /// half of. Empty if there is neither.
  std::vector<Value> partners;
  /// Per stack slot, its place in the frame.
  std::vector<uint32_t> slot_offsets;
  /// Where in the frame each lane keeps the top of its stack, if that can move.
  std::optional<uint32_t> stack_top_offset;
  /// The kernarg segment's address, if the kernel has it.
  Operand kernarg_pointer;
  /// Whether a value may be defined in AGPRs. Instructions other than phis and inline assembly then see a copy.
  bool has_agpr_values = false;
  /// The macros and constants that inline assembly has defined so far; null before the first statement.
  std::shared_ptr<assembler::Fragments> fragments;

 private:
  static constexpr uint32_t undefined = ~0U;

  struct Home {
    uint32_t first_part = undefined;
    ir::BlockId run_block = ir::no_block;
    Operand run;  ///< The latest run made of the parts.
  };
  /// A copy that later instructions may share. Entries are found by hash, and a collision only costs another copy.
  struct Copy {
    uint64_t low = 0;
    uint64_t high = 0;
    Operand result;
    ir::BlockId block = 0;
    uint32_t time = 0;
  };

  [[nodiscard]] bool is_aligned_run(std::span<const Operand> parts, Bank bank) const;
  Operand gather(std::span<const Operand> parts, Bank bank);
  Operand gather_in(ir::BlockId place, std::span<const Operand> parts, Bank bank);
  [[nodiscard]] ir::BlockId block_for_pair(Value value) const;
  void copy_from_agprs(Value value);
  Copy& copy_slot(uint64_t low, uint64_t high, Bank bank);
  Operand shared_copy(std::span<const Operand> parts, Bank bank);
  [[nodiscard]] bool can_share(const Copy& copy, Bank bank, bool constant) const;
  ir::BlockId block_for_copy(std::span<const Operand> parts, Bank bank);

  bool fold_dpp(mir::Inst& inst, std::span<Operand> sources);
  bool fold_sdwa(mir::Inst& inst, std::span<Operand> sources);
  void start_parts(Value value);
  void fold_op_sel(const mir::Inst& inst, std::span<Operand> sources);
  bool use_short_literal_form(mir::Inst& inst, std::span<Operand> sources);

  std::vector<Home> homes_;
  std::vector<Operand> parts_;
  std::vector<Origin> origins_;
  std::vector<Copy> copies_;
  std::vector<uint8_t> hoisted_;                    ///< Per preheader and bank: the dwords of copies put there.
  std::vector<std::pair<Value, Home>> agpr_homes_;  ///< Of the values that this block has copied to VGPRs.
  std::vector<std::pair<Value, Home>> homes_outside_whole_wave_;  ///< Of the values that the section computes again.
  bool in_whole_wave_ = false;
  ir::BlockId block_ = 0;
  uint32_t location_ = 0;
  uint32_t time_ = 0;
  mir::InstFlag flags_ = mir::InstFlag::none;
};

}  // namespace comber::select

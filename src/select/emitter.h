#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "isa/table.h"
#include "mir/function.h"
#include "select/matcher.h"
#include "support/error.h"

namespace comber::select {

using isa::Bank;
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
  bool fused = false;     ///< Its instruction does the work of an operand too.
  uint8_t position = 0;   ///< Inside its result.
  uint32_t dpp_move = 0;  ///< Into Legaliser::dpp_moves_.
  Operand source;         ///< Of a subword, a DPP move, or a copy from an AGPR.
  ir::BlockId block = 0;
};

/// Makes machine values, and appends instructions exactly as they are given.
class Emitter : public Matcher {
 public:
  Emitter(const ir::Function& source, const ir::PassContext& context, mir::Function& result);

  mir::Function& out;
  /// The b1 that scc holds now, if any.
  Value scc_holds = ir::no_value;

  Operand fresh(Bank bank, unsigned count = 1);
  Operand fresh_mask() { return fresh(Bank::sgpr, target.mask_dwords()); }
  mir::Inst& emit(mir::Inst inst, std::span<const Operand> results, std::span<const Operand> sources);
  mir::Inst& emit(const mir::Inst& inst, std::initializer_list<Operand> results,
                  std::initializer_list<Operand> sources) {
    return emit(inst, std::span(results.begin(), results.size()), std::span(sources.begin(), sources.size()));
  }
  void set_register(isa::Reg reg, Operand source) {
    emit({.pseudo = mir::Pseudo::reg_sequence}, {Operand::reg(reg, source.count)}, {source});
  }
  mir::Inst& last() { return out.blocks[block()].insts.back(); }
  /// The second result of the last instruction, such as a carry.
  Operand second_result() { return out.defs(last())[1]; }
  void attach(const MemoryAccess& access);

  [[nodiscard]] bool is_vector(const Operand& operand) const {
    return operand.is_value() && out.banks[operand.id] != Bank::sgpr;
  }
  [[nodiscard]] Operand exec() const { return Operand::reg(isa::reg::exec, target.mask_dwords()); }
  /// Whether the next value belongs to the same result.
  [[nodiscard]] bool continues_after(const Operand& operand) const {
    return operand.id + 1 < origins_.size() && origins_[operand.id + 1].position != 0;
  }
  Origin& origin(const Operand& operand) { return origins_[operand.id]; }
  [[nodiscard]] const Origin& origin(const Operand& operand) const { return origins_[operand.id]; }
  /// Null unless the operand is a dword of that kind, made in this block.
  [[nodiscard]] const Origin* origin_if(const Operand& operand, Origin::Kind kind) const;
  [[nodiscard]] bool has_zero_high_half(const Operand& operand) const {
    return operand.is_value() && origins_[operand.id].high_half_zero;
  }

 protected:
  void begin_block(ir::BlockId block);
  void begin_instruction(Value value);
  Operand begin_whole_wave();
  void end_whole_wave(Operand active);
  [[nodiscard]] bool in_whole_wave() const { return in_whole_wave_; }
  /// How many instructions of the IR have been begun.
  [[nodiscard]] uint32_t time() const { return time_; }

 private:
  std::vector<Origin> origins_;
  bool in_whole_wave_ = false;
  uint32_t location_ = 0;
  uint32_t time_ = 0;
  mir::InstFlag flags_ = mir::InstFlag::none;
};

}  // namespace comber::select

#pragma once

#include "select/emitter.h"

namespace comber::select {

/// Brings dwords into a bank and into a run, and shares and hoists the copies that this takes.
class Copier : public Emitter {
 public:
  Copier(const ir::Function& source, const ir::PassContext& context, mir::Function& result);

  /// One aligned run that holds these dwords.
  Operand run(std::span<const Operand> parts, Bank bank);
  Operand run(std::initializer_list<Operand> parts, Bank bank) {
    return run(std::span(parts.begin(), parts.size()), bank);
  }
  /// The operand if it is in that bank, otherwise a copy; modifiers stay.
  Operand copy_to(Operand operand, Bank bank);
  /// Leaves a constant as it is, and brings a uniform VGPR to an SGPR.
  Operand scalar(Operand operand) { return is_vector(operand) ? copy_to(operand, Bank::sgpr) : operand; }

 protected:
  [[nodiscard]] bool is_aligned_run(std::span<const Operand> parts, Bank bank) const;
  /// A new copy, at the end of `place`.
  Operand reg_sequence_in(ir::BlockId place, std::span<const Operand> parts, Bank bank);
  /// A VGPR that holds `base + offset` and is near enough to share, or none.
  Operand find_sum(Operand base, uint32_t offset);
  void note_sum(Operand base, uint32_t offset, Operand sum);

 private:
  /// A copy that later instructions may share. Entries are found by hash, and a collision only costs another copy.
  struct Copy {
    uint64_t low = 0;
    uint64_t high = 0;
    Operand result;
    ir::BlockId block = 0;
    uint32_t time = 0;
  };

  Operand reg_sequence(std::span<const Operand> parts, Bank bank);
  Copy& copy_slot(uint64_t low, uint64_t high, Bank bank);
  /// Of one or two dwords, or of four constants.
  Operand shared_copy(std::span<const Operand> parts, Bank bank);
  [[nodiscard]] bool can_share(const Copy& copy, Bank bank, bool constant) const;
  ir::BlockId block_for_copy(std::span<const Operand> parts, Bank bank);

  std::vector<Copy> copies_;
  std::vector<uint8_t> hoisted_;  ///< Per preheader and bank: the dwords of copies put there.
};

}  // namespace comber::select

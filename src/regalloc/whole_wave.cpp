#include "regalloc/whole_wave.h"

#include <algorithm>

#include "regalloc/edits.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::regalloc {
namespace {

using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using mir::Value;

class Confiner {
 public:
  explicit Confiner(mir::Function& function)
      : function_(function), readers_(function.banks.size()), homes_(function.banks.size(), nowhere) {
    mir::Resources named;
    count_registers(function, named);
    first_ = isa::reg::v0 + align_up<uint32_t>(named.vgprs, 2);
    for (const mir::Block& block : function.blocks) {
      for (const Inst& inst : block.insts) {
        for (const Operand& use : function.uses(inst)) {
          for (unsigned i = 0; is_vector(use) && i < use.count; ++i) ++readers_[use.id + i];
        }
      }
    }
  }

  /// The region is the instructions from `first` up to and with `last`.
  void confine(BlockId block, size_t first, size_t last) {
    const std::span<const Inst> region(function_.blocks[block].insts.data() + first, last - first + 1);
    std::fill(busy_.begin(), busy_.end(), false);
    results_.clear();
    for (const Inst& inst : region) {
      for (uint32_t i = 0; i < inst.use_count; ++i) bring_in(inst, i, block, first);
      for (const Operand& def : function_.defs(inst)) {
        if (is_vector(def)) std::fill_n(homes_.begin() + def.id, def.count, first_);
      }
    }
    for (const Inst& inst : region) place(inst);
    for (const Operand& result : results_) {
      const auto readers = readers_.begin() + result.id;
      if (std::any_of(readers, readers + result.count, [](uint32_t count) { return count != 0; })) {
        edits_.insert(block, last + 1, make_copy(function_, result, Operand::reg(homes_[result.id], result.count)),
                      Edits::Turn::first);
      }
      std::fill_n(homes_.begin() + result.id, result.count, nowhere);
    }
  }

  RegisterRun finish() {
    edits_.apply(function_);
    return {first_, static_cast<uint32_t>(busy_.size())};
  }

 private:
  [[nodiscard]] bool is_vector(const Operand& operand) const { return is_value_on(Side::vector, function_, operand); }

  Location take(unsigned count) {
    for (size_t start = 0;; start += count > 1 ? 2 : 1) {
      const size_t end = std::min(start + count, busy_.size());
      size_t at = start;
      while (at < end && !busy_[at]) ++at;
      if (at < end) continue;
      busy_.resize(std::max(busy_.size(), start + count));
      for (size_t i = start; i < start + count; ++i) busy_[i] = true;
      return first_ + static_cast<Location>(start);
    }
  }

  void bring_in(const Inst& inst, uint32_t source, BlockId block, size_t before) {
    const Operand use = function_.uses(inst)[source];
    if (!is_vector(use) || homes_[use.id] != nowhere) return;
    const Operand copy = Operand::reg(take(use.count), use.count);
    edits_.insert(block, before, make_copy(function_, copy, use, inst.location));
    redirect(function_.uses(inst)[source], copy);
  }

  void place(const Inst& inst) {
    const Overlap overlap = overlap_of(function_, inst);
    const std::span<Operand> uses = function_.uses(inst);
    freed_.clear();
    for (size_t i = 0; i < uses.size(); ++i) {
      if (!is_vector(uses[i])) continue;
      for (Value value = uses[i].id; value < uses[i].id + uses[i].count; ++value) {
        if (--readers_[value] == 0 && !overlap.is_tied(i)) freed_.push_back(homes_[value]);
      }
      redirect(uses[i], Operand::reg(homes_[uses[i].id]));
    }
    for (uint32_t i = 0; i < inst.def_count; ++i) {
      Operand& def = function_.defs(inst)[i];
      if (!is_vector(def)) continue;
      if (function_.banks[def.id] != isa::Bank::vgpr) fail("an AGPR cannot be written in inactive lanes here");
      const Location home = overlap.source_under(i) != no_source ? uses[overlap.source_under(i)].id : take(def.count);
      for (unsigned j = 0; j < def.count; ++j) homes_[def.id + j] = home + j;
      results_.push_back(def);
      redirect(def, Operand::reg(home));
    }
    for (const Location reg : freed_) busy_[reg - first_] = false;
  }

  mir::Function& function_;
  std::vector<uint32_t> readers_;  ///< Per value, the reads that are still to come.
  std::vector<Location> homes_;    ///< Of the values that the region in hand defines.
  Location first_ = 0;
  std::vector<bool> busy_;
  std::vector<Operand> results_;
  std::vector<Location> freed_;
  Edits edits_;
};

}  // namespace

bool writes_inactive_lanes(const Inst& inst) {
  if (inst.pseudo != Pseudo::none) return false;
  const isa::Row& row = isa::row(inst.opcode);
  return row.has(isa::Effect::ignores_exec) && row.unit != isa::Unit::matrix;
}

RegisterRun confine_whole_wave_results(mir::Function& function) {
  std::optional<Confiner> confiner;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (!function.blocks[id].partial) continue;
    const std::vector<Inst>& insts = function.blocks[id].insts;
    for (size_t last = 0; last < insts.size(); ++last) {
      const size_t first = last;
      if (insts[first].pseudo == Pseudo::whole_wave_begin) {
        while (last < insts.size() && insts[last].pseudo != Pseudo::whole_wave_end) ++last;
        COMBER_ASSERT(last < insts.size());
      } else if (!writes_inactive_lanes(insts[first])) {
        continue;
      }
      if (!confiner) confiner.emplace(function);
      confiner->confine(id, first, last);
    }
  }
  return confiner ? confiner->finish() : RegisterRun{};
}

}  // namespace comber::regalloc

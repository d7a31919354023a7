#include "regalloc/inactive_lanes.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "mir/effects.h"

namespace comber::regalloc {
namespace {

using isa::Effect;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;

/// Ascending.
using BlockSet = std::vector<BlockId>;

bool may_turn_lanes_on(const mir::Function& function, const Inst& inst) {
  if (inst.pseudo != Pseudo::assembly) return false;
  const auto is_exec = [](const Operand& operand) { return operand.is_reg() && (operand.id & ~1U) == isa::reg::exec; };
  return has_any(mir::effects_of(function, inst), Effect::writes_exec) ||
         std::ranges::any_of(function.uses(inst), is_exec);
}

bool ignores_exec(const mir::Function& function, const Inst& inst) {
  if (inst.pseudo == Pseudo::none) return isa::row(inst.opcode).has(Effect::ignores_exec);
  return inst.pseudo == Pseudo::assembly && has_any(mir::effects_of(function, inst), Effect::ignores_exec);
}

/// Per block, the other blocks where lanes may wait while it runs.
class WaitingFlow {
 public:
  explicit WaitingFlow(const mir::Function& function) : function_(function), waiting_(function.blocks.size()) {}

  std::vector<BlockSet> run() {
    do {
      for (block_ = 0; block_ < waiting_.size(); ++block_) visit(function_.blocks[block_]);
    } while (std::exchange(again_, false));
    return std::move(waiting_);
  }

 private:
  /// Follows each way of leaving the block: with all lanes on one edge, or at a divergent branch with some on each.
  void visit(const mir::Block& block) {
    if (!block.insts.empty() && block.insts.back().pseudo == Pseudo::branch_lanes) leave_for(block.succs);
    for (const BlockId& succ : block.succs) leave_for({&succ, 1});
  }

  /// Lanes certainly wait at each target, and perhaps at the blocks in `waiting_`. So the next block to run is the
  /// first target, or any of those before it.
  void leave_for(std::span<const BlockId> targets) {
    pending_ = waiting_[block_];
    for (const BlockId target : targets) {
      const auto place = std::ranges::lower_bound(pending_, target);
      if (place == pending_.end() || *place != target) pending_.insert(place, target);
    }
    const BlockId first_target = std::ranges::min(targets);
    for (size_t i = 0; i < pending_.size() && pending_[i] <= first_target; ++i)
      add_waiting(pending_[i], std::span(pending_).subspan(i + 1));
  }

  void add_waiting(BlockId next, std::span<const BlockId> others) {
    joined_.clear();
    std::ranges::set_union(waiting_[next], others, std::back_inserter(joined_));
    if (joined_.size() == waiting_[next].size()) return;
    waiting_[next] = joined_;
    again_ = again_ || next <= block_;
  }

  const mir::Function& function_;
  std::vector<BlockSet> waiting_;
  BlockSet pending_;
  BlockSet joined_;
  BlockId block_ = 0;
  bool again_ = false;
};

template <typename Visit>
void for_each_use_of(InactiveUses& uses, const Operand& operand, Visit visit) {
  if (!operand.is_value() && !operand.is_reg()) return;
  std::vector<InactiveUse>& table = operand.is_value() ? uses.values : uses.named_registers;
  for (InactiveUse& use : std::span(table).subspan(operand.id, operand.count)) visit(use);
}

/// `waits` has, per block, the bits of the unmasked blocks during which lanes may wait there.
void mark_waiting_values(const mir::Function& function, const LiveRanges& live, std::span<const uint64_t> waits,
                         InactiveUses& uses) {
  std::vector<std::pair<Point, uint64_t>> starts;
  for (BlockId id = 0; id < waits.size(); ++id) {
    if (waits[id] != 0) starts.emplace_back(live.layout().start(id), waits[id]);
  }
  for (mir::Value value = 0; value < uses.values.size(); ++value) {
    for (const Range& range : live.of(value)) {
      // Past a phi's own point, since phis come next.
      for (auto at = std::ranges::upper_bound(starts, std::pair{range.start, ~uint64_t{0}});
           at != starts.end() && at->first < range.end; ++at) {
        uses.values[value].waits |= at->second;
      }
    }
  }
  const auto mark = [&](const Operand& operand, uint64_t bits) {
    for_each_use_of(uses, operand, [&](InactiveUse& use) { use.waits |= bits; });
  };
  for (BlockId id = 0; id < waits.size(); ++id) {
    if (waits[id] == 0) continue;
    const mir::Block& block = function.blocks[id];
    // The copies of a lone edge are made after the wait, and those of any other edge before it.
    for (const Inst& phi : phis_of(block))
      mark(block.preds.size() == 1 ? function.uses(phi)[0] : function.defs(phi)[0], waits[id]);
    // The copies that end such a block may be made before its branch.
    if (!is_bare_side_of_divergent_branch(function, id)) continue;
    for (const Inst& phi : phis_of(function.blocks[block.succs[0]])) mark(function.defs(phi)[0], waits[id]);
  }
}

}  // namespace

void list_unmasked_writes(const mir::Function& function, const mir::Block& block, std::vector<uint32_t>& indices) {
  indices.clear();
  uint32_t first_statement = ~0U;
  uint32_t last_statement = 0;
  for (uint32_t index = 0; !function.statements.empty() && index < block.insts.size(); ++index) {
    if (!may_turn_lanes_on(function, block.insts[index])) continue;
    first_statement = std::min(first_statement, index);
    last_statement = index;
  }
  bool in_whole_wave = false;
  for (uint32_t index = 0; index < block.insts.size(); ++index) {
    const Inst& inst = block.insts[index];
    if (inst.pseudo == Pseudo::whole_wave_begin || inst.pseudo == Pseudo::whole_wave_end) {
      in_whole_wave = inst.pseudo == Pseudo::whole_wave_begin;
    } else if (in_whole_wave || (index >= first_statement && index <= last_statement) || ignores_exec(function, inst)) {
      indices.push_back(index);
    }
  }
}

std::vector<UnmaskedBlock> find_unmasked_blocks(const mir::Function& function) {
  std::vector<UnmaskedBlock> found;
  std::vector<uint32_t> writes;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (!function.blocks[id].partial) continue;
    list_unmasked_writes(function, function.blocks[id], writes);
    if (!writes.empty()) found.push_back({id, writes});
  }
  if (found.empty()) return found;
  std::vector<BlockSet> waiting = WaitingFlow(function).run();
  for (UnmaskedBlock& unmasked : found) unmasked.waiting = std::move(waiting[unmasked.block]);
  std::erase_if(found, [](const UnmaskedBlock& unmasked) { return unmasked.waiting.empty(); });
  return found;
}

InactiveUses find_inactive_uses(const mir::Function& function, const LiveRanges& live) {
  const std::vector<UnmaskedBlock> blocks = find_unmasked_blocks(function);
  if (blocks.empty()) return {};
  InactiveUses uses{std::vector<InactiveUse>(function.banks.size()), std::vector<InactiveUse>(isa::reg::end)};
  std::vector<uint64_t> waits(function.blocks.size());
  uint64_t bit = 1;
  for (const UnmaskedBlock& unmasked : blocks) {
    for (const BlockId block : unmasked.waiting) waits[block] |= bit;
    for (const uint32_t index : unmasked.writes) {
      for (const Operand& result : function.defs(function.blocks[unmasked.block].insts[index]))
        for_each_use_of(uses, result, [&](InactiveUse& use) { use.overwrites |= bit; });
    }
    bit = std::rotl(bit, 1);
  }
  mark_waiting_values(function, live, waits, uses);
  return uses;
}

}  // namespace comber::regalloc

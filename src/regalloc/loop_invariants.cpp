#include "regalloc/loop_invariants.h"

#include <algorithm>
#include <utility>

namespace comber::regalloc {

using mir::BlockId;
using mir::Inst;
using mir::Pseudo;
using mir::Value;

/// Loops that hold more levels than this do not weigh their invariants, which keeps deep nests linear.
constexpr uint32_t tallest_weighed_loop = 4;

LoopInvariants::LoopInvariants(const mir::Function& function, const Layout& layout, std::span<const int32_t> pressure,
                               int32_t room, bool pins, NextUses& uses, const SpillPlaces& places, Residents& residents)
    : function_(function),
      layout_(layout),
      uses_(uses),
      places_(places),
      residents_(residents),
      room_(room),
      pins_(pins) {
  if (layout.loops().empty()) return;
  weights_.resize(function.banks.size());
  measure_loops(pressure);
}

void LoopInvariants::enter(uint32_t loop) {
  if (pinned_loop_ != loop) pin(loop, false);
  // An invariant that the loop reads would be live all round it, so it is either pinned or reloaded inside.
  const Point end = layout_.end(layout_.loops()[loop].last);
  for (size_t i = residents_.values().size(); i-- > 0;) {
    const Value value = residents_.values()[i];
    if (residents_.pinned_until(value) < end && uses_.next_use(value, residents_.point()) < end)
      residents_.evict(value);
  }
}

/// Finds how many registers each loop needs for the values that it defines.
void LoopInvariants::measure_loops(std::span<const int32_t> pressure) {
  const std::vector<Loop>& loops = layout_.loops();
  own_pressure_.resize(loops.size());
  for (BlockId id = 0; id < function_.blocks.size(); ++id) {
    if (layout_.loop_of(id) == no_loop) continue;
    int32_t& peak = own_pressure_[layout_.loop_of(id)];
    peak = std::max(peak, std::ranges::max(pressure.first(layout_.end(id)).subspan(layout_.start(id))));
  }
  for (size_t i = loops.size(); i-- > 0;) {
    if (loops[i].parent != no_loop) {
      own_pressure_[loops[i].parent] = std::max(own_pressure_[loops[i].parent], own_pressure_[i]);
    }
    own_pressure_[i] -= pressure[layout_.start(loops[i].header)];
    for (const Inst& phi : phis_of(function_.blocks[loops[i].header])) {
      uses_.for_each_dword(function_.defs(phi), [&](Value) { ++own_pressure_[i]; });
    }
  }
}

/// Lists in `ranked_` the invariants that the loop reads, best first. Returns the most that one instruction reads.
uint32_t LoopInvariants::rank(const Loop& loop) {
  ranked_.clear();
  uint32_t widest = 0;
  for (BlockId id = loop.header; id <= loop.last; ++id) {
    const uint32_t weight = 1U << 2 * (layout_.depth(id) - loop.depth);
    for (const Inst& inst : function_.blocks[id].insts) {
      if (inst.pseudo == Pseudo::phi) continue;
      uint32_t count = 0;
      uses_.for_each_dword(function_.uses(inst), [&](Value value) {
        if (places_.def_block_of(value) >= loop.header) return;
        if (weights_[value] == 0) ranked_.push_back(value);
        weights_[value] += places_.known_source(value).is_constant() ? weight : 3 * weight;
        ++count;
      });
      if (inst.pseudo != Pseudo::reg_sequence) widest = std::max(widest, count);
    }
  }
  for (uint64_t& entry : ranked_) entry |= uint64_t{~std::exchange(weights_[entry], 0)} << 32;
  std::sort(ranked_.begin(), ranked_.end());
  return widest;
}

void LoopInvariants::pin(uint32_t loop_id, bool may_load) {
  const Loop& loop = layout_.loops()[loop_id];
  pinned_loop_ = loop_id;
  if (!pins_ || loop.height > tallest_weighed_loop) return;
  const uint32_t widest = rank(loop);
  int32_t room = room_ - own_pressure_[loop_id];
  for (const Value value : residents_.values()) room -= residents_.pinned_until(value) > residents_.point() ? 1 : 0;
  chosen_.clear();
  for (const uint64_t entry : ranked_) {
    const auto value = static_cast<Value>(entry);
    if (residents_.pinned_until(value) <= residents_.point() && (may_load || residents_.contains(value)))
      chosen_.push_back(value);
  }
  if (static_cast<int32_t>(chosen_.size()) > room) {
    chosen_.resize(static_cast<size_t>(std::max(room - static_cast<int32_t>(widest), 0)));
  }
  for (const Value value : chosen_) residents_.pin(value, layout_.end(loop.last));
  std::erase_if(chosen_, [&](Value value) { return residents_.contains(value); });
  if (!chosen_.empty()) load_chosen();
}

/// Parts of one result are loaded together.
void LoopInvariants::load_chosen() {
  residents_.make_room(residents_.point(), static_cast<uint32_t>(chosen_.size()));
  std::sort(chosen_.begin(), chosen_.end());
  for (size_t first = 0, count = 1; first < chosen_.size(); first += count) {
    const auto follows = [&](Value next) {
      return next == chosen_[first] + count && places_.result_of(next) == places_.result_of(chosen_[first]);
    };
    for (count = 1; first + count < chosen_.size() && follows(chosen_[first + count]);) ++count;
    residents_.reload(chosen_[first], static_cast<unsigned>(count), 0);
  }
}

}  // namespace comber::regalloc

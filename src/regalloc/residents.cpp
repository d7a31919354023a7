#include "regalloc/residents.h"

#include <algorithm>

namespace comber::regalloc {

using mir::BlockId;
using mir::Operand;
using mir::Pseudo;
using mir::Value;

Residents::Residents(mir::Function& function, const LiveRanges& live, const RegisterFile& file, const SpillGoal& goal,
                     NextUses& uses, SpillPlaces& places, Edits& edits)
    : function_(function),
      layout_(live.layout()),
      goal_(goal),
      uses_(uses),
      places_(places),
      edits_(edits),
      capacity_(static_cast<int32_t>(file.capacity(goal.bank))),
      fixed_(live.fixed_pressure(file, goal.bank)),
      values_(function.banks.size()) {}

void Residents::enter(BlockId block) {
  for (const Value value : residents_) values_[value].resident = none;
  residents_.clear();
  wanted_at_.clear();
  cheapness_.clear();
  block_ = block;
  place_ = {};
  point_ = layout_.start(block);
}

void Residents::admit(Value value, Value name) {
  values_[value].name = name;
  values_[value].resident = static_cast<uint32_t>(residents_.size());
  residents_.push_back(value);
  wanted_at_.push_back(0);
  cheapness_.push_back(0);
  refresh(value, point_);
}

void Residents::refresh(Value value, Point from) {
  const State& state = values_[value];
  const Operand& source = places_.known_source(value);
  wanted_at_[state.resident] = state.pinned_until > point_ ? 0 : uses_.next_use(value, from);
  cheapness_[state.resident] = source.is_none() ? 1 : source.is_value() ? 2 : 4;
}

void Residents::pin(Value value, Point until) {
  values_[value].pinned_until = until;
  if (contains(value)) refresh(value, point_);
}

void Residents::drop(Value value) {
  const uint32_t index = values_[value].resident;
  if (index == none) return;
  values_[residents_.back()].resident = index;
  residents_[index] = residents_.back();
  wanted_at_[index] = wanted_at_.back();
  cheapness_[index] = cheapness_.back();
  residents_.pop_back();
  wanted_at_.pop_back();
  cheapness_.pop_back();
  values_[value].resident = none;
}

void Residents::evict(Value value) {
  places_.evict(value, block_, place_);
  values_[value].last_eviction = point_;
  const Point wanted = wanted_at_[values_[value].resident];
  if (wanted > point_) first_miss_ = std::min(first_miss_, wanted);
  drop(value);
}

/// Neighbours that the same instruction reads next go too, so that one access stores them and one reloads them.
void Residents::evict_with_companions(size_t index) {
  const Value value = residents_[index];
  const Point wanted = wanted_at_[index];
  const uint32_t cheapness = cheapness_[index];
  evict(value);

  if (goal_.bank == isa::Bank::sgpr) return;
  uint32_t left = 3;
  for (const Value step : {~Value{0}, Value{1}}) {
    for (Value other = value + step; left > 0 && other < values_.size() && contains(other); other += step, --left) {
      const uint32_t at = values_[other].resident;
      if (wanted_at_[at] != wanted || cheapness_[at] != cheapness) break;
      evict(other);
    }
  }
}

/// Zero for a value that must stay.
uint32_t Residents::eviction_gain(size_t index) const {
  return wanted_at_[index] > point_ ? (wanted_at_[index] - point_) * cheapness_[index] : 0;
}

/// The first resident with the highest gain. There are no more of them than registers.
size_t Residents::best_to_evict() const {
  // A maximum over keys that end with the index, which the compiler vectorises.
  constexpr int32_t indices = 1 << 11;
  constexpr int32_t farthest = (1 << 18) - 1;
  int32_t best = 0;
  for (int32_t i = 0; i < static_cast<int32_t>(residents_.size()); ++i) {
    const int32_t distance = std::clamp(static_cast<int32_t>(wanted_at_[i] - point_), 0, farthest);
    best = std::max(best, distance * static_cast<int32_t>(cheapness_[i]) * indices + (indices - 1 - i));
  }
  return indices - 1 - best % indices;
}

void Residents::make_room(Point point, uint32_t extra) {
  const int32_t limit = capacity_ - fixed_[point] - static_cast<int32_t>(extra);
  const auto keep = static_cast<size_t>(std::max(limit - static_cast<int32_t>(goal_.slack), 0));
  if (residents_.size() == keep + 1) {
    const size_t best = best_to_evict();
    if (eviction_gain(best) != 0) evict_with_companions(best);
  } else if (residents_.size() > keep) {
    ranked_.clear();
    for (size_t i = 0; i < residents_.size(); ++i) ranked_.push_back(uint64_t{eviction_gain(i)} << 32 | residents_[i]);
    std::nth_element(ranked_.begin(), ranked_.begin() + static_cast<ptrdiff_t>(keep), ranked_.end());
    for (const uint64_t entry : std::span(ranked_).subspan(keep)) {
      const uint32_t index = values_[static_cast<Value>(entry)].resident;
      if (entry >> 32 != 0 && index != none) evict_with_companions(index);
    }
  }
  const int32_t excess = static_cast<int32_t>(residents_.size()) - limit;
  if (excess > 0) shortage_ = std::max(shortage_, static_cast<uint32_t>(capacity_ + excess));
}

bool Residents::can_recompute(Value value) const {
  const Recipes::Recipe* recipe = recipes_.find(value);
  if (recipe == nullptr) return false;
  // A value from before a loop may be in its register only until later in the first iteration.
  const uint32_t loop = layout_.loop_of(block_);
  return std::ranges::all_of(recipe->sources, [&](const Operand& source) {
    return !source.is_value() ||
           (contains(source.id) && (loop == no_loop || pinned_until(source.id) > point_ ||
                                    layout_.loops()[loop].contains(places_.def_block_of(source.id))));
  });
}

Operand Residents::recompute(Value value, uint32_t location) {
  auto [inst, sources] = *recipes_.find(value);
  for (Operand& source : sources) {
    if (source.is_value()) source.id = name_of(source.id);
  }
  const Operand result = function_.new_value(goal_.bank);
  inst.location = location;
  edits_.insert(block_, place_.index, function_.make(inst, {&result, 1}, std::span(sources).first(inst.use_count)));
  admit(value, result.id);
  return result;
}

Operand Residents::reload(Value first, unsigned count, uint32_t location) {
  if (count == 1 && !contains(first) && can_recompute(first)) return recompute(first, location);
  parts_.clear();
  for (unsigned i = 0; i < count; ++i) parts_.push_back(current(first + i));
  const Operand run = function_.new_value(goal_.bank, count);
  edits_.insert(block_, place_.index,
                function_.make({.pseudo = Pseudo::reg_sequence, .location = location}, {&run, 1}, parts_));
  for (unsigned i = 0; i < count; ++i) {
    if (!contains(first + i)) admit(first + i, run.id + i);
  }
  return run;
}

bool Residents::has_room_until(Point point, uint32_t count) const {
  const Point soon = point + (point - point_);
  uint32_t staying = 0;
  for (const Point at : wanted_at_) staying += at <= soon ? 1 : 0;
  return int64_t{staying} + count + goal_.slack + fixed_[point_] <= capacity_;
}

}  // namespace comber::regalloc

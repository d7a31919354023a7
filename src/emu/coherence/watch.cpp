#include "emu/coherence/watch.h"

#include "emu/coherence/conflict.h"
#include "emu/machine/machine.h"

namespace comber::emu {

void Watch::add_event(bool has_one_address) {
  Coherence& coherence = wave_.machine.coherence;
  Knowledge& knowledge = wave_.knowledge;
  Event event{
      .step = &step_, .past = knowledge.past, .wave = wave_.number, .kind = kind_, .has_one_address = has_one_address};
  if (writes(event)) {
    event.may_release = has_one_address && knowledge.has_stored;
    knowledge.has_stored = true;
  } else if (kind_ == Event::Kind::global_access && !coherence.caches.of_access(step_).is_scoped) {
    knowledge.emptied = Cache::none;
  }
  time_ = coherence.history.add(event);
  const bool in_lds = kind_ == Event::Kind::lds_access;
  if (in_lds) knowledge.latest_lds_access = time_;
  shadow_ = in_lds ? &wave_.group.lds.shadow : &coherence.shadow;
  settled_ = make_stamp(in_lds ? knowledge.lds_settled : 1);
  turn_start_ = make_stamp(coherence.turn_start);
}

void Watch::check(Stamp earlier, uint64_t address, unsigned lane) {
  History& history = wave_.machine.coherence.history;
  const Time node = time_of(earlier);
  const Event other = history[history.access_of(node)];
  if (other.wave != wave_.number || is_scalar(step_) ||
      (kind_ == Event::Kind::lds_access && is_transfer(*other.step))) {
    judge_conflict(wave_, earlier, make_stamp(time_, lane), address);
  } else if (history[node].kind == Event::Kind::sequence && node < time_ && returns_value(step_)) {
    // The wave's own atomic has added to what others left there.
    wave_.knowledge.observe(history, time_, node);
  }
  // The dwords of a scalar load are not all used alike.
  if (!is_scalar(step_) && !is_scalar(*other.step)) accepted_[node % accepted_.size()] = node;
}

void Watch::rewrite(uint64_t address, unsigned size, unsigned lane) {
  Coherence& coherence = wave_.machine.coherence;
  const bool in_lds = kind_ == Event::Kind::lds_access;
  const bool matters = in_lds ? is_transfer(step_) : coherence.caches.of_access(step_).is_scoped;
  Time compared = 0;
  bool is_ordered = true;
  shadow_->for_cells(address, size, [&](Shadow::Cell& cell, uint64_t) {
    if (cell.write == 0) return;
    if (cell.write >= settled_ && time_of(cell.write) != compared) {
      compared = time_of(cell.write);
      const Time earlier = coherence.history.access_of(compared);
      is_ordered = coherence.history[earlier].wave == wave_.number ||
                   coherence.visibility.is_visible(earlier, time_) == Lack::nothing;
    }
    // Waves often store the same value. Then it does not matter who comes first, nor whose store a load sees.
    if (cell.write >= settled_ && !is_ordered) {
      cell.write = 0;
    } else if (matters) {
      cell.write = make_stamp(time_, lane);
    }
  });
}

void Watch::update(uint64_t address, unsigned size, unsigned lane) {
  History& history = wave_.machine.coherence.history;
  shadow_->for_cells(address, size, [&](Shadow::Cell& cell, uint64_t at) {
    check_all(cell, at, lane);
    const Time before = time_of(cell.write);
    if (before >= time_) return;
    if (cell.write < settled_) {
      cell.write = make_stamp(time_, lane);
      return;
    }
    if (sequence_ == 0 || history[sequence_].also != before)
      sequence_ = history.add({.past = time_, .also = before, .kind = Event::Kind::sequence});
    cell.write = make_stamp(sequence_, lane);
  });
}

}  // namespace comber::emu

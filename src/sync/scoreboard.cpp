#include "sync/scoreboard.h"

#include <algorithm>
#include <bit>

#include "isa/features.h"

namespace comber::sync {
namespace {

using isa::Counter;
using isa::WaitCounts;

/// Above any count that a wait can name.
constexpr uint32_t restored_ticket = 64;
/// Beyond this many held memory operands the oldest count as any memory. No counter tells so many apart.
constexpr size_t most_held_memory = 192;

bool precedes(const Snapshot::Entry& a, const Snapshot::Entry& b) {
  if (a.place != b.place) return a.place < b.place;
  return a.queue != b.queue ? a.queue < b.queue : a.younger < b.younger;
}

void drop_repeats(WorkVector<Snapshot::Entry>& entries) {
  const auto same = [](const Snapshot::Entry& a, const Snapshot::Entry& b) {
    return a.place == b.place && a.queue == b.queue;
  };
  entries.erase(std::unique(entries.begin(), entries.end(), same), entries.end());
}

}  // namespace

bool Snapshot::join(const Snapshot& other) {
  const bool busier = (other.busy & ~busy) != 0;
  busy |= other.busy;
  if (other.entries.empty() || other.entries == entries) return busier;
  WorkVector<Entry> merged(entries.size() + other.entries.size());
  std::merge(entries.begin(), entries.end(), other.entries.begin(), other.entries.end(), merged.begin(), precedes);
  drop_repeats(merged);
  entries.swap(merged);
  return busier || entries != merged;
}

Scoreboard::Scoreboard(const isa::Target& target)
    : tickets_(std::make_unique_for_overwrite<uint32_t[]>(size_t{queue_count} * first_access)) {
  using enum Counter;
  const Counter scalar = target.has(isa::Feature::split_counters) ? km : lgkm;
  counters_ = {vm, vs, sample, bvh, lgkm, lgkm, async, async, exp, exp, x, x, exp, scalar, vm, lgkm};
  for (unsigned queue = 0; queue < index(Queue::scalar_translation); ++queue) {
    largest_wait_[queue] = static_cast<uint8_t>(std::max(isa::counter_maximum(target, counters_[queue]), 1U) - 1);
  }
}

void Scoreboard::restore(const Snapshot& snapshot) {
  for (const uint16_t place : places_) holders_[place] = 0;
  places_.clear();
  memory_.clear();
  busy_ = snapshot.busy;
  for (unsigned queue = 0; queue < queue_count; ++queue) {
    issued_[queue] = restored_ticket;
    finished_[queue] = (busy_ >> queue & 1) != 0 ? 0 : restored_ticket;
  }
  for (const Snapshot::Entry& entry : snapshot.entries) {
    const uint32_t number = restored_ticket - entry.younger;
    if (entry.place < first_access) {
      hold_place(entry.place, index(entry.queue), number);
    } else {
      memory_.push_back({entry.place - first_access, entry.queue, number});
    }
  }
}

uint8_t Scoreboard::younger_than(unsigned queue, uint32_t ticket) const {
  return static_cast<uint8_t>(std::min<uint32_t>(issued_[queue] - ticket, largest_wait_[queue]));
}

void Scoreboard::save(Snapshot& snapshot) const {
  snapshot.busy = busy_;
  snapshot.entries.clear();
  const auto add = [&](uint32_t place, unsigned queue, uint32_t number) {
    if (number > finished_[queue])
      snapshot.entries.push_back({place, static_cast<Queue>(queue), younger_than(queue, number)});
  };
  for (const uint16_t place : places_) {
    for (unsigned queues = holders_[place] & busy_; queues != 0; queues &= queues - 1) {
      const unsigned queue = std::countr_zero(queues);
      add(place, queue, ticket(place, queue));
    }
  }
  for (const HeldMemory& held : memory_) add(first_access + held.access, index(held.queue), held.ticket);
  std::sort(snapshot.entries.begin(), snapshot.entries.end(), precedes);
  drop_repeats(snapshot.entries);
}

void Scoreboard::hold_place(uint32_t place, unsigned queue, uint32_t number) {
  if (holders_[place] == 0) places_.push_back(static_cast<uint16_t>(place));
  holders_[place] |= 1U << queue;
  ticket(place, queue) = number;
}

void Scoreboard::hold_registers(Queue queue, uint32_t first, unsigned count) {
  for (uint32_t place = first; place < first + count; ++place) hold_place(place, index(queue), issued_[index(queue)]);
}

void Scoreboard::hold_memory(Queue queue, uint32_t access) {
  memory_.push_back({access, queue, issued_[index(queue)]});
  if (memory_.size() <= most_held_memory) return;
  const auto age = [&](const HeldMemory& held) { return issued_[index(held.queue)] - held.ticket; };
  std::stable_sort(memory_.begin(), memory_.end(),
                   [&](const HeldMemory& a, const HeldMemory& b) { return age(a) < age(b); });
  std::array<uint32_t, queue_count> forgotten{};
  for (; memory_.size() > most_held_memory / 2; memory_.pop_back())
    forgotten[index(memory_.back().queue)] = memory_.back().ticket;
  for (unsigned each = 0; each < queue_count; ++each) {
    if (forgotten[each] != 0) memory_.push_back({any_memory, static_cast<Queue>(each), forgotten[each]});
  }
}

void Scoreboard::need(Queue queue, uint32_t ticket, WaitCounts& waits) const {
  if (ticket <= finished_[index(queue)]) return;
  uint8_t& count = waits[counters_[index(queue)]];
  count = std::min(count, younger_than(index(queue), ticket));
}

void Scoreboard::need_place(uint32_t place, QueueSet queues, WaitCounts& waits) const {
  for (unsigned rest = holders_[place] & queues & busy_; rest != 0; rest &= rest - 1) {
    const unsigned queue = std::countr_zero(rest);
    need(static_cast<Queue>(queue), ticket(place, queue), waits);
  }
}

void Scoreboard::need_idle(QueueSet queues, WaitCounts& waits) const {
  for (unsigned rest = queues & busy_; rest != 0; rest &= rest - 1) waits[counters_[std::countr_zero(rest)]] = 0;
}

/// A load that has finished has been translated; stores finish on another counter.
bool Scoreboard::covers_translation(const WaitCounts& waits) const {
  constexpr QueueSet elsewhere = set_of(Queue::async_load) | set_of(Queue::async_store);
  return (busy_ & elsewhere) == 0 && ((busy_ & set_of(Queue::vector_store)) == 0 || waits[Counter::vs] == 0);
}

void Scoreboard::simplify(WaitCounts& waits) const {
  if (waits[Counter::x] == WaitCounts::no_wait) return;
  const bool scalar_done = (busy_ & set_of(Queue::scalar_translation)) == 0 || waits[Counter::km] == 0;
  const bool loads_done = (busy_ & set_of(Queue::vector_load)) == 0 || waits[Counter::vm] <= waits[Counter::x];
  const bool vector_done =
      (busy_ & set_of(Queue::vector_translation)) == 0 || (loads_done && covers_translation(waits));
  if (scalar_done && vector_done) waits[Counter::x] = WaitCounts::no_wait;
}

void Scoreboard::finish(Queue queue, unsigned younger) {
  const unsigned at = index(queue);
  finished_[at] = std::max(finished_[at], issued_[at] - younger);
  if (younger == 0) busy_ &= ~set_of(queue);
}

void Scoreboard::apply(const WaitCounts& waits) {
  for (unsigned rest = busy_; rest != 0; rest &= rest - 1) {
    const unsigned queue = std::countr_zero(rest);
    const unsigned count = waits[counters_[queue]];
    if (count <= largest_wait_[queue]) finish(static_cast<Queue>(queue), count);
  }
  if ((busy_ & set_of(Queue::scalar)) == 0) finish(Queue::scalar_translation);
  if ((busy_ & set_of(Queue::vector_translation)) != 0 && covers_translation(waits)) {
    const unsigned loads = (busy_ & set_of(Queue::vector_load)) == 0 ? 0 : waits[Counter::vm];
    if (loads < restored_ticket) finish(Queue::vector_translation, loads);
  }
  std::erase_if(memory_, [&](const HeldMemory& held) { return held.ticket <= finished_[index(held.queue)]; });
}

}  // namespace comber::sync

#include "emu/timing/compute_unit.h"

#include <algorithm>
#include <deque>
#include <queue>
#include <utility>

namespace comber::emu {
namespace {

using Time = uint64_t;

struct WaveClock {
  std::span<const Executed> events;  ///< Those still to come.
  Time now = 0;
  std::array<Time, isa::reg::end> register_ready{};
  std::array<std::deque<Time>, counter_count> completions;
  uint64_t awaited_barrier = 0;
  bool at_barrier = false;
};

struct GroupClock {
  unsigned live = 0;
  unsigned arrived = 0;
  uint64_t released_barriers = 0;
  Time released_at = 0;
  Time end = 0;
};

class ComputeUnit {
 public:
  ComputeUnit(const isa::Target& target, const Program& program, std::span<const GroupTrace* const> groups,
              unsigned resident, const Latencies& latencies)
      : program_(program),
        waiting_(groups),
        group_waves_(groups[0]->size()),
        waves_(resident * group_waves_),
        groups_(resident) {
    counters_.reset(target);
    for (uint32_t id = 0; id < program.step_count(); ++id)
      costs_.push_back(cost_of(target, program.step(id), latencies));
  }

  Time run();

 private:
  void start_group(size_t slot, Time time);
  void queue_next(size_t index);
  void issue(size_t index);
  void release_if_complete(size_t slot, Time time);
  Time& pipe_free(Pipe pipe, size_t wave) {
    return pipes_[pipe < Pipe::lds ? wave % simds_per_unit : 0][static_cast<unsigned>(pipe)];
  }
  std::deque<Time>& completions(WaveClock& wave, Counter counter) const {
    return wave.completions[static_cast<unsigned>(counters_.merged(counter))];
  }

  const Program& program_;
  std::span<const GroupTrace* const> waiting_;
  size_t group_waves_;
  std::vector<WaveClock> waves_;
  std::vector<GroupClock> groups_;
  std::vector<Cost> costs_;
  Counters counters_;
  std::array<std::array<Time, static_cast<unsigned>(Pipe::none) + 1>, simds_per_unit> pipes_{};
  std::priority_queue<std::pair<Time, size_t>, std::vector<std::pair<Time, size_t>>, std::greater<>> ready_;
  Time end_ = 0;
};

void ComputeUnit::start_group(size_t slot, Time time) {
  if (waiting_.empty()) return;
  const GroupTrace& trace = *waiting_.front();
  waiting_ = waiting_.subspan(1);
  groups_[slot] = {.live = static_cast<unsigned>(group_waves_)};
  for (size_t wave = 0; wave < group_waves_; ++wave)
    waves_[slot * group_waves_ + wave] = {.events = trace[wave], .now = time};
  for (size_t wave = 0; wave < group_waves_; ++wave) queue_next(slot * group_waves_ + wave);
}

/// Works out when the wave's next instruction has its operands and its counters, or ends the wave.
void ComputeUnit::queue_next(size_t index) {
  WaveClock& wave = waves_[index];
  const size_t slot = index / group_waves_;
  if (wave.events.empty()) {
    GroupClock& group = groups_[slot];
    for (const auto& pending : wave.completions)
      group.end = std::max({group.end, wave.now, pending.empty() ? 0 : pending.back()});
    end_ = std::max(end_, group.end);
    if (wave.awaited_barrier > group.released_barriers) --group.arrived;
    return --group.live == 0 ? start_group(slot, group.end) : release_if_complete(slot, wave.now);
  }
  const Step& step = program_.step(wave.events[0].step);
  for (const RegisterUse& use : std::span(step.registers).first(step.register_count)) {
    for (unsigned offset = 0; offset < use.count; ++offset)
      wave.now = std::max(wave.now, wave.register_ready[use.first + offset]);
  }
  for (unsigned counter = 0; counter < counter_count; ++counter) {
    const unsigned most_left = std::min<unsigned>(costs_[step.id].waits.most_left[counter], 63);
    for (auto& pending = completions(wave, static_cast<Counter>(counter)); pending.size() > most_left;
         pending.pop_front()) {
      wave.now = std::max(wave.now, pending.front());
    }
  }
  ready_.emplace(wave.now, index);
}

void ComputeUnit::release_if_complete(size_t slot, Time time) {
  GroupClock& group = groups_[slot];
  group.released_at = std::max(group.released_at, time);
  if (group.arrived == 0 || group.arrived < group.live) return;
  group.arrived = 0;
  ++group.released_barriers;
  for (size_t index = slot * group_waves_; index < (slot + 1) * group_waves_; ++index) {
    if (!std::exchange(waves_[index].at_barrier, false)) continue;
    waves_[index].now = std::max(waves_[index].now, group.released_at);
    queue_next(index);
  }
}

void ComputeUnit::issue(size_t index) {
  WaveClock& wave = waves_[index];
  const Executed event = wave.events[0];
  const Step& step = program_.step(event.step);
  const Cost& cost = costs_[event.step];
  Time& free = pipe_free(cost.pipe, index);
  // Shared pipes have queues, in which an instruction waits while its wave goes on.
  const bool is_queued = cost.pipe >= Pipe::lds;
  const Time start = cost.pipe == Pipe::none ? wave.now : std::max(wave.now, free);
  if (!is_queued && start > wave.now) {
    wave.now = start;
    ready_.emplace(start, index);
    return;
  }
  wave.events = wave.events.subspan(1);
  free = start + cost.busy + event.lds_cycles;
  if (cost.pipe == Pipe::matrix) {
    Time& port = pipe_free(Pipe::vector, index);
    port = std::max(port, start) + cost.issue;
  }
  wave.now += cost.issue + (event.jumped ? cost.if_taken : 0);

  if (cost.counter) {
    auto& pending = completions(wave, *cost.counter);
    pending.push_back(std::max(free + cost.latency, pending.empty() ? 0 : pending.back()));
  }
  for (const RegisterUse& use : std::span(step.registers).first(cost.counter ? 0 : step.register_count)) {
    if (use.written) std::fill_n(&wave.register_ready[use.first], use.count, start + cost.latency);
  }
  GroupClock& group = groups_[index / group_waves_];
  if (cost.arrives) {
    wave.awaited_barrier = group.released_barriers + 1;
    ++group.arrived;
    release_if_complete(index / group_waves_, wave.now);
  }
  wave.at_barrier = cost.awaits && wave.awaited_barrier > group.released_barriers;
  if (!wave.at_barrier) queue_next(index);
}

Time ComputeUnit::run() {
  for (size_t slot = 0; slot < groups_.size(); ++slot) start_group(slot, 0);
  while (!ready_.empty()) {
    const size_t index = ready_.top().second;
    ready_.pop();
    issue(index);
  }
  return end_;
}

}  // namespace

uint64_t replay(const isa::Target& target, const Program& program, std::span<const GroupTrace* const> groups,
                unsigned resident, const Latencies& latencies) {
  return ComputeUnit(target, program, groups, resident, latencies).run();
}

}  // namespace comber::emu

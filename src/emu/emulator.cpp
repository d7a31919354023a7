// Gives waves their turns.
#include "emu/emulator.h"

#include <list>
#include <optional>
#include <utility>

#include "emu/machine/dispatch.h"
#include "emu/machine/trace.h"
#include "emu/timing/model.h"
#include "isa/features.h"
#include "support/error.h"

namespace comber::emu {
namespace {

/// A wave runs this many instructions before the next has its turn. Long turns make a missing barrier show.
constexpr unsigned turn_length = 4096;
/// Workgroups run one after another. One that takes this long may be waiting for a later one, which then joins it.
constexpr uint64_t patience = 1 << 20;

class Scheduler {
 public:
  Scheduler(const Workload& workload, Machine& machine, HostServices& host, const Options& options, TimingModel* timing)
      : workload_(workload), machine_(machine), host_(host), options_(options), timing_(timing) {}

  void run();

 private:
  void start_next(Group& group) { workload_.start(machine_, group, started_groups_++); }
  void run_round(Group& group);
  void run_turn(Wave& wave);
  void observe(const Wave& wave, const Step& step);

  const Workload& workload_;
  Machine& machine_;
  HostServices& host_;
  const Options& options_;
  TimingModel* timing_;
  std::list<Group> resident_;
  uint64_t started_groups_ = 0;
  uint64_t last_end_ = machine_.report.instructions;  ///< The count of instructions when a wave last ended.
};

void Scheduler::observe(const Wave& wave, const Step& step) {
  if (options_.trace != nullptr) print_trace(options_.trace, wave, step);
  if (timing_ != nullptr) timing_->record(wave, step);
}

void Scheduler::run_turn(Wave& wave) {
  const bool observed = options_.trace != nullptr || timing_ != nullptr;
  const Step* step = nullptr;
  Coherence& coherence = machine_.coherence;
  if (coherence.is_full()) {
    coherence.forget();
    for (Group& group : resident_) Coherence::forget(group);
  }
  coherence.turn_start = coherence.history.now() + 1;
  try {
    for (unsigned count = 0; count < turn_length && wave.state == Wave::State::running; ++count) {
      step = &machine_.program.fetch(wave.pc, wave.register_window);
      if (step->row->format == isa::Format::vinterp) wave.counters.wait(Counter::exports, step->modifiers().selector);
      wave.counters.check(wave, *step);
      wave.recent.append(wave, *step);
      wave.pc += step->bytes;
      step->run(wave, *step);
      ++machine_.report.instructions;
      if (observed) observe(wave, *step);
      if (machine_.report.instructions - last_end_ > options_.step_limit) {
        fail("stopped at the step limit: no wave has ended for {} instructions", options_.step_limit);
      }
    }
  } catch (const Program::Undecodable& error) {
    fail("{}{}", error.cause, step == nullptr ? "" : "; reached after " + wave.describe(*step));
  } catch (const Error& error) {
    fail("{}: {}", wave.describe(*step), error.what());
  }
  host_.serve();
  if (wave.state == Wave::State::ended) last_end_ = machine_.report.instructions;
  if (wave.state == Wave::State::yielding) wave.state = Wave::State::running;
}

void Scheduler::run_round(Group& group) {
  for (Wave& wave : group.waves) {
    if (wave.state == Wave::State::running) run_turn(wave);
  }
}

void Scheduler::run() {
  uint64_t last_start = 0;
  while (workload_.is_cooperative() && started_groups_ < workload_.group_count()) start_next(resident_.emplace_back());
  while (!resident_.empty() || started_groups_ < workload_.group_count()) {
    const uint64_t now = machine_.report.instructions;
    const bool is_overdue = now - std::max(last_start, last_end_) > patience && resident_.size() < most_resident_groups;
    if (started_groups_ < workload_.group_count() && (resident_.empty() || is_overdue)) {
      start_next(resident_.emplace_back());
      last_start = now;
    }
    for (Group& group : resident_) {
      run_round(group);
      if (group.live_waves != 0) continue;
      workload_.finish(group);
      if (timing_ != nullptr) timing_->finish_group(group);
      if (started_groups_ < workload_.group_count()) start_next(group);
    }
    resident_.remove_if([](const Group& group) { return group.live_waves == 0; });
  }
}

}  // namespace

void run_waves(const Workload& workload, Machine& machine, HostServices& host, const Options& options) {
  std::optional<TimingModel> timing;
  if (options.statistics) timing.emplace(machine, workload);
  Scheduler(workload, machine, host, options, timing ? &*timing : nullptr).run();
  if (timing) machine.report.statistics = timing->finish();
}

Report run_dispatch(const Surroundings& device, const object::Kernel& kernel, const Launch& launch,
                    const Options& options) {
  const Dispatch dispatch(device, kernel, launch);
  Memory memory(device.space);
  Hazards hazards(device.code, kernel.target);
  Program::Code code = dispatch.code();
  code.hazards = &hazards;
  Machine machine(kernel.target, memory, code, dispatch.register_limits(), dispatch.grid());
  machine.scratch_bytes = dispatch.scratch_bytes();
  if (kernel.target.has(isa::Feature::gds)) machine.gds.resize(65536);

  // The count of instructions is also the clock that kernels read, and that must not go back between launches.
  machine.report.instructions = device.clock;
  run_waves(dispatch, machine, device.host, options);
  machine.report.instructions -= std::exchange(device.clock, machine.report.instructions);
  device.host.print_records(device.code.metadata_note);
  return std::move(machine.report);
}

}  // namespace comber::emu

#include "emu/timing/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/bits.h"

namespace comber::emu {
namespace {

/// Beyond these, instructions are only counted, and the cycles are scaled to match.
constexpr size_t most_kept_groups = 32;
constexpr uint64_t most_kept_events = 1 << 22;

}  // namespace

TimingModel::TimingModel(Machine& machine, const Workload& workload) : machine_(machine), workload_(workload) {
  machine.counts_lds_cycles = true;
}

void TimingModel::record(const Wave& wave, const Step& step) {
  const bool is_lds = step.row->unit == isa::Unit::lds;
  ++statistics_.executed.at(static_cast<unsigned>(step.row->unit) - 1);
  if (is_lds) statistics_.lds_conflict_cycles += wave.lds_conflicts;
  if (finished_.size() >= most_kept_groups || kept_events_ >= most_kept_events) return;

  auto entry =
      std::find_if(running_.begin(), running_.end(), [&](const auto& pair) { return pair.first == &wave.group; });
  if (entry == running_.end()) entry = running_.emplace(entry, &wave.group, GroupTrace(wave.group.waves.size()));
  entry->second[wave.index].push_back(
      {step.id, is_lds ? wave.lds_cycles : uint16_t{0}, wave.pc != step.address + step.bytes});
  ++kept_events_;
}

void TimingModel::finish_group(const Group& group) {
  statistics_.waves += group.waves.size();
  for (auto& [owner, trace] : running_) {
    if (owner == &group) finished_.push_back(std::move(trace));
  }
  std::erase_if(running_, [&](const auto& pair) { return pair.first == &group; });
}

unsigned TimingModel::resident_groups() const {
  const isa::Target& target = machine_.target;
  const RegisterLimits& limits = machine_.program.limits();
  const unsigned per_simd = std::min(target.waves_for_registers(limits.vgprs, limits.agprs, limits.sgprs),
                                     target.waves_for_lds(workload_.lds_bytes(), workload_.group_lanes()));
  return std::max(per_simd * simds_per_unit / divide_up<unsigned>(workload_.group_lanes(), target.wave_size), 1U);
}

Statistics TimingModel::finish() {
  statistics_.resident_groups = resident_groups();
  if (finished_.empty()) return statistics_;
  // Kept workgroups repeat until they fill the unit a whole number of times.
  std::vector<const GroupTrace*> groups(align_up<size_t>(finished_.size(), statistics_.resident_groups));
  uint64_t events = 0;
  for (size_t index = 0; index < groups.size(); ++index) {
    groups[index] = &finished_[index % finished_.size()];
    for (const auto& wave : *groups[index]) events += wave.size();
  }
  // The machine's own count is a clock, which goes on from earlier launches.
  const uint64_t executed = std::reduce(statistics_.executed.begin(), statistics_.executed.end());
  const double scale = static_cast<double>(executed) / static_cast<double>(events);
  const auto cycles = [&](const Latencies& latencies) {
    const uint64_t replayed = replay(machine_.target, machine_.program, groups, statistics_.resident_groups, latencies);
    return static_cast<uint64_t>(std::llround(static_cast<double>(replayed) * scale));
  };
  statistics_.cycles_low_latency = cycles(low_latencies);
  statistics_.cycles_high_latency = cycles(high_latencies);
  return statistics_;
}

}  // namespace comber::emu

#pragma once

#include <cstdint>
#include <vector>

#include "emu/machine/workload.h"
#include "emu/statistics.h"
#include "emu/timing/compute_unit.h"

namespace comber::emu {

/// Counts what a launch executes, keeps the instructions of its first workgroups, and replays those on a model of one
/// compute unit that is as full as the kernel's registers and LDS allow.
class TimingModel {
 public:
  TimingModel(Machine& machine, const Workload& workload);

  /// Called after each instruction.
  void record(const Wave& wave, const Step& step);
  void finish_group(const Group& group);
  [[nodiscard]] Statistics finish();

 private:
  [[nodiscard]] unsigned resident_groups() const;

  const Machine& machine_;
  const Workload& workload_;
  Statistics statistics_;
  std::vector<std::pair<const Group*, GroupTrace>> running_;
  std::vector<GroupTrace> finished_;
  uint64_t kept_events_ = 0;
};

}  // namespace comber::emu

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace comber::emu {

/// What a launch executed, and what the timing model makes of it.
struct Statistics {
  /// In the order of isa::Unit, without `none`.
  static constexpr std::array<std::string_view, 12> unit_names{
      "salu", "branch", "control", "smem", "valu", "trans", "matrix", "lds", "vmem", "flat", "export", "param"};

  std::array<uint64_t, unit_names.size()> executed{};  ///< Wave-instructions.
  uint64_t waves = 0;
  uint64_t lds_conflict_cycles = 0;
  uint32_t resident_groups = 0;  ///< Workgroups that share a compute unit.
  uint64_t cycles_low_latency = 0;
  uint64_t cycles_high_latency = 0;
};

/// Three indented lines.
std::string to_text(const Statistics& statistics);

struct LaunchStatistics {
  std::string launch;
  std::string kernel;
  bool passed = false;
  Statistics statistics;
};
/// A list with an object for each launch.
std::string to_json(std::span<const LaunchStatistics> launches);

}  // namespace comber::emu

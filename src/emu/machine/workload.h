#pragma once

#include <cstdint>

#include "emu/machine/machine.h"

namespace comber::emu {

class HostServices;

/// The workgroups of a kernel's or a shader's launch.
class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  [[nodiscard]] virtual uint32_t lds_bytes() const = 0;
  [[nodiscard]] virtual uint32_t group_lanes() const = 0;
  [[nodiscard]] virtual uint64_t group_count() const = 0;
  /// Whether all workgroups must start together.
  [[nodiscard]] virtual bool is_cooperative() const = 0;
  /// Makes `group` the workgroup with this number, counting along x first.
  virtual void start(Machine& machine, Group& group, uint64_t number) const = 0;
  /// Its last wave has ended.
  virtual void finish(const Group& /*group*/) const {}
};

/// Where scratch appears to lie. Adding a wave's offset carries into the high dword.
inline constexpr uint64_t scratch_base = 0x7fff'0000'0000 - 0x1000;
inline uint32_t scratch_offset(const Wave& wave) { return (wave.index + 1) << 24; }

/// Makes the waves of a workgroup ready to run, with junk in their registers, their scratch and their LDS.
void reset_group(Machine& machine, Group& group, uint64_t number, uint32_t lds_bytes);

/// Gives the waves their turns, until all have ended.
void run_waves(const Workload& workload, Machine& machine, HostServices& host, const Options& options);

}  // namespace comber::emu

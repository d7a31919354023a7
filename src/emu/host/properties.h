#pragma once

#include <cstdint>

#include "isa/target.h"

namespace comber::object {
struct Kernel;
}

namespace comber::emu {

/// What a runtime tells programs about an emulated GPU. It is a small one, since programs size their grids by it.
struct Properties {
  explicit Properties(const isa::Target& chip);

  static constexpr uint32_t compute_units = 4;
  static constexpr uint32_t largest_group = 1024;
  static constexpr uint64_t memory_bytes = uint64_t{16} << 30;
  uint8_t major;  ///< 9 and 4 for gfx942.
  uint8_t minor;
  uint32_t lanes_per_unit;
  uint32_t registers_per_unit;  ///< Of 32 bits and one lane.
};

/// Fails with the reason if code built for `code` cannot be loaded on `chip`.
void require_runs_on(const isa::Target& code, const isa::Target& chip);
bool runs_on(const isa::Target& code, const isa::Target& chip);

/// How many workgroups of this size fit one compute unit; zero if the kernel cannot be launched so.
uint32_t resident_groups(const object::Kernel& kernel, uint32_t group_lanes, uint64_t dynamic_lds);

}  // namespace comber::emu

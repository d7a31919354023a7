#include "emu/host/properties.h"

#include <algorithm>

#include "emu/timing/compute_unit.h"
#include "object/code_object.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {

Properties::Properties(const isa::Target& chip)
    : major(chip.processor->generation),
      minor(chip.processor->is_generic() ? 0 : chip.processor->name.end()[-2] - '0'),
      lanes_per_unit(chip.processor->max_waves_per_simd * simds_per_unit * chip.wave_size),
      registers_per_unit(chip.processor->vgpr_file * simds_per_unit * chip.processor->default_wave_size) {}

bool runs_on(const isa::Target& code, const isa::Target& chip) {
  const auto agree = [](isa::Setting a, isa::Setting b) {
    return (a != isa::Setting::on || b != isa::Setting::off) && (a != isa::Setting::off || b != isa::Setting::on);
  };
  return (code.processor == chip.processor || code.processor->members.has(chip.chip())) &&
         agree(code.xnack, chip.xnack) && agree(code.sramecc, chip.sramecc);
}

void require_runs_on(const isa::Target& code, const isa::Target& chip) {
  if (!runs_on(code, chip)) fail("the code object is for {}, not {}", code.id(), chip.id());
}

uint32_t resident_groups(const object::Kernel& kernel, uint32_t group_lanes, uint64_t dynamic_lds) {
  const isa::Target& target = kernel.target;
  const object::KernelMetadata& metadata = kernel.metadata.value();
  const uint64_t lds = kernel.descriptor.group_segment_fixed_size + std::min<uint64_t>(dynamic_lds, UINT32_MAX);
  if (group_lanes == 0 || group_lanes > Properties::largest_group || lds > target.processor->lds_bytes) return 0;
  const unsigned per_simd =
      std::min(target.waves_for_registers(kernel.descriptor.next_free_vgpr, 0, metadata.sgpr_count),
               target.waves_for_lds(lds, group_lanes));
  return std::max(per_simd * simds_per_unit / divide_up<unsigned>(group_lanes, target.wave_size), 1U);
}

}  // namespace comber::emu

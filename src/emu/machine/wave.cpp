#include "emu/machine/wave.h"

#include "emu/machine/machine.h"
#include "object/source_places.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {

namespace reg = isa::reg;

Wave::Wave(Machine& owner, Group& parent, uint32_t position)
    : machine(owner),
      group(parent),
      target(owner.target),
      index(position),
      lane_count(target.wave_size),
      all_lanes(low_mask(lane_count)),
      vgprs(std::make_unique_for_overwrite<decltype(vgprs)::element_type>()) {}

uint64_t Wave::special(const isa::Operand& operand) const {
  const uint64_t width = low_mask(32 * operand.count);
  switch (operand.reg) {
    case reg::flat_scratch_base: return private_aperture & width;
    case reg::flat_scratch_base + 1: return private_aperture >> 32;
    case reg::shared_base: return shared_aperture & width;
    case reg::shared_limit: return (shared_aperture | low_mask(32)) & width;
    case reg::private_base: return private_aperture & width;
    case reg::private_limit: return (private_aperture | low_mask(32)) & width;
    case reg::vccz: return vcc() == 0 ? 1 : 0;
    case reg::execz: return exec() == 0 ? 1 : 0;
    case reg::scc: return sgprs[reg::scc];
    default: return 0;
  }
}

std::string Wave::describe(const Step& step) const {
  return fmt::format("{} in {} of `{}`", machine.program.describe(step), machine.describe_wave(number),
                     object::demangle(machine.grid.kernel));
}

std::string register_name(isa::Reg r) {
  if (r >= reg::a0) return fmt::format("a{}", r - reg::a0);
  if (r >= reg::v0) return fmt::format("v{}", r - reg::v0);
  switch (r) {
    case reg::vcc: return "vcc_lo";
    case reg::vcc + 1: return "vcc_hi";
    case reg::exec: return "exec_lo";
    case reg::exec + 1: return "exec_hi";
    case reg::m0: return "m0";
    case reg::flat_scratch: return "flat_scratch_lo";
    case reg::flat_scratch + 1: return "flat_scratch_hi";
    default: return r < reg::vcc ? fmt::format("s{}", r) : fmt::format("ttmp{}", r - reg::ttmp0);
  }
}

}  // namespace comber::emu

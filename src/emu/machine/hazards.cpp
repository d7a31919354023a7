#include "emu/machine/hazards.h"

#include <algorithm>

#include "emu/machine/machine.h"
#include "support/error.h"

namespace comber::emu {

std::span<const check::Hazard> Hazards::at(uint64_t address) {
  auto function = std::find_if(functions_.rbegin(), functions_.rend(), [&](const check::FunctionHazards& known) {
    return address >= known.begin && address < known.end;
  });
  if (function == functions_.rend()) {
    functions_.push_back(check::find_hazards(code_, target_, address, {.as_llc22 = true}));
    function = functions_.rbegin();
  }
  return std::ranges::equal_range(function->hazards, address, {}, &check::Hazard::consumer);
}

void RecentSteps::check(const Wave& wave, const Step& step) const {
  const Program& program = wave.machine.program;
  for (const check::Hazard& hazard : step.hazards) {
    for (const Step* earlier : steps_) {
      if (earlier != nullptr && program.offset(*earlier) == hazard.producer)
        fail("it comes too soon after {}: {}", program.describe(*earlier), hazard.cause);
    }
  }
}

}  // namespace comber::emu

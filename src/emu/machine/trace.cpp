#include "emu/machine/trace.h"

#include <algorithm>

#include "emu/machine/machine.h"
#include "support/error.h"

namespace comber::emu {
namespace {

/// Inactive lanes are dots; a value that all active lanes share is shown once.
std::string show_lanes(const Wave& wave, const Lanes& lanes) {
  if (wave.exec() == 0) return " (no lanes)";
  const uint32_t first = lanes[std::countr_zero(wave.exec())];
  bool uniform = true;
  std::string text;
  for (unsigned lane = 0; lane < std::bit_width(wave.exec()); ++lane) {
    const bool active = (wave.exec() >> lane & 1) != 0;
    uniform = uniform && (!active || lanes[lane] == first);
    text += active ? fmt::format(" {:x}", lanes[lane]) : " .";
  }
  return uniform ? fmt::format(" {:x}", first) : text;
}

}  // namespace

void print_trace(std::FILE* file, const Wave& wave, const Step& step) {
  const auto& id = wave.group.id;
  const Program& program = wave.machine.program;
  std::string line =
      fmt::format("g{},{},{} w{} {:x}: {}", id[0], id[1], id[2], wave.index, program.offset(step), program.text(step));
  for (unsigned index = 0; index < step.register_count; ++index) {
    const RegisterUse& use = step.registers[index];
    for (isa::Reg reg = use.first; use.written && reg < use.first + use.count; ++reg) {
      line +=
          fmt::format(" ; {} ={}", register_name(reg),
                      reg < isa::reg::v0 ? fmt::format(" {:x}", wave.sgprs[reg]) : show_lanes(wave, wave.vgpr(reg)));
    }
  }
  if (step.row->has(isa::Effect::writes_exec)) line += fmt::format(" ; exec = {:x}", wave.exec());
  if (step.row->has(isa::Effect::writes_scc)) line += wave.scc() ? " ; scc = 1" : " ; scc = 0";
  fmt::print(file, "{}\n", line);
}

}  // namespace comber::emu

// What counts as distance in the spacing rules.
#include <algorithm>

#include "check/spacing_rules.h"
#include "isa/opcodes.h"

namespace comber::check {
namespace {

using isa::Counter;
using isa::Dependency;

int all_if(bool condition) { return condition ? whole_distance : 0; }

int wait_states_of(const Step& step) {
  return step.instruction.opcode == isa::Opcode::s_nop ? static_cast<int>(step.immediate() & 15) + 1 : 1;
}

}  // namespace

int counts_as(Measure measure, const isa::Target& target, const Step& step, Trait traits) {
  constexpr unsigned most_tensor_transfers = 10;
  const int valus = has_any(traits, Trait::valu | Trait::mfma | Trait::wmma) ? 1 : 0;
  switch (measure) {
    case Measure::wait_states: return wait_states_of(step);
    case Measure::states_or_valu:
      return wait_states_of(step) + all_if(valus != 0 || isa::is_counter_wait(step.instruction.opcode));
    case Measure::valus: return valus;
    case Measure::working_valus: return has_any(traits, Trait::working_valu) ? 1 : 0;
    case Measure::valus_or_drain:
      return valus + all_if(has_any(traits, Trait::memory) || waits_for(step, Dependency::va_vdst));
    case Measure::scalar_results: {
      const bool writes =
          has_any(traits, Trait::salu | Trait::valu) && std::ranges::any_of(step.written(), &Registers::is_scalar);
      return (writes ? 1 : 0) + all_if(waits_for(step, Dependency::sa_sdst) && waits_for(step, Dependency::va_sdst));
    }
    case Measure::sources_read:
      return valus + all_if(waits_for(step, Dependency::vm_vsrc) ||
                            (step.instruction.opcode == isa::Opcode::s_waitcnt && step.immediate() == 0));
    case Measure::salus: {
      const bool is_alu = step.row().format == isa::Format::sop1 || step.row().format == isa::Format::sop2 ||
                          step.row().format == isa::Format::sopc ||
                          (step.row().format == isa::Format::sopk && has_any(traits, Trait::salu));
      return all_if(is_alu || counts_awaited(target, step)[Counter::lgkm] == 0);
    }
    case Measure::vector_to_scalar:
      return all_if(has_any(traits, Trait::writes_sgpr) || waits_for(step, Dependency::sa_sdst));
    case Measure::vcc_writes:
      return all_if(std::ranges::find(step.written(), Registers{isa::reg::vcc, 2}) != step.written().end());
    case Measure::tensor_waits: return all_if(counts_awaited(target, step)[Counter::tensor] <= most_tensor_transfers);
  }
  return 0;
}

int passes_of(const isa::Target& target, const Step& step) {
  const isa::Instruction& instruction = step.instruction;
  const std::string_view name = isa::name(instruction.opcode);
  const auto says = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (!says("wmma")) return static_cast<int>(isa::matrix_passes(target, instruction.opcode, instruction.modifiers));
  // The vector instructions that run beside a WMMA, from LLVM's categories of co-execution.
  constexpr uint8_t fp4 = 4;
  if (says("x4_f32")) return 0;
  if (says("swmmac")) return says("iu8") ? 4 : 2;
  if (says("iu8")) return 8;
  if (says("f8f6f4")) return instruction.modifiers.cbsz == fp4 && instruction.modifiers.blgp == fp4 ? 1 : 4;
  return says("x64_") ? 1 : 4;
}

}  // namespace comber::check

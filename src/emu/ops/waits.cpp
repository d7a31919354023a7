#include "emu/ops/waits.h"

#include "isa/opcodes.h"

namespace comber::emu {

WaitLimits decode_wait(const isa::Target& target, const Step& step) {
  WaitLimits limits;
  const auto limit = [&](Counter counter, uint32_t count) { limits.most_left[static_cast<unsigned>(counter)] = count; };
  const uint32_t field = step.instruction.use_count == 0 ? 0 : step.instruction.uses().back().value;
  const unsigned generation = target.processor->generation;
  using enum isa::Opcode;
  if (step.row->format == isa::Format::vinterp) limit(Counter::exports, step.modifiers().selector);
  switch (step.instruction.opcode) {
    case s_waitcnt:
      if (generation >= 12) {
        limits.most_left.fill(0);  // The field is ignored: it waits for everything.
      } else if (generation == 11) {
        limit(Counter::load, field >> 10 & 63);
        limit(Counter::lds, field >> 4 & 63);
        limit(Counter::exports, field & 7);
      } else {
        limit(Counter::load, (field & 15) | (field >> 14 & 3) << 4);
        limit(Counter::lds, field >> 8 & (generation == 10 ? 63 : 15));
      }
      break;
    case s_wait_idle: limits.most_left.fill(0); break;
    case s_waitcnt_vmcnt:
    case s_wait_loadcnt: limit(Counter::load, field & 63); break;
    case s_waitcnt_vscnt:
    case s_wait_storecnt: limit(Counter::store, field & 63); break;
    case s_waitcnt_lgkmcnt:
    case s_wait_dscnt: limit(Counter::lds, field & 63); break;
    case s_waitcnt_expcnt:
    case s_wait_expcnt: limit(Counter::exports, field & 7); break;
    case s_wait_kmcnt: limit(Counter::scalar, field & 31); break;
    case s_wait_samplecnt: limit(Counter::sample, field & 63); break;
    case s_wait_tensorcnt: limit(Counter::tensor, field & 63); break;
    case s_wait_asynccnt: limit(Counter::async, field & 63); break;
    case s_wait_loadcnt_dscnt:
    case s_wait_storecnt_dscnt:
      limit(step.instruction.opcode == s_wait_loadcnt_dscnt ? Counter::load : Counter::store, field >> 8 & 63);
      limit(Counter::lds, field & 63);
      break;
    default: break;
  }
  return limits;
}

}  // namespace comber::emu

// docs/emulator.md says where these figures come from.
#include "emu/timing/costs.h"

#include <algorithm>

#include "emu/ops/bind.h"
#include "isa/chips.h"

namespace comber::emu {
namespace {

using isa::Unit;

struct Rates {
  uint32_t issue;         ///< Between two instructions of one wave.
  uint32_t vector_pass;   ///< A full-rate instruction, for the whole wave.
  uint32_t vector_delay;  ///< Added before a dependent instruction.
  uint32_t scalar_delay;
  uint32_t f64_passes;
  bool matrix_pipe;  ///< Without one, WMMA runs on the vector ALU itself.
  bool trans_pipe;
};

Rates rates_of(const isa::Target& target) {
  using namespace isa::chips;
  // gfx9's SIMDs have 16 lanes, and each is offered instructions every fourth cycle.
  static constexpr isa::PerChip<Rates> table{{vega - gfx906, {4, 4, 0, 0, 16, false, false}},
                                             {gfx906 | gfx908, {4, 4, 0, 0, 2, true, false}},
                                             {gfx90a | gfx94, {4, 4, 0, 0, 1, true, false}},
                                             {rdna, {1, 1, 4, 1, 16, false, true}},
                                             {gfx1250, {1, 1, 4, 1, 2, true, true}}};
  Rates rates = table[target.chip()];
  rates.vector_pass = rates.vector_pass * target.wave_size / target.processor->default_wave_size;
  return rates;
}

uint32_t passes(const Step& step, const Rates& rates) {
  constexpr uint32_t quarter_rate = 4;
  const std::string_view name = step.name;
  const uint32_t by_type = contains(name, "f64") ? rates.f64_passes : 1;
  if (step.row->unit == Unit::trans) return std::max(quarter_rate, by_type * 2);
  const bool multiplies_32_bits = name == "v_mul_lo_u32" || name == "v_mul_hi_u32" || name == "v_mul_hi_i32" ||
                                  name == "v_mad_u32" || name == "v_mul_u64" ||
                                  (name.starts_with("v_mad_") && contains(name, "64_"));
  return multiplies_32_bits ? quarter_rate : by_type;
}

void add_vector_cost(const isa::Target& target, const Step& step, const Rates& rates, Cost& cost) {
  cost.pipe = Pipe::vector;
  cost.issue = cost.busy = rates.vector_pass * passes(step, rates);
  if (step.row->unit == Unit::matrix) {
    cost.busy = std::max(isa::matrix_passes(target, step.instruction.opcode, step.modifiers()), 1U) * 4;
    if (rates.matrix_pipe) cost.pipe = Pipe::matrix;
  } else if (step.row->unit == Unit::trans && rates.trans_pipe) {
    cost.pipe = Pipe::trans;
    cost.issue = rates.vector_pass;
  }
  cost.latency = cost.busy + rates.vector_delay;
}

}  // namespace

Cost cost_of(const isa::Target& target, const Step& step, const Latencies& latencies) {
  constexpr uint32_t taken_branch = 16;
  constexpr uint32_t cache_bytes_per_cycle = 64;
  const Rates rates = rates_of(target);
  Cost cost{.issue = rates.issue, .waits = decode_wait(target, step)};
  switch (step.row->unit) {
    case Unit::salu:
      cost.pipe = Pipe::scalar;
      cost.busy = rates.issue;
      cost.latency = rates.issue + rates.scalar_delay;
      break;
    case Unit::smem:
      cost.pipe = Pipe::scalar;
      cost.busy = rates.issue;
      cost.latency = latencies.scalar;
      cost.counter = Counter::scalar;
      break;
    case Unit::param:
      cost.pipe = Pipe::lds;
      cost.latency = latencies.lds;
      cost.counter = Counter::exports;
      break;
    case Unit::lds:
      cost.pipe = Pipe::lds;
      cost.latency = latencies.lds;
      cost.counter = Counter::lds;
      break;
    case Unit::vmem:
    case Unit::flat:
      cost.pipe = Pipe::memory;
      cost.busy = std::max<uint32_t>(step.memory.bytes, 4) * target.wave_size / cache_bytes_per_cycle;
      cost.latency = latencies.vector;
      cost.counter = static_cast<Counter>(step.detail);
      break;
    case Unit::valu:
    case Unit::trans:
    case Unit::matrix: add_vector_cost(target, step, rates, cost); break;
    default: break;
  }
  cost.if_taken = taken_branch;
  if (step.name == "s_nop") cost.issue *= (step.use(0).value & 15) + 1;
  if (step.name == "s_delay_alu") cost.issue = 0;
  cost.arrives = step.name == "s_barrier" || step.name.starts_with("s_barrier_signal");
  cost.awaits = step.name == "s_barrier" || step.name == "s_barrier_wait";
  return cost;
}

}  // namespace comber::emu

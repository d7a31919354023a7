#include "sched/timing.h"

#include <algorithm>
#include <array>

#include "isa/chips.h"
#include "isa/opcodes.h"
#include "mir/effects.h"

namespace comber::sched {
namespace {

using namespace isa::chips;
using isa::Effect;
using isa::Unit;

// A slot is four cycles on gfx9, and one on later chips.
// clang-format off
constexpr isa::PerChip<Timing::Column> columns{
  //                          valu trans packed dot salu early scalar descriptor smem lds vmem pass after
  {vega | gfx908,           {  1,   1,    1,     1,  1,   3,    1,     6,         40,  28, 160, 1,   3}},
  {gfx90a,                  {  1,   1,    1,     4,  1,   3,    1,     6,         40,  28, 160, 1,   4}},
  {gfx942,                  {  1,   2,    2,     4,  1,   3,    3,     6,         40,  28, 160, 1,   4}},
  {gfx950 | gfx9_4_generic, {  1,   2,    2,     4,  1,   3,    3,     6,         40,  28, 160, 1,   5}},
  {gfx10,                   {  4,   8,    4,     4,  2,   4,    4,     8,         80,  64, 400, 4,   4}},
  {gfx11 | gfx12,           {  5,   9,    5,     5,  2,   5,    5,     8,         80,  64, 400, 4,   4}},
};
// clang-format on

constexpr uint32_t any_alu = 0x1;
constexpr uint32_t any_vmem = 0x10;
constexpr uint32_t any_lds = 0x80;
constexpr std::array<uint32_t, kind_count> mask_bits{
    0, any_alu | 0x4,   any_alu | 0x2,   any_alu | 0x400, any_alu | 0x8,
    0, any_vmem | 0x20, any_vmem | 0x40, any_lds | 0x100, any_lds | 0x200};

bool is_vector_alu(Kind kind) { return kind == Kind::valu || kind == Kind::trans; }

}  // namespace

bool mask_names(uint32_t mask, Kind kind) { return (mask & mask_bits[static_cast<unsigned>(kind)]) != 0; }

Timing::Timing(const isa::Target& target) : target_(target), column_(columns[target.chip()]) {}

Cost Timing::cost_of(const mir::Function& function, const mir::Inst& inst) const {
  if (inst.pseudo == mir::Pseudo::assembly) {
    Cost slowest;
    unsigned issue = 0;
    for (const mir::Inst& inner : function.statements[inst.modifiers.immediate]) {
      const Cost cost = cost_of(function, inner);
      issue += cost.issue;
      if (cost.latency >= slowest.latency) slowest = cost;
    }
    slowest.issue = static_cast<uint8_t>(std::min(issue, 255U));
    return slowest;
  }
  if (inst.pseudo != mir::Pseudo::none) {
    // A reg_sequence is expected to be coalesced away.
    return inst.pseudo == mir::Pseudo::symbol_address ? Cost{Kind::salu, 3, 0, false, 3} : Cost{};
  }
  const isa::Row& row = isa::row(inst.opcode);
  const auto results = function.defs(inst);
  const bool returns = !results.empty() && !results[0].is_none();
  switch (row.unit) {
    case Unit::salu: return {Kind::salu, 1, 0, false, column_.salu};
    case Unit::smem: return {Kind::smem, 1, 0, false, column_.smem};
    case Unit::param:
    case Unit::lds: return {returns ? Kind::lds_load : Kind::lds_store, 1, 0, false, column_.lds};
    case Unit::vmem:
    case Unit::flat: {
      // A wait follows a volatile access at once, so nothing can fill its latency.
      const bool stalls = inst.access_count == 1 && function.accesses_of(inst)[0].has(AccessFlag::is_volatile);
      return {returns || row.has(Effect::to_lds) ? Kind::vmem_load : Kind::vmem_store, 1, 0, false,
              stalls ? column_.salu : column_.vmem};
    }
    case Unit::trans: return {Kind::trans, 1, 0, false, column_.trans};
    case Unit::valu: {
      const bool placed = row.format == isa::Format::vop3p || inst.form == isa::Form::sdwa;
      const bool early =
          (inst.form >= isa::Form::dpp && inst.form <= isa::Form::e64_dpp8) || row.has(Effect::cross_lane);
      return {Kind::valu, 1, 0, early,
              isa::row(inst.opcode).arithmetic == isa::Arithmetic::dot ? column_.dot
              : placed                                                 ? column_.packed
                                                                       : column_.valu};
    }
    case Unit::matrix: {
      const unsigned pipe =
          std::min(isa::matrix_passes(target_, inst.opcode, inst.modifiers) * column_.slots_per_pass, 255U);
      return {Kind::matrix, 1, static_cast<uint8_t>(pipe), true, static_cast<uint16_t>(pipe + column_.after_matrix)};
    }
    default: return {Kind::none, 1};
  }
}

unsigned Timing::latency(const Cost& producer, const Cost& consumer, bool scalar, bool accumulator) const {
  if (producer.kind == Kind::matrix && accumulator) return producer.matrix_pipe;
  if (!is_vector_alu(producer.kind)) return producer.latency;
  if (scalar) {
    return consumer.kind == Kind::vmem_load || consumer.kind == Kind::vmem_store ? column_.valu_to_descriptor
                                                                                 : column_.valu_to_scalar;
  }
  return consumer.reads_early ? std::max(producer.latency, column_.valu_to_early_reader) : producer.latency;
}

}  // namespace comber::sched

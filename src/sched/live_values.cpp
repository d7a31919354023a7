#include "sched/live_values.h"

#include "isa/features.h"

namespace comber::sched {

LiveValues::LiveValues(const mir::Function& function)
    : function_(function),
      sizes_{{{0, 1}, {1, 0}, {function.target.has(isa::Feature::unified_agprs) ? 1 : 0, 0}}},
      ends_(function, sizes_),
      stamps_(function.banks.size()) {}

void LiveValues::start(mir::BlockId block) {
  ++stamp_;
  pressure_ = ends_.pressures[block];
  for (uint32_t at = ends_.first_listed[block]; at != BlockEnds::end_of_list; at = ends_.listed[at].next)
    stamps_[ends_.listed[at].value] = stamp_;
}

Pressure LiveValues::pass(std::span<const mir::Inst> insts) {
  uint32_t* const stamps = stamps_.data();
  const uint32_t live = stamp_;
  Pressure pressure = pressure_;
  Pressure peak = pressure;
  for (const mir::Inst* inst = insts.data() + insts.size(); inst-- != insts.data();) {
    if (inst->pseudo == mir::Pseudo::phi || inst->pseudo == mir::Pseudo::lane_phi) continue;
    for (const mir::Operand& result : function_.defs(*inst)) {
      for (mir::Value value = result.id, end = result.is_value() ? value + result.count : 0; value < end; ++value) {
        if (stamps[value] == live) pressure -= size_of(value);
        stamps[value] = 0;
      }
    }
    for (const mir::Operand& source : function_.uses(*inst)) {
      for (mir::Value value = source.id, end = source.is_value() ? value + source.count : 0; value < end; ++value) {
        if (stamps[value] != live) pressure += size_of(value);
        stamps[value] = live;
      }
    }
    peak.raise_to(pressure);
  }
  pressure_ = pressure;
  return peak;
}

}  // namespace comber::sched

#include "sched/live_values.h"

#include "isa/features.h"

namespace comber::sched {

LiveValues::LiveValues(const mir::Function& function)
    : function_(function),
      sizes_{{{0, 1}, {1, 0}, {function.target.has(isa::Feature::unified_agprs) ? 1 : 0, 0}}},
      stamps_(function.banks.size()) {}

void LiveValues::start(std::span<const mir::Value> live_out) {
  ++stamp_;
  pressure_ = {};
  for (const mir::Value value : live_out) {
    stamps_[value] = stamp_;
    pressure_ += size_of(value);
  }
}

int LiveValues::mark(const mir::Operand& operand, uint32_t stamp) {
  int changed = 0;
  for (uint32_t& own : std::span(stamps_).subspan(operand.id, operand.count)) {
    changed += (own == stamp_) != (stamp == stamp_) ? 1 : 0;
    own = stamp;
  }
  return changed;
}

Pressure LiveValues::pass(std::span<const mir::Inst> insts) {
  Pressure peak = pressure_;
  const auto add = [&](mir::Value value, int count) {
    const Pressure size = size_of(value);
    pressure_ += {size.vector * count, size.scalar * count};
  };
  for (auto inst = insts.rbegin(); inst != insts.rend(); ++inst) {
    if (inst->pseudo == mir::Pseudo::phi || inst->pseudo == mir::Pseudo::lane_phi) continue;
    for (const mir::Operand& result : function_.defs(*inst)) {
      if (result.is_value()) add(result.id, -mark(result, 0));
    }
    for (const mir::Operand& source : function_.uses(*inst)) {
      if (source.is_value()) add(source.id, mark(source, stamp_));
    }
    peak.raise_to(pressure_);
  }
  return peak;
}

}  // namespace comber::sched

#include "sync/parameter_loads.h"

#include <algorithm>
#include <array>
#include <bitset>

#include "isa/graphics.h"
#include "isa/wait_counts.h"
#include "sync/guards.h"

namespace comber::sync {
namespace {

using isa::Unit;
using mir::Inst;

constexpr unsigned vgpr_count = 256;

Unit unit_of(const Inst& inst) { return isa::row(inst.opcode).unit; }
bool is_vector_access(Unit unit) { return unit == Unit::vmem || unit == Unit::flat || unit == Unit::lds; }

template <typename Visit>
void for_each_vgpr(const mir::Function& function, const Inst& inst, Visit visit) {
  for (const mir::Operand& operand :
       std::span(function.operands).subspan(inst.first_operand, inst.def_count + inst.use_count)) {
    for (unsigned i = 0; operand.is_reg() && operand.id >= isa::reg::v0 && i < operand.count; ++i)
      visit((operand.id - isa::reg::v0 + i) % vgpr_count);
  }
}

unsigned loaded_vgpr(const mir::Function& function, const Inst& load) {
  return function.defs(load)[0].id - isa::reg::v0;
}

/// Times count vector ALU instructions. Time 1 stands for all that came before the block.
void set_valu_waits(const mir::Function& function, mir::Block& block) {
  std::array<uint32_t, vgpr_count> touched{};
  touched.fill(1);
  uint32_t now = 1;
  uint32_t finished = block.preds.empty() ? 1 : 0;
  uint32_t last_trans = 1;
  for (Inst& inst : block.insts) {
    const Unit unit = unit_of(inst);
    if (isa::is_vector_alu(unit)) {
      if (inst.form != isa::Form::dual_y) ++now;
      if (unit == Unit::trans) last_trans = now;
      for_each_vgpr(function, inst, [&](unsigned vgpr) { touched[vgpr] = now; });
    } else if (is_vector_access(unit) || unit == Unit::exports) {
      finished = now;
    } else if (unit == Unit::param) {
      const uint32_t time = touched[loaded_vgpr(function, inst)];
      // A transcendental instruction finishes out of order, so that no count above zero says anything.
      const bool is_over = time <= finished || now - time >= isa::no_valu_wait;
      inst.modifiers.selector = is_over ? isa::no_valu_wait : last_trans >= time ? 0 : now - time;
      if (inst.modifiers.selector == 0) finished = now;
    }
  }
}

/// The VGPRs that memory instructions may have yet to read.
struct Sources {
  std::bitset<vgpr_count> vgprs;

  bool join(const Sources& other) {
    const bool grows = (other.vgprs & ~vgprs).any();
    vgprs |= other.vgprs;
    return grows;
  }
};

}  // namespace

void guard_parameter_loads(mir::Function& function) {
  if (function.info().kind == FunctionKind::kernel || !function.target.supports(isa::Opcode::lds_param_load)) return;
  bool has_loads = false;
  for (mir::Block& block : function.blocks) {
    if (std::ranges::none_of(block.insts, [](const Inst& inst) { return unit_of(inst) == Unit::param; })) continue;
    has_loads = true;
    set_valu_waits(function, block);
    for (Inst& inst : block.insts) {
      if (unit_of(inst) == Unit::param) inst.modifiers.abid = function.target.processor->generation >= 12 ? 1 : 0;
    }
  }
  if (!has_loads) return;
  const uint16_t wait = isa::with_dependency_wait(isa::no_dependency_wait, isa::Dependency::vm_vsrc, 0);
  guard_all_paths(function, Sources{}, [&](mir::Block& block, Sources& sources, std::vector<Guard>& guards) {
    for (uint32_t position = 0; position < block.insts.size(); ++position) {
      Inst& inst = block.insts[position];
      const Unit unit = unit_of(inst);
      if (isa::is_vector_alu(unit) || unit == Unit::exports) sources = {};
      if (is_vector_access(unit)) for_each_vgpr(function, inst, [&](unsigned vgpr) { sources.vgprs[vgpr] = true; });
      if (unit != Unit::param || !sources.vgprs[loaded_vgpr(function, inst)]) continue;
      if (function.target.processor->generation < 12) guards.push_back({position, isa::Opcode::s_waitcnt_depctr, wait});
      inst.modifiers.abid = 0;
      sources = {};
    }
  });
}

}  // namespace comber::sync

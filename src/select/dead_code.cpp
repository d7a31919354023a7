#include <algorithm>

#include "mir/effects.h"
#include "select/lowering.h"

namespace comber::select {

namespace {

bool is_comparison(const mir::Inst& inst) {
  return inst.pseudo == mir::Pseudo::none && !inst.has(mir::InstFlag::verbatim) &&
         isa::row(inst.opcode).effects == isa::Effect::writes_scc && inst.def_count == 0;
}

}  // namespace

// One backward sweep finds everything, once the sources of back edges count as read.
void remove_dead_code(mir::Function& function) {
  std::vector<uint8_t> is_read(function.banks.size());
  const auto read = [&](const Operand& operand) {
    if (!operand.is_value()) return;
    is_read[operand.id] = is_read[operand.id + operand.count - 1] = 1;
    for (unsigned i = 2; i < operand.count; ++i) is_read[operand.id + i - 1] = 1;
  };
  const auto is_needed = [&](const Operand& result) {
    for (unsigned i = 0; result.is_value() && i < result.count; ++i) {
      if (is_read[result.id + i] != 0) return true;
    }
    return false;
  };
  for (mir::BlockId id = 0; id < function.blocks.size(); ++id) {
    const mir::Block& block = function.blocks[id];
    if (block.loop_latch == mir::no_block) continue;
    for (const mir::Inst& inst : block.insts) {
      if (inst.pseudo != mir::Pseudo::phi && inst.pseudo != mir::Pseudo::lane_phi) break;
      for (unsigned edge = 0; edge < block.preds.size(); ++edge) {
        if (block.preds[edge] >= id) read(function.uses(inst)[edge]);
      }
    }
  }
  for (auto block = function.blocks.rbegin(); block != function.blocks.rend(); ++block) {
    bool scc_is_read = false;
    auto kept = block->insts.end();
    for (auto inst = block->insts.rbegin(); inst != block->insts.rend(); ++inst) {
      const auto results = function.defs(*inst);
      const isa::Effect effects = mir::effects_of(function, *inst);
      const bool writes_scc = has_any(effects, isa::Effect::writes_scc);
      if (!(writes_scc && scc_is_read) && std::none_of(results.begin(), results.end(), is_needed) &&
          (mir::is_removable(function, *inst) || is_comparison(*inst)))
        continue;
      scc_is_read = has_any(effects, isa::Effect::reads_scc) || (scc_is_read && !writes_scc);
      for (const Operand& source : function.uses(*inst)) read(source);
      *--kept = *inst;
    }
    block->insts.erase(block->insts.begin(), kept);
  }
}

}  // namespace comber::select

#include "opt/pressure.h"

#include <algorithm>

#include "ir/properties.h"
#include "ir/scalar_unit.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "isa/target.h"

namespace comber::opt {
namespace {

/// For what selection and scheduling add: constants, copies and loads started early.
constexpr int vector_margin = 8;
constexpr int scalar_margin = 24;

}  // namespace

Pressure::Pressure(const ir::Function& function, const isa::Target& target)
    : function_(function), sizes_(function.insts.size()) {
  const ir::ScalarFloats floats{target.supports(isa::Opcode::s_add_f32), target.supports(isa::Opcode::s_min_num_f32)};
  for (const ir::Block& block : function.blocks) {
    for (const Value value : block.insts) {
      const ir::Inst& inst = function[value];
      const ir::ScalarRule rule = inst.divergent() ? ir::ScalarRule::never : ir::scalar_rule(function, value, floats);
      bool is_vector = rule == ir::ScalarRule::never;
      if (rule == ir::ScalarRule::if_arguments_are) {
        for (const Value arg : function.args(value)) is_vector |= sizes_[arg].vector != 0;
      }
      if (inst.type == Type::b1) {
        sizes_[value].scalar = static_cast<uint8_t>(target.mask_dwords());
      } else {
        (is_vector ? sizes_[value].vector : sizes_[value].scalar) = static_cast<uint8_t>(dwords(inst.type));
      }
    }
  }
}

std::vector<Registers> Pressure::peaks() const {
  const std::vector<ir::Block>& blocks = function_.blocks;
  std::vector<uint32_t> block_end(blocks.size());
  uint32_t clock = 0;
  for (BlockId id = 0; id < blocks.size(); ++id)
    block_end[id] = clock += static_cast<uint32_t>(blocks[id].insts.size());

  std::vector<uint32_t> last_use(function_.insts.size());
  const auto use = [&](Value value, BlockId block, uint32_t time) {
    // A later use has been carried to the end of the same loops.
    if (last_use[value] >= time) return;
    const BlockId def_block = function_[value].block;
    for (BlockId header = blocks[block].loop_header; header != no_block && header > def_block;
         header = blocks[header].outer_loop) {
      time = block_end[blocks[header].loop_latch];
    }
    last_use[value] = time;
  };
  clock = 0;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    for (const Value value : blocks[id].insts) {
      ++clock;
      const std::span<const Value> args = function_.args(value);
      for (unsigned i = 0; i < args.size(); ++i) {
        const BlockId from = function_[value].op == Op::phi ? blocks[id].preds[i] : no_block;
        use(args[i], from == no_block ? id : from, from == no_block ? clock : block_end[from]);
      }
    }
  }

  WorkVector<Registers> freed(clock + 1);
  std::vector<Registers> peaks(blocks.size());
  Registers alive;
  clock = 0;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    for (const Value value : blocks[id].insts) {
      alive += -freed[++clock];
      // A piece of a tuple shares its register for as long as the tuple lives.
      const bool is_shared = function_[value].op == Op::extract && last_use[function_.arg(value, 0)] > clock;
      if (last_use[value] > clock) {
        const uint32_t start = is_shared ? last_use[function_.arg(value, 0)] : clock;
        if (start == clock) alive += size(value);
        if (start > clock && start < last_use[value]) freed[start] += -size(value);
        if (start < last_use[value]) freed[last_use[value]] += size(value);
      }
      peaks[id] = {std::max(peaks[id].vector, alive.vector), std::max(peaks[id].scalar, alive.scalar)};
    }
  }
  return peaks;
}

Registers highest(std::span<const Registers> peaks) {
  Registers most;
  for (const Registers peak : peaks) most = {std::max(most.vector, peak.vector), std::max(most.scalar, peak.scalar)};
  return most;
}

Registers register_limit(const FunctionInfo& info, const isa::Target& target, Registers peak) {
  const unsigned least_waves = std::max({info.min_waves, target.waves_for_group(info.max_group_size), 1U});
  unsigned waves = target.waves_for_lds(info.kernel.lds_bytes, info.max_group_size);
  if (info.max_waves != 0) waves = std::min(waves, info.max_waves);
  waves = std::max(waves, least_waves);
  const auto room = [&] { return static_cast<int>(target.vector_registers_for_waves(waves)) - vector_margin; };
  while (waves > least_waves && room() < peak.vector) --waves;
  const int asked = info.max_vgprs != 0 ? static_cast<int>(info.max_vgprs) - vector_margin : room();
  return {std::min(room(), asked), target.processor->sgprs - scalar_margin};
}

}  // namespace comber::opt

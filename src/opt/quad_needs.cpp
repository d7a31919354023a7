#include "opt/quad_needs.h"

#include <algorithm>
#include <utility>

#include "ir/intrinsics.h"
#include "ir/properties.h"

namespace comber::opt {
namespace {

using ir::BlockId;
using ir::Intrinsic;
using ir::Op;
using ir::Value;

QuadRole role_of_intrinsic(Intrinsic intrinsic) {
  switch (intrinsic) {
    case Intrinsic::wqm:
    case Intrinsic::strict_wqm: return QuadRole::needs;
    case Intrinsic::softwqm:
    case Intrinsic::set_inactive: return QuadRole::may_need;
    case Intrinsic::wqm_demote: return QuadRole::demotes;
    case Intrinsic::ps_live:
    case Intrinsic::live_mask: return QuadRole::asks;
    case Intrinsic::exp:
    case Intrinsic::exp_compr:
    case Intrinsic::exp_row: return QuadRole::has_effect;
    case Intrinsic::lds_param_load:
    case Intrinsic::interp_inreg_p10:
    case Intrinsic::interp_inreg_p2:
    case Intrinsic::interp_inreg_p10_f16:
    case Intrinsic::interp_inreg_p2_f16:
    case Intrinsic::interp_p10_rtz_f16:
    case Intrinsic::interp_p2_rtz_f16: return QuadRole::prefers;
    case Intrinsic::s_buffer_load: return QuadRole::none;
    default: break;
  }
  const ir::IntrinsicInfo& row = ir::info(intrinsic);
  if (row.behaviour == ir::Behaviour::writes && row.memory != ir::Touches::none) return QuadRole::has_effect;
  return row.behaviour == ir::Behaviour::pure ? QuadRole::none : QuadRole::observes;
}

/// The blocks from which one of those marked can be reached by at least one edge.
std::vector<bool> blocks_before(const ir::Function& function, std::vector<BlockId> marked) {
  std::vector<bool> before(function.blocks.size());
  while (!marked.empty()) {
    const BlockId block = marked.back();
    marked.pop_back();
    for (const BlockId pred : function.blocks[block].preds) {
      if (!before[pred]) marked.push_back(pred);
      before[pred] = true;
    }
  }
  return before;
}

/// The dominators of `exit` that are in no loop, from the entry on.
std::vector<BlockId> find_spine(const ir::Function& function, BlockId exit) {
  std::vector<bool> in_loop(function.blocks.size());
  BlockId reach = ir::no_block;  // The earliest target of a back edge from here or from below.
  for (auto block = static_cast<BlockId>(function.blocks.size()); block-- > 0;) {
    for (const BlockId succ : function.blocks[block].succs) reach = std::min(reach, succ);
    in_loop[block] = reach <= block && block != exit;
  }
  std::vector<BlockId> spine;
  for (BlockId block = exit; block != ir::no_block; block = function.blocks[block].dominator) {
    if (!in_loop[block]) spine.push_back(block);
  }
  std::ranges::reverse(spine);
  return spine;
}

class Analysis {
 public:
  Analysis(const ir::Function& function, const FunctionInfo& info) : f_(function), roles_(function.insts.size()) {
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        roles_[value] = quad_role(f_, info, value);
        has_needs_ = has_needs_ || roles_[value] == QuadRole::needs;
      }
    }
  }

  QuadNeeds run(BlockId exit) {
    find_later_needs();
    result_.uses_helpers = has_needs_;
    result_.starts_exact.resize(f_.blocks.size());
    if (exit != ir::no_block) {
      place_switch(find_spine(f_, exit));
      result_.all_pass_there = std::ranges::count(blocks_before(f_, {exit}), false) == 1;
    }
    const BlockId last = result_.first_exact != ir::no_value ? f_[result_.first_exact].block : ir::no_block;
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      const BlockId above = f_.blocks[block].dominator;
      result_.starts_exact[block] =
          !result_.uses_helpers || (block != 0 && (above == last || result_.starts_exact[above]));
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool needs(Value value) const {
    return roles_[value] == QuadRole::needs || (has_needs_ && roles_[value] == QuadRole::may_need);
  }
  [[nodiscard]] bool ends_preference(Value value) const {
    return roles_[value] == QuadRole::observes || roles_[value] == QuadRole::has_effect ||
           roles_[value] == QuadRole::demotes;
  }

  void find_later_needs() {
    std::vector<BlockId> needy;
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      if (std::ranges::any_of(f_.blocks[block].insts, [&](Value value) { return needs(value); }))
        needy.push_back(block);
    }
    needed_later_ = blocks_before(f_, std::move(needy));
    result_.is_needed_after.resize(f_.insts.size());
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      bool needed = needed_later_[block];
      for (auto value = f_.blocks[block].insts.rbegin(); value != f_.blocks[block].insts.rend(); ++value) {
        result_.is_needed_after[*value] = needed;
        needed = needed || needs(*value);
      }
    }
  }

  /// What lies between a block of the spine and the next.
  struct Stretch {
    bool prefers = false;
    bool ends_preference = false;
  };

  [[nodiscard]] std::vector<Stretch> find_stretches(std::span<const BlockId> spine) const {
    std::vector<Stretch> stretches(spine.size());
    std::vector<uint32_t> owners(f_.blocks.size());
    for (BlockId block = 0, next = 0; block < f_.blocks.size(); ++block) {
      const bool is_spine = next < spine.size() && spine[next] == block;
      owners[block] = is_spine ? next++ : owners[f_.blocks[block].dominator];
      if (is_spine) continue;
      Stretch& stretch = stretches[owners[block]];
      for (const Value value : f_.blocks[block].insts) {
        stretch.prefers = stretch.prefers || roles_[value] == QuadRole::prefers;
        stretch.ends_preference = stretch.ends_preference || ends_preference(value);
      }
    }
    return stretches;
  }

  /// At the first place on the spine after all needs; later, if that serves parameter loads and nothing would notice.
  void place_switch(std::span<const BlockId> spine) {
    const std::vector<Stretch> stretches = find_stretches(spine);
    bool moves = true;  // The switch goes before the next instruction.
    for (size_t index = 0; index < spine.size(); ++index) {
      for (const Value value : f_.blocks[spine[index]].insts) {
        if (f_[value].op == Op::phi || ir::is_arrival(f_[value].op)) continue;
        if (std::exchange(moves, false)) result_.first_exact = value;
        if (needs(value) || result_.is_needed_after[value]) {
          moves = true;
        } else if (ends_preference(value)) {
          return;
        } else if (roles_[value] == QuadRole::prefers) {
          moves = result_.uses_helpers = true;
        }
      }
      if (moves) continue;
      if (stretches[index].ends_preference) return;
      if (stretches[index].prefers) moves = result_.uses_helpers = true;
    }
  }

  const ir::Function& f_;
  std::vector<QuadRole> roles_;
  std::vector<bool> needed_later_;
  bool has_needs_ = false;
  QuadNeeds result_;
};

}  // namespace

QuadRole quad_role(const ir::Function& function, const FunctionInfo& info, Value value) {
  const ir::Inst& inst = function[value];
  if (inst.op == Op::intrinsic) return role_of_intrinsic(static_cast<Intrinsic>(inst.aux));
  if (inst.op == Op::ret) return info.shader.helpers_return ? QuadRole::needs : QuadRole::none;
  if (inst.op == Op::call || inst.op == Op::call_indirect) return QuadRole::has_effect;
  if (inst.op == Op::inline_asm)
    return function.assembly[inst.aux].constraints.clobbers_memory ? QuadRole::has_effect : QuadRole::observes;
  if (inst.op == Op::image_write) return QuadRole::has_effect;
  // The other stages have no helper lanes. A callee cannot know whether a pixel shader calls it.
  if (ir::takes_derivatives(function, value))
    return info.kind == FunctionKind::callable || info.shader.stage == ShaderStage::pixel ? QuadRole::needs
                                                                                          : QuadRole::none;
  if (inst.op == Op::image_read) return QuadRole::none;
  if (!ir::has_address(inst.op)) return QuadRole::none;
  // Each lane has a stack of its own, and a buffer checks its bounds.
  const Space space = function.memory[inst.aux].access.space;
  if (space == Space::scratch) return QuadRole::none;
  if (inst.op != Op::load) return QuadRole::has_effect;
  const bool is_harmless =
      space == Space::buffer || (space == Space::constant && !function[function.arg(value, 0)].divergent());
  return is_harmless ? QuadRole::none : QuadRole::observes;
}

QuadNeeds find_quad_needs(const ir::Function& function, const FunctionInfo& info, BlockId exit) {
  return Analysis(function, info).run(exit);
}

}  // namespace comber::opt

#include "opt/helper_lanes.h"

#include <algorithm>
#include <utility>

#include "ir/cfg.h"
#include "isa/graphics.h"
#include "opt/quad_needs.h"
#include "opt/rewriter.h"
#include "support/error.h"

namespace comber::opt {
namespace {

using ir::Intrinsic;

bool is_call_of(const ir::Function& function, Value value, Intrinsic intrinsic) {
  return function[value].op == Op::intrinsic && function[value].aux == static_cast<uint32_t>(intrinsic);
}

std::vector<BlockId> returning_blocks(const ir::Function& function) {
  std::vector<BlockId> blocks;
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    if (function[function.terminator(block)].op == Op::ret) blocks.push_back(block);
  }
  return blocks;
}

/// Leads these returns to a new block, where the builder is left with a phi for each result.
std::vector<Value> join_returns(ir::Builder& b, std::span<const BlockId> blocks) {
  ir::Function& function = b.function();
  const BlockId exit = b.new_block();
  std::vector<Value> returns;
  for (const BlockId block : blocks) {
    returns.push_back(function.terminator(block));
    function.blocks[block].insts.pop_back();
    b.set_block(block);
    b.jump(exit);
  }
  b.set_block(exit);
  std::vector<Value> results;
  for (unsigned position = 0; position < function[returns[0]].arg_count; ++position) {
    std::vector<Value> incoming;
    for (const Value ret : returns) incoming.push_back(function.arg(ret, position));
    results.push_back(b.phi(b.type(incoming[0])));
    b.set_phi_args(results.back(), incoming);
  }
  return results;
}

/// The one block in which lanes that have not been discarded return, if any do.
BlockId settle_exit(ir::Function& function, const FunctionInfo& info) {
  const auto kept_returns = [&] {
    std::vector<BlockId> blocks = returning_blocks(function);
    std::erase_if(blocks, [&](BlockId block) {
      return std::ranges::any_of(function.blocks[block].insts, [&](Value value) {
        if (!is_call_of(function, value, Intrinsic::wqm_demote)) return false;
        const ir::Inst& stays = function[function.arg(value, 0)];
        return stays.op == Op::constant && stays.bits() == 0;
      });
    });
    return blocks;
  };
  if (const std::vector<BlockId> blocks = kept_returns(); blocks.size() > 1) {
    ir::Builder b(function, info);
    b.ret(join_returns(b, blocks));
  }
  ir::order_blocks(function);
  const std::vector<BlockId> blocks = kept_returns();
  return blocks.empty() ? no_block : blocks[0];
}

class HelperLanes {
 public:
  HelperLanes(ir::Function& function, const ir::PassContext& context)
      : f_(function),
        target_(context.target),
        info_(context.program.functions[function.index]),
        needs_(find_quad_needs(function, info_, settle_exit(function, info_))),
        rewriter_(function, context),
        b_(rewriter_.builder),
        discards_(any_instruction(f_, [&](Value value) { return is_call_of(f_, value, Intrinsic::wqm_demote); })) {}

  void run() {
    if (const std::vector<BlockId> blocks = returning_blocks(f_); !blocks.empty()) {
      for (unsigned position = 0; position < f_[f_.terminator(blocks[0])].arg_count; ++position)
        undefined_results_.push_back(b_.undef(b_.type(f_.arg(f_.terminator(blocks[0]), position))));
    }
    const auto count = static_cast<BlockId>(f_.blocks.size());
    std::vector<Value> phis;
    for (BlockId block = 0; block < count; ++block) {
      start_block(block, phis);
      rewriter_.stream(block, [&](Value value) { return rewrite(value); });
    }
    rewriter_.replaced.apply_to_phis(f_);
    for (const Value phi : phis) b_.set_phi_args(phi, live_on_edges(f_.blocks[f_[phi].block].preds));
    if (discards_) finish_survivors();
    ir::order_blocks(f_);
  }

 private:
  /// Dominators come first. Without a demotion, `live` is the same everywhere.
  void start_block(BlockId block, std::vector<Value>& phis) {
    exact_ = needs_.starts_exact[block];
    const Edges& preds = f_.blocks[block].preds;
    b_.set_block(block);
    if (exact_) {
      live_ = b_.b1(true);
    } else if (block == 0) {
      live_ = no_value;
    } else if (!discards_) {
      live_ = covered_;
    } else if (preds.size() == 1) {
      live_ = live_at_end_[preds[0]];
    } else {
      live_ = phis.emplace_back(b_.phi(Type::b1, Flag::divergent));
    }
  }

  std::vector<Value> live_on_edges(std::span<const BlockId> blocks) {
    std::vector<Value> values;
    for (const BlockId block : blocks) values.push_back(live_at_end_[block]);
    return values;
  }

  void note_end(Value live) {
    live_at_end_.resize(f_.blocks.size(), no_value);
    live_at_end_[b_.block()] = live;
  }

  Value rewrite(Value value) {
    const Op op = f_[value].op;
    if (op == Op::phi || is_arrival(op)) return rewriter_.keep(value);
    if (live_ == no_value) live_ = covered_ = b_.intrinsic(Intrinsic::comber_enter_quads, Type::b1);
    if (value == needs_.first_exact && !exact_) dismiss_helpers(value);
    if (is_terminator(op)) note_end(live_);
    switch (quad_role(f_, info_, value)) {
      case QuadRole::asks: return live_;
      case QuadRole::demotes: demote(value); return no_value;
      case QuadRole::has_effect: return exact_ ? rewriter_.keep(value) : guard(value);
      default: return rewriter_.keep(value);
    }
  }

  /// Other lanes leave the shader. Where that is none or all of them, `simplify` removes the branch.
  void keep_only(Value stays) {
    const BlockId rest = b_.new_block();
    const BlockId leave = b_.new_block();
    // Just before its terminator, a block has its edges already.
    const BlockId from = b_.block();
    f_.blocks[rest].succs = std::exchange(f_.blocks[from].succs, {});
    for (const BlockId succ : f_.blocks[rest].succs) f_.blocks[succ].preds[ir::pred_index(f_, succ, from)] = rest;
    b_.branch(stays, rest, leave);
    b_.set_block(leave);
    note_end(b_.b1(false));
    b_.ret(undefined_results_);
    b_.set_block(rest);
  }

  void dismiss_helpers(Value next) {
    const bool ends = f_[next].op == Op::ret;
    for (unsigned position = 0; ends && info_.shader.helpers_return && position < f_[next].arg_count; ++position) {
      const Value result = f_.arg(next, position);
      const Value pinned = b_.intrinsic(Intrinsic::wqm, b_.type(result), {result});
      f_.args(next)[position] = pinned;
    }
    if (discards_ || !needs_.all_pass_there) {
      keep_only(live_);
    } else if (!ends || info_.shader.returns) {
      b_.intrinsic(Intrinsic::comber_keep_lanes, Type::none, {live_});
    }
    live_ = b_.b1(true);
    exact_ = true;
  }

  void demote(Value value) {
    const Value stays = b_.freeze(f_.arg(value, 0));
    if (exact_ || !needs_.is_needed_after[value]) return keep_only(stays);
    live_ = b_.bit_and(live_, stays);
    // A quad leaves once all its lanes are helpers. A lane that is off here may be a pixel, so it counts as one.
    const Type mask = ir::dwords_type(target_.mask_dwords());
    const Value others = b_.bit_not(b_.intrinsic(Intrinsic::ballot, mask, {b_.bit_not(live_)}));
    keep_only(b_.intrinsic(Intrinsic::inverse_ballot, Type::b1, {b_.intrinsic(Intrinsic::s_wqm, mask, {others})}));
  }

  /// A flat address may lead there.
  Value reaches_own_stack(Value value) {
    if (!has_address(f_[value].op) || f_.memory[f_[value].aux].access.space != Space::flat) return b_.b1(false);
    const Value aperture = b_.op(Op::aperture, Type::b32, {}, static_cast<uint32_t>(Space::scratch));
    return b_.freeze(b_.icmp(ir::IntPredicate::eq, b_.high(f_.arg(value, 0)), aperture));
  }

  /// Helper lanes get zero for the result.
  Value guard(Value value) {
    if (f_[value].op == Op::call || f_[value].op == Op::call_indirect)
      fail(
          "a call cannot run before the last use of helper lanes: it must be inlined, which takes -O1 and no "
          "'noinline'");
    const Type type = f_[value].type;
    const BlockId inside = b_.new_block();
    const BlockId after = b_.new_block();
    b_.branch(b_.bit_or(live_, reaches_own_stack(value)), inside, after);
    b_.set_block(inside);
    rewriter_.keep(value);
    // The users of `value` are redirected to the phis, which therefore read a copy of it.
    std::vector<Value> parts;
    if (type != Type::none) {
      const std::vector<Value> args(f_.args(value).begin(), f_.args(value).end());
      const Value copy = f_.blocks[inside].insts.back() = f_.add(f_[value], args);
      for (unsigned i = 0; i < ir::dwords(type); ++i)
        parts.push_back(type <= Type::b32 ? copy : b_.extract(Type::b32, copy, i));
    }
    b_.jump(after);
    b_.set_block(after);
    for (Value& part : parts) {
      const Value phi = b_.phi(b_.type(part), Flag::divergent);
      b_.set_phi_args(phi, std::array{b_.constant(b_.type(part), 0), part});
      part = phi;
    }
    return parts.empty() ? value : parts.size() == 1 ? parts[0] : b_.concat(parts);
  }

  /// An export of nothing, by which the hardware learns that the wave is done.
  void export_nothing() {
    using namespace isa::export_target;
    const unsigned target = target_.processor->generation < 11 ? null : info_.shader.exports_colour ? mrt0 : mrtz;
    const Value none = b_.undef(Type::b32);
    b_.intrinsic(Intrinsic::exp, Type::none,
                 {b_.b32(target), b_.b32(0), none, none, none, none, b_.b1(true), b_.b1(true)});
  }

  /// The next part gets only the lanes that are left, and does not start if there is none.
  void finish_survivors() {
    const ShaderInterface& shader = info_.shader;
    const bool must_export = shader.stage == ShaderStage::pixel &&
                             (shader.exports_colour || shader.exports_depth || target_.processor->generation < 10);
    const std::vector<BlockId> blocks = returning_blocks(f_);
    if (blocks.empty() || (!must_export && !shader.returns)) return;
    const std::vector<Value> results = join_returns(b_, blocks);
    const Value survives = b_.phi(Type::b1, Flag::divergent);
    b_.set_phi_args(survives, live_on_edges(blocks));
    const Value survivors = b_.intrinsic(Intrinsic::ballot, ir::dwords_type(target_.mask_dwords()), {survives});
    if (shader.returns) b_.intrinsic(Intrinsic::comber_keep_lanes, Type::none, {survives});
    const BlockId empty = b_.new_block();
    const BlockId end = b_.new_block();
    b_.branch(b_.icmp_imm(ir::IntPredicate::eq, survivors, 0), empty, end);
    b_.set_block(empty);
    if (!shader.returns) b_.intrinsic(Intrinsic::comber_keep_lanes, Type::none, {b_.b1(false)});
    if (must_export) export_nothing();
    if (shader.returns) b_.intrinsic(Intrinsic::endpgm, Type::none);
    b_.jump(end);
    b_.set_block(end);
    b_.ret(results);
  }

  ir::Function& f_;
  const isa::Target& target_;
  const FunctionInfo& info_;
  const QuadNeeds needs_;
  Rewriter rewriter_;
  ir::Builder& b_;
  const bool discards_;
  bool exact_ = false;        ///< No helper lane is on here.
  Value covered_ = no_value;  ///< Whether the lane was on at the entry.
  Value live_ = no_value;     ///< Whether it is a pixel here.
  std::vector<Value> live_at_end_;
  std::vector<Value> undefined_results_;
};

}  // namespace

void add_helper_lanes(ir::Function& function, const ir::PassContext& context) {
  const FunctionInfo& info = context.program.functions[function.index];
  if (info.kind == FunctionKind::kernel || (info.kind == FunctionKind::callable && !context.program.has_shaders))
    return;
  const bool is_involved = any_instruction(function, [&](Value value) {
    const QuadRole role = quad_role(function, info, value);
    return role == QuadRole::needs || role == QuadRole::asks || role == QuadRole::demotes ||
           (role == QuadRole::prefers && info.kind == FunctionKind::shader);
  });
  if (!is_involved) return;
  if (info.kind == FunctionKind::callable)
    fail("only a shader itself can use helper lanes: this function must be inlined, which takes -O1 and local linkage");
  HelperLanes(function, context).run();
}

}  // namespace comber::opt

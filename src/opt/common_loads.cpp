#include "opt/common_loads.h"

#include <algorithm>

#include "ir/cfg.h"
#include "opt/plain_access.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

constexpr size_t max_loads = 4;
constexpr size_t max_distance = 32;
constexpr unsigned max_steps = 24;

std::vector<Value> leading_loads(const ir::Function& function, BlockId block) {
  std::vector<Value> loads;
  const std::vector<Value>& list = function.blocks[block].insts;
  for (const Value value : std::span(list).first(std::min(list.size(), max_distance))) {
    if (!is_plain(function, value, Op::load)) {
      if (may_touch_memory(function, value)) break;
      continue;
    }
    // A slot's lifetime may start in between.
    const Space space = function.memory[function[value].aux].access.space;
    if (space != Space::scratch && space != Space::flat && loads.size() < max_loads) loads.push_back(value);
  }
  return loads;
}

class LoadRaiser {
 public:
  LoadRaiser(ir::Function& function, const ir::PassContext& context)
      : f_(function), tree_(function), b_(function, context.program.functions[function.index]) {}

  bool run() {
    bool any = false;
    for (auto block = static_cast<BlockId>(f_.blocks.size()); block-- > 0;) {
      const Edges& succs = f_.blocks[block].succs;
      const auto is_own = [&](BlockId succ) {
        return f_.blocks[succ].dominator == block && !ir::is_loop_header(f_, succ);
      };
      if (succs.size() != 2 || !std::ranges::all_of(succs, is_own)) continue;
      b_.set_block(block);
      const std::vector<Value> others = leading_loads(f_, succs[1]);
      for (const Value load : others.empty() ? others : leading_loads(f_, succs[0])) {
        const auto twin = std::ranges::find_if(others, [&](Value other) { return are_twins(load, other); });
        if (twin == others.end()) continue;
        raise(load, *twin);
        any = true;
      }
    }
    return any;
  }

 private:
  [[nodiscard]] bool is_at_hand(Value value) const {
    return is_floating(f_[value].op) || tree_.dominates(f_[value].block, b_.block());
  }

  bool are_equal(Value a, Value b, unsigned& steps) const {
    if (a == b && is_at_hand(a)) return true;
    const ir::Inst& first = f_[a];
    const ir::Inst& second = f_[b];
    return ++steps <= max_steps && !is_floating(first.op) && first.op == second.op && first.type == second.type &&
           first.aux == second.aux && ir::is_pure(f_, a) && ir::is_pure(f_, b) &&
           std::ranges::equal(f_.args(a), f_.args(b), [&](Value x, Value y) { return are_equal(x, y, steps); });
  }

  [[nodiscard]] bool are_twins(Value a, Value b) const {
    unsigned steps = 0;
    return load_alike(f_, a, b) && are_equal(f_.arg(a, 0), f_.arg(b, 0), steps);
  }

  /// Copies two equal computations as one, with only the flags and facts that both have.
  Value copy(Value a, Value b) {
    if (a == b && is_at_hand(a)) return a;
    const ir::Inst inst = f_[a];
    std::vector<Value> args;
    for (uint32_t i = 0; i < inst.arg_count; ++i) args.push_back(copy(f_.arg(a, i), f_.arg(b, i)));
    return b_.op(inst.op, inst.type, args, inst.aux, inst.flags & f_[b].flags & ~Flag::divergent);
  }

  void raise(Value a, Value b) {
    const ir::Memory first = f_.memory[f_[a].aux];
    const MemoryAccess second = f_.memory[f_[b].aux].access;
    const MemoryAccess access{.space = second.space,
                              .align_log2 = std::min(first.access.align_log2, second.align_log2),
                              .flags = second.flags & ~AccessFlag::known_range,
                              .bytes = second.bytes,
                              .object = first.access.object == second.object ? second.object : 0};
    b_.set_location(f_[a].location);
    const Value address = copy(f_.arg(a, 0), f_.arg(b, 0));
    b_.load(f_[a].type, address, {.access = access, .offset = first.offset, .sign_extend = first.sign_extend});
  }

  ir::Function& f_;
  ir::DominatorTree tree_;
  ir::Builder b_;
};

}  // namespace

void raise_common_loads(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised || function.blocks.size() < 3) return;
  ir::order_blocks(function);
  if (!LoadRaiser(function, context).run()) return;
  // The originals find their addresses already computed.
  Rewriter rewriter(function, context);
  rewriter.reuse_across_blocks();
  rewriter.run([&](Value value) {
    return function[value].op == Op::phi ? rewriter.keep(value) : rewriter.builder.refold(value);
  });
}

}  // namespace comber::opt

#include "opt/thread_jumps.h"

#include <algorithm>

#include "ir/evaluate.h"
#include "ir/match.h"
#include "ir/properties.h"
#include "opt/duplicator.h"
#include "opt/join_conditions.h"
#include "opt/natural_loops.h"
#include "opt/simplify.h"
#include "opt/whole_wave.h"

namespace comber::opt {
namespace {

constexpr unsigned max_rounds = 4;
constexpr uint32_t max_block_size = 8;
constexpr size_t max_preds = 64;

/// Whether it matters in which iteration, or beside which lanes, the instruction runs. A lock that is taken and
/// released in one iteration must stay so, or the lane that holds it would wait for those that spin.
bool involves_other_lanes(const ir::Function& function, Value value) {
  const ir::Inst& inst = function[value];
  if (!is_memory(inst.op)) return kind(inst.op) == OpKind::call && !ir::is_pure(function, value);
  const MemoryAccess& access = function.memory[inst.aux].access;
  return (inst.op != Op::load && inst.op != Op::store) || access.is_atomic() || access.has(AccessFlag::is_volatile);
}

class Threader : ir::Matcher {
 public:
  explicit Threader(ir::Function& function)
      : Matcher(function), f_(function), loops_(function), is_read_elsewhere_(function.insts.size()) {
    for (BlockId block = 1; block < f_.blocks.size(); ++block) {
      for (const Value value : f_.blocks[block].insts) {
        for (const Value operand : f_.args(value)) {
          if (f_[operand].block != block) is_read_elsewhere_[operand] = true;
        }
      }
    }
  }

  /// Whether it threaded any edge.
  bool run(const ir::PassContext& context) {
    if (!loops_.is_reducible() || has_whole_wave_code(f_)) return false;
    std::vector<BlockId> regions(f_.blocks.size(), no_block);
    std::vector<std::pair<BlockId, BlockId>> edges;
    for (BlockId block = 1; block < f_.blocks.size(); ++block) {
      if (!is_candidate(block)) continue;
      for (uint32_t position = 0; position < f_.blocks[block].preds.size(); ++position) {
        if (!may_thread(block, position)) continue;
        regions[block] = block;
        edges.emplace_back(f_.blocks[block].preds[position], block);
      }
    }
    if (edges.empty()) return false;
    Duplicator duplicator(f_, context, std::move(regions));
    for (const auto& [pred, block] : edges) duplicator.copy_for(block, {&pred, 1});
    duplicator.finish();
    return true;
  }

 private:
  [[nodiscard]] bool is_candidate(BlockId id) const {
    const ir::Block& block = f_.blocks[id];
    if (block.succs.size() != 2 || loops_.is_header(id) || block.preds.size() > max_preds) return false;
    const auto may_copy = [&](Value value) {
      const Op op = f_[value].op;
      return op == Op::phi || op == Op::branch || is_lifetime_marker(op) ||
             (ir::is_pure(f_, value) && may_duplicate(f_, value));
    };
    return std::ranges::all_of(block.insts, may_copy) && copy_size(f_, id) <= max_block_size &&
           !passes_on_own_value(id);
  }

  /// Whether another block reads a value of this one that does not depend on its phis. That value may be uniform, and
  /// threading would replace it with a divergent phi of its copies.
  [[nodiscard]] bool passes_on_own_value(BlockId block) const {
    std::vector<Value> from_phis;
    const auto is_from_phi = [&](Value value) { return std::ranges::count(from_phis, value) != 0; };
    for (const Value value : f_.blocks[block].insts) {
      if (is(value, Op::phi) || std::ranges::any_of(function_.args(value), is_from_phi)) {
        from_phis.push_back(value);
      } else if (is_read_elsewhere_[value]) {
        return true;
      }
    }
    return false;
  }

  /// The bits of a value of the block, for lanes that come by one edge.
  [[nodiscard]] std::optional<uint64_t> bits_on_edge(Value value, BlockId block, uint32_t position,
                                                     unsigned depth) const {
    if (is(value, Op::phi) && f_[value].block == block) {
      const Value incoming = arg(value, position);
      return is_constant(incoming) ? std::optional(bits(incoming)) : std::nullopt;
    }
    if (is_constant(value)) return bits(value);
    const ir::Inst& inst = f_[value];
    if (inst.block != block || kind(inst.op) != OpKind::integer || depth == 0) return std::nullopt;
    ir::Calculation calculation{inst.op, inst.type, type(arg(value, 0)), inst.aux};
    for (uint32_t i = 0; i < inst.arg_count; ++i) {
      const std::optional<uint64_t> operand = bits_on_edge(arg(value, i), block, position, depth - 1);
      if (!operand) return std::nullopt;
      calculation.args[i] = *operand;
    }
    const std::optional<ir::Outcome> outcome = ir::evaluate(calculation);
    return outcome ? std::optional(outcome->bits) : std::nullopt;
  }

  bool may_thread(BlockId block, uint32_t position) {
    constexpr unsigned max_depth = 3;
    return bits_on_edge(arg(f_.terminator(block), 0), block, position, max_depth) && keeps_lanes_together(block);
  }

  /// Whether the block can be threaded without changing which lanes meet in the loops around it. A threaded edge may
  /// lead straight out of a loop, which takes the blocks before it out of that loop.
  bool keeps_lanes_together(BlockId block) {
    if (loops_.parent(block) == 0) return true;
    if (sensitive_.empty()) study_loops();
    for (BlockId loop = loops_.parent(block); loop != 0; loop = loops_.parent(loop)) {
      const auto stays = [&](BlockId succ) { return loops_.contains(loop, succ); };
      const auto is_passed_on = [&](Value value) -> bool { return is_read_elsewhere_[value]; };
      if (sensitive_[loop])
        return std::ranges::none_of(f_.blocks[block].insts, is_passed_on) &&
               std::ranges::all_of(f_.blocks[block].succs, stays);
    }
    return true;
  }

  void study_loops() {
    sensitive_.resize(f_.blocks.size());
    for (auto block = static_cast<BlockId>(f_.blocks.size()); block-- > 1;) {
      for (const Value value : f_.blocks[block].insts) {
        if (involves_other_lanes(f_, value)) sensitive_[block] = true;
      }
      if (sensitive_[block]) sensitive_[loops_.parent(block)] = true;
    }
  }

  ir::Function& f_;
  NaturalLoops loops_;
  std::vector<bool> sensitive_;          ///< By header: some instruction of the loop involves other lanes.
  std::vector<bool> is_read_elsewhere_;  ///< By value: another block reads it.
};

}  // namespace

void thread_jumps(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised) return;
  simplify(function, context);
  for (unsigned round = 0; round < max_rounds && function.blocks.size() > 1; ++round) {
    ir::order_blocks(function);
    const bool has_joined = join_conditions(function, context);
    if (!Threader(function).run(context) && !has_joined) break;
    simplify(function, context);
  }
}

}  // namespace comber::opt

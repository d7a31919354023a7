#include "opt/sink.h"

#include <algorithm>

#include "ir/mode_register.h"
#include "ir/properties.h"

namespace comber::opt {
namespace {

/// Bounds the cost of accounting for one move.
constexpr BlockId most_passed_blocks = 128;

/// A load is taken to be under way for this many blocks, which a few guards fill.
constexpr BlockId most_blocks_in_flight = 12;

bool is_load(Op op) { return op == Op::load || op == Op::image_read; }

bool is_slow_load(const ir::Function& function, Value value) {
  const ir::Inst& load = function[value];
  if (!is_load(load.op) || !load.divergent()) return false;
  const Space space = function.memory[load.aux].access.space;
  return load.op == Op::image_read || space == Space::global || space == Space::buffer || space == Space::flat;
}

class Sinker {
 public:
  Sinker(ir::Function& function, const ir::DominatorTree& tree, const Pressure& pressure, std::span<int> room)
      : f_(function),
        pressure_(pressure),
        room_(room),
        tree_(tree),
        facts_(function.insts.size()),
        next_loads_(function.blocks.size() + 1),
        arrivals_(function.blocks.size()) {}

  void run() {
    survey();
    for (auto block = static_cast<BlockId>(f_.blocks.size()); block-- > 0;) {
      std::vector<Value>& list = f_.blocks[block].insts;
      passed_write_ = false;
      if (next_loads_[block].block == no_block) next_loads_[block] = next_loads_[block + 1];
      for (auto it = list.rbegin(); it != list.rend(); ++it) visit(*it, block);
      std::erase_if(list, [&](Value value) { return f_[value].block != block; });
    }
    for (BlockId block = 0; block < f_.blocks.size(); ++block) insert_arrivals(block);
  }

 private:
  struct Facts {
    BlockId users = no_block;  ///< Dominates those seen so far.
    BlockId last_user = 0;
    bool awaits_load = false;  ///< It is, or is computed from, a load that may still be under way.
    uint8_t loads = 0;         ///< How many loads it depends on, one after the other.
    uint8_t weight = 0;  ///< The vector registers that stay alive if a user sinks and takes along all that it can.
  };

  struct NextLoad {
    BlockId block = no_block;
    uint8_t loads = 0;
  };

  void survey() {
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      const auto& preds = f_.blocks[block].preds;
      const bool is_side = preds.size() == 1 && f_.blocks[preds[0]].succs.size() == 2;
      const uint8_t guard_loads = is_side ? facts_[f_.terminator(preds[0])].loads : 0;
      for (const Value value : f_.blocks[block].insts) {
        writes_mode_ = writes_mode_ || ir::writes_float_mode(f_, value);
        const std::span<const Value> args = f_.args(value);
        int sources = 0;
        const bool loads_slowly = is_slow_load(f_, value);
        bool awaits_load = loads_slowly;
        uint8_t loads = loads_slowly ? guard_loads : 0;
        for (unsigned i = 0; i < args.size(); ++i) {
          sources += facts_[args[i]].weight;
          const bool is_phi = f_[value].op == Op::phi;
          const BlockId from = is_phi ? f_.blocks[block].preds[i] : block;
          awaits_load |=
              facts_[args[i]].awaits_load && from - f_[args[i]].block <= most_blocks_in_flight && from <= block;
          loads = std::max(loads, facts_[args[i]].loads);
          if (is_phi) note_use(args[i], f_.blocks[block].preds[i]);
          if (!is_phi) facts_[args[i]].last_user = std::max(facts_[args[i]].last_user, block);
        }
        if (loads_slowly) {
          loads = std::min(loads + 1, UINT8_MAX);
          if (next_loads_[block].block == no_block) next_loads_[block] = {block, loads};
        }
        facts_[value].awaits_load = awaits_load;
        facts_[value].loads = loads;
        // Thread ids feed so much that they are alive anyway.
        const int own = f_[value].op == Op::input ? 0 : pressure_.size(value).vector;
        facts_[value].weight = static_cast<uint8_t>(can_move(f_, value) ? std::min(own, sources) : own);
      }
    }
  }

  void note_use(Value value, BlockId block) {
    if (f_[value].block == no_block) return;
    Facts& facts = facts_[value];
    facts.last_user = std::max(facts.last_user, block);
    if (facts.users == block || facts.users == f_[value].block) return;
    facts.users =
        facts.users == no_block || block == f_[value].block ? block : tree_.common_dominator(facts.users, block);
  }

  void visit(Value value, BlockId block) {
    if (f_[value].op == Op::phi) return;
    const BlockId users = facts_[value].users;
    BlockId target = block;
    if (users != block && users != no_block) {
      // A sunk float operation could land between a write of MODE and its restore.
      const bool depends_on_mode =
          writes_mode_ && (kind(f_[value].op) == ir::OpKind::real || f_[value].op == Op::intrinsic);
      if (can_move(f_, value) && !depends_on_mode) target = choose(value, block);
      if (is_load(f_[value].op) && !passed_write_) target = choose_for_load(value, block);
    }
    passed_write_ |= !ir::is_terminator(f_[value].op) && ir::has_side_effects(f_, value);
    if (target != block) {
      f_[value].block = target;
      arrivals_[target].push_back(value);
    }
    for (const Value arg : f_.args(value)) note_use(arg, target);
  }

  BlockId choose(Value value, BlockId def_block) {
    BlockId target = facts_[value].users;
    const BlockId loop = f_.blocks[def_block].loop_header;
    if (loop != no_block && target > f_.blocks[loop].loop_latch) return def_block;
    while (f_.blocks[target].loop_header != loop) target = f_.blocks[f_.blocks[target].loop_header].dominator;
    // A block that only holds an edge would otherwise vanish, and save a branch.
    const bool is_edge = f_.blocks[target].insts.size() == 1 && f_.blocks[target].preds.size() == 1 &&
                         f_.blocks[target].succs.size() == 1 && f_.blocks[target + 1].loop_header != target + 1;
    if (is_edge && target != def_block) target = f_.blocks[target].dominator;
    if (target == def_block || f_.blocks[target].loop_header != loop) return def_block;
    int kept = 0;
    int growth = -pressure_.size(value).vector;
    for (const Value arg : f_.args(value)) {
      if (facts_[arg].last_user >= target) continue;
      kept += facts_[arg].weight;
      growth += pressure_.size(arg).vector;
    }
    // A comparison is cheapest beside its branch or select.
    const int freed = f_[value].op == Op::icmp || f_[value].op == Op::fcmp ? 1 : pressure_.size(value).vector;
    // A move may keep more registers live only within the spare ones, and only if it gets the value behind a guard or
    // away from a load that it would wait for.
    const NextLoad next = next_loads_[def_block + 1];
    const bool passes_loads = facts_[value].awaits_load && next.block <= target && next.loads <= facts_[value].loads;
    if (kept > freed && !((passes_loads || is_guarded(target, def_block)) && has_room(def_block, target, growth)))
      return def_block;
    if (!room_.empty() && target - def_block <= most_passed_blocks) {
      for (int& room : room_.subspan(def_block, target - def_block + 1)) room -= growth;
    }
    return target;
  }

  [[nodiscard]] bool has_room(BlockId first, BlockId last, int growth) const {
    return !room_.empty() && last - first <= most_passed_blocks &&
           std::ranges::min(room_.subspan(first, last - first + 1)) >= growth;
  }

  /// Whether a nearby branch decides if `block` runs after `def_block`.
  [[nodiscard]] bool is_guarded(BlockId block, BlockId def_block) const {
    for (unsigned steps = 0; steps < 4 && block != def_block; ++steps, block = f_.blocks[block].dominator) {
      const Edges& preds = f_.blocks[block].preds;
      if (preds.size() == 1 && f_.blocks[preds[0]].succs.size() == 2 &&
          f_.blocks[preds[0]].loop_header == f_.blocks[block].loop_header)
        return true;
    }
    return false;
  }

  /// A load goes past a branch if only one side needs it. It stays ahead of everything there.
  [[nodiscard]] BlockId choose_for_load(Value load, BlockId def_block) const {
    if (behaviour(f_, load) > ir::Behaviour::reads || f_.blocks[def_block].succs.size() != 2) return def_block;
    // A divergent branch may itself be waiting for memory, and the two waits would no longer overlap.
    if (f_[f_.terminator(def_block)].divergent() && f_.memory[f_[load].aux].access.space != Space::lds)
      return def_block;
    for (const BlockId side : f_.blocks[def_block].succs) {
      const ir::Block& block = f_.blocks[side];
      if (block.preds.size() == 1 && block.loop_header == f_.blocks[def_block].loop_header && block.insts.size() > 1 &&
          tree_.dominates(side, facts_[load].users)) {
        return side;
      }
    }
    return def_block;
  }

  /// Inserts what was sunk into this block: loads at its top, and the rest before their first user or the terminator.
  void insert_arrivals(BlockId block) {
    std::vector<Value>& arrivals = arrivals_[block];
    if (arrivals.empty()) return;
    for (const Value value : arrivals) f_[value].block = waiting;
    std::vector<Value> list;
    list.reserve(f_.blocks[block].insts.size() + arrivals.size());
    bool loads_wait = true;
    for (const Value value : f_.blocks[block].insts) {
      if (f_[value].op != Op::phi && std::exchange(loads_wait, false)) {
        for (auto it = arrivals.rbegin(); it != arrivals.rend(); ++it) {
          if (is_load(f_[*it].op) && f_[*it].block == waiting) emit(*it, block, list);
        }
      }
      if (ir::is_terminator(f_[value].op)) {
        for (auto it = arrivals.rbegin(); it != arrivals.rend(); ++it) {
          if (f_[*it].block == waiting) emit(*it, block, list);
        }
      }
      emit(value, block, list);
    }
    f_.blocks[block].insts = std::move(list);
  }

  void emit(Value root, BlockId block, std::vector<Value>& list) {
    stack_.assign(1, root);
    while (!stack_.empty()) {
      const Value value = stack_.back();
      const std::span<const Value> args = f_[value].op == Op::phi ? std::span<const Value>() : f_.args(value);
      const auto next = std::find_if(args.begin(), args.end(), [&](Value arg) { return f_[arg].block == waiting; });
      if (next != args.end()) {
        stack_.push_back(*next);
        continue;
      }
      f_[value].block = block;
      list.push_back(value);
      stack_.pop_back();
    }
  }

  static constexpr BlockId waiting = no_block - 1;

  ir::Function& f_;
  const Pressure& pressure_;
  std::span<int> room_;
  const ir::DominatorTree& tree_;
  WorkVector<Facts> facts_;
  WorkVector<NextLoad> next_loads_;          ///< By block: the first slow load from its start on.
  WorkVector<std::vector<Value>> arrivals_;  ///< By block, users first.
  WorkVector<Value> stack_;
  bool writes_mode_ = false;
  bool passed_write_ = false;  ///< Between the instruction at hand and the end of its block.
};

}  // namespace

void sink_to_users(ir::Function& function, const ir::DominatorTree& tree, const Pressure& pressure,
                   std::span<int> room) {
  Sinker(function, tree, pressure, room).run();
}

}  // namespace comber::opt

#include "opt/sink.h"

#include <algorithm>

#include "ir/mode_register.h"
#include "ir/properties.h"

namespace comber::opt {
namespace {

bool is_load(Op op) { return op == Op::load || op == Op::image_read; }

/// Whether an instruction computes with what its own block loads from global memory.
bool reads_fresh_load(const ir::Function& function, Value value) {
  const Op op = function[value].op;
  if (op == Op::phi || op == Op::select || op == Op::concat || op == Op::extract || op == Op::freeze) return false;
  const std::span<const Value> args = function.args(value);
  return std::any_of(args.begin(), args.end(), [&](Value source) {
    if (function[source].op == Op::extract) source = function.arg(source, 0);
    const ir::Inst& load = function[source];
    return is_load(load.op) && load.divergent() && load.block == function[value].block &&
           (load.op == Op::image_read || function.memory[load.aux].access.space == Space::global);
  });
}

class Sinker {
 public:
  Sinker(ir::Function& function, const ir::DominatorTree& tree, const Pressure& pressure, int spare_vgprs)
      : f_(function),
        pressure_(pressure),
        spare_vgprs_(spare_vgprs),
        tree_(tree),
        facts_(function.insts.size()),
        arrivals_(function.blocks.size()) {}

  void run() {
    survey();
    for (auto block = static_cast<BlockId>(f_.blocks.size()); block-- > 0;) {
      std::vector<Value>& list = f_.blocks[block].insts;
      passed_write_ = false;
      for (auto it = list.rbegin(); it != list.rend(); ++it) visit(*it, block);
      std::erase_if(list, [&](Value value) { return f_[value].block != block; });
    }
    for (BlockId block = 0; block < f_.blocks.size(); ++block) insert_arrivals(block);
  }

 private:
  struct Facts {
    BlockId users = no_block;  ///< Dominates those seen so far.
    BlockId last_user = 0;
    uint8_t weight = 0;  ///< The vector registers that stay alive if a user sinks and takes along all that it can.
  };

  void survey() {
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      for (const Value value : f_.blocks[block].insts) {
        writes_mode_ = writes_mode_ || ir::writes_float_mode(f_, value);
        const std::span<const Value> args = f_.args(value);
        int sources = 0;
        for (unsigned i = 0; i < args.size(); ++i) {
          sources += facts_[args[i]].weight;
          const bool is_phi = f_[value].op == Op::phi;
          if (is_phi) note_use(args[i], f_.blocks[block].preds[i]);
          if (!is_phi) facts_[args[i]].last_user = std::max(facts_[args[i]].last_user, block);
        }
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
      // An arrival might land where MODE is set for a few other instructions.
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

  BlockId choose(Value value, BlockId home) {
    BlockId target = facts_[value].users;
    const BlockId loop = f_.blocks[home].loop_header;
    if (loop != no_block && target > f_.blocks[loop].loop_latch) return home;
    while (f_.blocks[target].loop_header != loop) target = f_.blocks[f_.blocks[target].loop_header].dominator;
    // A block that only holds an edge would otherwise vanish, and save a branch.
    const bool is_edge = f_.blocks[target].insts.size() == 1 && f_.blocks[target].preds.size() == 1 &&
                         f_.blocks[target].succs.size() == 1 && f_.blocks[target + 1].loop_header != target + 1;
    if (is_edge && target != home) target = f_.blocks[target].dominator;
    if (target == home || f_.blocks[target].loop_header != loop) return home;
    int kept = 0;
    int growth = -pressure_.size(value).vector;
    for (const Value arg : f_.args(value)) {
      if (facts_[arg].last_user >= target) continue;
      kept += facts_[arg].weight;
      growth += pressure_.size(arg).vector;
    }
    // A comparison is cheapest beside its branch or select.
    const int freed = f_[value].op == Op::icmp || f_[value].op == Op::fcmp ? 1 : pressure_.size(value).vector;
    // Spare registers buy the time for a load to arrive, or the chance not to compute a value at all.
    if (kept > freed &&
        (spent_vgprs_ + growth > spare_vgprs_ || !(is_guarded(target, home) || reads_fresh_load(f_, value))))
      return home;
    spent_vgprs_ = std::max(0, spent_vgprs_ + growth);
    return target;
  }

  /// Whether a nearby branch decides if `block` runs after `home`.
  [[nodiscard]] bool is_guarded(BlockId block, BlockId home) const {
    for (unsigned steps = 0; steps < 4 && block != home; ++steps, block = f_.blocks[block].dominator) {
      const Edges& preds = f_.blocks[block].preds;
      if (preds.size() == 1 && f_.blocks[preds[0]].succs.size() == 2 &&
          f_.blocks[preds[0]].loop_header == f_.blocks[block].loop_header)
        return true;
    }
    return false;
  }

  /// A load goes past a branch if only one side needs it. It stays ahead of everything there.
  [[nodiscard]] BlockId choose_for_load(Value load, BlockId home) const {
    if (behaviour(f_, load) > ir::Behaviour::reads || f_.blocks[home].succs.size() != 2) return home;
    // A divergent branch may itself be waiting for memory, and the two waits would no longer overlap.
    if (f_[f_.terminator(home)].divergent() && f_.memory[f_[load].aux].access.space != Space::lds) return home;
    for (const BlockId side : f_.blocks[home].succs) {
      const ir::Block& block = f_.blocks[side];
      if (block.preds.size() == 1 && block.loop_header == f_.blocks[home].loop_header && block.insts.size() > 1 &&
          tree_.dominates(side, facts_[load].users)) {
        return side;
      }
    }
    return home;
  }

  /// Loads come first. Any other arrival goes just before its first user, or the terminator.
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
  int spare_vgprs_;
  int spent_vgprs_ = 0;
  const ir::DominatorTree& tree_;
  WorkVector<Facts> facts_;
  WorkVector<std::vector<Value>> arrivals_;  ///< By block, users first.
  WorkVector<Value> stack_;
  bool writes_mode_ = false;
  bool passed_write_ = false;  ///< Between the instruction at hand and the end of its block.
};

}  // namespace

void sink_to_users(ir::Function& function, const ir::DominatorTree& tree, const Pressure& pressure, int spare_vgprs) {
  Sinker(function, tree, pressure, spare_vgprs).run();
}

}  // namespace comber::opt

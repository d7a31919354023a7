#include "opt/simplify.h"

#include <algorithm>

#include "ir/cfg.h"
#include "ir/match.h"
#include "opt/demanded_bits.h"
#include "opt/phi_facts.h"
#include "opt/rewriter.h"
#include "opt/tidy_blocks.h"

namespace comber::opt {
namespace {

constexpr unsigned max_rounds = 3;
constexpr size_t max_phis_compared = 16;

/// The one value that a phi merges, apart from itself; no_value if there are several.
Value sole_argument(const ir::Function& function, Value phi) {
  Value sole = no_value;
  for (const Value arg : function.args(phi)) {
    if (arg == phi || arg == sole) continue;
    if (sole != no_value) return no_value;
    sole = arg;
  }
  return sole;
}

/// One forward stream through the builder.
class Refolder : ir::Matcher {
 public:
  Refolder(ir::Function& function, const ir::PassContext& context)
      : Matcher(function),
        f_(function),
        rewriter_(function, context),
        b_(rewriter_.builder),
        demanded_(find_demanded_bits(function)),
        inexact_(function.insts.size()) {}

  /// Returns whether another round would find more.
  bool run() {
    rewriter_.reuse_across_blocks();
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      const Edges& preds = f_.blocks[block].preds;
      if (block != 0 && preds.empty()) {
        while (!f_.blocks[block].succs.empty()) ir::remove_edge(f_, block, f_.blocks[block].succs.back());
        continue;
      }
      entered_from_above_ = std::any_of(preds.begin(), preds.end(), [&](BlockId pred) { return pred < block; });
      study_phis(block);
      rewriter_.stream(block, [&](Value value) { return visit(value); });
      fold_branch(block);
    }
    finish_narrowed_phis();
    rewriter_.replaced.apply_to_phis(f_);
    if (lost_edge_) ir::order_blocks(f_);
    remove_trivial_phis();
    return lost_edge_ || is_unfinished_;
  }

 private:
  Value visit(Value value) {
    const bool is_partly_read = demanded_[value] != all_demanded(type(value));
    const bool is_phi = f_[value].op == Op::phi;
    const bool has_inexact_args = any_inexact_ && reads_inexact(value);
    if (has_inexact_args && !is_phi) forget_promises(value);
    Value result = is_phi ? visit_phi(value) : is_partly_read ? narrow(b_, value, demanded_[value]) : no_value;
    const bool differs = is_partly_read && (has_inexact_args || (result != no_value && result != value));
    if (result == no_value && f_[value].op == Op::select && !has_inexact_args) result = equal_phi_of_select(f_, value);
    if (result == no_value) result = b_.refold(value);
    if (differs) {
      if (result >= inexact_.size()) inexact_.resize(size_t{result} * 2);
      inexact_[result] = 1;
      any_inexact_ = true;
    }
    return result;
  }

  [[nodiscard]] bool reads_inexact(Value value) const {
    const std::span<const Value> args = function_.args(value);
    return !is_action(f_[value].op) &&
           std::any_of(args.begin(), args.end(), [&](Value x) { return x < inexact_.size() && inexact_[x] != 0; });
  }

  /// Drops the wrap flags and known bits of an instruction, after bits of its arguments that it does not read have
  /// changed.
  void forget_promises(Value value) {
    f_[value].flags &= ~(Flag::nuw | Flag::nsw | Flag::exact);
    if (demanded_[value] != all_demanded(type(value))) f_.known[value] = {};
  }

  /// Runs while the block still has its branch, which may bound a counter.
  void study_phis(BlockId block) {
    phis_.clear();
    for (const Value phi : ir::phis(f_, block)) {
      rewriter_.replaced.apply(f_, phi);
      if (reads_inexact(phi)) forget_promises(phi);
      if (entered_from_above_) update_known_bits(f_.known[phi], known_bits_of_phi(f_, phi));
    }
  }

  Value visit_phi(Value phi) {
    if (entered_from_above_) {
      if (const Value sole = sole_argument(f_, phi); sole != no_value) return sole;
      if (const Value twin = equal_phi(phi); twin != no_value) return twin;
    }
    if (inserts_loaded_half(phi)) return split_halves(phi);
    if (type(phi) == Type::b64 && (fits_u32(phi) || demanded_[phi] >> 32 == 0)) {
      const Value low = b_.phi(Type::b32);
      f_.known[low] = {known(phi).zero & 0xffffffff, known(phi).one & 0xffffffff, 1, known(phi).defined, true};
      narrowed_.push_back(low);
      // The demanded bits of a back edge's value were assumed to be all of them, so another round may narrow that too.
      is_unfinished_ |= !fits_u32(phi) && ir::is_loop_header(f_, b_.block());
      const std::vector<Value> wide_args(function_.args(phi).begin(), function_.args(phi).end());
      b_.set_phi_args(low, wide_args);
      return b_.zext(Type::b64, low);
    }
    std::vector<Value>& list = f_.blocks[b_.block()].insts;
    list.insert(std::partition_point(list.begin(), list.end(), [&](Value v) { return f_[v].op == Op::phi; }), phi);
    phis_.push_back(phi);
    return phi;
  }

  /// Whether one of two ways in packs a half that it has just loaded, and so would have to wait for it.
  [[nodiscard]] bool inserts_loaded_half(Value phi) const {
    if (type(phi) != Type::b32 || f_[phi].arg_count != 2) return false;
    const auto is_loaded = [&](Value pack, unsigned half) {
      const Value load = is(arg(pack, half), Op::trunc16) ? arg(arg(pack, half), 0) : arg(pack, half);
      return is(load, Op::load) && f_[load].block == f_[pack].block && f_.memory[aux(load)].access.bytes == 2;
    };
    const auto inserts = [&](unsigned position) {
      const Value pack = arg(phi, position);
      return is(pack, Op::pack16) && f_[pack].block == f_.blocks[b_.block()].preds[position] &&
             is_loaded(pack, 0) != is_loaded(pack, 1);
    };
    return (inserts(0) || inserts(1)) && !ir::is_loop_header(f_, b_.block());
  }

  Value split_halves(Value phi) {
    is_unfinished_ = true;
    const BlockId block = b_.block();
    std::array<std::array<Value, 2>, 2> incoming{};  // By half, then by predecessor.
    for (unsigned position = 0; position < 2; ++position) {
      const Value whole = arg(phi, position);
      b_.set_block(f_.blocks[block].preds[position]);
      incoming[0][position] = b_.trunc16(whole);
      incoming[1][position] = is(whole, Op::pack16) ? arg(whole, 1) : b_.trunc16(b_.lshr_imm(whole, 16));
    }
    b_.set_block(block);
    const auto join = [&](const std::array<Value, 2>& args) {
      if (args[0] == args[1]) return args[0];
      const Value half = b_.phi(Type::b16);
      b_.set_phi_args(half, args);
      return half;
    };
    const Value low = join(incoming[0]);
    return b_.pack16(low, join(incoming[1]));
  }

  /// Splitting vectors makes phis that repeat a neighbour.
  [[nodiscard]] Value equal_phi(Value phi) const {
    const std::span<const Value> args = function_.args(phi);
    for (size_t i = phis_.size() - std::min(phis_.size(), max_phis_compared); i < phis_.size(); ++i) {
      if (std::equal(args.begin(), args.end(), function_.args(phis_[i]).begin())) return phis_[i];
    }
    return no_value;
  }

  /// Narrowed phis hold their wide arguments until every block has been seen.
  void finish_narrowed_phis() {
    for (const Value low : narrowed_) {
      for (unsigned position = 0; position < f_[low].arg_count; ++position) {
        b_.set_block(f_.blocks[f_[low].block].preds[position]);
        const Value half = b_.low(rewriter_.replaced(arg(low, position)));
        f_.args(low)[position] = half;
      }
    }
  }

  void fold_branch(BlockId block) {
    const Value branch = f_.terminator(block);
    if (f_[branch].op != Op::branch) return;
    const Value condition = arg(branch, 0);
    Edges& succs = f_.blocks[block].succs;
    if (is_constant(condition) || is(condition, Op::undef)) {
      ir::remove_edge(f_, block, succs[equals(condition, 0) ? 0 : 1]);
      lost_edge_ = true;
    } else if (is_not(condition)) {
      f_.args(branch)[0] = arg(condition, 0);
      std::swap(succs[0], succs[1]);
    }
  }

  /// Loop phis whose argument from the back edge turned out to be the phi itself.
  void remove_trivial_phis() {
    bool found = false;
    for (auto block = static_cast<BlockId>(f_.blocks.size()); block-- > 1;) {
      for (const Value phi : ir::phis(f_, block)) {
        if (found) rewriter_.replaced.apply(f_, phi);
        const Value sole = sole_argument(f_, phi);
        if (sole == no_value || is_constant(sole)) continue;
        rewriter_.replaced.set(phi, sole);
        found = true;
      }
    }
    if (found) rewriter_.replaced.apply_everywhere(f_);
  }

  ir::Function& f_;
  Rewriter rewriter_;
  ir::Builder& b_;
  std::vector<uint64_t> demanded_;
  WorkVector<uint8_t> inexact_;  ///< Stands for a value that it equals only in the demanded bits.
  WorkVector<Value> narrowed_;
  WorkVector<Value> phis_;  ///< Of the current block.
  bool any_inexact_ = false;
  bool entered_from_above_ = false;
  bool lost_edge_ = false;
  bool is_unfinished_ = false;
};

}  // namespace

void simplify(ir::Function& function, const ir::PassContext& context) {
  remove_dead_code(function);
  for (unsigned round = 0; round < max_rounds; ++round) {
    tidy_blocks(function, context.options.level > 0);
    const bool is_unfinished = Refolder(function, context).run();
    remove_dead_code(function);
    if (!is_unfinished) break;
  }
}

}  // namespace comber::opt

#include "opt/pack.h"

#include <algorithm>
#include <numeric>

#include "ir/match.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "isa/target.h"
#include "opt/pair_order.h"
#include "opt/rewriter.h"
#include "opt/whole_wave.h"
#include "support/error.h"

namespace comber::opt {
namespace {

constexpr uint32_t none = ~uint32_t{0};
/// For a half that is computed twice, with some of its operands.
constexpr int early_cost = 3;

/// Two values that are wanted side by side.
struct Halves {
  Value low;
  Value high;
};

struct Pair {
  Halves halves;
  bool is_kept = true;
  uint32_t uses = 0;  ///< By seeds and pairs.
  Value packed = no_value;
};

/// Two values that the search starts from.
struct Seed {
  Halves halves;
  bool saves_pack;
};

Op packed_form(Op op) {
  switch (op) {
    case Op::fadd:
    case Op::fsub: return Op::pk_fadd;
    case Op::fmul: return Op::pk_fmul;
    case Op::fma: return Op::pk_fma;
    case Op::fmin: return Op::pk_fmin;
    case Op::fmax: return Op::pk_fmax;
    case Op::fneg: return Op::pk_fneg;
    default: return op;
  }
}

bool is_arithmetic(Op op) { return packed_form(op) != op && op != Op::fneg; }

class Packer : ir::Matcher {
 public:
  Packer(ir::Function& function, const ir::PassContext& context)
      : Matcher(function),
        f_(function),
        context_(context),
        traces_(find_traces(function)),
        packs_floats_(context.target.supports(isa::Opcode::v_pk_fma_f32)),
        pairs_floats_(packs_floats_ ||
                      (context.target.has(isa::Feature::dual_issue) && context.target.wave_size == 32)) {}

  void run() {
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) find_seeds(value);
    }
    if (seeds_.empty()) return;
    pair_of_.resize(f_.insts.size(), none);
    is_searched_.resize(f_.insts.size());
    for (const Seed& seed : seeds_) want(seed.halves);
    // The list grows.
    for (size_t i = 0; i < pairs_.size(); ++i) for_each_input(pairs_[i].halves, [&](Halves input) { want(input); });
    if (pairs_.empty() || has_whole_wave_code(f_)) return;
    // Groups are judged in the order that packing them all would give. Those that are dropped keep their own.
    std::vector<ir::Block> blocks = f_.blocks;
    bring_pairs_together(f_, partners());
    drop_parted_pairs();
    const bool any = drop_costly_groups();
    f_.blocks = std::move(blocks);
    if (!any) return;
    bring_pairs_together(f_, partners());
    for (Pair& pair : pairs_) pair.is_kept &= packs_floats_ || type(pair.halves.low) == Type::b16;
    rewrite();
  }

 private:
  [[nodiscard]] std::vector<Value> partners() const {
    std::vector<Value> others(f_.insts.size(), no_value);
    for (const Pair& pair : pairs_) {
      if (!pair.is_kept) continue;
      others[pair.halves.low] = pair.halves.high;
      others[pair.halves.high] = pair.halves.low;
    }
    return others;
  }

  /// A half that something needs in an earlier block cannot come from its pair.
  void drop_parted_pairs() {
    std::vector<BlockId> first_blocks(pairs_.size(), no_block);
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      for (const Value value : f_.blocks[block].insts) {
        if (pair_of_[value] == none) continue;
        const BlockId first = std::exchange(first_blocks[pair_of_[value]], block);
        if (first != no_block && first != block) pairs_[pair_of_[value]].is_kept = false;
      }
    }
  }

  void find_seeds(Value value) {
    const auto add = [&](uint32_t first, bool saves_pack) {
      const Halves halves{arg(value, first), arg(value, first + 1)};
      if (f_[halves.low].op == f_[halves.high].op || are_alike(halves)) seeds_.push_back({halves, saves_pack});
    };
    if (is(value, Op::pack16)) add(0, true);
    if (!pairs_floats_ || !is(value, Op::concat)) return;
    for (uint32_t i = 0, dword = 0; i + 1 < f_[value].arg_count; dword += ir::dwords(type(arg(value, i++)))) {
      if (dword % 2 == 0 && type(arg(value, i)) == Type::b32) add(i, false);
    }
  }

  /// Neighbours are often computed alike as floats, with steps between that have no packed form.
  void search_below(Halves start) {
    if (!pairs_floats_) return;
    for (searched_.push_back(start); !searched_.empty();) {
      const Halves halves = searched_.back();
      searched_.pop_back();
      const ir::Inst& low = f_[halves.low];
      const ir::Inst& high = f_[halves.high];
      if (halves.low == halves.high || low.op != high.op || low.type != high.type || low.arg_count != high.arg_count ||
          is_action(low.op) || low.op == Op::extract || low.op == Op::phi || is_searched_[halves.low])
        continue;
      is_searched_[halves.low] = true;
      if (low.type == Type::b32 && is_arithmetic(low.op) && are_alike(halves)) {
        add_pair(halves);
        continue;
      }
      for (uint32_t i = 0; i < low.arg_count; ++i) searched_.push_back({arg(halves.low, i), arg(halves.high, i)});
    }
  }

  [[nodiscard]] bool are_alike(Halves halves) const {
    const ir::Inst& low = f_[halves.low];
    const ir::Inst& high = f_[halves.high];
    const bool is_half = low.type == Type::b16;
    if (halves.low == halves.high || low.type != high.type || !is(halves.low, high.op) || !is(halves.high, low.op) ||
        (!is_half && low.type != Type::b32) || is_floating(low.op))
      return false;
    if (low.op == Op::phi ? low.block != high.block : traces_[low.block] != traces_[high.block]) return false;
    if (low.op == Op::select) return is_half && arg(halves.low, 0) == arg(halves.high, 0);
    if (low.op == Op::fmin || low.op == Op::fmax) return is_half;
    if (low.op == Op::fneg) return is_half || are_alike({arg(halves.low, 0), arg(halves.high, 0)});
    return low.op == Op::phi || packed_form(low.op) != low.op;
  }

  template <typename Visit>
  void for_each_input(Halves halves, Visit visit) const {
    for (uint32_t i = is(halves.low, Op::select) ? 1 : 0; i < f_[halves.low].arg_count; ++i)
      visit(Halves{arg(halves.low, i), arg(halves.high, i)});
  }

  /// The kept pair of just these two, in this order.
  [[nodiscard]] uint32_t find(Halves halves) const {
    const uint32_t index = halves.low < pair_of_.size() ? pair_of_[halves.low] : none;
    const bool is_same =
        index != none && pairs_[index].halves.low == halves.low && pairs_[index].halves.high == halves.high;
    return is_same && pairs_[index].is_kept ? index : none;
  }

  /// An operand's modifiers can negate one half, and exchange the two.
  [[nodiscard]] Halves without_modifiers(Halves halves) const {
    if (is(halves.low, Op::fneg) != is(halves.high, Op::fneg)) {
      Value& negated = is(halves.low, Op::fneg) ? halves.low : halves.high;
      negated = arg(negated, 0);
    }
    const uint32_t index = pair_of_[halves.low];
    return index != none && index == pair_of_[halves.high] ? pairs_[index].halves : halves;
  }

  void add_pair(Halves halves) {
    if (pair_of_[halves.low] != none || pair_of_[halves.high] != none) return;
    pair_of_[halves.low] = pair_of_[halves.high] = static_cast<uint32_t>(pairs_.size());
    pairs_.push_back({halves});
  }

  void want(Halves halves) {
    halves = without_modifiers(halves);
    are_alike(halves) ? add_pair(halves) : search_below(halves);
    if (const uint32_t index = find(halves); index != none) ++pairs_[index].uses;
  }

  /// What it costs that other code reads a pair's halves. One that is read before the other is made stays as it is.
  [[nodiscard]] std::vector<int> sharing_costs() const {
    const std::vector<uint32_t> uses = count_uses(f_);
    std::vector<int> costs(pairs_.size());
    std::vector<uint8_t> halves_made(pairs_.size());
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        const uint32_t own = pair_of_[value];
        if (own != none) ++halves_made[own];
        if (own != none || is(value, Op::phi) || is(value, Op::fneg)) continue;
        for (const Value operand : function_.args(value)) {
          if (pair_of_[operand] != none && halves_made[pair_of_[operand]] == 1) costs[pair_of_[operand]] = early_cost;
        }
      }
    }
    for (uint32_t index = 0; index < pairs_.size(); ++index) {
      const Value high = pairs_[index].halves.high;
      if (type(high) == Type::b16 && uses[high] > pairs_[index].uses) ++costs[index];
    }
    return costs;
  }

  /// The register that a value is a half of, if any.
  [[nodiscard]] std::pair<Value, uint32_t> def_block_of(Value value) const {
    if (is(value, Op::fneg)) value = arg(value, 0);
    if (is(value, Op::extract)) return {arg(value, 0), aux(value) / 2};
    if (!is(value, Op::trunc16)) return {value, none};
    const Value whole = arg(value, 0);
    return {is_imm(whole, Op::lshr) && amount(whole) == 16 ? arg(whole, 0) : whole, 0};
  }

  /// How many instructions bring two values into one operand. A float can mostly be made in the right register.
  [[nodiscard]] int gathering_cost(Halves halves) const {
    if (def_block_of(halves.low) == def_block_of(halves.high)) return 0;
    if (is_floating(f_[halves.low].op) && is_floating(f_[halves.high].op)) return type(halves.low) == Type::b16 ? 0 : 1;
    const auto is_free = [&](Value value) {
      return type(value) == Type::b32 && kind(f_[value].op) == OpKind::real && pair_of_[value] == none;
    };
    return is_free(halves.low) && is_free(halves.high) ? 0 : 1;
  }

  /// Returns whether any pair is left.
  bool drop_costly_groups() {
    std::vector<uint32_t> leaders(pairs_.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto leader_of = [&](uint32_t index) {
      while (leaders[index] != index) index = leaders[index] = leaders[leaders[index]];
      return index;
    };
    const std::vector<int> sharing = sharing_costs();
    std::vector<int> gains(pairs_.size());
    std::vector<int> operations(pairs_.size());
    for (uint32_t index = 0; index < pairs_.size(); ++index) {
      if (!pairs_[index].is_kept) continue;
      const Halves halves = pairs_[index].halves;
      operations[index] = is_arithmetic(f_[halves.low].op) ? 1 : 0;
      gains[index] = operations[index] - sharing[index];
      for_each_input(halves, [&](Halves input) {
        input = without_modifiers(input);
        const uint32_t other = find(input);
        if (other == none) gains[index] -= gathering_cost(input);
        if (other != none) leaders[leader_of(other)] = leader_of(index);
      });
    }
    for (const Seed& seed : seeds_) {
      if (const uint32_t index = find(seed.halves); index != none && seed.saves_pack) ++gains[index];
    }
    for (uint32_t index = 0; index < pairs_.size(); ++index) {
      if (leader_of(index) == index) continue;
      gains[leader_of(index)] += gains[index];
      operations[leader_of(index)] += operations[index];
    }
    bool any = false;
    for (uint32_t index = 0; index < pairs_.size(); ++index) {
      pairs_[index].is_kept = pairs_[index].is_kept && gains[leader_of(index)] > 0 && operations[leader_of(index)] > 0;
      any = any || pairs_[index].is_kept;
    }
    return any;
  }

  Value operand(ir::Builder& b, Replacements& replaced, Halves halves) const {
    // A negation may stand before its operand's pair.
    const auto now = [&](Value half) {
      half = replaced(half);
      return is(half, Op::fneg) ? b.unary(Op::fneg, replaced(arg(half, 0))) : half;
    };
    const Value low = now(halves.low);
    const Value high = now(halves.high);
    if (type(low) == Type::b32) return b.concat(low, high);
    if (def_block_of(low) == def_block_of(high)) return b.pack16(low, high);
    // Poison covers a dword.
    const Value frozen = b.freeze(low);
    return b.pack16(frozen, b.freeze(high));
  }

  Value make(ir::Builder& b, Replacements& replaced, Halves halves) const {
    const Op op = f_[halves.low].op;
    ir::Node node{packed_form(op), ir::dwords_type(type(halves.low) == Type::b16 ? 1 : 2),
                  flags(halves.low) & flags(halves.high)};
    if (op == Op::select) node.args[node.arg_count++] = replaced(arg(halves.low, 0));
    for_each_input(halves, [&](Halves input) { node.args[node.arg_count++] = operand(b, replaced, input); });
    if (op == Op::fneg) return negated(b, node.args[0]);
    if (op == Op::fsub) node.args[1] = negated(b, node.args[1]);
    return b.make(node);
  }

  /// One poisoned float must not spoil the other.
  Value negated(ir::Builder& b, Value pair) const {
    if (type(pair) == Type::b32) return b.unary(Op::pk_fneg, pair);
    if (!is(pair, Op::concat)) return b.unary(Op::pk_fneg, b.freeze(pair));
    const Value low = b.unary(Op::fneg, b.low(pair));
    return b.concat(low, b.unary(Op::fneg, b.high(pair)));
  }

  /// A pair is made at the later of its halves, and stands for both from there on.
  void rewrite() {
    Rewriter rewriter(f_, context_);
    ir::Builder& b = rewriter.builder;
    std::vector<bool> has_one_half(pairs_.size());
    std::vector<uint32_t> phis;
    size_t unsplit = 0;  // The first of `phis` whose halves have yet to follow their block's last phi.
    rewriter.run([&](Value value) {
      for (; !is(value, Op::phi) && unsplit < phis.size(); ++unsplit) split(rewriter, pairs_[phis[unsplit]]);
      rewriter.replaced.apply(f_, value);
      if (is(value, Op::pack16) || is(value, Op::concat)) return b.refold(value);
      rewriter.keep(value);
      const uint32_t index = pair_of_[value];
      if (index == none || !pairs_[index].is_kept) return value;
      Pair& pair = pairs_[index];
      if (has_one_half[index] && is(value, Op::phi)) {
        pair.packed = b.phi(type(value) == Type::b16 ? Type::b32 : Type::b64);
        phis.push_back(index);
      } else if (has_one_half[index]) {
        pair.packed = make(b, rewriter.replaced, pair.halves);
        split(rewriter, pair);
      }
      has_one_half[index] = true;
      return value;
    });
    std::vector<Value> incoming;
    for (const uint32_t index : phis) {
      const Pair& pair = pairs_[index];
      incoming.clear();
      for_each_input(pair.halves, [&](Halves input) {
        b.set_block(f_.blocks[f_[pair.packed].block].preds[incoming.size()]);
        incoming.push_back(operand(b, rewriter.replaced, input));
      });
      b.set_phi_args(pair.packed, incoming);
    }
    remove_dead_code(f_);
  }

  void split(Rewriter& rewriter, const Pair& pair) const {
    ir::Builder& b = rewriter.builder;
    const bool is_half = type(pair.halves.low) == Type::b16;
    COMBER_ASSERT(f_[pair.halves.low].block == f_[pair.halves.high].block);
    rewriter.replaced.set(pair.halves.low, is_half ? b.trunc16(pair.packed) : b.low(pair.packed));
    rewriter.replaced.set(pair.halves.high, is_half ? b.trunc16(b.lshr_imm(pair.packed, 16)) : b.high(pair.packed));
  }

  ir::Function& f_;
  const ir::PassContext& context_;
  std::vector<BlockId> traces_;
  bool packs_floats_;
  bool pairs_floats_;  ///< Without a packed form, two that stand side by side can still be issued as one.
  std::vector<Seed> seeds_;
  std::vector<Pair> pairs_;
  std::vector<uint32_t> pair_of_;  ///< By value.
  std::vector<bool> is_searched_;  ///< By low half.
  std::vector<Halves> searched_;
};

}  // namespace

void pack_pairs(ir::Function& function, const ir::PassContext& context) {
  if (function.unoptimised) Packer(function, context).run();
}

}  // namespace comber::opt

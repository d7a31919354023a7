#include "opt/reduce_atomics.h"

#include <algorithm>
#include <array>

#include "ir/cfg.h"
#include "ir/match.h"
#include "ir/properties.h"
#include "isa/target.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

using ir::AtomicOp;
using ir::IntPredicate;
using ir::Intrinsic;

constexpr unsigned max_guard_distance = 4;

struct Reduction {
  AtomicOp atomic;
  Op op;
  Intrinsic over_wave;  ///< Combines the lanes' operands.
};
constexpr std::array<Reduction, 10> reductions{{
    {AtomicOp::add, Op::add, Intrinsic::wave_reduce_add},
    {AtomicOp::sub, Op::sub, Intrinsic::wave_reduce_add},
    {AtomicOp::bit_and, Op::bit_and, Intrinsic::wave_reduce_and},
    {AtomicOp::bit_or, Op::bit_or, Intrinsic::wave_reduce_or},
    {AtomicOp::bit_xor, Op::bit_xor, Intrinsic::wave_reduce_xor},
    {AtomicOp::smin, Op::smin, Intrinsic::wave_reduce_min},
    {AtomicOp::smax, Op::smax, Intrinsic::wave_reduce_max},
    {AtomicOp::umin, Op::umin, Intrinsic::wave_reduce_umin},
    {AtomicOp::umax, Op::umax, Intrinsic::wave_reduce_umax},
    {AtomicOp::fadd, Op::fadd, Intrinsic::wave_reduce_fadd},
}};

const Reduction* find_reduction(AtomicOp op) {
  const auto* found =
      std::find_if(reductions.begin(), reductions.end(), [&](const Reduction& row) { return row.atomic == op; });
  return found != reductions.end() ? found : nullptr;
}

class AtomicReduction : ir::Matcher {
 public:
  AtomicReduction(ir::Function& function, const ir::PassContext& context)
      : Matcher(function),
        f_(function),
        context_(context),
        varies_(function.insts.size()),
        uses_(count_uses(function)) {}

  void run() {
    ir::compute_dominators(f_);
    std::vector<Value> chosen;
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      for (const Value value : f_.blocks[block].insts) {
        varies_[value] = !is_fixed(value);
        if (is_reducible(value) && !is_for_one_lane(block)) chosen.push_back(value);
      }
    }
    if (chosen.empty()) return;
    auto next = chosen.begin();
    Rewriter rewriter(f_, context_);
    rewriter.run([&](Value value) {
      varies_.resize(f_.insts.size(), true);
      return next != chosen.end() && value == *next ? reduce(rewriter.builder, *next++) : rewriter.keep(value);
    });
    ir::order_blocks(f_);
  }

 private:
  [[nodiscard]] bool has_fixed_args(Value value) const {
    const std::span<const Value> args = function_.args(value);
    return std::none_of(args.begin(), args.end(), [&](Value x) { return varies_[x]; });
  }

  /// The same in every lane and in every iteration.
  [[nodiscard]] bool is_fixed(Value value) const {
    const bool is_constant_load = is(value, Op::load) && f_.memory[aux(value)].access.space == Space::constant;
    return (is_constant_load || ir::is_pure(f_, value)) && ir::uniformity(f_, value) != ir::Uniformity::divergent &&
           has_fixed_args(value);
  }

  [[nodiscard]] bool is_reducible(Value value) const {
    if (!is(value, Op::atomic)) return false;
    const ir::Memory& memory = f_.memory[aux(value)];
    const MemoryAccess& access = memory.access;
    if ((access.space != Space::global && access.space != Space::lds) || access.bytes < 4 ||
        access.has(AccessFlag::is_volatile) || find_reduction(memory.atomic) == nullptr || varies_[arg(value, 0)]) {
      return false;
    }
    if (!needs_wave_sum(value)) return true;
    // LDS takes colliding lanes faster than they could be summed.
    const bool can_sum =
        memory.atomic != AtomicOp::fadd || (access.bytes == 4 && !context_.program.functions[f_.index].changes_mode);
    return can_sum && access.space == Space::global && uses_[value] == 0;
  }

  [[nodiscard]] bool needs_wave_sum(Value atomic) const {
    return varies_[arg(atomic, 2)] || f_.memory[aux(atomic)].atomic == AtomicOp::fadd;
  }

  /// A guess, which only costs speed if wrong: a test for equality on the way here has picked one lane already.
  [[nodiscard]] bool is_for_one_lane(BlockId block) const {
    for (unsigned step = 0; step < max_guard_distance && block != 0; ++step, block = f_.blocks[block].dominator) {
      const Edges& preds = f_.blocks[block].preds;
      const Value branch = f_.terminator(preds[0]);
      if (preds.size() == 1 && is(branch, Op::branch) &&
          picks_lane(arg(branch, 0), f_.blocks[preds[0]].succs[0] == block, 2)) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool picks_lane(Value condition, bool outcome, unsigned depth) const {
    if (depth != 0 && is(condition, outcome ? Op::bit_and : Op::bit_or)) {
      return picks_lane(arg(condition, 0), outcome, depth - 1) || picks_lane(arg(condition, 1), outcome, depth - 1);
    }
    const auto wanted = static_cast<uint32_t>(outcome ? IntPredicate::eq : IntPredicate::ne);
    return is(condition, Op::icmp) && aux(condition) == wanted && counts_lanes(arg(condition, 0), 3);
  }

  [[nodiscard]] bool counts_lanes(Value value, unsigned depth) const {
    if (is(value, Op::input) || is(value, Op::intrinsic)) return varies_[value];
    if (depth == 0 || !ir::is_pure(f_, value)) return false;
    const std::span<const Value> args = function_.args(value);
    return std::any_of(args.begin(), args.end(), [&](Value x) { return counts_lanes(x, depth - 1); });
  }

  Value reduce(ir::Builder& b, Value atomic) const {
    const ir::Memory memory = f_.memory[aux(atomic)];
    const Reduction& reduction = *find_reduction(memory.atomic);
    const Op op = reduction.op;
    const Type result = type(atomic);
    const bool sums = needs_wave_sum(atomic);
    const Value operand = sums ? b.intrinsic(reduction.over_wave, result, {arg(atomic, 2), b.b32(0)}) : arg(atomic, 2);
    const bool accumulates = !sums && (op == Op::add || op == Op::sub || op == Op::bit_xor);
    const auto repeated = [&](Value count) {
      return b.mul(operand, b.zext(result, op == Op::bit_xor ? b.and_imm(count, 1) : count));
    };
    const bool is_wave64 = context_.target.wave_size == 64;
    const Value active = b.intrinsic(Intrinsic::ballot, is_wave64 ? Type::b64 : Type::b32, {b.b1(true)});
    Value rank = b.intrinsic(Intrinsic::mbcnt_lo, Type::b32, {b.low(active), b.b32(0)});
    if (is_wave64) rank = b.intrinsic(Intrinsic::mbcnt_hi, Type::b32, {b.high(active), rank});
    const Value is_first = b.icmp_imm(IntPredicate::eq, rank, 0);
    const BlockId alone = b.new_block();
    const BlockId together = b.new_block();
    b.branch(is_first, alone, together);

    b.set_block(alone);
    const Value total = accumulates ? repeated(b.convert(Op::popcount, Type::b32, active)) : operand;
    const Value done = b.memory(Op::atomic, result, std::array{arg(atomic, 0), arg(atomic, 1), total}, memory);
    b.jump(together);

    b.set_block(together);
    if (uses_[atomic] == 0) return no_value;
    const Value phi = b.phi(result);
    b.set_phi_args(phi, std::array{b.undef(result), done});
    const Value old = b.intrinsic(Intrinsic::readfirstlane, result, {phi});
    return accumulates ? b.binary(op, old, repeated(rank)) : b.select(is_first, old, b.binary(op, old, operand));
  }

  ir::Function& f_;
  const ir::PassContext& context_;
  std::vector<bool> varies_;
  std::vector<uint32_t> uses_;
};

}  // namespace

void reduce_atomics(ir::Function& function, const ir::PassContext& context) {
  const auto is_atomic = [](const ir::Memory& memory) {
    return has_all(memory.access.flags, AccessFlag::load | AccessFlag::store);
  };
  if (std::any_of(function.memory.begin(), function.memory.end(), is_atomic)) AtomicReduction(function, context).run();
}

}  // namespace comber::opt

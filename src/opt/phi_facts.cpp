#include "opt/phi_facts.h"

#include <algorithm>
#include <optional>

#include "ir/cfg.h"
#include "ir/match.h"
#include "ir/properties.h"
#include "opt/range_tests.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

using ir::IntPredicate;
using ir::KnownBits;

/// A phi of a first value and of `next`, which is the phi plus a step.
class Counter : ir::Matcher {
 public:
  Counter(const ir::Function& function, Value phi, unsigned back)
      : Matcher(function),
        phi_(phi),
        first_(arg(phi, 1 - back)),
        next_(arg(phi, back)),
        step_(arg(next_, arg(next_, 0) == phi ? 1 : 0)),
        latch_(function.blocks[function[phi].block].preds[back]) {}

  [[nodiscard]] KnownBits facts() const {
    KnownBits result = ir::known_counter(known(first_), known(step_), flags(next_), width(phi_));
    const bool rises = has_any(flags(next_), Flag::nsw) && non_negative(first_) && non_negative(step_);
    if (const std::optional<uint64_t> limit = largest_next(rises)) {
      result = both(result, ir::known_range(0, std::max(*limit, most(first_)), width(phi_)));
    }
    return result;
  }

 private:
  /// A bound on the values that go round the back edge, from the latch's test.
  [[nodiscard]] std::optional<uint64_t> largest_next(bool rises) const {
    const Value branch = function_.terminator(latch_);
    if (function_[branch].op != Op::branch || latch_ < function_[phi_].block || !is(arg(branch, 0), Op::icmp))
      return std::nullopt;
    const Value test = arg(branch, 0);
    const Value bound = arg(test, 1);
    auto stays = static_cast<IntPredicate>(aux(test));
    if (function_.blocks[latch_].succs[0] != function_[phi_].block) stays = inverse(stays);
    const bool is_below = stays == IntPredicate::ult || (stays == IntPredicate::slt && rises);
    if (most(bound) == 0 || !non_negative(bound)) return std::nullopt;
    if (arg(test, 0) == phi_ && is_below && non_negative(step_)) return most(bound) - 1 + most(step_);
    if (arg(test, 0) != next_) return std::nullopt;
    const bool meets_bound = stays == IntPredicate::ne && is_constant(first_) && is_constant(step_) &&
                             is_constant(bound) && bits(first_) < bits(bound) && bits(step_) != 0 &&
                             (bits(bound) - bits(first_)) % bits(step_) == 0;
    return is_below || meets_bound ? std::optional(most(bound) - 1) : std::nullopt;
  }

  Value phi_;
  Value first_;
  Value next_;
  Value step_;
  BlockId latch_;
};

}  // namespace

KnownBits known_bits_of_phi(const ir::Function& function, Value phi) {
  const ir::Matcher m(function);
  const std::span<const Value> args = function.args(phi);
  KnownBits result = m.known(args[0]);
  for (const Value arg : args) result = either(result, m.known(arg));
  if (args.size() != 2) return result;
  for (unsigned back = 0; back < 2; ++back) {
    const Value next = args[back];
    if (m.is(next, Op::add) && (m.arg(next, 0) == phi || m.arg(next, 1) == phi)) {
      return both(result, Counter(function, phi, back).facts());
    }
  }
  return result;
}

Value equal_phi_of_select(const ir::Function& function, Value select) {
  for (unsigned side = 0; side < 2; ++side) {
    const Value phi = function.arg(select, 1 + side);
    if (function[phi].op != Op::phi || function[phi].arg_count != 2) continue;
    const BlockId join = function[phi].block;
    const ir::Block& fork = function.blocks[function.blocks[join].dominator];
    if (fork.succs.size() != 2) continue;
    // Where the lanes come from for which the select takes its other operand.
    const ir::Block& arm = function.blocks[fork.succs[1 - side]];
    const bool is_direct = fork.succs[1 - side] == join;
    if (!is_direct && (arm.preds.size() != 1 || arm.succs.size() != 1 || arm.succs[0] != join)) continue;
    const BlockId from = is_direct ? function.blocks[join].dominator : fork.succs[1 - side];
    const Value other = function.arg(select, 2 - side);
    if (ir::is_loop_header(function, join) || function.arg(phi, ir::pred_index(function, join, from)) != other)
      continue;
    const Value guard = function.arg(fork.insts.back(), 0);
    const Value choice = function.arg(select, 0);
    if (implies(ir::Matcher(function), side == 0 ? guard : choice, side == 0 ? choice : guard)) return phi;
  }
  return no_value;
}

}  // namespace comber::opt

#include "opt/join_ranges.h"

#include "opt/range_tests.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

using ir::IntPredicate;

class RangeJoiner : ir::Matcher {
 public:
  explicit RangeJoiner(ir::Builder& builder) : Matcher(builder.function()), b_(builder) {}

  /// Returns no_value if no two tests join.
  Value join(Value condition) {
    op_ = function_[condition].op;
    std::array sides{arg(condition, 0), arg(condition, 1)};
    bool any = false;
    for (unsigned round = 0; round < 1U << condition_levels && join_two(sides); ++round) any = true;
    return any ? b_.binary(op_, sides[0], sides[1]) : no_value;
  }

 private:
  /// Each side's own tests are joined already.
  bool join_two(std::array<Value, 2>& sides) {
    for (unsigned side = 0; side < 2; ++side) {
      tests_[side].clear();
      for_each_term(*this, op_, sides[side], [&](Value term) {
        std::optional<RangeTest> test = range_test(*this, term);
        if (test && op_ == Op::bit_or) test->range = test->range.complement();
        if (test) tests_[side].push_back(*test);
      });
    }
    for (const RangeTest& left : tests_[0]) {
      for (const RangeTest& right : tests_[1]) {
        const auto both = left.subject == right.subject ? intersection(left.range, right.range) : std::nullopt;
        if (!both) continue;
        const unsigned kept = *both == right.range ? 1 : 0;
        const RangeTest& test = kept == 1 ? right : left;
        // A sum may be poison where the other test decided the condition.
        const bool is_exact = *both == test.range && arg(test.comparison, 0) == test.subject;
        const Value joined = is_exact ? test.comparison : compare(test.subject, *both);
        sides[kept] = replace(sides[kept], condition_levels, test.comparison, joined);
        sides[1 - kept] = replace(sides[1 - kept], condition_levels, (kept == 1 ? left : right).comparison,
                                  b_.b1(op_ == Op::bit_and));
        return true;
      }
    }
    return false;
  }

  Value replace(Value term, unsigned levels, Value old, Value now) {
    if (term == old) return now;
    if (!is(term, op_) || levels == 0) return term;
    const Value left = replace(arg(term, 0), levels - 1, old, now);
    const Value right = replace(arg(term, 1), levels - 1, old, now);
    return left == arg(term, 0) && right == arg(term, 1) ? term : b_.binary(op_, left, right);
  }

  Value compare(Value subject, Range range) {
    const Value inside = is_inside(subject, range);
    return op_ == Op::bit_and ? inside : b_.bit_not(inside);
  }

  Value is_inside(Value subject, Range range) {
    const uint64_t least = range.mask / 2 + 1;
    if (range.count == 0) return b_.b1(false);
    if (range.count == 1) return b_.icmp_imm(IntPredicate::eq, subject, range.first);
    if (range.first == least) return b_.icmp_imm(IntPredicate::slt, subject, range.end());
    if (range.end() == least) return b_.icmp_imm(IntPredicate::sge, subject, range.first);
    if (range.end() == 0) return b_.icmp_imm(IntPredicate::uge, subject, range.first);
    return b_.icmp_imm(IntPredicate::ult, b_.add_imm(subject, 0 - range.first), range.count);
  }

  ir::Builder& b_;
  Op op_ = Op::bit_and;
  std::array<WorkVector<RangeTest>, 2> tests_;  ///< By side; each range holds what does not decide the condition.
};

}  // namespace

void join_ranges(ir::Function& function, const ir::PassContext& context) {
  const auto is_condition = [&](Value value) {
    return function[value].type == Type::b1 && (function[value].op == Op::bit_and || function[value].op == Op::bit_or);
  };
  if (!function.unoptimised || !any_instruction(function, is_condition)) return;
  Rewriter rewriter(function, context);
  RangeJoiner joiner(rewriter.builder);
  rewriter.run([&](Value value) {
    const Value joined = is_condition(value) ? joiner.join(value) : no_value;
    return joined != no_value ? joined : rewriter.keep(value);
  });
}

}  // namespace comber::opt

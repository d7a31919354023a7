#pragma once

#include <optional>

#include "ir/match.h"

// Comparisons with a constant, as ranges of numbers.
namespace comber::opt {

/// `count` numbers from `first` on, which wrap at `mask`. It never holds them all.
struct Range {
  uint64_t first;
  uint64_t count;
  uint64_t mask;

  [[nodiscard]] uint64_t end() const { return (first + count) & mask; }
  [[nodiscard]] bool holds(uint64_t number) const { return ((number - first) & mask) < count; }
  [[nodiscard]] Range complement() const { return {end(), (0 - count) & mask, mask}; }
  bool operator==(const Range&) const = default;
};

/// Nothing if it may have two pieces.
std::optional<Range> intersection(Range a, Range b);

/// Where the comparison is not poison, it says whether the subject lies in the range.
struct RangeTest {
  ir::Value comparison;
  ir::Value subject;
  Range range;
};

/// It looks through constants that are added to the subject.
std::optional<RangeTest> range_test(const ir::Matcher& matcher, ir::Value comparison);

/// How far into a tree of `and` or `or` its terms are sought.
inline constexpr unsigned condition_levels = 3;

template <typename Visit>
void for_each_term(const ir::Matcher& matcher, ir::Op op, ir::Value condition, Visit visit,
                   unsigned levels = condition_levels) {
  if (levels == 0 || !matcher.is(condition, op)) return visit(condition);
  for (const unsigned side : {0, 1}) for_each_term(matcher, op, matcher.arg(condition, side), visit, levels - 1);
}

/// Whether `conclusion` cannot be false where `premise` is true.
bool implies(const ir::Matcher& matcher, ir::Value premise, ir::Value conclusion);

}  // namespace comber::opt

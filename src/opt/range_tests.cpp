#include "opt/range_tests.h"

#include <algorithm>

#include "ir/properties.h"
#include "opt/linear_form.h"

namespace comber::opt {
namespace {

using ir::IntPredicate;

/// The numbers that stand in that relation to `limit`. It is empty also if all do.
Range range_of(IntPredicate predicate, uint64_t limit, uint64_t mask) {
  const uint64_t least = is_signed(predicate) ? mask / 2 + 1 : 0;
  const auto between = [&](uint64_t first, uint64_t end) { return Range{first & mask, (end - first) & mask, mask}; };
  switch (predicate) {
    case IntPredicate::eq: return between(limit, limit + 1);
    case IntPredicate::ne: return between(limit + 1, limit);
    case IntPredicate::ult:
    case IntPredicate::slt: return between(least, limit);
    case IntPredicate::ule:
    case IntPredicate::sle: return between(least, limit + 1);
    case IntPredicate::ugt:
    case IntPredicate::sgt: return between(limit + 1, least);
    default: return between(limit, least);
  }
}

}  // namespace

std::optional<Range> intersection(Range a, Range b) {
  if (a.first != b.first && a.holds(b.first) && b.holds(a.first)) return std::nullopt;
  if (b.holds(a.first)) std::swap(a, b);
  const uint64_t count = a.holds(b.first) ? std::min(b.count, (a.end() - b.first) & a.mask) : 0;
  return Range{b.first, count, a.mask};
}

std::optional<RangeTest> range_test(const ir::Matcher& m, Value comparison) {
  if (!m.is_imm(comparison, Op::icmp)) return std::nullopt;
  Value subject = m.arg(comparison, 0);
  Range range =
      range_of(static_cast<IntPredicate>(m.aux(comparison)), m.immediate(comparison), ir::type_mask(m.type(subject)));
  if (range.count == 0) return std::nullopt;
  // A sum may have its low bits put in afterwards.
  for (unsigned step = 0; step < 2 && is_sum(m, subject, Extension::none) && m.is_constant(m.arg(subject, 1)); ++step) {
    range.first = (range.first - m.immediate(subject)) & range.mask;
    subject = m.arg(subject, 0);
  }
  if (m.is(subject, Op::extract) && m.aux(subject) == 1 && m.type(m.arg(subject, 0)) == Type::b64)
    return RangeTest{comparison, m.arg(subject, 0), {range.first << 32, range.count << 32, UINT64_MAX}};
  return RangeTest{comparison, subject, range};
}

bool implies(const ir::Matcher& m, Value premise, Value conclusion) {
  if (premise == conclusion) return true;
  bool all = true;
  for_each_term(m, Op::bit_and, conclusion, [&](Value wanted) {
    if (!all) return;
    const std::optional<RangeTest> wide = range_test(m, wanted);
    all = false;
    for_each_term(m, Op::bit_and, premise, [&](Value given) {
      const std::optional<RangeTest> narrow = wide ? range_test(m, given) : std::nullopt;
      all |= given == wanted ||
             (narrow && narrow->subject == wide->subject && intersection(narrow->range, wide->range) == narrow->range);
    });
  });
  return all;
}

}  // namespace comber::opt

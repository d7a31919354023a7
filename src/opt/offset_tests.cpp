#include "opt/offset_tests.h"

#include <algorithm>

#include "ir/properties.h"
#include "opt/linear_form.h"

namespace comber::opt {

std::optional<OffsetTests::Parts> OffsetTests::parts_of(Value test) const {
  const auto predicate = static_cast<ir::IntPredicate>(aux(test));
  if (predicate <= ir::IntPredicate::ne || type(arg(test, 0)) != Type::b32) return std::nullopt;
  const Extension extension = is_signed(predicate) ? Extension::sign : Extension::zero;
  const auto adds_constant = [&](Value x) { return is_sum(*this, x, extension) && is_constant(arg(x, 1)); };
  for (unsigned side = 0; side < 2; ++side) {
    const Value sum = arg(test, side);
    const Value bound = arg(test, 1 - side);
    if (!divergent(sum) || !uses_.is_sole(sum)) continue;
    if (adds_constant(sum)) return Parts{arg(sum, 0), no_value, bound};
    if (!is(sum, Op::bit_or) || !is_sum(*this, sum, extension)) continue;
    for (unsigned part = 0; part < 2; ++part) {
      const Value inner = arg(sum, part);
      if (is(inner, Op::bit_or) && adds_constant(inner)) return Parts{arg(inner, 0), arg(sum, 1 - part), bound};
    }
  }
  return std::nullopt;
}

void OffsetTests::note(Value test) {
  if (const std::optional<Parts> parts = parts_of(test)) tests_.push_back(*parts);
}

void OffsetTests::sort() { std::ranges::sort(tests_); }

bool OffsetTests::has_sibling(Value test) const {
  const std::optional<Parts> parts = empty() ? std::nullopt : parts_of(test);
  return parts && std::ranges::equal_range(tests_, *parts).size() > 1;
}

}  // namespace comber::opt

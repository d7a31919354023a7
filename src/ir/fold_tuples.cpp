// Folds for tuples, whose many lengths no rule can list.
#include <algorithm>
#include <array>

#include "ir/fold.h"
#include "ir/match.h"

namespace comber::ir {
namespace {

/// The tuple that `parts` were cut from, if they are consecutive pieces of one.
Value rejoin(Builder& builder, Type type, std::span<const Value> parts) {
  const Matcher m(builder.function());
  if (!m.is(parts[0], Op::extract)) return no_value;
  const Value source = m.arg(parts[0], 0);
  unsigned next = m.aux(parts[0]);
  for (const Value part : parts) {
    if (!m.is(part, Op::extract) || m.arg(part, 0) != source || m.aux(part) != next) return no_value;
    next += dwords(m.type(part));
  }
  return builder.extract(type, source, m.aux(parts[0]));
}

/// The concatenation with each run of pieces that make up a whole tuple replaced by it; no_value if there is no such
/// run.
Value join_runs(Builder& builder, std::span<const Value> parts) {
  const Matcher m(builder.function());
  std::array<Value, 32> joined{};
  size_t count = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    joined[count++] = parts[i];
    if (!m.is(parts[i], Op::extract) || m.aux(parts[i]) != 0) continue;
    const Value source = m.arg(parts[i], 0);
    size_t end = i;
    unsigned next = 0;
    for (; end < parts.size() && m.is(parts[end], Op::extract) && m.arg(parts[end], 0) == source &&
           m.aux(parts[end]) == next;
         ++end) {
      next += dwords(m.type(parts[end]));
    }
    if (next != dwords(m.type(source))) continue;
    joined[count - 1] = source;
    i = end - 1;
  }
  return count == parts.size() ? no_value : builder.concat(std::span(joined.data(), count));
}

}  // namespace

Value fold_concat(Builder& builder, Type type, std::span<const Value> parts) {
  if (parts.size() == 1) return parts[0];
  const Matcher m(builder.function());
  if (std::all_of(parts.begin(), parts.end(), [&](Value part) { return m.is(part, Op::undef); })) {
    return builder.undef(type);
  }
  const Value whole = rejoin(builder, type, parts);
  if (whole != no_value) return whole;
  if (type != Type::b64) return join_runs(builder, parts);
  return fold(builder, {Op::concat, type, Flag::none, 0, 2, {parts[0], parts[1]}});
}

Value fold_extract(Builder& builder, const Node& node) {
  const Matcher m(builder.function());
  const Value whole = node.args[0];
  if (m.is(whole, Op::undef)) return builder.undef(node.type);
  if (m.is(whole, Op::extract)) return builder.extract(node.type, m.arg(whole, 0), m.aux(whole) + node.aux);
  if (!m.is(whole, Op::concat)) return no_value;
  std::array<Value, 32> pieces{};
  unsigned count = 0;
  const unsigned end = node.aux + dwords(node.type);
  for (unsigned i = 0, start = 0; start < end; ++i) {
    const Value part = m.arg(whole, i);
    const unsigned stop = start + dwords(m.type(part));
    const unsigned first = std::max(start, node.aux);
    if (stop > first) pieces[count++] = builder.extract(dwords_type(std::min(stop, end) - first), part, first - start);
    start = stop;
  }
  return count == 1 ? pieces[0] : builder.concat(std::span(pieces.data(), count));
}

}  // namespace comber::ir

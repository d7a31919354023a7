// Rules for operations that only move bits between values.
#include <algorithm>
#include <array>

#include "ir/fold.h"
#include "ir/fold_rules.h"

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

Value fold_pair(Builder& builder, Value low, Value high) {
  const Matcher m(builder.function());
  if (m.is_constant(low) && m.is_constant(high)) return builder.b64(m.bits(low) | m.bits(high) << 32);
  if (m.equals(high, 0)) return builder.zext(Type::b64, low);
  if (m.is_imm(high, Op::ashr) && m.amount(high) == 31 && m.arg(high, 0) == low) return builder.sext(Type::b64, low);
  return no_value;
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
  return type == Type::b64 ? fold_pair(builder, parts[0], parts[1]) : join_runs(builder, parts);
}

Value Folder::extract() {
  if (node_.type == type(x_)) return x_;
  if (is(x_, Op::undef)) return b_.undef(node_.type);
  if (is(x_, Op::extract)) return b_.extract(node_.type, arg(x_, 0), aux(x_) + node_.aux);
  if (!is(x_, Op::concat)) return type(x_) == Type::b64 ? extract_half() : no_value;
  std::array<Value, 32> pieces{};
  unsigned count = 0;
  const unsigned end = node_.aux + dwords(node_.type);
  for (unsigned i = 0, start = 0; start < end; ++i) {
    const Value part = arg(x_, i);
    const unsigned stop = start + dwords(type(part));
    const unsigned first = std::max(start, node_.aux);
    if (stop > first) pieces[count++] = b_.extract(dwords_type(std::min(stop, end) - first), part, first - start);
    start = stop;
  }
  return count == 1 ? pieces[0] : b_.concat(std::span(pieces.data(), count));
}

Value Folder::extract_half() {
  const bool is_high = node_.aux != 0;
  if (is(x_, Op::zext)) return is_high ? constant(0) : arg(x_, 0);
  if (is(x_, Op::sext)) return is_high ? b_.ashr_imm(arg(x_, 0), 31) : arg(x_, 0);
  const Op op = function_[x_].op;
  if (!has_trait(op, Trait::shift) || !is_imm(x_, op) || amount(x_) == 0 || amount(x_) >= 32) return no_value;
  const Value source = arg(x_, 0);
  const unsigned count = amount(x_);
  if (is_high != (op == Op::shl)) return b_.binary(op, b_.extract(Type::b32, source, node_.aux), b_.b32(count));
  return b_.ternary(Op::fshr, b_.high(source), b_.low(source), b_.b32(op == Op::shl ? 32 - count : count));
}

Value Folder::extend() {
  if (node_.type == type(x_)) return x_;
  if (is(x_, Op::undef)) return constant(0);
  if (node_.op == Op::sext && non_negative(x_)) return b_.zext(node_.type, x_);
  if (is(x_, Op::trunc16)) {
    const Value source = arg(x_, 0);
    return node_.op == Op::zext ? b_.and_imm(source, 0xffff) : b_.ternary(Op::sbfe, source, b_.b32(0), b_.b32(16));
  }
  return no_value;
}

Value Folder::trunc16() {
  if (is(x_, Op::undef)) return b_.undef(Type::b16);
  if (is(x_, Op::pack16) || is_extension(x_, Op::zext, Type::b16) || is_extension(x_, Op::sext, Type::b16)) {
    return arg(x_, 0);
  }
  if (is_imm(x_, Op::bit_and) && (~immediate(x_) & 0xffff) == 0) return b_.trunc16(arg(x_, 0));
  if (is_imm(x_, Op::ashr) && amount(x_) <= 16) return b_.trunc16(b_.lshr_imm(arg(x_, 0), amount(x_)));
  if (is(x_, Op::bit_or)) {
    if ((most(arg(x_, 1)) & 0xffff) == 0) return b_.trunc16(arg(x_, 0));
    if ((most(arg(x_, 0)) & 0xffff) == 0) return b_.trunc16(arg(x_, 1));
  }
  return no_value;
}

Value Folder::pack16() {
  if (equals(y_, 0)) return b_.zext(Type::b32, x_);
  if (is(y_, Op::undef)) return is(x_, Op::trunc16) ? arg(x_, 0) : is(x_, Op::undef) ? b_.undef(Type::b32) : no_value;
  if (!is(y_, Op::trunc16)) return no_value;
  const Value upper = arg(y_, 0);
  if (!is_imm(upper, Op::lshr) || amount(upper) != 16) return no_value;
  const Value whole = arg(upper, 0);
  if (is(x_, Op::undef) || (is(x_, Op::trunc16) && arg(x_, 0) == whole)) return whole;
  return equals(x_, 0) ? b_.and_imm(whole, 0xffff0000) : no_value;
}

}  // namespace comber::ir

#include "opt/peel.h"

#include <algorithm>

#include "opt/linear_form.h"

namespace comber::opt {
namespace {

constexpr unsigned max_peel_depth = 6;

class Peeler : ir::Matcher {
 public:
  Peeler(ir::Builder& builder, std::span<const uint32_t> uses)
      : Matcher(builder.function()), b_(builder), uses_(uses) {}

  /// Takes constants out of a sum, rebuilding only instructions that nothing else uses.
  Peeled peel(Value value, Extension extension, unsigned depth) {
    const Peeled unchanged{value, 0};
    if (is_constant(value))
      return {b_.constant(type(value), 0), static_cast<int64_t>(extended_constant(*this, value, extension))};
    const Op op = function_[value].op;
    if ((kind(op) != OpKind::integer && !has_trait(op, Trait::extension)) || !is(value, op) || depth > max_peel_depth)
      return unchanged;
    const Value x = arg(value, 0);
    const bool is_shared = depth != 0 && (value >= uses_.size() || uses_[value] > 1);
    if (op == Op::zext || op == Op::sext) {
      if (is_shared || type(x) != Type::b32) return unchanged;
      const bool is_signed = op == Op::sext || (non_negative(x) && !has_any(flags(x), Flag::nuw));
      const Peeled inner = peel(x, is_signed ? Extension::sign : Extension::zero, depth + 1);
      if (inner.constant == 0 || (op == Op::zext && is_signed && !non_negative(inner.rest))) return unchanged;
      return {b_.convert(op, Type::b64, inner.rest), inner.constant};
    }
    if (function_[value].arg_count != 2) return unchanged;
    const Value y = arg(value, 1);
    if (op == Op::bit_xor && is_constant(y) && extension == Extension::none && !is_shared && bits(y) >> 30 == 0) {
      return {b_.bit_xor(x, b_.constant(type(x), bits(y) & most(x))), static_cast<int64_t>(bits(y) & ~most(x))};
    }
    if (is_sum(*this, value, extension))
      return is_shared && depth > 1 ? unchanged : peel_sum(value, extension, depth, is_shared);
    if (is_shared || (op != Op::shl && op != Op::mul) || !is_constant(y) || extension != Extension::none)
      return unchanged;
    const Peeled inner = peel(x, extension, depth + 1);
    const uint64_t scaled = inner.constant * (op == Op::shl ? uint64_t{1} << amount(value) : bits(y));
    return inner.constant == 0 ? unchanged : Peeled{b_.binary(op, inner.rest, y), sign_extend(scaled, width(value))};
  }

 private:
  Peeled peel_sum(Value sum, Extension extension, unsigned depth, bool is_shared) {
    const Value x = arg(sum, 0);
    const Value y = arg(sum, 1);
    if (is_constant(y)) {
      // Reading a counter after its step would keep both values alive.
      const bool is_step = is(x, Op::phi) && std::count(function_.args(x).begin(), function_.args(x).end(), sum) != 0;
      if (is_step) return {sum, 0};
      // What lies under a shared sum is shared too; the sum itself may well be dead once its users have been here.
      const Peeled inner = is_shared ? Peeled{x, 0} : peel(x, extension, depth == 0 ? 1 : depth + 1);
      return {inner.rest, static_cast<int64_t>(inner.constant + extended_constant(*this, y, extension))};
    }
    if (is_shared || extension != Extension::none) return {sum, 0};
    const Peeled left = peel(x, extension, depth + 1);
    const Peeled right = peel(y, extension, depth + 1);
    const auto total = static_cast<int64_t>(static_cast<uint64_t>(left.constant) + right.constant);
    return left.constant == 0 && right.constant == 0 ? Peeled{sum, 0} : Peeled{b_.add(left.rest, right.rest), total};
  }

  ir::Builder& b_;
  std::span<const uint32_t> uses_;
};

}  // namespace

Peeled peel_constant(ir::Builder& builder, std::span<const uint32_t> uses, Value address) {
  return Peeler(builder, uses).peel(address, Extension::none, 0);
}

}  // namespace comber::opt

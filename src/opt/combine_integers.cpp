// The rules of `combine` for integer arithmetic.
#include <algorithm>

#include "opt/combiner.h"

namespace comber::opt {

/// The block and the factors of a divergent product of two unsigned dwords, then whether it gives the upper half.
std::optional<Combiner::Product> Combiner::product_of(Value value) const {
  if (!divergent(value)) return std::nullopt;
  const auto narrow = [&](Value x) { return type(x) == Type::b64 && is(x, Op::zext) ? arg(x, 0) : x; };
  const Value x = narrow(arg(value, 0));
  const Value y = narrow(arg(value, 1));
  if (type(x) != Type::b32 || !fits_u32(y) || (type(y) != Type::b32 && !is_constant(y))) return std::nullopt;
  if ((most(x) | most(y)) >> 24 == 0) return std::nullopt;
  const bool is_high = type(value) == Type::b64 || is(value, Op::umul_high);
  if (is_constant(y)) return Product{f_[value].block, x, no_value, static_cast<uint32_t>(bits(y)), is_high ? 1U : 0U};
  return Product{f_[value].block, std::min(x, y), std::max(x, y), 0, is_high ? 1U : 0U};
}

void Combiner::note_product(Value value) {
  if (const std::optional<Product> product = product_of(value)) products_.push_back(*product);
}

/// One multiplication gives both halves of a product.
Value Combiner::half_of_product(Value value) {
  std::optional<Product> other = product_of(value);
  if (!other) return no_value;
  other->back() ^= 1;
  if (!std::binary_search(products_.begin(), products_.end(), *other)) return no_value;
  const auto [block, x, y, number, other_is_high] = *other;
  const Value left = b_.zext(Type::b64, x);
  const Value whole = b_.mul(left, y == no_value ? b_.b64(number) : b_.zext(Type::b64, y));
  return type(value) == Type::b64 ? whole : b_.extract(Type::b32, whole, 1 - other_is_high);
}

/// `(a op u) op v` becomes `a op (u op v)` if that moves work to the scalar unit.
Value Combiner::reassociate(Value value) {
  const Op op = f_[value].op;
  if (type(value) != Type::b32 || !divergent(value)) return no_value;
  const unsigned side = divergent(arg(value, 0)) ? 0 : 1;
  const Value inner = arg(value, side);
  const Value outer = arg(value, 1 - side);
  if (divergent(outer) || !is(inner, op) || !is_sole_use(inner) || f_[inner].block != b_.block()) return no_value;
  const unsigned varying = divergent(arg(inner, 0)) ? 0 : 1;
  if (divergent(arg(inner, 1 - varying))) return no_value;
  const Value uniform = b_.binary(op, arg(inner, 1 - varying), outer);
  return b_.binary(op, arg(inner, varying), uniform);
}

}  // namespace comber::opt

#include "opt/shared_products.h"

#include <algorithm>

namespace comber::opt {

/// The block and the factors of a divergent product of two unsigned dwords, then whether it gives the upper half.
std::optional<SharedProducts::Product> SharedProducts::product_of(Value value) const {
  if (!divergent(value)) return std::nullopt;
  const auto narrow = [&](Value x) { return type(x) == Type::b64 && is(x, Op::zext) ? arg(x, 0) : x; };
  const Value x = narrow(arg(value, 0));
  const Value y = narrow(arg(value, 1));
  if (type(x) != Type::b32 || !fits_u32(y) || (type(y) != Type::b32 && !is_constant(y))) return std::nullopt;
  if (fits_u24(x) && fits_u24(y)) return std::nullopt;
  const bool is_high = type(value) == Type::b64 || is(value, Op::umul_high);
  if (is_constant(y))
    return Product{function_[value].block, x, no_value, static_cast<uint32_t>(bits(y)), is_high ? 1U : 0U};
  return Product{function_[value].block, std::min(x, y), std::max(x, y), 0, is_high ? 1U : 0U};
}

void SharedProducts::note(Value value) {
  if (const std::optional<Product> product = product_of(value)) products_.push_back(*product);
}

void SharedProducts::sort() { std::ranges::sort(products_); }

Value SharedProducts::rewrite(ir::Builder& b, Value value) const {
  std::optional<Product> other = product_of(value);
  if (!other) return no_value;
  other->back() ^= 1;
  if (!std::binary_search(products_.begin(), products_.end(), *other)) return no_value;
  const auto [block, x, y, number, other_is_high] = *other;
  const Value left = b.zext(Type::b64, x);
  const Value whole = b.mul(left, y == no_value ? b.b64(number) : b.zext(Type::b64, y));
  return type(value) == Type::b64 ? whole : b.extract(Type::b32, whole, 1 - other_is_high);
}

}  // namespace comber::opt

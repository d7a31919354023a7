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
  if (fits_u24(x) && fits_u24(y)) return std::nullopt;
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

/// A narrow load extends its sign for nothing.
Value Combiner::extend_in_load(Value field) {
  const Value load = arg(field, 0);
  if (!is(load, Op::load) || !is_sole_use(load) || !equals(arg(field, 1), 0)) return no_value;
  ir::Memory& memory = f_.memory[aux(load)];
  if (memory.access.bytes >= 4 || memory.access.is_atomic() || !equals(arg(field, 2), memory.access.bytes * 8ULL))
    return no_value;
  memory.sign_extend = true;
  f_.known[load] = known(field);
  return load;
}

/// Whether a b32 product takes the full multiplier, which gives 64 bits in the same time, and cannot overflow.
bool Combiner::is_slow_signed_product(Value value) const {
  if (!is(value, Op::mul) || !divergent(value) || !f_[value].has(Flag::nsw) || !is_sole_use(value) ||
      f_[value].block != b_.block()) {
    return false;
  }
  const Value x = arg(value, 0);
  const Value y = arg(value, 1);
  return !is_constant(y) && !(fits_u24(x) && fits_u24(y)) && std::min(known(x).sign_bits, known(y).sign_bits) <= 8;
}

Value Combiner::wide_product(Value product) {
  const Value left = b_.sext(Type::b64, arg(product, 0));
  return b_.mul(left, b_.sext(Type::b64, arg(product, 1)));
}

/// The extension of `x * y + z` is one multiply-add.
Value Combiner::widen_product(Value extension) {
  const Value sum = arg(extension, 0);
  if (type(sum) != Type::b32 || !is(sum, Op::add) || !f_[sum].has(Flag::nsw) || !is_sole_use(sum)) return no_value;
  for (unsigned side = 0; side < 2; ++side) {
    if (!is_slow_signed_product(arg(sum, side))) continue;
    const Value product = wide_product(arg(sum, side));
    return b_.add(product, b_.sext(Type::b64, arg(sum, 1 - side)));
  }
  return no_value;
}

/// `p + (x * y << k) + (z << k)` becomes `p + (x * y + z << k)`.
Value Combiner::join_indices(Value address) {
  const Value row = arg(address, 0);
  const Value second = arg(address, 1);
  if (!is(row, Op::add) || !is_sole_use(row) || !is_imm(second, Op::shl)) return no_value;
  const Value first = arg(row, 1);
  if (!is_imm(first, Op::shl) || amount(first) != amount(second) || !is_sole_use(first)) return no_value;
  const Value index = arg(first, 0);
  if (!is(index, Op::sext) || !is_sole_use(index) || !is_slow_signed_product(arg(index, 0))) return no_value;
  const Value sum = b_.add(wide_product(arg(index, 0)), arg(second, 0));
  return b_.add(arg(row, 0), b_.shl_imm(sum, amount(first)));
}

}  // namespace comber::opt

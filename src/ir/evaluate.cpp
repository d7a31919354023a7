#include "ir/evaluate.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/formulas.h"
#include "ir/known_bits.h"
#include "support/error.h"

namespace comber::ir {
namespace {

double half_to_real(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const uint64_t fraction = bits & 0x3ff;
  const uint64_t sign = (bits >> 15 & 1) << 63;
  if (exponent == 31) return std::bit_cast<double>(sign | uint64_t{0x7ff} << 52 | fraction << 42);
  const double size = std::ldexp(static_cast<double>(exponent == 0 ? fraction * 2 : fraction + 0x400), exponent - 25);
  return sign != 0 ? -size : size;
}

uint64_t half_from_real(double value) {
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | 0x7e00 | (std::bit_cast<uint64_t>(value) >> 42 & 0x3ff);
  const double size = std::fabs(value);
  if (size >= 65520) return sign | 0x7c00;
  const int exponent = size == 0 ? -14 : std::max(std::ilogb(size), -14);
  const auto units = static_cast<uint64_t>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  return sign | ((static_cast<uint64_t>(exponent + 14) << 10) + units);
}

FloatUnit unit_for(const Calculation& c) {
  FloatMode mode = c.mode;
  if (has_any(c.flags, Flag::needs_denormals)) mode.denormals_f32 = 3;
  if (c.op == Op::div_fmas) {
    mode.denormals_f32 |= 1;
    mode.denormals_f16_f64 |= 1;
  }
  return {bit_width(c.arg_type), bit_width(c.type), mode, c.rounding};
}

/// Applies `op` to the lower halves and to the upper ones.
uint64_t each_half(Calculation c, Op op) {
  const unsigned half = bit_width(c.type) / 2;
  const std::array<uint64_t, 4> args = c.args;
  c.op = op;
  c.type = c.arg_type = half == 16 ? Type::b16 : Type::b32;
  uint64_t result = 0;
  for (const unsigned shift : {0U, half}) {
    for (unsigned i = 0; i < args.size(); ++i) c.args[i] = args[i] >> shift & low_mask(half);
    result |= evaluate(c).value().bits << shift;
  }
  return result;
}

}  // namespace

#include "ir/apply_formula.inc"

namespace {

uint8_t inherited_poison(const Calculation& c, uint8_t all) {
  const auto [first, second, third, fourth] = c.poison;
  const uint8_t if_any = (first | second | third | fourth) != 0 ? all : 0;
  switch (info(c.op).poison) {
    case PoisonRule::never: return 0;
    case PoisonRule::decided: {
      const uint64_t deciding = c.op == Op::bit_or ? 1 : 0;
      const bool decides = (first == 0 && c.args[0] == deciding) || (second == 0 && c.args[1] == deciding);
      return c.type == Type::b1 && decides ? 0 : if_any;
    }
    case PoisonRule::moves:
      if (c.op == Op::select) return first != 0 ? all : c.args[0] != 0 ? second : third;
      return (c.op == Op::extract ? first >> c.aux : first | second << 1) & all;
    default: return if_any;
  }
}

}  // namespace

std::optional<Outcome> evaluate(const Calculation& calculation) {
  bool breaks_promise = false;
  const std::optional<uint64_t> bits = formula::apply(calculation, breaks_promise);
  if (!bits) return std::nullopt;
  const uint8_t all = calculation.type == Type::b64 ? 3 : 1;
  return Outcome{*bits & type_mask(calculation.type), breaks_promise ? all : inherited_poison(calculation, all)};
}

double elementary_function(Op op, double x) {
  switch (op) {
    case Op::exp: return std::exp(x);
    case Op::exp2: return std::exp2(x);
    case Op::exp10: return std::pow(10, x);
    case Op::log: return std::log(x);
    case Op::log2: return std::log2(x);
    case Op::log10: return std::log10(x);
    case Op::sin: return std::sin(x);
    default: COMBER_ASSERT(op == Op::cos); return std::cos(x);
  }
}

bool compare(IntPredicate predicate, uint64_t a, uint64_t b, unsigned width) {
  return formula::compare(static_cast<uint64_t>(predicate), a & low_mask(width), b & low_mask(width), width);
}

double to_real(Type type, uint64_t bits) {
  if (type == Type::b16) return half_to_real(bits);
  return type == Type::b32 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

uint64_t from_real(Type type, double value) {
  if (type == Type::b16) return half_from_real(value);
  return type == Type::b32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

}  // namespace comber::ir

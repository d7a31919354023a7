#include "ir/float_unit.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>

#include <algorithm>
#include <array>

namespace comber::ir {
namespace {

using llvm::APFloat;
using llvm::RoundingMode;

constexpr unsigned keeps_inputs = 1;
constexpr unsigned keeps_results = 2;

const llvm::fltSemantics& format_of(unsigned width) {
  return width == 16 ? APFloat::IEEEhalf() : width == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

RoundingMode llvm_rounding(Rounding rounding) {
  constexpr std::array modes{RoundingMode::NearestTiesToEven, RoundingMode::TowardPositive,
                             RoundingMode::TowardNegative, RoundingMode::TowardZero, RoundingMode::NearestTiesToAway};
  return modes[static_cast<unsigned>(rounding)];
}

APFloat converted(APFloat value, const llvm::fltSemantics& format, RoundingMode rounding) {
  bool is_inexact = false;
  value.convert(format, rounding, &is_inexact);
  return value;
}

APFloat in_quad(const APFloat& value) { return converted(value, APFloat::IEEEquad(), RoundingMode::TowardZero); }

/// Sets the last bit of a truncated result, so that rounding it to a narrower format rounds as if once.
APFloat made_odd(const APFloat& value) { return {value.getSemantics(), value.bitcastToAPInt() | 1}; }

}  // namespace

/// Reads operands and writes results under the unit's mode.
struct FloatUnit::Soft {
  const FloatUnit& unit;
  RoundingMode rounding = llvm_rounding(unit.rounding_);

  [[nodiscard]] APFloat flushed(const APFloat& value, unsigned width, unsigned keeps) const {
    const unsigned field = width == 32 ? unit.mode_.denormals_f32 : unit.mode_.denormals_f16_f64;
    const bool flushes = value.isDenormal() && (field & keeps) == 0;
    return flushes ? APFloat::getZero(value.getSemantics(), value.isNegative()) : value;
  }
  [[nodiscard]] APFloat read(uint64_t bits) const {
    return flushed({format_of(unit.from_), llvm::APInt(64, bits).trunc(unit.from_)}, unit.from_, keeps_inputs);
  }
  [[nodiscard]] uint64_t write(const APFloat& value) const {
    const APFloat result = converted(value, format_of(unit.to_), rounding);
    return flushed(result.isNaN() ? result.makeQuiet() : result, unit.to_, keeps_results)
        .bitcastToAPInt()
        .getZExtValue();
  }
  template <typename Method>
  [[nodiscard]] uint64_t apply(Method method, uint64_t a, uint64_t b) const {
    APFloat result = read(a);
    (result.*method)(read(b), rounding);
    return write(result);
  }
};

uint64_t FloatUnit::add(uint64_t a, uint64_t b) const { return Soft{*this}.apply(&APFloat::add, a, b); }
uint64_t FloatUnit::mul(uint64_t a, uint64_t b) const { return Soft{*this}.apply(&APFloat::multiply, a, b); }
uint64_t FloatUnit::div(uint64_t a, uint64_t b) const { return Soft{*this}.apply(&APFloat::divide, a, b); }

uint64_t FloatUnit::rem(uint64_t a, uint64_t b) const {
  const Soft soft{*this};
  APFloat result = soft.read(a);
  result.mod(soft.read(b));
  return soft.write(result);
}

uint64_t FloatUnit::fma(uint64_t a, uint64_t b, uint64_t c, uint64_t power) const {
  const Soft soft{*this};
  // A product of doubles is exact in a quad.
  APFloat product = in_quad(soft.read(a));
  product.multiply(in_quad(soft.read(b)), soft.rounding);
  const APFloat addend = in_quad(soft.read(c));
  APFloat sum = product;
  if ((sum.add(addend, soft.rounding) & APFloat::opInexact) != 0) {
    product.add(addend, RoundingMode::TowardZero);
    sum = made_odd(product);
  }
  return soft.write(scalbn(sum, static_cast<int>(power), soft.rounding));
}

uint64_t FloatUnit::sqrt(uint64_t a) const {
  const Soft soft{*this};
  const APFloat value = soft.read(a);
  if (value.isNegative() && !value.isZero()) return soft.write(APFloat::getQNaN(value.getSemantics()));
  if (!value.isFiniteNonZero()) return soft.write(value);
  // The root of an integer of about 126 bits has more digits than a double.
  const int half_power = (ilogb(value) >> 1) - 62;
  llvm::APSInt square(256, true);
  bool is_exact = false;
  scalbn(in_quad(value), -2 * half_power, soft.rounding).convertToInteger(square, soft.rounding, &is_exact);
  llvm::APInt root = square.sqrt();
  if ((root * root).ugt(square)) --root;
  if (root * root != square) root |= 1;
  APFloat result(APFloat::IEEEquad());
  result.convertFromAPInt(root, false, soft.rounding);
  return soft.write(scalbn(result, half_power, soft.rounding));
}

uint64_t FloatUnit::scale(uint64_t a, uint64_t power) const {
  const Soft soft{*this};
  const auto bounded = static_cast<int>(std::clamp<int64_t>(static_cast<int64_t>(power), -4096, 4096));
  return soft.write(scalbn(in_quad(soft.read(a)), bounded, soft.rounding));
}

uint64_t FloatUnit::integral(uint64_t a, uint64_t rounding) const {
  const Soft soft{*this};
  APFloat result = soft.read(a);
  result.roundToIntegral(llvm_rounding(static_cast<Rounding>(rounding)));
  return soft.write(result);
}

uint64_t FloatUnit::convert(uint64_t a) const {
  const Soft soft{*this};
  return soft.write(soft.read(a));
}

uint64_t FloatUnit::to_bfloat(uint64_t a) const {
  const APFloat value(APFloat::IEEEsingle(), llvm::APInt(32, a));
  if (value.isNaN()) return 0x7fc0;
  return converted(value, APFloat::BFloat(), llvm_rounding(rounding_)).bitcastToAPInt().getZExtValue();
}

uint64_t FloatUnit::from_integer(uint64_t a, bool is_signed) const {
  const Soft soft{*this};
  APFloat result(format_of(to_));
  result.convertFromAPInt(llvm::APInt(64, a), is_signed, soft.rounding);
  return soft.write(result);
}

uint64_t FloatUnit::to_integer(uint64_t a, bool is_signed) const {
  llvm::APSInt result(to_, !is_signed);
  bool is_exact = false;
  Soft{*this}.read(a).convertToInteger(result, RoundingMode::TowardZero, &is_exact);
  return result.getZExtValue();
}

uint64_t FloatUnit::exponent(uint64_t a) const {
  const APFloat value = Soft{*this}.read(a);
  return value.isFiniteNonZero() ? ilogb(value) + 1 : 0;
}

uint64_t FloatUnit::relation(uint64_t a, uint64_t b) const {
  const Soft soft{*this};
  const APFloat::cmpResult order = soft.read(a).compare(soft.read(b));
  return static_cast<uint64_t>(order == APFloat::cmpEqual         ? Relation::equal
                               : order == APFloat::cmpGreaterThan ? Relation::greater
                               : order == APFloat::cmpLessThan    ? Relation::less
                                                                  : Relation::unordered);
}

}  // namespace comber::ir

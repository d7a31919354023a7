// The steps of a correctly rounded division, and of argument reduction.
//
// The manuals' pseudocode for v_div_scale and v_div_fmas does not give correct quotients. These rules follow what AMD
// measured on hardware for its rocjitsu emulator: the tests are on exponent fields, and the addend picks the direction.
#include "emu/ops/bind.h"
#include "emu/ops/float_math.h"
#include "emu/ops/lanes.h"

namespace comber::emu {
namespace {

template <typename F>
constexpr int bias = std::numeric_limits<F>::max_exponent - 1;
/// The power of two by which operands are moved into a safe range.
template <typename F>
constexpr int scale_step = sizeof(F) == 4 ? 64 : 128;

/// The flag says that only one of the operands is scaled, so that the quotient must be scaled back.
template <typename F>
Flagged<F> prescale(F value, F denominator, F numerator) {
  constexpr int far_apart = sizeof(F) == 4 ? 96 : 768;
  const int below = biased_exponent(denominator);
  const int above = biased_exponent(numerator);
  const bool huge_quotient = above - below >= far_apart;
  const bool tiny_quotient = below - above >= far_apart;
  const bool huge_denominator = below >= 2 * bias<F> - 1;
  int denominator_steps = 0;
  int numerator_steps = 0;
  if (huge_quotient) {
    denominator_steps = 1;
  } else if (huge_denominator) {
    denominator_steps = -1;
    numerator_steps = tiny_quotient ? 0 : -1;
  } else if (tiny_quotient) {
    numerator_steps = 1;
  } else if (below == 0 || above <= fraction_bits<F> + 1) {
    denominator_steps = numerator_steps = 1;
  }
  const F scaled = std::ldexp(value, (value == denominator ? denominator_steps : numerator_steps) * scale_step<F>);
  return {denominator == 0 || numerator == 0 ? -std::numeric_limits<F>::quiet_NaN() : scaled,
          huge_quotient || tiny_quotient};
}

/// A multiply-add and the scaling back, with one rounding.
template <typename F>
F fused_scale(F a, F b, F c, bool scaled) {
  if (!scaled) return std::fma(a, b, c);
  if (biased_exponent(c) > bias<F>) return std::ldexp(std::fma(a, b, c), scale_step<F>);
  // Scaling down may round again, to a denormal. Making an inexact sum odd in a wider type keeps that harmless.
  using Wide = long double;
  static_assert(std::numeric_limits<Wide>::digits >= 64);
  Wide sum = std::fma(Wide{a}, Wide{b}, Wide{c});
  const Wide error = std::fma(Wide{a}, Wide{b}, c - sum);
  int exponent = 0;
  const bool is_even = std::fmod(std::ldexp(std::frexp(sum, &exponent), std::numeric_limits<Wide>::digits), 2) == 0;
  if (std::isfinite(sum) && error != 0 && is_even)
    sum = std::nextafter(sum, error * std::numeric_limits<Wide>::infinity());
  return static_cast<F>(std::ldexp(sum, -scale_step<F>));
}

/// Gives the quotient its sign, and replaces it where an operand is special or the result out of range.
template <typename F>
F fix_quotient(F quotient, F denominator, F numerator) {
  const auto is_ordinary = [](F value) { return std::isfinite(value) && value != 0; };
  if (std::isunordered(numerator, denominator)) return quieted(std::isnan(numerator) ? numerator : denominator);
  const bool vanishes = biased_exponent(denominator) - biased_exponent(numerator) > bias<F> + fraction_bits<F>;
  if (!is_ordinary(denominator) || !is_ordinary(numerator) || vanishes) return numerator / denominator;
  const F sign = std::signbit(numerator) == std::signbit(denominator) ? 1 : -1;
  return std::isfinite(quotient) ? std::copysign(quotient, sign) : sign * std::numeric_limits<F>::max() * 2;
}

/// The fraction of 2/pi, most significant word first.
constexpr std::array<uint64_t, 19> two_over_pi{
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

double segment_of_two_over_pi(double argument, uint32_t segment) {
  constexpr int bits = 53;
  constexpr int known_bits = 1201;
  const int exponent = biased_exponent(argument);
  const int first = static_cast<int>(segment & 31) * bits + std::max(exponent - 1077, 0);
  uint64_t digits = 0;
  for (int bit = first; bit < first + bits; ++bit) {
    digits = digits << 1 | (bit < known_bits ? two_over_pi[bit / 64] >> (63 - bit % 64) & 1 : 0);
  }
  return std::ldexp(static_cast<double>(digits), (exponent >= 1968 ? 128 : 0) - bits - first);
}

template <typename F>
constexpr LaneOp scale = lanes([](F value, F below, F above) { return prescale(value, below, above); });
template <typename F>
constexpr LaneOp fmas = with_denormals(lanes([](F a, F b, F c, bool scaled) { return fused_scale(a, b, c, scaled); }),
                                       LaneOp::Denormals::inputs_kept);
template <typename F>
constexpr LaneOp fixup = lanes([](F quotient, F below, F above) { return fix_quotient(quotient, below, above); });

constexpr auto operations = std::to_array<Named<LaneOp>>({
    {"div_scale_f32", scale<float>},
    {"div_scale_f64", scale<double>},
    {"div_fmas_f32", fmas<float>},
    {"div_fmas_f64", fmas<double>},
    {"div_fixup_f16", retyped(fixup<double>, LaneType::f64, LaneType::f16)},
    {"div_fixup_legacy_f16", retyped(fixup<double>, LaneType::f64, LaneType::f16)},
    {"div_fixup_f32", fixup<float>},
    {"div_fixup_f64", fixup<double>},
    {"trig_preop_f64",
     lanes([](double argument, uint32_t segment) { return segment_of_two_over_pi(argument, segment); })},
});

}  // namespace

std::optional<LaneOp> find_division_op(std::string_view name) { return find_named(operations, name); }

}  // namespace comber::emu

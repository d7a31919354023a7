// Floating-point arithmetic on lanes. 16-bit operations use the f64 kernels, and are rounded afterwards.
#include <numbers>

#include "emu/ops/bind.h"
#include "emu/ops/float_math.h"
#include "emu/ops/lanes.h"

namespace comber::emu {
namespace {

using Entry = Named<LaneOp>;

template <typename F>
F smaller(F a, F b, const Lane& at) {
  return pick_number(a, b, false, at.wave.mode.has(Mode::ieee));
}
template <typename F>
F larger(F a, F b, const Lane& at) {
  return pick_number(a, b, true, at.wave.mode.has(Mode::ieee));
}
/// IEEE 754's minimum and maximum, in which a NaN wins.
template <typename F>
F extreme(F a, F b, bool greatest) {
  return std::isunordered(a, b) ? quieted(std::isnan(a) ? a : b) : pick_number(a, b, greatest, false);
}

template <typename F>
F median(F a, F b, F c, const Lane& at) {
  if (std::isunordered(a, b) || std::isnan(c)) return smaller(smaller(a, b, at), c, at);
  return larger(smaller(a, b, at), smaller(larger(a, b, at), c, at), at);
}

template <typename F>
F fraction(F a, const Lane& at) {
  const F below_one =
      at.step.lanes.result == LaneType::f16 ? 1 - F{0x1p-11} : 1 - std::numeric_limits<F>::epsilon() / 2;
  const F rest = a - std::floor(a);
  return rest > below_one ? below_one : rest;
}

/// The argument counts turns. Reducing it to the first quarter keeps the zeros exact.
double sine(double turns) {
  const double centred = turns - round_to_even(turns);
  const double folded = std::abs(centred) > 0.25 ? std::copysign(0.5, centred) - centred : centred;
  return turns == 0 ? turns : std::sin(folded * 2 * std::numbers::pi);
}
double cosine(double turns) { return sine(0.25 - std::abs(turns - round_to_even(turns))); }

template <typename F>
constexpr auto arithmetic = std::to_array<Entry>({
    {"add", lanes([](F a, F b) { return a + b; })},
    {"sub", lanes([](F a, F b) { return a - b; })},
    {"subrev", lanes([](F a, F b) { return b - a; })},
    {"mul", lanes([](F a, F b) { return a * b; })},
    {"fma", lanes([](F a, F b, F c) { return std::fma(a, b, c); })},
    {"min", lanes([](F a, F b, Lane at) { return smaller(a, b, at); })},
    {"max", lanes([](F a, F b, Lane at) { return larger(a, b, at); })},
    {"min3", lanes([](F a, F b, F c, Lane at) { return smaller(smaller(a, b, at), c, at); })},
    {"max3", lanes([](F a, F b, F c, Lane at) { return larger(larger(a, b, at), c, at); })},
    {"minmax", lanes([](F a, F b, F c, Lane at) { return larger(smaller(a, b, at), c, at); })},
    {"maxmin", lanes([](F a, F b, F c, Lane at) { return smaller(larger(a, b, at), c, at); })},
    {"med3", lanes([](F a, F b, F c, Lane at) { return median(a, b, c, at); })},
    {"minimum", lanes([](F a, F b) { return extreme(a, b, false); })},
    {"maximum", lanes([](F a, F b) { return extreme(a, b, true); })},
    {"minimum3", lanes([](F a, F b, F c) { return extreme(extreme(a, b, false), c, false); })},
    {"maximum3", lanes([](F a, F b, F c) { return extreme(extreme(a, b, true), c, true); })},
    {"minimummaximum", lanes([](F a, F b, F c) { return extreme(extreme(a, b, false), c, true); })},
    {"maximumminimum", lanes([](F a, F b, F c) { return extreme(extreme(a, b, true), c, false); })},
    {"floor", lanes([](F a) { return std::floor(a); })},
    {"ceil", lanes([](F a) { return std::ceil(a); })},
    {"trunc", lanes([](F a) { return std::trunc(a); })},
    {"rndne", lanes([](F a) { return round_to_even(a); })},
    {"fract", lanes([](F a, Lane at) { return fraction(a, at); })},
    {"ldexp", lanes([](F a, int32_t exponent, Lane at) {
       // A 16-bit result must not overflow or vanish as a double, before it is rounded.
       return std::ldexp(a, at.step.lanes.result == LaneType::f16 ? std::clamp(exponent, -99, 99) : exponent);
     })},
    {"frexp_mant", lanes([](F a) {
       int exponent = 0;
       return std::frexp(a, &exponent);
     })},
    {"frexp_exp", lanes([](F a) {
       int32_t exponent = 0;
       if (std::isfinite(a)) std::frexp(a, &exponent);
       return exponent;
     })},
});

/// Computed in double and rounded once, which is within the hardware's error of one unit in the last place.
template <typename F>
constexpr auto transcendentals = std::to_array<Entry>({
    {"rcp", lanes([](F a) -> F { return 1 / a; })},
    {"sqrt", lanes([](F a) -> F { return std::sqrt(a); })},
    {"rsq", lanes([](F a) -> F { return 1 / std::sqrt(double{a}); })},
    {"exp", lanes([](F a) -> F { return std::exp2(double{a}); })},
    {"log", lanes([](F a) -> F { return std::log2(double{a}); })},
    {"sin", lanes([](F a) -> F { return sine(a); })},
    {"cos", lanes([](F a) -> F { return cosine(a); })},
    {"tanh", lanes([](F a) -> F { return std::tanh(double{a}); })},
});

float flushed(float value) { return std::isnormal(value) || !std::isfinite(value) ? value : std::copysign(0.F, value); }
/// Zero times anything is zero.
float legacy_product(float a, float b) { return a == 0 || b == 0 ? 0 : a * b; }

struct CubePoint {
  float face;
  float s;
  float t;
  float major_axis;
};

CubePoint project_on_cube(float x, float y, float z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
    return z < 0 ? CubePoint{5, -x, -y, z} : CubePoint{4, x, -y, z};
  if (std::abs(y) >= std::abs(x)) return y < 0 ? CubePoint{3, x, -z, y} : CubePoint{2, x, z, y};
  return x < 0 ? CubePoint{1, z, -y, x} : CubePoint{0, -z, -y, x};
}

constexpr LaneOp flushing(LaneOp op) { return with_denormals(op, LaneOp::Denormals::flushed); }

/// By whole name. `mad` rounds its product, and has no denormals.
constexpr auto special_ops = std::to_array<Entry>({
    {"mad_f32", flushing(lanes([](float a, float b, float c) { return flushed(a * b) + c; }))},
    {"mad_f16", flushing(retyped(lanes([](double a, double b, double c, Lane at) {
                                   const uint32_t product = f16_format.encode(a * b, at.wave.mode.rounding(false));
                                   return f16_format.decode((product & 0x7c00) != 0 ? product : product & 0x8000) + c;
                                 }),
                                 LaneType::f64, LaneType::f16))},
    {"mul_legacy_f32", lanes([](float a, float b) { return legacy_product(a, b); })},
    {"mad_legacy_f32", flushing(lanes([](float a, float b, float c) { return flushed(legacy_product(a, b)) + c; }))},
    {"fma_legacy_f32", lanes([](float a, float b, float c) { return a == 0 || b == 0 ? c + 0.F : std::fma(a, b, c); })},
    {"cubeid_f32", lanes([](float x, float y, float z) { return project_on_cube(x, y, z).face; })},
    {"cubesc_f32", lanes([](float x, float y, float z) { return project_on_cube(x, y, z).s; })},
    {"cubetc_f32", lanes([](float x, float y, float z) { return project_on_cube(x, y, z).t; })},
    {"cubema_f32", lanes([](float x, float y, float z) { return project_on_cube(x, y, z).major_axis * 2; })},
});

/// Variants that differ only in where their operands come from, or in what the emulator does not model.
constexpr auto aliases = std::to_array<Named<std::string_view>>({
    {"fmac", "fma"},
    {"fmaak", "fma"},
    {"fmamk", "fma"},
    {"fmac_legacy", "fma_legacy"},
    {"mac", "mad"},
    {"mac_legacy", "mad_legacy"},
    {"madak", "mad"},
    {"madmk", "mad"},
    {"rcp_iflag", "rcp"},
    {"exp_legacy", "exp"},
    {"log_legacy", "log"},
    {"frexp_exp_i16", "frexp_exp"},
    {"frexp_exp_i32", "frexp_exp"},
});

}  // namespace

std::optional<LaneOp> find_float_op(std::string_view name) {
  const std::string_view suffix = name.substr(name.rfind('_') + 1);
  if (!remove_suffix(name, suffix) || !remove_suffix(name, "_")) return std::nullopt;
  remove_suffix(name, "_num");
  if (suffix == "f16") remove_suffix(name, "_legacy");
  name = find_named(aliases, name).value_or(name);
  if (const auto op = find_named(special_ops, std::string(name).append("_").append(suffix))) return op;

  if (suffix == "f32") {
    const auto op = find_named(transcendentals<float>, name);
    if (!op) return find_named(arithmetic<float>, name);
    return name == "sin" || name == "cos" || name == "tanh" ? *op : flushing(*op);
  }
  auto op = find_named(arithmetic<double>, name);
  if (!op) op = find_named(transcendentals<double>, name);
  if (!op || suffix == "f64") return op;
  if (suffix != "f16" && suffix != "bf16") return std::nullopt;
  return retyped(retyped(*op, LaneType::i32, LaneType::i16), LaneType::f64,
                 suffix == "f16" ? LaneType::f16 : LaneType::bf16);
}

}  // namespace comber::emu

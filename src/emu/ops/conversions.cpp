// Conversions among integers and floats of 16 bits or more.
#include "emu/ops/bind.h"
#include "emu/ops/float_math.h"
#include "emu/ops/lanes.h"

namespace comber::emu {
namespace {

using U = uint32_t;
using I = int32_t;
using enum LaneType;

/// Without the pragma, the host's compiler converts by a subtraction, which gives -0 for zero when rounding down.
template <typename To>
To from_unsigned(U value) {
#pragma STDC FENV_ACCESS ON
  return static_cast<To>(value);
}

template <typename From, typename To>
constexpr LaneOp cast = lanes([](From value) {
  if constexpr (std::is_unsigned_v<From> && std::is_floating_point_v<To>) {
    return from_unsigned<To>(value);
  } else {
    return static_cast<To>(value);
  }
});
template <typename From, typename To>
constexpr LaneOp truncate = lanes([](From value) -> I { return to_integer<To>(value); });
template <unsigned Byte>
constexpr LaneOp from_byte = lanes([](U bytes) { return static_cast<float>(bytes >> Byte * 8 & 0xff); });

/// Maps [0, 1], or [-1, 1], to the whole range of the integer.
template <typename Integer>
U normalised(double value) {
  const double clamped = std::clamp(value, std::is_signed_v<Integer> ? -1.0 : 0.0, 1.0);
  return to_integer<Integer>(round_to_even(clamped * std::numeric_limits<Integer>::max()));
}
template <typename From, typename To>
constexpr LaneOp pack_normalised =
    lanes([](From a, From b) { return pack_halves(normalised<To>(a), normalised<To>(b)); });

U to_f16(float value, Rounding rounding, const Lane& at) {
  const U code = f16_format.encode(value, rounding, at.wave.mode.has(Mode::f16_overflow));
  return (code & 0x7c00) == 0 && at.wave.mode.flushes_results(false) ? code & 0x8000 : code;
}
constexpr LaneOp pack_toward_zero = lanes([](float a, float b, Lane at) {
  return pack_halves(to_f16(a, Rounding::toward_zero, at), to_f16(b, Rounding::toward_zero, at));
});

U insert_byte(float value, U place, U bytes) {
  return insert_bits(bytes, to_integer<uint8_t>(round_to_even(value)), place % 4 * 8, 8);
}

/// By name without `cvt_`.
constexpr auto conversions = std::to_array<Named<LaneOp>>({
    {"f32_i32", cast<I, float>},
    {"f32_u32", cast<U, float>},
    {"f64_i32", cast<I, double>},
    {"f64_u32", cast<U, double>},
    {"f16_i16", with_types(cast<I, double>, f16, {i16})},
    {"f16_u16", with_types(cast<I, double>, f16, {u16})},
    {"f64_f32", cast<float, double>},
    {"f32_f64", cast<double, float>},
    {"f16_f32", with_types(cast<float, double>, f16, {f32})},
    {"f32_f16", with_types(cast<double, float>, f32, {f16})},
    {"f32_bf16", with_types(lanes([](U bits) { return std::bit_cast<float>(bits << 16); }), f32, {u16})},
    {"hi_f32_f16", lanes([](U bits) { return static_cast<float>(f16_format.decode(bits >> 16)); })},
    {"i32_f32", truncate<float, I>},
    {"u32_f32", truncate<float, U>},
    {"i32_f64", truncate<double, I>},
    {"u32_f64", truncate<double, U>},
    {"i16_f16", with_types(truncate<double, int16_t>, i16, {f16})},
    {"u16_f16", with_types(truncate<double, uint16_t>, u16, {f16})},
    {"i32_i16", with_types(cast<I, I>, i32, {i16})},
    {"u32_u16", with_types(cast<I, I>, b32, {u16})},
    {"flr_i32_f32", lanes([](float a) { return to_integer<I>(std::floor(a)); })},
    {"rpi_i32_f32", lanes([](float a) { return to_integer<I>(std::floor(a + 0.5)); })},
    {"off_f32_i4", lanes([](U a) { return static_cast<float>(sign_extend(a, 4)) / 16; })},
    {"f32_ubyte0", from_byte<0>},
    {"f32_ubyte1", from_byte<1>},
    {"f32_ubyte2", from_byte<2>},
    {"f32_ubyte3", from_byte<3>},
    {"norm_i16_f16", with_types(lanes([](double a) { return normalised<int16_t>(a); }), i16, {f16})},
    {"norm_u16_f16", with_types(lanes([](double a) { return normalised<uint16_t>(a); }), u16, {f16})},
    {"pknorm_i16_f32", pack_normalised<float, int16_t>},
    {"pknorm_u16_f32", pack_normalised<float, uint16_t>},
    {"pknorm_i16_f16", retyped(pack_normalised<double, int16_t>, f64, f16)},
    {"pknorm_u16_f16", retyped(pack_normalised<double, uint16_t>, f64, f16)},
    {"pkrtz_f16_f32", pack_toward_zero},
    {"pk_rtz_f16_f32", pack_toward_zero},
    {"pk_f16_f32", lanes([](float a, float b, Lane at) {
       const Rounding rounding = at.wave.mode.rounding(false);
       return pack_halves(to_f16(a, rounding, at), to_f16(b, rounding, at));
     })},
    {"pk_bf16_f32", lanes([](float a, float b) { return pack_halves(bf16_format.encode(a), bf16_format.encode(b)); })},
    {"pk_i16_i32", lanes([](I a, I b) { return pack_halves(saturate<int16_t>(a), saturate<int16_t>(b)); })},
    {"pk_u16_u32", lanes([](U a, U b) { return pack_halves(saturate<uint16_t>(a), saturate<uint16_t>(b)); })},
    {"pk_i16_f32", lanes([](float a, float b) { return pack_halves(to_integer<int16_t>(a), to_integer<int16_t>(b)); })},
    {"pk_u16_f32",
     lanes([](float a, float b) { return pack_halves(to_integer<uint16_t>(a), to_integer<uint16_t>(b)); })},
    {"pk_u8_f32", lanes([](float a, U place, U bytes) { return insert_byte(a, place, bytes); })},
    {"pkaccum_u8_f32", lanes([](float a, U place, Lane at) {
       return insert_byte(a, place, at.wave.vgpr(at.step.def(0).reg)[at.index]);
     })},
});

/// A float instruction: it flushes denormals if the mode says so.
constexpr LaneOp pack =
    retyped(lanes([](I low, I high, Lane at) {
              const auto half = [&](U bits) {
                return (bits & 0x7c00) == 0 && at.wave.mode.flushes_inputs(false) ? bits & 0x8000 : bits;
              };
              return pack_halves(half(low), half(high));
            }),
            i32, u16);

}  // namespace

std::optional<LaneOp> find_conversion(std::string_view name) {
  if (name == "pack_b32_f16") return pack;
  return remove_prefix(name, "cvt_") ? find_named(conversions, name) : std::nullopt;
}

}  // namespace comber::emu

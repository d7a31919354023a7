// Dot products of the values packed in two dwords, added to a third source.
#include <cmath>

#include "emu/ops/bind.h"
#include "emu/ops/lanes.h"

namespace comber::emu {
namespace {

using isa::OperandMod;
using U = uint32_t;

/// In the `iu` forms, neg says that a source is signed.
enum class Signs : uint8_t { none, both, by_modifier };

bool has_selects(const Step& step) {
  return step.row->format == isa::Format::vop3p && step.instruction.form < isa::Form::dual_x;
}

/// Where a source holds the 16-bit factor of the first or the second product.
unsigned offset_of_half(const Step& step, unsigned source, bool second) {
  if (!has_selects(step)) return second ? 16 : 0;
  return has_mod(step.use(source), second ? OperandMod::op_sel_hi : OperandMod::op_sel) ? 16 : 0;
}

template <unsigned Bits, Signs Which>
int64_t integer_sum(U a, U b, const Step& step) {
  const auto element = [&](U packed, unsigned source, unsigned offset) {
    if (Bits == 16) offset = offset_of_half(step, source, offset != 0);
    const bool is_signed =
        Which == Signs::both || (Which == Signs::by_modifier && has_mod(step.use(source), OperandMod::neg));
    return is_signed ? extract_signed(packed, offset, Bits)
                     : static_cast<int64_t>(extract_unsigned(packed, offset, Bits));
  };
  int64_t sum = 0;
  for (unsigned offset = 0; offset < 32; offset += Bits) sum += element(a, 0, offset) * element(b, 1, offset);
  return sum;
}

template <unsigned Bits, Signs Which, typename Sum>
constexpr LaneOp integer_dot =
    lanes([](U a, U b, Sum c, Lane at) { return Exact<Sum>{integer_sum<Bits, Which>(a, b, at.step) + c}; });

double with_sign_modifiers(double value, const isa::Operand& operand) {
  if (has_mod(operand, OperandMod::abs)) value = std::abs(value);
  return has_mod(operand, OperandMod::neg) ? -value : value;
}

double half_of(U packed, const Step& step, unsigned source, bool high, const FloatFormat& format) {
  const isa::Operand& operand = step.use(source);
  const double value = format.decode(packed >> offset_of_half(step, source, high));
  if (!has_selects(step)) return with_sign_modifiers(value, operand);
  return has_mod(operand, high ? OperandMod::neg_hi : OperandMod::neg) ? -value : value;
}

double half_sum(U a, U b, const Step& step, const FloatFormat& format) {
  return half_of(a, step, 0, false, format) * half_of(b, step, 1, false, format) +
         half_of(a, step, 0, true, format) * half_of(b, step, 1, true, format);
}

template <const FloatFormat& Format>
constexpr LaneOp wide_dot = lanes([](U a, U b, float c, Lane at) -> float {
  return half_sum(a, b, at.step, Format) + with_sign_modifiers(c, at.step.use(2));
});

template <const FloatFormat& Format>
constexpr LaneOp narrow_dot = lanes([](U a, U b, U c, Lane at) {
  const isa::Operand& addend = at.step.use(2);
  const double sum = Format.decode(c >> (has_mod(addend, OperandMod::op_sel) ? 16 : 0));
  return half_sum(a, b, at.step, Format) + with_sign_modifiers(sum, addend);
});

template <const FloatFormat& First, const FloatFormat& Second>
constexpr LaneOp byte_dot = lanes([](U a, U b, float c, Lane at) -> float {
  double sum = with_sign_modifiers(c, at.step.use(2));
  for (unsigned offset = 0; offset < 32; offset += 8) sum += First.decode(a >> offset) * Second.decode(b >> offset);
  return sum;
});

/// By the types in the name.
constexpr auto dot_products = std::to_array<Named<LaneOp>>({
    {"u32_u16", integer_dot<16, Signs::none, U>},
    {"u32_u8", integer_dot<8, Signs::none, U>},
    {"u32_u4", integer_dot<4, Signs::none, U>},
    {"i32_i16", integer_dot<16, Signs::both, int32_t>},
    {"i32_i8", integer_dot<8, Signs::both, int32_t>},
    {"i32_i4", integer_dot<4, Signs::both, int32_t>},
    {"i32_iu8", integer_dot<8, Signs::by_modifier, int32_t>},
    {"i32_iu4", integer_dot<4, Signs::by_modifier, int32_t>},
    {"f32_f16", wide_dot<f16_format>},
    {"f32_bf16", wide_dot<bf16_format>},
    {"f16_f16", retyped(narrow_dot<f16_format>, LaneType::f64, LaneType::f16)},
    {"bf16_bf16", retyped(narrow_dot<bf16_format>, LaneType::f64, LaneType::bf16)},
    {"f32_fp8_fp8", byte_dot<fp8_format, fp8_format>},
    {"f32_fp8_bf8", byte_dot<fp8_format, bf8_format>},
    {"f32_bf8_fp8", byte_dot<bf8_format, fp8_format>},
    {"f32_bf8_bf8", byte_dot<bf8_format, bf8_format>},
});

}  // namespace

std::optional<LaneOp> find_dot_product(std::string_view name) {
  take_word(name);
  return find_named(dot_products, name);
}

}  // namespace comber::emu

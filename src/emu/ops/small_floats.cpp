// Conversions to and from fp8, fp6 and fp4, and those that scale or round stochastically.
// Their names spell out what they do: v_cvt_[scalef32_][sr_][pk[N]_]TO_FROM.
#include <cmath>

#include "emu/ops/bind.h"
#include "emu/ops/bit_math.h"
#include "emu/ops/packed_type.h"

namespace comber::emu {
namespace {

using isa::Operand;
using isa::OperandMod;
constexpr unsigned most_elements = 32;

struct Conversion {
  PackedType to;
  PackedType from;
  unsigned count = 1;
  unsigned sources = 1;  ///< With two, their elements alternate.
  bool scaled = false;
  bool stochastic = false;

  [[nodiscard]] bool narrows() const { return to.bits < from.bits; }
};

std::optional<Conversion> parse(const isa::Target& target, std::string_view name) {
  if (!remove_prefix(name, "v_cvt_")) return std::nullopt;
  Conversion conversion;
  conversion.scaled = remove_prefix(name, "scalef32_");
  conversion.stochastic = remove_prefix(name, "sr_");
  if (remove_prefix(name, "2xpk16_")) {
    conversion.count = 32;
    conversion.sources = 2;
  } else if (remove_prefix(name, "pk")) {
    conversion.count = std::max(take_number(name), 2U);
    remove_prefix(name, "_");
  }
  const auto to = PackedType::named(target, take_word(name));
  const auto from = PackedType::named(target, name);
  if (!to || !from || to->format == nullptr || from->format == nullptr) return std::nullopt;
  conversion.to = *to;
  conversion.from = *from;
  const bool takes_pair = conversion.stochastic && to->bits == 4;
  if (conversion.count == 2 && from->bits == 32 && !takes_pair) conversion.sources = 2;
  return conversion;
}

unsigned op_sel(const Operand& operand) { return has_mod(operand, OperandMod::op_sel) ? 1 : 0; }

/// Which part of its dword a source of `bits` bits is.
unsigned source_part(const Step& step, unsigned bits) {
  const Operand& source = step.use(0);
  if (bits >= 32) return 0;
  const auto select = static_cast<unsigned>(source.select);
  if (source.select >= isa::Select::word0) return (select - static_cast<unsigned>(isa::Select::word0)) * (16 / bits);
  if (source.select != isa::Select::dword) return (select - static_cast<unsigned>(isa::Select::byte0)) / (bits / 8);
  if (bits == 16) return op_sel(source);
  return step.instruction.use_count > 1 ? op_sel(source) + 2 * op_sel(step.use(1)) : step.modifiers().selector;
}

unsigned result_part(const Step& step, unsigned bits) {
  if (bits >= 32) return 0;
  if (bits == 16) return op_sel(step.def(0));
  return step.modifiers().selector + 2 * op_sel(step.def(0)) +
         (step.instruction.use_count > 2 ? op_sel(step.use(2)) : 0);
}

/// Adds the random bits below the result's last place, and truncates.
uint32_t round_stochastically(double value, const FloatFormat& format, uint32_t random, bool saturate) {
  if (!std::isfinite(value) || value == 0) return format.encode(value);
  const int last_place = std::max(std::ilogb(value), 1 - format.bias) - format.fraction_bits;
  const double units = std::floor(std::ldexp(std::abs(value), -last_place) + std::ldexp(random, -32));
  return format.encode(std::copysign(std::ldexp(units, last_place), value), Rounding::nearest_even, saturate);
}

double read_source(const Wave& wave, const Step& step, const Conversion& conversion, unsigned lane, unsigned index) {
  const Operand& source = step.use(index % conversion.sources);
  const unsigned first = source_part(step, conversion.from.bits * conversion.count) * conversion.count;
  double value = conversion.from.decode(
      read_element(wave, source, lane, first + index / conversion.sources, conversion.from.bits));
  if (has_mod(source, OperandMod::abs)) value = std::abs(value);
  return has_mod(source, OperandMod::neg) ? -value : value;
}

void convert(Wave& wave, const Step& step) {
  const Conversion conversion = parse(wave.target, step.name).value_or(Conversion{});
  const FloatFormat& format = *conversion.to.format;
  const bool saturates = wave.mode.has(Mode::f16_overflow) && format.bits() < 32;
  const unsigned first = result_part(step, conversion.to.bits * conversion.count) * conversion.count;
  for (const unsigned lane : EachLane{wave.exec()}) {
    const unsigned scale_source = conversion.sources + (conversion.stochastic ? 1 : 0);
    const double scale = conversion.scaled ? decode_scale(wave.lane_value(step.use(scale_source), lane) >> 23) : 1;
    uint32_t random = conversion.stochastic ? wave.lane_value(step.use(conversion.sources), lane) : 0;
    std::array<uint32_t, most_elements> codes{};
    for (unsigned index = 0; index < conversion.count; ++index) {
      double value = read_source(wave, step, conversion, lane, index);
      value = conversion.narrows() ? value / scale : value * scale;
      // Saturation to a format that has no infinity takes infinities too.
      if (saturates && std::isinf(value) && format.specials != FloatFormat::Specials::ieee)
        value = std::copysign(1e30, value);
      codes[index] = conversion.stochastic ? round_stochastically(value, format, random, saturates)
                                           : format.encode(value, Rounding::nearest_even, saturates);
      random = random << 1 ^ (random >> 31) * 197;
    }
    for (unsigned index = 0; index < conversion.count; ++index) {
      write_element(wave, step.def(0), lane, first + index, conversion.to.bits, codes[index]);
    }
  }
}

}  // namespace

bool bind_small_floats(const isa::Target& target, Step& step) {
  step.run = convert;
  return !is_dpp(step.instruction.form) && parse(target, step.name).has_value();
}

}  // namespace comber::emu

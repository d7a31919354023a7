#include "emu/ops/packed_type.h"

#include "emu/ops/bind.h"
#include "emu/ops/bit_math.h"
#include "emu/vectorise.h"
#include "isa/features.h"

namespace comber::emu {
namespace {

/// For elements that start `offset` bits into a register, and end in it.
[[gnu::always_inline]] inline void decode_register(PackedType type, const Lanes& source, unsigned offset, size_t count,
                                                   LaneValues& values) {
  if (type.format == &f32_format) {
    for (size_t lane = 0; lane < count; ++lane) values[lane] = std::bit_cast<float>(source[lane]);
  } else if (type.format != nullptr) {
    Lanes codes;
    Lanes upper;
    for (size_t lane = 0; lane < count; ++lane) codes[lane] = source[lane] >> offset;
    type.format->decode_upper({codes.data(), count}, upper.data());
    for (size_t lane = 0; lane < count; ++lane) values[lane] = std::bit_cast<double>(uint64_t{upper[lane]} << 32);
  } else if (const unsigned rest = 32 - type.bits; type.is_signed) {
    for (size_t lane = 0; lane < count; ++lane)
      values[lane] = static_cast<int32_t>(source[lane] << (rest - offset)) >> rest;
  } else {
    for (size_t lane = 0; lane < count; ++lane) values[lane] = source[lane] << (rest - offset) >> rest;
  }
}

}  // namespace

std::optional<PackedType> PackedType::named(const isa::Target& target, std::string_view name) {
  const bool ocp = target.has(isa::Feature::ocp_fp8);
  const auto formats = std::to_array<Named<const FloatFormat*>>({
      {"f32", &f32_format},
      {"xf32", &f32_format},
      {"f16", &f16_format},
      {"bf16", &bf16_format},
      {"fp8", ocp ? &fp8_format : &fp8_fnuz_format},
      {"bf8", ocp ? &bf8_format : &bf8_fnuz_format},
      {"fp6", &fp6_format},
      {"bf6", &bf6_format},
      {"fp4", &fp4_format},
  });
  if (const auto format = find_named(formats, name))
    return PackedType{*format, static_cast<uint8_t>((*format)->bits())};
  if (name == "f64") return PackedType{.bits = 64};
  const bool is_signed = !remove_prefix(name, "iu") && !remove_prefix(name, "u");
  if (is_signed && !remove_prefix(name, "i")) return std::nullopt;
  return PackedType{.bits = static_cast<uint8_t>(take_number(name)), .is_signed = is_signed};
}

double PackedType::decode(uint64_t code) const {
  if (format == &f32_format) return std::bit_cast<float>(static_cast<uint32_t>(code));
  if (format != nullptr) return format->decode(code);
  if (bits == 64) return std::bit_cast<double>(code);
  return static_cast<double>(is_signed ? sign_extend(code, bits) : static_cast<int64_t>(code & low_mask(bits)));
}

void PackedType::decode(const Wave& wave, const isa::Operand& operand, unsigned index, LaneValues& values) const {
  const unsigned offset = index * bits % 32;
  if (!is_vector(operand)) return values.fill(decode(read_element(wave, operand, 0, index, bits)));
  if (offset + bits <= 32) {
    const Lanes& source = wave.vgpr(operand.reg + index * bits / 32);
    return with_wide_vectors([&] { decode_register(*this, source, offset, wave.lane_count, values); });
  }
  for (unsigned lane = 0; lane < wave.lane_count; ++lane)
    values[lane] = decode(read_element(wave, operand, lane, index, bits));
}

uint64_t read_element(const Wave& wave, const isa::Operand& operand, unsigned lane, unsigned index, unsigned bits) {
  const unsigned offset = index * bits % 32;
  if (!is_vector(operand)) return extract_unsigned(wave.scalar(operand), offset, bits);
  const unsigned reg = operand.reg + index * bits / 32;
  const uint64_t next = offset + bits > 32 ? wave.vgpr(reg + 1)[lane] : 0;
  return extract_unsigned(next << 32 | wave.vgpr(reg)[lane], offset, bits);
}

void write_element(Wave& wave, const isa::Operand& operand, unsigned lane, unsigned index, unsigned bits,
                   uint64_t code) {
  const unsigned offset = index * bits % 32;
  const unsigned reg = operand.reg + index * bits / 32;
  const unsigned first_bits = std::min(bits, 32 - offset);
  wave.vgpr(reg)[lane] = insert_bits(wave.vgpr(reg)[lane], code, offset, first_bits);
  if (first_bits == bits) return;
  wave.vgpr(reg + 1)[lane] = insert_bits(wave.vgpr(reg + 1)[lane], code >> first_bits, 0, bits - first_bits);
}

}  // namespace comber::emu

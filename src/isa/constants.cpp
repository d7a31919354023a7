#include "isa/constants.h"

#include <array>

#include "isa/features.h"
#include "support/bits.h"

namespace comber::isa {
namespace {

/// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2 pi).
using Floats = std::array<uint64_t, code::last_float - code::first_float + 1>;
constexpr Floats f16_floats{0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118};
constexpr Floats bf16_floats{0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22};
constexpr Floats f32_floats{0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000,
                            0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};
constexpr Floats f64_floats{0x3fe0000000000000, 0xbfe0000000000000, 0x3ff0000000000000,
                            0xbff0000000000000, 0x4000000000000000, 0xc000000000000000,
                            0x4010000000000000, 0xc010000000000000, 0x3fc45f306dc9c882};

/// A 16-bit integer source gets the f32 patterns, and a packed float source gets its own in the low half only.
const Floats& floats_of(ValueType type) {
  if (type == ValueType::f16 || type == ValueType::pk_f16) return f16_floats;
  if (type == ValueType::bf16 || type == ValueType::pk_bf16) return bf16_floats;
  return is_64_bit(type) ? f64_floats : f32_floats;
}

unsigned width_of(ValueType type) { return is_64_bit(type) ? 64 : is_16_bit(type) ? 16 : 32; }

constexpr unsigned gfx9_flat_scratch = 102, gfx9_xnack_mask = 104;

/// Registers with a number of their own above exec.
bool has_special(const Target& target, unsigned r) {
  const unsigned generation = target.processor->generation;
  if (r == reg::flat_scratch_base || r == reg::flat_scratch_base + 1U) return target.has(Feature::global_scratch);
  if (r == reg::pops_exiting_wave_id || r == reg::vccz || r == reg::execz) return generation < 11;
  return (r >= reg::shared_base && r <= reg::private_limit) || r == reg::scc;
}

}  // namespace

unsigned inline_code(ValueType type, uint64_t bits) {
  const unsigned width = width_of(type);
  const uint64_t pattern = bits & low_mask(type == ValueType::b16 ? 32 : width);
  const int64_t number = sign_extend(bits, width);
  const bool is_small = number >= -16 && number <= 64;
  if (!is_small || (type == ValueType::b16 && pattern > 0xffff)) {
    const Floats& floats = floats_of(type);
    for (unsigned index = 0; index < floats.size(); ++index) {
      if (floats[index] == pattern) return code::first_float + index;
    }
  }
  if (!is_small) return code::none;
  return static_cast<unsigned>(number >= 0 ? code::zero + number : code::most_positive - number);
}

std::optional<uint64_t> inline_value(ValueType type, unsigned field) {
  if (field >= code::zero && field <= code::most_positive) return field - code::zero;
  if (field > code::most_positive && field <= code::most_negative) {
    return (uint64_t{code::most_positive} - field) & low_mask(width_of(type));
  }
  if (field >= code::first_float && field <= code::last_float) return floats_of(type)[field - code::first_float];
  return std::nullopt;
}

unsigned inline_code(const Entry& entry, ValueType type, uint64_t bits) {
  const unsigned field = inline_code(type, bits);
  if (!repeats_floats(entry) || field < code::first_float) return field;
  const unsigned repeated = inline_code(type, bits & 0xffff);
  return (bits >> 16 & 0xffff) == (bits & 0xffff) && repeated >= code::first_float ? repeated : code::none;
}

uint64_t literal_value(ValueType type, bool is_signed, uint32_t literal) {
  if (type == ValueType::f64) return uint64_t{literal} << 32;
  if (is_signed) return static_cast<uint64_t>(sign_extend(literal, 32));
  return literal & low_mask(width_of(type));
}

uint32_t literal_dword(ValueType type, uint64_t bits) {
  return static_cast<uint32_t>(type == ValueType::f64 ? bits >> 32 : bits & low_mask(width_of(type)));
}

unsigned scalar_code(const Target& target, Reg r) {
  if (r < target.processor->sgprs) return r;
  const unsigned generation = target.processor->generation;
  if (r == reg::m0 || r == reg::null) {
    if (r == reg::null && generation == 9) return code::none;
    return generation >= 11 ? r ^ 1U : r;  // They changed places.
  }
  if (r >= reg::vcc && r < reg::flat_scratch) return r;
  if (r >= reg::flat_scratch && r < reg::xnack_mask + 2) {
    return generation == 9 ? r - reg::flat_scratch + gfx9_flat_scratch : code::none;
  }
  return has_special(target, r) ? r : code::none;
}

const char* register_problem(const Entry& entry, Reg first, unsigned count) {
  constexpr const char* missing = "is a register that this chip lacks";
  const Processor& processor = *entry.target.processor;
  if (first >= reg::v0) {
    const unsigned end = first < reg::a0 ? reg::v0 + processor.vgprs : reg::a0 + processor.agprs;
    if (first + count > end) return missing;
    const bool is_read_as_pair = count > 1 || (entry.format == Format::ds && entry.row.has(Effect::side_effects) &&
                                               entry.row.has(Effect::reads_m0));  // GWS
    const bool must_be_even =
        is_read_as_pair && entry.target.has(Feature::aligned_vgpr_tuples) && !entry.signature.has(Quirk::unaligned);
    return must_be_even && first % 2 != 0 ? "must start at an even register" : nullptr;
  }
  if (first == reg::null || first >= reg::shared_base) return count <= 2 || first == reg::null ? nullptr : missing;
  const bool is_ttmp = first >= reg::ttmp0 && first < reg::m0;
  const unsigned end = first < reg::vcc   ? processor.sgprs
                       : is_ttmp          ? reg::m0
                       : first == reg::m0 ? first + 1
                                          : (first | 1) + 1;
  if (first + count > end) return missing;
  if (count == 2 && first % 2 != 0) return "must start at an even register";
  return count > 2 && first % 4 != 0 ? "must start at a multiple of four" : nullptr;
}

std::optional<Reg> scalar_register(const Target& target, unsigned field) {
  if (field < target.processor->sgprs) return field;
  static_assert(reg::xnack_mask - reg::flat_scratch == gfx9_xnack_mask - gfx9_flat_scratch);
  if (field < reg::vcc) return field - gfx9_flat_scratch + reg::flat_scratch;
  if (field < code::zero) {
    const unsigned r = scalar_code(target, static_cast<Reg>(field));  // The exchange of m0 and null undoes itself.
    return r == code::none ? std::nullopt : std::optional<Reg>(r);
  }
  return has_special(target, field) ? std::optional<Reg>(field) : std::nullopt;
}

}  // namespace comber::isa

#include "emu/launch/compare.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "emu/float_formats.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using Kind = ElementType::Kind;
constexpr unsigned mismatches_shown = 3;

bool is_float(ElementType type) { return type.kind == Kind::ieee_float || type.kind == Kind::bf16; }

uint64_t element(std::span<const uint8_t> bytes, ElementType type, size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * type.bytes], type.bytes);
  return bits;
}

long double to_number(uint64_t bits, ElementType type) {
  if (type.kind == Kind::unsigned_integer) return static_cast<long double>(bits);
  if (type.kind == Kind::signed_integer) return static_cast<long double>(sign_extend(bits, type.bytes * 8));
  if (type.kind == Kind::bf16) return bf16_format.decode(bits);
  return type.bytes == 8 ? std::bit_cast<double>(bits) : (type.bytes == 4 ? f32_format : f16_format).decode(bits);
}

/// Counts representable values from zero.
long double to_rank(uint64_t bits, ElementType type) {
  if (!is_float(type)) return to_number(bits, type);
  const uint64_t magnitude = bits & low_mask(type.bytes * 8 - 1);
  return static_cast<long double>(magnitude) * (magnitude == bits ? 1 : -1);
}

bool matches(uint64_t got_bits, uint64_t want_bits, const Expectation& rule) {
  if (got_bits == want_bits) return true;
  if (!rule.rtol && !rule.atol && !rule.ulp) return false;
  const ElementType type = rule.array.type;
  const long double got = to_number(got_bits, type);
  const long double want = to_number(want_bits, type);
  if (std::isnan(got) || std::isnan(want)) return std::isnan(got) && std::isnan(want);
  if (rule.ulp && std::abs(to_rank(got_bits, type) - to_rank(want_bits, type)) <= *rule.ulp) return true;
  return std::isfinite(want) && std::abs(got - want) <= rule.atol.value_or(0) + rule.rtol.value_or(0) * std::abs(want);
}

std::string show(uint64_t bits, ElementType type) {
  const long double number = to_number(bits, type);
  if (!is_float(type)) return fmt::format("{:.0f} ({:#x})", number, bits);
  if (type.bytes == 8) return fmt::format("{} ({:#x})", static_cast<double>(number), bits);
  return fmt::format("{} ({:#x})", static_cast<float>(number), bits);
}

}  // namespace

std::optional<std::string> find_mismatch(std::span<const uint8_t> got, const Expectation& expectation) {
  COMBER_ASSERT(got.size() == expectation.array.bytes.size());
  const ElementType type = expectation.array.type;
  size_t compared = 0;
  size_t wrong = 0;
  std::string examples;
  for (size_t index = 0; index < got.size() / type.bytes; ++index) {
    if (index % expectation.stride >= expectation.compared) continue;
    ++compared;
    const uint64_t got_bits = element(got, type, index);
    const uint64_t want_bits = element(expectation.array.bytes, type, index);
    if (matches(got_bits, want_bits, expectation) || ++wrong > mismatches_shown) continue;
    examples += fmt::format("; [{}] is {}, expected {}", index, show(got_bits, type), show(want_bits, type));
  }
  if (wrong == 0) return std::nullopt;
  return fmt::format("{} of {} elements differ{}", wrong, compared, examples);
}

}  // namespace comber::emu

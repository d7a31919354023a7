// Comparisons and class tests on lanes.
#include "emu/ops/bind.h"
#include "emu/ops/lanes.h"

namespace comber::emu {
namespace {

template <typename T>
constexpr LaneOp compare = lanes([](T a, T b, Lane at) { return (relation::between(a, b) & at.step.detail) != 0; });

/// Whether `classes` has the bit of the number's class: the two NaNs, then from -infinity up to +infinity.
bool is_in_class(uint64_t bits, uint32_t classes, unsigned exponent_bits, unsigned fraction_bits) {
  const uint64_t fraction = bits & low_mask(fraction_bits);
  const uint64_t exponent = extract_unsigned(bits, fraction_bits, exponent_bits);
  const bool is_top = exponent == low_mask(exponent_bits);
  if (is_top && fraction != 0) return (classes >> (fraction >> (fraction_bits - 1)) & 1) != 0;
  const unsigned size = is_top ? 3 : exponent != 0 ? 2 : fraction != 0 ? 1 : 0;
  const bool negative = (bits >> (exponent_bits + fraction_bits) & 1) != 0;
  return (classes >> (negative ? 5 - size : 6 + size) & 1) != 0;
}

constexpr auto by_type = std::to_array<Named<LaneOp>>({
    {"i16", retyped(compare<int32_t>, LaneType::i32, LaneType::i16)},
    {"u16", retyped(compare<int32_t>, LaneType::i32, LaneType::u16)},
    {"i32", compare<int32_t>},
    {"u32", compare<uint32_t>},
    {"i64", compare<int64_t>},
    {"u64", compare<uint64_t>},
    {"f16", retyped(compare<double>, LaneType::f64, LaneType::f16)},
    {"f32", compare<float>},
    {"f64", compare<double>},
});

constexpr auto class_tests = std::to_array<Named<LaneOp>>({
    {"f16",
     retyped(lanes([](uint32_t a, uint32_t set) { return is_in_class(a, set, 5, 10); }), LaneType::b32, LaneType::u16)},
    {"f32", lanes([](uint32_t a, uint32_t set) { return is_in_class(a, set, 8, 23); })},
    {"f64", lanes([](uint64_t a, uint32_t set) { return is_in_class(a, set, 11, 52); })},
});

}  // namespace

std::optional<LaneOp> find_comparison(std::string_view name) {
  const std::string_view predicate = take_word(name);
  if (predicate == "class") return find_named(class_tests, name);
  return relation::parse(predicate) ? find_named(by_type, name) : std::nullopt;
}

}  // namespace comber::emu

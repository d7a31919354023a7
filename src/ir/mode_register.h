#pragma once

#include <cstdint>
#include <optional>

#include "ir/builder.h"

// Reading MODE, and setting it for a few instructions.
namespace comber::ir {

struct ModeField {
  uint8_t offset;
  uint8_t width;
};
namespace mode_field {
inline constexpr ModeField rounding_f32{0, 2};
inline constexpr ModeField rounding{0, 4};  ///< That of f32, then that of f16 and f64.
inline constexpr ModeField denormals_f32{4, 2};
inline constexpr ModeField denormals_f16_f64{6, 2};
inline constexpr ModeField rounding_and_denormals{0, 8};
}  // namespace mode_field

/// The values of a rounding field.
enum class Direction : uint8_t { nearest, upward, downward, toward_zero };
/// The bits of a denormal field.
inline constexpr uint32_t keeps_denormal_inputs = 1;
inline constexpr uint32_t keeps_denormal_results = 2;
inline constexpr uint32_t keeps_denormals = 3;

/// MODE at the builder's place.
class ModeRegister {
 public:
  /// With `is_changed`, the program may have written MODE, so nothing is known of it.
  ModeRegister(Builder& builder, bool is_changed) : b_(builder), is_changed_(is_changed) {}

  [[nodiscard]] bool is_changed() const { return is_changed_; }
  [[nodiscard]] std::optional<uint32_t> known(ModeField field) const;
  /// The denormal field for floats of a type, if it is known.
  [[nodiscard]] std::optional<uint32_t> denormals(Type type) const {
    return known(type == Type::b32 ? mode_field::denormals_f32 : mode_field::denormals_f16_f64);
  }
  /// Whether a denormal result may be kept, and then read as zero by the next step of a sequence.
  [[nodiscard]] bool may_keep_only_results(Type type) const {
    return denormals(type).value_or(keeps_denormal_results) == keeps_denormal_results;
  }
  [[nodiscard]] Value read(ModeField field) const;
  /// `x` as an operation reads it: a denormal is a zero if the mode flushes inputs.
  [[nodiscard]] Value as_input(Value x) const;

  /// Returns `make(pin)`, built with the field set to `bits`. All of its float operations must carry the flag `pin`.
  template <typename Make>
  [[nodiscard]] auto with(ModeField field, Value bits, const Make& make) const {
    const Value before = read(field);
    if (before == bits) return make(pin());
    write(field, bits);
    const auto result = make(Flag::reads_mode);
    write(field, before);
    return result;
  }

 private:
  [[nodiscard]] Flag pin() const { return is_changed_ ? Flag::reads_mode : Flag::none; }
  void write(ModeField field, Value bits) const;

  Builder& b_;
  bool is_changed_;
};

/// Whether an instruction writes a rounding or denormal field. No float operation may be moved in among such writes.
bool writes_float_mode(const Function& function, Value value);

}  // namespace comber::ir

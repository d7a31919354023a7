#pragma once

#include <array>

#include "import/lower/context.h"
#include "ir/mode_register.h"

namespace comber::import {

/// The type in which arithmetic on an LLVM float type is done.
ir::Type arithmetic_type(const TypeInfo& type);

/// Scalar floats under the function's attributes and its MODE register: their flags, and how they are read and rounded.
class Floats {
 public:
  explicit Floats(Context& cx);

  [[nodiscard]] ir::Flag flags_of(const Node& inst) const;
  [[nodiscard]] bool has_packed_f32() const { return has_packed_f32_; }
  ir::ModeRegister mode_register() { return {cx_.b, writes_mode() || in_bfloat_mode_}; }

  /// A half, float or double; a bfloat becomes a float.
  ir::Value real(Part part, const TypeInfo& type);
  /// The reverse, from any float type.
  Part round_real(ir::Value value, const TypeInfo& type, ir::Flag flags);
  Part round_to_bfloat(ir::Value value, ir::Value direction, ir::Flag flags);
  ir::Value convert_real(ir::Value value, ir::Type to, ir::Flag flags);
  /// `rint`.
  ir::Value round_in_mode(ir::Value x, ir::Flag flags);
  ir::Value bfloat_fma(std::array<ir::Value, 3> args, ir::Flag flags);

  [[nodiscard]] bool may_flush_bfloat_inputs() const;
  /// Bfloats have the denormal mode of halves and doubles, but are computed as floats. Where the two may differ, an
  /// instruction must be lowered inside `in_bfloat_mode`.
  [[nodiscard]] bool needs_bfloat_mode(const Node& inst) const {
    return denormal_modes_may_differ_ && computes_with_bfloats(inst);
  }
  template <typename Make>
  Lowered in_bfloat_mode(const Make& make) {
    const ir::ModeRegister mode = mode_register();
    return mode.with(ir::mode_field::denormals_f32, mode.read(ir::mode_field::denormals_f16_f64), [&](ir::Flag pin) {
      cx_.b.set_ambient_flags(pin);
      in_bfloat_mode_ = true;
      const Lowered result = make();
      in_bfloat_mode_ = false;
      cx_.b.set_ambient_flags(ir::Flag::none);
      return result;
    });
  }

 private:
  /// Whether the function or a callee may change the rounding or denormal mode.
  [[nodiscard]] bool writes_mode() const { return cx_.planned.mode_writes == ModeWrites::all; }
  [[nodiscard]] bool computes_with_bfloats(const Node& inst) const;

  Context& cx_;
  ir::Flag function_flags_ = ir::Flag::none;
  bool has_packed_f32_;
  bool denormal_modes_may_differ_ = false;
  bool in_bfloat_mode_ = false;
};

}  // namespace comber::import

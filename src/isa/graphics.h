#pragma once

#include <cstdint>
#include <string>

#include "isa/table.h"

// Exports, interpolation and parameter loads.
//
//   exp      <- target, four sources, of which absent ones are not enabled. `immediate` holds ExportFlags. With
//            `compressed`, each packed source stands twice, as assembly spells it.
//   VINTRP   result <- coordinate [, addend]; for v_interp_mov_f32, <- which of P10, P20 and P0. `immediate` is an
//            attribute.
//   LDSDIR   result <- . `immediate` is an attribute, `selector` wait_vdst, and `abid` gfx12's wait_vm_vsrc.
//   VINTERP  result <- three sources. `selector` is wait_exp.
namespace comber::isa {

constexpr bool is_graphics(Format format) {
  return format == Format::exp || format == Format::vintrp || format == Format::ldsdir || format == Format::vinterp;
}

enum class ExportFlag : uint8_t { none = 0, done = 1, valid_mask = 2, compressed = 4, row = 8 };
COMBER_FLAGS(ExportFlag)
constexpr ExportFlag export_flags(const Modifiers& modifiers) { return static_cast<ExportFlag>(modifiers.immediate); }

namespace export_target {
inline constexpr unsigned mrt0 = 0, mrtz = 8, null = 9, pos0 = 12, prim = 20, dual_source0 = 21, param0 = 32, end = 64;
}
/// Such as `mrt0` or `param3`; empty if the chip has no such target.
std::string export_target_name(const Target& target, unsigned number);

/// One channel of a pixel shader's attribute.
struct Attribute {
  static constexpr unsigned count = 33;

  unsigned number = 0;
  unsigned channel = 0;
  bool high = false;  ///< Of two packed halves.

  static constexpr Attribute of(const Modifiers& modifiers) {
    const auto bits = static_cast<unsigned>(modifiers.immediate);
    return {bits >> 2 & 63, bits & 3, (bits & 256) != 0};
  }
  [[nodiscard]] constexpr int32_t immediate() const {
    return static_cast<int32_t>(channel | number << 2 | (high ? 256U : 0U));
  }
};

/// The values of wait_exp and wait_vdst that wait for nothing.
inline constexpr uint8_t no_export_wait = 7, no_valu_wait = 15;

}  // namespace comber::isa

#pragma once

// The chips by name, for tables. Passes ask for features, opcodes and errata instead.

#include <array>
#include <cstdint>
#include <initializer_list>

#include "isa/target.h"

namespace comber::isa {

// clang-format off
enum class Chip : uint8_t {
  gfx900, gfx902, gfx906, gfx909, gfx90c, gfx908, gfx90a, gfx942, gfx950,
  gfx1010, gfx1011, gfx1012, gfx1013, gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036,
  gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1152, gfx1153, gfx1200, gfx1201, gfx1250,
  gfx9_generic, gfx9_4_generic, gfx10_1_generic, gfx10_3_generic, gfx11_generic, gfx12_generic,
  end,
};
// clang-format on
inline constexpr unsigned chip_count = static_cast<unsigned>(Chip::end);
static_assert(chip_count < 64, "a ChipSet is one word");

/// A chip that joins a family takes all of that family's facts. One that joins none must be named in every table.
namespace chips {

using enum Chip;

inline constexpr ChipSet vega = gfx900 | gfx902 | gfx906 | gfx909 | gfx90c | gfx9_generic;
inline constexpr ChipSet rdna1 = gfx1010 | gfx1011 | gfx1012 | gfx1013 | gfx10_1_generic;
inline constexpr ChipSet rdna2 = gfx1030 | gfx1031 | gfx1032 | gfx1033 | gfx1034 | gfx1035 | gfx1036 | gfx10_3_generic;
inline constexpr ChipSet rdna3 = gfx1100 | gfx1101 | gfx1102 | gfx1103;
inline constexpr ChipSet rdna3_5 = gfx1150 | gfx1151 | gfx1152 | gfx1153;
inline constexpr ChipSet rdna4 = gfx1200 | gfx1201 | gfx12_generic;

inline constexpr ChipSet gfx94 = gfx942 | gfx950 | gfx9_4_generic;
inline constexpr ChipSet cdna = gfx908 | gfx90a | gfx94;
inline constexpr ChipSet gfx9 = vega | cdna;
inline constexpr ChipSet gfx10 = rdna1 | rdna2;
inline constexpr ChipSet gfx11 = rdna3 | rdna3_5 | gfx11_generic;
inline constexpr ChipSet gfx12 = rdna4 | gfx1250;
inline constexpr ChipSet rdna = gfx10 | gfx11 | rdna4;
inline constexpr ChipSet from_gfx10 = gfx10 | gfx11 | gfx12;
inline constexpr ChipSet before_gfx12 = gfx9 | gfx10 | gfx11;
inline constexpr ChipSet all = gfx9 | from_gfx10;

}  // namespace chips

/// Never defined, so a constant that calls one of these does not compile, and the message has its name.
void a_chip_is_missing_from_this_table();
void a_chip_is_twice_in_this_table();

/// A value for each chip. It compiles only if its cases name every chip exactly once.
template <typename Value>
class PerChip {
 public:
  struct Case {
    constexpr Case(ChipSet set, const Value& fact) : chips(set), value(fact) {}
    ChipSet chips;
    Value value;
  };

  consteval PerChip(std::initializer_list<Case> cases) {
    ChipSet seen;
    for (const Case& one : cases) {
      if (seen.meets(one.chips)) a_chip_is_twice_in_this_table();
      seen = seen | one.chips;
      for (unsigned chip = 0; chip < chip_count; ++chip) {
        if (one.chips.has(static_cast<Chip>(chip))) values_[chip] = one.value;
      }
    }
    if (seen != ChipSet::first(chip_count)) a_chip_is_missing_from_this_table();
  }

  constexpr const Value& operator[](Chip chip) const { return values_[static_cast<unsigned>(chip)]; }

 private:
  std::array<Value, chip_count> values_{};
};

}  // namespace comber::isa

#include "isa/layout.h"

#include <bit>

#include "isa/constants.h"
#include "isa/features.h"

namespace comber::isa {
namespace {

using enum Field;

constexpr PerChip<unsigned> generations{{chips::gfx9, 9}, {chips::gfx10, 10}, {chips::gfx11, 11}, {chips::gfx12, 12}};
constexpr unsigned generation_of(Chip chip) { return generations[chip]; }
constexpr bool has_agpr_data(Chip chip) { return (chips::gfx90a | chips::gfx94).has(chip); }
constexpr uint8_t null_code(Chip chip) { return generation_of(chip) == 10 ? 0x7d : 0x7c; }

struct Placed {
  Field field;
  Bits bits;
};

constexpr Layout make(uint32_t prefix, uint8_t dwords, Bits number, std::initializer_list<Placed> fields) {
  Layout layout{.prefix = prefix, .dwords = dwords, .number = number};
  for (const Placed& placed : fields) layout[placed.field] = placed.bits;
  return layout;
}

constexpr void set_flag(Layout& layout, Flag flag, uint8_t bit) { layout.flags[std::countr_zero(to_bits(flag))] = bit; }

constexpr Layout scalar_memory(Chip chip) {
  const unsigned generation = generation_of(chip);
  Layout layout = make(generation == 9 ? 0xc0000000 : 0xf4000000, 2, {18, 8},
                       {{base, {0, 6, 1}}, {dst, {6, 7}}, {data0, {6, 7}}, {soffset, {57, 7}}});
  layout.offset = {32, 21};
  layout.signed_offset = true;
  layout.no_scalar = null_code(chip);
  if (generation == 9) layout.cache = {16};
  if (generation == 10) layout.cache = {16, 0, 14};
  if (generation == 11) layout.cache = {14, 0, 13};
  if (generation == 12) {
    layout.number = {13, 6};
    layout.offset = {32, 24};
    layout.cache = {23, 24, 0, 21, 22};
  }
  if (chip == Chip::gfx1250) {
    set_flag(layout, Flag::non_volatile, 20);
    set_flag(layout, Flag::scale_offset, 56);
  }
  return layout;
}

constexpr Layout data_share(Chip chip) {
  const uint8_t gds_bit = generation_of(chip) == 9 ? 16 : 17;
  Layout layout = make(0xd8000000, 2, {static_cast<uint8_t>(gds_bit + 1), 8},
                       {{address, {32, 8}}, {data0, {40, 8}}, {data1, {48, 8}}, {dst, {56, 8}}});
  layout.offset = {0, 16};
  if (generation_of(chip) < 12) set_flag(layout, Flag::gds, gds_bit);
  if (has_agpr_data(chip)) layout.agpr_data = 25;
  return layout;
}

/// What gfx12's flat and buffer formats have in common.
constexpr Layout long_memory(Chip chip, uint32_t prefix, std::initializer_list<Placed> fields) {
  Layout layout = make(prefix, 3, {14, 8}, fields);
  layout[dst] = {32, 8};
  layout[address] = {64, 8};
  layout.offset = {72, 24};
  layout.signed_offset = true;
  layout.cache = {52, 53, 54, 50, 51};
  layout.no_scalar = null_code(chip);
  if (chip == Chip::gfx1250) set_flag(layout, Flag::non_volatile, 7);
  return layout;
}

constexpr Layout flat_memory(Chip chip, Format format) {
  const unsigned generation = generation_of(chip);
  const uint32_t segment = format == Format::flat ? 0 : format == Format::scratch ? 1 : 2;
  const bool is_scratch = format == Format::scratch;
  if (generation == 12) {
    Layout layout = long_memory(chip, 0xec000000 | segment << 24, {{base, {0, 7}}, {data0, {55, 8}}});
    if (is_scratch) layout.has_address = 49;
    if (chip == Chip::gfx1250) set_flag(layout, Flag::scale_offset, 48);
    return layout;
  }
  Layout layout = make(0xdc000000 | segment << (generation == 11 ? 16 : 14), 2, {18, 7},
                       {{address, {32, 8}}, {data0, {40, 8}}, {base, {48, 7}}, {dst, {56, 8}}});
  layout.signed_offset = format != Format::flat;
  layout.offset = {0, static_cast<uint8_t>((generation == 10 ? 11 : 12) + (layout.signed_offset ? 1 : 0))};
  layout.no_scalar = generation > 9 ? null_code(chip) : format == Format::flat ? 0 : 0x7f;
  if (generation == 11) {
    layout.cache = {14, 15, 13};
    if (is_scratch) layout.has_address = 55;
    return layout;
  }
  layout.cache = {16, 17, static_cast<uint8_t>(generation == 10 ? 12 : 0)};
  if (has_agpr_data(chip)) {
    layout.cache[4] = 25;
    layout.agpr_data = 55;
  }
  if (!chips::gfx94.has(chip)) {
    layout.high_number = {13, 1, 8};
  } else if (is_scratch) {
    layout.has_address = 13;
  }
  return layout;
}

constexpr Layout long_buffer(Chip chip, bool typed) {
  Layout layout =
      long_memory(chip, typed ? 0xc4200000 : 0xc4000000, {{soffset, {0, 7}}, {data0, {32, 8}}, {base, {41, 7}}});
  layout.number.width = 7;
  layout.data_format = {55, 7};
  set_flag(layout, Flag::tfe, 22);
  set_flag(layout, Flag::offen, 62);
  set_flag(layout, Flag::idxen, 63);
  return layout;
}

constexpr Layout buffer(Chip chip, bool typed) {
  const unsigned generation = generation_of(chip);
  if (generation == 12) return long_buffer(chip, typed);
  Layout layout = make(typed ? 0xe8000000 : 0xe0000000, 2, typed ? Bits{15, 4} : Bits{18, 8},
                       {{address, {32, 8}}, {dst, {40, 8}}, {data0, {40, 8}}, {base, {48, 5, 2}}, {soffset, {56, 8}}});
  layout.offset = {0, 12};
  layout.no_scalar = generation == 9 ? code::zero : null_code(chip);
  if (typed) layout.data_format = {19, 7};
  if (!typed && generation < 11) layout.high_number = {16, 1, 8};
  set_flag(layout, Flag::offen, generation == 11 ? 54 : 12);
  set_flag(layout, Flag::idxen, generation == 11 ? 55 : 13);
  if (generation == 9) layout.cache = {14, static_cast<uint8_t>(typed ? 54 : 17)};
  if (generation == 10) layout.cache = {14, 54, 15};
  if (generation == 11) layout.cache = {14, 12, 13};
  if (generation == 10 && typed) {
    layout.number = {16, 3};
    layout.high_number = {53, 1, 3};
  }
  if (has_agpr_data(chip)) {
    layout.cache[4] = typed ? 53 : 15;
    layout.agpr_data = 55;
  } else if (!typed) {
    set_flag(layout, Flag::tfe, generation == 11 ? 53 : 55);
  }
  return layout;
}

constexpr Layout tensor(Chip chip) {
  Layout layout = long_memory(chip, 0xd0400001, {{base, {72, 8}}, {data0, {80, 8}}, {data1, {88, 8}}});
  layout.offset = {};
  layout.signed_offset = false;
  return layout;
}

constexpr Layout wide(Chip chip, bool packed) {
  const bool is_gfx9 = generation_of(chip) == 9;
  Layout layout = make(is_gfx9 ? 0xd0000000 : 0xd4000000, 2, {16, 10},
                       {{dst, {0, 8}}, {carry, {8, 7}}, {src0, {32, 9}}, {src1, {41, 9}}, {src2, {50, 9}}});
  if (!packed) return layout;
  layout.prefix = is_gfx9 ? 0xd3800000 : 0xcc000000;
  layout.number.width = is_gfx9 ? 7 : 8;
  if (is_gfx9) layout.agpr_sources = 59;
  if (has_agpr_data(chip)) layout.agpr_data = 15;
  return layout;
}

/// A VOP3P instruction, after two dwords that hold its scales.
constexpr Layout scaled(Chip chip) {
  Layout layout = wide(chip, true);
  layout.dwords = 4;
  layout.number.shift += 64;
  for (const Field field : {dst, src0, src1, src2}) layout[field].shift += 64;
  layout[scale0] = {32, 9};
  layout[scale1] = {41, 9};
  if (has_agpr_data(chip)) {
    layout.agpr_data += 64;
    layout.agpr_sources += 64;
  }
  return layout;
}

constexpr Layout negating(Layout layout, uint8_t first_bit) {
  layout.negations = first_bit;
  return layout;
}

constexpr Layouts layouts_for(Chip chip) {
  return {
      Layout{},
      make(0xbe800000, 1, {8, 8}, {{src0, {0, 8}}, {dst, {16, 7}}}),
      make(0x80000000, 1, {23, 7}, {{src0, {0, 8}}, {src1, {8, 8}}, {dst, {16, 7}}}),
      make(0xb0000000, 1, {23, 5}, {{simm16, {0, 16}}, {dst, {16, 7}}}),
      make(0xbf000000, 1, {16, 7}, {{src0, {0, 8}}, {src1, {8, 8}}}),
      make(0xbf800000, 1, {16, 7}, {{simm16, {0, 16}}}),
      scalar_memory(chip),
      Layout{},  // The four formats of isa/graphics.h have a codec of their own.
      Layout{},
      Layout{},
      Layout{},
      make(0x7e000000, 1, {9, 8}, {{src0, {0, 9}}, {dst, {17, 8}}}),
      make(0x00000000, 1, {25, 6}, {{src0, {0, 9}}, {src1, {9, 8}}, {dst, {17, 8}}}),
      make(0x7c000000, 1, {17, 8}, {{src0, {0, 9}}, {src1, {9, 8}}}),
      wide(chip, false),
      wide(chip, true),
      data_share(chip),
      flat_memory(chip, Format::flat),
      flat_memory(chip, Format::global),
      flat_memory(chip, Format::scratch),
      buffer(chip, false),
      buffer(chip, true),
      Layout{},  // image_codec.cpp has these two.
      Layout{},
      tensor(chip),
      scaled(chip),
      make(0xc8000000, 2, {22, 4}, {{src0, {0, 9}}, {src1, {9, 8}}, {dst, {56, 8}}}),
      make(0xc8000000, 2, {17, 5}, {{src0, {32, 9}}, {src1, {41, 8}}, {dst, {49, 7, 1}}}),
      negating(make(0xcf000000, 3, {18, 6}, {{src0, {0, 9}}, {src1, {48, 8}}, {src2, {56, 8}}, {dst, {64, 8}}}), 41),
      negating(make(0xcf000000, 3, {12, 6}, {{src0, {32, 9}}, {src1, {72, 8}}, {src2, {80, 8}}, {dst, {88, 8}}}), 44),
  };
}

template <Chip Example>
constexpr Layouts like = layouts_for(Example);

}  // namespace

constexpr PerChip<const Layouts*> layouts{{chips::vega | chips::gfx908, &like<Chip::gfx908>},
                                          {chips::gfx90a, &like<Chip::gfx90a>},
                                          {chips::gfx94, &like<Chip::gfx942>},
                                          {chips::gfx10, &like<Chip::gfx1030>},
                                          {chips::gfx11, &like<Chip::gfx1100>},
                                          {chips::rdna4, &like<Chip::gfx1201>},
                                          {chips::gfx1250, &like<Chip::gfx1250>}};

bool dpp::is_valid_control(const Entry& entry, unsigned control) {
  const bool broadcasts = entry.target.has(Feature::dpp_row_broadcast);
  const unsigned group = control & ~15U;
  if (group == row_share) return entry.target.has(Feature::dpp_row_share);
  for (unsigned slot = 0; slot < entry.slot_count(); ++slot) {
    if (entry.usual_dwords(slot) > 1 && entry.row.slots[slot].type != ValueType::lane_mask) return false;
  }
  if (control < row_shl || control == row_mirror || control == row_half_mirror) return true;
  if (group == row_shl || group == row_shr || group == row_ror) return control != group;
  if (!broadcasts) return group == row_xmask;
  return (group == wave_shl && control % 4 == 0) || control == row_bcast15 || control == row_bcast31;
}

}  // namespace comber::isa

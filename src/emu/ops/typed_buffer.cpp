// Buffer accesses that convert between a format in memory and 32-bit or 16-bit values in registers.
#include <cstring>

#include "emu/machine/machine.h"
#include "emu/ops/access.h"
#include "emu/ops/bind.h"
#include "emu/ops/bit_math.h"
#include "emu/ops/float_math.h"
#include "emu/ops/packed_type.h"
#include "support/error.h"

namespace comber::emu {
namespace {

enum class Number : uint8_t { unorm, snorm, uscaled, sscaled, uint, sint, floating = 7 };

struct Layout {
  std::array<uint8_t, 4> bits;  ///< Of each component, lowest first.
  /// From gfx10 on, one code counts through each layout's kinds of number. These have a bit for each kind.
  uint8_t numbers_gfx10;
  uint8_t numbers_gfx11;
};

/// Numbered as gfx9's data formats, from one.
constexpr std::array<Layout, 14> layouts{{
    {{8}, 0x3f, 0x3f},
    {{16}, 0xbf, 0xbf},
    {{8, 8}, 0x3f, 0x3f},
    {{32}, 0xb0, 0xb0},
    {{16, 16}, 0xbf, 0xbf},
    {{11, 11, 10}, 0xbf, 0x80},
    {{10, 11, 11}, 0xbf, 0x80},
    {{2, 10, 10, 10}, 0x3f, 0x33},
    {{10, 10, 10, 2}, 0x3f, 0x3f},
    {{8, 8, 8, 8}, 0x3f, 0x3f},
    {{32, 32}, 0xb0, 0xb0},
    {{16, 16, 16, 16}, 0xbf, 0xbf},
    {{32, 32, 32}, 0xb0, 0xb0},
    {{32, 32, 32, 32}, 0xb0, 0xb0},
}};

struct RecordFormat {
  std::array<uint8_t, 4> bits;
  Number number;

  [[nodiscard]] unsigned offset(unsigned component) const {
    unsigned sum = 0;
    for (unsigned before = 0; before < component; ++before) sum += bits[before];
    return sum;
  }
  [[nodiscard]] bool is_integer() const { return number == Number::uint || number == Number::sint; }
  [[nodiscard]] bool is_signed() const { return number != Number::floating && static_cast<unsigned>(number) % 2 != 0; }
  [[nodiscard]] double largest(unsigned width) const {
    return static_cast<double>(low_mask(width - (is_signed() ? 1 : 0)));
  }
  [[nodiscard]] double unit(unsigned width) const { return number <= Number::snorm ? largest(width) : 1; }
};

RecordFormat find_format(const Wave& wave, const Step& step) {
  const unsigned generation = wave.target.processor->generation;
  const uint32_t described = wave.sgprs[step.use(1).reg + 3] >> 12 & (generation >= 11 ? 63 : 127);
  const bool is_typed = step.row->format == isa::Format::mtbuf;
  unsigned code = is_typed ? step.modifiers().selector : described;
  if (generation == 9) {
    const unsigned layout = is_typed ? code & 15 : code >> 3;
    if (layout - 1 < layouts.size())
      return {layouts[layout - 1].bits, static_cast<Number>(is_typed ? code >> 4 : code & 7)};
  } else {
    for (const Layout& layout : layouts) {
      for (const unsigned number : EachLane{generation == 10 ? layout.numbers_gfx10 : layout.numbers_gfx11}) {
        if (--code == 0) return {layout.bits, static_cast<Number>(number)};
      }
    }
  }
  fail("its buffer format is not valid");
}

/// Floats of 10 and 11 bits have no sign.
FloatFormat float_format(unsigned width) {
  if (width >= 16) return width == 32 ? f32_format : f16_format;
  return {5, static_cast<uint8_t>(width - 5), 15, FloatFormat::Specials::ieee};
}

uint32_t to_register(const RecordFormat& format, uint32_t code, unsigned width, unsigned register_bits) {
  const int64_t whole = format.is_signed() ? sign_extend(code, width) : int64_t{code};
  if (format.is_integer() || (format.number == Number::floating && width == register_bits)) return whole;
  if (format.number == Number::floating) return float_format(register_bits).encode(float_format(width).decode(code));
  const double value = static_cast<double>(whole) / format.unit(width);
  return float_format(register_bits).encode(format.number == Number::snorm ? std::max(value, -1.0) : value);
}

uint32_t to_memory(const RecordFormat& format, uint32_t bits, unsigned width, unsigned register_bits) {
  double value = float_format(register_bits).decode(bits);
  if (format.number == Number::floating) {
    return width == register_bits ? bits : float_format(width).encode(width < 16 && value < 0 ? 0 : value);
  }
  if (format.is_integer())
    value = static_cast<double>(format.is_signed() ? sign_extend(bits, register_bits) : int64_t{bits});
  const double least = !format.is_signed() ? 0 : -format.largest(width) - (format.number == Number::snorm ? 0 : 1);
  return std::isnan(value) ? 0
                           : static_cast<int64_t>(
                                 std::clamp(round_to_even(value * format.unit(width)), least, format.largest(width)));
}

/// No component lies across two dwords.
using Record = std::array<uint32_t, 4>;

struct TypedAccess {
  Wave& wave;
  const Step& step;
  Accessor& memory;
  RecordFormat format = find_format(wave, step);
  unsigned count = step.name.size() - step.name.rfind('_') - 1;  ///< The name ends in x, xy, xyz or xyzw.
  unsigned register_bits = contains(step.name, "d16") ? 16 : 32;
  unsigned first_element = contains(step.name, "d16_hi") ? 1 : 0;

  /// The descriptor picks zero, one or a component for each register; a typed instruction takes them in order.
  [[nodiscard]] uint32_t selected(const Record& record, unsigned index) const {
    constexpr unsigned one = 1, first_component = 4;
    const unsigned in_order = format.bits[index] != 0 ? first_component + index : index / 3;
    const unsigned select =
        step.row->format == isa::Format::mtbuf ? in_order : wave.sgprs[step.use(1).reg + 3] >> index * 3 & 7;
    if (select == one) return format.is_integer() ? 1 : float_format(register_bits).encode(1);
    const unsigned width = select < first_component ? 0 : format.bits[select - first_component];
    if (width == 0) return 0;
    const unsigned offset = format.offset(select - first_component);
    return to_register(format, extract_unsigned(record[offset / 32], offset % 32, width), width, register_bits);
  }

  void load(unsigned lane, const Location& at) const {
    Record record{};
    if (at.dwords_in_range != 0) memory.read(at, format.offset(4) / 8, reinterpret_cast<uint8_t*>(record.data()), lane);
    for (unsigned index = 0; index < count; ++index) {
      write_element(wave, step.def(0), lane, first_element + index, register_bits, selected(record, index));
    }
  }

  void store(unsigned lane, const Location& at) const {
    if (at.dwords_in_range == 0) return;
    Record record{};
    for (unsigned index = 0; index < count && format.bits[index] != 0; ++index) {
      const uint32_t value = read_element(wave, step.use(3), lane, first_element + index, register_bits);
      uint32_t& dword = record[format.offset(index) / 32];
      dword = insert_bits(dword, to_memory(format, value, format.bits[index], register_bits), format.offset(index) % 32,
                          format.bits[index]);
    }
    memory.write(at, format.offset(4) / 8, reinterpret_cast<uint8_t*>(record.data()), lane);
  }
};

}  // namespace

void run_typed_access(Wave& wave, const Step& step) {
  Accessor memory(wave, step);
  const TypedAccess access{wave, step, memory};
  Locations locations;
  // Like an atomic, a record is in range as a whole or not at all.
  locate_in_buffer(wave, step,
                   {.kind = MemoryOp::Kind::atomic, .bytes = static_cast<uint8_t>(access.format.offset(4) / 8)},
                   locations);
  for (const unsigned lane : EachLane{wave.exec()}) {
    step.memory.kind == MemoryOp::Kind::load ? access.load(lane, locations[lane]) : access.store(lane, locations[lane]);
  }
  wave.counters.issue(static_cast<Counter>(step.detail), {&step, wave.exec(), memory.events(), step.order});
}

}  // namespace comber::emu

// Buffer accesses that convert between a format in memory and 32-bit or 16-bit values in registers.
#include "emu/machine/machine.h"
#include "emu/ops/access.h"
#include "emu/ops/bind.h"
#include "emu/ops/packed_type.h"
#include "emu/texture/formats.h"
#include "support/error.h"

namespace comber::emu {
namespace {

TexelFormat find_format(const Wave& wave, const Step& step) {
  const unsigned generation = wave.target.processor->generation;
  const bool is_typed = step.row->format == isa::Format::mtbuf;
  const uint32_t described = wave.sgprs[step.use(1).reg + 3] >> 12 & (generation >= 11 ? 63 : 127);
  unsigned code = is_typed ? step.modifiers().selector : described;
  if (generation == 9) code = is_typed ? (code & 15) | code >> 4 << 6 : code >> 3 | (code & 7) << 6;
  const std::optional<TexelFormat> format = format_with_code(generation, code);
  if (!format) fail("its buffer format is not valid");
  return *format;
}

struct TypedAccess {
  Wave& wave;
  const Step& step;
  Accessor& memory;
  TexelFormat format = find_format(wave, step);
  unsigned count = step.name.size() - step.name.rfind('_') - 1;  ///< The name ends in x, xy, xyz or xyzw.
  unsigned register_bits = contains(step.name, "d16") ? 16 : 32;
  unsigned first_element = contains(step.name, "d16_hi") ? 1 : 0;

  /// The descriptor picks zero, one or a component for each register; a typed instruction takes them in order.
  [[nodiscard]] uint32_t selected(const Record& record, unsigned index) const {
    constexpr unsigned one = 1, first_component = 4;
    const unsigned in_order = format.bits[index] != 0 ? first_component + index : index / 3;
    const unsigned select =
        step.row->format == isa::Format::mtbuf ? in_order : wave.sgprs[step.use(1).reg + 3] >> index * 3 & 7;
    if (select < first_component) return format.in_register(select == one ? 1 : 0, register_bits);
    return format.load(record, select - first_component, register_bits);
  }

  void load(unsigned lane, const Location& at) const {
    Record record{};
    if (at.dwords_in_range != 0) memory.read(at, format.bytes(), reinterpret_cast<uint8_t*>(record.data()), lane);
    for (unsigned index = 0; index < count; ++index) {
      write_element(wave, step.def(0), lane, first_element + index, register_bits, selected(record, index));
    }
  }

  void store(unsigned lane, const Location& at) const {
    if (at.dwords_in_range == 0) return;
    Record record{};
    for (unsigned index = 0; index < count; ++index)
      format.store(record, index, read_element(wave, step.use(3), lane, first_element + index, register_bits),
                   register_bits);
    memory.write(at, format.bytes(), reinterpret_cast<uint8_t*>(record.data()), lane);
  }
};

}  // namespace

void run_typed_access(Wave& wave, const Step& step) {
  Accessor memory(wave, step);
  const TypedAccess access{wave, step, memory};
  Locations locations;
  // Like an atomic, a record is in range as a whole or not at all.
  locate_in_buffer(wave, step, {.kind = MemoryOp::Kind::atomic, .bytes = static_cast<uint8_t>(access.format.bytes())},
                   locations);
  for (const unsigned lane : EachLane{wave.exec()}) {
    step.memory.kind == MemoryOp::Kind::load ? access.load(lane, locations[lane]) : access.store(lane, locations[lane]);
  }
  wave.counters.issue(static_cast<Counter>(step.detail), {&step, wave.exec(), memory.events(), step.order});
}

}  // namespace comber::emu

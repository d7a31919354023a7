#include "isa/wait_counts.h"

#include <algorithm>

#include "isa/chips.h"
#include "isa/features.h"
#include "isa/opcodes.h"

namespace comber::isa {
namespace {

/// Where a count lies in an immediate. Before gfx11, s_waitcnt keeps the top two bits of vmcnt in bits 14 and 15.
struct CountField {
  Counter counter;
  uint8_t shift;
  bool split = false;
};

struct CountFields {
  unsigned size = 0;
  std::array<CountField, 3> fields{};

  [[nodiscard]] const CountField* begin() const { return fields.data(); }
  [[nodiscard]] const CountField* end() const { return fields.data() + size; }
};

constexpr std::array<Opcode, counter_count> split_waits{
    Opcode::s_wait_loadcnt,  Opcode::s_wait_storecnt,  Opcode::s_wait_expcnt, Opcode::s_wait_dscnt,
    Opcode::s_wait_kmcnt,    Opcode::s_wait_samplecnt, Opcode::s_wait_bvhcnt, Opcode::s_wait_xcnt,
    Opcode::s_wait_asynccnt, Opcode::s_wait_tensorcnt};

// clang-format off
constexpr PerChip<std::array<uint8_t, counter_count>> maxima{
  //                             vm  vs exp lgkm km sample bvh x async tensor
  {chips::gfx9,                 {63,  0, 7, 15,  0,  0, 0,  0,  0,  0}},
  {chips::gfx10 | chips::gfx11, {63, 63, 7, 63,  0,  0, 0,  0,  0,  0}},
  {chips::rdna4,                {63, 63, 7, 63, 31, 63, 7,  0,  0,  0}},
  {chips::gfx1250,              {63, 63, 0, 63, 31,  0, 0, 63, 63, 63}},
};
// clang-format on

CountFields fields_of(unsigned generation, Opcode opcode) {
  using enum Counter;
  switch (opcode) {
    case Opcode::s_waitcnt:
      if (generation >= 11) return {3, {{{vm, 10}, {exp, 0}, {lgkm, 4}}}};
      return {3, {{{vm, 0, true}, {exp, 4}, {lgkm, 8}}}};
    case Opcode::s_wait_loadcnt_dscnt: return {2, {{{vm, 8}, {lgkm, 0}}}};
    case Opcode::s_wait_storecnt_dscnt: return {2, {{{vs, 8}, {lgkm, 0}}}};
    case Opcode::s_waitcnt_vmcnt: return {1, {{{vm, 0}}}};
    case Opcode::s_waitcnt_vscnt: return {1, {{{vs, 0}}}};
    case Opcode::s_waitcnt_expcnt: return {1, {{{exp, 0}}}};
    case Opcode::s_waitcnt_lgkmcnt: return {1, {{{lgkm, 0}}}};
    default: break;
  }
  const auto* found = std::ranges::find(split_waits, opcode);
  if (found == split_waits.end()) return {};
  return {1, {{{static_cast<Counter>(found - split_waits.begin()), 0}}}};
}

struct DependencyField {
  uint8_t shift;
  uint8_t maximum;
};
constexpr std::array<DependencyField, dependency_count> dependency_fields{
    {{7, 1}, {0, 1}, {12, 15}, {9, 7}, {8, 1}, {1, 1}, {2, 7}}};

}  // namespace

unsigned counter_maximum(const Target& target, Counter counter) {
  return maxima[target.chip()][static_cast<unsigned>(counter)];
}

Opcode wait_opcode(const Target& target, Counter counter) {
  if (counter_maximum(target, counter) == 0) return Opcode::invalid;
  if (target.has(Feature::split_counters)) return split_waits[static_cast<unsigned>(counter)];
  return counter == Counter::vs ? Opcode::s_waitcnt_vscnt : Opcode::s_waitcnt;
}

bool is_counter_wait(Opcode opcode) { return opcode == Opcode::s_wait_idle || fields_of(0, opcode).size != 0; }

uint16_t pack_wait(const Target& target, Opcode opcode, const WaitCounts& counts) {
  unsigned immediate = 0;
  for (const CountField& field : fields_of(target.processor->generation, opcode)) {
    const unsigned count = std::min<unsigned>(counts[field.counter], counter_maximum(target, field.counter));
    immediate |= field.split ? (count & 15) | count >> 4 << 14 : count << field.shift;
  }
  return static_cast<uint16_t>(immediate);
}

WaitCounts unpack_wait(const Target& target, Opcode opcode, uint16_t immediate) {
  WaitCounts counts;
  if (opcode == Opcode::s_wait_idle) counts.counts.fill(0);
  for (const CountField& field : fields_of(target.processor->generation, opcode)) {
    const unsigned maximum = counter_maximum(target, field.counter);
    const unsigned count = field.split ? (immediate & 15) | immediate >> 14 << 4 : immediate >> field.shift & maximum;
    if (count != maximum) counts[field.counter] = static_cast<uint8_t>(count);
  }
  return counts;
}

unsigned dependency_maximum(Dependency dependency) {
  return dependency_fields[static_cast<unsigned>(dependency)].maximum;
}

unsigned dependency_wait(uint16_t immediate, Dependency dependency) {
  const DependencyField field = dependency_fields[static_cast<unsigned>(dependency)];
  return immediate >> field.shift & field.maximum;
}

uint16_t with_dependency_wait(uint16_t immediate, Dependency dependency, unsigned count) {
  const DependencyField field = dependency_fields[static_cast<unsigned>(dependency)];
  const unsigned others = immediate & ~(unsigned{field.maximum} << field.shift);
  return static_cast<uint16_t>(others | std::min<unsigned>(count, field.maximum) << field.shift);
}

}  // namespace comber::isa

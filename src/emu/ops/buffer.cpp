// Addresses and range checks of buffer instructions.
#include "emu/machine/machine.h"
#include "emu/ops/access.h"
#include "emu/ops/bit_math.h"
#include "isa/features.h"
#include "support/error.h"

namespace comber::emu {
namespace {

struct Descriptor {
  enum class Check : uint8_t { none, index, index_and_stride, offset, total_offset, total_offset_and_stride };

  uint64_t base = 0;
  uint64_t records = 0;
  uint32_t stride = 0;
  uint32_t index_stride = 0;  ///< How many indices are interleaved; zero unless the buffer is swizzled.
  bool adds_lane = false;
  Check check = Check::none;
};
using Check = Descriptor::Check;

Descriptor read_wide_descriptor(uint64_t low, uint64_t high) {
  constexpr std::array<uint32_t, 4> stride_scales{1, 4, 8, 32};
  const bool swizzled = (high >> 60 & 1) != 0;
  return {.base = low & low_mask(57),
          .records = low >> 57 | (high & low_mask(38)) << 7,
          .stride = static_cast<uint32_t>(extract_unsigned(high, 44, 14)) * stride_scales[high >> 58 & 3],
          .index_stride = swizzled ? 32U : 0U,
          .check = swizzled                ? Check::none
                   : (high >> 61 & 1) != 0 ? Check::total_offset_and_stride
                                           : Check::total_offset};
}

Descriptor read_descriptor(const Wave& wave, const Step& step) {
  const uint64_t low = wave.pair(step.use(1).reg);
  const uint64_t high = wave.pair(step.use(1).reg + 2);
  if (wave.target.has(isa::Feature::wide_buffer_records)) return read_wide_descriptor(low, high);
  const unsigned generation = wave.target.processor->generation;
  const bool swizzled = low >> (generation >= 11 ? 62 : 63) != 0;
  Descriptor descriptor{.base = low & low_mask(48),
                        .records = high & low_mask(32),
                        .stride = static_cast<uint32_t>(extract_unsigned(low, 48, 14)),
                        .index_stride = swizzled ? 8U << (high >> 53 & 3) : 0,
                        .adds_lane = (high >> 55 & 1) != 0};
  if (generation >= 10) {
    const Check raw = swizzled && descriptor.stride != 0 ? Check::index_and_stride : Check::offset;
    const Check if_empty = descriptor.records == 0 ? Check::index : Check::none;
    descriptor.check = std::array{Check::index_and_stride, Check::index, if_empty, raw}[high >> 60 & 3];
  } else if (!descriptor.adds_lane) {
    descriptor.check = step.has(isa::Flag::idxen) && descriptor.stride != 0 ? Check::index : Check::offset;
  }
  return descriptor;
}

/// `end` is the offset after the bytes in question.
bool is_in_range(const Descriptor& buffer, uint64_t index, uint64_t end, uint32_t scalar_offset) {
  const bool total_fits = index * buffer.stride + end + scalar_offset <= buffer.records;
  switch (buffer.check) {
    case Check::index: return index < buffer.records;
    case Check::index_and_stride: return index < buffer.records && end <= buffer.stride;
    case Check::offset: return end + scalar_offset <= buffer.records;
    case Check::total_offset: return total_fits;
    case Check::total_offset_and_stride: return total_fits && end + scalar_offset <= buffer.stride;
    default: return true;
  }
}

uint8_t dwords_in_range(const Descriptor& buffer, uint64_t index, uint64_t offset, uint32_t scalar_offset,
                        const MemoryOp& op) {
  if (is_in_range(buffer, index, offset + op.bytes, scalar_offset)) return 15;
  uint8_t dwords = 0;
  for (unsigned dword = 0; op.kind != MemoryOp::Kind::atomic && dword < op.bytes / 4U; ++dword) {
    if (is_in_range(buffer, index, offset + uint64_t{dword} * 4 + 4, scalar_offset)) dwords |= 1 << dword;
  }
  return dwords;
}

/// The scratch descriptor interleaves the lanes' dwords, so its base and the scalar offset count bytes of all lanes.
Location in_scratch(const Wave& wave, const Descriptor& buffer, uint32_t offset, uint32_t scalar_offset) {
  const uint64_t start = buffer.base + scalar_offset - wave.scratch_address;
  if (start > wave.scratch.size()) fail("its descriptor and scalar offset point out of bounds of the wave's scratch");
  return {static_cast<uint32_t>(start / wave.lane_count + offset), Location::Space::scratch};
}

/// Triton gives a buffer no real size, and switches a lane off with the offset 2^31; others use -1. An offset a little
/// below that is an index before the start of the array.
bool is_underrun(const Descriptor& buffer, uint32_t lane_offset) {
  constexpr uint32_t unbounded = 0x7fff'0000;
  constexpr uint32_t lowest = 0xf000'0000;
  return lane_offset >= lowest && lane_offset != UINT32_MAX && buffer.records >= unbounded &&
         lane_offset >= buffer.records;
}

void warn_of_underrun(const Wave& wave, const Step& step, unsigned lane, uint64_t address) {
  if (!wave.machine.is_new_warning(step.id, step.id)) return;
  wave.machine.report.warnings.push_back(
      fmt::format("{}: lane {} has a negative vector offset, so the range check drops its access to {}",
                  wave.describe(step), lane, wave.machine.memory.describe_place(address)));
}

/// llc moves a constant from the vector offset to the immediate, as if their sum wrapped.
void warn_of_negative_offset(const Wave& wave, const Step& step, unsigned lane, uint32_t lane_offset) {
  if (!wave.machine.is_new_warning(step.id, step.id)) return;
  wave.machine.report.warnings.push_back(
      fmt::format("{}: lane {} has the negative vector offset {}, so it is out of range, whatever the immediate adds",
                  wave.describe(step), lane, static_cast<int32_t>(lane_offset)));
}

}  // namespace

void locate_in_buffer(const Wave& wave, const Step& step, const MemoryOp& op, Locations& locations) {
  const Descriptor buffer = read_descriptor(wave, step);
  const uint32_t scalar_offset = wave.scalar(step.use(2));
  const bool has_index = step.has(isa::Flag::idxen);
  for (const unsigned lane : EachLane{wave.exec()}) {
    const uint64_t from_registers = wave.lane_value(step.use(0), lane);
    const uint64_t index = (has_index ? static_cast<uint32_t>(from_registers) : 0) + (buffer.adds_lane ? lane : 0);
    const uint32_t lane_offset = step.has(isa::Flag::offen) ? from_registers >> (has_index ? 32 : 0) : 0;
    const uint64_t offset = uint64_t{lane_offset} + static_cast<uint32_t>(step.modifiers().immediate);
    if (buffer.adds_lane && buffer.index_stride != 0) {
      locations[lane] = in_scratch(wave, buffer, offset, scalar_offset);
      continue;
    }
    uint64_t inside = index * buffer.stride + offset;
    if (const uint64_t ways = buffer.index_stride; ways != 0) {
      if (op.bytes > 4) fail("the emulator does not implement swizzled accesses of more than a dword");
      inside = (index / ways * buffer.stride + (offset & ~uint64_t{3})) * ways + index % ways * 4 + offset % 4;
    }
    locations[lane] = {buffer.base + scalar_offset + inside, Location::Space::global,
                       dwords_in_range(buffer, index, offset, scalar_offset, op)};
    if (locations[lane].dwords_in_range != 0) continue;
    if (offset > UINT32_MAX && dwords_in_range(buffer, index, offset & UINT32_MAX, scalar_offset, op) != 0) {
      warn_of_negative_offset(wave, step, lane, lane_offset);
    } else if (is_underrun(buffer, lane_offset)) {
      warn_of_underrun(wave, step, lane, locations[lane].address - (uint64_t{1} << 32));
    }
  }
}

}  // namespace comber::emu

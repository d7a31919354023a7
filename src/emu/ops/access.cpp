#include "emu/ops/access.h"

#include <cstring>

#include "emu/machine/machine.h"
#include "emu/ops/bind.h"
#include "emu/ops/bit_math.h"
#include "emu/ops/packed_type.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using isa::Operand;
using Space = Location::Space;
using Dwords = std::array<uint32_t, 4>;

uint8_t* bytes_of(Dwords& dwords) { return reinterpret_cast<uint8_t*>(dwords.data()); }

/// One lane's access to any of the address spaces.
struct LaneAccess {
  Wave& wave;
  unsigned lane;
  Location at;
  unsigned size;

  [[nodiscard]] uint8_t* in_scratch_or_gds(const char* verb) const {
    const bool is_gds = at.space == Space::gds;
    const uint64_t limit = is_gds ? wave.machine.gds.size() : wave.machine.scratch_bytes;
    if (readable_bytes(at.address, size, limit) != size) {
      fail("lane {} {} {} bytes out of bounds, at {} address {} ({} bytes)", lane, verb, size,
           is_gds ? "GDS" : "scratch", static_cast<int64_t>(at.address), limit);
    }
    return is_gds ? &wave.machine.gds[at.address] : &wave.scratch[lane * limit + at.address];
  }

  void read_whole(uint8_t* data) const {
    if (at.space == Space::global) return wave.machine.memory.read(at.address, size, data, static_cast<int>(lane));
    if (at.space == Space::lds) return wave.group.lds.read(at.address, size, data, lane);
    std::memcpy(data, in_scratch_or_gds("reads"), size);
  }

  [[nodiscard]] uint8_t* writable() const {
    if (at.space == Space::global) return wave.machine.memory.writable(at.address, size, static_cast<int>(lane));
    return at.space == Space::lds ? wave.group.lds.modify(at.address, size, lane) : in_scratch_or_gds("writes");
  }

  void write_whole(uint8_t* data) const {
    if (at.space == Space::lds) return wave.group.lds.write(at.address, size, data, lane);
    if (at.space == Space::global) return wave.machine.memory.write(at.address, size, data, static_cast<int>(lane));
    std::memcpy(writable(), data, size);
  }

  template <void (LaneAccess::*Move)(uint8_t*) const>
  void move(Dwords& data) const {
    if (at.dwords_in_range == 15) return (this->*Move)(bytes_of(data));
    for (const uint64_t dword : EachLane{at.dwords_in_range}) {
      (LaneAccess{wave, lane, {at.address + dword * 4, at.space}, 4}.*Move)(bytes_of(data) + dword * 4);
    }
  }
  [[nodiscard]] Dwords read() const {
    Dwords data{};
    move<&LaneAccess::read_whole>(data);
    return data;
  }
  void write(Dwords data) const { move<&LaneAccess::write_whole>(data); }
};

/// With ECC on the registers, a 16-bit load writes the whole dword. Code for either setting may rely on neither.
uint32_t other_half(const Wave& wave, uint32_t old) {
  return wave.target.sramecc == isa::Setting::on ? 0 : wave.target.sramecc == isa::Setting::any ? 0x7ff17ff1 : old;
}

void load(const LaneAccess& access, const Step& step, unsigned first_dword) {
  const MemoryOp& op = step.memory;
  Dwords data = access.read();
  if (op.is_signed) data[0] = sign_extend(data[0], op.bytes * 8);
  const unsigned reg = step.def(0).reg + first_dword;
  if (op.half != MemoryOp::Half::neither) {
    const uint32_t rest = other_half(access.wave, access.wave.vgpr(reg)[access.lane]);
    data[0] = insert_bits(rest, data[0], op.half == MemoryOp::Half::high ? 16 : 0, 16);
  }
  for (unsigned dword = 0; dword * 4 < op.bytes; ++dword) access.wave.vgpr(reg + dword)[access.lane] = data[dword];
}

void store(const LaneAccess& access, const Step& step, const Operand& source) {
  Dwords data{};
  for (unsigned dword = 0; dword < source.count; ++dword)
    data[dword] = access.wave.vgpr(source.reg + dword)[access.lane];
  if (step.memory.half == MemoryOp::Half::high) data[0] >>= 16;
  access.write(data);
}

/// A second value is an operand of its own, or follows the first in one operand.
void change(const LaneAccess& access, const Step& step, std::span<const Operand> data, unsigned first_dword) {
  const unsigned bits = access.size * 8;
  const uint64_t first = read_element(access.wave, data[0], access.lane, 0, bits);
  const uint64_t second = read_element(access.wave, data.back(), access.lane, data.back().count * 32U / bits - 1, bits);
  uint64_t old = 0;
  if (access.at.dwords_in_range == 15) {
    if (access.at.address % access.size != 0) fail("lane {} has a misaligned address for an atomic", access.lane);
    uint8_t* bytes = access.writable();
    std::memcpy(&old, bytes, access.size);
    const uint64_t changed = apply_atomic(step.memory.atomic, access.size, old, first, second);
    std::memcpy(bytes, &changed, access.size);
  }
  if (step.instruction.def_count == 0 || !is_register(step.def(0))) return;
  write_element(access.wave, step.def(0), access.lane, first_dword * 32 / bits, bits, old);
}

/// A lane of an asynchronous transfer names its own LDS address. In the others, lanes follow one another from M0.
void transfer(const LaneAccess& access, const Step& step, std::span<const Operand> data) {
  const Wave& wave = access.wave;
  const bool is_async = step.row->has(isa::Effect::asynchronous);
  const unsigned size = is_async ? access.size : std::max(access.size, 4U);
  const uint32_t base =
      is_async ? wave.lane_value(data[0], access.lane) : (wave.m0() & 0x3ffff) + access.lane * std::bit_ceil(size);
  const LaneAccess lds{access.wave, access.lane, {base + step.modifiers().immediate, Space::lds}, size};
  if (step.memory.kind == MemoryOp::Kind::from_lds) return access.write(lds.read());
  // Triton masks lanes of an asynchronous load with an LDS address that no allocation reaches; hardware drops them.
  if (is_async && lds.at.address >= wave.target.processor->lds_bytes) return;
  Dwords value = access.read();
  if (step.memory.is_signed) value[0] = sign_extend(value[0], access.size * 8);
  lds.write(value);
}

/// Lanes load the rows of a tile, and then each takes a column. Gives the lane and the element that hold one row of it.
std::pair<unsigned, unsigned> transposed_source(const Wave& wave, unsigned bits, unsigned count, unsigned lane,
                                                unsigned row) {
  if (wave.lane_count == 32 && bits != 16) {
    // Two square tiles share the lanes, in alternating runs.
    const unsigned run = bits == 4 ? 8 : 4;
    return {lane - lane % (2 * count) + (row / run * 2 + lane / count % 2) * run + row % run, lane % count};
  }
  const unsigned columns = wave.lane_count == 64 ? 16 : count;
  const unsigned position = row * columns + lane % columns;
  return {lane - lane % columns + position / count, position % count};
}

/// The element size of a transposing load; zero for any other instruction.
unsigned transposed_bits(std::string_view name) {
  const size_t at = name.find("_tr");
  if (at == std::string_view::npos) return 0;
  name.remove_prefix(at + 3);
  remove_prefix(name, "_b");
  const unsigned number = take_number(name);
  return number >= 64 ? number / 8 : number;  // Some names give only the size of eight elements.
}

}  // namespace

void access_memory(Wave& wave, const Step& step, const Locations& locations, uint64_t lanes,
                   std::span<const Operand> data, unsigned dword) {
  for (const unsigned lane : EachLane{lanes}) {
    const LaneAccess access{wave, lane, locations[lane], step.memory.bytes};
    switch (step.memory.kind) {
      case MemoryOp::Kind::load: load(access, step, dword); break;
      case MemoryOp::Kind::store: store(access, step, data[0]); break;
      case MemoryOp::Kind::atomic: change(access, step, data, dword); break;
      default: transfer(access, step, data); break;
    }
  }
}

MemoryOp parse_data_type(std::string_view name, MemoryOp::Kind kind, unsigned bytes) {
  MemoryOp op{.kind = kind, .bytes = static_cast<uint8_t>(bytes)};
  op.transposed_bits = transposed_bits(name);
  if (remove_suffix(name, "_d16")) op.half = MemoryOp::Half::low;
  if (remove_suffix(name, "_d16_hi")) op.half = MemoryOp::Half::high;
  op.is_signed = name.ends_with("sbyte") || name.ends_with("sshort") || name.ends_with("i8") || name.ends_with("i16");
  return op;
}

void transpose_result(Wave& wave, const Step& step) {
  const Operand& result = step.def(0);
  const unsigned bits = step.memory.transposed_bits;
  const unsigned count = step.memory.bytes * 8 / bits;
  std::array<std::array<uint16_t, 16>, max_lanes> loaded{};
  for (unsigned lane = 0; lane < wave.lane_count; ++lane) {
    for (unsigned index = 0; index < count; ++index)
      loaded[lane][index] = read_element(wave, result, lane, index, bits);
  }
  for (unsigned lane = 0; lane < wave.lane_count; ++lane) {
    for (unsigned row = 0; row < count; ++row) {
      const auto [from, index] = transposed_source(wave, bits, count, lane, row);
      write_element(wave, result, lane, row, bits, loaded[from][index]);
    }
  }
}

}  // namespace comber::emu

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
  Accessor& memory;
  Wave& wave;
  unsigned lane;
  Location at;
  unsigned size;

  /// Calls `move(location, size, offset)` for the whole access, or for each dword that is in range.
  template <typename Move>
  void for_parts(Move move) const {
    if (at.dwords_in_range == 15) return move(at, size, 0);
    for (const unsigned dword : EachLane{at.dwords_in_range}) move({at.address + dword * 4, at.space}, 4, dword * 4);
  }
  [[nodiscard]] Dwords read() const {
    Dwords data{};
    for_parts([&](const Location& part, unsigned bytes, unsigned offset) {
      memory.read(part, bytes, bytes_of(data) + offset, lane);
    });
    return data;
  }
  void write(Dwords data) const {
    for_parts([&](const Location& part, unsigned bytes, unsigned offset) {
      memory.write(part, bytes, bytes_of(data) + offset, lane);
    });
  }
};

/// With ECC on the registers, a 16-bit load writes the whole dword. Code for either setting may rely on neither.
uint32_t other_half(const Wave& wave, uint32_t old) {
  return wave.target.sramecc == isa::Setting::on ? 0 : wave.target.sramecc == isa::Setting::any ? 0x7ff17ff1 : old;
}

/// What a load makes of its first dword, in a register that held `old`.
[[gnu::always_inline]] inline uint32_t extended(const Wave& wave, const MemoryOp& op, uint32_t loaded, uint32_t old) {
  if (op.is_signed) loaded = sign_extend(loaded, op.bytes * 8);
  if (op.half == MemoryOp::Half::neither) return loaded;
  return insert_bits(other_half(wave, old), loaded, op.half == MemoryOp::Half::high ? 16 : 0, 16);
}

void load(const LaneAccess& access, const Step& step, unsigned first_dword) {
  const MemoryOp& op = step.memory;
  const unsigned reg = step.def(0).reg + first_dword;
  Dwords data = access.read();
  data[0] = extended(access.wave, op, data[0], access.wave.vgpr(reg)[access.lane]);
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
  const uint64_t old =
      access.at.dwords_in_range != 15
          ? 0
          : access.memory.update(access.at, access.size, step.memory.atomic, first, second, access.lane);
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
  const LaneAccess lds{access.memory, access.wave, access.lane, {base + step.modifiers().immediate, Space::lds}, size};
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

/// Does the lanes of a plain load or store that lie wholly in the first one's window, and gives the others. This is
/// what `load` and `store` do, with all that is the same in each lane taken out of the loop.
template <unsigned Size, bool Stores>
uint64_t move_lanes(Accessor& memory, const Locations& locations, uint64_t lanes, unsigned reg) {
  const Location& first = locations[std::countr_zero(lanes)];
  if (first.space == Space::scratch || first.dwords_in_range != 15) return lanes;
  const Accessor::Window window = memory.window(first, 0);
  if (window.watch == nullptr || window.bytes.size() < window.first_writable + Size) return lanes;
  const uint64_t base = window.base + window.first_writable;
  const uint64_t last_offset = window.bytes.size() - window.first_writable - Size;
  uint8_t* const bytes = &window.bytes[window.first_writable];
  const Space space = first.space;
  const unsigned shift = memory.step.memory.half == MemoryOp::Half::high ? 16 : 0;
  Lanes* const registers = &memory.wave.vgpr(reg);
  constexpr unsigned dwords = (Size + 3) / 4;

  uint64_t others = 0;
  for (const unsigned lane : EachLane{lanes}) {
    const Location at = locations[lane];
    if (at.address - base > last_offset || at.space != space || at.dwords_in_range != 15) {
      others |= uint64_t{1} << lane;
      continue;
    }
    uint8_t* const place = bytes + (at.address - base);
    std::array<uint32_t, dwords> data{};
    if constexpr (Stores) {
#pragma unroll
      for (unsigned dword = 0; dword < dwords; ++dword) data[dword] = registers[dword][lane];
      if constexpr (Size < 4) data[0] >>= shift;
      window.watch->write(at.address, Size, lane, std::memcmp(place, data.data(), Size) != 0);
      std::memcpy(place, data.data(), Size);
    } else {
      window.watch->read(at.address, Size, lane);
      std::memcpy(data.data(), place, Size);
      if constexpr (Size < 4) data[0] = extended(memory.wave, memory.step.memory, data[0], registers[0][lane]);
#pragma unroll
      for (unsigned dword = 0; dword < dwords; ++dword) registers[dword][lane] = data[dword];
    }
  }
  return others;
}

template <bool Stores>
uint64_t move_lanes(Accessor& memory, const Locations& locations, uint64_t lanes, unsigned reg) {
  switch (memory.step.memory.bytes) {
    case 1: return move_lanes<1, Stores>(memory, locations, lanes, reg);
    case 2: return move_lanes<2, Stores>(memory, locations, lanes, reg);
    case 4: return move_lanes<4, Stores>(memory, locations, lanes, reg);
    case 8: return move_lanes<8, Stores>(memory, locations, lanes, reg);
    case 16: return move_lanes<16, Stores>(memory, locations, lanes, reg);
    default: return lanes;
  }
}

bool have_one_address(const Locations& locations, uint64_t lanes) {
  const uint64_t first = locations[std::countr_zero(lanes)].address;
  for (const unsigned lane : EachLane{lanes}) {
    if (locations[lane].address != first) return false;
  }
  return true;
}

void remember_old_flag(Accessor& memory, const Location& at) {
  const unsigned size = memory.step.memory.bytes;
  if (at.space != Space::global || at.dwords_in_range != 15 || (size != 4 && size != 8)) return;
  const Accessor::Window window = memory.window(at, 0);
  if (readable_bytes(at.address - window.base, size, window.bytes.size()) != size) return;
  uint64_t old = 0;
  std::memcpy(&old, &window.bytes[at.address - window.base], size);
  memory.wave.machine.coherence.store_buffering.note_store(memory.events().global, at.address, old);
}

void give_old_flag(Wave& wave, const Step& step, uint64_t lanes) {
  const std::optional<uint64_t> old = wave.machine.coherence.store_buffering.take_older_value();
  for (const unsigned lane : EachLane{old ? lanes : 0})
    write_element(wave, step.def(0), lane, 0, step.memory.bytes * 8, *old);
}

}  // namespace

void access_memory(Accessor& memory, const Locations& locations, uint64_t lanes, std::span<const Operand> data,
                   unsigned dword) {
  if (lanes == 0) return;
  const Step& step = memory.step;
  memory.has_one_address = have_one_address(locations, lanes);
  uint64_t others = lanes;
  if (step.memory.kind == MemoryOp::Kind::load) {
    others = move_lanes<false>(memory, locations, lanes, step.def(0).reg + dword);
  } else if (step.memory.kind == MemoryOp::Kind::store) {
    if (memory.has_one_address) remember_old_flag(memory, locations[std::countr_zero(lanes)]);
    others = move_lanes<true>(memory, locations, lanes, data[0].reg);
  }
  for (const unsigned lane : EachLane{others}) {
    const LaneAccess access{memory, memory.wave, lane, locations[lane], step.memory.bytes};
    switch (step.memory.kind) {
      case MemoryOp::Kind::load: load(access, step, dword); break;
      case MemoryOp::Kind::store: store(access, step, data[0]); break;
      case MemoryOp::Kind::atomic: change(access, step, data, dword); break;
      default: transfer(access, step, data); break;
    }
  }
  if (memory.has_one_address) give_old_flag(memory.wave, step, lanes);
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

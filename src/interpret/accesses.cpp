// Loads, stores, atomics and transfers.
#include <algorithm>
#include <cstring>

#include "interpret/operations.h"
#include "isa/features.h"

namespace comber::interpret {
namespace {

using ir::AtomicOp;
using ir::Op;
using ir::Type;

constexpr unsigned most_dwords = 32;

/// What one lane loads or stores.
struct Data {
  std::array<uint32_t, most_dwords> dwords;
  uint32_t poison = 0;  ///< One bit per dword.
  uint32_t undef = 0;

  uint8_t* bytes() { return reinterpret_cast<uint8_t*>(dwords.data()); }
  [[nodiscard]] uint64_t low(unsigned count) const {
    return (dwords[0] | (count > 4 ? uint64_t{dwords[1]} << 32 : 0)) & low_mask(8 * count);
  }
};

/// One side of an instruction: where each lane's bytes are.
class Access {
 public:
  Access(const Step& step, const MemoryAccess& facts) : step_(step), facts_(facts) {
    if (facts.bytes > 4 * most_dwords) fail("cannot interpret an access to {} bytes", facts.bytes);
  }

  /// From the first arguments of the instruction.
  void find_addresses(const ir::Memory& memory) {
    for (unsigned index = 0; index < memory.address_args(); ++index) step_.require_no_poison(index, "an address");
    if (facts_.space == Space::buffer) return find_buffer_addresses(memory);
    base_ = step_.arg(0);
    const Column& offsets = step_.arg(1)[0];
    const uint64_t mask = low_mask(32 * base_.size());
    for (const unsigned lane : EachLane{step_.lanes})
      addresses_[lane] = (bits_of(base_, lane) + offsets.bits[lane] + memory.offset) & mask;
    check_addresses();
  }

  /// The LDS side of a transfer.
  void find_slots(const ir::Memory& memory) {
    step_.require_no_poison(memory.address_args(), "an address");
    base_ = step_.arg(memory.address_args());
    for (const unsigned lane : EachLane{step_.lanes})
      addresses_[lane] = base_[0].bits[lane] + memory.offset + (memory.asynchronous ? 0 : lane * facts_.bytes);
    check_addresses();
  }

  /// Whether all lanes are known to reach the same bytes.
  [[nodiscard]] bool is_uniform() const {
    const auto is_alike = [&](const Column& column) { return column.is_alike(step_.lanes); };
    return !base_.empty() && facts_.space != Space::flat && facts_.space != Space::scratch &&
           std::ranges::all_of(base_, is_alike) && is_alike(step_.arg(1)[0]);
  }

  /// Zero-extends to whole dwords.
  void load(unsigned lane, Data& data) const {
    data.poison = data.undef = 0;
    std::fill_n(data.dwords.begin(), divide_up<unsigned>(facts_.bytes, 4), 0);
    if (const unsigned count = bytes_in_range(lane)) read(lane, count, data);
  }

  void store(unsigned lane, Data& data) const {
    const unsigned count = bytes_in_range(lane);
    if (count == 0) return;
    const auto [object, at, inside] = locate(lane, count);
    if (!object.writable) fail("lane {} writes to {}, which is read-only", lane, object.name);
    std::memcpy(&object.bytes[at], data.bytes(), count);
    for (unsigned byte = 0; byte < count; ++byte) {
      Mark& mark = object.marks[at + byte];
      mark.written = true;
      mark.poison = (data.poison >> byte / 4 & 1) != 0;
      mark.undef = (data.undef >> byte / 4 & 1) != 0;
    }
    // A slot carries poison in aligned dwords, and any other store freezes all that it touches.
    const uint64_t offset = at - lane * object.size;
    if (object.space != Space::scratch || (offset | count) % 4 == 0) return;
    const uint64_t end = std::min(align_up(offset + count, 4), object.size);
    for (uint64_t byte = offset & ~uint64_t{3}; byte < end; ++byte) object.marks[at - offset + byte].poison = false;
  }

 private:
  struct Location {
    Object& object;
    uint64_t at;      ///< Into its bytes.
    unsigned inside;  ///< How many of the bytes are before its end.
  };

  void check_addresses() {
    step_.frame.facts.check_base(facts_, step_.frame.visit, step_.lanes, addresses_);
    uint64_t any = 0;
    for (const unsigned lane : EachLane{step_.lanes}) any |= addresses_[lane];
    if ((any & low_mask(facts_.align_log2)) != 0)
      fail("`align` is untrue: an address is only a multiple of {}", any & -any);
    if (facts_.space != Space::flat) return step_.frame.facts.check_ranges(facts_, step_.lanes, addresses_);
    PerLane<uint64_t> inside;
    for (const unsigned lane : EachLane{step_.lanes}) {
      const Space space = space_of_flat(addresses_[lane]);
      if (space == Space::scratch && facts_.has(AccessFlag::not_scratch))
        fail("`not_scratch` is untrue in lane {}", lane);
      inside[lane] = addresses_[lane] & low_mask(space == Space::global ? 64 : 32);
    }
    step_.frame.facts.check_ranges(facts_, step_.lanes, inside);
  }

  /// Only raw buffers, whose size is in bytes.
  void find_buffer_addresses(const ir::Memory& memory) {
    const isa::Target& target = step_.wave.target();
    const bool is_wide = target.has(isa::Feature::wide_buffer_records);
    Lanes in_range = 0;
    for (const unsigned lane : EachLane{step_.lanes}) {
      const uint64_t low = bits_of(step_.arg(0).first(2), lane);
      const uint64_t high = bits_of(step_.arg(0).last(2), lane);
      const unsigned generation = target.processor->generation;
      const bool is_swizzled = is_wide ? (high >> 60 & 3) != 0 : low >> (generation >= 11 ? 62 : 63) != 0;
      const bool has_other_check = !is_wide && ((high >> 55 & 1) != 0 || (generation >= 10 && (high >> 60 & 3) != 3));
      if (memory.indexed || is_swizzled || has_other_check) fail("cannot interpret a buffer that is not raw");
      const uint64_t size = is_wide ? low >> 57 | (high & low_mask(38)) << 7 : high & low_mask(32);
      const uint64_t offset = uint64_t{step_.arg(1)[0].bits[lane] + memory.offset} + step_.arg(2)[0].bits[lane];
      addresses_[lane] = (low & low_mask(is_wide ? 57 : 48)) + offset;
      room_[lane] = offset < size ? size - offset : 0;
      if (room_[lane] != 0) in_range |= only(lane);
    }
    step_.frame.facts.check_base(facts_, step_.frame.visit, in_range, addresses_);
  }

  /// A buffer drops the dwords that are out of its range, and an atomic whole.
  [[nodiscard]] unsigned bytes_in_range(unsigned lane) const {
    if (facts_.space != Space::buffer || room_[lane] >= facts_.bytes) return facts_.bytes;
    return step_.inst.op == Op::atomic ? 0 : static_cast<unsigned>(room_[lane] & ~3U);
  }

  [[nodiscard]] Object* object_near(Space space, uint64_t address) const {
    Wave& wave = step_.wave;
    if (space == Space::lds) return &wave.lds;
    if (space == Space::gds) return &wave.dispatch.gds;
    return space == Space::scratch ? wave.stack.near(address) : wave.dispatch.memory.near(address);
  }

  [[nodiscard]] Location locate(unsigned lane, unsigned count) const {
    uint64_t address = addresses_[lane];
    const Space space = facts_.space == Space::flat ? space_of_flat(address) : facts_.space;
    if (facts_.space == Space::flat && space != Space::global) address &= low_mask(32);
    Object* object = object_near(space, address);
    if (object == nullptr) fail("lane {} is outside every object, at {:#x}", lane, address);
    if (object->is_service) fail("cannot interpret the runtime's service behind {}", object->name);
    const uint64_t offset = address - object->address;
    // A load may be widened as far as its own alignment, which never reaches another page.
    const uint64_t slack = facts_.has(AccessFlag::store) ? 1 : uint64_t{1} << facts_.align_log2;
    if (offset >= object->size || (offset + count > object->size && offset + count > align_up(object->size, slack))) {
      fail("lane {} is outside {}: it reaches {} bytes at offset {}, of {}", lane, object->name, count,
           static_cast<int64_t>(offset), object->size);
    }
    if (!has_lane(object->alive, lane)) fail("lane {} reaches {} outside its lifetime", lane, object->name);
    const uint32_t origin = base_.empty() ? 0 : base_.front().object(lane);
    if (origin != 0 && origin != object->id && origin == base_.back().object(lane))
      fail("lane {} reaches {} through a pointer into another object", lane, object->name);
    const Location found{*object, offset + (space == Space::scratch ? lane * object->size : 0),
                         static_cast<unsigned>(std::min<uint64_t>(count, object->size - offset))};
    check_object(facts_, step_.frame.activation, lane, {&object->marks[found.at], found.inside});
    return found;
  }

  void read(unsigned lane, unsigned count, Data& data) const {
    const auto [object, at, inside] = locate(lane, count);
    uint8_t* const bytes = data.bytes();
    std::memcpy(bytes, &object.bytes[at], inside);
    for (unsigned byte = inside; byte < count; ++byte) bytes[byte] = step_.wave.dispatch.junk.next();
    const std::span<const Mark> marks(&object.marks[at], inside);
    if (facts_.has(AccessFlag::invariant) && std::ranges::any_of(marks, [](Mark mark) { return mark.written; }))
      fail("`invariant` is untrue: lane {} reads bytes of {} that the launch has written", lane, object.name);
    if (object.space != Space::scratch || (at - lane * object.size) % std::min(count, 4U) != 0) return;
    for (unsigned byte = 0; byte < inside; byte += 4) {
      data.poison |= uint32_t{marks[byte].poison} << byte / 4;
      const auto dword = marks.subspan(byte, std::min(inside - byte, 4U));
      data.undef |= uint32_t{std::ranges::all_of(dword, [](Mark mark) { return mark.undef; })} << byte / 4;
    }
  }

  const Step& step_;
  const MemoryAccess& facts_;
  std::span<const Column> base_;  ///< Empty for a buffer.
  PerLane<uint64_t> addresses_;
  PerLane<uint64_t> room_;  ///< From the address to a buffer's end.
};

void load(const Step& step, const ir::Memory& memory, const Access& access) {
  const unsigned bytes = memory.access.bytes;
  const bool is_uniform = access.is_uniform();
  for (Column& column : step.result) column.clear(step.lanes);
  Data data;
  for (const unsigned lane : EachLane{is_uniform ? only(first_lane(step.lanes)) : step.lanes}) {
    access.load(lane, data);
    if (memory.sign_extend && bytes < 4) data.dwords[0] = sign_extend(data.dwords[0], 8 * bytes);
    for (unsigned dword = 0; dword < step.result.size(); ++dword) {
      Column& column = step.result[dword];
      column.bits[lane] = data.dwords[dword] & column_mask(step.inst.type);
      if (is_uniform) column.fill(step.lanes, column.bits[lane]);
      if ((data.poison >> dword & 1) != 0) step.make_poison(column, only(lane));
      // A narrow load has zeros above the bits that are undefined.
      if (bytes >= 4) column.undef |= Lanes{data.undef >> dword & 1} << lane;
    }
  }
}

void store(const Step& step, const ir::Memory& memory, const Access& access) {
  const std::span<const Column> value = step.arg(memory.address_args());
  for (const unsigned lane : EachLane{step.lanes}) {
    Data data;
    for (unsigned dword = 0; dword < value.size(); ++dword) {
      data.dwords[dword] = value[dword].bits[lane];
      data.poison |= uint32_t{has_lane(value[dword].poison, lane)} << dword;
      data.undef |= uint32_t{has_lane(value[dword].undef, lane)} << dword;
    }
    access.store(lane, data);
  }
}

uint64_t add_bfloats(const Wave& wave, uint64_t a, uint64_t b) {
  const uint64_t sum = calculate(wave, Op::fadd, Type::b32, (a & 0xffff) << 16, (b & 0xffff) << 16);
  return (sum + 0x7fff + (sum >> 16 & 1)) >> 16;
}

/// The new value of a location. Operands are zero-extended from its size.
uint64_t modified(const Wave& wave, AtomicOp atomic, unsigned bytes, uint64_t old, uint64_t given, uint64_t expected) {
  const auto as_float = [&](Op op) {
    return calculate(wave, op, bytes == 2 ? Type::b16 : ir::dwords_type(bytes / 4), old, given);
  };
  const bool is_less = sign_extend(old, 8 * bytes) < sign_extend(given, 8 * bytes);
  switch (atomic) {
    case AtomicOp::exchange: return given;
    case AtomicOp::compare_exchange: return old == expected ? given : old;
    case AtomicOp::add: return old + given;
    case AtomicOp::sub: return old - given;
    case AtomicOp::bit_and: return old & given;
    case AtomicOp::bit_or: return old | given;
    case AtomicOp::bit_xor: return old ^ given;
    case AtomicOp::nand: return ~(old & given);
    case AtomicOp::smin: return is_less ? old : given;
    case AtomicOp::smax: return is_less ? given : old;
    case AtomicOp::umin: return std::min(old, given);
    case AtomicOp::umax: return std::max(old, given);
    case AtomicOp::inc_wrap: return old >= given ? 0 : old + 1;
    case AtomicOp::dec_wrap: return old == 0 || old > given ? given : old - 1;
    case AtomicOp::usub_cond: return old >= given ? old - given : old;
    case AtomicOp::usub_sat: return old >= given ? old - given : 0;
    case AtomicOp::fadd: return as_float(Op::fadd);
    case AtomicOp::fsub: return as_float(Op::fsub);
    case AtomicOp::fmin: return as_float(Op::fmin);
    case AtomicOp::fmax: return as_float(Op::fmax);
    case AtomicOp::fminimum: return as_float(Op::fminimum);
    case AtomicOp::fmaximum: return as_float(Op::fmaximum);
    case AtomicOp::pk_fadd_f16: return as_float(Op::pk_fadd);
    case AtomicOp::pk_fadd_bf16: return add_bfloats(wave, old, given) | add_bfloats(wave, old >> 16, given >> 16) << 16;
  }
  COMBER_UNREACHABLE("an unknown atomic operation");
}

void modify(const Step& step, const ir::Memory& memory, const Access& access) {
  const unsigned bytes = memory.access.bytes;
  if (bytes > 8) fail("cannot interpret an atomic on {} bytes", bytes);
  const std::span<const Column> given = step.arg(memory.address_args());
  const std::span<const Column> expected = step.arg(step.inst.arg_count - 1);
  PerLane<uint64_t> olds;
  for (const unsigned lane : EachLane{step.lanes}) {
    Data data;
    access.load(lane, data);
    olds[lane] = data.low(bytes);
    const uint64_t bits =
        modified(step.wave, memory.atomic, bytes, olds[lane], bits_of(given, lane) & low_mask(8 * bytes),
                 bits_of(expected, lane) & low_mask(8 * bytes));
    std::memcpy(data.bytes(), &bits, sizeof bits);
    data.poison = has_lane(poison_of(given), lane) ? 3 : 0;
    data.undef = 0;
    access.store(lane, data);
  }
  if (!step.result.empty()) step.set_each([&](unsigned lane) { return olds[lane]; });
}

/// It finishes at once: waits are the machine's matter.
void transfer(const Step& step, const ir::Memory& memory, const Access& outside) {
  if (memory.cluster) fail("cannot interpret a transfer to a cluster");
  MemoryAccess slot = memory.lds;
  Access lds(step, slot);
  lds.find_slots(memory);
  // Of a padded slot, only whole dwords are written.
  slot.bytes = memory.asynchronous ? memory.access.bytes : align_up<uint16_t>(memory.access.bytes, 4);
  const bool is_load = step.inst.op == Op::to_lds;
  for (const unsigned lane : EachLane{step.lanes}) {
    Data data;
    (is_load ? outside : lds).load(lane, data);
    (is_load ? lds : outside).store(lane, data);
  }
}

}  // namespace

void access_memory(const Step& step) {
  const ir::Memory& memory = step.frame.function.memory[step.inst.aux];
  Access access(step, memory.access);
  access.find_addresses(memory);
  switch (step.inst.op) {
    case Op::load: return load(step, memory, access);
    case Op::store: return store(step, memory, access);
    case Op::atomic: return modify(step, memory, access);
    default: return transfer(step, memory, access);
  }
}

}  // namespace comber::interpret

#include <algorithm>
#include <bit>

#include "mir/hazards/errata.h"
#include "mir/stack.h"
#include "select/lowering.h"
#include "select/memory.h"

namespace comber::select {
namespace {

using enum Opcode;

/// Indexed by Family.
using ByFamily = std::array<Opcode, 5>;
#define FAMILIES(vector, ds) \
  ByFamily { flat_##vector, global_##vector, scratch_##vector, buffer_##vector, ds_##ds }
constexpr std::array dword_loads{FAMILIES(load_dword, read_b32), FAMILIES(load_dwordx2, read_b64),
                                 FAMILIES(load_dwordx3, read_b96), FAMILIES(load_dwordx4, read_b128)};
constexpr std::array dword_stores{FAMILIES(store_dword, write_b32), FAMILIES(store_dwordx2, write_b64),
                                  FAMILIES(store_dwordx3, write_b96), FAMILIES(store_dwordx4, write_b128)};
// For one byte and for two; then the same with sign extension, or from the upper half.
constexpr std::array narrow_loads{FAMILIES(load_ubyte, read_u8), FAMILIES(load_ushort, read_u16),
                                  FAMILIES(load_sbyte, read_i8), FAMILIES(load_sshort, read_i16)};
constexpr std::array narrow_stores{FAMILIES(store_byte, write_b8), FAMILIES(store_short, write_b16),
                                   FAMILIES(store_byte_d16_hi, write_b8_d16_hi),
                                   FAMILIES(store_short_d16_hi, write_b16_d16_hi)};
#undef FAMILIES

/// How many of `dwords` the next instruction takes, and whether as two halves of a ds_read2 or ds_write2.
struct Piece {
  unsigned dwords;
  bool halves = false;
};

Piece next_piece(const Selector& s, const MemoryAccess& access, unsigned dwords) {
  dwords = std::min(dwords, 4U);
  const unsigned alignment = 1U << access.align_log2;
  if (access.space == Space::scratch && mir::stack_is_buffer(s.target)) return {1};
  if (access.is_atomic()) return {dwords};
  if (access.space == Space::flat && !s.target.cu_mode && mir::has_erratum(s.target, mir::Erratum::misaligned_flat_lds))
    return {std::clamp(alignment / 4, 1U, dwords)};
  if (family_of(s.target, access.space) != Family::ds) return {dwords};
  // A misaligned wide access is slow everywhere, and wrong when a workgroup spans two compute units.
  if (alignment < 4) return {s.target.has(Feature::wgp) ? 1 : dwords};
  if (dwords == 1 || alignment >= 4 * std::bit_ceil(dwords)) return {dwords};
  if (access.space == Space::gds) return {1};
  return alignment == 8 ? Piece{dwords == 4 ? 4U : 2U, dwords == 4} : Piece{2, true};
}

Opcode scalar_load_of(unsigned dwords) {
  switch (dwords) {
    case 1: return s_load_dword;
    case 2: return s_load_dwordx2;
    case 3: return s_load_dwordx3;
    case 4: return s_load_dwordx4;
    case 8: return s_load_dwordx8;
    default: return s_load_dwordx16;
  }
}

void select_scalar_load(Selector& s, Value value) {
  const ir::Memory& memory = s.in.memory[s.in[value].aux];
  const Value base = s.arg(value, 0);
  const Value lane = s.arg(value, 1);
  const bool narrow = memory.access.bytes < 4;
  const unsigned skipped = narrow && memory.access.align_log2 < 2 ? memory.offset & 3 : 0;
  int64_t offset = int64_t{memory.offset} - skipped;
  Operand pointer;
  if (s.is(base, Op::input) && static_cast<Input>(s.in[base].aux) == Input::implicitarg_ptr) {
    pointer = s.kernarg_pointer;
    offset += s.out.info().kernel.implicit_offset;
  } else {
    pointer = s.sgpr(base);
  }
  // The hardware drops the low two bits of each term, not of their sum.
  const bool plain_sum = offset >= 0 && offset % 4 == 0 &&
                         isa::offset_range(s.target, isa::Format::smem).holds(offset + memory.access.bytes);
  if (!plain_sum) pointer = add_constant64(s, dword_of(pointer, 0), dword_of(pointer, 1), std::exchange(offset, 0));
  Operand index = s.is_constant(lane, 0) ? Operand{} : s.sgpr(lane);
  if (!index.is_none() && (s.in.known[lane].zero & 3) != 3) {
    const Operand low = s.salu(s_add_u32, {dword_of(pointer, 0), std::exchange(index, {})});
    pointer = s.run({low, s.salu(s_addc_u32, {dword_of(pointer, 1), number(0)})}, Bank::sgpr);
  }
  std::array<Operand, 32> parts;
  const unsigned total = ir::dwords(s.in[value].type);
  for (unsigned done = 0; done < total;) {
    const unsigned left = total - done;
    const unsigned count = left == 3 && s.supports(s_load_dwordx3) ? 3 : std::min(16U, std::bit_floor(left));
    const Operand loaded = load_scalars(s, pointer, index, offset + int64_t{4} * done, count,
                                        narrow ? memory.access : slice(memory.access, 4 * done, 4 * count));
    for (unsigned i = 0; i < count; ++i) parts[done++] = dword_of(loaded, i);
  }
  if (narrow) parts[0] = bit_field(s, parts[0], 8 * skipped, 8 * memory.access.bytes, memory.sign_extend, false);
  s.define_parts(value, std::span(parts.data(), total));
}

Operand load_piece(Selector& s, Value value, Opcode opcode, uint32_t offset, unsigned dwords,
                   const MemoryAccess& access) {
  const Address address = select_address(s, value, offset);
  const Operand result = s.fresh(Bank::vgpr, dwords);
  s.emit({.opcode = opcode, .modifiers = address.modifiers}, std::span(&result, 1), address.sources());
  s.attach(access);
  return result;
}

void store_piece(Selector& s, Value value, Opcode opcode, uint32_t offset, Operand data, const MemoryAccess& access) {
  Address address = select_address(s, value, offset);
  address.append(data);
  s.emit({.opcode = opcode, .modifiers = address.modifiers}, {}, address.sources());
  s.attach(access);
}

}  // namespace

Operand load_scalars(Selector& s, Operand pointer, Operand index, int64_t offset, unsigned dwords,
                     const MemoryAccess& access) {
  const Operand result = s.fresh(Bank::sgpr, dwords);
  s.emit({.opcode = scalar_load_of(dwords), .modifiers = {.immediate = static_cast<int32_t>(offset)}}, {result},
         {pointer, index});
  s.attach(access);
  return result;
}

void select_load(Selector& s, Value value) {
  if (s.is_scalar(value)) return select_scalar_load(s, value);
  const ir::Memory& memory = s.in.memory[s.in[value].aux];
  if (memory.access.bytes < 4 ? select_half_load(s, value) : select_lds_pair(s, value)) return;
  const auto family = static_cast<unsigned>(family_of(s.target, memory.access.space));
  if (memory.access.bytes < 4) {
    const Operand result = load_piece(
        s, value, narrow_loads[memory.access.bytes - 1 + (memory.sign_extend ? 2 : 0)][family], 0, 1, memory.access);
    s.origin(result).high_half_zero = !memory.sign_extend;
    return s.define(value, result);
  }
  std::array<Operand, 32> parts;
  const unsigned total = memory.access.bytes / 4;
  for (unsigned done = 0; done < total;) {
    const auto [count, halves] = next_piece(s, slice(memory.access, 4 * done, 4), total - done);
    const Operand loaded = halves ? access_lds_halves(s, value, 4 * done, count, nullptr)
                                  : load_piece(s, value, dword_loads[count - 1][family], 4 * done, count,
                                               slice(memory.access, 4 * done, 4 * count));
    for (unsigned i = 0; i < count; ++i) parts[done++] = dword_of(loaded, i);
  }
  s.define_parts(value, std::span(parts.data(), total));
}

void select_store(Selector& s, Value value) {
  if (select_lds_pair(s, value)) return;
  const ir::Memory& memory = s.in.memory[s.in[value].aux];
  const auto family = static_cast<unsigned>(family_of(s.target, memory.access.space));
  const Value data = s.arg(value, memory.address_args());
  if (const unsigned bytes = memory.access.bytes; bytes < 4) {
    Operand source = s.part(data);
    bool high = false;
    if (const Origin field = source.is_value() ? s.origin(source) : Origin{}; field.kind == Origin::Kind::subword) {
      high = field.select == isa::Select::word1 || (bytes == 1 && field.select == isa::Select::byte2);
      if (high || field.select == isa::Select::word0 || (bytes == 1 && field.select == isa::Select::byte0))
        source = field.source;
    }
    return store_piece(s, value, narrow_stores[bytes - 1 + (high ? 2 : 0)][family], 0, s.copy_to(source, Bank::vgpr),
                       memory.access);
  }
  const unsigned total = memory.access.bytes / 4;
  for (unsigned done = 0; done < total;) {
    const auto [count, halves] = next_piece(s, slice(memory.access, 4 * done, 4), total - done);
    std::array<Operand, 4> parts;
    for (unsigned i = 0; i < count; ++i) parts[i] = s.part(data, done + i);
    if (halves) {
      access_lds_halves(s, value, 4 * done, count, parts.data());
    } else {
      const Operand piece =
          count == ir::dwords(s.in[data].type) ? s.vgpr(data) : s.run(std::span(parts.data(), count), Bank::vgpr);
      store_piece(s, value, dword_stores[count - 1][family], 4 * done, piece,
                  slice(memory.access, 4 * done, 4 * count));
    }
    done += count;
  }
}

}  // namespace comber::select

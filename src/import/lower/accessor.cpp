#include "import/lower/accessor.h"

#include <algorithm>

#include "import/lower/margin.h"
#include "import/lower/pointer.h"
#include "import/lower/scalar_types.h"
#include "ir/match.h"

namespace comber::import {

using ir::Op;
using ir::Type;
using ir::Value;
using source::Attachment;
using source::MetadataId;

namespace {

/// The widest access that starts a run of bytes.
unsigned first_piece(unsigned bytes, Space space) {
  if (bytes < 4) return std::bit_floor(bytes);
  return std::min(bytes & ~3U, space == Space::buffer ? 16U : 128U);
}

/// An address as a value, or `no_value`, plus a constant.
std::pair<Value, int64_t> split_address(const ir::Function& function, Value address) {
  constexpr unsigned max_steps = 8;
  const ir::Matcher m(function);
  const unsigned width = m.width(address);
  uint64_t constant = 0;
  for (unsigned step = 0; step < max_steps; ++step) {
    if (m.is_constant(address)) return {ir::no_value, sign_extend(constant + m.bits(address), width)};
    if (m.is(address, Op::int_to_ptr)) {
      address = m.arg(address, 0);
      continue;
    }
    if (!m.is(address, Op::ptr_add) && !m.is(address, Op::add)) break;
    const unsigned fixed = m.is_constant(m.arg(address, 0)) ? 0 : 1;
    if (!m.is_constant(m.arg(address, fixed))) break;
    constant += m.bits(m.arg(address, fixed));
    address = m.arg(address, 1 - fixed);
  }
  return {address, sign_extend(constant, width)};
}

}  // namespace

ir::Memory Accessor::describe(const Node& inst, Space space, Ref pointer) {
  ir::Memory memory{
      .access = {.space = space, .ordering = inst.ordering, .scope = inst.scope, .align_log2 = inst.align_log2}};
  MemoryAccess& access = memory.access;
  access.object = cx_.objects.of(pointer);
  if (access.is_atomic() && inst.opcode <= source::Opcode::store) {
    const TypeInfo& type = inst.opcode == source::Opcode::load ? cx_.types[inst.type] : cx_.operand_type(inst, 0);
    if (type.bits() > 64)
      fail("an atomic access to {} bytes; the chip has those to 1, 2, 4 and 8", type.stored_bytes());
  }
  if (inst.is_volatile) access.flags |= AccessFlag::is_volatile;
  if (inst.one_address_space) access.flags |= AccessFlag::one_address_space;
  if (space == Space::constant || cx_.objects.is_invariant(access.object)) access.flags |= AccessFlag::invariant;
  if (space == Space::flat && access.object == ir::object::device_memory) access.flags |= AccessFlag::not_scratch;
  if (inst.literal_count == 0) return memory;
  constexpr std::array<std::pair<Attachment, AccessFlag>, 5> marks{
      {{Attachment::nontemporal, AccessFlag::nontemporal},
       {Attachment::invariant_load, AccessFlag::invariant},
       {Attachment::no_fine_grained, AccessFlag::no_fine_grained},
       {Attachment::no_remote, AccessFlag::no_remote},
       {Attachment::ignore_denormal_mode, AccessFlag::ignore_denormal_mode}}};
  for (const auto& [attachment, flag] : marks) {
    if (cx_.source.attachment(inst, attachment) != source::no_metadata) access.flags |= flag;
  }
  const std::span<const MetadataId> excluded =
      cx_.source.members(cx_.source.attachment(inst, Attachment::noalias_address_space));
  for (size_t i = 0; i + 1 < excluded.size(); i += 2) {
    if (cx_.source.number(excluded[i]) <= address_space::scratch &&
        address_space::scratch < cx_.source.number(excluded[i + 1])) {
      access.flags |= AccessFlag::not_scratch;
    }
  }
  scopes_.describe(inst, access);
  if ((space == Space::global || space == Space::flat) && inst.opcode <= source::Opcode::store && !access.is_atomic())
    access.scalar_type = scalar_type_of(cx_.source, cx_.source.attachment(inst, Attachment::tbaa));
  return memory;
}

Place Accessor::place_of(const Node& inst, Ref pointer, unsigned lane) {
  const TypeInfo& type = cx_.type_of(pointer);
  const Space space = space_of(cx_, type.address_space);
  const Parts value = element(cx_.parts(pointer), type, lane);
  Place place{{cx_.packer.bits(value[0]), cx_.b.b32(0)}, describe(inst, space, pointer), cx_.range_of(pointer)};
  if (space == Space::buffer) place.args = {cx_.packer.pack(value.subspan(1)), place.args[0], place.args[1]};
  if (space == Space::flat || space == Space::scratch)
    place.memory.margin = margin_below(cx_.source, cx_.global, pointer);
  if (type.address_space == address_space::constant32) place.args[0] = widen_constant_pointer(cx_, place.args[0]);
  return place;
}

Place Accessor::argument_place(const Node& call, unsigned index, unsigned lane) {
  Place place = place_of(call, cx_.operand(call, index), lane);
  const uint64_t alignment = cx_.source.attached_attributes(call, source::attributes_of_argument(index)).alignment;
  if (alignment != 0) place.memory.access.align_log2 = static_cast<uint8_t>(std::countr_zero(alignment));
  return place;
}

Value Accessor::access(Op op, Type type, const Place& place, unsigned bytes, std::span<const Value> data) {
  ir::Memory memory = place.memory;
  MemoryAccess& access = memory.access;
  access.bytes = static_cast<uint16_t>(bytes);
  if (op != Op::store && op != Op::from_lds) access.flags |= AccessFlag::load;
  if (op != Op::load && op != Op::to_lds) access.flags |= AccessFlag::store;
  if (access.has(AccessFlag::store | AccessFlag::is_volatile) || access.is_atomic())
    access.flags &= ~AccessFlag::invariant;
  if (access.space != Space::buffer) {
    const Value address = place.args[0];
    const ir::KnownBits known = cx_.b.known(address);
    const auto zeros =
        static_cast<uint8_t>(std::min<unsigned>(ir::trailing_zeros(known), std::countr_zero(memory.offset | 0x100U)));
    access.align_log2 = std::max(access.align_log2, zeros);
    set_range(access, bounds(cx_, place));
    const auto [base, displacement] = split_address(cx_.function, address);
    const bool is_split = fits_signed(displacement, 30) && fits_signed(memory.offset, 30);
    access.base = (!is_split ? address : base == ir::no_value ? cx_.b.b32(0) : base) + 1;
    access.displacement = static_cast<int32_t>(is_split ? displacement : 0) + memory.offset;
  }
  std::array<Value, 6> args{};
  auto* const end =
      std::copy(data.begin(), data.end(), std::copy_n(place.args.begin(), memory.address_args(), args.begin()));
  return cx_.b.memory(op, type, std::span(args.begin(), end), memory);
}

void Accessor::load_bytes(const Place& place, unsigned bytes, std::vector<Part>& to) {
  for (unsigned done = 0; done < bytes;) {
    const unsigned size = first_piece(bytes - done, place.memory.access.space);
    const Value value =
        access(Op::load, ir::dwords_type(divide_up(size, 4)), done == 0 ? place : advanced(cx_, place, done), size);
    for (unsigned bit = 0; bit < 8 * size; bit += 64) {
      to.push_back({value, static_cast<uint16_t>(bit), static_cast<uint16_t>(std::min(64U, 8 * size - bit))});
    }
    done += size;
  }
}

void Accessor::store_bytes(const Place& place, unsigned bytes, Parts from) {
  BitCursor cursor(from);
  for (unsigned done = 0; done < bytes;) {
    const unsigned size = std::min(first_piece(bytes - done, place.memory.access.space), chunk_bytes);
    Value value = ir::no_value;
    if (size >= 4) {
      value = cx_.packer.take_dwords(cursor, size / 4);
    } else {
      const Part part = cx_.packer.take_scalars(cursor, 8 * size);
      const bool is_half = !part.is_undefined() && part.offset == 0 && cx_.b.type(part.value) == Type::b16;
      value = is_half ? part.value : cx_.packer.bits(part);
    }
    access(Op::store, Type::none, done == 0 ? place : advanced(cx_, place, done), size, std::array{value});
    done += size;
  }
}

void Accessor::copy_bytes(const Place& to, const Place& from, unsigned bytes) {
  pieces_.clear();
  for (unsigned done = 0; done < bytes; done += chunk_bytes)
    load_bytes(advanced(cx_, from, done), std::min(chunk_bytes, bytes - done), pieces_);
  store_bytes(to, bytes, pieces_);
}

Parts Accessor::load(TypeId type, const Place& place) {
  const std::span<Part> result = cx_.packer.allocate(cx_.types[type].parts);
  cx_.types.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = cx_.types[leaf.type];
    pieces_.clear();
    load_bytes(leaf.offset == 0 ? place : advanced(cx_, place, leaf.offset), info.stored_bytes(), pieces_);
    cx_.packer.regroup(pieces_, info.width, info.lanes(), result.subspan(leaf.first_part));
  });
  return result;
}

void Accessor::store(TypeId type, Parts value, const Place& place) {
  cx_.types.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = cx_.types[leaf.type];
    Parts own = value.subspan(leaf.first_part, info.parts);
    if (info.bits() % 8 != 0) {
      own = cx_.packer.join(own, cx_.integers.constant(8, 0));
      if (info.count == 1) own = cx_.packer.regroup(own, 8 * info.stored_bytes(), 1);
    }
    store_bytes(leaf.offset == 0 ? place : advanced(cx_, place, leaf.offset), info.stored_bytes(), own);
  });
}

}  // namespace comber::import

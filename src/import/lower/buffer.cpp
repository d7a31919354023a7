#include "import/lower/buffer.h"

#include "import/lower/atomic.h"
#include "import/lower/image.h"
#include "import/lower/registers.h"
#include "isa/opcodes.h"

namespace comber::import {

using ir::Op;
using ir::Type;

namespace {

isa::Opcode transfer_opcode(Builtin kind, bool from_buffer, uint64_t bytes) {
  using O = isa::Opcode;
  if (kind == Builtin::async_to_lds) return O::global_load_async_to_lds_b32;
  if (kind == Builtin::cluster_to_lds) return O::cluster_load_async_to_lds_b32;
  if (kind == Builtin::async_from_lds) return O::global_store_async_from_lds_b32;
  if (bytes == 12 || bytes == 16) return from_buffer ? O::buffer_load_lds_dwordx4 : O::global_load_lds_dwordx4;
  if (bytes != 1 && bytes != 2 && bytes != 4) fail("a load to LDS moves 1, 2, 4, 12 or 16 bytes, not {}", bytes);
  return from_buffer ? O::buffer_load_lds_dword : O::global_load_lds_dword;
}

/// `first` is the descriptor's operand; `skipped` operands lie between it and the index or offset.
Place buffer_place(Context& cx, Accessor& accessor, const Callee& callee, const Node& call, unsigned first,
                   unsigned skipped = 0) {
  Place place{.memory = accessor.describe(call, Space::buffer, cx.operand(call, first))};
  place.memory.indexed = callee.indexed;
  place.args[0] = cx.packer.pack(cx.parts(call, first));
  unsigned next = first + 1 + skipped;
  if (callee.indexed) place.args[3] = cx.dword(call, next++);
  place.args[1] = cx.dword(call, next);
  place.args[2] = cx.dword(call, next + 1);
  apply_policy(place.memory, cx.immediate(call, call.operand_count - 2));
  return place;
}

}  // namespace

Parts buffer_intrinsic(Context& cx, Floats& floats, Accessor& accessor, const Callee& callee, const Node& call) {
  const auto op = static_cast<ir::AtomicOp>(callee.detail);
  const bool compares = callee.kind == Builtin::buffer_atomic && op == ir::AtomicOp::compare_exchange;
  const bool is_load = callee.kind == Builtin::buffer_load;
  const TypeId type = is_load ? call.type : cx.operand_node(call, 0).type;
  if (cx.types[type].is_aggregate()) return load_with_status(cx, accessor, callee, call);
  Place place = buffer_place(cx, accessor, callee, call, is_load ? 0 : compares ? 2 : 1);
  place.memory.access.align_log2 =
      static_cast<uint8_t>(std::countr_zero(std::min<uint64_t>(cx.types[type].alignment, 4)));
  if (is_load) {
    if (callee.detail != 0) place.memory.access.ordering = Ordering::unordered;
    return accessor.load(type, place);
  }
  const Parts value = cx.parts(call, 0);
  if (callee.kind == Builtin::buffer_atomic)
    return atomic(cx, floats, accessor, op, type, place, value, compares ? cx.parts(call, 1) : Parts());
  accessor.store(type, value, place);
  return {};
}

Parts load_with_status(Context& cx, Accessor& accessor, const Callee& callee, const Node& call) {
  const bool is_formatted = callee.kind == Builtin::status_load;
  std::vector<TypeId> members;
  cx.types.for_each_leaf({call.type}, [&](const Member& leaf) { members.push_back(leaf.type); });
  const uint64_t bits = members.size() == 2 && cx.types[members[1]].bits() == 32 ? cx.types[members[0]].bits() : 0;
  if (bits == 0 || bits > 128 ||
      (is_formatted ? cx.types[members[0]].lanes() > 4 : bits != 8 && bits != 16 && bits % 32 != 0))
    fail("'{}' gives up to four values or 16 bytes, and perhaps an i32 of status", cx.callee_name(call));
  const Place place = buffer_place(cx, accessor, callee, call, 0);
  ir::Memory memory = place.memory;
  memory.access.flags |= AccessFlag::load;
  memory.access.bytes = static_cast<uint16_t>(is_formatted ? 16 : bits / 8);
  memory.image = {ImageKind::buffer_load, ImageAtomic::none, is_formatted ? ImagePart::none : ImagePart::packed};
  const auto channels = static_cast<unsigned>(is_formatted ? cx.types[members[0]].lanes() : divide_up(bits, 32));
  memory.image_control = {.dmask = static_cast<uint8_t>(low_mask(channels)), .flags = ImageFlag::tfe};
  Values args{place.args[0], place.args[2]};
  if (callee.indexed) args.push_back(place.args[3]);
  args.push_back(place.args[1]);
  if (is_formatted) return read_image(cx, call, memory, args);
  return unpack(cx, call.type, cx.b.memory(Op::image_read, packed_type(cx, call.type), args, memory));
}

void transfer(Context& cx, Accessor& accessor, const Callee& callee, const Node& call) {
  const bool is_async = callee.kind != Builtin::buffer_to_lds && callee.kind != Builtin::pointer_to_lds;
  const bool is_store = callee.kind == Builtin::async_from_lds;
  const auto bytes = static_cast<unsigned>(is_async ? callee.detail : cx.immediate(call, 2));
  const unsigned policy = is_async ? 3 : call.operand_count - 2;
  const auto offset = static_cast<int32_t>(cx.immediate(call, policy - 1));
  Place place = callee.kind == Builtin::buffer_to_lds ? buffer_place(cx, accessor, callee, call, 0, 2)
                                                      : accessor.place_of(call, cx.operand(call, 0));
  ir::Memory& memory = place.memory;
  cx.require(transfer_opcode(callee.kind, memory.access.space == Space::buffer, bytes), call,
             bytes > 4 && !is_async ? fmt::format(" for {} bytes", bytes) : "");
  if (memory.access.space == Space::constant || memory.access.space == Space::flat) memory.access.space = Space::global;
  if (memory.access.space != Space::global && memory.access.space != Space::buffer) {
    fail("'{}' needs a global or buffer pointer", cx.callee_name(call));
  }
  apply_policy(memory, cx.immediate(call, policy));
  memory.offset = offset;
  memory.asynchronous = is_async;
  memory.cluster = callee.kind == Builtin::cluster_to_lds;
  memory.access.align_log2 = static_cast<uint8_t>(std::countr_zero(bytes | 4));
  place.range = place.range.moved(offset, offset);

  // Unless each lane has its own address, the lanes' slots follow one another, padded to 4 or 16 bytes.
  const unsigned slot = is_async ? bytes : bytes <= 4 ? 4 : 16;
  const Place lds = accessor.place_of(call, cx.operand(call, 1));
  memory.lds = lds.memory.access;
  memory.lds.bytes = static_cast<uint16_t>(slot);
  memory.lds.align_log2 = memory.access.align_log2;
  memory.lds.flags &= ~AccessFlag::invariant;
  memory.lds.flags |=
      (is_store ? AccessFlag::load : AccessFlag::store) | (memory.access.flags & AccessFlag::is_volatile);
  if (!is_async && callee.detail != 0) memory.lds.flags |= AccessFlag::awaited_by_mark;
  const int64_t last_slot = is_async ? 0 : int64_t{slot} * (cx.target.wave_size - 1);
  set_range(memory.lds, bounds(cx, lds).moved(offset, offset + last_slot));
  const std::array data{lds.args[0], memory.cluster ? cx.dword(call, 4) : ir::no_value};
  accessor.access(is_store ? Op::from_lds : Op::to_lds, Type::none, place, bytes,
                  std::span(data).first(memory.cluster ? 2 : 1));
}

}  // namespace comber::import

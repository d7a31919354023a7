// Buffer intrinsics, and transfers between LDS and global memory.
#include "import/lower/lowering.h"
#include "isa/opcodes.h"

namespace comber::import {

using ir::Op;
using ir::Type;
using ir::Value;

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

}  // namespace

void Lowering::apply_policy(ir::Memory& memory, uint64_t policy) {
  constexpr uint64_t volatile_bit = uint64_t{1} << 31;
  if ((policy & ~volatile_bit) > UINT8_MAX) fail("the cache policy {:#x} has bits that are not supported", policy);
  memory.cache = static_cast<uint8_t>(policy);
  if ((policy & volatile_bit) != 0) memory.access.flags |= AccessFlag::is_volatile;
}

void Lowering::require(isa::Opcode opcode, const Node& call, std::string_view variant) const {
  if (target_.supports(opcode)) return;
  std::string chips;
  for (const isa::Processor& processor : isa::processors()) {
    if (isa::Target{&processor}.supports(opcode)) chips.append(chips.empty() ? "" : ", ").append(processor.name);
  }
  fail("{} does not have '{}'{}; chips that have it: {}", target_.processor->name, callee_name(call), variant, chips);
}

Place Lowering::buffer_place(const Callee& callee, const Node& call, unsigned first, unsigned skipped) {
  Place place{.memory = describe(call, Space::buffer, operand(call, first))};
  place.memory.indexed = callee.indexed;
  place.args[0] = packer_.pack(parts(call, first));
  unsigned next = first + 1 + skipped;
  if (callee.indexed) place.args[3] = dword(call, next++);
  place.args[1] = dword(call, next);
  place.args[2] = dword(call, next + 1);
  apply_policy(place.memory, immediate(call, call.operand_count - 2));
  return place;
}

Parts Lowering::buffer_intrinsic(const Callee& callee, const Node& call) {
  const auto op = static_cast<ir::AtomicOp>(callee.detail);
  const bool compares = callee.kind == Builtin::buffer_atomic && op == ir::AtomicOp::compare_exchange;
  const bool is_load = callee.kind == Builtin::buffer_load;
  const TypeId type = is_load ? call.type : node(operand(call, 0)).type;
  if (types_[type].is_aggregate()) return load_with_status(callee, call);
  Place place = buffer_place(callee, call, is_load ? 0 : compares ? 2 : 1);
  place.memory.access.align_log2 =
      static_cast<uint8_t>(std::countr_zero(std::min<uint64_t>(types_[type].alignment, 4)));
  if (is_load) {
    if (callee.detail != 0) place.memory.access.ordering = Ordering::unordered;
    return load(type, place);
  }
  const Parts value = parts(call, 0);
  if (callee.kind == Builtin::buffer_atomic) return atomic(op, type, place, value, compares ? parts(call, 1) : Parts());
  store(type, value, place);
  return {};
}

void Lowering::transfer(const Callee& callee, const Node& call) {
  const bool is_async = callee.kind != Builtin::buffer_to_lds && callee.kind != Builtin::pointer_to_lds;
  const bool is_store = callee.kind == Builtin::async_from_lds;
  const auto bytes = static_cast<unsigned>(is_async ? callee.detail : immediate(call, 2));
  const unsigned policy = is_async ? 3 : call.operand_count - 2;
  const auto offset = static_cast<int32_t>(immediate(call, policy - 1));
  Place place =
      callee.kind == Builtin::buffer_to_lds ? buffer_place(callee, call, 0, 2) : place_of(call, operand(call, 0));
  ir::Memory& memory = place.memory;
  require(transfer_opcode(callee.kind, memory.access.space == Space::buffer, bytes), call,
          bytes > 4 && !is_async ? fmt::format(" for {} bytes", bytes) : "");
  if (memory.access.space == Space::constant || memory.access.space == Space::flat) memory.access.space = Space::global;
  if (memory.access.space != Space::global && memory.access.space != Space::buffer) {
    fail("'{}' needs a global or buffer pointer", callee_name(call));
  }
  apply_policy(memory, immediate(call, policy));
  memory.offset = offset;
  memory.asynchronous = is_async;
  memory.cluster = callee.kind == Builtin::cluster_to_lds;
  memory.access.align_log2 = static_cast<uint8_t>(std::countr_zero(bytes | 4));
  place.range = place.range.moved(offset, offset);

  // Unless each lane has its own address, the lanes' slots follow one another, padded to 4 or 16 bytes.
  const unsigned slot = is_async ? bytes : bytes <= 4 ? 4 : 16;
  const Place lds = place_of(call, operand(call, 1));
  memory.lds = lds.memory.access;
  memory.lds.bytes = static_cast<uint16_t>(slot);
  memory.lds.align_log2 = memory.access.align_log2;
  memory.lds.flags &= ~AccessFlag::invariant;
  memory.lds.flags |=
      (is_store ? AccessFlag::load : AccessFlag::store) | (memory.access.flags & AccessFlag::is_volatile);
  if (!is_async && callee.detail != 0) memory.lds.flags |= AccessFlag::awaited_by_mark;
  const int64_t last_slot = is_async ? 0 : int64_t{slot} * (target_.wave_size - 1);
  set_range(memory.lds, bounds(lds).moved(offset, offset + last_slot));
  const std::array data{lds.args[0], memory.cluster ? dword(call, 4) : ir::no_value};
  access(is_store ? Op::from_lds : Op::to_lds, Type::none, place, bytes, std::span(data).first(memory.cluster ? 2 : 1));
}

}  // namespace comber::import

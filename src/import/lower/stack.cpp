#include "import/lower/stack.h"

#include <algorithm>

namespace comber::import {

using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

Value new_slot(Context& cx, uint64_t size, uint64_t alignment) {
  const uint64_t limit = cx.target.processor->max_scratch_per_wave / cx.target.wave_size;
  if (std::max(size, alignment) > limit) {
    fail("it needs {} bytes of stack in each lane, and the limit on {} is {}", std::max(size, alignment),
         cx.target.processor->name, limit);
  }
  cx.function.slots.push_back({static_cast<uint32_t>(size), static_cast<uint32_t>(std::max<uint64_t>(alignment, 4))});
  return cx.b.op(Op::frame_address, Type::b32, {}, static_cast<uint32_t>(cx.function.slots.size() - 1));
}

Lowered lower_alloca(Context& cx, const Node& inst, bool in_entry_block) {
  const uint32_t space = cx.types[inst.type].address_space;
  if (space != address_space::scratch && space != address_space::flat)
    fail("an alloca is in address space {}; it must be in addrspace(5), private memory", space);
  const uint64_t size = cx.types[inst.aux].size;
  const uint64_t alignment = uint64_t{1} << inst.align_log2;
  const Node& count = cx.operand_node(inst, 0);
  Value address = ir::no_value;
  if (in_entry_block && count.opcode == Opcode::scalar) {
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(size, count.bits(), &bytes)) bytes = ~uint64_t{0};
    address = new_slot(cx, bytes, alignment);
  } else {
    const Value bytes = cx.b.mul(cx.dword(inst, 0), cx.b.b32(static_cast<uint32_t>(size)));
    address = cx.b.op(Op::stack_allocate, Type::b32, {bytes}, static_cast<uint32_t>(alignment));
  }
  if (space == address_space::flat)
    address = cx.b.op(Op::to_flat, Type::b64, {address}, static_cast<uint32_t>(Space::scratch));
  return {cx.packer.one(low_bits(address, space == address_space::flat ? 64 : 32)), {0, 0}};
}

/// Only a slot has a lifetime; memory from a dynamic `alloca` lasts until the stack is restored.
void mark_lifetime(Context& cx, const Node& call, bool starts) {
  const Ref pointer = cx.operand(call, call.operand_count - 2);
  if (cx.node(pointer).opcode != Opcode::alloca) return;
  const Part part = cx.parts(pointer)[0];
  if (part.is_undefined()) return;
  const Value address = cx.function[part.value].op == Op::to_flat ? cx.function.arg(part.value, 0) : part.value;
  if (cx.function[address].op != Op::frame_address) return;
  const uint32_t slot = cx.function[address].aux;
  cx.function.slots[slot].object = cx.objects.of(pointer);
  cx.b.op(starts ? Op::lifetime_start : Op::lifetime_end, Type::none, {}, slot);
}

}  // namespace comber::import

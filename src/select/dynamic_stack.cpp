// Allocations of a size that is known only at run time.
//
// Lanes allocate and release independently, so each keeps the top of its own stack in a dword of the frame. The wave's
// stack pointer only tells callees where to start, and is at least every lane's top, waiting lanes included.
#include <algorithm>
#include <bit>

#include "mir/convention.h"
#include "mir/stack.h"
#include "select/intrinsics.h"
#include "select/memory.h"
#include "support/bits.h"

namespace comber::select {
namespace {

using enum Opcode;
using mir::abi::stack_alignment;

constexpr Operand stack_pointer = Operand::reg(mir::abi::stack_pointer);

Operand round_up(Selector& s, Operand value, uint32_t alignment) {
  return bitwise(s, Op::bit_and, add(s, value, number(alignment - 1)), number(-alignment));
}

Operand stack_end(Selector& s) {
  const Operand address = lane_address_in(s, mir::abi::stack_pointer);
  return address.is_reg() ? s.salu(s_mov_b32, {address}) : address;
}

void attach_access(Selector& s, AccessFlag flag) {
  s.attach({.space = Space::scratch, .align_log2 = 2, .flags = flag, .bytes = 4});
}

Operand load_top(Selector& s, uint32_t offset) {
  Address address;
  address_frame(s, offset, address);
  const Operand top = s.fresh(Bank::vgpr);
  s.emit({.opcode = mir::stack_is_buffer(s.target) ? buffer_load_dword : scratch_load_dword,
          .modifiers = address.modifiers},
         std::span(&top, 1), address.sources());
  attach_access(s, AccessFlag::load);
  return top;
}

void store_top(Selector& s, uint32_t offset, Operand top) {
  const Operand data = s.copy_to(top, Bank::vgpr);
  Address address;
  address_frame(s, offset, address);
  address.append(data);
  s.emit({.opcode = mir::stack_is_buffer(s.target) ? buffer_store_dword : scratch_store_dword,
          .modifiers = address.modifiers},
         {}, address.sources());
  attach_access(s, AccessFlag::store);
}

/// With lanes waiting, whose tops it cannot see, the wave's pointer may only rise.
void move_top(Selector& s, uint32_t offset, Operand top, bool may_rise) {
  store_top(s, offset, top);
  const bool has_calls = s.out.info().calls_indirectly || !s.out.info().callees.empty();
  const bool lanes_wait = s.in.blocks[s.block()].partial;
  if (!has_calls || (lanes_wait && !may_rise)) return;
  Operand highest = wave_maximum(s, top);
  if (mir::stack_is_buffer(s.target))
    highest = s.salu(s_lshl_b32, {highest, number(std::countr_zero(mir::stack_scale(s.target)))});
  s.set_register(mir::abi::stack_pointer, lanes_wait ? s.salu(s_max_u32, {stack_pointer, highest}) : highest);
}

}  // namespace

void open_dynamic_stack(Selector& s) {
  const auto allocates = [](const ir::Inst& inst) { return inst.op == Op::stack_allocate; };
  if (std::ranges::none_of(s.in.insts, allocates)) return;
  s.out.uses_stack_pointer = true;
  const uint32_t offset = align_up(s.out.resources.frame_bytes, 4);
  s.out.resources.frame_bytes = offset + 4;
  s.stack_top_offset = offset;
  store_top(s, offset, stack_end(s));
}

void select_dynamic_stack(Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  if (!s.stack_top_offset) {
    // Nothing is allocated, so the top never moves.
    if (inst.op == Op::stack_restore) return;
    s.out.uses_stack_pointer = true;
    return s.define(value, stack_end(s));
  }
  const uint32_t offset = *s.stack_top_offset;
  if (inst.op == Op::stack_restore) return move_top(s, offset, s.get(s.arg(value, 0)), false);
  const Operand top = load_top(s, offset);
  if (inst.op == Op::stack_save) return s.define(value, top);
  s.out.resources.dynamic_stack = true;
  const Operand start = inst.aux > stack_alignment ? round_up(s, top, inst.aux) : top;
  move_top(s, offset, add(s, start, round_up(s, s.get(s.arg(value, 0)), stack_alignment)), true);
  s.define(value, start);
}

}  // namespace comber::select

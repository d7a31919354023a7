// The frame, and addresses that are known only when the code is loaded.
#include <algorithm>
#include <bit>

#include "abi/abi.h"
#include "mir/stack.h"
#include "select/lowering.h"
#include "support/bits.h"

namespace comber::select {
namespace {

using enum Opcode;

Operand aperture(Selector& s, Space space) {
  const Operand source = Operand::reg(space == Space::lds ? isa::reg::shared_base : isa::reg::private_base, 2);
  return dword_of(s.salu(s_mov_b64, {source}), 1);
}

}  // namespace

Operand lane_address_in(Selector& s, isa::Reg pointer) {
  if (!mir::stack_is_buffer(s.target)) return Operand::reg(pointer);
  return s.salu(s_lshr_b32, {Operand::reg(pointer), number(std::countr_zero(mir::stack_scale(s.target)))});
}

void lay_out_frame(Selector& s) {
  const FunctionInfo& info = s.out.info();
  mir::Resources& resources = s.out.resources;
  s.out.uses_frame_pointer = info.kind == FunctionKind::callable;
  s.out.uses_stack_pointer = s.out.uses_frame_pointer || info.calls_indirectly || !info.callees.empty();
  resources.frame_bytes = 4 * received_stack_dwords(s);
  if (s.in.slots.empty()) return;
  constexpr uint32_t unused = ~0U;
  s.slot_offsets.assign(s.in.slots.size(), unused);
  for (const ir::Block& block : s.in.blocks) {
    for (const Value value : block.insts) {
      if (!s.is(value, Op::frame_address) || s.slot_offsets[s.in[value].aux] != unused) continue;
      const ir::StackSlot& slot = s.in.slots[s.in[value].aux];
      const uint64_t offset = align_up<uint64_t>(resources.frame_bytes, std::max(slot.alignment, 4U));
      const uint64_t end = align_up<uint64_t>(offset + slot.size, 4);
      const uint32_t limit = s.target.processor->max_scratch_per_wave / s.target.wave_size;
      if (end > limit) fail("the stack needs {} bytes per lane, and the limit is {}", end, limit);
      s.slot_offsets[s.in[value].aux] = offset;
      resources.frame_bytes = end;
      resources.frame_alignment = std::max(resources.frame_alignment, slot.alignment);
    }
  }
}

void select_object_address(Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  switch (inst.op) {
    case Op::frame_address: {
      const Operand offset = number(s.slot_offsets[inst.aux]);
      if (!s.out.uses_frame_pointer) return s.define(value, offset);
      return s.define(value, s.salu(s_add_i32, {lane_address_in(s, mir::abi::frame_pointer), offset}));
    }
    case Op::symbol_address: {
      const bool is_in_lds = s.out.program->symbols[inst.aux].lds_alignment != 0;
      const Operand address = s.fresh(Bank::sgpr, is_in_lds ? 1 : 2);
      s.emit({.pseudo = mir::Pseudo::symbol_address}, {address}, {Operand::symbol(inst.aux)});
      if (is_in_lds) return s.define(value, address, number(0));
      if (abi::abi_of(s.out.program->runtime).absolute_addresses) return s.define(value, address);
      const MemoryAccess entry{
          .space = Space::constant, .align_log2 = 3, .flags = AccessFlag::load | AccessFlag::invariant, .bytes = 8};
      const bool is_in_got = s.out.program->symbols[inst.aux].is_in_got();
      return s.define(value, is_in_got ? load_scalars(s, address, {}, 0, 2, entry) : address);
    }
    case Op::aperture:
      if (s.out.info().kind == FunctionKind::shader && mir::stack_is_buffer(s.target) && !s.slot_offsets.empty() &&
          static_cast<Space>(inst.aux) == Space::scratch)
        fail("a shader cannot reach its stack through a flat pointer on {}", s.target.processor->name);
      if (inst.type == Type::b64)
        return s.define(value, s.salu(s_mov_b64, {Operand::reg(isa::reg::flat_scratch_base, 2)}));
      return s.define(value, aperture(s, static_cast<Space>(inst.aux)));
    default: COMBER_UNREACHABLE("not an address");
  }
}

}  // namespace comber::select

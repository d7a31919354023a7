#include "regalloc/spill_memory.h"

#include "isa/opcodes.h"
#include "mir/stack.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/short_lists.h"

namespace comber::regalloc {
namespace {

using isa::Opcode;
using mir::Inst;
using mir::Operand;

/// MemoryAccess::object of all spill slots; import numbers the program's objects from one.
constexpr uint32_t spill_object = ~uint32_t{0};

constexpr Operand frame_pointer = Operand::reg(mir::abi::frame_pointer);

uint32_t offset_reach(const isa::Target& target) {
  const isa::Format format = mir::stack_is_buffer(target) ? isa::Format::mubuf : isa::Format::scratch;
  return static_cast<uint32_t>(isa::offset_range(target, format).most) + 1;
}

/// `base` must supply all of `offset` but its remainder by the instruction's reach.
Inst make_access(mir::Function& function, bool is_store, Location reg, Operand base, uint32_t offset) {
  Inst inst{.opcode = is_store ? Opcode::scratch_store_dword : Opcode::scratch_load_dword,
            .flags = mir::InstFlag::spill,
            .access_count = 1};
  inst.modifiers.immediate = static_cast<int32_t>(offset % offset_reach(function.target));
  inst.first_access = static_cast<uint32_t>(function.accesses.size());
  append(function.accesses, {.space = Space::scratch,
                             .align_log2 = 2,
                             .flags = (is_store ? AccessFlag::store : AccessFlag::load) | AccessFlag::known_range,
                             .bytes = 4,
                             .object = spill_object,
                             .begin = static_cast<int32_t>(offset),
                             .end = static_cast<int32_t>(offset + 4)});
  const Operand data = Operand::reg(reg);
  if (mir::stack_is_buffer(function.target)) {
    const Operand buffer = mir::use_stack_buffer(function);
    if (base.is_none()) base = Operand::constant(0);
    inst.opcode = is_store ? Opcode::buffer_store_dword : Opcode::buffer_load_dword;
    return is_store ? function.make(inst, {}, {Operand{}, buffer, base, data})
                    : function.make(inst, {data}, {Operand{}, buffer, base});
  }
  return is_store ? function.make(inst, {}, {Operand{}, base, data}) : function.make(inst, {data}, {Operand{}, base});
}

}  // namespace

uint32_t grow_frame(mir::Function& function, uint32_t bytes) {
  const uint32_t offset = align_up(function.resources.frame_bytes, 4);
  function.resources.frame_bytes = offset + bytes;
  return offset;
}

void access_frame(mir::Function& function, bool is_store, Location vgpr, uint32_t offset, std::vector<Inst>& code) {
  const uint32_t far = (offset - offset % offset_reach(function.target)) * mir::stack_scale(function.target);
  const auto shift = [&](Opcode opcode) {
    if (far == 0) return;
    code.push_back(function.make({.opcode = opcode}, {frame_pointer}, {frame_pointer, Operand::constant(far)}));
  };
  shift(Opcode::s_add_u32);
  code.push_back(make_access(function, is_store, vgpr, frame_pointer, offset));
  shift(Opcode::s_sub_u32);
}

SpillMemory::SpillMemory(mir::Function& function, Side side, uint32_t slots, Lanes lanes)
    : function_(function),
      side_(side),
      slots_(slots),
      lanes_(lanes),
      first_byte_(align_up(function.resources.frame_bytes, 4)),
      reach_(slots == 0 ? 1 : offset_reach(function.target)) {}

void SpillMemory::store(uint32_t slot, const Operand& from, std::vector<Inst>& code) {
  if (side_ == Side::vector) return access_vector_slot(true, from.id, slot, code);
  if (slot >= lane_count()) return access_through_v0(true, from, slot, code);
  const Operand vgpr = Operand::reg(lanes_.vgprs.first + slot / function_.target.wave_size);
  const Operand lane = Operand::constant(slot % function_.target.wave_size);
  code.push_back(
      function_.make({.opcode = Opcode::v_writelane_b32, .flags = mir::InstFlag::spill}, {vgpr}, {from, lane, vgpr}));
}

void SpillMemory::load(Location to, uint32_t slot, std::vector<Inst>& code) {
  if (side_ == Side::vector) return access_vector_slot(false, to, slot, code);
  if (slot >= lane_count()) return access_through_v0(false, Operand::reg(to), slot, code);
  const Operand vgpr = Operand::reg(lanes_.vgprs.first + slot / function_.target.wave_size);
  const Operand lane = Operand::constant(slot % function_.target.wave_size);
  code.push_back(function_.make({.opcode = Opcode::v_readlane_b32, .flags = mir::InstFlag::spill}, {Operand::reg(to)},
                                {vgpr, lane}));
}

void SpillMemory::access_vector_slot(bool is_store, Location reg, uint32_t slot, std::vector<Inst>& code) {
  const uint32_t offset = first_byte_ + 4 * slot;

  Operand base = function_.uses_frame_pointer ? frame_pointer : Operand{};
  if (offset >= reach_) base = far_base(offset);
  code.push_back(make_access(function_, is_store, reg, base, offset));
}

Operand SpillMemory::far_base(uint32_t offset) {
  const uint32_t step = offset / reach_;
  if (far_bases_.size() <= step) far_bases_.resize(step + 1);
  if (far_bases_[step].is_none()) far_bases_[step] = function_.new_value(isa::Bank::sgpr);
  return far_bases_[step];
}

void SpillMemory::access_through_v0(bool is_store, const Operand& scalar, uint32_t slot, std::vector<Inst>& code) {
  COMBER_ASSERT(lanes_.temporaries != nowhere);
  const auto add = [&](Opcode opcode, std::initializer_list<Operand> results, std::initializer_list<Operand> sources) {
    code.push_back(function_.make({.opcode = opcode, .flags = mir::InstFlag::spill}, results, sources));
  };
  const unsigned dwords = function_.target.mask_dwords();
  const Opcode move_mask = dwords == 2 ? Opcode::s_mov_b64 : Opcode::s_mov_b32;
  const Operand exec = Operand::reg(isa::reg::exec, dwords);
  const Operand saved_exec = Operand::reg(lanes_.temporaries, dwords);
  const Operand saved_scc = Operand::reg(lanes_.temporaries + 2);
  const Operand v0 = Operand::reg(isa::reg::v0);
  const uint32_t offset = first_byte_ + 4 * (slot - lane_count() + 1);

  if (offset >= reach_) add(Opcode::s_cselect_b32, {saved_scc}, {Operand::constant(1), Operand::constant(0)});
  add(move_mask, {saved_exec}, {exec});
  add(move_mask, {exec}, {Operand::constant(1, dwords)});
  access_frame(function_, true, v0.id, first_byte_, code);
  if (is_store) add(Opcode::v_mov_b32, {v0}, {scalar});
  access_frame(function_, is_store, v0.id, offset, code);
  if (!is_store) add(Opcode::v_readfirstlane_b32, {scalar}, {v0});
  access_frame(function_, false, v0.id, first_byte_, code);
  add(move_mask, {exec}, {saved_exec});
  if (offset >= reach_) add(Opcode::s_cmp_lg_u32, {}, {saved_scc, Operand::constant(0)});
}

void SpillMemory::commit(Edits& edits) {
  if (side_ == Side::scalar) {
    function_.resources.spilled_sgprs = slots_;
    if (slots_ > lane_count()) grow_frame(function_, 4 * (slots_ - lane_count() + 1));
    return;
  }
  function_.resources.spilled_vgprs = slots_;
  if (slots_ != 0) grow_frame(function_, 4 * slots_);
  for (uint32_t step = 0; step < far_bases_.size(); ++step) {
    if (far_bases_[step].is_none()) continue;
    // A kernel's frame starts at zero. If SGPRs run short, its constants are made again where they are read.
    const Operand distance = Operand::constant(step * reach_ * mir::stack_scale(function_.target));
    const Inst definition =
        function_.info().kind == FunctionKind::callable
            ? function_.make({.opcode = Opcode::s_add_u32}, {far_bases_[step]}, {frame_pointer, distance})
            : make_copy(function_, far_bases_[step], distance);
    edits.insert(0, 1, definition, Edits::Turn::first);
  }
}

}  // namespace comber::regalloc

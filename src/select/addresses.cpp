#include <algorithm>
#include <bit>

#include "mir/stack.h"
#include "select/lowering.h"
#include "select/memory.h"
#include "support/error.h"

namespace comber::select {
namespace {

/// Puts what fits of `offset` in the immediate, and returns the rest: a round number, which neighbours share.
int64_t split_offset(const Selector& s, isa::Format format, int64_t offset, Address& address) {
  const isa::OffsetRange range = isa::offset_range(s.target, format);
  // DS and scratch instructions check the register's part of an address by itself.
  const bool fits = range.holds(offset) && (offset >= 0 || format == isa::Format::global);
  address.modifiers.immediate = static_cast<int32_t>(fits         ? offset
                                                     : offset < 0 ? 0
                                                                  : offset % (int64_t{range.most} + 1));
  return offset - address.modifiers.immediate;
}

Operand base_plus(Selector& s, Value base, int64_t addend) {
  return addend == 0 ? s.get(base) : add_constant64(s, s.part(base, 0), s.part(base, 1), addend);
}

void address_global(Selector& s, Value base, Value lane, int64_t offset, Address& address) {
  const int64_t rest = split_offset(s, isa::Format::global, offset, address);
  const bool no_lane = s.is_constant(lane, 0);
  if (no_lane && !s.is_scalar(base)) {
    address.append(s.copy_to(base_plus(s, base, rest), Bank::vgpr));
    address.append({});
    return;
  }
  COMBER_ASSERT(!s.in[base].divergent());
  const bool in_lane = no_lane && rest >= 0;
  address.append(in_lane ? s.copy_to(number(rest), Bank::vgpr) : s.vgpr(lane));
  address.append(in_lane || rest == 0 ? s.sgpr(base) : s.copy_to(base_plus(s, base, rest), Bank::sgpr));
}

isa::Format stack_format(const isa::Target& target) {
  return mir::stack_is_buffer(target) ? isa::Format::mubuf : isa::Format::scratch;
}

void address_scratch(Selector& s, Value base, int64_t offset, Address& address) {
  if (s.is(base, Op::frame_address)) return address_frame(s, offset + s.slot_offsets[s.in[base].aux], address);
  Operand start = s.get(base);
  if (start.is_constant()) return address_stack(s, number(0), offset + start.id, address);
  if (!mir::stack_is_buffer(s.target) && !s.is_vector(start)) return address_stack(s, start, offset, address);
  // A scalar offset of the stack's buffer has another unit, so there even a uniform address goes in a VGPR.
  start = add(s, start, number(split_offset(s, stack_format(s.target), offset, address)));
  address.append(s.copy_to(start, Bank::vgpr));
  if (!mir::stack_is_buffer(s.target)) return address.append({});
  address.modifiers.flags |= isa::Flag::offen;
  address.append(mir::use_stack_buffer(s.out));
  address.append(number(0));
}

/// The range check covers the lane offset and the immediate but not the scalar offset, so nothing moves to that.
void address_buffer(Selector& s, Value value, int64_t offset, Address& address) {
  Operand lane = s.get(s.arg(value, 1));
  // A transfer's immediate moves its LDS side too, and m0 could not make up for that without going below zero.
  if (lane.is_constant() && !has_trait(s.in[value].op, ir::Trait::transfer)) {
    offset = static_cast<uint32_t>(offset + lane.id);
    lane = number(0);
  }
  lane = add(s, lane, number(split_offset(s, isa::Format::mubuf, offset, address)));
  const bool has_lane = !is_number(lane, 0);
  if (has_lane) address.modifiers.flags |= isa::Flag::offen;
  if (s.in.memory[s.in[value].aux].indexed) {
    address.modifiers.flags |= isa::Flag::idxen;
    address.append(has_lane ? s.run({s.part(s.arg(value, 3)), lane}, Bank::vgpr) : s.vgpr(s.arg(value, 3)));
  } else {
    address.append(has_lane ? s.copy_to(lane, Bank::vgpr) : Operand{});
  }
  COMBER_ASSERT(!s.in[s.arg(value, 0)].divergent() && !s.in[s.arg(value, 2)].divergent());
  address.append(s.sgpr(s.arg(value, 0)));
  const Operand scalar = s.get(s.arg(value, 2));
  if (is_number(scalar, 0) && s.target.has(Feature::null_register)) return address.append(Operand::reg(isa::reg::null));
  const bool is_inline = scalar.is_constant() && scalar.id <= 64 && !s.target.has(Feature::null_register);
  address.append(is_inline ? scalar : s.copy_to(scalar, Bank::sgpr));
}

void address_ds(Selector& s, Value base, Space space, int64_t offset, Address& address) {
  Operand start = s.get(base);
  if (start.is_constant()) {
    offset = static_cast<uint32_t>(offset + start.id);
    start = number(0);
  }
  address.append(s.offset_address(start, split_offset(s, isa::Format::ds, offset, address)));
  if (space != Space::gds) return;
  if (!s.target.has(Feature::gds)) fail("{} has no GDS (address space 2)", s.target.processor->name);
  const uint32_t size = s.out.info().kernel.gds_bytes;
  s.set_register(isa::reg::m0, number(size != 0 ? size : 0xffff));
  address.modifiers.flags |= isa::Flag::gds;
}

}  // namespace

uint8_t known_cache_bits(const isa::Target& target, uint32_t policy, AccessFlag access) {
  using namespace isa::cache;
  if (target.processor->generation == 9 && (policy & dlc) != 0) {
    // It asks for coherence across the device, past a cache that only RDNA has. Atomics work in L2 anyway, and before
    // gfx942 so do stores.
    const bool loads = has_any(access, AccessFlag::load);
    const bool is_atomic = loads && has_any(access, AccessFlag::store);
    policy &= ~uint32_t{dlc};
    if (!is_atomic) policy |= target.has(Feature::policy_sc) ? sc1 : loads ? glc : 0;
  }
  const bool has_scopes = target.has(Feature::policy_scopes);
  const uint32_t known = has_scopes                        ? hint_mask | scope_mask
                         : target.has(Feature::policy_dlc) ? glc | slc | dlc
                                                           : glc | slc | (target.has(Feature::policy_scc) ? scc : 0);
  const uint32_t swizzled = has_scopes ? 64 : 8;  // It tells the compiler about the descriptor, and is not encoded.
  if (const uint32_t rest = policy & ~known & ~swizzled; rest != 0)
    fail("the cache policy has the bits {:#x}, which are not supported on {}", rest, target.processor->name);
  return policy & known;
}

void address_stack(Selector& s, Operand start, int64_t offset, Address& address) {
  start = add(s, start, number(split_offset(s, stack_format(s.target), offset, address) * mir::stack_scale(s.target)));
  address.append({});
  if (mir::stack_is_buffer(s.target)) address.append(mir::use_stack_buffer(s.out));
  if (is_number(start, 0)) return address.append(mir::stack_is_buffer(s.target) ? start : Operand{});
  address.append(start.is_reg() ? start : s.copy_to(start, Bank::sgpr));
}

void address_frame(Selector& s, int64_t offset, Address& address) {
  address_stack(s, s.out.uses_frame_pointer ? Operand::reg(mir::abi::frame_pointer) : number(0), offset, address);
}

Family family_of(const isa::Target& target, Space space) {
  switch (space) {
    case Space::flat: return Family::flat;
    case Space::global:
    case Space::constant: return Family::global;
    case Space::scratch: return mir::stack_is_buffer(target) ? Family::buffer : Family::scratch;
    case Space::buffer: return Family::buffer;
    case Space::lds:
    case Space::gds: return Family::ds;
  }
  COMBER_UNREACHABLE("unknown address space");
}

Address select_address(Selector& s, Value value, uint32_t extra) {
  const ir::Memory& memory = s.in.memory[s.in[value].aux];
  const Value base = s.arg(value, 0);
  const int64_t offset = int64_t{memory.offset} + extra;
  const Family family = family_of(s.target, memory.access.space);
  COMBER_ASSERT(family == Family::global || family == Family::buffer || s.is_constant(s.arg(value, 1), 0));
  Address address;
  address.modifiers.cache = known_cache_bits(s.target, memory.cache, memory.access.flags);
  if (s.is(value, Op::atomic) && s.target.processor->generation == 10 && (memory.cache & isa::cache::dlc) != 0)
    fail("an atomic has no cache bit 'dlc' on {}", s.target.processor->name);
  switch (memory.access.space == Space::scratch ? Family::scratch : family) {
    case Family::flat:
      address.append(s.copy_to(base_plus(s, base, split_offset(s, isa::Format::flat, offset, address)), Bank::vgpr));
      address.append({});
      break;
    case Family::global: address_global(s, base, s.arg(value, 1), offset, address); break;
    case Family::scratch: address_scratch(s, base, offset, address); break;
    case Family::buffer: address_buffer(s, value, offset, address); break;
    case Family::ds: address_ds(s, base, memory.access.space, offset, address); break;
  }
  return address;
}

MemoryAccess slice(MemoryAccess access, uint32_t offset, unsigned bytes) {
  if (access.has(AccessFlag::known_range)) {
    access.begin += static_cast<int32_t>(offset);
    access.end -= std::max(0, static_cast<int32_t>(access.bytes - offset - bytes));
  }
  access.displacement += static_cast<int32_t>(offset);
  access.align_log2 = std::min<unsigned>(access.align_log2, std::countr_zero(offset));
  access.bytes = bytes;
  return access;
}

}  // namespace comber::select

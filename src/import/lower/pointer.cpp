// Address arithmetic, casts between address spaces, and stack slots.
#include <algorithm>

#include "import/lower/lowering.h"
#include "ir/known_bits.h"
#include "ir/pointers.h"
#include "isa/features.h"

namespace comber::import {

using ir::Flag;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

OffsetRange OffsetRange::moved(int64_t least, int64_t most) const {
  constexpr unsigned width = 31;  // Leaves room for an access's size.
  if (!is_known() || !fits_signed(least, 40) || !fits_signed(most, 40)) return {};
  if (!fits_signed(low + least, width) || !fits_signed(high + most, width)) return {};
  return {static_cast<int32_t>(low + least), static_cast<int32_t>(high + most)};
}

OffsetRange Lowering::range_of(Ref pointer) {
  if (!source::is_constant(pointer)) return values_[pointer].range;
  const Node& constant = source_.constant(pointer);
  if (constant.opcode == Opcode::global)
    return objects_.of(pointer) > ir::object::device_memory ? OffsetRange{0, 0} : OffsetRange{};
  if (constant.opcode != Opcode::gep && constant.opcode != Opcode::addrspacecast) return {};
  const OffsetRange outer = std::exchange(new_range_, {});
  lower(constant);
  return std::exchange(new_range_, outer);
}

/// Adds the variable terms in order, and one constant last.
Parts Lowering::element_address(const Node& gep, unsigned lane, Parts base, OffsetRange& range) {
  const unsigned width = base[0].width;  // Of a buffer pointer, the first limb is its offset.
  const Type type = width == 64 ? Type::b64 : Type::b32;
  const Flag no_wrap = gep.flags & (Flag::nuw | Flag::nsw);
  Value variable = ir::no_value;
  uint64_t fixed = 0;
  bool non_negative = true;
  TypeId current = gep.aux;
  for (unsigned i = 1; i < gep.operand_count; ++i) {
    const Node& written = node(operand(gep, i));
    const TypeInfo& index_type = types_[written.type];
    const auto index_parts = [&] { return element(parts(gep, i), index_type, index_type.count == 1 ? 0 : lane); };
    if (i > 1 && types_[current].kind == TypeKind::structure) {
      const Member member = types_.member(current, packer_.constant_bits(index_parts()[0]).value_or(0));
      fixed += member.offset;
      current = member.type;
      continue;
    }
    if (i > 1) current = types_[current].element;
    const uint64_t stride = types_[current].size & low_mask(width);
    const Value index =
        written.opcode == Opcode::scalar ? ir::no_value : packer_.bits(integers_.resize(index_parts(), width, true)[0]);
    if (const auto known = index == ir::no_value ? written.bits() : b_.constant_bits(index)) {
      const int64_t number = sign_extend(*known, index == ir::no_value ? index_type.width : width);
      fixed += number * stride;
      non_negative = non_negative && number >= 0;
      continue;
    }
    const ir::KnownBits bits = b_.known(index);
    non_negative = non_negative && ir::is_non_negative(bits, width);
    const int64_t least = ir::signed_min(bits, width);
    const int64_t most = ir::signed_max(bits, width);
    const auto step = static_cast<int64_t>(stride);
    range = fits_signed(least, 32) && fits_signed(most, 32) && fits_signed(step, 31)
                ? range.moved(least * step, most * step)
                : OffsetRange{};
    const Value term = std::has_single_bit(stride) && stride >> (width - 1) == 0
                           ? b_.shl_imm(index, std::countr_zero(stride), no_wrap)
                           : b_.mul(index, b_.constant(type, stride), no_wrap);
    variable = variable == ir::no_value ? term : b_.add(variable, term, non_negative ? no_wrap : no_wrap & Flag::nuw);
  }
  range = range.moved(sign_extend(fixed, width), sign_extend(fixed, width));
  const Flag flags = gep.has(Flag::nuw) || (gep.has(Flag::nsw) && non_negative) ? Flag::nuw : Flag::none;
  Value address = packer_.bits(base[0]);
  if (variable != ir::no_value) address = ir::ptr_add(b_, address, variable, flags);
  if (fixed != 0) address = ir::ptr_add_imm(b_, address, fixed, flags);
  const std::span<Part> result = packer_.copy(base);
  result[0] = low_bits(address, width);
  return result;
}

Parts Lowering::lower_gep(const Node& inst) {
  const TypeInfo& from = type_of(operand(inst, 0));
  if (from.address_space == address_space::buffer_resource) fail("a buffer descriptor cannot be indexed");
  const Parts base = parts(inst, 0);
  OffsetRange range = range_of(operand(inst, 0));
  const Parts result = each_lane(types_[inst.type], [&](unsigned lane) {
    return element_address(inst, lane, element(base, from, from.count == 1 ? 0 : lane), range);
  });
  if (types_[inst.type].kind == TypeKind::pointer) new_range_ = range;
  return result;
}

Parts Lowering::cast_pointer(const Node& inst, bool non_null) {
  const TypeInfo& from = type_of(operand(inst, 0));
  const TypeInfo& to = types_[inst.type];
  const auto is_segment = [](const TypeInfo& type) {
    return type.address_space == address_space::lds || type.address_space == address_space::scratch;
  };
  const Parts value = parts(inst, 0);
  new_range_ = range_of(operand(inst, 0));
  return each_lane(to, [&](unsigned lane) {
    const Parts pointer = element(value, from, lane);
    if (from.width == 64 && to.width == 64) return pointer;
    if (is_segment(from) && to.address_space == address_space::flat) {
      const auto space = static_cast<uint32_t>(space_of(from.address_space));
      return packer_.one(low_bits(b_.op(Op::to_flat, Type::b64, {packer_.bits(pointer[0])}, space), 64));
    }
    if (from.address_space == address_space::flat && is_segment(to) && !non_null) {
      const auto space = static_cast<uint32_t>(space_of(to.address_space));
      return packer_.one(low_bits(b_.op(Op::from_flat, Type::b32, {packer_.bits(pointer[0])}, space), 32));
    }
    if (from.address_space == address_space::constant32 && to.width == 64)
      return packer_.one(low_bits(widen_constant_pointer(packer_.bits(pointer[0])), 64));
    const bool has_short_side =
        from.address_space == address_space::constant32 || to.address_space == address_space::constant32;
    if (from.width + to.width == 96 && (has_short_side || non_null)) return integers_.resize(pointer, to.width, false);
    if (from.address_space == address_space::buffer_resource && to.address_space == address_space::buffer_pointer) {
      return join(integers_.constant(32, 0), pointer);
    }
    if (node(operand(inst, 0)).opcode == Opcode::zero) return integers_.constant(to.width, is_segment(to) ? -1 : 0);
    // Such a cast is valid IR, and appears in branches that never run; its result is undefined.
    if (non_null || (from.width <= 64 && to.width <= 64)) return filled(to.element, false);
    fail("there is no cast from address space {} to address space {}", from.address_space, to.address_space);
  });
}

Value Lowering::widen_constant_pointer(Value pointer) {
  const uint32_t high = plan_.globals[index_].address_high_bits;
  return high == 0 ? b_.zext(Type::b64, pointer) : b_.concat(pointer, b_.b32(high));
}

Parts Lowering::integer_to_pointer(Parts value, const TypeInfo& from, const TypeInfo& to) {
  return each_lane(to, [&](unsigned lane) {
    const Parts bits = integers_.resize(element(value, from, lane), to.width, false);
    if (bits.size() > 1 || bits[0].is_undefined()) return bits;
    return packer_.one(low_bits(b_.unary(Op::int_to_ptr, packer_.bits(bits[0])), to.width));
  });
}

/// Only a slot has a lifetime; memory from a dynamic `alloca` lasts until the stack is restored.
void Lowering::mark_lifetime(const Node& call, bool starts) {
  const Ref pointer = operand(call, call.operand_count - 2);
  if (node(pointer).opcode != Opcode::alloca) return;
  const Part part = parts(pointer)[0];
  if (part.is_undefined()) return;
  const Value address = function_[part.value].op == Op::to_flat ? function_.arg(part.value, 0) : part.value;
  if (function_[address].op != Op::frame_address) return;
  const uint32_t slot = function_[address].aux;
  function_.slots[slot].object = objects_.of(pointer);
  b_.op(starts ? Op::lifetime_start : Op::lifetime_end, Type::none, {}, slot);
}

Value Lowering::new_slot(uint64_t size, uint64_t alignment) {
  const uint64_t limit = target_.processor->max_scratch_per_wave / target_.wave_size;
  if (std::max(size, alignment) > limit) {
    fail("it needs {} bytes of stack in each lane, and the limit on {} is {}", std::max(size, alignment),
         target_.processor->name, limit);
  }
  function_.slots.push_back({static_cast<uint32_t>(size), static_cast<uint32_t>(std::max<uint64_t>(alignment, 4))});
  return b_.op(Op::frame_address, Type::b32, {}, static_cast<uint32_t>(function_.slots.size() - 1));
}

Parts Lowering::lower_alloca(const Node& inst) {
  const uint32_t space = types_[inst.type].address_space;
  if (space != address_space::scratch && space != address_space::flat)
    fail("an alloca is in address space {}; it must be in addrspace(5), private memory", space);
  const uint64_t size = types_[inst.aux].size;
  const uint64_t alignment = uint64_t{1} << inst.align_log2;
  const Node& count = node(operand(inst, 0));
  new_range_ = {0, 0};
  Value address = ir::no_value;
  if (block_ == 0 && count.opcode == Opcode::scalar) {
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(size, count.bits(), &bytes)) bytes = ~uint64_t{0};
    address = new_slot(bytes, alignment);
  } else {
    const Value bytes = b_.mul(dword(inst, 0), b_.b32(static_cast<uint32_t>(size)));
    address = b_.op(Op::stack_allocate, Type::b32, {bytes}, static_cast<uint32_t>(alignment));
  }
  if (space == address_space::scratch) return packer_.one(low_bits(address, 32));
  return packer_.one(low_bits(b_.op(Op::to_flat, Type::b64, {address}, static_cast<uint32_t>(Space::scratch)), 64));
}

Parts Lowering::make_descriptor(const Node& call) {
  const Value base = packer_.bits(integers_.resize(parts(call, 0), 64, false)[0]);
  const Value stride = dword(call, 1);
  const Value records = packer_.bits(integers_.resize(parts(call, 2), 64, false)[0]);
  const Value flags = dword(call, 3);
  std::array<Value, 4> words{b_.low(base), b_.high(base), b_.low(records), flags};
  if (target_.has(isa::Feature::wide_buffer_records)) {
    const Value upper = b_.lshr_imm(b_.and_imm(records, low_mask(45)), 7);
    words[1] = b_.bit_or(words[1], b_.shl_imm(words[2], 25));
    words[2] = b_.low(upper);
    const Value fields = b_.bit_or(b_.high(upper), b_.shl_imm(stride, 12));
    words[3] = b_.bit_or(fields, b_.shl_imm(flags, 28));
  } else {
    const Value top = b_.and_imm(words[1], 0xffff);
    words[1] = b_.bit_or(top, b_.shl_imm(stride, 16));
  }
  const std::span<Part> descriptor = packer_.allocate(4);
  Packer::split(b_.concat(words), 0, 128, 1, descriptor);
  if (types_[call.type].address_space == address_space::buffer_resource) return descriptor;
  return join(integers_.constant(32, 0), descriptor);
}

}  // namespace comber::import

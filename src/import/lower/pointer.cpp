#include "import/lower/pointer.h"

#include <algorithm>

#include "ir/known_bits.h"
#include "ir/pointers.h"
#include "isa/features.h"

namespace comber::import {

using ir::Flag;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

namespace {

/// Adds the variable terms in order, and one constant last.
Parts element_address(Context& cx, const Node& gep, unsigned lane, Parts base, OffsetRange& range) {
  const unsigned width = base[0].width;  // Of a buffer pointer, the first limb is its offset.
  const Type type = width == 64 ? Type::b64 : Type::b32;
  const Flag no_wrap = gep.flags & (Flag::nuw | Flag::nsw);
  Value variable = ir::no_value;
  uint64_t fixed = 0;
  bool non_negative = true;
  TypeId current = gep.aux;
  for (unsigned i = 1; i < gep.operand_count; ++i) {
    const Node& written = cx.operand_node(gep, i);
    const TypeInfo& index_type = cx.types[written.type];
    const auto index_parts = [&] { return element(cx.parts(gep, i), index_type, index_type.count == 1 ? 0 : lane); };
    if (i > 1 && cx.types[current].kind == TypeKind::structure) {
      const Member member = cx.types.member(current, cx.packer.constant_bits(index_parts()[0]).value_or(0));
      fixed += member.offset;
      current = member.type;
      continue;
    }
    if (i > 1) current = cx.types[current].element;
    const uint64_t stride = cx.types[current].size & low_mask(width);
    const Value index = written.opcode == Opcode::scalar
                            ? ir::no_value
                            : cx.packer.bits(cx.integers.resize(index_parts(), width, true)[0]);
    if (const auto known = index == ir::no_value ? written.bits() : cx.b.constant_bits(index)) {
      const int64_t number = sign_extend(*known, index == ir::no_value ? index_type.width : width);
      fixed += number * stride;
      non_negative = non_negative && number >= 0;
      continue;
    }
    const ir::KnownBits bits = cx.b.known(index);
    non_negative = non_negative && ir::is_non_negative(bits, width);
    const int64_t least = ir::signed_min(bits, width);
    const int64_t most = ir::signed_max(bits, width);
    const auto step = static_cast<int64_t>(stride);
    range = fits_signed(least, 32) && fits_signed(most, 32) && fits_signed(step, 31)
                ? range.moved(least * step, most * step)
                : OffsetRange{};
    const Value term = std::has_single_bit(stride) && stride >> (width - 1) == 0
                           ? cx.b.shl_imm(index, std::countr_zero(stride), no_wrap)
                           : cx.b.mul(index, cx.b.constant(type, stride), no_wrap);
    variable = variable == ir::no_value ? term : cx.b.add(variable, term, non_negative ? no_wrap : no_wrap & Flag::nuw);
  }
  range = range.moved(sign_extend(fixed, width), sign_extend(fixed, width));
  const Flag flags = gep.has(Flag::nuw) || (gep.has(Flag::nsw) && non_negative) ? Flag::nuw : Flag::none;
  Value address = cx.packer.bits(base[0]);
  if (variable != ir::no_value) address = ir::ptr_add(cx.b, address, variable, flags);
  if (fixed != 0) address = ir::ptr_add_imm(cx.b, address, fixed, flags);
  const std::span<Part> result = cx.packer.copy(base);
  result[0] = low_bits(address, width);
  return result;
}

}  // namespace

bool can_access(const SourceFunction& in, uint32_t number) {
  if (number == address_space::gds) return in.target.has(isa::Feature::gds);
  return number != address_space::buffer_resource && number != address_space::buffer_strided;
}

Space space_of(const SourceFunction& in, uint32_t number) {
  constexpr std::array spaces{Space::flat,     Space::global,  Space::gds,      Space::lds,
                              Space::constant, Space::scratch, Space::constant, Space::buffer};
  if (!can_access(in, number)) {
    if (number == address_space::gds)
      fail("it uses GDS (address space 2), which {} does not have", in.target.processor->name);
    fail("memory cannot be accessed through a pointer in address space {}", number);
  }
  return number < spaces.size() ? spaces[number] : Space::global;  // The rest mean nothing to AMDGPU.
}

Lowered lower_gep(Context& cx, const Node& inst) {
  const TypeInfo& from = cx.operand_type(inst, 0);
  if (from.address_space == address_space::buffer_resource) fail("a buffer descriptor cannot be indexed");
  const Parts base = cx.parts(inst, 0);
  OffsetRange range = cx.range_of(cx.operand(inst, 0));
  const Parts result = cx.packer.each_lane(cx.types[inst.type], [&](unsigned lane) {
    return element_address(cx, inst, lane, element(base, from, from.count == 1 ? 0 : lane), range);
  });
  return {result, cx.types[inst.type].kind == TypeKind::pointer ? range : OffsetRange{}};
}

Lowered cast_pointer(Context& cx, const Node& inst, bool non_null) {
  const TypeInfo& from = cx.operand_type(inst, 0);
  const TypeInfo& to = cx.types[inst.type];
  const auto is_segment = [](const TypeInfo& type) {
    return type.address_space == address_space::lds || type.address_space == address_space::scratch;
  };
  const Parts value = cx.parts(inst, 0);
  const OffsetRange range = cx.range_of(cx.operand(inst, 0));
  const Parts result = cx.packer.each_lane(to, [&](unsigned lane) {
    const Parts pointer = element(value, from, lane);
    if (from.width == 64 && to.width == 64) return pointer;
    if (is_segment(from) && to.address_space == address_space::flat) {
      const auto space = static_cast<uint32_t>(space_of(cx, from.address_space));
      return cx.packer.one(low_bits(cx.b.op(Op::to_flat, Type::b64, {cx.packer.bits(pointer[0])}, space), 64));
    }
    if (from.address_space == address_space::flat && is_segment(to) && !non_null) {
      const auto space = static_cast<uint32_t>(space_of(cx, to.address_space));
      return cx.packer.one(low_bits(cx.b.op(Op::from_flat, Type::b32, {cx.packer.bits(pointer[0])}, space), 32));
    }
    if (from.address_space == address_space::constant32 && to.width == 64)
      return cx.packer.one(low_bits(widen_constant_pointer(cx, cx.packer.bits(pointer[0])), 64));
    const bool has_short_side =
        from.address_space == address_space::constant32 || to.address_space == address_space::constant32;
    if (from.width + to.width == 96 && (has_short_side || non_null))
      return cx.integers.resize(pointer, to.width, false);
    if (from.address_space == address_space::buffer_resource && to.address_space == address_space::buffer_pointer) {
      return cx.packer.join(cx.integers.constant(32, 0), pointer);
    }
    if (cx.operand_node(inst, 0).opcode == Opcode::zero) return cx.integers.constant(to.width, is_segment(to) ? -1 : 0);
    // Such a cast is valid IR, and appears in branches that never run; its result is undefined.
    if (non_null || (from.width <= 64 && to.width <= 64)) return cx.filled(to.element, false);
    fail("there is no cast from address space {} to address space {}", from.address_space, to.address_space);
  });
  return {result, range};
}

Value widen_constant_pointer(Context& cx, Value pointer) {
  const uint32_t high = cx.planned.address_high_bits;
  return high == 0 ? cx.b.zext(Type::b64, pointer) : cx.b.concat(pointer, cx.b.b32(high));
}

Parts integer_to_pointer(Context& cx, Parts value, const TypeInfo& from, const TypeInfo& to) {
  return cx.packer.each_lane(to, [&](unsigned lane) {
    const Parts bits = cx.integers.resize(element(value, from, lane), to.width, false);
    if (bits.size() > 1 || bits[0].is_undefined()) return bits;
    return cx.packer.one(low_bits(cx.b.unary(Op::int_to_ptr, cx.packer.bits(bits[0])), to.width));
  });
}

Parts mask_pointer(Context& cx, const Node& call) {
  const TypeInfo& type = cx.types[call.type];
  const std::span<Part> result = cx.packer.copy(cx.parts(call, 0));
  const Parts masks = cx.parts(call, 1);
  for (unsigned i = 0; i < type.lanes(); ++i) {
    Part& address = result[size_t{i} * limb_count(type.width)];
    if (address.width != masks[i].width) fail("'{}' cannot mask a buffer descriptor", cx.callee_name(call));
    address = cx.integers.binary(Op::bit_and, address, masks[i]);
  }
  return result;
}

Parts make_descriptor(Context& cx, const Node& call) {
  const Value base = cx.packer.bits(cx.integers.resize(cx.parts(call, 0), 64, false)[0]);
  const Value stride = cx.dword(call, 1);
  const Value records = cx.packer.bits(cx.integers.resize(cx.parts(call, 2), 64, false)[0]);
  const Value flags = cx.dword(call, 3);
  std::array<Value, 4> words{cx.b.low(base), cx.b.high(base), cx.b.low(records), flags};
  if (cx.target.has(isa::Feature::wide_buffer_records)) {
    const Value upper = cx.b.lshr_imm(cx.b.and_imm(records, low_mask(45)), 7);
    words[1] = cx.b.bit_or(words[1], cx.b.shl_imm(words[2], 25));
    words[2] = cx.b.low(upper);
    const Value fields = cx.b.bit_or(cx.b.high(upper), cx.b.shl_imm(stride, 12));
    words[3] = cx.b.bit_or(fields, cx.b.shl_imm(flags, 28));
  } else {
    const Value top = cx.b.and_imm(words[1], 0xffff);
    words[1] = cx.b.bit_or(top, cx.b.shl_imm(stride, 16));
  }
  const std::span<Part> descriptor = cx.packer.allocate(4);
  Packer::split(cx.b.concat(words), 0, 128, 1, descriptor);
  if (cx.types[call.type].address_space == address_space::buffer_resource) return descriptor;
  return cx.packer.join(cx.integers.constant(32, 0), descriptor);
}

}  // namespace comber::import

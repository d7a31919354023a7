#include "import/lower/vector.h"

#include <algorithm>

#include "import/lower/registers.h"

namespace comber::import {

using ir::IntPredicate;
using ir::Op;
using ir::Value;

namespace {

/// A copy of `whole`, the first operand of an insertion. In a chain that fills a large value, each link that nothing
/// else reads hands on its own parts instead, or the chain would cost the square of its length.
std::span<Part> parts_to_change(Context& cx, const Node& insertion, Parts whole) {
  constexpr size_t worth_sharing = 64;
  const Ref link = cx.operand(insertion, 0);
  const Node& before = cx.node(link);
  if (whole.size() < worth_sharing || source::is_constant(link) || before.opcode != insertion.opcode ||
      (before.opcode == source::Opcode::insert_element &&
       cx.operand_node(before, 2).opcode != source::Opcode::scalar)) {
    return cx.packer.copy(whole);
  }
  return cx.use_count(link) == 1 ? std::span(const_cast<Part*>(whole.data()), whole.size()) : cx.packer.copy(whole);
}

Parts access_subvector(Context& cx, const Node& call, bool inserts) {
  const Parts whole = cx.parts(call, 0);
  const TypeInfo& piece = inserts ? cx.operand_type(call, 1) : cx.types[call.type];
  const uint64_t first =
      std::min<uint64_t>(cx.immediate(call, inserts ? 2 : 1), whole.size()) * limb_count(piece.width);
  if (first + piece.parts > whole.size() || piece.element != cx.operand_type(call, 0).element) {
    fail("'{}' does not fit its vector", cx.callee_name(call));
  }
  return inserts
             ? cx.packer.join(cx.packer.join(whole.first(first), cx.parts(call, 1)), whole.subspan(first + piece.parts))
             : whole.subspan(first, piece.parts);
}

Parts compress_vector(Context& cx, const Node& call) {
  const TypeInfo& type = cx.types[call.type];
  const Parts values = cx.parts(call, 0);
  const Parts mask = cx.parts(call, 1);
  Parts result = cx.parts(call, 2);
  Value kept = cx.b.b32(0);
  for (unsigned from = 0; from < type.lanes(); ++from) {
    const Value enabled = cx.packer.boolean(mask[from]);
    result = cx.packer.each_lane(type, [&](unsigned to) {
      if (to > from) return element(result, type, to);
      const Value goes_here = cx.b.bit_and(enabled, cx.b.icmp_imm(IntPredicate::eq, kept, to));
      return cx.integers.choose(goes_here, element(values, type, from), element(result, type, to));
    });
    kept = cx.b.add(kept, cx.packer.zero_extended(mask[from]));
  }
  return result;
}

}  // namespace

Parts extract_element(Context& cx, const Node& inst) {
  const TypeInfo& type = cx.operand_type(inst, 0);
  const Parts vector = cx.parts(inst, 0);
  const Node& written = cx.operand_node(inst, 1);
  const Value index = written.opcode == source::Opcode::scalar ? ir::no_value : cx.dword(inst, 1);
  if (const auto known = index == ir::no_value ? written.bits() : cx.b.constant_bits(index)) {
    return *known < type.count ? element(vector, type, static_cast<unsigned>(*known)) : cx.filled(inst.type, false);
  }
  // A tree of selects on the index's bits picks the registers, and a shift picks the element of a packed one.
  Values choices;
  to_registers(cx, cx.operand_node(inst, 0).type, vector, false, choices);
  const unsigned limbs = limb_count(type.width);
  const bool is_packed = choices.size() < vector.size();
  const unsigned per_register = is_packed ? 32 / type.width : 1;
  for (size_t count = choices.size() / limbs, bit = per_register; count > 1; count = divide_up(count, 2), bit *= 2) {
    const Value odd = cx.b.icmp_imm(IntPredicate::ne, cx.b.and_imm(index, bit), 0);
    for (size_t i = 0; i < count; i += 2) {
      for (size_t limb = 0; limb < limbs; ++limb) {
        const Value even = choices[i * limbs + limb];
        choices[i / 2 * limbs + limb] = i + 1 < count ? cx.b.select(odd, choices[(i + 1) * limbs + limb], even) : even;
      }
    }
  }
  if (is_packed) choices[0] = cx.b.binary(Op::lshr, choices[0], cx.b.shl_imm(index, std::countr_zero(type.width)));
  std::span<const Value> chosen = choices;
  return from_registers(cx, inst.type, chosen);
}

Parts insert_element(Context& cx, const Node& inst) {
  const TypeInfo& type = cx.types[inst.type];
  const Parts vector = cx.parts(inst, 0);
  const Parts value = cx.parts(inst, 1);
  const Node& written = cx.operand_node(inst, 2);
  const Value index = written.opcode == source::Opcode::scalar ? ir::no_value : cx.dword(inst, 2);
  if (const auto known = index == ir::no_value ? written.bits() : cx.b.constant_bits(index)) {
    const std::span<Part> result = parts_to_change(cx, inst, vector);
    if (*known < type.count) std::copy(value.begin(), value.end(), result.subspan(*known * value.size()).begin());
    return result;
  }
  Values registers;
  to_registers(cx, inst.type, vector, false, registers);
  if (registers.size() < vector.size()) {
    const Value shift = cx.b.shl_imm(index, std::countr_zero(type.width));
    const Value mask = cx.b.binary(Op::shl, cx.b.b32(static_cast<uint32_t>(low_mask(type.width))), shift);
    const Value placed = cx.b.bit_and(cx.b.binary(Op::shl, cx.packer.bits(cx.packer.frozen(value)[0]), shift), mask);
    for (size_t i = 0; i < registers.size(); ++i) {
      const Value merged = cx.b.bit_or(cx.b.bit_and(cx.b.freeze(registers[i]), cx.b.bit_not(mask)), placed);
      registers[i] = registers.size() == 1 ? merged
                                           : cx.b.select(cx.b.icmp_imm(IntPredicate::eq, cx.b.lshr_imm(shift, 5), i),
                                                         merged, registers[i]);
    }
  } else {
    Values inserted;
    to_registers(cx, type.element, value, false, inserted);
    for (size_t i = 0; i < registers.size(); ++i) {
      const Value is_here = cx.b.icmp_imm(IntPredicate::eq, index, i / inserted.size());
      registers[i] = cx.b.select(is_here, inserted[i % inserted.size()], registers[i]);
    }
  }
  std::span<const Value> result = registers;
  return from_registers(cx, inst.type, result);
}

Parts shuffle(Context& cx, const Node& inst) {
  const TypeInfo& from = cx.operand_type(inst, 0);
  const unsigned limbs = limb_count(from.width);
  std::array<Parts, 2> sides;
  const std::span<Part> result = cx.packer.allocate(cx.types[inst.type].parts);
  auto next = result.begin();
  for (const uint32_t index : cx.source.literals(inst)) {
    const unsigned side = index < from.lanes() ? 0 : 1;
    const bool is_defined = index < 2 * from.lanes();
    if (is_defined && sides[side].empty()) sides[side] = cx.parts(inst, side);
    for (unsigned limb = 0; limb < limbs; ++limb) {
      *next++ = is_defined ? sides[side][(index - side * from.lanes()) * limbs + limb]
                           : low_bits(ir::no_value, limb_width(from.width, limb));
    }
  }
  return result;
}

Parts vector_intrinsic(Context& cx, const Callee& callee, const Node& call) {
  const TypeInfo& type = cx.types[call.type];
  if (callee.kind == Builtin::step_vector)
    return cx.packer.each_lane(type, [&](unsigned i) { return cx.integers.constant(type.width, i); });
  const TypeInfo& from = cx.operand_type(call, 0);
  const Parts first = cx.parts(call, 0);
  switch (callee.kind) {
    case Builtin::reverse_vector:
      return cx.packer.each_lane(type, [&](unsigned i) { return element(first, type, type.lanes() - 1 - i); });
    case Builtin::splice: {
      const size_t moved = std::min<uint64_t>(cx.immediate(call, 2), type.lanes()) * limb_count(type.width);
      return cx.packer.join(first, cx.parts(call, 1))
          .subspan(callee.detail != 0 ? type.parts - moved : moved, type.parts);
    }
    case Builtin::compress_vector: return compress_vector(cx, call);
    case Builtin::interleave: {
      std::vector<Parts> sources;
      for (unsigned i = 0; i + 1 < call.operand_count; ++i) sources.push_back(cx.parts(call, i));
      const unsigned count = call.operand_count - 1;
      return cx.packer.each_lane(type, [&](unsigned i) { return element(sources[i % count], from, i / count); });
    }
    case Builtin::deinterleave: {
      const unsigned each = from.lanes() / type.lanes();
      return cx.packer.each_lane(from,
                                 [&](unsigned i) { return element(first, from, i % each * type.lanes() + i / each); });
    }
    case Builtin::lane_mask: {
      const Parts room = cx.integers.binary(Op::usub_sat, cx.parts(call, 1), first);
      const unsigned width = std::max(from.width, 32U);
      const Parts count = cx.integers.resize(room, width, false);
      return cx.packer.each_lane(type, [&](unsigned i) {
        return low_bits(cx.integers.compare(IntPredicate::ugt, count, cx.integers.constant(width, i)), 1);
      });
    }
    case Builtin::first_set_lane: {
      Value found = cx.b.b32(from.lanes());
      for (unsigned i = from.lanes(); i-- > 0;) {
        const Parts zero = cx.integers.constant(from.width, 0);
        found = cx.b.select(cx.integers.compare(IntPredicate::ne, element(first, from, i), zero), cx.b.b32(i), found);
      }
      return cx.integers.from_unsigned(found, type.width);
    }
    case Builtin::partial_sum: {
      const Parts terms = cx.parts(call, 1);
      return cx.packer.each_lane(type, [&](unsigned lane) {
        Parts sum = element(first, type, lane);
        for (unsigned i = lane; i < cx.operand_type(call, 1).lanes(); i += type.lanes())
          sum = cx.integers.binary(Op::add, sum, element(terms, type, i));
        return sum;
      });
    }
    default: return access_subvector(cx, call, callee.kind == Builtin::insert_vector);
  }
}

Parts access_member(Context& cx, const Node& inst) {
  TypeId type = cx.operand_node(inst, 0).type;
  const Parts whole = cx.parts(inst, 0);
  uint32_t first = 0;
  for (const uint32_t index : cx.source.literals(inst)) {
    const Member member = cx.types.member(type, index);
    first += member.first_part;
    type = member.type;
  }
  if (inst.opcode == source::Opcode::extract_value) return whole.subspan(first, cx.types[type].parts);
  const Parts value = cx.parts(inst, 1);
  const std::span<Part> result = parts_to_change(cx, inst, whole);
  std::copy(value.begin(), value.end(), result.begin() + first);
  return result;
}

}  // namespace comber::import

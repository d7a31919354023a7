// Elements of vectors and members of aggregates. With constant indices they make no instruction.
#include <algorithm>

#include "import/lower/lowering.h"

namespace comber::import {

using ir::IntPredicate;
using ir::Op;
using ir::Value;

/// Whether the vector is a plain load, too wide for one instruction, that nothing else reads, and whose memory is still
/// the same at the extraction. A stack slot is left alone, since a variable address may keep it in memory.
bool Lowering::can_load_one_element(const Node& extraction) {
  using source::Opcode;
  constexpr unsigned widest_load = 128;
  constexpr unsigned farthest_load = 32;
  const Ref vector = operand(extraction, 0);
  const Node& load = node(vector);
  const TypeInfo& type = type_of(vector);
  if (load.opcode != Opcode::load || load.is_volatile || load.ordering != Ordering::not_atomic ||
      vector < global_.block_starts[block_] || vector + 1 >= global_.block_starts[block_ + 1] || type.width < 8 ||
      type.width > 64 || !std::has_single_bit(type.width) || type.count * type.width <= widest_load)
    return false;
  const Space space = space_of(type_of(operand(load, 0)).address_space);
  if (space != Space::global && space != Space::constant && space != Space::lds) return false;
  for (Ref ref = vector + 1; &node(ref) != &extraction; ++ref) {
    const Node& between = node(ref);
    const bool may_write = between.opcode == Opcode::store || between.opcode == Opcode::call ||
                           between.ordering != Ordering::not_atomic || between.is_volatile;
    if (may_write || ref - vector > farthest_load || ref + 1 >= global_.block_starts[block_ + 1]) return false;
  }
  return use_count(vector) == 1;
}

Parts Lowering::extract_element(const Node& inst) {
  const TypeInfo& type = type_of(operand(inst, 0));
  const Parts vector = parts(inst, 0);
  const Node& written = node(operand(inst, 1));
  const Value index = written.opcode == source::Opcode::scalar ? ir::no_value : dword(inst, 1);
  if (const auto known = index == ir::no_value ? written.bits() : b_.constant_bits(index)) {
    return *known < type.count ? element(vector, type, static_cast<unsigned>(*known)) : filled(inst.type, false);
  }
  if (can_load_one_element(inst)) {
    const Node& whole = node(operand(inst, 0));
    const Value inside = b_.binary(Op::umin, b_.freeze(index), b_.b32(type.count - 1));
    const Value offset = b_.shl_imm(inside, std::countr_zero(type.width / 8));
    return load(inst.type, advanced(place_of(whole, operand(whole, 0)), offset, type.width / 8));
  }
  // A tree of selects on the index's bits picks the registers, and a shift picks the element of a packed one.
  Values choices;
  to_registers(node(operand(inst, 0)).type, vector, false, choices);
  const unsigned limbs = limb_count(type.width);
  const bool is_packed = choices.size() < vector.size();
  const unsigned per_register = is_packed ? 32 / type.width : 1;
  for (size_t count = choices.size() / limbs, bit = per_register; count > 1; count = divide_up(count, 2), bit *= 2) {
    const Value odd = b_.icmp_imm(IntPredicate::ne, b_.and_imm(index, bit), 0);
    for (size_t i = 0; i < count; i += 2) {
      for (size_t limb = 0; limb < limbs; ++limb) {
        const Value even = choices[i * limbs + limb];
        choices[i / 2 * limbs + limb] = i + 1 < count ? b_.select(odd, choices[(i + 1) * limbs + limb], even) : even;
      }
    }
  }
  if (is_packed) choices[0] = b_.binary(Op::lshr, choices[0], b_.shl_imm(index, std::countr_zero(type.width)));
  std::span<const Value> chosen = choices;
  return from_registers(inst.type, chosen);
}

/// A copy of `whole`, the first operand of an insertion. In a chain that fills a large value, each link that nothing
/// else reads hands on its own parts instead, or the chain would cost the square of its length.
std::span<Part> Lowering::parts_to_change(const Node& insertion, Parts whole) {
  constexpr size_t worth_sharing = 64;
  const Ref link = operand(insertion, 0);
  const Node& before = node(link);
  if (whole.size() < worth_sharing || source::is_constant(link) || before.opcode != insertion.opcode ||
      (before.opcode == source::Opcode::insert_element && node(operand(before, 2)).opcode != source::Opcode::scalar)) {
    return packer_.copy(whole);
  }
  return use_count(link) == 1 ? std::span(const_cast<Part*>(whole.data()), whole.size()) : packer_.copy(whole);
}

Parts Lowering::insert_element(const Node& inst) {
  const TypeInfo& type = types_[inst.type];
  const Parts vector = parts(inst, 0);
  const Parts value = parts(inst, 1);
  const Node& written = node(operand(inst, 2));
  const Value index = written.opcode == source::Opcode::scalar ? ir::no_value : dword(inst, 2);
  if (const auto known = index == ir::no_value ? written.bits() : b_.constant_bits(index)) {
    const std::span<Part> result = parts_to_change(inst, vector);
    if (*known < type.count) std::copy(value.begin(), value.end(), result.subspan(*known * value.size()).begin());
    return result;
  }
  Values registers;
  to_registers(inst.type, vector, false, registers);
  if (registers.size() < vector.size()) {
    const Value shift = b_.shl_imm(index, std::countr_zero(type.width));
    const Value mask = b_.binary(Op::shl, b_.b32(static_cast<uint32_t>(low_mask(type.width))), shift);
    const Value placed = b_.bit_and(b_.binary(Op::shl, packer_.bits(packer_.frozen(value)[0]), shift), mask);
    for (size_t i = 0; i < registers.size(); ++i) {
      const Value merged = b_.bit_or(b_.bit_and(b_.freeze(registers[i]), b_.bit_not(mask)), placed);
      registers[i] = registers.size() == 1
                         ? merged
                         : b_.select(b_.icmp_imm(IntPredicate::eq, b_.lshr_imm(shift, 5), i), merged, registers[i]);
    }
  } else {
    Values inserted;
    to_registers(type.element, value, false, inserted);
    for (size_t i = 0; i < registers.size(); ++i) {
      const Value is_here = b_.icmp_imm(IntPredicate::eq, index, i / inserted.size());
      registers[i] = b_.select(is_here, inserted[i % inserted.size()], registers[i]);
    }
  }
  std::span<const Value> result = registers;
  return from_registers(inst.type, result);
}

Parts Lowering::shuffle(const Node& inst) {
  const TypeInfo& from = type_of(operand(inst, 0));
  const unsigned limbs = limb_count(from.width);
  std::array<Parts, 2> sides;
  const std::span<Part> result = packer_.allocate(types_[inst.type].parts);
  auto next = result.begin();
  for (const uint32_t index : source_.literals(inst)) {
    const unsigned side = index < from.lanes() ? 0 : 1;
    const bool is_defined = index < 2 * from.lanes();
    if (is_defined && sides[side].empty()) sides[side] = parts(inst, side);
    for (unsigned limb = 0; limb < limbs; ++limb) {
      *next++ = is_defined ? sides[side][(index - side * from.lanes()) * limbs + limb]
                           : low_bits(ir::no_value, limb_width(from.width, limb));
    }
  }
  return result;
}

Parts Lowering::access_subvector(const Node& call, bool inserts) {
  const Parts whole = parts(call, 0);
  const TypeInfo& piece = inserts ? type_of(operand(call, 1)) : types_[call.type];
  const uint64_t first = std::min<uint64_t>(immediate(call, inserts ? 2 : 1), whole.size()) * limb_count(piece.width);
  if (first + piece.parts > whole.size() || piece.element != type_of(operand(call, 0)).element) {
    fail("'{}' does not fit its vector", callee_name(call));
  }
  return inserts ? join(join(whole.first(first), parts(call, 1)), whole.subspan(first + piece.parts))
                 : whole.subspan(first, piece.parts);
}

Parts Lowering::compress_vector(const Node& call) {
  const TypeInfo& type = types_[call.type];
  const Parts values = parts(call, 0);
  const Parts mask = parts(call, 1);
  Parts result = parts(call, 2);
  Value kept = b_.b32(0);
  for (unsigned from = 0; from < type.lanes(); ++from) {
    const Value enabled = packer_.boolean(mask[from]);
    result = each_lane(type, [&](unsigned to) {
      if (to > from) return element(result, type, to);
      const Value goes_here = b_.bit_and(enabled, b_.icmp_imm(IntPredicate::eq, kept, to));
      return integers_.choose(goes_here, element(values, type, from), element(result, type, to));
    });
    kept = b_.add(kept, packer_.zero_extended(mask[from]));
  }
  return result;
}

Parts Lowering::vector_intrinsic(const Callee& callee, const Node& call) {
  const TypeInfo& type = types_[call.type];
  if (callee.kind == Builtin::step_vector)
    return each_lane(type, [&](unsigned i) { return integers_.constant(type.width, i); });
  const TypeInfo& from = type_of(operand(call, 0));
  const Parts first = parts(call, 0);
  switch (callee.kind) {
    case Builtin::reverse_vector:
      return each_lane(type, [&](unsigned i) { return element(first, type, type.lanes() - 1 - i); });
    case Builtin::splice: {
      const size_t moved = std::min<uint64_t>(immediate(call, 2), type.lanes()) * limb_count(type.width);
      return join(first, parts(call, 1)).subspan(callee.detail != 0 ? type.parts - moved : moved, type.parts);
    }
    case Builtin::compress_vector: return compress_vector(call);
    case Builtin::interleave: {
      std::vector<Parts> sources;
      for (unsigned i = 0; i + 1 < call.operand_count; ++i) sources.push_back(parts(call, i));
      const unsigned count = call.operand_count - 1;
      return each_lane(type, [&](unsigned i) { return element(sources[i % count], from, i / count); });
    }
    case Builtin::deinterleave: {
      const unsigned each = from.lanes() / type.lanes();
      return each_lane(from, [&](unsigned i) { return element(first, from, i % each * type.lanes() + i / each); });
    }
    case Builtin::lane_mask: {
      const Parts room = integers_.binary(Op::usub_sat, parts(call, 1), first);
      const unsigned width = std::max(from.width, 32U);
      const Parts count = integers_.resize(room, width, false);
      return each_lane(type, [&](unsigned i) {
        return low_bits(integers_.compare(IntPredicate::ugt, count, integers_.constant(width, i)), 1);
      });
    }
    case Builtin::first_set_lane: {
      Value found = b_.b32(from.lanes());
      for (unsigned i = from.lanes(); i-- > 0;) {
        const Parts zero = integers_.constant(from.width, 0);
        found = b_.select(integers_.compare(IntPredicate::ne, element(first, from, i), zero), b_.b32(i), found);
      }
      return integers_.from_unsigned(found, type.width);
    }
    case Builtin::partial_sum: {
      const Parts terms = parts(call, 1);
      return each_lane(type, [&](unsigned lane) {
        Parts sum = element(first, type, lane);
        for (unsigned i = lane; i < type_of(operand(call, 1)).lanes(); i += type.lanes())
          sum = integers_.binary(Op::add, sum, element(terms, type, i));
        return sum;
      });
    }
    default: return access_subvector(call, callee.kind == Builtin::insert_vector);
  }
}

Parts Lowering::access_member(const Node& inst) {
  TypeId type = node(operand(inst, 0)).type;
  const Parts whole = parts(inst, 0);
  uint32_t first = 0;
  for (const uint32_t index : source_.literals(inst)) {
    const Member member = types_.member(type, index);
    first += member.first_part;
    type = member.type;
  }
  if (inst.opcode == source::Opcode::extract_value) return whole.subspan(first, types_[type].parts);
  const Parts value = parts(inst, 1);
  const std::span<Part> result = parts_to_change(inst, whole);
  std::copy(value.begin(), value.end(), result.begin() + first);
  return result;
}

}  // namespace comber::import

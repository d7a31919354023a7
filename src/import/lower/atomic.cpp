#include "import/lower/atomic.h"

#include "import/lower/registers.h"
#include "import/lower/structured.h"

namespace comber::import {

using ir::AtomicOp;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Attachment;
using source::MetadataId;

namespace {

/// For floats that AtomicOp cannot name: bfloats and vectors.
Parts atomic_by_loop(Context& cx, Floats& floats, Accessor& accessor, AtomicOp op, TypeId type, Place place,
                     Parts value) {
  constexpr std::array operations{Op::fadd, Op::fsub, Op::fmin, Op::fmax, Op::fminimum, Op::fmaximum};
  const Op operation = operations[static_cast<unsigned>(op) - static_cast<unsigned>(AtomicOp::fadd)];
  const TypeInfo& info = cx.types[type];
  Place guess = place;
  guess.memory.access.ordering = Ordering::unordered;
  guess.memory.access.flags &= ~AccessFlag::invariant;
  DoLoop loop(cx.b, std::array{cx.b.freeze(cx.packer.pack(accessor.load(type, guess)))});
  const Parts assumed = unpack(cx, type, loop.variables()[0]);
  const Parts wanted = cx.packer.each_lane(info, [&](unsigned i) {
    const Value x = floats.real(assumed[i], info);
    return floats.round_real(cx.b.binary(operation, x, floats.real(value[i], info)), info, ir::Flag::none);
  });
  const Parts found =
      cx.packer.frozen(atomic(cx, floats, accessor, AtomicOp::compare_exchange, type, place, wanted, assumed));
  const Parts found_bits = cx.packer.regroup(found, info.bits(), 1);
  const Value failed =
      cx.integers.compare(ir::IntPredicate::ne, found_bits, cx.packer.regroup(assumed, info.bits(), 1));
  loop.repeat_while(failed, std::array{cx.packer.pack(found)});
  return found;
}

}  // namespace

Parts atomic(Context& cx, Floats& floats, Accessor& accessor, AtomicOp op, TypeId type, Place place, Parts value,
             Parts expected) {
  const TypeInfo& info = cx.types[type];
  const unsigned bytes = info.stored_bytes();
  if (bytes > 8 || !std::has_single_bit(bytes))
    fail("an atomic operation on {} bytes; the chip has those on 1, 2, 4 and 8", bytes);
  if (place.memory.access.is_atomic() && (1U << place.memory.access.align_log2) < bytes) {
    fail("an atomic operation on {} bytes is aligned to only {}", bytes, 1U << place.memory.access.align_log2);
  }
  if (op == AtomicOp::fadd && info.width == 16 &&
      (info.count == 2 || (info.count == 1 && info.scalar == TypeKind::bfloat))) {
    op = info.scalar == TypeKind::bfloat ? AtomicOp::pk_fadd_bf16 : AtomicOp::pk_fadd_f16;
  } else if (op >= AtomicOp::fadd && (info.count > 1 || info.scalar == TypeKind::bfloat)) {
    return atomic_by_loop(cx, floats, accessor, op, type, place, value);
  }
  place.memory.atomic = op;
  const std::array data{cx.packer.pack(value), expected.empty() ? ir::no_value : cx.packer.pack(expected)};
  const Value old =
      accessor.access(Op::atomic, cx.b.type(data[0]), place, bytes, std::span(data).first(expected.empty() ? 1 : 2));
  return unpack(cx, type, old);
}

Parts read_modify_write(Context& cx, Floats& floats, Accessor& accessor, const Node& inst) {
  const Place place = accessor.place_of(inst, cx.operand(inst, 0));
  return atomic(cx, floats, accessor, static_cast<AtomicOp>(inst.detail), inst.type, place, cx.parts(inst, 1));
}

Parts compare_exchange(Context& cx, Floats& floats, Accessor& accessor, const Node& inst) {
  const Place place = accessor.place_of(inst, cx.operand(inst, 0));
  const Parts expected = cx.parts(inst, 1);
  const Parts old = atomic(cx, floats, accessor, AtomicOp::compare_exchange, cx.operand_node(inst, 1).type, place,
                           cx.parts(inst, 2), expected);
  return cx.packer.join(old, cx.packer.one(low_bits(cx.integers.compare(ir::IntPredicate::eq, old, expected), 1)));
}

void lower_fence(Context& cx, const Node& inst) {
  ir::Memory memory{.access = {.ordering = inst.ordering, .scope = inst.scope}};
  if (inst.one_address_space) memory.access.flags |= AccessFlag::one_address_space;
  AccessFlag limits = AccessFlag::none;
  const auto read_tag = [&](MetadataId id) {
    const std::span<const MetadataId> tag = cx.source.members(id);
    if (tag.size() != 2 || (cx.source.text(tag[0]) != "amdgpu-synchronize-as" && cx.source.text(tag[0]) != "amdgpu-as"))
      return;
    if (cx.source.text(tag[1]) == "local") limits |= AccessFlag::fences_only_lds;
    if (cx.source.text(tag[1]) == "global") limits |= AccessFlag::fences_only_global;
  };
  const MetadataId tags = cx.source.attachment(inst, Attachment::mmra);
  read_tag(tags);
  for (const MetadataId tag : cx.source.members(tags)) read_tag(tag);
  if (std::has_single_bit(to_bits(limits))) memory.access.flags |= limits;
  cx.b.memory(Op::fence, Type::none, {}, memory);
}

}  // namespace comber::import

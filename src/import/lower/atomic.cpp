// Read-modify-write operations.
#include "import/lower/lowering.h"
#include "import/lower/structured.h"

namespace comber::import {

using ir::AtomicOp;
using ir::Op;
using ir::Value;

Parts Lowering::atomic(AtomicOp op, TypeId type, Place place, Parts value, Parts expected) {
  const TypeInfo& info = types_[type];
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
    return atomic_by_loop(op, type, place, value);
  }
  place.memory.atomic = op;
  const std::array data{packer_.pack(value), expected.empty() ? ir::no_value : packer_.pack(expected)};
  const Value old = access(Op::atomic, b_.type(data[0]), place, bytes, std::span(data).first(expected.empty() ? 1 : 2));
  return unpack(type, old);
}

/// For floats that AtomicOp cannot name: bfloats and vectors.
Parts Lowering::atomic_by_loop(AtomicOp op, TypeId type, Place place, Parts value) {
  constexpr std::array operations{Op::fadd, Op::fsub, Op::fmin, Op::fmax, Op::fminimum, Op::fmaximum};
  const Op operation = operations[static_cast<unsigned>(op) - static_cast<unsigned>(AtomicOp::fadd)];
  const TypeInfo& info = types_[type];
  Place guess = place;
  guess.memory.access.ordering = Ordering::unordered;
  guess.memory.access.flags &= ~AccessFlag::invariant;
  DoLoop loop(b_, std::array{b_.freeze(packer_.pack(load(type, guess)))});
  const Parts assumed = unpack(type, loop.variables()[0]);
  const Parts wanted = each_lane(info, [&](unsigned i) {
    const Value x = real(assumed[i], info);
    return round_real(b_.binary(operation, x, real(value[i], info)), info, ir::Flag::none);
  });
  const Parts found = packer_.frozen(atomic(AtomicOp::compare_exchange, type, place, wanted, assumed));
  const Parts found_bits = packer_.regroup(found, info.bits(), 1);
  const Value failed = integers_.compare(ir::IntPredicate::ne, found_bits, packer_.regroup(assumed, info.bits(), 1));
  loop.repeat_while(failed, std::array{packer_.pack(found)});
  return found;
}

Parts Lowering::compare_exchange(const Node& inst) {
  const Place place = place_of(inst, operand(inst, 0));
  const Parts expected = parts(inst, 1);
  const Parts old = atomic(AtomicOp::compare_exchange, node(operand(inst, 1)).type, place, parts(inst, 2), expected);
  return join(old, packer_.one(low_bits(integers_.compare(ir::IntPredicate::eq, old, expected), 1)));
}

}  // namespace comber::import

#include "emu/ops/access.h"
#include "emu/ops/bit_math.h"
#include "emu/ops/float_math.h"
#include "support/error.h"

namespace comber::emu {
namespace {

template <typename Float>
uint64_t apply_to_floats(AtomicOp op, BitsOf<Float> old_bits, BitsOf<Float> first_bits, BitsOf<Float> second_bits) {
  const auto old = std::bit_cast<Float>(old_bits);
  const auto first = std::bit_cast<Float>(first_bits);
  if (op == AtomicOp::float_compare_swap) return old == std::bit_cast<Float>(second_bits) ? first_bits : old_bits;
  if (op == AtomicOp::float_compare_store) return old == first ? second_bits : old_bits;
  return std::bit_cast<BitsOf<Float>>(
      op == AtomicOp::float_add ? old + first : pick_number(old, first, op == AtomicOp::float_max, false));
}

uint32_t add_halves(const FloatFormat& format, uint32_t a, uint32_t b) {
  return pack_halves(format.encode(format.decode(a) + format.decode(b)),
                     format.encode(format.decode(a >> 16) + format.decode(b >> 16)));
}

}  // namespace

uint64_t apply_atomic(AtomicOp op, unsigned bytes, uint64_t old, uint64_t first, uint64_t second) {
  const bool signed_less = sign_extend(first, bytes * 8) < sign_extend(old, bytes * 8);
  using enum AtomicOp;
  switch (op) {
    case swap: return first;
    case compare_swap: return old == second ? first : old;
    case compare_store: return old == first ? second : old;
    case add: return old + first;
    case sub: return old - first;
    case reverse_sub: return first - old;
    case sub_clamp: return old >= first ? old - first : 0;
    case sub_if_enough: return old >= first ? old - first : old;
    case increment: return old >= first ? 0 : old + 1;
    case decrement: return old == 0 || old > first ? first : old - 1;
    case signed_min: return signed_less ? first : old;
    case signed_max: return signed_less ? old : first;
    case unsigned_min: return std::min(old, first);
    case unsigned_max: return std::max(old, first);
    case bit_and: return old & first;
    case bit_or: return old | first;
    case bit_xor: return old ^ first;
    case mask_or: return (old & ~first) | second;
    case packed_f16_add: return add_halves(f16_format, old, first);
    case packed_bf16_add: return add_halves(bf16_format, old, first);
    case none: COMBER_UNREACHABLE("an atomic has an operation");
    default:
      return bytes == 4 ? apply_to_floats<float>(op, old, first, second)
                        : apply_to_floats<double>(op, old, first, second);
  }
}

}  // namespace comber::emu

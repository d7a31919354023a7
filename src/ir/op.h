#pragma once

#include <array>
#include <cstdint>

#include "ir/op_info.h"
#include "ir/operations.h"
#include "support/flags.h"

namespace comber::ir {

/// A value has a size and nothing else; operations say how they read it, so there is no bitcast.
/// Pointers are b32 or b64. Sizes above b64 are tuples of up to 32 dwords, made by `dwords_type`.
/// A b16 is a float or half of a packed pair: integer arithmetic is b32 or b64, and b1 has only logic.
enum class Type : uint8_t { none, b1, b16, b32, b64, b96, b128 };
constexpr Type dwords_type(unsigned dwords) { return static_cast<Type>(dwords + 2); }
inline constexpr std::array<uint16_t, 256> type_widths = [] {
  std::array<uint16_t, 256> widths{0, 1, 16};
  for (unsigned type = 3; type < widths.size(); ++type) widths[type] = static_cast<uint16_t>(32 * (type - 2));
  return widths;
}();
constexpr unsigned bit_width(Type type) { return type_widths[static_cast<unsigned>(type)]; }
constexpr unsigned dwords(Type type) { return (bit_width(type) + 31) / 32; }

// `Op` and `op_infos` are generated from ir/data/operations.txt.
constexpr const OpInfo& info(Op op) { return op_infos[static_cast<unsigned>(op)]; }
constexpr OpKind kind(Op op) { return info(op).kind; }
/// Whether the operation has any of these traits.
constexpr bool has_trait(Op op, Trait traits) { return has_any(info(op).traits, traits); }

// The order of the rows means nothing: ask for a kind or a trait.
bool operator<(Op, Op) = delete;
bool operator<=(Op, Op) = delete;
bool operator>(Op, Op) = delete;
bool operator>=(Op, Op) = delete;

constexpr bool is_commutative(Op op) { return has_trait(op, Trait::commutes); }
constexpr bool is_terminator(Op op) { return kind(op) == OpKind::terminator; }
/// Whether aux indexes Function::memory.
constexpr bool is_memory(Op op) { return kind(op) == OpKind::memory; }
constexpr bool is_image(Op op) { return op == Op::image_read || op == Op::image_write; }
constexpr bool has_address(Op op) { return has_trait(op, Trait::has_address); }
/// Constants and undefs are in no block.
constexpr bool is_floating(Op op) { return kind(op) == OpKind::floating; }
constexpr bool is_arrival(Op op) { return kind(op) == OpKind::arrival; }
constexpr bool is_lifetime_marker(Op op) { return op == Op::lifetime_start || op == Op::lifetime_end; }
/// Whether it deals with memory, the stack, other code or control flow, and not with values alone.
constexpr bool is_action(Op op) {
  return is_memory(op) || kind(op) == OpKind::stack || kind(op) == OpKind::call || is_terminator(op);
}
/// Whether it computes a value where it stands, from nothing but its operands.
constexpr bool is_computation(Op op) { return !is_action(op) && !is_floating(op) && !is_arrival(op); }

enum class IntPredicate : uint8_t { eq, ne, ult, ule, ugt, uge, slt, sle, sgt, sge };
/// Bits: 1 equal, 2 greater, 4 less, 8 unordered. So the inverse is `15 - predicate`.
enum class FloatPredicate : uint8_t {
  never,
  oeq,
  ogt,
  oge,
  olt,
  ole,
  one,
  ord,
  uno,
  ueq,
  ugt,
  uge,
  ult,
  ule,
  une,
  always
};

enum class AtomicOp : uint8_t {
  exchange,
  compare_exchange,
  add,
  sub,
  bit_and,
  bit_or,
  bit_xor,
  nand,
  smin,
  smax,
  umin,
  umax,
  inc_wrap,
  dec_wrap,
  usub_cond,
  usub_sat,
  fadd,
  fsub,
  fmin,
  fmax,
  fminimum,
  fmaximum,
  pk_fadd_f16,
  pk_fadd_bf16,
};

enum class Flag : uint16_t {
  none = 0,
  divergent = 1 << 0,  ///< Set by `uniformity`, and kept true by later passes. On a branch: lanes may part.
  nuw = 1 << 1,        ///< With nsw, also on a disjoint `or`.
  nsw = 1 << 2,
  exact = 1 << 3,
  no_nans = 1 << 4,
  no_infinities = 1 << 5,
  no_signed_zeros = 1 << 6,
  reciprocal = 1 << 7,
  contract = 1 << 8,  ///< Import also sets it for -fp-contract=fast.
  approximate = 1 << 9,
  reassociate = 1 << 10,
  reads_mode = 1 << 11,       ///< In a function that changes MODE: never folded, merged or moved.
  may_raise = 1 << 12,        ///< Its floating-point exceptions are observed: never deleted either.
  needs_denormals = 1 << 13,  ///< An f32 operation that keeps denormals whatever the function's mode.
  assumed = 1 << 14,          ///< Its known bits hold only where it stands, so it stays in its block.
};
COMBER_FLAGS(Flag)

}  // namespace comber::ir

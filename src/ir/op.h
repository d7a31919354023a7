#pragma once

#include <cstdint>

#include "support/flags.h"

namespace comber::ir {

/// A value has a size and nothing else; operations say how they read it, so there is no bitcast.
/// Pointers are b32 or b64. Sizes above b64 are tuples of up to 32 dwords, made by `dwords_type`.
/// A b16 is a float or half of a packed pair: integer arithmetic is b32 or b64, and b1 has only logic.
enum class Type : uint8_t { none, b1, b16, b32, b64, b96, b128 };
constexpr Type dwords_type(unsigned dwords) { return static_cast<Type>(dwords + 2); }
constexpr unsigned dwords(Type type) {
  return type >= Type::b32 ? static_cast<unsigned>(type) - 2 : type == Type::none ? 0 : 1;
}
constexpr unsigned bit_width(Type type) { return type == Type::b1 ? 1 : type == Type::b16 ? 16 : 32 * dwords(type); }

/// Operations, as `name(arguments) aux`. Those marked (E) are removed by the `expand` pass; selection takes the rest.
// clang-format off
enum class Op : uint8_t {
  // In no block.
  constant,  // At most b64.
  undef,     // Some fixed value of any type.

  // Values that arrive from outside; entry block only.
  parameter,        // index: of a callable function or a shader; b32 or b64.
  kernel_argument,  // byte offset, a multiple of 4: b32 or b64.
  input,            // Input: kernels only. Import passes inputs to callable functions as extra parameters.

  frame_address,   // slot index: a b32 scratch address.
  symbol_address,  // SymbolId: b64.
  aperture,        // Space: the upper dword of flat addresses in LDS or scratch.
  to_flat,         // (b32) Space: null (all ones) becomes zero. (E)
  from_flat,       // (b64) Space: zero becomes all ones. (E)

  phi,     // One argument per predecessor, in order; at most b64.
  select,  // (b1, a, b): at most b64.

  // Repacking.
  concat,     // (parts...): each a whole number of dwords, lowest first.
  extract,    // (b64 or tuple) first dword.
  pack16,     // (low b16, high b16): b32.
  trunc16,    // (b32): its low half. The high half is trunc16(lshr(x, 16)).
  zext, sext, // b1 or b16 to b32; b32 to b64. Narrowing to b1 is an icmp, and to b32 an extract.

  // Integers, b32 or b64. Shift amounts are b32, taken modulo the width. Logic also takes b1; `not` is xor with ones.
  add, sub, mul, bit_and, bit_or, bit_xor, shl, lshr, ashr, smin, smax, umin, umax,
  umul_high, smul_high,    // b32; b64 is (E).
  udiv, sdiv, urem, srem,  // (E)
  uadd_sat, usub_sat, sadd_sat, ssub_sat,  // b32; b64 is (E).
  iabs,                    // b32; b64 is (E).
  fshr,                    // (high, low, amount): b32, the amount modulo 32.
  ubfe, sbfe,              // (value, offset, width): b32; offset and width modulo 32.
  perm,                    // (high, low, selector): as v_perm_b32.
  bit_reverse,             // b32.
  popcount,                // b32 or b64, to b32.
  leading_zeros, trailing_zeros,  // b32 or b64, to b32; all ones for zero.
  icmp,                    // (a, b) IntPredicate: b32 or b64, to b1.

  // Floats: b16 is half, b32 float, b64 double. Import does bfloat arithmetic in float.
  fadd, fsub, fmul, fma, fneg, fabs, copysign,
  fmin, fmax,              // minnum and maxnum: a quiet NaN loses; a signalling one may win.
  fminimum, fmaximum,      // NaN wins, and -0 < +0. (E) where the chip lacks them.
  fcanonicalize, floor, ceil, ftrunc, round_even, ldexp /* (x, b32) */, frexp_mantissa, frexp_exponent /* to b32 */,
  fcmp,                    // (a, b) FloatPredicate, to b1.
  fclass,                  // (x, b32 mask), to b1.
  fdiv, fsqrt,             // aux: the allowed error in half ulps; zero is correctly rounded. (E)
  frem, round_away, exp, exp2, exp10, log, log2, log10, sin, cos,  // (E)
  // The hardware's own operations, with its errors and its treatment of denormals.
  hw_rcp, hw_rsq, hw_sqrt, hw_exp2, hw_log2, hw_sin, hw_cos, hw_fract, hw_med3,
  div_scale,               // (value, denominator, numerator).
  div_scale_flag,          // (a div_scale of the same block): its b1 result.
  div_fmas,                // (a, b, c, b1).
  div_fixup,               // (quotient, denominator, numerator).
  // Conversions. Selection takes f16 and f64 to and from f32, and b32 integers to and from f32 and f64; others are (E).
  fconvert, sitofp, uitofp, fptosi, fptoui,  // To integers they saturate, and NaN gives zero.
  to_bfloat,               // (f32): b16, rounded to nearest even. (E) where the chip lacks it.
  // Two halves in a b32. Selection forms packed f32 itself where the importer marks pairs: pk_fadd, pk_fmul and
  // pk_fma on b64, which import makes only for chips that have them. Shift amounts are packed too.
  pk_fadd, pk_fmul, pk_fma, pk_fmin, pk_fmax, pk_fneg,
  pk_add, pk_sub, pk_mul, pk_shl, pk_lshr, pk_ashr, pk_smin, pk_smax, pk_umin, pk_umax,

  // Memory; aux indexes Function::memory. An address is (base, lane offset) plus Memory::offset, where the base is b64
  // (flat, global, constant) or b32, and the lane offset is an unsigned b32: the constant zero until `address` has run,
  // and afterwards too unless the base is a uniform global or constant address. In Space::buffer an address is
  // (b128 descriptor, lane offset, scalar offset), and with Memory::indexed also (index).
  load,      // (address...): 1, 2 or 4n bytes; fewer than 4 are extended to b32. Any width that is a Type.
  store,     // (address..., value): the low bytes of a b16 or b32, or any wider Type.
  atomic,    // (address..., value) or (address..., value, expected): the old value. (E) where the chip lacks it.
  to_lds,    // (address..., LDS address): uniform base of the wave's slots, or per lane if asynchronous.
  from_lds,  // (address..., LDS address).
  fence,
  stack_allocate,  // (b32 bytes per lane, uniform) alignment: a scratch address.
  stack_save, stack_restore,

  intrinsic,   // (arguments...) Intrinsic: see ir/intrinsics.h.
  inline_asm,  // (inputs...) index into Function::assembly: the outputs, concatenated, each in whole dwords.
  call,        // (b32 or b64 arguments...) SymbolId: the results, concatenated.
  call_indirect,  // (b64 target, arguments...).

  // Terminators; targets are the block's successors. Import turns a switch into branches.
  jump,
  branch,  // (b1): the first successor if true. The two successors differ.
  ret,     // (b32 or b64 results...).
  unreachable,
};
// clang-format on
inline constexpr unsigned op_count = static_cast<unsigned>(Op::unreachable) + 1;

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
  reads_mode = 1 << 11,  ///< In a function that changes MODE: never folded, merged or moved.
  may_raise = 1 << 12,   ///< Its floating-point exceptions are observed: never deleted either.
};
COMBER_FLAGS(Flag)

}  // namespace comber::ir

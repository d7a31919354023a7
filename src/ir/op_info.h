#pragma once

#include <array>
#include <cstdint>

#include "support/flags.h"

// The columns of ir/data/operations.txt.
namespace comber::ir {

/// Each operation is of one kind.
enum class OpKind : uint8_t {
  floating,  ///< In no block.
  arrival,   ///< Comes from outside the function; in the entry block.
  address,
  phi,
  choice,
  repack,  ///< Only moves bits.
  integer,
  sign,  ///< Changes a float's sign bit, whatever the mode.
  real,  ///< Floating-point arithmetic: it may depend on MODE and raise exceptions.
  memory,
  stack,
  call,
  terminator,
};

enum class Behaviour : uint8_t {
  pure,
  convergent,  ///< Pure, but it depends on the active lanes: it stays in its block.
  reads,       ///< Reads memory or hardware state: deleted if unused, never merged or moved.
  writes,      ///< Has side effects, on memory too.
  ordered,     ///< Has side effects, but changes no memory and makes no other wave's writes visible.
};

/// How a result becomes poison, apart from a broken flag.
enum class PoisonRule : uint8_t {
  never,    ///< Operands are read as if frozen.
  strict,   ///< If any operand is.
  decided,  ///< Likewise, unless the other b1 decides the result alone.
  moves,    ///< Dword by dword, as the bits move.
  unknown,  ///< It may come from elsewhere: from a caller, or from the stack.
};

/// What Inst::aux holds.
enum class AuxKind : uint8_t {
  none,
  bits,
  position,  ///< Of a parameter, a slot, a kernel argument in bytes, or an extract in dwords.
  input,
  symbol,
  space,
  int_predicate,
  float_predicate,
  half_ulps,  ///< The error allowed; zero is correctly rounded.
  memory,     ///< An index into Function::memory.
  alignment,
  intrinsic,
  assembly,  ///< An index into Function::assembly.
};

enum class Trait : uint16_t {
  none = 0,
  commutes = 1 << 0,  ///< In its first two operands.
  bitwise = 1 << 1,
  shift = 1 << 2,
  division = 1 << 3,
  extension = 1 << 4,
  conversion = 1 << 5,
  packed = 1 << 6,
  expanded = 1 << 7,  ///< The `expand` pass removes it on every chip.
  expanded_if_wide = 1 << 8,
  elementary = 1 << 9,       ///< An exponential, a logarithm or a sine.
  transcendental = 1 << 10,  ///< One instruction of the slow unit.
  inexact = 1 << 11,         ///< The hardware may differ from the formula, so constants are not folded.
  reads_bits = 1 << 12,      ///< Of kind `real`, with an integer operand.
  gives_bits = 1 << 13,      ///< Of kind `real`, with a result that is no half, float or double.
  has_address = 1 << 14,
  transfer = 1 << 15,
};
COMBER_FLAGS(Trait)

/// The types that an operand or a result may have.
enum class TypeClass : uint8_t { none, b1, b16, b32, b64, integer, real, logic, scalar, dwords, any, same, like };

struct OpInfo {
  const char* name;
  OpKind kind;
  Behaviour behaviour;  ///< At its mildest: the instruction's flags, access or intrinsic may say more.
  PoisonRule poison;
  AuxKind aux;
  Trait traits;
  TypeClass result;
  std::array<TypeClass, 4> operands;
  uint8_t operand_count;
  bool repeats;  ///< The last operand stands for any number.
};

}  // namespace comber::ir

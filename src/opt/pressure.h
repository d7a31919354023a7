#pragma once

#include <span>
#include <vector>

#include "ir/known_bits.h"
#include "ir/properties.h"
#include "opt/rewriter.h"

namespace comber::opt {

/// A number of dwords in each bank.
struct Registers {
  int vector = 0;
  int scalar = 0;

  Registers& operator+=(Registers other) {
    vector += other.vector;
    scalar += other.scalar;
    return *this;
  }
  Registers operator-() const { return {-vector, -scalar}; }
};

Registers highest(std::span<const Registers> peaks);

/// Whether an instruction may go to another block.
inline bool can_move(const ir::Function& function, Value value) {
  return !is_floating(function[value].op) && !is_arrival(function[value].op) && ir::is_pure(function, value);
}

/// Moves a value to a dominating block. More lanes run it there, and its operands may be poison in those, so `defined`
/// is derived again.
inline void raise_to(ir::Function& function, Value value, BlockId block) {
  function[value].block = block;
  if (function.known[value].defined) function.known[value].defined = ir::compute_known_bits(function, value).defined;
}

/// Guesses where selection will keep each value, and how many registers each block needs.
class Pressure {
 public:
  Pressure(const ir::Function& function, const isa::Target& target);

  [[nodiscard]] Registers size(Value value) const { return {sizes_[value].vector, sizes_[value].scalar}; }
  /// The peak in each block, taking a value to be alive from its definition to its last use in block order.
  [[nodiscard]] std::vector<Registers> peaks() const;

 private:
  struct Size {
    uint8_t vector = 0;
    uint8_t scalar = 0;
  };
  const ir::Function& function_;
  WorkVector<Size> sizes_;
};

/// The most registers that code may be moved into, when its peak is already `peak` and it should lose no wave.
Registers register_limit(const FunctionInfo& info, const isa::Target& target, Registers peak);

}  // namespace comber::opt

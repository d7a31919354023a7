#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/op.h"
#include "support/program.h"

// What travels between a caller and a callable function. Selection puts these values in v0 and up; mir::abi names the
// scalar registers.
//
// Parameters, in order: the inputs that the function or its callees read, in the order of Input; the address for a
// result in memory; its own arguments. If those pass 32 dwords, the last parameter is the address of the rest.
// Both addresses are of slots in the caller's frame, where values lie side by side, aligned to four bytes.
namespace comber::opt::abi {

inline constexpr unsigned register_dwords = 32;

constexpr bool returns_in_memory(unsigned result_dwords) { return result_dwords > register_dwords; }

/// Calls `visit(Input)` for each `input_bit` in the set, in the order of the parameters.
template <typename Visit>
void for_each_input(uint32_t inputs, const Visit& visit) {
  for (; inputs != 0; inputs &= inputs - 1) visit(static_cast<Input>(std::countr_zero(inputs)));
}

/// Where one function's arguments go.
class Layout {
 public:
  Layout(uint32_t inputs, unsigned result_dwords, std::span<const ir::Type> arguments);

  /// The types of all the parameters.
  [[nodiscard]] std::span<const ir::Type> parameters() const { return parameters_; }
  /// Whether they are just the arguments.
  [[nodiscard]] bool is_plain() const { return first_argument_ == 0 && stack_offsets_.empty(); }

  // Positions among the parameters.
  [[nodiscard]] unsigned input(Input which) const { return std::popcount(inputs_ & (input_bit(which) - 1)); }
  [[nodiscard]] unsigned result_address() const { return first_argument_ - 1; }
  [[nodiscard]] unsigned argument(unsigned index) const { return first_argument_ + index; }
  [[nodiscard]] unsigned stack_address() const { return argument(in_registers_); }

  /// How many arguments are parameters. The others are on the stack.
  [[nodiscard]] unsigned in_registers() const { return in_registers_; }
  [[nodiscard]] uint32_t stack_offset(unsigned index) const { return stack_offsets_[index - in_registers_]; }
  [[nodiscard]] uint32_t stack_bytes() const { return stack_bytes_; }

 private:
  uint32_t inputs_;
  unsigned first_argument_ = 0;
  unsigned in_registers_;
  uint32_t stack_bytes_ = 0;
  std::vector<ir::Type> parameters_;
  std::vector<uint32_t> stack_offsets_;
};

}  // namespace comber::opt::abi

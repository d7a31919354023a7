#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/target.h"
#include "mir/function.h"

namespace comber::select {

/// One operand of an inline assembly statement.
struct Constraint {
  enum class Kind : uint8_t { any_register, fixed_register, tied, immediate };
  Kind kind = Kind::any_register;
  bool is_output = false;
  bool early_clobber = false;
  bool takes_immediate = false;  ///< As an alternative to a register.
  bool takes_bits = false;       ///< A constant is spelt as its bits, and not as a signed number.
  bool takes_vgpr = false;       ///< As an alternative to an SGPR.
  isa::Bank bank = isa::Bank::vgpr;
  unsigned number = 0;  ///< The first fixed register, or the output that this is tied to.
};

struct Constraints {
  std::vector<Constraint> operands;  ///< Outputs first, as `$N` counts them.
  std::vector<mir::Operand> clobbers;
  bool clobbers_memory = false;
};

/// Reads LLVM's constraint string. Fails on a constraint that these chips do not have.
Constraints parse_constraints(const isa::Target& target, std::string_view text);

/// An assembly template with each `$N` and its kin replaced. `unique` is the value of `${:uid}`.
std::string expand_template(std::string_view text, std::span<const std::string> operands, unsigned unique);

}  // namespace comber::select

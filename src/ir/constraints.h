#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace comber::ir {

/// One operand of an inline assembly statement.
struct Constraint {
  enum class Kind : uint8_t { any_register, named_register, tied, immediate, memory, unknown };
  enum class Bank : uint8_t { sgpr, vgpr, agpr };

  std::string text;
  std::string register_name;  ///< Of a named register, in lower case.
  Kind kind = Kind::any_register;
  Bank bank = Bank::vgpr;
  bool is_output = false;
  bool early_clobber = false;
  bool takes_immediate = false;  ///< As an alternative to a register.
  bool takes_bits = false;       ///< A constant is spelt as its bits, and not as a signed number.
  bool takes_vgpr = false;       ///< As an alternative to an SGPR.
  unsigned tied_output = 0;
};

/// LLVM's constraint string, and what it says. Selection refuses what the chip does not have.
struct Constraints {
  Constraints() = default;
  explicit Constraints(std::string_view spelling);

  std::string text;
  std::vector<Constraint> operands;   ///< Outputs first, as `$N` counts them.
  std::vector<std::string> clobbers;  ///< Names of registers, in lower case.
  bool clobbers_memory = false;
};

}  // namespace comber::ir

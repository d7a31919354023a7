#pragma once

// An operand as it is written, before its slot gives a number its type. Not for other folders.

#include <optional>

#include "isa/encoding.h"
#include "isa/scanner.h"

namespace comber::isa {

struct Written {
  Operand operand;
  std::optional<double> real;
  std::string_view symbol;
  size_t position = 0;
  bool names_half = false;  ///< It has `.l` or `.h`.
};

/// Takes a register's name, if that is next.
bool take_register(Scanner& scanner, Written& written);
/// Reads a register, `off`, a number or an expression, with any of `-`, `neg()`, `||`, `abs()`, `sext()` and `lit()`.
Written parse_operand(Scanner& scanner);
/// Reads an expression alone.
Written parse_number(Scanner& scanner);
/// Gives `operand`, whose modifiers are complete, the bits that the written number has in its slot.
void settle_constant(const Entry& entry, unsigned slot, const Written& written, const Scanner& scanner,
                     Operand& operand);

}  // namespace comber::isa

#include "select/assembly_template.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "support/error.h"

namespace comber::select {
namespace {

std::optional<unsigned> read_number(std::string_view& text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return {};
  text.remove_prefix(end - text.data());
  return number;
}

bool consume(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

/// What follows a `$`, which it moves past.
std::string expand_reference(std::string_view& text, std::span<const std::string> operands, unsigned unique) {
  if (consume(text, '$')) return "$";
  const bool braced = consume(text, '{');
  const auto index = read_number(text);
  std::string_view modifier;
  if (braced) {
    modifier = text.substr(0, text.find('}'));
    text.remove_prefix(modifier.size());
    if (!consume(text, '}')) fail("a '${{' is never closed");
  }
  if (!index && modifier == ":uid") return std::to_string(unique);
  if (!index && modifier == ":comment") return ";";
  if (!index && modifier == ":private") return ".L";
  if (!index || *index >= operands.size()) fail("a '$' names no operand");
  const std::string& operand = operands[*index];
  if (modifier.empty() || modifier == ":r") return operand;
  if (modifier != ":c" && modifier != ":n") fail("the modifier '{}' is unknown; use c, n or r", modifier.substr(1));
  if (operand[0] != '-' && std::isdigit(static_cast<unsigned char>(operand[0])) == 0)
    fail("the modifier '{}' needs a constant, and operand {} is a register", modifier.substr(1), *index);
  return modifier == ":c" || operand == "0" ? operand : operand[0] == '-' ? operand.substr(1) : '-' + operand;
}

}  // namespace

std::string expand_template(std::string_view text, std::span<const std::string> operands, unsigned unique) {
  std::string result;
  while (true) {
    const std::string_view plain = text.substr(0, text.find('$'));
    result += plain;
    text.remove_prefix(plain.size());
    if (!consume(text, '$')) return result;
    // Of `$(a$|b$)`, the first dialect is ours.
    if (consume(text, '|')) {
      text.remove_prefix(std::min(text.find("$)"), text.size()));
    } else if (!consume(text, '(') && !consume(text, ')')) {
      result += expand_reference(text, operands, unique);
    }
  }
}

}  // namespace comber::select

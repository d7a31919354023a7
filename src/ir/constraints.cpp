#include "ir/constraints.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace comber::ir {
namespace {

using Bank = Constraint::Bank;
using Kind = Constraint::Kind;

bool consume(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

bool is_in_braces(std::string_view text) { return text.starts_with('{') && text.ends_with('}'); }

std::string name_in_braces(std::string_view text) {
  std::string name(text.substr(1, text.size() - 2));
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name;
}

Bank bank_of(std::string_view name) {
  if (name.starts_with('a')) return Bank::agpr;
  return name.starts_with('v') && !name.starts_with("vcc") ? Bank::vgpr : Bank::sgpr;
}

void read_letters(std::string_view text, Constraint& constraint) {
  const auto has = [&](std::string_view letters) { return text.find_first_of(letters) != std::string_view::npos; };
  const bool either_vector_bank = text.ends_with("VA");
  constraint.takes_immediate = !constraint.is_output && !either_vector_bank && has("inIJABCFX");
  constraint.takes_bits = has("ABCJ") && !has("in");
  constraint.takes_vgpr = has("vrX") || either_vector_bank;
  // An output's bank must not depend on uniformity, which depends on that bank.
  if (has("srX") && !(constraint.is_output && has("vX"))) {
    constraint.bank = Bank::sgpr;
  } else if (constraint.takes_vgpr) {
    constraint.bank = Bank::vgpr;
  } else if (has("a")) {
    constraint.bank = Bank::agpr;
  } else {
    constraint.kind = constraint.takes_immediate ? Kind::immediate : Kind::unknown;
  }
}

Constraint read_operand(std::string_view text) {
  Constraint constraint{.text = std::string(text)};
  constraint.is_output = consume(text, '=');
  constraint.early_clobber = consume(text, '&');
  consume(text, '%');
  if (text.starts_with('*')) {
    constraint.kind = Kind::memory;
  } else if (is_in_braces(text)) {
    constraint.kind = Kind::named_register;
    constraint.register_name = name_in_braces(text);
    constraint.bank = bank_of(constraint.register_name);
  } else if (std::from_chars(text.data(), text.data() + text.size(), constraint.tied_output).ec == std::errc()) {
    constraint.kind = Kind::tied;
  } else {
    read_letters(text, constraint);
  }
  return constraint;
}

}  // namespace

Constraints::Constraints(std::string_view spelling) : text(spelling) {
  while (!spelling.empty()) {
    std::string_view item = spelling.substr(0, spelling.find(','));
    spelling.remove_prefix(std::min(spelling.size(), item.size() + 1));
    if (!consume(item, '~')) {
      operands.push_back(read_operand(item));
    } else if (item == "{memory}") {
      clobbers_memory = true;
    } else if (is_in_braces(item)) {
      clobbers.push_back(name_in_braces(item));
    }
  }
}

}  // namespace comber::ir

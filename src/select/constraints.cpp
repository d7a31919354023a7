#include "select/constraints.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "isa/parser.h"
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

std::optional<isa::Operand> register_in_braces(const isa::Target& target, std::string_view text) {
  if (text.size() < 2) return {};
  std::string name(text.substr(1, text.size() - 2));
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::optional<isa::Operand> named = isa::parse_register(target, name);
  const bool is_numbered = name.find_first_of("sva") == 0 && name.find_first_of("0123456789[") == 1;
  if (is_numbered && (!named || (name[0] == 's' && named->reg + named->count > target.processor->sgprs))) {
    fail("{} has no register '{}': its limits are {} SGPRs, {} VGPRs and {} AGPRs", target.processor->name, name,
         target.processor->sgprs, target.processor->vgprs, target.processor->agprs);
  }
  return named;
}

Constraint parse_operand(const isa::Target& target, std::string_view whole) {
  std::string_view text = whole;
  Constraint constraint{.is_output = consume(text, '=')};
  constraint.early_clobber = consume(text, '&');
  consume(text, '%');
  if (text.starts_with('*'))
    fail("the constraint '{}' passes its operand through memory, which is not supported", whole);
  if (text.starts_with('{') && text.ends_with('}')) {
    const auto named = register_in_braces(target, text);
    if (!named) fail("the constraint '{}' names no register of {}", whole, target.processor->name);
    constraint.kind = Constraint::Kind::fixed_register;
    constraint.bank = isa::bank_of(named->reg);
    constraint.number = named->reg;
    return constraint;
  }
  if (const auto output = read_number(text)) return {.kind = Constraint::Kind::tied, .number = *output};
  const auto has = [&](std::string_view letters) { return text.find_first_of(letters) != std::string_view::npos; };
  const bool either_vector_bank = text.ends_with("VA");
  constraint.takes_immediate = !constraint.is_output && !either_vector_bank && has("inIJABCFX");
  constraint.takes_bits = has("ABCJ") && !has("in");
  constraint.takes_vgpr = has("vrX") || either_vector_bank;
  // An output's bank must not depend on uniformity, which depends on that bank.
  if (has("srX") && !(constraint.is_output && has("vX"))) {
    constraint.bank = isa::Bank::sgpr;
  } else if (constraint.takes_vgpr) {
    constraint.bank = isa::Bank::vgpr;
  } else if (has("a")) {
    if (target.processor->agprs == 0)
      fail("the constraint '{}' asks for AGPRs, and {} has none", whole, target.processor->name);
    constraint.bank = isa::Bank::agpr;
  } else if (constraint.takes_immediate) {
    constraint.kind = Constraint::Kind::immediate;
  } else {
    fail("the constraint '{}' is unknown; use v, s, a, i, or a register in braces", whole);
  }
  return constraint;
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

Constraints parse_constraints(const isa::Target& target, std::string_view text) {
  Constraints result;
  while (!text.empty()) {
    std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), item.size() + 1));
    if (!consume(item, '~')) {
      result.operands.push_back(parse_operand(target, item));
    } else if (item == "{memory}") {
      result.clobbers_memory = true;
    } else if (const auto named = register_in_braces(target, item)) {
      result.clobbers.push_back(mir::Operand::reg(named->reg, named->count));
    }
  }
  return result;
}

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

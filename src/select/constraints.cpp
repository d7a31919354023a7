#include "select/constraints.h"

#include <algorithm>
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

std::string_view without_braces(std::string_view text) { return text.substr(1, text.size() - 2); }

Constraint parse_operand(const isa::Target& target, std::string_view whole) {
  std::string_view text = whole;
  Constraint constraint{.is_output = consume(text, '=')};
  constraint.early_clobber = consume(text, '&');
  consume(text, '%');
  if (text.starts_with('{') && text.ends_with('}')) {
    const auto named = isa::parse_register(target, without_braces(text));
    if (!named) fail("the constraint '{}' names no register of {}", whole, target.processor->name);
    constraint.kind = Constraint::Kind::fixed_register;
    constraint.bank = isa::bank_of(named->reg);
    constraint.number = named->reg;
    return constraint;
  }
  if (const auto output = read_number(text)) return {.kind = Constraint::Kind::tied, .number = *output};
  constexpr std::string_view register_letters = "vVsra";
  constexpr std::string_view immediate_letters = "inIJABCDF";
  const size_t letter = text.find_first_of(register_letters);
  constraint.takes_immediate =
      !constraint.is_output && !text.ends_with("VA") && text.find_first_of(immediate_letters) != std::string_view::npos;
  if (letter == std::string_view::npos) {
    if (!constraint.takes_immediate)
      fail("the constraint '{}' is unknown; use v, s, a, i, or a register in braces", whole);
    constraint.kind = Constraint::Kind::immediate;
  } else if (text[letter] == 'a') {
    if (target.processor->agprs == 0)
      fail("the constraint '{}' asks for AGPRs, and {} has none", whole, target.processor->name);
    constraint.bank = isa::Bank::agpr;
  } else if (text[letter] == 's' || text[letter] == 'r') {
    constraint.bank = isa::Bank::sgpr;
  }
  return constraint;
}

/// Appends what follows a `$`, and moves past it.
void expand_reference(std::string_view& text, const std::vector<std::string>& operands, std::string& line) {
  if (consume(text, '$')) return line.push_back('$');
  const bool braced = consume(text, '{');
  const auto index = read_number(text);
  if (!index || *index >= operands.size()) fail("a '$' names no operand");
  if (braced) text.remove_prefix(std::min(text.find('}'), text.size() - 1) + 1);
  line += operands[*index];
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
    } else if (const auto named = isa::parse_register(target, without_braces(item))) {
      result.clobbers.push_back(mir::Operand::reg(named->reg, named->count));
    }
  }
  return result;
}

std::vector<std::string> expand_template(std::string_view text, const std::vector<std::string>& operands) {
  std::vector<std::string> lines(1);
  const auto skip_to = [&](std::string_view end) { text.remove_prefix(std::min(text.find(end), text.size())); };
  while (!text.empty()) {
    if (consume(text, '\n')) {
      lines.emplace_back();
    } else if (text.starts_with(';') || text.starts_with("//")) {
      skip_to("\n");
    } else if (text.starts_with("/*")) {
      skip_to("*/");
      text.remove_prefix(std::min<size_t>(2, text.size()));
    } else if (consume(text, '$')) {
      expand_reference(text, operands, lines.back());
    } else {
      lines.back().push_back(text.front());
      text.remove_prefix(1);
    }
  }
  std::erase_if(lines, [](const std::string& line) { return line.find_first_not_of(" \t\r") == std::string::npos; });
  return lines;
}

}  // namespace comber::select

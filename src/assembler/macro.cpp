#include "assembler/macro.h"

#include <algorithm>

#include "support/error.h"

namespace comber::assembler {
namespace {

constexpr size_t largest_expansion = size_t{64} << 20;

bool is_operator(char letter) { return std::string_view("+-*/&|^<>=!~").find(letter) != std::string_view::npos; }

size_t parameter_index(const Macro& macro, std::string_view name) {
  return std::ranges::find(macro.parameters, name, &Macro::Parameter::name) - macro.parameters.begin();
}

}  // namespace

std::string_view take_argument(Cursor& cursor) {
  const std::string_view text = cursor.rest();
  size_t length = 0;
  int depth = 0;
  for (bool in_string = false; length < text.size(); ++length) {
    const char letter = text[length];
    if (letter == '"' && (length == 0 || text[length - 1] != '\\')) in_string = !in_string;
    if (in_string) continue;
    depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
    if (depth > 0) continue;
    if (letter == ',') break;
    if (!is_space(letter)) continue;
    const size_t next = text.size() - Cursor(text.substr(length)).rest().size();
    if (next == text.size() || !(is_operator(text[length - 1]) || is_operator(text[next]))) break;
    length = next - 1;
  }
  cursor.skip(length);
  cursor.accept(",");
  const std::string_view argument = trimmed(text.substr(0, length));
  const bool quoted = argument.size() >= 2 && argument.front() == '"' && argument.back() == '"';
  return quoted ? argument.substr(1, argument.size() - 2) : argument;
}

std::vector<Macro::Parameter> parse_parameters(Cursor& cursor) {
  std::vector<Macro::Parameter> parameters;
  for (cursor.accept(","); !cursor.at_end(); cursor.accept(",")) {
    Macro::Parameter& parameter = parameters.emplace_back();
    parameter.name = cursor.name();
    if (cursor.accept(":")) {
      const std::string_view kind = cursor.word();
      parameter.required = kind == "req";
      parameter.takes_rest = kind == "vararg";
      if (!parameter.required && !parameter.takes_rest) fail("a parameter is ':req' or ':vararg', not ':{}'", kind);
    }
    if (cursor.accept("=")) parameter.fallback = take_argument(cursor);
  }
  return parameters;
}

std::vector<std::string> bind_arguments(const Macro& macro, Cursor& cursor) {
  std::vector<std::string> values(macro.parameters.size());
  for (size_t position = 0; !cursor.at_end(); ++position) {
    Cursor ahead = cursor;
    const size_t named = parameter_index(macro, ahead.word());
    if (named < values.size() && !ahead.rest().starts_with("==") && ahead.accept("=")) {
      position = named;
      cursor = ahead;
    }
    if (position >= values.size()) fail("macro '{}' takes {} arguments, and is given more", macro.name, values.size());
    if (macro.parameters[position].takes_rest) {
      values[position] = trimmed(cursor.rest());
      break;
    }
    values[position] = take_argument(cursor);
  }
  for (size_t index = 0; index < values.size(); ++index) {
    const Macro::Parameter& parameter = macro.parameters[index];
    if (!values[index].empty()) continue;
    if (parameter.required) fail("macro '{}' needs a value for '{}'", macro.name, parameter.name);
    values[index] = parameter.fallback;
  }
  return values;
}

std::string expand(const Macro& macro, const std::vector<std::string>& values, uint32_t serial, bool bare_names) {
  std::string text;
  for (std::string_view body = macro.body; !body.empty();) {
    if (text.size() > largest_expansion) fail("one expansion is larger than the limit of 64 MiB");
    const bool marked = body.front() == '\\';
    if (body.starts_with("\\()")) {
      body.remove_prefix(3);
    } else if (body.starts_with("\\@") || body.starts_with("\\+")) {
      text += std::to_string(body[1] == '@' ? serial : macro.uses);
      body.remove_prefix(2);
    } else if (marked || (bare_names && is_name_letter(body.front()))) {
      const size_t start = marked ? 1 : 0;
      const size_t end = std::find_if_not(body.begin() + start, body.end(), is_name_letter) - body.begin();
      const size_t index = parameter_index(macro, body.substr(start, end - start));
      text += index < values.size() ? std::string_view(values[index]) : body.substr(0, end);
      body.remove_prefix(end);
      if (bare_names && index < values.size() && body.starts_with('&')) body.remove_prefix(1);
    } else {
      text += body.front();
      body.remove_prefix(1);
    }
  }
  return text;
}

}  // namespace comber::assembler

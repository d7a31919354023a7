#include "assembler/statements.h"

#include <unistd.h>

#include <algorithm>

#include "support/file.h"

namespace comber::assembler {
namespace {

constexpr size_t deepest_nesting = 256;
constexpr size_t most_expanded_bytes = size_t{256} << 20;

/// The end of the quoted text that starts at `start`, or the next letter if its line does not close it.
size_t after_quotes(std::string_view text, size_t start) {
  const char quote = text[start];
  for (size_t index = start + 1; index < text.size() && text[index] != '\n'; ++index) {
    if (text[index] == quote) return index + 1;
    if (text[index] == '\\' && quote == '"') ++index;
  }
  return start + 1;
}

}  // namespace

std::string without_comments(std::string_view text) {
  std::string result(without_byte_order_mark(text));
  text = result;
  bool line_is_blank = true;
  for (size_t index = 0; index < text.size();) {
    const char letter = text[index];
    const char next = result[index + 1];
    size_t end = index;
    if (letter == ';' || (letter == '/' && next == '/') || (letter == '#' && line_is_blank)) {
      end = std::min(text.find('\n', index), text.size());
    } else if (letter == '/' && next == '*') {
      end = text.find("*/", index + 2);
      if (end == std::string_view::npos) {
        const auto line = static_cast<uint32_t>(std::count(text.begin(), text.begin() + index, '\n') + 1);
        throw Error({.line = line, .message = "the comment is never closed"});
      }
      end += 2;
    } else {
      line_is_blank = letter == '\n' || (line_is_blank && is_space(letter));
      index = letter == '"' || letter == '\'' ? after_quotes(text, index) : index + 1;
    }
    for (; index < end; ++index) result[index] = result[index] == '\n' ? '\n' : ' ';
  }
  return result;
}

Statements::Statements(std::string_view text, std::string_view name, const Options& options, Symbols& symbols)
    : files{std::string(name)}, options_(options), symbols_(symbols) {
  start(text);
}

void Statements::start(std::string_view text) { frames_.push_back({.text = without_comments(text)}); }

Position Statements::position_of(std::string_view text) const {
  Position position = position_;
  position.column = text.data() - line_start_ + 1;
  return position;
}

Diagnostic Statements::locate(Diagnostic diagnostic, const Position& position) const {
  if (!diagnostic.file.empty()) return diagnostic;
  diagnostic.file = files[position.file];
  diagnostic.line = position.line;
  diagnostic.column = position.column + std::max(diagnostic.column, 1U) - 1;
  if (position.expanded_at != 0)
    diagnostic.message += fmt::format(" (in a macro used at {}:{})", files[0], position.expanded_at);
  return diagnostic;
}

bool Statements::next_in_frame(std::string_view& line) {
  Frame& frame = frames_.back();
  if (frame.offset >= frame.text.size()) return false;
  const std::string_view rest = std::string_view(frame.text).substr(frame.offset);
  line = rest.substr(0, rest.find('\n'));
  frame.offset += line.size() + 1;
  line_start_ = line.data();
  position_ = {.file = frame.file, .line = ++frame.line};
  position_.column = position_of(Cursor(line).rest()).column;
  if (open_macros_ != 0) {
    const auto outermost = std::ranges::find(frames_, true, &Frame::is_macro) - 1;
    position_.expanded_at = outermost->file == 0 ? outermost->line : frames_.front().line;
  }
  return true;
}

void Statements::spend(size_t bytes) {
  expanded_bytes_ += bytes + 16;
  if (expanded_bytes_ > most_expanded_bytes) fail("macros and repetitions make more than the limit of 256 MiB of text");
}

bool Statements::start_next_round() {
  Frame& frame = frames_.back();
  if (conditions_.size() > frame.conditions) {
    position_ = {.file = frame.file, .line = conditions_.back().line};
    fail("this '.if' has no '.endif'");
  }
  if (!frame.later_texts.empty()) {
    frame.text = std::move(frame.later_texts.back());
    frame.later_texts.pop_back();
  } else if (frame.repeats_left-- == 0) {
    return false;
  }
  frame.offset = 0;
  frame.line = frame.first_line;
  return true;
}

bool Statements::next(std::string_view& line) {
  while (!frames_.empty()) {
    if (!next_in_frame(line)) {
      if (start_next_round()) continue;
      open_macros_ -= frames_.back().is_macro;
      frames_.pop_back();
      continue;
    }
    Cursor cursor(line);
    if (cursor.at_end() || (cursor.peek() == '.' && handle_condition(cursor.word(), cursor))) continue;
    if (conditions_.empty() || conditions_.back().active) return true;
  }
  return false;
}

void Statements::push(Frame frame) {
  if (frames_.size() > deepest_nesting) fail("macros and files nest deeper than {} levels", deepest_nesting);
  spend(std::min<uint64_t>(frame.repeats_left + 1, most_expanded_bytes) * (frame.text.size() + 1));
  frame.line = frame.first_line;
  frame.conditions = conditions_.size();
  open_macros_ += frame.is_macro;
  frames_.push_back(std::move(frame));
}

bool Statements::test(std::string_view kind, Cursor& cursor) {
  if (kind == "def" || kind == "ndef" || kind == "notdef") {
    const Symbol* symbol = symbols_.lookup(cursor.name());
    return (symbol != nullptr && symbol->is_defined()) == (kind == "def");
  }
  if (kind == "b" || kind == "nb") return cursor.at_end() == (kind == "b");
  if (kind == "c" || kind == "nc" || kind == "eqs" || kind == "nes") {
    const std::string_view first = take_argument(cursor);
    return (first == take_argument(cursor)) == (kind == "c" || kind == "eqs");
  }
  const int64_t value = symbols_.parse_constant(cursor);
  cursor.expect_end();
  if (kind.empty() || kind == "ne") return value != 0;
  if (kind == "eq") return value == 0;
  if (kind == "lt" || kind == "ge") return (value < 0) == (kind == "lt");
  if (kind == "gt" || kind == "le") return (value > 0) == (kind == "gt");
  fail("unknown directive '.if{}'", kind);
}

bool Statements::handle_condition(std::string_view word, Cursor& cursor) {
  if (word.starts_with(".if") && cursor.peek() != ':' && cursor.peek() != '=') {
    const bool reached = conditions_.empty() || conditions_.back().active;
    const bool holds = reached && test(word.substr(3), cursor);
    conditions_.push_back({holds, holds || !reached, position_.line});
    return true;
  }
  if (word != ".else" && word != ".elseif" && word != ".endif") return false;
  if (conditions_.size() <= frames_.back().conditions) fail("'{}' without '.if'", word);
  if (word == ".endif") {
    conditions_.pop_back();
    return true;
  }
  Condition& condition = conditions_.back();
  condition.active = !condition.decided && (word == ".else" || test("", cursor));
  condition.decided = condition.decided || condition.active;
  return true;
}

std::string Statements::take_block(std::string_view end) {
  const Position start = position_;
  std::string block;
  for (std::string_view line; next_in_frame(line);) {
    if (Cursor(line).word() == end) {
      position_ = start;
      return block;
    }
    block.append(line).push_back('\n');
  }
  position_ = start;
  fail("no '{}' closes this", end);
}

Macro Statements::take_body(bool is_macro) {
  const Position start = position_;
  Macro macro{.file = start.file, .line = start.line};
  unsigned depth = 1;
  for (std::string_view line; next_in_frame(line);) {
    const std::string_view word = Cursor(line).word();
    depth += is_macro ? word == ".macro" : word == ".rept" || word == ".rep" || word == ".irp" || word == ".irpc";
    depth -= is_macro ? word == ".endm" || word == ".endmacro" : word == ".endr";
    if (depth == 0) break;
    macro.body.append(trimmed(line).empty() ? "" : line).push_back('\n');
  }
  position_ = start;
  if (depth != 0) fail("no '{}' closes this", is_macro ? ".endm" : ".endr");
  return macro;
}

void Statements::define_macro(Cursor& cursor) {
  const std::string name = cursor.name();
  if (macros_.contains(name)) fail("macro '{}' is already defined", name);
  std::vector<Macro::Parameter> parameters = parse_parameters(cursor);
  Macro& macro = macros_[name] = take_body(true);
  macro.name = name;
  macro.parameters = std::move(parameters);
}

void Statements::use_macro(Macro& macro, Cursor& cursor) {
  std::vector<std::string> values = bind_arguments(macro, cursor);
  for (std::string& value : values) {
    if (!alternate_macros_ || !value.starts_with('%')) continue;
    Cursor expression(std::string_view(value).substr(1));
    value = std::to_string(symbols_.parse_constant(expression));
  }
  push({.text = expand(macro, values, macro_uses_++, alternate_macros_),
        .file = macro.file,
        .first_line = macro.line,
        .is_macro = true});
  ++macro.uses;
}

void Statements::leave_macro() {
  if (open_macros_ == 0) fail("'.exitm' outside a macro");
  while (!frames_.back().is_macro) frames_.pop_back();
  conditions_.resize(frames_.back().conditions);
  frames_.back().offset = frames_.back().text.size();
}

void Statements::repeat(Cursor& cursor) {
  const int64_t count = symbols_.parse_constant(cursor);
  cursor.expect_end();
  if (count < 0) fail("the count of '.rept' is negative");
  Macro macro = take_body(false);
  if (count == 0) return;
  push({.text = std::move(macro.body),
        .file = macro.file,
        .first_line = macro.line,
        .repeats_left = static_cast<uint64_t>(count - 1)});
}

void Statements::iterate(Cursor& cursor, bool over_letters) {
  std::string parameter = cursor.name();
  cursor.accept(",");
  std::vector<std::string_view> values;
  while (!cursor.at_end()) {
    const std::string_view argument = take_argument(cursor);
    if (!over_letters) values.push_back(argument);
    for (size_t index = 0; over_letters && index < argument.size(); ++index)
      values.push_back(argument.substr(index, 1));
  }
  Macro macro = take_body(false);
  macro.parameters.push_back({std::move(parameter)});
  Frame frame{.file = macro.file, .first_line = macro.line};
  for (const std::string_view value : values) {
    spend(frame.later_texts.emplace_back(expand(macro, {std::string(value)}, macro_uses_, false)).size());
    ++macro.uses;
  }
  std::ranges::reverse(frame.later_texts);
  push(std::move(frame));
}

void Statements::include(Cursor& cursor) {
  const std::string name = cursor.string();
  if (!options_.may_include) fail("'.include' cannot be used here");
  const std::string& includer = files[position_.file];
  std::vector<std::string> paths{name.starts_with('/') ? name : includer.substr(0, includer.rfind('/') + 1) + name};
  for (const std::string& folder : options_.include_folders) paths.push_back(fmt::format("{}/{}", folder, name));
  paths.push_back(name);
  const auto found =
      std::ranges::find_if(paths, [](const std::string& path) { return ::access(path.c_str(), F_OK) == 0; });
  if (found == paths.end()) fail("cannot find '{}' to include; -I adds a folder", name);
  files.push_back(*found);
  push({.text = without_comments(read_file(*found)), .file = static_cast<uint32_t>(files.size() - 1)});
}

bool Statements::handle(std::string_view word, Cursor& cursor) {
  if (const auto macro = macros_.find(word); macro != macros_.end()) {
    use_macro(macro->second, cursor);
  } else if (!word.starts_with('.')) {
    return false;
  } else if (word == ".macro") {
    define_macro(cursor);
  } else if (word == ".rept" || word == ".rep") {
    repeat(cursor);
  } else if (word == ".irp" || word == ".irpc") {
    iterate(cursor, word == ".irpc");
  } else if (word == ".include") {
    include(cursor);
  } else if (word == ".exitm") {
    leave_macro();
  } else if (word == ".purgem") {
    if (macros_.erase(cursor.name()) == 0) fail("there is no such macro");
  } else if (word == ".altmacro" || word == ".noaltmacro") {
    alternate_macros_ = word == ".altmacro";
  } else if (word == ".end") {
    frames_.clear();
  } else {
    return handle_condition(word, cursor);
  }
  return true;
}

}  // namespace comber::assembler

#include "explain/annotations.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace comber::explain {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

uint32_t take_number(std::string_view& text) {
  text = trimmed(text);
  uint32_t number = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  return number;
}

/// The last of the strings that `text` starts with: `.file` gives a name, or a folder and a name.
std::string last_string(std::string_view text) {
  std::string result;
  for (text = trimmed(text); text.starts_with('"'); text = trimmed(text)) {
    result.clear();
    size_t at = 1;
    for (; at < text.size() && text[at] != '"'; ++at) {
      const bool escaped = text[at] == '\\' && at + 1 < text.size();
      const std::string_view digits = text.substr(at + 1, escaped ? 3 : 0);
      unsigned code = 0;
      const size_t length = std::from_chars(digits.data(), digits.data() + digits.size(), code, 8).ptr - digits.data();
      at += length != 0 ? length : escaped ? 1 : 0;
      result += length != 0 ? static_cast<char>(code) : text[at];
    }
    text.remove_prefix(std::min(at + 1, text.size()));
  }
  return result;
}

bool take_directive(std::string_view& line, std::string_view name) {
  if (!line.starts_with(name) || line.find_first_of(" \t") != name.size()) return false;
  line.remove_prefix(name.size());
  return true;
}

}  // namespace

std::vector<Annotation> read_annotations(std::string_view text) {
  std::vector<Annotation> annotations;
  std::map<uint32_t, std::string> files;
  std::string source;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    std::string_view line = trimmed(text.substr(start, end - start));
    if (take_directive(line, ".file")) {
      const uint32_t file = take_number(line);
      files[file] = last_string(line);
    } else if (take_directive(line, ".loc")) {
      const uint32_t file = take_number(line);
      if (const uint32_t number = take_number(line); number != 0) source = fmt::format("{}:{}", files[file], number);
    } else if (take_directive(line, ".size")) {
      source.clear();
    }
    const std::string_view comment = line.substr(std::min(line.find(';'), line.size()));
    annotations.push_back({source, comment.ends_with(" Spill")    ? Spill::store
                                   : comment.ends_with(" Reload") ? Spill::reload
                                                                  : Spill::none});
  }
  return annotations;
}

}  // namespace comber::explain

#include "hipcc/words.h"

#include <unistd.h>

#include <algorithm>

#include "support/error.h"
#include "support/file.h"

namespace comber::hipcc {
namespace {

void expand_into(std::span<const std::string> words, unsigned depth, Words& result) {
  constexpr unsigned deepest = 16;
  for (const std::string& word : words) {
    if (!word.starts_with('@') || ::access(word.c_str() + 1, F_OK) != 0) {
      result.push_back(word);
      continue;
    }
    if (depth == deepest) fail("the response file '{}' includes itself", word.substr(1));
    expand_into(split_words(without_byte_order_mark(read_file(word.substr(1)))), depth + 1, result);
  }
}

}  // namespace

Words take_line_of_words(std::string_view& text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  size_t at = 0;
  for (; at < text.size() && (quote != 0 || text[at] != '\n'); ++at) {
    const char c = text[at];
    const bool separates = quote == 0 && (c == ' ' || c == '\t' || c == '\r');
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (c == '\\' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (!separates) {
      words.back() += c;
    }
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return words;
}

Words split_words(std::string_view text) {
  Words words;
  while (!text.empty()) {
    for (std::string& word : take_line_of_words(text)) words.push_back(std::move(word));
  }
  return words;
}

std::string quote_words(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) {
    text += " \"";
    for (const char c : word) text.append(c == '"' || c == '\\' || c == '$' ? 1 : 0, '\\').push_back(c);
    text += '"';
  }
  return text;
}

Words expand_response_files(std::span<const std::string> words) {
  Words result;
  expand_into(words, 0, result);
  return result;
}

bool has_word(const Words& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

std::string_view value_after(const Words& words, std::string_view flag) {
  for (size_t index = words.size(); index-- > 1;) {
    if (words[index - 1] == flag) return words[index];
  }
  return {};
}

std::string_view value_joined(const Words& words, std::string_view prefix) {
  for (size_t index = words.size(); index-- > 0;) {
    if (words[index].starts_with(prefix)) return std::string_view(words[index]).substr(prefix.size());
  }
  return {};
}

}  // namespace comber::hipcc

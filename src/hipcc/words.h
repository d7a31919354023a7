#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace comber::hipcc {

using Words = std::vector<std::string>;

/// Takes one line's words off the front of `text`. Quotes and backslashes protect spaces and line ends, as in a
/// response file and in the output of `clang -###`.
Words take_line_of_words(std::string_view& text);
Words split_words(std::string_view text);
/// The reverse: each word in quotes, after a space.
std::string quote_words(std::span<const std::string> words);

/// Replaces each `@FILE` by its words. Like clang, it keeps a word that names no file.
Words expand_response_files(std::span<const std::string> words);

bool has_word(const Words& words, std::string_view word);
/// The word after the last `flag`; empty if there is none.
std::string_view value_after(const Words& words, std::string_view flag);
/// The rest of the last word that starts with `prefix`; empty if there is none.
std::string_view value_joined(const Words& words, std::string_view prefix);

}  // namespace comber::hipcc

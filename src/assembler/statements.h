#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "assembler/assembler.h"
#include "assembler/macro.h"
#include "assembler/symbols.h"

namespace comber::assembler {

/// The text with its comments blanked, so that lines and columns stay as they were.
std::string without_comments(std::string_view text);

/// The lines of a file, after macros, repetitions, conditions and inclusions.
class Statements {
 public:
  Statements(std::string_view text, std::string_view name, const Options& options, Symbols& symbols);

  /// Goes on with another text, once the last has ended. Macros stay defined.
  void start(std::string_view text);
  /// The next line that conditions leave in; false at the end.
  bool next(std::string_view& line);
  /// Acts on a directive of the preprocessor, or a use of a macro; false if `word` is neither.
  bool handle(std::string_view word, Cursor& cursor);
  /// The lines up to the one that says `end`, untouched.
  std::string take_block(std::string_view end);

  /// Of `text`, which is part of the current line.
  [[nodiscard]] Position position_of(std::string_view text) const;
  [[nodiscard]] Position position() const { return position_; }
  [[nodiscard]] Diagnostic locate(Diagnostic diagnostic, const Position& position) const;

  std::vector<std::string> files;

 private:
  struct Frame {
    std::string text;
    size_t offset = 0;
    uint32_t file = 0;
    uint32_t first_line = 0;  ///< The one before the text.
    uint32_t line = 0;
    uint64_t repeats_left = 0;
    std::vector<std::string> later_texts;  ///< The remaining rounds of an `.irp`, last first.
    size_t conditions = 0;                 ///< Open when it began.
    bool is_macro = false;
  };
  struct Condition {
    bool active;
    bool decided;  ///< No later branch can be taken.
    uint32_t line;
  };

  bool next_in_frame(std::string_view& line);
  bool start_next_round();
  void push(Frame frame);
  void spend(size_t bytes);
  bool handle_condition(std::string_view word, Cursor& cursor);
  bool test(std::string_view kind, Cursor& cursor);
  Macro take_body(bool is_macro);
  void define_macro(Cursor& cursor);
  void use_macro(Macro& macro, Cursor& cursor);
  void leave_macro();
  void repeat(Cursor& cursor);
  void iterate(Cursor& cursor, bool over_letters);
  void include(Cursor& cursor);

  const Options& options_;
  Symbols& symbols_;
  std::deque<Frame> frames_;
  std::vector<Condition> conditions_;
  std::map<std::string, Macro, std::less<>> macros_;
  Position position_;
  const char* line_start_ = nullptr;
  size_t expanded_bytes_ = 0;
  uint32_t macro_uses_ = 0;
  uint32_t open_macros_ = 0;
  bool alternate_macros_ = false;
};

}  // namespace comber::assembler

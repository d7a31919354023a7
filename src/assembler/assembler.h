#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "object/writer.h"
#include "support/error.h"

namespace comber::assembler {

struct Options {
  std::string cpu;  ///< If empty, `.amdgcn_target` must name the chip.
  std::string attributes;
  /// Where `.include` looks, after the folder of the file that says it. Without `may_include` it is an error.
  std::vector<std::string> include_folders;
  bool may_include = false;
  std::vector<std::string> definitions;  ///< `NAME=VALUE`, as if set before the first line.
};

struct Position {
  uint32_t file = 0;  ///< Into Assembled::files.
  uint32_t line = 0;  ///< Where the text is written, which may be in a macro's body.
  uint32_t column = 0;
  uint32_t expanded_at = 0;  ///< The line of the first file that used the macro; zero outside one.
};

struct InstructionPosition {
  uint32_t offset = 0;
  Position position;
};

struct Assembled {
  /// `object::write_relocatable` makes it a file, in which section N of this object is section N + 1.
  object::Object object;
  std::vector<std::string> files;
  std::vector<std::vector<InstructionPosition>> instructions;  ///< Beside the sections, by offset.
  std::vector<Diagnostic> warnings;

  /// Null if no instruction was written there.
  [[nodiscard]] const Position* position_of(uint32_t section, uint64_t offset) const;
};

/// Assembles text in LLVM's syntax; docs/assembler.md lists the directives. `name` is the file's path.
///
/// Method    One sweep: an instruction's size never depends on a later label. What cannot be evaluated yet is filled in
///           at the end, or becomes a relocation.
/// Errors    Throws Error with the file, line and column of the first mistake.
Assembled assemble(std::string_view text, std::string_view name, const Options& options);

}  // namespace comber::assembler

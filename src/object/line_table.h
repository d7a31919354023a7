#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "object/writer.h"

/// DWARF 4 line tables.
namespace comber::object {

struct LineFile {
  std::string directory;
  std::string name;
};

/// The code from `offset` to the next row comes from this place.
struct LineRow {
  uint32_t offset = 0;
  uint32_t file = 0;  ///< Counted from one.
  uint32_t line = 0;
  uint32_t column = 0;
};

/// The rows of one code section, by offset.
struct LineSequence {
  uint32_t start_symbol = 0;  ///< Stands for the start of the section.
  uint64_t size = 0;
  std::vector<LineRow> rows;
};

/// The contents of `.debug_line`.
OutputSection line_section(std::span<const LineFile> files, std::span<const LineSequence> sequences);

}  // namespace comber::object

#include "object/line_table.h"

#include <utility>

#include "object/elf_file.h"
#include "support/leb128.h"

namespace comber::object {
namespace {

using namespace std::string_view_literals;

constexpr uint16_t dwarf_version = 4;
constexpr uint8_t instruction_bytes = 4;
constexpr int line_base = -5;
constexpr int line_range = 14;
constexpr int opcode_base = 13;
constexpr std::string_view standard_opcode_lengths = "\0\1\1\1\1\0\0\0\1\0\0\1"sv;
constexpr char advance_pc = 2, advance_line = 3, set_file = 4, set_column = 5;
constexpr std::string_view set_address = "\0\x09\x02"sv;
constexpr std::string_view end_sequence = "\0\1\1"sv;

/// Fills in a 32-bit length that counts from just after itself to the end.
void close_length(std::string& bytes, size_t field) {
  const auto length = static_cast<uint32_t>(bytes.size() - field - 4);
  bytes.replace(field, 4, reinterpret_cast<const char*>(&length), 4);
}

void append_address(OutputSection& section, RelocationType type, uint32_t symbol) {
  section.relocations.push_back({section.bytes.size(), type, symbol, 0});
  section.bytes.append(type == RelocationType::abs64 ? 8 : 4, '\0');
}

void append_header(std::string& bytes, std::span<const LineFile> files) {
  append_raw(bytes, uint32_t{0});
  append_raw(bytes, dwarf_version);
  const size_t header_length = bytes.size();
  append_raw(bytes, uint32_t{0});
  bytes += {instruction_bytes, 1, 1, static_cast<char>(line_base), line_range, opcode_base};
  bytes += standard_opcode_lengths;
  for (const LineFile& file : files) {
    if (!file.directory.empty()) bytes.append(file.directory.c_str()).push_back('\0');
  }
  bytes += '\0';
  uint32_t directories = 0;
  for (const LineFile& file : files) {
    bytes.append(file.name.empty() ? "<unknown>" : file.name.c_str()).push_back('\0');
    append_uleb128(bytes, file.directory.empty() ? 0 : ++directories);
    bytes.append(2, '\0');
  }
  bytes += '\0';
  close_length(bytes, header_length);
}

void append_rows(std::string& bytes, const LineSequence& sequence) {
  LineRow last{.file = 1, .line = 1};
  for (const LineRow& row : sequence.rows) {
    if (row.file != last.file) append_uleb128(bytes += set_file, row.file);
    if (row.column != last.column) append_uleb128(bytes += set_column, row.column);
    int64_t lines = int64_t{row.line} - last.line;
    int64_t steps = row.offset / instruction_bytes - last.offset / instruction_bytes;
    if (lines < line_base || lines >= line_base + line_range)
      append_sleb128(bytes += advance_line, std::exchange(lines, 0));
    if (steps >= (255 - opcode_base) / line_range) append_uleb128(bytes += advance_pc, std::exchange(steps, 0));
    bytes += static_cast<char>(opcode_base + lines - line_base + line_range * steps);
    last = row;
  }
  append_uleb128(bytes += advance_pc, sequence.size / instruction_bytes - last.offset / instruction_bytes);
  bytes += end_sequence;
}

}  // namespace

OutputSection line_section(std::span<const LineFile> files, std::span<const LineSequence> sequences) {
  OutputSection section{.name = ".debug_line"};
  append_header(section.bytes, files);
  for (const LineSequence& sequence : sequences) {
    section.bytes += set_address;
    append_address(section, RelocationType::abs64, sequence.start_symbol);
    append_rows(section.bytes, sequence);
  }
  close_length(section.bytes, 0);
  return section;
}

}  // namespace comber::object

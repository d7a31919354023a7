#include "object/source_places.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/Endian.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "object/code_object.h"

// LLVM's own reader of line tables would bring its MC layer with it.
namespace comber::object {
namespace {

using namespace llvm::dwarf;

std::string_view section_named(const CodeObject& code, std::string_view name) {
  const auto found = std::ranges::find(code.sections, name, &Section::name);
  return found != code.sections.end() ? found->bytes : std::string_view();
}

/// One unit of `.debug_line`. Past the end of its bytes, every read gives zero.
class LineProgram {
 public:
  LineProgram(const CodeObject& code, std::string_view unit) : code_(code), data_(unit, true, 8) { read_header(); }
  LineProgram(const LineProgram&) = delete;
  LineProgram& operator=(const LineProgram&) = delete;
  ~LineProgram() { llvm::consumeError(cursor_.takeError()); }

  std::string find(uint64_t address);

 private:
  struct Entry {
    std::string_view path;
    uint64_t directory = 0;
  };
  struct Row {
    uint64_t address = 0;
    uint64_t file = 1;
    uint64_t line = 1;
    uint64_t column = 0;
  };
  enum class Effect : uint8_t { none, adds_row, ends_sequence };

  uint8_t byte() { return data_.getU8(cursor_); }
  uint64_t number() { return data_.getULEB128(cursor_); }
  std::string_view text() { return data_.getCStrRef(cursor_); }
  bool has_more() { return cursor_ && !data_.eof(cursor_); }
  void read_header();
  void read_field(uint64_t content, uint64_t form, Entry& entry);
  std::vector<Entry> read_entries();
  Effect execute(Row& row);
  [[nodiscard]] std::string spell(const Row& row) const;
  [[nodiscard]] bool is_in_header(const Row& row) const;

  const CodeObject& code_;
  llvm::DataExtractor data_;
  llvm::DataExtractor::Cursor cursor_{0};
  unsigned address_unit_ = 1;
  int line_base_ = 0;
  unsigned line_range_ = 1;
  unsigned opcode_base_ = 1;
  std::string_view operand_counts_;
  std::vector<Entry> directories_;
  std::vector<Entry> files_;
};

void LineProgram::read_field(uint64_t content, uint64_t form, Entry& entry) {
  std::string_view string;
  uint64_t value = 0;
  if (form == DW_FORM_string) {
    string = text();
  } else if (form == DW_FORM_line_strp || form == DW_FORM_strp) {
    uint64_t offset = data_.getU32(cursor_);
    string = llvm::DataExtractor(section_named(code_, form == DW_FORM_strp ? ".debug_str" : ".debug_line_str"), true, 8)
                 .getCStrRef(&offset);
  } else if (form == DW_FORM_udata) {
    value = number();
  } else if (form == DW_FORM_data1 || form == DW_FORM_data2) {
    value = form == DW_FORM_data1 ? byte() : data_.getU16(cursor_);
  } else {
    data_.skip(cursor_, form == DW_FORM_data16 ? 16 : data_.size());
  }
  if (content == DW_LNCT_path) entry.path = string;
  if (content == DW_LNCT_directory_index) entry.directory = value;
}

std::vector<LineProgram::Entry> LineProgram::read_entries() {
  std::vector<std::pair<uint64_t, uint64_t>> fields(byte());
  for (auto& [content, form] : fields) {
    content = number();
    form = number();
  }
  std::vector<Entry> entries;
  for (uint64_t count = number(); count != 0 && !fields.empty() && has_more(); --count) {
    entries.emplace_back();
    for (const auto& [content, form] : fields) read_field(content, form, entries.back());
  }
  return entries;
}

void LineProgram::read_header() {
  const uint16_t version = data_.getU16(cursor_);
  if (version >= 5) data_.skip(cursor_, 2);
  const uint64_t header_length = data_.getU32(cursor_);
  const uint64_t program = cursor_.tell() + header_length;
  address_unit_ = byte();
  data_.skip(cursor_, version >= 4 ? 2 : 1);
  line_base_ = static_cast<int8_t>(byte());
  line_range_ = std::max<uint8_t>(byte(), 1);
  opcode_base_ = std::max<uint8_t>(byte(), 1);
  operand_counts_ = data_.getBytes(cursor_, opcode_base_ - 1);
  if (version >= 5) {
    directories_ = read_entries();
    files_ = read_entries();
  } else {
    directories_ = files_ = {Entry{}};
    for (std::string_view path = text(); !path.empty(); path = text()) directories_.push_back({path});
    for (std::string_view path = text(); !path.empty(); path = text()) {
      files_.push_back({path, number()});
      number();
      number();
    }
  }
  cursor_.seek(program);
}

LineProgram::Effect LineProgram::execute(Row& row) {
  const unsigned opcode = byte();
  if (opcode >= opcode_base_) {
    row.address += (opcode - opcode_base_) / line_range_ * address_unit_;
    row.line += line_base_ + static_cast<int>((opcode - opcode_base_) % line_range_);
    return Effect::adds_row;
  }
  switch (opcode) {
    case DW_LNS_extended_op: {
      llvm::DataExtractor operation(data_.getBytes(cursor_, number()), true, 8);
      uint64_t at = 0;
      const uint8_t kind = operation.getU8(&at);
      if (kind == DW_LNE_set_address) row.address = operation.getU64(&at);
      return kind == DW_LNE_end_sequence ? Effect::ends_sequence : Effect::none;
    }
    case DW_LNS_copy: return Effect::adds_row;
    case DW_LNS_advance_pc: row.address += number() * address_unit_; break;
    case DW_LNS_advance_line: row.line += data_.getSLEB128(cursor_); break;
    case DW_LNS_set_file: row.file = number(); break;
    case DW_LNS_set_column: row.column = number(); break;
    case DW_LNS_const_add_pc: row.address += (255 - opcode_base_) / line_range_ * address_unit_; break;
    case DW_LNS_fixed_advance_pc: row.address += data_.getU16(cursor_); break;
    default:
      for (uint8_t count = operand_counts_[opcode - 1]; count != 0; --count) number();
  }
  return Effect::none;
}

std::string LineProgram::spell(const Row& row) const {
  if (row.line == 0 || row.file >= files_.size()) return "";
  const Entry& file = files_[row.file];
  // The first directory is the one in which the compiler ran.
  const bool has_directory = file.directory != 0 && file.directory < directories_.size() && !file.path.starts_with('/');
  std::string place = has_directory ? std::string(directories_[file.directory].path) + "/" : "";
  place.append(file.path).append(":").append(std::to_string(row.line));
  return row.column != 0 ? place + ":" + std::to_string(row.column) : place;
}

bool LineProgram::is_in_header(const Row& row) const {
  const std::string_view path = files_[row.file].path;
  return path.ends_with(".h") || path.ends_with(".hpp");
}

std::string LineProgram::find(uint64_t address) {
  std::optional<Row> previous;
  std::optional<Row> own;  // The latest that is not in a header.
  for (Row row; has_more();) {
    const Effect effect = execute(row);
    if (effect == Effect::none) continue;
    if (previous && previous->address <= address && address < row.address) {
      const std::string place = spell(*previous);
      return !place.empty() && own && is_in_header(*previous) ? place + ", after " + spell(*own) : place;
    }
    previous = row;
    if (row.line != 0 && row.file < files_.size() && !is_in_header(row)) own = row;
    if (effect != Effect::ends_sequence) continue;
    previous = own = std::nullopt;
    row = {};
  }
  return "";
}

}  // namespace

std::string source_place(const CodeObject& code, uint64_t address) {
  for (std::string_view rest = section_named(code, ".debug_line"); rest.size() >= 4;) {
    const std::string_view unit = rest.substr(4, llvm::support::endian::read32le(rest.data()));
    if (std::string place = LineProgram(code, unit).find(address); !place.empty()) return place;
    rest.remove_prefix(4 + unit.size());
  }
  return "";
}

bool name_contains(std::string_view name, std::string_view text) {
  return name.find(text) != std::string_view::npos || demangle(name).find(text) != std::string::npos;
}

std::string demangle(std::string_view name) {
  return name.starts_with("_Z") ? llvm::demangle(name) : std::string(name);
}

}  // namespace comber::object

#include "emit/dwarf_entries.h"

#include <cstring>

#include "object/elf_file.h"
#include "support/leb128.h"

namespace comber::emit {

using namespace llvm::dwarf;
using object::append_raw;
using Target = DebugSection::Reference::Target;

EntryWriter::EntryWriter(DebugSections& sections, size_t labels)
    : sections_(sections), info_(sections[DebugSection::info]), offsets_(labels) {
  append_raw(info_.bytes, uint32_t{0});
  append_raw(info_.bytes, uint16_t{4});
  info_.refer(Target::section, DebugSection::abbreviations);
  info_.bytes += '\x08';
}

/// The abbreviation's number is known only at the end. Numbers start at 128, so that each takes two bytes.
void EntryWriter::begin(unsigned tag, bool has_children) {
  abbreviation_.clear();
  append_uleb128(abbreviation_, tag);
  abbreviation_ += static_cast<char>(has_children ? DW_CHILDREN_yes : DW_CHILDREN_no);
  start_ = info_.bytes.size();
  info_.bytes.append(2, '\0');
}

void EntryWriter::end() {
  const auto [known, is_new] = abbreviations_.try_emplace(abbreviation_, abbreviations_.size() + 128);
  if (is_new) {
    std::string& table = sections_[DebugSection::abbreviations].bytes;
    append_uleb128(table, known->second);
    table.append(abbreviation_).append(2, '\0');
  }
  info_.bytes[start_] = static_cast<char>(known->second | 0x80);
  info_.bytes[start_ + 1] = static_cast<char>(known->second >> 7);
}

void EntryWriter::finish() {
  for (const auto& [offset, label] : pending_) std::memcpy(&info_.bytes[offset], &offsets_[label], 4);
  info_.close_length(0);
  sections_[DebugSection::abbreviations].bytes += '\0';
}

void EntryWriter::declare(Attribute attribute, Form form) {
  append_uleb128(abbreviation_, attribute);
  abbreviation_ += static_cast<char>(form);
}

void EntryWriter::text(Attribute attribute, std::string_view text) {
  if (text.empty()) return;
  declare(attribute, DW_FORM_string);
  info_.bytes.append(text.substr(0, text.find('\0'))).push_back('\0');
}

void EntryWriter::number(Attribute attribute, uint64_t number) {
  if (number != 0) constant(attribute, number, false);
}

void EntryWriter::constant(Attribute attribute, uint64_t bits, bool is_signed) {
  declare(attribute, is_signed ? DW_FORM_sdata : DW_FORM_udata);
  is_signed ? append_sleb128(info_.bytes, static_cast<int64_t>(bits)) : append_uleb128(info_.bytes, bits);
}

void EntryWriter::flag(Attribute attribute, bool is_set) {
  if (is_set) declare(attribute, DW_FORM_flag_present);
}

void EntryWriter::reference(Attribute attribute, uint32_t label) {
  if (label == 0) return;
  declare(attribute, DW_FORM_ref4);
  pending_.emplace_back(info_.bytes.size(), label);
  info_.bytes.append(4, '\0');
}

void EntryWriter::expression(Attribute attribute, std::string_view bytes) {
  declare(attribute, DW_FORM_exprloc);
  append_uleb128(info_.bytes, bytes.size());
  info_.bytes += bytes;
}

void EntryWriter::address_of(SymbolId symbol) {
  declare(DW_AT_location, DW_FORM_exprloc);
  info_.bytes += {9, DW_OP_addr};
  info_.refer(Target::symbol, symbol);
}

/// Of the section's present end.
void EntryWriter::offset_in(Attribute attribute, DebugSection::Kind section) {
  declare(attribute, DW_FORM_sec_offset);
  info_.refer(Target::section, section, section < sections_.size() ? sections_[section].bytes.size() : 0);
}

void EntryWriter::append_ranges(DebugSection& list, uint32_t function, std::span<const CodeRange> ranges,
                                std::string_view expression) {
  append_raw(list.bytes, ~uint64_t{0});  // A base address follows.
  list.refer(Target::function, function);
  for (const CodeRange& range : ranges) {
    append_raw(list.bytes, std::array<uint64_t, 2>{range.begin, range.end});
    if (expression.empty()) continue;
    append_raw(list.bytes, static_cast<uint16_t>(expression.size()));
    list.bytes += expression;
  }
}

void EntryWriter::code(uint32_t function, std::span<const CodeRange> ranges) {
  if (ranges.size() == 1) {
    declare(DW_AT_low_pc, DW_FORM_addr);
    info_.refer(Target::function, function, ranges[0].begin);
    declare(DW_AT_high_pc, DW_FORM_data4);
    return append_raw(info_.bytes, ranges[0].end - ranges[0].begin);
  }
  offset_in(DW_AT_ranges, DebugSection::ranges);
  append_ranges(sections_[DebugSection::ranges], function, ranges, {});
  sections_[DebugSection::ranges].bytes.append(16, '\0');
}

void EntryWriter::all_code(std::span<const FinishedFunction> functions) {
  declare(DW_AT_low_pc, DW_FORM_addr);
  append_raw(info_.bytes, uint64_t{0});
  offset_in(DW_AT_ranges, DebugSection::ranges);
  for (uint32_t index = 0; index < functions.size(); ++index) {
    const CodeRange whole{0, static_cast<uint32_t>(4 * functions[index].own.code.size())};
    if (whole.end != 0) append_ranges(sections_[DebugSection::ranges], index, {&whole, 1}, {});
  }
  sections_[DebugSection::ranges].bytes.append(16, '\0');
}

void EntryWriter::location_list(uint32_t function, std::span<const CodeRange> ranges, std::string_view expression) {
  offset_in(DW_AT_location, DebugSection::locations);
  append_ranges(sections_[DebugSection::locations], function, ranges, expression);
  sections_[DebugSection::locations].bytes.append(16, '\0');
}

}  // namespace comber::emit

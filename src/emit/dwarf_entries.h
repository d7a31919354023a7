#pragma once

#include <llvm/BinaryFormat/Dwarf.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "emit/dwarf.h"

namespace comber::emit {

/// Writes the entries of one compile unit, and their abbreviations. Each is `begin`, its attributes, and `end`.
class EntryWriter {
 public:
  using Attribute = llvm::dwarf::Attribute;

  /// `labels` is how many entries others may refer to.
  EntryWriter(DebugSections& sections, size_t labels);

  void begin(unsigned tag, bool has_children);
  /// Names the entry that is begun.
  void set_label(uint32_t label) { offsets_[label] = static_cast<uint32_t>(start_); }
  void end();
  void end_children() { info_.bytes += '\0'; }
  void finish();

  // Zero, false and the empty string are left out, as is a reference to label zero.
  void text(Attribute attribute, std::string_view text);
  void number(Attribute attribute, uint64_t number);
  void flag(Attribute attribute, bool is_set);
  void reference(Attribute attribute, uint32_t label);

  void constant(Attribute attribute, uint64_t bits, bool is_signed);
  void expression(Attribute attribute, std::string_view bytes);
  void address_of(SymbolId symbol);
  void offset_in(Attribute attribute, DebugSection::Kind section);
  void code(uint32_t function, std::span<const CodeRange> ranges);
  void all_code(std::span<const FinishedFunction> functions);
  void location_list(uint32_t function, std::span<const CodeRange> ranges, std::string_view expression);

 private:
  void declare(Attribute attribute, llvm::dwarf::Form form);
  static void append_ranges(DebugSection& list, uint32_t function, std::span<const CodeRange> ranges,
                            std::string_view expression);

  DebugSections& sections_;
  DebugSection& info_;
  std::unordered_map<std::string, uint32_t> abbreviations_;
  std::vector<uint32_t> offsets_;                       ///< By label.
  std::vector<std::pair<uint32_t, uint32_t>> pending_;  ///< Where a label's offset is to go.
  std::string abbreviation_;                            ///< Of the entry that is begun.
  size_t start_ = 0;
};

}  // namespace comber::emit

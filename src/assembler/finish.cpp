#include <algorithm>
#include <cstring>

#include "assembler/unit.h"
#include "support/bits.h"

namespace comber::assembler {
namespace {

using object::RelocationType;

class Finisher {
 public:
  explicit Finisher(Unit& unit) : unit_(unit), symbols_(unit.symbols), object_(unit.result.object) {}

  void finish() {
    place_section_names();
    for (const KernelBlock& kernel : unit_.kernels)
      at_position(unit_, kernel.position, [&] { write_descriptor(unit_, kernel); });
    for (const SymbolSize& size : unit_.sizes) {
      at_position(unit_, size.position,
                  [&] { symbols_[size.symbol].size = symbols_.evaluate_constant(size.expression); });
    }
    for (uint32_t section = 0; section < object_.sections.size(); ++section) {
      object_.symbols.push_back({.section = section, .type = object::SymbolType::section});
    }
    indices_.assign(symbols_.size(), none);
    for (SymbolIndex index = 0; index < symbols_.size(); ++index) {
      const Symbol& symbol = symbols_[index];
      const bool internal = symbol.name.starts_with(".L") || symbol.type == object::SymbolType::section;
      if (symbol.is_label() && (symbol.binding_given || !internal)) output_index(index);
      if (symbol.is_variable() && (symbol.binding_given || symbol.type != object::SymbolType::none))
        add_variable(symbol);
    }
    for (const Fixup& fixup : unit_.fixups) at_position(unit_, fixup.position, [&] { apply(fixup); });
    add_line_table();
  }

 private:
  /// A section's name stands for its start, unless a symbol has taken it.
  void place_section_names() {
    for (uint32_t section = 0; section < object_.sections.size(); ++section) {
      Symbol& symbol = symbols_[symbols_.index_of(object_.sections[section].name)];
      if (symbol.is_defined()) continue;
      symbol.section = section;
      symbol.type = object::SymbolType::section;
    }
  }

  uint32_t output_index(SymbolIndex index) {
    if (indices_[index] != none) return indices_[index];
    object::OutputSymbol symbol = symbols_[index];
    if (!symbols_[index].is_label()) {
      if (symbol.name.starts_with(".L")) fail("the label '{}' is never defined", symbol.name);
      if (symbol.binding == object::Binding::local) symbol.binding = object::Binding::global;
    }
    object_.symbols.push_back(std::move(symbol));
    return indices_[index] = object_.symbols.size() - 1;
  }

  /// An exported constant, or an alias of a label.
  void add_variable(const Symbol& symbol) {
    const Value value = symbol.constant ? Value{*symbol.constant} : symbols_.evaluate(symbol.formula);
    if (value.minus != none || (value.plus != none && !symbols_[value.plus].is_label())) {
      fail("'{}' is neither a number nor a place in this file", symbol.name);
    }
    object::OutputSymbol& output = object_.symbols.emplace_back(symbol);
    output.section = value.is_constant() ? object::absolute_section : symbols_[value.plus].section;
    output.offset = value.constant + (value.is_constant() ? 0 : symbols_[value.plus].offset);
  }

  void store(const Fixup& fixup, int64_t value) {
    const unsigned bits = 8 * fixup.bytes;
    if (!fits_signed(value, bits) && static_cast<uint64_t>(value) > low_mask(bits))
      fail("{} does not fit in {} bits", value, bits);
    std::memcpy(&object_.sections[fixup.place.section].bytes[fixup.place.offset], &value, fixup.bytes);
  }

  /// A local label is reached through its section.
  void relocate(const Fixup& fixup, RelocationType type, const Value& value) {
    const Symbol& symbol = symbols_[value.plus];
    const bool through_got = type >= RelocationType::gotpcrel && type <= RelocationType::gotpcrel32_hi;
    const bool local = symbol.is_label() && symbol.binding == object::Binding::local && !through_got;
    object_.sections[fixup.place.section].relocations.push_back(
        {fixup.place.offset, type, local ? symbol.section : output_index(value.plus),
         static_cast<int64_t>(value.constant + (local ? symbol.offset : 0))});
  }

  void apply_branch(const Fixup& fixup, const Value& value) {
    const Symbol& label = symbols_[value.plus];
    if (!label.is_label()) fail("the label '{}' is never defined", label.name);
    if (label.section != fixup.place.section) {
      relocate(fixup, RelocationType::rel16, value);
      return;
    }
    const auto distance = static_cast<int64_t>(label.offset + value.constant - fixup.place.offset - 4);
    if (distance % 4 != 0 || !fits_signed(distance / 4, 16))
      fail("the branch to '{}' is too long or misaligned: {} bytes", label.name, distance);
    store(fixup, distance / 4);
  }

  void apply(const Fixup& fixup) {
    const object::OutputSection& section = object_.sections[fixup.place.section];
    if (section.type == object::SectionType::zeros) fail("section '{}' can hold only zeros", section.name);
    Value value = symbols_.evaluate(fixup.expression);
    if (value.is_constant()) {
      if (value.relocation == RelocationType::abs32_lo) value.constant = static_cast<uint32_t>(value.constant);
      if (value.relocation == RelocationType::abs32_hi) value.constant >>= 32;
      store(fixup, value.constant);
      return;
    }
    const bool from_here = value.minus != none && symbols_[value.minus].section == fixup.place.section;
    if (value.plus == none || (value.minus != none && (!from_here || fixup.kind == Fixup::Kind::branch))) {
      fail("'{}' cannot be subtracted here", symbols_[value.minus].name);
    }
    if (fixup.kind == Fixup::Kind::branch) {
      apply_branch(fixup, value);
      return;
    }
    if (fixup.bytes < 4)
      fail("the address of '{}' does not fit in {} bits", symbols_[value.plus].name, 8 * fixup.bytes);
    if (from_here)
      value.constant = static_cast<int64_t>(value.constant + fixup.place.offset - symbols_[value.minus].offset);
    // As in LLVM's assembler, a plain label in an instruction stands for its distance.
    const bool relative = from_here || fixup.kind == Fixup::Kind::literal;
    RelocationType type = fixup.bytes == 8 ? RelocationType::abs64 : RelocationType::abs32;
    if (relative) type = fixup.bytes == 8 ? RelocationType::rel64 : RelocationType::rel32;
    relocate(fixup, value.relocation != RelocationType::none ? value.relocation : type, value);
  }

  void add_line_table() {
    std::vector<object::LineSequence> sequences;
    std::vector<object::LineFile>& files = unit_.line_files;
    if (files.empty()) return;
    // DWARF 4 has no file 0, so it goes last.
    std::rotate(files.begin(), files.begin() + 1, files.end());
    const auto last = static_cast<uint32_t>(files.size());
    if (files.back().name.empty()) files.pop_back();
    for (uint32_t section = 0; section < unit_.line_rows.size(); ++section) {
      if (unit_.line_rows[section].empty()) continue;
      for (object::LineRow& row : unit_.line_rows[section]) row.file = row.file == 0 ? last : row.file;
      sequences.push_back({section, object_.sections[section].size(), std::move(unit_.line_rows[section])});
    }
    const object::OutputSection table = object::line_section(files, sequences);
    unit_.enter_section(default_section(table.name));
    for (object::Relocation relocation : table.relocations) {
      relocation.offset += symbols_.here.offset;
      unit_.section().relocations.push_back(relocation);
    }
    unit_.append(table.bytes);
  }

  Unit& unit_;
  Symbols& symbols_;
  object::Object& object_;
  std::vector<uint32_t> indices_;  ///< In the object, by SymbolIndex.
};

}  // namespace

void finish(Unit& unit) { Finisher(unit).finish(); }

}  // namespace comber::assembler

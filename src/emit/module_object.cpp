#include <algorithm>
#include <array>
#include <map>

#include "abi/abi.h"
#include "emit/dwarf.h"
#include "emit/layout.h"
#include "emit/module.h"
#include "emit/shaders.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emit {
namespace {

using object::OutputSection;
using object::OutputSymbol;
using object::RelocationType;
using object::SectionFlag;

constexpr uint32_t absent = ~0U;

struct Place {
  uint32_t section = object::undefined_section;
  uint64_t offset = 0;
  uint64_t size = 0;
};

class ObjectBuilder {
 public:
  explicit ObjectBuilder(const FinishedModule& module)
      : module_(module),
        program_(module.program),
        is_hsa_(program_.runtime == Runtime::hsa),
        object_{.target = module.target,
                .version = is_hsa_ ? program_.code_object_version : 0,
                .driver_os = abi::abi_of(program_.runtime).elf_os},
        symbol_indices_(program_.symbols.size(), absent) {}

  object::Object build() {
    place_code();
    for (const SectionHeader& section : variable_sections(program_))
      variables_.push_back(place_variable(program_.variables[variables_.size()], section));
    for (SymbolId id = 0; id < program_.symbols.size(); ++id) {
      if (program_.symbols[id].defined || program_.symbols[id].lds_alignment != 0) symbol_index(id);
    }
    for (size_t index = 0; index < functions_.size(); ++index) {
      relocate_code(index);
      if (const auto& descriptor = module_.functions[index].descriptor) add_descriptor(index, *descriptor);
    }
    for (size_t index = 0; index < variables_.size(); ++index) relocate_variable(index);
    if (is_hsa_) {
      object_.sections.push_back(object::metadata_section(module_metadata(module_)));
    } else {
      for (OutputSection& section : shader_sections(module_)) object_.sections.push_back(std::move(section));
    }
    add_lines();
    return std::move(object_);
  }

 private:
  /// Makes the section, and the symbol for its start, on first use.
  uint32_t section_index(const SectionHeader& header) {
    const auto [entry, is_new] = sections_.try_emplace(header.name, object_.sections.size());
    if (!is_new) return entry->second;
    object_.sections.push_back(
        {.name = std::string(header.name), .type = header.type, .flags = SectionFlag::load | header.flags});
    section_symbols_.push_back(add_symbol({.section = entry->second, .type = object::SymbolType::section}));
    return entry->second;
  }

  uint32_t add_symbol(OutputSymbol symbol) {
    object_.symbols.push_back(std::move(symbol));
    return object_.symbols.size() - 1;
  }

  Place reserve(const SectionHeader& header, uint64_t alignment, uint64_t size) {
    const uint32_t index = section_index(header);
    OutputSection& section = object_.sections[index];
    const uint64_t offset = align_up(section.size(), alignment);
    section.alignment = std::max(section.alignment, alignment);
    if (header.type == object::SectionType::zeros) {
      section.zeros = offset + size;
    } else {
      section.bytes.resize(offset + size);
    }
    return {index, offset, size};
  }

  static void append_words(OutputSection& text, std::span<const uint32_t> words) {
    text.bytes.append(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  }
  static void pad(OutputSection& text, unsigned alignment, uint32_t word) {
    text.alignment = std::max<uint64_t>(text.alignment, alignment);
    while (text.bytes.size() % alignment != 0) append_words(text, {&word, 1});
  }

  void place_code() {
    const uint32_t index = section_index(text_section);
    OutputSection& text = object_.sections[index];
    const EndPadding padding = end_padding(module_);
    size_t room = size_t{4} * padding.dwords + padding.alignment;
    for (const FinishedFunction& function : module_.functions) room += 4 * function.own.code.size() + kernel_alignment;
    text.bytes.reserve(room);
    for (size_t function = 0; function < module_.functions.size(); ++function) {
      const std::vector<uint32_t>& code = module_.functions[function].own.code;
      pad(text, alignment_of(program_.functions[function]), nop_word);
      functions_.push_back({index, text.bytes.size(), 4 * code.size()});
      append_words(text, code);
    }
    code_end_ = text.bytes.size();
    if (code_end_ == 0) return;
    pad(text, padding.alignment, padding.word);
    append_words(text, std::vector<uint32_t>(padding.dwords, padding.word));
  }

  Place place_variable(const Variable& variable, const SectionHeader& section) {
    if (!program_.symbols[variable.symbol].defined) return {};
    const Place place = reserve(section, variable.alignment, variable.size);
    COMBER_ASSERT(variable.bytes.size() <= variable.size);
    if (!variable.bytes.empty())
      std::ranges::copy(variable.bytes, &object_.sections[place.section].bytes[place.offset]);
    return place;
  }

  [[nodiscard]] Place place_of(SymbolId id) const {
    const Symbol& symbol = program_.symbols[id];
    if (symbol.lds_alignment != 0) return {object::lds_section, symbol.lds_alignment, symbol.lds_size};
    if (!symbol.defined) return {};
    return (symbol.kind == Symbol::Kind::function ? functions_ : variables_)[symbol.index];
  }

  uint32_t symbol_index(SymbolId id) {
    if (symbol_indices_[id] != absent) return symbol_indices_[id];
    OutputSymbol symbol = output_symbol(program_, id);
    const Place place = place_of(id);
    symbol.section = place.section;
    symbol.offset = place.offset;
    symbol.size = place.size;
    return symbol_indices_[id] = add_symbol(std::move(symbol));
  }

  /// Code refers to a defined symbol through its section, which no other library can replace.
  void relocate_code(size_t function) {
    for (object::Relocation relocation : module_.functions[function].own.relocations) {
      const Place place = program_.symbols[relocation.symbol].is_in_got() ? Place{} : place_of(relocation.symbol);
      relocation.offset += functions_[function].offset;
      relocation.addend += static_cast<int64_t>(place.offset);
      relocation.symbol = place.section == object::undefined_section ? symbol_index(relocation.symbol)
                                                                     : section_symbols_[place.section];
      object_.sections[functions_[function].section].relocations.push_back(relocation);
    }
  }

  void relocate_variable(size_t variable) {
    const Place& place = variables_[variable];
    for (const Variable::Pointer& pointer : program_.variables[variable].pointers) {
      object::Relocation relocation{place.offset + pointer.offset, RelocationType::abs64, symbol_index(pointer.symbol),
                                    pointer.addend};
      if (const Place target = place_of(pointer.symbol); pointer.is_relative) {
        relocation = {relocation.offset, RelocationType::rel64, section_symbols_[target.section],
                      pointer.addend + static_cast<int64_t>(target.offset)};
      }
      object_.sections[place.section].relocations.push_back(relocation);
    }
  }

  void add_descriptor(size_t function, const object::KernelDescriptor& descriptor) {
    const Place place = reserve(rodata_section, descriptor_alignment, object::descriptor_bytes);
    OutputSection& rodata = object_.sections[place.section];
    std::ranges::copy(object::encode_descriptor(module_.target, descriptor), &rodata.bytes[place.offset]);
    const uint32_t entry = symbol_index(program_.functions[function].symbol);
    rodata.relocations.push_back(
        {place.offset + object::descriptor_entry_field, RelocationType::rel64, entry, object::descriptor_entry_field});

    OutputSymbol& kernel = object_.symbols[entry];
    OutputSymbol symbol{kernel.name + ".kd",        place.section,  place.offset,     place.size,
                        object::SymbolType::object, kernel.binding, kernel.visibility};
    // The descriptor holds a distance to the code, so that must not be replaceable.
    if (kernel.visibility == object::Visibility::normal) kernel.visibility = object::Visibility::protected_;
    add_symbol(std::move(symbol));
  }

  void add_lines() {
    const std::vector<object::LineFile> files = line_files(module_);
    if (files.empty()) return;
    object::LineSequence sequence{.start_symbol = section_symbols_[section_index(text_section)], .size = code_end_};
    for (size_t function = 0; function < functions_.size(); ++function) {
      const auto start = static_cast<uint32_t>(functions_[function].offset);
      const std::vector<LocationMark>& marks = module_.functions[function].own.locations;
      // Line zero says that the code before a function's first location comes from nowhere.
      if (marks.empty() || marks.front().offset != 0) sequence.rows.push_back({.offset = start, .file = 1});
      for (const LocationMark& mark : marks) {
        const SourceLocation& location = program_.locations[mark.location];
        sequence.rows.push_back({start + mark.offset, location.file + 1, location.line, location.column});
      }
    }
    add_debug_sections(object::line_section(files, {&sequence, 1}));
  }

  void add_debug_sections(OutputSection lines) {
    using Target = DebugSection::Reference::Target;
    DebugSections sections = describe_for_debuggers(module_);
    std::array<uint32_t, DebugSection::names.size()> starts{};  // Their symbols.
    const auto add = [&](unsigned kind, OutputSection section) {
      starts[kind] =
          add_symbol({.section = static_cast<uint32_t>(object_.sections.size()), .type = object::SymbolType::section});
      object_.sections.push_back(std::move(section));
    };
    add(DebugSection::lines, std::move(lines));
    for (unsigned kind = 0; kind < sections.size(); ++kind) {
      if (!sections[kind].bytes.empty())
        add(kind, {.name = std::string(DebugSection::names[kind]), .bytes = std::move(sections[kind].bytes)});
    }
    for (unsigned kind = 0; kind < sections.size(); ++kind) {
      for (const auto& [offset, target, index, addend] : sections[kind].references) {
        object::Relocation relocation{offset, RelocationType::abs64, 0, addend};
        if (target == Target::section) {
          relocation.type = RelocationType::abs32;
          relocation.symbol = starts[index];
        } else {
          const Place place = target == Target::function ? functions_[index] : place_of(index);
          relocation.symbol = section_symbols_[place.section];
          relocation.addend += static_cast<int64_t>(place.offset);
        }
        object_.sections[object_.symbols[starts[kind]].section].relocations.push_back(relocation);
      }
    }
  }

  const FinishedModule& module_;
  const Program& program_;
  bool is_hsa_;
  object::Object object_;
  std::map<std::string_view, uint32_t> sections_;
  std::vector<uint32_t> section_symbols_;  ///< By section.
  std::vector<uint32_t> symbol_indices_;   ///< By SymbolId.
  std::vector<Place> functions_;
  std::vector<Place> variables_;
  uint64_t code_end_ = 0;
};

}  // namespace

object::Object build_object(const FinishedModule& module) { return ObjectBuilder(module).build(); }

}  // namespace comber::emit

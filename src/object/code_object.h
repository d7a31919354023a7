#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/target.h"
#include "object/descriptor.h"
#include "object/elf.h"
#include "object/metadata.h"

namespace comber::object {

struct Section {
  std::string_view name;
  SectionType type = SectionType::other;
  SectionFlag flags = SectionFlag::none;
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t alignment = 1;
  std::string_view bytes;               ///< Empty for a section of zeros.
  std::vector<Relocation> relocations;  ///< Of a relocatable object, by offset; they index CodeObject::symbols.

  [[nodiscard]] bool is_code() const { return has_any(flags, SectionFlag::execute); }
  /// An aligned copy of the contents, for the decoder.
  [[nodiscard]] std::vector<uint32_t> dwords() const;
};

struct Segment {
  uint64_t address = 0;
  uint64_t size = 0;  ///< Zeros follow `bytes`.
  std::string_view bytes;
  bool writable = false;
  bool executable = false;
};

struct Symbol {
  std::string_view name;
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t section = undefined_section;
  SymbolType type = SymbolType::none;
  Binding binding = Binding::local;
  Visibility visibility = Visibility::normal;
};

struct Kernel {
  std::string_view name;
  uint64_t descriptor_address = 0;
  uint64_t entry_address = 0;  ///< Inside a code section.
  KernelDescriptor descriptor;
  isa::Target target;  ///< With this kernel's wave size and CU mode.
  std::optional<KernelMetadata> metadata;
};

/// A linked code object or a relocatable one. It points into the bytes that it was read from.
/// The loadable sections of a relocatable object are given distinct addresses, so both kinds read alike.
struct CodeObject {
  isa::Target target;  ///< With the first kernel's wave size.
  unsigned version = 0;
  uint8_t os = 0;  ///< EI_OSABI.
  bool relocatable = false;
  std::vector<Section> sections;  ///< Indexed as in the file.
  std::vector<Segment> segments;  ///< The loadable ones; none in a relocatable object.
  std::vector<Symbol> symbols;    ///< The full table, or the dynamic one if that was stripped.
  std::vector<Symbol> dynamic_symbols;
  std::vector<Relocation> dynamic_relocations;  ///< They index `dynamic_symbols`.
  std::vector<Kernel> kernels;                  ///< By entry address.
  std::string_view metadata_note;               ///< MessagePack.

  [[nodiscard]] const Kernel* find_kernel(std::string_view name) const;
  /// The loadable section that holds an address.
  [[nodiscard]] const Section* section_at(uint64_t address) const;
};

constexpr bool is_elf(std::string_view bytes) { return bytes.starts_with("\177ELF"); }

/// Fails with the cause if the bytes are damaged or are no AMDGPU object; every offset is checked.
CodeObject read_code_object(std::string_view bytes);

/// The memory that a loader would make at `base`, dynamic relocations applied: address A is byte A of the result.
/// A relocatable object must go through `link` first. Fails on an undefined symbol.
std::string load_image(const CodeObject& code, uint64_t base);

/// The linked code object that a relocatable one makes by itself.
std::string link(const CodeObject& relocatable);

}  // namespace comber::object

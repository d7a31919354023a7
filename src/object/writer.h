#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/target.h"
#include "object/elf.h"

namespace comber::object {

struct OutputSection {
  std::string name;
  SectionType type = SectionType::bits;
  SectionFlag flags = SectionFlag::none;
  uint64_t alignment = 1;
  std::string bytes;
  uint64_t zeros = 0;                   ///< The size of a section of zeros.
  std::vector<Relocation> relocations;  ///< They index Object::symbols.

  [[nodiscard]] uint64_t size() const { return type == SectionType::zeros ? zeros : bytes.size(); }
};

struct OutputSymbol {
  std::string name;
  uint32_t section = undefined_section;
  uint64_t offset = 0;
  uint64_t size = 0;
  SymbolType type = SymbolType::none;
  Binding binding = Binding::local;
  Visibility visibility = Visibility::normal;
};

/// What the compiler or the assembler made, before it is laid out as a file.
struct Object {
  isa::Target target;
  unsigned version = 6;   ///< Of the code object format; zero outside HSA.
  uint8_t driver_os = 0;  ///< EI_OSABI outside HSA, where addends lie in the places that they are for.
  std::vector<OutputSection> sections;
  std::vector<OutputSymbol> symbols;
};

/// A `.note` section that holds MessagePack metadata.
OutputSection metadata_section(std::string_view messagepack);

std::string write_relocatable(const Object& object);

/// Links the object by itself, into what `ld.lld -shared` would accept as its own work: read-only, code and data
/// segments, dynamic symbols with both hash tables, and dynamic relocations. Only data may stay undefined.
std::string write_linked(Object object);

}  // namespace comber::object

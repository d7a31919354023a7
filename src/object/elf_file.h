#pragma once

#include <elf.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "object/writer.h"

/// The parts of an ELF file that relocatable and linked objects share.
namespace comber::object {

template <typename T>
void append_raw(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

class StringTable {
 public:
  uint32_t add(std::string_view text);
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_ = std::string(1, '\0');
};

/// Where each section of an Object went.
struct SectionPlace {
  uint16_t index = 0;
  uint64_t address = 0;
};

Elf64_Sym symbol_entry(const OutputSymbol& symbol, std::span<const SectionPlace> places, StringTable& names);

/// Collects sections in file order. Their contents must outlive it.
class ElfFile {
 public:
  ElfFile(const Object& object, unsigned segment_count);

  /// Places a section after the last one, and returns its index.
  uint16_t add(std::string_view name, Elf64_Shdr header, std::string_view contents);
  uint16_t add(const OutputSection& section);
  Elf64_Shdr& header(uint16_t index) { return headers_[index]; }
  /// Adds .symtab and .strtab, and gives the new index of each symbol.
  uint16_t add_symbol_table(std::span<const SectionPlace> places, std::vector<uint32_t>& symbol_indices);

  std::string finish(uint16_t type, std::span<const Elf64_Phdr> segments);

 private:
  const Object& object_;
  uint64_t end_;
  std::vector<Elf64_Shdr> headers_;
  std::vector<std::string_view> contents_;
  StringTable section_names_;
  StringTable symbol_names_;
  std::string symbols_;
};

}  // namespace comber::object

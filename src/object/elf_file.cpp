#include "object/elf_file.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "support/bits.h"
#include "support/error.h"

namespace comber::object {
namespace {

OutputSection with_addends_in_place(OutputSection section) {
  for (const Relocation& relocation : section.relocations)
    std::memcpy(&section.bytes[relocation.offset], &relocation.addend, relocation_bytes(relocation.type));
  return section;
}

}  // namespace

uint32_t StringTable::add(std::string_view text) {
  if (text.empty()) return 0;
  const auto offset = static_cast<uint32_t>(bytes_.size());
  bytes_.append(text).push_back('\0');
  return offset;
}

Elf64_Sym symbol_entry(const OutputSymbol& symbol, std::span<const SectionPlace> places, StringTable& names) {
  SectionPlace place{.index = static_cast<uint16_t>(symbol.section == absolute_section ? SHN_ABS : SHN_UNDEF)};
  if (symbol.section == lds_section) place.index = lds_section_index;
  if (symbol.section < places.size()) place = places[symbol.section];
  return {
      .st_name = names.add(symbol.name),
      .st_info = static_cast<uint8_t>(static_cast<unsigned>(symbol.binding) << 4 | static_cast<unsigned>(symbol.type)),
      .st_other = static_cast<uint8_t>(symbol.visibility),
      .st_shndx = place.index,
      .st_value = place.address + symbol.offset,
      .st_size = symbol.size};
}

ElfFile::ElfFile(const Object& object, unsigned segment_count)
    : object_(object), end_(sizeof(Elf64_Ehdr) + segment_count * sizeof(Elf64_Phdr)), headers_(1), contents_(1) {}

uint16_t ElfFile::add(std::string_view name, Elf64_Shdr header, std::string_view contents) {
  if (headers_.size() >= SHN_LORESERVE - 1) fail("the object has more than {} sections", SHN_LORESERVE - 1);
  header.sh_name = section_names_.add(name);
  header.sh_addralign = std::max<uint64_t>(header.sh_addralign, 1);
  header.sh_offset = align_up(end_, header.sh_addralign);
  if (header.sh_type != SHT_NOBITS) {
    header.sh_size = contents.size();
    end_ = header.sh_offset + contents.size();
  }
  headers_.push_back(header);
  contents_.push_back(contents);
  return static_cast<uint16_t>(headers_.size() - 1);
}

uint16_t ElfFile::add(const OutputSection& section) {
  return add(section.name,
             {.sh_type = static_cast<uint32_t>(section.type),
              .sh_flags = to_bits(section.flags),
              .sh_size = section.zeros,
              .sh_addralign = section.alignment},
             section.bytes);
}

uint16_t ElfFile::add_symbol_table(std::span<const SectionPlace> places, std::vector<uint32_t>& symbol_indices) {
  symbol_indices.resize(object_.symbols.size());
  append_raw(symbols_, Elf64_Sym{});
  uint32_t count = 1;
  uint32_t first_global = 0;
  for (const bool locals : {true, false}) {
    first_global = count;
    for (size_t index = 0; index < object_.symbols.size(); ++index) {
      if ((object_.symbols[index].binding == Binding::local) != locals) continue;
      append_raw(symbols_, symbol_entry(object_.symbols[index], places, symbol_names_));
      symbol_indices[index] = count++;
    }
  }
  const uint16_t names = add(".strtab", {.sh_type = SHT_STRTAB}, symbol_names_.bytes());
  return add(".symtab",
             {.sh_type = SHT_SYMTAB,
              .sh_link = names,
              .sh_info = first_global,
              .sh_addralign = 8,
              .sh_entsize = sizeof(Elf64_Sym)},
             symbols_);
}

std::string ElfFile::finish(uint16_t type, std::span<const Elf64_Phdr> segments) {
  const uint16_t names = add(".shstrtab", {.sh_type = SHT_STRTAB}, {});
  contents_[names] = section_names_.bytes();
  headers_[names].sh_size = contents_[names].size();

  const bool hsa = object_.version != 0;
  const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT,
                                      hsa ? hsa_os_abi : object_.driver_os,
                                      static_cast<uint8_t>(hsa ? object_.version - abi_version_bias : 0)},
                          .e_type = type,
                          .e_machine = amdgpu_machine,
                          .e_version = EV_CURRENT,
                          .e_phoff = segments.empty() ? 0 : sizeof(Elf64_Ehdr),
                          .e_shoff = align_up(end_ + contents_[names].size(), 8),
                          .e_flags = elf_flags(object_.target),
                          .e_ehsize = sizeof(Elf64_Ehdr),
                          .e_phentsize = static_cast<uint16_t>(segments.empty() ? 0 : sizeof(Elf64_Phdr)),
                          .e_phnum = static_cast<uint16_t>(segments.size()),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = static_cast<uint16_t>(headers_.size()),
                          .e_shstrndx = names};

  std::string bytes;
  bytes.reserve(header.e_shoff + headers_.size() * sizeof(Elf64_Shdr));
  append_raw(bytes, header);
  for (const Elf64_Phdr& segment : segments) append_raw(bytes, segment);
  for (size_t index = 1; index < headers_.size(); ++index) {
    if (headers_[index].sh_type == SHT_NOBITS) continue;
    bytes.resize(headers_[index].sh_offset);
    bytes += contents_[index];
  }
  bytes.resize(header.e_shoff);
  for (const Elf64_Shdr& section : headers_) append_raw(bytes, section);
  return bytes;
}

OutputSection metadata_section(std::string_view messagepack) {
  OutputSection note{.name = ".note", .type = SectionType::note, .flags = SectionFlag::load, .alignment = 4};
  note.bytes.reserve(sizeof(Elf64_Nhdr) + align_up(metadata_note_name.size(), 4) + align_up(messagepack.size(), 4));
  append_raw(note.bytes, Elf64_Nhdr{.n_namesz = metadata_note_name.size(),
                                    .n_descsz = static_cast<uint32_t>(messagepack.size()),
                                    .n_type = metadata_note_type});
  for (const std::string_view part : {metadata_note_name, messagepack}) {
    note.bytes += part;
    note.bytes.resize(align_up(note.bytes.size(), 4));
  }
  return note;
}

std::string write_relocatable(const Object& object) {
  ElfFile file(object, 0);
  std::vector<SectionPlace> places;
  places.reserve(object.sections.size());
  const bool has_addends = object.version != 0;
  std::deque<OutputSection> filled;
  for (const OutputSection& section : object.sections) {
    const bool is_ready = has_addends || section.relocations.empty();
    places.push_back({.index = file.add(is_ready ? section : filled.emplace_back(with_addends_in_place(section)))});
  }
  std::vector<uint32_t> symbol_indices;
  const uint16_t symbols = file.add_symbol_table(places, symbol_indices);

  std::vector<std::string> tables(object.sections.size());
  for (size_t index = 0; index < object.sections.size(); ++index) {
    const OutputSection& section = object.sections[index];
    if (section.relocations.empty()) continue;
    for (const Relocation& relocation : section.relocations) {
      const uint64_t info = ELF64_R_INFO(symbol_indices[relocation.symbol], static_cast<unsigned>(relocation.type));
      has_addends ? append_raw(tables[index], Elf64_Rela{relocation.offset, info, relocation.addend})
                  : append_raw(tables[index], Elf64_Rel{relocation.offset, info});
    }
    file.add((has_addends ? ".rela" : ".rel") + section.name,
             {.sh_type = has_addends ? uint32_t{SHT_RELA} : uint32_t{SHT_REL},
              .sh_flags = SHF_INFO_LINK,
              .sh_link = symbols,
              .sh_info = places[index].index,
              .sh_addralign = 8,
              .sh_entsize = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)},
             tables[index]);
  }
  return file.finish(ET_REL, {});
}

}  // namespace comber::object

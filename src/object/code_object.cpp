#include "object/code_object.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "isa/features.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::object {
namespace {

constexpr uint64_t largest_image = uint64_t{4} << 30;

[[noreturn]] void damaged(std::string_view cause) { fail("the code object is damaged: {}", cause); }

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) damaged("it is cut short, or an offset is out of range");
  return bytes.substr(offset, size);
}

template <typename T>
T read_at(std::string_view bytes, uint64_t offset) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

template <typename T>
std::vector<T> read_table(std::string_view bytes) {
  std::vector<T> table(bytes.size() / sizeof(T));
  if (!table.empty()) std::memcpy(table.data(), bytes.data(), table.size() * sizeof(T));
  return table;
}

std::string_view string_at(std::string_view table, uint64_t offset) {
  const size_t end = table.find('\0', offset);
  if (end == std::string_view::npos) damaged("a name is outside its string table");
  return table.substr(offset, end - offset);
}

void require_loadable(uint64_t address, uint64_t size) {
  if (address > largest_image || size > largest_image - address) fail("the code object is larger than 4 GiB");
}

class ElfReader {
 public:
  explicit ElfReader(std::string_view bytes) : bytes_(bytes) {}

  CodeObject read() {
    read_header();
    read_sections();
    read_segments();
    for (size_t index = 0; index < headers_.size(); ++index) {
      if (headers_[index].sh_type == SHT_SYMTAB) code_.symbols = read_symbols(index);
      if (headers_[index].sh_type == SHT_DYNSYM) code_.dynamic_symbols = read_symbols(index);
      if (headers_[index].sh_type == SHT_NOTE) read_notes(code_.sections[index].bytes);
    }
    if (code_.symbols.empty()) code_.symbols = code_.dynamic_symbols;
    for (size_t index = 0; index < headers_.size(); ++index) {
      if (headers_[index].sh_type == SHT_RELA) read_relocations(index);
      if (headers_[index].sh_type == SHT_REL && code_.relocatable) read_relocations_in_place(index);
    }
    read_kernels();
    return std::move(code_);
  }

 private:
  void read_header() {
    if (!is_elf(bytes_)) fail("not a code object: the file is not in the ELF format");
    header_ = read_at<Elf64_Ehdr>(bytes_, 0);
    if (header_.e_machine != amdgpu_machine || header_.e_ident[EI_CLASS] != ELFCLASS64) {
      fail("not a code object: this ELF file is not for an AMD GPU; `comber extract` finds those inside a HIP program");
    }
    if (header_.e_type != ET_REL && header_.e_type != ET_DYN) damaged("it is neither relocatable nor loadable");
    code_.relocatable = header_.e_type == ET_REL;
    const bool hsa = header_.e_ident[EI_OSABI] == hsa_os_abi;
    code_.os = header_.e_ident[EI_OSABI];
    code_.version = hsa ? header_.e_ident[EI_ABIVERSION] + abi_version_bias : 0;
    if (hsa && code_.version < 3) fail("code object version {} is not supported; versions 3 to 6 are", code_.version);
    code_.target = target_from_elf_flags(header_.e_flags, code_.version);
  }

  Section& section(uint64_t index) {
    if (index >= code_.sections.size()) damaged("a section's number is out of range");
    return code_.sections[index];
  }

  void read_sections() {
    headers_ = read_table<Elf64_Shdr>(slice(bytes_, header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr)));
    uint64_t next_address = 0;
    for (const Elf64_Shdr& header : headers_) {
      Section section{.type = static_cast<SectionType>(header.sh_type <= SHT_FINI_ARRAY ? header.sh_type : 0),
                      .flags = static_cast<SectionFlag>(header.sh_flags & (SHF_WRITE | SHF_ALLOC | SHF_EXECINSTR)),
                      .address = header.sh_addr,
                      .size = header.sh_size,
                      .alignment = std::max<uint64_t>(header.sh_addralign, 1)};
      if (!std::has_single_bit(section.alignment) || section.alignment > 1 << 30) damaged("an alignment is invalid");
      if (header.sh_type != SHT_NOBITS) section.bytes = slice(bytes_, header.sh_offset, header.sh_size);
      if (has_any(section.flags, SectionFlag::load)) {
        if (code_.relocatable) section.address = align_up(next_address, section.alignment);
        require_loadable(section.address, section.size);
        next_address = section.address + section.size;
      }
      code_.sections.push_back(std::move(section));
    }
    const std::string_view names = section(header_.e_shstrndx).bytes;
    for (size_t index = 0; index < headers_.size(); ++index) {
      code_.sections[index].name = string_at(names, headers_[index].sh_name);
    }
  }

  void read_segments() {
    for (const auto& header :
         read_table<Elf64_Phdr>(slice(bytes_, header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr)))) {
      if (header.p_type != PT_LOAD) continue;
      require_loadable(header.p_vaddr, header.p_memsz);
      if (header.p_filesz > header.p_memsz) damaged("a segment's contents are larger than the segment");
      code_.segments.push_back({.address = header.p_vaddr,
                                .size = header.p_memsz,
                                .bytes = slice(bytes_, header.p_offset, header.p_filesz),
                                .writable = (header.p_flags & PF_W) != 0,
                                .executable = (header.p_flags & PF_X) != 0});
    }
  }

  std::vector<Symbol> read_symbols(size_t index) {
    const std::string_view names = section(headers_[index].sh_link).bytes;
    std::vector<Symbol> symbols;
    for (const auto& entry : read_table<Elf64_Sym>(code_.sections[index].bytes)) {
      Symbol symbol{.name = string_at(names, entry.st_name),
                    .address = entry.st_value,
                    .size = entry.st_size,
                    .section = entry.st_shndx == SHN_ABS ? absolute_section : undefined_section,
                    .type = static_cast<SymbolType>(ELF64_ST_TYPE(entry.st_info)),
                    .binding = static_cast<Binding>(ELF64_ST_BIND(entry.st_info)),
                    .visibility = static_cast<Visibility>(ELF64_ST_VISIBILITY(entry.st_other))};
      if (entry.st_shndx == lds_section_index) symbol.section = lds_section;
      if (entry.st_shndx != SHN_UNDEF && entry.st_shndx < SHN_LORESERVE) {
        const Section& home = section(entry.st_shndx);
        symbol.section = entry.st_shndx;
        if (code_.relocatable) symbol.address += home.address;
      }
      symbols.push_back(symbol);
    }
    return symbols;
  }

  void read_notes(std::string_view notes) {
    for (uint64_t offset = 0; offset + sizeof(Elf64_Nhdr) <= notes.size();) {
      const auto header = read_at<Elf64_Nhdr>(notes, offset);
      const std::string_view name = slice(notes, offset + sizeof header, header.n_namesz);
      offset += sizeof header + align_up<uint64_t>(header.n_namesz, 4);
      const std::string_view contents = slice(notes, offset, header.n_descsz);
      offset += align_up<uint64_t>(header.n_descsz, 4);
      if (name != metadata_note_name || header.n_type != metadata_note_type) continue;
      // Linking several objects leaves a note for each.
      if (code_.metadata_note.empty()) code_.metadata_note = contents;
      if (code_.version == 0) continue;
      for (KernelMetadata& kernel : read_metadata(contents).kernels)
        metadata_.emplace(kernel.symbol, std::move(kernel));
    }
  }

  void read_relocations(size_t index) {
    const bool dynamic = !code_.relocatable;
    if (dynamic && !has_any(code_.sections[index].flags, SectionFlag::load)) return;
    auto& relocations = dynamic ? code_.dynamic_relocations : section(headers_[index].sh_info).relocations;
    for (const auto& entry : read_table<Elf64_Rela>(code_.sections[index].bytes)) {
      const uint32_t symbol = ELF64_R_SYM(entry.r_info);
      if (symbol >= (dynamic ? code_.dynamic_symbols : code_.symbols).size()) damaged("a relocation has no symbol");
      relocations.push_back({entry.r_offset, static_cast<RelocationType>(entry.r_info & 0xff), symbol, entry.r_addend});
    }
    std::ranges::stable_sort(relocations, {}, &Relocation::offset);
  }

  /// Outside HSA an addend lies in the place that it is for.
  void read_relocations_in_place(size_t index) {
    Section& home = section(headers_[index].sh_info);
    for (const auto& entry : read_table<Elf64_Rel>(code_.sections[index].bytes)) {
      const uint32_t symbol = ELF64_R_SYM(entry.r_info);
      if (symbol >= code_.symbols.size()) damaged("a relocation has no symbol");
      const auto type = static_cast<RelocationType>(entry.r_info & 0xff);
      const unsigned bytes = relocation_bytes(type);
      if (bytes == 0) continue;
      uint64_t addend = 0;
      std::memcpy(&addend, slice(home.bytes, entry.r_offset, bytes).data(), bytes);
      home.relocations.push_back({entry.r_offset, type, symbol, sign_extend(addend, 8 * bytes)});
    }
    std::ranges::stable_sort(home.relocations, {}, &Relocation::offset);
  }

  /// In a relocatable object, a relocation holds the distance from a descriptor to its code.
  int64_t entry_offset(const Section& home, uint64_t offset, int64_t stored) const {
    const uint64_t field = offset + descriptor_entry_field;
    const auto found = std::ranges::lower_bound(home.relocations, field, {}, &Relocation::offset);
    if (found == home.relocations.end() || found->offset != field) return stored;
    return static_cast<int64_t>(code_.symbols[found->symbol].address + found->addend - home.address - field);
  }

  Kernel read_kernel(const Symbol& symbol) {
    const Section& home = code_.sections[symbol.section];
    const uint64_t offset = symbol.address - home.address;
    const std::span<const char, descriptor_bytes> bytes(slice(home.bytes, offset, descriptor_bytes));
    Kernel kernel{.name = symbol.name.substr(0, symbol.name.size() - 3),
                  .descriptor_address = symbol.address,
                  .descriptor = decode_descriptor(code_.target, bytes),
                  .target = code_.target};
    kernel.descriptor.entry_offset = entry_offset(home, offset, kernel.descriptor.entry_offset);
    kernel.entry_address = symbol.address + kernel.descriptor.entry_offset;
    const Section* code = code_.section_at(kernel.entry_address);
    if (code == nullptr || !code->is_code() || kernel.entry_address % 4 != 0) {
      fail("the descriptor of kernel '{}' does not point at code", kernel.name);
    }
    if (kernel.target.has(isa::Feature::wave32) && kernel.target.has(isa::Feature::wave64)) {
      kernel.target.wave_size = kernel.descriptor.wavefront_size32 != 0 ? 32 : 64;
    }
    kernel.target.tg_split = kernel.descriptor.tg_split != 0;
    if (kernel.target.has(isa::Feature::wgp)) kernel.target.cu_mode = kernel.descriptor.workgroup_processor_mode == 0;
    if (const auto found = metadata_.find(symbol.name); found != metadata_.end()) kernel.metadata = found->second;
    return kernel;
  }

  void read_kernels() {
    for (const Symbol& symbol : code_.symbols) {
      if (symbol.type == SymbolType::object && symbol.name.ends_with(".kd") && symbol.section < code_.sections.size()) {
        code_.kernels.push_back(read_kernel(symbol));
      }
    }
    std::ranges::stable_sort(code_.kernels, {}, &Kernel::entry_address);
    if (!code_.kernels.empty()) code_.target = code_.kernels.front().target;
  }

  std::string_view bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> headers_;
  std::unordered_map<std::string_view, KernelMetadata> metadata_;
  CodeObject code_;
};

uint64_t loaded_address(const Symbol& symbol, uint64_t base) {
  if (symbol.section == absolute_section) return symbol.address;
  if (symbol.section != undefined_section) return base + symbol.address;
  if (symbol.binding != Binding::weak) fail("the code object needs the undefined symbol '{}'", symbol.name);
  return 0;
}

}  // namespace

std::vector<uint32_t> Section::dwords() const { return read_table<uint32_t>(bytes); }

const Kernel* CodeObject::find_kernel(std::string_view name) const {
  const auto found = std::ranges::find(kernels, name, &Kernel::name);
  return found == kernels.end() ? nullptr : &*found;
}

const Section* CodeObject::section_at(uint64_t address) const {
  const auto found = std::ranges::find_if(sections, [&](const Section& section) {
    return has_any(section.flags, SectionFlag::load) && address - section.address < section.size;
  });
  return found == sections.end() ? nullptr : &*found;
}

CodeObject read_code_object(std::string_view bytes) { return ElfReader(bytes).read(); }

std::string load_image(const CodeObject& code, uint64_t base) {
  COMBER_ASSERT(!code.relocatable);
  uint64_t size = 0;
  for (const Segment& segment : code.segments) size = std::max(size, segment.address + segment.size);
  std::string image(size, '\0');
  for (const Segment& segment : code.segments) std::ranges::copy(segment.bytes, image.data() + segment.address);

  for (const Relocation& relocation : code.dynamic_relocations) {
    if (relocation.type == RelocationType::none) continue;
    const bool relative = relocation.type == RelocationType::relative64;
    uint64_t value =
        (relative ? base : loaded_address(code.dynamic_symbols[relocation.symbol], base)) + relocation.addend;
    size_t width = 4;
    switch (relocation.type) {
      case RelocationType::relative64:
      case RelocationType::abs64: width = 8; break;
      case RelocationType::abs32_hi: value >>= 32; break;
      case RelocationType::abs32_lo:
      case RelocationType::abs32: break;
      default: fail("a loader cannot apply a relocation of type {}", static_cast<unsigned>(relocation.type));
    }
    slice(image, relocation.offset, width);
    std::memcpy(&image[relocation.offset], &value, width);
  }
  return image;
}

}  // namespace comber::object

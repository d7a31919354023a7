#include <algorithm>
#include <array>
#include <cstring>

#include "object/code_object.h"
#include "object/elf_file.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::object {
namespace {

constexpr uint64_t page_bytes = 4096;
constexpr uint32_t no_slot = ~0U;

/// Loadable segments, in file order.
enum class Part : uint8_t { read_only, code, data, unloaded };

Part part_of(const OutputSection& section) {
  if (!has_any(section.flags, SectionFlag::load)) return Part::unloaded;
  if (has_any(section.flags, SectionFlag::write) || section.type == SectionType::zeros) return Part::data;
  return has_any(section.flags, SectionFlag::execute) ? Part::code : Part::read_only;
}

bool uses_got(RelocationType type) {
  return type == RelocationType::gotpcrel || type == RelocationType::gotpcrel32_lo ||
         type == RelocationType::gotpcrel32_hi;
}

uint32_t sysv_hash(std::string_view name) {
  uint32_t hash = 0;
  for (const unsigned char letter : name) {
    hash = (hash << 4) + letter;
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  return hash;
}

uint32_t gnu_hash(std::string_view name) {
  uint32_t hash = 5381;
  for (const unsigned char letter : name) hash = hash * 33 + letter;
  return hash;
}

class Linker {
 public:
  explicit Linker(Object& object) : object_(object), places_(object.sections.size()) {}

  std::string link() {
    define_section_bounds();
    build_got();
    choose_dynamic_symbols();
    build_hash_tables();
    for (const OutputSection& section : object_.sections) {
      for (const Relocation& relocation : section.relocations) dynamic_count_ += needs_loader(section, relocation);
    }

    // These three are filled once addresses are known; reserving keeps the file's views of them valid.
    dynamic_symbols_.resize((exported_.size() + 1) * sizeof(Elf64_Sym));
    dynamic_relocations_.resize(dynamic_count_ * sizeof(Elf64_Rela));
    dynamic_.resize(dynamic_entries * sizeof(Elf64_Dyn));
    const auto notes = std::ranges::count_if(object_.sections, is_loaded_note);
    ElfFile file(object_, fixed_segments + notes);
    lay_out(file);
    fill_dynamic_symbols();
    dynamic_relocations_.clear();
    for (size_t index = 0; index < object_.sections.size(); ++index) {
      for (const Relocation& relocation : object_.sections[index].relocations) apply(index, relocation);
    }
    fill_dynamic_section(file);
    std::vector<uint32_t> symbol_indices;
    file.add_symbol_table(places_, symbol_indices);
    return file.finish(ET_DYN, segments(file, fixed_segments + notes));
  }

 private:
  static constexpr unsigned fixed_segments = 6;
  static constexpr unsigned dynamic_entries = 10;

  static bool is_loaded_note(const OutputSection& section) {
    return section.type == SectionType::note && part_of(section) == Part::read_only;
  }

  /// An undefined `__start_NAME` or `__stop_NAME` is that end of the section NAME.
  void define_section_bounds() {
    for (OutputSymbol& symbol : object_.symbols) {
      const bool is_stop = symbol.name.starts_with("__stop_");
      if (symbol.section != undefined_section || (!is_stop && !symbol.name.starts_with("__start_"))) continue;
      const std::string_view name = std::string_view(symbol.name).substr(symbol.name.find('_', 2) + 1);
      const auto section = std::ranges::find(object_.sections, name, &OutputSection::name);
      if (section == object_.sections.end()) continue;
      symbol.section = section - object_.sections.begin();
      symbol.offset = is_stop ? section->size() : 0;
      if (symbol.visibility == Visibility::normal) symbol.visibility = Visibility::protected_;
    }
  }

  /// Gives each symbol that is reached through the global offset table a slot, and aims those relocations at it.
  void build_got() {
    OutputSection got{.name = ".got", .flags = SectionFlag::load | SectionFlag::write, .alignment = 8};
    got_slots_.assign(object_.symbols.size(), no_slot);
    for (const OutputSection& section : object_.sections) {
      for (const Relocation& relocation : section.relocations) {
        if (!uses_got(relocation.type) || got_slots_[relocation.symbol] != no_slot) continue;
        got_slots_[relocation.symbol] = got.bytes.size();
        got.relocations.push_back({got.bytes.size(), RelocationType::abs64, relocation.symbol, 0});
        got.bytes.append(8, '\0');
      }
    }
    if (got.bytes.empty()) return;
    object_.sections.push_back(std::move(got));
    places_.emplace_back();
  }

  /// The GNU hash table wants undefined symbols first, and the rest grouped by bucket.
  void choose_dynamic_symbols() {
    hashes_.resize(object_.symbols.size());
    for (uint32_t index = 0; index < object_.symbols.size(); ++index) {
      OutputSymbol& symbol = object_.symbols[index];
      const bool hidden = symbol.visibility == Visibility::hidden || symbol.visibility == Visibility::internal;
      if (hidden && symbol.section != undefined_section) symbol.binding = Binding::local;
      if (symbol.binding == Binding::local) continue;
      exported_.push_back(index);
      hashes_[index] = gnu_hash(symbol.name);
      undefined_count_ += symbol.section == undefined_section;
    }
    bucket_count_ = std::max<uint32_t>((exported_.size() - undefined_count_) / 4, 1);
    std::ranges::stable_sort(exported_, {}, [&](uint32_t index) {
      return object_.symbols[index].section == undefined_section ? 0 : 1 + hashes_[index] % bucket_count_;
    });
    dynamic_indices_.resize(object_.symbols.size());
    for (uint32_t position = 0; position < exported_.size(); ++position) {
      dynamic_indices_[exported_[position]] = position + 1;
      dynamic_names_.add(object_.symbols[exported_[position]].name);
    }
  }

  void build_hash_tables() {
    const auto count = static_cast<uint32_t>(exported_.size() + 1);
    sysv_table_.assign(2 + 2 * size_t{count}, 0);
    sysv_table_[0] = sysv_table_[1] = count;
    for (uint32_t index = 1; index < count; ++index) {
      uint32_t& bucket = sysv_table_[2 + sysv_hash(object_.symbols[exported_[index - 1]].name) % count];
      sysv_table_[2 + count + index] = std::exchange(bucket, index);
    }

    // A Bloom filter of all ones rules nothing out.
    constexpr unsigned header_words = 6;
    gnu_table_ = {bucket_count_, undefined_count_ + 1, 1, 26, ~0U, ~0U};
    gnu_table_.resize(header_words + bucket_count_);
    for (uint32_t index = undefined_count_ + 1; index < count; ++index) {
      const uint32_t hash = hashes_[exported_[index - 1]];
      const uint32_t bucket = hash % bucket_count_;
      if (gnu_table_[header_words + bucket] == 0) gnu_table_[header_words + bucket] = index;
      const bool last = index + 1 == count || hashes_[exported_[index]] % bucket_count_ != bucket;
      gnu_table_.push_back(last ? hash | 1 : hash & ~1U);
    }
  }

  [[nodiscard]] bool needs_loader(const OutputSection& section, const Relocation& relocation) const {
    const bool absolute = relocation.type == RelocationType::abs64 || relocation.type == RelocationType::abs32 ||
                          relocation.type == RelocationType::abs32_lo || relocation.type == RelocationType::abs32_hi;
    return absolute && part_of(section) != Part::unloaded &&
           object_.symbols[relocation.symbol].section != absolute_section;
  }

  static std::string_view as_bytes(const std::vector<uint32_t>& words) {
    return {reinterpret_cast<const char*>(words.data()), words.size() * 4};
  }

  void add_dynamic_tables(ElfFile& file) {
    const auto add = [&](std::string_view name, Elf64_Shdr header, std::string_view contents) {
      header.sh_flags = SHF_ALLOC;
      return give_address(file, file.add(name, header, contents), Part::read_only);
    };
    dynstr_ = add(".dynstr", {.sh_type = SHT_STRTAB}, dynamic_names_.bytes());
    dynsym_ = add(
        ".dynsym",
        {.sh_type = SHT_DYNSYM, .sh_link = dynstr_, .sh_info = 1, .sh_addralign = 8, .sh_entsize = sizeof(Elf64_Sym)},
        dynamic_symbols_);
    gnu_hash_ =
        add(".gnu.hash", {.sh_type = SHT_GNU_HASH, .sh_link = dynsym_, .sh_addralign = 8}, as_bytes(gnu_table_));
    hash_ = add(".hash", {.sh_type = SHT_HASH, .sh_link = dynsym_, .sh_addralign = 4, .sh_entsize = 4},
                as_bytes(sysv_table_));
    if (dynamic_count_ == 0) return;
    rela_ =
        add(".rela.dyn", {.sh_type = SHT_RELA, .sh_link = dynsym_, .sh_addralign = 8, .sh_entsize = sizeof(Elf64_Rela)},
            dynamic_relocations_);
  }

  /// A segment's addresses are its file offsets, moved by whole pages so that it shares none with the one before.
  uint16_t give_address(ElfFile& file, uint16_t index, Part part) {
    if (part == Part::unloaded) return index;
    Elf64_Shdr& header = file.header(index);
    Elf64_Phdr& segment = loads_[static_cast<unsigned>(part)];
    if (segment.p_type == PT_NULL) {
      const bool first = part == Part::read_only;
      segment.p_type = PT_LOAD;
      segment.p_align = page_;
      segment.p_offset = first ? 0 : header.sh_offset;
      segment.p_vaddr = segment.p_paddr = first ? 0 : align_up(end_address_, page_) + header.sh_offset % page_;
    }
    if (header.sh_type == SHT_NOBITS) {
      header.sh_addr = align_up(end_address_, header.sh_addralign);
    } else {
      header.sh_addr = segment.p_vaddr + header.sh_offset - segment.p_offset;
      segment.p_filesz = header.sh_offset + header.sh_size - segment.p_offset;
    }
    end_address_ = header.sh_addr + header.sh_size;
    segment.p_memsz = end_address_ - segment.p_vaddr;
    return index;
  }

  template <typename Wanted>
  void add_sections(ElfFile& file, Part part, Wanted wanted) {
    for (size_t index = 0; index < object_.sections.size(); ++index) {
      const OutputSection& section = object_.sections[index];
      if (part_of(section) != part || !wanted(section)) continue;
      const uint16_t placed = give_address(file, file.add(section), part);
      places_[index] = {placed, file.header(placed).sh_addr};
    }
  }

  void lay_out(ElfFile& file) {
    for (const OutputSection& section : object_.sections) page_ = std::max(page_, section.alignment);
    const auto any = [](const OutputSection&) { return true; };
    add_sections(file, Part::read_only, is_loaded_note);
    add_dynamic_tables(file);
    add_sections(file, Part::read_only, [](const OutputSection& section) { return !is_loaded_note(section); });
    add_sections(file, Part::code, any);
    const Elf64_Shdr dynamic{.sh_type = SHT_DYNAMIC,
                             .sh_flags = SHF_ALLOC | SHF_WRITE,
                             .sh_link = dynstr_,
                             .sh_addralign = 8,
                             .sh_entsize = sizeof(Elf64_Dyn)};
    dynamic_section_ = give_address(file, file.add(".dynamic", dynamic, dynamic_), Part::data);
    add_sections(file, Part::data, [](const OutputSection& section) { return section.type != SectionType::zeros; });
    add_sections(file, Part::data, [](const OutputSection& section) { return section.type == SectionType::zeros; });
    add_sections(file, Part::unloaded, any);
  }

  void fill_dynamic_symbols() {
    StringTable names;
    dynamic_symbols_.resize(sizeof(Elf64_Sym));
    for (const uint32_t index : exported_)
      append_raw(dynamic_symbols_, symbol_entry(object_.symbols[index], places_, names));
  }

  void fill_dynamic_section(ElfFile& file) {
    dynamic_.clear();
    const auto add = [&](int64_t tag, uint64_t value) { append_raw(dynamic_, Elf64_Dyn{tag, {value}}); };
    if (dynamic_count_ != 0) {
      add(DT_RELA, file.header(rela_).sh_addr);
      add(DT_RELASZ, dynamic_relocations_.size());
      add(DT_RELAENT, sizeof(Elf64_Rela));
    }
    add(DT_SYMTAB, file.header(dynsym_).sh_addr);
    add(DT_SYMENT, sizeof(Elf64_Sym));
    add(DT_STRTAB, file.header(dynstr_).sh_addr);
    add(DT_STRSZ, dynamic_names_.bytes().size());
    add(DT_GNU_HASH, file.header(gnu_hash_).sh_addr);
    add(DT_HASH, file.header(hash_).sh_addr);
    dynamic_.resize(dynamic_entries * sizeof(Elf64_Dyn));
  }

  void leave_to_loader(const Relocation& relocation, uint64_t place, uint64_t value) {
    const OutputSymbol& symbol = object_.symbols[relocation.symbol];
    if (relocation.type == RelocationType::abs64 && symbol.section != undefined_section) {
      append_raw(dynamic_relocations_,
                 Elf64_Rela{place, static_cast<unsigned>(RelocationType::relative64), static_cast<int64_t>(value)});
      return;
    }
    const uint32_t index = dynamic_indices_[relocation.symbol];
    if (index == 0)
      fail("a 32-bit absolute address of the local symbol '{}' cannot be loaded; use @rel32", symbol.name);
    append_raw(dynamic_relocations_,
               Elf64_Rela{place, ELF64_R_INFO(index, static_cast<unsigned>(relocation.type)), relocation.addend});
  }

  void apply(size_t section_index, const Relocation& relocation) {
    OutputSection& section = object_.sections[section_index];
    const OutputSymbol& symbol = object_.symbols[relocation.symbol];
    const uint64_t place = places_[section_index].address + relocation.offset;
    uint64_t value = symbol.offset + (symbol.section < places_.size() ? places_[symbol.section].address : 0);
    if (uses_got(relocation.type)) value = places_.back().address + got_slots_[relocation.symbol];
    value += relocation.addend;

    if (needs_loader(section, relocation)) {
      leave_to_loader(relocation, place, value);
      return;
    }
    if (symbol.section == undefined_section && !uses_got(relocation.type)) fail("undefined symbol '{}'", symbol.name);
    size_t width = 4;
    switch (relocation.type) {
      case RelocationType::none: return;
      case RelocationType::abs32:
      case RelocationType::abs32_lo: break;
      case RelocationType::abs32_hi: value >>= 32; break;
      case RelocationType::abs64: width = 8; break;
      case RelocationType::rel64: width = 8; [[fallthrough]];
      case RelocationType::rel32:
      case RelocationType::rel32_lo:
      case RelocationType::gotpcrel:
      case RelocationType::gotpcrel32_lo: value -= place; break;
      case RelocationType::rel32_hi:
      case RelocationType::gotpcrel32_hi: value = (value - place) >> 32; break;
      case RelocationType::rel16:
        width = 2;
        value = static_cast<int64_t>(value - place - 4) / 4;
        if (!fits_signed(static_cast<int64_t>(value), 16)) fail("the branch to '{}' is too long", symbol.name);
        break;
      default: fail("unknown relocation type {}", static_cast<unsigned>(relocation.type));
    }
    if (relocation.offset > section.bytes.size() || width > section.bytes.size() - relocation.offset) {
      fail("a relocation lies outside section '{}'", section.name);
    }
    std::memcpy(&section.bytes[relocation.offset], &value, width);
  }

  std::vector<Elf64_Phdr> segments(ElfFile& file, size_t reserved) {
    const auto covering = [&](uint32_t type, uint32_t flags, uint16_t index) {
      const Elf64_Shdr& section = file.header(index);
      return Elf64_Phdr{type,
                        flags,
                        section.sh_offset,
                        section.sh_addr,
                        section.sh_addr,
                        section.sh_size,
                        section.sh_size,
                        section.sh_addralign};
    };
    constexpr uint64_t start = sizeof(Elf64_Ehdr);
    const uint64_t size = reserved * sizeof(Elf64_Phdr);
    std::vector<Elf64_Phdr> all{{PT_PHDR, PF_R, start, start, start, size, size, 8}};
    loads_[static_cast<unsigned>(Part::read_only)].p_flags = PF_R;
    loads_[static_cast<unsigned>(Part::code)].p_flags = PF_R | PF_X;
    loads_[static_cast<unsigned>(Part::data)].p_flags = PF_R | PF_W;
    for (const Elf64_Phdr& load : loads_) {
      if (load.p_memsz != 0) all.push_back(load);
    }
    all.push_back(covering(PT_DYNAMIC, PF_R | PF_W, dynamic_section_));
    all.push_back({.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W});
    for (size_t index = 0; index < object_.sections.size(); ++index) {
      if (is_loaded_note(object_.sections[index])) all.push_back(covering(PT_NOTE, PF_R, places_[index].index));
    }
    all.resize(reserved);
    return all;
  }

  Object& object_;
  std::vector<SectionPlace> places_;
  std::vector<uint32_t> got_slots_;        ///< By symbol.
  std::vector<uint32_t> hashes_;           ///< By symbol.
  std::vector<uint32_t> dynamic_indices_;  ///< By symbol; zero if it is local.
  std::vector<uint32_t> exported_;
  uint32_t undefined_count_ = 0;
  uint32_t bucket_count_ = 0;
  size_t dynamic_count_ = 0;
  std::vector<uint32_t> sysv_table_;
  std::vector<uint32_t> gnu_table_;
  StringTable dynamic_names_;
  std::string dynamic_symbols_;
  std::string dynamic_relocations_;
  std::string dynamic_;
  uint16_t dynstr_ = 0, dynsym_ = 0, gnu_hash_ = 0, hash_ = 0, rela_ = 0, dynamic_section_ = 0;
  std::array<Elf64_Phdr, 3> loads_{};
  uint64_t page_ = page_bytes;
  uint64_t end_address_ = 0;
};

}  // namespace

std::string write_linked(Object object) { return Linker(object).link(); }

std::string link(const CodeObject& relocatable) {
  COMBER_ASSERT(relocatable.relocatable);
  Object object{.target = relocatable.target, .version = relocatable.version};
  std::vector<uint32_t> kept(relocatable.sections.size(), undefined_section);
  for (size_t index = 0; index < kept.size(); ++index) {
    const Section& section = relocatable.sections[index];
    const bool loaded = has_any(section.flags, SectionFlag::load);
    if (!loaded && section.type != SectionType::bits) continue;
    kept[index] = object.sections.size();
    object.sections.push_back({.name = std::string(section.name),
                               .type = section.type,
                               .flags = section.flags,
                               .alignment = section.alignment,
                               .bytes = std::string(section.bytes),
                               .zeros = section.size,
                               .relocations = section.relocations});
  }
  for (const Symbol& symbol : relocatable.symbols) {
    const bool in_section = symbol.section < kept.size();
    object.symbols.push_back(
        {.name = std::string(symbol.name),
         .section = in_section ? kept[symbol.section] : symbol.section,
         .offset = symbol.address - (in_section ? relocatable.sections[symbol.section].address : 0),
         .size = symbol.size,
         .type = symbol.type,
         .binding = symbol.binding,
         .visibility = symbol.visibility});
  }
  return write_linked(std::move(object));
}

}  // namespace comber::object

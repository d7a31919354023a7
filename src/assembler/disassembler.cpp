#include "assembler/disassembler.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "abi/abi.h"
#include "isa/codec.h"
#include "isa/opcodes.h"
#include "isa/printer.h"
#include "isa/table.h"
#include "object/assembly_text.h"
#include "object/metadata.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::assembler {
namespace {

using isa::Opcode;
using object::RelocationType;
using object::Section;
using object::SectionFlag;
using object::SectionType;
using Kind = isa::Operand::Kind;

bool is_printed(const Section& section) {
  const bool ours = section.type == SectionType::bits || section.type == SectionType::zeros ||
                    section.type == SectionType::init_array || section.type == SectionType::fini_array;
  return ours && has_any(section.flags, SectionFlag::load) && section.name != ".relro_padding";
}

isa::Operand* branch_operand(isa::Instruction& instruction) {
  const isa::Row& row = isa::row(instruction.opcode);
  const unsigned last = instruction.def_count + instruction.use_count - 1;
  const bool relative =
      row.has(isa::Effect::jumps) && instruction.use_count != 0 && row.slots[last].type == isa::ValueType::field;
  return relative ? &instruction.operands[last] : nullptr;
}

/// The decoder also reads what an assembler would refuse or spell otherwise, such as padding of zeros.
bool assembles_back(const isa::Target& target, const isa::Decoded& decoded, std::span<const uint32_t> dwords) {
  const auto& [x, y] = decoded.instructions;
  if (decoded.dwords == 0 || !(decoded.count == 2 ? isa::can_encode_dual(target, x, y) : isa::can_encode(target, x)))
    return false;
  std::vector<uint32_t> again;
  decoded.count == 2 ? isa::encode_dual(target, x, y, again) : isa::encode(target, x, again);
  return std::ranges::equal(again, dwords);
}

class Disassembler {
 public:
  Disassembler(const object::CodeObject& code, bool show_encoding) : code_(code), show_encoding_(show_encoding) {}

  std::string run() {
    find_symbols();
    find_relocations();
    for (const Section& section : code_.sections) {
      if (is_printed(section) && section.is_code()) find_references(section);
    }
    object::print_target(code_.target, code_.version, text_);
    if (code_.version == 0) print_for_driver();
    for (uint32_t index = 0; index < code_.sections.size(); ++index) {
      if (is_printed(code_.sections[index])) print_section(index);
    }
    if (!code_.metadata_note.empty() && !is_for(Runtime::pal))
      object::print_metadata(code_.metadata_note, text_ += '\n');
    return std::move(text_);
  }

 private:
  [[nodiscard]] bool is_for(Runtime runtime) const { return code_.os == abi::abi_of(runtime).elf_os; }

  /// What a graphics driver reads, but does not load.
  void print_for_driver() {
    for (const Runtime runtime : {Runtime::mesa, Runtime::pal}) {
      if (is_for(runtime))
        text_ += fmt::format("\t.amdgcn_target \"{}--{}\"\n", abi::abi_of(runtime).triple, code_.target.id());
    }
    if (is_for(Runtime::pal) && !code_.metadata_note.empty()) {
      text_ += fmt::format("\t.amdgpu_pal_metadata\n{}\t.end_amdgpu_pal_metadata\n",
                           object::metadata_to_yaml(code_.metadata_note));
    }
    for (const object::Symbol& symbol : code_.symbols) {
      if (symbol.section == object::lds_section)
        text_ +=
            fmt::format("\t.amdgpu_lds\t{}, {}, {}\n", object::symbol_text(symbol.name), symbol.size, symbol.address);
    }
    for (const Section& section : code_.sections) {
      if (section.name != abi::config_section) continue;
      text_ += fmt::format("\t.section\t{},\"\",@progbits\n", section.name);
      for (const uint32_t word : section.dwords()) text_ += fmt::format("\t.long\t{:#x}\n", word);
    }
  }

  void find_symbols() {
    std::set<std::string_view> names;
    for (const object::Kernel& kernel : code_.kernels) {
      descriptors_.emplace(kernel.descriptor_address, &kernel);
      entries_.emplace(kernel.entry_address, &kernel);
    }
    for (const object::Symbol& symbol : code_.symbols) {
      const bool placed = symbol.section < code_.sections.size() && is_printed(code_.sections[symbol.section]);
      const bool descriptor = symbol.name.ends_with(".kd") && descriptors_.contains(symbol.address);
      if (!placed || descriptor || symbol.name.empty() || symbol.type == object::SymbolType::section) continue;
      if (names.insert(symbol.name).second) symbols_.emplace(symbol.address, &symbol);
    }
  }

  /// A name that a PC-relative operand may use for an address.
  std::string label_at(uint64_t address) {
    for (auto [found, end] = symbols_.equal_range(address); found != end; ++found) {
      const object::Symbol& symbol = *found->second;
      const bool fixed = symbol.binding == object::Binding::local || symbol.visibility != object::Visibility::normal;
      if (fixed && object::symbol_text(symbol.name) == symbol.name) return std::string(symbol.name);
    }
    labels_.insert(address);
    return fmt::format(".L{:x}", address);
  }

  [[nodiscard]] bool is_printed_address(uint64_t address) const {
    const Section* section = code_.section_at(address);
    return section != nullptr && is_printed(*section);
  }

  void add_relocation(uint64_t place, const object::Relocation& relocation, const object::Symbol& symbol,
                      bool in_code) {
    std::string name = object::symbol_text(symbol.name);
    int64_t addend = relocation.addend;
    if (symbol.name.empty() || symbol.type == object::SymbolType::section) {
      // The addend of an instruction's literal includes its distance from s_getpc_b64, which is unknown here.
      const uint64_t base = relocation.type == RelocationType::relative64 ? std::exchange(addend, 0) : symbol.address;
      name = label_at(base);
    }
    const bool distance =
        !in_code && (relocation.type == RelocationType::rel32 || relocation.type == RelocationType::rel64);
    const std::string_view suffix = in_code ? object::relocation_suffix(relocation.type) : distance ? "-." : "";
    const bool wide = relocation.type == RelocationType::abs64 || relocation.type == RelocationType::rel64 ||
                      relocation.type == RelocationType::relative64;
    references_[place] = {fmt::format("{}{}{:+}", name, suffix, addend), wide ? 8U : 4U};
  }

  void find_relocations() {
    for (const Section& section : code_.sections) {
      if (!is_printed(section)) continue;
      for (const object::Relocation& relocation : section.relocations) {
        add_relocation(section.address + relocation.offset, relocation, code_.symbols[relocation.symbol],
                       section.is_code());
      }
    }
    for (const object::Relocation& relocation : code_.dynamic_relocations) {
      add_relocation(relocation.offset, relocation, code_.dynamic_symbols[relocation.symbol], false);
    }
  }

  /// Calls `visit(address, target, decoded, dwords)`. An instruction never runs across a symbol.
  template <typename Visit>
  void for_each_instruction(const Section& section, Visit visit) {
    const std::vector<uint32_t> dwords = section.dwords();
    isa::Target target = code_.target;
    for (size_t index = 0; index < dwords.size();) {
      const uint64_t address = section.address + 4 * index;
      if (const auto entry = entries_.find(address); entry != entries_.end()) target = entry->second->target;
      const auto next = symbols_.upper_bound(address + 3);
      const size_t room =
          std::min<uint64_t>(dwords.size() - index, next == symbols_.end() ? ~0ULL : (next->first - address) / 4);
      isa::Decoded decoded = isa::decode(target, std::span(dwords).subspan(index, room));
      const size_t length = std::max<size_t>(decoded.dwords, 1);
      visit(address, target, decoded, std::span(dwords).subspan(index, length));
      index += length;
    }
  }

  /// Finds branches, and the additions that follow s_getpc_b64 in linked code.
  void find_references(const Section& section) {
    struct {
      isa::Reg pair = isa::reg::end;
      uint64_t value = 0;
      uint64_t low_literal = 0;
      uint64_t goal = 0;
    } counter;
    for_each_instruction(section, [&](uint64_t address, const isa::Target&, isa::Decoded& decoded,
                                      std::span<const uint32_t> dwords) {
      if (decoded.count != 1) return;
      isa::Instruction& instruction = decoded.instructions[0];
      const isa::Reg result = instruction.operands[0].reg;
      const auto refer = [&](uint64_t literal, std::string_view suffix, unsigned bytes) {
        references_[literal] = {fmt::format("{}{}+{}", label_at(counter.goal), suffix, literal - counter.value), bytes};
      };
      if (const isa::Operand* distance = branch_operand(instruction)) {
        const uint64_t goal = address + 4 + 4 * sign_extend(distance->value, 16);
        if (goal - section.address < section.size) references_.try_emplace(address, Reference{label_at(goal), 2});
      } else if (instruction.opcode == Opcode::s_getpc_b64 && !code_.relocatable) {
        counter = {result, address + 4};
      } else if (dwords.size() < 2 || instruction.def_count == 0 || instruction.use_count < 2 ||
                 instruction.use(0).reg != result) {
        return;
      } else if (instruction.opcode == Opcode::s_add_u32 && result == counter.pair) {
        counter.low_literal = address + 4;
        counter.goal = counter.value + sign_extend(dwords[1], 32);
      } else if (instruction.opcode == Opcode::s_addc_u32 && result == counter.pair + 1 && counter.low_literal != 0) {
        const bool consistent = dwords[1] == static_cast<uint32_t>((counter.goal - counter.value) >> 32);
        if (consistent && is_printed_address(counter.goal)) {
          refer(counter.low_literal, "@rel32@lo", 4);
          refer(address + 4, "@rel32@hi", 4);
        }
        counter = {};
      } else if (instruction.opcode == Opcode::s_add_nc_u64 && result == counter.pair && dwords.size() == 3) {
        counter.goal = counter.value + (uint64_t{dwords[2]} << 32 | dwords[1]);
        if (is_printed_address(counter.goal)) refer(address + 4, "@rel64", 8);
        counter = {};
      }
    });
  }

  /// Defines the names of `size` bytes from `address`.
  void print_labels(uint32_t section, uint64_t address, uint64_t size) {
    const auto define = [&](const std::string& name, uint64_t at) {
      text_ += at == address ? name + ":\n" : fmt::format("\t.set\t{}, .+{}\n", name, at - address);
    };
    for (auto found = symbols_.lower_bound(address); found != symbols_.end() && found->first - address < size;
         ++found) {
      const object::Symbol& symbol = *found->second;
      if (symbol.section != section) continue;
      if (symbol.type != object::SymbolType::none) text_ += '\n';
      object::print_attributes(symbol.name, symbol.type, symbol.binding, symbol.visibility, text_);
      if (symbol.size != 0) text_ += fmt::format("\t.size\t{}, {}\n", object::symbol_text(symbol.name), symbol.size);
      define(object::symbol_text(symbol.name), symbol.address);
    }
    while (!labels_.empty()) {
      const auto label = labels_.lower_bound(address);
      if (label == labels_.end() || *label - address >= size) break;
      define(fmt::format(".L{:x}", *label), *label);
      labels_.erase(label);
    }
  }

  /// Makes the operand that a reference stands for symbolic, and gives its text.
  std::string_view symbolise(uint64_t address, isa::Decoded& decoded) {
    const auto found = references_.lower_bound(address);
    if (found == references_.end() || found->first >= address + uint64_t{4} * decoded.dwords) return {};
    isa::Instruction& instruction = decoded.instructions[0];
    if (branch_operand(instruction) != nullptr) return found->second.text;
    for (unsigned slot = instruction.def_count + instruction.use_count; slot-- > 0;) {
      isa::Operand& operand = instruction.operands[slot];
      if (operand.kind != Kind::constant) continue;
      operand.kind = Kind::symbol;
      operand.mods &= ~isa::OperandMod::forced_literal;
      return found->second.text;
    }
    return {};
  }

  void print_code(uint32_t index) {
    const Section& section = code_.sections[index];
    for_each_instruction(section, [&](uint64_t address, const isa::Target& target, isa::Decoded& decoded,
                                      std::span<const uint32_t> dwords) {
      print_labels(index, address, dwords.size_bytes());
      const size_t start = text_.size();
      text_ += '\t';
      if (!assembles_back(target, decoded, dwords)) {
        text_ += fmt::format(".long\t{:#010x}", dwords[0]);
        for (const uint32_t dword : dwords.subspan(1)) text_ += fmt::format(", {:#010x}", dword);
        if (decoded.dwords != 0) text_ += " ; ";
      }
      if (decoded.count == 2) {
        isa::print_dual(target, decoded.instructions[0], decoded.instructions[1], text_);
      } else if (decoded.dwords != 0) {
        const std::string_view symbol = symbolise(address, decoded);
        isa::print(target, decoded.instructions[0], text_, symbol);
      }
      if (show_encoding_) {
        text_.resize(std::max(text_.size(), start + 64), ' ');
        text_ += fmt::format(" ; {:6x}:", address);
        for (const uint32_t dword : dwords) text_ += fmt::format(" {:08x}", dword);
      }
      text_ += '\n';
    });
    object::print_bytes(section.bytes.substr(section.bytes.size() & ~size_t{3}), text_);
  }

  /// The decoded count of SGPRs includes the special ones, which an assembler would add again.
  void print_descriptor(const object::Kernel& kernel) {
    object::KernelDescriptor descriptor = kernel.descriptor;
    descriptor.reserve_xnack_mask = object::default_descriptor(kernel.target).reserve_xnack_mask;
    const unsigned special = object::total_sgprs(kernel.target, descriptor) - descriptor.next_free_sgpr;
    descriptor.next_free_sgpr = std::min<unsigned>(
        descriptor.next_free_sgpr - std::min(special, descriptor.next_free_sgpr), kernel.target.processor->sgprs);
    object::print_descriptor(kernel.target, kernel.name, descriptor, text_);
  }

  void print_data(uint32_t index) {
    const Section& section = code_.sections[index];
    const uint64_t end = section.address + section.size;
    for (uint64_t address = section.address; address < end;) {
      uint64_t stop = end;
      const auto stop_at_next = [&](const auto& map) {
        if (const auto next = map.upper_bound(address); next != map.end()) stop = std::min(stop, next->first);
      };
      stop_at_next(symbols_);
      stop_at_next(descriptors_);
      stop_at_next(references_);
      const auto descriptor = descriptors_.find(address);
      const auto reference = references_.find(address);
      if (descriptor != descriptors_.end()) stop = address + object::descriptor_bytes;
      if (descriptor == descriptors_.end() && reference != references_.end()) stop = address + reference->second.bytes;
      print_labels(index, address, stop - address);
      if (descriptor != descriptors_.end()) {
        print_descriptor(*descriptor->second);
      } else if (reference != references_.end()) {
        text_ += fmt::format("\t.{}\t{}\n", reference->second.bytes == 8 ? "quad" : "long", reference->second.text);
      } else if (section.type == SectionType::zeros) {
        text_ += fmt::format("\t.zero\t{}\n", stop - address);
      } else {
        object::print_bytes(section.bytes.substr(address - section.address, stop - address), text_);
      }
      address = stop;
    }
  }

  void print_section(uint32_t index) {
    const Section& section = code_.sections[index];
    // A linker makes its own `.got`.
    const std::string name = object::symbol_text(section.name == ".got" ? ".data.got" : section.name);
    text_ += fmt::format("\n\t.section\t{},\"a{}{}\"{}\n\t.p2align\t{}\n", name,
                         has_any(section.flags, SectionFlag::write) ? "w" : "", section.is_code() ? "x" : "",
                         section.type == SectionType::zeros ? ",@nobits" : "", std::countr_zero(section.alignment));
    section.is_code() ? print_code(index) : print_data(index);
    for (auto [found, end] = symbols_.equal_range(section.address + section.size); found != end; ++found) {
      if (found->second->section != index) continue;
      print_labels(index, found->first, 1);
      break;
    }
  }

  struct Reference {
    std::string text;
    unsigned bytes;
  };

  const object::CodeObject& code_;
  bool show_encoding_;
  // All by address.
  std::multimap<uint64_t, const object::Symbol*> symbols_;
  std::map<uint64_t, const object::Kernel*> descriptors_;
  std::map<uint64_t, const object::Kernel*> entries_;
  std::map<uint64_t, Reference> references_;
  std::set<uint64_t> labels_;  ///< Those still to be defined.
  std::string text_;
};

}  // namespace

std::string disassemble(const object::CodeObject& code, bool show_encoding) {
  return Disassembler(code, show_encoding).run();
}

}  // namespace comber::assembler

#include "emu/shader/loader.h"

#include <algorithm>
#include <cstring>

#include "abi/abi.h"
#include "abi/registers.h"
#include "emu/machine/workload.h"
#include "isa/codec.h"
#include "isa/opcodes.h"
#include "object/code_object.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using object::RelocationType;

const object::Section& section_named(const object::CodeObject& code, std::string_view name) {
  const auto found = std::ranges::find(code.sections, name, &object::Section::name);
  if (found == code.sections.end() || !code.relocatable)
    fail("the code has no section '{}', so it is not a shader for Mesa", name);
  return *found;
}

/// By symbol. The most aligned LDS variables come first.
std::vector<std::optional<uint64_t>> symbol_addresses(const object::CodeObject& code,
                                                      std::span<Allocation* const> homes) {
  std::vector<std::optional<uint64_t>> addresses(code.symbols.size());
  std::vector<size_t> in_lds;
  for (size_t index = 0; index < code.symbols.size(); ++index) {
    const object::Symbol& symbol = code.symbols[index];
    if (symbol.section == object::lds_section) in_lds.push_back(index);
    if (symbol.section < homes.size() && homes[symbol.section] != nullptr)
      addresses[index] = homes[symbol.section]->base + symbol.address - code.sections[symbol.section].address;
    constexpr uint32_t swizzled = 1U << 31;
    if (symbol.name == abi::scratch_symbols[0]) addresses[index] = scratch_base;
    if (symbol.name == abi::scratch_symbols[1]) addresses[index] = scratch_base >> 32 | swizzled;
  }
  std::ranges::stable_sort(in_lds, std::greater(), [&](size_t index) { return code.symbols[index].address; });
  uint64_t end = 0;
  for (const size_t index : in_lds) {
    addresses[index] = end = align_up(end, std::bit_floor(code.symbols[index].address | 1));
    end += code.symbols[index].size;
  }
  return addresses;
}

void relocate(const object::Relocation& relocation, uint64_t target, Allocation& home) {
  const uint64_t distance = target - home.base - relocation.offset;
  uint64_t value = target;
  switch (relocation.type) {
    case RelocationType::abs32:
    case RelocationType::abs32_lo:
    case RelocationType::abs64: break;
    case RelocationType::abs32_hi: value >>= 32; break;
    case RelocationType::rel32:
    case RelocationType::rel32_lo:
    case RelocationType::rel64: value = distance; break;
    case RelocationType::rel32_hi: value = distance >> 32; break;
    default: fail("Mesa cannot apply a relocation of type {}", static_cast<unsigned>(relocation.type));
  }
  const unsigned bytes = object::relocation_bytes(relocation.type);
  if (relocation.offset > home.size || bytes > home.size - relocation.offset)
    fail("a relocation is outside its section");
  std::memcpy(&home.bytes[relocation.offset], &value, bytes);
}

}  // namespace

ShaderConfig read_shader_config(const object::CodeObject& code) {
  const std::vector<uint32_t> words = section_named(code, abi::config_section).dwords();
  ShaderConfig config;
  for (size_t at = 0; at + 1 < words.size() && words[at] != abi::config::spilled_vgprs; at += 2) {
    const uint32_t value = words[at + 1];
    for (unsigned stage = 0; stage <= static_cast<unsigned>(ShaderStage::local); ++stage) {
      if (words[at] == abi::record_of(static_cast<ShaderStage>(stage)).resources1)
        config = {static_cast<ShaderStage>(stage), value};
    }
    if (words[at] == abi::config::compute_scratch || words[at] == abi::config::graphics_scratch)
      config.wave_scratch_bytes = (value >> 12 & 0x3ffff) * (code.target.processor->generation >= 11 ? 256 : 1024);
    if (words[at] == abi::config::enabled_inputs) config.enabled_inputs = value;
    if (words[at] == abi::config::addressed_inputs) config.addressed_inputs = value;
  }
  return config;
}

Program::Code load_shader(AddressSpace& space, const object::CodeObject& code) {
  const object::Section& text = section_named(code, ".text");
  std::vector<uint32_t> ending;
  isa::encode(code.target, {.opcode = isa::Opcode::s_endpgm}, ending);
  std::vector<Allocation*> homes(code.sections.size());
  for (size_t index = 0; index < homes.size(); ++index) {
    const object::Section& section = code.sections[index];
    if (!has_any(section.flags, object::SectionFlag::load)) continue;
    if (has_any(section.flags, object::SectionFlag::write))
      fail("Mesa loads no writable section, such as '{}'", section.name);
    homes[index] = &space.allocate(fmt::format("the section '{}'", section.name), align_up(section.size + 4, 64),
                                   {.writable = false});
    std::ranges::copy(section.bytes, homes[index]->bytes.begin());
  }
  const std::vector<std::optional<uint64_t>> addresses = symbol_addresses(code, homes);
  for (size_t index = 0; index < homes.size(); ++index) {
    if (homes[index] == nullptr) continue;
    for (const object::Relocation& relocation : code.sections[index].relocations) {
      const std::optional<uint64_t> address = addresses[relocation.symbol];
      if (!address) fail("the shader needs the undefined symbol '{}'", code.symbols[relocation.symbol].name);
      relocate(relocation, *address + relocation.addend, *homes[index]);
    }
  }
  const Allocation* loaded = homes[&text - code.sections.data()];
  if (loaded == nullptr) fail("the section '.text' is not loaded");
  std::memcpy(&loaded->bytes[text.size], ending.data(), 4);
  return {loaded->bytes.first(text.size + 4), loaded->base, loaded->base - text.address, nullptr, &code};
}

}  // namespace comber::emu

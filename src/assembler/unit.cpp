#include "assembler/unit.h"

#include <algorithm>

#include "isa/features.h"
#include "support/bits.h"

namespace comber::assembler {
namespace {

using object::SectionFlag;
using object::SectionType;
using namespace std::string_view_literals;

constexpr uint64_t most_bytes_in_sections = uint64_t{256} << 20;
constexpr uint64_t most_zeros_in_section = uint64_t{4} << 30;
constexpr uint64_t largest_alignment = 1 << 20;
constexpr size_t most_sections = 30000;

void narrow_setting(isa::Setting& setting, isa::Setting other, bool& conflict) {
  if (setting == isa::Setting::any) setting = other;
  conflict = conflict || (other != isa::Setting::any && other != setting);
}

}  // namespace

const isa::Target& Unit::target() const {
  if (result.object.target.processor == nullptr) fail("no chip is named; give -mcpu, or start with .amdgcn_target");
  return result.object.target;
}

void Unit::set_target(std::string_view id) {
  isa::Target named = isa::parse_target(id, options.attributes);
  if (prefers_wave64 && named.has(isa::Feature::wave64) &&
      options.attributes.find("wavefrontsize") == std::string::npos) {
    named.wave_size = 64;
  }
  isa::Target& current = result.object.target;
  if (current.processor == nullptr) current = named;
  symbols.target = &current;
  const std::string before = current.id();
  bool conflict = current.processor != named.processor;
  narrow_setting(current.xnack, named.xnack, conflict);
  narrow_setting(current.sramecc, named.sramecc, conflict);
  if (conflict) fail("the file is for {}, but the target is {}", id, before);
}

object::OutputSection default_section(std::string_view name) {
  const auto is = [&](std::string_view family) {
    return name == family || (name.starts_with(family) && name[family.size()] == '.');
  };
  object::OutputSection section{.name = std::string(name)};
  if (is(".text")) section.flags = SectionFlag::load | SectionFlag::execute;
  if (is(".text")) section.alignment = 4;
  if (is(".rodata")) section.flags = SectionFlag::load;
  if (is(".data") || is(".bss") || is(".init_array") || is(".fini_array"))
    section.flags = SectionFlag::load | SectionFlag::write;
  if (is(".bss")) section.type = SectionType::zeros;
  if (is(".note")) section.type = SectionType::note;
  if (is(".init_array")) section.type = SectionType::init_array;
  if (is(".fini_array")) section.type = SectionType::fini_array;
  return section;
}

void Unit::enter_section(object::OutputSection wanted) {
  std::vector<object::OutputSection>& sections = result.object.sections;
  const auto index =
      static_cast<uint32_t>(std::ranges::find(sections, wanted.name, &object::OutputSection::name) - sections.begin());
  if (index == most_sections) fail("there are more than {} sections", most_sections);
  if (index == sections.size()) {
    sections.push_back(std::move(wanted));
    result.instructions.emplace_back();
    line_rows.emplace_back();
  }
  previous_section = symbols.here.section;
  symbols.here = {index, sections[index].size()};
}

void Unit::append(std::string_view bytes, uint64_t times) {
  object::OutputSection& current = section();
  const uint64_t size = std::min(times, most_zeros_in_section + 1) * bytes.size();
  if (size == 0) return;
  if (current.type == SectionType::zeros) {
    if (bytes.find_first_not_of('\0') != std::string_view::npos) fail("section '{}' can hold only zeros", current.name);
    current.zeros += size;
    if (current.zeros > most_zeros_in_section) fail("section '{}' is larger than the limit of 4 GiB", current.name);
  } else {
    total_bytes += size;
    if (total_bytes > most_bytes_in_sections) fail("the sections are larger than the limit of 256 MiB");
    if (bytes.size() == 1) current.bytes.append(times, bytes.front());
    for (uint64_t round = 0; bytes.size() != 1 && round < times; ++round) current.bytes += bytes;
  }
  symbols.here.offset += size;
}

void Unit::align(uint64_t alignment, std::string_view pattern, uint64_t most_bytes) {
  if (!std::has_single_bit(alignment) || alignment > largest_alignment)
    fail("an alignment is a power of two, up to 1 MiB");
  section().alignment = std::max(section().alignment, alignment);
  if (pattern.empty()) pattern = has_any(section().flags, SectionFlag::execute) ? "\0\0\x80\xbf"sv : "\0"sv;
  const uint64_t gap = align_up(symbols.here.offset, alignment) - symbols.here.offset;
  if (gap > most_bytes) return;
  append("\0"sv, gap % pattern.size());
  append(pattern, gap / pattern.size());
}

void Unit::warn(std::string message) {
  result.warnings.push_back(
      statements.locate({.severity = Severity::warning, .message = std::move(message)}, statements.position()));
}

}  // namespace comber::assembler

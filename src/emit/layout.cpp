#include "emit/layout.h"

#include <algorithm>
#include <map>

#include "abi/abi.h"
#include "emit/kernel.h"
#include "isa/chips.h"
#include "object/assembly_text.h"
#include "support/error.h"

namespace comber::emit {
namespace {

constexpr size_t most_named_sections = 1000;

SectionHeader default_section(const Program& program, const Variable& variable) {
  if (variable.read_only && program.runtime != Runtime::hsa) return rodata_section;
  // Under HSA `.rodata` holds only kernel descriptors. llvm-objdump shows those by disassembling their whole section,
  // and crashes on some tables of constants.
  if (variable.read_only && variable.pointers.empty()) return {".constants"};
  if (variable.bytes.empty()) return {".bss", object::SectionFlag::write, object::SectionType::zeros};
  return {".data", object::SectionFlag::write};
}

bool is_in_family(std::string_view name, std::initializer_list<std::string_view> families) {
  return std::ranges::any_of(families, [&](std::string_view family) {
    return name.starts_with(family) && (name.size() == family.size() || name[family.size()] == '.');
  });
}

/// Linkers merge the usual families by their contents, so such a name asks for nothing.
bool names_own_section(const Program& program, const Variable& variable) {
  const std::string_view name = variable.section;
  if (name.starts_with(".debug_") || name.find('\0') != std::string_view::npos ||
      is_in_family(
          name, {".AMDGPU", ".dynamic", ".dynstr", ".dynsym", ".fini_array", ".gnu", ".got", ".hash", ".init_array",
                 ".note", ".preinit_array", ".rel", ".rela", ".shstrtab", ".strtab", ".symtab", ".tbss", ".tdata"})) {
    fail("the variable '{}' asks for the section '{}', which is reserved; choose another name",
         program.symbols[variable.symbol].name, name);
  }
  return !name.empty() && !is_in_family(name, {".text", ".rodata", ".constants", ".data", ".bss", "llvm.metadata"});
}

}  // namespace

std::vector<SectionHeader> variable_sections(const Program& program) {
  std::map<std::string_view, object::SectionFlag> named;
  for (const Variable& variable : program.variables) {
    if (names_own_section(program, variable)) named[variable.section] |= default_section(program, variable).flags;
  }
  if (named.size() > most_named_sections)
    fail("variables name more sections than the limit of {}", most_named_sections);
  std::vector<SectionHeader> sections;
  for (const Variable& variable : program.variables) {
    const auto own = named.find(variable.section);
    sections.push_back(own == named.end() ? default_section(program, variable)
                                          : SectionHeader{own->first, own->second});
  }
  return sections;
}

unsigned alignment_of(const FunctionInfo& info) { return info.kind == FunctionKind::callable ? 4 : kernel_alignment; }

EndPadding end_padding(const FinishedModule& module) {
  if (!abi::abi_of(module.program.runtime).pads_code) return {};
  constexpr uint32_t code_end_word = 0xbf9f0000;
  using namespace isa::chips;
  // Enough lines for the instruction prefetcher to run on into.
  static constexpr isa::PerChip<EndPadding> paddings{{vega | gfx908, {}},
                                                     {gfx90a | gfx94, {64, 16 * 64 / 4, nop_word}},
                                                     {gfx10, {64, 3 * 64 / 4, code_end_word}},
                                                     {gfx11 | gfx12, {128, 3 * 128 / 4, code_end_word}}};
  return paddings[module.target.chip()];
}

object::OutputSymbol output_symbol(const Program& program, SymbolId id) {
  const Symbol& symbol = program.symbols[id];
  const bool function = symbol.kind == Symbol::Kind::function;
  object::OutputSymbol result{.name = symbol.name,
                              .type = function ? object::SymbolType::function : object::SymbolType::object};
  // ROCr's loader takes every global symbol that has a type for a definition.
  if (!symbol.defined && symbol.lds_alignment == 0) result.type = object::SymbolType::none;
  const FunctionInfo* info = function && symbol.defined ? &program.functions[symbol.index] : nullptr;
  const bool is_local =
      info != nullptr && info->kind == FunctionKind::callable && info->convention == Convention::local;
  if (symbol.linkage == Linkage::internal || is_local) return result;
  result.binding = symbol.linkage == Linkage::weak ? object::Binding::weak : object::Binding::global;
  if (symbol.visibility == Visibility::hidden) result.visibility = object::Visibility::hidden;
  if (symbol.visibility == Visibility::protected_symbol) result.visibility = object::Visibility::protected_;
  return result;
}

void finish_kernel(const isa::Target& target, const Program& program, const FunctionInfo& info,
                   FinishedFunction& kernel) {
  const object::KernelDescriptor& descriptor =
      kernel.descriptor.emplace(describe_kernel(target, info, kernel.total, 4 * kernel.own.code.size()));
  object::KernelMetadata metadata = kernel_metadata(target, program, info, kernel.total, descriptor);
  const std::string symbol = std::string(metadata.name) + ".kd";
  metadata.symbol = symbol;
  kernel.metadata = object::write_kernel_metadata(metadata);
}

std::string module_metadata(const FinishedModule& module) {
  const Program& program = module.program;
  const std::string target = object::target_name(module.target);
  std::vector<std::string_view> kernels;
  for (const FinishedFunction& function : module.functions) {
    if (function.descriptor) kernels.push_back(function.metadata);
  }
  return object::write_metadata({.printf_formats = {program.printf_formats.begin(), program.printf_formats.end()},
                                 .target = target,
                                 .version = {1, program.code_object_version >= 5 ? 2U : 1U}},
                                kernels);
}

std::vector<object::LineFile> line_files(const FinishedModule& module) {
  std::vector<object::LineFile> files;
  if (std::ranges::all_of(module.functions,
                          [](const FinishedFunction& function) { return function.own.locations.empty(); })) {
    return files;
  }
  for (const SourceFile& file : module.program.files) {
    files.push_back({file.name.starts_with('/') ? "" : file.directory, file.name.empty() ? "<unknown>" : file.name});
  }
  return files;
}

}  // namespace comber::emit

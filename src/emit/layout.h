#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emit/module.h"

/// The decisions that the object and the assembly of a module share.
namespace comber::emit {

struct SectionHeader {
  std::string_view name;
  object::SectionFlag flags = object::SectionFlag::none;  ///< Beside `load`.
  object::SectionType type = object::SectionType::bits;
};
inline constexpr SectionHeader text_section{".text", object::SectionFlag::execute};
inline constexpr SectionHeader rodata_section{".rodata"};

/// Beside Program::variables.
std::vector<SectionHeader> variable_sections(const Program& program);

inline constexpr unsigned kernel_alignment = 256;
inline constexpr unsigned descriptor_alignment = 64;
unsigned alignment_of(const FunctionInfo& info);

/// What follows the last function, so that the instruction prefetcher stays inside the section.
struct EndPadding {
  unsigned alignment = 4;
  unsigned dwords = 0;
  uint32_t word = nop_word;
};
EndPadding end_padding(const FinishedModule& module);

/// The symbol without its place.
object::OutputSymbol output_symbol(const Program& program, SymbolId id);

/// MessagePack.
std::string module_metadata(const FinishedModule& module);

/// Empty if no function has a source location.
std::vector<object::LineFile> line_files(const FinishedModule& module);

}  // namespace comber::emit

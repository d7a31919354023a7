#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emit/module.h"

/// The decisions that the object and the assembly of a module share.
namespace comber::emit {

/// Under HSA `rodata` holds only kernel descriptors. llvm-objdump shows those by disassembling their whole section, and
/// crashes on some tables of constants, so these have a section of their own.
enum class SectionKind : uint8_t { text, rodata, data, bss, constants };
inline constexpr unsigned section_kind_count = 5;
SectionKind section_kind_of(const Program& program, const Variable& variable);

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

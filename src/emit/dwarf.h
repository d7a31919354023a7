#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "emit/module.h"

// DWARF 4, with the registers, address spaces and operations that AMDGPUUsage adds.
namespace comber::emit {

/// One of the sections below, before it is known where anything lies.
struct DebugSection {
  enum Kind : uint8_t { info, abbreviations, ranges, locations, frames, lines };
  static constexpr std::array<std::string_view, 6> names{".debug_info", ".debug_abbrev", ".debug_ranges",
                                                         ".debug_loc",  ".debug_frame",  ".debug_line"};

  struct Reference {
    /// The first two are addresses of eight bytes; the last is an offset of four.
    enum class Target : uint8_t { function, symbol, section };
    uint32_t offset;
    Target target;
    uint32_t index;  ///< Into Program::functions or Program::symbols, or a Kind.
    uint32_t addend;
  };

  std::string bytes;
  std::vector<Reference> references;  ///< Ascending.

  void refer(Reference::Target target, uint32_t index, uint32_t addend = 0) {
    references.push_back({static_cast<uint32_t>(bytes.size()), target, index, addend});
    bytes.append(target == Reference::Target::section ? 4 : 8, '\0');
  }
  /// Fills in a length of four bytes that counts from just after itself to the end.
  void close_length(size_t field);
};

/// By Kind. The line table is made elsewhere, and a section that is not needed is empty.
using DebugSections = std::array<DebugSection, DebugSection::lines>;

/// For a module that has `line_files`.
DebugSections describe_for_debuggers(const FinishedModule& module);

// The parts of that.

/// An expression for each kind of place.
std::string register_location(const isa::Target& target, std::span<const isa::Reg> dwords);
std::string frame_location(const FinishedModule& module, uint32_t function, uint32_t offset);
std::string lds_location(uint32_t address);

void describe_frames(const FinishedModule& module, DebugSection& section);

}  // namespace comber::emit

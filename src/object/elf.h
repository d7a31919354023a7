#pragma once

#include <cstdint>
#include <string_view>

#include "isa/target.h"
#include "support/flags.h"

/// What the reader and the writer of AMDGPU ELF files share. Values are those of the format.
namespace comber::object {

enum class SectionType : uint8_t { other = 0, bits = 1, note = 7, zeros = 8, init_array = 14, fini_array = 15 };

enum class SectionFlag : uint8_t { none = 0, write = 1, load = 2, execute = 4 };
COMBER_FLAGS(SectionFlag)

enum class SymbolType : uint8_t { none = 0, object = 1, function = 2, section = 3, file = 4 };
enum class Binding : uint8_t { local = 0, global = 1, weak = 2 };
enum class Visibility : uint8_t { normal = 0, internal = 1, hidden = 2, protected_ = 3 };

enum class RelocationType : uint8_t {
  none = 0,
  abs32_lo = 1,
  abs32_hi = 2,
  abs64 = 3,
  rel32 = 4,
  rel64 = 5,
  abs32 = 6,
  gotpcrel = 7,
  gotpcrel32_lo = 8,
  gotpcrel32_hi = 9,
  rel32_lo = 10,
  rel32_hi = 11,
  relative64 = 13,
  rel16 = 14,
};

/// Values of a symbol's section that are no index.
inline constexpr uint32_t undefined_section = ~0U;
inline constexpr uint32_t absolute_section = ~1U;
/// Of an LDS variable that the loader places. Its value is its alignment.
inline constexpr uint32_t lds_section = ~2U;
inline constexpr uint16_t lds_section_index = 0xff00;

struct Relocation {
  uint64_t offset = 0;  ///< In its section; an address for a dynamic relocation.
  RelocationType type = RelocationType::none;
  uint32_t symbol = 0;
  int64_t addend = 0;
};

/// How many bytes a relocation fills.
constexpr unsigned relocation_bytes(RelocationType type) {
  using enum RelocationType;
  return type == none ? 0 : type == rel16 ? 2 : type == abs64 || type == rel64 || type == relative64 ? 8 : 4;
}

inline constexpr uint16_t amdgpu_machine = 224;
inline constexpr uint8_t hsa_os_abi = 64;
inline constexpr uint32_t metadata_note_type = 32;
inline constexpr std::string_view metadata_note_name{"AMDGPU\0", 7};
/// The ELF header holds the code object's version less this.
inline constexpr unsigned abi_version_bias = 2;

uint32_t elf_flags(const isa::Target& target);
/// Fails if the chip is not one of ours. The wave size is the chip's default: ELF flags do not hold it.
isa::Target target_from_elf_flags(uint32_t flags, unsigned code_object_version);

}  // namespace comber::object

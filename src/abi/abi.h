#pragma once

#include <cstdint>
#include <string_view>

#include "program/program.h"

// What each runtime gives the code that it loads, and what it wants to be told about that code.
namespace comber::abi {

/// Where a shader finds the descriptor of its scratch, on the chips that need one.
enum class ScratchSource : uint8_t {
  none,
  implicit_buffer,  ///< The base is in s[0:1] of a compute shader, and at that address for the other stages.
  symbols,          ///< The driver defines SCRATCH_RSRC_DWORD0 and 1.
  global_table,     ///< All four dwords are in a table whose address has its low half in a user SGPR.
};

enum class Description : uint8_t {
  descriptors,  ///< A descriptor for each kernel, and a note.
  registers,    ///< Pairs of register and value in `.AMDGPU.config`.
  pipeline,     ///< PAL's note, which completes the one that the module brings.
};

struct Abi {
  std::string_view triple;
  uint8_t elf_os;  ///< EI_OSABI.
  Description description;
  ScratchSource scratch;
  bool implicit_buffer_pointer;  ///< It takes a shader's first two SGPRs.
  bool absolute_addresses;       ///< The loader writes addresses into the code, and there is no GOT.
  bool links_lds;                ///< The loader places external LDS variables.
  bool pads_code;                ///< Otherwise the loader does, after the last part of a shader.
  bool keeps_enabled_inputs;     ///< The driver enables no input of a pixel shader by itself.
};

const Abi& abi_of(Runtime runtime);
/// An empty triple is HSA's. Fails, naming `origin`, if the triple is for another processor or runtime.
Runtime runtime_of(std::string_view triple, std::string_view origin);

inline constexpr std::string_view scratch_symbols[] = {"SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"};
inline constexpr std::string_view config_section = ".AMDGPU.config";
inline constexpr std::string_view listing_section = ".AMDGPU.disasm";

}  // namespace comber::abi

#pragma once

#include <cstdint>

#include "emu/machine/address_space.h"
#include "emu/machine/program.h"
#include "program/program.h"

namespace comber::emu {

/// What `.AMDGPU.config` says of the object's first shader.
struct ShaderConfig {
  ShaderStage stage = ShaderStage::compute;
  uint32_t resources1 = 0;
  uint32_t wave_scratch_bytes = 0;
  uint32_t enabled_inputs = 0;
  uint32_t addressed_inputs = 0;
};
ShaderConfig read_shader_config(const object::CodeObject& code);

/// Does what Mesa's loader does: places the sections and the LDS symbols, and applies the relocations. An s_endpgm
/// follows the code, in the place of the next part.
Program::Code load_shader(AddressSpace& space, const object::CodeObject& code);

}  // namespace comber::emu

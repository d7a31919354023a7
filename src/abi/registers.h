#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "isa/target.h"
#include "program/program.h"

// The registers that a graphics driver sets before it starts a shader.
namespace comber::abi {

/// By their byte addresses. The last two are Mesa's own.
namespace config {
inline constexpr uint32_t pixel_resources2 = 0xb02c, compute_resources1 = 0xb848, compute_resources2 = 0xb84c,
                          compute_scratch = 0xb860, graphics_scratch = 0x286e8, enabled_inputs = 0x286cc,
                          addressed_inputs = 0x286d0, spilled_sgprs = 4, spilled_vgprs = 8;
}

/// A finished shader, with its callees.
struct ShaderUsage {
  const FunctionInfo* info = nullptr;
  std::string_view name;
  unsigned sgprs = 0;  ///< With vcc and the other special ones.
  unsigned vgprs = 0;
  uint32_t scratch_bytes = 0;  ///< Of each lane.
  uint32_t spilled_sgprs = 0;
  uint32_t spilled_vgprs = 0;
};

struct StageRecord {
  std::string_view name;  ///< As in `amdgpu_ps`.
  uint32_t resources1;    ///< The address of RSRC1, which RSRC2 follows.
  uint8_t ordered_bit;    ///< MEM_ORDERED in RSRC1; zero if there is none.
  uint8_t wgp_bit;
  uint32_t wave32_register;
  uint8_t wave32_bit;
};
const StageRecord& record_of(ShaderStage stage);

/// The fields of RSRC1 that count registers.
uint32_t register_counts(const isa::Target& target, const ShaderUsage& shader);
uint32_t resources1(const isa::Target& target, const ShaderUsage& shader);
uint32_t resources2(const isa::Target& target, Runtime runtime, const ShaderUsage& shader);
/// The bytes of LDS that the hardware hands out for the shader's own variables.
uint32_t allotted_lds(const isa::Target& target, const ShaderUsage& shader);

/// The contents of `.AMDGPU.config`: addresses and values in turn.
std::vector<uint32_t> mesa_config(const isa::Target& target, Runtime runtime, std::span<const ShaderUsage> shaders);
/// PAL's note in MessagePack: `given`, which may be empty, with the shaders' stages added.
std::string pal_metadata(const isa::Target& target, std::string_view given, std::span<const ShaderUsage> shaders);

}  // namespace comber::abi

#include "abi/registers.h"

#include <algorithm>
#include <array>

#include "abi/abi.h"
#include "isa/features.h"
#include "support/bits.h"

namespace comber::abi {
namespace {

using isa::Feature;

constexpr uint32_t stages_enabled = 0x28b54;
/// In the order of `ShaderStage`.
constexpr std::array<StageRecord, 7> stages{{
    {"cs", config::compute_resources1, 30, 29, 0xb800, 15},
    {"ps", 0xb028, 25, 0, 0x286d8, 15},
    {"vs", 0xb128, 27, 0, stages_enabled, 23},
    {"gs", 0xb228, 25, 27, stages_enabled, 22},
    {"es", 0xb328, 0, 0, 0, 0},
    {"hs", 0xb428, 24, 26, stages_enabled, 21},
    {"ls", 0xb528, 0, 0, 0, 0},
}};

constexpr uint32_t bit_if(bool condition, unsigned position) { return condition && position != 0 ? 1U << position : 0; }

uint32_t lds_granule(const isa::Target& target, const ShaderUsage& shader) {
  return shader.info->shader.stage == ShaderStage::pixel && target.processor->generation >= 11 ? 1024 : 512;
}

uint32_t scratch_size(const isa::Target& target, const ShaderUsage& shader) {
  const uint32_t granule = target.processor->generation >= 11 ? 256 : 1024;
  return divide_up(shader.scratch_bytes * target.wave_size, granule) << 12;
}

}  // namespace

const StageRecord& record_of(ShaderStage stage) { return stages[static_cast<unsigned>(stage)]; }

uint32_t register_counts(const isa::Target& target, const ShaderUsage& shader) {
  const unsigned granule = target.wave_size == 32 || target.has(Feature::unified_agprs) ? 8 : 4;
  const uint32_t scalar_blocks = target.processor->generation == 9 ? divide_up(std::max(shader.sgprs, 1U), 8U) - 1 : 0;
  return (divide_up(std::max(shader.vgprs, 1U), granule) - 1) | scalar_blocks << 6;
}

uint32_t resources1(const isa::Target& target, const ShaderUsage& shader) {
  constexpr unsigned forward_progress_bit = 31;
  const FloatMode& mode = shader.info->mode;
  const ShaderStage stage = shader.info->shader.stage;
  uint32_t bits = register_counts(target, shader) | mode.denormals_f32 << 16 | mode.denormals_f16_f64 << 18;
  if (target.has(Feature::ieee_mode)) bits |= bit_if(mode.dx10_clamp, 21) | bit_if(mode.ieee, 23);
  if (target.processor->generation == 9) return bits;
  return bits | bit_if(true, record_of(stage).ordered_bit) |
         bit_if(target.has(Feature::wgp) && !target.cu_mode, record_of(stage).wgp_bit) |
         bit_if(stage == ShaderStage::compute, forward_progress_bit);
}

uint32_t allotted_lds(const isa::Target& target, const ShaderUsage& shader) {
  return align_up(shader.info->kernel.lds_bytes, lds_granule(target, shader));
}

uint32_t resources2(const isa::Target& target, Runtime runtime, const ShaderUsage& shader) {
  constexpr uint32_t all_workgroup_ids = 7 << 7;
  const ShaderStage stage = shader.info->shader.stage;
  const uint32_t lds = allotted_lds(target, shader) / lds_granule(target, shader);
  const uint32_t scratch = shader.scratch_bytes != 0 ? 1 : 0;
  if (stage == ShaderStage::pixel) return lds << 8 | (runtime == Runtime::pal ? scratch : 0);
  if (stage != ShaderStage::compute) return scratch;
  const uint32_t user_sgprs = abi_of(runtime).implicit_buffer_pointer ? 2 : 0;
  return scratch | user_sgprs << 1 | (target.has(Feature::workgroup_ids_in_ttmp) ? all_workgroup_ids : 0) | lds << 15;
}

std::vector<uint32_t> mesa_config(const isa::Target& target, Runtime runtime, std::span<const ShaderUsage> shaders) {
  std::vector<uint32_t> words;
  const auto set = [&](uint32_t address, uint32_t value) { words.insert(words.end(), {address, value}); };
  for (const ShaderUsage& shader : shaders) {
    const ShaderInterface& interface = shader.info->shader;
    if (interface.stage == ShaderStage::compute) {
      set(config::compute_resources1, resources1(target, shader));
      set(config::compute_resources2, resources2(target, runtime, shader));
      set(config::compute_scratch, scratch_size(target, shader));
    } else {
      // The driver chooses the other fields.
      set(record_of(interface.stage).resources1, register_counts(target, shader));
      set(config::graphics_scratch, scratch_size(target, shader));
    }
    if (interface.stage == ShaderStage::pixel) {
      set(config::pixel_resources2, resources2(target, runtime, shader));
      set(config::enabled_inputs, interface.enabled_inputs);
      set(config::addressed_inputs, interface.addressed_inputs);
    }
    set(config::spilled_sgprs, shader.spilled_sgprs);
    set(config::spilled_vgprs, shader.spilled_vgprs);
  }
  return words;
}

}  // namespace comber::abi

// PAL's note. Up to version 2 it lists the values of registers; from version 3 on it names their fields.
#include <llvm/BinaryFormat/MsgPackDocument.h>

#include "abi/pixel_inputs.h"
#include "abi/registers.h"
#include "isa/features.h"
#include "object/metadata.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::abi {
namespace {

namespace msgpack = llvm::msgpack;

class PipelineNote {
 public:
  PipelineNote(const isa::Target& target, std::string_view given) : target_(target) {
    if (given.empty()) return;
    object::require_plain_metadata(given);
    if (!document_.readFromBlob(given, /*Multi=*/false)) fail("the module's PAL metadata is damaged");
    const auto found = map(document_.getRoot()).find("amdpal.version");
    if (found == map(document_.getRoot()).end() || !found->second.isArray()) return;
    for (size_t i = 0; i < 2 && i < found->second.getArray().size(); ++i)
      version_[i] = number_in(found->second.getArray()[i]);
  }

  void add(const ShaderUsage& shader) {
    const std::string_view stage_name = record_of(shader.info->shader.stage).name;
    msgpack::MapDocNode& stage = member(member(pipeline(), ".hardware_stages"), fmt::format(".{}", stage_name));
    if (version_ < std::array<uint64_t, 2>{3, 6})
      stage[".entry_point"] = text(fmt::format("_amdgpu_{}_main", stage_name));
    stage[".entry_point_symbol"] = text(shader.name);
    stage[".scratch_memory_size"] = align_up(shader.scratch_bytes, 16U);
    stage[".sgpr_count"] = std::max(shader.sgprs, 1U);
    stage[".vgpr_count"] = std::max(shader.vgprs, 1U);
    version_[0] < 3 ? add_registers(shader) : add_fields(shader, stage);
  }

  std::string finish() {
    pipeline();
    std::string bytes;
    document_.writeToBlob(bytes);
    return bytes;
  }

 private:
  static uint64_t number_in(const msgpack::DocNode& node) {
    return !node.isEmpty() && node.getKind() == msgpack::Type::UInt ? node.getUInt() : 0;
  }
  static msgpack::MapDocNode& map(msgpack::DocNode& node) {
    if (!node.isEmpty() && !node.isMap()) fail("the module's PAL metadata has something else where a map must be");
    return node.getMap(/*Convert=*/true);
  }
  msgpack::DocNode text(std::string_view words) { return document_.getNode(llvm::StringRef(words), /*Copy=*/true); }
  msgpack::MapDocNode& member(msgpack::MapDocNode& parent, std::string_view key) { return map(parent[text(key)]); }
  msgpack::MapDocNode& pipeline() {
    return map(map(document_.getRoot())["amdpal.pipelines"].getArray(/*Convert=*/true)[0]);
  }

  /// The front end has set other bits of the same registers.
  void set_bits(uint32_t address, uint32_t bits) {
    msgpack::DocNode& value = member(pipeline(), ".registers")[document_.getNode(address / 4)];
    value = document_.getNode(number_in(value) | bits);
  }

  void add_registers(const ShaderUsage& shader) {
    const ShaderInterface& interface = shader.info->shader;
    const StageRecord& record = record_of(interface.stage);
    set_bits(record.resources1, resources1(target_, shader));
    set_bits(record.resources1 + 4, resources2(target_, Runtime::pal, shader));
    if (target_.wave_size == 32 && record.wave32_register != 0)
      set_bits(record.wave32_register, 1U << record.wave32_bit);
    if (interface.stage != ShaderStage::pixel) return;
    set_bits(config::enabled_inputs, interface.enabled_inputs);
    set_bits(config::addressed_inputs, interface.addressed_inputs);
  }

  void add_fields(const ShaderUsage& shader, msgpack::MapDocNode& stage) {
    const ShaderInterface& interface = shader.info->shader;
    const bool is_rdna = target_.processor->generation >= 10;
    stage[".debug_mode"] = false;
    stage[".scratch_en"] = shader.scratch_bytes != 0;
    if (target_.has(isa::Feature::ieee_mode)) stage[".ieee_mode"] = shader.info->mode.ieee;
    stage[".wgp_mode"] = target_.has(isa::Feature::wgp) && !target_.cu_mode;
    stage[".mem_ordered"] = is_rdna;
    stage[".forward_progress"] = is_rdna;
    stage[".lds_size"] = align_up(shader.info->kernel.lds_bytes, 512U);
    if (interface.stage == ShaderStage::compute) {
      stage[".trap_present"] = false;
      stage[".excp_en"] = 0U;
    }
    if (interface.stage != ShaderStage::pixel) return;
    msgpack::MapDocNode& registers = member(pipeline(), ".graphics_registers");
    registers[".ps_extra_lds_size"] = allotted_lds(target_, shader);
    for (unsigned input = 0; input < pixel_inputs.size(); ++input) {
      const msgpack::DocNode field = text(fmt::format(".{}_ena", pixel_inputs[input].name));
      member(registers, ".spi_ps_input_ena")[field] = (interface.enabled_inputs >> input & 1) != 0;
      member(registers, ".spi_ps_input_addr")[field] = (interface.addressed_inputs >> input & 1) != 0;
    }
  }

  const isa::Target& target_;
  msgpack::Document document_;
  std::array<uint64_t, 2> version_{2, 6};
};

}  // namespace

std::string pal_metadata(const isa::Target& target, std::string_view given, std::span<const ShaderUsage> shaders) {
  PipelineNote note(target, given);
  for (const ShaderUsage& shader : shaders) note.add(shader);
  return note.finish();
}

}  // namespace comber::abi

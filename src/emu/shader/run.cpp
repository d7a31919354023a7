// What the driver and the hardware do before a shader's first instruction.
#include "emu/shader/run.h"

#include <algorithm>

#include "abi/pixel_inputs.h"
#include "abi/registers.h"
#include "emu/host/services.h"
#include "emu/machine/hazards.h"
#include "emu/machine/workload.h"
#include "emu/shader/loader.h"
#include "emu/shader/pipeline.h"
#include "isa/features.h"
#include "object/code_object.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

namespace reg = isa::reg;

constexpr unsigned unfilled = ~0U;

/// For each VGPR, its place among those that the launch gives a lane.
std::vector<unsigned> arrange_vgprs(const ShaderConfig& config, unsigned given) {
  std::vector<unsigned> places;
  unsigned next = 0;
  if (config.stage == ShaderStage::pixel) {
    if (abi::lacks_coordinates(config.addressed_inputs) || (config.enabled_inputs & ~config.addressed_inputs) != 0) {
      fail("the hardware cannot start a pixel shader whose inputs are {:#x}, of which {:#x} are enabled",
           config.addressed_inputs, config.enabled_inputs);
    }
    for (unsigned input = 0; input < abi::pixel_inputs.size(); ++input) {
      for (unsigned i = 0; i < abi::pixel_inputs[input].dwords; ++i, ++next) {
        if ((config.addressed_inputs >> input & 1) != 0)
          places.push_back((config.enabled_inputs >> input & 1) != 0 && next < given ? next : unfilled);
      }
    }
  }
  for (; next < given; ++next) places.push_back(next);
  return places;
}

class ShaderGroup final : public Workload {
 public:
  ShaderGroup(const ShaderLaunch& shader, const ShaderConfig& config, uint64_t entry, Pipeline& pipeline)
      : shader_(shader), config_(config), entry_(entry), pipeline_(pipeline) {}

  [[nodiscard]] uint32_t lds_bytes() const override { return 0; }
  [[nodiscard]] uint32_t group_lanes() const override { return shader_.lanes; }
  [[nodiscard]] uint64_t group_count() const override { return 1; }
  [[nodiscard]] bool is_cooperative() const override { return false; }

  void start(Machine& machine, Group& group, uint64_t number) const override {
    // A shader need not say how much LDS it uses.
    reset_group(machine, group, number, machine.target.processor->lds_bytes);
    for (Wave& wave : group.waves) start_wave(wave);
  }

  void finish(const Group& group) const override {
    for (const Wave& wave : group.waves) pipeline_.finish(wave);
  }

 private:
  void start_wave(Wave& wave) const {
    wave.pc = entry_;
    const uint32_t stated = config_.resources1 >> 12;
    const uint32_t compute_mode =
        (stated & 0xff) | ((stated >> 9 & 1) * Mode::dx10_clamp) | ((stated >> 11 & 1) * Mode::ieee);
    wave.mode = {config_.stage == ShaderStage::compute ? compute_mode : shader_.float_mode | Mode::dx10_clamp};
    wave.set_pair(reg::exec, pipeline_.lanes_at_start(wave));
    const size_t sgprs = shader_.sgprs.size() / wave.group.waves.size();
    if (sgprs > reg::vcc || sgprs * wave.group.waves.size() != shader_.sgprs.size())
      fail("'sgprs' must have the same number of dwords, at most {}, for each of {} waves", reg::vcc,
           wave.group.waves.size());
    std::copy_n(shader_.sgprs.begin() + static_cast<ptrdiff_t>(sgprs * wave.index), sgprs, wave.sgprs.begin());
    if (wave.target.has(isa::Feature::workgroup_ids_in_ttmp)) {
      wave.sgprs[reg::ttmp0 + 6] = wave.sgprs[reg::ttmp0 + 7] = wave.sgprs[reg::ttmp0 + 9] = 0;
      wave.sgprs[reg::ttmp0 + 8] = wave.index << 25;
    }
    const auto given = static_cast<unsigned>(shader_.vgprs.size() / shader_.lanes);
    const std::vector<unsigned> places = arrange_vgprs(config_, given);
    for (unsigned index = 0; index < std::min<size_t>(places.size(), wave.machine.program.limits().vgprs); ++index) {
      const size_t first = size_t{wave.index} * wave.lane_count;
      for (unsigned lane = 0; places[index] != unfilled && lane < wave.lane_count && first + lane < shader_.lanes;
           ++lane)
        wave.vgpr(reg::v0 + index)[lane] = shader_.vgprs[(first + lane) * given + places[index]];
    }
  }

  const ShaderLaunch& shader_;
  const ShaderConfig& config_;
  uint64_t entry_;
  Pipeline& pipeline_;
};

/// By part. A descriptor holds only 48 bits of an address, so memory that has more answers to those too.
std::vector<uint64_t> map_memory(AddressSpace& space, const Launch& launch, const ShaderLaunch& shader) {
  std::vector<uint64_t> addresses(launch.part_count());
  for (const auto& [part, address] : shader.addresses) {
    addresses[part] = space.place(launch.part_name(part), address, launch.part(part).bytes).base;
    if (address > low_mask(48)) space.place(launch.part_name(part), address & low_mask(48), launch.part(part).bytes);
  }
  for (size_t part = 0; part < addresses.size(); ++part) {
    if (addresses[part] == 0) addresses[part] = space.map(launch.part_name(part), launch.part(part).bytes, {}).base;
  }
  return addresses;
}

}  // namespace

Report run_shader(const object::CodeObject& code, const Launch& launch, const ShaderLaunch& shader,
                  const Options& options) {
  const ShaderConfig config = read_shader_config(code);
  if (config.stage != shader.stage) {
    fail("the code is an amdgpu_{} shader, and the launch is for an amdgpu_{} one", abi::record_of(config.stage).name,
         abi::record_of(shader.stage).name);
  }
  const isa::Target target = isa::parse_target(code.target.id(), fmt::format("+wavefrontsize{}", shader.wave_size));
  AddressSpace space;
  const std::vector<uint64_t> addresses = map_memory(space, launch, shader);
  Hazards hazards(code, target);
  Program::Code loaded = load_shader(space, code);
  loaded.hazards = &hazards;
  const unsigned vgprs = ((config.resources1 & 63) + 1) * (target.wave_size == 32 ? 8 : 4);
  Memory memory(space);
  Machine machine(target, memory, loaded,
                  {.sgprs = reg::vcc, .vgprs = std::min<unsigned>(vgprs, target.processor->vgprs)},
                  {.kernel = "the shader", .waves_per_group = divide_up<uint32_t>(shader.lanes, target.wave_size)});
  machine.scratch_bytes =
      std::min(config.wave_scratch_bytes, target.processor->max_scratch_per_wave) / target.wave_size;
  if (target.has(isa::Feature::gds)) machine.gds.resize(65536);
  Pipeline pipeline(launch, shader);
  machine.pipeline = &pipeline;
  HostServices host(space);
  launch.write_descriptors(addresses, target);
  launch.move_pointers(addresses, 1);
  run_waves(ShaderGroup(shader, config, loaded.address, pipeline), machine, host, options);
  launch.move_pointers(addresses, -1);
  return std::move(machine.report);
}

}  // namespace comber::emu

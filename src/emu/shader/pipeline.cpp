#include "emu/shader/pipeline.h"

#include <cstring>

#include "emu/machine/machine.h"
#include "support/error.h"

namespace comber::emu {

std::span<const uint32_t, 3> Pipeline::parameters(const Wave& wave, isa::Attribute attribute) const {
  const size_t first = 3 * (size_t{4} * attribute.number + attribute.channel);
  if (first + 3 > shader_.attributes.size()) fail("the launch gives no attribute {}", attribute.number);
  if (shader_.primitive_mask && wave.m0() != *shader_.primitive_mask)
    fail("m0 holds {:#x}, and the primitive mask is {:#x}", wave.m0(), *shader_.primitive_mask);
  return std::span(shader_.attributes).subspan(first).first<3>();
}

uint64_t Pipeline::lanes_at_start(const Wave& wave) const {
  uint64_t lanes = 0;
  const size_t first = size_t{wave.index} * wave.lane_count;
  for (unsigned lane = 0; lane < wave.lane_count && first + lane < shader_.lanes; ++lane) {
    if (shader_.active.empty() || shader_.active[first + lane] != 0) lanes |= uint64_t{1} << lane;
  }
  return lanes;
}

Pipeline::WaveExports& Pipeline::exports_of(const Wave& wave) {
  waves_.resize(wave.group.waves.size());
  return waves_[wave.index];
}

void Pipeline::receive(const Wave& wave, const Step& export_step) {
  using isa::ExportFlag;
  const ExportFlag flags = isa::export_flags(export_step.modifiers());
  WaveExports& own = exports_of(wave);
  if (shader_.stage == ShaderStage::pixel) {
    if (own.is_done) fail("the wave has made its last export already");
    own.is_done = has_any(flags, ExportFlag::done);
    if (has_any(flags, wave.target.processor->generation >= 11 ? ExportFlag::done : ExportFlag::valid_mask))
      own.valid = wave.exec();
    if (const uint64_t helpers = own.valid & ~lanes_at_start(wave); helpers != 0)
      fail("lane {} exports, although it is a helper lane", std::countr_zero(helpers));
  }
  const std::string target = isa::export_target_name(wave.target, export_step.use(0).value);
  for (unsigned channel = 0; channel < 4; ++channel) {
    const isa::Operand& source = export_step.use(1 + channel);
    if (!is_register(source) || wave.exec() == 0) continue;
    const auto output = shader_.outputs.find(target);
    if (output == shader_.outputs.end()) fail("the launch has no buffer for '{}' among its 'exports'", target);
    own.exports.push_back({output->second, has_any(flags, ExportFlag::compressed) ? channel / 2 : channel, wave.exec(),
                           wave.vgpr(source.reg)});
  }
}

void Pipeline::write(size_t part, size_t index, uint32_t value) const {
  const std::span<uint8_t> bytes = launch_.part(part).bytes;
  if (4 * index + 4 > bytes.size()) fail("{} has only {} bytes", launch_.part_name(part), bytes.size());
  std::memcpy(&bytes[4 * index], &value, 4);
}

void Pipeline::write_results(const Wave& wave) const {
  if (const auto output = shader_.outputs.find("sgprs"); output != shader_.outputs.end()) {
    const size_t count = launch_.part(output->second).bytes.size() / 4 / wave.group.waves.size();
    for (size_t i = 0; i < std::min<size_t>(count, isa::reg::vcc); ++i)
      write(output->second, wave.index * count + i, wave.sgprs[i]);
  }
  if (const auto output = shader_.outputs.find("vgprs"); output != shader_.outputs.end()) {
    const size_t count = launch_.part(output->second).bytes.size() / 4 / shader_.lanes;
    if (count > wave.machine.program.limits().vgprs) fail("the shader has fewer than {} VGPRs", count);
    for (const unsigned lane : EachLane{wave.exec()}) {
      for (unsigned i = 0; i < count; ++i)
        write(output->second, (wave.index * wave.lane_count + lane) * count + i, wave.vgpr(isa::reg::v0 + i)[lane]);
    }
  }
}

void Pipeline::finish(const Wave& wave) {
  const WaveExports& own = exports_of(wave);
  const bool is_pixel = shader_.stage == ShaderStage::pixel;
  const bool has_targets = shader_.outputs.size() > shader_.outputs.count("sgprs") + shader_.outputs.count("vgprs");
  if (is_pixel && has_targets && !own.is_done)
    fail("wave {} ends without an export that has 'done', which would hang the GPU", wave.index);
  for (const Export& sent : own.exports) {
    for (const unsigned lane : EachLane{sent.lanes & (is_pixel ? own.valid : wave.all_lanes)})
      write(sent.part, 4 * (size_t{wave.index} * wave.lane_count + lane) + sent.channel, sent.data[lane]);
  }
  write_results(wave);
}

}  // namespace comber::emu

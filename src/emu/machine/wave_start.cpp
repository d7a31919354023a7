// The hardware's part of a launch: the state in which a wave starts. See "Initial Kernel Execution State" in LLVM's
// AMDGPU usage guide.
#include <algorithm>
#include <cstring>

#include "emu/machine/dispatch.h"
#include "isa/features.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

namespace reg = isa::reg;
using isa::Feature;

template <typename T>
void fill_with_junk(T* first, size_t count, uint32_t seed) {
  emu::fill_with_junk({reinterpret_cast<uint8_t*>(first), count * sizeof(T)}, seed);
}

uint32_t initial_mode(const object::KernelDescriptor& descriptor) {
  return descriptor.float_round_mode_32 | descriptor.float_round_mode_16_64 << 2 |
         descriptor.float_denorm_mode_32 << 4 | descriptor.float_denorm_mode_16_64 << 6 |
         descriptor.dx10_clamp * Mode::dx10_clamp | descriptor.ieee_mode * Mode::ieee |
         descriptor.fp16_overflow * Mode::f16_overflow;
}

void reset_wave(Wave& wave, uint32_t number) {
  const RegisterLimits& limits = wave.machine.program.limits();
  fill_with_junk(wave.sgprs.data(), reg::flat_scratch + 4, number);
  fill_with_junk(&wave.vgpr(reg::v0), limits.vgprs, number + 1);
  fill_with_junk(&wave.vgpr(reg::a0), limits.agprs, number + 2);
  wave.scratch.resize(size_t{wave.machine.scratch_bytes} * wave.lane_count);
  emu::fill_with_junk(wave.scratch, number + 3);
  wave.sgprs[reg::null] = 0;
  wave.joined_barrier = 0;
  wave.named_barrier_complete = false;
  wave.set_scc((number & 1) == 0);
  wave.state = Wave::State::running;
  wave.register_window = 0;
  wave.scratch_address = scratch_base + scratch_offset(wave);
  wave.awaited_barrier = 0;
  History& history = wave.machine.coherence.history;
  wave.number = number;
  wave.counters.reset(wave.target, &history);
  wave.knowledge = {};
  wave.knowledge.lds_settled = history.now() + 1;
  wave.recent.reset();
}

}  // namespace

RegisterLimits Dispatch::register_limits() const {
  const isa::Target& target = kernel_.target;
  const unsigned total = descriptor_.next_free_vgpr;
  RegisterLimits limits{.sgprs = reg::vcc, .vgprs = std::min<unsigned>(total, target.processor->vgprs)};
  if (descriptor_.next_free_sgpr != 0) limits.sgprs = std::min(descriptor_.next_free_sgpr, limits.sgprs);
  if (target.has(Feature::unified_agprs)) {
    limits.vgprs = std::min(limits.vgprs, descriptor_.accum_offset);
    limits.agprs = std::min<unsigned>(total - limits.vgprs, target.processor->agprs);
  } else if (target.has(Feature::agprs)) {
    limits.agprs = limits.vgprs;
  }
  return limits;
}

Grid Dispatch::grid() const {
  return {kernel_.name, launch_.groups, divide_up<uint32_t>(group_lanes_, kernel_.target.wave_size), is_cooperative()};
}

void reset_group(Machine& machine, Group& group, uint64_t number, uint32_t lds_bytes) {
  group.id = machine.grid.group_id(number);
  const unsigned waves = machine.grid.waves_per_group;
  while (group.waves.size() < waves) group.waves.emplace_back(machine, group, group.waves.size());
  group.live_waves = waves;
  group.arrived_waves = 0;
  group.released_barriers = 0;
  group.arriving = group.released = {};
  group.lds.bytes.resize(lds_bytes);
  emu::fill_with_junk(group.lds.bytes, number);
  for (Wave& wave : group.waves) reset_wave(wave, number * waves + wave.index);
}

void Dispatch::start(Machine& machine, Group& group, uint64_t number) const {
  reset_group(machine, group, number, lds_bytes_);
  group.named_barriers.assign(size_t{4} * kernel_.descriptor.named_barrier_count, {});
  for (Wave& wave : group.waves) start_wave(wave);
}

void Dispatch::start_wave(Wave& wave) const {
  wave.pc = code_.load_bias + kernel_.entry_address;
  if (descriptor_.user_sgpr_kernarg_preload_length != 0 && wave.target.has(Feature::preload_prologue)) {
    wave.pc += object::preload_prologue_bytes;
  }
  wave.mode = {initial_mode(descriptor_)};
  wave.set_pair(reg::exec, low_mask(std::min(group_lanes_ - wave.index * wave.lane_count, wave.lane_count)));
  set_user_sgprs(wave);
  set_system_sgprs(wave);
  set_workitem_ids(wave);
}

void Dispatch::set_user_sgprs(Wave& wave) const {
  unsigned next = 0;
  const auto give = [&](uint32_t enabled, uint64_t value) {
    if (enabled == 0) return;
    wave.set_pair(next, value);
    next += 2;
  };
  // A swizzled buffer that adds the lane's number to the index, with as many indices interleaved as there are lanes.
  const uint64_t index_stride = wave.lane_count == 64 ? 3 : 2;
  give(descriptor_.user_sgpr_private_segment_buffer, scratch_base | uint64_t{1} << 63);
  give(descriptor_.user_sgpr_private_segment_buffer, low_mask(32) | index_stride << 53 | uint64_t{1} << 55);
  give(descriptor_.user_sgpr_dispatch_ptr, packet_address_);
  give(descriptor_.user_sgpr_queue_ptr, queue_address_);
  give(descriptor_.user_sgpr_kernarg_segment_ptr, arguments_address_);
  give(descriptor_.user_sgpr_dispatch_id, 0);
  give(descriptor_.user_sgpr_flat_scratch_init, scratch_base);
  if (descriptor_.user_sgpr_private_segment_size != 0) wave.sgprs[next++] = scratch_bytes_;

  const size_t first = descriptor_.user_sgpr_kernarg_preload_offset;
  const size_t count = descriptor_.user_sgpr_kernarg_preload_length;
  if (next + count > descriptor_.user_sgpr_count) {
    fail("the kernel's descriptor enables {} user SGPRs, but counts {}", next + count, descriptor_.user_sgpr_count);
  }
  if ((first + count) * 4 > arguments_.size()) fail("the kernel's descriptor preloads more than its arguments");
  std::memcpy(&wave.sgprs[next], arguments_.data() + first * 4, count * 4);
}

void Dispatch::set_system_sgprs(Wave& wave) const {
  const std::array enabled{descriptor_.system_sgpr_workgroup_id_x, descriptor_.system_sgpr_workgroup_id_y,
                           descriptor_.system_sgpr_workgroup_id_z};
  const auto& id = wave.group.id;
  if (wave.target.has(Feature::workgroup_ids_in_ttmp)) {
    wave.sgprs[reg::ttmp0 + 6] = 0;  // The workgroup's place in a cluster of one.
    if (enabled[1] != 0 || enabled[2] != 0)
      wave.sgprs[reg::ttmp0 + 7] = (id[1] & 0xffff) | (enabled[2] != 0 ? id[2] << 16 : 0);
    wave.sgprs[reg::ttmp0 + 8] = wave.index << 25;
    wave.sgprs[reg::ttmp0 + 9] = id[0];
    return;
  }
  unsigned next = descriptor_.user_sgpr_count;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (enabled[axis] != 0) wave.sgprs[next++] = id[axis];
  }
  if (descriptor_.system_sgpr_workgroup_info != 0)
    wave.sgprs[next++] = (wave.index == 0 ? 1U << 31 : 0) | wave.group.waves.size();
  if (descriptor_.enable_private_segment != 0 && !wave.target.has(Feature::architected_scratch))
    wave.sgprs[next] = scratch_offset(wave);
}

void Dispatch::set_workitem_ids(Wave& wave) const {
  const auto& size = launch_.group_size;
  const unsigned axes = std::min(descriptor_.system_vgpr_workitem_id + 1, 3U);
  const bool packed = wave.target.has(Feature::packed_workitem_ids);
  for (const unsigned lane : EachLane{wave.exec()}) {
    const uint32_t flat = wave.index * wave.lane_count + lane;
    const std::array id{flat % size[0], flat / size[0] % size[1], flat / size[0] / size[1]};
    wave.vgpr(reg::v0)[lane] = id[0];
    for (unsigned axis = 1; axis < axes; ++axis) {
      if (packed) {
        wave.vgpr(reg::v0)[lane] |= id[axis] << 10 * axis;
      } else {
        wave.vgpr(reg::v0 + axis)[lane] = id[axis];
      }
    }
  }
}

}  // namespace comber::emu

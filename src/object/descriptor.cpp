#include "object/descriptor.h"

#include <algorithm>
#include <cstring>

#include "isa/chips.h"
#include "isa/features.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::object {
namespace {

using namespace isa::chips;

static_assert(all == isa::ChipSet::first(isa::chip_count), "say which fields the new chip has");
constexpr isa::ChipSet unified = gfx90a | gfx94;
constexpr isa::ChipSet buffer_scratch = vega | gfx908 | gfx90a | gfx10;
constexpr isa::ChipSet xnack = gfx9 | rdna1 | gfx1250;

constexpr int16_t rsrc3 = 352, rsrc1 = 384, rsrc2 = 416, properties = 448, derived = -1;

#define FIELD(name) #name, &KernelDescriptor::name
constexpr DescriptorField fields[] = {
    {FIELD(group_segment_fixed_size), all, 32, 0},
    {FIELD(private_segment_fixed_size), all, 32, 32},
    {FIELD(kernarg_size), all, 32, 64},
    {FIELD(user_sgpr_count), all - gfx1250, 5, rsrc2 + 1},
    {FIELD(user_sgpr_count), gfx1250, 6, rsrc2 + 1},
    {FIELD(user_sgpr_private_segment_buffer), buffer_scratch, 1, properties},
    {FIELD(user_sgpr_dispatch_ptr), all, 1, properties + 1},
    {FIELD(user_sgpr_queue_ptr), all, 1, properties + 2},
    {FIELD(user_sgpr_kernarg_segment_ptr), all, 1, properties + 3},
    {FIELD(user_sgpr_dispatch_id), all, 1, properties + 4},
    {FIELD(user_sgpr_flat_scratch_init), buffer_scratch, 1, properties + 5},
    {FIELD(user_sgpr_kernarg_preload_length), unified | gfx1250, 7, properties + 16},
    {FIELD(user_sgpr_kernarg_preload_offset), unified | gfx1250, 9, properties + 23},
    {FIELD(user_sgpr_private_segment_size), all, 1, properties + 6},
    {FIELD(wavefront_size32), from_gfx10, 1, properties + 10},
    {FIELD(uses_dynamic_stack), all, 1, properties + 11},
    {FIELD(enable_private_segment), all - buffer_scratch, 1, rsrc2},
    {"system_sgpr_private_segment_wavefront_offset", &KernelDescriptor::enable_private_segment, buffer_scratch, 1,
     rsrc2},
    {FIELD(system_sgpr_workgroup_id_x), all, 1, rsrc2 + 7},
    {FIELD(system_sgpr_workgroup_id_y), all, 1, rsrc2 + 8},
    {FIELD(system_sgpr_workgroup_id_z), all, 1, rsrc2 + 9},
    {FIELD(system_sgpr_workgroup_info), all, 1, rsrc2 + 10},
    {FIELD(system_vgpr_workitem_id), all, 2, rsrc2 + 11},
    {FIELD(next_free_vgpr), all, 11, derived},
    {FIELD(next_free_sgpr), all, 8, derived},
    {FIELD(accum_offset), unified, 9, derived},
    {FIELD(named_barrier_count), gfx1250, 3, rsrc3 + 14},
    {FIELD(reserve_vcc), all, 1, derived},
    {FIELD(reserve_flat_scratch), buffer_scratch, 1, derived},
    {FIELD(reserve_xnack_mask), xnack, 1, derived},
    {FIELD(float_round_mode_32), all, 2, rsrc1 + 12},
    {FIELD(float_round_mode_16_64), all, 2, rsrc1 + 14},
    {FIELD(float_denorm_mode_32), all, 2, rsrc1 + 16},
    {FIELD(float_denorm_mode_16_64), all, 2, rsrc1 + 18},
    {FIELD(dx10_clamp), before_gfx12, 1, rsrc1 + 21},
    {FIELD(ieee_mode), before_gfx12, 1, rsrc1 + 23},
    {FIELD(fp16_overflow), all, 1, rsrc1 + 26},
    {FIELD(tg_split), unified, 1, rsrc3 + 16},
    {FIELD(workgroup_processor_mode), from_gfx10 - gfx1250, 1, rsrc1 + 29},
    {FIELD(memory_ordered), from_gfx10, 1, rsrc1 + 30},
    {FIELD(forward_progress), from_gfx10, 1, rsrc1 + 31},
    {FIELD(shared_vgpr_count), gfx10 | gfx11, 4, rsrc3},
    {FIELD(inst_pref_size), gfx11, 6, rsrc3 + 4},
    {FIELD(inst_pref_size), gfx12, 8, rsrc3 + 4},
    {FIELD(round_robin_scheduling), gfx12, 1, rsrc1 + 21},
    {FIELD(exception_fp_ieee_invalid_op), all, 1, rsrc2 + 24},
    {FIELD(exception_fp_denorm_src), all, 1, rsrc2 + 25},
    {FIELD(exception_fp_ieee_div_zero), all, 1, rsrc2 + 26},
    {FIELD(exception_fp_ieee_overflow), all, 1, rsrc2 + 27},
    {FIELD(exception_fp_ieee_underflow), all, 1, rsrc2 + 28},
    {FIELD(exception_fp_ieee_inexact), all, 1, rsrc2 + 29},
    {FIELD(exception_int_div_zero), all, 1, rsrc2 + 30},
};
#undef FIELD

constexpr unsigned sgpr_granule = 8;
constexpr unsigned accum_granule = 4;

/// The unit of the descriptor's VGPR count, which may be finer than the unit of allocation.
unsigned vgpr_granule(const isa::Target& target, const KernelDescriptor& descriptor) {
  static constexpr isa::PerChip<uint8_t> granules{{unified | gfx1250, 8}, {vega | gfx908 | rdna, 4}};
  const unsigned wave64_granule = granules[target.chip()];
  return descriptor.wavefront_size32 != 0 ? 2 * wave64_granule : wave64_granule;
}

class Words {
 public:
  void put(unsigned bit, unsigned width, uint32_t value, std::string_view name) {
    if (value > low_mask(width)) fail("the kernel descriptor's {} is out of range", name);
    words[bit / 32] |= value << bit % 32;
  }
  /// A count is stored as its number of granules, less one.
  void put_count(unsigned bit, unsigned width, uint32_t count, unsigned granule, std::string_view name) {
    put(bit, width, divide_up(std::max(count, 1U), granule) - 1, name);
  }
  [[nodiscard]] uint32_t get(unsigned bit, unsigned width) const {
    return words[bit / 32] >> bit % 32 & low_mask(width);
  }

  std::array<uint32_t, descriptor_bytes / 4> words{};
};

}  // namespace

std::span<const DescriptorField> descriptor_fields() { return fields; }

KernelDescriptor default_descriptor(const isa::Target& target) {
  KernelDescriptor wanted{.system_sgpr_workgroup_id_x = 1,
                          .reserve_vcc = 1,
                          .reserve_flat_scratch = 1,
                          .reserve_xnack_mask = target.xnack == isa::Setting::any || target.xnack == isa::Setting::on,
                          .wavefront_size32 = target.wave_size == 32,
                          .float_denorm_mode_16_64 = 3,
                          .dx10_clamp = 1,
                          .ieee_mode = 1,
                          .tg_split = target.tg_split,
                          .workgroup_processor_mode = !target.cu_mode,
                          .memory_ordered = 1,
                          .forward_progress = 1};
  KernelDescriptor descriptor;
  for (const DescriptorField& field : fields) {
    if (field.exists_on(target)) descriptor.*field.member = wanted.*field.member;
  }
  return descriptor;
}

unsigned implied_user_sgprs(const KernelDescriptor& descriptor) {
  const unsigned pairs = descriptor.user_sgpr_dispatch_ptr + descriptor.user_sgpr_queue_ptr +
                         descriptor.user_sgpr_kernarg_segment_ptr + descriptor.user_sgpr_dispatch_id +
                         descriptor.user_sgpr_flat_scratch_init;
  return 4 * descriptor.user_sgpr_private_segment_buffer + 2 * pairs + descriptor.user_sgpr_private_segment_size +
         descriptor.user_sgpr_kernarg_preload_length;
}

unsigned total_sgprs(const isa::Target& target, const KernelDescriptor& descriptor) {
  // On gfx9 the special pairs are stacked above the numbered registers, so the lowest in use decides.
  unsigned special = descriptor.reserve_vcc != 0 ? 2 : 0;
  if (target.processor->generation < 10) {
    if (descriptor.reserve_xnack_mask != 0) special = 4;
    if (descriptor.reserve_flat_scratch != 0 || target.has(isa::Feature::architected_scratch)) special = 6;
  }
  return descriptor.next_free_sgpr + special;
}

std::array<char, descriptor_bytes> encode_descriptor(const isa::Target& target, const KernelDescriptor& descriptor) {
  Words words;
  for (const DescriptorField& field : fields) {
    if (field.bit != derived && field.exists_on(target)) {
      words.put(field.bit, field.width, descriptor.*field.member, field.name);
    }
  }
  words.put_count(rsrc1, 6, descriptor.next_free_vgpr, vgpr_granule(target, descriptor), "next_free_vgpr");
  if (target.processor->generation < 10) {
    words.put_count(rsrc1 + 6, 4, total_sgprs(target, descriptor), sgpr_granule, "next_free_sgpr");
  }
  if (target.has(isa::Feature::unified_agprs)) {
    words.put_count(rsrc3, 6, descriptor.accum_offset, accum_granule, "accum_offset");
  }
  auto bytes = std::bit_cast<std::array<char, descriptor_bytes>>(words.words);
  std::memcpy(&bytes[descriptor_entry_field], &descriptor.entry_offset, sizeof descriptor.entry_offset);
  return bytes;
}

KernelDescriptor decode_descriptor(const isa::Target& target, std::span<const char, descriptor_bytes> bytes) {
  Words words;
  std::memcpy(words.words.data(), bytes.data(), descriptor_bytes);
  KernelDescriptor descriptor;
  std::memcpy(&descriptor.entry_offset, &bytes[descriptor_entry_field], sizeof descriptor.entry_offset);
  for (const DescriptorField& field : fields) {
    if (field.bit != derived && field.exists_on(target)) descriptor.*field.member = words.get(field.bit, field.width);
  }
  descriptor.next_free_vgpr = (words.get(rsrc1, 6) + 1) * vgpr_granule(target, descriptor);
  if (target.processor->generation < 10) descriptor.next_free_sgpr = (words.get(rsrc1 + 6, 4) + 1) * sgpr_granule;
  if (target.has(isa::Feature::unified_agprs)) descriptor.accum_offset = (words.get(rsrc3, 6) + 1) * accum_granule;
  return descriptor;
}

}  // namespace comber::object

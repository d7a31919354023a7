#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "isa/target.h"

namespace comber::object {

inline constexpr unsigned descriptor_bytes = 64;
/// Where in a descriptor the distance to the kernel's code is kept.
inline constexpr unsigned descriptor_entry_field = 16;
/// Hardware that preloads arguments enters a kernel this many bytes after its symbol.
inline constexpr unsigned preload_prologue_bytes = 256;

/// A kernel descriptor. Fields are named after their `.amdhsa_` directives; those that a chip lacks are zero.
struct KernelDescriptor {
  int64_t entry_offset = 0;  ///< From the descriptor to the code.
  uint32_t group_segment_fixed_size = 0;
  uint32_t private_segment_fixed_size = 0;
  uint32_t kernarg_size = 0;

  // User SGPRs, in the order in which they are set up.
  uint32_t user_sgpr_count = 0;
  uint32_t user_sgpr_private_segment_buffer = 0;
  uint32_t user_sgpr_dispatch_ptr = 0;
  uint32_t user_sgpr_queue_ptr = 0;
  uint32_t user_sgpr_kernarg_segment_ptr = 0;
  uint32_t user_sgpr_dispatch_id = 0;
  uint32_t user_sgpr_flat_scratch_init = 0;
  uint32_t user_sgpr_private_segment_size = 0;
  uint32_t user_sgpr_kernarg_preload_length = 0;  ///< Dwords.
  uint32_t user_sgpr_kernarg_preload_offset = 0;  ///< Dwords.

  uint32_t system_sgpr_workgroup_id_x = 0;
  uint32_t system_sgpr_workgroup_id_y = 0;
  uint32_t system_sgpr_workgroup_id_z = 0;
  uint32_t system_sgpr_workgroup_info = 0;
  uint32_t enable_private_segment = 0;   ///< Without architected scratch, it adds the wave's offset as an SGPR.
  uint32_t system_vgpr_workitem_id = 0;  ///< 0: x; 1: x and y; 2: x, y and z.

  // Decoding gives the register counts as allocated: rounded up, with the special SGPRs included.
  uint32_t next_free_vgpr = 0;  ///< With the AGPRs, where the file is unified.
  uint32_t next_free_sgpr = 0;  ///< Decoded as zero from gfx10 on, where a wave has them all.
  uint32_t accum_offset = 0;
  uint32_t reserve_vcc = 0;
  uint32_t reserve_flat_scratch = 0;
  uint32_t reserve_xnack_mask = 0;

  uint32_t wavefront_size32 = 0;
  uint32_t uses_dynamic_stack = 0;
  uint32_t float_round_mode_32 = 0;
  uint32_t float_round_mode_16_64 = 0;
  uint32_t float_denorm_mode_32 = 0;
  uint32_t float_denorm_mode_16_64 = 0;
  uint32_t dx10_clamp = 0;
  uint32_t ieee_mode = 0;
  uint32_t fp16_overflow = 0;
  uint32_t tg_split = 0;
  uint32_t workgroup_processor_mode = 0;
  uint32_t memory_ordered = 0;
  uint32_t forward_progress = 0;
  uint32_t shared_vgpr_count = 0;
  uint32_t inst_pref_size = 0;
  uint32_t round_robin_scheduling = 0;
  uint32_t named_barrier_count = 0;
  uint32_t exception_fp_ieee_invalid_op = 0;
  uint32_t exception_fp_denorm_src = 0;
  uint32_t exception_fp_ieee_div_zero = 0;
  uint32_t exception_fp_ieee_overflow = 0;
  uint32_t exception_fp_ieee_underflow = 0;
  uint32_t exception_fp_ieee_inexact = 0;
  uint32_t exception_int_div_zero = 0;

  bool operator==(const KernelDescriptor&) const = default;
};

/// One `.amdhsa_` directive.
struct DescriptorField {
  std::string_view name;  ///< Without `.amdhsa_`.
  uint32_t KernelDescriptor::* member;
  isa::ChipSet chips;
  uint8_t width;  ///< Bits.
  int16_t bit;    ///< Its place in the descriptor; negative if it is not stored as it stands.

  [[nodiscard]] bool exists_on(const isa::Target& target) const { return chips.has(target.chip()); }
};
std::span<const DescriptorField> descriptor_fields();

/// What an empty `.amdhsa_kernel` block stands for.
KernelDescriptor default_descriptor(const isa::Target& target);

/// The user SGPRs that the enabled inputs take.
unsigned implied_user_sgprs(const KernelDescriptor& descriptor);
/// The SGPRs that a wave needs, with the special ones.
unsigned total_sgprs(const isa::Target& target, const KernelDescriptor& descriptor);

/// Fails if a value does not fit its field.
std::array<char, descriptor_bytes> encode_descriptor(const isa::Target& target, const KernelDescriptor& descriptor);
KernelDescriptor decode_descriptor(const isa::Target& target, std::span<const char, descriptor_bytes> bytes);

}  // namespace comber::object

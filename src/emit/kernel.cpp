#include "emit/kernel.h"

#include <algorithm>

#include "isa/features.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emit {
namespace {

using isa::Feature;
using object::KernelDescriptor;

constexpr size_t prefetch_line_bytes = 128;

void describe_inputs(const mir::Resources& total, KernelDescriptor& descriptor) {
  const auto has = [&](Input input) { return (total.inputs & input_bit(input)) != 0 ? 1U : 0U; };
  descriptor.user_sgpr_private_segment_buffer = has(Input::wave_scratch_offset);
  descriptor.user_sgpr_dispatch_ptr = has(Input::dispatch_ptr);
  descriptor.user_sgpr_queue_ptr = has(Input::queue_ptr);
  descriptor.user_sgpr_kernarg_segment_ptr = has(Input::kernarg_ptr) | has(Input::implicitarg_ptr);
  descriptor.user_sgpr_dispatch_id = has(Input::dispatch_id);
  descriptor.user_sgpr_flat_scratch_init = descriptor.reserve_flat_scratch = has(Input::flat_scratch_init);
  descriptor.user_sgpr_kernarg_preload_length = total.preloaded_dwords;
  descriptor.user_sgpr_count = std::max<unsigned>(total.user_sgprs, object::implied_user_sgprs(descriptor));
  descriptor.system_sgpr_workgroup_id_x = has(Input::workgroup_id_x);
  descriptor.system_sgpr_workgroup_id_y = has(Input::workgroup_id_y);
  descriptor.system_sgpr_workgroup_id_z = has(Input::workgroup_id_z);
  descriptor.system_vgpr_workitem_id = has(Input::workitem_id_z) != 0 ? 2 : has(Input::workitem_id_y);
  // The runtime takes a request for scratch without a size for the sign of a bad code object. The wave's offset is the
  // last SGPR that hardware fills, so leaving it out moves no other.
  descriptor.enable_private_segment = total.frame_bytes != 0 || total.dynamic_stack;
}

/// The counts cover the registers that hardware fills, whether or not the code reads them.
void describe_registers(const isa::Target& target, const mir::Resources& total, KernelDescriptor& descriptor) {
  unsigned filled_sgprs = descriptor.user_sgpr_count;
  if (!target.has(Feature::workgroup_ids_in_ttmp)) {
    filled_sgprs += descriptor.system_sgpr_workgroup_id_x + descriptor.system_sgpr_workgroup_id_y +
                    descriptor.system_sgpr_workgroup_id_z;
  }
  if (!target.has(Feature::architected_scratch)) filled_sgprs += descriptor.enable_private_segment;
  descriptor.next_free_sgpr = std::max<unsigned>(total.sgprs, filled_sgprs);
  descriptor.reserve_vcc = total.uses_vcc;

  const unsigned filled_vgprs = target.has(Feature::packed_workitem_ids) ? 1 : descriptor.system_vgpr_workitem_id + 1;
  const unsigned vgprs = std::max<unsigned>(total.vgprs, filled_vgprs);
  descriptor.next_free_vgpr = std::max<unsigned>(vgprs, total.agprs);
  if (target.has(Feature::unified_agprs)) {
    descriptor.accum_offset = align_up(vgprs, 4);
    if (total.agprs != 0) descriptor.next_free_vgpr = descriptor.accum_offset + total.agprs;
  }
}

/// The hardware has no limit on waves but the registers that each takes.
void limit_waves(const isa::Target& target, const FunctionInfo& info, KernelDescriptor& descriptor) {
  const unsigned waves = std::max(info.max_waves, target.waves_for_group(info.max_group_size));
  if (info.max_waves == 0 || waves >= target.processor->max_waves_per_simd) return;
  const unsigned least =
      std::min(target.vector_registers_for_waves(waves + 1) + 1, target.vector_registers_for_waves(waves));
  descriptor.next_free_vgpr = std::max<unsigned>(descriptor.next_free_vgpr, least);
}

bool has_dynamic_lds(const KernelInterface& kernel) {
  return std::ranges::any_of(kernel.arguments, [](const KernelArgument& argument) {
    return argument.value_kind == "dynamic_shared_pointer" || argument.value_kind == "hidden_dynamic_lds_size";
  });
}

void require_within_limits(const isa::Target& target, const KernelInterface& kernel,
                           const KernelDescriptor& descriptor) {
  const isa::Processor& processor = *target.processor;
  const uint32_t scratch_limit = processor.max_scratch_per_wave / target.wave_size;
  if (descriptor.private_segment_fixed_size > scratch_limit) {
    fail("the stack needs {} bytes per lane, and the limit on {} is {}", descriptor.private_segment_fixed_size,
         processor.name, scratch_limit);
  }
  if (descriptor.next_free_sgpr > processor.sgprs) {
    fail("the kernel needs {} SGPRs, and the limit on {} is {}", descriptor.next_free_sgpr, processor.name,
         processor.sgprs);
  }
  if (target.tg_split && (descriptor.group_segment_fixed_size != 0 || has_dynamic_lds(kernel)))
    fail("the kernel uses LDS, which a workgroup that is split over compute units ('+tgsplit') does not have");
  if (descriptor.group_segment_fixed_size > processor.lds_bytes) {
    fail("the kernel needs {} bytes of LDS, and the limit on {} is {}", descriptor.group_segment_fixed_size,
         processor.name, processor.lds_bytes);
  }
}

object::ArgumentMetadata argument_metadata(const KernelArgument& argument) {
  return {.offset = argument.offset,
          .size = argument.size,
          .value_kind = argument.value_kind,
          .name = argument.name,
          .type_name = argument.type_name,
          .address_space = argument.address_space,
          .access = argument.access,
          .actual_access = argument.actual_access,
          .pointee_align = argument.pointee_align != 0 ? std::optional(argument.pointee_align) : std::nullopt,
          .is_const = argument.is_const,
          .is_restrict = argument.is_restrict,
          .is_volatile = argument.is_volatile,
          .is_pipe = argument.is_pipe};
}

/// The name of the handle that clang makes for a block passed to `enqueue_kernel`; empty for other kernels.
std::string_view runtime_handle(const Program& program, std::string_view kernel) {
  if (kernel.find("_block_invoke") == std::string_view::npos) return {};
  const auto handle = std::ranges::find(program.symbols, std::string(kernel) + ".runtime.handle", &Symbol::name);
  return handle != program.symbols.end() ? std::string_view(handle->name) : std::string_view();
}

}  // namespace

KernelDescriptor describe_kernel(const isa::Target& target, const FunctionInfo& info, const mir::Resources& total,
                                 size_t code_bytes) {
  KernelDescriptor descriptor = object::default_descriptor(target);
  descriptor.group_segment_fixed_size = info.kernel.lds_bytes;
  if (target.has(Feature::named_barriers)) descriptor.named_barrier_count = divide_up(info.kernel.named_barriers, 4U);
  descriptor.private_segment_fixed_size = total.frame_bytes;
  descriptor.kernarg_size = info.kernel.kernarg_size;
  descriptor.uses_dynamic_stack = total.dynamic_stack;
  descriptor.float_denorm_mode_32 = info.mode.denormals_f32;
  descriptor.float_denorm_mode_16_64 = info.mode.denormals_f16_f64;
  if (target.has(Feature::ieee_mode)) {
    descriptor.ieee_mode = info.mode.ieee;
    descriptor.dx10_clamp = info.mode.dx10_clamp;
  }
  for (const object::DescriptorField& field : object::descriptor_fields()) {
    if (field.member == &KernelDescriptor::inst_pref_size && field.exists_on(target)) {
      descriptor.inst_pref_size = std::min<uint64_t>(divide_up(code_bytes, prefetch_line_bytes), low_mask(field.width));
    }
  }
  describe_inputs(total, descriptor);
  describe_registers(target, total, descriptor);
  limit_waves(target, info, descriptor);
  require_within_limits(target, info.kernel, descriptor);
  return descriptor;
}

Occupancy find_occupancy(const isa::Target& target, const FunctionInfo& info, const mir::Resources& total,
                         unsigned reserved_vgprs, unsigned sgprs) {
  const uint32_t lds_bytes = info.kernel.lds_bytes;
  return std::ranges::min({Occupancy{target.processor->max_waves_per_simd, "chip"},
                           {target.waves_for_registers(std::max<unsigned>(total.vgprs, 1), total.agprs, 1), "vgprs"},
                           {target.waves_for_registers(reserved_vgprs, 0, 1), "waves-per-eu"},
                           {target.waves_for_registers(1, 0, sgprs), "sgprs"},
                           {lds_bytes == 0 ? ~0U : target.waves_for_lds(lds_bytes, info.max_group_size), "lds"}},
                          {}, &Occupancy::waves);
}

object::KernelMetadata kernel_metadata(const isa::Target& target, const Program& program, const FunctionInfo& info,
                                       const mir::Resources& total, const KernelDescriptor& descriptor) {
  const KernelInterface& kernel = info.kernel;
  KernelDescriptor used = descriptor;  // Without the registers that only keep waves out.
  describe_registers(target, total, used);
  object::KernelMetadata metadata{.name = program.symbols[info.symbol].name,
                                  .kernarg_segment_size = kernel.kernarg_size,
                                  .kernarg_segment_align = kernel.kernarg_align,
                                  .group_segment_fixed_size = kernel.lds_bytes,
                                  .private_segment_fixed_size = total.frame_bytes,
                                  .max_flat_workgroup_size = info.max_group_size,
                                  .wavefront_size = target.wave_size,
                                  .sgpr_count = object::total_sgprs(target, descriptor),
                                  .vgpr_count = used.next_free_vgpr,
                                  .sgpr_spill_count = total.spilled_sgprs,
                                  .vgpr_spill_count = total.spilled_vgprs,
                                  .reqd_workgroup_size = kernel.required_group_size,
                                  .workgroup_size_hint = kernel.group_size_hint,
                                  .language_version = program.opencl_version,
                                  .language = program.opencl_version ? "OpenCL C" : "",
                                  .vec_type_hint = kernel.vector_type_hint,
                                  .uses_dynamic_stack = total.dynamic_stack};
  if (target.has(Feature::agprs)) metadata.agpr_count = total.agprs;
  if (target.has(Feature::wgp)) metadata.workgroup_processor_mode = descriptor.workgroup_processor_mode;
  if (metadata.name == init_kernel_name) metadata.kind = "init";
  if (metadata.name == fini_kernel_name) metadata.kind = "fini";
  metadata.device_enqueue_symbol = runtime_handle(program, metadata.name);
  if (kernel.uniform_group_size) metadata.uniform_work_group_size = 1;
  metadata.args.reserve(kernel.arguments.size());
  for (const KernelArgument& argument : kernel.arguments) metadata.args.push_back(argument_metadata(argument));
  return metadata;
}

}  // namespace comber::emit

// The kernel-argument segment, as AMDGPUUsage describes it for code objects 4 to 6.
#include <algorithm>
#include <charconv>

#include "import/plan/module_plan.h"

namespace comber::import {
namespace {

using source::Attributes;
using source::Global;

constexpr uint64_t segment_limit = 1 << 20;

enum class When : uint8_t { always, unless_denied, printf, dynamic_lds };

struct HiddenArgument {
  std::string_view name;
  uint8_t offset;
  uint8_t size;
  When when = When::always;
  std::string_view denial;
};

constexpr HiddenArgument hidden_arguments[] = {
    {"hidden_block_count_x", 0, 4},
    {"hidden_block_count_y", 4, 4},
    {"hidden_block_count_z", 8, 4},
    {"hidden_group_size_x", 12, 2},
    {"hidden_group_size_y", 14, 2},
    {"hidden_group_size_z", 16, 2},
    {"hidden_remainder_x", 18, 2},
    {"hidden_remainder_y", 20, 2},
    {"hidden_remainder_z", 22, 2},
    {"hidden_global_offset_x", 40, 8},
    {"hidden_global_offset_y", 48, 8},
    {"hidden_global_offset_z", 56, 8},
    {"hidden_grid_dims", 64, 2},
    {"hidden_printf_buffer", printf_buffer_offset(5), 8, When::printf},
    {"hidden_hostcall_buffer", 80, 8, When::unless_denied, "amdgpu-no-hostcall-ptr"},
    {"hidden_multigrid_sync_arg", 88, 8, When::unless_denied, "amdgpu-no-multigrid-sync-arg"},
    {"hidden_heap_v1", 96, 8, When::unless_denied, "amdgpu-no-heap-ptr"},
    {"hidden_default_queue", 104, 8, When::unless_denied, "amdgpu-no-default-queue"},
    {"hidden_completion_action", 112, 8, When::unless_denied, "amdgpu-no-completion-action"},
    {"hidden_dynamic_lds_size", 120, 4, When::dynamic_lds},
    {"hidden_queue_ptr", 200, 8, When::unless_denied, "amdgpu-no-queue-ptr"},
};

/// Version 4 lists every slot, and printf takes the place of hostcall.
constexpr HiddenArgument old_hidden_arguments[] = {
    {"hidden_global_offset_x", 0, 8},
    {"hidden_global_offset_y", 8, 8},
    {"hidden_global_offset_z", 16, 8},
    {"hidden_hostcall_buffer", 24, 8, When::unless_denied, "amdgpu-no-hostcall-ptr"},
    {"hidden_default_queue", 32, 8, When::unless_denied, "amdgpu-no-default-queue"},
    {"hidden_completion_action", 40, 8, When::unless_denied, "amdgpu-no-completion-action"},
    {"hidden_multigrid_sync_arg", 48, 8, When::unless_denied, "amdgpu-no-multigrid-sync-arg"},
};

/// One argument's entry in one of OpenCL's lists.
std::string_view opencl_entry(const source::Module& module, const Global& kernel, std::string_view list, size_t index) {
  const std::span<const source::MetadataId> members = module.members(source::find_metadata(kernel.metadata, list));
  return index < members.size() ? module.text(members[index]) : std::string_view();
}

std::string_view value_kind(const TypeInfo& type, std::string_view base_type, bool is_pipe) {
  if (is_pipe) return "pipe";
  if (base_type.starts_with("image") && base_type.ends_with("_t")) return "image";
  if (base_type == "sampler_t") return "sampler";
  if (base_type == "queue_t") return "queue";
  if (type.kind != TypeKind::pointer) return "by_value";
  return type.address_space == address_space::lds ? "dynamic_shared_pointer" : "global_buffer";
}

KernelArgument describe(const source::Module& module, const Global& kernel, size_t index, const TypeInfo& type) {
  const Attributes& attributes = module.attributes[kernel.parameters[index].attributes];
  const auto entry = [&](std::string_view list) { return opencl_entry(module, kernel, list, index); };
  const auto qualified = [list = entry("kernel_arg_type_qual")](std::string_view word) {
    return list.find(word) != std::string_view::npos;
  };
  KernelArgument argument{.name = std::string(entry("kernel_arg_name")),
                          .type_name = std::string(entry("kernel_arg_type")),
                          .is_const = qualified("const"),
                          .is_restrict = qualified("restrict"),
                          .is_volatile = qualified("volatile"),
                          .is_pipe = qualified("pipe")};
  if (argument.name.empty()) argument.name = kernel.parameters[index].name;
  if (const std::string_view access = entry("kernel_arg_access_qual"); access != "none") argument.access = access;
  argument.value_kind = value_kind(type, entry("kernel_arg_base_type"), argument.is_pipe);
  if (attributes.no_alias && (attributes.read_only || attributes.write_only)) {
    argument.actual_access = attributes.read_only ? "read_only" : "write_only";
  }
  if (type.kind != TypeKind::pointer) return argument;
  constexpr std::array spaces{"generic", "global", "region", "local", "constant", "private"};
  const bool is_plain = argument.value_kind == "global_buffer" || argument.value_kind == "dynamic_shared_pointer";
  if (is_plain && type.address_space < spaces.size()) argument.address_space = spaces[type.address_space];
  if (type.address_space == address_space::lds) {
    argument.pointee_align = static_cast<uint32_t>(std::max<uint64_t>(attributes.alignment, 1));
  }
  return argument;
}

void add_hidden_arguments(const ModulePlan& plan, uint32_t kernel, KernelInterface& interface) {
  const Attributes& attributes = plan.source.attributes[plan.source.globals[kernel].attributes];
  const bool is_old = plan.program().code_object_version == 4;
  const uint32_t hidden_bytes = is_old ? 56 : 256;
  const bool is_used = (plan.globals[kernel].inputs & input_bit(Input::implicitarg_ptr)) != 0;
  uint32_t bytes = is_used || attributes.find("amdgpu-no-implicitarg-ptr") == nullptr ? hidden_bytes : 0;
  if (const std::string_view* text = attributes.find("amdgpu-implicitarg-num-bytes"); text != nullptr && !is_used) {
    std::from_chars(text->data(), text->data() + text->size(), bytes);
  }
  interface.implicit_offset = align_up(interface.kernarg_size, 8);
  if (bytes == 0) return;
  interface.kernarg_size = interface.implicit_offset + hidden_bytes;
  interface.kernarg_align = std::max(interface.kernarg_align, 8U);
  if (is_old) {
    for (const HiddenArgument& hidden : old_hidden_arguments) {
      const bool is_denied = hidden.when == When::unless_denied && attributes.find(hidden.denial) != nullptr;
      const bool prints = plan.prints && hidden.offset == printf_buffer_offset(4);
      const std::string_view name = prints ? "hidden_printf_buffer" : is_denied ? "hidden_none" : hidden.name;
      interface.arguments.push_back({std::string(name), interface.implicit_offset + hidden.offset, hidden.size});
    }
    return;
  }
  const bool has_lds_argument = std::any_of(interface.arguments.begin(), interface.arguments.end(),
                                            [](const KernelArgument& argument) { return argument.pointee_align != 0; });
  for (const HiddenArgument& hidden : hidden_arguments) {
    if (hidden.when == When::unless_denied && attributes.find(hidden.denial) != nullptr) continue;
    if (hidden.when == When::printf && !plan.prints) continue;
    if (hidden.when == When::dynamic_lds && !plan.globals[kernel].uses_dynamic_lds && !has_lds_argument) continue;
    interface.arguments.push_back({std::string(hidden.name), interface.implicit_offset + hidden.offset, hidden.size});
  }
}

}  // namespace

void lay_out_arguments(ModulePlan& plan, uint32_t kernel) {
  const source::Module& module = plan.source;
  const Global& global = module.globals[kernel];
  KernelInterface& interface = plan.info(kernel).kernel;
  interface.arguments.reserve(global.parameters.size() + std::size(hidden_arguments));
  uint64_t end = 0;
  bool preloads = true;
  for (size_t i = 0; i < global.parameters.size(); ++i) {
    const Attributes& attributes = module.attributes[global.parameters[i].attributes];
    const bool by_reference = attributes.by_reference != void_type;
    const TypeInfo& type = module.types[by_reference ? attributes.by_reference : global.nodes[i].type];
    const uint64_t alignment = by_reference && attributes.alignment != 0 ? attributes.alignment : type.alignment;
    const uint64_t offset = align_up(end, alignment);
    end = offset + type.size;
    if (end > segment_limit) fail("its arguments take at least {} bytes, and the limit is {}", end, segment_limit);
    KernelArgument& argument = interface.arguments.emplace_back(describe(module, global, i, type));
    argument.offset = static_cast<uint32_t>(offset);
    argument.size = static_cast<uint32_t>(type.size);
    interface.kernarg_align = std::max(interface.kernarg_align, static_cast<uint32_t>(alignment));
    preloads = preloads && (attributes.in_register || i < plan.request.preloaded_arguments) && !by_reference;
    if (preloads) interface.preload_bytes = static_cast<uint32_t>(end);
  }
  interface.kernarg_size = align_up(static_cast<uint32_t>(end), 4);
  add_hidden_arguments(plan, kernel, interface);
}

}  // namespace comber::import

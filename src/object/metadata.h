#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace comber::object {

/// An entry of `.args`. Fields are named after their keys; empty, false and absent ones are left out of the note.
struct ArgumentMetadata {
  uint32_t offset = 0;
  uint32_t size = 0;
  std::string_view value_kind;  ///< `by_value`, `global_buffer`, `dynamic_shared_pointer`, `hidden_grid_dims`, ...
  std::string_view name;
  std::string_view type_name;
  std::string_view address_space;
  std::string_view access;
  std::string_view actual_access;
  std::optional<uint32_t> pointee_align;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
  bool is_pipe = false;

  [[nodiscard]] bool is_hidden() const { return value_kind.starts_with("hidden_"); }
};

/// An entry of `amdhsa.kernels`.
struct KernelMetadata {
  std::string_view name;
  std::string_view symbol;  ///< Of the descriptor.
  std::vector<ArgumentMetadata> args;
  uint32_t kernarg_segment_size = 0;
  uint32_t kernarg_segment_align = 0;
  uint32_t group_segment_fixed_size = 0;
  uint32_t private_segment_fixed_size = 0;
  uint32_t max_flat_workgroup_size = 0;
  uint32_t wavefront_size = 0;
  uint32_t sgpr_count = 0;
  uint32_t vgpr_count = 0;
  uint32_t sgpr_spill_count = 0;
  uint32_t vgpr_spill_count = 0;
  std::optional<uint32_t> agpr_count;
  std::optional<uint32_t> uniform_work_group_size;
  std::optional<uint32_t> workgroup_processor_mode;
  std::optional<uint32_t> max_num_workgroups_x;
  std::optional<uint32_t> max_num_workgroups_y;
  std::optional<uint32_t> max_num_workgroups_z;
  std::optional<std::array<uint32_t, 3>> reqd_workgroup_size;
  std::optional<std::array<uint32_t, 3>> workgroup_size_hint;
  std::optional<std::array<uint32_t, 3>> cluster_dims;
  std::optional<std::array<uint32_t, 2>> language_version;
  std::string_view language;
  std::string_view vec_type_hint;
  std::string_view device_enqueue_symbol;  ///< The variable where the runtime describes a kernel that kernels enqueue.
  std::string_view kind;                   ///< `init` or `fini`; empty for an ordinary kernel.
  bool uses_dynamic_stack = false;
};

/// The `NT_AMDGPU_METADATA` note. It owns no text.
struct Metadata {
  std::vector<KernelMetadata> kernels;
  std::vector<std::string_view> printf_formats;
  std::string_view target;
  std::array<uint32_t, 2> version{1, 2};
};

/// Reads MessagePack, skipping unknown keys. The result points into `bytes`.
Metadata read_metadata(std::string_view bytes);
/// These write MessagePack with sorted keys, as LLVM's assembler does. Each kernel is written apart, so that threads
/// can share the work; `written_kernels` stand in for `metadata.kernels`.
std::string write_kernel_metadata(const KernelMetadata& kernel);
std::string write_metadata(const Metadata& metadata, std::span<const std::string_view> written_kernels);

/// Fails unless the bytes are MessagePack that YAML can spell.
void require_plain_metadata(std::string_view bytes);
/// Convert between the note and the YAML of `.amdgpu_metadata`, keeping unknown keys.
std::string metadata_to_yaml(std::string_view bytes);
std::string metadata_from_yaml(std::string_view text);

}  // namespace comber::object

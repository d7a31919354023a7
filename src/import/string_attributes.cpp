#include "import/string_attributes.h"

#include <algorithm>
#include <array>

namespace comber::import {
namespace {

enum class Values : uint8_t { any, boolean, number, denormal_modes, frame_pointer, zero, no_cluster };

struct Row {
  constexpr Row(std::string_view text, Values allowed = Values::any)
      : size(static_cast<uint8_t>(text.size())), values(allowed) {
    std::ranges::copy(text, letters.begin());
  }
  [[nodiscard]] constexpr std::string_view key() const { return {letters.data(), size}; }

  std::array<char, 46> letters{};  // Held in place, so that the table needs no relocation at start-up.
  uint8_t size;
  Values values;
};

using enum Values;
// clang-format off
constexpr Row rows[] = {
    // Obeyed. Their readers check the values that are not checked here.
    {"target-cpu"}, {"target-features"}, {"uniform-work-group-size", boolean}, {"amdgpu-flat-work-group-size"},
    {"amdgpu-waves-per-eu"}, {"denormal-fp-math-f32", denormal_modes}, {"denormal-fp-math", denormal_modes},
    {"amdgpu-ieee", boolean}, {"amdgpu-dx10-clamp", boolean}, {"amdgpu-num-vgpr"}, {"amdgpu-num-sgpr"},
    {"amdgpu-gds-size"}, {"amdgpu-lds-size"}, {"amdgpu-implicitarg-num-bytes", number},
    {"amdgpu-unsafe-fp-atomics", boolean}, {"warn-stack-size", number}, {"device-init"},
    {"amdgpu-32bit-address-high-bits"}, {"InitialPSInputAddr"}, {"amdgpu-ps-wqm-outputs"}, {"amdgpu-git-ptr-high"},
    {"amdgpu-color-export"}, {"amdgpu-depth-export"}, {"device-fini"}, {"enqueued-block"}, {"runtime-handle"},
    {"amdgpu-sched-strategy"},
    // Supported only where they ask for the default.
    {"amdgpu-dynamic-vgpr-block-size", zero},
    {"amdgpu-cluster-dims", no_cluster},
    // Promises and permissions.
    {"no-trapping-math", boolean}, {"no-infs-fp-math", boolean}, {"no-nans-fp-math", boolean},
    {"no-signed-zeros-fp-math", boolean}, {"unsafe-fp-math", boolean}, {"approx-func-fp-math", boolean},
    {"less-precise-fpmad", boolean}, {"amdgpu-max-num-workgroups"}, {"amdgpu-agpr-alloc"}, 
    {"amdgpu-hidden-argument"},
    // Tuning, and notes for LLVM's optimiser or for other targets.
    {"stack-protector-buffer-size"}, {"frame-pointer", frame_pointer}, {"no-builtins"}, {"no-jump-tables", boolean},
    {"disable-tail-calls"}, {"min-legal-vector-width"}, {"tune-cpu"}, {"stackrealign"}, {"no-realign-stack"},
    {"no-inline-line-tables", boolean}, {"use-sample-profile", boolean}, {"profile-sample-accurate", boolean},
    {"reciprocal-estimates"}, {"prefer-vector-width"}, {"alloc-family"}, {"kernel"}, {"omp_target_thread_limit"},
    {"omp_target_num_teams"}, {"llvm.assume"}, {"amdgpu-memory-bound"}, {"amdgpu-wave-limiter"},
    {"amdgpu-work-group-info-arg-no"}, {"amdgpu-max-work-group-size"},
    {"amdgpu-post-ra-direction"}, {"amdgpu-expert-scheduling-mode"},
    {"amdgpu-unroll-threshold"}, {"amdgpu-max-memory-clause"}, {"amdgpu-max-memory-cluster-dwords"},
    {"amdgpu-hard-clause-length-limit"}, {"amdgpu-nsa-threshold"}, {"amdgpu-wave-priority-threshold"},
    {"amdgpu-promote-alloca-to-vector-max-regs"}, {"amdgpu-prealloc-sgpr-spill-vgprs"},
};
// clang-format on

bool is_one_of(std::string_view value, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, value) != words.end();
}

bool is_denormal_mode(std::string_view mode) {
  return is_one_of(mode, {"", "ieee", "preserve-sign", "positive-zero", "dynamic"});
}

Standing standing_of_value(Values values, std::string_view value) {
  const auto well_formed = [](bool condition) { return condition ? Standing::accepted : Standing::malformed; };
  const auto supported = [](bool condition) { return condition ? Standing::accepted : Standing::unsupported; };
  const size_t comma = std::min(value.find(','), value.size());
  switch (values) {
    case any: return Standing::accepted;
    case boolean: return well_formed(is_one_of(value, {"", "true", "false"}));
    case number: return well_formed(!value.empty() && value.find_first_not_of("0123456789") == std::string_view::npos);
    case denormal_modes:
      return well_formed(is_denormal_mode(value.substr(0, comma)) &&
                         is_denormal_mode(value.substr(std::min(comma + 1, value.size()))));
    case frame_pointer:
      return well_formed(is_one_of(value, {"all", "non-leaf", "non-leaf-no-reserve", "none", "reserved"}));
    case zero: return supported(is_one_of(value, {"0", "0x0"}));
    case no_cluster: return supported(is_one_of(value, {"0,0,0", "1,1,1", "1024,1024,1024"}));
  }
  return Standing::malformed;
}

}  // namespace

Standing standing_of(std::string_view key, std::string_view value) {
  // These promise that something is not used, whatever it is.
  if (key.starts_with("amdgpu-no-") || key.starts_with("no-builtin-")) return Standing::accepted;
  const Row* const row = std::ranges::find(rows, key, &Row::key);
  if (row != std::end(rows)) return standing_of_value(row->values, value);
  const bool is_ours = key.starts_with("amdgpu") || key.starts_with("denormal") || key.starts_with("target-");
  return is_ours ? Standing::unsupported : Standing::foreign;
}

}  // namespace comber::import

#include "isa/target.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "isa/features.h"
#include "isa/table.h"
#include "isa/target_features.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::isa {
namespace {

using enum Feature;

constexpr uint64_t set_of(std::initializer_list<Feature> features) {
  uint64_t bits = 0;
  for (const Feature feature : features) bits |= uint64_t{1} << static_cast<unsigned>(feature);
  return bits;
}

constexpr uint64_t cdna =
    set_of({wave64, xnack, sramecc, agprs, sdwa, dpp_row_broadcast, zeroes_high_half, ieee_mode, software_wait_states});
constexpr uint64_t cdna1 = cdna | set_of({gds});
constexpr uint64_t cdna2 = cdna | set_of({unified_agprs, aligned_vgpr_tuples, packed_workitem_ids, kernarg_preload});
constexpr uint64_t cdna3 =
    cdna2 | set_of({architected_scratch, scratch_without_address, scratch_both_addresses, policy_sc});
constexpr uint64_t cdna4 = cdna3 | set_of({ocp_fp8});
constexpr uint64_t since_gfx10 =
    set_of({wave32, null_register, vop3_literal, dpp8, scratch_without_address, store_counter});
constexpr uint64_t since_gfx11 = since_gfx10 | set_of({vop3_dpp, true16, dual_issue, packed_workitem_ids,
                                                       architected_scratch, scratch_both_addresses});
constexpr uint64_t since_gfx12 =
    since_gfx11 | set_of({workgroup_ids_in_ttmp, split_counters, split_barriers, policy_scopes, ocp_fp8});
constexpr uint64_t rdna2 = since_gfx10 | set_of({wave64, wgp, gds, sdwa, ieee_mode, policy_dlc});
constexpr uint64_t rdna3 = since_gfx11 | set_of({wave64, wgp, gds, ieee_mode, policy_dlc});
constexpr uint64_t rdna3_padded = rdna3 | set_of({padded_user_sgprs});
constexpr uint64_t rdna4 = since_gfx12 | set_of({wave64, wgp});
constexpr uint64_t cdna5 = since_gfx12 | set_of({xnack, sramecc, aligned_vgpr_tuples, vgpr_msb, literal64,
                                                 kernarg_preload, clusters, global_scratch, wide_buffer_records});

constexpr uint32_t kib = 1024;

// clang-format off
constexpr std::array<Processor, 12> all_processors{{
  // name     column         gen  ELF  wave waves bus user sgprs vgprs agprs file granule LDS      scratch   features
  {"gfx908",  Chip::gfx908,   9, 0x30, 64,  10,   1,  16,  102,  256,  256,  256,  4,  64 * kib,  8387584, cdna1},
  {"gfx90a",  Chip::gfx90a,   9, 0x3f, 64,   8,   1,  16,  102,  256,  256,  512,  8,  64 * kib,  8387584, cdna2},
  {"gfx942",  Chip::gfx942,   9, 0x4c, 64,   8,   1,  16,  102,  256,  256,  512,  8,  64 * kib,  8387584, cdna3},
  {"gfx950",  Chip::gfx950,   9, 0x4f, 64,   8,   1,  16,  102,  256,  256,  512,  8, 160 * kib,  8387584, cdna4},
  {"gfx1030", Chip::gfx1030, 10, 0x36, 32,  16,   2,  16,  106,  256,    0, 1024, 16,  64 * kib,  8387584, rdna2},
  {"gfx1031", Chip::gfx1030, 10, 0x37, 32,  16,   2,  16,  106,  256,    0, 1024, 16,  64 * kib,  8387584, rdna2},
  {"gfx1100", Chip::gfx1100, 11, 0x41, 32,  16,   2,  16,  106,  256,    0, 1536, 24,  64 * kib,  8388352, rdna3_padded},
  {"gfx1101", Chip::gfx1100, 11, 0x46, 32,  16,   2,  16,  106,  256,    0, 1536, 24,  64 * kib,  8388352, rdna3},
  {"gfx1102", Chip::gfx1100, 11, 0x47, 32,  16,   2,  16,  106,  256,    0, 1024, 16,  64 * kib,  8388352, rdna3_padded},
  {"gfx1200", Chip::gfx1201, 12, 0x48, 32,  16,   2,  16,  106,  256,    0, 1536, 24,  64 * kib, 67108608, rdna4},
  {"gfx1201", Chip::gfx1201, 12, 0x4e, 32,  16,   2,  16,  106,  256,    0, 1536, 24,  64 * kib, 67108608, rdna4},
  {"gfx1250", Chip::gfx1250, 12, 0x49, 32,  16,   2,  32,  106, 1024,    0, 1024, 16, 320 * kib, 67108608, cdna5},
}};
// clang-format on

/// Removes and returns the text before the first `separator`.
std::string_view take_until(std::string_view& text, char separator) {
  const size_t end = text.find(separator);
  const std::string_view head = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  return head;
}

bool differs_by_a_swap(std::string_view name, std::string_view known) {
  const auto at = static_cast<size_t>(std::ranges::mismatch(name, known).in1 - name.begin());
  return name.size() == known.size() && at + 1 < name.size() && name[at] == known[at + 1] &&
         name[at + 1] == known[at] && name.substr(at + 2) == known.substr(at + 2);
}

/// Edits that turn `name` into a processor's; of two equal counts, the longer common prefix is nearer.
size_t distance(std::string_view name, std::string_view known) {
  if (differs_by_a_swap(name, known)) return 1;
  std::array<size_t, 16> costs{};
  for (size_t j = 0; j <= known.size(); ++j) costs[j] = j;
  for (const char letter : name) {
    size_t diagonal = costs[0]++;
    for (size_t j = 1; j <= known.size(); ++j) {
      const size_t replace = diagonal + (letter == known[j - 1] ? 0 : 1);
      diagonal = costs[j];
      costs[j] = std::min({replace, costs[j] + 1, costs[j - 1] + 1});
    }
  }
  const auto unshared = static_cast<size_t>(known.end() - std::ranges::mismatch(name, known).in2);
  return (costs[known.size()] * costs.size()) + unshared;
}

const Processor& find_processor(std::string_view name) {
  for (const Processor& processor : all_processors) {
    if (processor.name == name) return processor;
  }
  const Processor& nearest =
      *std::ranges::min_element(all_processors, {}, [&](const Processor& p) { return distance(name, p.name); });
  std::string names;
  for (const Processor& processor : all_processors) names.append(names.empty() ? "" : ", ").append(processor.name);
  fail("unknown processor '{}'; did you mean '{}'? Supported: {}", name, nearest.name, names);
}

void choose(const Target& target, Setting& setting, std::string_view name, bool on) {
  const Setting wanted = on ? Setting::on : Setting::off;
  if (setting == Setting::unsupported) fail("{} does not support '{}'", target.processor->name, name);
  if (setting != Setting::any && setting != wanted) fail("'{}' is asked to be both on and off", name);
  setting = wanted;
}

void apply_id_feature(Target& target, std::string_view feature) {
  const std::string_view name = feature.substr(0, feature.size() - 1);
  if ((!feature.ends_with('+') && !feature.ends_with('-')) || (name != "xnack" && name != "sramecc")) {
    fail("unknown target id feature '{}'; expected xnack+, xnack-, sramecc+ or sramecc-", feature);
  }
  choose(target, name == "xnack" ? target.xnack : target.sramecc, name, feature.ends_with('+'));
}

void apply_attributes(Target& target, std::string_view attributes) {
  unsigned wave_sizes = 0;  // The sizes themselves serve as bits.
  while (!attributes.empty()) {
    std::string_view name = take_until(attributes, ',');
    if (!is_target_setting(name)) continue;
    const bool on = !name.starts_with('-');
    if (name.starts_with('+') || !on) name.remove_prefix(1);
    if (name == "wavefrontsize32" || name == "wavefrontsize64") {
      const unsigned size = name.ends_with("32") ? 32 : 64;
      wave_sizes = on ? wave_sizes | size : wave_sizes & ~size;
    } else if (name == "cumode") {
      target.cu_mode = on || !target.has(wgp);
    } else {
      Setting& setting = name == "xnack" ? target.xnack : target.sramecc;
      if (on || setting != Setting::unsupported) choose(target, setting, name, on);
    }
  }
  if (wave_sizes == (32 | 64)) fail("'+wavefrontsize32' conflicts with '+wavefrontsize64'");
  if (wave_sizes == 0) return;
  if (!target.has(wave_sizes == 32 ? wave32 : wave64)) {
    fail("{} does not support '+wavefrontsize{}'", target.processor->name, wave_sizes);
  }
  target.wave_size = static_cast<uint8_t>(wave_sizes);
}

/// A wave twice as wide sees half the registers.
unsigned at_wave_size(const Target& target, unsigned registers) {
  return registers * target.processor->default_wave_size / target.wave_size;
}

/// SIMDs that share one LDS.
unsigned simds_per_group(const Target& target) { return target.has(wgp) && target.cu_mode ? 2 : 4; }

}  // namespace

std::span<const Processor> processors() { return all_processors; }

unsigned Target::waves_for_registers(unsigned vgprs, unsigned agprs, unsigned sgprs) const {
  const unsigned used = has(unified_agprs) && agprs != 0 ? align_up(vgprs, 4) + agprs : std::max(vgprs, agprs);
  const unsigned allocated = align_up(std::max(used, 1U), at_wave_size(*this, processor->vgpr_granule));
  unsigned waves = at_wave_size(*this, processor->vgpr_file) / allocated;
  constexpr unsigned gfx9_sgpr_file = 800;  // Later chips give every wave all of its SGPRs.
  if (processor->generation == 9) waves = std::min(waves, gfx9_sgpr_file / std::max(sgprs, 1U));
  return std::clamp<unsigned>(waves, 1, processor->max_waves_per_simd);
}

unsigned Target::vector_registers_for_waves(unsigned waves) const {
  const unsigned granule = at_wave_size(*this, processor->vgpr_granule);
  const unsigned share =
      at_wave_size(*this, processor->vgpr_file) / std::clamp<unsigned>(waves, 1, processor->max_waves_per_simd);
  return std::min<unsigned>(share / granule * granule, processor->vgprs + (has(unified_agprs) ? processor->agprs : 0));
}

unsigned Target::waves_for_lds(uint32_t lds_bytes, unsigned group_size) const {
  const unsigned simds = simds_per_group(*this);
  const unsigned units = has(wgp) && !cu_mode ? 2 : 1;
  const unsigned group_waves = divide_up(std::max(group_size, 1U), wave_size);
  constexpr unsigned barriers_per_unit = 16;
  unsigned groups = processor->max_waves_per_simd * simds / group_waves;
  if (group_waves > 1) groups = std::min(groups, barriers_per_unit * units);
  if (lds_bytes != 0) groups = std::min(groups, processor->lds_bytes * units / lds_bytes);
  return std::clamp<unsigned>(divide_up(groups * group_waves, simds), 1, processor->max_waves_per_simd);
}

unsigned Target::waves_for_group(unsigned group_size) const {
  return divide_up(divide_up(std::max(group_size, 1U), wave_size), simds_per_group(*this));
}

std::string Target::id() const {
  std::string text(processor->name);
  if (sramecc == Setting::on || sramecc == Setting::off) text += sramecc == Setting::on ? ":sramecc+" : ":sramecc-";
  if (xnack == Setting::on || xnack == Setting::off) text += xnack == Setting::on ? ":xnack+" : ":xnack-";
  return text;
}

Target parse_target(std::string_view id, std::string_view attributes) {
  Target target{.processor = &find_processor(take_until(id, ':'))};
  target.wave_size = target.processor->default_wave_size;
  target.cu_mode = !target.has(wgp);
  if (target.has(xnack)) target.xnack = Setting::any;
  if (target.has(sramecc)) target.sramecc = Setting::any;
  while (!id.empty()) apply_id_feature(target, take_until(id, ':'));
  apply_attributes(target, attributes);
  return target;
}

}  // namespace comber::isa

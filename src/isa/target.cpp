#include "isa/target.h"

#include <algorithm>
#include <array>

#include "isa/features.h"
#include "isa/table.h"
#include "isa/target_features.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::isa {
namespace {

using enum Feature;

/// The other names that llc 22 takes, then those of earlier and later versions.
constexpr auto unsupported_processors = std::to_array<std::string_view>(
    {"gfx600",          "gfx601",       "gfx602",  "gfx700",  "gfx701",   "gfx702",   "gfx703",
     "gfx704",          "gfx705",       "gfx801",  "gfx802",  "gfx803",   "gfx805",   "gfx810",
     "gfx904",          "gfx1251",      "bonaire", "carrizo", "fiji",     "hainan",   "hawaii",
     "iceland",         "kabini",       "kaveri",  "mullins", "oland",    "pitcairn", "polaris10",
     "polaris11",       "stoney",       "tahiti",  "tonga",   "tongapro", "verde",    "gfx940",
     "gfx941",          "gfx1154",      "gfx1170", "gfx1171", "gfx1172",  "gfx1310",  "gfx11-7-generic",
     "gfx12-5-generic", "gfx13-generic"});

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
  const auto found = std::ranges::find(processors(), name, &Processor::name);
  if (found != processors().end()) return *found;
  const std::string known = names_of(ChipSet::first(processors().size()));
  if (std::ranges::find(unsupported_processors, name) != unsupported_processors.end())
    fail("'{}' is an AMD GPU that Comber does not support. Supported: {}", name, known);
  if (name == "generic" || name == "generic-hsa" || name == "native")
    fail("'{}' names no chip. Supported: {}", name, known);
  const Processor& nearest =
      *std::ranges::min_element(processors(), {}, [&](const Processor& p) { return distance(name, p.name); });
  fail("unknown processor '{}'; did you mean '{}'? Supported: {}", name, nearest.name, known);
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
    } else if (name == "tgsplit") {
      if (on && !target.has(tg_split)) fail("{} does not support '+tgsplit'", target.processor->name);
      target.tg_split = on;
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

bool Target::may_replay() const { return xnack == Setting::any || xnack == Setting::on || has(always_replays); }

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

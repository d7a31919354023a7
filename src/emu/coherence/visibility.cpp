#include "emu/coherence/visibility.h"

#include <algorithm>

namespace comber::emu {

bool writes(const Event& access) {
  using Kind = MemoryOp::Kind;
  const Kind kind = access.step->memory.kind;
  return kind != Kind::load && kind != (access.kind == Event::Kind::lds_access ? Kind::from_lds : Kind::to_lds);
}

Distance Visibility::distance(Time a, Time b) const {
  if (history_[a].wave == history_[b].wave || history_[a].kind == Event::Kind::lds_access)
    return Distance::compute_unit;
  return first_wave_beside(a) == first_wave_beside(b) ? caches_.within_group() : Distance::agent;
}

/// `known` is the latest event of the same wave that the observer has heard of.
Lack Visibility::is_performed_in_lds(Time earlier, Time known) const {
  const Event& access = history_[earlier];
  if (known >= access.finished) return Lack::nothing;
  if (is_transfer(*access.step)) return Lack::wait;
  return !writes(access) || history_[known].kind == Event::Kind::lds_access ? Lack::nothing : Lack::wait;
}

/// Any wave of the writer's workgroup may do it, since they share the cache.
Lack Visibility::is_written_back(Time write, Time later) const {
  Lack lack = Lack::write_back;
  for (uint32_t turn = 0; turn < waves_per_group_; ++turn) {
    const uint32_t wave = first_wave_beside(write) + (history_[write].wave + turn) % waves_per_group_;
    const auto all = history_.cache_operations(wave, later);
    if (all.empty() || all.back() < write) continue;
    const Time known = history_.latest(later, wave, write);
    const auto operations = history_.cache_operations(wave, known);
    for (auto at = operations.rbegin(); at != operations.rend() && *at > write; ++at) {
      if (!caches_.writes_back(*history_[*at].step)) continue;
      if (turn != 0 && is_performed(write, *at) != Lack::nothing) break;
      if (known >= history_[*at].finished) return Lack::nothing;
      lack = Lack::write_back_wait;
    }
  }
  return lack;
}

/// Where a workgroup's accesses stay in order, one wave releases those of the others without their waiting.
bool Visibility::is_passed_on_by_group(Time earlier, Time later) const {
  const uint32_t own = history_[earlier].wave;
  for (uint32_t wave = first_wave_beside(earlier); wave < first_wave_beside(earlier) + waves_per_group_; ++wave) {
    const Time known = wave == own ? 0 : history_.latest(later, wave, earlier);
    if (known != 0 && history_.latest(known, own, earlier) != 0) return true;
  }
  return false;
}

Lack Visibility::is_performed(Time earlier, Time later) const {
  const Event& access = history_[earlier];
  const Time known = history_.latest(later, access.wave, earlier);
  if (known == 0) return Lack::order;
  if (access.kind == Event::Kind::lds_access) return is_performed_in_lds(earlier, known);
  const bool is_remote = distance(earlier, later) == Distance::agent;
  if (is_remote && caches_.holds_stores() && writes(access) && caches_.of_access(*access.step).reach != Distance::agent)
    return is_written_back(earlier, later);
  if (known >= access.finished || is_scalar(*access.step)) return Lack::nothing;
  if (caches_.is_in_order()) {
    const bool takes_same_path = !is_remote && !is_scalar(*history_[later].step);
    if (takes_same_path || (is_remote && is_passed_on_by_group(earlier, later))) return Lack::nothing;
  }
  return is_remote && is_written_back(earlier, later) == Lack::nothing ? Lack::nothing : Lack::wait;
}

bool Visibility::invalidates(uint32_t wave, Cache cache, Time write, Time load) const {
  const auto all = history_.cache_operations(wave, load);
  if (all.empty() || all.back() < write) return false;
  const auto operations = history_.cache_operations(wave, history_.latest(load, wave, write));
  for (auto at = operations.rbegin(); at != operations.rend() && *at > write; ++at) {
    if (has_any(caches_.invalidated_by(*history_[*at].step), cache)) return is_performed(write, *at) == Lack::nothing;
  }
  return false;
}

Cache Visibility::stale_caches(Time write, Time load) const {
  const Event& reader = history_[load];
  if (reader.kind == Event::Kind::lds_access) return Cache::none;
  Cache stale = caches_.between(*reader.step, distance(write, load)) & ~caches_.of_access(*reader.step).bypassed;
  for (const Cache cache : {Cache::scalar, Cache::vector, Cache::outer}) {
    const uint32_t helpers = has_any(caches_.shared_by_group(), cache) ? waves_per_group_ : 1;
    for (uint32_t turn = 0; turn < helpers && has_any(stale, cache); ++turn) {
      if (invalidates(first_wave_beside(load) + (reader.wave + turn) % waves_per_group_, cache, write, load))
        stale = stale & ~cache;
    }
  }
  return stale;
}

Lack Visibility::is_visible(Time write, Time load) const {
  const Lack lack = is_performed(write, load);
  return lack == Lack::nothing && stale_caches(write, load) != Cache::none ? Lack::invalidation : lack;
}

}  // namespace comber::emu

#pragma once

#include <cstdint>

#include "emu/coherence/caches.h"
#include "emu/coherence/history.h"

namespace comber::emu {

/// The first link that is missing from the chain between two accesses.
enum class Lack : uint8_t { nothing, order, wait, write_back, write_back_wait, invalidation };

/// Decides whether an access is sure to see an earlier one, wherever the waves run and whatever the caches hold.
///
/// The earlier access must finish, and be written back if the chip holds stores. News of that must reach the reader.
/// Then each cache between them must be invalidated, or bypassed.
class Visibility {
 public:
  Visibility(History& history, const Caches& caches, uint32_t waves_per_group)
      : history_(history), caches_(caches), waves_per_group_(waves_per_group) {}

  [[nodiscard]] Distance distance(Time a, Time b) const;
  /// Whether `earlier` has taken effect for the wave of `later` by then, leaving aside that wave's caches.
  [[nodiscard]] Lack is_performed(Time earlier, Time later) const;
  /// Those in which `load` may find what was there before `write`.
  [[nodiscard]] Cache stale_caches(Time write, Time load) const;
  [[nodiscard]] Lack is_visible(Time write, Time load) const;

 private:
  [[nodiscard]] uint32_t first_wave_beside(Time event) const {
    return history_[event].wave / waves_per_group_ * waves_per_group_;
  }
  [[nodiscard]] Lack is_performed_in_lds(Time earlier, Time known) const;
  [[nodiscard]] Lack is_written_back(Time write, Time later) const;
  [[nodiscard]] bool is_passed_on_by_group(Time earlier, Time later) const;
  [[nodiscard]] bool invalidates(uint32_t wave, Cache cache, Time write, Time load) const;

  History& history_;
  const Caches& caches_;
  uint32_t waves_per_group_;
};

/// Transfers bypass the queue that keeps a wave's other LDS accesses in order.
inline bool is_transfer(const Step& step) { return step.row->has(isa::Effect::to_lds | isa::Effect::from_lds); }
inline bool returns_value(const Step& step) { return step.instruction.def_count != 0 && is_present(step.def(0)); }
bool writes(const Event& access);

}  // namespace comber::emu

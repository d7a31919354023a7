#pragma once

#include "emu/coherence/caches.h"
#include "emu/coherence/history.h"
#include "emu/coherence/knowledge.h"
#include "emu/coherence/load_roles.h"
#include "emu/coherence/shadow.h"
#include "emu/coherence/store_buffering.h"
#include "emu/coherence/visibility.h"

namespace comber::emu {

struct Group;
struct Wave;

/// A launch's checks of the memory model. Memory itself is always up to date; they ask whether it had to be.
struct Coherence {
  Coherence(const isa::Target& target, Program& program, uint32_t waves_per_group)
      : caches(target), visibility(history, caches, waves_per_group), roles(program) {}

  History history;
  const Caches caches;
  const Visibility visibility;
  LoadRoles roles;
  Shadow shadow;  ///< Of global memory.
  StoreBuffering store_buffering;
  Time turn_start = 1;

  /// Records an invalidation or a write-back, and gives its time; zero if it has no effect within the agent.
  Time control_caches(Wave& wave, const Step& step);
  void arrive(const Wave& wave, Rendezvous& barrier);
  /// At the barrier of the whole workgroup.
  void arrive_in_group(Wave& wave);
  /// Completes a rendezvous of the whole workgroup.
  void release(const Group& group, Rendezvous& barrier) const;

  /// Whether the records have grown so large, or so slow to search, that they must be dropped, between two turns.
  [[nodiscard]] bool is_full() const;
  /// After this, all earlier accesses count as long finished. Each resident workgroup must forget too.
  void forget();
  static void forget(Group& group);
};

}  // namespace comber::emu

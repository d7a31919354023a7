#pragma once

#include <vector>

#include "regalloc/residents.h"

namespace comber::regalloc {

/// Chooses which of the values that a loop only reads stay in registers all round it. The loop reloads the others.
class LoopInvariants {
 public:
  /// `pressure` is per point, and `room` is the registers that the spiller may fill.
  LoopInvariants(const mir::Function& function, const Layout& layout, std::span<const int32_t> pressure, int32_t room,
                 bool pins, NextUses& uses, const SpillPlaces& places, Residents& residents);

  /// At the end of the preheader: pins those read most, and loads them.
  void prepare(uint32_t loop) { pin(loop, true); }
  /// At the start of the header: evicts the others.
  void enter(uint32_t loop);

 private:
  void measure_loops(std::span<const int32_t> pressure);
  uint32_t rank(const Loop& loop);
  void pin(uint32_t loop_id, bool may_load);
  void load_chosen();

  const mir::Function& function_;
  const Layout& layout_;
  NextUses& uses_;
  const SpillPlaces& places_;
  Residents& residents_;
  int32_t room_;
  bool pins_;
  std::vector<int32_t> own_pressure_;
  std::vector<uint32_t> weights_;  ///< Per value; zero outside `rank`.
  uint32_t pinned_loop_ = no_loop;
  std::vector<uint64_t> ranked_;
  std::vector<mir::Value> chosen_;
};

}  // namespace comber::regalloc

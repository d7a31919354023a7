#pragma once

#include <vector>

#include "regalloc/registers.h"

namespace comber::regalloc {

/// Keeps the registers that a function's convention promises its caller, and that it or its callees change.
///
/// Vector registers go to the frame. SGPRs go there as the lanes of one VGPR, the carrier.
class CalleeSaves {
 public:
  /// Requires physical registers. Takes its room in the frame.
  CalleeSaves(mir::Function& function, const mir::PassContext& context);

  /// The VGPR whose inactive lanes `save` and `restore` overwrite, or `nowhere`.
  [[nodiscard]] Location carrier() const { return carrier_; }

  /// Both need the frame pointer, and change scc.
  void save(std::vector<mir::Inst>& code) const { move(true, code); }
  void restore(std::vector<mir::Inst>& code) const { move(false, code); }

 private:
  void move(bool is_store, std::vector<mir::Inst>& code) const;
  void move_carrier(bool is_store, uint32_t offset, std::vector<mir::Inst>& code) const;

  mir::Function& function_;
  std::vector<Location> scalars_;
  std::vector<Location> vectors_;
  Location carrier_ = nowhere;
  uint32_t area_ = 0;
};

}  // namespace comber::regalloc

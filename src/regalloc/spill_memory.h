#pragma once

#include <vector>

#include "regalloc/edits.h"
#include "regalloc/registers.h"

namespace comber::regalloc {

/// SGPRs that a spill to scratch needs for itself: exec, then scc.
inline constexpr uint32_t scratch_spill_temporaries = 3;

/// Where spill slots are, and the instructions that reach them.
///
/// A vector slot is a dword of scratch above the frame's stack slots. A scalar slot is a lane of a VGPR that nothing
/// else uses; when those run out it is a dword of lane 0's scratch, reached through a borrowed v0.
class SpillMemory {
 public:
  struct Lanes {
    RegisterRun vgprs;
    Location temporaries = nowhere;  ///< Reserved SGPRs, if some slots do not fit the lanes.
  };

  SpillMemory(mir::Function& function, Side side, uint32_t slots, Lanes lanes);

  [[nodiscard]] uint32_t slots() const { return slots_; }

  void store(uint32_t slot, const mir::Operand& from, std::vector<mir::Inst>& code);
  void load(Location to, uint32_t slot, std::vector<mir::Inst>& code);

  /// Grows the frame, and adds what the function's entry must compute.
  void commit(Edits& edits);

 private:
  void access_vector_slot(bool is_store, Location reg, uint32_t slot, std::vector<mir::Inst>& code);

  mir::Operand far_base(uint32_t offset);
  void access_through_v0(bool is_store, const mir::Operand& scalar, uint32_t slot, std::vector<mir::Inst>& code);
  [[nodiscard]] uint32_t lane_count() const { return lanes_.vgprs.count * function_.target.wave_size; }

  mir::Function& function_;
  Side side_;
  uint32_t slots_;
  Lanes lanes_;
  uint32_t first_byte_;
  uint32_t reach_;  ///< The bytes that an instruction's offset covers.
  /// The frame's start plus each multiple of `reach_`.
  std::vector<mir::Operand> far_bases_;
};

/// Moves whole VGPRs to or from `offset` in the frame, under the current exec. It needs the frame pointer; if the
/// offset is beyond an instruction's reach it moves that pointer and back, and so changes scc.
void access_frame(mir::Function& function, bool is_store, Location vgpr, uint32_t offset, std::vector<mir::Inst>& code);

/// Takes bytes at the top of the frame, and returns their offset.
uint32_t grow_frame(mir::Function& function, uint32_t bytes);

}  // namespace comber::regalloc

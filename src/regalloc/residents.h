#pragma once

#include <utility>
#include <vector>

#include "regalloc/next_uses.h"
#include "regalloc/recipes.h"
#include "regalloc/spill.h"
#include "regalloc/spill_places.h"

namespace comber::regalloc {

/// The values that are in registers at the spiller's position, and the choice of which must leave.
///
/// A value is one of the input's. Its *name* is the value that holds it now: itself, or its latest reload.
class Residents {
 public:
  Residents(mir::Function& function, const LiveRanges& live, const RegisterFile& file, const SpillGoal& goal,
            NextUses& uses, SpillPlaces& places, Edits& edits);

  /// Moves to the start of a block, with the registers empty.
  void enter(mir::BlockId block);
  /// Moves on to before an instruction of that block.
  void advance(uint32_t index) {
    place_ = {block_, index};
    point_ = layout_.read_point(block_, index);
  }
  [[nodiscard]] mir::BlockId block() const { return block_; }
  [[nodiscard]] uint32_t index() const { return place_.index; }
  [[nodiscard]] Point point() const { return point_; }

  /// Evicting one changes the order of those after it.
  [[nodiscard]] const std::vector<mir::Value>& values() const { return residents_; }
  [[nodiscard]] bool contains(mir::Value value) const { return values_[value].resident != none; }
  [[nodiscard]] mir::Value name_of(mir::Value value) const { return values_[value].name; }
  /// Its name, or else its slot or its constant.
  mir::Operand current(mir::Value value) {
    return contains(value) ? mir::Operand::value(name_of(value)) : places_.source(value, block_);
  }
  [[nodiscard]] Point pinned_until(mir::Value value) const { return values_[value].pinned_until; }
  [[nodiscard]] Point last_eviction(mir::Value value) const { return values_[value].last_eviction; }

  void admit(mir::Value value, mir::Value name);
  /// Notes a resident's next use from `from` on; a pinned value is wanted at once.
  void refresh(mir::Value value, Point from);
  void pin(mir::Value value, Point until);
  /// Forgets a value that is dead.
  void drop(mir::Value value);
  void evict(mir::Value value);
  /// Evicts until `extra` more values fit at `point`.
  void make_room(Point point, uint32_t extra);
  /// Lets the result of an instruction that has not been renamed yet be computed again, if that is cheap.
  void note_recipe(const mir::Inst& inst) { recipes_.note(function_, inst); }
  /// Whether a value has a recipe whose sources are at hand.
  [[nodiscard]] bool can_recompute(mir::Value value) const;
  /// Copies consecutive values into a new run, which from now on holds those that were not resident.
  mir::Operand reload(mir::Value first, unsigned count, uint32_t location);

  /// Whether `count` more values fit without evicting one that is needed soon after `point`.
  [[nodiscard]] bool has_room_until(Point point, uint32_t count) const;
  /// Whether the instruction at hand takes more named registers than it frees.
  [[nodiscard]] bool names_more_registers() const { return fixed_[point_ + 1] > fixed_[point_]; }
  /// The first point that needs a value which was evicted since the last call; all ones if there is none.
  Point take_first_miss() { return std::exchange(first_miss_, none); }
  /// Zero, or the registers that one instruction needed, which were too many.
  [[nodiscard]] uint32_t shortage() const { return shortage_; }

 private:
  static constexpr uint32_t none = ~uint32_t{0};

  struct State {
    mir::Value name = none;
    uint32_t resident = none;  ///< Into `residents_`.
    Point pinned_until = 0;
    Point last_eviction = 0;
  };

  mir::Operand recompute(mir::Value value, uint32_t location);
  void evict_with_companions(size_t index);
  [[nodiscard]] uint32_t eviction_gain(size_t index) const;
  [[nodiscard]] size_t best_to_evict() const;

  mir::Function& function_;
  const Layout& layout_;
  const SpillGoal& goal_;
  NextUses& uses_;
  SpillPlaces& places_;
  Edits& edits_;
  Recipes recipes_;
  int32_t capacity_;
  std::vector<int32_t> fixed_;
  std::vector<State> values_;

  std::vector<mir::Value> residents_;
  std::vector<Point> wanted_at_;  ///< This and `cheapness_` are parallel to `residents_`.
  std::vector<uint32_t> cheapness_;

  mir::BlockId block_ = 0;
  SpillPlaces::Place place_;  ///< Has no block while one is being entered.
  Point point_ = 0;
  Point first_miss_ = none;
  uint32_t shortage_ = 0;
  std::vector<mir::Operand> parts_;
  std::vector<uint64_t> ranked_;
};

}  // namespace comber::regalloc

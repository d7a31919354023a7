#pragma once

#include <vector>

#include "regalloc/edits.h"
#include "regalloc/layout.h"
#include "regalloc/registers.h"
#include "support/preorder.h"

namespace comber::regalloc {

/// How each value that leaves its register comes back: as a constant, or from a slot that one store fills.
///
/// The store goes where the value is first evicted if that is no more often than it is defined and dominates every
/// reload. Otherwise it follows the loop that defines the value, or the definition itself.
class SpillPlaces {
 public:
  /// Before instruction `index` of `block`.
  struct Place {
    mir::BlockId block = mir::no_block;
    uint32_t index = 0;
  };

  SpillPlaces(mir::Function& function, const Layout& layout);

  void define(const mir::Operand& result, Place after);
  void set_constant(mir::Value value, const mir::Operand& constant) { values_[value].source = constant; }
  /// Makes a phi's slot its only definition, and returns it.
  mir::Operand define_in_slot(mir::Value value);

  /// `place` has no block if the value is dropped on entering `block`.
  void evict(mir::Value value, mir::BlockId block, Place place);
  /// What to copy the value from in `block`.
  mir::Operand source(mir::Value value, mir::BlockId block);

  [[nodiscard]] mir::BlockId def_block_of(mir::Value value) const { return values_[value].defined.block; }
  [[nodiscard]] mir::Value result_of(mir::Value value) const { return value - values_[value].offset; }
  /// Its constant, or its slot once that is sure to be filled; else none.
  [[nodiscard]] const mir::Operand& known_source(mir::Value value) const { return values_[value].source; }

  void add_stores(Edits& edits);

 private:
  struct Record {
    mir::Operand source;
    Place defined;
    Place store;
    mir::Value slots = 0;  ///< On a result's first dword: the slot values of all of them, once there are any.
    uint8_t offset = 0;
    uint8_t count = 0;
    bool evicted = false;
    bool needs_store = false;
  };

  mir::Operand slot_of(mir::Value value);
  [[nodiscard]] Place after_defining_loops(mir::BlockId def_block, mir::BlockId evicted_in) const;
  [[nodiscard]] bool dominates(mir::BlockId a, mir::BlockId b) const { return dominators_.is_ancestor(a, b); }

  mir::Function& function_;
  const Layout& layout_;
  std::vector<Record> values_;
  Preorder dominators_;
};

}  // namespace comber::regalloc

#pragma once

#include <array>
#include <vector>

#include "mir/function.h"

namespace comber::regalloc {

/// Whether the instruction is one cheap integer step from VGPRs and constants to a VGPR, the same wherever it runs.
bool is_recipe(const mir::Function& function, const mir::Inst& inst);

/// How to compute values again in place of reloading them (rematerialisation).
class Recipes {
 public:
  struct Recipe {
    mir::Inst inst;
    std::array<mir::Operand, 3> sources;  ///< As they were before the spiller renamed them.
  };

  /// Remembers the instruction, if it is a recipe.
  void note(const mir::Function& function, const mir::Inst& inst);
  /// Null if the value has none.
  [[nodiscard]] const Recipe* find(mir::Value value) const {
    return value < numbers_.size() && numbers_[value] != 0 ? &recipes_[numbers_[value] - 1] : nullptr;
  }

 private:
  std::vector<uint32_t> numbers_;  ///< Per value, one more than its index in `recipes_`.
  std::vector<Recipe> recipes_;
};

}  // namespace comber::regalloc

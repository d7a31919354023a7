#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "driver/compile.h"
#include "ir/pass.h"
#include "mir/function.h"

namespace comber::driver {

/// Steps of one kind are consecutive, and kinds come in this order.
enum class StepKind : uint8_t { import, ir, select, mir, emit };

/// What a function is known to be: mid-level IR of any shape, mid-level IR as `shape` leaves it, or machine IR.
enum class Stage : uint8_t { unshaped, shaped, machine };

struct Step {
  std::string_view name;
  StepKind kind;
  uint8_t least_level = 0;
  const ir::Pass* ir_pass = nullptr;
  const mir::Pass* mir_pass = nullptr;
  bool required = true;  ///< The code may be wrong without it.
  /// In the whole pipeline, the stage that this step brings about; among chosen steps, the stage after it.
  Stage stage = Stage::unshaped;
  bool printed = false;
  const ir::ModulePass* module_pass = nullptr;  ///< In place of `ir_pass`.
};

/// Every step, from `import` to `emit`.
std::vector<Step> whole_pipeline();

/// The steps that the options ask for, on an input that is already of the kind `input`. Reading is always the first.
/// Fails if they would make code of LLVM IR without a required step, or skip one on the way to code.
std::vector<Step> choose_steps(const Options& options, StepKind input);

}  // namespace comber::driver

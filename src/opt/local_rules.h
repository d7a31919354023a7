#pragma once

#include <vector>

#include "opt/contraction.h"
#include "opt/offset_tests.h"
#include "opt/use_counts.h"

namespace comber::opt {

/// What the rules of opt/rules may ask of the chip.
struct ChipCosts {
  explicit ChipCosts(const isa::Target& target);

  bool has_shifted_add;
  bool reads_one_scalar;  ///< In a vector instruction, a mask included.
};

/// What a walk over the whole function has found, for rules that pay only if similar instructions exist.
struct Survey {
  Survey(const ir::Function& function, const ir::PassContext& context);
  /// Call for each instruction, and then `finish`.
  void note(Value value);
  void finish() { offset_tests.sort(); }

  const ir::Function& function;
  ChipCosts chip;
  UseCounts uses;
  Contraction contraction;
  OffsetTests offset_tests;
  std::vector<bool> is_packed;  ///< A half that a vector `pack16` reads.
};

/// Applies the first rule of opt/rules that fits the instruction, at the builder's place; no_value if none does.
Value apply_local_rules(ir::Builder& builder, Survey& survey, Value value);

}  // namespace comber::opt

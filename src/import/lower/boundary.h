#pragma once

#include "import/lower/accessor.h"
#include "import/lower/facts.h"
#include "import/lower/signature.h"

namespace comber::import {

/// The function's own side of its convention: how its arguments arrive, and how its result leaves.
class Boundary {
 public:
  Boundary(Context& cx, Accessor& accessor, Facts& facts) : cx_(cx), accessor_(accessor), facts_(facts) {}

  /// Defines every parameter. It comes before any instruction.
  void receive();
  void lower_return(const Node& inst);
  /// Their address, or `no_value`.
  [[nodiscard]] ir::Value variable_arguments() const { return variable_arguments_; }

 private:
  void receive_arguments();

  Context& cx_;
  Accessor& accessor_;
  Facts& facts_;
  Signature signature_;                      ///< Of a callable function.
  ir::Value result_address_ = ir::no_value;  ///< Where a large result goes.
  ir::Value variable_arguments_ = ir::no_value;
};

}  // namespace comber::import

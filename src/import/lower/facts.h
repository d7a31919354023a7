#pragma once

#include "import/lower/parts.h"
#include "import/source.h"

namespace comber::import {

/// Turns what the input says about its values into known bits.
///
/// Known bits belong to a value, and the builder shares values. So a fact goes only to a value that stands for one
/// instruction or argument of the input, or else it must be true for the whole function. With `noundef` a fact is
/// certain; without, a value that breaks it is poison.
class Facts {
 public:
  Facts(const source::Module& source, ir::Builder& builder) : source_(source), b_(builder) {}

  void describe_argument(const source::Attributes& attributes, const TypeInfo& type, Parts value);
  /// Of a load or a call, whose lowering made the values from `first_new` on.
  void describe_result(const source::Node& inst, Parts value, ir::Value first_new);
  /// `llvm.assume`: a bound on a kernel's argument or on an id, if every lane comes this far.
  void assume(ir::Value condition);

 private:
  void state(ir::Value value, ir::KnownBits facts, bool is_certain);
  void state_range(Part part, uint64_t begin, uint64_t end, bool is_certain);
  bool all_lanes_come_here();

  const source::Module& source_;
  ir::Builder& b_;
  size_t scanned_ = 0;  ///< So many of the entry block's instructions let every lane go on.
};

}  // namespace comber::import

#pragma once

#include <span>

#include "opt/rewriter.h"

namespace comber::opt {

/// An address as `rest + constant`.
struct Peeled {
  Value rest;
  int64_t constant;
};

/// Takes out the constants that cost no extra instruction to take out. With `keep_valid`, the rest does not wrap below
/// zero or leave its segment.
Peeled peel_constant(ir::Builder& builder, std::span<const uint32_t> uses, Value address, bool keep_valid);

}  // namespace comber::opt

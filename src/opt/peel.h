#pragma once

#include <span>

#include "opt/rewriter.h"

namespace comber::opt {

/// An address as `rest + constant`.
struct Peeled {
  Value rest;
  int64_t constant;
};

/// Takes out the constants that cost no extra instruction to take out. The sum holds where `address` is not poison.
Peeled peel_constant(ir::Builder& builder, std::span<const uint32_t> uses, Value address);

}  // namespace comber::opt

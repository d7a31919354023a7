#pragma once

#include "import/lower/context.h"

// Intrinsics that read and write the hardware's registers.
namespace comber::import {

/// `llvm.read_register` and `llvm.write_register`.
Parts read_register(Context& cx, const Node& call);
void write_register(Context& cx, const Node& call);
/// `llvm.get.fpmode`, `llvm.get.fpenv` and `llvm.set.fpenv`.
Parts float_environment(Context& cx, Builtin kind, const Node& call);

}  // namespace comber::import

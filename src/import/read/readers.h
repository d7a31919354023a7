#pragma once

#include "import/import.h"
#include "import/source.h"

namespace llvm {
class Module;
}

namespace comber::import {

/// Parses, upgrades and verifies text or bitcode with LLVM's reader. Throws Error with LLVM's diagnosis.
source::Module read_with_llvm(const Request& request);
/// Copies a module that LLVM has verified.
source::Module describe_module(const llvm::Module& module, const Request& request);

/// For each global, the arguments that must be constants, one bit each.
/// Throws Error unless every intrinsic that lowering reads has the name and type that LLVM gives it today.
std::vector<uint32_t> check_intrinsics_with_llvm(const source::Module& module, const Request& request);

// Our own readers know what current compilers write. They throw Error at anything else, valid or not, and leave the
// diagnosis to LLVM's. What they return has yet to pass `check_module`.
source::Module read_text(const Request& request);
source::Module read_bitcode(const Request& request);

}  // namespace comber::import

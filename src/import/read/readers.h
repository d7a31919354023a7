#pragma once

#include "import/import.h"
#include "import/read/check.h"
#include "import/source.h"

namespace llvm {
class Module;
}

namespace comber::import {

/// As in llc, this replaces the layout that a module states.
inline constexpr const char* data_layout =
    "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-"
    "p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-"
    "v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

/// Parses, upgrades and verifies text or bitcode with LLVM's reader. Throws Error with LLVM's diagnosis.
source::Module read_with_llvm(const Request& request);
/// Copies a module that LLVM has verified.
source::Module describe_module(const llvm::Module& module, const Request& request);

/// Throws Error unless every intrinsic has the name and type that LLVM gives it today, and its calls obey the rules
/// that are peculiar to it. Gives, for each global, the commonest rules, which are left to `check_module`.
std::vector<source::IntrinsicRules> check_intrinsics_with_llvm(const source::Module& module, const Request& request);

/// Whether LLVM 22 or 23 has an intrinsic of this name, which starts with `llvm.`.
bool is_intrinsic_of_llvm(std::string_view name);

/// LLVM takes any ending on the name of an overloaded intrinsic. This is the name without it.
std::string_view without_overload_suffix(std::string_view name);

// Our own readers know what current compilers write. They throw Error at anything else, valid or not, and leave the
// diagnosis to LLVM's. What they return has yet to pass `check_module`.
source::Module read_text(const Request& request);
source::Module read_bitcode(const Request& request);

}  // namespace comber::import

#pragma once

#include "ir/function.h"

namespace comber::opt {

/// States a callable function's `noalias` parameters as a domain of alias scopes, which inlining can carry along.
///
/// Ensures   an access that is derived from such a parameter is apart from those that are derived from any other
///           parameter, slot or variable. Nothing changes if that would tell no store from another access, or if the
///           function has too few scopes left.
/// Cost      Linear.
void add_restrict_scopes(ir::Function& function, FunctionInfo& info);

/// The scopes that hold for a whole run of the function, and so for any copy of an access within it.
uint64_t lasting_scopes(const FunctionInfo& info);

/// How many of the 64 scopes are taken.
unsigned scope_count(const FunctionInfo& info);

}  // namespace comber::opt

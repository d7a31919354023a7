#pragma once

#include "ir/function.h"
#include "ir/pass.h"

namespace comber::opt {

/// Replaces calls by their callees' code, and drops the discardable functions that nothing needs afterwards.
///
/// Ensures   the module grows by at most 2^20 instructions and 32 times its own. Symbols and functions may get new
///           numbers.
/// Method    Callees come first, and each is simplified and unrolled once, before its first copy. A call is inlined if
///           the callee says `always`, if it is the only one of a discardable callee, or if the callee has at most 600
///           instructions; 8,000 if it is passed a stack address. These stay: `never`, recursion, another float mode or
///           a change of it, dynamic allocas, irreducible graphs; and unless it says `always`, whole-wave code and
///           assembly that may define a name. A function that only passes large code on defers its calls to its copies.
/// Cost      A look at each function's heading if all callees say `never`; otherwise linear in the result.
void inline_calls(ir::Module& module, const isa::Target& target, const PassOptions& options);

}  // namespace comber::opt

#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace llvm {
class Module;
}

// What keeps LLVM's reader, which has no limits of its own, within the stack, memory and time that its input warrants.
namespace comber::import {

/// Fails, with the position, where text passes the limit on brackets, on the nesting of named types or on vectors.
void check_text_limits(std::string_view text);

/// Points each alias of an alias at what that one names, since the verifier would follow each chain from every link.
/// Fails if a chain that runs through expressions is longer than the limit on nesting. Needs the deep stack.
void shorten_alias_chains(llvm::Module& module);

/// Runs `work` on a stack that is deep enough for any chain of references in an input of that size.
void run_on_deep_stack(size_t input_bytes, const std::function<void()>& work);

}  // namespace comber::import

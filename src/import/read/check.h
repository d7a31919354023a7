#pragma once

#include <span>

#include "import/source.h"
#include "support/crew.h"

// The rules of LLVM IR that lowering relies on, for modules from our own readers. A broken rule throws Error.
namespace comber::import::source {

[[noreturn]] void give_up(const char* cause);
inline void expect(bool condition, const char* otherwise) {
  if (!condition) [[unlikely]]
    give_up(otherwise);
}

/// Checks a node against its operands' types, and gives its result's type. Where operands do not imply that type,
/// `node` holds it already. `locals` are the function's nodes so far.
TypeId checked_type(Module& module, std::span<const Node> locals, const Node& node);

/// Stands in for a value that is defined later in its function; `key` is the reader's own.
Ref add_forward_reference(Module& module, TypeId type, uint32_t key);
/// Replaces the stand-ins among a node's operands with `definitions[key]`.
void resolve_forward_references(Module& module, const Global& function, const Node& node,
                                std::span<const Ref> definitions);

/// Checks the nesting of constants, initialisers, and each function's graph, phis, dominance and calls.
/// `constant_arguments` is what `check_intrinsics_with_llvm` gave.
void check_module(const Module& module, std::span<const uint32_t> constant_arguments, Crew& crew);

}  // namespace comber::import::source

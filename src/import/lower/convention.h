#pragma once

#include "import/lower/facts.h"
#include "import/lower/registers.h"
#include "import/lower/signature.h"

// What both sides of a call share: signatures, the pieces of values, and the inputs that travel beside them.
namespace comber::import {

/// A call through an address has no `callee`, and a function's own entry no `call`.
Signature signature_of(const SourceFunction& in, TypeId function_type, uint32_t callee, const Node* call);
void to_pieces(Context& cx, TypeId type, Parts value, const Signature& form, bool is_signed, Values& to);
/// Takes as many pieces as the type has from the front of `pieces`.
Parts from_pieces(Context& cx, TypeId type, const Signature& form, std::span<const ir::Value>& pieces);
/// Gives a parameter its value, with all that its attributes say.
void define_argument(Context& cx, Facts& facts, unsigned index, Parts value);

/// Fails in a function that has no inputs.
void require_inputs(const Context& cx);
ir::Value read_input(Context& cx, Input which);

}  // namespace comber::import

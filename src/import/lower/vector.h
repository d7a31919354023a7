#pragma once

#include "import/lower/context.h"

// Elements of vectors and members of aggregates. With constant indices they make no instruction.
namespace comber::import {

Parts extract_element(Context& cx, const Node& inst);
Parts insert_element(Context& cx, const Node& inst);
Parts shuffle(Context& cx, const Node& inst);
/// `extractvalue` or `insertvalue`.
Parts access_member(Context& cx, const Node& inst);
Parts vector_intrinsic(Context& cx, const Callee& callee, const Node& call);

}  // namespace comber::import

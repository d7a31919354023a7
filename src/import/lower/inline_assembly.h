#pragma once

#include "import/lower/context.h"

namespace comber::import {

/// A call of inline assembly. Its constraints are left to selection.
Parts inline_assembly(Context& cx, const Node& call, const source::InlineAssembly& assembly);

}  // namespace comber::import

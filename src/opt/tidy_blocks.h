#pragma once

#include "ir/function.h"

namespace comber::opt {

/// Joins each block to a sole predecessor that has no other successor. With `convert_ifs`, it also turns branches
/// around a few pure instructions into selects. Leaves the blocks ordered, with their dominators set.
void tidy_blocks(ir::Function& function, bool convert_ifs);

}  // namespace comber::opt

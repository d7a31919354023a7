#pragma once

#include <optional>

#include "import/lower/accessor.h"
#include "import/lower/facts.h"

// The source's `load` and `store`. Some loads need not be made as written.
namespace comber::import {

Parts lower_load(Context& cx, Accessor& accessor, Facts& facts, const Node& inst);
void lower_store(Context& cx, Accessor& accessor, const Node& inst);
/// For an `extractelement` of `block` with a variable index: a load of that element alone, where that is allowed.
std::optional<Parts> load_one_element(Context& cx, Accessor& accessor, const Node& extraction, uint32_t block);

}  // namespace comber::import

#pragma once

#include <span>

#include "mir/function.h"

namespace comber::regalloc {

/// Joins the last instruction of `code`, a spill or a reload, with a recent one of the neighbouring registers and
/// slots. A reload moves up to the earlier one, and a spill takes the earlier one down to itself. Returns the new
/// length.
size_t widen_last_spill(mir::Function& function, std::span<mir::Inst> code);

}  // namespace comber::regalloc

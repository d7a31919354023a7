#pragma once

#include "import/source.h"

namespace comber::import {

/// How many bytes of its object lie below a pointer that is not poison, as far as `inbounds` shows: ir::Memory::margin.
uint16_t margin_below(const source::Module& module, const source::Global& function, source::Ref pointer);

}  // namespace comber::import

#pragma once

#include "import/source.h"

namespace comber::import {

/// MemoryAccess::scalar_type for a `!tbaa` tag from clang: a hash of the name of the type that is just below `char` on
/// the way up from the accessed one. Zero for `char` itself, and for a tag of any other form.
uint32_t scalar_type_of(const source::Module& module, source::MetadataId tag);

}  // namespace comber::import

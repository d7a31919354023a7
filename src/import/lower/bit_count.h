#pragma once

#include <optional>

#include "import/source.h"

namespace comber::import {

/// If `shift` ends the classic count of bits by masks and a product, as Triton writes it for 32 or 64 bits, the value
/// that is counted. It must be met here: the builder would take the masks of 64 bits apart.
std::optional<source::Ref> counted_value(const source::Module& module, const source::Global& function,
                                         const source::Node& shift, unsigned width);

}  // namespace comber::import

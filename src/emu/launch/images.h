#pragma once

#include "emu/launch/json_fields.h"
#include "emu/texture/descriptors.h"

// The entries of a launch file for images and samplers. docs/images.md gives their keys.
namespace comber::emu {

/// Without its address. The caller reads the keys that a buffer has too.
Image read_image(const Json& entry);
Sampler read_sampler(const Json& settings);

}  // namespace comber::emu

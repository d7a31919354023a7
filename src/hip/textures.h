#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "emu/texture/descriptors.h"
#include "hip/abi.h"
#include "hip/streams.h"

namespace comber::hip {

/// A hipArray, or a hipMipmappedArray with its levels. It starts as both do in HIP 5, whose programs may look inside.
struct Array {
  void* data;
  ChannelFormat format;
  unsigned flags;
  unsigned width, height, depth;
  std::array<unsigned, 4> unused{};

  emu::Image image;
  std::vector<Array*> levels;  ///< Of a mipmapped array, which owns their memory.
  bool is_level = false;
};

struct Textures {
  /// Refuses a handle that is not valid.
  [[nodiscard]] const Array& array(const void* handle) const;

  /// What a texture or surface object was made from.
  struct Source {
    ResourceDescription resource;
    TextureDescription texture;
    ResourceView view;
  };

  Handles<Array> arrays;
  std::map<const void*, Source> objects;
};

}  // namespace comber::hip

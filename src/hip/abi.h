#pragma once

// HIP's binary interface, as its headers for versions 5 to 7 lay it out. Only what the stand-in uses has a name.

#include <array>
#include <cstddef>
#include <cstdint>

#define HIP_EXPORT extern "C" __attribute__((visibility("default")))
/// A second name for a function of the same file.
// NOLINTNEXTLINE(readability-identifier-naming)
#define HIP_ALIAS(name, function) HIP_EXPORT decltype(function) name __attribute__((alias(#function)))
/// The name that programs built with `-fgpu-default-stream=per-thread` call.
#define HIP_PER_THREAD(function) HIP_ALIAS(function##_spt, function)

namespace comber::hip {

enum class Status : int {
  success = 0,
#define STATUS(name, hip_name, number, text) name = (number),
#include "hip/statuses.def"
#undef STATUS
};

struct Dim3 {
  uint32_t x, y, z;
};

enum class CopyKind : unsigned {
  host_to_host,
  host_to_device,
  device_to_host,
  device_to_device,
  by_address,
  device_to_device_without_kernel = 1024,
};

/// Also a position. The width counts bytes.
struct Extent {
  size_t width, height, depth;
};

struct PitchedPointer {
  void* pointer;
  size_t pitch, width, height;
};

struct Copy3D {
  struct Side {
    const void* array;
    Extent position;
    PitchedPointer memory;
  };
  Side source, destination;
  Extent extent;
  CopyKind kind;
};

struct ChannelFormat {
  int x, y, z, w, kind;
};

/// The largest width and height of an array, and its largest depth.
inline constexpr size_t most_texels = 16384, most_slices = 8192;

/// hipResourceDesc. The members of its union start alike.
struct ResourceDescription {
  enum class Kind : unsigned { array, levels, linear, rows };

  Kind kind;
  const void* memory;  ///< Or the array.
  ChannelFormat format;
  size_t width;  ///< Of linear memory, in bytes.
  size_t height, pitch;
};

struct TextureDescription {
  std::array<unsigned, 3> address_modes;
  int filter, reads_fractions, is_srgb;
  std::array<float, 4> border;
  int is_normalised;
  unsigned anisotropy;
  int level_filter;
  float lod_bias, min_lod, max_lod;
};

struct ResourceView {
  unsigned format;  ///< 0 keeps the resource's.
  size_t width, height, depth;
  unsigned first_level, last_level, first_layer, last_layer;
};

/// The start of a textureReference.
struct TextureReference {
  int is_normalised, reads_fractions, filter;
  std::array<unsigned, 3> address_modes;
  ChannelFormat format;
  int is_srgb;
  unsigned anisotropy;
  int level_filter;
  float lod_bias, min_lod, max_lod;
  void* object;
};

struct PointerAttributes {
  int type;
  int device;
  const void* device_pointer;
  const void* host_pointer;
  int is_managed;
  unsigned flags;
};

struct FunctionAttributes {
  int binary_version;
  int cache_mode;
  size_t constant_bytes;
  size_t scratch_bytes;
  int most_dynamic_lds;
  int largest_group;
  int registers;
  int preferred_carveout;
  int ptx_version;
  size_t lds_bytes;
};

/// What clang passes to __hipRegisterFatBinary.
struct FatBinaryWrapper {
  uint32_t magic;
  uint32_t version;
  const char* bundle;
};

}  // namespace comber::hip

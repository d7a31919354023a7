#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "support/flags.h"

// What the texture unit is asked to do, in terms that hold for every chip.
namespace comber {

enum class ImageKind : uint8_t {
  load,
  store,
  atomic,
  sample,
  gather,
  lod_query,
  size_query,
  fragment_load,  ///< One channel of four samples of a multisampled texel.
  ray,            ///< Intersects a ray with a node of a bounding volume hierarchy.
  buffer_load,    ///< Only for the sake of its status result.
};

/// The suffixes of an operation's name. The first four are parts of its address, in this order.
enum class ImagePart : uint16_t {
  none = 0,
  offset = 1 << 0,
  bias = 1 << 1,
  compare = 1 << 2,
  gradients = 1 << 3,
  level = 1 << 4,  ///< A level of detail, or a mip level, follows the coordinates.
  clamp = 1 << 5,  ///< The least level of detail does.
  level_zero = 1 << 6,
  coarse = 1 << 7,  ///< One set of gradients serves a quad.
  short_gradients = 1 << 8,
  packed = 1 << 9,  ///< The data is not converted from its format.
  sign = 1 << 10,
  horizontal = 1 << 11,  ///< A gather of four texels in a row.
  wide_node = 1 << 12,   ///< A node's address has 64 bits.
  two_nodes = 1 << 13,
  eight_children = 1 << 14,
};
COMBER_FLAGS(ImagePart)

// clang-format off
enum class ImageAtomic : uint8_t {
  none, swap, cmpswap, add, sub, smin, umin, smax, umax, bit_and, bit_or, bit_xor, inc, dec,
  fcmpswap, fmin, fmax, fadd, pk_add_f16, pk_add_bf16,
};
// clang-format on

struct ImageOperation {
  ImageKind kind = ImageKind::load;
  ImageAtomic atomic = ImageAtomic::none;
  ImagePart parts = ImagePart::none;

  [[nodiscard]] bool has(ImagePart part) const { return has_any(parts, part); }
  [[nodiscard]] bool has_sampler() const {
    return kind == ImageKind::sample || kind == ImageKind::gather || kind == ImageKind::lod_query;
  }
  /// Whether it finds its level of detail from the coordinates in the other lanes of its quad.
  [[nodiscard]] bool takes_derivatives() const {
    return has_sampler() && !has(ImagePart::gradients | ImagePart::level | ImagePart::level_zero);
  }
  [[nodiscard]] bool has_data() const { return kind == ImageKind::store || kind == ImageKind::atomic; }
  [[nodiscard]] bool compares_and_swaps() const {
    return atomic == ImageAtomic::cmpswap || atomic == ImageAtomic::fcmpswap;
  }
  /// Whether it may enter an instance, and so change the ray's origin and direction.
  [[nodiscard]] bool transforms_ray() const { return has(ImagePart::two_nodes | ImagePart::eight_children); }
  bool operator==(const ImageOperation&) const = default;
};

/// Numbered as the `dim` field. A descriptor's type is eight more.
enum class ImageDimension : uint8_t { d1, d2, d3, cube, d1_array, d2_array, d2_msaa, d2_msaa_array };

/// With the slice, face and sample.
unsigned coordinate_count(ImageDimension dimension);
/// The coordinates that have gradients and are filtered.
unsigned axis_count(ImageDimension dimension);

enum class ImageFlag : uint8_t {
  none = 0,
  unnormalised = 1 << 0,
  array = 1 << 1,  ///< gfx9's `da`, which it has for a dimension.
  r128 = 1 << 2,
  a16 = 1 << 3,
  d16 = 1 << 4,
  tfe = 1 << 5,  ///< With either of these, a dword of status follows the result.
  lwe = 1 << 6,
};
COMBER_FLAGS(ImageFlag)

/// The fields of one instruction.
struct ImageControl {
  uint8_t dmask = 0;
  ImageDimension dimension = ImageDimension::d1;
  ImageFlag flags = ImageFlag::none;

  [[nodiscard]] bool has(ImageFlag flag) const { return has_any(flags, flag); }
  [[nodiscard]] bool has_status() const { return has(ImageFlag::tfe | ImageFlag::lwe); }
  bool operator==(const ImageControl&) const = default;
};

/// Takes from `name` as much as names an operation. It is a mnemonic after `image_`, or the name of an intrinsic after
/// `image.`, of which the dimension and the types are left.
std::optional<ImageOperation> take_image_operation(std::string_view& name);
/// Takes a word such as `2darray`.
std::optional<ImageDimension> take_image_dimension(std::string_view& name);

}  // namespace comber

#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "emu/texture/formats.h"
#include "program/image_operation.h"

namespace comber::isa {
struct Target;
}

// What the descriptors of images and samplers say, and their bits on each chip.
namespace comber::emu {

/// Where a channel of a result comes from.
enum class Select : uint8_t { zero, one, x = 4, y, z, w };
using Swizzle = std::array<Select, 4>;

/// The components in order, and (0, 0, 0, 1) for those that the format lacks.
Swizzle plain_swizzle(const TexelFormat& format);

/// Texels lie in rows, rows in slices and slices in levels, the largest level first. Nothing is padded, except the rows
/// of level 0 to `pitch`. The samples of a texel lie side by side.
struct Image {
  using Size = std::array<uint32_t, 3>;

  uint64_t base = 0;
  TexelFormat format;
  Swizzle swizzle{};
  ImageDimension dimension = ImageDimension::d2;
  bool is_buffer = false;  ///< One row behind a buffer's descriptor.
  Size size{1, 1, 1};      ///< The last is the depth, or the number of slices; a cube has six.
  uint32_t pitch = 0;      ///< In texels; zero for the width.
  uint32_t first_slice = 0;
  uint32_t first_level = 0;
  uint32_t last_level = 0;
  uint32_t samples = 1;

  [[nodiscard]] Size size_at(unsigned level) const;
  /// From `base`, in bytes.
  [[nodiscard]] uint64_t offset_of(unsigned level, const Size& texel = {}) const;
  [[nodiscard]] uint64_t bytes() const { return offset_of(last_level + 1); }
};

/// The enumerations are numbered as in the descriptor.
struct Sampler {
  enum class Wrap : uint8_t {
    repeat,
    mirror,
    clamp,
    mirror_clamp,
    half_border,
    mirror_half_border,
    border,
    mirror_border
  };
  enum class Filter : uint8_t { none, point, linear };
  enum class Reduction : uint8_t { blend, min, max };
  enum class Border : uint8_t { transparent, black, white, table };

  std::array<Wrap, 3> wraps{Wrap::clamp, Wrap::clamp, Wrap::clamp};
  bool unnormalised = false;
  bool truncates = false;  ///< Point sampling does not round its coordinates first.
  Filter magnify = Filter::point;
  Filter minify = Filter::point;
  Filter depth = Filter::none;  ///< `none` follows the two above.
  Filter levels = Filter::none;
  Reduction reduction = Reduction::blend;
  Border border = Border::transparent;
  uint8_t comparison = 0;  ///< Bits 0 to 2: it passes if the reference is less, equal or greater.
  double min_lod = 0;
  double max_lod = 15;
  double lod_bias = 0;
};

using ImageWords = std::array<uint32_t, 8>;
using SamplerWords = std::array<uint32_t, 4>;

/// These fail on what the chip cannot describe, or the emulator does not implement.
ImageWords encode(const isa::Target& target, const Image& image);
SamplerWords encode(const isa::Target& target, const Sampler& sampler);
Image decode_image(const isa::Target& target, std::span<const uint32_t, 8> words);
Sampler decode_sampler(const isa::Target& target, std::span<const uint32_t, 4> words);

/// AMD's runtimes keep four dwords behind an image's descriptor, which the device library reads: the channel type and
/// order as HSA numbers them, and the width.
std::array<uint32_t, 4> runtime_words(const Image& image);

}  // namespace comber::emu

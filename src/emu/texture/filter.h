#pragma once

#include <array>
#include <functional>
#include <optional>

#include "emu/texture/descriptors.h"

namespace comber::emu {

using Colour = std::array<double, 4>;
using Point = std::array<double, 3>;

/// What one lane asks of the sampler.
struct SampleRequest {
  Point position{};  ///< Along the filtered axes.
  uint32_t slice = 0;
  std::array<int, 3> offset{};  ///< In texels.
  double lod = 0;               ///< Counted from the image's first level, and not yet clamped.
  std::optional<double> reference;
};

/// Addressing and filtering, for one image and one sampler.
class TextureFilter {
 public:
  /// Gives the texel at an offset from the image's base.
  using Fetch = std::function<Record(uint64_t)>;

  TextureFilter(const Image& image, const Sampler& sampler, ImageDimension dimension, Fetch fetch);

  /// The level of detail for these changes of position across and down the screen, with the sampler's bias.
  [[nodiscard]] double lod_for(const Point& across, const Point& down) const;
  /// As far as the sampler and the image allow.
  [[nodiscard]] double clamped(double lod) const;
  [[nodiscard]] Colour sample(const SampleRequest& request) const;
  /// One channel of the four texels that a linear filter would blend.
  [[nodiscard]] Colour gather(const SampleRequest& request, unsigned channel) const;

 private:
  /// Two neighbouring texels along an axis, before wrapping.
  struct Span {
    int64_t first = 0;
    double weight = 0;  ///< Of the second.
  };
  using Spans = std::array<Span, 3>;

  [[nodiscard]] Spans spans(const SampleRequest& request, unsigned level, Sampler::Filter filter) const;
  /// Bit n of `corner` picks the second texel along axis n.
  [[nodiscard]] Colour texel(const SampleRequest& request, unsigned level, const Spans& around, unsigned corner) const;
  [[nodiscard]] Colour border() const;

  const Image& image_;
  const Sampler& sampler_;
  const unsigned axes_;
  const bool is_cube_;
  const Fetch fetch_;
};

}  // namespace comber::emu

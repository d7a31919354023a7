#include "emu/texture/filter.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"

namespace comber::emu {
namespace {

using Filter = Sampler::Filter;
using Wrap = Sampler::Wrap;

/// Positions and levels of detail are fixed-point numbers with eight bits of fraction.
double to_fixed(double x) { return std::floor((x * 256) + 0.5) / 256; }

bool mirrors_once(Wrap wrap) {
  return wrap == Wrap::mirror_clamp || wrap == Wrap::mirror_half_border || wrap == Wrap::mirror_border;
}

/// Nothing, for the border.
std::optional<uint32_t> wrapped(int64_t index, int64_t size, Wrap wrap) {
  const auto modulo = [&](int64_t period) { return (index % period + period) % period; };
  if (wrap == Wrap::repeat) return modulo(size);
  if (wrap == Wrap::mirror) return std::min(modulo(2 * size), (2 * size) - 1 - modulo(2 * size));
  if (mirrors_once(wrap) && index < 0) index = -1 - index;
  if (wrap == Wrap::clamp || wrap == Wrap::mirror_clamp) return std::clamp<int64_t>(index, 0, size - 1);
  return index >= 0 && index < size ? std::optional<uint32_t>(index) : std::nullopt;
}

/// Joins texels as the sampler's reduction says.
class Blend {
 public:
  explicit Blend(Sampler::Reduction reduction) : reduction_(reduction) {}

  void add(const Colour& texel, double weight) {
    for (unsigned channel = 0; channel < 4; ++channel) {
      double& sum = colour_[channel];
      if (reduction_ == Sampler::Reduction::blend) {
        sum = is_empty_ ? weight * texel[channel] : sum + (weight * texel[channel]);
      } else if (is_empty_ || (reduction_ == Sampler::Reduction::min) == (texel[channel] < sum)) {
        sum = texel[channel];
      }
    }
    is_empty_ = false;
  }
  [[nodiscard]] const Colour& colour() const { return colour_; }

 private:
  Sampler::Reduction reduction_;
  Colour colour_{};
  bool is_empty_ = true;
};

}  // namespace

TextureFilter::TextureFilter(const Image& image, const Sampler& sampler, ImageDimension dimension, Fetch fetch)
    : image_(image),
      sampler_(sampler),
      axes_(axis_count(dimension)),
      is_cube_(dimension == ImageDimension::cube),
      fetch_(std::move(fetch)) {}

double TextureFilter::lod_for(const Point& across, const Point& down) const {
  const Image::Size size = image_.size_at(image_.first_level);
  const auto squared_length = [&](const Point& step) {
    double sum = 0;
    for (unsigned axis = 0; axis < axes_; ++axis)
      sum += std::pow(step[axis] * (sampler_.unnormalised ? 1 : size[axis]), 2);
    return std::isnan(sum) ? INFINITY : sum;  // So that junk in a neighbour's register shows.
  };
  return (std::log2(std::max(squared_length(across), squared_length(down))) / 2) + sampler_.lod_bias;
}

double TextureFilter::clamped(double lod) const {
  const double allowed = std::fmin(std::fmax(to_fixed(lod), sampler_.min_lod), sampler_.max_lod);
  return std::min<double>(allowed, image_.last_level - image_.first_level);
}

TextureFilter::Spans TextureFilter::spans(const SampleRequest& request, unsigned level, Filter filter) const {
  constexpr double far = 0x1p40;
  const Image::Size size = image_.size_at(level);
  Spans result;
  for (unsigned axis = 0; axis < axes_; ++axis) {
    const bool is_linear = (axis == 2 && sampler_.depth != Filter::none ? sampler_.depth : filter) == Filter::linear;
    const double scaled = request.position[axis] * (sampler_.unnormalised ? 1 : size[axis]);
    double at = std::clamp(std::isnan(scaled) ? 0 : scaled, -far, far) + request.offset[axis];
    if (is_linear || !sampler_.truncates) at = to_fixed(at);
    const Wrap wrap = sampler_.wraps[axis];
    if (wrap == Wrap::half_border || wrap == Wrap::mirror_half_border) {
      const double last = size[axis] - (is_linear ? 0 : 0.5);
      at = std::clamp(at, wrap == Wrap::half_border ? 0 : -last, last);
    }
    if (is_linear) at -= 0.5;
    result[axis] = {static_cast<int64_t>(std::floor(at)), is_linear ? at - std::floor(at) : 0};
  }
  return result;
}

Colour TextureFilter::border() const {
  if (sampler_.border == Sampler::Border::table) fail("the emulator does not implement a table of border colours");
  const double grey = sampler_.border == Sampler::Border::white ? 1 : 0;
  return {grey, grey, grey, sampler_.border == Sampler::Border::transparent ? 0.0 : 1.0};
}

Colour TextureFilter::texel(const SampleRequest& request, unsigned level, const Spans& around, unsigned corner) const {
  const Image::Size size = image_.size_at(level);
  Image::Size place{0, 0, std::min(image_.first_slice + request.slice, size[2] - 1)};
  bool is_inside = true;
  for (unsigned axis = 0; axis < axes_; ++axis) {
    const std::optional<uint32_t> index =
        wrapped(around[axis].first + (corner >> axis & 1), size[axis], is_cube_ ? Wrap::clamp : sampler_.wraps[axis]);
    is_inside = is_inside && index.has_value();
    place[axis] = index.value_or(0);
  }
  const Record record = is_inside ? fetch_(image_.offset_of(level, place)) : Record{};
  Colour colour{};
  for (unsigned channel = 0; channel < 4; ++channel) {
    const Select select = image_.swizzle[channel];
    const unsigned component = static_cast<unsigned>(select) % 4;
    colour[channel] = select < Select::x ? (select == Select::one ? 1 : 0)
                      : is_inside        ? image_.format.value(record, component)
                                         : border()[component];
  }
  if (request.reference) {
    const bool is_fraction = image_.format.number == Number::unorm;
    const double reference = is_fraction ? std::clamp(*request.reference, 0.0, 1.0) : *request.reference;
    const unsigned relation = reference < colour[0] ? 0 : reference == colour[0] ? 1 : 2;
    colour.fill(sampler_.comparison >> relation & 1);
  }
  return colour;
}

Colour TextureFilter::sample(const SampleRequest& request) const {
  const bool magnifies = std::fmin(std::fmax(to_fixed(request.lod), sampler_.min_lod), sampler_.max_lod) <= 0;
  const bool blends = !image_.format.is_integer();
  const Filter filter = !blends ? Filter::point : magnifies ? sampler_.magnify : sampler_.minify;
  double lod = sampler_.levels == Filter::none ? 0 : clamped(request.lod);
  if (sampler_.levels == Filter::point || !blends) lod = std::floor(lod + 0.5);
  Blend blend(sampler_.reduction);
  for (auto level = static_cast<unsigned>(lod); level < lod + 1; ++level) {
    const Spans around = spans(request, image_.first_level + level, filter);
    for (unsigned corner = 0; corner < 1U << axes_; ++corner) {
      double weight = 1 - std::abs(level - lod);
      for (unsigned axis = 0; axis < axes_; ++axis)
        weight *= (corner >> axis & 1) != 0 ? around[axis].weight : 1 - around[axis].weight;
      if (weight != 0) blend.add(texel(request, image_.first_level + level, around, corner), weight);
    }
  }
  return blend.colour();
}

Colour TextureFilter::gather(const SampleRequest& request, unsigned channel) const {
  const double lod = sampler_.levels == Filter::none ? 0 : std::floor(clamped(request.lod) + 0.5);
  const unsigned level = image_.first_level + static_cast<unsigned>(lod);
  const Spans around = spans(request, level, Filter::linear);
  const auto at = [&](unsigned corner) { return texel(request, level, around, corner)[channel]; };
  return {at(2), at(3), at(1), at(0)};
}

}  // namespace comber::emu

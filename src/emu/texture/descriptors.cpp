// From the tables "Image Resource Definition" and "Image Sampler Definition" in AMD's manuals.
#include "emu/texture/descriptors.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "isa/opcodes.h"
#include "isa/target.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

/// It may lie across two dwords.
struct Field {
  unsigned first;
  unsigned width;

  [[nodiscard]] uint32_t in(std::span<const uint32_t> words) const {
    const uint64_t next = first % 32 + width > 32 ? words[(first / 32) + 1] : 0;
    return (words[first / 32] | next << 32) >> (first % 32) & low_mask(width);
  }
  void put(std::span<uint32_t> words, uint64_t value, std::string_view what = "a field") const {
    if (value > low_mask(width)) fail("{} is too large for this chip's descriptor", what);
    words[first / 32] |= value << (first % 32);
    if (first % 32 + width > 32) words[(first / 32) + 1] |= value >> (32 - (first % 32));
  }
};

struct ImageFields {
  Field format, width, height, first_level, last_level, most_levels, depth, pitch, first_slice;
};

const ImageFields& fields_of(const isa::Target& target) {
  // clang-format off
  static constexpr std::array<ImageFields, 4> by_generation{{
      // format  width     height    first     last      most      depth      pitch      first slice
      {{52, 10}, {64, 14}, {78, 14}, {108, 4}, {112, 4}, {188, 4}, {128, 13}, {141, 16}, {160, 13}},
      {{52, 9},  {62, 14}, {78, 14}, {108, 4}, {112, 4}, {164, 4}, {128, 13}, {128, 14}, {144, 13}},
      {{52, 8},  {62, 14}, {78, 14}, {108, 4}, {112, 4}, {48, 4},  {128, 13}, {128, 14}, {144, 13}},
      {{49, 8},  {62, 16}, {78, 16}, {57, 5},  {111, 5}, {44, 5},  {128, 14}, {128, 16}, {144, 13}},
  }};
  // clang-format on
  return by_generation[target.processor->generation - 9];
}

constexpr Field base_low{0, 32}, base_high{32, 8}, resource_level{95, 1}, tiling{116, 5}, type{124, 4};
constexpr Field select_of(unsigned channel) { return {96 + (3 * channel), 3}; }
constexpr unsigned first_image_type = 8;

bool is_multisampled(ImageDimension dimension) { return dimension >= ImageDimension::d2_msaa; }
/// After gfx9, the others keep their pitch where these have their depth.
bool has_depth(ImageDimension dimension) {
  return dimension > ImageDimension::d2 && dimension != ImageDimension::d2_msaa;
}

ImageWords encode_buffer(const isa::Target& target, const Image& image, unsigned format) {
  ImageWords words{static_cast<uint32_t>(image.base), static_cast<uint32_t>(image.base >> 32), image.size[0]};
  Field{48, 14}.put(words, image.format.bytes());
  for (unsigned channel = 0; channel < 4; ++channel)
    select_of(channel).put(words, static_cast<unsigned>(image.swizzle[channel]));
  const unsigned generation = target.processor->generation;
  const unsigned code = generation > 9 ? format : format >> 6 | (format & 63) << 3;
  if (image.format.number == Number::srgb || code > (generation > 10 ? 63 : 127))
    fail("a buffer cannot have that format");
  Field{108, 7}.put(words, code);
  if (generation == 10) Field{120, 1}.put(words, 1);
  return words;
}

constexpr Field wrap_of(unsigned axis) { return {3 * axis, 3}; }
constexpr Field comparison{12, 3}, unnormalised{15, 1}, truncates{27, 1}, reduction{29, 2}, lod_bias{64, 14};
constexpr Field magnify{84, 2}, minify{86, 2}, depth_filter{88, 2}, level_filter{90, 2}, border{126, 2};
Field min_lod(const isa::Target& target) { return {32, target.processor->generation < 12 ? 12U : 13U}; }
Field max_lod(const isa::Target& target) { return {32 + min_lod(target).width, min_lod(target).width}; }
constexpr double lod_unit = 256;

}  // namespace

Swizzle plain_swizzle(const TexelFormat& format) {
  Swizzle swizzle{Select::zero, Select::zero, Select::zero, Select::one};
  for (unsigned index = 0; index < format.components(); ++index)
    swizzle[index] = static_cast<Select>(static_cast<unsigned>(Select::x) + index);
  return swizzle;
}

Image::Size Image::size_at(unsigned level) const {
  const auto halved = [&](uint32_t extent) { return std::max(level < 32 ? extent >> level : 0, 1U); };
  return {halved(size[0]), halved(size[1]), dimension == ImageDimension::d3 ? halved(size[2]) : size[2]};
}

uint64_t Image::offset_of(unsigned level, const Size& texel) const {
  uint64_t texels = 0;
  for (unsigned each = 0; each <= level; ++each) {
    const Size extent = size_at(each);
    const uint64_t row = each == 0 ? std::max(pitch, extent[0]) : extent[0];
    texels +=
        each < level ? row * extent[1] * extent[2] : ((uint64_t{texel[2]} * extent[1] + texel[1]) * row) + texel[0];
  }
  return texels * samples * format.bytes();
}

ImageWords encode(const isa::Target& target, const Image& image) {
  const unsigned generation = target.processor->generation;
  const std::optional<unsigned> format = code_of_format(generation, image.format);
  if (!format) fail("{} lacks the image's format", target.processor->name);
  if (image.is_buffer) return encode_buffer(target, image, *format);
  if (!target.supports(isa::Opcode::image_load)) fail("{} has no images", target.processor->name);
  if (image.base % 256 != 0) fail("an image must start at a multiple of 256 bytes");
  const ImageFields& fields = fields_of(target);
  ImageWords words{};
  base_low.put(words, image.base >> 8 & UINT32_MAX);
  base_high.put(words, image.base >> 40, "the image's address");
  fields.format.put(words, *format);
  fields.width.put(words, image.size[0] - 1, "the width");
  fields.height.put(words, image.size[1] - 1, "the height");
  if (generation == 10) resource_level.put(words, 1);
  for (unsigned channel = 0; channel < 4; ++channel)
    select_of(channel).put(words, static_cast<unsigned>(image.swizzle[channel]));
  const unsigned last = is_multisampled(image.dimension) ? std::countr_zero(image.samples) : image.last_level;
  fields.first_level.put(words, image.first_level);
  fields.last_level.put(words, last, "the number of levels");
  fields.most_levels.put(words, last);
  type.put(words, first_image_type + static_cast<unsigned>(image.dimension));
  if (has_depth(image.dimension)) fields.depth.put(words, image.size[2] - 1, "the depth");
  if (generation == 9 || (!has_depth(image.dimension) && image.pitch > image.size[0]))
    fields.pitch.put(words, std::max(image.pitch, image.size[0]) - 1, "the pitch");
  fields.first_slice.put(words, image.first_slice);
  return words;
}

Image decode_image(const isa::Target& target, std::span<const uint32_t, 8> words) {
  const ImageFields& fields = fields_of(target);
  const unsigned generation = target.processor->generation;
  if (type.in(words) < first_image_type) fail("its descriptor is no image's: the type is {}", type.in(words));
  if (tiling.in(words) != 0) fail("the emulator does not implement tiled images");
  const std::optional<TexelFormat> format = format_with_code(generation, fields.format.in(words));
  if (!format) fail("the emulator does not implement the image format {}", fields.format.in(words));
  Image image{.base = (uint64_t{base_high.in(words)} << 32 | base_low.in(words)) << 8,
              .format = *format,
              .dimension = static_cast<ImageDimension>(type.in(words)-first_image_type),
              .size = {fields.width.in(words) + 1, fields.height.in(words) + 1, 1}};
  for (unsigned channel = 0; channel < 4; ++channel)
    image.swizzle[channel] = static_cast<Select>(select_of(channel).in(words));
  if (has_depth(image.dimension)) image.size[2] = fields.depth.in(words) + 1;
  if (has_depth(image.dimension) && image.dimension != ImageDimension::d3)
    image.first_slice = std::min(fields.first_slice.in(words), image.size[2] - 1);
  if (generation == 9 || !has_depth(image.dimension)) image.pitch = fields.pitch.in(words) + 1;
  if (is_multisampled(image.dimension)) {
    image.samples = 1U << fields.last_level.in(words);
  } else {
    image.first_level = fields.first_level.in(words);
    image.last_level = std::max(fields.last_level.in(words), image.first_level);
  }
  return image;
}

SamplerWords encode(const isa::Target& target, const Sampler& sampler) {
  SamplerWords words{};
  const auto put = [&](Field field, auto value) { field.put(words, static_cast<uint64_t>(value)); };
  const auto fixed = [](double lod, double least) { return std::llround(std::clamp(lod, least, 15.99) * lod_unit); };
  for (unsigned axis = 0; axis < 3; ++axis) put(wrap_of(axis), sampler.wraps[axis]);
  put(comparison, sampler.comparison);
  put(unnormalised, sampler.unnormalised);
  put(truncates, sampler.truncates);
  put(reduction, sampler.reduction);
  put(min_lod(target), fixed(sampler.min_lod, 0));
  put(max_lod(target), fixed(sampler.max_lod, 0));
  put(lod_bias, fixed(sampler.lod_bias, -16) & low_mask(lod_bias.width));
  put(magnify, sampler.magnify == Sampler::Filter::linear);
  put(minify, sampler.minify == Sampler::Filter::linear);
  put(depth_filter, sampler.depth);
  put(level_filter, sampler.levels);
  put(border, sampler.border);
  return words;
}

Sampler decode_sampler(const isa::Target& target, std::span<const uint32_t, 4> words) {
  // An anisotropic filter counts as the plain one.
  const auto filter = [&](Field field) { return static_cast<Sampler::Filter>(1 + (field.in(words) % 2)); };
  const auto wrap = [&](unsigned axis) { return static_cast<Sampler::Wrap>(wrap_of(axis).in(words)); };
  return {.wraps = {wrap(0), wrap(1), wrap(2)},
          .unnormalised = unnormalised.in(words) != 0,
          .truncates = truncates.in(words) != 0,
          .magnify = filter(magnify),
          .minify = filter(minify),
          .depth = static_cast<Sampler::Filter>(depth_filter.in(words)),
          .levels = static_cast<Sampler::Filter>(level_filter.in(words)),
          .reduction = static_cast<Sampler::Reduction>(reduction.in(words)),
          .border = static_cast<Sampler::Border>(border.in(words)),
          .comparison = static_cast<uint8_t>(comparison.in(words)),
          .min_lod = min_lod(target).in(words) / lod_unit,
          .max_lod = max_lod(target).in(words) / lod_unit,
          .lod_bias = static_cast<double>(sign_extend(lod_bias.in(words), lod_bias.width)) / lod_unit};
}

std::array<uint32_t, 4> runtime_words(const Image& image) {
  enum : uint8_t { snorm8, unorm8 = 2, unorm555 = 5, unorm565, unorm101010, sint8 = 8, uint8 = 11, half = 14 };
  enum : uint8_t { r = 1, rg = 3, rgb = 6, rgba = 8, bgra, srgba = 14, sbgra };
  const TexelFormat& format = image.format;
  const unsigned size = std::countr_zero(format.bits[0] / 8U) % 4;
  const unsigned channel_type = format.number == Number::floating ? half + (size == 2 ? 1 : 0)
                                : format.is_integer()             ? (format.is_signed() ? sint8 : uint8) + size
                                : format.bits[1] == 5             ? unorm555
                                : format.bits[1] == 6             ? unorm565
                                : format.bits[1] == 10            ? unorm101010
                                                                  : (format.is_signed() ? snorm8 : unorm8) + size;
  const bool is_reversed = image.swizzle[0] == Select::z;
  const unsigned four = format.number == Number::srgb ? (is_reversed ? sbgra : srgba) : is_reversed ? bgra : rgba;
  return {channel_type, std::array<unsigned, 4>{r, rg, rgb, four}[format.components() - 1],
          image.size_at(image.first_level)[0]};
}

}  // namespace comber::emu

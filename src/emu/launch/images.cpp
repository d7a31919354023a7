#include "emu/launch/images.h"

#include <fmt/ranges.h>

#include <bit>

namespace comber::emu {
namespace {

using Words = std::initializer_list<std::string_view>;

/// The position of a word among the choices.
template <typename T>
T to_choice(const Json& value, std::string_view key, Words choices) {
  const std::string word = to_text(value, key);
  const auto* found = std::ranges::find(choices, word);
  if (found == choices.end()) fail("'{}' must be one of {}", key, fmt::join(choices, ", "));
  return static_cast<T>(found - choices.begin());
}

template <typename T>
void read_choice(const Json& object, const char* key, Words choices, T& into) {
  if (object.contains(key)) into = to_choice<T>(object[key], key, choices);
}

Swizzle to_swizzle(const std::string& letters) {
  constexpr std::string_view selects = "01..xyzw";
  if (letters.size() != 4 || letters.find_first_not_of("01xyzw") != std::string::npos)
    fail("'swizzle' takes four of the letters x, y, z, w, 0 and 1");
  Swizzle swizzle{};
  std::ranges::transform(letters, swizzle.begin(),
                         [&](char letter) { return static_cast<Select>(selects.find(letter)); });
  return swizzle;
}

void read_shape(const Json& entry, Image& image) {
  constexpr unsigned buffer = 8;
  const Json& size = required(entry, "size");
  image.size = to_triple<uint32_t>(size, "size", 1);
  auto dimension = static_cast<unsigned>(size.size() - 1);
  read_choice(entry, "dim", {"1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa", "buffer"},
              dimension);
  image.is_buffer = dimension == buffer;
  image.dimension = static_cast<ImageDimension>(dimension % buffer);
  const bool is_multisampled = image.dimension >= ImageDimension::d2_msaa;
  const unsigned extents = coordinate_count(image.dimension) - (is_multisampled ? 1 : 0);
  if (size.size() != extents) fail("'size' must list {} numbers for this 'dim'", extents);
  if (!image.is_buffer && std::ranges::max(image.size) > 1 << 16) fail("'size' takes numbers up to 65536");
  if (image.dimension == ImageDimension::d1_array) std::swap(image.size[1], image.size[2]);
  if (image.dimension == ImageDimension::cube && image.size[2] % 6 != 0) fail("a cube has six slices");
  if (entry.contains("levels")) image.last_level = to_count<uint8_t>(entry["levels"], "levels", 1) - 1;
  if (entry.contains("samples")) image.samples = to_count<uint8_t>(entry["samples"], "samples", 1);
  if (image.last_level != 0 && (is_multisampled || image.is_buffer)) fail("this 'dim' has only one level");
  if (!std::has_single_bit(image.samples) || (image.samples != 1 && !is_multisampled))
    fail("'samples' takes a power of two, and a multisampled 'dim'");
}

void read_wraps(const Json& value, Sampler& sampler) {
  if (value.is_array() && (value.empty() || value.size() > 3)) fail("'address' must list one to three modes");
  for (size_t axis = 0; axis < (value.is_array() ? value.size() : 3); ++axis) {
    sampler.wraps[axis] = to_choice<Sampler::Wrap>(
        value.is_array() ? value[axis] : value, "address",
        {"repeat", "mirror", "clamp", "mirror_clamp", "half_border", "mirror_half_border", "border", "mirror_border"});
  }
}

}  // namespace

Image read_image(const Json& entry) {
  const std::string name = to_text(required(entry, "format"), "format");
  const std::optional<TexelFormat> format = format_with_name(name);
  if (!format) fail("'{}' is no format; names are like 32_float and 8_8_8_8_unorm", name);
  Image image{.format = *format};
  image.swizzle = entry.contains("swizzle") ? to_swizzle(to_text(entry["swizzle"], "swizzle")) : plain_swizzle(*format);
  read_shape(entry, image);
  return image;
}

Sampler read_sampler(const Json& settings) {
  if (!settings.is_object()) fail("'sampler' must be an object such as {{\"filter\": \"linear\"}}");
  allow_keys(settings, {"address", "normalised", "filter", "min_filter", "mip_filter", "reduction", "border", "compare",
                        "min_lod", "max_lod", "lod_bias"});
  Sampler sampler;
  if (settings.contains("address")) read_wraps(settings["address"], sampler);
  if (settings.contains("normalised") && !settings["normalised"].is_boolean())
    fail("'normalised' must be true or false");
  sampler.unnormalised = !settings.value("normalised", true);
  const auto filter = [&](const char* key, Sampler::Filter usual) {
    if (!settings.contains(key)) return usual;
    return to_choice<bool>(settings[key], key, {"point", "linear"}) ? Sampler::Filter::linear : Sampler::Filter::point;
  };
  sampler.magnify = filter("filter", Sampler::Filter::point);
  sampler.minify = filter("min_filter", sampler.magnify);
  sampler.levels = filter("mip_filter", Sampler::Filter::none);
  read_choice(settings, "reduction", {"blend", "min", "max"}, sampler.reduction);
  read_choice(settings, "border", {"transparent", "black", "white"}, sampler.border);
  read_choice(settings, "compare", {"never", "lt", "eq", "le", "gt", "ne", "ge", "always"}, sampler.comparison);
  for (const auto& [key, field] : {std::pair{"min_lod", &sampler.min_lod}, std::pair{"max_lod", &sampler.max_lod},
                                   std::pair{"lod_bias", &sampler.lod_bias}}) {
    if (settings.contains(key) && !settings[key].is_number()) fail("'{}' must be a number", key);
    *field = settings.value(key, *field);
  }
  return sampler;
}

}  // namespace comber::emu

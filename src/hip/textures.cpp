// Arrays, textures and surfaces. copies.cpp copies to and from arrays.
#include "hip/textures.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "hip/runtime.h"
#include "isa/opcodes.h"

namespace comber::hip {
namespace {

using emu::Image;
using emu::Number;
using emu::Sampler;
using Resource = ResourceDescription;

constexpr unsigned layered = 1, cubemap = 4;

/// What a hipTextureObject_t points to, in the device's memory.
struct TextureObject {
  emu::ImageWords descriptor;
  std::array<uint32_t, 4> for_the_library;
  emu::SamplerWords sampler;
  std::array<uint32_t, 4> unused;
};

void require_images(const Runtime& runtime) {
  require(runtime.chip.supports(isa::Opcode::image_load), Status::not_supported);
}

emu::TexelFormat texel_format(const Runtime& runtime, const ChannelFormat& channels) {
  constexpr std::array numbers{Number::sint, Number::uint, Number::floating};
  const auto bits = [](int count) { return static_cast<uint8_t>(std::clamp(count, 0, UINT8_MAX)); };
  require(static_cast<unsigned>(channels.kind) < numbers.size());
  const emu::TexelFormat format{{bits(channels.x), bits(channels.y), bits(channels.z), bits(channels.w)},
                                numbers[channels.kind]};
  require(emu::code_of_format(runtime.chip.processor->generation, format).has_value() && format.components() != 3 &&
          channels.x % 8 == 0);
  return format;
}

uint32_t extent_of(size_t given, size_t most) {
  require(given <= most);
  return std::max<uint32_t>(given, 1);
}

Image image_for(const Runtime& runtime, const ChannelFormat& channels, Extent extent, unsigned flags) {
  require(extent.width != 0);
  Image image{.format = texel_format(runtime, channels),
              .size = {extent_of(extent.width, most_texels), extent_of(extent.height, most_texels),
                       extent_of(extent.depth, most_slices)}};
  image.swizzle = emu::plain_swizzle(image.format);
  if ((flags & layered) != 0) {
    image.dimension = extent.height == 0 ? ImageDimension::d1_array : ImageDimension::d2_array;
  } else {
    require(extent.height != 0 || extent.depth == 0);
    image.dimension = static_cast<ImageDimension>(extent.depth != 0 ? 2 : extent.height != 0 ? 1 : 0);
  }
  return image;
}

Array* add_array(Runtime& runtime, const ChannelFormat& channels, Extent extent, unsigned flags, const Image& image) {
  const auto [width, height, depth] = image.size_at(image.first_level);
  return runtime.textures.arrays.add({.data = pointer_to(image.base + image.offset_of(image.first_level)),
                                      .format = channels,
                                      .flags = flags,
                                      .width = width,
                                      .height = extent.height == 0 ? 0 : height,
                                      .depth = extent.depth == 0 ? 0 : depth,
                                      .image = image});
}

/// With `levels`, a mipmapped one.
void allocate_array(Runtime& runtime, Array** handle, const ChannelFormat* channels, Extent extent, unsigned flags,
                    unsigned levels = 0) {
  out(handle) = nullptr;
  require_images(runtime);
  if ((flags & cubemap) != 0) runtime.refuse(Status::invalid_value, "AMD's runtime has no cube maps");
  Image image = image_for(runtime, out(channels), extent, flags);
  if (levels != 0) image.last_level = std::min<unsigned>(levels, std::bit_width(std::ranges::max(image.size))) - 1;
  image.base = address_of(runtime.memory.allocate(Memory::Kind::device, image.bytes()));
  *handle = add_array(runtime, *channels, extent, flags, image);
  for (unsigned number = 0; levels != 0 && number <= image.last_level; ++number) {
    Image level = image;
    level.first_level = level.last_level = number;
    (*handle)->levels.push_back(add_array(runtime, *channels, extent, flags, level));
    (*handle)->levels.back()->is_level = true;
  }
}

void free_array(Runtime& runtime, const Array* handle) {
  if (handle == nullptr) return;
  const Array& array = runtime.textures.array(handle);
  if (array.is_level) return;  // It goes with its mipmapped array.
  runtime.memory.free(array.data);
  for (const Array* level : array.levels) runtime.textures.arrays.remove(level);
  runtime.textures.arrays.remove(handle);
}

Image image_of(const Runtime& runtime, const Resource& resource) {
  require(resource.kind <= Resource::Kind::rows && resource.memory != nullptr);
  if (resource.kind < Resource::Kind::linear) return runtime.textures.array(resource.memory).image;
  const bool is_linear = resource.kind == Resource::Kind::linear;
  Image image =
      image_for(runtime, resource.format, is_linear ? Extent{1, 0, 0} : Extent{resource.width, resource.height, 0}, 0);
  const unsigned bytes = image.format.bytes();
  image.base = address_of(resource.memory);
  image.is_buffer = is_linear;
  if (is_linear) {
    require(resource.width >= bytes);
    image.size[0] = extent_of(resource.width / bytes, INT32_MAX);
  } else {
    require(resource.height != 0 && resource.pitch % 256 == 0 && resource.pitch / bytes >= resource.width);
    image.dimension = ImageDimension::d2;
    image.pitch = extent_of(resource.pitch / bytes, most_texels);
  }
  require(image.base % 256 == 0);
  return image;
}

Sampler sampler_of(const TextureDescription& texture) {
  using enum Sampler::Wrap;
  const auto filter = [](int mode) { return mode == 0 ? Sampler::Filter::point : Sampler::Filter::linear; };
  Sampler sampler{.unnormalised = texture.is_normalised == 0,
                  .magnify = filter(texture.filter),
                  .minify = filter(texture.filter),
                  .levels = filter(texture.level_filter),
                  .min_lod = texture.min_lod,
                  .max_lod = texture.max_lod,
                  .lod_bias = texture.lod_bias};
  // Only normalised coordinates can repeat.
  const std::array wraps{sampler.unnormalised ? clamp : repeat, clamp, sampler.unnormalised ? clamp : mirror, border};
  for (unsigned axis = 0; axis < 3; ++axis) {
    require(texture.address_modes[axis] < wraps.size());
    sampler.wraps[axis] = wraps[texture.address_modes[axis]];
  }
  return sampler;
}

void apply_view(const Runtime& runtime, const ResourceView& view, Image& image) {
  // The formats come in threes, of one, two and four channels. These are the bits and the kind of each three.
  constexpr std::array<std::pair<int, int>, 8> types{
      {{8, 1}, {8, 0}, {16, 1}, {16, 0}, {32, 1}, {32, 0}, {16, 2}, {32, 2}}};
  if (view.format > 3 * types.size()) fail("the emulator does not implement compressed formats");
  if (view.format != 0) {
    const auto [bits, kind] = types[(view.format - 1) / 3];
    const int second = view.format % 3 != 1 ? bits : 0;
    const int rest = view.format % 3 == 0 ? bits : 0;
    const emu::TexelFormat format = texel_format(runtime, {bits, second, rest, rest, kind});
    require(format.bytes() == image.format.bytes());
    image.format = format;
    image.swizzle = emu::plain_swizzle(format);
  }
  if (view.last_level != 0) {
    require(view.first_level <= view.last_level && image.first_level == 0 && view.last_level <= image.last_level);
    image.first_level = view.first_level;
    image.last_level = view.last_level;
  }
  require(view.first_layer < image.size[2]);
  image.first_slice = view.first_layer;
}

void* create_object(Runtime& runtime, const Resource& resource, const TextureDescription& texture,
                    const ResourceView& view = {}) {
  require_images(runtime);
  Image image = image_of(runtime, resource);
  apply_view(runtime, view, image);
  emu::TexelFormat& format = image.format;
  if (texture.reads_fractions != 0 && format.is_integer()) {
    require(format.bits[0] < 32);
    const bool has_gamma = texture.is_srgb != 0 && format.bits[0] == 8 && !image.is_buffer;
    format.number = format.is_signed() ? Number::snorm : has_gamma ? Number::srgb : Number::unorm;
  }
  const TextureObject object{encode(runtime.chip, image), emu::runtime_words(image),
                             encode(runtime.chip, sampler_of(texture))};
  void* handle = runtime.memory.allocate(Memory::Kind::device, sizeof object);
  std::memcpy(runtime.memory.bytes(handle, sizeof object).data(), &object, sizeof object);
  runtime.textures.objects[handle] = {resource, texture, view};
  return handle;
}

void destroy_object(Runtime& runtime, const void* handle) {
  if (handle == nullptr) return;
  require(runtime.textures.objects.erase(handle) != 0);
  runtime.memory.free(handle);
}

const Textures::Source& made_from(const Runtime& runtime, const void* handle) {
  const auto found = runtime.textures.objects.find(handle);
  require(found != runtime.textures.objects.end());
  return found->second;
}

/// The device has a copy of the reference, through which kernels reach the object.
void set_object(Runtime& runtime, TextureReference* reference, void* object) {
  destroy_object(runtime, std::exchange(reference->object, object));
  const emu::Module::Variable copy = runtime.modules.variable(reference);
  const size_t size = std::min<size_t>(copy.size, sizeof *reference);
  std::memcpy(runtime.memory.bytes(pointer_to(copy.address), size).data(), reference, size);
}

void bind(Runtime& runtime, size_t* offset, TextureReference* reference, const Resource& resource) {
  const TextureReference& given = out(reference);
  const TextureDescription texture{.address_modes = given.address_modes,
                                   .filter = given.filter,
                                   .reads_fractions = given.reads_fractions,
                                   .is_srgb = given.is_srgb,
                                   .is_normalised = given.is_normalised,
                                   .level_filter = given.level_filter,
                                   .lod_bias = given.lod_bias,
                                   .min_lod = given.min_lod,
                                   .max_lod = given.max_lod};
  set_object(runtime, reference, create_object(runtime, resource, texture));
  if (offset != nullptr) *offset = 0;
}

}  // namespace

const Array& Textures::array(const void* handle) const {
  require(arrays.has(static_cast<const Array*>(handle)), Status::invalid_value, "the handle is no array's");
  return *static_cast<const Array*>(handle);
}

HIP_EXPORT Status hipMallocArray(Array** array, const ChannelFormat* format, size_t width, size_t height,
                                 unsigned flags) {
  return call([&](Runtime& runtime) { allocate_array(runtime, array, format, {width, height, 0}, flags); });
}

HIP_EXPORT Status hipMalloc3DArray(Array** array, const ChannelFormat* format, Extent extent, unsigned flags) {
  return call([&](Runtime& runtime) { allocate_array(runtime, array, format, extent, flags); });
}

HIP_EXPORT Status hipMallocMipmappedArray(Array** array, const ChannelFormat* format, Extent extent, unsigned levels,
                                          unsigned flags) {
  return call([&](Runtime& runtime) { allocate_array(runtime, array, format, extent, flags, std::max(levels, 1U)); });
}

HIP_EXPORT Status hipGetMipmappedArrayLevel(Array** level, const Array* array, unsigned number) {
  return call([&](Runtime& runtime) {
    require(number < runtime.textures.array(array).levels.size());
    out(level) = array->levels[number];
  });
}

HIP_EXPORT Status hipFreeArray(Array* array) {
  return call([&](Runtime& runtime) { free_array(runtime, array); });
}

HIP_EXPORT Status hipFreeMipmappedArray(Array* array) {
  return call([&](Runtime& runtime) { free_array(runtime, array); });
}

HIP_EXPORT Status hipGetChannelDesc(ChannelFormat* format, const Array* array) {
  return call([&](Runtime& runtime) {
    require(array != nullptr, Status::invalid_handle);
    out(format) = runtime.textures.array(array).format;
  });
}

HIP_EXPORT Status hipArrayGetInfo(ChannelFormat* format, Extent* extent, unsigned* flags, const Array* handle) {
  return call([&](Runtime& runtime) {
    const Array& array = runtime.textures.array(handle);
    if (format != nullptr) *format = array.format;
    if (extent != nullptr) *extent = {array.width, array.height, array.depth};
    if (flags != nullptr) *flags = array.flags;
  });
}

HIP_EXPORT Status hipCreateTextureObject(void** object, const Resource* resource, const TextureDescription* texture,
                                         const ResourceView* view) {
  return call([&](Runtime& runtime) {
    require(object != nullptr && (view == nullptr || out(resource).kind < Resource::Kind::linear));
    *object = create_object(runtime, out(resource), out(texture), view != nullptr ? *view : ResourceView{});
  });
}

HIP_EXPORT Status hipCreateSurfaceObject(void** object, const Resource* resource) {
  return call([&](Runtime& runtime) {
    require(object != nullptr && out(resource).kind == Resource::Kind::array);
    *object = create_object(runtime, *resource, {});
  });
}

HIP_EXPORT Status hipDestroyTextureObject(void* object) {
  return call([&](Runtime& runtime) { destroy_object(runtime, object); });
}

HIP_EXPORT Status hipDestroySurfaceObject(void* object) {
  return call([&](Runtime& runtime) { destroy_object(runtime, object); });
}

// Older headers declare them as C++.
HIP_ALIAS(_Z22hipCreateSurfaceObjectPP13__hip_surfacePK15hipResourceDesc, hipCreateSurfaceObject);
HIP_ALIAS(_Z23hipDestroySurfaceObjectP13__hip_surface, hipDestroySurfaceObject);

HIP_EXPORT Status hipGetTextureObjectResourceDesc(Resource* resource, void* object) {
  return call([&](Runtime& runtime) { out(resource) = made_from(runtime, object).resource; });
}

HIP_EXPORT Status hipGetTextureObjectTextureDesc(TextureDescription* texture, void* object) {
  return call([&](Runtime& runtime) { out(texture) = made_from(runtime, object).texture; });
}

HIP_EXPORT Status hipGetTextureObjectResourceViewDesc(ResourceView* view, void* object) {
  return call([&](Runtime& runtime) { out(view) = made_from(runtime, object).view; });
}

HIP_EXPORT Status hipBindTexture(size_t* offset, TextureReference* reference, const void* memory,
                                 const ChannelFormat* format, size_t size) {
  return call(
      [&](Runtime& runtime) { bind(runtime, offset, reference, {Resource::Kind::linear, memory, out(format), size}); });
}

HIP_EXPORT Status hipBindTexture2D(size_t* offset, TextureReference* reference, const void* memory,
                                   const ChannelFormat* format, size_t width, size_t height, size_t pitch) {
  return call([&](Runtime& runtime) {
    bind(runtime, offset, reference, {Resource::Kind::rows, memory, out(format), width, height, pitch});
  });
}

HIP_EXPORT Status hipBindTextureToArray(TextureReference* reference, const Array* array) {
  return call([&](Runtime& runtime) { bind(runtime, nullptr, reference, {Resource::Kind::array, array}); });
}

HIP_EXPORT Status hipBindTextureToMipmappedArray(TextureReference* reference, const Array* array) {
  return call([&](Runtime& runtime) { bind(runtime, nullptr, reference, {Resource::Kind::levels, array}); });
}

HIP_EXPORT Status hipGetTextureAlignmentOffset(size_t* offset, const TextureReference* reference) {
  return call([&](Runtime&) {
    require(reference != nullptr);
    out(offset) = 0;
  });
}

HIP_EXPORT Status hipUnbindTexture(TextureReference* reference) {
  return call([&](Runtime& runtime) { set_object(runtime, &out(reference), nullptr); });
}

}  // namespace comber::hip

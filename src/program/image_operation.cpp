#include "program/image_operation.h"

#include <algorithm>
#include <array>

namespace comber {
namespace {

using enum ImagePart;

struct Stem {
  std::string_view words;
  ImageOperation operation;
};

constexpr ImageOperation atomic(ImageAtomic which) { return {ImageKind::atomic, which}; }
constexpr ImageOperation variant(ImageKind kind, ImagePart parts) { return {kind, ImageAtomic::none, parts}; }

/// A stem comes before those that it starts with.
constexpr auto stems = std::to_array<Stem>({
    {"sample", {ImageKind::sample}},
    {"load", {ImageKind::load}},
    {"store", {ImageKind::store}},
    {"gather4", {ImageKind::gather}},
    {"gather4h", variant(ImageKind::gather, horizontal)},
    {"get_lod", {ImageKind::lod_query}},
    {"getlod", {ImageKind::lod_query}},
    {"get_resinfo", {ImageKind::size_query}},
    {"getresinfo", {ImageKind::size_query}},
    {"msaa_load", {ImageKind::fragment_load}},
    {"bvh_intersect_ray", {ImageKind::ray}},
    {"bvh64_intersect_ray", variant(ImageKind::ray, wide_node)},
    {"bvh_dual_intersect_ray", variant(ImageKind::ray, wide_node | two_nodes)},
    {"bvh8_intersect_ray", variant(ImageKind::ray, wide_node | eight_children)},
    {"atomic_swap", atomic(ImageAtomic::swap)},
    {"atomic_cmpswap", atomic(ImageAtomic::cmpswap)},
    {"atomic_add_flt", atomic(ImageAtomic::fadd)},
    {"atomic_add", atomic(ImageAtomic::add)},
    {"atomic_sub", atomic(ImageAtomic::sub)},
    {"atomic_smin", atomic(ImageAtomic::smin)},
    {"atomic_umin", atomic(ImageAtomic::umin)},
    {"atomic_smax", atomic(ImageAtomic::smax)},
    {"atomic_umax", atomic(ImageAtomic::umax)},
    {"atomic_and", atomic(ImageAtomic::bit_and)},
    {"atomic_or", atomic(ImageAtomic::bit_or)},
    {"atomic_xor", atomic(ImageAtomic::bit_xor)},
    {"atomic_inc", atomic(ImageAtomic::inc)},
    {"atomic_dec", atomic(ImageAtomic::dec)},
    {"atomic_fcmpswap", atomic(ImageAtomic::fcmpswap)},
    {"atomic_fmin", atomic(ImageAtomic::fmin)},
    {"atomic_fmax", atomic(ImageAtomic::fmax)},
    {"atomic_min_flt", atomic(ImageAtomic::fmin)},
    {"atomic_max_flt", atomic(ImageAtomic::fmax)},
    {"atomic_pk_add_f16", atomic(ImageAtomic::pk_add_f16)},
    {"atomic_pk_add_bf16", atomic(ImageAtomic::pk_add_bf16)},
});

struct Suffix {
  std::string_view words;
  ImagePart parts;
};

/// In the order in which names have them.
constexpr auto suffixes = std::to_array<Suffix>({{"mip", level},
                                                 {"pck", packed},
                                                 {"sgn", sign},
                                                 {"c", compare},
                                                 {"d", gradients},
                                                 {"cd", gradients | coarse},
                                                 {"l", level},
                                                 {"b", bias},
                                                 {"lz", level_zero},
                                                 {"cl", clamp},
                                                 {"o", offset},
                                                 {"g16", short_gradients}});

/// Takes whole words and the separator after them, which may be a dot or an underscore.
bool take(std::string_view& name, std::string_view words) {
  const auto same = [](char wanted, char found) { return found == wanted || (wanted == '_' && found == '.'); };
  if (name.size() < words.size() || !std::equal(words.begin(), words.end(), name.begin(), same)) return false;
  if (name.size() > words.size() && !same('_', name[words.size()])) return false;
  name.remove_prefix(std::min(name.size(), words.size() + 1));
  return true;
}

}  // namespace

unsigned coordinate_count(ImageDimension dimension) {
  return std::array{1U, 2U, 3U, 3U, 2U, 3U, 3U, 4U}[static_cast<unsigned>(dimension)];
}

unsigned axis_count(ImageDimension dimension) {
  return std::array{1U, 2U, 3U, 2U, 1U, 2U, 2U, 2U}[static_cast<unsigned>(dimension)];
}

std::optional<ImageOperation> take_image_operation(std::string_view& name) {
  for (const Stem& stem : stems) {
    if (!take(name, stem.words)) continue;
    ImageOperation operation = stem.operation;
    for (const Suffix& suffix : suffixes) operation.parts |= take(name, suffix.words) ? suffix.parts : none;
    return operation;
  }
  return std::nullopt;
}

std::optional<ImageDimension> take_image_dimension(std::string_view& name) {
  constexpr std::array<std::string_view, 8> words{"1d",      "2d",      "3d",     "cube",
                                                  "1darray", "2darray", "2dmsaa", "2darraymsaa"};
  for (unsigned number = 0; number < words.size(); ++number) {
    if (take(name, words[number])) return static_cast<ImageDimension>(number);
  }
  return std::nullopt;
}

}  // namespace comber

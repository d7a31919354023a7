#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "import/types.h"
#include "ir/builder.h"

namespace comber::import {

/// One scalar or limb of an LLVM value: some bits of an IR value. No instruction picks them out until one is needed.
struct Part {
  ir::Value value = ir::no_value;  ///< `no_value` if the bits are undefined.
  uint16_t offset = 0;
  uint16_t width = 0;  ///< At most 64.

  [[nodiscard]] bool is_undefined() const { return value == ir::no_value; }
};
/// The parts of a value, lowest bits first.
using Parts = std::span<const Part>;

constexpr Part low_bits(ir::Value value, unsigned width) { return {value, 0, static_cast<uint16_t>(width)}; }
/// The width of one limb of a scalar.
constexpr unsigned limb_width(unsigned width, unsigned limb) {
  return width <= 64 ? width : width - 32 * limb < 32 ? width - 32 * limb : 32;
}
unsigned total_width(Parts parts);
/// One element of a vector, or a whole scalar.
inline Parts element(Parts parts, const TypeInfo& type, unsigned index) {
  return parts.subspan(size_t{index} * limb_count(type.width), limb_count(type.width));
}

/// Reads parts as one string of bits, which goes on with undefined ones.
class BitCursor {
 public:
  explicit BitCursor(Parts parts) : parts_(parts) {}
  /// At most `width` bits, all from one part.
  Part next(unsigned width);
  [[nodiscard]] unsigned width_of_next() const { return index_ < parts_.size() ? parts_[index_].width - used_ : 0; }

 private:
  Parts parts_;
  size_t index_ = 0;
  unsigned used_ = 0;
};

/// Holds the parts of one function's values, and turns them into IR values.
class Packer {
 public:
  explicit Packer(ir::Builder& builder) : b_(builder) {}

  /// The parts last as long as the Packer. Fails past the limit of a value's size.
  std::span<Part> allocate(size_t count) {
    if (count > free_.size()) grow(count);
    const std::span<Part> result = free_.first(count);
    free_ = free_.subspan(count);
    return result;
  }
  Parts one(Part part) {
    const std::span<Part> result = allocate(1);
    result[0] = part;
    return result;
  }
  std::span<Part> copy(Parts parts);
  Parts join(Parts first, Parts second);
  /// Builds a scalar or a vector from `make(lane)`, which gives an element's part or limbs.
  template <typename Make>
  Parts each_lane(const TypeInfo& type, const Make& make) {
    if (type.count == 1) return as_parts(make(0));
    const std::span<Part> result = allocate(type.parts);
    auto next = result.begin();
    for (unsigned lane = 0; lane < type.lanes(); ++lane) {
      for (const Part& part : as_parts(make(lane))) *next++ = part;
    }
    return result;
  }
  /// Builds a vector from `make(first, width)`, which gives the b32 or b64 for that many bits from lane `first` on.
  template <typename Make>
  Parts each_group(const TypeInfo& type, unsigned lanes, const Make& make) {
    const std::span<Part> result = allocate(type.parts);
    for (unsigned first = 0; first < type.lanes(); first += lanes) {
      const unsigned count = std::min(lanes, type.lanes() - first);
      split(make(first, count), 0, type.width, count, result.subspan(first));
    }
    return result;
  }

  /// A b32, or a b64 for more than 32 bits, whose upper bits are unspecified.
  ir::Value bits(Part part) {
    const bool is_whole = part.offset == 0 && !part.is_undefined() &&
                          b_.type(part.value) == (part.width <= 32 ? ir::Type::b32 : ir::Type::b64);
    return is_whole ? part.value : pick_bits(part);
  }
  ir::Value zero_extended(Part part);
  ir::Value sign_extended(Part part);
  ir::Value extended(Part part, bool is_signed) { return is_signed ? sign_extended(part) : zero_extended(part); }
  ir::Value boolean(Part part);
  /// A b16, b32 or b64.
  ir::Value real(Part part);
  [[nodiscard]] std::optional<uint64_t> constant_bits(Part part) const;
  Part constant(unsigned width, uint64_t bits) {
    return low_bits(b_.constant(width == 1 ? ir::Type::b1 : width <= 32 ? ir::Type::b32 : ir::Type::b64, bits), width);
  }

  /// As LLVM's `freeze` makes them.
  Parts frozen(Parts parts);

  /// The next `width` bits, at most 64, as one scalar: poison in any of them may spread to all. Bits that already lie
  /// side by side cost nothing.
  Part take(BitCursor& cursor, unsigned width);
  /// The same for at most 32 bits of separate scalars. Poison covers a dword, so those that would spread it are frozen.
  Part take_scalars(BitCursor& cursor, unsigned width);
  /// The next `count` dwords of separate scalars, at most 32, as one value.
  ir::Value take_dwords(BitCursor& cursor, unsigned count);
  /// All the bits in whole dwords.
  ir::Value pack(Parts parts);
  /// Cuts a string of bits into `count` scalars of `width` bits.
  void regroup(Parts from, unsigned width, unsigned count, std::span<Part> to);
  Parts regroup(Parts from, unsigned width, unsigned count);
  /// The same for the bits of one value, from bit `first` on.
  static void split(ir::Value value, unsigned first, unsigned width, unsigned count, std::span<Part> to);

 private:
  Parts as_parts(Part part) { return one(part); }
  static Parts as_parts(Parts parts) { return parts; }
  void grow(size_t count);
  ir::Value pick_bits(Part part);
  Part without_poison(Part part);
  ir::Value dword(ir::Value value, unsigned index);
  std::optional<Part> as_run(BitCursor& cursor, unsigned width) const;
  ir::Value combine(BitCursor& cursor, unsigned width);
  ir::Value permute_bytes(Parts pieces);

  ir::Builder& b_;
  std::vector<std::vector<Part>> chunks_;
  std::span<Part> free_;
};

}  // namespace comber::import

#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace comber::interpret {

/// One bit per lane of a wave.
using Lanes = uint64_t;
inline constexpr unsigned most_lanes = 64;
template <typename T>
using PerLane = std::array<T, most_lanes>;

constexpr Lanes only(unsigned lane) { return Lanes{1} << lane; }
constexpr bool has_lane(Lanes lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }
constexpr unsigned first_lane(Lanes lanes) { return std::countr_zero(lanes); }

/// `for (const unsigned lane : EachLane{lanes})`, lowest first.
struct EachLane {
  Lanes rest;

  [[nodiscard]] EachLane begin() const { return *this; }
  [[nodiscard]] static EachLane end() { return {0}; }
  unsigned operator*() const { return first_lane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const EachLane&) const = default;
};

/// One dword of a value, or a whole b1 or b16, in every lane. Poison and `undef` have junk for bits, so whatever reads
/// them "as if frozen" just reads the bits. A write leaves all other lanes as they were.
struct Column {
  Lanes poison = 0;
  Lanes undef = 0;
  Lanes alike = 0;     ///< Some lanes that are known to have the same bits.
  Lanes pointers = 0;  ///< Where `objects` holds.
  PerLane<uint32_t> bits;
  PerLane<uint32_t> objects;  ///< The Object::id that a pointer came from.

  /// Before the caller writes plain bits to these lanes.
  void clear(Lanes lanes) {
    poison &= ~lanes;
    undef &= ~lanes;
    alike &= ~lanes;
    pointers &= ~lanes;
  }

  void fill(Lanes lanes, uint32_t value) {
    clear(lanes);
    alike = lanes;
    if (lanes == ~Lanes{0}) return bits.fill(value);
    for (const unsigned lane : EachLane{lanes}) bits[lane] = value;
  }

  void point_to(Lanes lanes, uint32_t object) {
    pointers |= lanes;
    for (const unsigned lane : EachLane{lanes}) objects[lane] = object;
  }

  void copy_objects(Lanes lanes, const Column& from) {
    pointers |= from.pointers & lanes;
    for (const unsigned lane : EachLane{from.pointers & lanes}) objects[lane] = from.objects[lane];
  }

  void copy(Lanes lanes, const Column& from) {
    if (lanes == 0 || &from == this) return;
    clear(lanes);
    poison |= from.poison & lanes;
    undef |= from.undef & lanes;
    alike = from.alike & lanes;
    copy_objects(lanes, from);
    if (lanes == ~Lanes{0}) {
      bits = from.bits;
    } else {
      for (const unsigned lane : EachLane{lanes}) bits[lane] = from.bits[lane];
    }
  }

  /// Whether these lanes are known to be equal, in their poison too.
  [[nodiscard]] bool is_alike(Lanes lanes) const {
    return (lanes & ~alike) == 0 && ((poison & lanes) == 0 || (poison & lanes) == lanes);
  }
  /// Of a b1.
  [[nodiscard]] Lanes true_lanes(Lanes among) const {
    Lanes lanes = 0;
    for (const unsigned lane : EachLane{among}) lanes |= Lanes{bits[lane]} << lane;
    return lanes;
  }
  [[nodiscard]] uint32_t object(unsigned lane) const { return has_lane(pointers, lane) ? objects[lane] : 0; }
};

/// A fixed sequence of arbitrary numbers.
class Junk {
 public:
  uint32_t next() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<uint32_t>(state_ >> 32);
  }

 private:
  uint64_t state_ = 1;
};

}  // namespace comber::interpret

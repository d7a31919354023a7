#include "regalloc/occupancy.h"

#include <algorithm>

#include "support/bits.h"

namespace comber::regalloc {
namespace {

constexpr unsigned fan_bits = 3;
constexpr uint32_t fan = 1U << fan_bits;

}  // namespace

Occupancy::Occupancy(Point point_count, uint32_t registers) : words_(divide_up(registers, 64)) {
  uint32_t nodes = 0;
  for (uint32_t count = point_count + 1;; count = divide_up(count, fan)) {
    first_node_[levels_++] = nodes;
    nodes += count;
    if (count <= fan) break;
  }
  first_node_[levels_] = nodes;
  somewhere_.resize(size_t{nodes} * words_);
  throughout_.resize(size_t{nodes - first_node_[1]} * words_);
}

/// Calls `inside` with runs of nodes that together are the range, and `above` with the ancestors of those nodes.
template <typename Inside, typename Above>
void Occupancy::walk(Range range, Inside inside, Above above) const {
  for (uint32_t level = 1; level < levels_; ++level) {
    const uint32_t first = range.start >> (level * fan_bits);
    const uint32_t last = (range.end - 1) >> (level * fan_bits);
    above(first_node_[level] + first);
    if (last != first) above(first_node_[level] + last);
  }
  uint32_t low = range.start;
  uint32_t high = range.end;
  for (uint32_t level = 0;; ++level) {
    const uint32_t base = first_node_[level];
    const uint32_t parent_low = divide_up(low, fan);
    const uint32_t parent_high = high / fan;
    if (parent_low >= parent_high || level + 1 == levels_) return inside(base + low, base + high);
    inside(base + low, base + parent_low * fan);
    inside(base + parent_high * fan, base + high);
    low = parent_low;
    high = parent_high;
  }
}

void Occupancy::take(uint32_t first, uint32_t count, Range range) {
  if (range.start >= range.end) return;
  const size_t stride = words_;
  const size_t leaves = first_node_[1];
  for (const uint32_t end = std::min(first + count, 64 * words_); first < end; first = align_up(first + 1, 64)) {
    const uint64_t bits = low_mask(end - first) << (first % 64);
    uint64_t* somewhere = somewhere_.data() + first / 64;
    uint64_t* throughout = throughout_.data() + first / 64;
    const auto inside = [&](size_t low, size_t high) {
      for (size_t node = low; node < high; ++node) somewhere[node * stride] |= bits;
      if (low < leaves) return;
      for (size_t node = low; node < high; ++node) throughout[(node - leaves) * stride] |= bits;
    };
    walk(range, inside, [&](size_t node) { somewhere[node * stride] |= bits; });
  }
}

void Occupancy::collect(Range range, RegisterBits& taken) const {
  const size_t stride = words_;
  const size_t leaves = first_node_[1];
  const auto inside = [&](size_t low, size_t high) {
    for (size_t word = 0; word < stride; ++word) {
      uint64_t bits = 0;
      for (size_t node = low; node < high; ++node) bits |= somewhere_[node * stride + word];
      taken.words[word] |= bits;
    }
  };
  const auto above = [&](size_t node) {
    for (size_t word = 0; word < stride; ++word) taken.words[word] |= throughout_[(node - leaves) * stride + word];
  };
  walk(range, inside, above);
}

}  // namespace comber::regalloc

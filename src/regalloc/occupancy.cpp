#include "regalloc/occupancy.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/bits.h"

namespace comber::regalloc {
namespace {

constexpr unsigned fan_bits = 3;
constexpr uint32_t fan = 1U << fan_bits;

/// Two words, which the compiler keeps in one vector register.
using WordPair = uint64_t __attribute__((vector_size(16)));

}  // namespace

Occupancy::Occupancy(Point point_count, uint32_t registers) : words_(2 * std::bit_ceil(divide_up(registers, 128))) {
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
[[gnu::always_inline]] inline void Occupancy::walk(Range range, Inside inside, Above above) const {
  const uint32_t levels = levels_;
  for (uint32_t level = 1, first = range.start, last = range.end - 1; level < levels; ++level) {
    first >>= fan_bits;
    last >>= fan_bits;
    const uint32_t base = first_node_[level];
    above(base + first);
    if (last != first) above(base + last);
  }
  uint32_t low = range.start;
  uint32_t high = range.end;
  for (uint32_t level = 0;; ++level) {
    const uint32_t base = first_node_[level];
    const uint32_t parent_low = divide_up(low, fan);
    const uint32_t parent_high = high / fan;
    if (parent_low >= parent_high || level + 1 == levels) return inside(base + low, base + high);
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
    const auto fill = [&](uint64_t* word, size_t nodes) {
#pragma GCC unroll 1
      for (; nodes > 0; --nodes, word += stride) *word |= bits;
    };
    const auto inside = [&](size_t low, size_t high) {
      fill(somewhere + low * stride, high - low);
      if (low >= leaves) fill(throughout + (low - leaves) * stride, high - low);
    };
    walk(range, inside, [&](size_t node) { somewhere[node * stride] |= bits; });
  }
}

template <size_t Pairs>
void Occupancy::collect_pairs(Range range, RegisterBits& taken) const {
  std::array<WordPair, Pairs> sum;
  std::memcpy(sum.data(), taken.words.data(), sizeof sum);
  const auto add = [&](const uint64_t* words) {
    for (size_t i = 0; i < Pairs; ++i) {
      WordPair pair;
      std::memcpy(&pair, words + 2 * i, sizeof pair);
      sum[i] |= pair;
    }
  };
  const auto inside = [&](size_t low, size_t high) {
#pragma GCC unroll 1
    for (size_t node = low; node < high; ++node) add(somewhere_.data() + node * 2 * Pairs);
  };
  walk(range, inside, [&](size_t node) { add(throughout_.data() + (node - first_node_[1]) * 2 * Pairs); });
  std::memcpy(taken.words.data(), sum.data(), sizeof sum);
}

void Occupancy::collect(Range range, RegisterBits& taken) const {
  switch (words_) {
    case 0: return;
    case 2: return collect_pairs<1>(range, taken);
    case 4: return collect_pairs<2>(range, taken);
    case 8: return collect_pairs<4>(range, taken);
    default: return collect_pairs<8>(range, taken);
  }
}

}  // namespace comber::regalloc

// Index arithmetic that the optimiser rewrites: rows and columns, strided loops, remainders and guarded loads.
#include "cases.h"

struct Table {
  short cells[4096];
  constexpr Table() : cells() {
    for (int i = 0; i < 4096; ++i) cells[i] = static_cast<short>(i * 2654435761U >> 13);
  }
};
DEVICE Table table;
DEVICE volatile int same_in_all_lanes[4] = {-37, 19, 3, 1 << 25};

DEVICE static const short* middle() { return table.cells + 2048; }
DEVICE static int uniform(int index) {
#ifdef __HIP__
  return __builtin_amdgcn_readfirstlane(same_in_all_lanes[index]);
#else
  return same_in_all_lanes[index];
#endif
}
/// From -`limit` to `limit`, in a way that says nothing of its bits.
CALLED int within(u64 x, int limit) { return static_cast<int>(x % (2 * limit + 1)) - limit; }

CASE(row_then_column) { return (middle() + within(a, 40) * uniform(0))[within(b, 300)]; }

CASE(row_plus_column) { return middle()[within(a, 40) * within(b, 40) + uniform(1)]; }

CASE(large_product_and_column_cancel) {
  const int row = within(a, 60);
  return middle()[row * uniform(3) + (within(b, 2000) - within(a, 60) * (1 << 25))];
}

CASE(strided_loop) {
  const int pitch = uniform(0), step = uniform(2), end = within(b, 40);
  u64 hash = 0;
  for (int i = within(a, 40); i < end; i += step) hash = mix(hash, middle()[i * pitch + 5] + i);
  return hash;
}

CASE(uniform_counter_and_lane_pitch) {
  const int pitch = within(a, 50), start = within(b, 9);
  u64 hash = 0;
  for (int i = uniform(1); i > -7; --i) {
    if (middle()[(i + start) * pitch] % 5 == 0) return mix(hash, i * pitch);
    hash = mix(hash, i);
  }
  return hash;
}

CASE(nested_products_wrap) {
  u32 sum = 0;
  for (u32 i = a; i != static_cast<u32>(a) + b % 5 * 3; i += 3) {
    for (u32 j = b, count = 0; count < a % 4; j += i, ++count) sum = (sum ^ j * uniform(0)) + i * static_cast<u32>(b) * j;
  }
  return sum;
}

CASE(wide_counter_read_narrow) {
  u64 hash = 0;
  for (int i = a % 7; i < 60; i += b % 9 + 1 + (a << 32)) hash = mix(hash, middle()[i * uniform(1)]);
  return hash;
}

CASE(remainders) {
  const int x = static_cast<int>(a), y = static_cast<int>(b);
  return mix(mix(x % 6 * (y % 1000), a % 65536 % 37 / 5), mix(static_cast<u32>(x) % 100003, y % -7 + x / 3));
}

CASE(wide_quotients) {
  const i64 n = static_cast<i64>(a), d = static_cast<i64>(b >> 1 | 1);
  return mix(mix(n / d, a / (b | 1)), mix(n % d, a % (b | 1)));
}

CASE(masked_by_bits) {
  u32 x = 0, y = 0;
  for (int i = 0; i < uniform(1); ++i) {
    const bool is_set = static_cast<u32>(a) & 1U << i;
    const u32 first = uniform(0) * i, second = uniform(3) + i;
    x ^= is_set ? first : 0;
    y += is_set ? 0 : second;
  }
  return mix(x, y);
}

CASE(halves_loaded_under_guards) {
  using Pair = short __attribute__((ext_vector_type(2)));
  Pair pair = __builtin_bit_cast(Pair, static_cast<u32>(b));
  if (a & 1) pair.x = middle()[a % 100];
  if (a & 2) pair.y = middle()[b % 100];
  if (a & 4) pair.x = middle()[b % 77];
  return __builtin_bit_cast(u32, pair * pair.yx);
}

CASE(halves_compared) {
  const short x = a, y = b, z = a >> 16;
  const bool below = static_cast<u32>(int{x}) < static_cast<u32>(int{z});
  return (x < y) + 2 * (y >= z) + 4 * (x == y) + 8 * below + 16 * (x > z ? y : x);
}

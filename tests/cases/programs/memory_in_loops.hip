// What the passes for memory and loops meet: sums in memory, chosen references, `restrict`, pairs and fixed tests.
#include "cases.h"

// Each lane has a row of its own. The host runs one lane at a time.
#ifdef __HIP_DEVICE_COMPILE__
__attribute__((device)) u32 rows[64][32];
DEVICE static u32* own_row() { return rows[__builtin_amdgcn_workitem_id_x()]; }
DEVICE static u32* own_shared_row() {
  __attribute__((shared)) u32 shared[64][32];
  return shared[__builtin_amdgcn_workitem_id_x()];
}
DEVICE static u32 group() { return __builtin_amdgcn_workgroup_id_x(); }
#else
static u32 row[32], shared_row[32];
static u32* own_row() { return row; }
static u32* own_shared_row() { return shared_row; }
static u32 group() { return 0; }
#endif

DEVICE static u32* filled(u32* row, u64 seed) {
  for (u32 i = 0; i < 32; ++i) row[i] = mix(seed, i);
  return row;
}

DEVICE static u64 digest(const u32* row) {
  u64 h = 0;
  for (u32 i = 0; i < 32; ++i) h = mix(h, row[i]);
  return h;
}

DEVICE static void add_up(u32* sum, const u32* terms, u32 n) {
  for (u32 i = 0; i < n; ++i) {
    *sum += terms[i];
    if (*sum % 11 == 3) return;
  }
}

DEVICE static void add_up_apart(u32* __restrict sum, const u32* __restrict terms, u32 n) {
  for (u32 i = 0; i < n; ++i) *sum = *sum * 3 + terms[i];
}

CASE(sum_among_its_terms) {
  u32* row = filled(own_row(), a);
  add_up(row + b % 8, row, a % 16);
  return digest(row);
}

CASE(sum_in_another_space) {
  u32* row = filled(own_row(), a);
  u32* shared = filled(own_shared_row(), b);
  add_up(shared + 3, row, a % 16);
  add_up(row + 5, shared, b % 16);
  return digest(row) ^ digest(shared);
}

CASE(restrict_lasts_for_one_call) {
  u32* row = filled(own_row(), a);
  for (u32 turn = 0; turn < a % 5; ++turn) {
    add_up_apart(row + (turn & 1) * 16, row + 16 - (turn & 1) * 16, 4);
    add_up_apart(row + 16 - (turn & 1) * 16, row + (turn & 1) * 16, b % 9);
  }
  return digest(row);
}

CASE(store_that_may_not_run) {
  u32* row = filled(own_row(), a);
  for (u32 i = 0; i < b % 7; ++i) {
    if (row[2] >> i & 1) row[2] += i;
    row[3] = i;
    row[a % 5] ^= 9;
  }
  return digest(row);
}

CASE(overwritten_and_put_back) {
  typedef u32 four __attribute__((ext_vector_type(4), aligned(4)));
  u32* row = filled(own_row(), a);
  four v = *(four*)row;
  row[b % 8] = 1;
  v.y += 2;
  *(four*)row = v;
  four w = *(four*)(row + 8);
  w.z = 7;
  *(four*)(row + 8) = w;
  row[20] = 5;
  row[21] = row[16 + a % 8];
  row[20] = 6;
  ((u8*)row)[100] = a;
  row[26] = ((signed char*)row)[100] + ((u8*)row)[101];
  return digest(row);
}

DEVICE static u32& larger(u32& x, u32& y) { return x < y ? y : x; }

CASE(chosen_references) {
  u32* row = filled(own_row(), a);
  u32 x = a, y = b, pair[2] = {1, 2};
  larger(x, y) += 5;
  larger(x, row[3]) ^= 0x55;
  larger(pair[a & 1], larger(y, row[4])) -= 1;
  return mix(digest(row) + larger(row[5], x), mix(x, y) + pair[0] * 3 + pair[1]);
}

CASE(fixed_test) {
  u32* row = filled(own_row(), a);
  for (u32 i = 0; i < b % 20; ++i) {
    if (group() == 0) row[i] += row[i + 1];
    if (group() == 1) break;
    if (a & 1) row[i + 2] = i;
  }
  return digest(row);
}

template <typename Real>
DEVICE static u64 pairs(u64 a, u64 b) {
  typedef Real two __attribute__((ext_vector_type(2), aligned(4)));
  Real re = 0, im = 1, x = Real(a & 3) - 1, y = Real(b & 1);
  u64 h = 0;
  for (u32 i = 0; i < a % 4; ++i) {
    const Real next = re * x - im * y + 1;
    h = mix(h, next < 0);
    im = re * y + im * x - 2;
    re = next;
  }
  two* out = (two*)own_row();
  out[0] = two{re * x + y, im * x + y};
  out[1] = two{-im + re, re - im};
  volatile Real* back = (Real*)out;
  for (u32 i = 0; i < 4; ++i) h = mix(h, (int)back[i]);
  return h;
}

CASE(pairs_of_floats) { return pairs<float>(a, b); }
CASE(pairs_of_halves) { return pairs<_Float16>(a, b); }

CASE(counts_with_a_factor) {
  u32* row = filled(own_row(), a);
  u64 h = b;
  for (u32 i = 0; i < 210; ++i) h = mix(h, row[(h + i) % 32]);
  for (u32 i = 0; i < b % 50; ++i) h += row[i % 32];
  return h;
}

CASE(pragma_with_branches) {
  u32* row = filled(own_row(), a);
  u64 h = b;
#pragma unroll
  for (u32 i = 0; i < b % 23; ++i) {
    if (row[i] & 1) row[i + 1] += h;
    h = h * 3 + (row[i] & 2 ? row[i + 2] : row[i + 2] + row[0]);
  }
  return h ^ digest(row);
}

template <typename T>
DEVICE static const T& most(const T& x, const T& y) {
  return x < y ? y : x;
}

CASE(narrow_extremes) {
  const short wide = most<short>(most<short>(a, b), a >> 7);
  const u8 small = most<u8>(most<u8>(a, b), b >> 3);
  return wide * 256 + small;
}

CASE(array_starts_anew) {
  u32 carry = a;
  for (u32 i = 0; i < 2; ++i) {
    u32 x[2] = {carry, 1};
    x[b >> i & 1] += 7;
    carry = x[0];
  }
  return carry;
}

DEVICE static u32 store_through_equal(u32* __restrict p, u32* q) {
  *p = 1;
  u32* same = p == q ? p : q;
  *same = 5;
  return *p;
}

CASE(equal_pointers_keep_their_origin) { return store_through_equal(own_row(), own_row() + (a & 1)); }

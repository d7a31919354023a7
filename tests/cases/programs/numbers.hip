// Numbers beyond int and float.
#include "cases.h"

using u128 = unsigned __int128;
template <typename T, int count>
using Vector __attribute__((ext_vector_type(count))) = T;

DEVICE u64 fold(u128 x) { return mix(x >> 64, x); }
template <typename T>
CALLED T arithmetic(T x, T y, u32 by) {
  const T divisor = (y >> by) / 4 * 2 + 1;
  return (x / divisor) ^ (x % divisor) ^ (x >> by) ^ T(x < y);
}
CASE(int128) {
  const u128 x = u128{a} * b + a;
  const u128 y = u128{b} << 64 | a;
  u128 product;
  const bool overflows = __builtin_mul_overflow(x, y >> a % 128, &product);
  return fold(arithmetic(x, y, b % 128)) + fold(arithmetic<__int128>(x, y, a % 128)) + fold(product) + overflows +
         bits(double(x)) + bits(float(__int128(y))) + fold(u128(double(a) * double(b >> 1)));
}
CASE(bit_precise) {
  using Wide = unsigned _BitInt(100);
  const Wide wide = arithmetic(Wide(a) * b, Wide(b) << 30, a % 100);
  return fold(wide) + arithmetic<_BitInt(37)>(a, b, b % 37) + arithmetic<_BitInt(5)>(a, b, 0) +
         __builtin_popcountg(wide) + __builtin_clzg(wide, 100);
}
CASE(bit_tricks) {
  u64 carry = 0;
  const u64 total = __builtin_addcl(a, b, a & 1, &carry);
  return mix(total, carry) + __builtin_rotateleft16(a, b) + __builtin_rotateright64(a, b) + __builtin_parityl(b) +
         __builtin_bitreverse8(a) + __builtin_bswap64(b) + __builtin_ffsl(a) + __builtin_clrsbl(b);
}

template <typename T>
CALLED T polynomial(T x, T y) {
  const T square = x * x;
  const T ratio = square / y;
  return ratio - x;
}
CASE(narrow_floats) {
  const _Float16 x = _Float16(int(a % 200) - 100) / 8;
  const __bf16 y = float(b % 250 + 1);
  return mix(bits(polynomial<_Float16>(x, b % 50 + 2)), bits(polynomial<__bf16>(y, float(a % 9 + 1)))) + int(x);
}
template <typename T, int count>
CALLED Vector<T, count> spread(u64 seed) {
  Vector<T, count> result;
  for (int i = 0; i < count; ++i) result[i] = T(int((seed >> i) % 31 + 1));
  return result;
}
template <typename T, int count>
DEVICE u64 on_vectors(u64 a, u64 b) {
  const auto x = spread<T, count>(a), y = spread<T, count>(b);
  auto result = __builtin_elementwise_max(polynomial(x, y), x > y ? y : -x);
  result[a % count] = __builtin_reduce_max(y);
  u64 hash = 0;
  for (int i = 0; i < count; ++i) hash = mix(hash, bits(T(result[i])));
  return hash + __builtin_reduce_add(__builtin_convertvector(x, Vector<int, count>));
}
CASE(odd_vectors) {
  return on_vectors<u8, 3>(a, b) + on_vectors<signed char, 7>(a, b) + on_vectors<short, 5>(a, b) +
         on_vectors<_Float16, 3>(a, b) + on_vectors<float, 9>(a, b) + on_vectors<double, 3>(a, b) +
         on_vectors<i64, 17>(a, b);
}
CASE(boolean_vectors) {
  const auto flags = __builtin_bit_cast(Vector<bool, 16>, u16(a));
  const auto rising = __builtin_convertvector(spread<int, 16>(a) < spread<int, 16>(b), Vector<bool, 16>);
  return __builtin_bit_cast(u16, flags ^ rising) + flags[b % 16];
}

using Matrix = float __attribute__((matrix_type(3, 2)));
CASE(matrices) {
  float cells[12];
  for (int i = 0; i < 12; ++i) cells[i] = (a >> i) % 16;
  const Matrix matrix = __builtin_matrix_column_major_load(cells, 3, 2, 3 + b % 3);
  __builtin_matrix_column_major_store(matrix * __builtin_matrix_transpose(matrix), cells, 4);
  return mix_bytes(cells, sizeof cells);
}

CASE(complex_numbers) {
#pragma STDC CX_LIMITED_RANGE ON
  const _Complex float x = {float(a % 64), float(b % 32)};
  const _Complex double y = {double(b % 9 + 1), -2.0};
  const _Complex int z = {int(a % 100), int(b % 100)};
  return bits(x * x + ~x) + bits(y * y * x) + bits(z * z / (z + 1));
}
CASE(rounding) {
  const double x = double(i64(a) >> 20) / 1024;
  const float y = float(int(b) >> 8) / 4;
  int exponent;
  const double mantissa = __builtin_frexp(x, &exponent);
  return mix(__builtin_lround(x), __builtin_lrintf(y)) + bits(__builtin_ldexp(mantissa, exponent % 7)) +
         bits(__builtin_ceil(x)) + bits(__builtin_roundf(y)) + bits(__builtin_sqrt(__builtin_fabs(x))) +
         __builtin_fpclassify(1, 2, 3, 4, 5, __builtin_bit_cast(float, u32(a))) + bits(__builtin_fma(x, x, y));
}
CASE(remainders) {
  return bits(__builtin_fmodf(float(a % 4096), float(b % 64 + 1))) + bits(__builtin_fmod(double(u32(a)), b % 999 + 1.0));
}

template <typename T>
CALLED u64 on_atomics(T* cell, T x, T y) {
  u64 hash = __atomic_exchange_n(cell, x, __ATOMIC_ACQ_REL);
  hash = mix(hash, __atomic_fetch_nand(cell, y, __ATOMIC_RELAXED));
  hash = mix(hash, __atomic_fetch_max(cell, x, __ATOMIC_SEQ_CST));
  hash = mix(hash, __atomic_sub_fetch(cell, y, __ATOMIC_RELEASE));
  hash = mix(hash, __atomic_compare_exchange_n(cell, &y, x, false, __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE));
  return mix(hash, y + u64(__atomic_load_n(cell, __ATOMIC_ACQUIRE)));
}
struct Cells {
  signed char bytes[4];
  u16 halves[2];
  int word;
  float real;
  u64 wide;
  double precise;
};
DEVICE u64 on_cells(Cells& cells, u64 a, u64 b) {
  cells = {};
  u64 hash = on_atomics<signed char>(&cells.bytes[a % 4], a, b) + on_atomics<u16>(&cells.halves[b % 2], a, b) +
             on_atomics<int>(&cells.word, a, b) + on_atomics(&cells.wide, a, b);
  __atomic_fetch_add(&cells.real, float(u16(a)), __ATOMIC_RELAXED);
  __atomic_fetch_sub(&cells.precise, double(u16(b)), __ATOMIC_RELAXED);
  return hash + mix_bytes(cells.bytes, 16) + bits(cells.precise);
}
CASE(atomics_in_every_space) {
#ifdef __HIP__
  static __attribute__((shared)) Cells in_lds[64];
  static Cells in_memory[64];
  const u32 lane = __builtin_amdgcn_workitem_id_x();
  return on_cells(a & 16 ? in_lds[lane] : in_memory[lane], a, b);
#else
  Cells cells;
  return on_cells(cells, a, b);
#endif
}

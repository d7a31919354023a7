#include "emu/ops/matrix_product.h"

#include "emu/vectorise.h"

namespace comber::emu {
namespace {

/// The sums of a tile stay in the host's registers.
template <typename Float, bool Fuses, size_t Rows, size_t Columns>
[[gnu::always_inline]] inline void accumulate_tile(const MatrixProduct& product, size_t top, size_t left) {
  using Row [[gnu::vector_size(sizeof(Float) * Columns)]] = Float;
  using Doubles [[gnu::vector_size(sizeof(double) * Columns), gnu::aligned(8), gnu::may_alias]] = double;
  double* sums = product.sums + top * product.size + left;
  Row tile[Rows];  // NOLINT(modernize-avoid-c-arrays): a template argument would lose the attribute.
#pragma unroll
  for (size_t row = 0; row < Rows; ++row)
    tile[row] = __builtin_convertvector(*reinterpret_cast<const Doubles*>(sums + row * product.size), Row);
  for (size_t step = 0; step < product.depth * product.size; step += product.size) {
    const Row b = __builtin_convertvector(*reinterpret_cast<const Doubles*>(product.b + step + left), Row);
#pragma unroll
    for (size_t row = 0; row < Rows; ++row) {
      const Row a = static_cast<Float>(product.a[step + top + row]) - Row{};
      tile[row] = Fuses ? __builtin_elementwise_fma(a, b, tile[row]) : tile[row] + a * b;
    }
  }
#pragma unroll
  for (size_t row = 0; row < Rows; ++row)
    *reinterpret_cast<Doubles*>(sums + row * product.size) = __builtin_convertvector(tile[row], Doubles);
}

template <typename Float, bool Fuses>
[[gnu::always_inline]] inline void accumulate_tiles(const MatrixProduct& product) {
  if (product.size == 4) return accumulate_tile<Float, Fuses, 4, 4>(product, 0, 0);
  for (size_t top = 0; top < product.size; top += 4) {
    for (size_t left = 0; left < product.size; left += 8) accumulate_tile<Float, Fuses, 4, 8>(product, top, left);
  }
}

[[gnu::always_inline]] inline void accumulate_by_width(MatrixProduct product, unsigned factor_bits) {
  if (factor_bits == 64) return accumulate_tiles<double, true>(product);
  if (factor_bits == 32) return accumulate_tiles<float, true>(product);
  accumulate_tiles<double, false>(product);
}

}  // namespace

void accumulate(const MatrixProduct& product, unsigned factor_bits) {
  with_wide_vectors([&] { accumulate_by_width(product, factor_bits); });
}

}  // namespace comber::emu

#pragma once

#include <cstddef>

namespace comber::emu {

/// Square sums of `size` rows, and factors that hold `size` values for each step along K. `size` is 4, 16 or 32.
struct MatrixProduct {
  const double* a;
  const double* b;
  double* sums;
  size_t size;
  size_t depth;
};

/// Adds the products to the sums, in the order of K. Factors of 32 or 64 bits make a chain of fused multiply-adds of
/// that width; narrower ones are summed in double.
void accumulate(const MatrixProduct& product, unsigned factor_bits);

}  // namespace comber::emu

// y = a * x + y on the first GPU. It exits with 0 if the results are right.
#include <hip/hip_runtime.h>

#include <cstdio>

extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

int main() {
  constexpr int n = 1000;
  float* x = nullptr;
  if (hipHostMalloc(&x, 2 * n * sizeof(float)) != hipSuccess) {
    std::puts("there is no usable GPU");
    return 2;
  }
  float* y = x + n;
  for (int i = 0; i < n; ++i) x[i] = y[i] = i;
  saxpy<<<(n + 255) / 256, 256>>>(2, x, y, n);
  if (hipDeviceSynchronize() != hipSuccess) return 2;
  int wrong = 0;
  for (int i = 0; i < n; ++i) wrong += y[i] != 3 * i;
  std::printf("%d of %d results are wrong\n", wrong, n);
  return wrong != 0;
}

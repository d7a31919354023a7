// HIP's runtime headers and ROCm's device library. tests/test_device_library.py has the expected results.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>

#include <cassert>

#define KERNEL extern "C" __global__ void

KERNEL greet(int* data) {
  const int i = threadIdx.x;
  const char* parity = i % 2 == 0 ? "even" : "odd, and with more text than fits in one packet of fifty-six bytes";
  if (i % 33 == 0) data[i] = printf("%3d %s %.2f %lx %c %*d%%\n", i - 1, parity, i / 4.0, 1UL << i % 64, 'a', 3, 7);
}

KERNEL insist(int* data) { assert(data[threadIdx.x] != 5); }

struct Node {
  Node* next;
  int value;
};
KERNEL chain(int* data) {
  Node* list = nullptr;
  int* many = nullptr;
  // Waves take turns: the allocator reads a slab's header with no acquire, so one that another wave just made may be stale.
  for (unsigned wave = 0; wave * warpSize < blockDim.x; ++wave) {
    if (threadIdx.x / warpSize == wave) {
      for (int i = 0; i <= threadIdx.x % 4; ++i) list = new Node{list, data[threadIdx.x] + i};
      many = static_cast<int*>(malloc(threadIdx.x == 7 ? 5 << 20 : 8 * threadIdx.x + 4));
    }
    __syncthreads();
  }
  for (many[0] = 0; list != nullptr;) {
    Node* first = list;
    many[0] += first->value;
    list = first->next;
    delete first;
  }
  data[threadIdx.x] = many[0];
  free(many);
}

extern __shared__ int spread[];
__device__ __attribute__((noinline)) int mirrored(int value) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  spread[threadIdx.x] = value;
  cooperative_groups::this_thread_block().sync();
  atomicAdd(&total, value);
  __syncthreads();
  return spread[blockDim.x - 1 - threadIdx.x] + total;
}
KERNEL exchange(int* data) {
  const int own = data[threadIdx.x];
  int sum = own;
  for (int step = 8; step != 0; step /= 2) sum += __shfl_xor(sum, step, 16);
  data[threadIdx.x] = mirrored(own) + sum + __shfl_up(own, 1, 8) + __syncthreads_count(own % 3 == 0);
}

KERNEL mathematics(double* data) {
  const double x = data[threadIdx.x];
  const float y = x;
  const __half2 pair = __hmul2(__floats2half2_rn(y, 2), __float2half2_rn(4));
  data[threadIdx.x] = sin(x * 1e6) + pow(x, 0.3) + erf(x) + lgamma(x) + atan2(x, 3.0) + tanhf(y) + cbrtf(y) + expm1f(-y) +
                      __low2float(pair) * __high2float(pair);
}

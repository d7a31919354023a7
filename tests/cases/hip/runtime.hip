// Uses of HIP's runtime. The argument names one; it returns 0 if the runtime did what HIP's documentation says.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define CHECK(condition) ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(9)))
#define OK(call) CHECK((call) == hipSuccess)

struct Node {
  Node* next;
  int value;
};
__device__ int total = 5;
__constant__ int factors[4];
__managed__ int managed = 7;

extern "C" __global__ void fill(int* out, int value) { out[blockIdx.x * blockDim.x + threadIdx.x] = value; }
__global__ void sum_list(Node first) {
  for (const Node* node = &first; node != nullptr; node = node->next) total += node->value * factors[3];
  managed += total;
}
__global__ void reverse(int* data) {
  extern __shared__ int shared[];
  shared[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = shared[blockDim.x - 1 - threadIdx.x];
}
__global__ void __launch_bounds__(64) greet(int number) { printf("hello %d\n", number); }
__global__ void print_pointers() { printf("%p|%-6p|\n", nullptr, reinterpret_cast<void*>(16)); }
__global__ void last_one_wins(int* out) { *out = blockIdx.x; }
__global__ void count_at(int* counters) { atomicAdd(counters + threadIdx.x, 1); }
__device__ __noinline__ int descend(int depth) {
  volatile int own = depth;
  return depth == 0 ? 0 : descend(depth - 1) + own;
}
__global__ void recurse(int* out, int depth) { *out = descend(depth); }

// Debian's headers are too old to have cooperative groups on these chips, so this calls the device library.
extern "C" __device__ void __ockl_grid_sync();
__global__ void rotate(int* data) {
  data[blockIdx.x] = blockIdx.x;
  __ockl_grid_sync();
  data[gridDim.x + blockIdx.x] = data[(blockIdx.x + 1) % gridDim.x];
}

int* on_device(size_t count) {
  int* pointer = nullptr;
  OK(hipMalloc(&pointer, count * sizeof(int)));
  return pointer;
}

std::vector<int> read(const int* pointer, size_t count) {
  std::vector<int> values(count);
  OK(hipMemcpy(values.data(), pointer, count * sizeof(int), hipMemcpyDeviceToHost));
  return values;
}

void list_through_all_kinds_of_memory() {
  Node *device, *pinned, *shared, registered{nullptr, 1000};
  OK(hipMalloc(&device, 2 * sizeof(Node)));
  OK(hipHostMalloc(&pinned, sizeof(Node)));
  OK(hipMallocManaged(&shared, sizeof(Node)));
  OK(hipHostRegister(&registered, sizeof registered, 0));
  const Node inside{pinned, 2};
  OK(hipMemcpy(device + 1, &inside, sizeof inside, hipMemcpyHostToDevice));
  *pinned = {shared, 10};
  *shared = {&registered, 100};
  const int two = 2;
  OK(hipMemcpyToSymbol(factors, &two, 4, 12));
  for (int round = 0; round < 2; ++round) sum_list<<<1, 1>>>({device + 1, 1});
  int result = 0;
  OK(hipMemcpyFromSymbol(&result, total, 4));
  CHECK(result == 5 + 4 * 1113 && managed == 7 + 5 + 2 * 1113 + result);
  hipPointerAttribute_t attributes;
  OK(hipPointerGetAttributes(&attributes, device + 1));
  CHECK(attributes.memoryType == hipMemoryTypeDevice);
}

void rows() {
  int* image;
  size_t pitch;
  OK(hipMallocPitch(reinterpret_cast<void**>(&image), &pitch, 12, 3));
  OK(hipMemset2D(image, pitch, 0, 12, 3));
  const int square[] = {1, 2, 3, 4};
  OK(hipMemcpy2D(image + 1, pitch, square, 8, 8, 2, hipMemcpyHostToDevice));
  OK(hipMemsetD32(image + pitch / 2, 9, 2));
  std::vector<int> all(9);
  OK(hipMemcpy2D(all.data(), 12, image, pitch, 12, 3, hipMemcpyDeviceToHost));
  CHECK((all == std::vector{0, 1, 2, 0, 3, 4, 9, 9, 0}));
}

void streams_in_threads() {
  std::vector<std::thread> threads;
  for (int number = 0; number < 4; ++number) {
    threads.emplace_back([number] {
      hipStream_t stream;
      hipEvent_t start, stop;
      OK(hipStreamCreate(&stream));
      OK(hipEventCreate(&start));
      OK(hipEventCreate(&stop));
      int* data = on_device(256);
      OK(hipEventRecord(start, stream));
      OK(hipMemsetAsync(data, 0, 1024, stream));
      fill<<<2, 32, 0, stream>>>(data, number);
      reverse<<<1, 256, 1024, stream>>>(data);
      bool called = false;
      OK(hipStreamAddCallback(stream, [](hipStream_t, hipError_t, void* flag) { *static_cast<bool*>(flag) = true; }, &called, 0));
      OK(hipEventRecord(stop, stream));
      OK(hipEventSynchronize(stop));
      float time = 0;
      OK(hipEventElapsedTime(&time, start, stop));
      CHECK(called && time > 0 && read(data, 256)[192] == number && read(data, 256)[191] == 0);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void grid_barrier() {
  int* data = on_device(40);
  void* arguments[] = {&data};
  OK(hipLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), 20, 1, arguments, 0, nullptr));
  CHECK(read(data, 40)[20] == 1 && read(data, 40)[39] == 0);
}

void module() {
  hipModule_t module;
  hipFunction_t function;
  OK(hipModuleLoad(&module, std::getenv("MODULE")));
  CHECK(hipModuleGetFunction(&function, module, "absent") == hipErrorNotFound);
  OK(hipModuleGetFunction(&function, module, "fill"));
  struct { int* out; int value; } packed{on_device(2), 42};
  size_t size = sizeof packed;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 2, 1, 1, 0, nullptr, nullptr, extra));
  CHECK((read(packed.out, 2) == std::vector{42, 42}));
  OK(hipModuleUnload(module));
  CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 2, 1, 1, 0, nullptr, nullptr, extra) == hipErrorInvalidHandle);
}

void properties() {
  hipDeviceProp_t chip;
  int wave_size, small, large;
  OK(hipGetDeviceProperties(&chip, 0));
  OK(hipDeviceGetAttribute(&wave_size, hipDeviceAttributeWarpSize, 0));
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&small, reverse, 256, 0));
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&large, reverse, 256, 40000));
  CHECK(small * 256 == chip.maxThreadsPerMultiProcessor && large >= 1 && large < small);
  std::printf("%s %d.%d %d %d %zu\n", chip.gcnArchName, chip.major, chip.minor, chip.warpSize, wave_size, chip.sharedMemPerBlock);
  greet<<<1, 1>>>(42);
  print_pointers<<<1, 1>>>();
  OK(hipDeviceSynchronize());
}

void errors() {
  int* data = on_device(4);
  int host[8];
  void* pointer;
  CHECK(hipSetDevice(1) == hipErrorInvalidDevice && hipPeekAtLastError() == hipErrorInvalidDevice);
  CHECK(hipGetLastError() == hipErrorInvalidDevice && hipGetLastError() == hipSuccess);
  CHECK(hipMalloc(&pointer, size_t{1} << 50) == hipErrorOutOfMemory);
  pointer = host;
  CHECK(hipHostMalloc(&pointer, 4, hipHostMallocCoherent | hipHostMallocNonCoherent) != hipSuccess && !pointer);
  CHECK(hipOccupancyMaxPotentialBlockSize(host, host + 1, static_cast<void*>(nullptr), 0, 0) == hipErrorInvalidValue);
  CHECK(hipMemcpy(host, data, 20, hipMemcpyDeviceToHost) == hipErrorInvalidValue);
  CHECK(hipMemcpyToSymbol(total, host, 8) == hipErrorInvalidValue);
  CHECK(hipMemcpyToSymbol(host, host, 4) == hipErrorInvalidSymbol);
  fill<<<1, 2048>>>(data, 0);
  CHECK(hipGetLastError() == hipErrorInvalidConfiguration);
  greet<<<1, 128>>>(0);
  CHECK(hipGetLastError() == hipErrorLaunchFailure);
  OK(hipFree(data));
  CHECK(hipFree(data) == hipErrorInvalidValue);
  CHECK(std::string(hipGetErrorName(hipErrorInvalidValue)) == "hipErrorInvalidValue");
}

// These go wrong, and pay no heed.
void overrun() {
  fill<<<1, 101>>>(on_device(100), 0);
  CHECK(hipDeviceSynchronize() == hipErrorLaunchFailure);
}

void use_after_free() {
  int* data = on_device(100);
  OK(hipFree(data));
  fill<<<1, 1>>>(data + 2, 0);
}

void atomic_overrun() { count_at<<<1, 5>>>(on_device(4)); }
void stack_overflow() { recurse<<<1, 1>>>(on_device(1), 1000); }

void same_race_in_each_launch() {
  for (int round = 0; round < 3; ++round) last_one_wins<<<2 + round, 1>>>(on_device(1));
}

void work_that_is_not_done() {
  int* data = on_device(4);
  int host[8];
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  OK(hipStreamDestroy(stream));
  fill<<<1, 1, 0, stream>>>(data, 0);
  hipMemcpyToSymbol(total, host, 8);
  hipMemcpyDtoH(host, data, 20);
  hipMemcpy2D(host, 4, data, 4, 8, 1, hipMemcpyDeviceToHost);
  hipMemset2D(host, 4, 0, 4, 1);
  hipMemsetD32(data, 0, 5);
  hipHostFree(data);
}

void graph() {
  hipGraph_t graph;
  CHECK(hipGraphCreate(&graph, 0) == hipErrorNotSupported);
}

#define USE(name) {#name, name}
int main(int, char** words) {
  const std::map<std::string, void (*)()> uses{USE(list_through_all_kinds_of_memory), USE(rows), USE(streams_in_threads),
      USE(grid_barrier), USE(module), USE(properties), USE(errors), USE(overrun), USE(use_after_free), USE(graph),
      USE(atomic_overrun), USE(stack_overflow), USE(same_race_in_each_launch), USE(work_that_is_not_done)};
  uses.at(words[1])();
}

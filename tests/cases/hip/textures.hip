// Textures and surfaces over each kind of memory. It returns 0 if the kernels read what the host computes.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(condition) ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(9)))
#define OK(call) CHECK((call) == hipSuccess)

constexpr int width = 12, height = 5, depth = 3, count = width * height;
float* results;

float texel(int x, int y, int z = 0) { return x * x + 3 * y + 100 * z; }
std::vector<float> texels(int slices) {
  std::vector<float> all;
  for (int i = 0; i < count * slices; ++i) all.push_back(texel(i % width, i / width % height, i / count));
  return all;
}

template <typename Read>
__global__ void read_each(Read read, float* out) {
  out[threadIdx.y * width + threadIdx.x] = read(int(threadIdx.x), int(threadIdx.y));
}

template <typename Read, typename Expected>
void compare(int line, Read read, Expected expected) {
  read_each<<<1, dim3(width, height)>>>(read, results);
  OK(hipDeviceSynchronize());
  for (int i = 0; i < count; ++i) {
    if (std::abs(results[i] - expected(i % width, i / width)) < 1e-5) continue;
    std::printf("line %d: texel %d is %g, not %g\n", line, i, results[i], double(expected(i % width, i / width)));
    std::exit(9);
  }
}
#define COMPARE(read, expected) \
  compare(__LINE__, [=] __device__(int x, int y) { return read; }, [&](int x, int y) { return expected; })

hipTextureObject_t texture_of(const hipResourceDesc& resource, const hipTextureDesc& description) {
  hipTextureObject_t object;
  OK(hipCreateTextureObject(&object, &resource, &description, nullptr));
  return object;
}

hipResourceDesc resource_of(hipArray_t array) {
  hipResourceDesc resource{hipResourceTypeArray};
  resource.res.array.array = array;
  return resource;
}

const hipChannelFormatDesc floats = hipCreateChannelDesc<float>();
texture<float, 2> bound;

void arrays() {
  hipArray_t array;
  OK(hipMallocArray(&array, &floats, width, height));
  OK(hipMemcpy2DToArray(array, 0, 0, texels(1).data(), 4 * width, 4 * width, height, hipMemcpyHostToDevice));
  const auto smooth = texture_of(resource_of(array), {{hipAddressModeClamp, hipAddressModeClamp}, hipFilterModeLinear});
  COMPARE(tex2D<float>(smooth, x + 0.75f, y + 0.5f), 0.75f * texel(x, y) + 0.25f * texel(std::min(x + 1, width - 1), y));
  const auto tiled = texture_of(resource_of(array), {{hipAddressModeWrap, hipAddressModeBorder}, .normalizedCoords = 1});
  COMPARE(tex2D<float>(tiled, (x + 7.5f) / width, (y - 0.5f) / height), y == 0 ? 0 : texel((x + 7) % width, y - 1));
  OK(hipBindTextureToArray(bound, array, floats));
  COMPARE(tex2D(bound, x - 1.0f, y), texel(std::max(x - 1, 0), y));
  OK(hipUnbindTexture(bound));

  hipSurfaceObject_t surface;
  const hipResourceDesc resource = resource_of(array);
  OK(hipCreateSurfaceObject(&surface, &resource));
  const auto negate = [=] __device__(int x, int y) {
    float value;
    surf2Dread(&value, surface, 4 * x, y);
    surf2Dwrite(-value, surface, 4 * x, y);
    return value;
  };
  compare(__LINE__, negate, [](int x, int y) { return texel(x, y); });
  float corner[2];
  OK(hipMemcpy2DFromArray(corner, 4, array, 8, 3, 4, 2, hipMemcpyDeviceToHost));
  CHECK(corner[0] == -texel(2, 3) && corner[1] == -texel(2, 4));
  OK(hipDestroySurfaceObject(surface));
  OK(hipDestroyTextureObject(smooth));
  CHECK(hipDestroyTextureObject(smooth) == hipErrorInvalidValue);
  OK(hipFreeArray(array));
}

// HIP's headers number the channels of tex2Dgather wrongly, so this calls the device library.
__device__ float upper_left(hipTextureObject_t textureObject, float x, float y) {
  TEXTURE_OBJECT_PARAMETERS_INIT
  return __ockl_image_gather4r_2D(i, s, float2(x, y).data).w;
}

void fill(hipArray_t array, std::vector<float> values, hipExtent extent) {
  hipMemcpy3DParms copy{};
  copy.srcPtr = make_hipPitchedPtr(values.data(), 4 * extent.width, extent.width, extent.height);
  copy.dstArray = array;
  copy.extent = extent;
  copy.kind = hipMemcpyHostToDevice;
  OK(hipMemcpy3D(&copy));
}

void volumes() {
  const hipExtent extent{width, height, depth};
  hipArray_t solid, layered;
  OK(hipMalloc3DArray(&solid, &floats, extent, hipArrayDefault));
  OK(hipMalloc3DArray(&layered, &floats, extent, hipArrayLayered));
  for (hipArray_t array : {solid, layered}) fill(array, texels(depth), extent);
  const auto smooth = texture_of(resource_of(solid), {.filterMode = hipFilterModeLinear});
  COMPARE(tex3D<float>(smooth, x + 0.5f, y + 0.5f, 2.0f), texel(x, y, 1) + 50);
  const auto layers = texture_of(resource_of(layered), {});
  COMPARE(tex2DLayered<float>(layers, x, y, 2), texel(x, y, 2));
}

void levels() {
  hipResourceDesc resource{hipResourceTypeMipmappedArray};
  OK(hipMallocMipmappedArray(&resource.res.mipmap.mipmap, &floats, {6, 6, 0}, 3, 0));
  hipArray_t level;
  for (size_t number = 0, side = 6; number < 3; ++number, side /= 2) {
    OK(hipGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, number));
    fill(level, std::vector<float>(side * side, 8 * number), {side, side, 1});
  }
  const auto object =
      texture_of(resource, {.normalizedCoords = 1, .mipmapFilterMode = hipFilterModeLinear, .maxMipmapLevelClamp = 2});
  COMPARE(tex2DLod<float>(object, 0.5f, 0.5f, x / 4.0f), std::min(2 * x, 16));
  const auto last = texture_of(resource_of(level), {});
  COMPARE(tex2D<float>(last, x, y), 16);
  OK(hipFreeMipmappedArray(resource.res.mipmap.mipmap));
}

void plain_memory() {
  hipResourceDesc rows{hipResourceTypePitch2D};
  auto& plane = rows.res.pitch2D;
  plane = {nullptr, floats, width, height};
  OK(hipMallocPitch(&plane.devPtr, &plane.pitchInBytes, 4 * width, height));
  OK(hipMemcpy2D(plane.devPtr, plane.pitchInBytes, texels(1).data(), 4 * width, 4 * width, height, hipMemcpyHostToDevice));
  const auto pitched = texture_of(rows, {});
  COMPARE(tex2D<float>(pitched, x, y), texel(x, y));
  plane.height = 0;
  hipTextureObject_t empty;
  const hipTextureDesc plain{};
  CHECK(hipCreateTextureObject(&empty, &rows, &plain, nullptr) == hipErrorInvalidValue);

  hipResourceDesc line{hipResourceTypeLinear};
  line.res.linear = {nullptr, {8, 8, 8, 8, hipChannelFormatKindUnsigned}, 4 * width};
  OK(hipMalloc(&line.res.linear.devPtr, 4 * width));
  OK(hipMemsetD32(line.res.linear.devPtr, 0xff330000, width));
  const auto bytes = texture_of(line, {.readMode = hipReadModeNormalizedFloat});
  COMPARE(tex1Dfetch<float4>(bytes, x + y).z, x + y < width ? 0.2f : 0);
}

// The device library rounds a gather's position down unless the filter is linear.
void gathers() {
  hipArray_t array;
  OK(hipMallocArray(&array, &floats, width, height));
  fill(array, texels(1), {width, height, 1});
  const auto linear = texture_of(resource_of(array), {.filterMode = hipFilterModeLinear});
  const auto point = texture_of(resource_of(array), {});
  COMPARE(upper_left(linear, x + 0.75f, y + 0.75f), texel(x, y));
  COMPARE(upper_left(point, x + 0.75f, y + 0.75f), texel(std::max(x - 1, 0), std::max(y - 1, 0)));
}

int main() {
  OK(hipMallocManaged(&results, 4 * count));
  arrays();
  volumes();
  levels();
  plain_memory();
  gathers();
  hipArray_t cube;
  CHECK(hipMalloc3DArray(&cube, &floats, {2, 2, 6}, hipArrayCubemap) == hipErrorInvalidValue);
}

// Links three modules with hipRTC: two that it compiles, and the bundle that the argument names.
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#define CHECK(call) (void)((call) == 0 || (std::fprintf(stderr, "%s failed\n", #call), std::exit(1), false))

// Debian's header is older than the linker.
extern "C" {
int hiprtcGetBitcodeSize(hiprtcProgram, size_t*);
int hiprtcGetBitcode(hiprtcProgram, char*);
int hiprtcLinkCreate(unsigned, int*, void**, void**);
int hiprtcLinkAddData(void*, int, void*, size_t, const char*, unsigned, int*, void**);
int hiprtcLinkAddFile(void*, int, const char*, unsigned, int*, void**);
int hiprtcLinkComplete(void*, void**, size_t*);
int hiprtcLinkDestroy(void*);
}

static std::string add(void* link, const char* source, const char* expression) {
  const char* option = "-fgpu-rdc";
  hiprtcProgram program;
  CHECK(hiprtcCreateProgram(&program, source, nullptr, 0, nullptr, nullptr));
  CHECK(hiprtcAddNameExpression(program, expression));
  CHECK(hiprtcCompileProgram(program, 1, &option));
  size_t size = 0;
  CHECK(hiprtcGetBitcodeSize(program, &size));
  std::string bitcode(size, '\0');
  CHECK(hiprtcGetBitcode(program, &bitcode[0]));
  CHECK(hiprtcLinkAddData(link, 100, &bitcode[0], size, nullptr, 0, nullptr, nullptr));
  const char* name = nullptr;
  CHECK(hiprtcGetLoweredName(program, expression, &name));
  return name;
}

int main(int, char** arguments) {
  void* link = nullptr;
  void* code = nullptr;
  size_t size = 0;
  CHECK(hiprtcLinkCreate(0, nullptr, nullptr, &link));
  const std::string name = add(link, R"(__device__ float root(float); __device__ float times(float, float);
      template <int n> __global__ void test(float* y) { *y = times(root(*y), n); })",
                               "test<7>");
  add(link, "__device__ int unused; __device__ float root(float x) { return cbrtf(x); }", "unused");
  CHECK(hiprtcLinkComplete(link, &code, &size) != 100);
  CHECK(hiprtcLinkAddFile(link, 101, arguments[1], 0, nullptr, nullptr));
  CHECK(hiprtcLinkComplete(link, &code, &size));

  hipModule_t module;
  hipFunction_t kernel;
  CHECK(hipModuleLoadData(&module, code));
  CHECK(hiprtcLinkDestroy(link));
  CHECK(hipModuleGetFunction(&kernel, module, name.c_str()));
  float y = 27;
  float* on_device = nullptr;
  void* parameters[] = {&on_device};
  CHECK(hipMalloc(&on_device, sizeof y));
  CHECK(hipMemcpy(on_device, &y, sizeof y, hipMemcpyHostToDevice));
  CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
  CHECK(hipMemcpy(&y, on_device, sizeof y, hipMemcpyDeviceToHost));
  std::printf("%.3f\n", y);
}

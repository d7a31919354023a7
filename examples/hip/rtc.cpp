// Compiles a kernel while it runs. Try `comber rtc -- ./rtc`, or without a GPU `comber emulate -mcpu=gfx942 -- ./rtc`.
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) (void)((call) == 0 || (std::fprintf(stderr, "%s failed\n", #call), std::exit(1), false))

constexpr const char* source = R"(#include "offset.h"
template <typename T> __global__ void scale(T* y, T factor) { y[threadIdx.x] = factor * y[threadIdx.x] + OFFSET; })";

int main() {
  const char* header = "#define OFFSET (BASE + 1)";
  const char* header_name = "offset.h";
  const char* option = "-DBASE=4";
  hiprtcProgram program;
  CHECK(hiprtcCreateProgram(&program, source, "scale.hip", 1, &header, &header_name));
  CHECK(hiprtcAddNameExpression(program, "scale<float>"));
  const hiprtcResult result = hiprtcCompileProgram(program, 1, &option);
  size_t size = 0;
  CHECK(hiprtcGetProgramLogSize(program, &size));
  std::string log(size, '\0');
  CHECK(hiprtcGetProgramLog(program, &log[0]));
  std::fputs(log.c_str(), stderr);
  CHECK(result);

  const char* name = nullptr;
  CHECK(hiprtcGetLoweredName(program, "scale<float>", &name));
  CHECK(hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  CHECK(hiprtcGetCode(program, code.data()));
  hipModule_t module;
  hipFunction_t kernel;
  CHECK(hipModuleLoadData(&module, code.data()));
  CHECK(hipModuleGetFunction(&kernel, module, name));

  std::vector<float> y(64, 2);
  float* on_device = nullptr;
  float factor = 3;
  void* arguments[] = {&on_device, &factor};
  CHECK(hipMalloc(&on_device, 64 * sizeof(float)));
  CHECK(hipMemcpy(on_device, y.data(), 64 * sizeof(float), hipMemcpyHostToDevice));
  CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(hipMemcpy(y.data(), on_device, 64 * sizeof(float), hipMemcpyDeviceToHost));
  CHECK(y != std::vector<float>(64, 11));
  std::printf("%s gave the right results\n", name);
  CHECK(hiprtcDestroyProgram(&program));
}

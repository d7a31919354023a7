#include "gpu/hip_library.h"

#include <dlfcn.h>

#include <cstdlib>

#include "support/error.h"

namespace comber::gpu {

HipLibrary::HipLibrary() {
  const char* rocm = std::getenv("ROCM_PATH");
  const std::string installed = fmt::format("{}/lib/", rocm != nullptr ? rocm : "/opt/rocm");
  std::string cause;
  for (const std::string& folder : {std::string(), installed}) {
    for (const char* suffix : {".7", ".6", ".5", ""}) {
      handle_ = ::dlopen(fmt::format("{}libamdhip64.so{}", folder, suffix).c_str(), RTLD_NOW);
      if (handle_ != nullptr) return;
      // A library that is there but lacks another is the better clue.
      const std::string message = ::dlerror();
      if (message.find("libamdhip64") == std::string::npos) cause = ": " + message;
    }
  }
  fail("HIP's runtime, libamdhip64, cannot be loaded from the loader's path or from {}{}", installed, cause);
}

void* HipLibrary::find(const char* name) const {
  void* function = ::dlsym(handle_, name);
  if (function == nullptr) fail("HIP's runtime has no function {}", name);
  return function;
}

void HipLibrary::check(const char* name, int status) const {
  if (status != 0)
    fail("{} fails with {}", name, reinterpret_cast<const char* (*)(int)>(find("hipGetErrorName"))(status));
}

}  // namespace comber::gpu

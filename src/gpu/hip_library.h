#pragma once

#include <string>

namespace comber::gpu {

/// HIP's runtime, loaded at run time, so that Comber is built and installed without ROCm.
class HipLibrary {
 public:
  /// Looks on the loader's path, and then under ROCM_PATH or /opt/rocm. Fails if there is none.
  HipLibrary();

  /// Calls a function that returns a hipError_t, and fails unless that is success. The types must be the function's.
  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    check(name, reinterpret_cast<int (*)(Arguments...)>(find(name))(arguments...));
  }

 private:
  [[nodiscard]] void* find(const char* name) const;
  void check(const char* name, int status) const;

  void* handle_ = nullptr;
};

}  // namespace comber::gpu

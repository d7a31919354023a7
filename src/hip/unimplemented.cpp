// The rest of HIP. A program that only links to one of these still runs.
#include "hip/runtime.h"

namespace comber::hip {
namespace {

[[gnu::noinline]] Status refuse(Site site) {
  const auto body = [](Runtime& runtime) {
    runtime.report({.message = runtime.site.describe() + ": the emulator does not implement this call"});
    throw Refusal{Status::not_supported};
  };
  return call(body, site);
}

}  // namespace

#define MISSING(name) \
  HIP_EXPORT Status hip##name() { return refuse({"hip" #name, __builtin_return_address(0)}); }
#include "hip/unimplemented.def"

}  // namespace comber::hip

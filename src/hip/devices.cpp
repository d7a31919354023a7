// The one device: choosing it, its limits, and its context.
#include <dlfcn.h>

#include <vector>

#include "hip/runtime.h"

namespace comber::hip {
namespace {

/// There is one context. Its handle is the address of this.
struct Context {
} the_context;
thread_local std::vector<Context*> contexts;

size_t& limit_of(Runtime& runtime, unsigned kind) {
  Limits& limits = runtime.limits;
  require(kind <= 2, Status::unsupported_limit);
  return kind == 0 ? limits.stack : kind == 1 ? limits.printf_buffer : limits.heap;
}

}  // namespace

HIP_EXPORT Status hipInit(unsigned flags) {
  return call([&](Runtime&) { require(flags == 0); });
}

/// The last release of each ABI whose headers the stand-in follows.
HIP_EXPORT Status hipRuntimeGetVersion(int* version) {
  return call([&](Runtime&) { out(version) = std::array{50'200'000, 60'200'000, 70'100'000}[Runtime::abi() - 5]; });
}
HIP_ALIAS(hipDriverGetVersion, hipRuntimeGetVersion);

HIP_EXPORT Status hipGetProcAddress(const char* name, void** function, int version, uint64_t /*flags*/, int* outcome) {
  return call([&](Runtime&) {
    require(name != nullptr && *name != '\0');
    const std::string_view given = name;
    const bool has_new_layout = version >= 600 && (given == "hipGetDeviceProperties" || given == "hipChooseDevice");
    Dl_info self{};
    ::dladdr(&the_context, &self);
    out(function) = ::dlsym(::dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD),
                            fmt::format("{}{}", given, has_new_layout ? "R0600" : "").c_str());
    if (outcome != nullptr) *outcome = *function == nullptr ? 1 : 0;
    require(*function != nullptr);
  });
}

HIP_EXPORT Status hipGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return call([&](Runtime&) { out(count) = 1; });
}

HIP_EXPORT Status hipGetDevice(int* device) {
  return call([&](Runtime&) { out(device) = 0; });
}
HIP_ALIAS(hipCtxGetDevice, hipGetDevice);

HIP_EXPORT Status hipSetDevice(int device) {
  return call([&](Runtime&) { require_device(device); });
}
HIP_ALIAS(hipDevicePrimaryCtxRelease, hipSetDevice);

HIP_EXPORT Status hipDeviceGet(int* device, int number) {
  return call([&](Runtime&) {
    out(device) = 0;
    require_device(number);
  });
}

HIP_EXPORT Status hipChooseDevice(int* device, const void* properties) {
  return call([&](Runtime&) {
    require(properties != nullptr);
    out(device) = 0;
  });
}
HIP_ALIAS(hipChooseDeviceR0000, hipChooseDevice);
HIP_ALIAS(hipChooseDeviceR0600, hipChooseDevice);

HIP_EXPORT Status hipDeviceSynchronize() {
  return call([&](Runtime& runtime) { runtime.synchronise(); });
}
HIP_ALIAS(hipCtxSynchronize, hipDeviceSynchronize);

HIP_EXPORT Status hipDeviceReset() {
  return call([&](Runtime& runtime) {
    runtime.modules.reset();
    runtime.memory.free_all();
    runtime.textures = {};
    runtime.streams = {};
    runtime.limits = {};
    runtime.device_flags = 0;
    runtime.pending = Status::success;
  });
}

HIP_EXPORT Status hipSetDeviceFlags(unsigned flags) {
  constexpr unsigned known = 0x1f;
  constexpr unsigned schedule = 7;
  return call([&](Runtime& runtime) {
    require((flags & ~known) == 0 && (flags & schedule & ((flags & schedule) - 1)) == 0);
    runtime.device_flags = flags & schedule;
  });
}

HIP_EXPORT Status hipGetDeviceFlags(unsigned* flags) {
  return call([&](Runtime& runtime) { out(flags) = runtime.device_flags; });
}

HIP_EXPORT Status hipDeviceGetLimit(size_t* value, unsigned kind) {
  return call([&](Runtime& runtime) { out(value) = limit_of(runtime, kind); });
}

HIP_EXPORT Status hipDeviceSetLimit(unsigned kind, size_t value) {
  return call([&](Runtime& runtime) {
    require(kind != 0 || value <= runtime.chip.processor->max_scratch_per_wave / runtime.chip.wave_size);
    limit_of(runtime, kind) = value;
  });
}

// AMD's GPUs offer no choice of cache and LDS, and their banks have four bytes.

HIP_EXPORT Status hipDeviceSetCacheConfig(unsigned /*choice*/) {
  return call([](Runtime&) {});
}

HIP_EXPORT Status hipDeviceGetCacheConfig(unsigned* choice) {
  return call([&](Runtime&) { out(choice) = 0; });
}

HIP_EXPORT Status hipDeviceSetSharedMemConfig(unsigned choice) {
  return call([&](Runtime&) { require(choice <= 2); });
}

HIP_EXPORT Status hipDeviceGetSharedMemConfig(unsigned* choice) {
  return call([&](Runtime&) { out(choice) = 1; });
}

// A device is not its own peer.

HIP_EXPORT Status hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return call([&](Runtime&) {
    out(can) = 0;
    require_device(device | peer);
  });
}

HIP_EXPORT Status hipDeviceEnablePeerAccess(int /*peer*/, unsigned flags) {
  return call([&](Runtime&) { throw Refusal{flags != 0 ? Status::invalid_value : Status::invalid_device}; });
}

HIP_EXPORT Status hipDeviceDisablePeerAccess(int peer) {
  return call([&](Runtime&) { throw Refusal{peer != 0 ? Status::invalid_device : Status::peer_access_not_enabled}; });
}

HIP_EXPORT Status hipDevicePrimaryCtxRetain(Context** context, int device) {
  return call([&](Runtime&) {
    require_device(device);
    out(context) = &the_context;
  });
}

HIP_EXPORT Status hipCtxCreate(Context** context, unsigned /*flags*/, int device) {
  return call([&](Runtime&) {
    require(device == 0);
    contexts.push_back(out(context) = &the_context);
  });
}

HIP_EXPORT Status hipCtxDestroy(Context* context) {
  return call([&](Runtime&) {
    require(context == &the_context);
    if (!contexts.empty()) contexts.pop_back();
  });
}

HIP_EXPORT Status hipCtxPushCurrent(Context* context) {
  return call([&](Runtime&) {
    require(context == &the_context, Status::invalid_context);
    contexts.push_back(context);
  });
}

HIP_EXPORT Status hipCtxPopCurrent(Context** context) {
  return call([&](Runtime&) {
    require(!contexts.empty(), Status::invalid_context);
    if (context != nullptr) *context = contexts.back();
    contexts.pop_back();
  });
}

HIP_EXPORT Status hipCtxSetCurrent(Context* context) {
  return call([&](Runtime&) {
    require(context == nullptr || context == &the_context, Status::invalid_context);
    if (!contexts.empty()) contexts.pop_back();
    if (context != nullptr) contexts.push_back(context);
  });
}

HIP_EXPORT Status hipCtxGetCurrent(Context** context) {
  return call([&](Runtime&) { out(context) = &the_context; });
}

/// The constructors of textures call this, whether or not the program uses them.
HIP_EXPORT ChannelFormat hipCreateChannelDesc(int x, int y, int z, int w, int kind) { return {x, y, z, w, kind}; }

}  // namespace comber::hip

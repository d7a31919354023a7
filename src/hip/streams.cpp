// Streams and events.
#include "hip/streams.h"

#include <algorithm>
#include <bit>

#include "hip/runtime.h"

namespace comber::hip {
namespace {

constexpr int least_priority = 1;
constexpr int greatest_priority = -1;
constexpr unsigned without_timing = 2;

/// The null stream, hipStreamLegacy and hipStreamPerThread.
bool is_built_in(const Stream* stream) { return address_of(stream) <= 2; }

}  // namespace

const Stream& Streams::get(const Stream* stream) const {
  static constexpr Stream built_in;
  if (is_built_in(stream)) return built_in;
  require(streams.has(stream), Status::context_destroyed, "the stream does not exist, or no longer does");
  return *stream;
}

Event& Streams::get(Event* event) const {
  require(events.has(event), Status::invalid_handle);
  return *event;
}

HIP_EXPORT Status hipStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
  return call([&](Runtime& runtime) {
    require(stream != nullptr && flags <= 1);
    *stream = runtime.streams.streams.add({flags, std::clamp(priority, greatest_priority, least_priority)});
  });
}

HIP_EXPORT Status hipStreamCreateWithFlags(Stream** stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}

HIP_EXPORT Status hipStreamCreate(Stream** stream) { return hipStreamCreateWithPriority(stream, 0, 0); }

HIP_EXPORT Status hipStreamDestroy(Stream* stream) {
  return call([&](Runtime& runtime) {
    require(!is_built_in(stream), Status::invalid_handle);
    require(runtime.streams.streams.remove(stream), Status::context_destroyed);
  });
}

HIP_EXPORT Status hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call([&](Runtime&) {
    if (least != nullptr) *least = least_priority;
    if (greatest != nullptr) *greatest = greatest_priority;
  });
}

HIP_EXPORT Status hipStreamGetFlags(Stream* stream, unsigned* flags) {
  return call([&](Runtime& runtime) {
    require(stream != nullptr || Runtime::abi() >= 7);
    out(flags) = runtime.streams.get(stream).flags;
  });
}
HIP_PER_THREAD(hipStreamGetFlags);

HIP_EXPORT Status hipStreamGetPriority(Stream* stream, int* priority) {
  return call([&](Runtime& runtime) { out(priority) = runtime.streams.get(stream).priority; });
}
HIP_PER_THREAD(hipStreamGetPriority);

HIP_EXPORT Status hipStreamGetDevice(Stream* stream, int* device) {
  return call([&](Runtime& runtime) {
    runtime.streams.get(stream);
    out(device) = 0;
  });
}

HIP_EXPORT int hipGetStreamDeviceId(Stream* stream) {
  int device = -1;
  hipStreamGetDevice(stream, &device);
  return device;
}

HIP_EXPORT Status hipStreamSynchronize(Stream* stream) {
  return call([&](Runtime& runtime) {
    runtime.streams.get(stream);
    runtime.synchronise();
  });
}
HIP_PER_THREAD(hipStreamSynchronize);
HIP_ALIAS(hipStreamQuery, hipStreamSynchronize);
HIP_ALIAS(hipStreamQuery_spt, hipStreamSynchronize);

HIP_EXPORT Status hipStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  return call([&](Runtime& runtime) {
    runtime.streams.get(event);
    runtime.streams.get(stream);
    require(flags == 0);
  });
}
HIP_PER_THREAD(hipStreamWaitEvent);

// The program's functions run without the lock, since they may wait for its other threads.

HIP_EXPORT Status hipStreamAddCallback(Stream* stream, void (*callback)(Stream*, Status, void*), void* data,
                                       unsigned flags) {
  Status earlier = Status::success;
  const Status status = call([&](Runtime& runtime) {
    require(callback != nullptr && flags == 0);
    runtime.streams.get(stream);
    earlier = runtime.pending;
  });
  if (status == Status::success) callback(stream, earlier, data);
  return status;
}
HIP_PER_THREAD(hipStreamAddCallback);

HIP_EXPORT Status hipLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
  const Status status = call([&](Runtime& runtime) {
    require(function != nullptr);
    runtime.streams.get(stream);
  });
  if (status == Status::success) function(data);
  return status;
}
HIP_PER_THREAD(hipLaunchHostFunc);

/// No stream is being captured, since none can be.
HIP_EXPORT Status hipStreamIsCapturing(Stream* stream, int* state) {
  return call([&](Runtime& runtime) {
    runtime.streams.get(stream);
    out(state) = 0;
  });
}
HIP_PER_THREAD(hipStreamIsCapturing);
HIP_ALIAS(hipStreamGetCaptureInfo, hipStreamIsCapturing);
HIP_ALIAS(hipStreamGetCaptureInfo_spt, hipStreamIsCapturing);
HIP_ALIAS(hipStreamGetCaptureInfo_v2, hipStreamIsCapturing);
HIP_ALIAS(hipStreamGetCaptureInfo_v2_spt, hipStreamIsCapturing);

HIP_EXPORT Status hipEventCreateWithFlags(Event** event, unsigned flags) {
  constexpr unsigned basic = 7;
  constexpr unsigned between_processes = 4;
  constexpr unsigned scopes = 0xe000'0000;
  return call([&](Runtime& runtime) {
    require(event != nullptr && (flags & ~(basic | scopes)) == 0 && std::popcount(flags & scopes) <= 1);
    require((flags & (between_processes | without_timing)) != between_processes);
    *event = runtime.streams.events.add({flags});
  });
}

HIP_EXPORT Status hipEventCreate(Event** event) { return hipEventCreateWithFlags(event, 0); }

HIP_EXPORT Status hipEventDestroy(Event* event) {
  return call([&](Runtime& runtime) { require(runtime.streams.events.remove(event), Status::invalid_handle); });
}

HIP_EXPORT Status hipEventRecordWithFlags(Event* event, Stream* stream, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(flags <= 1);
    runtime.streams.get(stream);
    runtime.streams.record(event);
  });
}

HIP_EXPORT Status hipEventRecord(Event* event, Stream* stream) { return hipEventRecordWithFlags(event, stream, 0); }
HIP_PER_THREAD(hipEventRecord);

HIP_EXPORT Status hipEventSynchronize(Event* event) {
  return call([&](Runtime& runtime) {
    runtime.streams.get(event);
    runtime.synchronise();
  });
}
HIP_ALIAS(hipEventQuery, hipEventSynchronize);

/// This is how long the emulator took, which says nothing about a GPU.
HIP_EXPORT Status hipEventElapsedTime(float* milliseconds, Event* start, Event* stop) {
  return call([&](Runtime& runtime) {
    require(milliseconds != nullptr);
    const auto time_of = [&](Event* handle) {
      const Event& event = runtime.streams.get(handle);
      require(event.recorded && (event.flags & without_timing) == 0, Status::invalid_handle);
      return *event.recorded;
    };
    *milliseconds = std::chrono::duration<float, std::milli>(time_of(stop) - time_of(start)).count();
  });
}

}  // namespace comber::hip

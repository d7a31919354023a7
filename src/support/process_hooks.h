#pragma once

#include <cstddef>

namespace comber {

/// What only the owner of a process may do. The program sets these before it starts a thread; the library never does.
struct ProcessHooks {
  /// Runs `work(context)` in a copy of the process, and says whether that lived through it.
  bool (*survives)(void (*work)(const void*), const void* context, size_t input_bytes) = nullptr;
  /// Moves the calling thread off `core`.
  void (*leave_core)(int core) = nullptr;
};

inline constinit ProcessHooks process_hooks;

}  // namespace comber

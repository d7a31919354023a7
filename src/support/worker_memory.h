#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace comber {

/// The scratch context of one thread. While it lives, it keeps the storage that this thread's WorkVectors give up, so
/// that the tables of one pass, block or function serve the next. Every piece comes from the heap by itself, so a
/// vector may outlive the context, or move to another thread.
class WorkerMemory {
 public:
  WorkerMemory();
  WorkerMemory(const WorkerMemory&) = delete;
  WorkerMemory& operator=(const WorkerMemory&) = delete;
  ~WorkerMemory();

  static void* allocate(size_t bytes);
  static void release(void* storage, size_t bytes) noexcept;

 private:
  struct Free {
    Free* next;
  };
  /// Larger pieces go straight back to the heap, which can merge them.
  static constexpr unsigned most_size_bits = 14;

  std::array<Free*, most_size_bits + 1> free_{};  ///< By the logarithm of the size.
  WorkerMemory* outer_;
};

template <typename T>
struct WorkAllocator {
  using value_type = T;

  WorkAllocator() = default;
  template <typename Other>
  WorkAllocator(const WorkAllocator<Other>& /*other*/) {}

  // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer.
  T* allocate(size_t count) { return static_cast<T*>(WorkerMemory::allocate(count * sizeof(T))); }
  void deallocate(T* items, size_t count) noexcept {
    WorkerMemory::release(static_cast<void*>(items), count * sizeof(T));
  }
  // NOLINTEND(bugprone-sizeof-expression)
  bool operator==(const WorkAllocator&) const = default;
};

/// For the tables and work lists that a pass makes and drops.
template <typename T>
using WorkVector = std::vector<T, WorkAllocator<T>>;

}  // namespace comber

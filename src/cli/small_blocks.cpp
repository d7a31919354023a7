// The program's operator new. A compilation makes and drops many short vectors, for which a free list per size is
// several times faster than malloc. The library and the sanitizer builds leave this file out.
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

namespace {

constexpr size_t granule = alignof(std::max_align_t);
constexpr size_t chunk_bytes = size_t{64} << 10;

/// Stands before each block: its size class, or `from_heap`.
using Header = uint64_t;
Header& header_of(void* block) { return static_cast<Header*>(block)[-1]; }

// Sizes are in granules, with the header. Each of the first has a class; then there are four classes to a doubling.
constexpr size_t exact_classes = 16;
constexpr size_t most_granules = 1024;
constexpr size_t size_classes = exact_classes + 4 * std::bit_width(most_granules / exact_classes - 1) + 1;
constexpr Header from_heap = 0;

constexpr size_t granules_of(size_t size_class) {
  if (size_class <= exact_classes) return size_class;
  const size_t steps = size_class - exact_classes;
  return (exact_classes / 4 << steps / 4) * (4 + steps % 4);
}

constexpr auto class_by_granules = [] {
  std::array<uint8_t, most_granules + 1> classes{};
  for (size_t granules = 1; granules <= most_granules; ++granules)
    classes[granules] = classes[granules - 1] + (granules > granules_of(classes[granules - 1]) ? 1 : 0);
  return classes;
}();
static_assert(class_by_granules.back() + 1 == size_classes);

struct FreeBlock {
  FreeBlock* next;
};

/// A block joins the pool of the thread that frees it, and never goes back to malloc.
struct Pool {
  std::array<FreeBlock*, size_classes> free{};
  char* next = nullptr;
  char* end = nullptr;
};
constinit thread_local Pool pool;

/// The pools of threads that have ended, which new threads take over.
struct Orphan {
  Pool pool;
  Orphan* next;
};
constinit std::mutex orphans_mutex;
constinit Orphan* orphans = nullptr;

struct PoolLease {
  PoolLease() {
    const std::scoped_lock lock(orphans_mutex);
    if (orphans == nullptr) return;
    pool = orphans->pool;
    std::free(std::exchange(orphans, orphans->next));
  }
  PoolLease(const PoolLease&) = delete;
  PoolLease& operator=(const PoolLease&) = delete;
  ~PoolLease() {
    const std::scoped_lock lock(orphans_mutex);
    if (void* memory = std::malloc(sizeof(Orphan))) orphans = new (memory) Orphan{std::exchange(pool, {}), orphans};
  }
};

char* from_malloc(size_t bytes) {
  void* memory = bytes <= PTRDIFF_MAX ? std::malloc(bytes + granule) : nullptr;
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<char*>(memory) + granule;
}

[[gnu::noinline]] void* allocate_large(size_t bytes) {
  void* block = from_malloc(bytes);
  header_of(block) = from_heap;
  return block;
}

[[gnu::noinline]] void* cut_from_chunk(size_t size_class) {
  const size_t bytes = granules_of(size_class) * granule;
  const auto has_room = [&] { return static_cast<size_t>(pool.end - pool.next) >= bytes; };
  if (!has_room()) {
    static thread_local const PoolLease lease;
    if (!has_room()) {
      pool.next = from_malloc(chunk_bytes);
      pool.end = pool.next + chunk_bytes;
    }
  }
  void* block = std::exchange(pool.next, pool.next + bytes);
  header_of(block) = size_class;
  return block;
}

}  // namespace

[[gnu::noinline]] void* operator new(size_t bytes) {
  if (bytes > most_granules * granule - sizeof(Header)) return allocate_large(bytes);
  const size_t size_class = class_by_granules[(bytes + sizeof(Header) + granule - 1) / granule];
  if (pool.free[size_class] == nullptr) return cut_from_chunk(size_class);
  return std::exchange(pool.free[size_class], pool.free[size_class]->next);
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  if (block == nullptr) return;
  const Header size_class = header_of(block);
  if (size_class == from_heap) return std::free(static_cast<char*>(block) - granule);
  pool.free[size_class] = new (block) FreeBlock{pool.free[size_class]};
}

void operator delete(void* block, size_t /*bytes*/) noexcept { ::operator delete(block); }

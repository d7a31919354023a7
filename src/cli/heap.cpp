#include "cli/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "support/bits.h"

namespace comber::cli {

namespace {

constexpr int mebibyte = 1 << 20;
constexpr uintptr_t huge_page = 2 * mebibyte;
/// A tiny kernel fits here, and so does not pay for clearing a huge page.
constexpr uintptr_t small_start = mebibyte / 4;

}  // namespace

void prepare_heap() {
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_MMAP_THRESHOLD, 8 * mebibyte);
  ::mallopt(M_TRIM_THRESHOLD, 1024 * mebibyte);
  ::mallopt(M_TOP_PAD, 64 * mebibyte);
  void* volatile probe = std::malloc(small_start);
  const auto start = reinterpret_cast<uintptr_t>(probe);
  const uintptr_t first = align_up(start + 2 * small_start, huge_page);
  const auto end = reinterpret_cast<uintptr_t>(::sbrk(0));
  std::free(probe);
  ::mallopt(M_TOP_PAD, 2 * mebibyte);
  if (first >= end || end - first > uintptr_t{65} * mebibyte) return;
  ::madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
  // The heap starts at a random address. What lies further than the small start from the first huge page is never used.
  probe = std::malloc(first - small_start - start);
}

void fit_heap_to_input(const std::string& path) {
  // Any kernel of 4 KiB outgrows the small start.
  if (struct stat file{}; ::stat(path.c_str(), &file) == 0 && file.st_size < 4096) return;
  void* volatile probe = std::malloc(small_start / 16);
  const auto top = reinterpret_cast<uintptr_t>(probe);
  std::free(probe);
  if (const uintptr_t rest = align_up(top, huge_page) - top; rest <= small_start) probe = std::malloc(rest);
}

}  // namespace comber::cli

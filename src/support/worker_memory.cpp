#include "support/worker_memory.h"

#include <bit>
#include <new>
#include <utility>

namespace comber {
namespace {

constinit thread_local WorkerMemory* current = nullptr;

/// AddressSanitizer must see each allocation's real size and lifetime.
constexpr bool keeps_storage = !__has_feature(address_sanitizer);

unsigned size_bits(size_t bytes) { return std::bit_width((bytes - 1) | 15); }

}  // namespace

WorkerMemory::WorkerMemory() : outer_(std::exchange(current, this)) {}

WorkerMemory::~WorkerMemory() {
  current = outer_;
  for (Free* list : free_) {
    while (list != nullptr) ::operator delete(std::exchange(list, list->next));
  }
}

void* WorkerMemory::allocate(size_t bytes) {
  const unsigned bits = size_bits(bytes);
  if (!keeps_storage || bits > most_size_bits) return ::operator new(bytes);
  if (current == nullptr || current->free_[bits] == nullptr) return ::operator new(size_t{1} << bits);
  Free*& list = current->free_[bits];
  return std::exchange(list, list->next);
}

void WorkerMemory::release(void* storage, size_t bytes) noexcept {
  const unsigned bits = size_bits(bytes);
  if (!keeps_storage || bits > most_size_bits || current == nullptr) return ::operator delete(storage);
  Free*& list = current->free_[bits];
  list = new (storage) Free{list};
}

}  // namespace comber

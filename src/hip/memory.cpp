// Allocating, freeing, and asking about pointers.
#include "hip/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "emu/host/properties.h"
#include "hip/runtime.h"
#include "support/bits.h"

namespace comber::hip {
namespace {

using Kind = Memory::Kind;

/// Unused bytes on each side of a mapping, so that an overrun does not reach another.
constexpr uint64_t margin = 1 << 16;
constexpr size_t pitch_alignment = 256;

std::span<uint8_t> map_pages(uint64_t size) {
  void* start = ::mmap(nullptr, size + 2 * margin, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(start != MAP_FAILED, Status::out_of_memory);
  return {static_cast<uint8_t*>(start) + margin, size};
}

/// The addresses stay reserved, so that a use after free faults on the host too.
void retire_pages(uint64_t base, uint64_t size) {
  ::mmap(pointer_to(base - margin), size + 2 * margin, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

}  // namespace

Memory::Block& Memory::add(Kind kind, uint64_t size, unsigned flags, std::string name) {
  require(size <= emu::Properties::memory_bytes - in_use_, Status::out_of_memory);
  const uint64_t base = kind == Kind::device ? runtime_.device.allocate(std::move(name), size)
                                             : runtime_.device.space().share(std::move(name), map_pages(size)).base;
  in_use_ += size;
  return blocks_[base] = {base, size, kind, flags, ++count_};
}

void* Memory::allocate(Kind kind, uint64_t size, unsigned flags) {
  if (size == 0) return nullptr;
  return pointer_to(
      add(kind, size, flags, fmt::format("allocation {}, from {}", count_ + 1, runtime_.site.describe())).base);
}

void* Memory::allocate_variable(uint64_t size, std::string_view name) {
  Block& block = add(Kind::managed, std::max<uint64_t>(size, 1), 0, fmt::format("the managed variable '{}'", name));
  block.is_variable = true;
  return pointer_to(block.base);
}

void Memory::add_registered(void* pointer, uint64_t size, unsigned flags) {
  const uint64_t base = address_of(pointer);
  require(pointer != nullptr && size != 0 && size <= emu::Properties::memory_bytes && !is_on_device(pointer));
  const auto next = blocks_.lower_bound(base);
  require(find(pointer) == nullptr && (next == blocks_.end() || next->first >= base + size),
          Status::already_registered);
  constexpr unsigned read_only = 8;
  emu::Allocation& shared = runtime_.device.space().share("the memory given to " + runtime_.site.describe(),
                                                          {static_cast<uint8_t*>(pointer), size});
  if ((flags & read_only) != 0) shared.first_writable = size;
  blocks_[base] = {base, size, Kind::registered, flags, ++count_};
}

void Memory::release(Block block) {
  blocks_.erase(block.base);
  if (block.kind == Kind::registered) return runtime_.device.space().forget(block.base);
  runtime_.device.space().free(block.base, runtime_.site.describe());
  if (block.kind != Kind::device) retire_pages(block.base, block.size);
  in_use_ -= block.size;
}

void Memory::free(const void* pointer) {
  if (pointer == nullptr) return;
  const Block* block = find(pointer);
  if (block != nullptr && block->base == address_of(pointer) && block->kind != Kind::registered && !block->is_variable)
    return release(*block);
  const emu::Allocation& near = runtime_.device.space().nearest(address_of(pointer));
  runtime_.refuse(Status::invalid_value,
                  near.is_freed() && near.base == address_of(pointer)
                      ? fmt::format("{} ({} bytes) has already been freed, by {}", near.name, near.size, near.freed_by)
                      : "the pointer is not the start of an allocation");
}

void Memory::remove_registered(const void* pointer) {
  require(pointer != nullptr);
  const Block* block = find(pointer);
  require(block != nullptr && block->kind == Kind::registered, Status::not_registered);
  release(*block);
}

void Memory::free_all() {
  for (auto entry = blocks_.begin(); entry != blocks_.end();) {
    const Block block = (entry++)->second;
    if (!block.is_variable) release(block);
  }
}

const Memory::Block* Memory::find(const void* pointer) const {
  const auto above = blocks_.upper_bound(address_of(pointer));
  if (above == blocks_.begin()) return nullptr;
  const Block& block = std::prev(above)->second;
  return address_of(pointer) - block.base < block.size ? &block : nullptr;
}

bool Memory::is_on_device(const void* pointer) const {
  const emu::Allocation& near = runtime_.device.space().nearest(address_of(pointer));
  return near.base != 0 && !near.is_shared;
}

std::span<uint8_t> Memory::bytes(const void* pointer, uint64_t size) const {
  require(pointer != nullptr, Status::invalid_value, "a pointer is null");
  const Block* block = find(pointer);
  const emu::Allocation& near = runtime_.device.space().nearest(address_of(pointer));
  // The host's memory goes on beyond a part that is registered.
  const bool is_ours =
      block != nullptr ? block->kind != Kind::registered : is_on_device(pointer) || near.holds(address_of(pointer));
  if (!is_ours) return {static_cast<uint8_t*>(const_cast<void*>(pointer)), size};
  try {
    return runtime_.device.bytes(address_of(pointer), size);
  } catch (const Error& error) {
    runtime_.refuse(Status::invalid_value, error.what());
  }
}

namespace {

void allocate(Runtime& runtime, void** pointer, Kind kind, size_t size, unsigned flags = 0) {
  out(pointer) = nullptr;
  *pointer = runtime.memory.allocate(kind, size, flags);
}

void allocate_pinned(Runtime& runtime, void** pointer, size_t size, unsigned flags) {
  constexpr unsigned coherent_and_not = 0xc000'0000;
  out(pointer) = nullptr;
  require((flags & coherent_and_not) != coherent_and_not);
  allocate(runtime, pointer, Kind::pinned, size, flags);
}

void free_pinned(Runtime& runtime, void* pointer) {
  if (runtime.memory.is_on_device(pointer)) runtime.refuse(Status::invalid_value, "the memory is the device's");
  runtime.memory.free(pointer);
}

void allocate_rows(Runtime& runtime, void** pointer, size_t* pitch, Extent extent) {
  size_t size = 0;
  out(pointer) = nullptr;
  out(pitch) = align_up(extent.width, pitch_alignment);
  require(*pitch >= extent.width && !__builtin_mul_overflow(*pitch, extent.height, &size) &&
              !__builtin_mul_overflow(size, extent.depth, &size),
          Status::out_of_memory);
  allocate(runtime, pointer, Kind::device, size);
}

const Memory::Block& block_at(const Runtime& runtime, const void* pointer, Status otherwise = Status::invalid_value) {
  const Memory::Block* block = runtime.memory.find(pointer);
  require(block != nullptr, otherwise);
  return *block;
}

/// hipMemoryType was renumbered in version 6, which added a value for memory that HIP does not know.
int memory_type(Kind kind) {
  if (Runtime::abi() == 5) return kind == Kind::device ? 1 : 0;
  return kind == Kind::device ? 2 : kind == Kind::managed ? 3 : 1;
}

PointerAttributes attributes_of(const Runtime& runtime, const void* pointer) {
  if (const Memory::Block* block = runtime.memory.find(pointer)) {
    return {memory_type(block->kind),     0,           pointer, block->kind == Kind::device ? nullptr : pointer,
            block->kind == Kind::managed, block->flags};
  }
  const emu::Allocation& near = runtime.device.space().nearest(address_of(pointer));
  if (near.holds(address_of(pointer)) && !near.is_freed()) return {memory_type(Kind::device), 0, pointer};
  constexpr int invalid_device_id = -2;
  require(Runtime::abi() > 5);
  return {.device = invalid_device_id};
}

void get_attribute(const Runtime& runtime, void* data, int attribute, const void* pointer) {
  enum : uint8_t {
    type = 2,
    device_pointer,
    host_pointer,
    buffer_id = 7,
    is_managed,
    device,
    start = 11,
    size,
    is_mapped
  };
  const auto give = [&](auto value) { std::memcpy(data, &value, sizeof value); };
  const PointerAttributes all = attributes_of(runtime, pointer);
  require(data != nullptr && all.device_pointer != nullptr);
  const emu::Allocation& allocation = runtime.device.space().nearest(address_of(pointer));
  switch (attribute) {
    case type: return give(all.type);
    case device_pointer: return give(all.device_pointer);
    case host_pointer: give(all.host_pointer); return require(all.host_pointer != nullptr);
    case buffer_id: return give(static_cast<uint32_t>(block_at(runtime, pointer).number));
    case is_managed: return give(all.is_managed != 0);
    case device: return give(all.device);
    case start: return give(allocation.base);
    case size: return give(static_cast<uint32_t>(allocation.size));
    case is_mapped: return give(true);
    default: throw Refusal{attribute >= 1 && attribute <= 17 ? Status::not_supported : Status::invalid_value};
  }
}

/// Advice and prefetches change nothing where there is only one memory.
void check_hint(const Runtime& runtime, const void* pointer, size_t size, int device) {
  constexpr int host = -1;
  require(pointer != nullptr && size != 0);
  if (device != host) require_device(device);
  const Memory::Block* block = runtime.memory.find(pointer);
  require(block == nullptr || size <= block->base + block->size - address_of(pointer));
}

}  // namespace

HIP_EXPORT Status hipMalloc(void** pointer, size_t size) {
  return call([&](Runtime& runtime) { allocate(runtime, pointer, Kind::device, size); });
}

HIP_EXPORT Status hipExtMallocWithFlags(void** pointer, size_t size, unsigned flags) {
  constexpr unsigned signal_memory = 2;
  constexpr unsigned last_flag = 4;
  return call([&](Runtime& runtime) {
    require(flags <= last_flag && (flags != signal_memory || size == 8));
    allocate(runtime, pointer, flags == signal_memory ? Kind::pinned : Kind::device, size, flags);
  });
}

HIP_EXPORT Status hipMallocAsync(void** pointer, size_t size, Stream* stream) {
  return call([&](Runtime& runtime) {
    runtime.streams.get(stream);
    allocate(runtime, pointer, Kind::device, size);
  });
}

HIP_EXPORT Status hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return call([&](Runtime& runtime) { allocate_rows(runtime, pointer, pitch, {width, height, 1}); });
}

HIP_EXPORT Status hipMemAllocPitch(void** pointer, size_t* pitch, size_t width, size_t height, unsigned element) {
  return call([&](Runtime& runtime) {
    require(width != 0 && height != 0 && (element == 4 || element == 8 || element == 16));
    allocate_rows(runtime, pointer, pitch, {width, height, 1});
  });
}

HIP_EXPORT Status hipMalloc3D(PitchedPointer* memory, Extent extent) {
  return call([&](Runtime& runtime) {
    out(memory) = {.width = extent.width, .height = extent.height};
    allocate_rows(runtime, &memory->pointer, &memory->pitch, extent);
  });
}

// Reports name the call, so a synonym is a function of its own.

HIP_EXPORT Status hipHostMalloc(void** pointer, size_t size, unsigned flags) {
  return call([&](Runtime& runtime) { allocate_pinned(runtime, pointer, size, flags); });
}

HIP_EXPORT Status hipHostAlloc(void** pointer, size_t size, unsigned flags) {
  return call([&](Runtime& runtime) { allocate_pinned(runtime, pointer, size, flags); });
}

HIP_EXPORT Status hipExtHostAlloc(void** pointer, size_t size, unsigned flags) {
  return call([&](Runtime& runtime) { allocate_pinned(runtime, pointer, size, flags); });
}

HIP_EXPORT Status hipMallocHost(void** pointer, size_t size) {
  return call([&](Runtime& runtime) { allocate_pinned(runtime, pointer, size, 0); });
}

HIP_EXPORT Status hipMemAllocHost(void** pointer, size_t size) {
  return call([&](Runtime& runtime) { allocate_pinned(runtime, pointer, size, 0); });
}

HIP_EXPORT Status hipMallocManaged(void** pointer, size_t size, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(size != 0 && (flags == 1 || flags == 2));
    allocate(runtime, pointer, Kind::managed, size, flags);
  });
}

HIP_EXPORT Status hipFree(void* pointer) {
  return call([&](Runtime& runtime) { runtime.memory.free(pointer); });
}

HIP_EXPORT Status hipFreeAsync(void* pointer, Stream* stream) {
  return call([&](Runtime& runtime) {
    runtime.streams.get(stream);
    require(pointer != nullptr);
    runtime.memory.free(pointer);
  });
}

HIP_EXPORT Status hipHostFree(void* pointer) {
  return call([&](Runtime& runtime) { free_pinned(runtime, pointer); });
}

HIP_EXPORT Status hipFreeHost(void* pointer) {
  return call([&](Runtime& runtime) { free_pinned(runtime, pointer); });
}

HIP_EXPORT Status hipHostRegister(void* pointer, size_t size, unsigned flags) {
  return call([&](Runtime& runtime) { runtime.memory.add_registered(pointer, size, flags); });
}

HIP_EXPORT Status hipHostUnregister(void* pointer) {
  return call([&](Runtime& runtime) { runtime.memory.remove_registered(pointer); });
}

HIP_EXPORT Status hipHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(flags == 0 && block_at(runtime, pointer).kind != Kind::device);
    out(device_pointer) = pointer;
  });
}

HIP_EXPORT Status hipHostGetFlags(unsigned* flags, void* pointer) {
  return call([&](Runtime& runtime) {
    require(block_at(runtime, pointer).kind != Kind::device);
    out(flags) = block_at(runtime, pointer).flags;
  });
}

HIP_EXPORT Status hipMemGetInfo(size_t* free, size_t* total) {
  return call([&](Runtime& runtime) {
    if (free != nullptr) *free = emu::Properties::memory_bytes - runtime.memory.bytes_in_use();
    if (total != nullptr) *total = emu::Properties::memory_bytes;
  });
}

HIP_EXPORT Status hipMemPtrGetInfo(void* pointer, size_t* size) {
  return call([&](Runtime& runtime) { out(size) = pointer == nullptr ? 0 : block_at(runtime, pointer).size; });
}

HIP_EXPORT Status hipMemGetAddressRange(void** base, size_t* size, void* pointer) {
  return call([&](Runtime& runtime) {
    const Memory::Block& block = block_at(runtime, pointer, Status::not_found);
    if (base != nullptr) *base = pointer_to(block.base);
    if (size != nullptr) *size = block.size;
  });
}

HIP_EXPORT Status hipPointerGetAttributes(PointerAttributes* attributes, const void* pointer) {
  return call([&](Runtime& runtime) {
    require(attributes != nullptr && (pointer != nullptr || Runtime::abi() >= 7));
    *attributes = attributes_of(runtime, pointer);
  });
}

HIP_EXPORT Status hipPointerGetAttribute(void* data, int attribute, const void* pointer) {
  return call([&](Runtime& runtime) { get_attribute(runtime, data, attribute, pointer); });
}

HIP_EXPORT Status hipDrvPointerGetAttributes(unsigned count, const int* attributes, void** data, const void* pointer) {
  return call([&](Runtime& runtime) {
    require(count != 0 && attributes != nullptr && data != nullptr);
    for (unsigned index = 0; index < count; ++index) get_attribute(runtime, data[index], attributes[index], pointer);
  });
}

HIP_EXPORT Status hipMemAdvise(const void* pointer, size_t size, int advice, int device) {
  constexpr int last_without_device = 2;
  constexpr int first_of_amd = 100;
  return call([&](Runtime& runtime) {
    check_hint(runtime, pointer, size, advice <= last_without_device || advice >= first_of_amd ? 0 : device);
  });
}

HIP_EXPORT Status hipMemPrefetchAsync(const void* pointer, size_t size, int device, Stream* stream) {
  return call([&](Runtime& runtime) {
    check_hint(runtime, pointer, size, device);
    runtime.streams.get(stream);
  });
}

HIP_EXPORT Status hipStreamAttachMemAsync(Stream* stream, void* pointer, size_t size, unsigned flags) {
  return call([&](Runtime& runtime) {
    runtime.streams.get(stream);
    const Memory::Block& block = block_at(runtime, pointer);
    require(block.kind == Kind::managed && (size == 0 || size == block.size) &&
            (flags == 1 || flags == 2 || flags == 4));
  });
}

}  // namespace comber::hip

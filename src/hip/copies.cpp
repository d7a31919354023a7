// Copying and filling memory. Reports name the call, so none is an alias of another or calls it.
#include <algorithm>
#include <cstring>

#include "hip/runtime.h"

namespace comber::hip {
namespace {

/// Rows and slices of memory, from their first byte.
struct Box {
  const void* start;
  size_t pitch = 0;
  size_t rows = 0;  ///< In a slice.
};

bool is_empty(Extent extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

uint8_t* bytes_of(const Runtime& runtime, const Box& box, Extent extent) {
  size_t size = 0;
  require(!__builtin_mul_overflow(extent.depth - 1, box.rows, &size) &&
          !__builtin_add_overflow(size, extent.height - 1, &size) && !__builtin_mul_overflow(size, box.pitch, &size) &&
          !__builtin_add_overflow(size, extent.width, &size));
  return runtime.memory.bytes(box.start, size).data();
}

template <typename Visit>
void for_each_row(Extent extent, const Visit& visit) {
  for (size_t slice = 0; slice < extent.depth; ++slice) {
    for (size_t row = 0; row < extent.height; ++row)
      visit([&](const Box& box) { return (slice * box.rows + row) * box.pitch; });
  }
}

/// As in AMD's runtime, the addresses say where the memory is, whatever the kind does.
void copy(Runtime& runtime, const Box& to, const Box& from, Extent extent, CopyKind kind, Stream* stream) {
  runtime.streams.get(stream);
  require(kind <= CopyKind::by_address || kind == CopyKind::device_to_device_without_kernel, Status::invalid_direction);
  if (is_empty(extent)) return;
  uint8_t* destination = bytes_of(runtime, to, extent);
  const uint8_t* source = bytes_of(runtime, from, extent);
  for_each_row(extent,
               [&](auto offset) { std::memmove(destination + offset(to), source + offset(from), extent.width); });
  runtime.synchronise();
}

void copy(Runtime& runtime, const void* to, const void* from, size_t size, CopyKind kind, Stream* stream) {
  copy(runtime, {to}, {from}, {size, 1, 1}, kind, stream);
}

Box box_of(const Copy3D::Side& side, Extent extent) {
  const PitchedPointer& memory = side.memory;
  const Extent& at = side.position;
  require(memory.pointer != nullptr);
  require(memory.pitch >= extent.width, Status::invalid_pitch);
  require(at.width <= memory.pitch - extent.width && (extent.depth <= 1 || at.height + extent.height <= memory.height));
  return {pointer_to(address_of(memory.pointer) + (at.depth * memory.height + at.height) * memory.pitch + at.width),
          memory.pitch, memory.height};
}

/// An array as memory with rows. `at` counts bytes along a row.
Box box_in_array(const Runtime& runtime, const void* handle, Extent at, Extent extent) {
  const Array& array = runtime.textures.array(handle);
  const emu::Image::Size sizes = array.image.size_at(array.image.first_level);
  const auto fits = [](size_t start, size_t count, size_t size) { return count <= size && start <= size - count; };
  const size_t row = size_t{sizes[0]} * array.image.format.bytes();
  require(fits(at.width, extent.width, row) && fits(at.height, extent.height, sizes[1]) &&
              fits(at.depth, extent.depth, sizes[2]),
          Status::invalid_value, "it goes past the edge of the array");
  return box_of({nullptr, at, {array.data, row, row, sizes[1]}}, extent);
}

/// A run of bytes, which may go on into the next rows.
const void* inside_array(const Runtime& runtime, const void* handle, size_t x, size_t y) {
  return box_in_array(runtime, handle, {x, y, 0}, {0, 1, 1}).start;
}

/// Copies rows to an array, or from it.
void copy_array_rows(Runtime& runtime, bool to_array, const void* array, Extent at, Box other, Extent extent,
                     CopyKind kind, Stream* stream) {
  require(extent.width <= other.pitch, Status::invalid_pitch);
  const Box inside = box_in_array(runtime, array, at, extent);
  copy(runtime, to_array ? inside : other, to_array ? other : inside, extent, kind, stream);
}

const void* inside_symbol(Runtime& runtime, const void* symbol, size_t size, size_t offset) {
  const emu::Module::Variable variable = runtime.modules.variable(symbol);
  require(offset <= variable.size && size <= variable.size - offset, Status::invalid_value,
          "it goes past the end of the variable");
  return pointer_to(variable.address + offset);
}

void require_direction(CopyKind kind, CopyKind across) {
  require(kind == across || kind >= CopyKind::device_to_device, Status::invalid_direction);
}

template <typename T>
void fill(Runtime& runtime, const Box& box, T value, Extent extent, Stream* stream) {
  runtime.streams.get(stream);
  if (is_empty(extent)) return;
  require(runtime.memory.find(box.start) != nullptr || runtime.memory.is_on_device(box.start), Status::invalid_value,
          "the device cannot reach that memory");
  require(!__builtin_mul_overflow(extent.width, sizeof value, &extent.width));
  uint8_t* bytes = bytes_of(runtime, box, extent);
  for_each_row(extent, [&](auto offset) {
    for (size_t at = 0; at < extent.width; at += sizeof value)
      std::memcpy(bytes + offset(box) + at, &value, sizeof value);
  });
}

void copy_between_peers(Runtime& runtime, void* to, int to_device, const void* from, int from_device, size_t size,
                        Stream* stream) {
  require_device(to_device | from_device);
  copy(runtime, to, from, size, CopyKind::by_address, stream);
}

void copy_rows(Runtime& runtime, void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
               size_t height, CopyKind kind, Stream* stream) {
  require(width <= std::min(to_pitch, from_pitch), Status::invalid_pitch);
  copy(runtime, {to, to_pitch}, {from, from_pitch}, {width, height, 1}, kind, stream);
}

void copy_slices(Runtime& runtime, const Copy3D* given, Stream* stream) {
  // Where an array takes part, the width and a position in that array count texels.
  Extent extent = out(given).extent;
  const void* array = given->source.array != nullptr ? given->source.array : given->destination.array;
  const size_t texel = array == nullptr ? 1 : runtime.textures.array(array).image.format.bytes();
  if (array != nullptr) {
    require(extent.width <= most_texels);
    extent = {extent.width * texel, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)};
  }
  const auto box = [&](const Copy3D::Side& side) {
    if (side.array == nullptr) return box_of(side, extent);
    const Extent& at = side.position;
    require(side.memory.pointer == nullptr && at.width <= most_texels);
    return box_in_array(runtime, side.array, {at.width * texel, at.height, at.depth}, extent);
  };
  copy(runtime, box(given->destination), box(given->source), extent, given->kind, stream);
}

void copy_to_symbol(Runtime& runtime, const void* symbol, const void* from, size_t size, size_t offset, CopyKind kind,
                    Stream* stream) {
  require_direction(kind, CopyKind::host_to_device);
  copy(runtime, inside_symbol(runtime, symbol, size, offset), from, size, kind, stream);
}

void copy_from_symbol(Runtime& runtime, void* to, const void* symbol, size_t size, size_t offset, CopyKind kind,
                      Stream* stream) {
  require_direction(kind, CopyKind::device_to_host);
  copy(runtime, to, inside_symbol(runtime, symbol, size, offset), size, kind, stream);
}

void fill_slices(Runtime& runtime, PitchedPointer to, int value, Extent extent, Stream* stream) {
  require(extent.width <= to.pitch && (extent.depth <= 1 || extent.height <= to.height));
  fill(runtime, {to.pointer, to.pitch, to.height}, static_cast<uint8_t>(value), extent, stream);
}

/// The number that the stream waits for cannot change meanwhile, since no work runs in the background.
template <typename T>
void wait_for_value(Runtime& runtime, Stream* stream, const void* pointer, T value, unsigned test, T mask) {
  runtime.streams.get(stream);
  require(test < 4);
  T now = 0;
  std::memcpy(&now, runtime.memory.bytes(pointer, sizeof now).data(), sizeof now);
  now &= mask;
  const std::array holds{now >= value, now == value, (now & value) != 0, (~(now | value) & mask) != 0};
  if (!holds[test]) fail("the stream would have to wait, but here each call ends before the next begins");
}

}  // namespace

HIP_EXPORT Status hipMemcpyAsync(void* to, const void* from, size_t size, CopyKind kind, Stream* stream) {
  return submit([&](Runtime& runtime) { copy(runtime, to, from, size, kind, stream); });
}
HIP_PER_THREAD(hipMemcpyAsync);

HIP_EXPORT Status hipMemcpyWithStream(void* to, const void* from, size_t size, CopyKind kind, Stream* stream) {
  return submit([&](Runtime& runtime) { copy(runtime, to, from, size, kind, stream); });
}

HIP_EXPORT Status hipMemcpy(void* to, const void* from, size_t size, CopyKind kind) {
  return submit([&](Runtime& runtime) { copy(runtime, to, from, size, kind, nullptr); });
}
HIP_PER_THREAD(hipMemcpy);

HIP_EXPORT Status hipMemcpyDtoDAsync(void* to, const void* from, size_t size, Stream* stream) {
  return submit([&](Runtime& runtime) { copy(runtime, to, from, size, CopyKind::by_address, stream); });
}

HIP_EXPORT Status hipMemcpyDtoHAsync(void* to, const void* from, size_t size, Stream* stream) {
  return submit([&](Runtime& runtime) { copy(runtime, to, from, size, CopyKind::by_address, stream); });
}

HIP_EXPORT Status hipMemcpyHtoDAsync(void* to, const void* from, size_t size, Stream* stream) {
  return submit([&](Runtime& runtime) { copy(runtime, to, from, size, CopyKind::by_address, stream); });
}

HIP_EXPORT Status hipMemcpyDtoD(void* to, const void* from, size_t size) {
  return submit([&](Runtime& runtime) { copy(runtime, to, from, size, CopyKind::by_address, nullptr); });
}

HIP_EXPORT Status hipMemcpyDtoH(void* to, const void* from, size_t size) {
  return submit([&](Runtime& runtime) { copy(runtime, to, from, size, CopyKind::by_address, nullptr); });
}

HIP_EXPORT Status hipMemcpyHtoD(void* to, const void* from, size_t size) {
  return submit([&](Runtime& runtime) { copy(runtime, to, from, size, CopyKind::by_address, nullptr); });
}

HIP_EXPORT Status hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                     Stream* stream) {
  return submit([&](Runtime& runtime) { copy_between_peers(runtime, to, to_device, from, from_device, size, stream); });
}

HIP_EXPORT Status hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return submit(
      [&](Runtime& runtime) { copy_between_peers(runtime, to, to_device, from, from_device, size, nullptr); });
}

HIP_EXPORT Status hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                   size_t height, CopyKind kind, Stream* stream) {
  return submit(
      [&](Runtime& runtime) { copy_rows(runtime, to, to_pitch, from, from_pitch, width, height, kind, stream); });
}
HIP_PER_THREAD(hipMemcpy2DAsync);

HIP_EXPORT Status hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, CopyKind kind) {
  return submit(
      [&](Runtime& runtime) { copy_rows(runtime, to, to_pitch, from, from_pitch, width, height, kind, nullptr); });
}
HIP_PER_THREAD(hipMemcpy2D);

HIP_EXPORT Status hipMemcpy3DAsync(const Copy3D* given, Stream* stream) {
  return submit([&](Runtime& runtime) { copy_slices(runtime, given, stream); });
}
HIP_PER_THREAD(hipMemcpy3DAsync);

HIP_EXPORT Status hipMemcpy3D(const Copy3D* given) {
  return submit([&](Runtime& runtime) { copy_slices(runtime, given, nullptr); });
}
HIP_PER_THREAD(hipMemcpy3D);

HIP_EXPORT Status hipMemcpy2DToArrayAsync(const void* array, size_t x, size_t y, const void* from, size_t pitch,
                                          size_t width, size_t height, CopyKind kind, Stream* stream) {
  return submit([&](Runtime& runtime) {
    copy_array_rows(runtime, true, array, {x, y, 0}, {from, pitch}, {width, height, 1}, kind, stream);
  });
}
HIP_PER_THREAD(hipMemcpy2DToArrayAsync);

HIP_EXPORT Status hipMemcpy2DToArray(const void* array, size_t x, size_t y, const void* from, size_t pitch,
                                     size_t width, size_t height, CopyKind kind) {
  return submit([&](Runtime& runtime) {
    copy_array_rows(runtime, true, array, {x, y, 0}, {from, pitch}, {width, height, 1}, kind, nullptr);
  });
}
HIP_PER_THREAD(hipMemcpy2DToArray);

HIP_EXPORT Status hipMemcpy2DFromArrayAsync(void* to, size_t pitch, const void* array, size_t x, size_t y, size_t width,
                                            size_t height, CopyKind kind, Stream* stream) {
  return submit([&](Runtime& runtime) {
    copy_array_rows(runtime, false, array, {x, y, 0}, {to, pitch}, {width, height, 1}, kind, stream);
  });
}
HIP_PER_THREAD(hipMemcpy2DFromArrayAsync);

HIP_EXPORT Status hipMemcpy2DFromArray(void* to, size_t pitch, const void* array, size_t x, size_t y, size_t width,
                                       size_t height, CopyKind kind) {
  return submit([&](Runtime& runtime) {
    copy_array_rows(runtime, false, array, {x, y, 0}, {to, pitch}, {width, height, 1}, kind, nullptr);
  });
}
HIP_PER_THREAD(hipMemcpy2DFromArray);

HIP_EXPORT Status hipMemcpyToArray(const void* array, size_t x, size_t y, const void* from, size_t size,
                                   CopyKind kind) {
  return submit(
      [&](Runtime& runtime) { copy(runtime, inside_array(runtime, array, x, y), from, size, kind, nullptr); });
}

HIP_EXPORT Status hipMemcpyFromArray(void* to, const void* array, size_t x, size_t y, size_t size, CopyKind kind) {
  return submit([&](Runtime& runtime) { copy(runtime, to, inside_array(runtime, array, x, y), size, kind, nullptr); });
}
HIP_PER_THREAD(hipMemcpyFromArray);

HIP_EXPORT Status hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                         CopyKind kind, Stream* stream) {
  return submit([&](Runtime& runtime) { copy_to_symbol(runtime, symbol, from, size, offset, kind, stream); });
}
HIP_PER_THREAD(hipMemcpyToSymbolAsync);

HIP_EXPORT Status hipMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, CopyKind kind) {
  return submit([&](Runtime& runtime) { copy_to_symbol(runtime, symbol, from, size, offset, kind, nullptr); });
}
HIP_PER_THREAD(hipMemcpyToSymbol);

HIP_EXPORT Status hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, CopyKind kind,
                                           Stream* stream) {
  return submit([&](Runtime& runtime) { copy_from_symbol(runtime, to, symbol, size, offset, kind, stream); });
}
HIP_PER_THREAD(hipMemcpyFromSymbolAsync);

HIP_EXPORT Status hipMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, CopyKind kind) {
  return submit([&](Runtime& runtime) { copy_from_symbol(runtime, to, symbol, size, offset, kind, nullptr); });
}
HIP_PER_THREAD(hipMemcpyFromSymbol);

HIP_EXPORT Status hipMemsetAsync(void* to, int value, size_t size, Stream* stream) {
  return submit([&](Runtime& runtime) { fill(runtime, {to}, static_cast<uint8_t>(value), {size, 1, 1}, stream); });
}
HIP_PER_THREAD(hipMemsetAsync);

HIP_EXPORT Status hipMemset(void* to, int value, size_t size) {
  return submit([&](Runtime& runtime) { fill(runtime, {to}, static_cast<uint8_t>(value), {size, 1, 1}, nullptr); });
}
HIP_PER_THREAD(hipMemset);

HIP_EXPORT Status hipMemsetD8Async(void* to, uint8_t value, size_t count, Stream* stream) {
  return submit([&](Runtime& runtime) { fill(runtime, {to}, value, {count, 1, 1}, stream); });
}

HIP_EXPORT Status hipMemsetD16Async(void* to, uint16_t value, size_t count, Stream* stream) {
  return submit([&](Runtime& runtime) { fill(runtime, {to}, value, {count, 1, 1}, stream); });
}

HIP_EXPORT Status hipMemsetD32Async(void* to, int value, size_t count, Stream* stream) {
  return submit([&](Runtime& runtime) { fill(runtime, {to}, value, {count, 1, 1}, stream); });
}

HIP_EXPORT Status hipMemsetD8(void* to, uint8_t value, size_t count) {
  return submit([&](Runtime& runtime) { fill(runtime, {to}, value, {count, 1, 1}, nullptr); });
}
HIP_EXPORT Status hipMemsetD16(void* to, uint16_t value, size_t count) {
  return submit([&](Runtime& runtime) { fill(runtime, {to}, value, {count, 1, 1}, nullptr); });
}
HIP_EXPORT Status hipMemsetD32(void* to, int value, size_t count) {
  return submit([&](Runtime& runtime) { fill(runtime, {to}, value, {count, 1, 1}, nullptr); });
}

HIP_EXPORT Status hipMemset3DAsync(PitchedPointer to, int value, Extent extent, Stream* stream) {
  return submit([&](Runtime& runtime) { fill_slices(runtime, to, value, extent, stream); });
}
HIP_PER_THREAD(hipMemset3DAsync);

HIP_EXPORT Status hipMemset3D(PitchedPointer to, int value, Extent extent) {
  return submit([&](Runtime& runtime) { fill_slices(runtime, to, value, extent, nullptr); });
}
HIP_PER_THREAD(hipMemset3D);

HIP_EXPORT Status hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, Stream* stream) {
  return submit(
      [&](Runtime& runtime) { fill_slices(runtime, {to, pitch, width, height}, value, {width, height, 1}, stream); });
}
HIP_PER_THREAD(hipMemset2DAsync);

HIP_EXPORT Status hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return submit(
      [&](Runtime& runtime) { fill_slices(runtime, {to, pitch, width, height}, value, {width, height, 1}, nullptr); });
}
HIP_PER_THREAD(hipMemset2D);

HIP_EXPORT Status hipStreamWriteValue32(Stream* stream, void* to, uint32_t value, unsigned /*flags*/) {
  return submit([&](Runtime& runtime) { fill(runtime, {to}, value, {1, 1, 1}, stream); });
}

HIP_EXPORT Status hipStreamWriteValue64(Stream* stream, void* to, uint64_t value, unsigned /*flags*/) {
  return submit([&](Runtime& runtime) { fill(runtime, {to}, value, {1, 1, 1}, stream); });
}

HIP_EXPORT Status hipStreamWaitValue32(Stream* stream, void* pointer, uint32_t value, unsigned test, uint32_t mask) {
  return submit([&](Runtime& runtime) { wait_for_value(runtime, stream, pointer, value, test, mask); });
}

HIP_EXPORT Status hipStreamWaitValue64(Stream* stream, void* pointer, uint64_t value, unsigned test, uint64_t mask) {
  return submit([&](Runtime& runtime) { wait_for_value(runtime, stream, pointer, value, test, mask); });
}

}  // namespace comber::hip

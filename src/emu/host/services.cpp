#include "emu/host/services.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>

#include "emu/host/printf.h"
#include "emu/machine/memory.h"
#include "object/metadata.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

// A hostcall buffer, in 64-bit words: these fields, a signal, and the packets' headers and payloads. A stack holds a
// packet's index with a tag above it, and zero ends it.
enum Field : uint8_t { headers, payloads, doorbell, free_stack, ready_stack, index_mask };
constexpr size_t signal_start = 8;
constexpr size_t headers_start = 16;
enum HeaderField : uint8_t { next_packet, active_lanes, service_and_control, header_words };
constexpr size_t payload_words = size_t{64} * 8;
constexpr uint64_t waiting_bit = uint64_t{1} << 32;
constexpr uint32_t printf_service = 2;
constexpr uint32_t memory_service = 3;

constexpr size_t heap_state_bytes = 128 << 10;
constexpr uint64_t slab_alignment = 2 << 20;
constexpr uint64_t heap_limit = 1 << 30;
/// OpenCL's buffer starts with the bytes in use and its size.
constexpr uint32_t records_bytes = 1 << 20;
constexpr size_t records_start = 8;

void print(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

}  // namespace

uint64_t HostServices::hostcall_buffer(uint64_t waves) {
  const uint64_t packets = std::bit_ceil(waves + 1);
  const size_t payloads_start = headers_start + packets * header_words;
  const Allocation& buffer = space_.allocate("the hostcall buffer", 8 * (payloads_start + packets * payload_words),
                                             {AddressSpace::Lifetime::launch});
  const uint64_t address = buffer.base;
  hostcalls_ = {reinterpret_cast<uint64_t*>(buffer.bytes.data()), buffer.size / 8};
  hostcalls_[headers] = address + 8 * headers_start;
  hostcalls_[payloads] = address + 8 * payloads_start;
  hostcalls_[doorbell] = address + 8 * signal_start;
  hostcalls_[free_stack] = hostcalls_[index_mask] = packets - 1;
  for (uint64_t i = 1; i < packets; ++i) hostcalls_[headers_start + i * header_words + next_packet] = i - 1;
  return address;
}

uint64_t HostServices::heap() {
  if (heap_ == 0) heap_ = space_.allocate("the heap's state", heap_state_bytes, {}).base;
  return heap_;
}

uint64_t HostServices::grid_barrier(uint64_t groups, uint32_t group_lanes) {
  const struct {
    uint64_t barrier_of_all_grids = 0;
    uint32_t grid = 0;
    uint32_t grids = 1;
    uint64_t lanes_of_earlier_grids = 0;
    uint64_t lanes;
    uint64_t counters = 0;
    uint64_t groups;
  } state{.lanes = groups * group_lanes, .groups = groups};
  const Allocation& memory = space_.allocate("the grid's barrier", sizeof state, {AddressSpace::Lifetime::launch});
  std::memcpy(memory.bytes.data(), &state, sizeof state);
  return memory.base;
}

uint64_t HostServices::printf_buffer() {
  const Allocation& buffer = space_.allocate("the printf buffer", records_bytes, {AddressSpace::Lifetime::launch});
  records_ = buffer.bytes;
  std::memcpy(&records_[4], &records_bytes, 4);
  return buffer.base;
}

void HostServices::end_launch() {
  hostcalls_ = {};
  records_ = {};
  messages_.clear();
}

void HostServices::serve() {
  if (hostcalls_.empty() || hostcalls_[ready_stack] == 0) return;
  const size_t packets = (hostcalls_.size() - headers_start) / (header_words + payload_words);
  for (uint64_t top = std::exchange(hostcalls_[ready_stack], 0); top != 0;) {
    const size_t index = top & (packets - 1);
    const std::span<uint64_t> header = hostcalls_.subspan(headers_start + index * header_words, header_words);
    const std::span<uint64_t> payload = hostcalls_.last((packets - index) * payload_words);
    if ((header[service_and_control] & waiting_bit) == 0) fail("the kernel has damaged the hostcall buffer");
    const auto service = static_cast<uint32_t>(header[service_and_control]);
    for (uint64_t lanes = header[active_lanes]; lanes != 0; lanes &= lanes - 1) {
      const Slots slots = payload.subspan(size_t{8} * std::countr_zero(lanes)).first<8>();
      if (service == printf_service) {
        append_to_message(slots);
      } else if (service != memory_service) {
        fail("the emulator does not have hostcall service {}", service);
      } else if (slots[0] == 0) {
        slots[0] = allocate(slots[1]);
      } else if (const auto block = std::ranges::find(blocks_, slots[0], &Block::address); block != blocks_.end()) {
        block->is_free = true;
      }
    }
    header[service_and_control] &= ~waiting_bit;
    top = header[next_packet];
  }
}

/// The first slot has flags for the message's beginning and end, the number of slots that follow, and the message's id.
/// A message's first word chooses the stream.
void HostServices::append_to_message(Slots slots) {
  const bool begins = (slots[0] & 1) != 0;
  const bool ends = (slots[0] & 2) != 0;
  const uint64_t id = begins ? messages_.size() : slots[0] >> 8;
  if (begins) messages_.emplace_back();
  if (id >= messages_.size()) fail("the kernel continues a printf message that it has not begun");
  messages_[id].append(reinterpret_cast<const char*>(&slots[1]), 8 * (slots[0] >> 5 & 7));
  slots[0] = id << 8;
  if (!ends || messages_[id].empty()) return;
  const std::string message = std::exchange(messages_[id], {});
  const std::string text = format_hip_message(std::string_view(message).substr(8));
  print((message[0] & 1) != 0 ? stderr : stdout, text);
  slots[0] = text.size();
}

uint64_t HostServices::allocate(uint64_t size) {
  for (Block& block : blocks_) {
    if (block.size == size && std::exchange(block.is_free, false)) return block.address;
  }
  if (size > heap_limit - allocated_) return 0;
  allocated_ += size;
  const Allocation& block = space_.allocate("a block of the heap", size, {.alignment = slab_alignment});
  fill_with_junk(block.bytes, 0);
  blocks_.push_back({block.base, size, false});
  return blocks_.back().address;
}

void HostServices::print_records(std::string_view note) {
  const std::string_view buffer(reinterpret_cast<const char*>(records_.data()), records_.size());
  if (buffer.empty()) return;
  uint32_t used = 0;
  std::memcpy(&used, buffer.data(), sizeof used);
  print(stdout, format_opencl_records(buffer.substr(records_start, used), object::read_metadata(note).printf_formats));
  records_ = {};
}

}  // namespace comber::emu

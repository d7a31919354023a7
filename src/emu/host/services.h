#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emu/machine/address_space.h"

namespace comber::emu {

/// The host's side of printf, assert and malloc, as ROCm's device library expects it. Text goes to this process's
/// standard output or standard error.
class HostServices {
 public:
  explicit HostServices(AddressSpace& space) : space_(space) {}

  // Each gives the value of a hidden argument.
  /// `waves` is the most that run at once.
  uint64_t hostcall_buffer(uint64_t waves);
  uint64_t heap();
  /// What cooperative groups know about the grid, with the counters of its barrier.
  uint64_t grid_barrier(uint64_t groups, uint32_t group_lanes);
  uint64_t printf_buffer();

  /// Answers the hostcalls that are waiting.
  void serve();
  /// Prints and empties OpenCL's buffer. `note` is the code object's metadata.
  void print_records(std::string_view note);
  /// Lets go of the buffers of a launch. The heap stays.
  void end_launch();

 private:
  using Slots = std::span<uint64_t, 8>;
  struct Block {
    uint64_t address;
    uint64_t size;
    bool is_free;
  };

  void append_to_message(Slots slots);
  uint64_t allocate(uint64_t size);

  AddressSpace& space_;
  std::span<uint64_t> hostcalls_;
  std::span<uint8_t> records_;
  uint64_t heap_ = 0;
  std::vector<std::string> messages_;  ///< By their ids.
  std::vector<Block> blocks_;
  uint64_t allocated_ = 0;
};

}  // namespace comber::emu

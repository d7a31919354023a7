#pragma once

#include <cstdint>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace comber::emu {

/// A range of global memory.
struct Allocation {
  uint64_t base = 0;
  uint64_t size = 0;
  std::span<uint8_t> bytes;     ///< Empty once it is freed.
  uint64_t first_writable = 0;  ///< An offset.
  std::string name;             ///< For messages: what it is, and where it was made.
  std::string freed_by;         ///< Empty while it lives.
  bool is_shared = false;       ///< The host has it at the same address.
  std::unique_ptr<uint8_t, decltype(&std::free)> owned{nullptr, &std::free};

  [[nodiscard]] bool is_freed() const { return !freed_by.empty(); }
  [[nodiscard]] bool holds(uint64_t address) const { return address - base < size; }
};

/// Which addresses of a device hold memory. The first allocations lie far apart, each across a multiple of 4 GiB, so
/// that a carry lost from an address shows. An address that has been freed is not given out again.
class AddressSpace {
 public:
  enum class Lifetime : uint8_t { device, launch };
  struct Placement {
    Lifetime lifetime = Lifetime::device;
    bool writable = true;
    uint64_t alignment = 256;
  };
  static constexpr uint64_t largest_allocation = uint64_t{16} << 30;

  /// Zeroed memory. The result stays valid until it is freed, or its launch ends.
  Allocation& allocate(std::string name, uint64_t size, Placement placement);
  /// Gives the caller's bytes an address. They may overlap bytes that have another.
  Allocation& map(std::string name, std::span<uint8_t> bytes, Placement placement);
  /// Gives the caller's bytes this address. Fails if it is taken.
  Allocation& place(std::string name, uint64_t base, std::span<uint8_t> bytes);
  /// Makes the caller's bytes visible at the address that the host knows them by. Fails if some already are.
  Allocation& share(std::string name, std::span<uint8_t> bytes);
  /// Ends the allocation that starts at `base`. Later accesses are reported as uses after `freed_by`.
  void free(uint64_t base, std::string freed_by);
  /// Ends it without a trace, for memory that is still the host's.
  void forget(uint64_t base);
  void end_launch();

  /// The allocation that holds an address, or else the nearest; an empty one at address zero if none is near.
  [[nodiscard]] const Allocation& nearest(uint64_t address) const;

 private:
  /// Half of the addresses below those that the host usually has.
  struct Zone {
    uint64_t start;
    uint64_t count = 0;
    uint64_t packed_bytes = 0;

    uint64_t place(uint64_t size, uint64_t alignment);
  };
  static constexpr uint64_t zone_bytes = uint64_t{1} << 45;

  Allocation& insert(std::string name, uint64_t base, std::span<uint8_t> bytes);
  Allocation& starting_at(uint64_t base);

  std::map<uint64_t, Allocation> allocations_;  ///< By base.
  std::deque<uint64_t> freed_;                  ///< Oldest first.
  Zone lasting_{0};
  Zone of_launch_{zone_bytes};
  Allocation nothing_;
};

}  // namespace comber::emu

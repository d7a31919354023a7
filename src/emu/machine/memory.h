#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "emu/machine/address_space.h"

namespace comber::emu {

/// Flat addresses of LDS and of a lane's scratch. The low 58 bits are free, because gfx1250 keeps the lane there.
inline constexpr uint64_t shared_aperture = uint64_t{1} << 60;
inline constexpr uint64_t private_aperture = uint64_t{2} << 60;

/// Fills with values that are NaN at every float width and far out of range as an index.
void fill_with_junk(std::span<uint8_t> bytes, uint32_t seed);

/// How many of the `size` bytes at `offset` lie in an object of `limit` bytes; zero if a read of them is out of
/// bounds. Compilers widen aligned loads, so a read may run past the end up to the next multiple of its alignment.
unsigned readable_bytes(uint64_t offset, unsigned size, uint64_t limit);

/// Global memory, as one launch sees it.
class Memory {
 public:
  explicit Memory(const AddressSpace& space) : space_(space), latest_(&space.nearest(0)) {}

  /// The allocation that holds an address, or else the nearest.
  [[nodiscard]] const Allocation& region_at(uint64_t address) const {
    if (!latest_->holds(address)) latest_ = &space_.nearest(address);
    return *latest_;
  }
  /// Says why an access is not allowed. `who` names the lane and what it does.
  [[noreturn]] void refuse(std::string_view who, uint64_t address, unsigned size) const;
  [[nodiscard]] std::string describe_place(uint64_t address) const;

 private:
  const AddressSpace& space_;
  mutable const Allocation* latest_;
};

}  // namespace comber::emu

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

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

/// The accesses of one launch to global memory.
class Memory {
 public:
  explicit Memory(const AddressSpace& space) : space_(space), latest_(&space.nearest(0)) {}

  /// `lane` is for messages; a negative one means the whole wave.
  void read(uint64_t address, unsigned size, uint8_t* data, int lane);
  void write(uint64_t address, unsigned size, const uint8_t* data, int lane);
  [[nodiscard]] uint8_t* writable(uint64_t address, unsigned size, int lane);
  /// The scalar cache does not see vector stores, so this warns if the launch has written any of these bytes.
  void check_unwritten(uint64_t address, unsigned size);

  /// What the latest instruction did that is suspect but no fault.
  std::string warning;

 private:
  static constexpr uint64_t tiny_buffer = 128;
  static constexpr uint64_t smallest_allocation = 256;

  [[nodiscard]] const Allocation& region_at(uint64_t address) const;
  /// Fails, except just beyond a tiny buffer: conformance tests overrun those, and the smallest allocation hides it
  /// on a GPU. Then it warns, and gives the number of bytes that are in bounds.
  unsigned overrun(const char* verb, uint64_t address, unsigned size, int lane);
  [[nodiscard]] std::string describe(const char* verb, uint64_t address, unsigned size, int lane) const;

  const AddressSpace& space_;
  mutable const Allocation* latest_;
  std::unordered_map<const Allocation*, std::vector<bool>> written_;
};

}  // namespace comber::emu

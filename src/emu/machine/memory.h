#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

namespace comber::emu {

/// Flat addresses of LDS and of a lane's scratch. The low 58 bits are free, because gfx1250 keeps the lane there.
inline constexpr uint64_t shared_aperture = uint64_t{1} << 60;
inline constexpr uint64_t private_aperture = uint64_t{2} << 60;

/// Fills with values that are NaN at every float width and far out of range as an index.
void fill_with_junk(std::span<uint8_t> bytes, uint32_t seed);

/// How many of the `size` bytes at `offset` lie in an object of `limit` bytes; zero if a read of them is out of
/// bounds. Compilers widen aligned loads, so a read may run past the end up to the next multiple of its alignment.
unsigned readable_bytes(uint64_t offset, unsigned size, uint64_t limit);

/// Global memory: regions far apart, with nothing between them. Each one lies across a multiple of 4 GiB, so that a
/// carry lost from an address shows.
class Memory {
 public:
  /// Makes the caller's bytes visible to the kernel, and returns their address.
  uint64_t map(std::string name, std::span<uint8_t> bytes, bool writable, uint64_t alignment = 256);
  /// Zeroed bytes that live as long as the memory.
  std::span<uint8_t> allocate(size_t size) { return owned_.emplace_back(size); }
  /// Narrows what the kernel may write of the region at `address` to the bytes from there on.
  void protect_below(uint64_t address);

  /// `lane` is for messages; a negative one means the whole wave.
  void read(uint64_t address, unsigned size, uint8_t* data, int lane);
  void write(uint64_t address, unsigned size, const uint8_t* data, int lane);
  [[nodiscard]] uint8_t* writable(uint64_t address, unsigned size, int lane);
  /// The scalar cache does not see vector stores, so this warns if the launch has written any of these bytes.
  void check_unwritten(uint64_t address, unsigned size);
  /// The caches are made coherent between dispatches.
  void forget_writes() {
    for (Region& region : regions_) region.written.clear();
  }

  /// What the latest instruction did that is suspect but no fault.
  std::string warning;

 private:
  struct Region {
    uint64_t base = 0;
    std::span<uint8_t> bytes;
    uint64_t first_writable = 0;  ///< An offset.
    std::string name;
    std::vector<bool> written;  ///< Empty until the first store.
  };
  static constexpr unsigned slot_shift = 35;
  static constexpr uint64_t tiny_buffer = 128;
  static constexpr uint64_t smallest_allocation = 256;

  [[nodiscard]] const Region& region_at(uint64_t address) const;
  /// Fails, except just beyond a tiny buffer: conformance tests overrun those, and the smallest allocation hides it
  /// on a GPU. Then it warns, and gives the number of bytes that are in bounds.
  unsigned overrun(const char* verb, uint64_t address, unsigned size, int lane);
  [[nodiscard]] std::string describe(const char* verb, uint64_t address, unsigned size, int lane) const;

  std::vector<Region> regions_{1};  ///< The first is empty, and stands for all unmapped addresses.
  std::deque<std::vector<uint8_t>> owned_;
};

}  // namespace comber::emu

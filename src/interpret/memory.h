#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "interpret/column.h"
#include "program/memory_access.h"

namespace comber::interpret {

/// What is known of one byte.
struct Mark {
  uint32_t activation = 0;       ///< The Frame::activation that last named an object for it.
  uint32_t named : 28 = 0;       ///< That MemoryAccess::object.
  bool changed_as_named : 1 {};  ///< It was written under that name.
  bool written : 1 {};
  bool poison : 1 {};  ///< Outside the stack, only a record that the store froze its bits.
  bool undef : 1 {};
};

/// A buffer, a variable, a stack slot, or a workgroup's whole LDS.
struct Object {
  std::string name;
  Space space = Space::global;  ///< Global, LDS, GDS or scratch.
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t id = 0;
  bool writable = true;
  bool is_service = false;  ///< Stands for a part of the runtime that the interpreter lacks.
  Lanes alive = ~Lanes{0};
  std::vector<uint8_t> bytes;  ///< In scratch, each lane's follow those of the lane before.
  std::vector<Mark> marks;     ///< Beside `bytes`.

  /// Fills the object with junk.
  void allocate(unsigned copies = 1);
  void make_undefined(Lanes lanes);
  void put(uint64_t offset, uint64_t value, unsigned count);
};

/// The upper dwords of flat addresses.
inline constexpr uint32_t lds_aperture = 0x1000'0000;
inline constexpr uint32_t scratch_aperture = 0x2000'0000;

/// The space that a flat address is in. Some chips put the lane's number in a scratch address.
constexpr Space space_of_flat(uint64_t address) {
  if (address >> 32 == lds_aperture) return Space::lds;
  return address >> 58 == scratch_aperture >> 26 ? Space::scratch : Space::global;
}

/// Objects lie far apart, each across a multiple of 4 GiB, so that a lost carry leaves them.
class GlobalMemory {
 public:
  Object& add(std::string name, uint64_t size, uint32_t alignment = 256);
  /// The object that an address is in or near; null if there is none.
  Object* near(uint64_t address);
  [[nodiscard]] uint32_t new_id() { return ++last_id_; }

  /// No object is at or above this address.
  static constexpr uint64_t end = uint64_t{1} << 47;

 private:
  std::deque<Object> objects_;
  uint32_t last_id_ = 0;
};

/// The slots and dynamic allocations of one wave, with gaps between them.
class Stack {
 public:
  explicit Stack(unsigned wave_size) : wave_size_(wave_size) {}

  Object& push(std::string name, uint32_t size, uint32_t alignment, uint32_t id, Lanes lanes);
  /// An address above every object.
  [[nodiscard]] uint32_t top() const;
  /// Ends the objects from `address` on, in these lanes.
  void release(uint32_t address, Lanes lanes);
  /// Gives back the room of the objects from `address` on.
  void pop(uint32_t address);
  /// The last object that starts at or below an address; null if there is none.
  Object* near(uint64_t address);

 private:
  unsigned wave_size_;
  std::deque<Object> objects_;
};

}  // namespace comber::interpret

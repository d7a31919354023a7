#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "emu/coherence/watch.h"
#include "emu/machine/wave.h"

namespace comber::emu {

/// Where one lane's data lies.
struct Location {
  enum class Space : uint8_t { global, scratch, lds, gds };

  uint64_t address;  ///< In scratch, from the start of the lane's own.
  Space space;
  uint8_t dwords_in_range = 15;  ///< A bit each. Outside a buffer's range, loads give zero and stores are dropped.
};

/// One instruction's way to memory. Each access is checked against the bounds, and against what other waves have done.
class Accessor {
 public:
  /// Bytes of an address space that lie together on the host.
  struct Window {
    uint64_t base = 0;
    std::span<uint8_t> bytes;
    uint64_t first_writable = 0;
    Watch* watch = nullptr;  ///< Null where no other wave can write.
  };

  Accessor(Wave& owner, const Step& instruction)
      : wave(owner),
        step(instruction),
        global_(wave, step, Event::Kind::global_access),
        lds_(wave, step, Event::Kind::lds_access) {}

  // For a scalar load, `lane` is the number of the dword.
  void read(const Location& at, unsigned size, uint8_t* data, unsigned lane);
  void write(const Location& at, unsigned size, const uint8_t* data, unsigned lane);
  /// Does an atomic, and gives the old value.
  uint64_t update(const Location& at, unsigned size, AtomicOp op, uint64_t first, uint64_t second, unsigned lane);
  /// The one that holds a location, or else the nearest.
  Window window(const Location& at, unsigned lane);

  [[nodiscard]] Events events() const { return {global_.time(), lds_.time()}; }

  Wave& wave;
  const Step& step;
  bool has_one_address = false;  ///< To be set before the first access.

 private:
  [[noreturn]] void refuse(const char* verb, const Location& at, unsigned size, unsigned lane);

  Watch global_;
  Watch lds_;
};

}  // namespace comber::emu

#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace comber::emu {

struct Step;
struct Wave;

/// A workgroup's LDS, which remembers who touched each byte last.
///
/// Touching bytes that a transfer or another wave's store may still be writing is a fault. Two waves that touch a
/// byte with no barrier between them race; that is a warning, because atomic loads and stores look like plain ones.
class Lds {
 public:
  /// `transfer_in` and `transfer_out` bypass the queue that keeps a wave's other LDS operations in order.
  enum class Access : uint8_t { read, write, atomic, transfer_in, transfer_out };

  void reset(uint32_t size, unsigned waves, uint32_t seed);

  /// Starts one instruction's accesses, and returns their time.
  uint32_t begin(const Wave& wave, const Step& step, Access access);
  void read(uint32_t address, unsigned size, uint8_t* data, unsigned lane);
  void write(uint32_t address, unsigned size, const uint8_t* data, unsigned lane);
  /// The bytes that an atomic changes.
  uint8_t* modify(uint32_t address, unsigned size, unsigned lane);

  /// What a wave has done so far comes before whatever follows the barrier's release.
  void arrive(const Wave& wave);
  void release();

 private:
  struct Stamp {
    uint32_t time = 0;
    uint32_t step : 24 = 0;
    uint32_t wave : 5 = 0;
    uint32_t access : 3 = 0;
  };
  struct Cell {
    Stamp write;
    std::array<Stamp, 2> reads;  ///< The latest, and the latest by another wave.
  };
  struct Progress {
    uint32_t time = 0;
    std::vector<uint32_t> unfinished;
  };

  void check_bounds(const char* verb, uint32_t address, unsigned size, unsigned lane) const;
  [[nodiscard]] bool is_concurrent(Stamp earlier) const;
  void check(Stamp earlier, uint32_t address, unsigned lane);
  void note_write(uint32_t address, unsigned lane);

  std::vector<uint8_t> bytes_;
  std::vector<Cell> cells_;
  std::vector<Progress> arrived_;
  std::vector<Progress> released_;
  const Wave* wave_ = nullptr;
  Stamp now_;
  std::array<uint32_t, 4> accepted_{};  ///< Times that the current instruction was already checked against.
  bool tracking_ = false;
};

}  // namespace comber::emu

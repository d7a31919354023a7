#pragma once

#include <cstdint>

namespace comber {

enum class SchedDirection : uint8_t { automatic, top_down, bottom_up, bidirectional };
/// `standard` fuses where instructions carry `contract`; `fast` fuses everywhere.
enum class FpContract : uint8_t { off, standard, fast };

/// The settings that passes read.
struct PassOptions {
  uint8_t level = 3;
  FpContract fp_contract = FpContract::standard;
  SchedDirection sched_direction = SchedDirection::automatic;
  bool verify = false;
  uint16_t stress_vgprs = 0;  ///< Shrinks the register file for tests, as far as the code allows; zero leaves it.
  uint16_t stress_sgprs = 0;
  uint32_t max_scratch = ~uint32_t{0};  ///< Compilation ends as soon as a lane needs more bytes than this.
};

}  // namespace comber

#include "emu/timing/bank_conflicts.h"

#include <algorithm>

#include "support/bits.h"

namespace comber::emu {

void count_bank_cycles(Wave& wave, const Step& step, const Locations& locations) {
  constexpr unsigned most_banks = 64;
  const unsigned banks = wave.target.processor->lds_bytes > 65536 ? most_banks : 32;
  const unsigned dwords = divide_up<unsigned>(step.memory.bytes, 4);
  const unsigned turn = std::min(banks / std::bit_ceil(dwords), wave.lane_count);
  for (unsigned first = 0; first < wave.lane_count; first += turn) {
    std::array<uint32_t, most_banks> wanted{};
    size_t count = 0;
    for (const unsigned lane : EachLane{wave.exec() & low_mask(turn) << first}) {
      for (unsigned dword = 0; dword < dwords; ++dword) wanted[count++] = locations[lane].address / 4 + dword;
    }
    if (count == 0) continue;
    std::sort(wanted.begin(), wanted.begin() + count);
    if (step.memory.kind != MemoryOp::Kind::atomic)
      count = std::unique(wanted.begin(), wanted.begin() + count) - wanted.begin();
    std::array<uint8_t, most_banks> load{};
    uint8_t cycles = 0;
    for (size_t index = 0; index < count; ++index) cycles = std::max(cycles, ++load[wanted[index] % banks]);
    wave.lds_cycles += cycles;
    wave.lds_conflicts += cycles - 1;
  }
}

}  // namespace comber::emu

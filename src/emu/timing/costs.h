#pragma once

#include <cstdint>
#include <optional>

#include "emu/machine/counters.h"
#include "emu/ops/waits.h"

namespace comber::emu {

/// Cycles from a memory instruction's issue to its result.
struct Latencies {
  uint32_t scalar;
  uint32_t lds;
  uint32_t vector;
};
/// As if every access hit in the first-level cache, and as if every one went to memory.
inline constexpr Latencies low_latencies{32, 64, 128};
inline constexpr Latencies high_latencies{256, 64, 800};

/// Each SIMD has the first four; all the SIMDs of a compute unit share the last two.
enum class Pipe : uint8_t { scalar, vector, trans, matrix, lds, memory, none };

/// What an instruction takes, in cycles.
struct Cost {
  Pipe pipe = Pipe::none;
  uint32_t issue = 0;    ///< Until its wave can issue again.
  uint32_t busy = 0;     ///< Until its pipe takes another instruction.
  uint32_t latency = 0;  ///< Until its result can be used.
  uint32_t if_taken = 0;
  std::optional<Counter> counter;
  WaitLimits waits;
  bool arrives = false;  ///< At the workgroup's barrier.
  bool awaits = false;
};

Cost cost_of(const isa::Target& target, const Step& step, const Latencies& latencies);

}  // namespace comber::emu

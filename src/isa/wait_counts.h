#pragma once

#include <array>
#include <cstdint>

#include "isa/instruction.h"
#include "isa/target.h"

namespace comber::isa {

/// `vm` is also loadcnt, `vs` storecnt and `lgkm` dscnt. The later ones exist only with split counters.
enum class Counter : uint8_t { vm, vs, exp, lgkm, km, sample, bvh, x, async, tensor };
inline constexpr unsigned counter_count = 10;

/// For each counter, how many operations may still be unfinished.
struct WaitCounts {
  static constexpr uint8_t no_wait = 0xff;

  std::array<uint8_t, counter_count> counts{no_wait, no_wait, no_wait, no_wait, no_wait,
                                            no_wait, no_wait, no_wait, no_wait, no_wait};

  uint8_t& operator[](Counter counter) { return counts[static_cast<unsigned>(counter)]; }
  uint8_t operator[](Counter counter) const { return counts[static_cast<unsigned>(counter)]; }
  bool operator==(const WaitCounts&) const = default;
};

/// The largest count that a wait can name, which means no wait. Zero if the chip lacks the counter.
unsigned counter_maximum(const Target& target, Counter counter);
/// The instruction that waits for this counter: s_waitcnt, s_waitcnt_vscnt or one of s_wait_*cnt.
Opcode wait_opcode(const Target& target, Counter counter);
/// Whether the opcode waits for counters: s_waitcnt, s_waitcnt_*cnt, s_wait_*cnt or s_wait_idle.
bool is_counter_wait(Opcode opcode);
/// The immediate with which `opcode` waits for those of `counts` that it can name.
uint16_t pack_wait(const Target& target, Opcode opcode, const WaitCounts& counts);
/// What `opcode` waits for with this immediate. A count at its maximum is `no_wait`.
WaitCounts unpack_wait(const Target& target, Opcode opcode, uint16_t immediate);

/// The fields of s_waitcnt_depctr, which later chips call s_wait_alu.
enum class Dependency : uint8_t { hold_cnt, sa_sdst, va_vdst, va_sdst, va_ssrc, va_vcc, vm_vsrc };
inline constexpr unsigned dependency_count = 7;

/// The immediate of s_waitcnt_depctr that waits for nothing.
inline constexpr uint16_t no_dependency_wait = 0xff9f;
/// The largest count of a field, which means no wait.
unsigned dependency_maximum(Dependency dependency);
unsigned dependency_wait(uint16_t immediate, Dependency dependency);
uint16_t with_dependency_wait(uint16_t immediate, Dependency dependency, unsigned count);

}  // namespace comber::isa

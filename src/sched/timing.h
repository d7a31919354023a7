#pragma once

#include <cstdint>

#include "mir/function.h"
#include "support/flags.h"

namespace comber::sched {

/// The classes of instruction that the masks of sched.barrier and sched.group.barrier tell apart.
enum class Kind : uint8_t { none, salu, valu, trans, matrix, smem, vmem_load, vmem_store, lds_load, lds_store };
inline constexpr unsigned kind_count = 10;

/// Whether a mask of sched.barrier or sched.group.barrier names the kind.
bool mask_names(uint32_t mask, Kind kind);

/// What the scheduler expects of an instruction. Time counts the slots in which one wave could issue.
struct Cost {
  Kind kind = Kind::none;
  uint8_t issue = 0;
  uint8_t matrix_pipe = 0;   ///< For how long no other matrix instruction can start.
  bool reads_early = false;  ///< It cannot take a vector source from the forwarding paths.
  uint16_t latency = 0;

  [[nodiscard]] bool is_load() const { return kind == Kind::smem || kind == Kind::vmem_load || kind == Kind::lds_load; }
};

/// Estimates only: no result depends on them. Wait states appear as latencies, so that useful work fills them.
class Timing {
 public:
  struct Column {
    uint16_t valu;
    uint16_t trans;
    uint16_t packed;
    uint16_t dot;
    uint16_t salu;
    uint16_t valu_to_early_reader;
    uint16_t valu_to_scalar;
    uint16_t valu_to_descriptor;
    uint16_t smem;
    uint16_t lds;
    uint16_t vmem;
    uint16_t slots_per_pass;
    uint16_t after_matrix;
  };

  explicit Timing(const isa::Target& target);

  [[nodiscard]] Cost cost_of(const mir::Function& function, const mir::Inst& inst) const;
  /// From the producer's issue to the consumer's.
  [[nodiscard]] unsigned latency(const Cost& producer, const Cost& consumer, bool scalar, bool accumulator) const;
  [[nodiscard]] unsigned longest_load() const { return column_.vmem; }
  [[nodiscard]] unsigned shortest_load() const { return column_.lds; }

 private:
  const isa::Target& target_;
  const Column& column_;
};

}  // namespace comber::sched

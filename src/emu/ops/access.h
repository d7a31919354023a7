#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "emu/machine/wave.h"

// What the memory instructions share, once each format has worked out its addresses.
namespace comber::emu {

/// Where one lane's data lies.
struct Location {
  enum class Space : uint8_t { global, scratch, lds, gds };

  uint64_t address;  ///< In scratch, from the start of the lane's own.
  Space space;
  uint8_t dwords_in_range = 15;  ///< A bit each. Outside a buffer's range, loads give zero and stores are dropped.
};
using Locations = std::array<Location, max_lanes>;

/// Loads, stores or changes each lane's data. Values start `dword` registers into the result or the data operand.
void access_memory(Wave& wave, const Step& step, const Locations& locations, uint64_t lanes,
                   std::span<const isa::Operand> data, unsigned dword = 0);

/// Reads the kind of extension and the half register from a name such as `sbyte_d16_hi` or `u16_d16`.
MemoryOp parse_data_type(std::string_view name, MemoryOp::Kind kind, unsigned bytes);

/// Rearranges the result of a transposing load.
void transpose_result(Wave& wave, const Step& step);

/// What an atomic leaves in memory. Floats round to nearest and keep their denormals.
uint64_t apply_atomic(AtomicOp op, unsigned bytes, uint64_t old, uint64_t first, uint64_t second);

void locate_in_buffer(const Wave& wave, const Step& step, const MemoryOp& op, Locations& locations);

/// The handler of the buffer instructions that have `format` in their names.
void run_typed_access(Wave& wave, const Step& step);

}  // namespace comber::emu

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "emu/ops/accessor.h"

// What the memory instructions share, once each format has worked out its addresses.
namespace comber::emu {

using Locations = std::array<Location, max_lanes>;

/// Loads, stores or changes each lane's data. Values start `dword` registers into the result or the data operand.
void access_memory(Accessor& memory, const Locations& locations, uint64_t lanes, std::span<const isa::Operand> data,
                   unsigned dword = 0);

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

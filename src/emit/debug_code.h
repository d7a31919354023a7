#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "mir/function.h"

// What a debugger needs to know of one function's finished code. `ends` has, for each instruction in order, the byte
// offset at which it ends.
namespace comber::emit {

/// Bytes from a function's start.
struct CodeRange {
  uint32_t begin;
  uint32_t end;
};

struct VariablePlace {
  VariableHome home;
  std::vector<isa::Reg> registers;  ///< Of a value: its dwords, which are all there in `ranges`.
  std::vector<CodeRange> ranges;
};

/// Method  Forward data flow: a register holds a value from its definition until anything may overwrite it.
std::vector<VariablePlace> place_variables(const mir::Function& function, std::span<const uint32_t> ends);

/// An SGPR, or a lane of a VGPR.
struct ScalarPlace {
  isa::Reg reg = 0;
  uint8_t lane = 0;
  bool is_known = false;

  bool operator==(const ScalarPlace&) const = default;
};

/// Where, from `offset` on, a callable function has what it will hand back to its caller.
struct FrameRow {
  enum Part : uint8_t { stack_pointer, frame_pointer, return_low, return_high };
  uint32_t offset = 0;
  std::array<ScalarPlace, 4> places;
};

/// Method  From the return, follows the copies and spills of those four back to the entry.
std::vector<FrameRow> trace_frame(const mir::Function& function, std::span<const uint32_t> ends);

}  // namespace comber::emit

#pragma once

#include <cstdint>

// After selection, a VariableHome of a value stands for one dword, whose number is in `check`. Its `where` says which
// result first holds that dword. Later passes rewrite operands in place or make new ones, so it stays right or is lost.
namespace comber::mir {

/// A dword of an entry of Function::operands.
constexpr uint64_t in_result(uint32_t operand, uint32_t dword) { return operand | uint64_t{dword} << 32; }

/// With this bit, `where` is a register on entry.
inline constexpr uint64_t on_entry = uint64_t{1} << 63;

}  // namespace comber::mir

#pragma once

#include <cstdint>

/// The values of MemoryAccess::object that mean the same in every function.
namespace comber::ir::object {

inline constexpr uint32_t unknown = 0;
/// Writable global variables, and whatever a kernel's arguments without `noalias` point to.
inline constexpr uint32_t device_memory = 1;
inline constexpr uint32_t dynamic_lds = 2;
/// Kernel arguments and the dispatch packet.
inline constexpr uint32_t launch_data = 3;
/// From here on come variables, slots and `noalias` arguments.
inline constexpr uint32_t first_numbered = 4;

}  // namespace comber::ir::object

#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "emu/machine/step.h"

namespace comber::emu {

class Program;

/// What the code after a load does with its result. An atomic load may have the same bits as a plain one.
struct LoadRole {
  bool polls = false;               ///< It is repeated at one address until a branch on its result leaves the loop.
  bool is_tested = false;           ///< A branch soon depends on it.
  bool seeds_compare_swap = false;  ///< It is the first guess of a compare-and-swap, so an old value does no harm.
};

/// Looks a bounded way ahead of a load, the first time that it is part of a conflict.
class LoadRoles {
 public:
  enum class Use : uint8_t { none, unknown, read };

  explicit LoadRoles(Program& program) : program_(program) {}

  const LoadRole& of(const Step& load);
  /// Whether some path reads this dword of the result. Compilers widen loads.
  Use use_of(const Step& load, unsigned dword);

 private:
  Program& program_;
  std::unordered_map<const Step*, LoadRole> roles_;
  std::unordered_map<uint64_t, Use> uses_;  ///< By step and dword.
};

}  // namespace comber::emu

#pragma once

#include <optional>

#include "hipcc/hipcc.h"
#include "hipcc/words.h"

namespace comber::hipcc {

/// The wrapper's command line, taken apart.
struct CommandLine {
  Words clang;  ///< The program, and the arguments that make it do the same.
  bool verify = false;
  bool statistics = false;
  std::optional<bool> skips_llvm_optimiser;  ///< If the user has said.
};

CommandLine translate(Manner manner, std::span<const std::string> arguments);

}  // namespace comber::hipcc

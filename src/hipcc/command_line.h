#pragma once

#include "hipcc/hipcc.h"
#include "hipcc/words.h"

namespace comber::hipcc {

/// The wrapper's command line, taken apart.
struct CommandLine {
  Words clang;  ///< The program, and the arguments that make it do the same.
  bool verify = false;
  bool statistics = false;
  bool skips_llvm_optimiser = false;
};

CommandLine translate(Manner manner, std::span<const std::string> arguments);

}  // namespace comber::hipcc

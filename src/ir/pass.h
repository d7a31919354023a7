#pragma once

#include <cstdint>

#include "program/options.h"
#include "program/program.h"

namespace comber::isa {
struct Target;
}

namespace comber::ir {

struct Function;
struct Module;

/// What a pass may know beyond its function.
struct PassContext {
  const isa::Target& target;
  const PassOptions& options;
  const Program& program;
};

struct Pass {
  const char* name;
  void (*run)(Function&, const PassContext&);
  uint8_t least_level = 0;           ///< The lowest -O level that runs it.
  bool required = least_level == 0;  ///< The code may be wrong without it, so it cannot be skipped.
};

/// An optional pass that sees all functions at once, and may renumber them.
struct ModulePass {
  const char* name;
  void (*run)(Module&, const isa::Target&, const PassOptions&);
  uint8_t least_level;
};

}  // namespace comber::ir

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "emu/emulator.h"
#include "ir/function.h"
#include "isa/target.h"

/// Runs the mid-level IR as docs/internals/semantics.md defines it, to find the pass that breaks a program.
namespace comber::interpret {

/// A module as one pass left it. What the pass did not change is shared with the stage before.
struct Stage {
  std::string pass;
  isa::Target target;
  bool knows_divergence = false;  ///< `uniformity` has run.
  std::shared_ptr<const Program> program;
  std::vector<std::shared_ptr<const ir::Function>> functions;
};

/// One message for each buffer of the launch that does not hold what it should.
using Comparison = std::function<std::vector<std::string>()>;

class Stages {
 public:
  /// Takes a copy of the module, which must be valid IR.
  void add(std::string_view pass, const ir::Module& module, const isa::Target& target, bool knows_divergence);

  /// Runs the launch at each stage that changed a function which it enters, and leaves its buffers as they were.
  ///
  /// Fails, naming the first pass at fault, if a stage has undefined behaviour, states something untrue of a value or
  /// an access, gives results that `compare` rejects, or leaves poison in a buffer where the first stage left none.
  /// Also fails, with "cannot interpret", at anything whose meaning the interpreter does not know.
  /// `step_limit` bounds the wave-instructions of one workgroup.
  void check(const emu::Launch& launch, const Comparison& compare, uint64_t step_limit) const;

 private:
  std::vector<Stage> stages_;
};

}  // namespace comber::interpret

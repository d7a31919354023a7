#pragma once

#include <string_view>
#include <vector>

#include "driver/compile.h"
#include "driver/pipeline.h"
#include "ir/function.h"
#include "mir/function.h"
#include "support/thread_pool.h"

namespace comber::driver {

/// What a file's name says that it holds: `ir`, `mir`, or `import` for LLVM IR.
StepKind kind_of_input(std::string_view name);

/// An input that has been read. Machine functions point into it, so it never moves.
struct Source {
  Source(std::string_view input, std::string_view name, const Options& options, bool keep_names = false);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  ThreadPool pool;  ///< The threads that read it, and go on to compile it.
  isa::Target target;
  ir::Module module;                             ///< For machine IR text, only the program.
  std::vector<mir::Function> machine_functions;  ///< Only for machine IR text; beside Program::functions.
  std::vector<Diagnostic> warnings;
  std::vector<std::string> missing_functions;   ///< Sorted.
  std::vector<std::vector<std::string>> names;  ///< With `keep_names`: by function and value, the name in LLVM IR.
};

}  // namespace comber::driver

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "program/options.h"
#include "support/error.h"

/// The compiler from memory to memory. It is safe to call from several threads at once.
namespace comber::driver {

enum class FileType : uint8_t { assembly, object, code_object };

/// Switches for those who work on the compiler. The input may be the text of either IR: a name ending in `.ir` or
/// `.mir`. Where the pipeline stops before `emit`, the output is such text too.
struct Inspection {
  std::vector<std::string> run_passes;  ///< Only these, in this order.
  std::string start_after;
  std::string stop_after;
  std::vector<std::string> skipped_passes;
  std::vector<std::string> print_after;
  bool print_after_all = false;
  bool time_passes = false;
  std::string reader;  ///< `llvm` or `own` forces one reader of `.ll` text.
};

struct Options {
  std::string cpu;         ///< A chip or a target id. If empty, the module must name one.
  std::string attributes;  ///< As for -mattr.
  std::string triple;
  FileType file_type = FileType::code_object;
  bool keep_assembly = false;  ///< Also give the assembly of a binary output.
  bool whole_program = false;  ///< No other object will be linked with the output, as is always so for a code object.
  bool line_tables = true;
  uint32_t preloaded_arguments = 0;  ///< This many first arguments of each kernel count as `inreg`.
  uint32_t code_object_version = 0;  ///< Zero keeps the module's.
  uint32_t threads = 1;              ///< Zero is one per core. The output does not depend on it.
  bool exits_soon = false;           ///< The process ends after this module, so memory need not be freed.
  PassOptions passes;
  Inspection inspection;
};

/// A kernel's needs include its callees'; its counts of instructions do not.
struct KernelStatistics {
  std::string name;
  uint32_t vgprs = 0;
  uint32_t agprs = 0;
  uint32_t sgprs = 0;
  uint32_t lds_bytes = 0;
  uint32_t scratch_bytes = 0;  ///< Per lane.
  bool dynamic_stack = false;
  uint32_t spilled_vgprs = 0;
  uint32_t spilled_sgprs = 0;
  uint32_t waves = 0;      ///< Per SIMD, without dynamic LDS.
  const char* limit = "";  ///< What bounds `waves`: "chip", "vgprs", "waves-per-eu", "sgprs" or "lds".
  uint32_t code_bytes = 0;
  uint32_t instructions = 0;
  uint32_t waits = 0;
  uint32_t nops = 0;
};

struct Result {
  std::string output;
  std::string assembly;  ///< With Options::keep_assembly.
  std::string target;    ///< The target id.
  std::vector<Diagnostic> warnings;
  std::vector<KernelStatistics> kernels;
};

/// Compiles LLVM IR, as text or bitcode; `name` is for messages. Throws Error, naming the file and the function.
/// What Options::inspection asks to see is appended to `log`, also when the compilation then fails.
Result compile(std::string_view input, std::string_view name, const Options& options, std::string* log = nullptr);

/// The mid-level IR of a module, with `DIVERGENT:` before each divergent value and branch.
std::string show_uniformity(std::string_view input, std::string_view name, const Options& options);

/// The names of the passes, in order.
std::vector<std::string_view> pass_names();

}  // namespace comber::driver

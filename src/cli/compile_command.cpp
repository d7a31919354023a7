#include <unistd.h>

#include "cli/command.h"
#include "cli/compile_flags.h"
#include "cli/heap.h"
#include "driver/statistics.h"
#include "object/source_places.h"
#include "support/file.h"

namespace comber::cli {
namespace {

class CompileCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.operand("IN", input_, "LLVM IR, as .ll or .bc; - is standard input");
    arguments.option("o,output", output_, "OUT", "Default: standard output");
    arguments.choice("filetype", file_type_, {"asm", "obj", "hsaco"}, "Default: from OUT's extension, else asm");
    arguments.option("save-assembly", assembly_, "FILE", "Also write the assembly of a binary output");
    arguments.optional_choice("stats", statistics_, {"table", "json"},
                              "Print each kernel's registers, occupancy and size");
    arguments.option("kernel", kernel_, "TEXT", "With --stats: only the kernels whose names contain this");
    flags_.declare(arguments);
    arguments.list("run-pass", inspection_.run_passes, "PASS,...", "Run only these passes; IN may be .ir or .mir text");
    arguments.option("start-after", inspection_.start_after, "PASS", "Resume the pipeline on .ir or .mir text");
    arguments.option("stop-after", inspection_.stop_after, "PASS", "Write the IR as it is after this pass");
    arguments.list("print-after", inspection_.print_after, "PASS,...", "Print the IR to standard error");
    arguments.flag("print-after-all", inspection_.print_after_all, "Print it after every pass");
    arguments.flag("time-passes", inspection_.time_passes, "Print the time of each pass to standard error");
  }

  Status run() override {
    require_different_files(input_, output_);
    const driver::Options options = this->options();
    if (options.file_type != driver::FileType::assembly && output_ == "-" && ::isatty(STDOUT_FILENO) != 0) {
      throw UsageError{"the output is binary; name a file with -o"};
    }
    if (!kernel_.empty() && statistics_.empty()) throw UsageError{"--kernel chooses the rows of --stats"};
    driver::Result result = compile(options);
    std::erase_if(result.kernels, [&](const auto& kernel) { return !object::name_contains(kernel.name, kernel_); });
    if (!kernel_.empty() && result.kernels.empty()) fail("no kernel's name contains '{}'", kernel_);
    for (const Diagnostic& warning : result.warnings) report(warning);
    write_file(output_, result.output);
    if (options.keep_assembly) write_file(assembly_, result.assembly);
    if (!statistics_.empty()) {
      const std::string text =
          statistics_ == "json" ? driver::statistics_json(result) : driver::statistics_table(result.kernels);
      std::fputs(text.c_str(), output_ == "-" ? stderr : stdout);
    }
    return Status::success;
  }

 private:
  [[nodiscard]] driver::Options options() const {
    driver::Options options = flags_.options();
    options.file_type = file_type_of(file_type_, output_, driver::FileType::assembly);
    options.exits_soon = true;
    options.keep_assembly = !assembly_.empty();
    if (options.keep_assembly && (options.file_type == driver::FileType::assembly || !inspection_.stop_after.empty() ||
                                  !inspection_.run_passes.empty())) {
      throw UsageError{"--save-assembly needs a binary output"};
    }
    driver::Inspection inspection = inspection_;
    inspection.skipped_passes = options.inspection.skipped_passes;
    inspection.reader = options.inspection.reader;
    for (const std::string& name : inspection.run_passes) require_pass(name);
    for (const std::string& name : inspection.print_after) require_pass(name);
    if (!inspection.start_after.empty()) require_pass(inspection.start_after);
    if (!inspection.stop_after.empty()) require_pass(inspection.stop_after);
    options.inspection = std::move(inspection);
    return options;
  }

  [[nodiscard]] driver::Result compile(const driver::Options& options) const {
    struct PrintedLog {
      ~PrintedLog() { std::fwrite(text.data(), 1, text.size(), stderr); }
      std::string text;
    } log;
    fit_heap_to_input(input_);
    const std::string input = read_file(input_);
    return driver::compile(input, display_name(input_), options, &log.text);
  }

  std::string input_;
  std::string output_ = "-";
  std::string assembly_;
  std::string file_type_;
  std::string statistics_;
  std::string kernel_;
  CompileFlags flags_;
  driver::Inspection inspection_;
};

}  // namespace

std::unique_ptr<Command> make_compile_command() { return std::make_unique<CompileCommand>(); }

}  // namespace comber::cli

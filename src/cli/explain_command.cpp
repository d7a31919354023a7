#include "cli/command.h"
#include "cli/compile_flags.h"
#include "explain/report.h"
#include "object/code_object.h"
#include "support/file.h"

namespace comber::cli {
namespace {

class ExplainCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.operand("IN", input_, "LLVM IR; or anybody's assembly (.s, .amdgcn) or code object");
    arguments.option("o,output", output_, "OUT", "The HTML page; default: standard output");
    arguments.option("dynamic-lds", dynamic_lds_, "BYTES", "LDS that the launch adds, as Triton's do");
    arguments.option("kernel", kernel_, "TEXT", "Only the kernels and functions whose names contain this");
    flags_.declare(arguments);
  }

  Status run() override {
    require_different_files(input_, output_);
    driver::Options options = flags_.options();
    options.file_type = driver::FileType::assembly;
    std::string code = read_file(input_);
    explain::Options study{{.cpu = options.cpu, .attributes = options.attributes}, dynamic_lds_, kernel_};
    const bool is_assembly = file_type_of("", input_, driver::FileType::object) == driver::FileType::assembly;
    if (!is_assembly && !object::is_elf(code)) {
      driver::Result result = driver::compile(code, display_name(input_), options);
      for (const Diagnostic& warning : result.warnings) report(warning);
      code = std::move(result.output);
      study.assembly.cpu = result.target;
    }
    write_file(output_, explain::write_page(
                            about_file(input_, [&] { return explain::study(code, display_name(input_), study); })));
    return Status::success;
  }

 private:
  std::string input_;
  std::string output_ = "-";
  std::string kernel_;
  uint32_t dynamic_lds_ = 0;
  CompileFlags flags_;
};

}  // namespace

std::unique_ptr<Command> make_explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace comber::cli

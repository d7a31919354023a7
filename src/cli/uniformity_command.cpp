#include "cli/command.h"
#include "cli/compile_flags.h"
#include "support/file.h"

namespace comber::cli {
namespace {

class UniformityCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.operand("IN", input_, "LLVM IR, as .ll or .bc; - is standard input");
    arguments.option("o,output", output_, "OUT", "Default: standard output");
    flags_.declare(arguments);
  }

  Status run() override {
    require_different_files(input_, output_);
    const driver::Options options = flags_.options();
    write_file(output_, driver::show_uniformity(read_file(input_), display_name(input_), options));
    return Status::success;
  }

 private:
  std::string input_;
  std::string output_ = "-";
  CompileFlags flags_;
};

}  // namespace

std::unique_ptr<Command> make_uniformity_command() { return std::make_unique<UniformityCommand>(); }

}  // namespace comber::cli

#include <unistd.h>

#include "abi/abi.h"
#include "cli/assembler_flags.h"
#include "cli/command.h"
#include "support/file.h"

namespace comber::cli {
namespace {

class AsCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.operand("IN", input_, "Assembly in LLVM's syntax; - is standard input");
    arguments.option("o,output", output_, "OUT", "The file to write");
    arguments.choice("filetype", file_type_, {"obj", "hsaco"}, "Default: hsaco if OUT ends in .hsaco or .co, else obj");
    flags_.declare(arguments);
  }

  Status run() override {
    require_different_files(input_, output_);
    const assembler::Options options = flags_.options();
    if (output_.empty() || (output_ == "-" && ::isatty(STDOUT_FILENO) != 0))
      throw UsageError{"name the output with -o"};
    const bool linked = file_type_of(file_type_, output_, driver::FileType::object) == driver::FileType::code_object;
    assembler::Assembled result = assembler::assemble(read_file(input_), display_name(input_), options);
    for (const Diagnostic& warning : result.warnings) report(warning);
    if (const Runtime runtime = abi::runtime_of(flags_.target.triple, "-mtriple"); runtime != Runtime::hsa) {
      result.object.version = 0;
      result.object.driver_os = abi::abi_of(runtime).elf_os;
    }
    write_file(output_, about_file(input_, [&] {
                 return linked ? object::write_linked(std::move(result.object))
                               : object::write_relocatable(result.object);
               }));
    return Status::success;
  }

 private:
  std::string input_;
  std::string output_;
  std::string file_type_;
  AssemblerFlags flags_;
};

}  // namespace

std::unique_ptr<Command> make_as_command() { return std::make_unique<AsCommand>(); }

}  // namespace comber::cli

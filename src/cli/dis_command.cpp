#include "assembler/disassembler.h"
#include "cli/command.h"
#include "cli/compile_flags.h"
#include "support/file.h"

namespace comber::cli {
namespace {

class DisCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.operand("IN", input_, "A code object or an object file; - is standard input");
    arguments.option("o,output", output_, "OUT", "Default: standard output");
    arguments.flag("show-encoding", show_encoding_, "Give each instruction's address and dwords in a comment");
    flags_.declare(arguments);
  }

  Status run() override {
    require_different_files(input_, output_);
    const isa::Target wanted = flags_.target();
    const std::string bytes = read_file(input_);
    write_file(output_, about_file(input_, [&] {
                 object::CodeObject code = object::read_code_object(bytes);
                 if (wanted.processor != nullptr && wanted.processor != code.target.processor) {
                   fail("the file is for {}, but -mcpu is {}", code.target.id(), wanted.id());
                 }
                 // Only a descriptor records the wave size.
                 if (wanted.processor != nullptr && code.kernels.empty()) code.target.wave_size = wanted.wave_size;
                 return assembler::disassemble(code, show_encoding_);
               }));
    return Status::success;
  }

 private:
  std::string input_;
  std::string output_ = "-";
  bool show_encoding_ = false;
  TargetFlags flags_;
};

}  // namespace

std::unique_ptr<Command> make_dis_command() { return std::make_unique<DisCommand>(); }

}  // namespace comber::cli

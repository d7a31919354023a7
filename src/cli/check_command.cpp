#include "cli/assembler_flags.h"
#include "cli/command.h"
#include "driver/checking.h"
#include "support/file.h"

namespace comber::cli {
namespace {

class CheckCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.operands("FILE", inputs_, "Assembly text, an object file or a code object; - is standard input");
    arguments.flag("json", json_, "Print one JSON report per file to standard output");
    arguments.flag("pedantic", options_.pedantic, "Also list waits that are stronger than needed");
    arguments.flag("llc-22", options_.as_llc22, "Leave out the rules that the code of llc 22 may break");
    flags_.declare(arguments);
  }

  Status run() override {
    const assembler::Options assembly = flags_.options();
    bool failed = false;
    for (const std::string& input : inputs_) {
      driver::CheckedFile checked;
      try {
        checked = about_file(
            input, [&] { return driver::check_file(read_file(input), display_name(input), assembly, options_); });
      } catch (const Error& error) {
        // A library often holds code for one chip that is not supported, which must not hide the others.
        report(error.diagnostic);
        failed = true;
        continue;
      }
      failed = failed || checked.report.has_errors();
      json_ ? write_file("-", checked.json()) : print(checked);
    }
    return failed ? Status::failure : Status::success;
  }

 private:
  static void print(const driver::CheckedFile& checked) {
    for (const Diagnostic& diagnostic : checked.diagnostics()) report(diagnostic);
    const check::Report& result = checked.report;
    write_file("-", fmt::format("{}: {} findings in {} instructions of {} functions\n", checked.name,
                                result.findings.size(), result.instructions, result.functions));
  }

  std::vector<std::string> inputs_;
  bool json_ = false;
  check::Options options_;
  AssemblerFlags flags_;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace comber::cli

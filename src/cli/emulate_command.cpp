#include <algorithm>
#include <cstring>
#include <filesystem>

#include "cli/command.h"
#include "cli/compile_flags.h"
#include "cli/rtc_command.h"
#include "emu/emulator.h"
#include "emu/host/journal.h"
#include "hipcc/installation.h"
#include "hipcc/process.h"
#include "support/file.h"

namespace comber::cli {
namespace {

namespace journal = emu::journal;

std::string counted(size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

class EmulateCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.operands("COMMAND", command_, "After `--`, the program and its arguments");
    arguments.option("mcpu", target_.cpu, "CHIP", "The chip to emulate, such as gfx942 or gfx90a:xnack-");
    arguments.flag("fail-on-warning", fails_on_warning_, "Fail if there are warnings");
    arguments.option("step-limit", step_limit_, "N",
                     fmt::format("Stop a kernel after N instructions in which no wave ends (default {})", step_limit_));
    arguments.flag("q,quiet", quiet_, "Print no summary if nothing was found");
  }

  Status run() override {
    const isa::Target chip = target_.target();
    if (chip.processor == nullptr) throw UsageError{"name the chip to emulate with -mcpu"};
    const hipcc::Workshop workshop;
    const hipcc::Ending ending = workshop.attend(command_, prepare(workshop, chip));
    const std::string events = read_file(workshop.path("journal"));
    const auto count = [&](journal::Event event) -> size_t {
      return std::ranges::count(events, static_cast<char>(event));
    };
    const size_t errors = count(journal::Event::error);
    size_t warnings = count(journal::Event::warning);
    if (ending.signal != 0) {
      report({.file = "comber",
              .message = fmt::format("'{}' was ended by signal {} ({})", command_[0], ending.signal,
                                     ::strsignal(ending.signal))});
    } else if (ending.status == 0 && count(journal::Event::start) == 0) {
      ++warnings;
      report(
          {.severity = Severity::warning,
           .file = "comber",
           .message =
               "nothing was emulated: the program did not call HIP, or it loads the runtime by its path or an RPATH"});
    }
    if (!quiet_ || errors + warnings != 0) {
      fmt::print(stderr, "comber: emulated {} on {}: {}, {}\n",
                 counted(count(journal::Event::launch), "launch", "launches"), chip.id(),
                 counted(errors, "error", "errors"), counted(warnings, "warning", "warnings"));
    }
    if (errors != 0 || (fails_on_warning_ && warnings != 0)) return Status::failure;
    return static_cast<Status>(ending.signal != 0 ? 128 + ending.signal : ending.status);
  }

 private:
  /// Gives the stand-in the names of the real library, and returns the program's environment variables.
  [[nodiscard]] hipcc::Words prepare(const hipcc::Workshop& workshop, const isa::Target& chip) const {
    const std::string folder = std::filesystem::absolute(workshop.path(""));
    hipcc::Words variables = offer_rtc(workshop);
    const std::string stand_in = hipcc::private_file("libcomber_hip.so");
    for (const char* suffix : {"", ".5", ".6", ".7"})
      std::filesystem::create_symlink(stand_in, fmt::format("{}libamdhip64.so{}", folder, suffix));
    write_file(workshop.path("journal"), "");
    variables.insert(variables.end(), {fmt::format("{}={}", journal::chip_variable, chip.id()),
                                       fmt::format("{}={}", journal::step_limit_variable, step_limit_),
                                       fmt::format("{}={}journal", journal::path_variable, folder)});
    return variables;
  }

  std::vector<std::string> command_;
  TargetFlags target_;
  uint64_t step_limit_ = emu::Options{}.step_limit;
  bool fails_on_warning_ = false;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_emulate_command() { return std::make_unique<EmulateCommand>(); }

}  // namespace comber::cli

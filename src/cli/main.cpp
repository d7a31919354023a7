#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

#include <csignal>
#include "cli/affinity.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "cli/heap.h"
#include "cli/llc.h"
#include "cli/trial.h"
#include "driver/version.h"
#include "hipcc/hipcc.h"
#include "support/float_environment.h"
#include "support/process_hooks.h"

namespace comber::cli {
namespace {

void print_overview(std::FILE* stream) {
  fmt::print(stream,
             "Comber compiles LLVM IR for AMD GPUs, checks their assembly, and emulates them.\n\n"
             "Usage: comber COMMAND [OPTIONS]\n\nCommands:\n");
  for (const CommandEntry& entry : commands()) fmt::print(stream, "  {:12}{}\n", entry.name, entry.summary);
  fmt::print(stream,
             "\n`comber COMMAND --help` gives options and examples; `comber --version` gives the version.\n"
             "Flags take one dash or two. The exit status is 1 for refused input, a failed launch or a finding,\n"
             "and 2 for a wrong command line.\n");
}

Status run_command(const CommandEntry& entry, std::span<const std::string> words) {
  const std::string program = fmt::format("comber {}", entry.name);
  const std::unique_ptr<Command> command = entry.make();
  try {
    Arguments arguments(program, entry.summary, entry.examples);
    command->declare(arguments);
    return arguments.parse(words) ? command->run() : Status::success;
  } catch (const UsageError& error) {
    report({.file = program, .message = error.message});
    fmt::print(stderr, "See `{} --help`.\n", program);
    return Status::usage;
  }
}

bool is_flag(std::string_view word, std::string_view name) {
  return word.substr(std::min(word.find_first_not_of('-'), word.size())) == name;
}

Status dispatch(std::vector<std::string> words) {
  if (words.empty()) {
    print_overview(stderr);
    return Status::usage;
  }
  if (is_flag(words[0], "version")) {
    fmt::print("comber {}\n", driver::version());
    return Status::success;
  }
  if (is_flag(words[0], "help") || words[0] == "-h") {
    if (words.size() == 1) {
      print_overview(stdout);
      return Status::success;
    }
    words = {words[1], "--help"};
  }
  const auto entry = std::ranges::find(commands(), words[0], &CommandEntry::name);
  if (entry != commands().end()) return run_command(*entry, std::span(words).subspan(1));
  report({.file = "comber", .message = fmt::format("unknown command '{}'; see `comber --help`", words[0])});
  return Status::usage;
}

Status run_program(std::span<char*> words) {
  prepare_heap();
  process_hooks = {.survives = survives, .leave_core = leave_core};
  const DefaultFloatEnvironment environment;
  std::signal(SIGXFSZ, SIG_IGN);  // A write past the limit on file size then fails like any other.
  try {
    const std::vector<std::string> arguments(words.begin() + 1, words.end());
    if (const auto manner = hipcc::manner_of(words[0]))
      return hipcc::run(*manner, arguments, report) ? Status::success : Status::failure;
    const bool as_llc = std::string_view(words[0]).ends_with("llc");
    const Status status = as_llc ? run_as_llc(arguments) : dispatch(arguments);
    if (std::fflush(stdout) != 0) fail("cannot write to standard output: {}", std::strerror(errno));
    return status;
  } catch (const Error& error) {
    report(error.diagnostic);
  } catch (const std::bad_alloc&) {
    report({.file = "comber", .message = "out of memory"});
  } catch (const std::exception& error) {
    report({.file = "comber", .message = error.what()});
  }
  return Status::failure;
}

}  // namespace
}  // namespace comber::cli

int main(int count, char** words) { return static_cast<int>(comber::cli::run_program({words, words + count})); }

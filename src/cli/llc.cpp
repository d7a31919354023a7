#include "cli/llc.h"

#include <unistd.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "cli/compile_flags.h"
#include "driver/version.h"
#include "support/file.h"

namespace comber::cli {
namespace {

/// What a flag of llc means to Comber.
enum class Meaning : uint8_t {
  shared,    ///< `comber compile` has it too.
  own,       ///< Handled here.
  harmless,  ///< The output is already what it asks for, or differs only in comments and layout.
  tuning,    ///< It chooses among right outputs, or only permits something.
};

struct KnownFlag {
  std::string_view name;  ///< A final `*` stands for any ending.
  Meaning meaning;
  bool takes_value = false;
};

constexpr KnownFlag known_flags[] = {
    {"mcpu", Meaning::shared, true},
    {"mtriple", Meaning::shared, true},
    {"fp-contract", Meaning::shared, true},
    {"amdhsa-code-object-version", Meaning::shared, true},
    {"O0", Meaning::shared},
    {"O1", Meaning::shared},
    {"O2", Meaning::shared},
    {"O3", Meaning::shared},
    {"O", Meaning::shared, true},
    {"o", Meaning::own, true},
    {"filetype", Meaning::own, true},
    {"march", Meaning::own, true},
    {"mattr", Meaning::own, true},
    {"x", Meaning::own, true},
    {"verify-machineinstrs", Meaning::own},
    {"time-passes", Meaning::own},
    {"relocation-model", Meaning::harmless, true},
    {"code-model", Meaning::harmless, true},
    {"asm-verbose", Meaning::harmless},
    {"function-sections", Meaning::harmless},
    {"data-sections", Meaning::harmless},
    {"addrsig", Meaning::harmless},
    {"disable-verify", Meaning::harmless},
    {"disable-simplify-libcalls", Meaning::harmless},
    {"frame-pointer", Meaning::tuning, true},
    {"regalloc", Meaning::tuning, true},
    {"sgpr-regalloc", Meaning::tuning, true},
    {"vgpr-regalloc", Meaning::tuning, true},
    {"misched", Meaning::tuning, true},
    {"pre-RA-sched", Meaning::tuning, true},
    {"misched-*", Meaning::tuning},
    {"enable-misched", Meaning::tuning},
    {"enable-post-misched", Meaning::tuning},
    {"post-RA-scheduler", Meaning::tuning},
    {"global-isel*", Meaning::tuning},
    {"fast-isel*", Meaning::tuning},
    {"greedy-*", Meaning::tuning},
    {"unroll-*", Meaning::tuning},
    {"inline-threshold", Meaning::tuning, true},
    {"align-*", Meaning::tuning},
    {"structurizecfg-*", Meaning::tuning},
    {"sink-insts-to-avoid-spills", Meaning::tuning},
    {"enable-ipra", Meaning::tuning},
    {"enable-tail-merge", Meaning::tuning},
    {"enable-new-pm", Meaning::tuning},
    {"enable-unsafe-fp-math", Meaning::tuning},
    {"enable-no-infs-fp-math", Meaning::tuning},
    {"enable-no-nans-fp-math", Meaning::tuning},
    {"enable-no-signed-zeros-fp-math", Meaning::tuning},
    {"enable-no-trapping-fp-math", Meaning::tuning},
    {"disable-lsr", Meaning::tuning},
    {"disable-cgp*", Meaning::tuning},
    {"disable-machine-*", Meaning::tuning},
    {"disable-post-ra", Meaning::tuning},
    {"disable-branch-fold", Meaning::tuning},
    {"disable-block-placement", Meaning::tuning},
    {"disable-tail-*", Meaning::tuning},
    {"disable-promote-alloca-*", Meaning::tuning},
    {"pass-remarks*", Meaning::tuning},
    {"stats", Meaning::tuning},
    {"show-mc-encoding", Meaning::tuning},
    {"amdgpu-sched*", Meaning::tuning},
    {"amdgpu-disable-*", Meaning::tuning},
    {"amdgpu-promote-alloca-*", Meaning::tuning},
    {"amdgpu-unroll-*", Meaning::tuning},
    {"amdgpu-inline-*", Meaning::tuning},
    {"amdgpu-early-*", Meaning::tuning},
    {"amdgpu-function-calls", Meaning::tuning},
    {"amdgpu-load-store-vectorizer", Meaning::tuning},
    {"amdgpu-scalarize-global-loads", Meaning::tuning},
    {"amdgpu-sdwa-peephole", Meaning::tuning},
    {"amdgpu-dpp-combine", Meaning::tuning},
    {"amdgpu-atomic-optimizer-strategy", Meaning::tuning, true},
    {"amdgpu-use-amdgpu-trackers", Meaning::tuning},
    {"amdgpu-mfma-vgpr-form", Meaning::tuning},
    {"amdgpu-spill-*", Meaning::tuning},
    {"amdgpu-enable-delay-alu", Meaning::tuning},
    {"amdgpu-enable-vopd", Meaning::tuning},
    {"amdgpu-kernarg-preload*", Meaning::tuning},
    {"amdgpu-set-wave-priority", Meaning::tuning},
};

const KnownFlag* find_flag(std::string_view name) {
  const KnownFlag* found = std::ranges::find_if(known_flags, [&](const KnownFlag& flag) {
    return flag.name.ends_with('*') ? name.starts_with(flag.name.substr(0, flag.name.size() - 1)) : name == flag.name;
  });
  return found == std::end(known_flags) ? nullptr : found;
}

std::vector<std::string> with_response_files(std::span<const std::string> words) {
  std::vector<std::string> result;
  for (const std::string& word : words) {
    if (!word.starts_with('@')) {
      result.push_back(word);
      continue;
    }
    std::istringstream file(read_file(word.substr(1)));
    for (std::string item; file >> std::quoted(item);) result.push_back(item);
  }
  return result;
}

constexpr std::string_view help =
    "Comber with llc's command line, defaults and output names.\n\n"
    "Usage: comber-llc [-mcpu=CHIP] [-mattr=LIST] [-mtriple=TRIPLE] [-O0..-O3] [-fp-contract=off|on|fast]\n"
    "                  [-filetype=asm|obj|null] [-amdhsa-code-object-version=5|6] [-o OUT] [IN]\n\n"
    "IN defaults to standard input, the level to -O2, and OUT to IN with .s or .o for its extension.\n"
    "llc's tuning flags get a warning. Any other flag might change the meaning, so it is an error.\n\n"
    "Example:\n  comber-llc -mcpu=gfx942 -O3 -filetype=obj kernel.bc\n";

class Llc {
 public:
  void read(std::span<const std::string> words) {
    for (size_t index = 0; index < words.size(); ++index) {
      const std::string& word = words[index];
      if (word.size() < 2 || word[0] != '-') {
        if (!input_.empty()) throw UsageError{fmt::format("there are two inputs, '{}' and '{}'", input_, word)};
        input_ = word;
        continue;
      }
      const size_t start = word[1] == '-' ? 2 : 1;
      const size_t equals = word.find('=');
      const std::string name = word.substr(start, equals - start);
      const KnownFlag* flag = find_flag(name);
      if (flag == nullptr)
        throw UsageError{fmt::format("'{}' is not supported, and might change the program's meaning", word)};
      const bool separate = flag->takes_value && equals == std::string::npos;
      if (separate && ++index == words.size()) throw UsageError{fmt::format("'{}' needs a value", word)};
      take(*flag, name, separate ? words[index] : equals == std::string::npos ? "" : word.substr(equals + 1));
    }
  }

  void compile() {
    CompileFlags flags;
    Arguments arguments("comber-llc", "", "");
    flags.declare(arguments);
    arguments.parse(shared_);
    flags.target.attributes = attributes_;
    driver::Options options = flags.options();
    options.file_type = file_type_of(file_type_, "", driver::FileType::object);
    options.inspection.time_passes = time_passes_;
    options.exits_soon = true;
    const std::string input = input_.empty() ? "-" : input_;
    const std::string output = output_.empty() ? default_output(input) : output_;
    if (file_type_ == "obj" && output == "-" && ::isatty(STDOUT_FILENO) != 0)
      throw UsageError{"the output is binary; name a file with -o"};
    if (file_type_ != "null") require_different_files(input, output);

    std::string log;
    const driver::Result result = driver::compile(read_file(input), display_name(input), options, &log);
    std::fputs(log.c_str(), stderr);
    for (const Diagnostic& warning : result.warnings) report(warning);
    if (file_type_ != "null") write_file(output, result.output);
  }

 private:
  void take(const KnownFlag& flag, const std::string& name, const std::string& value) {
    const auto require = [&](std::initializer_list<std::string_view> allowed) {
      if (std::ranges::find(allowed, value) == allowed.end())
        throw UsageError{fmt::format("'-{}={}' is not supported", name, value)};
    };
    if (flag.meaning == Meaning::shared)
      shared_.push_back(flag.takes_value ? fmt::format("-{}={}", name, value) : "-" + name);
    if (flag.meaning == Meaning::tuning) {
      report({.severity = Severity::warning,
              .file = "comber-llc",
              .message = fmt::format("the tuning flag '-{}' is ignored", name)});
    }
    if (flag.meaning != Meaning::own) return;
    if (name == "o") output_ = value;
    if (name == "mattr") attributes_ += (attributes_.empty() || value.empty() ? "" : ",") + value;
    if (name == "march") require({"amdgcn"});
    if (name == "x") require({"ir"});
    if (name == "filetype") require({"asm", "obj", "null"});
    if (name == "filetype") file_type_ = value;
    if (name == "time-passes") time_passes_ = true;
    if (name == "verify-machineinstrs" && value != "0" && value != "false") shared_.emplace_back("-verify");
  }

  [[nodiscard]] std::string default_output(const std::string& input) const {
    if (input == "-") return input;
    const bool known_extension = input.ends_with(".ll") || input.ends_with(".bc");
    return input.substr(0, input.size() - (known_extension ? 3 : 0)) + (file_type_ == "asm" ? ".s" : ".o");
  }

  std::string input_;
  std::string output_;
  std::string file_type_ = "asm";
  std::string attributes_;
  std::vector<std::string> shared_{"-O2"};
  bool time_passes_ = false;
};

}  // namespace

Status run_as_llc(std::span<const std::string> words) {
  for (const std::string& word : words) {
    const bool wants_help = word == "-h" || word == "-help" || word == "--help";
    if (!wants_help && word != "-version" && word != "--version") continue;
    fmt::print("{}", wants_help ? std::string(help) : fmt::format("comber-llc {}\n", driver::version()));
    return Status::success;
  }
  try {
    Llc llc;
    llc.read(with_response_files(words));
    llc.compile();
    return Status::success;
  } catch (const UsageError& error) {
    report({.file = "comber-llc", .message = error.message});
    return Status::failure;
  }
}

}  // namespace comber::cli

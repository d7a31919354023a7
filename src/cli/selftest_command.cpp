#include <algorithm>
#include <filesystem>

#include "cli/command.h"
#include "cli/gpu.h"
#include "driver/compile.h"
#include "driver/version.h"
#include "emu/launch/launch_file.h"
#include "hipcc/installation.h"
#include "isa/features.h"
#include "object/code_object.h"
#include "support/file.h"

namespace comber::cli {
namespace {

namespace fs = std::filesystem;

/// One way to compile the launches.
struct Variant {
  std::string flags;  ///< As `comber run` takes them.
  driver::Options options;
};

std::vector<Variant> variants_for(const std::string& id) {
  const isa::Target target = isa::parse_target(id);
  std::vector<std::string> wave_sizes{""};
  if (target.wave_size == 32 && target.has(isa::Feature::wave64)) wave_sizes.emplace_back("+wavefrontsize64");
  std::vector<Variant> variants;
  for (const std::string& attributes : wave_sizes) {
    for (const uint8_t level : {3, 0}) {
      variants.push_back({fmt::format("-O{}{}{}", level, attributes.empty() ? "" : " -mattr=", attributes),
                          {.cpu = id, .attributes = attributes, .passes = {.level = level, .verify = true}}});
    }
  }
  return variants;
}

/// Fails unless the launch gives the expected results on the emulator. Some are written for one chip or wave size.
std::string code_that_passes(const std::string& path, const Variant& variant) {
  const emu::LaunchFile file(path);
  std::string code = driver::compile(read_file(file.module()), file.module(), variant.options).output;
  emu::run_kernel(object::read_code_object(code), file.launch());
  if (!file.mismatches().empty())
    fail("on the emulator too, its results are not those expected of a wave of 64 on gfx942");
  return code;
}

class SelftestCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.option("o,output", output_, "FILE", fmt::format("Where to write the report (default {})", output_));
  }

  Status run() override {
    std::vector<fs::path> launches;
    for (const fs::path& path : fs::directory_iterator(hipcc::private_file("selftest"))) {
      if (path.extension() == ".json") launches.push_back(path);
    }
    std::ranges::sort(launches);
    const Gpu gpu;
    say(fmt::format("Comber {}\nGPU: {} ({})\nHIP runtime: {}\n\n", driver::version(), gpu.name, gpu.target,
                    gpu.runtime_version));
    for (const Variant& variant : variants_for(gpu.target)) {
      for (const fs::path& path : launches) test(gpu, path, variant);
    }
    say(fmt::format("\n{} passed, {} failed, {} skipped\n", passed_, failed_, skipped_));
    if (output_ != "-")
      fmt::print("The report is in {}. Please send it to Comber's maintainers, whatever it says.\n", output_);
    return failed_ == 0 && passed_ != 0 ? Status::success : Status::failure;
  }

 private:
  /// The file is kept up to date, so that it shows which launch hung the machine.
  void say(const std::string& text) {
    report_ += text;
    if (output_ != "-") write_file(output_, report_);
    fmt::print("{}", text);
    std::fflush(stdout);
  }

  void test(const Gpu& gpu, const fs::path& path, const Variant& variant) {
    say(fmt::format("{} {}: ", path.stem().string(), variant.flags));
    std::string code;
    try {
      code = code_that_passes(path, variant);
    } catch (const Error& error) {
      ++skipped_;
      return say(fmt::format("SKIP: {}\n", error.what()));
    }
    const std::string problem = gpu.run(path, code);
    ++(problem.empty() ? passed_ : failed_);
    say(problem.empty() ? "PASS\n" : fmt::format("FAIL: {}\n", problem));
  }

  std::string output_ = "comber-selftest.txt";
  std::string report_;
  size_t passed_ = 0;
  size_t failed_ = 0;
  size_t skipped_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_selftest_command() { return std::make_unique<SelftestCommand>(); }

}  // namespace comber::cli

#include "cli/rtc_command.h"

#include <filesystem>

#include "cli/command.h"
#include "hipcc/installation.h"
#include "rtc/compile.h"

namespace comber::cli {
namespace {

std::string put_first(const char* variable, std::string_view path) {
  const std::string others = hipcc::environment(variable);
  return fmt::format("{}={}{}{}", variable, path, others.empty() ? "" : ":", others);
}

class RtcCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.operands("COMMAND", command_, "After `--`, the program and its arguments");
  }

  Status run() override {
    const hipcc::Workshop workshop;
    hipcc::Words variables = offer_rtc(workshop);
    // This also reaches a program that has an RPATH to ROCm, or that finds hipRTC in HIP's runtime.
    variables.push_back(put_first("LD_PRELOAD", "libhiprtc.so"));
    const hipcc::Ending ending = workshop.attend(command_, variables);
    return static_cast<Status>(ending.signal != 0 ? 128 + ending.signal : ending.status);
  }

 private:
  std::vector<std::string> command_;
};

}  // namespace

hipcc::Words offer_rtc(const hipcc::Workshop& workshop) {
  const std::string folder = std::filesystem::absolute(workshop.path(""));
  if (folder.find_first_of(":;") != std::string::npos)
    fail("TMPDIR cannot be on a search path, because of its ':' or ';'");
  const std::string stand_in = hipcc::private_file("libcomber_rtc.so");
  for (const char* suffix : {"", ".5", ".6", ".7"})
    std::filesystem::create_symlink(stand_in, fmt::format("{}libhiprtc.so{}", folder, suffix));
  std::filesystem::create_symlink(std::filesystem::read_symlink("/proc/self/exe"), folder + "comber-hipcc");
  return {put_first("LD_LIBRARY_PATH", folder), fmt::format("{}={}comber-hipcc", rtc::compiler_variable, folder)};
}

std::unique_ptr<Command> make_rtc_command() { return std::make_unique<RtcCommand>(); }

}  // namespace comber::cli

#include "cli/gpu.h"

#include <sstream>

#include "hipcc/installation.h"
#include "support/error.h"
#include "support/file.h"

namespace comber::cli {
namespace {

struct Answer {
  bool succeeded;
  std::string text;
};

/// The helper answers in a file, since the runtime and the kernels print what they like.
Answer ask(const hipcc::Workshop& workshop, const std::string& helper, const hipcc::Words& words) {
  const std::string path = workshop.path("answer");
  write_file(path, "");
  hipcc::Words command{helper, path};
  command.insert(command.end(), words.begin(), words.end());
  const hipcc::Ending ending = workshop.attend(std::move(command), {});
  if (ending.signal != 0)
    return {false, fmt::format("the process that used the GPU was ended by signal {}", ending.signal)};
  const std::string text = read_file(path);
  if (ending.status != 0 && text.empty())
    return {false, fmt::format("the process that used the GPU ended with status {}", ending.status)};
  return {ending.status == 0, text};
}

}  // namespace

Gpu::Gpu() : helper_(hipcc::private_file("comber-gpu")) {
  const Answer answer = ask(hipcc::Workshop(), helper_, {"describe"});
  if (!answer.succeeded) fail("cannot use a GPU: {}", answer.text);
  std::istringstream lines(answer.text);
  for (std::string* field : {&target, &name, &runtime_version}) std::getline(lines, *field);
}

std::string Gpu::run(const std::string& launch_path, std::string_view code, bool records) const {
  const hipcc::Workshop workshop;
  write_file(workshop.path("code"), code);
  return ask(workshop, helper_, {records ? "record" : "compare", workshop.path("code"), launch_path}).text;
}

}  // namespace comber::cli

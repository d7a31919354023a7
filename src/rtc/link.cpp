#include "rtc/link.h"

#include <algorithm>

#include "hipcc/process.h"
#include "object/bundle.h"
#include "rtc/compile.h"
#include "support/error.h"
#include "support/file.h"

namespace comber::rtc {
namespace {

std::string_view processor_of(std::string_view target) { return target.substr(0, target.find(':')); }

}  // namespace

void add_modules(Link& link, std::string_view bytes, bool is_bundled) {
  if (!is_bundled) return void(link.modules.emplace_back(bytes));
  std::vector<object::BundledCode> found = object::find_bundled_code(bytes, "BC\xC0\xDE");
  const std::string chip = present_chip();
  const std::string wanted(processor_of(chip != "native" || found.empty() ? chip : found.front().target));
  const auto is_for_another = [&](const object::BundledCode& code) { return processor_of(code.target) != wanted; };
  if (std::erase_if(found, is_for_another) != 0 && chip == "native")
    fail("the bundle is for several chips; build it for this machine's alone");
  if (found.empty()) fail("the input has no bundled bitcode for the chip '{}'", wanted);
  for (object::BundledCode& code : found) link.modules.push_back(std::move(code.bytes));
}

void complete(Link& link) {
  if (link.modules.empty()) fail("there is nothing to link");
  const hipcc::Workshop workshop;
  hipcc::Words command{compiler_path(),
                       "--target=amdgcn-amd-amdhsa",
                       "-mcpu=" + present_chip(),
                       "-flto",
                       "-o",
                       workshop.path("code"),
                       "-x",
                       "ir"};
  for (const std::string& module : link.modules)
    write_file(command.emplace_back(workshop.path(fmt::format("{}.bc", &module - link.modules.data()))), module);
  std::string log;
  if (!workshop.run(command, &log)) fail("the link failed:\n{}", log);
  link.code = read_file(workshop.path("code"));
}

}  // namespace comber::rtc

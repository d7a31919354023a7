#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "cli/command.h"
#include "object/bundle.h"
#include "support/file.h"

namespace comber::cli {
namespace {

/// The target comes from the input, so nothing in it may lead out of the folder.
std::string as_file_name(std::string target) {
  std::ranges::replace_if(
      target, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '+' && letter != '-'; }, '_');
  return target;
}

class ExtractCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.operand("IN", input_, "A HIP program, library, object file or offload bundle");
    arguments.option("o,output", folder_, "FOLDER", "Where TARGET.N.hsaco goes (default: here)");
    arguments.option("mcpu", chip_, "CHIP", "Only the code for this chip or target id");
  }

  Status run() override {
    std::vector<object::BundledCode> found = object::find_bundled_code(read_file(input_));
    if (!chip_.empty()) {
      std::erase_if(found, [&](const object::BundledCode& code) {
        return code.target != chip_ && !code.target.starts_with(chip_ + ":");
      });
    }
    if (found.empty()) {
      throw Error({.file = display_name(input_),
                   .message = fmt::format("it holds no bundled code for {}", chip_.empty() ? "AMD GPUs" : chip_)});
    }
    ::mkdir(folder_.c_str(), 0777);  // If this fails, writing gives the reason.
    std::map<std::string, unsigned> counts;
    for (const object::BundledCode& code : found) {
      const std::string target = as_file_name(code.target);
      const std::string path = fmt::format("{}/{}.{}.hsaco", folder_, target, counts[target]++);
      require_different_files(input_, path);
      write_file(path, code.bytes);
      fmt::print("{}\n", path);
    }
    return Status::success;
  }

 private:
  std::string input_;
  std::string folder_ = ".";
  std::string chip_;
};

}  // namespace

std::unique_ptr<Command> make_extract_command() { return std::make_unique<ExtractCommand>(); }

}  // namespace comber::cli

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "isa/features.h"
#include "isa/target.h"
#include "support/file.h"

namespace comber::cli {
namespace {

std::vector<unsigned> wave_sizes(const isa::Processor& processor) {
  const isa::Target target{&processor};
  std::vector<unsigned> sizes;
  if (target.has(isa::Feature::wave32)) sizes.push_back(32);
  if (target.has(isa::Feature::wave64)) sizes.push_back(64);
  return sizes;
}

nlohmann::ordered_json describe(const isa::Processor& processor) {
  std::vector<std::string_view> members;
  for (const isa::Processor& other : isa::processors()) {
    if (processor.members.has(other.chip)) members.push_back(other.name);
  }
  return {{"name", processor.name},
          {"family", isa::names_of(processor.family)},
          {"generation", processor.generation},
          {"members", members},
          {"wave_sizes", wave_sizes(processor)},
          {"waves_per_simd", processor.max_waves_per_simd},
          {"vgpr_file", processor.vgpr_file},
          {"vgpr_granule", processor.vgpr_granule},
          {"lds_bytes", processor.lds_bytes}};
}

class ChipsCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.flag("json", json_, "Print each chip's family, wave sizes and limits as JSON");
  }

  Status run() override {
    nlohmann::ordered_json list;
    std::string text;
    for (const isa::Processor& processor : isa::processors()) {
      list.push_back(describe(processor));
      text += processor.is_generic()
                  ? fmt::format("{:16}runs on {}\n", processor.name, isa::names_of(processor.members))
                  : fmt::format("{}\n", processor.name);
    }
    write_file("-", json_ ? list.dump(1) + "\n" : text);
    return Status::success;
  }

 private:
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_chips_command() { return std::make_unique<ChipsCommand>(); }

}  // namespace comber::cli

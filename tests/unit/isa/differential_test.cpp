// Every opcode in every form, with random operands and modifiers, against llvm-mc.
// COMBER_ISA_SEED and COMBER_ISA_SAMPLES give other and longer runs.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "isa/opcodes.h"
#include "judge.h"
#include "random_instructions.h"
#include "support/error.h"

namespace comber::isa::testing {
namespace {

class AgainstLlvm : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    if (!has_llvm_mc()) GTEST_SKIP() << "llvm-mc-22 is not installed";
  }

  /// Checks what needs no judge, and keeps the text for llvm-mc.
  void add(const Decoded& drawn) {
    const Dwords dwords = encoded(target_, drawn);
    const std::string text = printed(target_, drawn);
    const std::string kind(name(drawn.instructions[0].opcode));
    const Decoded decoded = decode(target_, dwords);
    if (decoded.dwords != dwords.size() || decoded.instructions != drawn.instructions) {
      differences_.add("decoded " + kind, fmt::format("{} => {} => {}", text, show(dwords), printed(target_, decoded)));
    } else if (assembled(target_, text) != show(dwords)) {
      differences_.add("parsed " + kind, fmt::format("{} => {}, not {}", text, assembled(target_, text), show(dwords)));
    } else if (parse_instruction(target_, text).instructions != drawn.instructions) {
      differences_.add("parsed otherwise " + kind, text);
    }
    lines_[needs_halves(drawn.instructions[0]) ? 1 : 0].push_back(text);
  }

  /// llvm-mc must take everything that `accepted_mods` allows without being asked for half registers.
  [[nodiscard]] bool needs_halves(const Instruction& instruction) const {
    if (instruction.opcode == Opcode::v_mov_b16 || instruction.opcode == Opcode::v_swap_b16) return true;
    for (unsigned slot = 0; slot < instruction.def_count + instruction.use_count; ++slot) {
      const OperandMod allowed = accepted_mods(target_, instruction.opcode, instruction.form, slot);
      if (has_any(instruction.operands[slot].mods & ~allowed, OperandMod::op_sel)) return true;
    }
    return false;
  }

  void judge() {
    for (const bool with_halves : {false, true}) {
      const std::vector<std::string>& lines = lines_[with_halves ? 1 : 0];
      if (lines.empty()) continue;
      const std::vector<Verdict> verdicts = ask_llvm_mc(target_, lines, with_halves);
      for (size_t index = 0; index < lines.size(); ++index)
        differences_.compare(target_, lines[index], verdicts[index]);
    }
    RecordProperty("instructions", static_cast<int>(lines_[0].size() + lines_[1].size()));
  }

  [[nodiscard]] std::vector<Opcode> opcodes_with(Form form) const {
    std::vector<Opcode> opcodes;
    for (uint16_t number = 1; number < opcode_count; ++number) {
      if (has_form(target_, Opcode{number}, form)) opcodes.push_back(Opcode{number});
    }
    return opcodes;
  }

  Target target_ = GetParam();
  Differences differences_;
  std::array<std::vector<std::string>, 2> lines_;
};

TEST_P(AgainstLlvm, EveryOpcodeInEveryForm) {
  RandomInstructions random(target_, setting("COMBER_ISA_SEED", 1));
  const unsigned samples = setting("COMBER_ISA_SAMPLES", 2);
  for (const Form form : {Form::native, Form::e64, Form::sdwa, Form::dpp, Form::dpp8, Form::e64_dpp, Form::e64_dpp8}) {
    for (const Opcode opcode : opcodes_with(form)) {
      for (unsigned sample = 0; sample < samples; ++sample) {
        const std::optional<Decoded> drawn = random.single(opcode, form);
        if (drawn) add(*drawn);
        if (!drawn)
          differences_.add("never encodes " + std::string(name(opcode)), std::to_string(static_cast<int>(form)));
      }
    }
  }
  for (const Opcode x : opcodes_with(Form::dual_x)) {
    for (const Opcode y : opcodes_with(Form::dual_y)) {
      for (unsigned sample = 0; sample < samples; ++sample) {
        if (const std::optional<Decoded> drawn = random.pair(x, y)) add(*drawn);
      }
    }
  }
  judge();
}

/// The distinct instructions of the assembly files under a folder.
std::vector<std::string> instructions_under(const std::filesystem::path& folder) {
  std::set<std::string> lines;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.path().extension() != ".s") continue;
    std::ifstream input(file.path());
    for (std::string line; std::getline(input, line);) {
      if (line.size() < 2 || line[0] != '\t' || line[1] < 'a') continue;
      line.erase(std::min(line.find(';'), line.size()));
      lines.insert(line.substr(1, line.find_last_not_of(" \t")));
    }
  }
  return {lines.begin(), lines.end()};
}

class AgainstLlc : public AgainstLlvm {};

std::vector<Target> targets_of_usual_wave_size() {
  std::vector<Target> targets = all_targets();
  std::erase_if(targets, [](const Target& target) { return target.wave_size != target.processor->default_wave_size; });
  return targets;
}

/// COMBER_ISA_CORPUS names a folder with a folder of llc's output for each chip.
TEST_P(AgainstLlc, CompilerOutput) {
  const char* corpus = std::getenv("COMBER_ISA_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "COMBER_ISA_CORPUS is not set; .ci/run builds that corpus";
  const std::filesystem::path folder = std::filesystem::path(corpus) / target_.processor->name;
  ASSERT_TRUE(exists(folder)) << folder << " is missing";
  const std::vector<std::string> lines = instructions_under(folder);
  ASSERT_FALSE(lines.empty()) << folder << " holds no instructions";
  const std::vector<Verdict> verdicts = ask_llvm_mc(target_, lines);
  for (size_t index = 0; index < lines.size(); ++index) {
    const Verdict& verdict = verdicts[index];
    differences_.compare(target_, lines[index], verdict);
    const std::string text = printed(target_, decode(target_, verdict.dwords));
    if (assembled(target_, text) != show(verdict.dwords)) {
      differences_.add("decoded " + lines[index].substr(0, lines[index].find(' ')), lines[index] + " => " + text);
    }
  }
  RecordProperty("instructions", static_cast<int>(lines.size()));
}

INSTANTIATE_TEST_SUITE_P(Chips, AgainstLlvm, ::testing::ValuesIn(all_targets()),
                         [](const auto& info) { return label(info.param); });
INSTANTIATE_TEST_SUITE_P(Chips, AgainstLlc, ::testing::ValuesIn(targets_of_usual_wave_size()),
                         [](const auto& info) { return label(info.param); });

}  // namespace
}  // namespace comber::isa::testing

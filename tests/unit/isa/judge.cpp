#include "judge.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>

#include "isa/features.h"
#include "isa/printer.h"
#include "support/error.h"

namespace comber::isa::testing {
namespace {

Dwords read_encoding(const std::string& list) {
  Dwords dwords;
  size_t count = 0;
  for (size_t at = 0; at != std::string::npos; at = list.find(',', at + 1), ++count) {
    if (count % 4 == 0) dwords.push_back(0);
    if (list.compare(at + 1, 2, "0x") == 0)
      dwords.back() |= std::stoul(list.substr(at + 1, 4), nullptr, 16) << (count % 4 * 8);
  }
  return dwords;
}

/// llvm-mc's text for these does not always give its own bytes back: it leaves out lit(), _e64 or unnamed bits.
bool prints_with_loss(const std::string& line) {
  const auto starts = [&](const char* start) { return line.starts_with(start); };
  return line.find("lit") != std::string::npos || line.ends_with("_e64") ||
         std::ranges::any_of(std::array{"s_waitcnt", "s_sendmsg", "s_delay_alu", "s_wait_alu", "ds_swizzle",
                                        "v_pk_fmac_f16", "v_cvt_pk_f16_fp8", "v_cvt_pk_f16_bf8"},
                             starts);
}

std::string mnemonic_in(const std::string& line) { return line.substr(0, line.find(' ')); }

}  // namespace

bool has_llvm_mc() { return std::system("llvm-mc-22 --version > /dev/null 2>&1") == 0; }

std::vector<Verdict> ask_llvm_mc(const Target& target, const std::vector<std::string>& lines, bool with_halves) {
  const std::string path = fmt::format("{}comber_isa_{}", ::testing::TempDir(), getpid());
  {
    std::ofstream input(path + ".s");
    for (const std::string& line : lines) input << line << '\n';
  }
  const std::string command = fmt::format(
      "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={0} -mattr=+wavefrontsize{1}{2} -show-encoding < '{3}.s' > '{3}.out' "
      "2> '{3}.err'",
      target.processor->name, target.wave_size, with_halves ? ",+real-true16" : "", path);
  EXPECT_LE(WEXITSTATUS(std::system(command.c_str())), 1) << command;
  std::vector<Verdict> verdicts(lines.size());
  std::ifstream errors(path + ".err");
  for (std::string line; std::getline(errors, line);) {
    const size_t at = line.find("error: ");
    if (line.starts_with("<stdin>:") && at != std::string::npos)
      verdicts.at(std::stoul(line.substr(8)) - 1).text = line.substr(at);
  }
  std::ifstream output(path + ".out");
  auto next = verdicts.begin();
  for (std::string line; std::getline(output, line);) {
    const size_t at = line.find("; encoding: [");
    if (at == std::string::npos) continue;
    next = std::find_if(next, verdicts.end(), [](const Verdict& verdict) { return verdict.text.empty(); });
    if (next != verdicts.end())
      *next = {line.substr(1, line.find_last_not_of(' ', at - 1)), read_encoding(line.substr(line.find('[', at)))};
  }
  for (const char* suffix : {".s", ".out", ".err"}) std::remove((path + suffix).c_str());
  return verdicts;
}

std::vector<Target> all_targets() {
  std::vector<Target> targets;
  std::set<InstructionSet> seen;
  for (const Processor& processor : processors()) {
    if (!seen.insert(processor.instruction_set).second) continue;
    const std::string_view name = processor.name;
    const Target usual = parse_target(name);
    targets.push_back(usual);
    if (usual.wave_size == 32 && usual.has(Feature::wave64)) targets.push_back(parse_target(name, "+wavefrontsize64"));
  }
  return targets;
}

std::string label(const Target& target) {
  std::string text = fmt::format("{}_wave{}", target.processor->name, target.wave_size);
  std::ranges::replace(text, '-', '_');
  return text;
}

std::string show(const Dwords& dwords) {
  std::string text;
  for (const uint32_t dword : dwords) text += fmt::format("{}{:08x}", text.empty() ? "" : " ", dword);
  return text;
}

unsigned setting(const char* variable, unsigned usual) {
  const char* value = std::getenv(variable);
  return value == nullptr ? usual : std::stoul(value);
}

std::string printed(const Target& target, const Decoded& decoded) {
  std::string text;
  if (decoded.count == 2) print_dual(target, decoded.instructions[0], decoded.instructions[1], text);
  if (decoded.count == 1) print(target, decoded.instructions[0], text);
  return text;
}

std::string assembled(const Target& target, const std::string& line) {
  try {
    return show(encoded(target, parse_instruction(target, line)));
  } catch (const Error& error) {
    return error.what();
  }
}

Differences::~Differences() { EXPECT_TRUE(kinds_.empty()) << kinds_.size() << " kinds of difference:\n" << report_; }

void Differences::add(const std::string& kind, const std::string& detail) {
  if (std::ranges::find(kinds_, kind) != kinds_.end()) return;
  kinds_.push_back(kind);
  report_ += fmt::format("  {}: {}\n", kind, detail);
}

void Differences::compare(const Target& target, const std::string& line, const Verdict& verdict) {
  const std::string name = mnemonic_in(line);
  if (verdict.dwords.empty()) return add("refused " + name, line + " => " + verdict.text);
  const std::string theirs = show(verdict.dwords);
  const std::string ours = assembled(target, line);
  if (ours != theirs) return add("bytes " + name, fmt::format("{} => {}, not {}", line, ours, theirs));

  const std::string again = verdict.text == line ? ours : assembled(target, verdict.text);
  if (again != theirs && !prints_with_loss(line))
    add("their text " + name, fmt::format("{} => {}, not {}", verdict.text, again, theirs));
}

}  // namespace comber::isa::testing

// Inline assembly of a few instructions on whole dwords.
#include <algorithm>
#include <charconv>
#include <map>
#include <string>

#include "interpret/operations.h"

namespace comber::interpret {
namespace {

/// The pieces between any of the separators, without empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    pieces.emplace_back(text.substr(start, end - start));
    start = end;
  }
  return pieces;
}

std::optional<int64_t> to_number(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

class Statement {
 public:
  explicit Statement(const Step& step) : step_(step), source_(step.frame.function.assembly[step.inst.aux]) {}

  void run() {
    bind_operands();
    for (const std::string& line : split(source_.text, "\n")) execute(split(line.substr(0, line.find(';')), " \t,"));
    for (size_t output = 0; output < step_.result.size(); ++output) {
      const PerLane<uint32_t> bits = read(operands_[output]);
      step_.result[output].clear(step_.lanes);
      for (const unsigned lane : EachLane{step_.lanes}) step_.result[output].bits[lane] = bits[lane];
    }
  }

 private:
  [[noreturn]] void refuse() const { fail("cannot interpret this inline assembly"); }

  /// Each operand gets a register of its own, unless its constraint names one or ties it to an output.
  void bind_operands() {
    if (std::ranges::any_of(source_.outputs, [](ir::Type type) { return type != ir::Type::b32; })) refuse();
    using Kind = ir::Constraint::Kind;
    for (const ir::Constraint& constraint : source_.constraints.operands) {
      const size_t index = operands_.size();
      if (index >= source_.outputs.size() + step_.inst.arg_count) refuse();
      if (constraint.kind == Kind::tied && constraint.tied_output < index) {
        operands_.push_back(operands_[constraint.tied_output]);
      } else if (constraint.kind == Kind::named_register && constraint.bank == ir::Constraint::Bank::vgpr) {
        operands_.push_back(constraint.register_name);
      } else if (constraint.kind == Kind::any_register && constraint.bank == ir::Constraint::Bank::vgpr) {
        operands_.push_back(fmt::format("${}", index));
      } else {
        refuse();
      }
      if (index < source_.outputs.size()) continue;
      const unsigned input = index - source_.outputs.size();
      if (step_.arg_type(input) != ir::Type::b32) refuse();
      registers_[operands_.back()] = step_.arg(input)[0].bits;
    }
    if (operands_.size() < source_.outputs.size()) refuse();
  }

  [[nodiscard]] std::string register_of(const std::string& word) const {
    if (word[0] != '$') return word;
    const std::vector<std::string> inside = split(word, "${}");
    const std::optional<int64_t> index = inside.size() == 1 ? to_number(inside[0]) : std::nullopt;
    if (!index || static_cast<size_t>(*index) >= operands_.size()) refuse();
    return operands_[*index];
  }

  [[nodiscard]] PerLane<uint32_t> read(const std::string& name) const {
    if (const auto found = registers_.find(name); found != registers_.end()) return found->second;
    const std::optional<int64_t> number = to_number(name);
    if (!number) refuse();
    PerLane<uint32_t> bits;
    bits.fill(static_cast<uint32_t>(*number));
    return bits;
  }

  void execute(const std::vector<std::string>& words) {
    if (words.empty() || words[0] == "s_nop" || words[0] == "s_waitcnt") return;
    const bool is_xor = words[0] == "v_xor_b32" && words.size() == 4;
    const bool is_move = (words[0] == "v_mov_b32" || words[0] == "s_mov_b32") && words.size() == 3;
    if (!is_xor && !is_move) refuse();
    const bool is_plain_register = words[1][0] == '$' || to_number(words[1].substr(1));
    if (!is_plain_register) refuse();
    PerLane<uint32_t> bits = read(register_of(words[2]));
    if (is_xor) {
      const PerLane<uint32_t> other = read(register_of(words[3]));
      for (const unsigned lane : EachLane{step_.lanes}) bits[lane] ^= other[lane];
    }
    registers_[register_of(words[1])] = bits;
  }

  const Step& step_;
  const ir::InlineAssembly& source_;
  std::vector<std::string> operands_;  ///< The register of each.
  std::map<std::string, PerLane<uint32_t>> registers_;
};

}  // namespace

void run_assembly(const Step& step) { Statement(step).run(); }

}  // namespace comber::interpret

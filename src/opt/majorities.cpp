#include "opt/majorities.h"

#include <algorithm>

namespace comber::opt {
namespace {

/// Truth tables over three inputs.
constexpr std::array<uint8_t, 3> input_tables{0xf0, 0xcc, 0xaa};
constexpr uint8_t majority_table = 0xe8;
constexpr unsigned deepest_gate = 2;
/// How many majorities ahead a partner is sought; hashes that run several lanes of data interleave them.
constexpr size_t partner_reach = 16;

}  // namespace

bool Majorities::is_gate(Value value) const {
  return is(value, Op::bit_and) || is(value, Op::bit_or) || is(value, Op::bit_xor);
}

/// False if the gates under `value` have more than three inputs.
bool Majorities::evaluate(Value value, unsigned depth, Majority& found, uint8_t& table) const {
  const bool is_inside = depth == 0 || (depth <= deepest_gate && is_gate(value) && uses_[value] == 1 &&
                                        function_[value].block == function_[found.value].block);
  if (!is_inside) {
    auto* const slot = std::ranges::find_if(found.inputs, [&](Value x) { return x == value || x == no_value; });
    if (slot == found.inputs.end() || !divergent(value)) return false;
    *slot = value;
    table = input_tables[slot - found.inputs.begin()];
    return true;
  }
  uint8_t other = 0;
  if (!evaluate(arg(value, 0), depth + 1, found, table) || !evaluate(arg(value, 1), depth + 1, found, other))
    return false;
  table = is(value, Op::bit_and) ? table & other : is(value, Op::bit_or) ? table | other : table ^ other;
  return true;
}

void Majorities::note(Value value) {
  if (type(value) == Type::b1 || (!is(arg(value, 0), Op::bit_and) && !is(arg(value, 1), Op::bit_and))) return;
  Majority found{value, {no_value, no_value, no_value}};
  if (uint8_t table = 0; evaluate(value, 0, found, table) && table == majority_table) found_.push_back(found);
}

void Majorities::pair_up() {
  std::vector<bool> paired(found_.size());
  for (size_t first = 0; first < found_.size(); ++first) {
    for (size_t second = first + 1; second < std::min(found_.size(), first + partner_reach) && !paired[first];
         ++second) {
      std::array<Value, 3>& mine = found_[first].inputs;
      std::array<Value, 3>& theirs = found_[second].inputs;
      const auto is_common = [mine, theirs](Value x) {
        return std::ranges::count(mine, x) + std::ranges::count(theirs, x) == 2;
      };
      if (paired[second] || std::ranges::count_if(mine, is_common) != 2) continue;
      std::partition(mine.begin(), mine.end(), is_common);
      std::partition(theirs.begin(), theirs.end(), is_common);
      std::copy_n(mine.begin(), 2, theirs.begin());
      paired[first] = paired[second] = true;
    }
  }
}

Value Majorities::rewrite(Rewriter& rewriter, Value value) {
  if (next_ == found_.size() || found_[next_].value != value) return no_value;
  std::array<Value, 3> inputs = found_[next_++].inputs;
  for (Value& input : inputs) input = rewriter.replaced(input);
  const auto [x, y, z] = inputs;
  ir::Builder& b = rewriter.builder;
  // Where x and y differ, z decides.
  const Value differ = b.bit_xor(x, y);
  return b.bit_xor(b.bit_and(b.bit_xor(z, y), differ), y);
}

}  // namespace comber::opt

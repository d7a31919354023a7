#include "opt/sums.h"

#include <utility>

namespace comber::opt {

bool Sums::is_vector_sum(Value value) const {
  return is(value, Op::add) && type(value) == Type::b32 && divergent(value);
}

void Sums::note(Value sum) {
  if (!is_vector_sum(sum)) return;
  for (const Value operand : function_.args(sum)) {
    if (!is_vector_sum(operand) || function_[operand].block != function_[sum].block) continue;
    sum_users_.resize(function_.insts.size(), {no_value, no_value});
    sum_users_[operand] = {sum, sum_users_[operand][0]};
  }
}

bool Sums::is_inner(Value value) const {
  return value < sum_users_.size() && sum_users_[value][0] != no_value && uses_.is_sole(value);
}

/// Whether one instruction can compute `term` and add it.
bool Sums::joins_addition(Value term, BlockId block) const {
  if (!divergent(term) || !uses_.is_sole(term) || function_[term].block != block) return false;
  if (!is(term, Op::bit_xor)) return is(term, Op::shl) || is(term, Op::mul);
  const auto joins_xor = [&](Value x) {
    return uses_.is_sole(x) && (is(x, Op::bit_and) || (has_xor3_ && is(x, Op::bit_xor)));
  };
  return std::ranges::none_of(function_.args(term), joins_xor);
}

/// Adds the terms under `node` to `sum`, and gives whether selection would leave its addition alone in an instruction.
bool Sums::collect_terms(Value node, Sum& sum) const {
  bool is_alone = true;
  for (const Value operand : function_.args(node)) {
    const bool is_shared =
        std::ranges::count(shared_sums_, operand) != 0 && function_[operand].block == function_[node].block;
    bool joins = false;
    if ((is_shared || is_inner(operand)) && sum.additions + 2 < Sum::capacity) {
      ++sum.additions;
      sum.has_shared_part |= is_shared;
      joins = collect_terms(operand, sum);
    } else {
      joins = joins_addition(operand, function_[node].block);
      sum.terms[sum.count++] = operand;
      sum.joining += joins ? 1 : 0;
      sum.uniform += divergent(operand) ? 0 : 1;
    }
    is_alone &= !joins;
  }
  sum.joined += is_alone ? 0 : 1;
  return is_alone;
}

Sums::Sum Sums::terms_of(Value root) const {
  Sum sum;
  collect_terms(root, sum);
  return sum;
}

/// Whether both users of a sum are parts of other sums that can take one more term for nothing.
bool Sums::users_have_room(Value sum) const {
  if (sum >= sum_users_.size() || uses_[sum] != 2 || sum_users_[sum][1] == no_value) return false;
  std::array<Value, 2> roots = sum_users_[sum];
  for (Value& root : roots) {
    for (unsigned depth = 0; is_inner(root); root = sum_users_[root][0]) {
      if (++depth == Sum::capacity / 2) return false;
    }
    if (!terms_of(root).has_room()) return false;
  }
  return roots[0] != roots[1];
}

Value Sums::rewrite(ir::Builder& b, Value root) {
  if (sum_users_.empty() || !is_vector_sum(root) || is_inner(root)) return no_value;
  Sum sum = terms_of(root);
  const bool shares = sum.has_room() && users_have_room(root);
  if (!shares && !sum.has_shared_part && sum.uniform < 2 && sum.least_instructions() >= sum.instructions())
    return no_value;

  // Old terms go first, so that invariant ones meet and late ones wait least.
  const std::span<Value> terms = std::span(sum.terms).first(sum.count);
  std::ranges::sort(terms, {}, [&](Value term) { return std::pair(divergent(term), term); });
  Value total = no_value;
  Value waiting = no_value;
  const auto add = [&](Value term) { total = total == no_value ? term : b.add(total, term); };
  const auto joins = [&](Value term) { return joins_addition(term, b.block()); };
  if (const auto plain = std::ranges::find_if_not(terms, joins); plain != terms.end())
    std::rotate(terms.begin(), plain, plain + 1);
  for (const Value term : terms) {
    if (total == no_value || !divergent(term) || joins(term)) {
      add(term);
    } else if (waiting == no_value) {
      waiting = term;
    } else {
      add(std::exchange(waiting, no_value));
      add(term);
    }
  }
  if (waiting != no_value) add(waiting);
  // Its users will take the last addition apart, which leaves it dead.
  if (shares && is_vector_sum(total)) shared_sums_[next_shared_sum_++ % shared_sums_.size()] = total;
  return total;
}

}  // namespace comber::opt

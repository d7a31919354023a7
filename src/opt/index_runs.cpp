#include "opt/index_runs.h"

#include <algorithm>

namespace comber::opt {
namespace {

/// A shorter run saves less than its test and the branch cost.
constexpr size_t shortest_run = 4;
/// Keeps every distance far from overflow.
constexpr unsigned distance_bits = 20;

/// An access, with one term of its address taken as the index.
struct Candidate {
  LinearForm rest;  ///< Of the address.
  LinearForm::Term term;
  LinearForm index;
  uint32_t position;

  [[nodiscard]] uint64_t hash() const { return rest.hash_of_terms() * 3 + index.hash_of_terms() + term.factor; }
  [[nodiscard]] bool is_like(const Candidate& other) const {
    return term.extension == other.term.extension && term.factor == other.term.factor &&
           rest.has_same_terms(other.rest) && index.has_same_terms(other.index);
  }
};

bool has_wide_address(const ir::Function& function, Value value) {
  const Op op = function[value].op;
  return (op == Op::load || op == Op::store) && function[function.arg(value, 0)].type == Type::b64;
}

bool may_hold_run(const ir::Function& function, std::span<const Value> block) {
  const ir::Matcher m(function);
  size_t accesses = 0;
  size_t wrapping_sums = 0;
  for (const Value value : block) {
    const Op op = function[value].op;
    accesses += has_wide_address(function, value) ? 1 : 0;
    if ((op != Op::sext && op != Op::zext) || m.type(value) != Type::b64) continue;
    const Value sum = m.arg(value, 0);
    const Extension extension = op == Op::sext ? Extension::sign : Extension::zero;
    wrapping_sums += (m.is(sum, Op::add) || m.is(sum, Op::sub)) && !commutes_with(m, sum, extension) ? 1 : 0;
  }
  return accesses >= shortest_run && wrapping_sums + 1 >= shortest_run;
}

std::vector<Candidate> find_candidates(const ir::Function& function, std::span<const Value> block) {
  std::vector<Candidate> candidates;
  for (uint32_t position = 0; position < block.size(); ++position) {
    if (!has_wide_address(function, block[position])) continue;
    const LinearForm address = linear_form(function, function.arg(block[position], 0));
    for (unsigned i = 0; i < address.count; ++i) {
      const LinearForm::Term& term = address.terms[i];
      if (term.extension == Extension::none || term.shift != 0) continue;
      candidates.push_back({address, term, linear_form(function, term.value, /*find_stride=*/true), position});
      LinearForm& rest = candidates.back().rest;
      std::copy(rest.terms.begin() + i + 1, rest.terms.begin() + rest.count, rest.terms.begin() + i);
      --rest.count;
    }
  }
  return candidates;
}

/// A candidate's hash, and its place among the candidates.
using Key = std::pair<uint64_t, uint32_t>;

/// Leaves out the accesses that are `taken`.
IndexRun make_run(std::span<const Candidate> candidates, std::span<const Key> keys, std::span<const Value> block,
                  std::vector<bool>& taken) {
  const Candidate& first = candidates[keys[0].second];
  IndexRun run{first.index, first.term.extension, first.term.factor};
  if (taken[first.position]) return run;
  std::vector<Value> indices;
  std::vector<uint32_t> positions;
  for (const Key& key : keys) {
    const Candidate& next = candidates[key.second];
    const bool has_stride = first.index.stride.value != no_value;
    const int64_t rows = has_stride ? sign_extend(next.index.stride.factor - first.index.stride.factor, 32) : 0;
    const int64_t elements = sign_extend(next.index.constant - first.index.constant, 32);
    if (taken[next.position] || !next.is_like(first) || !fits_signed(rows, distance_bits) ||
        !fits_signed(elements, distance_bits) || (!positions.empty() && positions.back() == next.position))
      continue;
    const auto bytes = static_cast<int64_t>(static_cast<uint64_t>(next.rest.constant) - first.rest.constant);
    run.members.push_back({block[next.position], rows, elements, bytes});
    indices.push_back(next.term.value);
    positions.push_back(next.position);
  }
  std::sort(indices.begin(), indices.end());
  if (std::unique(indices.begin(), indices.end()) - indices.begin() < std::ptrdiff_t{shortest_run}) return {};
  for (const uint32_t position : positions) taken[position] = true;
  return run;
}

}  // namespace

std::vector<IndexRun> find_index_runs(const ir::Function& function, std::span<const Value> block) {
  if (!may_hold_run(function, block)) return {};
  const std::vector<Candidate> candidates = find_candidates(function, block);
  std::vector<Key> keys;
  keys.reserve(candidates.size());
  for (const Candidate& candidate : candidates) keys.emplace_back(candidate.hash(), keys.size());
  std::sort(keys.begin(), keys.end());

  std::vector<std::span<const Key>> groups;
  for (auto first = keys.begin(); first != keys.end();) {
    const auto last = std::find_if(first, keys.end(), [&](const Key& key) { return key.first != first->first; });
    if (const std::span<const Key> group(first, last); group.size() >= shortest_run) groups.push_back(group);
    first = last;
  }
  std::stable_sort(groups.begin(), groups.end(), [](auto a, auto b) { return a.size() > b.size(); });

  std::vector<IndexRun> runs;
  std::vector<bool> taken(block.size());
  for (const std::span<const Key> group : groups) {
    if (IndexRun run = make_run(candidates, group, block, taken); !run.members.empty()) runs.push_back(std::move(run));
  }
  return runs;
}

}  // namespace comber::opt

#include "sched/ready_list.h"

#include <gtest/gtest.h>

#include <random>

namespace comber::sched {
namespace {

constexpr Cost plain{.kind = Kind::valu, .issue = 1};
constexpr Cost product{.kind = Kind::matrix, .issue = 1, .matrix_pipe = 4};

std::vector<ReadyList::Entry> random_entries(std::mt19937& random) {
  std::vector<ReadyList::Entry> entries(1 + random() % 20);
  // Few distinct values, so that ties are common.
  for (NodeId node = 0; node < entries.size(); ++node) {
    entries[node] = {static_cast<uint32_t>(random() % 12), static_cast<int32_t>(random() % 6) - 3, node,
                     random() % 3 == 0};
  }
  return entries;
}

std::vector<Candidate> drain(const std::vector<ReadyList::Entry>& entries) {
  ReadyList list;
  for (const auto& entry : entries) list.add(entry);
  std::vector<Candidate> choices;
  while (const auto best = list.best(0)) {
    list.pop();
    const auto entry =
        std::find_if(entries.begin(), entries.end(), [&](const auto& each) { return each.node == best->node; });
    list.issue(best->stall, entry->uses_matrix_pipe ? product : plain);
    choices.push_back(*best);
  }
  return choices;
}

TEST(ReadyList, ChoicesDoNotDependOnTheOrderOfTheList) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    auto entries = random_entries(random);
    const auto expected = drain(entries);
    ASSERT_EQ(expected.size(), entries.size());
    for (int shuffle = 0; shuffle < 4; ++shuffle) {
      std::shuffle(entries.begin(), entries.end(), random);
      ASSERT_EQ(drain(entries), expected) << "round " << round;
    }
  }
}

TEST(ReadyList, EachChoiceIsTheLeastOfAllCandidates) {
  std::mt19937 random(2);
  for (int round = 0; round < 500; ++round) {
    auto entries = random_entries(random);
    uint32_t now = 0;
    uint32_t pipe_free = 0;
    for (const Candidate& choice : drain(entries)) {
      const auto merit = [&](const ReadyList::Entry& entry) {
        return Candidate{std::max({entry.ready, now, entry.uses_matrix_pipe ? pipe_free : 0}) - now, entry.due,
                         entry.node};
      };
      const auto least = std::min_element(entries.begin(), entries.end(),
                                          [&](const auto& a, const auto& b) { return merit(a) < merit(b); });
      ASSERT_EQ(choice, merit(*least)) << "round " << round;
      if (least->uses_matrix_pipe) pipe_free = now + choice.stall + product.matrix_pipe;
      now += choice.stall + 1;
      entries.erase(least);
    }
  }
}

TEST(Candidate, OneThatStallsLosesHoweverUrgent) {
  const Candidate stalls{.stall = 1, .slack = -1000, .node = 0};
  const Candidate issues{.stall = 0, .slack = 1000, .node = 9};
  EXPECT_LT(issues, stalls);
  EXPECT_GT(stalls, issues);
}

}  // namespace
}  // namespace comber::sched

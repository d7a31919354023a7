#include "sched/ready_list.h"

namespace comber::sched {
namespace {

constexpr uint32_t sign_bit = 1U << 31;
constexpr auto later = [](const auto& a, const auto& b) { return b < a; };

template <typename T>
void push(WorkVector<T>& heap, const T& item) {
  heap.push_back(item);
  std::push_heap(heap.begin(), heap.end(), later);
}

template <typename T>
void pop_first(WorkVector<T>& heap) {
  std::pop_heap(heap.begin(), heap.end(), later);
  heap.pop_back();
}

}  // namespace

void ReadyList::clear() {
  for (Pipe& pipe : pipes_) {
    pipe.waiting.clear();
    pipe.available.clear();
    pipe.free_at = 0;
  }
  now_ = 0;
}

void ReadyList::add(const Entry& entry) {
  Pipe& pipe = pipes_[entry.uses_matrix_pipe ? 1 : 0];
  const uint64_t rank = uint64_t{static_cast<uint32_t>(entry.due) ^ sign_bit} << 32 | entry.node;
  if (entry.ready <= now_) return push(pipe.available, rank);
  push(pipe.waiting, {entry.ready, rank});
}

std::optional<Candidate> ReadyList::best(int32_t progress) {
  std::optional<Candidate> best;
  for (Pipe& pipe : pipes_) {
    const uint32_t start = std::max(now_, pipe.free_at);
    for (; !pipe.waiting.empty() && pipe.waiting[0].ready <= start; pop_first(pipe.waiting))
      push(pipe.available, pipe.waiting[0].rank);
    if (pipe.available.empty() && pipe.waiting.empty()) continue;
    const Waiting first = pipe.available.empty() ? pipe.waiting[0] : Waiting{start, pipe.available[0]};
    const auto due = static_cast<int32_t>(static_cast<uint32_t>(first.rank >> 32) ^ sign_bit);
    const Candidate candidate{first.ready - now_, due - progress, static_cast<NodeId>(first.rank)};
    if (best && *best < candidate) continue;
    best = candidate;
    best_pipe_ = &pipe;
  }
  return best;
}

void ReadyList::pop() {
  if (best_pipe_->available.empty()) return pop_first(best_pipe_->waiting);
  pop_first(best_pipe_->available);
}

uint32_t ReadyList::issue(uint32_t stall, const Cost& cost) {
  const uint32_t start = now_ + stall;
  now_ = start + cost.issue;
  if (cost.matrix_pipe != 0) pipes_[1].free_at = start + cost.matrix_pipe;
  return start;
}

}  // namespace comber::sched

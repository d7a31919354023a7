#include "emu/machine/counters.h"

#include <algorithm>
#include <bit>

#include "emu/machine/machine.h"
#include "isa/features.h"
#include "isa/image.h"
#include "support/error.h"

namespace comber::emu {
namespace {

bool has_result(const Operation& operation) {
  return operation.lanes != 0 && operation.step->instruction.def_count != 0 && is_present(operation.step->def(0));
}

const char* counter_name(const isa::Target& target, unsigned counter) {
  constexpr std::array split{"loadcnt", "storecnt", "dscnt", "kmcnt", "asynccnt", "tensorcnt", "samplecnt", "expcnt"};
  constexpr std::array joined{"vmcnt", "vscnt", "lgkmcnt", "lgkmcnt", "asynccnt", "tensorcnt", "vmcnt", "expcnt"};
  return target.has(isa::Feature::split_counters) ? split[counter] : joined[counter];
}

}  // namespace

void Counters::reset(const isa::Target& target, History* history) {
  history_ = history;
  for (auto& queue : queues_) queue.clear();
  writers_.fill(0);
  unfinished_results_ = 0;
  const bool split = target.has(isa::Feature::split_counters);
  const bool counts_stores = target.has(isa::Feature::store_counter);
  merged_ = {Counter::load,
             counts_stores ? Counter::store : Counter::load,
             Counter::lds,
             split ? Counter::scalar : Counter::lds,
             Counter::async,
             Counter::tensor,
             split ? Counter::sample : Counter::load,
             Counter::exports};
  capacity_ = {63, 63, static_cast<uint8_t>(counts_stores ? 63 : 15), 31, 63, 63, 63, 7};
  loads_overwrite_in_order_ = !split;
}

void Counters::count_result(const Operation& operation, int change) {
  if (!has_result(operation)) return;
  const isa::Operand& result = operation.step->def(0);
  for (unsigned offset = 0; offset < result.count; ++offset) writers_[result.reg + offset] += change;
  unfinished_results_ += change;
}

void Counters::issue(Counter counter, const Operation& operation) {
  const bool has_events = operation.events.global != 0 || operation.events.lds != 0;
  if (operation.order == Order::unordered && !has_result(operation) && !has_events) return;
  const auto index = static_cast<unsigned>(merged(counter));
  queues_[index].push_back(operation);
  count_result(operation, 1);
  // The wave stalls rather than let a counter overflow.
  if (queues_[index].size() > capacity_[index]) wait(counter, capacity_[index]);
}

void Counters::wait(Counter counter, unsigned most_left) {
  // If an operation is unfinished, so are all later ones of its order; with too many of those, it must have finished.
  std::vector<Operation>& queue = queues_[static_cast<unsigned>(merged(counter))];
  std::array<unsigned, static_cast<unsigned>(Order::tensor) + 1> later{};
  auto kept = queue.end();
  for (auto at = queue.end(); at != queue.begin();) {
    const Operation& operation = *--at;
    const unsigned behind = operation.order == Order::unordered ? 0 : later[static_cast<unsigned>(operation.order)]++;
    if (behind >= most_left) {
      count_result(operation, -1);
      for (const Time event : {operation.events.global, operation.events.lds}) {
        if (event != 0) history_->finish(event, history_->now() + 1);
      }
    } else {
      *--kept = operation;
    }
  }
  queue.erase(queue.begin(), kept);
}

void Counters::check_lanes(const Wave& wave, const Step& step, const RegisterUse& use) const {
  const bool is_scalar = use.first < isa::reg::v0;
  const uint64_t lanes = is_scalar || step.touches_all_lanes ? ~uint64_t{0} : wave.exec();
  const bool follows = use.written && step.order != Order::unordered &&
                       (step.order != Order::vector_memory || loads_overwrite_in_order_);
  const auto path_of = [&](const Step& access) { return isa::texture_path(wave.target, access.instruction.opcode); };
  for (unsigned counter = 0; counter < counter_count; ++counter) {
    for (const Operation& operation : queues_[counter]) {
      if (!has_result(operation)) continue;
      if (follows && operation.order == step.order && path_of(*operation.step) == path_of(step)) continue;
      const RegisterUse& result = operation.step->registers[0];
      const isa::Reg shared = std::max(result.first, use.first);
      if (shared >= result.first + result.count || shared >= use.first + use.count) continue;
      if ((operation.lanes & lanes) == 0 || (result.halves & use.halves) == 0) continue;
      fail("{}{} {} before {} has written it: a wait for {} is missing or too weak",
           is_scalar ? "it " : fmt::format("lane {} ", std::countr_zero(operation.lanes & lanes)),
           use.written ? "overwrites" : "reads", register_name(shared), wave.machine.program.describe(*operation.step),
           counter_name(wave.target, counter));
    }
  }
}

void Counters::wait_for_all() {
  for (unsigned counter = 0; counter < counter_count; ++counter) wait(static_cast<Counter>(counter), 0);
}

Time Counters::oldest_lds_change() const {
  Time oldest = never;
  for (const auto& queue : queues_) {
    for (const Operation& operation : queue) {
      if (operation.events.lds != 0 && operation.step->memory.kind != MemoryOp::Kind::load)
        oldest = std::min(oldest, operation.events.lds);
    }
  }
  return oldest;
}

void Counters::forget_events() {
  for (auto& queue : queues_) {
    for (Operation& operation : queue) operation.events = {};
  }
}

}  // namespace comber::emu

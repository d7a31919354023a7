// The workgroup's barrier, and named ones.
#include <utility>

#include "emu/machine/machine.h"
#include "emu/ops/bind.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using S = const Step&;

constexpr int workgroup_barrier = -1;
constexpr int cluster_barrier = -3;

bool reads_m0(const Step& step) { return is_register(step.use(0)); }

int barrier_number(const Wave& wave, const Step& step) {
  const int number = static_cast<int>(reads_m0(step) ? wave.m0() & 31 : sign_extend(step.use(0).value, 16));
  if (number < 0 && number != workgroup_barrier && number != cluster_barrier)
    fail("barrier {} belongs to trap handlers", number);
  return number;
}

/// Null where hardware does nothing: a launch has no clusters, and a lone wave no barriers.
NamedBarrier* named_barrier(Wave& wave, int number) {
  if (number <= 0 || wave.group.waves.size() == 1) return nullptr;
  if (static_cast<size_t>(number) > wave.group.named_barriers.size())
    fail("it uses named barrier {}, and the kernel's descriptor asks for {}", number, wave.group.named_barriers.size());
  return &wave.group.named_barriers[number - 1];
}

/// The barrier that a step names, with the count of members that M0 may give.
NamedBarrier* with_members(Wave& wave, const Step& step) {
  NamedBarrier* barrier = named_barrier(wave, barrier_number(wave, step));
  const unsigned members = reads_m0(step) ? wave.m0() >> 16 & 127 : 0;
  if (barrier != nullptr && members != 0) barrier->members = members;
  return barrier;
}

void release_if_complete(Group& group, int number) {
  NamedBarrier& barrier = group.named_barriers[number - 1];
  if (barrier.signals == 0 || barrier.signals != barrier.members) return;
  barrier.signals = 0;
  barrier.released = barrier.arriving;
  for (Wave& wave : group.waves)
    wave.named_barrier_complete = wave.named_barrier_complete || wave.joined_barrier == number;
}

void signal(Wave& wave, const Step& step) {
  const bool asks = step.name.ends_with("isfirst") && wave.group.waves.size() > 1;
  const int number = barrier_number(wave, step);
  if (number == workgroup_barrier) {
    if (asks) wave.set_scc(wave.group.arrived_waves == 0);
    wave.group.signal_barrier(wave);
  } else if (NamedBarrier* barrier = with_members(wave, step)) {
    if (asks) wave.set_scc(barrier->signals == 0);
    ++barrier->signals;
    wave.machine.coherence.arrive(wave, barrier->arriving);
    release_if_complete(wave.group, number);
  }
}

void wait(Wave& wave, const Step& step) {
  const int number = barrier_number(wave, step);
  if (number == workgroup_barrier) return wave.group.await_barrier(wave);
  if (number < 0 || wave.joined_barrier == 0) return;
  if (std::exchange(wave.named_barrier_complete, false)) {
    const NamedBarrier& barrier = wave.group.named_barriers[wave.joined_barrier - 1];
    return wave.knowledge.leave_barrier(wave.machine.coherence.history, barrier.released);
  }
  wave.pc -= step.bytes;
  wave.state = Wave::State::yielding;
}

void initialise(Wave& wave, const Step& step) {
  if (NamedBarrier* barrier = with_members(wave, step)) barrier->signals = 0;
}

void join(Wave& wave, const Step& step) {
  const int number = barrier_number(wave, step);
  if (named_barrier(wave, number) != nullptr) wave.joined_barrier = number;
}

void leave(Wave& wave, const Step& /*step*/) {
  const int number = std::exchange(wave.joined_barrier, 0);
  NamedBarrier* barrier = named_barrier(wave, number);
  wave.set_scc(barrier != nullptr && --barrier->members == 0);
  if (barrier != nullptr) release_if_complete(wave.group, number);
}

void get_state(Wave& wave, const Step& step) {
  const Group& group = wave.group;
  const int number = barrier_number(wave, step);
  const NamedBarrier* named = named_barrier(wave, number);
  const NamedBarrier state = named != nullptr              ? *named
                             : number == workgroup_barrier ? NamedBarrier{group.live_waves, group.arrived_waves}
                                                           : NamedBarrier{};
  wave.set_scalar(step.def(0), group.named_barriers.size() / 4 << 24 | state.signals << 16 | state.members << 4 | 1);
  wave.counters.issue(Counter::scalar, {.step = &step, .lanes = 1});
}

constexpr auto handlers = std::to_array<Named<Handler>>({
    {"s_barrier",
     [](Wave& w, S) {
       w.group.signal_barrier(w);
       w.group.await_barrier(w);
     }},
    {"s_barrier_signal", signal},
    {"s_barrier_signal_isfirst", signal},
    {"s_barrier_wait", wait},
    {"s_barrier_init", initialise},
    {"s_barrier_join", join},
    {"s_barrier_leave", leave},
    {"s_get_barrier_state", get_state},
});

}  // namespace

bool bind_barrier(Step& step) {
  step.run = find_named(handlers, step.name).value_or(nullptr);
  return step.run != nullptr;
}

}  // namespace comber::emu

#include "emu/coherence/conflict.h"

#include "emu/machine/machine.h"
#include "isa/features.h"
#include "support/error.h"

namespace comber::emu {
namespace {

/// One of the two accesses.
struct Side {
  Side(const Coherence& coherence, Stamp stamp)
      : node(time_of(stamp)),
        time(coherence.history.access_of(node)),
        lane(lane_of(stamp)),
        event(coherence.history[time]),
        step(*event.step),
        use(event.kind == Event::Kind::lds_access ? CacheUse{.is_scoped = is_atomic()}
                                                  : coherence.caches.of_access(step)) {}

  [[nodiscard]] bool is_atomic() const { return step.memory.kind == MemoryOp::Kind::atomic; }
  [[nodiscard]] bool returns() const { return returns_value(step); }
  /// Locks are taken so, and may be given back by a store.
  [[nodiscard]] bool exchanges() const {
    const AtomicOp op = step.memory.atomic;
    return op == AtomicOp::swap || op == AtomicOp::compare_swap || op == AtomicOp::compare_store;
  }
  [[nodiscard]] std::string who() const { return is_scalar(step) ? "it" : fmt::format("lane {}", lane); }

  Time node;
  Time time;
  unsigned lane;
  Event event;
  const Step& step;
  CacheUse use;
};

class Conflict {
 public:
  Conflict(Wave& wave, Stamp earlier, Stamp later, uint64_t address)
      : wave_(wave),
        machine_(wave.machine),
        coherence_(machine_.coherence),
        first_(coherence_, earlier),
        second_(coherence_, later),
        address_(address),
        in_lds_(second_.event.kind == Event::Kind::lds_access),
        distance_(coherence_.visibility.distance(first_.time, second_.time)) {}

  void judge();

 private:
  [[nodiscard]] bool is_same_wave() const { return first_.event.wave == second_.event.wave; }
  [[nodiscard]] bool bypasses_caches(const Side& reader) const;
  [[nodiscard]] bool is_signal(const Side& reader, const Side& writer) const;
  [[nodiscard]] bool is_harmless_load(const Side& load) const;
  [[nodiscard]] bool may_overtake(const Side& load) const;
  [[nodiscard]] bool is_unfinished_at_barrier() const;
  [[nodiscard]] bool is_sure_fault(Lack lack, bool signals) const;
  [[nodiscard]] bool is_after_grid_barrier() const;
  void judge_own_transfer() const;
  void judge_read();
  void judge_overwrite();
  void receive_signal();

  [[nodiscard]] std::string place() const;
  [[nodiscard]] std::string other_side() const;
  [[nodiscard]] std::string cause(Lack lack) const;
  [[noreturn]] void fail_as_too_early() const;
  void warn(Lack lack) const;

  Wave& wave_;
  Machine& machine_;
  Coherence& coherence_;
  const Side first_;
  const Side second_;
  const uint64_t address_;
  const bool in_lds_;
  const Distance distance_;
};

bool Conflict::bypasses_caches(const Side& reader) const {
  return in_lds_ || (coherence_.caches.between(reader.step, distance_) & ~reader.use.bypassed) == Cache::none;
}

/// Whether the two look like atomics that are meant to meet.
bool Conflict::is_signal(const Side& reader, const Side& writer) const {
  if (is_transfer(reader.step) || is_transfer(writer.step)) return false;
  if (reader.is_atomic() ? writer.use.is_scoped || reader.exchanges() : reader.use.is_scoped) return true;
  if (!reader.returns()) return false;
  const LoadRole& role = coherence_.roles.of(reader.step);
  const bool may_be_flag = writer.use.is_scoped || writer.event.may_release;
  return role.polls || (role.is_tested && may_be_flag && reader.event.has_one_address && bypasses_caches(reader));
}

bool Conflict::is_harmless_load(const Side& load) const {
  if (load.step.memory.kind != MemoryOp::Kind::load) return false;
  if (is_scalar(load.step) && coherence_.roles.use_of(load.step, load.lane) == LoadRoles::Use::none) return true;
  return !load.use.is_scoped && coherence_.roles.of(load.step).seeds_compare_swap;
}

/// Whether the other wave may see an atomic load of a flag before an earlier store.
bool Conflict::may_overtake(const Side& load) const {
  const bool is_in_order = in_lds_ || (coherence_.caches.is_in_order() && distance_ != Distance::agent);
  return !is_in_order && load.step.memory.kind == MemoryOp::Kind::load && load.event.has_one_address &&
         !coherence_.roles.of(load.step).polls;
}

bool Conflict::is_unfinished_at_barrier() const {
  const Time known = coherence_.history.latest(second_.time, first_.event.wave, first_.time);
  return known != 0 && known < first_.event.finished && coherence_.history[known].kind == Event::Kind::arrival;
}

/// ROCm 6's barrier for a whole grid invalidates before it waits. No wave can fill the caches again until all are
/// there.
bool Conflict::is_after_grid_barrier() const {
  return machine_.grid.is_cooperative &&
         has_all(wave_.knowledge.emptied_at_barrier, coherence_.visibility.stale_caches(first_.time, second_.time));
}

void Conflict::judge_own_transfer() const {
  if (first_.event.finished != never || first_.step.memory.kind == second_.step.memory.kind) return;
  fail("{} {} {} before {} has finished with it: a wait is missing or too weak", second_.who(),
       writes(second_.event) ? "writes" : "reads", place(), machine_.program.describe(first_.step));
}

void Conflict::receive_signal() {
  if (!second_.returns()) return;
  if (may_overtake(second_) && coherence_.visibility.is_performed(first_.time, second_.time) == Lack::order)
    coherence_.store_buffering.note_signal(coherence_.history, first_.time, second_.time, address_);
  // A write that has been read has been performed.
  coherence_.history.finish(first_.time, first_.time);
  wave_.knowledge.observe(coherence_.history, second_.time, first_.node);
}

/// Whether a read that is not sure to see the write is an error. The others are races that may be meant.
bool Conflict::is_sure_fault(Lack lack, bool signals) const {
  // A widened scalar load may not use the bytes in question.
  if (is_scalar(second_.step) && !second_.use.is_scoped &&
      (first_.step.memory.bytes < 4 || coherence_.roles.use_of(second_.step, second_.lane) != LoadRoles::Use::read))
    return false;
  // llc 22 drops the wait for buffer_wbl2 if nothing else is in flight.
  if (lack == Lack::write_back_wait && machine_.target.has(isa::Feature::policy_sc) && first_.event.finished != never &&
      coherence_.history.latest(second_.time, first_.event.wave, first_.event.finished) != 0)
    return false;
  // Buffer and image atomics are often given no scope at all.
  const auto has_descriptor = [](const Step& step) {
    return step.row->format == isa::Format::mubuf || step.row->format == isa::Format::image;
  };
  if (first_.is_atomic() && second_.is_atomic()) return !has_descriptor(first_.step) && !has_descriptor(second_.step);
  if (second_.is_atomic() && !(signals && second_.returns())) return false;
  if (lack != Lack::order) return true;
  if (signals) return distance_ == Distance::agent || coherence_.roles.of(second_.step).polls;
  // Looking at a counter that others update is a common way to save an atomic.
  return distance_ == Distance::agent && !first_.is_atomic();
}

/// The second access is a load or an atomic, and the first writes.
void Conflict::judge_read() {
  // Even a flag must have its first value before the barrier that follows that store.
  if (in_lds_ && !first_.is_atomic() && is_unfinished_at_barrier()) fail_as_too_early();
  const bool is_coherent = bypasses_caches(second_) && first_.use.reach >= distance_ && !is_same_wave();
  if (is_coherent && (second_.use.is_scoped || first_.is_atomic()) && is_signal(second_, first_))
    return receive_signal();
  if (first_.is_atomic() && is_harmless_load(second_)) return;  // Saves a search through all the atomics.
  const Lack lack = coherence_.visibility.is_visible(first_.time, second_.time);
  if (lack == Lack::nothing || (lack == Lack::invalidation && is_after_grid_barrier())) return;
  const bool signals = is_signal(second_, first_);
  if (is_coherent && signals) return receive_signal();
  if (!signals && is_harmless_load(second_)) return;
  if (in_lds_ && lack == Lack::wait) fail_as_too_early();

  if (!is_sure_fault(lack, signals)) return warn(lack);
  fail("{} may read stale data at {}, which {}{}", second_.who(), place(), other_side(), cause(lack));
}

/// The second access is a store, or an atomic after a load.
void Conflict::judge_overwrite() {
  const bool is_after_store = writes(first_.event) && !first_.is_atomic();
  if (is_after_store && first_.use.is_scoped && second_.use.is_scoped) return;
  if (second_.is_atomic() && is_harmless_load(first_)) return;
  const Lack lack = coherence_.visibility.is_performed(first_.time, second_.time);
  if (lack == Lack::nothing) return;
  if (!is_after_store && is_signal(first_, second_)) {
    if (may_overtake(first_)) coherence_.store_buffering.note_overwrite(coherence_.history, first_.time, second_.time);
    return;
  }
  if (is_harmless_load(first_)) return;
  if (in_lds_ && lack == Lack::wait) fail_as_too_early();
  warn(lack);
}

void Conflict::judge() {
  if (in_lds_ && is_same_wave()) return judge_own_transfer();
  const bool reads = !writes(second_.event) || second_.is_atomic();
  reads&& writes(first_.event) ? judge_read() : judge_overwrite();
}

std::string Conflict::place() const {
  return in_lds_ ? fmt::format("LDS address {}", address_) : machine_.memory.describe_place(address_);
}

std::string Conflict::other_side() const {
  return fmt::format("{}{} {} in {}", is_scalar(first_.step) ? "" : first_.who() + " of ",
                     machine_.describe_wave(first_.event.wave), writes(first_.event) ? "wrote" : "read",
                     machine_.program.describe(first_.step));
}

std::string Conflict::cause(Lack lack) const {
  if (lack == Lack::order && !writes(first_.event)) return " with no barrier or signal between them";
  switch (lack) {
    case Lack::wait: return ": that wave did not wait for it before it let this one go on";
    case Lack::write_back: return ": the L2 cache was not written back after that";
    case Lack::write_back_wait: return ": nothing waited for the write-back after that";
    case Lack::invalidation: {
      const Cache stale = coherence_.visibility.stale_caches(first_.time, second_.time);
      return fmt::format(": the {} cache was not invalidated once that had finished, and the load does not bypass it",
                         has_any(stale, Cache::scalar)   ? "scalar"
                         : has_any(stale, Cache::vector) ? "compute unit's vector"
                                                         : "shared vector");
    }
    default: break;
  }
  if (!writes(second_.event) || second_.is_atomic()) {
    if (is_signal(second_, first_)) {
      return fmt::format(": the cache bits of {} access do not reach as far as the other wave",
                         bypasses_caches(second_) ? "that" : "this");
    }
    if (distance_ == Distance::agent) return ": they race, with no release and acquire between them";
  }
  return " with no barrier or signal between them";
}

void Conflict::fail_as_too_early() const {
  fail("{} {} {} too early: wave {} {} without waiting for {}", second_.who(),
       writes(second_.event) ? "writes" : "reads", place(), first_.event.wave % wave_.group.waves.size(),
       is_unfinished_at_barrier() ? "reached the barrier" : "signalled", machine_.program.describe(first_.step));
}

void Conflict::warn(Lack lack) const {
  if (!machine_.is_new_warning(first_.step.id, second_.step.id)) return;
  const char* kind = in_lds_                                     ? "LDS race"
                     : lack != Lack::order && lack != Lack::wait ? "stale cache"
                                                                 : "global memory race";
  machine_.report.warnings.push_back(fmt::format("{}: {}: {} {} {}, which {}{}", kind, wave_.describe(second_.step),
                                                 second_.who(), writes(second_.event) ? "writes" : "reads", place(),
                                                 other_side(), cause(lack)));
}

}  // namespace

void judge_conflict(Wave& wave, Stamp earlier, Stamp later, uint64_t address) {
  Conflict(wave, earlier, later, address).judge();
}

}  // namespace comber::emu

// The memory operations in flight along each path, and what touches their results too early.
//
// A wait for N ends an operation that has N younger ones in its queue: were it unfinished, so would they be, and the
// counter would be above N. Other queues on the same counter can only make the wait longer.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <tuple>

#include "check/analyses.h"
#include "check/queues.h"
#include "isa/features.h"
#include "isa/graphics.h"
#include "isa/image.h"
#include "isa/opcodes.h"
#include "isa/printer.h"

namespace comber::check {
namespace {

using isa::Counter;
using isa::Effect;
using isa::Opcode;

struct Flight {
  uint32_t step;
  /// For `pedantic`: the wait that ended it. It stays until another wait would have, to show what needed that one.
  uint32_t ended_by = nowhere;
  Registers result;
  uint64_t result_sketch = 0;
  Ticket ticket;
  uint8_t younger = 0;  ///< The fewest on any path.
  uint8_t younger_when_ended = 0;

  [[nodiscard]] auto key() const { return std::tuple(step, ticket.counter, ended_by, result.first); }
};
using Flights = std::vector<Flight>;

/// One bit for each four registers, folded into a word. Runs whose sketches are apart do not overlap.
uint64_t sketch_of(const Registers& registers) {
  if (registers.count == 0) return 0;
  const unsigned groups = (registers.first % 4 + registers.count + 3) / 4;
  return std::rotl((uint64_t{1} << groups) - 1, registers.first / 4);
}

bool is_barrier(const Step& step) {
  const Opcode opcode = step.instruction.opcode;
  return opcode == Opcode::s_barrier || opcode == Opcode::s_barrier_signal ||
         opcode == Opcode::s_barrier_signal_isfirst;
}

bool writes_lds(const Step& step) {
  return step.row().unit == isa::Unit::lds && step.row().has(Effect::stores) &&
         !has_any(step.instruction.modifiers.flags, isa::Flag::gds);
}

/// Waits before these may be there for the memory model, or for a calling convention.
bool may_synchronise(const Step& step) {
  return is_barrier(step) || is_call(step) || step.instruction.opcode == Opcode::s_setpc_b64 ||
         step.row().has(Effect::cache_control | Effect::atomic) ||
         (step.row().has(Effect::loads | Effect::stores) && step.instruction.modifiers.cache != 0);
}

bool shares_queue(const Flight& flight, const Tickets& tickets) {
  return flight.ticket.queue != Queue::unordered &&
         std::any_of(tickets.begin(), tickets.end(),
                     [&](const Ticket& ticket) { return ticket.queue == flight.ticket.queue; });
}

std::string wait_text(const isa::Target& target, Opcode opcode, const isa::WaitCounts& counts) {
  isa::Instruction wait{.opcode = opcode, .use_count = isa::row(opcode).use_count};
  wait.operands[0] = {.kind = isa::Operand::Kind::reg, .count = 1, .reg = isa::reg::null};
  wait.operands[wait.use_count - 1] = {
      .kind = isa::Operand::Kind::constant, .count = 1, .value = isa::pack_wait(target, opcode, counts)};
  std::string text;
  isa::print(target, wait, text);
  return text;
}

class CounterAnalysis {
 public:
  CounterAnalysis(const Listing& listing, const Options& options, std::vector<Note>& notes)
      : listing_(listing),
        target_(listing.target),
        pedantic_(options.pedantic),
        translates_(isa::counter_maximum(target_, Counter::x) != 0),
        faults_block_barriers_(target_.may_replay() && !target_.has(isa::Feature::backs_off_barriers)),
        notes_(notes),
        lds_ranges_(find_lds_ranges(listing)),
        needed_(options.pedantic ? listing.steps.size() : 0) {}

  void sweep(const Block& block, Flights& flights, bool report) {
    report_ = report;
    for (uint32_t index = block.first; index < block.end; ++index) {
      const Step& step = listing_.steps[index];
      if (isa::is_counter_wait(step.instruction.opcode)) {
        wait(index, flights);
        continue;
      }
      if (step.row().format == isa::Format::vinterp) wait_for_parameters(step, flights);
      const Tickets tickets = tickets_of(target_, step);
      if (translates_) end_translations(step, tickets, flights);
      if (!flights.empty()) inspect(index, tickets, returns(block, step), flights);
      if (is_call(step)) flights.clear();
      for (const Ticket& ticket : tickets) issue(index, ticket, flights);
    }
  }

  static bool join(Flights& into, const Flights& from) {
    bool changed = false;
    for (const Flight& flight : from) {
      const auto same =
          std::find_if(into.begin(), into.end(), [&](const Flight& other) { return other.key() == flight.key(); });
      if (same == into.end()) {
        into.push_back(flight);
        changed = true;
      } else if (flight.younger < same->younger || flight.younger_when_ended < same->younger_when_ended) {
        same->younger = std::min(same->younger, flight.younger);
        same->younger_when_ended = std::min(same->younger_when_ended, flight.younger_when_ended);
        changed = true;
      }
    }
    return changed;
  }

  void report_needless_waits() {
    for (const uint32_t index : waits_) {
      const Step& step = listing_.steps[index];
      isa::WaitCounts weakest = asked_by(step);
      for (unsigned i = 0; i < isa::counter_count; ++i)
        weakest.counts[i] = std::max(weakest.counts[i], needed_[index].counts[i]);
      if (weakest == asked_by(step) || step.instruction.use_count == 0) continue;
      const bool unneeded = weakest == isa::WaitCounts{};
      notes_.push_back({Problem::needless_wait, index, index,
                        unneeded ? "nothing needs this wait" : "a weaker wait would do",
                        unneeded ? "" : wait_text(target_, step.instruction.opcode, weakest)});
    }
  }

 private:
  [[nodiscard]] isa::WaitCounts asked_by(const Step& step) const {
    return isa::unpack_wait(target_, step.instruction.opcode, step.instruction.use_count != 0 ? step.immediate() : 0);
  }

  /// Both llc and Comber keep the return address in s[30:31]. A tail call uses other registers.
  [[nodiscard]] bool returns(const Block& block, const Step& step) const {
    constexpr isa::Reg return_address = 30;
    return step.instruction.opcode == Opcode::s_setpc_b64 && !listing_.is_kernel && block.successors[0] == nowhere &&
           step.read()[0].first == return_address;
  }

  /// Scalar and vector accesses never translate at the same time.
  static void end_translations(const Step& step, const Tickets& tickets, Flights& flights) {
    const Ticket* own =
        std::find_if(tickets.begin(), tickets.end(), [](const Ticket& ticket) { return ticket.guards_sources; });
    const bool drains = drains_translations(step);
    std::erase_if(flights, [&](const Flight& flight) {
      return flight.ticket.guards_sources && (drains || (own != tickets.end() && own->queue != flight.ticket.queue));
    });
  }

  /// An access that is over has been translated, and so have those before it.
  static void end_finished_translations(const isa::WaitCounts& counts, Flights& flights) {
    unsigned youngest = isa::WaitCounts::no_wait;
    for (const Flight& data : flights) {
      if (data.ticket.guards_sources || data.younger < counts[data.ticket.counter]) continue;
      for (const Flight& flight : flights) {
        if (flight.step == data.step && flight.ticket.guards_sources)
          youngest = std::min<unsigned>(youngest, flight.younger);
      }
    }
    std::erase_if(flights,
                  [&](const Flight& flight) { return flight.ticket.guards_sources && flight.younger >= youngest; });
  }

  /// Memory instructions keep their order, so only others can change a source too early. exec is a source too.
  static bool changes_source(const Step& step, const Tickets& tickets, const Step& access) {
    if (std::any_of(tickets.begin(), tickets.end(), [](const Ticket& ticket) { return ticket.guards_sources; }))
      return false;
    const bool reads_exec = access.row().has(Effect::reads_exec);
    if (reads_exec && step.row().has(Effect::writes_exec)) return true;
    return std::any_of(step.written().begin(), step.written().end(), [&](const Registers& written) {
      return (reads_exec && written.overlaps({isa::reg::exec, 2})) ||
             std::any_of(access.read().begin(), access.read().end(),
                         [&](const Registers& source) { return source.overlaps(written); });
    });
  }

  void wait(uint32_t index, Flights& flights) {
    const isa::WaitCounts counts = asked_by(listing_.steps[index]);
    if (pedantic_ && report_) waits_.push_back(index);
    if (translates_) end_finished_translations(counts, flights);
    std::erase_if(flights, [&](Flight& flight) {
      if (flight.younger < counts[flight.ticket.counter]) return false;
      if (!pedantic_ || flight.ended_by != nowhere) return true;
      flight.ended_by = index;
      flight.younger_when_ended = flight.younger;
      return false;
    });
  }

  static void wait_for_parameters(const Step& interpolation, Flights& flights) {
    const uint8_t most = interpolation.instruction.modifiers.selector;
    if (most == isa::no_export_wait) return;
    std::erase_if(
        flights, [&](const Flight& flight) { return flight.ticket.counter == Counter::exp && flight.younger >= most; });
  }

  void issue(uint32_t index, const Ticket& ticket, Flights& flights) {
    const Step& step = listing_.steps[index];
    // The hardware stalls rather than overflow a counter.
    const unsigned most = isa::counter_maximum(target_, ticket.counter);
    std::erase_if(flights, [&](Flight& flight) {
      if (flight.ticket.counter != ticket.counter) return false;
      if (flight.step == index && flight.ended_by == nowhere) return true;
      return ticket.queue != Queue::unordered && flight.ticket.queue == ticket.queue && ++flight.younger >= most;
    });
    const Registers result = step.written().empty() || ticket.guards_sources ? Registers{} : step.written()[0];
    if (result.count != 0 || ticket.guards_sources || pedantic_ || translates_ || faults_block_barriers_ ||
        writes_lds(step) || step.row().has(Effect::to_lds))
      flights.push_back({.step = index, .result = result, .result_sketch = sketch_of(result), .ticket = ticket});
    if (ticket.queue != Queue::rays) return;
    for (const Registers& more : step.written().subspan(1))
      flights.push_back({.step = index, .result = more, .result_sketch = sketch_of(more), .ticket = ticket});
  }

  /// Results of one queue arrive in order, so a later load may target a register that an earlier one does.
  [[nodiscard]] bool overwrites_in_order(const Step& step, const Flight& flight, const Tickets& tickets) const {
    if (!shares_queue(flight, tickets)) return false;
    if (step.row().unit == isa::Unit::lds || flight.ticket.queue == Queue::lds) return true;
    return target_.has(isa::Feature::loads_write_in_order) &&
           isa::texture_path(target_, step.instruction.opcode) ==
               isa::texture_path(target_, listing_.steps[flight.step].instruction.opcode);
  }

  [[nodiscard]] bool touches_result(const Step& step, const Tickets& tickets, const Flight& flight) const {
    const isa::Row& row = step.row();
    Registers held = flight.result;
    const bool may_clobber = isa::is_vector_alu(row.unit) || (row.has(Effect::loads) && !shares_queue(flight, tickets));
    if (may_clobber && target_.has(isa::Feature::half_loads_hold_dword)) held = {held.first, held.count};
    const auto overlaps = [&](const Registers& registers) { return registers.overlaps(held); };
    // A load of half a register names it as a source only to say that it keeps the rest.
    const bool keeps_rest = row.has(Effect::tied_result) && row.has(Effect::loads) && !row.has(Effect::atomic);
    if (std::any_of(step.read().begin(), step.read().end() - (keeps_rest ? 1 : 0), overlaps)) return true;
    if (row.has(Effect::reads_vcc) && overlaps({isa::reg::vcc, static_cast<uint8_t>(target_.mask_dwords())}))
      return true;
    return std::any_of(step.written().begin(), step.written().end(), overlaps) &&
           !overwrites_in_order(step, flight, tickets);
  }

  [[nodiscard]] bool overlaps_transfer(uint32_t index, const Flight& flight) const {
    if (lds_ranges_.empty() || listing_.steps[index].row().unit != isa::Unit::lds ||
        !listing_.steps[flight.step].row().has(Effect::to_lds))
      return false;
    const LdsRange written = lds_ranges_[flight.step][0];
    return lds_ranges_[index][0].overlaps(written) || lds_ranges_[index][1].overlaps(written);
  }

  /// Reports what the step needs and has not waited for. That counts as finished afterwards, so each fault shows once.
  void inspect(uint32_t index, const Tickets& tickets, bool is_return, Flights& flights) {
    const Step& step = listing_.steps[index];
    const bool barrier = is_barrier(step);
    std::array<std::optional<std::pair<Flight, Problem>>, isa::counter_count> worst;
    const bool only_registers = !barrier && !is_return && !pedantic_ && !translates_ &&
                                (lds_ranges_.empty() || step.row().unit != isa::Unit::lds);
    uint64_t touched = step.row().has(Effect::reads_vcc) ? sketch_of({isa::reg::vcc, 2}) : 0;
    for (const Registers& registers : step.operands()) touched |= sketch_of(registers);
    for (const Flight& flight : flights) {
      if (only_registers && !flight.ticket.guards_sources && (touched & flight.result_sketch) == 0) continue;
      const Step& producer = listing_.steps[flight.step];
      std::optional<Problem> problem;
      if (flight.ticket.guards_sources) {
        if (changes_source(step, tickets, producer)) problem = Problem::missing_wait;
      } else if (flight.result.count != 0 && (is_return || touches_result(step, tickets, flight))) {
        problem = Problem::missing_wait;
      } else if (barrier && writes_lds(producer)) {
        problem = Problem::lds_write_at_barrier;
      } else if (barrier && faults_block_barriers_) {
        problem = Problem::unsafe_replay;
      } else if (overlaps_transfer(index, flight)) {
        problem = Problem::transfer_overlap;
      }
      if (flight.ended_by != nowhere) {
        const bool may_need =
            may_synchronise(step) || (producer.row().has(Effect::to_lds) && step.row().unit == isa::Unit::lds);
        uint8_t& needed = needed_[flight.ended_by][flight.ticket.counter];
        if (problem || may_need) needed = std::min(needed, flight.younger_when_ended);
      } else if (auto& known = worst[static_cast<unsigned>(flight.ticket.counter)];
                 problem && (!known || flight.younger < known->first.younger)) {
        known = {flight, *problem};
      }
    }
    for (const auto& fault : worst) {
      if (fault) fix(index, fault->first, fault->second, flights);
    }
  }

  void fix(uint32_t index, const Flight& flight, Problem problem, Flights& flights) {
    const Counter counter = flight.ticket.counter;
    std::erase_if(flights, [&](const Flight& other) {
      return other.ticket.counter == counter && other.younger >= flight.younger;
    });
    if (!report_) return;
    std::string cause;
    if (flight.ticket.guards_sources) {
      cause = counter == Counter::exp ? "this changes a source of an export that may not have read it yet"
                                      : "this changes a source of an access that may still be replayed";
    } else if (problem == Problem::missing_wait) {
      isa::print_register(flight.result.first, flight.result.count, cause);
      cause += " may not have been loaded yet";
    } else if (problem == Problem::unsafe_replay) {
      cause = "with XNACK, this chip cannot leave a barrier to replay an access that is in flight (BackOffBarrier)";
    } else if (problem == Problem::lds_write_at_barrier) {
      cause = "a write to LDS may still be in flight at this barrier";
    } else {
      cause = fmt::format("a transfer may still be writing LDS bytes {} to {}", lds_ranges_[flight.step][0].begin,
                          lds_ranges_[flight.step][0].end - 1);
    }
    isa::WaitCounts counts;
    counts[counter] = flight.younger;
    notes_.push_back(
        {problem, flight.step, index, cause, wait_text(target_, isa::wait_opcode(target_, counter), counts)});
  }

  const Listing& listing_;
  const isa::Target& target_;
  bool pedantic_;
  bool translates_;  ///< The chip counts address translations.
  bool faults_block_barriers_;
  bool report_ = false;
  std::vector<Note>& notes_;
  std::vector<std::array<LdsRange, 2>> lds_ranges_;
  std::vector<isa::WaitCounts> needed_;  ///< Per wait, the weakest counts that serve what depends on it.
  std::vector<uint32_t> waits_;
};

}  // namespace

void check_counters(const Listing& listing, const Options& options, std::vector<Note>& notes) {
  CounterAnalysis analysis(listing, options, notes);
  follow_paths<Flights>(listing, analysis);
  analysis.report_needless_waits();
}

}  // namespace comber::check

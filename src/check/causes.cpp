#include "check/causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "check/analyses.h"
#include "check/queues.h"
#include "isa/opcodes.h"

namespace comber::check {
namespace {

using isa::Dependency;
using isa::Effect;
using isa::Opcode;

/// How far the search for a neighbouring producer or consumer goes, in steps.
constexpr uint32_t sight = 256;

bool any_overlaps(std::span<const Registers> all, const Registers& registers) {
  return std::ranges::any_of(all, [&](const Registers& other) { return other.overlaps(registers); });
}

bool is_nop(const Step& step) {
  return step.instruction.opcode == Opcode::s_nop || step.instruction.opcode == Opcode::v_nop;
}

const char* operation_of(const Step& step) {
  const isa::Row& row = step.row();
  if (row.has(Effect::to_lds)) return "a transfer to LDS";
  if (row.has(Effect::cache_control)) return "a cache operation";
  if (row.has(Effect::atomic)) return "an atomic operation";
  if (row.unit == isa::Unit::smem) return "a scalar load";
  if (row.unit == isa::Unit::lds)
    return row.has(Effect::stores) ? "a write to LDS" : row.has(Effect::loads) ? "a read from LDS" : "a lane exchange";
  return row.has(Effect::stores) ? "a store" : row.has(Effect::loads) ? "a load" : "an operation";
}

bool meets(const Step& step, Dependency dependency) {
  const bool is_valu = isa::is_vector_alu(step.row().unit);
  switch (dependency) {
    case Dependency::sa_sdst: return step.row().unit == isa::Unit::salu && !step.written().empty();
    case Dependency::va_vdst: return is_valu && std::ranges::any_of(step.written(), &Registers::is_vector);
    case Dependency::va_sdst: return is_valu && std::ranges::any_of(step.written(), &Registers::is_scalar);
    case Dependency::va_ssrc: return is_valu && std::ranges::any_of(step.read(), &Registers::is_scalar);
    case Dependency::va_vcc: return is_valu && any_overlaps(step.written(), {isa::reg::vcc, 2});
    case Dependency::vm_vsrc:
      return step.row().has(Effect::loads | Effect::stores) && step.row().unit != isa::Unit::smem;
    default: return false;
  }
}

/// Follows the operations in flight, and notes the causes of waits. Nops get a cause that names no instruction.
class WaitCauses {
 public:
  struct Flight {
    uint32_t step;
    Ticket ticket;
    uint8_t younger = 0;
  };
  using Flights = std::vector<Flight>;

  WaitCauses(const Listing& listing, std::vector<Cause>& causes) : listing_(listing), causes_(causes) {}

  void sweep(const Block& block, Flights& flights, bool report) {
    for (uint32_t index = block.first; index < block.end; ++index) {
      const Step& step = listing_.steps[index];
      const Opcode opcode = step.instruction.opcode;
      if (isa::is_counter_wait(opcode)) {
        wait(index, flights, report);
      } else if (opcode == Opcode::s_waitcnt_depctr && report) {
        explain_dependency_wait(index);
      } else if (is_nop(step) && report) {
        causes_.push_back({.delay = index, .reason = "no rule that the checker knows needs it"});
      } else {
        if (is_call(step)) flights.clear();
        for (const Ticket& ticket : tickets_of(listing_.target, step)) issue({index, ticket}, flights);
      }
    }
  }

  static bool join(Flights& into, const Flights& from) {
    bool changed = false;
    for (const Flight& flight : from) {
      const auto same = std::ranges::find_if(into, [&](const Flight& other) {
        return other.step == flight.step && other.ticket.counter == flight.ticket.counter;
      });
      if (same != into.end() && same->younger <= flight.younger) continue;
      same == into.end() ? into.push_back(flight) : void(*same = flight);
      changed = true;
    }
    return changed;
  }

 private:
  void issue(const Flight& issued, Flights& flights) const {
    const unsigned most = isa::counter_maximum(listing_.target, issued.ticket.counter);
    std::erase_if(flights, [&](Flight& flight) {
      return flight.ticket.counter == issued.ticket.counter && (flight.step == issued.step || ++flight.younger > most);
    });
    flights.push_back(issued);
  }

  void wait(uint32_t index, Flights& flights, bool report) {
    const Step& step = listing_.steps[index];
    const isa::WaitCounts counts = isa::unpack_wait(listing_.target, step.instruction.opcode,
                                                    step.instruction.use_count != 0 ? step.immediate() : 0);
    const auto ends = [&](const Flight& flight) { return flight.younger >= counts[flight.ticket.counter]; };
    if (report) {
      const size_t before = causes_.size();
      for (unsigned counter = 0; counter < isa::counter_count; ++counter) {
        Flights ended;
        for (const Flight& flight : flights) {
          if (flight.ticket.counter == static_cast<isa::Counter>(counter) && ends(flight)) ended.push_back(flight);
        }
        std::ranges::stable_sort(ended, {}, &Flight::younger);
        if (!ended.empty()) causes_.push_back(explain(index, ended));
      }
      if (causes_.size() == before) {
        causes_.push_back({.delay = index,
                           .reason = listing_.is_kernel ? "nothing that it counts is in flight"
                                                        : "the caller may have left operations in flight"});
      }
    }
    std::erase_if(flights, ends);
  }

  [[nodiscard]] bool needs(const Step& step, const Flight& flight) const {
    const Step& producer = listing_.steps[flight.step];
    const bool sources = flight.ticket.guards_sources;
    return isa::name(step.instruction.opcode).starts_with("s_barrier") ||
           std::ranges::any_of(sources ? producer.read() : producer.written(), [&](const Registers& guarded) {
             return any_overlaps(step.written(), guarded) || (!sources && any_overlaps(step.read(), guarded));
           });
  }

  /// `ended` has the youngest first.
  [[nodiscard]] Cause explain(uint32_t index, const Flights& ended) const {
    const auto cause = [&](const Flight& flight, uint32_t consumer) {
      return Cause{index, flight.step, consumer,
                   fmt::format("{} must {}", operation_of(listing_.steps[flight.step]),
                               flight.ticket.guards_sources ? "have read its sources" : "finish")};
    };
    for (uint32_t next = index + 1; next < listing_.steps.size() && next - index < sight; ++next) {
      const Step& step = listing_.steps[next];
      const auto needed = std::ranges::find_if(ended, [&](const Flight& flight) { return needs(step, flight); });
      if (needed != ended.end()) return cause(*needed, next);
      if (step.row().has(Effect::ends_flow)) break;
    }
    return cause(ended.front(), nowhere);
  }

  void explain_dependency_wait(uint32_t index) {
    const auto immediate = static_cast<uint16_t>(listing_.steps[index].immediate());
    Cause cause{.delay = index, .reason = "an earlier instruction's access to its registers must finish"};
    for (uint32_t earlier = index; earlier-- > 0 && index - earlier < sight && cause.producer == nowhere;) {
      for (unsigned field = 0; field < isa::dependency_count; ++field) {
        const auto dependency = static_cast<Dependency>(field);
        const bool waits = isa::dependency_wait(immediate, dependency) < isa::dependency_maximum(dependency);
        if (waits && meets(listing_.steps[earlier], dependency)) cause.producer = earlier;
      }
    }
    causes_.push_back(std::move(cause));
  }

  const Listing& listing_;
  std::vector<Cause>& causes_;
};

/// The findings in the code without its nops, by the steps of the code with them.
std::vector<Note> shortfalls_without_nops(const Listing& listing) {
  Listing bare{.target = listing.target, .is_kernel = listing.is_kernel, .blocks = listing.blocks};
  std::vector<uint32_t> original;
  for (Block& block : bare.blocks) {
    const auto first = static_cast<uint32_t>(original.size());
    for (uint32_t index = block.first; index < block.end; ++index) {
      if (is_nop(listing.steps[index])) continue;
      original.push_back(index);
      bare.steps.push_back(listing.steps[index]);
    }
    block.first = first;
    block.end = static_cast<uint32_t>(original.size());
  }
  std::vector<Note> notes;
  check_wait_states(bare, {}, notes);
  for (Note& note : notes) {
    note.producer = original[note.producer];
    note.consumer = original[note.consumer];
  }
  return notes;
}

}  // namespace

std::vector<Cause> find_causes(const Listing& listing) {
  std::vector<Cause> causes;
  WaitCauses waits(listing, causes);
  follow_paths<WaitCauses::Flights>(listing, waits);
  for (const Note& note : shortfalls_without_nops(listing)) {
    // Across a back edge, the nops stand after the producer or at the head of the loop.
    constexpr uint32_t longest_hazard = 20;
    const auto explain_between = [&](uint32_t first, uint32_t end) {
      for (auto cause = std::ranges::lower_bound(causes, first, {}, &Cause::delay);
           cause != causes.end() && cause->delay < end; ++cause) {
        if (is_nop(listing.steps[cause->delay]) && cause->producer == nowhere)
          *cause = {cause->delay, note.producer, note.consumer, note.cause.substr(0, note.cause.rfind(", and"))};
      }
    };
    const bool adjacent = note.producer < note.consumer && note.consumer - note.producer <= 2 * longest_hazard;
    explain_between(adjacent ? note.producer : note.consumer - std::min(note.consumer, longest_hazard), note.consumer);
    if (!adjacent) explain_between(note.producer, note.producer + longest_hazard);
  }
  return causes;
}

}  // namespace comber::check

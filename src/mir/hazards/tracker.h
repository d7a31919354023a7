#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "mir/function.h"

namespace comber::mir {

enum class Cause : uint8_t;   // mir/hazards/rules.h
enum class Trait : uint32_t;  // mir/hazards/rules.h
struct ChipHazards;

/// What must come before an instruction.
struct Gap {
  uint8_t wait_states = 0;
  uint8_t vector_nops = 0;
  bool vector_move = false;
  bool wait_for_valu = false;

  [[nodiscard]] bool is_empty() const { return wait_states == 0 && vector_nops == 0 && !vector_move && !wait_for_valu; }
  /// The instructions that it takes, but for wait states, which count one each.
  [[nodiscard]] unsigned size() const {
    return wait_states + vector_nops + (vector_move ? 1 : 0) + (wait_for_valu ? 1 : 0);
  }
};

/// Follows instructions over physical registers, and tells how far the next one must be from them by rules.h.
/// It keeps only the few events that can still matter, so each question takes constant time.
class HazardTracker {
 public:
  struct Event {
    Cause cause;
    uint8_t passes = 0;
    isa::Opcode opcode{};
    uint16_t first = 0;  ///< Registers, or a hardware register's number.
    uint16_t end = 0;
    uint8_t lifetime = 0;
    bool counts_valus = false;  ///< Its age is in vector ALU instructions, not wait states.
    uint8_t age = 0;
    uint8_t later_trans = 0;
  };

  explicit HazardTracker(const Function& function);

  [[nodiscard]] Trait traits_of(const Inst& inst) const;
  [[nodiscard]] Gap gap_before(const Inst& inst, Trait traits) const;
  /// What must come before a jump to code that may start with anything. That code assumes `assume_foreign_code`.
  [[nodiscard]] Gap gap_before_leaving() const;
  void assume_foreign_code();

  /// Lets the instruction's time pass, without its events.
  void pass(const Inst& inst, Trait traits);
  void pass(const Gap& gap);
  void issue(const Inst& inst, Trait traits);

  /// Whether an event can meet a later instruction only together with one that is yet to be issued.
  [[nodiscard]] bool awaits_second_event() const;

  /// Forgets everything, as at a jump's target.
  void clear();
  std::vector<Event>& events() { return events_; }
  /// Adds to `known` the events that it does not cover already, and tells whether there were any.
  static bool join(std::vector<Event>& known, const std::vector<Event>& more);

 private:
  /// `work` is whether any of the vector ALU instructions is no v_nop.
  void age(unsigned wait_states, unsigned valus, bool work = false);
  void drain_valu();
  void record(const Inst& inst, Trait traits);
  void record_valu(const Inst& inst, Trait traits);
  void record_matrix(const Inst& inst, Trait traits);
  void record_scalar(const Inst& inst, Trait traits);
  void add(Cause cause, const Inst& inst, unsigned first = 0, unsigned count = 0, unsigned passes = 0);
  void add(Cause cause, const Inst& inst, const Operand& operand, unsigned passes = 0);
  [[nodiscard]] bool is_active(Cause cause) const;
  [[nodiscard]] bool breaks_clause(const Inst& inst) const;
  void extend_clause(const Inst& inst, Trait traits);

  const Function& function_;
  const ChipHazards& chip_;
  std::vector<Event> events_;
  /// With XNACK, neighbouring memory instructions of one kind are replayed together, so none may overwrite a source.
  bool replays_;
  Trait clause_kind_{};
  bool clause_writes_ = false;
  bool clause_overwrites_ = false;
  std::bitset<isa::reg::end> clause_sources_;
  std::bitset<isa::reg::end> clause_results_;
};

}  // namespace comber::mir

// VALUPartialForwardingHazard, of gfx11 in wave64: an instruction reads two fresh results, and a scalar instruction
// changed exec between the two that made them.
#include <algorithm>

#include "check/analyses.h"
#include "isa/chips.h"
#include "isa/opcodes.h"

namespace comber::check {
namespace {

constexpr isa::PerChip<bool> affected{{isa::chips::gfx11, true},
                                      {isa::chips::gfx9 | isa::chips::gfx10 | isa::chips::gfx12, false}};

/// The most vector instructions between the two results, and between the later one and their reader.
constexpr int most_between_results = 2;
constexpr int most_before_reader = 4;

/// A result, or with `earlier` two that must not be read together.
struct Fresh {
  uint32_t step;
  uint32_t earlier = nowhere;
  int age = 0;
  bool exec_changed = false;
  bool operator==(const Fresh&) const = default;
};
using State = std::vector<Fresh>;

class ForwardingAnalysis {
 public:
  ForwardingAnalysis(const Listing& listing, std::vector<Note>& notes) : listing_(listing), notes_(notes) {}

  void sweep(const Block& block, State& state, bool report) {
    for (uint32_t index = block.first; index < block.end; ++index) {
      const Step& step = listing_.steps[index];
      const isa::Unit unit = step.row().unit;
      if (unit == isa::Unit::vmem || unit == isa::Unit::flat || unit == isa::Unit::lds || is_call(step) ||
          waits_for(step, isa::Dependency::va_vdst)) {
        state.clear();
      } else if (isa::is_vector_alu(unit)) {
        step_vector(index, state, report);
      } else if (writes_exec(step)) {
        for (Fresh& fresh : state) fresh.exec_changed = fresh.earlier == nowhere;
      }
    }
  }

  static bool join(State& into, const State& from) {
    const size_t before = into.size();
    for (const Fresh& fresh : from) {
      if (std::ranges::find(into, fresh) == into.end()) into.push_back(fresh);
    }
    return into.size() != before;
  }

 private:
  /// Whether one of `registers` overlaps a vector result of that step.
  [[nodiscard]] bool meets(std::span<const Registers> registers, uint32_t producer) const {
    const Registers result = listing_.steps[producer].written()[0];
    return std::ranges::any_of(registers, [&](const Registers& other) { return other.overlaps(result); });
  }

  /// Two operands must each take one of the results; a wide operand that holds both is forwarded as one.
  [[nodiscard]] bool reads_both(const Step& step, const Fresh& pair) const {
    const auto reads_only = [&](uint32_t one, uint32_t other) {
      return std::ranges::any_of(step.read(), [&](const Registers& source) {
        return meets({&source, 1}, one) && (one == pair.step || !meets({&source, 1}, other));
      });
    };
    return reads_only(pair.step, pair.earlier) && reads_only(pair.earlier, pair.step);
  }

  void step_vector(uint32_t index, State& state, bool report) {
    const Step& step = listing_.steps[index];
    const auto pair = std::ranges::find_if(
        state, [&](const Fresh& fresh) { return fresh.earlier != nowhere && reads_both(step, fresh); });
    if (pair != state.end()) {
      if (report) {
        notes_.push_back({Problem::missing_wait_states, pair->step, index,
                          "two results are forwarded across a change of exec (VALUPartialForwardingHazard)",
                          "s_waitcnt_depctr depctr_va_vdst(0)"});
      }
      state.clear();
    }
    const bool has_result = !step.written().empty() && step.written()[0].is_vector();
    State next;
    for (Fresh fresh : state) {
      const bool is_pair = fresh.earlier != nowhere;
      if (meets(step.written(), fresh.step) || (is_pair && meets(step.written(), fresh.earlier))) continue;
      if (has_result && fresh.exec_changed) next.push_back({index, fresh.step});
      if (++fresh.age <= (is_pair ? most_before_reader : most_between_results)) next.push_back(fresh);
    }
    if (has_result) next.push_back({index});
    state.swap(next);
  }

  const Listing& listing_;
  std::vector<Note>& notes_;
};

}  // namespace

void check_partial_forwarding(const Listing& listing, std::vector<Note>& notes) {
  if (!affected[listing.target.chip()] || listing.target.wave_size != 64) return;
  ForwardingAnalysis analysis(listing, notes);
  follow_paths<State>(listing, analysis);
}

}  // namespace comber::check

// The instructions whose effects are not yet forwarded along each path, and what follows them too closely.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "check/analyses.h"
#include "check/spacing_rules.h"
#include "isa/opcodes.h"

namespace comber::check {
namespace {

struct Recent {
  uint32_t step;
  int elapsed;  ///< Wait states since, the fewest on any path.
};
using Window = std::vector<Recent>;

std::string nops_text(int states) {
  constexpr int longest_nop = 16;
  std::string text;
  for (; states > 0; states -= longest_nop)
    text += fmt::format("{}s_nop {}", text.empty() ? "" : "; ", std::min(states, longest_nop) - 1);
  return text;
}

class WaitStateAnalysis {
 public:
  WaitStateAnalysis(const Listing& listing, std::vector<Note>& notes) : listing_(listing), notes_(notes) {
    for (const SpacingRule& rule : spacing_rules()) {
      const Distance& distance = distance_of(rule);
      if (distance.base > 0 || distance.plus_passes || distance.at_two_passes > 0) rules_.push_back(&rule);
    }
    if (rules_.empty()) return;
    kinds_.reserve(listing.steps.size());
    for (const Step& step : listing.steps) kinds_.push_back(kind_of(step));
  }

  [[nodiscard]] bool has_rules() const { return !rules_.empty(); }

  void sweep(const Block& block, Window& window, bool report) {
    for (uint32_t index = block.first; index < block.end; ++index) {
      const Step& step = listing_.steps[index];
      if (report && kinds_[index].traits != Trait::none) inspect(index, window);
      const int states =
          step.instruction.opcode == isa::Opcode::s_nop ? static_cast<int>(step.immediate() & 15) + 1 : 1;
      std::erase_if(window, [&](Recent& recent) {
        return (recent.elapsed += states) >= kinds_[recent.step].reach || recent.step == index || is_call(step);
      });
      if (kinds_[index].reach > 0) window.push_back({index, 0});
    }
  }

  static bool join(Window& into, const Window& from) {
    bool changed = false;
    for (const Recent& recent : from) {
      const auto same =
          std::find_if(into.begin(), into.end(), [&](const Recent& other) { return other.step == recent.step; });
      if (same != into.end() && same->elapsed <= recent.elapsed) continue;
      same == into.end() ? into.push_back(recent) : void(*same = recent);
      changed = true;
    }
    return changed;
  }

 private:
  struct Kind {
    Trait traits;
    int passes;
    int reach;              ///< The longest distance of any rule that it is first in.
    uint64_t first_in = 0;  ///< One bit per rule.
    uint64_t second_in = 0;
  };

  [[nodiscard]] const Distance& distance_of(const SpacingRule& rule) const {
    return rule.distances[static_cast<unsigned>(listing_.target.chip())];
  }
  [[nodiscard]] int states_for(const SpacingRule& rule, int passes) const {
    const Distance& distance = distance_of(rule);
    return passes == 2 && distance.at_two_passes >= 0 ? distance.at_two_passes
                                                      : distance.base + (distance.plus_passes ? passes : 0);
  }

  [[nodiscard]] Kind kind_of(const Step& step) const {
    Kind kind{traits_of(step), 0, 0};
    if (has_any(kind.traits, Trait::mfma))
      kind.passes =
          static_cast<int>(isa::matrix_passes(listing_.target, step.instruction.opcode, step.instruction.modifiers));
    for (unsigned i = 0; i < rules_.size(); ++i) {
      if (has_any(kind.traits, rules_[i]->second)) kind.second_in |= uint64_t{1} << i;
      if (!has_any(kind.traits, rules_[i]->first)) continue;
      kind.first_in |= uint64_t{1} << i;
      kind.reach = std::max(kind.reach, states_for(*rules_[i], kind.passes));
    }
    return kind;
  }

  /// Reports the largest shortfall. Its nops count as inserted afterwards, so each fault shows once.
  void inspect(uint32_t index, Window& window) {
    int missing = 0;
    Note note{Problem::missing_wait_states, 0, index};
    for (const Recent& recent : window) {
      const Kind& first = kinds_[recent.step];
      for (uint64_t both = first.first_in & kinds_[index].second_in; both != 0; both &= both - 1) {
        const SpacingRule* rule = rules_[std::countr_zero(both)];
        const int needed = states_for(*rule, first.passes);
        if (needed - recent.elapsed <= missing ||
            !are_linked(rule->link, listing_.steps[recent.step], listing_.steps[index]))
          continue;
        missing = needed - recent.elapsed;
        note.producer = recent.step;
        note.cause =
            fmt::format("{}: {} wait states are needed, and {} have passed", rule->cause, needed, recent.elapsed);
      }
    }
    if (missing == 0) return;
    note.mend = nops_text(missing);
    notes_.push_back(std::move(note));
    for (Recent& recent : window) recent.elapsed += missing;
  }

  const Listing& listing_;
  std::vector<Note>& notes_;
  std::vector<const SpacingRule*> rules_;
  std::vector<Kind> kinds_;
};

}  // namespace

void check_wait_states(const Listing& listing, std::vector<Note>& notes) {
  WaitStateAnalysis analysis(listing, notes);
  if (analysis.has_rules()) follow_paths<Window>(listing, analysis);
}

}  // namespace comber::check

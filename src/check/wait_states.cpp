// The instructions whose effects are not yet forwarded along each path, and what follows them too closely.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "check/analyses.h"
#include "check/spacing_rules.h"
#include "isa/opcodes.h"
#include "support/error.h"

namespace comber::check {
namespace {

struct Recent {
  uint32_t step;
  Measure measure;
  int elapsed = 0;  ///< The least on any path.
  int later_trans = 0;
};
using Window = std::vector<Recent>;

std::string nops_text(int states) {
  constexpr int longest_nop = 16;
  std::string text;
  for (; states > 0; states -= longest_nop)
    text += fmt::format("{}s_nop {}", text.empty() ? "" : "; ", std::min(states, longest_nop) - 1);
  return text;
}

std::string fix_for(Measure measure, int missing) {
  switch (measure) {
    case Measure::wait_states:
    case Measure::states_or_valu: return nops_text(missing);
    case Measure::valus: return missing == 1 ? "v_nop" : fmt::format(".rept {}; v_nop; .endr", missing);
    case Measure::working_valus: return "v_mov_b32 v0, v0";
    case Measure::valus_or_drain: return "s_waitcnt_depctr depctr_va_vdst(0)";
    case Measure::scalar_results: return "s_waitcnt_depctr depctr_sa_sdst(0) depctr_va_sdst(0)";
    case Measure::sources_read: return "s_waitcnt_depctr depctr_vm_vsrc(0)";
    case Measure::salus: return "s_mov_b32 null, 0";
    case Measure::vector_to_scalar: return "s_waitcnt_depctr depctr_sa_sdst(0)";
    case Measure::vcc_writes: return "s_mov_b64 vcc, vcc";
    case Measure::tensor_waits: return "s_wait_tensorcnt 10";
  }
  return {};
}

std::string cause_for(const SpacingRule& rule, int needed, int elapsed) {
  if (rule.measure != Measure::wait_states && rule.measure != Measure::valus) return rule.cause;
  return fmt::format("{}: {} {} are needed, and {} have passed", rule.cause, needed,
                     rule.measure == Measure::valus ? "vector instructions" : "wait states", elapsed);
}

class WaitStateAnalysis {
 public:
  WaitStateAnalysis(const Listing& listing, const Options& options, std::vector<Note>& notes)
      : listing_(listing), options_(options), notes_(notes) {
    for (const SpacingRule& rule : spacing_rules()) {
      const Distance& distance = distance_of(rule);
      if (options.as_llc22 && rule.llc22 == Llc22::lacks_it) continue;
      if (distance.base > 0 || distance.plus_passes || distance.at_two_passes > 0) rules_.push_back(&rule);
    }
    COMBER_ASSERT(rules_.size() <= 64);
    if (rules_.empty()) return;
    kinds_.reserve(listing.steps.size());
    for (const Step& step : listing.steps) kinds_.push_back(kind_of(step));
  }

  [[nodiscard]] bool has_rules() const { return !rules_.empty(); }

  void sweep(const Block& block, Window& window, bool report) {
    for (uint32_t first = block.first, end = 0; first < block.end; first = end) {
      // The halves of a pair issue together.
      end = first + (listing_.steps[first].instruction.form == isa::Form::dual_x ? 2 : 1);
      for (uint32_t index = first; report && index < end; ++index) {
        if (kinds_[index].second_in != 0) inspect(index, window);
      }
      let_pass(first, window);
      for (uint32_t index = first; index < end; ++index) remember(index, window);
    }
  }

  static bool join(Window& into, const Window& from) {
    bool changed = false;
    for (const Recent& recent : from) {
      const auto same = std::ranges::find_if(
          into, [&](const Recent& other) { return other.step == recent.step && other.measure == recent.measure; });
      if (same == into.end()) {
        into.push_back(recent);
      } else if (same->elapsed > recent.elapsed || same->later_trans > recent.later_trans) {
        same->elapsed = std::min(same->elapsed, recent.elapsed);
        same->later_trans = std::min(same->later_trans, recent.later_trans);
      } else {
        continue;
      }
      changed = true;
    }
    return changed;
  }

 private:
  struct Kind {
    Trait traits;
    int passes = 0;
    std::array<int8_t, measure_count> reach{};  ///< The longest distance of any rule that it is first in.
    uint64_t first_in = 0;                      ///< One bit per rule.
    uint64_t second_in = 0;
  };

  [[nodiscard]] const Distance& distance_of(const SpacingRule& rule) const {
    // llc 22 gives this generic target only gfx942's distances, although its code also runs on gfx950.
    const isa::Chip chip = listing_.target.chip();
    return rule.distances[options_.as_llc22 && chip == isa::Chip::gfx9_4_generic ? isa::Chip::gfx942 : chip];
  }
  [[nodiscard]] int distance_for(const SpacingRule& rule, int passes) const {
    const Distance& distance = distance_of(rule);
    return passes == 2 && distance.at_two_passes >= 0 ? distance.at_two_passes
                                                      : distance.base + (distance.plus_passes ? passes : 0);
  }

  [[nodiscard]] Kind kind_of(const Step& step) const {
    Kind kind{traits_of(step)};
    if (has_any(kind.traits, Trait::mfma | Trait::wmma)) kind.passes = passes_of(listing_.target, step);
    const bool is_half = step.instruction.form == isa::Form::dual_x || step.instruction.form == isa::Form::dual_y;
    for (unsigned i = 0; i < rules_.size(); ++i) {
      const SpacingRule& rule = *rules_[i];
      const bool is_excused = options_.as_llc22 && is_half && rule.llc22 == Llc22::lacks_it_for_pairs;
      if (has_any(kind.traits, rule.second) && !is_excused) kind.second_in |= uint64_t{1} << i;
      if (!has_any(kind.traits, rule.first)) continue;
      kind.first_in |= uint64_t{1} << i;
      int8_t& reach = kind.reach[static_cast<unsigned>(rule.measure)];
      reach = std::max(reach, static_cast<int8_t>(distance_for(rule, kind.passes)));
    }
    return kind;
  }

  void let_pass(uint32_t index, Window& window) const {
    const Step& step = listing_.steps[index];
    if (is_call(step)) window.clear();
    const Trait traits = kinds_[index].traits;
    std::erase_if(window, [&](Recent& recent) {
      recent.elapsed += counts_as(recent.measure, listing_.target, step, traits);
      if (recent.measure == Measure::valus_or_drain && has_any(traits, Trait::trans)) ++recent.later_trans;
      return recent.elapsed >= kinds_[recent.step].reach[static_cast<unsigned>(recent.measure)] ||
             recent.later_trans == 2 || recent.step == index;
    });
  }

  void remember(uint32_t index, Window& window) const {
    // Some measures may never move on. Only code that touches hundreds of registers loses a finding to this limit.
    constexpr size_t most_remembered = 256;
    for (unsigned measure = 0; kinds_[index].first_in != 0 && measure < measure_count; ++measure) {
      if (kinds_[index].reach[measure] <= 0) continue;
      if (window.size() >= most_remembered) window.erase(window.begin());
      window.push_back({index, static_cast<Measure>(measure)});
    }
  }

  /// Reports the largest shortfall. Its fix counts as inserted afterwards, so each fault shows once.
  void inspect(uint32_t index, Window& window) {
    int missing = 0;
    Measure measure{};
    Note note{Problem::missing_wait_states, 0, index};
    for (const Recent& recent : window) {
      const Kind& first = kinds_[recent.step];
      for (uint64_t both = first.first_in & kinds_[index].second_in; both != 0; both &= both - 1) {
        const SpacingRule& rule = *rules_[std::countr_zero(both)];
        const int needed = distance_for(rule, first.passes);
        if (rule.measure != recent.measure || needed - recent.elapsed <= missing ||
            !are_linked(rule.link, listing_.steps[recent.step], listing_.steps[index]))
          continue;
        missing = needed - recent.elapsed;
        measure = rule.measure;
        note.producer = recent.step;
        note.cause = cause_for(rule, needed, recent.elapsed);
      }
    }
    if (missing == 0) return;
    note.fix = fix_for(measure, missing);
    notes_.push_back(std::move(note));
    const bool adds_nops = measure == Measure::wait_states || measure == Measure::valus;
    for (Recent& recent : window) {
      if (recent.measure == measure) recent.elapsed += adds_nops ? missing : whole_distance;
    }
  }

  const Listing& listing_;
  const Options& options_;
  std::vector<Note>& notes_;
  std::vector<const SpacingRule*> rules_;
  std::vector<Kind> kinds_;
};

}  // namespace

void check_wait_states(const Listing& listing, const Options& options, std::vector<Note>& notes) {
  WaitStateAnalysis analysis(listing, options, notes);
  if (analysis.has_rules()) follow_paths<Window>(listing, analysis);
}

}  // namespace comber::check

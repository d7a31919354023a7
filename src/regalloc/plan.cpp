#include "regalloc/plan.h"

#include <algorithm>
#include <bit>
#include <queue>
#include <utility>

#include "regalloc/shrink.h"
#include "support/bits.h"

namespace comber::regalloc {
namespace {

using isa::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;

/// For how many points a register stays unused between two bundles. After a load the gap covers a clause, which XNACK
/// may replay, and lets `reschedule` issue the load earlier.
constexpr uint8_t short_rest = 4;
constexpr uint8_t load_rest = 24;

/// What the instructions around a bundle would like.
struct Preferences {
  Location fixed = nowhere;  ///< A home for the first web that saves a copy to or from a named register.
  WebId partner = no_web;    ///< Sharing its register with `partnered` shortens an encoding.
  WebId partnered = no_web;
  uint32_t vcc_gain = 0;
  uint32_t weight = 0;  ///< Of the copies to and from a spill slot.
  uint8_t rest_before = short_rest;
  uint8_t rest_after = short_rest;
  bool crosses_blocks = false;

  bool listed = false;
};

class Planner {
 public:
  Planner(const mir::Function& function, const LiveRanges& live, const RegisterFile& file, Bundles& bundles)
      : function_(function), live_(live), file_(file), bundles_(bundles), preferences_(bundles.bundles.size()) {}

  Plan run(bool spread) {
    for (BlockId block = 0; block < function_.blocks.size(); ++block) find_preferences(block);
    std::vector<uint32_t> order = in_order();
    const auto is_spilled = [&](uint32_t id) { return bundles_.webs[bundles_.bundles[id].first].bank == slot_bank; };
    std::vector<uint32_t> spilled;
    std::copy_if(order.begin(), order.end(), std::back_inserter(spilled), is_spilled);
    if (!spilled.empty()) std::erase_if(order, is_spilled);

    if (!spread || !place_all(order, true)) place_all(order, false);
    const auto is_agpr = [&](uint32_t id) { return bundles_.webs[bundles_.bundles[id].first].bank == Bank::agpr; };
    if (file_.limit(Bank::agpr) != 0 && std::none_of(homeless_.begin(), homeless_.end(), is_agpr)) {
      move_slots_to_agprs(spilled);
    }
    number_slots(spilled);
    plan_.homeless = static_cast<uint32_t>(homeless_.size());
    return std::move(plan_);
  }

 private:
  [[nodiscard]] bool is_ours(const Operand& operand) const { return is_value_on(file_.side, function_, operand); }
  Preferences& preferences_of(mir::Value value) { return preferences_[bundles_.webs[bundles_.web_of(value)].bundle]; }

  /// Returns whether every bundle has a home. With `spread` it gives up at the first that has none.
  bool place_all(std::span<const uint32_t> order, bool spread) {
    for (Web& web : bundles_.webs) web.home = nowhere;
    homeless_.clear();
    reserve_fixed();
    inactive_uses_ = bundles_.named_inactive_uses;
    if (file_.side == Side::scalar) hand_out_vcc();
    for (const uint32_t id : order) {
      if (bundles_.webs[bundles_.bundles[id].first].home != nowhere || place(id, spread)) continue;
      homeless_.push_back(id);
      if (spread) break;
    }
    return homeless_.empty();
  }

  void reserve_fixed() {
    const Point points = live_.layout().point_count();
    for (const Bank bank : {Bank::sgpr, Bank::vgpr, Bank::agpr}) {
      if (file_.limit(bank) == 0) continue;
      plan_.of(bank) = Occupancy(points, bank == Bank::sgpr ? isa::reg::ttmp0 : file_.limit(bank));
    }
    const auto take = [&](RegisterRun run, Range range) {
      const Bank bank = bank_at(run.first);
      plan_.of(bank).take(run.first - first_register(bank), run.count, range);
    };
    for (const RegisterRun& run : file_.reserved) take(run, {0, points});
    for (const FixedRange& fixed : live_.fixed()) take(fixed.run, fixed.range);
  }

  void find_preferences(BlockId block) {
    const uint32_t weight = live_.layout().weight(block);
    const Point end = live_.layout().end(block);
    for (const uint32_t index : live_.involved(block)) {
      const Inst& inst = function_.blocks[block].insts[index];
      for (const Operand& def : function_.defs(inst)) {
        for (unsigned i = 0; is_ours(def) && i < def.count; ++i) {
          const uint32_t id = bundles_.webs[bundles_.web_of(def.id + i)].bundle;
          if (std::exchange(preferences_[id].listed, true)) continue;
          preferences_[id].crosses_blocks = bundles_.bundles[id].hull.end >= end;
          by_start_.push_back(id);
        }
      }
      if (inst.pseudo == mir::Pseudo::reg_sequence) prefer_for_reg_sequence(inst, weight);
      if (inst.pseudo == mir::Pseudo::none) prefer_for_instruction(inst, weight);
    }
  }

  void prefer_for_reg_sequence(const Inst& reg_sequence, uint32_t weight) {
    const Operand& result = function_.defs(reg_sequence)[0];
    unsigned offset = 0;
    for (const Operand& part : function_.uses(reg_sequence)) {
      if (is_ours(result) && part.is_reg()) prefer_register(result.id + offset, part.id);
      if (is_ours(part) && result.is_reg()) prefer_register(part.id, result.id + offset);
      if (is_ours(part)) preferences_of(part.id).weight += weight;
      offset += part.count;
    }
    if (is_ours(result)) preferences_of(result.id).weight += weight;
  }

  void prefer_register(mir::Value value, Location reg) {
    const WebId web = bundles_.web_of(value);
    const uint32_t offset = web - bundles_.bundle_of(web).first;
    if (bank_at(reg) != function_.banks[value] || reg < first_register(bank_at(reg)) + offset) return;
    Preferences& preferences = preferences_of(value);
    if (reg - offset == isa::reg::vcc) {
      preferences.vcc_gain += 8;
    } else if (preferences.fixed == nowhere) {
      preferences.fixed = reg - offset;
    }
  }

  void prefer_for_instruction(const Inst& inst, uint32_t weight) {
    const isa::Row& row = isa::row(inst.opcode);
    const std::span<const Operand> defs = function_.defs(inst);
    const std::span<const Operand> uses = function_.uses(inst);
    if (defs.empty()) return;
    if (row.has(isa::Effect::loads)) {
      if (is_ours(defs[0])) preferences_of(defs[0].id).rest_before = load_rest;
      if (row.unit == isa::Unit::lds) return;
      for (const Operand& use : uses) {
        if (is_ours(use)) preferences_of(use.id).rest_after = load_rest;
      }
    } else if (file_.side == Side::scalar && shrinks_with_vcc(function_, inst)) {
      for (unsigned i = 0; i < inst.def_count + inst.use_count; ++i) {
        const Operand& operand = function_.operands[inst.first_operand + i];
        if (is_ours(operand) && row.slots[i].type == isa::ValueType::lane_mask) {
          preferences_of(operand.id).vcc_gain += std::min(weight, 64U);
        }
      }
    } else if (is_ours(defs[0])) {
      const unsigned source = source_worth_overwriting(function_, inst);
      if (source != no_source && is_ours(uses[source])) {
        pair_up(defs[0].id, uses[source].id);
        pair_up(uses[source].id, defs[0].id);
      }
    }
  }

  void pair_up(mir::Value value, mir::Value other) {
    Preferences& preferences = preferences_of(value);
    if (preferences.partner != no_web || &preferences == &preferences_of(other)) return;
    preferences.partner = bundles_.web_of(other);
    preferences.partnered = bundles_.web_of(value);
  }

  /// Bundles that cross blocks go first, widest and then longest; the rest go widest first, and then as they come.
  [[nodiscard]] std::vector<uint32_t> in_order() const {
    constexpr unsigned id_bits = 26;
    WorkVector<uint64_t> keys;
    std::vector<uint32_t> order(by_start_.size());
    size_t plain = 0;
    for (const uint32_t id : by_start_) {
      const Bundle& bundle = bundles_.bundles[id];
      const Preferences& preferences = preferences_[id];
      const Point length = bundle.hull.end - bundle.hull.start;
      const bool is_long = preferences.crosses_blocks;
      if (bundle.width == 1 && !is_long && preferences.fixed == nowhere) {
        order[plain++] = id;
        continue;
      }
      const uint64_t narrowness = 15 - std::bit_width(bundle.width - 1U);
      const uint64_t kind = preferences.fixed != nowhere ? 0 : narrowness | (is_long ? 0 : 16);
      const uint64_t rank = is_long ? ~length : bundle.hull.start;
      keys.push_back((kind << 30 | (rank & low_mask(30))) << id_bits | id);
    }
    std::sort(keys.begin(), keys.end());
    std::move_backward(order.begin(), order.begin() + static_cast<ptrdiff_t>(plain), order.end());
    std::transform(keys.begin(), keys.end(), order.begin(), [](uint64_t key) { return key & low_mask(id_bits); });
    return order;
  }

  /// Short lives with many uses go first.
  void hand_out_vcc() {
    WorkVector<std::pair<uint32_t, uint32_t>> candidates;
    for (uint32_t id = 0; id < bundles_.bundles.size(); ++id) {
      const Bundle& bundle = bundles_.bundles[id];
      const bool fits = bundle.width == function_.target.mask_dwords() && bundle.residue == 0 && bundle.alignment <= 2;
      if (!fits || preferences_[id].vcc_gain == 0 || bundles_.webs[bundle.first].bank != Bank::sgpr) continue;
      candidates.emplace_back(16 * (bundle.hull.end - bundle.hull.start) / preferences_[id].vcc_gain, id);
    }
    std::sort(candidates.begin(), candidates.end());
    for (const auto& [cost, id] : candidates) {
      const Bundle& bundle = bundles_.bundles[id];
      if (!blocked_starts(bundle, 0, 0).test(isa::reg::vcc)) settle(bundle, isa::reg::vcc);
    }
  }

  /// Calls `visit` with a web's ranges, those that touch as one.
  template <typename Visit>
  void for_each_stretch(WebId web, Visit visit) const {
    const std::span<const Range> ranges = bundles_.ranges_of(web);
    Range stretch = ranges[0];
    for (const Range& range : ranges.subspan(1)) {
      if (range.start != stretch.end) {
        visit(stretch);
        stretch.start = range.start;
      }
      stretch.end = range.end;
    }
    visit(stretch);
  }

  /// How many webs from `web` on, and before `end`, are live at the same points.
  [[nodiscard]] uint32_t alike_webs(WebId web, WebId end) const {
    const auto equal = [](const Range& a, const Range& b) { return a.start == b.start && a.end == b.end; };
    const std::span<const Range> ranges = bundles_.ranges_of(web);
    WebId next = web + 1;
    for (; next < end; ++next) {
      const std::span<const Range> others = bundles_.ranges_of(next);
      if (!std::equal(ranges.begin(), ranges.end(), others.begin(), others.end(), equal)) break;
    }
    return next - web;
  }

  /// The registers at which the bundle cannot start, if it also needs them a little before and after its ranges.
  RegisterBits blocked_starts(const Bundle& bundle, Point before, Point after) {
    const Occupancy& occupancy = plan_.of(bundles_.webs[bundle.first].bank);
    const Point points = live_.layout().point_count();
    const auto collect = [&](WebId web, RegisterBits& taken) {
      for_each_stretch(web, [&](Range range) {
        occupancy.collect({range.start - std::min(range.start, before), std::min(range.end + after, points)}, taken);
      });
    };
    RegisterBits blocked;
    if (bundle.width == 1) {
      collect(bundle.first, blocked);
      return blocked;
    }
    for (uint32_t offset = 0; offset < bundle.width;) {
      RegisterBits taken;
      collect(bundle.first + offset, taken);
      for (uint32_t alike = alike_webs(bundle.first + offset, bundle.first + bundle.width); alike > 0; --alike) {
        for (uint32_t word = 0; word + offset / 64 < occupancy.words(); ++word) {
          const uint64_t* from = &taken.words[word + offset / 64];
          blocked.words[word] |= from[0] >> (offset % 64) | from[1] << 1 << (63 - offset % 64);
        }
        ++offset;
      }
    }
    return blocked;
  }

  void settle(const Bundle& bundle, uint32_t start) {
    const Bank bank = bundles_.webs[bundle.first].bank;
    for (uint32_t offset = 0; offset < bundle.width;) {
      const uint32_t alike = bundle.width == 1 ? 1 : alike_webs(bundle.first + offset, bundle.first + bundle.width);
      for_each_stretch(bundle.first + offset, [&](Range range) { plan_.of(bank).take(start + offset, alike, range); });
      offset += alike;
    }
    for (uint32_t i = 0; i < bundle.width; ++i) {
      const Location home = bundles_.webs[bundle.first + i].home = first_register(bank) + start + i;
      if (!inactive_uses_.empty()) inactive_uses_[home].add(bundles_.inactive_uses[bundle.first + i]);
    }
  }

  /// As `blocked_starts`, with those at which an unmasked write would meet a value that waits.
  RegisterBits unsafe_starts(const Bundle& bundle, Point before, Point after) {
    RegisterBits blocked = blocked_starts(bundle, before, after);
    if (inactive_uses_.empty()) return blocked;
    const Bank bank = bundles_.webs[bundle.first].bank;
    for (uint32_t offset = 0; offset < bundle.width; ++offset) {
      const InactiveUse& use = bundles_.inactive_uses[bundle.first + offset];
      for (uint32_t start = 0; use.any() && start + offset < file_.limit(bank); ++start) {
        if (use.conflicts(inactive_uses_[first_register(bank) + start + offset]))
          blocked.words[start / 64] |= uint64_t{1} << start % 64;
      }
    }
    return blocked;
  }

  static uint32_t first_fit(const Bundle& bundle, const RegisterBits& blocked, uint32_t limit) {
    constexpr std::array<uint64_t, 3> multiples = {~uint64_t{0}, 0x5555'5555'5555'5555, 0x1111'1111'1111'1111};
    const uint64_t aligned = multiples[bundle.alignment / 2] << bundle.residue;
    for (uint32_t word = 0; 64 * word < limit; ++word) {
      const uint64_t open = ~blocked.words[word] & aligned;
      if (open == 0) continue;
      const uint32_t start = 64 * word + static_cast<uint32_t>(std::countr_zero(open));
      return start + bundle.width <= limit ? start : nowhere;
    }
    return nowhere;
  }

  /// The start that the bundle's preferences name, if it is legal.
  [[nodiscard]] uint32_t preferred_start(const Bundle& bundle, const Preferences& preferences) const {
    const Bank bank = bundles_.webs[bundle.first].bank;
    Location home = preferences.fixed;
    if (home == nowhere && preferences.partner != no_web && bundles_.webs[preferences.partner].home != nowhere) {
      home = bundles_.webs[preferences.partner].home - (preferences.partnered - bundle.first);
    }
    const uint32_t start = home - first_register(bank);
    const bool inside = home != nowhere && start < file_.limit(bank) && start + bundle.width <= file_.limit(bank);
    return inside && start % bundle.alignment == bundle.residue ? start : nowhere;
  }

  bool place(uint32_t id, bool spread) {
    const Bundle& bundle = bundles_.bundles[id];
    const Preferences& preferences = preferences_[id];
    const uint32_t limit = file_.limit(bundles_.webs[bundle.first].bank);
    if (limit == 0) return false;
    uint32_t start = preferred_start(bundle, preferences);
    if (start != nowhere && unsafe_starts(bundle, 0, 0).test(start)) start = nowhere;
    if (start == nowhere && spread) {
      start = first_fit(bundle, unsafe_starts(bundle, preferences.rest_before, preferences.rest_after), limit);
    }
    if (start == nowhere) start = first_fit(bundle, unsafe_starts(bundle, 0, 0), limit);
    // As a last resort, shares a register with a waiting lane's value, which save_waiting.h then saves and restores.
    if (start == nowhere && !spread && !inactive_uses_.empty())
      start = first_fit(bundle, blocked_starts(bundle, 0, 0), limit);
    if (start == nowhere) return false;
    settle(bundle, start);
    return true;
  }

  void move_slots_to_agprs(std::vector<uint32_t>& spilled) {
    std::stable_sort(spilled.begin(), spilled.end(),
                     [&](uint32_t a, uint32_t b) { return preferences_[a].weight > preferences_[b].weight; });
    for (const uint32_t id : spilled) {
      const Bundle& bundle = bundles_.bundles[id];
      for (WebId web = bundle.first; web < bundle.first + bundle.width; ++web) {
        const Bundle single{.first = web, .width = 1};
        bundles_.webs[web].bank = Bank::agpr;
        const uint32_t start = first_fit(single, unsafe_starts(single, 0, 0), file_.limit(Bank::agpr));
        if (start == nowhere) {
          bundles_.webs[web].bank = slot_bank;
        } else {
          settle(single, start);
        }
      }
    }
  }

  /// A linear scan in which a slot is busy from the start of its bundle to the end of its web.
  void number_slots(std::vector<uint32_t>& spilled) {
    std::stable_sort(spilled.begin(), spilled.end(), [&](uint32_t a, uint32_t b) {
      return bundles_.bundles[a].hull.start < bundles_.bundles[b].hull.start;
    });
    using Lease = std::pair<Point, uint32_t>;
    std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
    std::vector<uint64_t> busy;
    for (const uint32_t id : spilled) {
      const Bundle& bundle = bundles_.bundles[id];
      for (; !leases.empty() && leases.top().first <= bundle.hull.start; leases.pop()) {
        busy[leases.top().second / 64] &= ~(uint64_t{1} << leases.top().second % 64);
      }
      uint32_t slot = first_free_run(
          busy,
          static_cast<uint32_t>(std::count_if(&bundles_.webs[bundle.first], &bundles_.webs[bundle.first] + bundle.width,
                                              [](const Web& web) { return web.bank == slot_bank; })));
      for (WebId web = bundle.first; web < bundle.first + bundle.width; ++web) {
        if (bundles_.webs[web].bank != slot_bank) continue;

        busy[slot / 64] |= uint64_t{1} << slot % 64;
        bundles_.webs[web].home = first_slot + slot;
        leases.emplace(bundles_.ranges_of(web).back().end, slot);
        plan_.slots = std::max(plan_.slots, ++slot);
      }
    }
  }

  /// Grows `busy` to hold the run.
  static uint32_t first_free_run(std::vector<uint64_t>& busy, uint32_t count) {
    for (uint32_t word = 0;; ++word) {
      if (busy.size() < word + 2) busy.resize(word + 2);
      uint64_t starts = ~busy[word];
      for (uint32_t i = 1; i < count && starts != 0; ++i) starts &= ~(busy[word] >> i | busy[word + 1] << (64 - i));
      if (starts != 0) return 64 * word + static_cast<uint32_t>(std::countr_zero(starts));
    }
  }

  const mir::Function& function_;
  const LiveRanges& live_;
  const RegisterFile& file_;
  Bundles& bundles_;
  WorkVector<Preferences> preferences_;
  WorkVector<uint32_t> by_start_;
  WorkVector<uint32_t> homeless_;
  std::vector<InactiveUse> inactive_uses_;  ///< Per register, of all its owners so far.
  Plan plan_;
};

}  // namespace

Plan plan_homes(const mir::Function& function, const LiveRanges& live, const RegisterFile& file, bool spread,
                Bundles& bundles) {
  return Planner(function, live, file, bundles).run(spread);
}

}  // namespace comber::regalloc

#include "regalloc/spill.h"

#include <algorithm>
#include <utility>

#include "regalloc/prepare.h"
#include "regalloc/spill_places.h"

namespace comber::regalloc {
namespace {

using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using mir::Value;

constexpr uint32_t none = ~uint32_t{0};
/// Loops that hold more levels than this do not weigh their invariants, which keeps deep nests linear.
constexpr uint32_t tallest_weighed_loop = 4;

/// How many instructions early a reload may be issued, and how many registers such reloads may hold.
constexpr uint32_t farthest_fetch = 192;
constexpr uint32_t most_fetched = 16;

class Spiller {
 public:
  Spiller(mir::Function& function, const LiveRanges& live, const RegisterFile& file, const SpillGoal& goal)
      : function_(function),
        live_(live),
        layout_(live.layout()),
        goal_(goal),
        capacity_(static_cast<int32_t>(file.capacity(goal.bank))),
        fixed_(live.fixed_pressure(file, goal.bank)),
        places_(function, live.layout()),
        values_(function.banks.size()),
        first_held_(function.blocks.size() + 1) {
    list_uses();
    const std::vector<int32_t> pressure = live.pressure(function, file, goal.bank);
    if (!layout_.loops().empty()) measure_loops(pressure);
    const int32_t excess = *std::max_element(pressure.begin(), pressure.end()) - capacity_;
    const auto agprs = static_cast<int32_t>(file.limit(isa::Bank::agpr));
    fetches_ahead_ = goal.bank == isa::Bank::vgpr && (agprs == 0 || excess > 3 * agprs);
  }

  uint32_t run() {
    for (block_ = 0; block_ < function_.blocks.size() && shortage_ == 0; ++block_) visit_block();
    if (shortage_ != 0) return shortage_;
    places_.add_stores(edits_);
    edits_.apply(function_);
    return 0;
  }

 private:
  /// Of a value that the input has.
  struct State {
    Value name = none;  ///< The value that holds it in a register now.
    uint32_t resident = none;
    uint32_t next_use = 0;  ///< Into `uses_`.
    uint32_t range = 0;
    Point pinned_until = 0;
    Point last_eviction = 0;
    uint32_t tally = 0;  ///< Zero between the steps that count with it.
  };

  struct Held {
    Value value;
    Value name;
  };

  [[nodiscard]] bool is_ours(const Operand& operand) const {
    return operand.is_value() && function_.banks[operand.id] == goal_.bank;
  }
  [[nodiscard]] bool is_resident(Value value) const { return values_[value].resident != none; }

  template <typename Visit>
  void for_each_dword(std::span<const Operand> operands, Visit visit) const {
    for (const Operand& operand : operands) {
      if (!is_ours(operand)) continue;
      for (Value value = operand.id; value < operand.id + operand.count; ++value) visit(value);
    }
  }

  /// Calls `visit` with each phi that `block` feeds, and the index of its source.
  template <typename Visit>
  void for_each_fed_phi(BlockId block, Visit visit) const {
    const std::vector<BlockId>& succs = function_.blocks[block].succs;
    for (size_t edge = 0; edge < succs.size(); ++edge) {
      for (const Inst& phi : phis_of(function_.blocks[succs[edge]])) visit(phi, layout_.phi_slot(block, edge));
    }
  }

  template <typename Visit>
  void for_each_use(Visit visit) const {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      const std::vector<Inst>& insts = function_.blocks[id].insts;
      for (size_t i = phis_of(function_.blocks[id]).size(); i < insts.size(); ++i) {
        for_each_dword(function_.uses(insts[i]), [&](Value value) { visit(value, layout_.read_point(id, i)); });
      }
      for_each_fed_phi(id, [&](const Inst& phi, uint32_t slot) {
        for_each_dword(function_.uses(phi).subspan(slot, 1), [&](Value value) { visit(value, layout_.end(id) - 2); });
      });
    }
  }

  /// Each value's uses ascend, and end with a point beyond the function.
  void list_uses() {
    for_each_use([&](Value value, Point) { ++values_[value].tally; });
    uint32_t total = 0;
    for (State& state : values_) {
      state.next_use = total;
      total += std::exchange(state.tally, 0) + 1;
    }
    uses_.assign(total, 2 * layout_.point_count());
    for_each_use([&](Value value, Point point) { uses_[values_[value].next_use + values_[value].tally++] = point; });
    for (State& state : values_) state.tally = 0;
  }

  /// Finds how many registers each loop needs for the values that it defines.
  void measure_loops(const std::vector<int32_t>& pressure) {
    const std::vector<Loop>& loops = layout_.loops();
    own_pressure_.resize(loops.size());
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      if (layout_.loop_of(id) == no_loop) continue;
      int32_t& peak = own_pressure_[layout_.loop_of(id)];
      peak = std::max(peak, *std::max_element(&pressure[layout_.start(id)], &pressure[layout_.end(id)]));
    }
    for (size_t i = loops.size(); i-- > 0;) {
      if (loops[i].parent != no_loop) {
        own_pressure_[loops[i].parent] = std::max(own_pressure_[loops[i].parent], own_pressure_[i]);
      }
      own_pressure_[i] -= pressure[layout_.start(loops[i].header)];
      for (const Inst& phi : phis_of(function_.blocks[loops[i].header])) {
        for_each_dword(function_.defs(phi), [&](Value) { ++own_pressure_[i]; });
      }
    }
  }

  // The registers' contents

  Point next_use(Value value, Point from) {
    uint32_t& next = values_[value].next_use;
    while (uses_[next] < from) ++next;
    return uses_[next];
  }

  bool is_live(Value value, Point point) {
    const std::span<const Range> ranges = live_.of(value);
    uint32_t& at = values_[value].range;
    while (at < ranges.size() && ranges[at].end <= point) ++at;
    return at < ranges.size() && ranges[at].start <= point;
  }

  void admit(Value value, Value name) {
    values_[value].name = name;
    values_[value].resident = static_cast<uint32_t>(residents_.size());
    residents_.push_back(value);
    wanted_at_.push_back(0);
    cheapness_.push_back(0);
    refresh(value, point_);
  }

  /// Notes the next use from `from` on; a pinned value is wanted at once.
  void refresh(Value value, Point from) {
    const State& state = values_[value];
    const Operand& source = places_.known_source(value);
    wanted_at_[state.resident] = state.pinned_until > point_ ? 0 : next_use(value, from);
    cheapness_[state.resident] = source.is_none() ? 1 : source.is_value() ? 2 : 4;
  }

  void drop(Value value) {
    const uint32_t index = values_[value].resident;
    if (index == none) return;
    values_[residents_.back()].resident = index;
    residents_[index] = residents_.back();
    wanted_at_[index] = wanted_at_.back();
    cheapness_[index] = cheapness_.back();
    residents_.pop_back();
    wanted_at_.pop_back();
    cheapness_.pop_back();
    values_[value].resident = none;
  }

  void evict(Value value) {
    places_.evict(value, block_, entering_ ? SpillPlaces::Place{} : SpillPlaces::Place{block_, index_});
    values_[value].last_eviction = point_;
    const Point wanted = wanted_at_[values_[value].resident];
    if (wanted > point_) ahead_ = std::min(ahead_, (wanted - layout_.read_point(block_, 0)) / 2);
    drop(value);
  }

  /// Neighbours that the same instruction reads next go too, so that one access stores them and one reloads them.
  void evict_with_companions(size_t index) {
    const Value value = residents_[index];
    const Point wanted = wanted_at_[index];
    const uint32_t cheapness = cheapness_[index];
    evict(value);

    if (goal_.bank == isa::Bank::sgpr) return;
    uint32_t left = 3;
    for (const Value step : {~Value{0}, Value{1}}) {
      for (Value other = value + step; left > 0 && other < values_.size() && is_resident(other);
           other += step, --left) {
        const uint32_t at = values_[other].resident;
        if (wanted_at_[at] != wanted || cheapness_[at] != cheapness) break;
        evict(other);
      }
    }
  }

  /// Zero for a value that must stay.
  [[nodiscard]] uint32_t eviction_gain(size_t index) const {
    return wanted_at_[index] > point_ ? (wanted_at_[index] - point_) * cheapness_[index] : 0;
  }

  /// The first resident with the highest gain. There are no more of them than registers.
  [[nodiscard]] size_t best_to_evict() const {
    // A maximum over keys that end with the index, which the compiler vectorises.
    constexpr int32_t indices = 1 << 11;
    constexpr int32_t farthest = (1 << 18) - 1;
    int32_t best = 0;
    for (int32_t i = 0; i < static_cast<int32_t>(residents_.size()); ++i) {
      const int32_t distance = std::clamp(static_cast<int32_t>(wanted_at_[i] - point_), 0, farthest);
      best = std::max(best, distance * static_cast<int32_t>(cheapness_[i]) * indices + (indices - 1 - i));
    }
    return indices - 1 - best % indices;
  }

  /// Evicts until `extra` more values fit at `point`.
  void make_room(Point point, uint32_t extra) {
    const int32_t limit = capacity_ - fixed_[point] - static_cast<int32_t>(extra);
    const auto keep = static_cast<size_t>(std::max(limit - static_cast<int32_t>(goal_.slack), 0));
    if (residents_.size() == keep + 1) {
      const size_t best = best_to_evict();
      if (eviction_gain(best) != 0) evict_with_companions(best);
    } else if (residents_.size() > keep) {
      ranked_.clear();
      for (size_t i = 0; i < residents_.size(); ++i)
        ranked_.push_back(uint64_t{eviction_gain(i)} << 32 | residents_[i]);
      std::nth_element(ranked_.begin(), ranked_.begin() + static_cast<ptrdiff_t>(keep), ranked_.end());
      for (const uint64_t entry : std::span(ranked_).subspan(keep)) {
        const uint32_t index = values_[static_cast<Value>(entry)].resident;
        if (entry >> 32 != 0 && index != none) evict_with_companions(index);
      }
    }
    const int32_t excess = static_cast<int32_t>(residents_.size()) - limit;
    if (excess > 0) shortage_ = std::max(shortage_, static_cast<uint32_t>(capacity_ + excess));
  }

  Operand current(Value value) {
    return is_resident(value) ? Operand::value(values_[value].name) : places_.source(value, block_);
  }

  /// Gathers consecutive values into a new run, which from now on holds those that were not resident.
  Operand reload(Value first, unsigned count, uint32_t location) {
    parts_.clear();
    for (unsigned i = 0; i < count; ++i) parts_.push_back(current(first + i));
    const Operand run = function_.new_value(goal_.bank, count);
    edits_.insert(block_, index_, function_.make({.pseudo = Pseudo::gather, .location = location}, {&run, 1}, parts_));
    for (unsigned i = 0; i < count; ++i) {
      if (!is_resident(first + i)) admit(first + i, run.id + i);
    }
    return run;
  }

  // Instructions

  void visit_block() {
    mir::Block& block = function_.blocks[block_];
    enter_block();
    ahead_ = 0;
    fetched_.clear();
    const uint32_t branches = first_branch(block);
    const bool precedes_loop = block.succs.size() == 1 && block.succs[0] > block_ && layout_.is_header(block.succs[0]);
    for (index_ = static_cast<uint32_t>(phis_of(block).size()); index_ <= block.insts.size(); ++index_) {
      point_ = layout_.read_point(block_, index_);
      if (index_ == branches && precedes_loop) pin_invariants(layout_.loop_of(block.succs[0]), true);
      if (index_ == block.insts.size()) break;
      if (fetches_ahead_) fetch_ahead(block);
      visit(block.insts[index_]);
    }
    for_each_fed_phi(block_, [&](const Inst& phi, uint32_t slot) {
      const Operand source = function_.uses(phi)[slot];
      if (is_ours(source)) function_.uses(phi)[slot] = current(source.id);
    });
    for (const Value value : residents_) held_.push_back({value, values_[value].name});
    first_held_[block_ + 1] = static_cast<uint32_t>(held_.size());
    for (const Value value : residents_) values_[value].resident = none;
    residents_.clear();
    wanted_at_.clear();
    cheapness_.clear();
  }

  /// Reloads what the coming instructions read, so that several loads are in flight and have time to arrive.
  void fetch_ahead(const mir::Block& block) {
    std::erase_if(fetched_, [&](uint32_t reader) { return reader < index_; });
    ahead_ = std::max(ahead_, index_);
    for (; ahead_ < std::min<size_t>(block.insts.size(), index_ + farthest_fetch); ++ahead_) {
      const Inst& inst = block.insts[ahead_];
      if (inst.pseudo == Pseudo::call || inst.pseudo >= Pseudo::assembly) return;
      const uint32_t count = list_absent_sources(inst);
      if (count == 0 || count > most_fetched) continue;
      if (fetched_.size() + count > most_fetched || !has_room_until(layout_.read_point(block_, ahead_), count)) return;
      fetched_.insert(fetched_.end(), count, ahead_);
      const uint32_t reader = ahead_;
      make_room(point_, count);
      for (const Operand& run : absent_) {
        if (is_in_memory(run)) reload(run.id, run.count, inst.location);
      }
      if (ahead_ != reader) return;
    }
  }

  /// Lists in `absent_` the sources that are in memory, a gather's neighbouring parts as one. Returns their dwords.
  uint32_t list_absent_sources(const Inst& inst) {
    absent_.clear();
    uint32_t count = 0;
    for (const Operand& use : function_.uses(inst)) {
      if (!is_ours(use) || !is_in_memory(use)) continue;
      count += use.count;
      if (inst.pseudo == Pseudo::gather && !absent_.empty() && absent_.back().id + absent_.back().count == use.id) {
        absent_.back().count += use.count;
      } else {
        absent_.push_back(use);
      }
    }
    return count;
  }

  [[nodiscard]] bool is_in_memory(const Operand& operand) const {
    for (Value value = operand.id; value < operand.id + operand.count; ++value) {
      const Operand& source = places_.known_source(value);
      if (is_resident(value) || places_.home_of(value) == mir::no_block || !(source.is_none() || source.is_value()))
        return false;
    }
    return true;
  }

  /// Whether `count` more values fit without evicting one that is needed soon after `point`.
  [[nodiscard]] bool has_room_until(Point point, uint32_t count) const {
    const Point soon = point + (point - point_);
    uint32_t staying = 0;
    for (const Point at : wanted_at_) staying += at <= soon ? 1 : 0;
    return int64_t{staying} + count + goal_.slack + fixed_[point_] <= capacity_;
  }

  void visit(Inst& inst) {
    read_.clear();
    for_each_dword(function_.uses(inst), [&](Value value) { read_.push_back(value); });
    uint32_t written = 0;
    for_each_dword(function_.defs(inst), [&](Value) { ++written; });
    if (read_.empty() && written == 0 && fixed_[point_ + 1] <= fixed_[point_]) return;
    if (written != 0) note_results(inst);

    const bool early_clobber = clobbers_early(function_, inst);
    const uint32_t copies = inst.pseudo == Pseudo::gather ? rename_parts(inst) : load_sources(inst);
    const auto pass_sources = [&](Point point) {
      for (const Value value : read_) {
        if (!is_live(value, point)) drop(value);
        if (is_resident(value)) refresh(value, early_clobber && point == point_ + 1 ? point_ : point_ + 1);
      }
    };
    pass_sources(point_ + 1);
    make_room(point_ + 1, written + (early_clobber ? copies : 0));
    if (early_clobber) pass_sources(point_ + 2);
    for_each_dword(function_.defs(inst), [&](Value value) {
      if (is_live(value, point_ + 2)) admit(value, value);
    });
  }

  void note_results(const Inst& inst) {
    for (const Operand& def : function_.defs(inst)) {
      if (is_ours(def)) places_.define(def, {block_, index_ + 1});
    }
    if (inst.pseudo != Pseudo::gather && !is_plain_move(function_, inst)) return;
    Value value = function_.defs(inst)[0].id;
    for (const Operand& part : function_.uses(inst)) {
      for (unsigned i = 0; i < part.count; ++i, ++value) {
        Operand source = dword_of(part, i);
        if (is_ours(source)) source = places_.known_source(source.id);
        if (source.is_constant() || source.kind == Operand::Kind::undef) places_.set_constant(value, source);
      }
    }
  }

  /// A gather reads from anywhere, so it needs no reload.
  uint32_t rename_parts(Inst& gather) {
    if (std::all_of(read_.begin(), read_.end(), [&](Value v) { return is_resident(v) && values_[v].name == v; })) {
      return 0;
    }
    parts_.clear();
    for (const Operand& part : function_.uses(gather)) {
      for (unsigned i = 0; i < part.count; ++i)
        parts_.push_back(is_ours(part) ? current(part.id + i) : dword_of(part, i));
    }
    const Operand result = function_.defs(gather)[0];
    gather = function_.make(gather, {&result, 1}, parts_);
    return 0;
  }

  /// Returns how many resident values had to be copied to join a reloaded tuple.
  uint32_t load_sources(const Inst& inst) {
    uint32_t copies = 0;
    for (uint32_t i = 0; i < inst.use_count; ++i) {
      const Operand use = function_.uses(inst)[i];
      if (!is_ours(use)) continue;
      Operand run = Operand::value(values_[use.id].name);
      uint32_t present = 0;
      bool together = true;
      for (unsigned j = 0; j < use.count; ++j) {
        present += is_resident(use.id + j) ? 1 : 0;
        together = together && is_resident(use.id + j) && values_[use.id + j].name == run.id + j;
      }
      if (!together) {
        make_room(point_, copies + use.count);
        copies += present;
        run = reload(use.id, use.count, inst.location);
      }
      redirect(function_.uses(inst)[i], run);
    }
    return copies;
  }

  // Block entries

  void enter_block() {
    point_ = layout_.start(block_);
    entering_ = true;
    inherit();
    if (layout_.is_header(block_)) {
      const uint32_t loop = layout_.loop_of(block_);
      if (pinned_loop_ != loop) pin_invariants(loop, false);
      // An invariant that the loop reads would be live all round it, so it is either pinned or reloaded inside.
      const Point end = layout_.end(layout_.loops()[loop].last);
      for (size_t i = residents_.size(); i-- > 0;) {
        if (values_[residents_[i]].pinned_until < end && next_use(residents_[i], point_) < end) evict(residents_[i]);
      }
    }
    enter_phis();
    entering_ = false;
  }

  /// Keeps what every earlier predecessor holds under one name.
  void inherit() {
    uint32_t seen = 0;
    std::span<const Held> first;
    for (const BlockId pred : function_.blocks[block_].preds) {
      if (pred >= block_) continue;
      const std::span<const Held> held(held_.data() + first_held_[pred], first_held_[pred + 1] - first_held_[pred]);
      if (seen++ == 0) first = held;
      // What the rest of a loop evicts is not there when a later iteration leaves.
      const uint32_t loop = layout_.loop_of(pred);
      const Point stale = loop != no_loop && !layout_.loops()[loop].contains(block_) ? layout_.end(pred) : none;
      for (const Held& entry : held) {
        State& state = values_[entry.value];
        if (seen == 1) state.name = entry.name;
        const bool survives = state.last_eviction < stale || is_defined_in(entry, loop);
        if (state.tally == seen - 1 && state.name == entry.name && survives) ++state.tally;
      }
    }
    for (const Held& entry : first) {
      if (std::exchange(values_[entry.value].tally, 0) == seen && is_live(entry.value, point_)) {
        admit(entry.value, entry.name);
      }
    }
  }

  [[nodiscard]] bool is_defined_in(const Held& entry, uint32_t loop) const {
    return layout_.loops()[loop].contains(places_.home_of(entry.value));
  }

  [[nodiscard]] bool comes_from_slots(const Inst& phi) const {
    const std::span<const Operand> sources = function_.uses(phi);
    return !layout_.is_header(block_) && std::all_of(sources.begin(), sources.end(), [&](const Operand& source) {
      return source.kind == Operand::Kind::undef || (source.is_value() && function_.banks[source.id] == slot_bank);
    });
  }

  void enter_phis() {
    const std::span<const Inst> phis = phis_of(function_.blocks[block_]);
    for (const Inst& phi : phis) {
      const Operand result = function_.defs(phi)[0];
      if (!is_ours(result)) continue;
      places_.define(result, {block_, static_cast<uint32_t>(phis.size())});
      if (is_live(result.id, point_ + 1) && !comes_from_slots(phi)) admit(result.id, result.id);
    }
    make_room(point_, 0);
    for (const Inst& phi : phis) {
      const Operand result = function_.defs(phi)[0];
      if (is_ours(result) && !is_resident(result.id)) function_.defs(phi)[0] = places_.define_in_slot(result.id);
    }
  }

  // Loops

  /// Lists in `ranked_` the invariants that the loop reads, best first. Returns the most that one instruction reads.
  uint32_t rank_invariants(const Loop& loop) {
    ranked_.clear();
    uint32_t widest = 0;
    for (BlockId id = loop.header; id <= loop.last; ++id) {
      const uint32_t weight = 1U << 2 * (layout_.depth(id) - loop.depth);
      for (const Inst& inst : function_.blocks[id].insts) {
        if (inst.pseudo == Pseudo::phi) continue;
        uint32_t count = 0;
        for_each_dword(function_.uses(inst), [&](Value value) {
          if (places_.home_of(value) >= loop.header) return;
          if (values_[value].tally == 0) ranked_.push_back(value);
          values_[value].tally += places_.known_source(value).is_constant() ? weight : 3 * weight;
          ++count;
        });
        if (inst.pseudo != Pseudo::gather) widest = std::max(widest, count);
      }
    }
    for (uint64_t& entry : ranked_) entry |= uint64_t{~std::exchange(values_[entry].tally, 0)} << 32;
    std::sort(ranked_.begin(), ranked_.end());
    return widest;
  }

  /// With `may_load` this is the end of the preheader, and otherwise the start of the header.
  void pin_invariants(uint32_t loop_id, bool may_load) {
    const Loop& loop = layout_.loops()[loop_id];
    pinned_loop_ = loop_id;
    if (!goal_.pin_invariants || loop.height > tallest_weighed_loop) return;
    const uint32_t widest = rank_invariants(loop);
    int32_t room = capacity_ - static_cast<int32_t>(goal_.slack) - own_pressure_[loop_id];
    for (const Value value : residents_) room -= values_[value].pinned_until > point_ ? 1 : 0;
    chosen_.clear();
    for (const uint64_t entry : ranked_) {
      const auto value = static_cast<Value>(entry);
      if (values_[value].pinned_until <= point_ && (may_load || is_resident(value))) chosen_.push_back(value);
    }
    if (static_cast<int32_t>(chosen_.size()) > room) {
      chosen_.resize(static_cast<size_t>(std::max(room - static_cast<int32_t>(widest), 0)));
    }
    for (const Value value : chosen_) {
      values_[value].pinned_until = layout_.end(loop.last);
      if (is_resident(value)) refresh(value, point_);
    }
    std::erase_if(chosen_, [&](Value value) { return is_resident(value); });
    if (chosen_.empty()) return;
    make_room(point_, static_cast<uint32_t>(chosen_.size()));
    std::sort(chosen_.begin(), chosen_.end());
    for (size_t first = 0, count = 1; first < chosen_.size(); first += count) {
      const auto follows = [&](Value next) {
        return next == chosen_[first] + count && places_.result_of(next) == places_.result_of(chosen_[first]);
      };
      for (count = 1; first + count < chosen_.size() && follows(chosen_[first + count]);) ++count;
      reload(chosen_[first], static_cast<unsigned>(count), 0);
    }
  }

  mir::Function& function_;
  const LiveRanges& live_;
  const Layout& layout_;
  const SpillGoal& goal_;
  int32_t capacity_;
  bool fetches_ahead_ = false;  ///< Only scratch is slow enough for that, so AGPRs must hold few of the slots.
  std::vector<int32_t> fixed_;
  std::vector<int32_t> own_pressure_;
  SpillPlaces places_;
  std::vector<State> values_;
  std::vector<Point> uses_;
  std::vector<Held> held_;  ///< The residents at the end of each block.
  std::vector<uint32_t> first_held_;
  Edits edits_;
  uint32_t shortage_ = 0;

  std::vector<Value> residents_;
  std::vector<Point> wanted_at_;  ///< Beside `residents_`, as is the next.
  std::vector<uint32_t> cheapness_;

  BlockId block_ = 0;
  uint32_t index_ = 0;
  Point point_ = 0;
  uint32_t ahead_ = 0;             ///< The first instruction whose sources `fetch_ahead` has not seen.
  std::vector<uint32_t> fetched_;  ///< Per dword fetched ahead, the instruction that reads it.
  bool entering_ = false;
  uint32_t pinned_loop_ = no_loop;
  std::vector<Value> read_;
  std::vector<Value> chosen_;
  std::vector<Operand> parts_;
  std::vector<Operand> absent_;
  std::vector<uint64_t> ranked_;
};

}  // namespace

uint32_t spill_values(mir::Function& function, const LiveRanges& live, const RegisterFile& file,
                      const SpillGoal& goal) {
  return Spiller(function, live, file, goal).run();
}

}  // namespace comber::regalloc

#include "regalloc/spill.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "regalloc/early_reloads.h"
#include "regalloc/loop_invariants.h"
#include "regalloc/prepare.h"

namespace comber::regalloc {
namespace {

using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using mir::Value;

/// What the registers hold at the end of each block, and so at the start of the next ones.
class BlockExits {
 public:
  BlockExits(const mir::Function& function, const Layout& layout, NextUses& uses, const SpillPlaces& places,
             Residents& residents)
      : function_(function),
        layout_(layout),
        uses_(uses),
        places_(places),
        residents_(residents),
        first_held_(function.blocks.size() + 1),
        votes_(function.banks.size()) {}

  void record() {
    for (const Value value : residents_.values()) held_.push_back({value, residents_.name_of(value)});
    first_held_[residents_.block() + 1] = static_cast<uint32_t>(held_.size());
  }

  /// Keeps what every earlier predecessor holds under one name.
  void inherit() {
    const BlockId block = residents_.block();
    uint32_t seen = 0;
    std::span<const Held> first;
    for (const BlockId pred : function_.blocks[block].preds) {
      if (pred >= block) continue;
      const std::span<const Held> held(held_.data() + first_held_[pred], first_held_[pred + 1] - first_held_[pred]);
      if (seen++ == 0) first = held;
      // On a loop's exit, a value counts as held only if the rest of the loop never evicts it: the exit may be taken
      // later.
      const uint32_t loop = layout_.loop_of(pred);
      const Point stale = loop != no_loop && !layout_.loops()[loop].contains(block) ? layout_.end(pred) : ~Point{0};
      for (const Held& entry : held) {
        Vote& vote = votes_[entry.value];
        if (seen == 1) vote.name = entry.name;
        const bool survives = residents_.last_eviction(entry.value) < stale || is_defined_in(entry, loop);
        if (vote.count == seen - 1 && vote.name == entry.name && survives) ++vote.count;
      }
    }
    for (const Held& entry : first) {
      if (std::exchange(votes_[entry.value].count, 0) == seen && uses_.is_live(entry.value, residents_.point())) {
        residents_.admit(entry.value, entry.name);
      }
    }
  }

 private:
  struct Held {
    Value value;
    Value name;
  };
  /// How many predecessors in a row hold a value under one name; zero outside `inherit`.
  struct Vote {
    Value name = 0;
    uint32_t count = 0;
  };

  [[nodiscard]] bool is_defined_in(const Held& entry, uint32_t loop) const {
    return layout_.loops()[loop].contains(places_.def_block_of(entry.value));
  }

  const mir::Function& function_;
  const Layout& layout_;
  NextUses& uses_;
  const SpillPlaces& places_;
  Residents& residents_;
  std::vector<Held> held_;
  std::vector<uint32_t> first_held_;
  std::vector<Vote> votes_;
};

/// Whether to issue reloads early. That pays only for scratch, so not if AGPRs can take much of what is spilled.
bool reloads_early(std::span<const int32_t> pressure, const RegisterFile& file, isa::Bank bank) {
  const int32_t excess = std::ranges::max(pressure) - static_cast<int32_t>(file.capacity(bank));
  const auto agprs = static_cast<int32_t>(file.limit(isa::Bank::agpr));
  return bank == isa::Bank::vgpr && (agprs == 0 || excess > 3 * agprs);
}

/// Walks the code, and brings each instruction's sources into registers.
class Spiller {
 public:
  Spiller(mir::Function& function, const LiveRanges& live, const RegisterFile& file, const SpillGoal& goal,
          std::span<const int32_t> pressure)
      : function_(function),
        layout_(live.layout()),
        uses_(function, live, goal.bank),
        places_(function, layout_),
        residents_(function, live, file, goal, uses_, places_, edits_),
        exits_(function, layout_, uses_, places_, residents_),
        invariants_(function, layout_, pressure, static_cast<int32_t>(file.capacity(goal.bank) - goal.slack),
                    goal.pin_invariants, uses_, places_, residents_) {
    if (reloads_early(pressure, file, goal.bank)) early_reloads_.emplace(function, layout_, uses_, places_, residents_);
  }

  uint32_t run() {
    for (BlockId block = 0; block < function_.blocks.size(); ++block) {
      visit_block(block);
      if (residents_.shortage() != 0) return residents_.shortage();
    }
    places_.add_stores(edits_);
    edits_.apply(function_);
    return 0;
  }

 private:
  void visit_block(BlockId id) {
    mir::Block& block = function_.blocks[id];
    residents_.enter(id);
    exits_.inherit();
    if (layout_.is_header(id)) invariants_.enter(layout_.loop_of(id));
    enter_phis();
    if (early_reloads_) early_reloads_->begin_block();
    const uint32_t branches = first_branch(block);
    const bool precedes_loop = block.succs.size() == 1 && block.succs[0] > id && layout_.is_header(block.succs[0]);
    for (auto index = static_cast<uint32_t>(phis_of(block).size()); index <= block.insts.size(); ++index) {
      residents_.advance(index);
      if (index == branches && precedes_loop) invariants_.prepare(layout_.loop_of(block.succs[0]));
      if (index == block.insts.size()) break;
      if (early_reloads_) early_reloads_->fetch_ahead();
      visit(block.insts[index]);
    }
    for_each_fed_phi(function_, layout_, id, [&](const Inst& phi, uint32_t slot) {
      const Operand source = function_.uses(phi)[slot];
      if (uses_.is_ours(source)) function_.uses(phi)[slot] = residents_.current(source.id);
    });
    exits_.record();
  }

  void visit(Inst& inst) {
    const Point point = residents_.point();
    read_.clear();
    uses_.for_each_dword(function_.uses(inst), [&](Value value) { read_.push_back(value); });
    uint32_t written = 0;
    uses_.for_each_dword(function_.defs(inst), [&](Value) { ++written; });
    if (read_.empty() && written == 0 && !residents_.names_more_registers()) return;
    if (written != 0) note_results(inst);

    const bool early_clobber = clobbers_early(function_, inst);
    if (inst.pseudo == Pseudo::reg_sequence) rename_parts(inst);
    const uint32_t copies = inst.pseudo == Pseudo::reg_sequence ? 0 : load_sources(inst);
    const auto pass_sources = [&](Point after) {
      for (const Value value : read_) {
        if (!uses_.is_live(value, after)) residents_.drop(value);
        if (residents_.contains(value))
          residents_.refresh(value, early_clobber && after == point + 1 ? point : point + 1);
      }
    };
    pass_sources(point + 1);
    residents_.make_room(point + 1, written + (early_clobber ? copies : 0));
    if (early_clobber) pass_sources(point + 2);
    uses_.for_each_dword(function_.defs(inst), [&](Value value) {
      if (uses_.is_live(value, point + 2)) residents_.admit(value, value);
    });
  }

  void note_results(const Inst& inst) {
    for (const Operand& def : function_.defs(inst)) {
      if (uses_.is_ours(def)) places_.define(def, {residents_.block(), residents_.index() + 1});
    }
    if (inst.pseudo != Pseudo::reg_sequence && !is_plain_move(function_, inst)) return residents_.note_recipe(inst);
    Value value = function_.defs(inst)[0].id;
    for (const Operand& part : function_.uses(inst)) {
      for (unsigned i = 0; i < part.count; ++i, ++value) {
        Operand source = dword_of(part, i);
        if (uses_.is_ours(source)) source = places_.known_source(source.id);
        if (source.is_constant() || source.kind == Operand::Kind::undef) places_.set_constant(value, source);
      }
    }
  }

  /// A reg_sequence reads from anywhere, so it needs no reload.
  void rename_parts(Inst& reg_sequence) {
    if (std::all_of(read_.begin(), read_.end(),
                    [&](Value v) { return residents_.contains(v) && residents_.name_of(v) == v; })) {
      return;
    }
    parts_.clear();
    for (const Operand& part : function_.uses(reg_sequence)) {
      for (unsigned i = 0; i < part.count; ++i)
        parts_.push_back(uses_.is_ours(part) ? residents_.current(part.id + i) : dword_of(part, i));
    }
    const Operand result = function_.defs(reg_sequence)[0];
    reg_sequence = function_.make(reg_sequence, {&result, 1}, parts_);
  }

  /// Returns how many resident values had to be copied to join a reloaded tuple.
  uint32_t load_sources(const Inst& inst) {
    uint32_t copies = 0;
    for (uint32_t i = 0; i < inst.use_count; ++i) {
      const Operand use = function_.uses(inst)[i];
      if (!uses_.is_ours(use)) continue;
      Operand run = Operand::value(residents_.name_of(use.id));
      uint32_t present = 0;
      bool together = true;
      for (unsigned j = 0; j < use.count; ++j) {
        present += residents_.contains(use.id + j) ? 1 : 0;
        together = together && residents_.contains(use.id + j) && residents_.name_of(use.id + j) == run.id + j;
      }
      if (!together) {
        residents_.make_room(residents_.point(), copies + use.count);
        copies += present;
        run = residents_.reload(use.id, use.count, inst.location);
      }
      redirect(function_.uses(inst)[i], run);
    }
    return copies;
  }

  [[nodiscard]] bool comes_from_slots(const Inst& phi) const {
    const std::span<const Operand> sources = function_.uses(phi);
    return !layout_.is_header(residents_.block()) &&
           std::all_of(sources.begin(), sources.end(), [&](const Operand& source) {
             return source.kind == Operand::Kind::undef ||
                    (source.is_value() && function_.banks[source.id] == slot_bank);
           });
  }

  void enter_phis() {
    const std::span<const Inst> phis = phis_of(function_.blocks[residents_.block()]);
    for (const Inst& phi : phis) {
      const Operand result = function_.defs(phi)[0];
      if (!uses_.is_ours(result)) continue;
      places_.define(result, {residents_.block(), static_cast<uint32_t>(phis.size())});
      if (uses_.is_live(result.id, residents_.point() + 1) && !comes_from_slots(phi))
        residents_.admit(result.id, result.id);
    }
    residents_.make_room(residents_.point(), 0);
    for (const Inst& phi : phis) {
      const Operand result = function_.defs(phi)[0];
      if (uses_.is_ours(result) && !residents_.contains(result.id))
        function_.defs(phi)[0] = places_.define_in_slot(result.id);
    }
  }

  mir::Function& function_;
  const Layout& layout_;
  Edits edits_;
  NextUses uses_;
  SpillPlaces places_;
  Residents residents_;
  BlockExits exits_;
  LoopInvariants invariants_;
  std::optional<EarlyReloads> early_reloads_;
  std::vector<Value> read_;
  std::vector<Operand> parts_;
};

}  // namespace

uint32_t spill_values(mir::Function& function, const LiveRanges& live, const RegisterFile& file,
                      const SpillGoal& goal) {
  return Spiller(function, live, file, goal, live.pressure(function, file, goal.bank)).run();
}

}  // namespace comber::regalloc

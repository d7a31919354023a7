#include "regalloc/checker.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "isa/opcodes.h"
#include "mir/effects.h"
#include "mir/liveness.h"
#include "mir/text.h"
#include "regalloc/inactive_lanes.h"
#include "regalloc/prepare.h"
#include "regalloc/recipes.h"
#include "support/error.h"

namespace comber::regalloc {
namespace {

using isa::Opcode;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using mir::Value;

/// Stands for contents: a value that is no copy, a constant, or what an instruction wrote to a named register.
using Symbol = uint32_t;
constexpr Symbol anything = ~Symbol{0};

/// A symbol is in a location. With `nowhere` it is undefined, so any location will do.
using Fact = std::pair<Symbol, Location>;
using Facts = std::vector<Fact>;

/// What holds whichever of two paths was taken. Both are sorted.
Facts meet(const Facts& a, const Facts& b) {
  if (a == b) return a;
  const auto has = [](const Facts& facts, Fact fact) { return std::binary_search(facts.begin(), facts.end(), fact); };
  Facts result;
  for (const Fact& fact : a) {
    if (has(b, fact) || has(b, {fact.first, nowhere})) result.push_back(fact);
  }
  for (const Fact& fact : b) {
    if (!has(a, fact) && has(a, {fact.first, nowhere})) result.push_back(fact);
  }
  std::sort(result.begin(), result.end());
  return result;
}

Location slot_of(const mir::Function& function, const Inst& access) {
  return first_slot + static_cast<Location>(function.accesses_of(access)[0].begin) / 4;
}

/// The locations that a block changes in all lanes.
std::vector<Location> unmasked_results(const mir::Function& function, const mir::Block& block) {
  std::vector<uint32_t> indices;
  list_unmasked_writes(function, block, indices);
  std::vector<Location> results;
  for (const uint32_t index : indices) {
    const Inst& inst = block.insts[index];
    for (const Operand& def : function.defs(inst)) {
      for (unsigned i = 0; def.is_reg() && i < def.count; ++i) results.push_back(def.id + i);
    }
    if (inst.has(mir::InstFlag::spill) && inst.def_count == 0) results.push_back(slot_of(function, inst));
  }
  return results;
}

/// Per block, the locations that may change while a lane waits to enter it. It follows every pair of lanes from a
/// branch where they part: the one in the earlier block moves, until they meet.
std::vector<std::set<Location>> changed_while_waiting(const mir::Function& function) {
  std::vector<std::vector<Location>> results;
  results.reserve(function.blocks.size());
  for (const mir::Block& block : function.blocks) results.push_back(unmasked_results(function, block));
  std::vector<std::set<Location>> changed(function.blocks.size());
  if (std::ranges::all_of(results, &std::vector<Location>::empty)) return changed;
  std::set<std::pair<BlockId, BlockId>> seen;
  std::vector<std::pair<BlockId, BlockId>> work;
  const auto reach = [&](BlockId a, BlockId b) {
    if (a != b && seen.emplace(std::min(a, b), std::max(a, b)).second)
      work.emplace_back(std::min(a, b), std::max(a, b));
  };
  for (const mir::Block& block : function.blocks) {
    if (!block.insts.empty() && block.insts.back().pseudo == Pseudo::branch_lanes)
      reach(block.succs[0], block.succs[1]);
  }
  while (!work.empty()) {
    const auto [running, waiting] = work.back();
    work.pop_back();
    changed[waiting].insert(results[running].begin(), results[running].end());
    for (const BlockId succ : function.blocks[running].succs) reach(succ, waiting);
  }
  return changed;
}

class Checker {
 public:
  Checker(const mir::Function& before, const mir::Function& after, const mir::PassContext& context, Side side)
      : before_(before),
        after_(after),
        context_(context),
        side_(side),
        liveness_(before, side == Side::scalar ? mir::LiveBanks::scalar : mir::LiveBanks::vector),
        symbols_(before.banks.size()),
        expected_(before.operands.size()),
        next_symbol_(static_cast<Symbol>(before.banks.size())),
        twins_(before.blocks.size(), mir::no_block),
        entries_(before.blocks.size()),
        stale_(before.blocks.size()) {
    for (Value value = 0; value < symbols_.size(); ++value) symbols_[value] = value;
    if (side == Side::vector) changed_while_waiting_ = changed_while_waiting(after);
  }

  void run() {
    for (const mir::Block& block : before_.blocks) name_contents(block);
    twins_[0] = 0;
    entries_[0].emplace();
    stale_[0] = true;
    for (bool again = true; again;) {
      again = false;
      for (BlockId block = 0; block < before_.blocks.size(); ++block) {
        if (!stale_[block]) continue;
        stale_[block] = false;
        execute_block(block);
        again = true;
      }
    }
  }

 private:
  [[nodiscard]] bool is_ours(const mir::Function& function, const Operand& operand) const {
    return (operand.is_value() || operand.is_reg()) && on_side(side_, mir::bank_of(function, operand));
  }
  [[nodiscard]] bool is_copy(const mir::Function& function, const Inst& inst) const {
    return (inst.pseudo == Pseudo::reg_sequence || is_plain_move(function, inst)) &&
           is_ours(function, function.defs(inst)[0]);
  }
  [[nodiscard]] bool is_added(const Inst& inst) const { return inst.first_operand > before_.operands.size(); }

  // What the code before allocation means

  /// For a constant, or a register that allocation does not track.
  Symbol lasting_symbol(const Operand& dword) {
    const auto [entry, added] = lasting_.try_emplace({dword.is_reg(), dword.id}, next_symbol_);
    if (added) ++next_symbol_;
    if (added && dword.is_constant()) constants_.push_back(entry->second);
    return entry->second;
  }

  Symbol symbol_of(const Operand& dword) {
    if (dword.is_value()) return symbols_[dword.id];
    if (dword.kind == Operand::Kind::undef) return anything;
    const auto found = dword.is_reg() ? named_.find(dword.id) : named_.end();
    return found != named_.end() ? found->second : lasting_symbol(dword);
  }

  [[nodiscard]] bool is_tracked(Location reg) const {
    return !(reg == mir::abi::stack_pointer && after_.uses_stack_pointer) &&
           !(reg == mir::abi::frame_pointer && after_.uses_frame_pointer) &&
           !(reg - after_.stack_buffer < 4 && after_.uses_stack_buffer);
  }

  void bind(const Operand& dword, Symbol symbol) {
    if (dword.is_value()) {
      symbols_[dword.id] = symbol;
    } else if (is_tracked(dword.id) && (is_register_on(side_, dword.id) || dword.id == isa::reg::m0)) {
      named_[dword.id] = symbol;
    }
  }

  void name_contents(const mir::Block& block) {
    named_.clear();
    for (const Inst& inst : block.insts) {
      const bool is_phi = inst.pseudo == Pseudo::phi || inst.pseudo == Pseudo::lane_phi;
      if (is_copy(before_, inst) || (is_phi && inst.use_count == 1 && is_ours(before_, before_.defs(inst)[0]))) {
        std::vector<Symbol> parts;
        for (const Operand& part : before_.uses(inst)) {
          for (unsigned i = 0; i < part.count; ++i) parts.push_back(symbol_of(dword_of(part, i)));
        }
        for (unsigned i = 0; i < parts.size(); ++i) bind(dword_of(before_.defs(inst)[0], i), parts[i]);
      } else if (!is_phi) {
        name_operands(inst);
        if (side_ == Side::vector && is_recipe(before_, inst)) recipes_.emplace(inst.opcode, &inst);
      }
    }
  }

  void name_operands(const Inst& inst) {
    for (uint32_t slot = inst.def_count + inst.use_count; slot-- > 0;) {
      const Operand& operand = before_.operands[inst.first_operand + slot];
      // A call's target comes last in this order, and nothing is known of a named register beyond it.
      if (inst.pseudo == Pseudo::call && slot == inst.def_count) named_.clear();
      if (!is_ours(before_, operand)) continue;
      for (unsigned i = 0; i < operand.count; ++i) {
        const Operand dword = dword_of(operand, i);
        if (slot < inst.def_count && dword.is_reg()) bind(dword, next_symbol_++);
        const bool known = dword.is_value() || named_.contains(dword.id);
        expected_[inst.first_operand + slot].push_back(known ? symbol_of(dword) : anything);
      }
    }
  }

  // What the code after allocation does

  std::vector<Symbol>& contents(Location location) { return contents_[location]; }

  std::vector<Symbol> read(const Operand& dword) {
    if (dword.is_value()) return {dword.id};
    const bool tracked = dword.is_reg() && is_tracked(dword.id) &&
                         (is_register_on(side_, dword.id) || dword.id == isa::reg::m0 || contents_.contains(dword.id));
    std::vector<Symbol> symbols = tracked ? contents(dword.id) : std::vector<Symbol>{};
    if (!tracked || !is_register_on(side_, dword.id) || symbols.empty()) symbols.push_back(lasting_symbol(dword));
    return symbols;
  }

  /// The results of all the original instructions that do the same to the same sources.
  std::vector<Symbol> recomputed_by(const Inst& inst) {
    std::vector<Symbol> results;
    const auto [first, end] = recipes_.equal_range(inst.opcode);
    for (auto entry = first; entry != end; ++entry) {
      const Inst& original = *entry->second;
      bool is_same = original.modifiers == inst.modifiers;
      for (uint32_t i = 0; is_same && i < inst.use_count; ++i) {
        const Operand& source = after_.uses(inst)[i];
        const std::vector<Symbol>& expected = expected_[original.first_operand + 1 + i];
        is_same = expected.empty() ? source == before_.uses(original)[i]
                                   : source.is_reg() && (is_undefined(expected[0]) ||
                                                         std::ranges::count(contents(source.id), expected[0]) != 0);
      }
      if (is_same && expected_[original.first_operand][0] != anything)
        results.push_back(expected_[original.first_operand][0]);
    }
    return results;
  }

  void execute_move(const Inst& inst) {
    const std::span<const Operand> defs = after_.defs(inst);
    const std::span<const Operand> uses = after_.uses(inst);
    const auto lane = [&](const Operand& vgpr) { return first_lane + 64 * vgpr.id + uses[1].id; };
    if (inst.opcode == Opcode::v_swap_b32) {
      std::swap(contents(defs[0].id), contents(uses[0].id));
    } else if (inst.opcode == Opcode::v_writelane_b32) {
      contents(lane(defs[0])) = read(uses[0]);
    } else if (inst.opcode == Opcode::v_readlane_b32) {
      contents(defs[0].id) = contents(lane(uses[0]));
    } else if (side_ == Side::vector && is_recipe(after_, inst)) {
      contents(defs[0].id) = recomputed_by(inst);
    } else if (inst.access_count != 0) {
      const Location slot = slot_of(after_, inst);
      const Operand& data = defs.empty() ? uses.back() : defs[0];
      for (unsigned i = 0; i < data.count; ++i) {
        contents(defs.empty() ? slot + i : data.id + i) = contents(defs.empty() ? data.id + i : slot + i);
      }
    } else if (!defs.empty() && defs[0].is_reg() && (defs[0].id & ~1U) != isa::reg::exec) {
      std::array<std::vector<Symbol>, 2> moved;
      for (unsigned i = 0; i < defs[0].count && uses.size() == 1; ++i) moved[i] = read(dword_of(uses[0], i));
      for (unsigned i = 0; i < defs[0].count; ++i) contents(defs[0].id + i) = moved[i];
    }
  }

  [[noreturn]] void reject(const Inst& original, const Inst& inst, const char* cause) const {
    fail("internal error: register allocation made '{}' of '{}': {}", mir::to_text(after_, inst),
         mir::to_text(before_, original), cause);
  }

  void check_overlaps(const Inst& original, const Inst& inst) const {
    const Overlap overlap = overlap_of(before_, original);
    for (uint32_t i = 0; i < inst.def_count; ++i) {
      const Operand& def = after_.defs(inst)[i];
      if (!is_value_on(side_, before_, before_.defs(original)[i])) continue;
      for (uint32_t j = 0; j < inst.use_count; ++j) {
        const Operand& use = after_.uses(inst)[j];
        const bool overlaps = use.is_reg() && use.id < def.id + def.count && def.id < use.id + use.count;
        const bool same = use.is_reg() && use.id == def.id;
        if (overlap.source_under(i) == j && !same) reject(original, inst, "a tied source is elsewhere");
        if (overlap.early_clobber && overlaps && (overlap.holds(j) || !same)) {
          reject(original, inst, "a result overwrites a source too early");
        }
      }
    }
  }

  void execute_original(const Inst& original, const Inst& inst) {
    check_overlaps(original, inst);
    for (uint32_t slot = inst.def_count + inst.use_count; slot-- > 0;) {
      if (slot + 1 == inst.def_count) clobber(original);
      const Operand& operand = after_.operands[inst.first_operand + slot];
      const std::vector<Symbol>& expected = expected_[inst.first_operand + slot];
      if (expected.empty()) continue;
      if (!operand.is_reg()) reject(original, inst, "a value has no register");
      if (before_.operands[inst.first_operand + slot].is_value() &&
          operand.id % alignment_of(after_.target, bank_at(operand.id), operand.count) != 0) {
        reject(original, inst, "a tuple is not aligned");
      }
      for (unsigned i = 0; i < expected.size(); ++i) {
        std::vector<Symbol>& held = contents(operand.id + i);
        if (slot < inst.def_count) {
          held.assign(expected[i] == anything ? 0 : 1, expected[i]);
        } else if (!is_undefined(expected[i]) && std::find(held.begin(), held.end(), expected[i]) == held.end()) {
          reject(original, inst, "a source's register holds something else");
        }
      }
    }
    if (inst.def_count == 0) clobber(original);
  }

  [[nodiscard]] bool is_undefined(Symbol symbol) const {
    return symbol == anything || std::binary_search(undefined_.begin(), undefined_.end(), symbol);
  }

  void clobber(const Inst& inst) {
    if (inst.pseudo != Pseudo::call) return;
    const std::array<uint32_t, 3> counts = clobbered_by(before_, inst, context_);
    std::erase_if(contents_, [&](const auto& entry) {
      const isa::Bank bank = bank_at(entry.first);
      if (bank == slot_bank) return false;
      return entry.first - first_register(bank) < counts[static_cast<unsigned>(bank)] ||
             (entry.first >= isa::reg::vcc && entry.first < isa::reg::v0);
    });
  }

  void execute_block(BlockId id) {
    contents_.clear();
    undefined_.clear();
    for (const auto& [symbol, location] : *entries_[id]) {
      (location == nowhere ? undefined_ : contents(location)).push_back(symbol);
    }
    const std::vector<Inst>& originals = before_.blocks[id].insts;
    auto original = originals.begin();
    const auto skip_copies = [&] {
      while (original != originals.end() &&
             (is_copy(before_, *original) ||
              (original->pseudo == Pseudo::phi && is_ours(before_, before_.defs(*original)[0])))) {
        ++original;
      }
    };
    const mir::Block& block = after_.blocks[twins_[id]];
    for (const Inst& inst : block.insts) {
      if (is_added(inst) || is_copy(after_, inst)) {
        execute_move(inst);
        continue;
      }
      skip_copies();
      COMBER_ASSERT(original != originals.end() && original->first_operand == inst.first_operand);
      execute_original(*original++, inst);
    }
    skip_copies();
    COMBER_ASSERT(original == originals.end() && block.succs.size() == before_.blocks[id].succs.size());
    for (size_t edge = 0; edge < block.succs.size(); ++edge) follow_edge(id, edge);
  }

  void follow_edge(BlockId from, size_t edge) {
    const BlockId to = before_.blocks[from].succs[edge];
    BlockId twin = after_.blocks[twins_[from]].succs[edge];
    const mir::Block& next = after_.blocks[twin];
    std::optional<decltype(contents_)> saved;
    if (next.succs.size() == 1 && !next.insts.empty() && is_added(next.insts.back()) &&
        mir::is_terminator(next.insts.back())) {
      saved = contents_;
      for (const Inst& inst : next.insts) execute_move(inst);
      twin = next.succs[0];
    }
    COMBER_ASSERT(twins_[to] == mir::no_block || twins_[to] == twin);
    twins_[to] = twin;
    Facts facts = facts_entering(from, to, twin);
    if (saved) contents_ = std::move(*saved);
    if (entries_[to]) facts = meet(*entries_[to], facts);
    if (entries_[to] == facts) return;
    entries_[to] = std::move(facts);
    stale_[to] = true;
  }

  Facts facts_entering(BlockId from, BlockId to, BlockId twin) {
    Facts held;
    for (const auto& [location, symbols] : contents_) {
      if (side_ == Side::vector && changed_while_waiting_[twin].contains(location)) continue;
      for (const Symbol symbol : symbols) held.emplace_back(symbol, location);
    }
    std::sort(held.begin(), held.end());
    Facts facts;
    const auto pass = [&](Symbol source, Symbol target) {
      if (is_undefined(source)) return void(facts.emplace_back(target, nowhere));
      for (auto it = std::lower_bound(held.begin(), held.end(), Fact{source, 0});
           it != held.end() && it->first == source; ++it) {
        facts.emplace_back(target, it->second);
      }
    };
    const std::span<const Value> live_out = liveness_.live_out(from);
    const auto source_symbol = [&](Value value) {
      return std::binary_search(live_out.begin(), live_out.end(), value) ? symbols_[value] : anything;
    };
    // Many values may be copies of one, as the empty masks of nested loops are. Their symbol passes once.
    ++edges_followed_;
    passed_in_.resize(next_symbol_);
    for (const Value value : liveness_.live_in(to)) {
      const Symbol source = source_symbol(value);
      if (source == anything || std::exchange(passed_in_[source], edges_followed_) != edges_followed_)
        pass(source, symbols_[value]);
    }
    const mir::Block& block = before_.blocks[to];
    // A phi's constant may be written before the branch that leads to its edge.
    if (block.preds.size() == 1) {
      std::ranges::copy_if(held, std::back_inserter(facts),
                           [&](const Fact& fact) { return std::ranges::binary_search(constants_, fact.first); });
    }
    const auto slot =
        static_cast<size_t>(std::find(block.preds.begin(), block.preds.end(), from) - block.preds.begin());
    for (const Inst& phi : block.insts) {
      if (phi.pseudo != Pseudo::phi || !is_ours(before_, before_.defs(phi)[0])) continue;
      for (unsigned i = 0; i < before_.defs(phi)[0].count; ++i) {
        const Operand source = dword_of(before_.uses(phi)[slot], i);
        pass(symbol_of(source), symbols_[before_.defs(phi)[0].id + i]);
      }
    }
    std::sort(facts.begin(), facts.end());
    facts.erase(std::unique(facts.begin(), facts.end()), facts.end());
    return facts;
  }

  static constexpr Location first_lane = 1U << 28;

  const mir::Function& before_;
  const mir::Function& after_;
  const mir::PassContext& context_;
  Side side_;
  mir::Liveness liveness_;
  std::vector<Symbol> symbols_;                ///< Per value.
  std::vector<std::vector<Symbol>> expected_;  ///< Per operand and dword.
  std::map<std::pair<bool, uint32_t>, Symbol> lasting_;
  std::vector<Symbol> constants_;  ///< Those of `lasting_` that are constants, ascending.
  std::map<Location, Symbol> named_;
  std::multimap<Opcode, const Inst*> recipes_;
  Symbol next_symbol_;

  std::vector<BlockId> twins_;                             ///< Each block's number after allocation.
  std::vector<std::set<Location>> changed_while_waiting_;  ///< By that number.
  std::vector<std::optional<Facts>> entries_;
  std::vector<uint64_t> passed_in_;  ///< Per symbol: `edges_followed_` when it last passed along one.
  uint64_t edges_followed_ = 0;
  std::vector<bool> stale_;
  std::map<Location, std::vector<Symbol>> contents_;
  std::vector<Symbol> undefined_;
};

}  // namespace

void check_allocation(const mir::Function& before, const mir::Function& after, const mir::PassContext& context,
                      Side side) {
  Checker(before, after, context, side).run();
}

}  // namespace comber::regalloc

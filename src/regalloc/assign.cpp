#include "regalloc/assign.h"

#include <algorithm>
#include <tuple>

#include "regalloc/file_state.h"
#include "regalloc/rewriter.h"
#include "support/error.h"

namespace comber::regalloc {
namespace {

using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using Entry = FileState::Entry;
using Tuple = FileState::Tuple;

class Assigner final : EdgeSource {
 public:
  Assigner(mir::Function& function, const LiveRanges& live, const RegisterFile& file, Bundles& bundles, Plan& plan,
           SpillMemory& memory)
      : function_(function),
        live_(live),
        layout_(live.layout()),
        file_(file),
        bundles_(bundles),

        state_(file, bundles, plan),
        rewriter_(function, live, file, memory),
        waiting_fixed_(live.fixed()),
        assigned_(function.operands.size()),

        boundaries_(2 * function.blocks.size() + 1) {}

  bool run() {
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) {
      if (!visit_block()) return false;
    }
    if (function_.blocks.size() > 1) ends_.resize(bundles_.webs.size());
    if (!rewriter_.resolve_edges(*this)) return false;
    rewriter_.commit([&](uint32_t operand, mir::Value /*value*/) { return assigned_[operand]; });
    return true;
  }

 private:
  /// A web's registers at the two ends of the edge in hand.
  struct Ends {
    Location from = nowhere;
    Location to = nowhere;
  };

  [[nodiscard]] bool is_ours(const Operand& operand) const { return is_value_on(file_.side, function_, operand); }
  [[nodiscard]] WebId web_of(const Operand& operand, unsigned dword = 0) const {
    return bundles_.web_of(operand.id + dword);
  }
  [[nodiscard]] std::span<const Entry> boundary(size_t index) const {
    return {entries_.data() + boundaries_[index], boundaries_[index + 1] - boundaries_[index]};
  }
  [[nodiscard]] std::span<const Entry> at_start(BlockId block) const { return boundary(2 * size_t{block}); }
  [[nodiscard]] std::span<const Entry> at_end(BlockId block) const { return boundary(2 * size_t{block} + 1); }

  [[nodiscard]] Tuple tuple_of(const Operand& operand) const {
    return {web_of(operand), operand.count, alignment_of(function_.target, function_.banks[operand.id], operand.count)};
  }

  // Blocks

  bool visit_block() {
    if (!enter_block()) return false;
    state_.drain(entries_);
    boundaries_[2 * block_ + 1] = static_cast<uint32_t>(entries_.size());
    for (const Entry& entry : at_start(block_)) state_.put(entry.web, entry.reg);

    const std::vector<Inst>& insts = function_.blocks[block_].insts;
    for (const uint32_t index : live_.involved(block_)) {
      if (insts[index].pseudo == Pseudo::phi) continue;
      index_ = index;
      point_ = layout_.read_point(block_, index_);
      size_t count = 0;
      while (count < waiting_fixed_.size() && waiting_fixed_[count].range.start <= point_ + 2) ++count;
      fixed_ = waiting_fixed_.first(count);
      waiting_fixed_ = waiting_fixed_.subspan(count);
      if (!(rewriter_.is_our_copy(insts[index_]) ? visit_reg_sequence(insts[index_])
                                                 : visit_instruction(insts[index_])))
        return false;
      for (const FixedRange& fixed : fixed_) state_.fix(fixed.run, fixed.range.end);
    }
    state_.drain(entries_);
    boundaries_[2 * block_ + 2] = static_cast<uint32_t>(entries_.size());
    return true;
  }

  /// Webs stay where a predecessor left them, except that before a loop they go home if they can.
  bool enter_block() {
    const mir::Block& block = function_.blocks[block_];
    const Point start = layout_.start(block_);
    state_.begin_step(start, start);
    const auto enters = [&](WebId web) { return state_.reaches(web, start) && !state_.ends_by(web, start + 1); };
    strays_.clear();
    for (const BlockId pred : block.preds) {
      if (pred >= block_) continue;
      for (const Entry& entry : at_end(pred)) {
        if (state_.where(entry.web) != nowhere || !enters(entry.web)) continue;
        const bool away = entry.reg != bundles_.webs[entry.web].home;
        if (state_.is_free(entry.reg) && !(away && layout_.is_header(block_))) {
          state_.put(entry.web, entry.reg);
        } else {
          strays_.push_back(entry);
        }
      }
    }
    for (const Inst& phi : phis_of(block)) {
      if (!rewriter_.is_our_copy(phi)) continue;
      const Operand& result = function_.defs(phi)[0];
      for (unsigned i = 0; i < result.count; ++i) {
        const WebId web = web_of(result, i);
        if (state_.where(web) == nowhere && enters(web)) strays_.push_back({web, nowhere});
      }
    }
    const auto offer = [&](WebId web, Location reg) {
      if (reg != nowhere && state_.where(web) == nowhere && state_.is_free(reg)) state_.put(web, reg);
    };
    for (const Entry& stray : strays_) offer(stray.web, bundles_.webs[stray.web].home);
    for (const Entry& stray : strays_) offer(stray.web, stray.reg);
    for (const Entry& stray : strays_) {
      if (state_.where(stray.web) != nowhere) continue;
      const Location reg = state_.make_room({stray.web}, {}, false);
      if (reg == nowhere) return false;
      state_.put(stray.web, reg);
    }
    return state_.put_down_lifted();
  }

  // Instructions

  void claim_fixed() {
    for (const FixedRange& fixed : fixed_) state_.claim(fixed.run);
  }

  void release_ended(std::span<const Operand> operands, Point point) {
    for (const Operand& operand : operands) {
      if (!is_ours(operand)) continue;
      for (unsigned i = 0; i < operand.count; ++i) {
        if (state_.ends_by(web_of(operand, i), point)) state_.release(web_of(operand, i));
      }
    }
  }

  bool write_moves() {
    state_.add_moves(moves_);
    return rewriter_.copy_before(block_, index_, moves_, state_);
  }

  bool visit_reg_sequence(const Inst& reg_sequence) {
    moves_.clear();
    for (const Operand& part : function_.uses(reg_sequence)) {
      for (unsigned i = 0; i < part.count; ++i) {
        Operand from = dword_of(part, i);
        if (is_ours(from)) from = source_at(state_.where(web_of(from)));
        moves_.push_back({nowhere, from});
      }
    }
    const Operand result = function_.defs(reg_sequence)[0];
    COMBER_ASSERT(moves_.size() == result.count);
    state_.begin_step(point_ + 1, point_ + 1);
    release_ended(function_.uses(reg_sequence), point_ + 1);
    claim_fixed();
    for (unsigned i = 0; i < result.count; ++i) {
      if (result.is_reg()) {
        moves_[i].to = result.id + i;
      } else if (!place_together(web_of(result, i), moves_[i])) {
        return false;
      }
    }
    std::erase_if(moves_, [](const Move& move) { return move.to == nowhere; });
    if (!state_.put_down_lifted()) return false;
    if (moves_.empty() && !state_.has_moves()) return true;
    return write_moves();
  }

  static Operand source_at(Location location) {
    return location == nowhere ? Operand::undef() : Operand::reg(location);
  }

  /// Leaves `move.to` unset if the web is dead, or holds the same contents already.
  bool place_together(WebId web, Move& move) {
    const bool held = state_.reaches(web, point_) && !state_.ends_by(web, point_ + 1);
    state_.reaches(web, point_ + 1);
    if (state_.ends_by(web, point_ + 2)) {
      state_.release(web);
      return true;
    }
    if (held) return true;
    if (bundles_.webs[web].bank == slot_bank) {
      move.to = state_.where(web);
      return true;
    }
    move.to = state_.make_room({web}, {}, false);
    if (move.to == nowhere) return false;
    state_.put(web, move.to);
    return true;
  }

  bool visit_instruction(const Inst& inst) {
    const std::span<const Operand> operands(function_.operands.data() + inst.first_operand,
                                            inst.def_count + inst.use_count);
    const Overlap overlap = overlap_of(function_, inst);
    find_tuples(inst, overlap);
    state_.begin_step(point_, point_ + 1);
    if (!arrange(inst, overlap, false)) {
      state_.undo_step();
      if (!arrange(inst, overlap, true)) return false;
    }
    for (uint32_t i = inst.def_count; i < operands.size(); ++i) {
      if (is_ours(operands[i]))
        assigned_[inst.first_operand + i] = static_cast<isa::Reg>(state_.where(web_of(operands[i])));
    }
    if (state_.has_moves()) {
      moves_.clear();
      if (!write_moves()) return false;
    }
    release_ended(function_.uses(inst), point_ + 2);
    for (uint32_t i = 0; i < inst.def_count; ++i) {
      const Operand& def = function_.defs(inst)[i];
      if (!is_ours(def)) continue;
      for (unsigned j = 0; j < def.count; ++j) {
        const WebId web = web_of(def, j);
        state_.reaches(web, point_ + 1);
        if (!state_.ends_by(web, point_ + 2)) state_.put(web, assigned_[inst.first_operand + i] + j);
      }
    }
    return true;
  }

  /// The sources that cannot go just anywhere; those that share webs become one.
  void find_tuples(const Inst& inst, const Overlap& overlap) {
    tuples_.clear();
    const std::span<const Operand> uses = function_.uses(inst);
    for (size_t i = 0; i < uses.size(); ++i) {
      const bool tied = overlap.is_tied(i);
      if (!is_ours(uses[i]) || (uses[i].count == 1 && !tied)) continue;
      Tuple tuple = tuple_of(uses[i]);
      tuple.tied = tied;
      for (size_t j = tuples_.size(); j-- > 0;) {
        const Tuple other = tuples_[j];
        if (other.first >= tuple.first + tuple.count || tuple.first >= other.first + other.count) continue;
        const WebId first = std::min(tuple.first, other.first);
        const WebId end = std::max(tuple.first + tuple.count, other.first + other.count);
        const Tuple& stricter = other.alignment > tuple.alignment ? other : tuple;
        const uint32_t residue = (stricter.residue - (stricter.first - first)) & (stricter.alignment - 1);
        tuple = {first, end - first, stricter.alignment, residue, tuple.tied || other.tied};
        tuples_.erase(tuples_.begin() + static_cast<ptrdiff_t>(j));
      }
      tuples_.push_back(tuple);
    }
  }

  bool arrange(const Inst& inst, const Overlap& overlap, bool packed) {
    claim_fixed();
    if (!arrange_sources(inst, packed) || !arrange_results(inst, overlap, packed)) return false;
    return state_.put_down_lifted();
  }

  bool arrange_sources(const Inst& inst, bool packed) {
    scattered_.clear();
    for (const Tuple& tuple : tuples_) {
      if (packed || !state_.lock_in_place(tuple)) scattered_.push_back(tuple);
    }
    if (scattered_.size() > 1) {
      // Sources that die come first, so that packing leaves them under the results.
      const auto rank = [&](const Tuple& tuple) {
        return std::tuple(!state_.ends_by(tuple.first, point_ + 1), ~tuple.count, tuple.first);
      };
      std::sort(scattered_.begin(), scattered_.end(),
                [&](const Tuple& a, const Tuple& b) { return rank(a) < rank(b); });
    }
    for (const Tuple& tuple : scattered_) {
      if (!state_.assemble(tuple, packed)) return false;
    }
    for (const Operand& use : function_.uses(inst)) {
      if (is_ours(use) && state_.where(web_of(use)) == nowhere) state_.want(web_of(use));
    }
    return true;
  }

  bool arrange_results(const Inst& inst, const Overlap& overlap, bool packed) {
    RegisterRun accumulator;
    if (overlap.accumulator < inst.use_count && is_ours(function_.uses(inst)[overlap.accumulator])) {
      const Operand& source = function_.uses(inst)[overlap.accumulator];
      accumulator = {state_.where(web_of(source)), source.count};
    }
    for (uint32_t i = 0; i < inst.def_count; ++i) {
      const Operand& def = function_.defs(inst)[i];
      if (!is_ours(def)) continue;
      Location start = nowhere;
      if (overlap.source_under(i) != no_source) {
        start = state_.where(web_of(function_.uses(inst)[overlap.source_under(i)]));
        state_.claim({start, def.count});
      } else {
        start = state_.make_room(tuple_of(def), overlap.early_clobber ? accumulator : RegisterRun{}, packed);
      }
      if (start == nowhere) return false;
      assigned_[inst.first_operand + i] = static_cast<isa::Reg>(start);
    }
    return true;
  }

  // Edges

  /// Adds a move for everything that is live on the edge, even where it stays in place.
  void add_moves(BlockId from, uint32_t edge, std::vector<Move>& moves) override {
    const BlockId to = function_.blocks[from].succs[edge];
    const auto located = [&](WebId web, Location Ends::* end) {
      return bundles_.webs[web].bank == slot_bank ? bundles_.webs[web].home : ends_[web].*end;
    };
    for (const Entry& entry : at_end(from)) ends_[entry.web].from = entry.reg;
    for (const Entry& entry : at_start(to)) ends_[entry.web].to = entry.reg;
    const uint32_t slot = layout_.phi_slot(from, edge);
    for (const Inst& phi : phis_of(function_.blocks[to])) {
      if (!rewriter_.is_our_copy(phi)) continue;
      const Operand& result = function_.defs(phi)[0];
      for (unsigned i = 0; i < result.count; ++i) {
        const Location destination = located(web_of(result, i), &Ends::to);
        Operand source = dword_of(function_.uses(phi)[slot], i);
        if (is_ours(source)) source = source_at(located(web_of(source), &Ends::from));
        if (destination != nowhere) moves.push_back({destination, source});
        ends_[web_of(result, i)].to = nowhere;
      }
    }
    for (const Entry& entry : at_start(to)) {
      Ends& ends = ends_[entry.web];
      if (ends.to != nowhere) moves.push_back({entry.reg, source_at(ends.from)});
      ends.to = nowhere;
    }
    for (const Entry& entry : at_end(from)) ends_[entry.web].from = nowhere;
  }

  mir::Function& function_;
  const LiveRanges& live_;
  const Layout& layout_;
  const RegisterFile& file_;
  Bundles& bundles_;

  FileState state_;
  Rewriter rewriter_;
  std::span<const FixedRange> waiting_fixed_;
  WorkVector<isa::Reg> assigned_;  ///< Beside Function::operands.

  std::vector<Entry> entries_;  ///< The state at the start and at the end of each block.
  std::vector<uint32_t> boundaries_;

  BlockId block_ = 0;
  size_t index_ = 0;
  Point point_ = 0;
  std::span<const FixedRange> fixed_;  ///< Those that start at this instruction.
  std::vector<Tuple> tuples_;
  std::vector<Tuple> scattered_;
  std::vector<Entry> strays_;
  std::vector<Ends> ends_;
  std::vector<Move> moves_;
};

}  // namespace

bool assign_registers(mir::Function& function, const LiveRanges& live, const RegisterFile& file, Bundles& bundles,
                      Plan& plan, SpillMemory& memory) {
  return Assigner(function, live, file, bundles, plan, memory).run();
}

}  // namespace comber::regalloc

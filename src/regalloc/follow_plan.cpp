#include "regalloc/follow_plan.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "regalloc/rewriter.h"

namespace comber::regalloc {
namespace {

using mir::BlockId;
using mir::Inst;
using mir::Operand;

class FreeByPlan final : public FreeRegisters {
 public:
  FreeByPlan(const Plan& plan, Range range) : plan_(plan), range_(range) {}

  [[nodiscard]] bool is_free(Location reg) const override {
    if (!taken_) plan_.of(bank_at(reg)).collect(range_, taken_.emplace());
    return !taken_->test(reg - first_register(bank_at(reg)));
  }

 private:
  const Plan& plan_;
  Range range_;
  mutable std::optional<RegisterBits> taken_;  ///< Temporaries all come from one bank.
};

class Follower final : EdgeSource {
 public:
  Follower(mir::Function& function, const LiveRanges& live, const RegisterFile& file, const Bundles& bundles,
           const Plan& plan, SpillMemory& memory)
      : function_(function),
        live_(live),
        side_(file.side),
        bundles_(bundles),
        plan_(plan),
        rewriter_(function, live, file, memory) {}

  bool run() {
    for (BlockId block = 0; block < function_.blocks.size(); ++block) {
      for (const uint32_t index : live_.involved(block)) {
        const Inst& inst = function_.blocks[block].insts[index];
        if (!rewriter_.is_our_copy(inst)) {
          if (!overlaps_legally(inst)) return false;
        } else if (inst.pseudo == mir::Pseudo::reg_sequence && !copy(inst, block, index)) {
          return false;
        }
      }
    }
    if (!rewriter_.resolve_edges(*this)) return false;
    rewriter_.commit([&](uint32_t /*operand*/, mir::Value value) { return home_of(value); });
    return true;
  }

 private:
  [[nodiscard]] bool is_ours(const Operand& operand) const { return is_value_on(side_, function_, operand); }
  [[nodiscard]] Location home_of(mir::Value value) const { return bundles_.webs[bundles_.web_of(value)].home; }

  [[nodiscard]] Operand source_of(const Operand& operand, unsigned dword) const {
    return is_ours(operand) ? Operand::reg(home_of(operand.id + dword)) : dword_of(operand, dword);
  }

  /// Whether a copy into the value at `point` is the start of contents that somebody reads.
  [[nodiscard]] bool needs_copy(mir::Value value, Point point) const {
    const std::span<const Range> ranges = bundles_.ranges_of(bundles_.web_of(value));
    const auto range =
        std::partition_point(ranges.begin(), ranges.end(), [&](const Range& r) { return r.end <= point; });
    return range->start == point && range->end > point + 1;
  }

  /// A result may overlap its accumulator only exactly.
  [[nodiscard]] bool overlaps_legally(const Inst& inst) const {
    if (!clobbers_early(function_, inst)) return true;
    const Overlap overlap = overlap_of(function_, inst);
    if (overlap.accumulator >= inst.use_count) return true;
    const Operand& result = function_.defs(inst)[0];
    const Operand& source = function_.uses(inst)[overlap.accumulator];
    if (!is_ours(result) || !is_ours(source)) return true;
    const Location to = home_of(result.id);
    const Location from = home_of(source.id);
    return to == from || to >= from + source.count || from >= to + result.count;
  }

  bool copy(const Inst& reg_sequence, BlockId block, uint32_t index) {
    const Point point = live_.layout().read_point(block, index);
    const Operand result = function_.defs(reg_sequence)[0];
    moves_.clear();
    uint32_t to = result.id;
    for (const Operand& part : function_.uses(reg_sequence)) {
      for (unsigned i = 0; i < part.count; ++i, ++to) {
        const Move move{result.is_reg() ? to : home_of(to), source_of(part, i)};
        if (move.changes() && (result.is_reg() || needs_copy(to, point + 1))) moves_.push_back(move);
      }
    }
    return moves_.empty() || rewriter_.copy_before(block, index, moves_, FreeByPlan(plan_, {point, point + 2}));
  }

  void add_moves(BlockId from, uint32_t edge, std::vector<Move>& moves) override {
    const BlockId to = function_.blocks[from].succs[edge];
    const uint32_t slot = live_.layout().phi_slot(from, edge);
    for (const Inst& phi : phis_of(function_.blocks[to])) {
      const Operand& result = function_.defs(phi)[0];
      if (!is_ours(result)) continue;
      for (unsigned i = 0; i < result.count; ++i) {
        if (live_.of(result.id + i)[0].end == live_.layout().start(to) + 1) continue;
        moves.push_back({home_of(result.id + i), source_of(function_.uses(phi)[slot], i)});
      }
    }
  }

  void add_unmoved_registers(BlockId from, uint32_t edge, std::vector<Location>& registers) override {
    const Point start = live_.layout().start(function_.blocks[from].succs[edge]);
    for (const isa::Bank bank : {isa::Bank::sgpr, isa::Bank::vgpr, isa::Bank::agpr}) {
      const Occupancy& occupancy = plan_.of(bank);
      if (occupancy.words() == 0) continue;
      RegisterBits taken;
      occupancy.collect({start, start + 1}, taken);
      for (uint32_t word = 0; word < occupancy.words(); ++word) {
        for (uint64_t bits = taken.words[word]; bits != 0; bits &= bits - 1) {
          registers.push_back(first_register(bank) + 64 * word + static_cast<uint32_t>(std::countr_zero(bits)));
        }
      }
    }
  }

  mir::Function& function_;
  const LiveRanges& live_;
  Side side_;
  const Bundles& bundles_;
  const Plan& plan_;
  Rewriter rewriter_;
  std::vector<Move> moves_;
};

}  // namespace

bool follow_plan(mir::Function& function, const LiveRanges& live, const RegisterFile& file, const Bundles& bundles,
                 const Plan& plan, SpillMemory& memory) {
  return Follower(function, live, file, bundles, plan, memory).run();
}

}  // namespace comber::regalloc

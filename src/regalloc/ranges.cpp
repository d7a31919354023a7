#include "regalloc/ranges.h"

#include <algorithm>
#include <numeric>

#include "support/error.h"
#include "support/short_lists.h"

namespace comber::regalloc {

using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using mir::Value;

class LiveRanges::Builder {
 public:
  Builder(const mir::Function& function, const mir::PassContext& context, Side side, LiveRanges& result)
      : function_(function),
        context_(context),
        side_(side),
        layout_(result.layout_),
        result_(result),
        lives_(function.banks.size()),
        live_out_(function.blocks.size(), ~Value{0}) {}

  void run() {
    result_.involved_.reserve(layout_.point_count() / 2);
    result_.first_involved_.reserve(function_.blocks.size() + 1);
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) visit_block();
    list_ranges();
    const auto earlier = [](const FixedRange& a, const FixedRange& b) { return a.range.start < b.range.start; };
    if (!std::is_sorted(result_.fixed_.begin(), result_.fixed_.end(), earlier)) {
      std::stable_sort(result_.fixed_.begin(), result_.fixed_.end(), earlier);
    }
  }

 private:
  static constexpr uint32_t none = ~uint32_t{0};

  struct Life {
    Range local;  ///< Inside the defining block.
    BlockId block = mir::no_block;
    uint32_t last_distant_use = none;
  };

  /// The last use of a value in a block other than its own.
  struct DistantUse {
    BlockId block;
    Point end;
    uint32_t previous;
  };

  void list_ranges() {
    const auto value_count = static_cast<Value>(lives_.size());
    result_.firsts_.resize(value_count + 1);
    result_.values_.reserve(value_count);
    result_.ranges_.reserve(value_count);
    uint32_t range_count = 0;
    for (Value value = 0; value < value_count; ++value) {
      if (const Life& life = lives_[value]; life.block != mir::no_block) {
        result_.values_.push_back(value);
        if (life.last_distant_use != none) {
          trace(value);
        } else {
          result_.ranges_.push_back(life.local);
        }
        range_count = static_cast<uint32_t>(result_.ranges_.size());
      }
      result_.firsts_[value + 1] = range_count;
    }
  }

  void visit_block() {
    const mir::Block& block = function_.blocks[block_];
    first_fixed_ = result_.fixed_.size();
    for (uint32_t index = 0, count = block.insts.size(); index < count; ++index) {
      const Inst& inst = block.insts[index];
      if (!is_involved(inst)) continue;
      result_.involved_.push_back(index);
      if (inst.pseudo == Pseudo::phi || inst.pseudo == Pseudo::lane_phi) {
        write(function_.defs(inst)[0], layout_.start(block_));
      } else {
        visit(inst, layout_.read_point(block_, index));
      }
    }
    result_.first_involved_.push_back(static_cast<uint32_t>(result_.involved_.size()));
    for (size_t edge = 0; edge < block.succs.size(); ++edge) {
      const uint32_t slot = layout_.phi_slot(block_, edge);
      for (const Inst& phi : phis_of(function_.blocks[block.succs[edge]])) {
        read(function_.uses(phi)[slot], layout_.end(block_));
      }
    }
  }

  [[nodiscard]] bool is_involved(const Inst& inst) const {
    const bool is_phi = inst.pseudo == Pseudo::phi || inst.pseudo == Pseudo::lane_phi;
    const Operand* operand = function_.operands.data() + inst.first_operand;
    for (const Operand* end = operand + inst.def_count + (is_phi ? 0 : inst.use_count); operand != end; ++operand) {
      if (operand->is_value() ? on_side(side_, function_.banks[operand->id])
                              : operand->is_reg() && (operand->id < isa::reg::v0) == (side_ == Side::scalar)) {
        return true;
      }
    }
    return inst.pseudo == Pseudo::call || inst.pseudo >= Pseudo::whole_wave_begin ||
           (side_ == Side::scalar && isa::row(inst.opcode).has(isa::Effect::reads_vcc));
  }

  void visit(const Inst& inst, Point point) {
    const std::span<const Operand> defs = function_.defs(inst);
    const std::span<const Operand> uses = function_.uses(inst);
    for (const Operand& use : uses) read(use, point + 1);
    if (clobbers_early(function_, inst)) hold_sources(inst, point);
    if (inst.pseudo == Pseudo::call) return visit_call(inst, point);
    if (side_ == Side::scalar && isa::row(inst.opcode).has(isa::Effect::reads_vcc)) {
      read_registers(Operand::reg(isa::reg::vcc, function_.target.mask_dwords()), point + 1);
    }
    for (const Operand& def : defs) write(def, point + 1);
  }

  void hold_sources(const Inst& inst, Point point) {
    const Overlap overlap = overlap_of(function_, inst);
    for (size_t i = 0; i < inst.use_count; ++i) {
      if (overlap.holds(i)) read(function_.uses(inst)[i], point + 2);
    }
  }

  void visit_call(const Inst& call, Point point) {
    const std::array<uint32_t, 3> counts = clobbered_by(function_, call, context_);
    for (const isa::Bank bank : {isa::Bank::sgpr, isa::Bank::vgpr, isa::Bank::agpr}) {
      const uint32_t count = counts[static_cast<unsigned>(bank)];
      if (!on_side(side_, bank) || count == 0) continue;
      result_.fixed_.push_back({{first_register(bank), count}, {point + 1, point + 2}});
    }
    if (side_ == Side::scalar) result_.fixed_.push_back({{isa::reg::vcc, 2}, {point + 1, point + 2}});
    for (const Operand& def : function_.defs(call)) {
      if (!def.is_reg() || !is_register_on(side_, def.id)) continue;
      for (Location reg = def.id; reg < def.id + def.count; ++reg) {
        const isa::Bank bank = bank_at(reg);
        const bool clobbered = reg - first_register(bank) < counts[static_cast<unsigned>(bank)];
        open(reg, {point + (clobbered ? 2 : 1), point + 2});
      }
    }
  }

  [[gnu::always_inline]] void read(const Operand& use, Point end) {
    if (use.is_reg() && is_register_on(side_, use.id)) return read_registers(use, end);
    if (!is_value_on(side_, function_, use)) return;
    for (Life& life : std::span(lives_).subspan(use.id, use.count)) {
      if (life.block == block_) {
        life.local.end = std::max(life.local.end, end);
      } else {
        read_distant(life, end);
      }
    }
  }

  void read_distant(Life& life, Point end) {
    if (life.last_distant_use != none && distant_[life.last_distant_use].block == block_) {
      Point& known = distant_[life.last_distant_use].end;
      known = std::max(known, end);
      return;
    }
    COMBER_ASSERT(life.block != mir::no_block);
    append(distant_, {block_, end, life.last_distant_use});
    life.last_distant_use = static_cast<uint32_t>(distant_.size() - 1);
  }

  [[gnu::always_inline]] void write(const Operand& def, Point point) {
    if (def.is_reg() && is_register_on(side_, def.id)) {
      for (Location reg = def.id; reg < def.id + def.count; ++reg) open(reg, {point, point + 1});
    } else if (is_value_on(side_, function_, def)) {
      for (Life& life : std::span(lives_).subspan(def.id, def.count)) life = {{point, point + 1}, block_};
    }
  }

  /// A register that this block has not written is a reserved one, and needs no range.
  void read_registers(const Operand& use, Point end) {
    for (Location reg = use.id; reg < use.id + use.count && reg < latest_.size(); ++reg) {
      if (latest_[reg] <= first_fixed_) continue;
      Range& range = result_.fixed_[latest_[reg] - 1].range;
      range.end = std::max(range.end, end);
    }
  }

  void open(Location reg, Range range) {
    if (reg >= latest_.size()) latest_.resize(reg + 32);
    if (latest_[reg] > first_fixed_) {
      Range& earlier = result_.fixed_[latest_[reg] - 1].range;
      if (earlier.end > range.start) {
        earlier = {std::min(earlier.start, range.start), std::max(earlier.end, range.end)};
        return;
      }
    }
    result_.fixed_.push_back({{reg, 1}, range});
    latest_[reg] = static_cast<uint32_t>(result_.fixed_.size());
  }

  /// The blocks around `block` in which a value from `def_block` is live if it is live there: a whole loop, or itself.
  [[nodiscard]] const Loop* outermost_loop_below(BlockId block, BlockId def_block) const {
    const Loop* found = nullptr;
    for (uint32_t id = layout_.loop_of(block); id != no_loop && layout_.loops()[id].header > def_block;
         id = found->parent) {
      found = &layout_.loops()[id];
    }
    return found;
  }

  /// Walks up the layout from the last use to the definition.
  void trace(Value value) {
    const Life& life = lives_[value];
    WorkVector<Range>& ranges = result_.ranges_;
    const size_t first = ranges.size();
    const auto add = [&](Range range) {
      if (ranges.size() > first && ranges.back().start == range.end) {
        ranges.back().start = range.start;
      } else {
        ranges.push_back(range);
      }
    };
    uint32_t use = life.last_distant_use;
    for (BlockId block = distant_[use].block; block > life.block; --block) {
      while (use != none && distant_[use].block > block) use = distant_[use].previous;
      const bool live_out = live_out_[block] == value;
      if (!live_out && (use == none || distant_[use].block != block)) continue;
      if (const Loop* loop = outermost_loop_below(block, life.block)) {
        block = loop->header;
        add({layout_.start(block), layout_.end(loop->last)});
      } else {
        add({layout_.start(block), live_out ? layout_.end(block) : distant_[use].end});
      }
      if (layout_.all_reach(life.block, block)) {
        add({layout_.end(life.block), layout_.start(block)});
        live_out_[life.block] = value;
        break;
      }
      for (const BlockId pred : function_.blocks[block].preds) live_out_[pred] = value;
    }
    add({life.local.start, live_out_[life.block] == value ? layout_.end(life.block) : life.local.end});
    std::reverse(ranges.begin() + static_cast<ptrdiff_t>(first), ranges.end());
  }

  const mir::Function& function_;
  const mir::PassContext& context_;
  Side side_;
  const Layout& layout_;
  LiveRanges& result_;
  WorkVector<Life> lives_;
  WorkVector<DistantUse> distant_;
  WorkVector<Value> live_out_;   ///< Per block, the last value found to be live at its end.
  WorkVector<uint32_t> latest_;  ///< Per register, one more than the index of its last fixed range.
  BlockId block_ = 0;
  size_t first_fixed_ = 0;  ///< Of this block.
};

LiveRanges::LiveRanges(const mir::Function& function, const mir::PassContext& context, Side side) : layout_(function) {
  Builder(function, context, side, *this).run();
}

std::vector<int32_t> LiveRanges::fixed_changes(const RegisterFile& file, isa::Bank bank) const {
  std::vector<int32_t> changes(layout_.point_count() + 1);
  for (const FixedRange& fixed : fixed_) {
    if (bank_at(fixed.run.first) != bank) continue;
    const auto count = static_cast<int32_t>(file.usable(fixed.run));
    changes[fixed.range.start] += count;
    changes[fixed.range.end] -= count;
  }
  return changes;
}

std::vector<int32_t> LiveRanges::fixed_pressure(const RegisterFile& file, isa::Bank bank) const {
  std::vector<int32_t> counts = fixed_changes(file, bank);
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return counts;
}

std::vector<int32_t> LiveRanges::pressure(const mir::Function& function, const RegisterFile& file,
                                          isa::Bank bank) const {
  std::vector<int32_t> counts = fixed_changes(file, bank);
  for (const Value value : values_) {
    if (function.banks[value] != bank) continue;
    for (const Range& range : of(value)) {
      ++counts[range.start];
      --counts[range.end];
    }
  }
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return counts;
}

}  // namespace comber::regalloc

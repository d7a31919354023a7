#include "regalloc/banks.h"

#include <algorithm>

#include "regalloc/edits.h"

namespace comber::regalloc {
namespace {

using isa::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using mir::Value;

constexpr unsigned matrix_c_slot = 3;

bool is_matrix(const Inst& inst) {
  return inst.pseudo == Pseudo::none && isa::row(inst.opcode).unit == isa::Unit::matrix;
}

/// Whether an operand may be an AGPR whatever the others are; a matrix result's accumulator must follow it.
bool takes_agpr(const mir::Function& function, const Inst& inst, unsigned slot) {
  if (inst.pseudo != Pseudo::none || inst.has(mir::InstFlag::verbatim)) return false;
  const isa::Row& row = isa::row(inst.opcode);
  if (mir::has_old_value(inst, row)) return false;
  const auto accepts = [&](unsigned index) {
    return has_any(isa::accepts(function.target, inst.opcode, inst.form, index), isa::Accepts::agpr);
  };
  if (slot >= row.def_count + row.use_count || !accepts(slot)) return false;
  if (row.unit == isa::Unit::matrix) return true;
  if (!row.has(isa::Effect::loads | isa::Effect::stores)) return false;
  for (unsigned other = 0; other < row.def_count + row.use_count; ++other) {
    if (other != slot && accepts(other)) return false;
  }
  return true;
}

class BankChooser {
 public:
  BankChooser(mir::Function& function, const LiveRanges& live, const Bundles& bundles, const RegisterFile& file)
      : function_(function), live_(live), file_(file), bundles_(bundles), candidates_(bundles_.bundles.size()) {}

  bool run() {
    for (BlockId block = 0; block < function_.blocks.size(); ++block) weigh(block);
    place_probes();
    if (!choose()) return false;
    const size_t old_values = function_.banks.size();
    for (Value value = 0; value < old_values; ++value) {
      const WebId web = bundles_.web_of(value);
      if (web != no_web && candidates_[bundles_.webs[web].bundle].chosen) function_.banks[value] = Bank::agpr;
    }
    moved_.resize(old_values);
    for (BlockId block = 0; block < function_.blocks.size(); ++block) insert_copies(block);
    edits_.apply(function_);
    return true;
  }

 private:
  struct Candidate {
    uint64_t cost = 0;  ///< Copies that the move would add, by how often they run.
    bool matrix = false;
    bool chosen = false;
  };

  /// A sample point in a stretch of the function where VGPRs are short.
  struct Probe {
    Point point;
    uint32_t weight;
    int32_t excess;
    int32_t free_agprs;
  };

  /// The last copy of a moved value back to a VGPR.
  struct Copy {
    Value value = 0;
    Point point = 0;
  };

  [[nodiscard]] bool is_vgpr(const Operand& operand) const {
    return operand.is_value() && function_.banks[operand.id] == Bank::vgpr;
  }
  Candidate& candidate_of(Value value) { return candidates_[bundles_.webs[bundles_.web_of(value)].bundle]; }

  void weigh(BlockId block) {
    const uint64_t weight = live_.layout().weight(block);
    for (const Inst& inst : function_.blocks[block].insts) {
      if (inst.pseudo == Pseudo::reg_sequence || inst.pseudo == Pseudo::phi) continue;
      for (unsigned slot = 0; slot < inst.def_count + inst.use_count; ++slot) {
        const Operand& operand = function_.operands[inst.first_operand + slot];
        if (!is_vgpr(operand)) continue;
        Candidate& candidate = candidate_of(operand.id);
        candidate.matrix = candidate.matrix || is_matrix(inst);
        if (!takes_agpr(function_, inst, slot)) candidate.cost += weight * operand.count;
      }
    }
  }

  void place_probes() {
    const Layout& layout = live_.layout();
    const std::vector<int32_t> vgprs = live_.pressure(function_, file_, Bank::vgpr);
    const std::vector<int32_t> agprs = live_.pressure(function_, file_, Bank::agpr);
    // A few spare VGPRs let the plan place everything without moves.
    const auto limit = static_cast<int32_t>(file_.capacity(Bank::vgpr)) - 8;
    const Point stretch = std::max<Point>(32, layout.point_count() / 512);
    for (BlockId block = 0; block < function_.blocks.size(); ++block) {
      for (Point start = layout.start(block); start < layout.end(block); start += stretch) {
        const int32_t* peak = std::max_element(&vgprs[start], &vgprs[std::min(start + stretch, layout.end(block))]);
        const auto point = static_cast<Point>(peak - vgprs.data());
        const int32_t free_agprs = static_cast<int32_t>(file_.capacity(Bank::agpr)) - agprs[point];
        probes_.push_back({point, layout.weight(block), *peak - limit, free_agprs});
      }
    }
  }

  /// Sets `load_` to the bundle's live webs at each probe of the returned run.
  std::span<Probe> measure(const Bundle& bundle) {
    const auto from = [&](Point point) {
      return std::partition_point(probes_.begin(), probes_.end(), [&](const Probe& p) { return p.point < point; });
    };
    const auto first = from(bundle.hull.start);
    const auto last = from(bundle.hull.end);
    load_.assign(static_cast<size_t>(last - first), 0);
    for (WebId web = bundle.first; web < bundle.first + bundle.width; ++web) {
      auto probe = first;
      for (const Range& range : bundles_.ranges_of(web)) {
        for (; probe != last && probe->point < range.end; ++probe) {
          if (probe->point >= range.start) ++load_[static_cast<size_t>(probe - first)];
        }
      }
    }
    return {first, last};
  }

  [[nodiscard]] uint64_t relief(std::span<const Probe> probes) const {
    uint64_t sum = 0;
    for (size_t i = 0; i < probes.size(); ++i) {
      if (load_[i] > probes[i].free_agprs) return 0;
      if (probes[i].excess > 0) sum += uint64_t{probes[i].weight} * static_cast<uint32_t>(load_[i]);
    }
    return sum;
  }

  bool choose() {
    std::vector<std::pair<double, uint32_t>> order;
    for (uint32_t id = 0; id < candidates_.size(); ++id) {
      if (!candidates_[id].matrix) continue;
      const Bundle& bundle = bundles_.bundles[id];
      const uint64_t gain = relief(measure(bundle));
      // A short life relieves little and fragments the AGPRs, so even a free move has a price.
      const uint64_t price = candidates_[id].cost + 16 * uint64_t{bundle.width};
      if (gain != 0) order.emplace_back(static_cast<double>(price) / static_cast<double>(gain), id);
    }
    std::sort(order.begin(), order.end());
    bool any = false;
    for (const auto& [ratio, id] : order) {
      const std::span<Probe> probes = measure(bundles_.bundles[id]);
      if (relief(probes) == 0) continue;
      for (size_t i = 0; i < probes.size(); ++i) {
        probes[i].excess -= load_[i];
        probes[i].free_agprs -= load_[i];
      }
      candidates_[id].chosen = any = true;
    }
    return any;
  }

  [[nodiscard]] bool has_moved(const Operand& operand) {
    return operand.is_value() && bundles_.web_of(operand.id) != no_web && candidate_of(operand.id).chosen;
  }

  void insert_copies(BlockId block) {
    const std::vector<Inst>& insts = function_.blocks[block].insts;
    for (size_t index = 0; index < insts.size(); ++index) {
      const Inst& inst = insts[index];
      if (inst.pseudo == Pseudo::reg_sequence || inst.pseudo == Pseudo::phi) continue;
      for (unsigned slot = 0; slot < inst.def_count + inst.use_count; ++slot) {
        const Operand operand = function_.operands[inst.first_operand + slot];
        if (!has_moved(operand) || takes_agpr(function_, inst, slot)) continue;
        const Operand copy = slot < inst.def_count ? copy_out(operand, block, index) : copy_in(operand, block, index);
        redirect(function_.operands[inst.first_operand + slot], copy);
      }
      if (is_matrix(inst) && !overlap_of(function_, inst).tied) match_accumulator(block, index);
    }
  }

  Operand copy_out(const Operand& result, BlockId block, size_t index) {
    const Operand copy = function_.new_value(Bank::vgpr, result.count);
    const uint32_t location = function_.blocks[block].insts[index].location;
    edits_.insert(block, index + 1, make_copy(function_, result, copy, location), Edits::Turn::first);
    if (result.count == 1) moved_[result.id] = {copy.id, live_.layout().read_point(block, index)};
    return copy;
  }

  /// Reuses a copy of one dword if it was made just before.
  Operand copy_in(const Operand& source, BlockId block, size_t index) {
    constexpr Point recently = 32;
    const Inst& inst = function_.blocks[block].insts[index];
    const Point point = live_.layout().read_point(block, index);
    Copy& last = moved_[source.id];
    const bool shareable = source.count == 1 && !overlap_of(function_, inst).tied;
    if (shareable && last.point > live_.layout().start(block) && point - last.point < recently) {
      return Operand::value(last.value);
    }
    const Operand copy = function_.new_value(Bank::vgpr, source.count);
    edits_.insert(block, index, make_copy(function_, copy, source, inst.location));
    if (shareable) last = {copy.id, point};
    return copy;
  }

  void match_accumulator(BlockId block, size_t index) {
    const Inst& inst = function_.blocks[block].insts[index];
    const Operand result = function_.defs(inst)[0];
    const Operand source = function_.operands[inst.first_operand + matrix_c_slot];
    if (!result.is_value() || !is_value_on(Side::vector, function_, source)) return;
    if (function_.banks[source.id] == function_.banks[result.id]) return;
    const Operand copy = function_.new_value(function_.banks[result.id], source.count);
    edits_.insert(block, index, make_copy(function_, copy, source, inst.location));
    redirect(function_.operands[inst.first_operand + matrix_c_slot], copy);
  }

  mir::Function& function_;
  const LiveRanges& live_;
  const RegisterFile& file_;
  const Bundles& bundles_;
  std::vector<Candidate> candidates_;  ///< Beside the bundles.
  std::vector<Probe> probes_;
  std::vector<int32_t> load_;
  std::vector<Copy> moved_;
  Edits edits_;
};

}  // namespace

bool move_to_agprs(mir::Function& function, const LiveRanges& live, const Bundles& bundles, const RegisterFile& file) {
  const auto has_matrix = [](const mir::Block& block) {
    return std::any_of(block.insts.begin(), block.insts.end(), is_matrix);
  };
  return std::any_of(function.blocks.begin(), function.blocks.end(), has_matrix) &&
         BankChooser(function, live, bundles, file).run();
}

}  // namespace comber::regalloc

#include "mir/liveness.h"

#include <algorithm>

namespace comber::mir {
namespace {

/// A value that is needed at one end of a block: list 2b is block b's start, and 2b + 1 its end.
struct Need {
  Value value;
  uint32_t list;
};

/// A stable counting sort. Returns where each key's run starts.
template <typename Key, typename Take>
std::vector<uint32_t> group_by(const std::vector<Need>& needs, size_t key_count, Key key, Take take,
                               std::vector<uint32_t>& sorted) {
  std::vector<uint32_t> starts(key_count + 2);
  for (const Need& need : needs) ++starts[key(need) + 2];
  for (size_t i = 2; i < starts.size(); ++i) starts[i] += starts[i - 1];
  sorted.resize(needs.size());
  for (const Need& need : needs) sorted[starts[key(need) + 1]++] = take(need);
  return starts;
}

/// Finds each value's block, and the uses that lie outside it.
std::vector<Need> find_distant_uses(const Function& function, LiveBanks banks, std::vector<BlockId>& def_blocks) {
  std::vector<Need> needs;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    for (const Inst& inst : block.insts) {
      const bool is_phi = inst.pseudo == Pseudo::phi || inst.pseudo == Pseudo::lane_phi;
      const std::span<const Operand> uses = function.uses(inst);
      for (size_t slot = 0; slot < uses.size(); ++slot) {
        const Operand& use = uses[slot];
        if (!use.is_value() || (!is_phi && def_blocks[use.id] == id)) continue;
        const bool scalar = function.banks[use.id] == isa::Bank::sgpr;
        if (banks == (scalar ? LiveBanks::vector : LiveBanks::scalar)) continue;
        const uint32_t list = is_phi ? 2 * block.preds[slot] + 1 : 2 * id;
        for (unsigned i = 0; i < use.count; ++i) needs.push_back({use.id + i, list});
      }
      for (const Operand& def : function.defs(inst)) {
        if (def.is_value()) std::fill_n(def_blocks.begin() + def.id, def.count, id);
      }
    }
  }
  return needs;
}

}  // namespace

Liveness::Liveness(const Function& function, LiveBanks banks) {
  const size_t list_count = 2 * function.blocks.size();
  if (function.blocks.size() <= 1) {
    starts_.resize(list_count + 1);
    return;
  }
  const auto value_of = [](const Need& need) { return need.value; };
  const auto list_of = [](const Need& need) { return need.list; };
  std::vector<BlockId> def_blocks(function.banks.size(), no_block);
  std::vector<Need> needs = find_distant_uses(function, banks, def_blocks);
  std::vector<uint32_t> lists;
  const std::vector<uint32_t> first_use = group_by(needs, def_blocks.size(), value_of, list_of, lists);

  needs.clear();
  std::vector<Value> last_added(list_count, ~Value{0});
  std::vector<uint32_t> work;
  for (Value value = 0; value < def_blocks.size(); ++value) {
    if (first_use[value] == first_use[value + 1]) continue;
    work.assign(lists.begin() + first_use[value], lists.begin() + first_use[value + 1]);
    while (!work.empty()) {
      const uint32_t list = work.back();
      work.pop_back();
      if (last_added[list] == value || list <= 2 * uint64_t{def_blocks[value]}) continue;
      last_added[list] = value;
      needs.push_back({value, list});
      if (list % 2 == 1) {
        work.push_back(list - 1);
      } else {
        for (const BlockId pred : function.blocks[list / 2].preds) work.push_back(2 * pred + 1);
      }
    }
  }
  starts_ = group_by(needs, list_count, list_of, value_of, values_);
}

}  // namespace comber::mir

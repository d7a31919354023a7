#include "opt/share.h"

#include <algorithm>
#include <bit>

#include "ir/known_bits.h"
#include "ir/properties.h"
#include "opt/cost.h"

namespace comber::opt {
namespace {

constexpr BlockId max_blocks_apart = 32;
/// A short block is mostly a guarded access, which runs even if no lane wants it.
constexpr size_t longest_unskipped_block = 32;

class Sharer {
 public:
  Sharer(ir::Function& function, const ir::DominatorTree& tree, const Pressure& pressure, std::span<Registers> peaks,
         Registers limit)
      : f_(function), tree_(tree), pressure_(pressure), peaks_(peaks), limit_(limit), replaced_(function) {
    size_t count = 0;
    for (const ir::Block& block : f_.blocks) count += block.insts.size();
    table_.resize(std::bit_ceil(count));
  }

  void run() {
    bool changed = false;
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      for (const Value value : f_.blocks[block].insts) {
        replaced_.apply(f_, value);
        if (is_candidate(value)) changed |= share(value, block);
      }
    }
    if (!changed) return;
    replaced_.apply_to_phis(f_);
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      std::erase_if(f_.blocks[block].insts, [&](Value value) { return f_[value].block != block; });
    }
  }

 private:
  /// The table is a cache: a newer value takes the place of an older one.
  struct Entry {
    Value value = no_value;
    BlockId last_block = 0;
  };

  [[nodiscard]] bool is_candidate(Value value) const {
    const ir::Inst& inst = f_[value];
    if (!is_computation(inst.op)) return false;
    return (inst.type != Type::b1 || inst.divergent()) && ir::is_pure(f_, value);
  }

  Entry& entry_for(Value value) {
    uint64_t hash = uint64_t{f_[value].aux} << 8 | static_cast<uint64_t>(f_[value].op);
    for (const Value arg : f_.args(value)) hash = (hash ^ hash >> 32 ^ uint64_t{arg} << 16) * 0x9e3779b97f4a7c15;
    return table_[hash >> 32 & (table_.size() - 1)];
  }

  [[nodiscard]] bool are_equal(Value a, Value b) const {
    const ir::Inst& x = f_[a];
    const ir::Inst& y = f_[b];
    return x.op == y.op && x.type == y.type && x.aux == y.aux && x.flags == y.flags &&
           std::equal(f_.args(a).begin(), f_.args(a).end(), f_.args(b).begin(), f_.args(b).end());
  }

  /// Whether they have different stated known bits. Their users rely on those, so such values cannot be merged.
  [[nodiscard]] bool promise_differently(Value a, Value b) const {
    const ir::KnownBits& x = f_.known[a];
    const ir::KnownBits& y = f_.known[b];
    return (x.stated || y.stated) && (x.zero != y.zero || x.one != y.one || x.sign_bits != y.sign_bits);
  }

  bool share(Value value, BlockId block) {
    Entry& entry = entry_for(value);
    const Entry earlier = std::exchange(entry, {value, block});
    const Value twin = earlier.value;
    if (twin == no_value || !are_equal(twin, value) || promise_differently(twin, value)) return false;
    const BlockId def_block = f_[twin].block;
    const BlockId above = tree_.common_dominator(def_block, block);
    const BlockId loop = f_.blocks[above].loop_header;
    if (f_.blocks[def_block].loop_header != loop || f_.blocks[block].loop_header != loop) return false;
    if (above != def_block && !is_worth_raising(twin, block, above)) return false;
    const BlockId first = above == def_block ? earlier.last_block : above;
    // A second tuple of the same parts would keep them alive beside the first.
    const bool is_free = f_[twin].op == Op::concat && f_[twin].type > Type::b64 && f_[twin].divergent();
    if (!is_free && (block - first > max_blocks_apart || !reserve(first, block, pressure_.size(twin)))) return false;
    if (above != def_block) {
      raise_to(f_, twin, above);
      f_.blocks[above].insts.insert(f_.blocks[above].insts.end() - 1, twin);
    }
    const bool is_stated = f_.known[twin].stated || f_.known[value].stated;
    f_.known[twin] = either(f_.known[twin], f_.known[value]);
    f_.known[twin].stated = is_stated;
    f_[value].block = no_block;
    replaced_.set(value, twin);
    entry.value = twin;
    return true;
  }

  /// The usual path may avoid both blocks, unless they are the sides of one branch. Slow work then stays where it is,
  /// but for uniform work in a loop, which is likely to leave the loop next.
  [[nodiscard]] bool is_worth_raising(Value twin, BlockId other, BlockId above) const {
    if (!f_[twin].divergent() && f_.blocks[above].loop_depth != 0) return true;
    const auto is_side = [&](BlockId block) { return std::ranges::count(f_.blocks[above].succs, block) != 0; };
    const size_t size = std::min(f_.blocks[f_[twin].block].insts.size(), f_.blocks[other].insts.size());
    return size <= longest_unskipped_block || cost(f_, twin) <= 2 || (is_side(f_[twin].block) && is_side(other));
  }

  bool reserve(BlockId first, BlockId end, Registers size) {
    const std::span<Registers> span = peaks_.subspan(first, end - first);
    const auto is_full = [&](Registers peak) {
      return (size.vector != 0 && peak.vector + size.vector > limit_.vector) ||
             (size.scalar != 0 && peak.scalar + size.scalar > limit_.scalar);
    };
    if (std::any_of(span.begin(), span.end(), is_full)) return false;
    for (Registers& peak : span) peak += size;
    return true;
  }

  ir::Function& f_;
  const ir::DominatorTree& tree_;
  const Pressure& pressure_;
  std::span<Registers> peaks_;
  Registers limit_;
  Replacements replaced_;
  std::vector<Entry> table_;
};

}  // namespace

void share_across_blocks(ir::Function& function, const ir::DominatorTree& tree, const Pressure& pressure,
                         std::span<Registers> peaks, Registers limit) {
  Sharer(function, tree, pressure, peaks, limit).run();
}

}  // namespace comber::opt

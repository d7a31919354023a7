#include "opt/hoist_loads.h"

#include <algorithm>

#include "opt/loop_view.h"
#include "opt/plain_access.h"

namespace comber::opt {
namespace {

constexpr size_t max_stores = 16;
constexpr int max_dwords = 48;
/// Instructions for each dword, beyond which even spilling it is cheaper than computing it again.
constexpr size_t least_saving = 8;

/// What a loop writes, with its inner loops.
struct Writes {
  std::vector<MemoryAccess> stores;
  bool anything = false;

  void add(const MemoryAccess& store) {
    const MemoryAccess kind{.space = store.space,
                            .object = store.object,
                            .alias_scopes = store.alias_scopes,
                            .noalias_scopes = store.noalias_scopes};
    if (anything || std::ranges::count(stores, kind) != 0) return;
    stores.push_back(kind);
    anything = stores.size() > max_stores;
  }
};

class LoadHoister {
 public:
  LoadHoister(ir::Function& function, const FunctionInfo& info, const NaturalLoops& loops)
      : f_(function), info_(info), writes_(function.blocks.size()), readers_(count_uses(function)) {
    notes_.resize(readers_.size());
    for (auto block = static_cast<BlockId>(f_.blocks.size()); block-- > 1;) {
      const BlockId header = loops.innermost(block);
      if (header == 0) continue;
      Writes& writes = writes_[header];
      for (const Value value : f_.blocks[block].insts) {
        if (writes_own_bytes(f_, value)) writes.add(f_.memory[f_[value].aux].access);
        if (may_change_anything(f_, value)) writes.anything = true;
      }
      if (block != header) continue;
      Writes& outer = writes_[loops.parent(header)];
      outer.anything |= writes.anything;
      for (const MemoryAccess& store : writes.stores) outer.add(store);
    }
  }

  /// Takes the longest run of candidates that leaves few enough values alive.
  void hoist_from(const LoopView& loop) {
    std::vector<Value> candidates;
    size_t taken = 0;
    int alive = 0;
    for (const Value value : loop.certain_instructions()) {
      if (!is_candidate(loop, value)) continue;
      candidates.push_back(value);
      notes_[value] = {loop.header, readers_[value]};
      alive += static_cast<int>(dwords(f_[value].type));
      for (const Value arg : f_.args(value)) {
        if (notes_[arg].loop == loop.header && --notes_[arg].readers_left == 0)
          alive -= static_cast<int>(dwords(f_[arg].type));
      }
      if (alive <= max_dwords || candidates.size() >= least_saving * alive) taken = candidates.size();
    }
    for (const Value value : std::span(candidates).first(taken)) loop.raise(value);
  }

 private:
  struct Note {
    BlockId loop = 0;  ///< It is a candidate there.
    uint32_t readers_left = 0;
  };

  [[nodiscard]] bool is_candidate(const LoopView& loop, Value value) const {
    const std::span<const Value> args = std::as_const(f_).args(value);
    const auto is_loaded = [&](Value arg) { return notes_[arg].loop == loop.header; };
    const bool may_move = is_plain(f_, value, Op::load)
                              ? is_unchanged(writes_[loop.header], value)
                              : std::ranges::any_of(args, is_loaded) && ir::is_pure(f_, value);
    return may_move && std::ranges::all_of(args, [&](Value arg) { return is_loaded(arg) || loop.is_invariant(arg); });
  }

  [[nodiscard]] bool is_unchanged(const Writes& writes, Value load) const {
    const MemoryAccess& read = f_.memory[f_[load].aux].access;
    const auto overlaps = [&](const MemoryAccess& store) { return may_overlap(read, store, info_.alias_domains); };
    // A slot's lifetime may start in the loop.
    if (read.space == Space::scratch || read.space == Space::flat) return false;
    return read.has(AccessFlag::invariant) || (!writes.anything && std::ranges::none_of(writes.stores, overlaps));
  }

  ir::Function& f_;
  const FunctionInfo& info_;
  std::vector<Writes> writes_;  ///< By header.
  // By value.
  std::vector<uint32_t> readers_;
  std::vector<Note> notes_;
};

}  // namespace

void hoist_loads(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised || !add_preheaders(function)) return;
  const NaturalLoops loops(function);
  if (!loops.is_reducible()) return;
  LoadHoister hoister(function, context.program.functions[function.index], loops);
  for (const LoopView& loop : LoopView::all(function, loops)) hoister.hoist_from(loop);
  drop_raised(function);
}

}  // namespace comber::opt

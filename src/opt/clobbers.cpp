#include "opt/clobbers.h"

#include <algorithm>
#include <vector>

#include "ir/properties.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

constexpr size_t max_distinct_writes = 16;
constexpr uint32_t never = ~uint32_t{0};

/// Times count instructions in block order; whatever is in a loop happens when the outermost loop starts.
struct Write {
  MemoryAccess access;
  uint32_t time;
};

class ClobberSearch {
 public:
  ClobberSearch(ir::Function& function, const FunctionInfo& info) : f_(function), domains_(info.alias_domains) {}

  void run() {
    uint32_t clock = 0;
    uint32_t loop_start = 0;
    for (BlockId id = 0; id < f_.blocks.size(); ++id) {
      const ir::Block& block = f_.blocks[id];
      if (block.loop_depth == 1 && block.loop_header == id) loop_start = clock;
      for (const Value value : block.insts) {
        ++clock;
        if (is_action(f_[value].op)) note(value, clock, block.loop_depth == 0 ? clock : loop_start);
      }
      if (block.loop_depth != 0 && last_sync_ >= loop_start && first_sync_ != never) last_sync_ = clock;
    }
    for (const auto& [load, time] : loads_) {
      MemoryAccess& access = f_.memory[f_[load].aux].access;
      if (!is_clobbered(access, time)) access.flags |= AccessFlag::invariant;
    }
  }

 private:
  void note(Value value, uint32_t clock, uint32_t time) {
    const ir::Inst& inst = f_[value];
    if (!ir::is_memory(inst.op)) {
      if (behaviour(f_, value) != ir::Behaviour::writes) return;
      if (is_barrier(inst)) return synchronise(clock, time);
      anything_from_ = std::min(anything_from_, time);
      return synchronise(clock, time);
    }
    if (inst.op == Op::transposing_load || inst.op == Op::image_read) return;
    const MemoryAccess& access = f_.memory[inst.aux].access;
    if (access.ordering > Ordering::monotonic) {
      synchronise(clock, time);
      // Other kernels and the host may write too.
      if (access.scope > Scope::workgroup && access.ordering != Ordering::release)
        anything_from_ = std::min(anything_from_, time);
    }
    if (inst.op == Op::load) {
      const bool is_plain = !access.is_atomic() && !access.has(AccessFlag::is_volatile | AccessFlag::invariant);
      if (is_plain && access.space == Space::global && !inst.divergent()) loads_.emplace_back(value, clock);
    } else if (inst.op != Op::fence && inst.op != Op::to_lds && access.space != Space::lds &&
               access.space != Space::scratch) {
      add_write(access, time);
    }
  }

  static bool is_barrier(const ir::Inst& inst) {
    return inst.op == Op::intrinsic && info(static_cast<ir::Intrinsic>(inst.aux)).memory == ir::Touches::none;
  }

  void synchronise(uint32_t clock, uint32_t time) {
    first_sync_ = std::min(first_sync_, time);
    last_sync_ = clock;
  }

  void add_write(MemoryAccess access, uint32_t time) {
    access.flags &= ~AccessFlag::known_range;
    const bool is_known = std::any_of(writes_.begin(), writes_.end(), [&](const Write& other) {
      return other.access.object == access.object && other.access.space == access.space &&
             other.access.scalar_type == access.scalar_type && other.access.alias_scopes == access.alias_scopes &&
             other.access.noalias_scopes == access.noalias_scopes;
    });
    if (is_known) return;
    if (writes_.size() >= max_distinct_writes) access = {};
    if (writes_.size() <= max_distinct_writes) writes_.push_back({access, time});
  }

  /// A later write still comes first if another wave makes it on another path, and synchronises with this one.
  [[nodiscard]] bool is_clobbered(const MemoryAccess& load, uint32_t time) const {
    const uint32_t horizon = first_sync_ < time ? std::max(time, last_sync_) : time;
    return anything_from_ <= horizon || std::any_of(writes_.begin(), writes_.end(), [&](const Write& write) {
             return write.time <= horizon && !types_differ(load, write.access) &&
                    may_overlap(load, write.access, domains_);
           });
  }

  ir::Function& f_;
  std::span<const AliasDomain> domains_;
  std::vector<Write> writes_;
  std::vector<std::pair<Value, uint32_t>> loads_;
  uint32_t anything_from_ = never;
  uint32_t first_sync_ = never;
  uint32_t last_sync_ = 0;
};

}  // namespace

void mark_invariant_loads(ir::Function& function, const FunctionInfo& info) {
  if (info.kind == FunctionKind::kernel) ClobberSearch(function, info).run();
}

}  // namespace comber::opt

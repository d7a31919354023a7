#include "sync/memory_model.h"

#include <algorithm>

#include "isa/features.h"
#include "isa/opcodes.h"
#include "isa/table.h"
#include "mir/function.h"
#include "mir/hazards/errata.h"
#include "sync/cache_policy.h"
#include "sync/drain.h"

namespace comber::sync {
namespace {

using isa::Opcode;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;

constexpr uint32_t workgroup_barrier_id = ~0U;

bool acquires(Ordering ordering) { return ordering == Ordering::acquire || ordering >= Ordering::acq_rel; }
bool releases(Ordering ordering) { return ordering >= Ordering::release; }
bool is_shared_memory(Space space) { return space == Space::lds || space == Space::gds; }
bool reaches_device_memory(Space space) { return !is_shared_memory(space) && space != Space::scratch; }

/// No scope is wider than the set of threads that can reach the memory.
Scope widest_scope(Space space) {
  if (space == Space::scratch) return Scope::single_thread;
  if (space == Space::lds) return Scope::workgroup;
  return space == Space::gds ? Scope::agent : Scope::system;
}

/// The memory that an ordering applies to.
struct Ordered {
  const Coherence& coherence;
  bool device_memory;
  /// LDS operations of all waves happen in one order, so they need a wait only to be ordered with other memory.
  bool lds;
  bool transfers;
};

class MemoryModel {
 public:
  explicit MemoryModel(mir::Function& function)
      : function_(function),
        target_(function.target),
        policy_(cache_policy(function.target)),
        one_wave_(function.info().max_group_size <= function.target.wave_size) {}

  MemoryModelCounts run() {
    for (mir::Block& block : function_.blocks) {
      if (!mark_block(block)) continue;
      output_.clear();
      output_.reserve(block.insts.size() + 8);
      for (const Inst& inst : block.insts) expand(inst);
      block.insts.swap(output_);
    }
    return counts_;
  }

 private:
  /// The operand that carries an instruction's policy: of a transfer's two, the one outside LDS.
  [[nodiscard]] const MemoryAccess& main_access(const Inst& inst) const {
    const auto accesses = function_.accesses_of(inst);
    return accesses.size() > 1 && accesses[0].space == Space::lds ? accesses[1] : accesses[0];
  }

  /// Sets the cache bits, and tells whether the block needs more instructions.
  bool mark_block(mir::Block& block) {
    bool grows = false;
    for (Inst& inst : block.insts) {
      if (inst.pseudo == Pseudo::fence || inst.pseudo == Pseudo::barrier) {
        ++(inst.pseudo == Pseudo::fence ? counts_.fences : counts_.barriers);
        grows = true;
      } else if (inst.access_count != 0 && inst.pseudo == Pseudo::none) {
        const MemoryAccess& access = main_access(inst);
        ++(access.is_atomic() ? counts_.atomics : counts_.other_accesses);
        grows = grows || access.is_atomic() || access.has(AccessFlag::is_volatile);
        if (is_vector_memory(inst)) set_cache_bits(inst, access);
      }
    }
    return grows;
  }

  static bool is_vector_memory(const Inst& inst) {
    const isa::Unit unit = isa::row(inst.opcode).unit;
    return unit == isa::Unit::vmem || unit == isa::Unit::flat;
  }

  void add_bits(Inst& inst, uint8_t bits) const {
    uint8_t& cache = inst.modifiers.cache;
    if (!target_.has(isa::Feature::policy_scopes)) {
      cache |= bits;
      return;
    }
    const unsigned scope = std::max(cache & isa::cache::scope_mask, bits & isa::cache::scope_mask);
    const unsigned hint = ((cache & isa::cache::hint_mask) != 0 ? cache : bits) & isa::cache::hint_mask;
    cache = (cache & ~(isa::cache::scope_mask | isa::cache::hint_mask)) | scope | hint;
  }

  void set_cache_bits(Inst& inst, const MemoryAccess& access) const {
    const bool loads = access.has(AccessFlag::load);
    const bool stores = access.has(AccessFlag::store);
    if (access.is_atomic()) {
      if (access.ordering == Ordering::unordered || !reaches_device_memory(access.space)) return;
      const Coherence& scope = coherence(target_, access.scope);
      return add_bits(inst, loads && stores ? scope.update_bits : loads ? scope.load_bits : scope.store_bits);
    }
    // On a read-modify-write the same bits would ask for the old value.
    if (loads && stores) return;
    if (access.has(AccessFlag::is_volatile)) {
      add_bits(inst, loads ? policy_.volatile_load : policy_.volatile_store);
      if (!target_.has(isa::Feature::policy_scopes)) return;
    }
    if (access.has(AccessFlag::nontemporal))
      add_bits(inst, loads ? policy_.nontemporal_load : policy_.nontemporal_store);
  }

  void expand(const Inst& inst) {
    if (inst.pseudo == Pseudo::barrier) return expand_barrier(inst);
    if (inst.pseudo == Pseudo::fence && inst.use_count == 0) return expand_fence(inst);
    if (inst.access_count == 0 || inst.pseudo != Pseudo::none) return output_.push_back(inst);
    const MemoryAccess access = main_access(inst);
    if (access.is_atomic()) return expand_atomic(inst, access);
    if (access.has(AccessFlag::is_volatile) && is_vector_memory(inst)) return expand_volatile(inst, access);
    output_.push_back(inst);
  }

  void drain(const Inst& origin, Drain kinds) {
    if (kinds == Drain::none) return;
    const Inst fence{.pseudo = Pseudo::fence, .location = origin.location};
    output_.push_back(function_.make(fence, {}, {Operand::constant(to_bits(kinds))}));
  }

  void add(const Inst& origin, CacheOperation operation, std::initializer_list<Operand> sources = {}) {
    if (operation.opcode == Opcode::invalid) return;
    const Inst inst{.opcode = operation.opcode, .location = origin.location, .modifiers = {.cache = operation.bits}};
    output_.push_back(function_.make(inst, {}, sources));
  }

  void expand_barrier(const Inst& inst) {
    if (one_wave_) return output_.push_back({.pseudo = Pseudo::wave_barrier, .location = inst.location});
    constexpr Drain everything = Drain::loads | Drain::stores | Drain::lds | Drain::transfers;
    drain(inst, target_.has(isa::Feature::backs_off_barriers) ? Drain::lds_writes : everything);
    // Any access may meet a page fault, even one that no other wave could observe.
    if (!target_.has(isa::Feature::backs_off_barriers) && target_.may_replay())
      add(inst, {Opcode::s_waitcnt}, {Operand::constant(0)});
    if (!target_.has(isa::Feature::split_barriers)) return add(inst, {Opcode::s_barrier});
    add(inst, {Opcode::s_barrier_signal}, {Operand::constant(workgroup_barrier_id)});
    add(inst, {Opcode::s_barrier_wait}, {Operand::constant(workgroup_barrier_id & 0xffff)});
  }

  [[nodiscard]] Ordered ordered_by(Scope scope, bool device_memory, bool lds, bool across_spaces) const {
    const bool between_waves = scope >= Scope::workgroup;
    return {coherence(target_, scope), device_memory, lds && across_spaces && between_waves, between_waves};
  }

  static Drain earlier_operations(const Ordered& ordered, bool vector_memory_waits) {
    Drain kinds = ordered.transfers ? Drain::transfers : Drain::none;
    if (ordered.device_memory && vector_memory_waits) kinds |= Drain::loads | Drain::stores;
    return ordered.lds ? kinds | Drain::lds : kinds;
  }

  [[nodiscard]] bool is_unordered(const CacheOperation& operation) const {
    constexpr uint8_t device_scope = 2 << isa::cache::scope_shift;
    return mir::has_erratum(target_, mir::Erratum::unordered_cache_operations) && operation.bits >= device_scope;
  }

  void release(const Inst& origin, const Ordered& ordered) {
    if (ordered.device_memory && is_unordered(ordered.coherence.write_back))
      drain(origin, Drain::loads | Drain::stores);
    if (ordered.device_memory) add(origin, ordered.coherence.write_back);
    drain(origin, earlier_operations(ordered, ordered.coherence.release_waits));
  }

  void invalidate(const Inst& origin, const Ordered& ordered) {
    if (!ordered.device_memory) return;
    for (const CacheOperation& operation : ordered.coherence.invalidate) add(origin, operation);
    if (is_unordered(ordered.coherence.invalidate[0])) drain(origin, Drain::loads);
  }

  void expand_fence(const Inst& inst) {
    const MemoryAccess access = function_.accesses_of(inst)[0];
    const Scope scope = access.scope == Scope::workgroup && one_wave_ ? Scope::wavefront : access.scope;
    const Ordered ordered =
        ordered_by(scope, !access.has(AccessFlag::fences_only_lds), !access.has(AccessFlag::fences_only_global),
                   !access.has(AccessFlag::one_address_space));
    if (releases(access.ordering)) {
      release(inst, ordered);
    } else {
      drain(inst, earlier_operations(ordered, ordered.coherence.acquire_waits) & ~Drain::transfers);
    }
    if (acquires(access.ordering)) invalidate(inst, ordered);
  }

  [[nodiscard]] Drain own_completion(const Inst& inst, const MemoryAccess& access) const {
    const bool returns = inst.def_count != 0 && !function_.defs(inst)[0].is_none();
    return returns || !access.has(AccessFlag::store) ? Drain::loads : Drain::stores;
  }

  void expand_atomic(const Inst& inst, const MemoryAccess& access) {
    const bool all_spaces = !access.has(AccessFlag::one_address_space);
    const bool in_device_memory = reaches_device_memory(access.space);
    const bool in_lds = access.space == Space::flat || is_shared_memory(access.space);
    const Ordered ordered = ordered_by(std::min(access.scope, widest_scope(access.space)),
                                       all_spaces || in_device_memory, all_spaces || in_lds, all_spaces);
    if (access.has(AccessFlag::store)) {
      if (releases(access.ordering)) release(inst, ordered);
      if (is_vector_memory(inst)) drain_translations(inst);
    } else if (access.ordering == Ordering::seq_cst) {
      drain(inst, earlier_operations(ordered, ordered.coherence.release_waits));
    }
    output_.push_back(inst);
    if (!access.has(AccessFlag::load) || !acquires(access.ordering)) return;
    const Drain own = in_device_memory && ordered.coherence.acquire_waits ? own_completion(inst, access) : Drain::none;
    drain(inst, in_lds && ordered.lds ? own | Drain::lds : own);
    invalidate(inst, ordered);
  }

  /// A replay would repeat the store.
  void drain_translations(const Inst& inst) {
    if (target_.supports(Opcode::s_wait_xcnt)) drain(inst, Drain::translations);
  }

  void expand_volatile(const Inst& inst, const MemoryAccess& access) {
    if (access.has(AccessFlag::store)) drain_translations(inst);
    output_.push_back(inst);
    drain(inst, own_completion(inst, access));
  }

  mir::Function& function_;
  const isa::Target& target_;
  const CachePolicy& policy_;
  const bool one_wave_;
  std::vector<Inst> output_;
  MemoryModelCounts counts_;
};

}  // namespace

MemoryModelCounts apply_memory_model(mir::Function& function) { return MemoryModel(function).run(); }

}  // namespace comber::sync

#include "emu/coherence/caches.h"

#include "isa/chips.h"
#include "isa/features.h"
#include "isa/opcodes.h"

namespace comber::emu {

enum class Caches::Design : uint8_t {
  gcn,    ///< L1 for each compute unit, and one L2.
  cdna3,  ///< The same with several L2s.
  rdna1,  ///< L0 for each compute unit and L1 for each shader array, with a bit for each.
  rdna3,  ///< One bit passes both.
  rdna4,  ///< Scopes.
  cdna5,  ///< Scopes, and several L2s.
};

namespace {

using Design = Caches::Design;
namespace chips = isa::chips;
namespace bits = isa::cache;

constexpr isa::PerChip<Design> designs{{chips::gfx9 - chips::gfx94, Design::gcn},
                                       {chips::gfx94, Design::cdna3},
                                       {chips::gfx10, Design::rdna1},
                                       {chips::gfx11, Design::rdna3},
                                       {chips::rdna4, Design::rdna4},
                                       {chips::gfx1250, Design::cdna5}};

bool has_bits(const Step& step, uint8_t wanted) { return (step.modifiers().cache & wanted) == wanted; }
Cache only_if(bool condition, Cache caches) { return condition ? caches : Cache::none; }

Distance reach_past(Cache caches) {
  return has_any(caches, Cache::outer) ? Distance::agent
         : caches != Cache::none       ? Distance::workgroup
                                       : Distance::compute_unit;
}

}  // namespace

Caches::Caches(const isa::Target& target)
    : design_(designs[target.chip()]),
      within_group_(target.tg_split || (target.has(isa::Feature::wgp) && !target.cu_mode) ? Distance::workgroup
                                                                                          : Distance::compute_unit),
      is_split_(target.tg_split) {}

bool Caches::is_in_order() const { return (design_ == Design::gcn || design_ == Design::cdna3) && !is_split_; }
bool Caches::holds_stores() const { return design_ == Design::cdna3 || design_ == Design::cdna5; }

Cache Caches::between(const Step& load, Distance distance) const {
  return (is_scalar(load) ? Cache::scalar : only_if(distance != Distance::compute_unit, Cache::vector)) |
         only_if(distance == Distance::agent && design_ != Design::gcn, Cache::outer);
}

Cache Caches::shared_by_group() const {
  return Cache::outer | only_if(!is_split_, Cache::scalar) |
         only_if(within_group_ == Distance::compute_unit, Cache::vector);
}

Cache Caches::named_by_bits(const Step& step) const {
  const Cache first = is_scalar(step) ? Cache::scalar : Cache::vector;
  const Cache both = first | Cache::outer;
  switch (design_) {
    case Design::cdna3:
      if (is_scalar(step)) return only_if(has_bits(step, bits::glc), both);
      return has_bits(step, bits::sc1) ? both : only_if(has_bits(step, bits::sc0), first);
    case Design::rdna1:
      return only_if(has_bits(step, bits::glc), first) | only_if(has_bits(step, bits::dlc), Cache::outer);
    case Design::gcn:
    case Design::rdna3: return only_if(has_bits(step, bits::glc), both);
    case Design::rdna4:
    case Design::cdna5: break;
  }
  return std::array{Cache::none, first, both, both}[(step.modifiers().cache & bits::scope_mask) >> bits::scope_shift];
}

CacheUse Caches::of_access(const Step& step) const {
  const Cache named = named_by_bits(step);
  const bool has_scopes = design_ == Design::rdna4 || design_ == Design::cdna5;
  if (step.memory.kind == MemoryOp::Kind::atomic) {
    // Without scopes, an atomic is done where the whole agent sees it.
    if (!has_scopes) return {Cache::vector | Cache::outer, Distance::agent, true};
    return {named, reach_past(named), true};
  }
  if (step.memory.kind == MemoryOp::Kind::load || step.memory.kind == MemoryOp::Kind::to_lds) {
    const bool is_nontemporal = design_ == Design::gcn && has_bits(step, bits::slc);
    return {.bypassed = named, .is_scoped = named != Cache::none && !is_nontemporal};
  }
  if (!has_scopes && design_ != Design::cdna3) return {};
  return {.reach = reach_past(named), .is_scoped = named != Cache::none};
}

Cache Caches::invalidated_by(const Step& step) const {
  using enum isa::Opcode;
  switch (step.instruction.opcode) {
    case buffer_wbinvl1:
    case buffer_wbinvl1_vol:
    case buffer_gl0_inv: return Cache::vector;
    case buffer_gl1_inv:
    case s_gl1_inv: return Cache::outer;
    case s_dcache_inv:
    case s_dcache_inv_vol: return Cache::scalar;
    case buffer_inv:
    case global_inv:
    case global_wbinv: return named_by_bits(step);
    default: return Cache::none;
  }
}

bool Caches::writes_back(const Step& step) const {
  using enum isa::Opcode;
  const isa::Opcode opcode = step.instruction.opcode;
  return holds_stores() && (opcode == buffer_wbl2 || opcode == global_wb || opcode == global_wbinv) &&
         has_any(named_by_bits(step), Cache::outer);
}

}  // namespace comber::emu

#include "sync/cache_policy.h"

#include "isa/chips.h"
#include "isa/opcodes.h"

// From the memory model tables of LLVM's AMDGPUUsage; tests compare the result with llc's for every scope and ordering.
namespace comber::sync {
namespace {

using namespace isa::cache;
using enum isa::Opcode;

constexpr Coherence nothing{};

constexpr Coherence distant(uint8_t load, uint8_t store, uint8_t update, CacheOperation write_back,
                            CacheOperation first, CacheOperation second = {}) {
  return {load, store, update, true, true, write_back, {first, second}};
}

constexpr Coherence cdna1_agent = distant(glc, 0, 0, {}, {buffer_wbinvl1_vol});
constexpr CachePolicy cdna1{.cluster = cdna1_agent,
                            .agent = cdna1_agent,
                            .system = cdna1_agent,
                            .volatile_load = glc,
                            .nontemporal_load = glc | slc,
                            .nontemporal_store = glc | slc};

constexpr CachePolicy cdna2{.split_workgroup = cdna1_agent,
                            .cluster = cdna1_agent,
                            .agent = cdna1_agent,
                            .system = distant(glc, 0, 0, {buffer_wbl2}, {buffer_invl2}, {buffer_wbinvl1_vol}),
                            .volatile_load = glc,
                            .nontemporal_load = glc | slc,
                            .nontemporal_store = glc | slc};

constexpr Coherence cdna3_agent = distant(sc1, sc1, 0, {buffer_wbl2, sc1}, {buffer_inv, sc1});
constexpr CachePolicy cdna3{
    .compute_unit = {.load_bits = sc0, .store_bits = sc0},
    .split_workgroup = distant(sc0, sc0, 0, {}, {buffer_inv, sc0}),
    .cluster = cdna3_agent,
    .agent = cdna3_agent,
    .system = distant(sc0 | sc1, sc0 | sc1, sc1, {buffer_wbl2, sc0 | sc1}, {buffer_inv, sc0 | sc1}),
    .volatile_load = sc0 | sc1,
    .volatile_store = sc0 | sc1,
    .nontemporal_load = nt,
    .nontemporal_store = nt};

/// On gfx10 dlc makes a load miss the L1 cache; on gfx11 glc does that too, and dlc keeps data out of the last level.
constexpr CachePolicy rdna(uint8_t misses_l1, uint8_t no_allocate) {
  const Coherence agent = distant(glc | misses_l1, 0, 0, {}, {buffer_gl1_inv}, {buffer_gl0_inv});
  return {.compute_unit = {.release_waits = true},
          .split_workgroup = distant(glc, 0, 0, {}, {buffer_gl0_inv}),
          .cluster = agent,
          .agent = agent,
          .system = agent,
          .volatile_load = glc | dlc,
          .volatile_store = no_allocate,
          .nontemporal_load = static_cast<uint8_t>(slc | no_allocate),
          .nontemporal_store = static_cast<uint8_t>(glc | slc | no_allocate)};
}

constexpr uint8_t engine_scope = 1 << scope_shift;
constexpr uint8_t device_scope = 2 << scope_shift;
constexpr uint8_t system_scope = 3 << scope_shift;
constexpr uint8_t nontemporal_hint = 1;

constexpr Coherence scoped(uint8_t scope, bool writes_back) {
  return distant(scope, scope, scope, writes_back ? CacheOperation{global_wb, scope} : CacheOperation{},
                 {global_inv, scope});
}

constexpr CachePolicy rdna4{.compute_unit = {.release_waits = true},
                            .split_workgroup = scoped(engine_scope, false),
                            .cluster = scoped(device_scope, false),
                            .agent = scoped(device_scope, false),
                            .system = scoped(system_scope, true),
                            .volatile_load = system_scope,
                            .volatile_store = system_scope,
                            .nontemporal_load = nontemporal_hint,
                            .nontemporal_store = nontemporal_hint};

constexpr CachePolicy cdna5{.compute_unit = {.release_waits = true, .acquire_waits = true},
                            .cluster = scoped(engine_scope, false),
                            .agent = scoped(device_scope, true),
                            .system = scoped(system_scope, true),
                            .volatile_load = system_scope,
                            .volatile_store = system_scope,
                            .nontemporal_load = nontemporal_hint,
                            .nontemporal_store = nontemporal_hint};

namespace chips = isa::chips;
constexpr isa::PerChip<CachePolicy> policies{
    {chips::vega | chips::gfx908, cdna1}, {chips::gfx90a, cdna2}, {chips::gfx94, cdna3},  {chips::gfx10, rdna(dlc, 0)},
    {chips::gfx11, rdna(0, dlc)},         {chips::rdna4, rdna4},  {chips::gfx1250, cdna5}};

}  // namespace

const CachePolicy& cache_policy(const isa::Target& target) { return policies[target.chip()]; }

const Coherence& coherence(const isa::Target& target, Scope scope) {
  const CachePolicy& policy = cache_policy(target);
  switch (scope) {
    case Scope::workgroup: return target.tg_split || !target.cu_mode ? policy.split_workgroup : policy.compute_unit;
    case Scope::cluster: return policy.cluster;
    case Scope::agent: return policy.agent;
    case Scope::system: return policy.system;
    default: return nothing;
  }
}

}  // namespace comber::sync

#include "opt/passes.h"

#include <array>

#include "opt/address.h"
#include "opt/combine.h"
#include "opt/common_loads.h"
#include "opt/dead_stores.h"
#include "opt/defer_unpacking.h"
#include "opt/expand.h"
#include "opt/forward.h"
#include "opt/fuse_guards.h"
#include "opt/guard_indices.h"
#include "opt/helper_lanes.h"
#include "opt/hidden_arguments.h"
#include "opt/hoist_loads.h"
#include "opt/inline_calls.h"
#include "opt/join_ranges.h"
#include "opt/launch_facts.h"
#include "opt/lower_calls.h"
#include "opt/lower_pointers.h"
#include "opt/merge.h"
#include "opt/objects.h"
#include "opt/pack.h"
#include "opt/place.h"
#include "opt/place_lds.h"
#include "opt/promote.h"
#include "opt/promote_memory.h"
#include "opt/reduce_atomics.h"
#include "opt/rotate.h"
#include "opt/shared_divisors.h"
#include "opt/simplify.h"
#include "opt/spaces.h"
#include "opt/strength.h"
#include "opt/thread_jumps.h"
#include "opt/unroll.h"
#include "opt/unroll_partly.h"
#include "opt/unswitch.h"

namespace comber::opt {
namespace {

constexpr std::array across{
    ir::ModulePass{"inline", inline_calls, 1},
    ir::ModulePass{"place-lds", place_lds, 1},
    ir::ModulePass{"hidden-arguments", drop_hidden_arguments, 1},
};

constexpr std::array early{
    ir::Pass{"lower-calls", lower_calls},
    ir::Pass{"promote", promote_slots, 1},
    ir::Pass{"spaces", infer_spaces, 1},
    ir::Pass{"thread", thread_jumps, 1},
    ir::Pass{"launch-facts", fold_launch_facts, 1},
    ir::Pass{"unroll", unroll_loops, 2},
    ir::Pass{"promote-indexed", promote_indexed_slots, 2},
    ir::Pass{"objects", infer_objects, 1},
    ir::Pass{"common-loads", raise_common_loads, 2},
    ir::Pass{"forward", forward_loads, 1},
    ir::Pass{"dead-stores", drop_dead_stores, 1},
    ir::Pass{"rotate", rotate_loops, 2},
    ir::Pass{"hoist-loads", hoist_loads, 2},
    ir::Pass{"unswitch", unswitch_loops, 2},
    ir::Pass{"promote-memory", promote_memory, 2},
    ir::Pass{"unroll-partly", unroll_partly, 2},
    ir::Pass{"join-ranges", join_ranges, 1},
    ir::Pass{"lower-pointers", lower_pointers},
    ir::Pass{"helper-lanes", add_helper_lanes},
    ir::Pass{"reduce-atomics", reduce_atomics, 2},
    ir::Pass{"share-divisors", share_divisors, 2},
    ir::Pass{"expand", expand},
    ir::Pass{"simplify", simplify, 0, /*required=*/false},
    ir::Pass{"fuse-guards", fuse_guards, 2},
    ir::Pass{"pack", pack_pairs, 2},
    ir::Pass{"guard-indices", guard_indices, 2},
};

constexpr std::array late{
    ir::Pass{"strength", reduce_strength, 2}, ir::Pass{"address", lower_addresses, 1},
    ir::Pass{"merge", merge_accesses, 1},     ir::Pass{"defer-unpacking", defer_unpacking, 2},
    ir::Pass{"combine", combine, 1},          ir::Pass{"place", place, 1},
};

}  // namespace

std::span<const ir::ModulePass> module_passes() { return across; }

std::span<const ir::Pass> early_passes() { return early; }

std::span<const ir::Pass> late_passes() { return late; }

}  // namespace comber::opt

#include "sync/passes.h"

#include <array>

#include "sync/alu_delays.h"
#include "sync/async_marks.h"
#include "sync/calls.h"
#include "sync/clauses.h"
#include "sync/errata.h"
#include "sync/hazards.h"
#include "sync/inline_assembly.h"
#include "sync/memory_model.h"
#include "sync/mode.h"
#include "sync/parameter_loads.h"
#include "sync/sgpr_waits.h"
#include "sync/vgpr_msb.h"
#include "sync/waits.h"
#include "sync/war_waits.h"

namespace comber::sync {
namespace {

template <auto Run>
void without_context(mir::Function& function, const mir::PassContext& /*context*/) {
  Run(function);
}

constexpr auto all_passes = std::to_array<mir::Pass>({
    {"inline-assembly", without_context<expand_inline_assembly>},
    {"memory-model", without_context<apply_memory_model>},
    {"async-marks", without_context<resolve_async_marks>},
    {"mode", without_context<settle_mode>},
    {"expand-calls", without_context<expand_calls>},
    {"errata", without_context<work_around_errata>},
    {"waits", without_context<insert_waits>},
    {"hazards", without_context<resolve_hazards>},
    {"sgpr-waits", without_context<guard_sgprs>},
    {"war-waits", without_context<guard_writes_after_reads>},
    {"parameter-loads", without_context<guard_parameter_loads>},
    {"alu-delays", without_context<insert_alu_delays>, 2},
    {"vgpr-msb", without_context<select_vgpr_msbs>},
    {"clauses", without_context<form_clauses>, 2},
});

}  // namespace

std::span<const mir::Pass> passes() { return all_passes; }

}  // namespace comber::sync

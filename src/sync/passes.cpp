#include "sync/passes.h"

#include <array>

#include "sync/hazards.h"
#include "sync/memory_model.h"
#include "sync/mode.h"
#include "sync/vgpr_msb.h"
#include "sync/waits.h"

namespace comber::sync {
namespace {

template <auto Run>
void without_context(mir::Function& function, const mir::PassContext& /*context*/) {
  Run(function);
}

constexpr auto all_passes = std::to_array<mir::Pass>({
    {"memory-model", without_context<apply_memory_model>},
    {"mode", without_context<settle_mode>},
    {"waits", without_context<insert_waits>},
    {"hazards", without_context<resolve_hazards>},
    {"vgpr-msb", without_context<select_vgpr_msbs>},
});

}  // namespace

std::span<const mir::Pass> passes() { return all_passes; }

}  // namespace comber::sync

// With XNACK, a memory instruction that meets a page fault is issued again with its neighbours of the same kind, so
// their sources must still be there (CDNA3 manual, 8.2.1.1). gfx1250 has a counter for that, which counters.cpp
// follows.
#include <algorithm>

#include "check/analyses.h"
#include "isa/chips.h"
#include "object/code_object.h"

namespace comber::check {
namespace {

using isa::Unit;
namespace chips = isa::chips;

struct Clauses {
  bool scalar;
  bool vector;
};
constexpr isa::PerChip<Clauses> replayed{{chips::gfx9, {true, true}},
                                         {chips::rdna1, {true, false}},
                                         {chips::rdna2 | chips::gfx11 | chips::gfx12, {false, false}}};

Unit kind_of(const Step& step) { return step.row().unit == Unit::flat ? Unit::vmem : step.row().unit; }
bool has_result(const Step& step) { return !step.written().empty() && step.written()[0].count != 0; }

bool overwrites_source(const Step& writer, const Step& reader) {
  return has_result(writer) && std::ranges::any_of(reader.read(), [&](const Registers& source) {
           return source.overlaps(writer.written()[0]);
         });
}

/// A clause counts from its first result on. A long one is judged by its last instructions.
void check_clauses(const Listing& listing, const Block& block, Clauses kinds, uint32_t longest_clause,
                   std::vector<Note>& notes) {
  uint32_t first = block.first;
  bool has_results = false;
  for (uint32_t index = block.first; index < block.end; ++index) {
    const Step& step = listing.steps[index];
    const Unit kind = kind_of(step);
    if (!(kind == Unit::smem ? kinds.scalar : kind == Unit::vmem && kinds.vector) ||
        kind != kind_of(listing.steps[first])) {
      first = index;
      has_results = false;
    }
    for (uint32_t other = std::max(first + longest_clause, index) - longest_clause; has_results && other < index;
         ++other) {
      const Step& earlier = listing.steps[other];
      if (!overwrites_source(step, earlier) && !overwrites_source(step, step) && !overwrites_source(earlier, earlier))
        continue;
      notes.push_back({Problem::unsafe_replay, other, index,
                       "with XNACK these are replayed together, and one overwrites a source", "s_nop 0"});
      first = index;
      has_results = false;
    }
    has_results = has_results || has_result(step);
  }
}

/// The first 16 bytes of a kernel's arguments, and each 16 after them, lie in one page.
bool reads_aligned_arguments(const Step& step, const object::Kernel* kernel) {
  if (kernel == nullptr || kernel->descriptor.user_sgpr_kernarg_segment_ptr == 0) return false;
  const object::KernelDescriptor& descriptor = kernel->descriptor;
  const unsigned pointer = 4 * descriptor.user_sgpr_private_segment_buffer +
                           2 * (descriptor.user_sgpr_dispatch_ptr + descriptor.user_sgpr_queue_ptr);
  return step.read()[0].first == pointer && step.read()[1].count == 0 &&
         step.instruction.modifiers.immediate % 16 + 4 * step.written()[0].count <= 16;
}

}  // namespace

void check_replay(const Listing& listing, const object::Kernel* kernel, const Options& options,
                  std::vector<Note>& notes) {
  if (!listing.target.may_replay()) return;
  // llc 22 has the rule, but remembers only five instructions.
  const uint32_t longest_clause = options.as_llc22 ? 5 : 64;
  for (const Block& block : listing.blocks)
    check_clauses(listing, block, replayed[listing.target.chip()], longest_clause, notes);
  // llc allows this wherever it knows the load to be aligned to its size.
  for (uint32_t index = 0; !options.as_llc22 && index < listing.steps.size(); ++index) {
    const Step& step = listing.steps[index];
    if (step.row().unit != Unit::smem || step.row().has(isa::Effect::stores) || !overwrites_source(step, step) ||
        step.written()[0].count == 1 || reads_aligned_arguments(step, kernel))
      continue;
    notes.push_back({Problem::unsafe_replay, index, index,
                     "with XNACK, part of this load may overwrite its address before the rest is replayed"});
  }
}

}  // namespace comber::check

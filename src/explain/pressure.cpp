#include "explain/pressure.h"

#include <bitset>

namespace comber::explain {
namespace {

using LiveSet = std::bitset<isa::reg::end>;

void mark(LiveSet& live, std::span<const check::Registers> operands, bool value) {
  for (const check::Registers& run : operands) {
    const bool is_special = run.first >= isa::reg::vcc && run.first < isa::reg::v0;
    for (unsigned reg = run.first; !is_special && reg < run.first + run.count && reg < live.size(); ++reg)
      live[reg] = value;
  }
}

Pressure count(const LiveSet& live) {
  const size_t vector = (live >> isa::reg::v0).count();
  const size_t agprs = (live >> isa::reg::a0).count();
  return {static_cast<uint16_t>(live.count() - vector), static_cast<uint16_t>(vector - agprs),
          static_cast<uint16_t>(agprs)};
}

/// Goes backwards through a block, and gives what is live at its start.
LiveSet sweep(const check::Listing& listing, const check::Block& block, std::span<const LiveSet> live_in,
              std::span<Pressure> pressure) {
  LiveSet live;
  for (const uint32_t successor : block.successors) {
    if (successor != check::nowhere) live |= live_in[successor];
  }
  for (uint32_t index = block.end; index-- > block.first;) {
    const check::Step& step = listing.steps[index];
    if (!pressure.empty()) {
      mark(live, step.written(), true);
      pressure[index] = count(live);
    }
    mark(live, step.written(), false);
    mark(live, step.read(), true);
  }
  return live;
}

}  // namespace

std::vector<Pressure> find_pressure(const check::Listing& listing) {
  std::vector<LiveSet> live_in(listing.blocks.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t id = listing.blocks.size(); id-- > 0;) {
      const LiveSet live = sweep(listing, listing.blocks[id], live_in, {});
      changed |= live != live_in[id];
      live_in[id] = live;
    }
  }
  std::vector<Pressure> pressure(listing.steps.size());
  for (const check::Block& block : listing.blocks) sweep(listing, block, live_in, pressure);
  return pressure;
}

}  // namespace comber::explain

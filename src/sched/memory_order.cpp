#include "sched/memory_order.h"

#include <algorithm>

namespace comber::sched {
namespace {

constexpr size_t stores_examined = 32;
constexpr size_t loads_kept = 48;

}  // namespace

void MemoryOrder::clear() {
  for (Chain& chain : chains_) {
    chain.stores.clear();
    chain.loads.clear();
  }
}

MemoryOrder::Entry::Entry(NodeId id, const MemoryAccess* described) : access(described), node(id) {
  if (access == nullptr || access->space != Space::scratch || !access->has(AccessFlag::known_range)) return;
  object = access->object;
  begin = access->begin;
  end = access->end;
}

[[gnu::always_inline]] inline bool MemoryOrder::aliases(const Entry& a, const Entry& b) const {
  if (a.object != 0 && a.object == b.object && std::max(a.begin, b.begin) >= std::min(a.end, b.end)) return false;
  return a.access == nullptr || b.access == nullptr || may_alias(*a.access, *b.access, domains_);
}

void MemoryOrder::add_load(Chain& chain, Entry load, std::vector<NodeId>& earlier) const {
  chain.loads.push_back(load);
  if (load.access != nullptr && load.access->has(AccessFlag::invariant)) return;
  for (size_t back = 1; back <= chain.stores.size(); ++back) {
    const Entry& store = chain.stores[chain.stores.size() - back];
    if (back > stores_examined || aliases(store, load)) return earlier.push_back(store.node);
  }
}

void MemoryOrder::add_store(Chain& chain, Entry store, std::vector<NodeId>& earlier) const {
  if (!chain.stores.empty()) earlier.push_back(chain.stores.back().node);
  chain.stores.push_back(store);
  WorkVector<Entry>& loads = chain.loads;
  const size_t overdue = loads.size() - std::min(loads.size(), loads_kept);
  for (const Entry& load : std::span(loads).first(overdue)) earlier.push_back(load.node);
  Entry* kept = loads.data();
  for (const Entry& load : std::span(loads).subspan(overdue)) {
    if (aliases(load, store)) {
      earlier.push_back(load.node);
    } else {
      *kept++ = load;
    }
  }
  loads.erase(loads.begin() + (kept - loads.data()), loads.end());
}

void MemoryOrder::add_access(NodeId node, const MemoryAccess& access, std::vector<NodeId>& earlier) {
  if (access.has(AccessFlag::is_volatile) || access.ordering >= Ordering::acquire)
    return add_barrier(node, true, earlier);
  if (access.space == Space::constant) return;
  const bool flat = access.space == Space::flat;
  const auto add = [&](Memory memory) {
    // Two atomic loads of one location keep their order too.
    if (access.has(AccessFlag::store) || access.is_atomic())
      return add_store(chains_[memory], {node, &access}, earlier);
    add_load(chains_[memory], {node, &access}, earlier);
  };
  if (flat || access.space == Space::global || access.space == Space::buffer) add(device);
  if (flat || access.space == Space::lds || access.space == Space::gds) add(shared);
  if (access.space == Space::scratch || (flat && !access.has(AccessFlag::not_scratch))) add(scratch);
}

void MemoryOrder::add_barrier(NodeId node, bool orders_scratch, std::vector<NodeId>& earlier) {
  for (Chain& chain : std::span(chains_).first(orders_scratch ? memory_count : scratch))
    add_store(chain, {node, nullptr}, earlier);
}

void MemoryOrder::add_observed(NodeId node, std::vector<NodeId>& earlier) {
  add_load(chains_[observed], {node, nullptr}, earlier);
}

}  // namespace comber::sched

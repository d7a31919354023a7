#include "opt/dead_stores.h"

#include <algorithm>

#include "opt/places.h"
#include "opt/plain_access.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

constexpr size_t max_remembered = 32;

struct Access {
  Place place;
  const MemoryAccess* facts;

  [[nodiscard]] bool covers(const Access& other) const {
    return place.root == other.place.root && facts->space == other.facts->space && place.offset <= other.place.offset &&
           other.place.offset + other.facts->bytes <= place.offset + facts->bytes;
  }

  /// Ignores this store's range and alias scopes, since the answer must hold for the store that it overwrites too.
  [[nodiscard]] bool may_be_read_by(const Access& load) const {
    if (place.root == load.place.root) return intersect(place, facts->bytes, load.place, load.facts->bytes);
    return may_overlap({.space = facts->space, .object = facts->object}, *load.facts, {});
  }
};

}  // namespace

void drop_dead_stores(ir::Function& function, const ir::PassContext& /*context*/) {
  if (!function.unoptimised) return;
  std::vector<Access> later;
  for (ir::Block& block : function.blocks) {
    later.clear();
    for (auto value = block.insts.rbegin(); value != block.insts.rend(); ++value) {
      const bool stores = is_plain(function, *value, Op::store);
      if (!stores && !is_plain(function, *value, Op::load)) {
        if (may_touch_memory(function, *value)) later.clear();
        continue;
      }
      const Access access{place_of(function, *value), &function.memory[function[*value].aux].access};
      if (!stores) {
        std::erase_if(later, [&](const Access& store) { return store.may_be_read_by(access); });
      } else if (std::ranges::any_of(later, [&](const Access& store) { return store.covers(access); })) {
        *value = no_value;
      } else {
        if (later.size() == max_remembered) later.erase(later.begin());
        later.push_back(access);
      }
    }
    std::erase(block.insts, no_value);
  }
}

}  // namespace comber::opt

#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "import/plan/module_plan.h"

namespace comber::import {

/// Gives a function's alias scopes their bits in MemoryAccess, and finds out how long each lasts.
class AliasScopes {
 public:
  /// `order` lists the reachable blocks in reverse post-order. Domains go to `domains` as their scopes get bits.
  void find(const ModulePlan& plan, const source::Global& function, std::span<const uint32_t> order,
            std::vector<AliasDomain>& domains);

  /// These two take the instructions in that order.
  void declare(const source::Node& call);
  void describe(const source::Node& inst, MemoryAccess& access);

 private:
  struct Declarations {
    uint32_t ahead = 0;    ///< How many are still to come. An access before the last one does without the scope.
    bool repeats = false;  ///< One call of the function may declare it more than once.
  };

  [[nodiscard]] std::span<const source::MetadataId> declared_by(const source::Node& call) const;
  uint64_t bit_of(source::MetadataId scope);

  const source::Module* source_ = nullptr;
  std::vector<AliasDomain>* domains_ = nullptr;
  std::vector<source::MetadataId> domain_ids_;  ///< Beside `domains_`.
  std::vector<source::MetadataId> scopes_;      ///< The scope behind each bit.
  std::unordered_map<source::MetadataId, Declarations> declarations_;
};

}  // namespace comber::import

#pragma once

#include <vector>

#include "import/plan/module_plan.h"
#include "ir/objects.h"
#include "support/worker_memory.h"

namespace comber::import {

/// Which object each pointer of a function points into, as MemoryAccess::object numbers them.
class Objects {
 public:
  /// `order` lists the reachable blocks, each after its dominator.
  void find(const ModulePlan& plan, const source::Global& function, std::span<const uint32_t> order);

  [[nodiscard]] uint32_t of(source::Ref pointer) const;
  /// Whether nothing writes the object during a launch.
  [[nodiscard]] bool is_invariant(uint32_t object) const;

 private:
  static constexpr uint32_t first_global = ir::object::first_numbered;
  static constexpr uint32_t undecided = ~uint32_t{0};

  [[nodiscard]] uint32_t local(source::Ref ref) const { return first_global + plan_->globals.size() + ref; }
  [[nodiscard]] uint32_t lookup(source::Ref ref) const;
  [[nodiscard]] uint32_t of_argument(source::Ref ref) const;
  [[nodiscard]] uint32_t derive(const source::Node& node) const;
  [[nodiscard]] uint32_t merge(std::span<const source::Ref> pointers) const;

  const ModulePlan* plan_ = nullptr;
  const source::Global* function_ = nullptr;
  WorkVector<uint32_t> objects_;
};

}  // namespace comber::import

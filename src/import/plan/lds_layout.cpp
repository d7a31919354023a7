// Addresses of LDS and GDS variables.
#include <algorithm>
#include <bit>
#include <charconv>

#include "abi/abi.h"
#include "import/plan/module_plan.h"

namespace comber::import {
namespace {

using source::Global;

constexpr uint64_t gds_limit = 65536;

void sort_for_layout(const source::Module& module, std::vector<uint32_t>& variables) {
  const auto key = [&](uint32_t i) { return std::pair(~variable_alignment(module, module.globals[i]), i); };
  std::sort(variables.begin(), variables.end(), [&](uint32_t a, uint32_t b) { return key(a) < key(b); });
}

uint32_t clamp_address(uint64_t address) { return static_cast<uint32_t>(std::min<uint64_t>(address, ~uint32_t{0})); }

/// `groupstaticsize`. A callable function that asks for it needs one answer in all kernels, as for dynamic LDS.
bool is_end_of_lds(const ModulePlan& plan, uint32_t global) {
  return plan.globals[global].callee.kind == Builtin::static_lds_size;
}

/// Finds the kernels that use variables. One walk up the call graph serves 64 variables.
class KernelFinder {
 public:
  explicit KernelFinder(const ModulePlan& plan)
      : plan_(plan), callers_(plan.globals.size() + 1), namers_(plan.globals.size()) {
    // One more node stands for every indirect call.
    const auto indirect = static_cast<uint32_t>(plan.globals.size());
    for (const uint32_t function : plan.functions) {
      const FunctionInfo& info = plan.info(function);
      const bool may_be_called_back = plan.program().calls_outside && info.convention != Convention::local;
      if (info.address_taken || may_be_called_back) callers_[function].push_back(indirect);
      if (info.calls_indirectly) callers_[indirect].push_back(function);
      for (const uint32_t callee : plan.globals[function].callees) callers_[callee].push_back(function);
      for (const uint32_t global : plan.globals[function].references) {
        if (info.kind == FunctionKind::callable || !is_end_of_lds(plan, global)) namers_[global].push_back(function);
      }
    }
  }

  /// For each of `globals`, the kernels that name it or may call a function that does.
  [[nodiscard]] std::vector<std::vector<uint32_t>> kernels_using(std::span<const uint32_t> globals) const {
    std::vector<std::vector<uint32_t>> kernels(globals.size());
    for (size_t first = 0; first < globals.size(); first += batch) {
      const std::vector<uint64_t> reached = spread(globals.subspan(first, std::min(batch, globals.size() - first)));
      for (const uint32_t function : plan_.functions) {
        if (plan_.info(function).kind == FunctionKind::callable) continue;
        for (uint64_t bits = reached[function]; bits != 0; bits &= bits - 1)
          kernels[first + std::countr_zero(bits)].push_back(function);
      }
    }
    return kernels;
  }

 private:
  static constexpr size_t batch = 64;

  /// Per node, a bit for each of `globals` that it reaches.
  [[nodiscard]] std::vector<uint64_t> spread(std::span<const uint32_t> globals) const {
    std::vector<uint64_t> reached(callers_.size());
    std::vector<uint32_t> pending;
    const auto add = [&](uint32_t node, uint64_t bits) {
      if ((bits & ~reached[node]) != 0) pending.push_back(node);
      reached[node] |= bits;
    };
    for (size_t i = 0; i < globals.size(); ++i) {
      for (const uint32_t function : namers_[globals[i]]) add(function, uint64_t{1} << i);
    }
    while (!pending.empty()) {
      const uint32_t node = pending.back();
      pending.pop_back();
      for (const uint32_t caller : callers_[node]) add(caller, reached[node]);
    }
    return reached;
  }

  const ModulePlan& plan_;
  std::vector<std::vector<uint32_t>> callers_;
  std::vector<std::vector<uint32_t>> namers_;  ///< For `groupstaticsize`, only the callable functions.
};

/// Places the static variables that only kernels use, and returns where they end.
uint64_t place_own_variables(ModulePlan& plan, uint32_t kernel, uint32_t space, uint64_t end) {
  std::vector<uint32_t> variables;
  for (const uint32_t i : plan.globals[kernel].references) {
    const Global& global = plan.source.globals[i];
    if (is_in_lds_or_gds(global) && global.address_space == space && !plan.globals[i].shared &&
        !is_dynamic_lds(plan.source, global) && !is_named_barrier(plan.source, global) &&
        !is_linked_lds(plan, global) && !fixed_lds_address(plan.source, global)) {
      variables.push_back(i);
    }
  }
  sort_for_layout(plan.source, variables);
  for (const uint32_t i : variables) {
    const Global& global = plan.source.globals[i];
    end = align_up<uint64_t>(end, variable_alignment(plan.source, global));
    plan.globals[kernel].own_variables.emplace_back(i, clamp_address(end));
    end += plan.source.types[global.type].size;
  }
  return end;
}

uint32_t dynamic_alignment(const ModulePlan& plan, std::span<const uint32_t> globals) {
  uint32_t alignment = 0;
  for (const uint32_t i : globals) {
    const Global& global = plan.source.globals[i];
    if (is_dynamic_lds(plan.source, global) && !is_linked_lds(plan, global) && !fixed_lds_address(plan.source, global))
      alignment = std::max(alignment, variable_alignment(plan.source, global));
  }
  return alignment;
}

/// Where LLVM has laid out the variables already, it says how much they need; a second number means dynamic LDS.
std::string_view stated_size(const ModulePlan& plan, uint32_t kernel) {
  const auto* size = plan.source.attributes[plan.source.globals[kernel].attributes].find("amdgpu-lds-size");
  return size != nullptr ? *size : std::string_view();
}

uint64_t stated_bytes(const ModulePlan& plan, uint32_t kernel) {
  const std::string_view size = stated_size(plan, kernel);
  uint64_t bytes = 0;
  std::from_chars(size.begin(), size.end(), bytes);
  return bytes;
}

/// Makes each kernel's other variables start above those whose address is fixed.
void reserve_fixed_variables(ModulePlan& plan) {
  const source::Module& module = plan.source;
  std::vector<uint32_t> fixed;
  std::vector<uint32_t> ends;
  for (uint32_t i = 0; i < module.globals.size(); ++i) {
    if (const std::optional<uint32_t> address = fixed_lds_address(module, module.globals[i])) {
      fixed.push_back(i);
      ends.push_back(clamp_address(*address + module.types[module.globals[i].type].size));
    }
  }
  if (fixed.empty()) return;
  // Dynamic LDS has no end to place the others after.
  const auto dynamic =
      std::ranges::find_if(fixed, [&](uint32_t i) { return is_dynamic_lds(module, module.globals[i]); });
  for (uint32_t i = 0; dynamic != fixed.end() && i < module.globals.size(); ++i) {
    const Global& global = module.globals[i];
    if (plan.globals[i].live && is_in_lds_or_gds(global) && global.address_space == address_space::lds &&
        !is_dynamic_lds(module, global) && !is_named_barrier(module, global) && !std::ranges::binary_search(fixed, i))
      fail("the dynamic LDS '{}' has a fixed address, so '{}' needs one too", plan.name(*dynamic), plan.name(i));
  }
  for (const uint32_t function : plan.functions)
    plan.globals[function].shared_lds_end = clamp_address(stated_bytes(plan, function));
  const std::vector<std::vector<uint32_t>> kernels_using = KernelFinder(plan).kernels_using(fixed);
  for (size_t i = 0; i < fixed.size(); ++i) {
    for (const uint32_t kernel : kernels_using[i])
      plan.globals[kernel].shared_lds_end = std::max(plan.globals[kernel].shared_lds_end, ends[i]);
  }
}

}  // namespace

std::optional<uint32_t> fixed_lds_address(const source::Module& module, const Global& global) {
  if (!is_in_lds_or_gds(global) || global.address_space != address_space::lds || is_named_barrier(module, global))
    return std::nullopt;
  const source::MetadataId id = source::find_metadata(global.metadata, "absolute_symbol");
  if (id == source::no_metadata) return std::nullopt;
  const std::span<const source::MetadataId> range = module.members(id);
  if (range.size() != 2 || module.number(range[1]) != module.number(range[0]) + 1)
    fail("the !absolute_symbol of '{}', in LDS, must be a range of one address", global.name);
  return clamp_address(module.number(range[0]));
}

bool is_dynamic_lds(const source::Module& module, const Global& global) {
  return is_in_lds_or_gds(global) && global.address_space == address_space::lds && module.types[global.type].size == 0;
}

bool is_linked_lds(const ModulePlan& plan, const Global& global) {
  return is_in_lds_or_gds(global) && global.address_space == address_space::lds &&
         global.linkage == source::Linkage::external && abi::abi_of(plan.program().runtime).links_lds &&
         !fixed_lds_address(plan.source, global);
}

void lay_out_shared_lds(ModulePlan& plan) {
  const source::Module& module = plan.source;
  reserve_fixed_variables(plan);
  std::vector<uint32_t> shared;
  bool needs_end = false;
  for (const uint32_t function : plan.functions) {
    if (module.globals[function].convention != FunctionKind::callable) continue;
    for (const uint32_t i : plan.globals[function].references) {
      needs_end = needs_end || is_end_of_lds(plan, i);
      if (!is_in_lds_or_gds(module.globals[i]) || is_linked_lds(plan, module.globals[i]) ||
          fixed_lds_address(module, module.globals[i]) || std::exchange(plan.globals[i].shared, true))
        continue;
      if (module.globals[i].address_space == address_space::gds)
        fail("only a kernel can name '{}', in GDS", plan.name(i));
      shared.push_back(i);
    }
  }
  number_shared_barriers(plan, shared);
  if (shared.empty() && !needs_end) return;

  sort_for_layout(module, shared);
  std::vector<uint32_t> wanted = shared;
  for (uint32_t i = 0; i < plan.globals.size(); ++i) {
    if (is_end_of_lds(plan, i)) wanted.push_back(i);
  }
  const std::vector<std::vector<uint32_t>> kernels_using = KernelFinder(plan).kernels_using(wanted);
  // Variables overlap where no kernel reaches both.
  for (size_t position = 0; position < wanted.size(); ++position) {
    const uint32_t i = wanted[position];
    const std::vector<uint32_t>& kernels = kernels_using[position];
    if (is_end_of_lds(plan, i) || is_dynamic_lds(module, module.globals[i])) {
      for (const uint32_t kernel : kernels) plan.globals[kernel].shares_dynamic_lds = true;
      continue;
    }
    uint64_t address = 0;
    for (const uint32_t kernel : kernels) address = std::max<uint64_t>(address, plan.globals[kernel].shared_lds_end);
    address = align_up<uint64_t>(address, variable_alignment(module, module.globals[i]));
    plan.globals[i].address = clamp_address(address);
    const uint32_t end = clamp_address(address + module.types[module.globals[i].type].size);
    for (const uint32_t kernel : kernels) plan.globals[kernel].shared_lds_end = end;
  }

  uint64_t start = 0;
  uint32_t alignment = std::max(1U, dynamic_alignment(plan, shared));
  for (const uint32_t kernel : plan.functions) {
    const GlobalPlan& own = plan.globals[kernel];
    if (!own.shares_dynamic_lds) continue;
    start = std::max(start, place_own_variables(plan, kernel, address_space::lds, own.shared_lds_end));
    alignment = std::max(alignment, dynamic_alignment(plan, own.references));
  }
  plan.shared_dynamic_lds = clamp_address(align_up<uint64_t>(start, alignment));
}

void lay_out_kernel_lds(ModulePlan& plan, uint32_t kernel) {
  GlobalPlan& own = plan.globals[kernel];
  own.own_variables.clear();
  uint64_t end = place_own_variables(plan, kernel, address_space::lds, own.shared_lds_end);
  end = std::max(end, stated_bytes(plan, kernel));
  const uint32_t alignment = dynamic_alignment(plan, own.references);
  own.uses_dynamic_lds =
      own.shares_dynamic_lds || alignment != 0 || stated_size(plan, kernel).find(',') != std::string_view::npos;
  end = own.shares_dynamic_lds ? plan.shared_dynamic_lds : align_up<uint64_t>(end, std::max(alignment, 1U));
  const isa::Processor& processor = *plan.result.target.processor;
  // `place-lds` may yet find room, and the descriptor is checked again.
  if (end > (plan.result.module.defers_lds ? UINT32_MAX : processor.lds_bytes)) {
    fail("it needs {} bytes of LDS, and the limit on {} is {}", end, processor.name, processor.lds_bytes);
  }
  const auto is_linked = [](const Symbol& symbol) { return symbol.lds_alignment != 0; };
  if (end != 0 && plan.program().runtime != Runtime::hsa && std::ranges::any_of(plan.program().symbols, is_linked))
    fail("its own LDS variables would overlap the external ones, which the driver places");
  KernelInterface& interface = plan.info(kernel).kernel;
  interface.lds_bytes = static_cast<uint32_t>(end);
  const uint64_t gds_end = place_own_variables(plan, kernel, address_space::gds, interface.gds_bytes);
  if (gds_end > gds_limit) fail("it needs {} bytes of GDS, and the limit is {}", gds_end, gds_limit);
  interface.gds_bytes = static_cast<uint32_t>(gds_end);
  number_kernel_barriers(plan, kernel);
  std::sort(own.own_variables.begin(), own.own_variables.end());
}

}  // namespace comber::import

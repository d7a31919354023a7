// Lowers all of a module's functions, on several threads.
#include <algorithm>
#include <exception>

#include "import/lower/function.h"

namespace comber::import {
namespace {

struct Outcome {
  std::vector<uint32_t> callees;
  std::exception_ptr failure;
};

/// Gives the globals that the lowered code calls.
std::vector<uint32_t> lower_body(ModulePlan& plan, uint32_t index, Coverage coverage) {
  const uint32_t global = plan.functions[index];
  // It grows apart from its neighbours, whose cache lines other threads are writing.
  ir::Function function;
  function.index = index;
  plan.info(global).alias_domains.clear();
  std::optional<std::vector<uint32_t>> callees = lower_function(plan, global, coverage, function);
  if (!callees) return lower_body(plan, index, Coverage::all_blocks);
  plan.result.module.functions[index] = std::move(function);
  return std::move(*callees);
}

Outcome lower_one(ModulePlan& plan, uint32_t index) {
  const uint32_t global = plan.functions[index];
  const FunctionKind kind = plan.source.globals[global].convention;
  Outcome outcome;
  try {
    in_function(plan, global, [&] {
      if (kind != FunctionKind::callable) lay_out_kernel_lds(plan, global);
      if (kind == FunctionKind::kernel) lay_out_arguments(plan, global);
      outcome.callees = lower_body(plan, index, Coverage::reached_blocks);
    });
  } catch (...) {
    outcome.failure = std::current_exception();
  }
  return outcome;
}

/// By function: whether anything but a direct call can reach it.
std::vector<bool> find_roots(const ModulePlan& plan) {
  const Program& program = plan.program();
  std::vector<bool> roots(program.functions.size());
  for (const Symbol& symbol : program.symbols) {  // Aliases too.
    if (symbol.kind != Symbol::Kind::function) continue;
    const FunctionInfo& info = program.functions[symbol.index];
    const bool is_own = info.symbol == &symbol - program.symbols.data();
    const bool is_inline =
        is_own && plan.source.globals[plan.functions[symbol.index]].linkage == source::Linkage::link_once;
    const bool is_exported = symbol.linkage != Linkage::internal && !is_inline;
    if (is_exported || info.address_taken || info.kind != FunctionKind::callable) roots[symbol.index] = true;
  }
  for (uint32_t list = 0; list < plan.globals.size(); ++list) {  // Such as llvm.used.
    if (plan.source.globals[list].linkage != source::Linkage::appending) continue;
    for (const uint32_t listed : plan.globals[list].references) {
      const SymbolId id = plan.globals[listed].symbol;
      if (id != no_symbol && program.symbols[id].kind == Symbol::Kind::function)
        roots[program.symbols[id].index] = true;
    }
  }
  return roots;
}

/// Adds to `reached` all that those functions call.
std::vector<bool> with_callees(const ModulePlan& plan, std::vector<bool> reached, std::span<const Outcome> outcomes) {
  std::vector<uint32_t> pending;
  for (uint32_t index = 0; index < reached.size(); ++index) {
    if (reached[index]) pending.push_back(index);
  }
  while (!pending.empty()) {
    const uint32_t caller = pending.back();
    pending.pop_back();
    for (const uint32_t callee : outcomes[caller].callees) {
      const uint32_t index = plan.program().symbols[plan.globals[callee].symbol].index;
      if (!reached[index]) pending.push_back(index);
      reached[index] = true;
    }
  }
  return reached;
}

/// Whether inlining may allow a tighter layout of LDS, and nothing relies on this one.
bool may_defer_lds(const ModulePlan& plan) {
  bool has_callable = false;
  bool has_lds = false;
  uint64_t bytes = 0;
  for (uint32_t index = 0; index < plan.globals.size(); ++index) {
    const source::Global& global = plan.source.globals[index];
    if (!plan.globals[index].live) continue;
    if (fixed_lds_address(plan.source, global)) return false;
    has_lds = has_lds || is_in_lds_or_gds(global);
    if (is_in_lds_or_gds(global)) bytes += std::min<uint64_t>(plan.source.types[global.type].size, UINT32_MAX);
    if (global.kind != source::Global::Kind::function) continue;
    has_callable = has_callable || (global.is_defined() && global.convention == FunctionKind::callable);
    if (global.convention == FunctionKind::shader || plan.globals[index].callee.kind == Builtin::static_lds_size ||
        plan.source.attributes[global.attributes].find("amdgpu-lds-size") != nullptr)
      return false;
  }
  return has_lds && (has_callable || bytes > plan.result.target.processor->lds_bytes) && plan.request.options.level > 0;
}

/// Triton's IR has no slots or calls to show that it is unoptimised, but it is full of `x + 0` and its kin.
bool has_idle_arithmetic(const source::Module& module, const source::Global& function) {
  constexpr int least = 3;
  int count = 0;
  return std::ranges::any_of(function.nodes, [&](const source::Node& node) {
    using enum source::Opcode;
    if (node.opcode != add && node.opcode != bit_or && node.opcode != bit_xor && node.opcode != shl) return false;
    const source::Ref right = module.operands(node)[1];
    if (!source::is_constant(right)) return false;
    const source::Node& number = module.constant(right);
    return (number.opcode == zero || (number.opcode == scalar && number.bits() == 0)) && ++count == least;
  });
}

}  // namespace

void lower_functions(ModulePlan& plan, ThreadPool& pool) {
  const bool keeps_calls = is_optimised_by_llvm(plan.source);
  plan.result.module.defers_lds = !keeps_calls && may_defer_lds(plan);
  std::vector<Outcome> outcomes(plan.functions.size());
  // printf's formats are numbered in the order of lowering, so a module that has them is lowered on one thread.
  std::vector<size_t> sizes;
  for (const uint32_t global : plan.functions)
    sizes.push_back(plan.prints ? 0 : plan.source.globals[global].nodes.size());
  pool.for_each(sizes, [&](uint32_t index) { outcomes[index] = lower_one(plan, index); });
  const std::vector<bool> roots = find_roots(plan);
  const std::vector<bool> reached = with_callees(plan, roots, outcomes);
  for (uint32_t index = 0; index < outcomes.size(); ++index) {
    if (!reached[index]) {
      in_function(plan, plan.functions[index], [&] { lower_body(plan, index, Coverage::no_blocks); });
    } else if (outcomes[index].failure) {
      std::rethrow_exception(outcomes[index].failure);
    }
    ir::Function& function = plan.result.module.functions[index];
    function.discardable = !roots[index];
    function.unoptimised =
        !keeps_calls && reached[index] && has_idle_arithmetic(plan.source, plan.source.globals[plan.functions[index]]);
    const bool is_callable = plan.program().functions[index].kind == FunctionKind::callable;
    if (keeps_calls && is_callable && function.inlining == ir::Inlining::usual) function.inlining = ir::Inlining::never;
  }
}

}  // namespace comber::import

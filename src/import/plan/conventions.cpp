// Which functions other objects may call, and so which follow LLVM's calling conventions.
#include <algorithm>

#include "import/plan/module_plan.h"

namespace comber::import {
namespace {

using source::Global;

/// Whether clang wrote it for an optimiser that has not run, with everything that it calls linked in. At -O0 clang
/// marks kernels `noinline`.
bool awaits_optimiser(const source::Module& module) {
  const auto contradicts = [&](const Global& global) {
    if (global.kind != Global::Kind::function) return false;
    if (!global.is_defined())
      return global.linkage == source::Linkage::external && classify(global.name).kind == Builtin::function;
    return global.convention == FunctionKind::kernel && module.attributes[global.attributes].no_inline;
  };
  return source::find_metadata(module.named_metadata, "llvm.ident") != source::no_metadata &&
         !is_optimised_by_llvm(module) && std::ranges::none_of(module.globals, contradicts);
}

}  // namespace

bool is_optimised_by_llvm(const source::Module& module) {
  const auto is_denial = [](const auto& attribute) { return attribute.first.starts_with("amdgpu-no-"); };
  return std::ranges::any_of(module.globals, [&](const Global& global) {
    return global.convention == FunctionKind::kernel &&
           std::ranges::any_of(module.attributes[global.attributes].strings, is_denial);
  });
}

bool hides_functions(const source::Module& module, const Request& request) {
  return std::ranges::count(module.globals, FunctionKind::kernel, &Global::convention) != 0 &&
         (request.whole_program || awaits_optimiser(module));
}

void internalise_functions(source::Module& module, const Request& request) {
  if (!hides_functions(module, request)) return;
  for (Global& global : module.globals) {
    if (global.kind == Global::Kind::function && global.convention == FunctionKind::callable && global.is_defined() &&
        global.visibility != Visibility::normal) {
      global.linkage = source::Linkage::internal;
      global.visibility = Visibility::normal;
    }
  }
}

void choose_conventions(ModulePlan& plan) {
  Program& program = plan.program();
  std::vector<uint32_t> pending;
  bool has_graphics = plan.calls_graphics;
  bool has_standard = plan.calls_standard;
  const auto open = [&](uint32_t index) {
    FunctionInfo& info = program.functions[index];
    if (info.kind != FunctionKind::callable || info.convention != Convention::local) return;
    const bool is_graphics = plan.source.globals[plan.functions[index]].is_graphics_callee;
    (is_graphics ? has_graphics : has_standard) = true;
    info.convention = is_graphics ? Convention::graphics : Convention::standard;
    if (info.recursive) pending.push_back(index);
  };
  for (const Symbol& symbol : program.symbols) {  // Aliases too.
    if (symbol.kind != Symbol::Kind::function) continue;
    const FunctionInfo& info = program.functions[symbol.index];
    // Any object that calls an inline function has a copy of its own.
    const bool is_inline = &symbol == &program.symbols[info.symbol] &&
                           plan.source.globals[plan.functions[symbol.index]].linkage == source::Linkage::link_once;
    if (info.address_taken || (symbol.linkage != Linkage::internal && !is_inline)) open(symbol.index);
  }
  for (uint32_t caller = 0; caller < plan.functions.size(); ++caller) {
    if (!plan.globals[plan.functions[caller]].names_registers) continue;
    for (const SymbolId callee : program.functions[caller].callees) open(program.symbols[callee].index);
  }
  // A function saves what its local callees change, which it cannot know of those in its own cycle.
  while (!pending.empty()) {
    const uint32_t caller = pending.back();
    pending.pop_back();
    for (const SymbolId callee : program.functions[caller].callees) {
      if (program.functions[program.symbols[callee].index].recursive) open(program.symbols[callee].index);
    }
  }
  program.mixes_conventions = has_graphics && has_standard;
}

}  // namespace comber::import

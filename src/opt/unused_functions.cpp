#include "opt/unused_functions.h"

#include <algorithm>

namespace comber::opt {
namespace {

constexpr uint32_t removed = ~uint32_t{0};

/// Moves up the elements that stay, and gives each one's new place.
template <typename T, typename Stays>
std::vector<uint32_t> compact(std::vector<T>& elements, Stays stays) {
  std::vector<uint32_t> places(elements.size(), removed);
  uint32_t count = 0;
  for (uint32_t index = 0; index < elements.size(); ++index) {
    if (!stays(index)) continue;
    if (count != index) elements[count] = std::move(elements[index]);
    places[index] = count++;
  }
  elements.resize(count);
  return places;
}

void rename_symbols(ir::Function& function, FunctionInfo& info, std::span<const SymbolId> symbols) {
  info.symbol = symbols[info.symbol];
  info.callees.clear();
  for (const ir::Block& block : function.blocks) {
    for (const Value value : block.insts) {
      ir::Inst& inst = function[value];
      if (ir::info(inst.op).aux == ir::AuxKind::symbol) inst.aux = symbols[inst.aux];
      if (inst.op == Op::call) info.callees.push_back(inst.aux);
    }
  }
  std::ranges::sort(info.callees);
  info.callees.erase(std::unique(info.callees.begin(), info.callees.end()), info.callees.end());
}

}  // namespace

std::vector<uint32_t> needed_functions(const ir::Module& module) {
  std::vector<bool> is_seen(module.functions.size());
  std::vector<uint32_t> order;
  std::vector<std::pair<uint32_t, bool>> work;  // A function, and whether its callees are done.
  for (auto index = static_cast<uint32_t>(is_seen.size()); index-- > 0;) {
    if (!module.functions[index].discardable) work.emplace_back(index, false);
  }
  while (!work.empty()) {
    const auto [index, is_done] = work.back();
    work.pop_back();
    if (is_done) order.push_back(index);
    if (is_seen[index]) continue;
    is_seen[index] = true;
    work.emplace_back(index, true);
    for_each_call(module.program, module.functions[index], [&](uint32_t callee) { work.emplace_back(callee, false); });
  }
  return order;
}

void remove_unused_functions(ir::Module& module) {
  Program& program = module.program;
  std::vector<bool> is_needed(module.functions.size());
  for (const uint32_t index : needed_functions(module)) is_needed[index] = true;
  const auto function_stays = [&](uint32_t index) -> bool { return is_needed[index]; };
  const auto is_function = [](const Symbol& symbol) { return symbol.defined && symbol.kind == Symbol::Kind::function; };
  const std::vector<uint32_t> functions = compact(module.functions, function_stays);
  compact(program.functions, function_stays);
  const std::vector<SymbolId> symbols = compact(program.symbols, [&](SymbolId id) {
    return !is_function(program.symbols[id]) || is_needed[program.symbols[id].index];
  });
  for (Symbol& symbol : program.symbols) {
    if (is_function(symbol)) symbol.index = functions[symbol.index];
  }
  for (Variable& variable : program.variables) {
    variable.symbol = symbols[variable.symbol];
    for (Variable::Pointer& pointer : variable.pointers) pointer.symbol = symbols[pointer.symbol];
  }
  for (ir::Function& function : module.functions) {
    function.index = functions[function.index];
    rename_symbols(function, program.functions[function.index], symbols);
  }
}

}  // namespace comber::opt

#include "check/functions.h"

#include <algorithm>

namespace comber::check {

std::vector<Function> find_functions(const object::CodeObject& code, uint32_t index) {
  const object::Section& section = code.sections[index];
  const auto is_inside = [&](uint64_t address) {
    return address - section.address < section.bytes.size() && address % 4 == 0;
  };
  std::vector<Function> functions;
  for (const object::Kernel& kernel : code.kernels) {
    if (is_inside(kernel.entry_address)) functions.push_back({kernel.entry_address, 0, kernel.name, &kernel});
  }
  for (const object::Symbol& symbol : code.symbols) {
    if (symbol.section == index && symbol.type == object::SymbolType::function && is_inside(symbol.address))
      functions.push_back({symbol.address, symbol.size, symbol.name, nullptr});
  }
  if (functions.empty()) functions.push_back({section.address, 0, {}, nullptr});
  std::stable_sort(functions.begin(), functions.end(),
                   [](const Function& a, const Function& b) { return a.address < b.address; });
  functions.erase(std::unique(functions.begin(), functions.end(),
                              [](const Function& a, const Function& b) { return a.address == b.address; }),
                  functions.end());
  return functions;
}

}  // namespace comber::check

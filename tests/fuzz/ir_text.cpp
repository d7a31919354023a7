#include "fuzz.h"
#include "ir/text.h"
#include "ir/verify.h"

void try_input(const std::string& input) {
  const comber::ir::Module module = comber::ir::parse(input);
  for (const comber::ir::Function& function : module.functions) {
    if (!function.blocks.empty()) comber::ir::verify(function, module.program);
  }
  comber::ir::print(module);
}

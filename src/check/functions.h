#pragma once

#include "object/code_object.h"

namespace comber::check {

struct Function {
  uint64_t address;
  uint64_t size;  ///< Zero if it runs up to the next one.
  std::string_view name;
  const object::Kernel* kernel;
};

/// A section's kernels and function symbols by address. Code before the first of them counts as one more.
std::vector<Function> find_functions(const object::CodeObject& code, uint32_t index);

}  // namespace comber::check

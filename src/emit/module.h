#pragma once

#include <optional>
#include <span>
#include <string>

#include "emit/function_code.h"
#include "object/descriptor.h"
#include "object/line_table.h"
#include "object/writer.h"

namespace comber::emit {

struct FinishedFunction {
  FunctionCode own;
  mir::Resources total;                                ///< With everything that it may call.
  std::optional<object::KernelDescriptor> descriptor;  ///< Of a kernel.
  std::string metadata;                                ///< Of a kernel: its entry in the note.
};

/// Fills in a kernel's descriptor and metadata from its code and its needs.
void finish_kernel(const isa::Target& target, const Program& program, const FunctionInfo& info,
                   FinishedFunction& kernel);

struct FinishedModule {
  isa::Target target;
  const Program& program;
  std::span<const FinishedFunction> functions;  ///< Beside Program::functions.
};

/// Lays out code, descriptors, variables, metadata and line tables, in the module's order.
object::Object build_object(const FinishedModule& module);

/// Assembly from which LLVM's assembler makes the same code, descriptors and metadata. Functions must have their text.
std::string print_assembly(const FinishedModule& module);

}  // namespace comber::emit

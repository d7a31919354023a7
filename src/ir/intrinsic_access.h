#pragma once

#include <string_view>

#include "ir/function.h"
#include "ir/intrinsics.h"

// A transposing load stays an intrinsic. After its address it may have one more argument: a constant index into
// Function::memory, which describes the access as for a plain load.
namespace comber::ir {

inline bool is_transposing_load(Intrinsic intrinsic) {
  const IntrinsicInfo& row = info(intrinsic);
  return row.behaviour == Behaviour::reads && std::string_view(row.name).find(".tr") != std::string_view::npos;
}

/// Null for any other instruction, and for a transposing load with no description.
inline const Memory* intrinsic_access(const Function& function, Value value) {
  const Inst& inst = function[value];
  if (inst.op != Op::intrinsic || inst.arg_count != 2 || !is_transposing_load(static_cast<Intrinsic>(inst.aux)))
    return nullptr;
  const Inst& index = function[function.arg(value, 1)];
  return index.op == Op::constant && index.aux < function.memory.size() ? &function.memory[index.aux] : nullptr;
}

}  // namespace comber::ir

#include "import/plan/library_calls.h"

#include <algorithm>

namespace comber::import {
namespace {

struct Row {
  std::string_view mangled;  ///< The start of the function's name.
  std::string_view worker;   ///< What the library's function calls, and a program's own would not.
  std::string_view intrinsic;
  uint32_t arguments = 1;
};

constexpr Row rows[] = {
    {"_Z4sqrt", "__ocml_sqrt_f32", "llvm.sqrt"},    {"_Z3exp", "__ocml_exp_f32", "llvm.exp"},
    {"_Z4exp2", "__ocml_exp2_f32", "llvm.exp2"},    {"_Z5exp10", "__ocml_exp10_f32", "llvm.exp10"},
    {"_Z3log", "__ocml_log_f32", "llvm.log"},       {"_Z4log2", "__ocml_log2_f32", "llvm.log2"},
    {"_Z5log10", "__ocml_log10_f32", "llvm.log10"}, {"_Z3pow", "__ocml_pow_f32", "llvm.pow", 2},
};

}  // namespace

std::optional<Callee> approximate_library_call(const ModulePlan& plan, uint32_t callee, const source::Node& call) {
  if (!has_any(call.flags, ir::Flag::approximate) || callee == ModulePlan::no_global) return std::nullopt;
  const source::Module& module = plan.source;
  const source::Global& function = module.globals[callee];
  const std::vector<uint32_t>& workers = plan.globals[callee].callees;
  if (workers.size() != 1 || module.types[call.type].width != 32) return std::nullopt;
  const auto has_result_type = [&](const Member& parameter) { return parameter.type == call.type; };
  for (const Row& row : rows) {
    if (function.name.starts_with(row.mangled) && module.globals[workers[0]].name == row.worker &&
        call.aux == function.type && call.operand_count == row.arguments + 1 &&
        std::ranges::all_of(module.types.members(function.type), has_result_type))
      return classify(row.intrinsic);
  }
  return std::nullopt;
}

}  // namespace comber::import

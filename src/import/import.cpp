#include "import/import.h"

#include <algorithm>

#include "import/plan/module_plan.h"
#include "import/read/check.h"
#include "import/read/readers.h"
#include "support/error.h"

namespace comber::import {
namespace {

Imported lower_module(source::Module module, const Request& request, ThreadPool& pool) {
  prepare_runtime_kernels(module);
  internalise_functions(module, request);
  const Runtime runtime = choose_runtime(module, request);
  Imported result{.target = choose_target(module, request)};
  result.module.program.runtime = runtime;
  ModulePlan plan{module, request, result, std::vector<GlobalPlan>(module.globals.size())};
  plan_symbols(plan);
  read_attributes(plan);
  convert_locations(plan);
  lower_variables(plan);
  lay_out_shared_lds(plan);
  result.module.functions.resize(plan.functions.size());
  if (request.keep_names) result.names.resize(plan.functions.size());
  lower_functions(plan, pool);
  describe_global_variables(plan);
  const auto is_callable = [](const FunctionInfo& info) { return info.kind == FunctionKind::callable; };
  if (request.whole_program ? std::ranges::all_of(plan.program().functions, is_callable) : plan.functions.empty()) {
    result.warnings.push_back(
        {.severity = Severity::warning, .file = std::string(request.file_name), .message = "the module has no kernel"});
  }
  return result;
}

/// LLVM's parser ends a comment at a lone carriage return and ours does not, so such text is left to LLVM's.
bool has_lone_carriage_return(std::string_view text) {
  for (size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
    if (!text.substr(at).starts_with("\r\n")) return true;
  }
  return false;
}

/// Gives nothing if LLVM's reader should try.
std::optional<source::Module> read_ourselves(const Request& request, ThreadPool& pool) {
  if (request.reader == Reader::llvm || request.keep_names) return std::nullopt;
  const bool is_bitcode = request.bytes.starts_with("BC\xc0\xde");
  if (!is_bitcode && has_lone_carriage_return(request.bytes)) return std::nullopt;
  try {
    source::Module module = is_bitcode ? read_bitcode(request) : read_text(request);
    source::check_module(module, check_intrinsics_with_llvm(module, request), pool);
    return module;
  } catch (const Error&) {
    if (request.reader == Reader::own) throw;
    return std::nullopt;
  }
}

}  // namespace

void refuse_undefined_function(std::string_view name) {
  fail(
      "the function '{}' is not defined, and a code object cannot call outside itself; link its definition "
      "into the module first, or write a .o file for a linker",
      name);
}

Imported import_module(const Request& request, ThreadPool& pool) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  Request plain = request;
  if (plain.bytes.starts_with(byte_order_mark)) plain.bytes.remove_prefix(byte_order_mark.size());
  try {
    std::optional<source::Module> module = read_ourselves(plain, pool);
    return lower_module(module ? std::move(*module) : read_with_llvm(plain), plain, pool);
  } catch (Error& error) {
    error.diagnostic.file = request.file_name;
    throw;
  }
}

}  // namespace comber::import

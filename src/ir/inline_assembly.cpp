#include "ir/inline_assembly.h"

#include <algorithm>
#include <string_view>

namespace comber::ir {
namespace {

/// Takes the first constraint off a list, and gives it without its `=` and `&`.
std::string_view take_constraint(std::string_view& rest) {
  const std::string_view constraint = rest.substr(0, rest.find(','));
  rest.remove_prefix(std::min(rest.size(), constraint.size() + 1));
  return constraint.substr(std::min(constraint.size(), constraint.find_first_not_of("=&%")));
}

bool is_scalar(std::string_view constraint) {
  const auto has = [&](std::string_view letters) {
    return constraint.find_first_of(letters) != std::string_view::npos;
  };
  if (!constraint.starts_with('{')) return has("sr") && !has("vX");
  const auto lower = [&](size_t index) { return index < constraint.size() ? constraint[index] | 32 : 0; };
  return lower(1) != 'a' && (lower(1) != 'v' || lower(2) == 'c');
}

bool is_agpr_output(const Function& function, Value value) {
  unsigned dword = 0;
  for (; function[value].op == Op::extract; value = function.arg(value, 0)) dword += function[value].aux;
  if (function[value].op != Op::inline_asm) return false;
  const InlineAssembly& assembly = function.assembly[function[value].aux];
  std::string_view rest = assembly.constraints;
  for (const Type type : assembly.outputs) {
    const std::string_view constraint = take_constraint(rest);
    if (dword < dwords(type)) return constraint == "a";
    dword -= dwords(type);
  }
  return false;
}

}  // namespace

std::vector<bool> scalar_outputs(const InlineAssembly& assembly) {
  std::vector<bool> scalar;
  std::string_view rest = assembly.constraints;
  for (const Type type : assembly.outputs) scalar.push_back(is_scalar(take_constraint(rest)) && type != Type::b1);
  return scalar;
}

std::vector<bool> find_agpr_phis(const Function& function) {
  if (function.assembly.empty()) return {};
  std::vector<bool> found(function.insts.size());
  // Each sweep follows one more back edge from phi to phi; a phi that is missed only costs copies.
  constexpr unsigned sweeps = 3;
  for (unsigned sweep = 0; sweep < sweeps; ++sweep) {
    for (const Block& block : function.blocks) {
      for (const Value phi : block.insts) {
        if (function[phi].op != Op::phi) break;
        for (const Value source : function.args(phi))
          found[phi] = found[phi] || found[source] || is_agpr_output(function, source);
      }
    }
  }
  return found;
}

}  // namespace comber::ir

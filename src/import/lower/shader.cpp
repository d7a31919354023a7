// How a shader gets its arguments, and leaves its results to the part that follows it.
#include <algorithm>
#include <bit>

#include "abi/abi.h"
#include "abi/pixel_inputs.h"
#include "import/lower/lowering.h"

namespace comber::import {
namespace {

using ir::Type;
using ir::Value;

/// As in a call by LLVM's convention, only vectors of 16-bit elements are packed.
Signature shader_form() {
  Signature form;
  form.convention = Convention::standard;
  return form;
}

/// Gives registers to the inputs that are used or that the driver has asked for, and tells whether the first input
/// had to be added.
bool choose_pixel_inputs(ShaderInterface& shader, uint16_t used, const abi::Abi& abi) {
  shader.enabled_inputs = used;
  shader.addressed_inputs |= used;
  const bool adds_first = abi::lacks_coordinates(shader.addressed_inputs);
  if (adds_first) {
    shader.addressed_inputs |= 1;
    shader.enabled_inputs |= 1;
  }
  if (abi.keeps_enabled_inputs && abi::lacks_coordinates(shader.enabled_inputs))
    shader.enabled_inputs |= 1 << std::countr_zero(shader.addressed_inputs);
  return adds_first;
}

}  // namespace

/// Each scalar or vector that is not `inreg` is one input.
uint16_t Lowering::used_pixel_inputs() const {
  std::vector<bool> is_used(global_.parameters.size());
  for (const Node& user : global_.nodes) {
    for (const Ref ref : source_.operands(user)) {
      if (ref < is_used.size()) is_used[ref] = true;
    }
  }
  unsigned inputs = 0;
  unsigned next = 0;
  for (unsigned i = 0; i < global_.parameters.size(); ++i) {
    if (source_.attributes[global_.parameters[i].attributes].in_register) continue;
    types_.for_each_leaf({global_.nodes[i].type}, [&](const Member&) {
      if (next < abi::pixel_inputs.size()) inputs |= (is_used[i] ? 1U : 0U) << next++;
    });
  }
  return static_cast<uint16_t>(inputs);
}

void Lowering::receive_shader_arguments() {
  const abi::Abi& abi = abi::abi_of(plan_.program().runtime);
  ShaderInterface& shader = info_.shader;
  const auto add_parameter = [&](Type type, bool scalar) {
    function_.parameters.push_back({type, scalar});
    if (scalar) shader.argument_sgprs += ir::dwords(type);
    return b_.parameter(static_cast<unsigned>(function_.parameters.size() - 1));
  };
  if (abi.implicit_buffer_pointer) add_parameter(Type::b64, true);
  const bool is_pixel = shader.stage == ShaderStage::pixel;
  const uint16_t used = is_pixel ? used_pixel_inputs() : 0;
  const unsigned given_inputs = shader.addressed_inputs | used;
  if (is_pixel && choose_pixel_inputs(shader, used, abi)) add_parameter(Type::b64, false);

  unsigned next_input = is_pixel ? 0 : abi::pixel_inputs.size();
  for (unsigned i = 0; i < global_.parameters.size(); ++i) {
    const bool scalar = source_.attributes[global_.parameters[i].attributes].in_register;
    const std::span<Part> whole = packer_.copy(filled(global_.nodes[i].type, false));
    types_.for_each_leaf({global_.nodes[i].type}, [&](const Member& leaf) {
      const TypeInfo& type = types_[leaf.type];
      if (!scalar && next_input < abi::pixel_inputs.size() && (given_inputs >> next_input++ & 1) == 0) return;
      std::vector<Type> types;
      if (type.kind == TypeKind::vector && type.width < 16) {
        types.assign(type.parts, Type::b32);
      } else {
        register_types(leaf.type, true, types);
      }
      Values values;
      for (const Type each : types) values.push_back(add_parameter(each, scalar));
      std::span<const Value> registers = values;
      std::ranges::copy(from_pieces(leaf.type, shader_form(), registers), whole.begin() + leaf.first_part);
    });
    define_argument(i, whole);
  }
  const TypeId result = types_[global_.type].element;
  shader.returns = result != void_type;
  if (shader.returns) shader_results(filled(result, false));
}

/// Integers go to SGPRs and floats to VGPRs. Those of SGPRs come first.
Lowering::Values Lowering::shader_results(Parts result) {
  Values scalars;
  Values vectors;
  types_.for_each_leaf({types_[global_.type].element}, [&](const Member& leaf) {
    const TypeInfo& type = types_[leaf.type];
    to_pieces(leaf.type, result.subspan(leaf.first_part, type.parts), shader_form(),
              source_.attributes[global_.result_attributes].sign_extend, type.is_float() ? vectors : scalars);
  });
  info_.shader.scalar_results = static_cast<uint32_t>(scalars.size());
  scalars.insert(scalars.end(), vectors.begin(), vectors.end());
  return scalars;
}

Value Lowering::implicit_buffer_pointer(const Node& call) {
  if (info_.kind != FunctionKind::shader || !abi::abi_of(plan_.program().runtime).implicit_buffer_pointer)
    fail("only a shader for '{}' has '{}'", abi::abi_of(Runtime::mesa).triple, callee_name(call));
  return b_.parameter(0);
}

}  // namespace comber::import

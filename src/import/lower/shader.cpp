#include "import/lower/shader.h"

#include <algorithm>
#include <bit>

#include "abi/abi.h"
#include "abi/pixel_inputs.h"
#include "import/lower/convention.h"

namespace comber::import {

using ir::Type;
using ir::Value;

namespace {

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

/// Each scalar or vector that is not `inreg` is one input.
uint16_t used_pixel_inputs(const SourceFunction& in) {
  std::vector<bool> is_used(in.global.parameters.size());
  for (const Node& user : in.global.nodes) {
    for (const Ref ref : in.source.operands(user)) {
      if (ref < is_used.size()) is_used[ref] = true;
    }
  }
  unsigned inputs = 0;
  unsigned next = 0;
  for (unsigned i = 0; i < in.global.parameters.size(); ++i) {
    if (in.source.attributes[in.global.parameters[i].attributes].in_register) continue;
    in.types.for_each_leaf({in.global.nodes[i].type}, [&](const Member&) {
      if (next < abi::pixel_inputs.size()) inputs |= (is_used[i] ? 1U : 0U) << next++;
    });
  }
  return static_cast<uint16_t>(inputs);
}

}  // namespace

void receive_shader_arguments(Context& cx, Facts& facts) {
  const abi::Abi& abi = abi::abi_of(cx.plan.program().runtime);
  ShaderInterface& shader = cx.info.shader;
  const auto add_parameter = [&](Type type, bool scalar) {
    cx.function.parameters.push_back({type, scalar});
    if (scalar) shader.argument_sgprs += ir::dwords(type);
    return cx.b.parameter(static_cast<unsigned>(cx.function.parameters.size() - 1));
  };
  if (abi.implicit_buffer_pointer) add_parameter(Type::b64, true);
  const bool is_pixel = shader.stage == ShaderStage::pixel;
  const uint16_t used = is_pixel ? used_pixel_inputs(cx) : 0;
  const unsigned given_inputs = shader.addressed_inputs | used;
  if (is_pixel && choose_pixel_inputs(shader, used, abi)) add_parameter(Type::b64, false);

  unsigned next_input = is_pixel ? 0 : abi::pixel_inputs.size();
  for (unsigned i = 0; i < cx.global.parameters.size(); ++i) {
    const bool scalar = cx.source.attributes[cx.global.parameters[i].attributes].in_register;
    const std::span<Part> whole = cx.packer.copy(cx.filled(cx.global.nodes[i].type, false));
    cx.types.for_each_leaf({cx.global.nodes[i].type}, [&](const Member& leaf) {
      const TypeInfo& type = cx.types[leaf.type];
      if (!scalar && next_input < abi::pixel_inputs.size() && (given_inputs >> next_input++ & 1) == 0) return;
      std::vector<Type> types;
      if (type.kind == TypeKind::vector && type.width < 16) {
        types.assign(type.parts, Type::b32);
      } else {
        register_types(cx, leaf.type, true, types);
      }
      Values values;
      for (const Type each : types) values.push_back(add_parameter(each, scalar));
      std::span<const Value> registers = values;
      std::ranges::copy(from_pieces(cx, leaf.type, shader_form(), registers), whole.begin() + leaf.first_part);
    });
    define_argument(cx, facts, i, whole);
  }
  const TypeId result = cx.types[cx.global.type].element;
  shader.returns = result != void_type;
  if (shader.returns) shader_results(cx, cx.filled(result, false));
}

Values shader_results(Context& cx, Parts result) {
  Values scalars;
  Values vectors;
  cx.types.for_each_leaf({cx.types[cx.global.type].element}, [&](const Member& leaf) {
    const TypeInfo& type = cx.types[leaf.type];
    to_pieces(cx, leaf.type, result.subspan(leaf.first_part, type.parts), shader_form(),
              cx.source.attributes[cx.global.result_attributes].sign_extend, type.is_float() ? vectors : scalars);
  });
  cx.info.shader.scalar_results = static_cast<uint32_t>(scalars.size());
  scalars.insert(scalars.end(), vectors.begin(), vectors.end());
  return scalars;
}

Value implicit_buffer_pointer(Context& cx, const Node& call) {
  if (cx.info.kind != FunctionKind::shader || !abi::abi_of(cx.plan.program().runtime).implicit_buffer_pointer)
    fail("only a shader for '{}' has '{}'", abi::abi_of(Runtime::mesa).triple, cx.callee_name(call));
  return cx.b.parameter(0);
}

}  // namespace comber::import

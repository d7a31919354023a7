#include "import/lower/inline_assembly.h"

#include <algorithm>

#include "import/lower/registers.h"
#include "ir/inline_assembly.h"

namespace comber::import {

using ir::Op;
using ir::Type;
using ir::Value;

namespace {

constexpr unsigned widest_type = 253;  ///< In dwords.

unsigned total_dwords(std::span<const Type> types) {
  unsigned total = 0;
  for (const Type type : types) total += ir::dwords(type);
  return total;
}

/// A statement with any vector output is divergent as a whole, so its SGPR outputs are marked as uniform again.
Value with_uniform_scalars(ir::Builder& builder, const ir::InlineAssembly& assembly, Value outputs) {
  const std::vector<bool> scalar = ir::scalar_outputs(assembly);
  if (std::adjacent_find(scalar.begin(), scalar.end(), std::not_equal_to()) == scalar.end()) return outputs;
  std::vector<Value> dwords;
  for (size_t output = 0; output < scalar.size(); ++output) {
    for (unsigned i = 0; i < ir::dwords(assembly.outputs[output]); ++i) {
      const Value dword = builder.extract(Type::b32, outputs, dwords.size());
      dwords.push_back(scalar[output] ? builder.intrinsic(ir::Intrinsic::readfirstlane, Type::b32, {dword}) : dword);
    }
  }
  // In groups, since a concatenation has few arguments.
  constexpr size_t group = 16;
  std::vector<Value> groups;
  for (size_t first = 0; first < dwords.size(); first += group)
    groups.push_back(builder.concat(std::span(dwords).subspan(first, std::min(group, dwords.size() - first))));
  return builder.concat(groups);
}

}  // namespace

Parts inline_assembly(Context& cx, const Node& call, const source::InlineAssembly& assembly) {
  ir::InlineAssembly statement{
      std::string(assembly.text), ir::Constraints(assembly.constraints), {}, assembly.side_effects};
  const auto add_output = [&](const Member& leaf) { statement.outputs.push_back(packed_type(cx, leaf.type)); };
  if (call.type != void_type) cx.types.for_each_leaf({call.type}, add_output);
  Values args;
  for (unsigned i = 0; i + 1 < call.operand_count; ++i) {
    const Value argument = intrinsic_argument(cx, cx.operand(call, i));
    // An immediate is a signed number, whatever its width.
    const TypeInfo& type = cx.operand_type(call, i);
    const bool is_narrow = type.kind == TypeKind::integer && type.width > 1 && type.width < 32;
    const std::optional<uint64_t> bits = is_narrow ? cx.b.constant_bits(argument) : std::nullopt;
    args.push_back(bits ? cx.b.b32(static_cast<uint32_t>(sign_extend(*bits, type.width))) : argument);
  }
  const unsigned dwords = total_dwords(statement.outputs);
  if (dwords > widest_type)
    fail("the inline assembly \"{}\" has {} dwords of outputs, and the limit is {}", assembly.text, dwords,
         widest_type);
  cx.function.assembly.push_back(std::move(statement));
  const auto index = static_cast<uint32_t>(cx.function.assembly.size() - 1);
  const Value outputs = cx.b.op(Op::inline_asm, dwords == 0 ? Type::none : ir::dwords_type(dwords), args, index);
  return unpack(cx, call.type, with_uniform_scalars(cx.b, cx.function.assembly[index], outputs));
}

}  // namespace comber::import

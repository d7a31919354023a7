// Arguments, calls, returns and inline assembly.
//
// Arguments and results are plain lists of b32 and b64 values; the pass `lower-calls` applies the calling convention.
// Two more arguments may follow the function's own: the address of its variable arguments, and the address for a
// result that is wider than any type.
#include <algorithm>

#include "import/lower/lowering.h"
#include "ir/inline_assembly.h"
#include "ir/pointers.h"
#include "support/bits.h"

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

Lowering::Signature Lowering::signature(TypeId function_type) const {
  Signature result;
  for (const Member& parameter : types_.members(function_type)) register_types(parameter.type, true, result.arguments);
  if (types_[function_type].packed) result.arguments.push_back(Type::b32);
  register_types(types_[function_type].element, true, result.results);
  result.returns_in_memory = total_dwords(result.results) > widest_type;
  if (result.returns_in_memory) result.arguments.push_back(Type::b32);
  return result;
}

void Lowering::define_argument(unsigned index, Parts value) {
  facts_.describe_argument(source_.attributes[global_.parameters[index].attributes], type_of(index), value);
  const OffsetRange range = objects_.of(index) > ir::object::launch_data ? OffsetRange{0, 0} : OffsetRange{};
  values_[index] = {value.data(), static_cast<uint32_t>(value.size()), range};
}

void Lowering::receive_kernel_arguments() {
  for (unsigned i = 0; i < global_.parameters.size(); ++i) {
    const uint32_t start = info_.kernel.arguments[i].offset;
    const TypeId type = global_.nodes[i].type;
    if (source_.attributes[global_.parameters[i].attributes].by_reference != void_type) {
      const Value address = ir::ptr_add_imm(b_, b_.input(Input::kernarg_ptr), start, ir::Flag::nuw);
      define_argument(i, packer_.one(low_bits(address, types_[type].width)));
      continue;
    }
    if (const uint32_t object = objects_.of(i); object != ir::object::unknown && types_[type].width == 64)
      function_.pointer_arguments.push_back({start, object, objects_.is_invariant(object)});
    const std::span<Part> result = packer_.allocate(types_[type].parts);
    types_.for_each_leaf({type, 0, start}, [&](const Member& leaf) {
      const TypeInfo& info = types_[leaf.type];
      const auto end = static_cast<uint32_t>(leaf.offset + info.stored_bytes());
      pieces_.clear();
      for (auto at = static_cast<uint32_t>(leaf.offset); at < end;) {
        const uint32_t size = info.width == 64 && at % 4 == 0 && at + 8 <= end ? 8 : 4;
        const Value word = b_.op(Op::kernel_argument, ir::dwords_type(size / 4), {}, at & ~3U);
        pieces_.push_back({word, static_cast<uint16_t>(at % 4 * 8), static_cast<uint16_t>((size - at % 4) * 8)});
        at += size - at % 4;
      }
      packer_.regroup(pieces_, info.width, info.lanes(), result.subspan(leaf.first_part));
    });
    define_argument(i, result);
  }
}

void Lowering::receive_shader_arguments() {
  const TypeId result = types_[global_.type].element;
  if (result != void_type) {
    types_.for_each_leaf({result}, [&](const Member& leaf) {
      if (!types_[leaf.type].is_float()) fail("a shader may only return floats: results in SGPRs are not supported");
    });
  }
  for (unsigned i = 0; i < global_.parameters.size(); ++i) {
    std::vector<Type> types;
    register_types(global_.nodes[i].type, true, types);
    Values values;
    for (const Type type : types) {
      function_.parameters.push_back({type, source_.attributes[global_.parameters[i].attributes].in_register});
      values.push_back(b_.parameter(static_cast<unsigned>(function_.parameters.size() - 1)));
    }
    // A buffer pointer's descriptor comes before its offset.
    if (type_of(i).kind == TypeKind::pointer && type_of(i).address_space == address_space::buffer_pointer) {
      std::rotate(values.begin(), values.end() - 1, values.end());
    }
    std::span<const Value> registers = values;
    define_argument(i, from_registers(global_.nodes[i].type, registers));
  }
}

void Lowering::receive_arguments() {
  const Signature form = signature(global_.type);
  Values values;
  for (const Type type : form.arguments) {
    function_.parameters.push_back({type});
    values.push_back(b_.parameter(static_cast<unsigned>(function_.parameters.size() - 1)));
  }
  if (form.returns_in_memory) {
    result_address_ = values.back();
  } else {
    function_.result_dwords = total_dwords(form.results);
  }
  std::span<const Value> registers = values;
  for (unsigned i = 0; i < global_.parameters.size(); ++i) {
    Parts value = from_registers(global_.nodes[i].type, registers);
    const source::Attributes& attributes = source_.attributes[global_.parameters[i].attributes];
    if (attributes.by_value != void_type) {  // The callee makes the copy, so that callers need not know.
      if (type_of(i).address_space != address_space::scratch) fail("a byval argument must be in addrspace(5)");
      const TypeInfo& type = types_[attributes.by_value];
      const uint64_t alignment = attributes.alignment != 0 ? attributes.alignment : type.alignment;
      const Value copy = new_slot(type.size, alignment);
      copy_memory(scratch_place(copy, alignment), scratch_place(packer_.bits(value[0]), alignment),
                  integers_.constant(32, static_cast<int64_t>(type.size)), false);
      value = packer_.one(low_bits(copy, 32));
    }
    define_argument(i, value);
  }
  if (types_[global_.type].packed) variable_arguments_ = registers[0];
}

void Lowering::require_inputs() const {
  if (info_.kind == FunctionKind::shader)
    fail("a shader has no work-item ids or dispatch data; pass them as arguments");
}

Value Lowering::input(Input which) {
  require_inputs();
  return b_.input(which);
}

/// The function type that a direct call follows: the callee's, if the call's own needs other registers. Libraries from
/// another release differ so, in the size of OpenCL's `event_t` for one; scalars and vectors are then cut or widened.
TypeId Lowering::called_type(const Node& call, uint32_t callee) const {
  const TypeId defined = source_.globals[callee].type;
  if (defined == call.aux || signature(defined) == signature(call.aux)) return call.aux;
  const auto is_plain = [&](TypeId type) { return types_[type].parts != 0 && !types_[type].is_aggregate(); };
  const auto converts = [&](TypeId a, TypeId b) { return a == b || (is_plain(a) && is_plain(b)); };
  if (types_[defined].packed != types_[call.aux].packed ||
      (call.type != void_type && !converts(types_[defined].element, call.type)) ||
      !std::ranges::equal(types_.members(defined), types_.members(call.aux), converts, &Member::type, &Member::type)) {
    fail("it calls '{}' with arguments or a result that its definition does not have", plan_.name(callee));
  }
  return defined;
}

Parts Lowering::call_function(const Node& call, uint32_t callee) {
  const bool is_direct = callee != ModulePlan::no_global;
  if (is_direct) callees_.push_back(callee);
  if ((is_direct ? plan_.info(callee).inputs : plan_.program().indirect_inputs) != 0) require_inputs();
  const TypeId called = is_direct ? called_type(call, callee) : call.aux;
  const TypeId returned = types_[called].element;
  const Signature form = signature(called);
  const auto recast = [&](Parts value, TypeId from, TypeId to) {
    return from == to ? value : packer_.regroup(value, types_[to].width, types_[to].lanes());
  };
  Values values;
  if (!is_direct) values.push_back(packer_.bits(integers_.resize(parts(call, call.operand_count - 1), 64, false)[0]));
  for (unsigned i = 0; i < types_[called].count; ++i) {
    const TypeId parameter = types_.members(called)[i].type;
    to_registers(parameter, recast(parts(call, i), node(operand(call, i)).type, parameter), true, values);
  }
  if (types_[call.aux].packed) values.push_back(pass_variable_arguments(call));
  if (form.returns_in_memory) values.push_back(new_slot(types_[returned].size, 4));
  const unsigned result_dwords = form.returns_in_memory ? 0 : total_dwords(form.results);
  const Type type = result_dwords == 0 ? Type::none : ir::dwords_type(result_dwords);
  const Value result =
      is_direct ? b_.op(Op::call, type, values, plan_.globals[callee].symbol) : b_.op(Op::call_indirect, type, values);
  if (call.type == void_type) return {};
  if (form.returns_in_memory) return recast(load(returned, scratch_place(values.back(), 4)), returned, call.type);
  values.clear();
  unsigned first = 0;
  for (const Type part : form.results) {
    values.push_back(part == type ? result : b_.extract(part, result, first));
    first += ir::dwords(part);
  }
  std::span<const Value> registers = values;
  return recast(from_registers(returned, registers), returned, call.type);
}

void Lowering::lower_return(const Node& inst) {
  Values values;
  if (result_address_ != ir::no_value) {
    store(node(operand(inst, 0)).type, parts(inst, 0), scratch_place(result_address_, 4));
  } else if (inst.operand_count != 0) {
    to_registers(node(operand(inst, 0)).type, parts(inst, 0), true, values);
  }
  b_.ret(values);
}

Parts Lowering::inline_assembly(const Node& call, const source::InlineAssembly& assembly) {
  ir::InlineAssembly statement{
      std::string(assembly.text), ir::Constraints(assembly.constraints), {}, assembly.side_effects};
  const auto add_output = [&](const Member& leaf) { statement.outputs.push_back(packed_type(leaf.type)); };
  if (call.type != void_type) types_.for_each_leaf({call.type}, add_output);
  Values args;
  for (unsigned i = 0; i + 1 < call.operand_count; ++i) {
    const Value argument = intrinsic_argument(operand(call, i));
    // An immediate is a signed number, whatever its width.
    const TypeInfo& type = type_of(operand(call, i));
    const bool is_narrow = type.kind == TypeKind::integer && type.width > 1 && type.width < 32;
    const std::optional<uint64_t> bits = is_narrow ? b_.constant_bits(argument) : std::nullopt;
    args.push_back(bits ? b_.b32(static_cast<uint32_t>(sign_extend(*bits, type.width))) : argument);
  }
  const unsigned dwords = total_dwords(statement.outputs);
  if (dwords > widest_type)
    fail("the inline assembly \"{}\" has {} dwords of outputs, and the limit is {}", assembly.text, dwords,
         widest_type);
  function_.assembly.push_back(std::move(statement));
  const auto index = static_cast<uint32_t>(function_.assembly.size() - 1);
  const Value outputs = b_.op(Op::inline_asm, dwords == 0 ? Type::none : ir::dwords_type(dwords), args, index);
  return unpack(call.type, with_uniform_scalars(b_, function_.assembly[index], outputs));
}

}  // namespace comber::import

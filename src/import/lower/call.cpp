// Arguments, calls, returns and inline assembly.
#include <algorithm>

#include "import/lower/lowering.h"
#include "ir/calls.h"
#include "ir/inline_assembly.h"
#include "ir/pointers.h"
#include "isa/features.h"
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

Signature Lowering::signature(TypeId function_type, uint32_t callee, const Node* call) const {
  const source::Global* declared = callee != ModulePlan::no_global ? &source_.globals[callee] : nullptr;
  const bool is_known = call == nullptr || (declared != nullptr && !plan_.globals[callee].is_outside);
  std::vector<const source::Attributes*> attributes;
  for (unsigned i = 0; i < types_[function_type].count; ++i) {
    const bool is_declared = declared != nullptr && i < declared->parameters.size();
    attributes.push_back(&source_.attributes[is_declared ? declared->parameters[i].attributes : 0]);
    if (is_known) continue;
    // As in LLVM, a call without such an attribute takes the declaration's.
    const source::Attributes& own = source_.attached_attributes(*call, source::attributes_of_argument(i));
    if (own.in_register || own.sign_extend || own.by_value != void_type) attributes.back() = &own;
  }
  const Convention convention = is_known            ? plan_.info(callee).convention
                                : call->detail != 0 ? Convention::graphics
                                                    : Convention::standard;
  return {types_, target_, function_type, convention, std::move(attributes)};
}

void Lowering::to_pieces(TypeId type, Parts value, const Signature& form, bool is_signed, Values& to) {
  types_.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = types_[leaf.type];
    const Parts own = value.subspan(leaf.first_part, info.parts);
    const size_t first = to.size();
    // LLVM's code may count on `zeroext` and `signext`.
    const bool extends = form.convention != Convention::local && info.kind == TypeKind::integer;
    if (form.packs(info)) return to_registers(leaf.type, own, true, to);
    for (const Part& part : own) to.push_back(extends ? packer_.extended(part, is_signed) : packer_.bits(part));
    // A buffer pointer's descriptor comes before its offset.
    if (info.kind == TypeKind::pointer && info.address_space == address_space::buffer_pointer)
      std::rotate(to.begin() + static_cast<ptrdiff_t>(first), to.begin() + static_cast<ptrdiff_t>(first) + 1, to.end());
  });
}

Parts Lowering::from_pieces(TypeId type, const Signature& form, std::span<const Value>& pieces) {
  const std::span<Part> result = packer_.allocate(types_[type].parts);
  types_.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = types_[leaf.type];
    const std::span<Part> own = result.subspan(leaf.first_part, info.parts);
    if (form.packs(info)) return void(std::ranges::copy(from_registers(leaf.type, pieces), own.begin()));
    for (unsigned i = 0; i < info.parts; ++i)
      own[i] = low_bits(pieces[i], limb_width(info.width, i % limb_count(info.width)));
    pieces = pieces.subspan(info.parts);
    if (info.kind == TypeKind::pointer && info.address_space == address_space::buffer_pointer)
      std::rotate(own.begin(), own.end() - 1, own.end());
  });
  return result;
}

void Lowering::pass_by_value(const source::Attributes& attributes, const Place& from, Values& to) {
  const auto bytes = static_cast<unsigned>(types_[attributes.by_value].size);
  if (bytes == 0) return;
  std::vector<Part> loaded;
  load_bytes(from, bytes, loaded);
  BitCursor cursor(loaded);
  for (unsigned done = 0; done < bytes; done += 4) to.push_back(packer_.take_dwords(cursor, 1));
}

/// Gives the address of the function's own copy.
Parts Lowering::receive_by_value(const source::Attributes& attributes, const Signature& form,
                                 std::span<const Value>& pieces) {
  const TypeInfo& type = types_[attributes.by_value];
  const uint64_t alignment = attributes.alignment != 0 ? attributes.alignment : type.alignment;
  const Value copy = new_slot(type.size, alignment);
  const size_t count = form.convention == Convention::local ? 1 : divide_up(type.size, 4);
  if (form.convention == Convention::local) {
    copy_memory(scratch_place(copy, alignment), scratch_place(pieces[0], alignment),
                integers_.constant(32, static_cast<int64_t>(type.size)), false);
  } else if (count != 0) {
    const std::span<Part> dwords = packer_.allocate(count);
    for (size_t i = 0; i < count; ++i) dwords[i] = low_bits(pieces[i], 32);
    store_bytes(scratch_place(copy, alignment), static_cast<unsigned>(type.size), dwords);
  }
  pieces = pieces.subspan(count);
  return packer_.one(low_bits(copy, 32));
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

void Lowering::receive_arguments() {
  signature_ = signature(global_.type, index_, nullptr);
  if (info_.convention == Convention::graphics && info_.inputs != 0)
    fail("amdgpu_gfx gives a function no work-item ids or dispatch data; pass them as arguments");
  info_.scalar_dwords = signature_.scalar_dwords;
  function_.result_dwords = signature_.result_dwords;
  const std::vector<Value> received = signature_.receive(b_);
  std::span<const Value> pieces = received;
  if (signature_.returns_in_memory) result_address_ = std::exchange(pieces, pieces.subspan(1))[0];
  for (unsigned i = 0; i < global_.parameters.size(); ++i) {
    const source::Attributes& attributes = *signature_.attributes[i];
    const bool is_copied = attributes.by_value != void_type;
    if (is_copied && type_of(i).address_space != address_space::scratch)
      fail("a byval argument must be in addrspace(5)");
    const Parts value = is_copied ? receive_by_value(attributes, signature_, pieces)
                                  : from_pieces(global_.nodes[i].type, signature_, pieces);
    if (attributes.no_alias && value.size() == 1 && function_[packer_.bits(value[0])].op == Op::parameter)
      function_.pointer_arguments.push_back({function_[packer_.bits(value[0])].aux});
    define_argument(i, value);
  }
  if (types_[global_.type].packed) variable_arguments_ = pieces[0];
}

void Lowering::require_inputs() const {
  if (info_.kind == FunctionKind::shader)
    fail("a shader has no work-item ids or dispatch data; pass them as arguments");
}

Value Lowering::input(Input which) {
  const bool is_in_ttmp = which >= Input::workgroup_id_x && which <= Input::workgroup_id_z &&
                          target_.has(isa::Feature::workgroup_ids_in_ttmp);
  if (!is_in_ttmp || info_.shader.stage != ShaderStage::compute) require_inputs();
  return b_.input(which);
}

/// The function type that a direct call follows: the callee's, if the call's own needs other registers. Libraries from
/// another release differ so, in the size of OpenCL's `event_t` for one; scalars and vectors are then cut or widened.
/// A missing argument is undefined, and one too many is left out.
TypeId Lowering::called_type(const Node& call, uint32_t callee) const {
  const TypeId defined = source_.globals[callee].type;
  if (defined == call.aux || signature(defined, callee, &call).has_same_places(signature(call.aux, callee, &call)))
    return call.aux;
  const auto is_plain = [&](TypeId type) { return types_[type].parts != 0 && !types_[type].is_aggregate(); };
  const auto converts = [&](TypeId a, TypeId b) { return a == b || (is_plain(a) && is_plain(b)); };
  const size_t common = std::min(types_[defined].count, types_[call.aux].count);
  const bool is_variadic = types_[defined].packed;
  if (is_variadic != types_[call.aux].packed || (is_variadic && types_[defined].count != types_[call.aux].count) ||
      (call.type != void_type && types_[defined].element != void_type &&
       !converts(types_[defined].element, call.type)) ||
      !std::ranges::equal(types_.members(defined).first(common), types_.members(call.aux).first(common), converts,
                          &Member::type, &Member::type)) {
    fail("it calls '{}' with arguments or a result that its definition does not have", plan_.name(callee));
  }
  return defined;
}

Parts Lowering::call_function(const Node& call, uint32_t callee) {
  const bool is_direct = callee != ModulePlan::no_global && !plan_.globals[callee].is_outside;
  if (is_direct) callees_.push_back(callee);
  const TypeId called = is_direct ? called_type(call, callee) : call.aux;
  const TypeId returned = types_[called].element;
  const Signature form = signature(called, callee, &call);
  if (form.convention != Convention::graphics &&
      (is_direct ? plan_.info(callee).inputs : plan_.program().indirect_inputs) != 0)
    require_inputs();
  const auto recast = [&](Parts value, TypeId from, TypeId to) {
    return from == to ? value : packer_.regroup(value, types_[to].width, types_[to].lanes());
  };
  Values values;
  const uint64_t result_alignment =
      form.convention == Convention::local ? 4 : std::max<uint64_t>(types_[returned].alignment, 4);
  const Value result_slot = form.returns_in_memory ? new_slot(types_[returned].size, result_alignment) : ir::no_value;
  if (form.returns_in_memory) values.push_back(result_slot);
  for (unsigned i = 0; i < types_[called].count; ++i) {
    const TypeId parameter = types_.members(called)[i].type;
    if (i >= types_[call.aux].count) {
      if (form.attributes[i]->by_value != void_type) fail("it calls '{}' without a byval argument", plan_.name(callee));
      to_pieces(parameter, filled(parameter, false), form, false, values);
    } else if (form.copies(i)) {
      pass_by_value(*form.attributes[i], argument_place(call, i), values);
    } else {
      const Parts value = recast(parts(call, i), node(operand(call, i)).type, parameter);
      to_pieces(parameter, value, form, form.attributes[i]->sign_extend, values);
    }
  }
  if (types_[call.aux].packed) values.push_back(pass_variable_arguments(call));
  std::vector<Value> arguments = form.arrange(b_, values);
  if (!is_direct) {
    const Parts target = integers_.resize(parts(call, call.operand_count - 1), 64, false);
    arguments.insert(arguments.begin(), packer_.bits(target[0]));
  }
  const Type type = form.result_dwords == 0 ? Type::none : ir::dwords_type(form.result_dwords);
  const Value result =
      is_direct ? b_.op(Op::call, type, arguments, plan_.globals[callee].symbol)
                : b_.op(Op::call_indirect, type, arguments, ir::indirect_call_aux(form.convention, form.scalar_dwords));
  if (call.type == void_type) return {};
  if (returned == void_type) return filled(call.type, false);
  if (form.returns_in_memory) return recast(load(returned, scratch_place(result_slot, 4)), returned, call.type);
  values.clear();
  unsigned first = 0;
  for (const Type part : form.results) {
    values.push_back(part == type ? result : b_.extract(part, result, first));
    first += ir::dwords(part);
  }
  std::span<const Value> pieces = values;
  return recast(from_pieces(returned, form, pieces), returned, call.type);
}

void Lowering::lower_return(const Node& inst) {
  Values values;
  if (result_address_ != ir::no_value) {
    store(node(operand(inst, 0)).type, parts(inst, 0), scratch_place(result_address_, 4));
  } else if (inst.operand_count != 0 && info_.kind == FunctionKind::callable) {
    const bool is_signed = source_.attributes[global_.result_attributes].sign_extend;
    to_pieces(node(operand(inst, 0)).type, parts(inst, 0), signature_, is_signed, values);
  } else if (info_.shader.returns) {
    values = shader_results(parts(inst, 0));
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

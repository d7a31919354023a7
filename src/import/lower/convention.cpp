#include "import/lower/convention.h"

#include <algorithm>

#include "isa/features.h"

namespace comber::import {

using ir::Value;

Signature signature_of(const SourceFunction& in, TypeId function_type, uint32_t callee, const Node* call) {
  const source::Global* declared = callee != ModulePlan::no_global ? &in.source.globals[callee] : nullptr;
  const bool is_known = call == nullptr || (declared != nullptr && !in.plan.globals[callee].is_outside);
  std::vector<const source::Attributes*> attributes;
  for (unsigned i = 0; i < in.types[function_type].count; ++i) {
    const bool is_declared = declared != nullptr && i < declared->parameters.size();
    attributes.push_back(&in.source.attributes[is_declared ? declared->parameters[i].attributes : 0]);
    if (is_known) continue;
    // As in LLVM, a call without such an attribute takes the declaration's.
    const source::Attributes& own = in.source.attached_attributes(*call, source::attributes_of_argument(i));
    if (own.in_register || own.sign_extend || own.by_value != void_type) attributes.back() = &own;
  }
  const Convention convention = is_known            ? in.plan.info(callee).convention
                                : call->detail != 0 ? Convention::graphics
                                                    : Convention::standard;
  return {in.types, in.target, function_type, convention, std::move(attributes)};
}

void to_pieces(Context& cx, TypeId type, Parts value, const Signature& form, bool is_signed, Values& to) {
  cx.types.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = cx.types[leaf.type];
    const Parts own = value.subspan(leaf.first_part, info.parts);
    const size_t first = to.size();
    // LLVM's code may count on `zeroext` and `signext`.
    const bool extends = form.convention != Convention::local && info.kind == TypeKind::integer;
    if (form.packs(info)) return to_registers(cx, leaf.type, own, true, to);
    for (const Part& part : own) to.push_back(extends ? cx.packer.extended(part, is_signed) : cx.packer.bits(part));
    // A buffer pointer's descriptor comes before its offset.
    if (info.kind == TypeKind::pointer && info.address_space == address_space::buffer_pointer)
      std::rotate(to.begin() + static_cast<ptrdiff_t>(first), to.begin() + static_cast<ptrdiff_t>(first) + 1, to.end());
  });
}

Parts from_pieces(Context& cx, TypeId type, const Signature& form, std::span<const Value>& pieces) {
  const std::span<Part> result = cx.packer.allocate(cx.types[type].parts);
  cx.types.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = cx.types[leaf.type];
    const std::span<Part> own = result.subspan(leaf.first_part, info.parts);
    if (form.packs(info)) return void(std::ranges::copy(from_registers(cx, leaf.type, pieces), own.begin()));
    for (unsigned i = 0; i < info.parts; ++i)
      own[i] = low_bits(pieces[i], limb_width(info.width, i % limb_count(info.width)));
    pieces = pieces.subspan(info.parts);
    if (info.kind == TypeKind::pointer && info.address_space == address_space::buffer_pointer)
      std::rotate(own.begin(), own.end() - 1, own.end());
  });
  return result;
}

void define_argument(Context& cx, Facts& facts, unsigned index, Parts value) {
  facts.describe_argument(cx.source.attributes[cx.global.parameters[index].attributes], cx.type_of(index), value);
  const OffsetRange range = cx.objects.of(index) > ir::object::launch_data ? OffsetRange{0, 0} : OffsetRange{};
  cx.define(index, {value, range});
}

void require_inputs(const Context& cx) {
  if (cx.info.kind == FunctionKind::shader)
    fail("a shader has no work-item ids or dispatch data; pass them as arguments");
}

Value read_input(Context& cx, Input which) {
  const bool is_in_ttmp = which >= Input::workgroup_id_x && which <= Input::workgroup_id_z &&
                          cx.target.has(isa::Feature::workgroup_ids_in_ttmp);
  if (!is_in_ttmp || cx.info.shader.stage != ShaderStage::compute) require_inputs(cx);
  return cx.b.input(which);
}

}  // namespace comber::import

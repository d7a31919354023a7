#include "import/lower/call.h"

#include <algorithm>

#include "import/lower/convention.h"
#include "import/lower/stack.h"
#include "import/lower/variadic.h"
#include "ir/calls.h"

namespace comber::import {

using ir::Op;
using ir::Type;
using ir::Value;

namespace {

void pass_by_value(Context& cx, Accessor& accessor, const source::Attributes& attributes, const Place& from,
                   Values& to) {
  const auto bytes = static_cast<unsigned>(cx.types[attributes.by_value].size);
  if (bytes == 0) return;
  std::vector<Part> loaded;
  accessor.load_bytes(from, bytes, loaded);
  BitCursor cursor(loaded);
  for (unsigned done = 0; done < bytes; done += 4) to.push_back(cx.packer.take_dwords(cursor, 1));
}

/// The function type that a direct call follows: the callee's, if the call's own needs other registers. Libraries from
/// another release differ so, in the size of OpenCL's `event_t` for one; scalars and vectors are then cut or widened.
/// A missing argument is undefined, and one too many is left out.
TypeId called_type(const SourceFunction& in, const Node& call, uint32_t callee) {
  const TypeId defined = in.source.globals[callee].type;
  if (defined == call.aux ||
      signature_of(in, defined, callee, &call).has_same_places(signature_of(in, call.aux, callee, &call)))
    return call.aux;
  const auto is_plain = [&](TypeId type) { return in.types[type].parts != 0 && !in.types[type].is_aggregate(); };
  const auto converts = [&](TypeId a, TypeId b) { return a == b || (is_plain(a) && is_plain(b)); };
  const size_t common = std::min(in.types[defined].count, in.types[call.aux].count);
  const bool is_variadic = in.types[defined].packed;
  if (is_variadic != in.types[call.aux].packed ||
      (is_variadic && in.types[defined].count != in.types[call.aux].count) ||
      (call.type != void_type && in.types[defined].element != void_type &&
       !converts(in.types[defined].element, call.type)) ||
      !std::ranges::equal(in.types.members(defined).first(common), in.types.members(call.aux).first(common), converts,
                          &Member::type, &Member::type)) {
    fail("it calls '{}' with arguments or a result that its definition does not have", in.plan.name(callee));
  }
  return defined;
}

}  // namespace

Parts call_function(Context& cx, Accessor& accessor, const Node& call, uint32_t callee,
                    std::vector<uint32_t>& callees) {
  const bool is_direct = callee != ModulePlan::no_global && !cx.plan.globals[callee].is_outside;
  if (is_direct) callees.push_back(callee);
  const TypeId called = is_direct ? called_type(cx, call, callee) : call.aux;
  const TypeId returned = cx.types[called].element;
  const Signature form = signature_of(cx, called, callee, &call);
  if (form.convention != Convention::graphics &&
      (is_direct ? cx.plan.info(callee).inputs : cx.plan.program().indirect_inputs) != 0)
    require_inputs(cx);
  const auto recast = [&](Parts value, TypeId from, TypeId to) {
    return from == to ? value : cx.packer.regroup(value, cx.types[to].width, cx.types[to].lanes());
  };
  Values values;
  const uint64_t result_alignment =
      form.convention == Convention::local ? 4 : std::max<uint64_t>(cx.types[returned].alignment, 4);
  const Value result_slot =
      form.returns_in_memory ? new_slot(cx, cx.types[returned].size, result_alignment) : ir::no_value;
  if (form.returns_in_memory) values.push_back(result_slot);
  for (unsigned i = 0; i < cx.types[called].count; ++i) {
    const TypeId parameter = cx.types.members(called)[i].type;
    if (i >= cx.types[call.aux].count) {
      if (form.attributes[i]->by_value != void_type)
        fail("it calls '{}' without a byval argument", cx.plan.name(callee));
      to_pieces(cx, parameter, cx.filled(parameter, false), form, false, values);
    } else if (form.copies(i)) {
      pass_by_value(cx, accessor, *form.attributes[i], accessor.argument_place(call, i), values);
    } else {
      const Parts value = recast(cx.parts(call, i), cx.operand_node(call, i).type, parameter);
      to_pieces(cx, parameter, value, form, form.attributes[i]->sign_extend, values);
    }
  }
  if (cx.types[call.aux].packed) values.push_back(pass_variable_arguments(cx, accessor, call));
  std::vector<Value> arguments = form.arrange(cx.b, values);
  if (!is_direct) {
    const Parts target = cx.integers.resize(cx.parts(call, call.operand_count - 1), 64, false);
    arguments.insert(arguments.begin(), cx.packer.bits(target[0]));
  }
  const Type type = form.result_dwords == 0 ? Type::none : ir::dwords_type(form.result_dwords);
  const Value result = is_direct ? cx.b.op(Op::call, type, arguments, cx.plan.globals[callee].symbol)
                                 : cx.b.op(Op::call_indirect, type, arguments,
                                           ir::indirect_call_aux(form.convention, form.scalar_dwords));
  if (call.type == void_type) return {};
  if (returned == void_type) return cx.filled(call.type, false);
  if (form.returns_in_memory)
    return recast(accessor.load(returned, scratch_place(cx, result_slot, 4)), returned, call.type);
  values.clear();
  unsigned first = 0;
  for (const Type part : form.results) {
    values.push_back(part == type ? result : cx.b.extract(part, result, first));
    first += ir::dwords(part);
  }
  std::span<const Value> pieces = values;
  return recast(from_pieces(cx, returned, form, pieces), returned, call.type);
}

}  // namespace comber::import

#include "import/lower/boundary.h"

#include "import/lower/convention.h"
#include "import/lower/memory_intrinsic.h"
#include "import/lower/shader.h"
#include "import/lower/stack.h"
#include "ir/pointers.h"

namespace comber::import {

using ir::Op;
using ir::Value;

namespace {

/// Gives the address of the function's own copy.
Parts receive_by_value(Context& cx, Accessor& accessor, const source::Attributes& attributes, const Signature& form,
                       std::span<const Value>& pieces) {
  const TypeInfo& type = cx.types[attributes.by_value];
  const uint64_t alignment = attributes.alignment != 0 ? attributes.alignment : type.alignment;
  const Value copy = new_slot(cx, type.size, alignment);
  const size_t count = form.convention == Convention::local ? 1 : divide_up(type.size, 4);
  if (form.convention == Convention::local) {
    copy_memory(cx, accessor, scratch_place(cx, copy, alignment), scratch_place(cx, pieces[0], alignment),
                cx.integers.constant(32, static_cast<int64_t>(type.size)), false);
  } else if (count != 0) {
    const std::span<Part> dwords = cx.packer.allocate(count);
    for (size_t i = 0; i < count; ++i) dwords[i] = low_bits(pieces[i], 32);
    accessor.store_bytes(scratch_place(cx, copy, alignment), static_cast<unsigned>(type.size), dwords);
  }
  pieces = pieces.subspan(count);
  return cx.packer.one(low_bits(copy, 32));
}

void receive_kernel_arguments(Context& cx, Facts& facts) {
  llvm::SmallVector<Part, 16> pieces;
  for (unsigned i = 0; i < cx.global.parameters.size(); ++i) {
    const uint32_t start = cx.info.kernel.arguments[i].offset;
    const TypeId type = cx.global.nodes[i].type;
    if (cx.source.attributes[cx.global.parameters[i].attributes].by_reference != void_type) {
      const Value address = ir::ptr_add_imm(cx.b, cx.b.input(Input::kernarg_ptr), start, ir::Flag::nuw);
      define_argument(cx, facts, i, cx.packer.one(low_bits(address, cx.types[type].width)));
      continue;
    }
    if (const uint32_t object = cx.objects.of(i); object != ir::object::unknown && cx.types[type].width == 64)
      cx.function.pointer_arguments.push_back({start, object, cx.objects.is_invariant(object)});
    const std::span<Part> result = cx.packer.allocate(cx.types[type].parts);
    cx.types.for_each_leaf({type, 0, start}, [&](const Member& leaf) {
      const TypeInfo& info = cx.types[leaf.type];
      const auto end = static_cast<uint32_t>(leaf.offset + info.stored_bytes());
      pieces.clear();
      for (auto at = static_cast<uint32_t>(leaf.offset); at < end;) {
        const uint32_t size = info.width == 64 && at % 4 == 0 && at + 8 <= end ? 8 : 4;
        const Value word = cx.b.op(Op::kernel_argument, ir::dwords_type(size / 4), {}, at & ~3U);
        pieces.push_back({word, static_cast<uint16_t>(at % 4 * 8), static_cast<uint16_t>((size - at % 4) * 8)});
        at += size - at % 4;
      }
      cx.packer.regroup(pieces, info.width, info.lanes(), result.subspan(leaf.first_part));
    });
    define_argument(cx, facts, i, result);
  }
}

}  // namespace

void Boundary::receive() {
  switch (cx_.info.kind) {
    case FunctionKind::kernel: receive_kernel_arguments(cx_, facts_); break;
    case FunctionKind::shader: receive_shader_arguments(cx_, facts_); break;
    case FunctionKind::callable: receive_arguments(); break;
  }
}

void Boundary::receive_arguments() {
  signature_ = signature_of(cx_, cx_.global.type, cx_.global_index, nullptr);
  if (cx_.info.convention == Convention::graphics && cx_.info.inputs != 0)
    fail("amdgpu_gfx gives a function no work-item ids or dispatch data; pass them as arguments");
  cx_.info.scalar_dwords = signature_.scalar_dwords;
  cx_.function.result_dwords = signature_.result_dwords;
  const std::vector<Value> received = signature_.receive(cx_.b);
  std::span<const Value> pieces = received;
  if (signature_.returns_in_memory) result_address_ = std::exchange(pieces, pieces.subspan(1))[0];
  for (unsigned i = 0; i < cx_.global.parameters.size(); ++i) {
    const source::Attributes& attributes = *signature_.attributes[i];
    const bool is_copied = attributes.by_value != void_type;
    if (is_copied && cx_.type_of(i).address_space != address_space::scratch)
      fail("a byval argument must be in addrspace(5)");
    const Parts value = is_copied ? receive_by_value(cx_, accessor_, attributes, signature_, pieces)
                                  : from_pieces(cx_, cx_.global.nodes[i].type, signature_, pieces);
    if (attributes.no_alias && value.size() == 1 && cx_.function[cx_.packer.bits(value[0])].op == Op::parameter)
      cx_.function.pointer_arguments.push_back({cx_.function[cx_.packer.bits(value[0])].aux});
    define_argument(cx_, facts_, i, value);
  }
  if (cx_.types[cx_.global.type].packed) variable_arguments_ = pieces[0];
}

void Boundary::lower_return(const Node& inst) {
  Values values;
  if (result_address_ != ir::no_value) {
    accessor_.store(cx_.operand_node(inst, 0).type, cx_.parts(inst, 0), scratch_place(cx_, result_address_, 4));
  } else if (inst.operand_count != 0 && cx_.info.kind == FunctionKind::callable) {
    const bool is_signed = cx_.source.attributes[cx_.global.result_attributes].sign_extend;
    to_pieces(cx_, cx_.operand_node(inst, 0).type, cx_.parts(inst, 0), signature_, is_signed, values);
  } else if (cx_.info.shader.returns) {
    values = shader_results(cx_, cx_.parts(inst, 0));
  } else if (inst.operand_count != 0) {
    to_registers(cx_, cx_.operand_node(inst, 0).type, cx_.parts(inst, 0), true, values);
  }
  cx_.b.ret(values);
}

}  // namespace comber::import

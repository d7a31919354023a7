#include "import/lower/context.h"

#include <algorithm>

namespace comber::import {

using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

Context::Context(ModulePlan& module_plan, uint32_t index, ir::Function& result, LowerExpression lower_expression)
    : SourceFunction(module_plan, index),
      info(plan.info(index)),
      function(result),
      b(function, info),
      values_(global.nodes.size()),
      lower_expression_(lower_expression) {
  const size_t expected = global.nodes.size() + global.nodes.size() / 2 + 16;
  function.insts.reserve(expected);
  function.known.reserve(expected);
  function.arg_pool.reserve(2 * expected);
  objects.find(plan, global, order);
}

Value Context::dword(const Node& user, unsigned index) {
  Part part = parts(user, index)[0];
  part.width = std::min<uint16_t>(part.width, 32);
  return packer.zero_extended(part);
}

OffsetRange Context::range_of(Ref pointer) {
  if (!source::is_constant(pointer)) return values_[pointer].range;
  const Node& constant = source.constant(pointer);
  if (constant.opcode == Opcode::global)
    return objects.of(pointer) > ir::object::device_memory ? OffsetRange{0, 0} : OffsetRange{};
  if (constant.opcode != Opcode::gep && constant.opcode != Opcode::addrspacecast) return {};
  return lower_expression_(*this, constant).range;
}

Parts Context::filled(TypeId type, bool zero) {
  const std::span<Part> result = packer.allocate(types[type].parts);
  types.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& own = types[leaf.type];
    const unsigned limbs = limb_count(own.width);
    for (unsigned i = 0; i < own.parts; ++i) {
      const unsigned width = limbs == 1 ? own.width : limb_width(own.width, i % limbs);
      result[leaf.first_part + i] = zero ? packer.constant(width, 0) : low_bits(ir::no_value, width);
    }
  });
  return result;
}

Parts Context::lds_address(uint32_t index, uint32_t address) {
  const source::Global& named = source.globals[index];
  if (!plan.result.module.defers_lds || named.address_space != address_space::lds || is_named_barrier(source, named))
    return packer.one(packer.constant(32, address));
  const auto bytes = static_cast<uint32_t>(types[named.type].size);
  const std::array operands{b.b32(address), b.b32(bytes), b.b32(variable_alignment(source, named))};
  const uint32_t object = bytes == 0 ? ir::object::dynamic_lds : ir::object::first_numbered + index;
  return packer.one(low_bits(b.op(Op::lds_variable, Type::b32, operands, object), 32));
}

Parts Context::lower_global(uint32_t index) {
  const source::Global& named = source.globals[index];
  const GlobalPlan& placed = plan.globals[index];
  if (named.kind == source::Global::Kind::alias) return parts(named.initializer);
  if (const std::optional<uint32_t> address = fixed_lds_address(source, named))
    return packer.one(packer.constant(32, *address));
  if (is_linked_lds(plan, named)) {
    // With such an alignment, only the start of LDS will do.
    if (named.alignment >= target.processor->lds_bytes) return packer.one(packer.constant(32, 0));
    return packer.one(low_bits(b.op(Op::symbol_address, Type::b64, {}, placed.symbol), 32));
  }
  if (is_dynamic_lds(source, named)) {
    const bool is_callable = info.kind == FunctionKind::callable;
    return lds_address(index, is_callable ? plan.shared_dynamic_lds : info.kernel.lds_bytes);
  }
  if (is_in_lds_or_gds(named)) {
    const auto& own = planned.own_variables;
    const auto found = std::lower_bound(own.begin(), own.end(), std::pair(index, 0U));
    if (!placed.shared && (found == own.end() || found->first != index))
      fail("'{}' is named through an alias", named.name);
    return lds_address(index, placed.shared ? placed.address : found->second);
  }
  if (placed.callee.kind == Builtin::absent) return integers.constant(64, 0);
  if (placed.symbol == no_symbol) fail("'{}' has no address", named.name);
  const Value address = b.op(Op::symbol_address, Type::b64, {}, placed.symbol);
  return packer.one(low_bits(address, named.address_space == address_space::constant32 ? 32 : 64));
}

Parts Context::lower_constant(Ref ref) {
  const Node& constant = source.constant(ref);
  const TypeInfo& type = types[constant.type];
  switch (constant.opcode) {
    case Opcode::scalar: return packer.one(packer.constant(type.width, constant.bits()));
    case Opcode::zero:
    case Opcode::undef: return filled(constant.type, constant.opcode == Opcode::zero);
    case Opcode::data: {
      const std::span<Part> result = packer.copy(filled(constant.type, false));
      const char* bytes = source.strings[constant.aux].data();
      for (Part& part : result) {
        uint64_t bits = 0;
        std::copy_n(bytes, divide_up(part.width, 8), reinterpret_cast<char*>(&bits));
        bytes += part.width / 8;
        part = packer.constant(part.width, bits);
      }
      return result;
    }
    case Opcode::splat: {
      const Parts value = parts(constant, 0);
      return packer.each_lane(type, [&](unsigned) { return value; });
    }
    case Opcode::aggregate: {
      const std::span<Part> result = packer.allocate(type.parts);
      auto next = result.begin();
      for (const Ref member : source.operands(constant)) {
        for (const Part& part : lower_constant(member)) *next++ = part;
      }
      return result;
    }
    case Opcode::global: return lower_global(constant.aux);
    case Opcode::metadata:
    case Opcode::inline_asm: return {};
    default: return lower_expression_(*this, constant).parts();
  }
}

}  // namespace comber::import

// The walk over a function, constants, and the choice of how to lower each instruction.
#include <algorithm>

#include "import/lower/lowering.h"
#include "ir/cfg.h"
#include "isa/opcodes.h"

namespace comber::import {

using ir::Flag;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

Lowering::Lowering(ModulePlan& plan, uint32_t global, ir::Function& function)
    : plan_(plan),
      source_(plan.source),
      types_(plan.source.types),
      target_(plan.result.target),
      index_(global),
      global_(plan.source.globals[global]),
      info_(plan.info(global)),
      function_(function),
      b_(function, info_),
      packer_(b_),
      integers_(b_, packer_),
      facts_(source_, b_),
      values_(global_.nodes.size()),
      has_packed_f32_(target_.supports(isa::Opcode::v_pk_fma_f32)) {
  const source::Attributes& attributes = source_.attributes[global_.attributes];
  if (info_.kind == FunctionKind::callable && attributes.always_inline) function.inlining = ir::Inlining::always;
  if (info_.kind == FunctionKind::callable && attributes.no_inline) function.inlining = ir::Inlining::never;
  for (const auto& [key, value] : attributes.strings) {
    if (value != "true") continue;
    if (key == "no-nans-fp-math") function_float_flags_ |= Flag::no_nans;
    if (key == "no-infs-fp-math") function_float_flags_ |= Flag::no_infinities;
    if (key == "no-signed-zeros-fp-math") function_float_flags_ |= Flag::no_signed_zeros;
  }
  if (plan.request.options.fp_contract == FpContract::fast) function_float_flags_ |= Flag::contract;
}

bool Lowering::run(Coverage coverage) {
  const size_t expected = global_.nodes.size() + global_.nodes.size() / 2 + 16;
  function_.insts.reserve(expected);
  function_.known.reserve(expected);
  function_.arg_pool.reserve(2 * expected);
  order_blocks();
  objects_.find(plan_, global_, order_);
  scopes_.find(plan_, global_, order_, info_.alias_domains);
  collect_incoming();
  switch (info_.kind) {
    case FunctionKind::kernel: receive_kernel_arguments(); break;
    case FunctionKind::shader: receive_shader_arguments(); break;
    case FunctionKind::callable: receive_arguments(); break;
  }
  reach_.assign(global_.block_count(), coverage == Coverage::all_blocks ? Reach::reached : Reach::unknown);
  if (coverage != Coverage::no_blocks) reach_[0] = Reach::reached;
  for (const uint32_t block : order_) lower_block(block);
  finish_phis();
  if (function_.slots.empty() && callees_.empty() && info_.kind != FunctionKind::callable)
    function_.pointer_arguments.clear();
  if (may_have_dead_blocks_ || function_.blocks.size() > order_.size()) ir::order_blocks(function_);
  if (!global_.debug_records.empty()) find_variables();
  for (Ref ref = 0; ref < global_.names.size(); ++ref) {
    if (values_[ref].count == 0 || values_[ref].parts->is_undefined()) continue;
    std::vector<std::string>& names = plan_.result.names[function_.index];
    names.resize(function_.insts.size());
    std::string& name = names[values_[ref].parts->value];
    if (name.empty()) name = global_.names[ref];
  }
  return !skipped_wrongly_;
}

void Lowering::lower_instruction(Ref ref) {
  const Node& inst = global_.nodes[ref];
  b_.set_location(inst.location < plan_.locations.size() ? plan_.locations[inst.location] : 0);
  new_range_ = {};
  const Parts result = inst.opcode == Opcode::phi ? lower_phi(ref)
                       : needs_bfloat_mode(inst)  ? lower_in_bfloat_mode(inst)
                                                  : lower(inst);
  if (result.size() != types_[inst.type].parts) fail("the result of '{}' has the wrong type", callee_name(inst));
  values_[ref] = {result.data(), static_cast<uint32_t>(result.size()), new_range_};
}

uint32_t Lowering::use_count(Ref ref) {
  if (use_counts_.empty()) {
    use_counts_.resize(global_.nodes.size());
    for (const Node& user : global_.nodes) {
      for (const Ref used : source_.operands(user)) {
        if (!source::is_constant(used)) ++use_counts_[used];
      }
    }
  }
  return use_counts_[ref];
}

Value Lowering::dword(const Node& user, unsigned index) {
  Part part = parts(user, index)[0];
  part.width = std::min<uint16_t>(part.width, 32);
  return packer_.zero_extended(part);
}

uint64_t Lowering::immediate(const Node& user, unsigned index) {
  const Node& value = node(operand(user, index));
  if (value.opcode != Opcode::scalar) fail("argument {} of '{}' must be a constant", index + 1, callee_name(user));
  return value.bits();
}

Parts Lowering::join(Parts first, Parts second) {
  const std::span<Part> result = packer_.allocate(first.size() + second.size());
  std::copy(second.begin(), second.end(), std::copy(first.begin(), first.end(), result.begin()));
  return result;
}

Parts Lowering::filled(TypeId type, bool zero) {
  const std::span<Part> result = packer_.allocate(types_[type].parts);
  types_.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = types_[leaf.type];
    const unsigned limbs = limb_count(info.width);
    for (unsigned i = 0; i < info.parts; ++i) {
      const unsigned width = limbs == 1 ? info.width : limb_width(info.width, i % limbs);
      result[leaf.first_part + i] = zero ? packer_.constant(width, 0) : low_bits(ir::no_value, width);
    }
  });
  return result;
}

Parts Lowering::lds_address(uint32_t index, uint32_t address) {
  const source::Global& global = source_.globals[index];
  if (!plan_.result.module.defers_lds || global.address_space != address_space::lds ||
      is_named_barrier(source_, global))
    return packer_.one(packer_.constant(32, address));
  const auto bytes = static_cast<uint32_t>(types_[global.type].size);
  const std::array operands{b_.b32(address), b_.b32(bytes), b_.b32(variable_alignment(source_, global))};
  const uint32_t object = bytes == 0 ? ir::object::dynamic_lds : ir::object::first_numbered + index;
  return packer_.one(low_bits(b_.op(Op::lds_variable, Type::b32, operands, object), 32));
}

Parts Lowering::lower_global(uint32_t index) {
  const source::Global& global = source_.globals[index];
  const GlobalPlan& placed = plan_.globals[index];
  if (global.kind == source::Global::Kind::alias) return parts(global.initializer);
  if (const std::optional<uint32_t> address = fixed_lds_address(source_, global))
    return packer_.one(packer_.constant(32, *address));
  if (is_linked_lds(plan_, global)) {
    // With such an alignment, only the start of LDS will do.
    if (global.alignment >= target_.processor->lds_bytes) return packer_.one(packer_.constant(32, 0));
    return packer_.one(low_bits(b_.op(Op::symbol_address, Type::b64, {}, placed.symbol), 32));
  }
  if (is_dynamic_lds(source_, global)) {
    const bool is_callable = info_.kind == FunctionKind::callable;
    return lds_address(index, is_callable ? plan_.shared_dynamic_lds : info_.kernel.lds_bytes);
  }
  if (is_in_lds_or_gds(global)) {
    const auto& own = plan_.globals[index_].own_variables;
    const auto found = std::lower_bound(own.begin(), own.end(), std::pair(index, 0U));
    if (!placed.shared && (found == own.end() || found->first != index))
      fail("'{}' is named through an alias", global.name);
    return lds_address(index, placed.shared ? placed.address : found->second);
  }
  if (placed.callee.kind == Builtin::absent) return integers_.constant(64, 0);
  if (placed.symbol == no_symbol) fail("'{}' has no address", global.name);
  const Value address = b_.op(Op::symbol_address, Type::b64, {}, placed.symbol);
  return packer_.one(low_bits(address, global.address_space == address_space::constant32 ? 32 : 64));
}

Parts Lowering::lower_constant(Ref ref) {
  const Node& constant = source_.constant(ref);
  const TypeInfo& type = types_[constant.type];
  switch (constant.opcode) {
    case Opcode::scalar: return packer_.one(packer_.constant(type.width, constant.bits()));
    case Opcode::zero:
    case Opcode::undef: return filled(constant.type, constant.opcode == Opcode::zero);
    case Opcode::data: {
      const std::span<Part> result = packer_.copy(filled(constant.type, false));
      const char* bytes = source_.strings[constant.aux].data();
      for (Part& part : result) {
        uint64_t bits = 0;
        std::copy_n(bytes, divide_up(part.width, 8), reinterpret_cast<char*>(&bits));
        bytes += part.width / 8;
        part = packer_.constant(part.width, bits);
      }
      return result;
    }
    case Opcode::splat: {
      const Parts value = parts(constant, 0);
      return each_lane(type, [&](unsigned) { return value; });
    }
    case Opcode::aggregate: {
      const std::span<Part> result = packer_.allocate(type.parts);
      auto next = result.begin();
      for (const Ref member : source_.operands(constant)) {
        for (const Part& part : lower_constant(member)) *next++ = part;
      }
      return result;
    }
    case Opcode::global: return lower_global(constant.aux);
    case Opcode::metadata:
    case Opcode::inline_asm: return {};
    default: {
      const OffsetRange outer = new_range_;
      const Parts result = lower(constant);
      new_range_ = outer;
      return result;
    }
  }
}

Parts Lowering::lower(const Node& inst) {
  static constexpr std::array binary_ops{Op::add,  Op::sub,  Op::mul,  Op::udiv,    Op::sdiv,   Op::urem,    Op::srem,
                                         Op::shl,  Op::lshr, Op::ashr, Op::bit_and, Op::bit_or, Op::bit_xor, Op::fadd,
                                         Op::fsub, Op::fmul, Op::fdiv, Op::frem,    Op::fneg};
  const Opcode opcode = inst.opcode;
  if (opcode <= Opcode::fneg) {
    const Op op = binary_ops[static_cast<unsigned>(opcode) - static_cast<unsigned>(Opcode::add)];
    return opcode <= Opcode::bit_xor ? integer_binary(op, inst) : float_operation(op, inst);
  }
  if (opcode <= Opcode::addrspacecast) return lower_cast(opcode, inst);
  switch (opcode) {
    case Opcode::icmp: return compare_integers(inst);
    case Opcode::fcmp: return compare_floats(static_cast<ir::FloatPredicate>(inst.detail), inst);
    case Opcode::select: return lower_select(inst);
    case Opcode::freeze: return packer_.frozen(parts(inst, 0));
    case Opcode::extract_element: return extract_element(inst);
    case Opcode::insert_element: return insert_element(inst);
    case Opcode::shuffle: return shuffle(inst);
    case Opcode::extract_value:
    case Opcode::insert_value: return access_member(inst);
    case Opcode::gep: return lower_gep(inst);
    case Opcode::alloca: return lower_alloca(inst);
    case Opcode::load: return lower_load(inst);
    case Opcode::store: {
      const Place place = place_of(inst, operand(inst, 1));
      store(node(operand(inst, 0)).type, parts(inst, 0), place);
      return {};
    }
    case Opcode::atomic_rmw: {
      const Place place = place_of(inst, operand(inst, 0));
      return atomic(static_cast<ir::AtomicOp>(inst.detail), inst.type, place, parts(inst, 1));
    }
    case Opcode::cmpxchg: return compare_exchange(inst);
    case Opcode::fence: lower_fence(inst); return {};
    case Opcode::call: return lower_call(inst);
    default: lower_terminator(inst); return {};
  }
}

}  // namespace comber::import

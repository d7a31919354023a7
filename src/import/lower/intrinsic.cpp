// The choice of how to lower a call, and the intrinsics that fit no other topic.
#include <algorithm>

#include "import/lower/lowering.h"
#include "import/plan/library_calls.h"
#include "import/read/readers.h"

namespace comber::import {

using ir::Flag;
using ir::IntPredicate;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

std::string_view Lowering::callee_name(const Node& call) const {
  if (call.opcode != Opcode::call) return "an instruction";
  const uint32_t callee = plan_.named_global(operand(call, call.operand_count - 1));
  return callee != ModulePlan::no_global ? source_.globals[callee].name : "a call";
}

void Lowering::refuse_without_library(const Node& call) const {
  fail("'{}' has no instruction; call the device library's version, and link that library", callee_name(call));
}

std::string_view Lowering::metadata_text(Ref ref) const {
  if (node(ref).opcode != Opcode::metadata) return {};
  const std::span<const source::MetadataId> members = source_.members(node(ref).aux);
  return source_.text(members.empty() ? node(ref).aux : members[0]);
}

Value Lowering::intrinsic_argument(Ref ref) {
  const TypeInfo& type = type_of(ref);
  const Parts value = parts(ref);
  if (type.is_aggregate() || value.size() > 1) return packer_.pack(value);
  if (type.width == 1) return packer_.boolean(value[0]);
  return type.is_float() ? packer_.real(value[0]) : packer_.zero_extended(value[0]);
}

Type Lowering::packed_type(TypeId type) const {
  const TypeInfo& info = types_[type];
  if (info.parts == 0) return Type::none;
  if (!info.is_aggregate() && info.bits() == 1) return Type::b1;
  if (info.is_float() && info.bits() == 16) return Type::b16;
  uint64_t dwords = 0;
  if (info.parts <= 1024)
    types_.for_each_leaf({type}, [&](const Member& leaf) { dwords += divide_up(types_[leaf.type].bits(), 32); });
  if (dwords == 0 || dwords > 64) fail("a result is wider than the limit of 64 dwords");
  return ir::dwords_type(static_cast<unsigned>(dwords));
}

Parts Lowering::unpack(TypeId type, Value value) {
  const std::span<Part> result = packer_.allocate(types_[type].parts);
  if (result.empty()) return result;
  unsigned first = 0;
  types_.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = types_[leaf.type];
    Packer::split(value, first, info.width, info.lanes(), result.subspan(leaf.first_part));
    first += align_up(info.bits(), 32);
  });
  return result;
}

Parts Lowering::ballot(Value condition, const Node& call) {
  const unsigned width = types_[call.type].width;
  const bool reads_exec_lo = b_.constant_bits(condition).has_value();  // How clang spells that builtin.
  // Only a compute grid fills its waves by workgroup.
  const bool has_few_lanes = info_.max_group_size <= width && !plan_.program().has_shaders;
  if (width < target_.wave_size && !reads_exec_lo && !has_few_lanes) {
    fail("'{}' gives {} bits, and a wave on {} has {} lanes", callee_name(call), width, target_.processor->name,
         target_.wave_size);
  }
  const Value mask = b_.intrinsic(ir::Intrinsic::ballot, ir::dwords_type(target_.mask_dwords()), {condition});
  return integers_.from_unsigned(mask, width);
}

Parts Lowering::kept_intrinsic(ir::Intrinsic which, const Node& call) {
  if (which == ir::Intrinsic::ballot) return ballot(intrinsic_argument(operand(call, 0)), call);
  const ir::IntrinsicInfo& row = ir::info(which);
  std::array<Value, 20> args{};
  size_t count = 0;
  bool has_float = types_[call.type].is_float();
  for (unsigned i = 0; i + 1 < call.operand_count && count < args.size(); ++i) {
    const TypeInfo& type = type_of(operand(call, i));
    if (type.parts != 0) args[count++] = intrinsic_argument(operand(call, i));
    has_float = has_float || type.is_float();
  }
  if (count != row.operand_count) fail("'{}' takes {} arguments", callee_name(call), row.operand_count);
  if (row.has(ir::IntrinsicTrait::transposes)) {
    // Lanes exchange what they read, so a lane's own address does not bound what it depends on: there is no `base`.
    const Place place = place_of(call, operand(call, 0));
    const auto description = static_cast<uint32_t>(function_.memory.size());
    ir::Memory& memory = function_.memory.emplace_back(place.memory);
    memory.transposition = which;
    memory.access.flags |= AccessFlag::load;
    memory.access.bytes = static_cast<uint16_t>(types_[call.type].stored_bytes());
    set_range(memory.access, bounds(place));
    return unpack(call.type, b_.op(Op::transposing_load, packed_type(call.type), {args[0]}, description));
  }
  const ModeWrites writes = plan_.globals[index_].mode_writes;
  const bool reads_mode =
      has_float && (writes == ModeWrites::all || (writes != ModeWrites::none && row.has(ir::IntrinsicTrait::converts)));
  const Flag flags = call.flags | (reads_mode ? Flag::reads_mode : Flag::none);
  return unpack(call.type, b_.intrinsic(which, packed_type(call.type), std::span(args).first(count), flags));
}

Parts Lowering::compare_lanes(const Node& call, bool is_float) {
  using P = IntPredicate;
  constexpr std::array predicates{P::eq, P::ne, P::ugt, P::uge, P::ult, P::ule, P::sgt, P::sge, P::slt, P::sle};
  constexpr uint64_t first_integer_predicate = 32;
  const uint64_t number = immediate(call, 2) - (is_float ? 0 : first_integer_predicate);
  if (number >= (is_float ? 16 : predicates.size())) return filled(call.type, false);
  const TypeInfo& type = type_of(operand(call, 0));
  const Parts a = parts(call, 0);
  const Parts b = parts(call, 1);
  if (!is_float) return ballot(integers_.compare(predicates[number], a, b), call);
  const Value x = real(a[0], type);
  return ballot(b_.fcmp(static_cast<ir::FloatPredicate>(number), x, real(b[0], type), float_flags(call)), call);
}

Parts Lowering::lower_builtin(const Callee& callee, const Node& call) {
  const TypeInfo& type = types_[call.type];
  const auto whole = [&](Value value) { return integers_.from_unsigned(value, type.width); };
  if (type.kind == TypeKind::bfloat && callee.bfloat_overload) return kept_intrinsic(*callee.bfloat_overload, call);
  if (callee.kind == Builtin::kept && callee.intrinsic) return kept_intrinsic(*callee.intrinsic, call);
  switch (callee.kind) {
    case Builtin::unknown:
      if (is_intrinsic_of_llvm(callee_name(call))) fail("the intrinsic '{}' is not supported", callee_name(call));
      fail("'{}' is not an intrinsic that Comber knows; check its spelling", callee_name(call));
    case Builtin::needs_library: refuse_without_library(call);
    case Builtin::trap:
    case Builtin::absent: b_.intrinsic(ir::Intrinsic::trap, Type::none); return filled(call.type, false);
    case Builtin::ignored:
    case Builtin::unreachable: return {};
    case Builtin::first_argument: return parts(call, 0);
    case Builtin::undefined:
    case Builtin::always_false: return filled(call.type, callee.kind == Builtin::always_false);
    case Builtin::always_true: return integers_.constant(1, 1);
    case Builtin::object_size: return integers_.constant(type.width, immediate(call, 1) != 0 ? 0 : -1);
    case Builtin::assume: facts_.assume(packer_.boolean(parts(call, 0)[0])); return {};
    case Builtin::declare_scope: scopes_.declare(call); return {};
    case Builtin::input: return whole(input(static_cast<Input>(callee.detail)));
    case Builtin::implicit_buffer_pointer: return whole(implicit_buffer_pointer(call));
    case Builtin::wave_size: return whole(b_.b32(target_.wave_size));
    case Builtin::static_lds_size:
      return whole(b_.b32(info_.kind == FunctionKind::callable ? plan_.shared_dynamic_lds : info_.kernel.lds_bytes));
    case Builtin::read_register: return read_register(call);
    case Builtin::write_register: write_register(call); return {};
    case Builtin::lifetime: mark_lifetime(call, callee.detail != 0); return {};
    case Builtin::stack_save: return whole(b_.op(Op::stack_save, Type::b32));
    case Builtin::stack_restore: b_.op(Op::stack_restore, Type::none, {dword(call, 0)}); return {};
    case Builtin::printf: return lower_printf(call);
    case Builtin::printf_record:
      if (call.operand_count != 2 || type_of(operand(call, 0)).kind != TypeKind::integer ||
          type.kind != TypeKind::pointer)
        fail("'{}' takes a size, and returns a pointer", callee_name(call));
      return whole(reserve_printf_record(dword(call, 0)));
    case Builtin::compare_integer_lanes:
    case Builtin::compare_float_lanes: return compare_lanes(call, callee.kind == Builtin::compare_float_lanes);
    case Builtin::set_argument_list: set_argument_list(call, callee.detail != 0); return {};
    case Builtin::get_float_mode:
    case Builtin::get_float_environment:
    case Builtin::set_float_environment: return float_environment(callee.kind, call);
    case Builtin::mask_pointer: {
      const std::span<Part> result = packer_.copy(parts(call, 0));
      const Parts masks = parts(call, 1);
      for (unsigned i = 0; i < type.lanes(); ++i) {
        Part& address = result[size_t{i} * limb_count(type.width)];
        if (address.width != masks[i].width) fail("'{}' cannot mask a buffer descriptor", callee_name(call));
        address = integers_.binary(Op::bit_and, address, masks[i]);
      }
      return result;
    }
    case Builtin::cast_non_null: return cast_pointer(call, true);
    case Builtin::is_in_space: {
      const Value top = b_.high(packer_.bits(parts(call, 0)[0]));
      return packer_.one(
          low_bits(b_.icmp(IntPredicate::eq, top, b_.op(Op::aperture, Type::b32, {}, callee.detail)), 1));
    }
    case Builtin::make_descriptor: return make_descriptor(call);
    case Builtin::pointer_atomic: {
      Place place = place_of(call, operand(call, 0));
      place.memory.access.align_log2 = static_cast<uint8_t>(std::countr_zero(type.alignment));
      place.memory.access.flags |= AccessFlag::no_fine_grained | AccessFlag::no_remote;
      return atomic(static_cast<ir::AtomicOp>(callee.detail), call.type, place, parts(call, 1));
    }
    case Builtin::integer_binary:
    case Builtin::count_bits:
    case Builtin::unsigned_overflow:
    case Builtin::signed_overflow:
    case Builtin::reduce_integers:
    case Builtin::saturating_shift:
    case Builtin::three_way_compare:
    case Builtin::funnel_shift:
    case Builtin::fixed_product:
    case Builtin::fixed_quotient:
    case Builtin::absolute:
    case Builtin::swap_bytes:
    case Builtin::reverse_bits:
    case Builtin::carryless_product:
    case Builtin::dword_operation: return integer_intrinsic(callee, call);
    case Builtin::float_operation:
    case Builtin::reduce_floats:
    case Builtin::round_to_integer:
    case Builtin::number_extremum:
    case Builtin::multiply_add:
    case Builtin::round_in_mode:
    case Builtin::arithmetic_fence:
    case Builtin::float_cast:
    case Builtin::saturate_to_integer:
    case Builtin::float_compare:
    case Builtin::float_class:
    case Builtin::frexp:
    case Builtin::modf:
    case Builtin::sincos:
    case Builtin::power_of_integer:
    case Builtin::power:
    case Builtin::div_scale:
    case Builtin::div_fmas:
    case Builtin::truncate_with_rounding:
    case Builtin::half_to_float:
    case Builtin::float_to_half: return float_intrinsic(callee, call);
    case Builtin::reverse_vector:
    case Builtin::step_vector:
    case Builtin::extract_vector:
    case Builtin::insert_vector:
    case Builtin::interleave:
    case Builtin::deinterleave:
    case Builtin::compress_vector:
    case Builtin::splice:
    case Builtin::lane_mask:
    case Builtin::first_set_lane:
    case Builtin::partial_sum: return vector_intrinsic(callee, call);
    case Builtin::end_lanes:
    case Builtin::cluster_barrier:
    case Builtin::cluster_field:
    case Builtin::cluster_id:
    case Builtin::cooperative_load:
    case Builtin::cooperative_store: return wave_intrinsic(callee, call);
    case Builtin::memory_copy:
    case Builtin::memory_move:
    case Builtin::memory_set:
    case Builtin::memory_pattern:
    case Builtin::load_relative:
    case Builtin::masked_load:
    case Builtin::masked_store: return memory_intrinsic(callee, call);
    case Builtin::buffer_load:
    case Builtin::buffer_store:
    case Builtin::buffer_atomic: return buffer_intrinsic(callee, call);
    case Builtin::image: return image_intrinsic(callee, call);
    case Builtin::status_load: return load_with_status(callee, call);
    case Builtin::buffer_to_lds:
    case Builtin::pointer_to_lds:
    case Builtin::async_to_lds:
    case Builtin::cluster_to_lds:
    case Builtin::async_from_lds: transfer(callee, call); return {};
    case Builtin::function:
    case Builtin::kept: break;
  }
  COMBER_UNREACHABLE("not a builtin");
}

Parts Lowering::lower_call(const Node& call) {
  const Ref target = operand(call, call.operand_count - 1);
  if (node(target).opcode == Opcode::inline_asm) return inline_assembly(call, source_.assembly[node(target).aux]);
  uint32_t callee = plan_.named_global(target);
  if (callee != ModulePlan::no_global && source_.globals[callee].kind != source::Global::Kind::function) {
    callee = ModulePlan::no_global;
  }
  if (const std::optional<Callee> intrinsic = approximate_library_call(plan_, callee, call))
    return lower_builtin(*intrinsic, call);
  const bool is_plain = callee == ModulePlan::no_global || plan_.globals[callee].callee.kind == Builtin::function;
  const auto first_new = static_cast<Value>(function_.insts.size());
  const Parts result = is_plain ? call_function(call, callee) : lower_builtin(plan_.globals[callee].callee, call);
  if (call.literal_count != 0) facts_.describe_result(call, result, first_new);
  return result;
}

}  // namespace comber::import

#include "import/lower/intrinsic.h"

#include "import/lower/arithmetic.h"
#include "import/lower/atomic.h"
#include "import/lower/buffer.h"
#include "import/lower/convention.h"
#include "import/lower/float_arithmetic.h"
#include "import/lower/image.h"
#include "import/lower/memory_intrinsic.h"
#include "import/lower/named_registers.h"
#include "import/lower/pointer.h"
#include "import/lower/printf.h"
#include "import/lower/shader.h"
#include "import/lower/stack.h"
#include "import/lower/variadic.h"
#include "import/lower/vector.h"
#include "import/lower/wave.h"
#include "import/read/readers.h"

namespace comber::import {

using ir::IntPredicate;
using ir::Op;
using ir::Type;
using ir::Value;

Lowered lower_builtin(Context& cx, Floats& floats, Accessor& accessor, Facts& facts, const Callee& callee,
                      const Node& call, Value variable_arguments) {
  const TypeInfo& type = cx.types[call.type];
  const auto whole = [&](Value value) { return cx.integers.from_unsigned(value, type.width); };
  if (type.kind == TypeKind::bfloat && callee.bfloat_overload)
    return kept_intrinsic(cx, accessor, *callee.bfloat_overload, call);
  if (callee.kind == Builtin::kept && callee.intrinsic) return kept_intrinsic(cx, accessor, *callee.intrinsic, call);
  switch (callee.kind) {
    case Builtin::unknown:
      if (is_intrinsic_of_llvm(cx.callee_name(call))) fail("the intrinsic '{}' is not supported", cx.callee_name(call));
      fail("'{}' is not an intrinsic that Comber knows; check its spelling", cx.callee_name(call));
    case Builtin::needs_library: cx.refuse_without_library(call);
    case Builtin::trap:
    case Builtin::absent: cx.b.intrinsic(ir::Intrinsic::trap, Type::none); return cx.filled(call.type, false);
    case Builtin::ignored:
    case Builtin::unreachable: return {};
    case Builtin::first_argument: return cx.parts(call, 0);
    case Builtin::undefined:
    case Builtin::always_false: return cx.filled(call.type, callee.kind == Builtin::always_false);
    case Builtin::always_true: return cx.integers.constant(1, 1);
    case Builtin::object_size: return cx.integers.constant(type.width, cx.immediate(call, 1) != 0 ? 0 : -1);
    case Builtin::assume: facts.assume(cx.packer.boolean(cx.parts(call, 0)[0])); return {};
    case Builtin::declare_scope: accessor.declare_scope(call); return {};
    case Builtin::input: return whole(read_input(cx, static_cast<Input>(callee.detail)));
    case Builtin::implicit_buffer_pointer: return whole(implicit_buffer_pointer(cx, call));
    case Builtin::wave_size: return whole(cx.b.b32(cx.target.wave_size));
    case Builtin::static_lds_size:
      return whole(
          cx.b.b32(cx.info.kind == FunctionKind::callable ? cx.plan.shared_dynamic_lds : cx.info.kernel.lds_bytes));
    case Builtin::read_register: return read_register(cx, call);
    case Builtin::write_register: write_register(cx, call); return {};
    case Builtin::lifetime: mark_lifetime(cx, call, callee.detail != 0); return {};
    case Builtin::stack_save: return whole(cx.b.op(Op::stack_save, Type::b32));
    case Builtin::stack_restore: cx.b.op(Op::stack_restore, Type::none, {cx.dword(call, 0)}); return {};
    case Builtin::printf: return lower_printf(cx, floats, accessor, call);
    case Builtin::printf_record:
      if (call.operand_count != 2 || cx.operand_type(call, 0).kind != TypeKind::integer ||
          type.kind != TypeKind::pointer)
        fail("'{}' takes a size, and returns a pointer", cx.callee_name(call));
      return whole(reserve_printf_record(cx, accessor, cx.dword(call, 0)));
    case Builtin::compare_integer_lanes:
    case Builtin::compare_float_lanes:
      return compare_lanes(cx, floats, call, callee.kind == Builtin::compare_float_lanes);
    case Builtin::set_argument_list:
      set_argument_list(cx, accessor, call, callee.detail != 0, variable_arguments);
      return {};
    case Builtin::get_float_mode:
    case Builtin::get_float_environment:
    case Builtin::set_float_environment: return float_environment(cx, callee.kind, call);
    case Builtin::mask_pointer: return mask_pointer(cx, call);
    case Builtin::cast_non_null: return cast_pointer(cx, call, true);
    case Builtin::is_in_space: {
      const Value top = cx.b.high(cx.packer.bits(cx.parts(call, 0)[0]));
      return cx.packer.one(
          low_bits(cx.b.icmp(IntPredicate::eq, top, cx.b.op(Op::aperture, Type::b32, {}, callee.detail)), 1));
    }
    case Builtin::make_descriptor: return make_descriptor(cx, call);
    case Builtin::pointer_atomic: {
      Place place = accessor.place_of(call, cx.operand(call, 0));
      place.memory.access.align_log2 = static_cast<uint8_t>(std::countr_zero(type.alignment));
      place.memory.access.flags |= AccessFlag::no_fine_grained | AccessFlag::no_remote;
      return atomic(cx, floats, accessor, static_cast<ir::AtomicOp>(callee.detail), call.type, place,
                    cx.parts(call, 1));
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
    case Builtin::dword_operation: return integer_intrinsic(cx, callee, call);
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
    case Builtin::float_to_half: return float_intrinsic(cx, floats, callee, call);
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
    case Builtin::partial_sum: return vector_intrinsic(cx, callee, call);
    case Builtin::end_lanes:
    case Builtin::cluster_barrier:
    case Builtin::cluster_field:
    case Builtin::cluster_id:
    case Builtin::cooperative_load:
    case Builtin::cooperative_store: return wave_intrinsic(cx, accessor, callee, call);
    case Builtin::memory_copy:
    case Builtin::memory_move:
    case Builtin::memory_set:
    case Builtin::memory_pattern:
    case Builtin::load_relative:
    case Builtin::masked_load:
    case Builtin::masked_store: return memory_intrinsic(cx, accessor, callee, call);
    case Builtin::buffer_load:
    case Builtin::buffer_store:
    case Builtin::buffer_atomic: return buffer_intrinsic(cx, floats, accessor, callee, call);
    case Builtin::image: return image_intrinsic(cx, accessor, callee, call);
    case Builtin::status_load: return load_with_status(cx, accessor, callee, call);
    case Builtin::buffer_to_lds:
    case Builtin::pointer_to_lds:
    case Builtin::async_to_lds:
    case Builtin::cluster_to_lds:
    case Builtin::async_from_lds: transfer(cx, accessor, callee, call); return {};
    case Builtin::function:
    case Builtin::kept: break;
  }
  COMBER_UNREACHABLE("not a builtin");
}

}  // namespace comber::import

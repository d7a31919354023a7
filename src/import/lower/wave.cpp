#include "import/lower/wave.h"

#include "import/lower/convention.h"
#include "import/lower/shader.h"
#include "import/lower/structured.h"
#include "isa/features.h"
#include "isa/opcodes.h"

namespace comber::import {

using ir::Flag;
using ir::IntPredicate;
using ir::Op;
using ir::Type;
using ir::Value;

namespace {

void cluster_barrier(ir::Builder& builder, bool has_clusters) {
  constexpr uint32_t workgroup = 0xffff'ffff;
  constexpr uint32_t cluster = 0xffff'fffd;
  const auto call = [&](ir::Intrinsic which, Type type, uint32_t barrier) {
    return builder.intrinsic(which, type, {builder.b32(barrier)});
  };
  // Once a whole workgroup has arrived, one of its waves tells the cluster.
  const Value is_first = call(ir::Intrinsic::s_barrier_signal_isfirst, Type::b1, workgroup);
  call(ir::Intrinsic::s_barrier_wait, Type::none, workgroup);
  if (!has_clusters) return;
  build_if(builder, is_first, [&] { call(ir::Intrinsic::s_barrier_signal, Type::none, cluster); });
  call(ir::Intrinsic::s_barrier_wait, Type::none, cluster);
}

/// From C's `memory_order`. Any but the weakest and the strongest acquires in a load, and releases in a store.
Ordering ordering_of(uint64_t number, bool is_load) {
  constexpr uint64_t sequentially_consistent = 5;
  if (number > sequentially_consistent) fail("{} is no memory order", number);
  if (number == 0) return Ordering::monotonic;
  return number == sequentially_consistent ? Ordering::seq_cst : is_load ? Ordering::acquire : Ordering::release;
}

Parts ballot(Context& cx, Value condition, const Node& call) {
  const unsigned width = cx.types[call.type].width;
  const bool reads_exec_lo = cx.b.constant_bits(condition).has_value();  // How clang spells that builtin.
  // Only a compute grid fills its waves by workgroup.
  const bool has_few_lanes = cx.info.max_group_size <= width && !cx.plan.program().has_shaders;
  if (width < cx.target.wave_size && !reads_exec_lo && !has_few_lanes) {
    fail("'{}' gives {} bits, and a wave on {} has {} lanes", cx.callee_name(call), width, cx.target.processor->name,
         cx.target.wave_size);
  }
  const Value mask = cx.b.intrinsic(ir::Intrinsic::ballot, ir::dwords_type(cx.target.mask_dwords()), {condition});
  return cx.integers.from_unsigned(mask, width);
}

}  // namespace

Parts kept_intrinsic(Context& cx, Accessor& accessor, ir::Intrinsic which, const Node& call) {
  if (which == ir::Intrinsic::ballot) return ballot(cx, intrinsic_argument(cx, cx.operand(call, 0)), call);
  const ir::IntrinsicInfo& row = ir::info(which);
  std::array<Value, 20> args{};
  size_t count = 0;
  bool has_float = cx.types[call.type].is_float();
  for (unsigned i = 0; i + 1 < call.operand_count && count < args.size(); ++i) {
    const TypeInfo& type = cx.operand_type(call, i);
    if (type.parts != 0) args[count++] = intrinsic_argument(cx, cx.operand(call, i));
    has_float = has_float || type.is_float();
  }
  if (count != row.operand_count) fail("'{}' takes {} arguments", cx.callee_name(call), row.operand_count);
  if (row.has(ir::IntrinsicTrait::transposes)) {
    // Lanes exchange what they read, so a lane's own address does not bound what it depends on: there is no `base`.
    const Place place = accessor.place_of(call, cx.operand(call, 0));
    const auto description = static_cast<uint32_t>(cx.function.memory.size());
    ir::Memory& memory = cx.function.memory.emplace_back(place.memory);
    memory.transposition = which;
    memory.access.flags |= AccessFlag::load;
    memory.access.bytes = static_cast<uint16_t>(cx.types[call.type].stored_bytes());
    set_range(memory.access, bounds(cx, place));
    return unpack(cx, call.type, cx.b.op(Op::transposing_load, packed_type(cx, call.type), {args[0]}, description));
  }
  const ModeWrites writes = cx.planned.mode_writes;
  const bool reads_mode =
      has_float && (writes == ModeWrites::all || (writes != ModeWrites::none && row.has(ir::IntrinsicTrait::converts)));
  const Flag flags = call.flags | (reads_mode ? Flag::reads_mode : Flag::none);
  return unpack(cx, call.type, cx.b.intrinsic(which, packed_type(cx, call.type), std::span(args).first(count), flags));
}

Parts compare_lanes(Context& cx, Floats& floats, const Node& call, bool is_float) {
  using P = IntPredicate;
  constexpr std::array predicates{P::eq, P::ne, P::ugt, P::uge, P::ult, P::ule, P::sgt, P::sge, P::slt, P::sle};
  constexpr uint64_t first_integer_predicate = 32;
  const uint64_t number = cx.immediate(call, 2) - (is_float ? 0 : first_integer_predicate);
  if (number >= (is_float ? 16 : predicates.size())) return cx.filled(call.type, false);
  const TypeInfo& type = cx.operand_type(call, 0);
  const Parts a = cx.parts(call, 0);
  const Parts b = cx.parts(call, 1);
  if (!is_float) return ballot(cx, cx.integers.compare(predicates[number], a, b), call);
  const Value x = floats.real(a[0], type);
  return ballot(
      cx, cx.b.fcmp(static_cast<ir::FloatPredicate>(number), x, floats.real(b[0], type), floats.flags_of(call)), call);
}

Parts wave_intrinsic(Context& cx, Accessor& accessor, const Callee& callee, const Node& call) {
  switch (callee.kind) {
    case Builtin::end_lanes: {
      if (cx.info.kind == FunctionKind::callable)
        fail("'{}' is only supported in a kernel or a shader", cx.callee_name(call));
      const Value stays = cx.b.freeze(intrinsic_argument(cx, cx.operand(call, 0)));
      const bool is_shader = cx.info.kind == FunctionKind::shader;
      if (is_shader && callee.detail != 0) {
        cx.b.intrinsic(ir::Intrinsic::wqm_demote, Type::none, {stays});
        return {};
      }
      const Values results =
          cx.info.shader.returns ? shader_results(cx, cx.filled(cx.types[cx.global.type].element, false)) : Values();
      const ir::BlockId end = cx.b.new_block();
      const ir::BlockId rest = cx.b.new_block();
      cx.b.branch(stays, rest, end);
      cx.b.set_block(end);
      if (is_shader) cx.b.intrinsic(ir::Intrinsic::wqm_demote, Type::none, {cx.b.b1(false)});
      cx.b.ret(results);
      cx.b.set_block(rest);
      return {};
    }
    case Builtin::cluster_id:
    case Builtin::cluster_field:
      if (callee.intrinsic && cx.target.has(isa::Feature::clusters))
        return kept_intrinsic(cx, accessor, *callee.intrinsic, call);
      // Each workgroup is a cluster of its own.
      return cx.integers.from_unsigned(
          callee.kind == Builtin::cluster_id ? read_input(cx, static_cast<Input>(callee.detail)) : cx.b.b32(0), 32);
    case Builtin::cluster_barrier:
      cx.require(isa::Opcode::s_barrier_signal, call, "");
      cluster_barrier(cx.b, cx.target.has(isa::Feature::clusters));
      return {};
    default: {
      const bool is_load = callee.kind == Builtin::cooperative_load;
      Node described = call;
      described.ordering = ordering_of(cx.immediate(call, is_load ? 1 : 2), is_load);
      const std::string_view scope = cx.metadata_text(cx.operand(call, is_load ? 2 : 3));
      if (!source::set_scope(described, scope)) fail("'{}' is no scope of AMD GPUs", scope);
      described.align_log2 = static_cast<uint8_t>(std::countr_zero(callee.detail));
      const Place place = accessor.place_of(described, cx.operand(call, 0));
      if (is_load) return accessor.load(call.type, place);
      accessor.store(cx.operand_node(call, 1).type, cx.parts(call, 1), place);
      return {};
    }
  }
}

}  // namespace comber::import

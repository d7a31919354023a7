// Intrinsics that become control flow or plain accesses: ending lanes, clusters, and cooperative atomics.
#include "import/lower/lowering.h"
#include "import/lower/structured.h"
#include "isa/features.h"
#include "isa/opcodes.h"

namespace comber::import {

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

}  // namespace

Parts Lowering::wave_intrinsic(const Callee& callee, const Node& call) {
  switch (callee.kind) {
    case Builtin::end_lanes: {
      if (info_.kind == FunctionKind::callable)
        fail("'{}' is only supported in a kernel or a shader", callee_name(call));
      const Value stays = b_.freeze(intrinsic_argument(operand(call, 0)));
      const bool is_shader = info_.kind == FunctionKind::shader;
      if (is_shader && callee.detail != 0) {
        b_.intrinsic(ir::Intrinsic::wqm_demote, Type::none, {stays});
        return {};
      }
      const Values results =
          info_.shader.returns ? shader_results(filled(types_[global_.type].element, false)) : Values();
      const ir::BlockId end = b_.new_block();
      const ir::BlockId rest = b_.new_block();
      b_.branch(stays, rest, end);
      b_.set_block(end);
      if (is_shader) b_.intrinsic(ir::Intrinsic::wqm_demote, Type::none, {b_.b1(false)});
      b_.ret(results);
      b_.set_block(rest);
      may_have_dead_blocks_ = true;
      return {};
    }
    case Builtin::cluster_id:
    case Builtin::cluster_field:
      if (callee.intrinsic && target_.has(isa::Feature::clusters)) return kept_intrinsic(*callee.intrinsic, call);
      // Each workgroup is a cluster of its own.
      return integers_.from_unsigned(
          callee.kind == Builtin::cluster_id ? input(static_cast<Input>(callee.detail)) : b_.b32(0), 32);
    case Builtin::cluster_barrier:
      require(isa::Opcode::s_barrier_signal, call, "");
      cluster_barrier(b_, target_.has(isa::Feature::clusters));
      return {};
    default: {
      const bool is_load = callee.kind == Builtin::cooperative_load;
      Node described = call;
      described.ordering = ordering_of(immediate(call, is_load ? 1 : 2), is_load);
      const std::string_view scope = metadata_text(operand(call, is_load ? 2 : 3));
      if (!source::set_scope(described, scope)) fail("'{}' is no scope of AMD GPUs", scope);
      described.align_log2 = static_cast<uint8_t>(std::countr_zero(callee.detail));
      const Place place = place_of(described, operand(call, 0));
      if (is_load) return load(call.type, place);
      store(node(operand(call, 1)).type, parts(call, 1), place);
      return {};
    }
  }
}

}  // namespace comber::import

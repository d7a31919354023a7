#include "import/lower/function.h"

#include "import/lower/atomic.h"
#include "import/lower/boundary.h"
#include "import/lower/call.h"
#include "import/lower/debug_records.h"
#include "import/lower/expression.h"
#include "import/lower/float_arithmetic.h"
#include "import/lower/inline_assembly.h"
#include "import/lower/intrinsic.h"
#include "import/lower/load_store.h"
#include "import/lower/phis.h"
#include "import/lower/stack.h"
#include "import/plan/library_calls.h"

namespace comber::import {

using ir::Op;
using ir::Value;
using source::Opcode;

namespace {

/// Walks a function's blocks, and hands each instruction to the module that lowers it.
class Walk {
 public:
  Walk(Context& cx, Coverage coverage) : cx_(cx), flow_(cx, coverage) {}

  std::optional<std::vector<uint32_t>> run();

 private:
  void lower_block();
  void lower_instruction(Ref ref);
  Lowered lower(const Node& inst);
  Lowered lower_call(const Node& call);
  void lower_terminator(const Node& inst);

  Context& cx_;
  ControlFlow flow_;
  Phis phis_{cx_};
  Floats floats_{cx_};
  Accessor accessor_{cx_};
  Facts facts_{cx_.source, cx_.b};
  Boundary boundary_{cx_, accessor_, facts_};
  uint32_t block_ = 0;  ///< The source block being lowered.
  std::vector<uint32_t> callees_;
};

std::optional<std::vector<uint32_t>> Walk::run() {
  boundary_.receive();
  for (const uint32_t block : cx_.order) {
    block_ = block;
    lower_block();
  }
  phis_.finish(flow_);
  flow_.finish();
  if (flow_.skipped_wrongly()) return std::nullopt;
  return std::move(callees_);
}

void Walk::lower_block() {
  const bool is_reached = flow_.enter(block_);
  Ref ref = cx_.global.block_starts[block_];
  const Ref end = cx_.global.block_starts[block_ + 1];
  cx_.function.blocks[cx_.b.block()].insts.reserve(end - ref + 4);
  if (!is_reached) {
    for (; cx_.global.nodes[ref].opcode == Opcode::phi; ++ref) lower_instruction(ref);
    for (; ref + 1 < end; ++ref) cx_.define(ref, cx_.filled(cx_.global.nodes[ref].type, false));
  }
  for (; ref < end; ++ref) lower_instruction(ref);
  flow_.leave(block_);
}

void Walk::lower_instruction(Ref ref) {
  const Node& inst = cx_.global.nodes[ref];
  cx_.b.set_location(inst.location < cx_.plan.locations.size() ? cx_.plan.locations[inst.location] : 0);
  const Lowered result = inst.opcode == Opcode::phi        ? phis_.lower_phi(ref)
                         : floats_.needs_bfloat_mode(inst) ? floats_.in_bfloat_mode([&] { return lower(inst); })
                                                           : lower(inst);
  if (result.parts().size() != cx_.types[inst.type].parts)
    fail("the result of '{}' has the wrong type", cx_.callee_name(inst));
  cx_.define(ref, result);
}

Lowered Walk::lower(const Node& inst) {
  switch (inst.opcode) {
    case Opcode::fadd: return float_operation(cx_, floats_, Op::fadd, inst);
    case Opcode::fsub: return float_operation(cx_, floats_, Op::fsub, inst);
    case Opcode::fmul: return float_operation(cx_, floats_, Op::fmul, inst);
    case Opcode::fdiv: return float_operation(cx_, floats_, Op::fdiv, inst);
    case Opcode::frem: return float_operation(cx_, floats_, Op::frem, inst);
    case Opcode::fneg: return float_operation(cx_, floats_, Op::fneg, inst);
    case Opcode::fptrunc:
    case Opcode::fpext:
    case Opcode::fptoui:
    case Opcode::fptosi:
    case Opcode::uitofp:
    case Opcode::sitofp: return float_cast(cx_, floats_, inst.opcode, inst);
    case Opcode::fcmp: return compare_floats(cx_, floats_, static_cast<ir::FloatPredicate>(inst.detail), inst);
    case Opcode::extract_element:
      if (const std::optional<Parts> loaded = load_one_element(cx_, accessor_, inst, block_)) return *loaded;
      return lower_expression(cx_, inst);
    case Opcode::alloca: return lower_alloca(cx_, inst, block_ == 0);
    case Opcode::load: return lower_load(cx_, accessor_, facts_, inst);
    case Opcode::store: lower_store(cx_, accessor_, inst); return {};
    case Opcode::atomic_rmw: return read_modify_write(cx_, floats_, accessor_, inst);
    case Opcode::cmpxchg: return compare_exchange(cx_, floats_, accessor_, inst);
    case Opcode::fence: lower_fence(cx_, inst); return {};
    case Opcode::call: return lower_call(inst);
    case Opcode::br:
    case Opcode::switch_on:
    case Opcode::ret:
    case Opcode::unreachable: lower_terminator(inst); return {};
    default: return lower_expression(cx_, inst);
  }
}

Lowered Walk::lower_call(const Node& call) {
  const Ref target = cx_.operand(call, call.operand_count - 1);
  if (cx_.node(target).opcode == Opcode::inline_asm)
    return inline_assembly(cx_, call, cx_.source.assembly[cx_.node(target).aux]);
  uint32_t callee = cx_.plan.named_global(target);
  if (callee != ModulePlan::no_global && cx_.source.globals[callee].kind != source::Global::Kind::function)
    callee = ModulePlan::no_global;
  const auto builtin = [&](const Callee& which) {
    return lower_builtin(cx_, floats_, accessor_, facts_, which, call, boundary_.variable_arguments());
  };
  if (const std::optional<Callee> intrinsic = approximate_library_call(cx_.plan, callee, call))
    return builtin(*intrinsic);
  const bool is_plain = callee == ModulePlan::no_global || cx_.plan.globals[callee].callee.kind == Builtin::function;
  const auto first_new = static_cast<Value>(cx_.function.insts.size());
  const Lowered result =
      is_plain ? call_function(cx_, accessor_, call, callee, callees_) : builtin(cx_.plan.globals[callee].callee);
  if (call.literal_count != 0) facts_.describe_result(call, result.parts(), first_new);
  return result;
}

void Walk::lower_terminator(const Node& inst) {
  phis_.pack_incoming(block_);
  if (inst.opcode == Opcode::ret) {
    boundary_.lower_return(inst);
  } else if (inst.opcode == Opcode::unreachable) {
    cx_.b.unreachable();
  } else {
    flow_.lower_branch(inst);
  }
}

/// Gives IR values the names that the source has for them, if the reader kept those.
void name_values(const Context& cx) {
  for (Ref ref = 0; ref < cx.global.names.size(); ++ref) {
    const Parts value = cx.lowered(ref);
    if (value.empty() || value[0].is_undefined()) continue;
    std::vector<std::string>& names = cx.plan.result.names[cx.function.index];
    names.resize(cx.function.insts.size());
    if (names[value[0].value].empty()) names[value[0].value] = cx.global.names[ref];
  }
}

}  // namespace

std::optional<std::vector<uint32_t>> lower_function(ModulePlan& plan, uint32_t global, Coverage coverage,
                                                    ir::Function& function) {
  Context cx(plan, global, function, lower_expression);
  const bool is_callable = cx.info.kind == FunctionKind::callable;
  const source::Attributes& attributes = cx.source.attributes[cx.global.attributes];
  if (is_callable && attributes.always_inline) function.inlining = ir::Inlining::always;
  if (is_callable && attributes.no_inline) function.inlining = ir::Inlining::never;
  std::optional<std::vector<uint32_t>> callees = Walk(cx, coverage).run();
  if (!callees) return callees;
  if (function.slots.empty() && callees->empty() && !is_callable) function.pointer_arguments.clear();
  if (!cx.global.debug_records.empty()) find_variables(cx);
  name_values(cx);
  return callees;
}

}  // namespace comber::import

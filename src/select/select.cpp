#include "select/select.h"

#include "ir/inline_assembly.h"
#include "select/lowering.h"
#include "select/memory.h"

namespace comber::select {
namespace {

using mir::Pseudo;

/// Makes a block's phis with their results; each predecessor fills in its own source.
void declare_phis(Selector& s, ir::BlockId block, const std::vector<bool>& in_agprs) {
  const WorkVector<Operand> sources(s.in.blocks[block].preds.size(), Operand::undef());
  const auto declare = [&](Pseudo kind, Operand result) {
    s.emit({.pseudo = kind}, std::span(&result, 1), sources);
    return result;
  };
  s.begin_block(block);
  for (const Value value : s.in.blocks[block].insts) {
    const ir::Inst& inst = s.in[value];
    if (inst.op != Op::phi) break;
    const Bank bank = !in_agprs.empty() && in_agprs[value] ? Bank::agpr : Bank::vgpr;
    s.has_agpr_values = s.has_agpr_values || bank == Bank::agpr;
    if (inst.type == Type::b1) {
      s.define(value, declare(inst.divergent() ? Pseudo::lane_phi : Pseudo::phi, s.fresh_mask()));
    } else if (s.is_scalar(value)) {
      s.define(value, declare(Pseudo::phi, s.fresh(Bank::sgpr, ir::dwords(inst.type))));
    } else if (inst.type == Type::b64) {
      const Operand low = declare(Pseudo::phi, s.fresh(bank));
      s.define(value, low, declare(Pseudo::phi, s.fresh(bank)));
    } else {
      s.define(value, declare(Pseudo::phi, s.fresh(bank)));
    }
  }
}

void fill_phis(Selector& s, ir::BlockId successor, uint32_t edge) {
  uint32_t next = 0;
  const auto fill = [&](Operand source) { s.out.uses(s.out.blocks[successor].insts[next++])[edge] = source; };
  for (const Value value : s.in.blocks[successor].insts) {
    if (!s.is(value, Op::phi)) break;
    const Value incoming = s.arg(value, edge);
    const Type type = s.in[value].type;
    if (s.is(incoming, Op::undef) && (type == Type::b1 || s.is_scalar(value))) {
      fill(Operand::undef(type == Type::b1 ? s.target.mask_dwords() : ir::dwords(type)));
    } else if (type == Type::b1 || s.is_scalar(value)) {
      fill(s.scalar(s.get(incoming)));
    } else {
      // Lanes leave in different iterations, each with the SGPR's value at that time. So it is copied to a VGPR in the
      // loop.
      const bool leaves_loop =
          s.in[value].divergent() && s.in.blocks[successor].loop_depth < s.in.blocks[s.block()].loop_depth;
      for (unsigned i = 0; i < ir::dwords(type); ++i) {
        Operand part = s.part(incoming, i);
        // A uniform phi needs a real value: an unwritten VGPR differs between lanes.
        if (part.kind == Operand::Kind::undef && !s.in[value].divergent()) part = number(0);
        if (leaves_loop && part.is_value() && !s.is_vector(part)) part = s.copy_to(part, Bank::vgpr);
        fill(s.out.banks[s.out.defs(s.out.blocks[successor].insts[next])[0].id] == Bank::agpr ? s.agpr_behind(part)
                                                                                              : part);
      }
    }
  }
}

void select_terminator(Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  if (inst.op == Op::jump) {
    s.emit({.pseudo = Pseudo::jump}, {}, {});
  } else if (inst.op != Op::branch) {
    select_return(s, value);
  } else if (const Value condition = s.arg(value, 0); !inst.divergent() && s.is_scalar(condition)) {
    set_scc(s, condition);
    s.emit({.pseudo = Pseudo::branch_scc}, {}, {});
  } else {
    s.emit({.pseudo = inst.divergent() ? Pseudo::branch_lanes : Pseudo::branch_mask}, {}, {s.sgpr(condition)});
  }
}

/// For each block and each of its two successors, its position among that successor's predecessors.
std::vector<uint32_t> number_edges(const ir::Function& function) {
  std::vector<uint32_t> edges(2 * function.blocks.size());
  for (ir::BlockId block = 0; block < function.blocks.size(); ++block) {
    const auto& preds = function.blocks[block].preds;
    for (uint32_t i = 0; i < preds.size(); ++i)
      edges[2 * preds[i] + (function.blocks[preds[i]].succs[0] == block ? 0 : 1)] = i;
  }
  return edges;
}

void copy_graph(const ir::Function& function, mir::Function& result) {
  result.blocks.reserve(function.blocks.size());
  for (const ir::Block& block : function.blocks) {
    result.blocks.push_back({.preds = block.preds,
                             .succs = block.succs,
                             .loop_depth = block.loop_depth,
                             .loop_latch = block.loop_latch,
                             .divergent_loop = block.divergent_loop,
                             .partial = block.partial});
    result.blocks.back().insts.reserve(block.insts.size() + block.insts.size() / 4 + 4);
  }
}

}  // namespace

void select_instruction(Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  switch (inst.op) {
    case Op::parameter:
    case Op::kernel_argument:
    case Op::input:
    case Op::phi: return;
    case Op::freeze:
    case Op::arithmetic_fence:
    case Op::concat:
    case Op::extract:
    case Op::pack16:
    case Op::trunc16:
    case Op::zext:
    case Op::sext: return select_repacking(s, value);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return inst.type == Type::b1 ? select_mask_logic(s, value) : select_logic(s, value);
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::shl:
    case Op::lshr:
    case Op::ashr:
    case Op::smin:
    case Op::smax:
    case Op::umin:
    case Op::umax:
    case Op::umul_high:
    case Op::smul_high:
    case Op::uadd_sat:
    case Op::usub_sat:
    case Op::sadd_sat:
    case Op::ssub_sat:
    case Op::iabs:
    case Op::fshr:
    case Op::ubfe:
    case Op::sbfe:
    case Op::perm:
    case Op::bit_reverse:
    case Op::popcount:
    case Op::leading_zeros:
    case Op::trailing_zeros:
      return s.in[s.arg(value, 0)].type == Type::b64 ? select_wide_integer(s, value) : select_integer(s, value);
    case Op::icmp:
    case Op::fcmp:
    case Op::fclass: return select_comparison(s, value);
    case Op::select: return select_choice(s, value);
    case Op::fconvert:
    case Op::sitofp:
    case Op::uitofp:
    case Op::fptosi:
    case Op::fptoui:
    case Op::to_bfloat: return select_conversion(s, value);
    case Op::pk_fadd:
    case Op::pk_fmul:
    case Op::pk_fma:
    case Op::pk_fmin:
    case Op::pk_fmax:
    case Op::pk_fneg:
    case Op::pk_add:
    case Op::pk_sub:
    case Op::pk_mul:
    case Op::pk_shl:
    case Op::pk_lshr:
    case Op::pk_ashr:
    case Op::pk_smin:
    case Op::pk_smax:
    case Op::pk_uadd_sat:
    case Op::pk_usub_sat:
    case Op::pk_sadd_sat:
    case Op::pk_ssub_sat:
    case Op::pk_umin:
    case Op::pk_umax: return select_packed(s, value);
    case Op::load: return select_load(s, value);
    case Op::store: return select_store(s, value);
    case Op::atomic: return select_atomic(s, value);
    case Op::image_read:
    case Op::image_write: return select_image(s, value);
    case Op::to_lds:
    case Op::from_lds: return select_transfer(s, value);
    case Op::fence: s.emit({.pseudo = Pseudo::fence}, {}, {}); return s.attach(s.in.memory[inst.aux].access);
    case Op::frame_address:
    case Op::symbol_address:
    case Op::aperture: return select_object_address(s, value);
    case Op::stack_allocate:
    case Op::stack_save:
    case Op::stack_restore: return select_dynamic_stack(s, value);
    case Op::call:
    case Op::call_indirect: return select_call(s, value);
    case Op::transposing_load:
    case Op::intrinsic: return select_intrinsic(s, value);
    case Op::inline_asm: return select_inline_assembly(s, value);
    default: return select_float(s, value);
  }
}

mir::Function select_instructions(const ir::Function& function, const ir::PassContext& context) {
  mir::Function result{.target = context.target, .program = &context.program, .index = function.index};
  copy_graph(function, result);
  Selector s(function, context, result);
  pair_lds_accesses(s);
  pair_half_loads(s);
  const std::vector<uint32_t> edges = number_edges(function);
  const std::vector<bool> in_agprs = s.target.has(Feature::agprs) ? ir::find_agpr_phis(function) : std::vector<bool>();
  for (ir::BlockId block = 1; block < function.blocks.size(); ++block) declare_phis(s, block, in_agprs);
  for (ir::BlockId block = 0; block < function.blocks.size(); ++block) {
    const ir::Block& source = function.blocks[block];
    s.begin_block(block);
    if (block == 0) {
      select_entry(s);
      open_dynamic_stack(s);
    }
    for (s.position = 0; s.position + 1 < source.insts.size(); ++s.position) {
      s.begin_instruction(source.insts[s.position]);
      select_instruction(s, source.insts[s.position]);
    }
    s.begin_instruction(source.insts.back());
    for (unsigned i = 0; i < source.succs.size(); ++i) fill_phis(s, source.succs[i], edges[2 * block + i]);
    select_terminator(s, source.insts.back());
  }
  remove_dead_code(result);
  if (!function.variables.empty()) place_variables(s);
  return result;
}

}  // namespace comber::select

#include "select/emitter.h"

#include "support/short_lists.h"

namespace comber::select {
namespace {

/// From gfx12 on, three temporal hints that an intrinsic can ask for have no spelling that llvm-mc takes.
uint8_t with_legal_hint(const isa::Target& target, const isa::Row& row, uint8_t bits) {
  using namespace isa::cache;
  constexpr uint8_t atomic_non_temporal = 2, atomic_cascade = 4;
  if (!row.has(isa::Effect::atomic)) {
    if (!row.has(isa::Effect::stores) && (bits & hint_mask) == hint_mask)
      fail("the cache policy has the temporal hint 7, which is reserved for loads on {}", target.processor->name);
    return bits;
  }
  if ((bits & atomic_return) == 0) return bits;
  // An atomic that returns never cascades (RDNA4 manual, "TH Policies for RMW Atomic Ops"). At system scope, llvm-mc
  // takes its non-temporal hint for a load's BYPASS; a hint may be dropped.
  return bits & ~atomic_cascade & ~((bits & scope_mask) == scope_mask ? atomic_non_temporal : 0);
}

}  // namespace

Emitter::Emitter(const ir::Function& source, const ir::PassContext& context, mir::Function& result)
    : Matcher(source, context), out(result) {
  const size_t size = source.insts.size();
  origins_.reserve(2 * size);
  out.banks.reserve(2 * size);
  out.operands.reserve(5 * size);
  out.accesses.reserve(source.memory.size());
}

void Emitter::begin_block(ir::BlockId block) {
  set_block(block);
  scc_holds = ir::no_value;
  location_ = 0;
}

void Emitter::begin_instruction(Value value) {
  location_ = in[value].location;
  flags_ = in[value].has(ir::Flag::may_raise) ? mir::InstFlag::may_raise : mir::InstFlag::none;
  ++time_;
}

Operand Emitter::fresh(Bank bank, unsigned count) {
  for (unsigned i = 0; i < count; ++i) append(origins_, {.position = static_cast<uint8_t>(i), .block = block()});
  return out.new_value(bank, count);
}

const Origin* Emitter::origin_if(const Operand& operand, Origin::Kind kind) const {
  if (!operand.is_value() || operand.count != 1) return nullptr;
  const Origin& made = origins_[operand.id];
  return made.kind == kind && made.block == block() ? &made : nullptr;
}

mir::Inst& Emitter::emit(mir::Inst inst, std::span<const Operand> results, std::span<const Operand> sources) {
  inst.location = location_;
  if (inst.pseudo == mir::Pseudo::none) {
    const isa::Row& row = isa::row(inst.opcode);
    if (!supports(inst.opcode)) fail("{} has no instruction {}", target.processor->name, isa::name(inst.opcode));
    if (row.has(isa::Effect::writes_scc)) scc_holds = ir::no_value;
    if (row.has(isa::Effect::may_raise)) inst.flags |= flags_;
    if (inst.modifiers.cache != 0 && target.has(isa::Feature::policy_scopes))
      inst.modifiers.cache = with_legal_hint(target, row, inst.modifiers.cache);
  } else if (inst.pseudo != mir::Pseudo::reg_sequence) {
    scc_holds = ir::no_value;
  }
  return append(out.blocks[block()].insts, out.make(inst, results, sources));
}

void Emitter::attach(const MemoryAccess& access) {
  mir::Inst& inst = last();
  if (inst.access_count++ == 0) inst.first_access = static_cast<uint32_t>(out.accesses.size());
  out.accesses.push_back(access);
}

Operand Emitter::begin_whole_wave() {
  const Operand active = fresh_mask();
  emit({.pseudo = mir::Pseudo::whole_wave_begin}, {active}, {});
  in_whole_wave_ = true;
  return active;
}

void Emitter::end_whole_wave(Operand active) {
  emit({.pseudo = mir::Pseudo::whole_wave_end}, {}, {active});
  in_whole_wave_ = false;
}

}  // namespace comber::select

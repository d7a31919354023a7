#include "select/emitter.h"

#include "support/short_lists.h"

namespace comber::select {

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
  } else if (inst.pseudo != mir::Pseudo::gather) {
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

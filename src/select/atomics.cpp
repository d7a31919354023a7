#include "select/lowering.h"
#include "select/memory.h"

namespace comber::select {
namespace {

using enum Opcode;
using ir::AtomicOp;

struct AtomicOpcodes {
  AtomicOp op;
  unsigned dwords;
  Opcode flat, global, buffer, ds, ds_returning;
};

#define VECTOR(name) flat_atomic_##name, global_atomic_##name, buffer_atomic_##name
#define INTEGER(op, name, ds, type)                                      \
  {AtomicOp::op, 1, VECTOR(name), ds##_##type##32, ds##_rtn_##type##32}, \
      {AtomicOp::op, 2, VECTOR(name##_x2), ds##_##type##64, ds##_rtn_##type##64}
constexpr auto atomic_opcodes = std::to_array<AtomicOpcodes>({
    INTEGER(add, add, ds_add, u),
    INTEGER(sub, sub, ds_sub, u),
    INTEGER(smin, smin, ds_min, i),
    INTEGER(smax, smax, ds_max, i),
    INTEGER(umin, umin, ds_min, u),
    INTEGER(umax, umax, ds_max, u),
    INTEGER(inc_wrap, inc, ds_inc, u),
    INTEGER(dec_wrap, dec, ds_dec, u),
    INTEGER(compare_exchange, cmpswap, ds_cmpst, b),
    INTEGER(compare_exchange, cmpswap, ds_cmpstore, b),
    {AtomicOp::bit_and, 1, flat_atomic_and, global_atomic_and, buffer_atomic_and, ds_and_b32, ds_and_rtn_b32},
    {AtomicOp::bit_and, 2, VECTOR(and_x2), ds_and_b64, ds_and_rtn_b64},
    {AtomicOp::bit_or, 1, flat_atomic_or, global_atomic_or, buffer_atomic_or, ds_or_b32, ds_or_rtn_b32},
    {AtomicOp::bit_or, 2, VECTOR(or_x2), ds_or_b64, ds_or_rtn_b64},
    {AtomicOp::bit_xor, 1, flat_atomic_xor, global_atomic_xor, buffer_atomic_xor, ds_xor_b32, ds_xor_rtn_b32},
    {AtomicOp::bit_xor, 2, VECTOR(xor_x2), ds_xor_b64, ds_xor_rtn_b64},
    {AtomicOp::exchange, 1, VECTOR(swap), invalid, ds_wrxchg_rtn_b32},
    {AtomicOp::exchange, 2, VECTOR(swap_x2), invalid, ds_wrxchg_rtn_b64},
    {AtomicOp::usub_cond, 1, VECTOR(cond_sub_u32), ds_cond_sub_u32, ds_cond_sub_rtn_u32},
    {AtomicOp::usub_sat, 1, VECTOR(csub), ds_sub_clamp_u32, ds_sub_clamp_rtn_u32},
    {AtomicOp::fadd, 1, VECTOR(add_f32), ds_add_f32, ds_add_rtn_f32},
    {AtomicOp::fadd, 2, VECTOR(add_f64), ds_add_f64, ds_add_rtn_f64},
    {AtomicOp::fmin, 1, VECTOR(fmin), ds_min_f32, ds_min_rtn_f32},
    {AtomicOp::fmin, 2, VECTOR(min_f64), ds_min_f64, ds_min_rtn_f64},
    {AtomicOp::fmax, 1, VECTOR(fmax), ds_max_f32, ds_max_rtn_f32},
    {AtomicOp::fmax, 2, VECTOR(max_f64), ds_max_f64, ds_max_rtn_f64},
    {AtomicOp::pk_fadd_f16, 1, VECTOR(pk_add_f16), ds_pk_add_f16, ds_pk_add_rtn_f16},
    {AtomicOp::pk_fadd_bf16, 1, VECTOR(pk_add_bf16), ds_pk_add_bf16, ds_pk_add_rtn_bf16},
});
#undef INTEGER
#undef VECTOR

Opcode atomic_opcode(const Selector& s, const ir::Memory& memory, bool returns) {
  for (const AtomicOpcodes& row : atomic_opcodes) {
    if (row.op != memory.atomic || 4 * row.dwords != memory.access.bytes) continue;
    const Opcode ds = returns || row.ds == invalid ? row.ds_returning : row.ds;
    const Opcode opcode = std::array{row.flat, row.global, invalid, row.buffer,
                                     ds}[static_cast<unsigned>(family_of(s.target, memory.access.space))];
    if (opcode != invalid && s.supports(opcode)) return opcode;
  }
  fail("{} has no instruction for this atomic operation on {} bytes", s.target.processor->name, memory.access.bytes);
}

/// The new value, then the expected one: one run, except for DS instructions.
void append_data(Selector& s, Value value, Opcode opcode, Address& address) {
  const ir::Memory& memory = s.in.memory[s.in[value].aux];
  const Value data = s.arg(value, memory.address_args());
  if (memory.atomic != AtomicOp::compare_exchange) return address.append(s.vgpr(data));
  const Value expected = s.arg(value, memory.address_args() + 1);
  if (isa::row(opcode).format == isa::Format::ds) {
    const bool expected_first = s.supports(ds_cmpst_b32);
    address.append(s.vgpr(expected_first ? expected : data));
    address.append(s.vgpr(expected_first ? data : expected));
  } else if (memory.access.bytes == 4) {
    address.append(s.run({s.part(data), s.part(expected)}, Bank::vgpr));
  } else {
    address.append(s.run({s.part(data, 0), s.part(data, 1), s.part(expected, 0), s.part(expected, 1)}, Bank::vgpr));
  }
}

}  // namespace

void select_atomic(Selector& s, Value value) {
  const ir::Memory& memory = s.in.memory[s.in[value].aux];
  const bool used = s.facts.use_count(value) != 0;
  const Opcode opcode = atomic_opcode(s, memory, used);
  const isa::Row& row = isa::row(opcode);
  Address address = select_address(s, value);
  append_data(s, value, opcode, address);
  const bool is_ds = row.format == isa::Format::ds;
  const bool returns =
      row.def_count != 0 &&
      (used || is_ds || !has_any(isa::accepts(s.target, opcode, isa::Form::native, 0), isa::Accepts::absent));
  if (!is_ds)
    address.modifiers.cache =
        (address.modifiers.cache & ~isa::cache::atomic_return) | (returns ? isa::cache::atomic_return : 0);
  const Operand result = returns ? s.fresh(Bank::vgpr, memory.access.bytes / 4) : Operand{};
  s.emit({.opcode = opcode, .modifiers = address.modifiers}, std::span(&result, row.def_count), address.sources());
  s.attach(memory.access);
  if (returns) s.define(value, result);
}

}  // namespace comber::select

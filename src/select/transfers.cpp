// Transfers between global memory and LDS.
#include "select/lowering.h"
#include "select/memory.h"

namespace comber::select {
namespace {

using enum Opcode;

struct TransferOpcodes {
  unsigned bytes;
  Opcode global, buffer, asynchronous, cluster, from_lds;
};
constexpr auto transfer_opcodes = std::to_array<TransferOpcodes>({
    {1, global_load_lds_ubyte, buffer_load_lds_ubyte, global_load_async_to_lds_b8, cluster_load_async_to_lds_b8,
     global_store_async_from_lds_b8},
    {2, global_load_lds_ushort, buffer_load_lds_ushort},
    {4, global_load_lds_dword, buffer_load_lds_dword, global_load_async_to_lds_b32, cluster_load_async_to_lds_b32,
     global_store_async_from_lds_b32},
    {8, invalid, invalid, global_load_async_to_lds_b64, cluster_load_async_to_lds_b64, global_store_async_from_lds_b64},
    {12, global_load_lds_dwordx3, buffer_load_lds_dwordx3},
    {16, global_load_lds_dwordx4, buffer_load_lds_dwordx4, global_load_async_to_lds_b128,
     cluster_load_async_to_lds_b128, global_store_async_from_lds_b128},
});

Opcode transfer_opcode(const Selector& s, Value value, const ir::Memory& memory) {
  auto column = &TransferOpcodes::global;
  const char* intrinsic = "global.load.lds";
  if (s.is(value, Op::from_lds)) {
    column = &TransferOpcodes::from_lds;
    intrinsic = "global.store.async.from.lds";
  } else if (memory.asynchronous) {
    column = memory.cluster ? &TransferOpcodes::cluster : &TransferOpcodes::asynchronous;
    intrinsic = memory.cluster ? "cluster.load.async.to.lds" : "global.load.async.to.lds";
  } else if (memory.access.space == Space::buffer) {
    column = &TransferOpcodes::buffer;
    intrinsic = "raw.ptr.buffer.load.lds";
  }
  Opcode opcode = invalid;
  for (const TransferOpcodes& row : transfer_opcodes) {
    if (row.bytes == memory.access.bytes) opcode = row.*column;
  }
  if (opcode == invalid || !s.supports(opcode)) {
    refuse_on_this_chip(s, fmt::format("llvm.amdgcn.{} of {} bytes", intrinsic, memory.access.bytes),
                        isa::chips_with(opcode));
  }
  return opcode;
}

}  // namespace

void select_transfer(Selector& s, Value value) {
  const ir::Memory& memory = s.in.memory[s.in[value].aux];
  const Opcode opcode = transfer_opcode(s, value, memory);
  Address address = select_address(s, value);
  // The immediate moves both sides, so the LDS address takes the part of the offset that it does not hold.
  const Operand lds =
      add(s, s.get(s.arg(value, memory.address_args())), number(memory.offset - address.modifiers.immediate));
  if (!memory.asynchronous && !s.is(value, Op::from_lds)) {
    s.set_register(isa::reg::m0, s.scalar(lds));
  } else {
    address.append(s.copy_to(lds, Bank::vgpr));
    if (memory.cluster) s.set_register(isa::reg::m0, s.scalar(s.get(s.arg(value, memory.address_args() + 1))));
  }
  s.emit({.opcode = opcode, .modifiers = address.modifiers}, {}, address.sources());
  s.attach(s.is(value, Op::to_lds) ? memory.access : memory.lds);
  s.attach(s.is(value, Op::to_lds) ? memory.lds : memory.access);
}

}  // namespace comber::select

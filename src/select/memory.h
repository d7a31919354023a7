#pragma once

#include <array>

#include "ir/function.h"
#include "isa/table.h"
#include "mir/function.h"

namespace comber::select {

class Selector;

/// Finds the LDS accesses that can share a ds_read2 or ds_write2. A read moves up to its partner, a write down.
void pair_lds_accesses(Selector& s);
/// Emits the pair that `value` belongs to, if this is the place for it. False if it has no partner.
bool select_lds_pair(Selector& s, ir::Value value);
/// Reads or writes `dwords` at a byte offset as two halves. `data` is null for a read, whose result is returned.
mir::Operand access_lds_halves(Selector& s, ir::Value value, uint32_t offset, unsigned dwords,
                               const mir::Operand* data);

/// Finds the packed pairs whose halves are both loaded. The second load defines the pair.
void pair_half_loads(Selector& s);
bool select_half_load(Selector& s, ir::Value value);

void select_load(Selector& s, ir::Value value);
void select_store(Selector& s, ir::Value value);
void select_atomic(Selector& s, ir::Value value);
void select_transfer(Selector& s, ir::Value value);
void select_image(Selector& s, ir::Value value);

/// The columns of the tables of memory opcodes.
enum class Family : uint8_t { flat, global, scratch, buffer, ds };
Family family_of(const isa::Target& target, Space space);

/// The operands and modifiers that address a vector memory instruction, with room for its data.
struct Address {
  std::array<mir::Operand, 4> operands;
  unsigned count = 0;
  isa::Modifiers modifiers;

  void append(const mir::Operand& operand) { operands[count++] = operand; }
  [[nodiscard]] std::span<const mir::Operand> sources() const { return {operands.data(), count}; }
};

/// The address of a memory instruction plus `extra` bytes. What the immediate cannot hold is added to a register.
Address select_address(Selector& s, ir::Value value, uint32_t extra = 0);

/// Fills in the address of a byte above `start`, which is scalar, and in the unit of the stack pointer.
void address_stack(Selector& s, mir::Operand start, int64_t offset, Address& address);
/// Fills in the address of a byte of the function's frame.
void address_frame(Selector& s, int64_t offset, Address& address);

/// The memory operand of `bytes` at `offset` inside a wider access.
MemoryAccess slice(MemoryAccess access, uint32_t offset, unsigned bytes);

}  // namespace comber::select

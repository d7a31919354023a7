#pragma once

#include "select/selector.h"

// One entry point for each family of operations, and what the families lend each other.
namespace comber::select {

/// Any instruction but a terminator.
void select_instruction(Selector& s, Value value);
void select_entry(Selector& s);
void lay_out_frame(Selector& s);
/// The private address at which the stack pointer or the frame pointer stands. It may be that register itself.
Operand lane_address_in(Selector& s, isa::Reg pointer);
void select_repacking(Selector& s, Value value);
void select_integer(Selector& s, Value value);
void select_logic(Selector& s, Value value);
void select_wide_integer(Selector& s, Value value);
void select_mask_logic(Selector& s, Value value);
void select_comparison(Selector& s, Value value);
void select_choice(Selector& s, Value value);
/// For a b32 select that heads a tree on the bits of a uniform index.
std::optional<Operand> match_indexed_read(Selector& s, Value select);
void select_float(Selector& s, Value value);
void select_conversion(Selector& s, Value value);
void select_packed(Selector& s, Value value);
void select_object_address(Selector& s, Value value);
/// After the entry: makes room for the top of each lane's stack, if that can move.
void open_dynamic_stack(Selector& s);
void select_dynamic_stack(Selector& s, Value value);
/// A callable function's entry, and how many dwords of its parameters are at the start of its frame.
void receive_parameters(Selector& s);
unsigned received_stack_dwords(const Selector& s);
/// New values with the contents of physical registers.
Operand copy_of(Selector& s, Operand registers);
/// `in_cluster` starts absent, and keeps what the three axes share.
Operand workgroup_id_from_ttmp(Selector& s, Input input, Operand& in_cluster);
void select_call(Selector& s, Value value);
void select_return(Selector& s, Value value);
void select_intrinsic(Selector& s, Value value);
void select_inline_assembly(Selector& s, Value value);

/// Makes scc equal to a uniform b1.
void set_scc(Selector& s, Value condition);
/// All lanes or none, as scc says.
Operand mask_from_scc(Selector& s);
/// A b1's mask with the bits of inactive lanes clear.
Operand active_mask(Selector& s, Value condition);

/// bit_and, bit_or or bit_xor of two dwords, on the unit that their banks allow.
Operand bitwise(Selector& s, Op op, Operand a, Operand b);
/// shl, lshr or ashr of a dword, likewise.
Operand shift(Selector& s, Op op, Operand value, Operand amount);
Operand add(Selector& s, Operand a, Operand b);
/// `width` bits from `offset`, extended. Vector readers may then take them through SDWA or op_sel.
Operand bit_field(Selector& s, Operand value, unsigned offset, unsigned width, bool is_signed, bool single_use);
/// A b64 value plus a constant, as a run.
Operand add_constant64(Selector& s, Operand low, Operand high, int64_t addend);

/// One scalar load of 1, 2, 4, 8 or 16 dwords, or 3 where the chip has that. `index` may be absent.
Operand load_scalars(Selector& s, Operand pointer, Operand index, int64_t offset, unsigned dwords,
                     const MemoryAccess& access);

/// The chip's bits for an intrinsic's cache policy, on an access that loads, stores, or as an atomic does both.
uint8_t known_cache_bits(const isa::Target& target, uint32_t policy, AccessFlag access);

/// Fails, saying which chips have `what`.
[[noreturn]] void refuse_on_this_chip(const Selector& s, std::string_view what, isa::ChipSet chips);

/// A floating-point source, with negations and absolute values as modifiers.
Operand float_source(Selector& s, Value value);

/// Whether the instruction that makes a float leaves nothing for `fcanonicalize` to do.
bool is_canonical(const Selector& s, Value value);

/// A conversion to half together with the arithmetic before it, written beside `other_half`; nothing if that cannot be.
std::optional<Operand> compute_into_half(Selector& s, Value conversion, bool high, Operand other_half);

/// Opcodes for half, float and double.
struct ByWidth {
  Opcode f16, f32, f64;
  [[nodiscard]] Opcode operator[](Type type) const { return type == Type::b16 ? f16 : type == Type::b32 ? f32 : f64; }
};

void remove_dead_code(mir::Function& function);
/// Last of all: fills in mir::Function::variables.
void place_variables(Selector& s);

}  // namespace comber::select

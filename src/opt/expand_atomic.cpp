// Which read-modify-writes the chip does itself, and compare-exchange loops for the rest.
#include <array>

#include "ir/known_bits.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "isa/target.h"
#include "opt/expansions.h"
#include "support/error.h"

namespace comber::opt {
namespace {

using ir::AtomicOp;
using ir::Builder;
using ir::IntPredicate;
using isa::Feature;
using isa::Opcode;

bool is_on_floats(AtomicOp op) { return op >= AtomicOp::fadd; }

/// The instructions of an operation that only some chips have. Minimum stands for maximum too.
struct Optional {
  AtomicOp op;
  uint8_t bytes;
  Opcode lds;
  Opcode global;
  Opcode flat;
  Opcode buffer;
};

// clang-format off
constexpr std::array<Optional, 8> optional_atomics{{
    {AtomicOp::fadd, 4, Opcode::ds_add_rtn_f32, Opcode::global_atomic_add_f32, Opcode::flat_atomic_add_f32, Opcode::buffer_atomic_add_f32},
    {AtomicOp::fadd, 8, Opcode::ds_add_rtn_f64, Opcode::global_atomic_add_f64, Opcode::flat_atomic_add_f64, Opcode::buffer_atomic_add_f64},
    {AtomicOp::fmin, 4, Opcode::ds_max_rtn_f32, Opcode::global_atomic_fmin, Opcode::flat_atomic_fmin, Opcode::buffer_atomic_fmin},
    {AtomicOp::fmin, 8, Opcode::ds_max_rtn_f64, Opcode::global_atomic_min_f64, Opcode::flat_atomic_min_f64, Opcode::buffer_atomic_min_f64},
    {AtomicOp::pk_fadd_f16, 4, Opcode::ds_pk_add_rtn_f16, Opcode::global_atomic_pk_add_f16, Opcode::flat_atomic_pk_add_f16, Opcode::buffer_atomic_pk_add_f16},
    {AtomicOp::pk_fadd_bf16, 4, Opcode::ds_pk_add_rtn_bf16, Opcode::global_atomic_pk_add_bf16, Opcode::flat_atomic_pk_add_bf16, Opcode::buffer_atomic_pk_add_bf16},
    {AtomicOp::usub_sat, 4, Opcode::ds_sub_clamp_rtn_u32, Opcode::global_atomic_csub, Opcode::flat_atomic_csub, Opcode::buffer_atomic_csub},
    {AtomicOp::usub_cond, 4, Opcode::ds_cond_sub_rtn_u32, Opcode::global_atomic_cond_sub_u32, Opcode::flat_atomic_cond_sub_u32, Opcode::buffer_atomic_cond_sub_u32},
}};
// clang-format on

bool has_instruction(const isa::Target& target, const ir::Memory& memory) {
  if (memory.atomic <= AtomicOp::dec_wrap) return memory.atomic != AtomicOp::nand;
  const AtomicOp op = memory.atomic == AtomicOp::fmax ? AtomicOp::fmin : memory.atomic;
  for (const Optional& row : optional_atomics) {
    if (row.op != op || row.bytes != memory.access.bytes) continue;
    switch (memory.access.space) {
      case Space::lds:
      case Space::gds: return target.supports(row.lds);
      case Space::flat: return target.supports(row.flat);
      case Space::buffer: return target.supports(row.buffer);
      default: return target.supports(row.global);
    }
  }
  return false;
}

/// PCIe carries only exchanges and integer additions, so other operations need a promise about where the memory is.
/// Chips whose accesses name a scope keep those below `system` on the device.
bool works_on_this_memory(const isa::Target& target, const ir::Memory& memory) {
  const MemoryAccess& access = memory.access;
  if (memory.atomic <= AtomicOp::add || access.has(AccessFlag::no_fine_grained)) return true;
  if (target.has(Feature::scoped_atomics)) {
    return access.scope != Scope::system || access.has(AccessFlag::no_remote);
  }
  return !is_on_floats(memory.atomic) && access.has(AccessFlag::no_remote);
}

/// Of a pair in each b32, or of one in each b16.
Value add_bfloats(Builder& b, const isa::Target& target, Value x, Value y) {
  const auto sum = [&](Value p, Value q) { return round_to_bfloat(b, target, b.binary(Op::fadd, p, q), Flag::none); };
  if (b.type(x) == Type::b16) return sum(b.shl_imm(b.zext(Type::b32, x), 16), b.shl_imm(b.zext(Type::b32, y), 16));
  return b.pack16(sum(b.shl_imm(x, 16), b.shl_imm(y, 16)), sum(b.and_imm(x, 0xffff0000), b.and_imm(y, 0xffff0000)));
}

/// What memory holds after the operation.
Value apply(Builder& b, const isa::Target& target, AtomicOp op, Value old, Value x) {
  switch (op) {
    case AtomicOp::exchange:
    case AtomicOp::compare_exchange: return x;
    case AtomicOp::add: return b.add(old, x);
    case AtomicOp::sub: return b.sub(old, x);
    case AtomicOp::bit_and: return b.bit_and(old, x);
    case AtomicOp::bit_or: return b.bit_or(old, x);
    case AtomicOp::bit_xor: return b.bit_xor(old, x);
    case AtomicOp::nand: return b.bit_not(b.bit_and(old, x));
    case AtomicOp::smin: return b.binary(Op::smin, old, x);
    case AtomicOp::smax: return b.binary(Op::smax, old, x);
    case AtomicOp::umin: return b.binary(Op::umin, old, x);
    case AtomicOp::umax: return b.binary(Op::umax, old, x);
    case AtomicOp::inc_wrap:
      return b.select(b.icmp(IntPredicate::uge, old, x), b.constant(b.type(x), 0), b.add_imm(old, 1));
    case AtomicOp::dec_wrap: return b.binary(Op::umin, b.add_imm(old, ~uint64_t{0}), x);
    case AtomicOp::usub_cond: return b.select(b.icmp(IntPredicate::uge, old, x), b.sub(old, x), old);
    case AtomicOp::usub_sat: return b.sub(b.binary(Op::umax, old, x), x);
    case AtomicOp::fadd: return b.binary(Op::fadd, old, x);
    case AtomicOp::fsub: return b.binary(Op::fsub, old, x);
    case AtomicOp::fmin: return b.binary(Op::fmin, old, x);
    case AtomicOp::fmax: return b.binary(Op::fmax, old, x);
    case AtomicOp::fminimum: return propagating_extreme(b, target, Op::fminimum, old, x, Flag::none);
    case AtomicOp::fmaximum: return propagating_extreme(b, target, Op::fmaximum, old, x, Flag::none);
    case AtomicOp::pk_fadd_f16: return b.binary(Op::pk_fadd, old, x);
    case AtomicOp::pk_fadd_bf16: return add_bfloats(b, target, old, x);
  }
  COMBER_UNREACHABLE("unknown atomic operation");
}

/// One atomic, done on the whole dword or dwords that hold it.
class AtomicExpansion {
 public:
  AtomicExpansion(Builder& builder, const isa::Target& target, Value atomic)
      : b_(builder),
        target_(target),
        type_(builder.type(atomic)),
        memory_(builder.function().memory[builder.function()[atomic].aux]),
        op_(memory_.atomic),
        bits_(memory_.access.bytes * 8U) {
    const std::span<const Value> args = builder.function().args(atomic);
    address_.assign(args.begin(), args.begin() + memory_.address_args());
    operand_ = args[address_.size()];
    expected_ = args.back();
    if (bits_ < 32) widen_access();
  }

  Value run() {
    const Value first = access(Op::load, {});
    if (memory_.access.space == Space::scratch) {
      access(Op::store, {updated(first)});
      return result(first);
    }
    const BlockId loop = b_.new_block();
    const BlockId exit = b_.new_block();
    b_.jump(loop);
    b_.set_block(loop);
    const Value old = b_.phi(b_.type(first));
    const Value seen = access(Op::atomic, {updated(old), old});
    b_.branch(b_.icmp(IntPredicate::ne, seen, old), loop, exit);
    b_.set_phi_args(old, std::array{first, seen});
    b_.set_block(exit);
    return result(seen);
  }

 private:
  void widen_access() {
    Value& address = address_[memory_.access.space == Space::buffer ? 1 : 0];
    address = b_.add_imm(address, static_cast<int64_t>(memory_.offset));
    const Value low = memory_.access.align_log2 >= 2 ? b_.b32(0) : b_.low(address);
    shift_ = b_.shl_imm(b_.and_imm(low, 3), 3);
    address = b_.and_imm(address, ~uint64_t{3});
    memory_.offset = 0;
    memory_.margin = 0;
    memory_.access.bytes = 4;
    memory_.access.align_log2 = 2;
    // The dword may hold parts of other objects.
    memory_.access.object = 0;
    memory_.access.base = 0;
    memory_.access.alias_scopes = memory_.access.noalias_scopes = 0;
    memory_.access.flags &= ~AccessFlag::known_range;
  }

  Value access(Op op, std::initializer_list<Value> data) {
    ir::Memory description = memory_;
    description.atomic = AtomicOp::compare_exchange;
    if (op != Op::atomic) {
      description.atomic = AtomicOp::exchange;
      // Outside scratch, the first guess races with other lanes' atomics.
      description.access.ordering = memory_.access.space == Space::scratch ? Ordering::not_atomic : Ordering::unordered;
      description.access.flags &= ~(op == Op::load ? AccessFlag::store : AccessFlag::load);
    }
    std::vector<Value> args = address_;
    args.insert(args.end(), data);
    return b_.memory(op, op == Op::store ? Type::none : bits_ == 64 ? Type::b64 : Type::b32, args, description);
  }

  /// A narrow operand, as the operation reads it.
  Value narrow(Value x) {
    if (is_on_floats(op_)) return b_.type(x) == Type::b16 ? x : b_.trunc16(x);
    const bool is_signed = op_ == AtomicOp::smin || op_ == AtomicOp::smax;
    return b_.ternary(is_signed ? Op::sbfe : Op::ubfe, b_.zext(Type::b32, x), b_.b32(0), b_.b32(bits_));
  }

  Value changed(Value old, Value operand, Value expected) {
    if (op_ == AtomicOp::compare_exchange) return b_.select(b_.icmp(IntPredicate::eq, old, expected), operand, old);
    return apply(b_, target_, op_, old, operand);
  }

  Value updated(Value word) {
    if (bits_ >= 32) return changed(word, operand_, expected_);
    const Value part = changed(narrow(b_.binary(Op::lshr, word, shift_)), narrow(operand_), narrow(expected_));
    const Value mask = b_.binary(Op::shl, b_.b32(low_mask(bits_)), shift_);
    return b_.bit_or(b_.bit_and(word, b_.bit_not(mask)),
                     b_.bit_and(b_.binary(Op::shl, b_.zext(Type::b32, part), shift_), mask));
  }

  Value result(Value word) {
    if (bits_ >= 32) return word;
    const Value part = b_.ternary(memory_.sign_extend ? Op::sbfe : Op::ubfe, word, shift_, b_.b32(bits_));
    return type_ == Type::b16 ? b_.trunc16(part) : part;
  }

  Builder& b_;
  const isa::Target& target_;
  Type type_;
  ir::Memory memory_;
  AtomicOp op_;
  unsigned bits_;
  std::vector<Value> address_;
  Value operand_ = no_value;
  Value expected_ = no_value;
  Value shift_ = no_value;
};

/// Whether it changes nothing and releases nothing, so that an atomic load does as well.
bool only_reads(const ir::Function& function, Value atomic) {
  const ir::Memory& memory = function.memory[function[atomic].aux];
  const ir::Inst& operand = function[function.args(atomic).back()];
  const MemoryAccess& access = memory.access;
  const bool ignores_zero = memory.atomic == AtomicOp::add || memory.atomic == AtomicOp::sub ||
                            memory.atomic == AtomicOp::bit_or || memory.atomic == AtomicOp::bit_xor;
  return ignores_zero && operand.op == Op::constant && operand.bits() == 0 && access.bytes >= 4 &&
         access.ordering <= Ordering::acquire && access.scope != Scope::system && access.space != Space::buffer &&
         access.space != Space::scratch && !access.has(AccessFlag::is_volatile);
}

}  // namespace

bool is_native_atomic(const ir::Function& function, const ir::PassContext& context, Value atomic, bool result_is_used) {
  const isa::Target& target = context.target;
  const ir::Memory& memory = function.memory[function[atomic].aux];
  const MemoryAccess& access = memory.access;
  if (access.bytes < 4 || access.space == Space::scratch || only_reads(function, atomic) ||
      !has_instruction(target, memory))
    return false;
  if (access.space == Space::lds || access.space == Space::gds) return true;
  if (is_on_floats(memory.atomic) && result_is_used && !target.has(Feature::float_atomics_return)) return false;
  if (access.space == Space::buffer) return true;
  if (target.has(Feature::atomic_fadd_flushes) && memory.atomic == AtomicOp::fadd && access.bytes == 4 &&
      !access.has(AccessFlag::ignore_denormal_mode) &&
      context.program.functions[function.index].mode.denormals_f32 != 0) {
    return false;
  }
  return works_on_this_memory(target, memory);
}

Value expand_atomic(Builder& b, const isa::Target& target, Value atomic) {
  const ir::Function& function = b.function();
  if (!only_reads(function, atomic)) return AtomicExpansion(b, target, atomic).run();
  ir::Memory description = function.memory[function[atomic].aux];
  description.atomic = AtomicOp::exchange;
  description.access.flags &= ~AccessFlag::store;
  return b.memory(Op::load, b.type(atomic), function.args(atomic).first(2), description);
}

}  // namespace comber::opt

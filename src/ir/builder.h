#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "ir/function.h"
#include "ir/intrinsics.h"

namespace comber::ir {

/// An instruction of at most three arguments that is yet to be made.
struct Node {
  Op op = Op::undef;
  Type type = Type::none;
  Flag flags = Flag::none;
  uint32_t aux = 0;
  uint32_t arg_count = 0;
  std::array<Value, 3> args{no_value, no_value, no_value};
};

/// Makes instructions. It folds them, reuses equal ones, puts constants second in commutative operations and
/// comparisons, tracks known bits, and sets Flag::divergent from the arguments. So a returned value may be any value
/// of the right type, and what folding bypassed stays behind for `simplify` to delete.
///
/// Instructions go to the end of the current block, or just before its terminator if it has one. Parameters, inputs
/// and kernel arguments go to the entry block.
class Builder {
 public:
  /// Reads the float mode and the workgroup's size from `info` now, and keeps no reference to it.
  Builder(Function& function, const FunctionInfo& info);

  [[nodiscard]] Function& function() const { return function_; }
  [[nodiscard]] const FloatMode& mode() const { return mode_; }

  // Position.
  BlockId new_block();
  void set_block(BlockId block) { block_ = block; }
  [[nodiscard]] BlockId block() const { return block_; }
  void set_location(uint32_t location) { location_ = location; }
  [[nodiscard]] uint32_t location() const { return location_; }
  /// Flags that every instruction gets from now on, such as `reads_mode` or `may_raise`.
  void set_ambient_flags(Flag flags) { ambient_ = flags; }

  // Constants, which are in no block. Bits beyond the type's width are dropped.
  Value constant(Type type, uint64_t bits);
  Value b1(bool value) { return constant(Type::b1, value ? 1 : 0); }
  Value b32(uint32_t value) { return constant(Type::b32, value); }
  Value b64(uint64_t value) { return constant(Type::b64, value); }
  /// A half, float or double, rounded to nearest.
  Value real(Type type, double value);
  Value undef(Type type);

  /// Any instruction but a constant, phi, memory access or terminator. `args` may point anywhere.
  Value op(Op op, Type type, std::span<const Value> args, uint32_t aux = 0, Flag flags = Flag::none);
  Value op(Op opcode, Type type, std::initializer_list<Value> args = {}, uint32_t aux = 0, Flag flags = Flag::none) {
    return op(opcode, type, std::span(args.begin(), args.size()), aux, flags);
  }
  Value make(Node node);
  // These three give the result the type of `a`.
  Value unary(Op op, Value a, Flag flags = Flag::none) { return make({op, type(a), flags, 0, 1, {a}}); }
  Value binary(Op op, Value a, Value b, Flag flags = Flag::none) { return make({op, type(a), flags, 0, 2, {a, b}}); }
  Value ternary(Op op, Value a, Value b, Value c, Flag flags = Flag::none) {
    return make({op, type(a), flags, 0, 3, {a, b, c}});
  }
  /// A unary operation with another result type: an extension, a conversion or a count of bits.
  Value convert(Op op, Type to, Value a, Flag flags = Flag::none) { return make({op, to, flags, 0, 1, {a}}); }

  Value add(Value a, Value b, Flag flags = Flag::none) { return binary(Op::add, a, b, flags); }
  Value sub(Value a, Value b, Flag flags = Flag::none) { return binary(Op::sub, a, b, flags); }
  Value mul(Value a, Value b, Flag flags = Flag::none) { return binary(Op::mul, a, b, flags); }
  Value bit_and(Value a, Value b) { return binary(Op::bit_and, a, b); }
  Value bit_or(Value a, Value b) { return binary(Op::bit_or, a, b); }
  Value bit_xor(Value a, Value b) { return binary(Op::bit_xor, a, b); }
  Value bit_not(Value a) { return bit_xor(a, constant(type(a), ~uint64_t{0})); }
  Value neg(Value a) { return sub(constant(type(a), 0), a); }
  // With a constant second operand.
  Value add_imm(Value a, uint64_t b, Flag flags = Flag::none) { return add(a, constant(type(a), b), flags); }
  Value and_imm(Value a, uint64_t b) { return bit_and(a, constant(type(a), b)); }
  Value shl_imm(Value a, unsigned amount, Flag flags = Flag::none) { return binary(Op::shl, a, b32(amount), flags); }
  Value lshr_imm(Value a, unsigned amount) { return binary(Op::lshr, a, b32(amount)); }
  Value ashr_imm(Value a, unsigned amount) { return binary(Op::ashr, a, b32(amount)); }
  Value icmp_imm(IntPredicate predicate, Value a, uint64_t b) { return icmp(predicate, a, constant(type(a), b)); }

  Value icmp(IntPredicate predicate, Value a, Value b) {
    return make({Op::icmp, Type::b1, Flag::none, static_cast<uint32_t>(predicate), 2, {a, b}});
  }
  Value fcmp(FloatPredicate predicate, Value a, Value b, Flag flags = Flag::none) {
    return make({Op::fcmp, Type::b1, flags, static_cast<uint32_t>(predicate), 2, {a, b}});
  }
  Value select(Value condition, Value a, Value b, Flag flags = Flag::none) {
    return make({Op::select, type(a), flags, 0, 3, {condition, a, b}});
  }

  Value freeze(Value a) { return function_.known[a].defined ? a : unary(Op::freeze, a); }
  Value zext(Type to, Value a) { return convert(Op::zext, to, a); }
  Value sext(Type to, Value a) { return convert(Op::sext, to, a); }
  Value trunc16(Value a) { return convert(Op::trunc16, Type::b16, a); }
  Value pack16(Value low, Value high) { return make({Op::pack16, Type::b32, Flag::none, 0, 2, {low, high}}); }
  Value extract(Type type, Value from, unsigned first_dword) {
    return make({Op::extract, type, Flag::none, first_dword, 1, {from}});
  }
  Value low(Value a) { return extract(Type::b32, a, 0); }
  Value high(Value a) { return extract(Type::b32, a, 1); }
  Value concat(std::span<const Value> parts);
  Value concat(Value low, Value high) { return concat(std::array{low, high}); }

  Value parameter(unsigned index) { return op(Op::parameter, function_.parameters[index].type, {}, index); }
  Value input(Input input);
  Value intrinsic(Intrinsic which, Type type, std::span<const Value> args, Flag flags = Flag::none) {
    return op(Op::intrinsic, type, args, static_cast<uint32_t>(which), flags);
  }
  Value intrinsic(Intrinsic which, Type type, std::initializer_list<Value> args = {}) {
    return op(Op::intrinsic, type, args, static_cast<uint32_t>(which));
  }

  /// A load, store, atomic, transfer or fence, with its arguments as in Op. It gets its own copy of `description`.
  Value memory(Op op, Type type, std::span<const Value> args, const Memory& description);
  /// Accesses at a plain address, in any space but `buffer`.
  Value load(Type type, Value address, const Memory& description) {
    return memory(Op::load, type, std::array{address, b32(0)}, description);
  }
  Value store(Value address, Value value, const Memory& description) {
    return memory(Op::store, Type::none, std::array{address, b32(0), value}, description);
  }

  /// A phi after those that the current block has, with no arguments yet. The caller says whether it is divergent.
  Value phi(Type type, Flag flags = Flag::none);
  /// One argument per predecessor, in order. It may be called again; `args` must not point into the pool.
  void set_phi_args(Value phi, std::span<const Value> args);

  // Terminators. They append to the block's successors and to each target's predecessors, and are never folded.
  Value jump(BlockId target);
  /// Becomes a jump, with one edge, if the targets are equal.
  Value branch(Value condition, BlockId if_true, BlockId if_false);
  Value ret(std::span<const Value> results = {});
  Value unreachable();

  // Queries.
  [[nodiscard]] Type type(Value value) const { return function_[value].type; }
  [[nodiscard]] std::optional<uint64_t> constant_bits(Value value) const {
    const Inst& inst = function_[value];
    return inst.op == Op::constant ? std::optional(inst.bits()) : std::nullopt;
  }
  [[nodiscard]] KnownBits known(Value value) const { return function_.known[value]; }
  /// Adds facts that are true wherever `value` now stands, so it no longer leaves its block. Constants are left alone.
  void assume(Value value, KnownBits facts);
  /// Makes `value` poison unless these facts hold: for all its users, and for those of any equal instruction.
  void claim(Value value, KnownBits facts);

  /// For tests: counts how often each rule fires, by its number.
  void count_rules(std::span<uint32_t> counts) { rule_counts_ = counts; }
  void note_rule(unsigned number) {
    if (!rule_counts_.empty()) ++rule_counts_[number];
  }

  // For passes that stream a block into a new list.
  /// Appends an existing instruction to the current block, or returns what it folds to. Not for phis.
  Value refold(Value value);
  /// Appends an existing instruction unchanged, and offers it for reuse.
  void keep(Value value);
  /// A block's number in a walk of the dominator tree, and the last number among the blocks that may use its values.
  struct Reach {
    uint32_t first = 0;
    uint32_t last = 0;
  };
  /// Lets values be reused across blocks. Without it only those of the current block and the entry are.
  void set_reach(std::vector<Reach> reach) { reach_ = std::move(reach); }
  /// Whether the current block may use a value that has been made.
  [[nodiscard]] bool is_available(Value value) const;

 private:
  struct Slot {
    uint32_t hash = 0;
    Value value = no_value;
  };

  Value intern(const Inst& inst, std::span<const Value> args, Value existing);
  Slot& find(const Inst& inst, std::span<const Value> args);
  void fill(Slot& slot, Value value);
  bool reconcile_flags(Value value, Flag wanted);
  Value place(const Inst& inst, std::span<const Value> args, Value existing);
  void append(Value value, BlockId block);
  void derive_facts(Value value);
  void add_edge(BlockId target);
  [[nodiscard]] Inst blank(Op op, Type type, uint32_t aux = 0, Flag flags = Flag::none) const {
    return {.op = op, .type = type, .flags = flags | ambient_, .aux = aux, .location = location_};
  }

  Function& function_;
  FloatMode mode_;
  std::array<uint32_t, 3> group_size_{};  ///< Upper bounds.
  BlockId block_ = 0;
  uint32_t location_ = 0;
  Flag ambient_ = Flag::none;
  unsigned fold_depth_ = 0;
  WorkVector<Slot> table_;  ///< Open addressing; its size is a power of two.
  uint32_t table_used_ = 0;
  std::vector<Reach> reach_;
  std::array<Value, 65> small_b32_{};  ///< The commonest constants, kept out of the table.
  WorkVector<Value> scratch_args_;
  std::span<uint32_t> rule_counts_;
};

}  // namespace comber::ir

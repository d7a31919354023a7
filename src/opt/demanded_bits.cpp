#include "opt/demanded_bits.h"

#include <bit>

#include "ir/match.h"
#include "opt/float_pairs.h"

namespace comber::opt {
namespace {

uint64_t up_to_highest(uint64_t bits) { return low_mask(std::bit_width(bits)); }

/// The bits of a `size`-bit field that its sign extension's `demanded` bits come from.
uint64_t before_sign_extension(uint64_t demanded, unsigned size) {
  return (demanded & low_mask(size)) | ((demanded & ~low_mask(size)) != 0 ? uint64_t{1} << (size - 1) : 0);
}

class DemandSweep : ir::Matcher {
 public:
  explicit DemandSweep(const ir::Function& function) : Matcher(function), demanded_(function.insts.size()) {}

  std::vector<uint64_t> run() {
    for (BlockId block = 0; block < function_.blocks.size(); ++block) seed_back_edges(block);
    for (auto block = function_.blocks.rbegin(); block != function_.blocks.rend(); ++block) {
      for (auto it = block->insts.rbegin(); it != block->insts.rend(); ++it) {
        uint64_t& own = demanded_[*it];
        own &= all_demanded(type(*it));
        if (is(*it, function_[*it].op) && pass_on(*it, own)) continue;
        for (const Value operand : function_.args(*it)) demanded_[operand] = ~uint64_t{0};
      }
    }
    return std::move(demanded_);
  }

 private:
  void seed_back_edges(BlockId block) {
    const Edges& preds = function_.blocks[block].preds;
    for (unsigned position = 0; position < preds.size(); ++position) {
      if (preds[position] < block) continue;
      for (const Value phi : function_.blocks[block].insts) {
        if (function_[phi].op != Op::phi) break;
        demanded_[arg(phi, position)] = ~uint64_t{0};
      }
    }
  }

  bool want(Value user, std::initializer_list<uint64_t> masks) {
    const Value* operand = function_.args(user).data();
    for (const uint64_t mask : masks) demanded_[*operand++] |= mask;
    return true;
  }

  bool pass_on_shift(Value value, Op op, uint64_t own) {
    const unsigned size = width(value);
    if (!is_constant(arg(value, 1))) return want(value, {op == Op::shl ? up_to_highest(own) : ~uint64_t{0}, size - 1});
    const unsigned count = amount(value);
    if (op == Op::shl) return want(value, {own >> count});
    return want(value, {(op == Op::ashr ? before_sign_extension(own, size - count) : own) << count});
  }

  bool pass_on_field(Value value, Op op, uint64_t own) {
    if (!is_constant(arg(value, 2))) return false;
    const unsigned count = bits(arg(value, 2)) & 31;
    if (op == Op::fshr) return want(value, {own << count >> 32, own << count});
    if (!is_constant(arg(value, 1)) || count == 0 || amount(value) + count > 32) return false;
    return want(value, {(op == Op::sbfe ? before_sign_extension(own, count) : own & low_mask(count)) << amount(value)});
  }

  bool pass_on_extract(Value value, uint64_t own) {
    if (type(arg(value, 0)) <= Type::b64) return want(value, {own << aux(value) * 32});
    return want(value, {low_mask(dwords(type(value))) << aux(value)});
  }

  bool pass_on_store(Value value) {
    const unsigned bytes = function_.memory[aux(value)].access.bytes;
    if (bytes >= 4) return false;
    const std::span<const Value> args = function_.args(value);
    for (const Value operand : args.first(args.size() - 1)) demanded_[operand] = ~uint64_t{0};
    demanded_[args.back()] |= low_mask(bytes * 8);
    return true;
  }

  /// False if the instruction reads all of its arguments.
  bool pass_on(Value value, uint64_t own) {
    switch (const Op op = function_[value].op) {
      case Op::phi:
        for (const Value operand : function_.args(value)) demanded_[operand] |= own;
        return true;
      case Op::select: return want(value, {1, own, own});
      case Op::concat: return type(value) == Type::b64 && want(value, {own, own >> 32});
      case Op::extract: return pass_on_extract(value, own);
      case Op::pack16: return want(value, {own, own >> 16});
      case Op::freeze:
      case Op::trunc16:
      case Op::zext: return want(value, {own});
      case Op::sext: return want(value, {before_sign_extension(own, width(arg(value, 0)))});
      case Op::add:
      case Op::sub:
      case Op::mul: return want(value, {up_to_highest(own), up_to_highest(own)});
      case Op::bit_and: return want(value, {is_imm(value, op) ? own & immediate(value) : own, own});
      case Op::bit_or:
      case Op::bit_xor: return want(value, {own, own});
      case Op::shl:
      case Op::lshr:
      case Op::ashr: return pass_on_shift(value, op, own);
      case Op::fshr:
      case Op::ubfe:
      case Op::sbfe: return pass_on_field(value, op, own);
      case Op::pk_fadd:
      case Op::pk_fmul:
      case Op::pk_fma:
      case Op::pk_fneg: {
        const uint64_t low = low_mask(width(value) / 2);
        const uint64_t halves = ((own & low) != 0 ? low : 0) | ((own & ~low) != 0 ? ~low : 0);
        for (const Value operand : function_.args(value)) demanded_[operand] |= halves;
        return true;
      }
      case Op::store: return pass_on_store(value);
      default: return false;
    }
  }

  std::vector<uint64_t> demanded_;
};

class Narrower : ir::Matcher {
 public:
  Narrower(ir::Builder& builder, Value value, uint64_t demanded)
      : Matcher(builder.function()), b_(builder), value_(value), op_(function_[value].op), demanded_(demanded) {}

  Value run() {
    if (op_ == Op::load) return shorter_load();
    if (kind(op_) == OpKind::real && has_trait(op_, Trait::packed) && is(value_, op_) && type(value_) == Type::b64)
      return one_float();
    const bool reads_bits = op_ == Op::select || kind(op_) == OpKind::repack || kind(op_) == OpKind::integer;
    if (!reads_bits || !is(value_, op_) || type(value_) > Type::b64) return no_value;
    const Value simpler = bypass();
    return simpler == no_value && type(value_) == Type::b64 ? one_half() : simpler;
  }

 private:
  Value bypass() {
    const Value x = arg(value_, 0);
    switch (op_) {
      case Op::concat: return demanded_ >> 32 == 0 && !is(arg(value_, 1), Op::undef) ? b_.zext(Type::b64, x) : no_value;
      case Op::pack16: return demanded_ >> 16 == 0 ? b_.pack16(x, b_.undef(Type::b16)) : no_value;
      case Op::select: return choose_extended();
      case Op::sext: return demanded_ >> width(x) == 0 ? b_.zext(type(value_), x) : no_value;
      case Op::add: return without_zeros(up_to_highest(demanded_));
      case Op::bit_or:
      case Op::bit_xor: return without_zeros(demanded_);
      case Op::bit_and: return (demanded_ & most(x) & ~known(arg(value_, 1)).one) == 0 ? x : no_value;
      case Op::ashr:
        if (!is_imm(value_, op_) || (demanded_ & ~low_mask(width(x) - amount(value_))) != 0) return no_value;
        return b_.lshr_imm(x, amount(value_));
      case Op::ubfe:
      case Op::sbfe: {
        if (!is_imm(value_, op_) || !is_constant(arg(value_, 2))) return no_value;
        const unsigned size = bits(arg(value_, 2)) & 31;
        return demanded_ >> size == 0 && amount(value_) + size <= 32 ? b_.lshr_imm(x, amount(value_)) : no_value;
      }
      default: return no_value;
    }
  }

  /// A choice between two narrow values that are compared may as well take them extended, as a minimum does.
  Value choose_extended() {
    const Value test = arg(value_, 0);
    if (!is(test, Op::icmp) || type(value_) != Type::b32 || type(arg(test, 0)) != Type::b32) return no_value;
    const auto extends = [&](Value wide, Value narrow) {
      if (wide == narrow) return true;
      if (is_imm(wide, Op::bit_and)) return arg(wide, 0) == narrow && (demanded_ & ~immediate(wide)) == 0;
      return is(wide, Op::sbfe) && arg(wide, 0) == narrow && equals(arg(wide, 1), 0) && is_constant(arg(wide, 2)) &&
             demanded_ >> (bits(arg(wide, 2)) & 31) == 0;
    };
    for (unsigned first = 0; first < 2; ++first) {
      const Value a = arg(test, first);
      const Value b = arg(test, 1 - first);
      const bool changes = a != arg(value_, 1) || b != arg(value_, 2);
      if (changes && extends(a, arg(value_, 1)) && extends(b, arg(value_, 2))) return b_.select(test, a, b);
    }
    return no_value;
  }

  [[nodiscard]] Value without_zeros(uint64_t relevant) const {
    if ((most(arg(value_, 1)) & relevant) == 0) return arg(value_, 0);
    return (most(arg(value_, 0)) & relevant) == 0 ? arg(value_, 1) : no_value;
  }

  Value one_half() {
    const bool only_low = demanded_ >> 32 == 0;
    const bool is_bitwise = op_ == Op::select || has_trait(op_, Trait::bitwise);
    if (!only_low && (!is_bitwise || static_cast<uint32_t>(demanded_) != 0)) return no_value;
    const auto half = [&](unsigned position) { return b_.extract(Type::b32, arg(value_, position), only_low ? 0 : 1); };
    Value result = no_value;
    if (op_ == Op::select) {
      const Value if_true = half(1);
      result = b_.select(arg(value_, 0), if_true, half(2));
    } else if (is_bitwise || op_ == Op::add || op_ == Op::sub || op_ == Op::mul) {
      const Value left = half(0);
      result = b_.binary(op_, left, half(1));
    } else if (op_ == Op::shl && (most(arg(value_, 1)) & 32) == 0) {
      result = b_.binary(op_, half(0), arg(value_, 1));
    } else {
      return no_value;
    }
    return only_low ? b_.zext(Type::b64, result) : b_.concat(b_.b32(0), result);
  }

  Value one_float() {
    if (demanded_ >> 32 != 0 && demanded_ << 32 != 0) return no_value;
    const unsigned half = demanded_ >> 32 != 0 ? 1 : 0;
    std::array halves{b_.undef(Type::b32), b_.undef(Type::b32)};
    halves[half] = half_of_pair(b_, value_, half);
    return b_.concat(halves);
  }

  /// Drops the dwords at either end that nothing reads.
  Value shorter_load() {
    ir::Memory memory = function_.memory[aux(value_)];
    const unsigned count = dwords(type(value_));
    if (count < 2 || memory.access.is_atomic() || memory.access.has(AccessFlag::is_volatile) || memory.indexed) {
      return no_value;
    }
    const uint64_t read = count > 2 ? demanded_ : (demanded_ >> 32 != 0 ? 2 : 0) | (demanded_ << 32 != 0 ? 1 : 0);
    // A buffer's offset may be negative on purpose, and must not wrap into range when the immediate is added.
    const bool may_wrap = memory.access.space == Space::buffer &&
                          (most(arg(value_, 1)) + memory.offset + uint64_t{4} * (count - 1)) >> 32 != 0;
    const unsigned first = may_wrap ? 0 : std::countr_zero(read);
    const unsigned end = std::bit_width(read);
    if (read == 0 || end - first == count || (end - first == 3 && memory.access.space == Space::lds)) return no_value;
    memory.offset += static_cast<int32_t>(first * 4);
    memory.access.displacement += static_cast<int32_t>(first * 4);
    memory.access.bytes = static_cast<uint16_t>((end - first) * 4);
    memory.access.align_log2 = std::min<unsigned>(memory.access.align_log2, std::countr_zero(first * 4));
    std::vector<Value> parts(first, b_.undef(Type::b32));
    parts.push_back(b_.memory(Op::load, ir::dwords_type(end - first), function_.args(value_), memory));
    parts.insert(parts.end(), count - end, b_.undef(Type::b32));
    return b_.concat(parts);
  }

  ir::Builder& b_;
  Value value_;
  Op op_;
  uint64_t demanded_;
};

}  // namespace

uint64_t all_demanded(Type type) { return type > Type::b64 ? low_mask(dwords(type)) : ir::type_mask(type); }

std::vector<uint64_t> find_demanded_bits(const ir::Function& function) { return DemandSweep(function).run(); }

Value narrow(ir::Builder& builder, Value value, uint64_t demanded) { return Narrower(builder, value, demanded).run(); }

}  // namespace comber::opt

#include "opt/combine.h"

#include <algorithm>
#include <bit>

#include "ir/match.h"
#include "opt/byte_permutes.h"
#include "opt/float_pairs.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

using Product = std::array<uint32_t, 5>;

class Combiner : ir::Matcher {
 public:
  Combiner(ir::Function& function, const ir::PassContext& context)
      : Matcher(function),
        f_(function),
        rewriter_(function, context),
        b_(rewriter_.builder),
        contract_(context.options.fp_contract),
        uses_(count_uses(function)),
        is_link_(function.insts.size()) {}

  void run() {
    survey();
    std::sort(products_.begin(), products_.end());
    rewriter_.reuse_across_blocks();
    bool changed = false;
    rewriter_.run([&](Value value) {
      const Value result = is(value, f_[value].op) ? rewrite(value) : no_value;
      if (result == no_value) return rewriter_.keep(value);
      changed = true;
      if (result >= uses_.size()) uses_.resize(f_.insts.size() * 2);
      uses_[result] += uses_[value];
      return result;
    });
    if (changed) remove_dead_code(f_);
  }

 private:
  Value rewrite(Value value) {
    switch (f_[value].op) {
      case Op::fadd:
      case Op::fsub: return contract(value);
      case Op::pk_fadd: {
        const Value fused = contract(value);
        const Value split = split_pair(b_, fused != no_value ? fused : value);
        return split != no_value ? split : fused;
      }
      case Op::pk_fmul:
        return value < fusing_users_.size() && fusing_users_[value] >= uses_[value] ? no_value : split_pair(b_, value);
      case Op::pk_fma: return split_pair(b_, value);
      case Op::extract:
        return is(arg(value, 0), Op::concat) ? b_.extract(type(value), arg(value, 0), aux(value)) : no_value;
      case Op::select: return is_link_[value] ? no_value : look_up(value);
      case Op::fneg: return negate_inside(arg(value, 0));
      case Op::pack16: return divergent(value) ? pack(value) : no_value;
      case Op::bit_or: {
        const bool may_permute = type(value) == Type::b32 && divergent(value);
        const Value permute = may_permute ? form_permute(b_, uses_, value) : no_value;
        return permute == no_value ? reassociate(value) : permute;
      }
      case Op::icmp: return compare_with_uniform(value);
      case Op::fmul: return scale_double(value);
      case Op::umul_high: return half_of_product(value);
      case Op::mul: {
        const Value half = half_of_product(value);
        return half != no_value ? half : reassociate(value);
      }
      case Op::add:
      case Op::bit_and:
      case Op::bit_xor: return reassociate(value);
      default: return no_value;
    }
  }

  [[nodiscard]] bool is_sole_use(Value value) const { return value < uses_.size() && uses_[value] == 1; }

  [[nodiscard]] bool may_contract(Value value) const {
    return contract_ == FpContract::fast || (contract_ == FpContract::standard && f_[value].has(Flag::contract));
  }

  /// The product that an argument of `sum` is, or negates; no_value if they may not fuse.
  [[nodiscard]] Value product_in(Value sum, unsigned position) const {
    const bool is_packed = is(sum, Op::pk_fadd);
    Value term = arg(sum, position);
    if (is(term, is_packed ? Op::pk_fneg : Op::fneg)) term = arg(term, 0);
    if (!is(term, is_packed ? Op::pk_fmul : Op::fmul) || !may_contract(sum) || !may_contract(term)) return no_value;
    return f_.blocks[f_[term].block].loop_header == f_.blocks[f_[sum].block].loop_header ? term : no_value;
  }

  void survey() {
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        if (is_case(value) && is_case(arg(value, 2)) && key_of(value) == key_of(arg(value, 2)))
          is_link_[arg(value, 2)] = true;
        if (is(value, Op::mul) || is(value, Op::umul_high)) note_product(value);
        if (!is(value, Op::fadd) && !is(value, Op::fsub) && !is(value, Op::pk_fadd)) continue;
        for (unsigned position = 0; position < 2; ++position) {
          const Value product = product_in(value, position);
          if (product == no_value) continue;
          fusing_users_.resize(uses_.size());
          ++fusing_users_[product];
        }
      }
    }
  }

  /// The block and the factors of a divergent product of two unsigned dwords, then whether it gives the upper half.
  [[nodiscard]] std::optional<Product> product_of(Value value) const {
    if (!divergent(value)) return std::nullopt;
    const auto narrow = [&](Value x) { return type(x) == Type::b64 && is(x, Op::zext) ? arg(x, 0) : x; };
    const Value x = narrow(arg(value, 0));
    const Value y = narrow(arg(value, 1));
    if (type(x) != Type::b32 || !fits_u32(y) || (type(y) != Type::b32 && !is_constant(y))) return std::nullopt;
    if ((most(x) | most(y)) >> 24 == 0) return std::nullopt;
    const bool is_high = type(value) == Type::b64 || is(value, Op::umul_high);
    if (is_constant(y)) return Product{f_[value].block, x, no_value, static_cast<uint32_t>(bits(y)), is_high ? 1U : 0U};
    return Product{f_[value].block, std::min(x, y), std::max(x, y), 0, is_high ? 1U : 0U};
  }

  void note_product(Value value) {
    if (const std::optional<Product> product = product_of(value)) products_.push_back(*product);
  }

  /// One multiplication gives both halves of a product.
  Value half_of_product(Value value) {
    std::optional<Product> other = product_of(value);
    if (!other) return no_value;
    other->back() ^= 1;
    if (!std::binary_search(products_.begin(), products_.end(), *other)) return no_value;
    const auto [block, x, y, number, other_is_high] = *other;
    const Value left = b_.zext(Type::b64, x);
    const Value whole = b_.mul(left, y == no_value ? b_.b64(number) : b_.zext(Type::b64, y));
    return type(value) == Type::b64 ? whole : b_.extract(Type::b32, whole, 1 - other_is_high);
  }

  /// Many small lane values compare with one uniform b64 in 32 bits, once that is clamped.
  Value compare_with_uniform(Value test) {
    const unsigned side = divergent(arg(test, 0)) ? 0 : 1;
    const Value small = arg(test, side);
    const Value bound = arg(test, 1 - side);
    if (type(small) != Type::b64 || !divergent(small) || divergent(bound) || most(small) >= 0xffffffff ||
        static_cast<ir::IntPredicate>(aux(test)) >= ir::IntPredicate::slt || bound >= uses_.size() || uses_[bound] < 3) {
      return no_value;
    }
    ir::Node narrow{Op::icmp, Type::b1, Flag::none, aux(test), 2};
    narrow.args[side] = b_.low(small);
    const Value fits = b_.icmp_imm(ir::IntPredicate::eq, b_.high(bound), 0);
    narrow.args[1 - side] = b_.select(fits, b_.low(bound), b_.b32(0xffffffff));
    return b_.make(narrow);
  }

  /// Choosing between two small exponents is cheaper than choosing between two doubles.
  Value scale_double(Value product) {
    const Value factor = arg(product, 1);
    if (type(product) != Type::b64 || !is(factor, Op::concat) || !equals(arg(factor, 0), 0) || !is_sole_use(factor)) return no_value;
    const Value choice = arg(factor, 1);
    const auto is_power = [&](Value high) { return is_constant(high) && (bits(high) & 0x800fffff) == 0 && (bits(high) >> 20) - 1 < 2046; };
    if (!is(choice, Op::select) || !is_power(arg(choice, 1)) || !is_power(arg(choice, 2))) return no_value;
    if (product < fusing_users_.size() && fusing_users_[product] >= uses_[product]) return no_value;
    const auto exponent = [&](unsigned position) { return b_.b32(static_cast<uint32_t>(bits(arg(choice, position)) >> 20) - 1023); };
    const Value if_true = exponent(1);
    const Value power = b_.select(arg(choice, 0), if_true, exponent(2));
    return b_.binary(Op::ldexp, arg(product, 0), power);
  }

  /// Whether `value` is `key == k ? constant : other`, for a k that could index eight bytes.
  [[nodiscard]] bool is_case(Value value) const {
    if (!is(value, Op::select) || type(value) != Type::b32 || !is_constant(arg(value, 1))) return false;
    const Value test = arg(value, 0);
    return is_imm(test, Op::icmp) && aux(test) == static_cast<uint32_t>(ir::IntPredicate::eq) && immediate(test) < 8 &&
           type(arg(test, 0)) == Type::b32;
  }
  [[nodiscard]] Value key_of(Value select) const { return arg(arg(select, 0), 0); }

  /// A chain of cases for the keys from zero up, whose constants lie in one byte, becomes a permute of a table.
  Value look_up(Value chain) {
    if (!is_case(chain) || !divergent(key_of(chain))) return no_value;
    const Value key = key_of(chain);
    std::array<uint64_t, 8> results{};
    uint64_t all_bits = 0;
    unsigned seen = 0;
    Value rest = chain;
    for (; is_case(rest) && key_of(rest) == key && (rest == chain || is_sole_use(rest)); rest = arg(rest, 2)) {
      const uint64_t index = immediate(arg(rest, 0));
      if ((seen >> index & 1) != 0) break;
      seen |= 1U << index;
      all_bits |= results[index] = bits(arg(rest, 1));
    }
    const unsigned shift = std::countr_zero(all_bits | 1U << 24) / 8 * 8;
    if (seen < 15 || !std::has_single_bit(seen + 1) || all_bits >> shift > 0xff) return no_value;
    uint64_t table = 0;
    for (unsigned index = 0; index < results.size(); ++index) table |= results[index] >> shift << index * 8;
    // The other bytes of the selector pick a zero: the table's first entry, or else the constant one.
    const uint32_t others = results[0] == 0 ? 0 : 0x0c0c0c0c & ~(0xffU << shift);
    const Value moved = b_.shl_imm(key, shift);
    const Value selector = b_.bit_or(moved, b_.b32(others));
    const Value entry =
        b_.op(Op::perm, Type::b32, {b_.b32(table >> 32), b_.b32(static_cast<uint32_t>(table)), selector});
    return b_.select(b_.icmp_imm(ir::IntPredicate::ult, key, std::countr_one(seen)), entry, rest);
  }

  /// A pack takes an upper half as cheaply as a lower one, so `c ? k : x >> 16` may choose before it shifts.
  Value choose_upper_half(Value half) {
    const auto inside = [&](Value x) { return is(x, Op::trunc16) && is_sole_use(x) ? arg(x, 0) : x; };
    const Value choice = inside(half);
    if (!is(choice, Op::select) || !is_sole_use(choice)) return half;
    const unsigned side = is_constant(arg(choice, 1)) ? 2 : 1;
    const Value shift = inside(arg(choice, side));
    const Value other = arg(choice, 3 - side);
    if (!is_constant(other) || !is_imm(shift, Op::lshr) || amount(shift) != 16 || !is_sole_use(shift)) return half;
    ir::Node wide{Op::select, Type::b32, Flag::none, 0, 3, {arg(choice, 0)}};
    wide.args[side] = arg(shift, 0);
    wide.args[3 - side] = b_.b32(static_cast<uint32_t>(bits(other) << 16));
    return b_.trunc16(b_.lshr_imm(b_.make(wide), 16));
  }

  Value pack(Value value) {
    const Value low = choose_upper_half(arg(value, 0));
    const Value high = choose_upper_half(arg(value, 1));
    return low != arg(value, 0) || high != arg(value, 1) ? b_.pack16(low, high) : form_permute(b_, uses_, value);
  }

  Value contract(Value sum) {
    unsigned position = 0;
    Value product = no_value;
    for (unsigned side = 0; side < 2; ++side) {
      const Value candidate = product_in(sum, side);
      if (candidate >= fusing_users_.size() || fusing_users_[candidate] < uses_[candidate]) continue;
      if (product != no_value && uses_[candidate] >= uses_[product]) continue;
      product = candidate;
      position = side;
    }
    if (product == no_value) return no_value;
    const bool is_packed = is(sum, Op::pk_fadd);
    const bool subtracts = is(sum, Op::fsub);
    const bool is_negated = (arg(sum, position) != product) != (subtracts && position == 1);
    std::array factors{arg(product, 0), arg(product, 1)};
    Value& signed_factor = factors[is_constant(factors[1]) && !is_packed ? 1 : 0];
    if (is_negated) signed_factor = b_.unary(is_packed ? Op::pk_fneg : Op::fneg, signed_factor);
    const Value other = arg(sum, 1 - position);
    const Value addend = subtracts && position == 0 ? b_.unary(Op::fneg, other) : other;
    return b_.ternary(is_packed ? Op::pk_fma : Op::fma, factors[0], factors[1], addend, flags(sum) & flags(product));
  }

  /// A source can be negated for nothing, and a result cannot.
  Value negate_inside(Value value) {
    if (!is_sole_use(value) || f_[value].block != b_.block() || aux(value) != 0) return no_value;
    const auto negated = [&](unsigned position) { return b_.unary(Op::fneg, arg(value, position)); };
    const bool feeds_sum = value < fusing_users_.size() && fusing_users_[value] != 0;
    if (is(value, Op::fmul) && !feeds_sum) return b_.binary(Op::fmul, arg(value, 0), negated(1), flags(value));
    if (!f_[value].has(Flag::no_signed_zeros)) return no_value;
    if (is(value, Op::fsub)) return b_.binary(Op::fsub, arg(value, 1), arg(value, 0), flags(value));
    if (!is(value, Op::fma)) return no_value;
    const Value factor = negated(1);
    return b_.ternary(Op::fma, arg(value, 0), factor, negated(2), flags(value));
  }

  /// `(a op u) op v` becomes `a op (u op v)` if that moves work to the scalar unit.
  Value reassociate(Value value) {
    const Op op = f_[value].op;
    if (type(value) != Type::b32 || !divergent(value)) return no_value;
    const unsigned side = divergent(arg(value, 0)) ? 0 : 1;
    const Value inner = arg(value, side);
    const Value outer = arg(value, 1 - side);
    if (divergent(outer) || !is(inner, op) || !is_sole_use(inner) || f_[inner].block != b_.block()) return no_value;
    const unsigned varying = divergent(arg(inner, 0)) ? 0 : 1;
    if (divergent(arg(inner, 1 - varying))) return no_value;
    const Value uniform = b_.binary(op, arg(inner, 1 - varying), outer);
    return b_.binary(op, arg(inner, varying), uniform);
  }

  ir::Function& f_;
  Rewriter rewriter_;
  ir::Builder& b_;
  FpContract contract_;
  std::vector<uint32_t> uses_;
  std::vector<bool> is_link_;  ///< An inner select of a chain of cases.
  std::vector<uint32_t> fusing_users_;
  std::vector<Product> products_;
};

}  // namespace

void combine(ir::Function& function, const ir::PassContext& context) { Combiner(function, context).run(); }

}  // namespace comber::opt

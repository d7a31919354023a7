// Random programs must give the same results before and after the builder and the passes have rewritten them.
#include <algorithm>
#include <cstdlib>

#include "opt/combine.h"
#include "opt/simplify.h"
#include "programs.h"

namespace comber::opt {
namespace {

class RandomProgram : public TestFunction {
 public:
  explicit RandomProgram(uint64_t seed) : TestFunction({Type::b32, Type::b32, Type::b64, Type::b64}), random_(seed) {
    pool_ = parameters;
    for (const Value parameter : parameters) {
      function.known[parameter].defined = seed % 3 != 0;
      function.parameters[function[parameter].aux].scalar = random_() % 3 == 0;
    }
    for (unsigned i = 0; i < 24; ++i) pool_.push_back(seed % 4 == 3 ? shuffle_bytes() : step());
    raw(Op::ret, Type::none, {pick(Type::b32), pick(Type::b32), pick(Type::b64), pick(Type::b32), pick(Type::b64)});
  }

  std::vector<ir::Outcome> inputs() {
    return {{interesting(random_)}, {random_()}, {interesting(random_)}, {random_()}};
  }

 private:
  Op one_of(std::initializer_list<Op> ops) { return ops.begin()[random_() % ops.size()]; }

  /// Favours recent values, so that chains form.
  Value pick(Type type) {
    for (auto it = pool_.rbegin(); it != pool_.rend(); ++it) {
      if (function[*it].type == type && random_() % 2 == 0) return *it;
    }
    return constant(type, interesting(random_));
  }
  Value operand(Type type) { return random_() % 2 == 0 ? constant(type, interesting(random_)) : pick(type); }
  Flag promises(Op op) {
    const bool may_wrap = op == Op::add || op == Op::sub || op == Op::mul || op == Op::shl;
    const std::array wrapping{Flag::nuw, Flag::nsw, Flag::nuw | Flag::nsw};
    if (random_() % 4 != 0) return Flag::none;
    if (may_wrap || op == Op::bit_or) return wrapping[may_wrap ? random_() % 3 : 2];
    return op == Op::lshr || op == Op::ashr || op == Op::udiv || op == Op::sdiv ? Flag::exact : Flag::none;
  }
  Value promising(Op op, Type type, const std::vector<Value>& args) { return raw(op, type, args, 0, promises(op)); }
  Value comparison(Value a, Value b) { return raw(Op::icmp, Type::b1, {a, b}, random_() % 10); }

  Value some_bytes() {
    const Value amount = constant(Type::b32, random_() % 4 * 8);
    const Value moved = raw(one_of({Op::shl, Op::lshr}), Type::b32, {pick(Type::b32), amount});
    return raw(Op::bit_and, Type::b32,
               {moved, constant(Type::b32, low_mask(8 + random_() % 2 * 8) << random_() % 4 * 8)});
  }
  Value shuffle_bytes() {
    if (random_() % 4 == 0) return step();
    if (random_() % 4 != 0)
      return raw(Op::bit_or, Type::b32, {random_() % 2 == 0 ? pick(Type::b32) : some_bytes(), some_bytes()});
    return raw(Op::pack16, Type::b32,
               {raw(Op::trunc16, Type::b16, {some_bytes()}), raw(Op::trunc16, Type::b16, {some_bytes()})});
  }

  Value step() {
    using enum Op;
    const Type type = random_() % 3 == 0 ? Type::b64 : Type::b32;
    switch (random_() % 22) {
      case 0: return comparison(pick(type), operand(type));
      case 1: return raw(select, type, {pick(Type::b1), operand(type), operand(type)});
      case 2: return raw(one_of({bit_and, bit_or, bit_xor}), Type::b1, {pick(Type::b1), operand(Type::b1)});
      case 3: return raw(one_of({zext, sext}), Type::b64, {pick(Type::b32)});
      case 4: return raw(one_of({zext, sext}), Type::b32, {pick(random_() % 2 == 0 ? Type::b1 : Type::b16)});
      case 5: return raw(extract, Type::b32, {pick(Type::b64)}, random_() % 2);
      case 6: return raw(concat, Type::b64, {operand(Type::b32), operand(Type::b32)});
      case 7: return raw(trunc16, Type::b16, {pick(Type::b32)});
      case 8: return raw(pack16, Type::b32, {pick(Type::b16), pick(Type::b16)});
      case 9:
        return raw(one_of({fshr, ubfe, sbfe, perm}), Type::b32,
                   {pick(Type::b32), operand(Type::b32), operand(Type::b32)});
      case 10: return raw(one_of({popcount, leading_zeros, trailing_zeros}), Type::b32, {pick(type)});
      case 11: return raw(one_of({smin, smax, umin, umax, umul_high, usub_sat}), type, {pick(type), operand(type)});
      case 12: {
        const Value a = pick(type);
        const Value b = operand(type);
        return raw(select, type, {comparison(a, b), random_() % 2 == 0 ? a : b, random_() % 2 == 0 ? a : pick(type)});
      }
      case 13: {
        const Value divisor = raw(umax, type, {operand(type), this->constant(type, 1)});
        return random_() % 4 == 0 ? raw(iabs, type, {pick(type)})
                                  : promising(one_of({udiv, urem, sdiv, srem}), type, {pick(type), divisor});
      }
      case 18: {
        const Value base = raw(shl, Type::b32, {pick(Type::b32), this->constant(Type::b32, 3)});
        const Value bound = pick(Type::b32);
        const uint32_t predicate = random_() % 10;
        const auto test = [&] {
          const Value sum =
              promising(one_of({bit_or, add}), Type::b32, {base, this->constant(Type::b32, random_() % 8)});
          return raw(icmp, Type::b1, {sum, bound}, predicate);
        };
        return raw(bit_xor, Type::b1, {test(), test()});
      }
      case 14:
      case 15:
      case 16: return promising(one_of({shl, lshr, ashr}), type, {pick(type), operand(Type::b32)});
      case 17: return promising(sub, type, {operand(type), operand(type)});
      default:
        return promising(one_of({add, add, mul, bit_and, bit_and, bit_or, bit_xor}), type, {pick(type), operand(type)});
    }
  }

  std::mt19937_64 random_;
  std::vector<Value> pool_;
};

TEST(Folding, RandomIntegerProgramsKeepTheirResults) {
  const char* wanted = std::getenv("COMBER_RANDOM_PROGRAMS");
  const uint64_t count = wanted != nullptr ? std::strtoull(wanted, nullptr, 10) : 3000;
  for (uint64_t seed = 0; seed < count; ++seed) {
    RandomProgram before(seed);
    TestFunction after = before;
    after.apply(simplify);
    after.apply(seed % 2 == 0 ? simplify : combine);
    for (unsigned trial = 0; trial < 6; ++trial) {
      const std::vector<ir::Outcome> inputs = before.inputs();
      EXPECT_TRUE(std::ranges::equal(before.trace(inputs), after.trace(inputs), refines));
      ASSERT_FALSE(HasFailure()) << "seed " << seed;
    }
  }
}

TEST(Folding, RandomFloatProgramsKeepTheirResults) {
  using enum Op;
  constexpr std::array numbers{0.0, -0.0, 1.0, -1.0, 2.0, 0.25, 3.0, -7.5, 1e4};
  constexpr std::array ops{fadd, fsub, fmul, fdiv, fma, fneg, fabs, fcanonicalize, ftrunc, fmin, arithmetic_fence};
  std::mt19937_64 random(1);
  for (unsigned round = 0; round < 20000; ++round) {
    const Type type = std::array{Type::b16, Type::b32, Type::b64}[round % 3];
    const auto number = [&] {
      return random() % 3 == 0 ? interesting_float(random, type)
                               : ir::from_real(type, numbers[random() % numbers.size()]);
    };
    TestFunction before({type, type});
    if (round % 2 == 0) before.program.functions[0].mode = {0, 0};
    std::vector<Value> pool = before.parameters;
    for (unsigned i = 0; i < 5; ++i) {
      const Op op = ops[random() % ops.size()];
      std::vector<Value> args(info(op).operand_count);
      for (Value& arg : args)
        arg = random() % 3 == 0 ? before.constant(type, number()) : pool[pool.size() - 1 - random() % 2];
      pool.push_back(before.raw(op, type, args));
    }
    before.raw(ret, Type::none, {pool.back()});
    TestFunction after = before;
    after.apply(simplify);
    after.apply(combine);
    const std::vector inputs{number(), number()};
    const uint64_t expected = before.run(inputs)[0];
    const uint64_t actual = after.run(inputs)[0];
    const bool both_nan = std::isnan(ir::to_real(type, expected)) && std::isnan(ir::to_real(type, actual));
    ASSERT_TRUE(expected == actual || both_nan) << "round " << round;
  }
}

}  // namespace
}  // namespace comber::opt

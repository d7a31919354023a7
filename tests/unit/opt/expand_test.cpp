// Each expansion against the host's arithmetic, with the hardware's approximations at both ends of their error.
#include "opt/expand.h"

#include <bit>
#include <cmath>

#include "opt/simplify.h"
#include "programs.h"

namespace comber::opt {
namespace {

TestFunction expanded(const TestFunction& original) {
  TestFunction result = original;
  result.apply(simplify);
  result.apply(expand);
  result.apply(simplify);
  return result;
}

TestFunction single(Op op, Type to, Type from, unsigned arity) {
  TestFunction test({from, from});
  test.raw(Op::ret, Type::none, {test.raw(op, to, {test.parameters.begin(), test.parameters.begin() + arity})});
  return test;
}

constexpr std::array divisions{Op::udiv, Op::urem, Op::sdiv, Op::srem};

TEST(Expand, DivisionIsExactAtEveryWidth) {
  std::mt19937_64 random(1);
  for (const Type type : {Type::b32, Type::b64}) {
    for (const unsigned size : {8U, 16U, 20U, 21U, 24U, 31U, 32U, 33U, 64U}) {
      for (const Op op : divisions) {
        if (size > bit_width(type)) continue;
        TestFunction before({type, type});
        const auto narrowed = [&](Value x) {
          const Value gap = before.constant(Type::b32, bit_width(type) - size);
          return before.raw(op == Op::sdiv || op == Op::srem ? Op::ashr : Op::lshr, type, {x, gap});
        };
        before.raw(Op::ret, Type::none,
                   {before.raw(op, type, {narrowed(before.parameters[0]), narrowed(before.parameters[1])})});
        const TestFunction after = expanded(before);
        for (int trial = 0; trial < 900; ++trial) {
          const uint64_t d = std::max<uint64_t>(interesting(random) & low_mask(size), 1);
          const uint64_t any = (trial % 4 == 0 ? interesting(random) : random()) & low_mask(size);
          const uint64_t n = trial % 2 == 0 ? any : any / d * d - random() % 2;
          const std::vector inputs{n << (bit_width(type) - size), d << (bit_width(type) - size)};
          ASSERT_EQ(before.run(inputs), after.run(inputs, trial % 3 - 1)) << n << " / " << d << " in " << size;
        }
      }
    }
  }
}

TEST(Expand, DivisionByConstantsIsExact) {
  std::mt19937_64 random(2);
  for (unsigned round = 0; round < 1600; ++round) {
    const Type type = round / 4 % 2 == 0 ? Type::b32 : Type::b64;
    const uint64_t d = std::max<uint64_t>(interesting(random) & ir::type_mask(type), 1);
    TestFunction before({type});
    const Value gap = before.constant(Type::b32, round % 3 == 0 ? random() % 32 : 0);
    const Value n = before.raw(round % 5 == 0 ? Op::lshr : Op::ashr, type, {before.parameters[0], gap});
    before.raw(Op::ret, Type::none, {before.raw(divisions[round % 4], type, {n, before.constant(type, d)})});
    const TestFunction after = expanded(before);
    for (unsigned trial = 0; trial < 24; ++trial) {
      const uint64_t any = random() & ir::type_mask(type);
      const std::vector inputs{trial % 2 == 0 ? interesting(random) : any / d * d - random() % 2};
      ASSERT_EQ(before.run(inputs), after.run(inputs)) << inputs[0] << " / " << d;
    }
  }
}

void expect_same(Op op, Type to, Type from, unsigned arity, bool gives_float) {
  const TestFunction before = single(op, to, from, arity);
  const TestFunction after = expanded(before);
  std::mt19937_64 random(3);
  const auto input = [&] {
    const auto number = static_cast<double>(static_cast<int64_t>(interesting(random)));
    const uint64_t kind = random() % 3;
    return kind == 0 ? interesting(random) : kind == 1 ? random() : ir::from_real(from, number / 2) + random() % 3 - 1;
  };
  for (unsigned trial = 0; trial < 1500; ++trial) {
    const std::vector inputs{input(), input()};
    const uint64_t expected = before.run(inputs)[0];
    const uint64_t actual = after.run(inputs)[0];
    if (gives_float && std::isnan(ir::to_real(to, expected)) && std::isnan(ir::to_real(to, actual))) continue;
    ASSERT_EQ(expected, actual) << "operation " << static_cast<int>(op) << " of " << std::hex << inputs[0] << ", "
                                << inputs[1];
  }
}

TEST(Expand, WideIntegerOperations) {
  for (const Op op : {Op::umul_high, Op::smul_high, Op::uadd_sat, Op::usub_sat, Op::sadd_sat, Op::ssub_sat}) {
    expect_same(op, Type::b64, Type::b64, 2, false);
  }
  expect_same(Op::iabs, Type::b64, Type::b64, 1, false);
}

TEST(Expand, ConversionsRoundOnceAndSaturate) {
  for (const Type real : {Type::b16, Type::b32, Type::b64}) {
    for (const Type integer : {Type::b32, Type::b64}) {
      for (const Op op : {Op::sitofp, Op::uitofp}) expect_same(op, real, integer, 1, true);
      for (const Op op : {Op::fptosi, Op::fptoui}) expect_same(op, integer, real, 1, false);
    }
  }
  expect_same(Op::fconvert, Type::b16, Type::b64, 1, true);
  expect_same(Op::fconvert, Type::b64, Type::b16, 1, true);
  expect_same(Op::to_bfloat, Type::b16, Type::b32, 1, false);
}

TEST(Expand, ExactFloatOperations) {
  for (const Type type : {Type::b16, Type::b32, Type::b64}) {
    for (const Op op : {Op::frem, Op::fminimum, Op::fmaximum}) expect_same(op, type, type, 2, true);
    expect_same(Op::round_away, type, type, 1, true);
  }
}

TEST(Expand, SquareRootIsCorrectlyRounded) {
  const TestFunction after = expanded(single(Op::fsqrt, Type::b32, Type::b32, 1));
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 6000; ++trial) {
    const auto x = std::bit_cast<float>(static_cast<uint32_t>(trial % 4 == 0 ? interesting(random) : random() >> 33));
    const uint64_t actual = after.run({std::bit_cast<uint32_t>(x), 0}, trial % 3 - 1)[0];
    if (std::isnan(std::sqrt(x))) {
      ASSERT_TRUE(std::isnan(ir::to_real(Type::b32, actual)));
    } else {
      ASSERT_EQ(std::bit_cast<uint32_t>(std::sqrt(x)), actual) << x;
    }
  }
}

}  // namespace
}  // namespace comber::opt

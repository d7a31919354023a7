#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <random>
#include <vector>

#include "ir/builder.h"
#include "ir/evaluate.h"
#include "ir/known_bits.h"
#include "isa/target.h"
#include "opt/rewriter.h"

namespace comber::opt {

/// A function of scalar parameters, built without folding and run by plain evaluation.
struct TestFunction {
  explicit TestFunction(std::initializer_list<Type> types) {
    program.functions.emplace_back();
    function.blocks.emplace_back();
    for (const Type type : types) {
      parameters.push_back(raw(Op::parameter, type, {}, static_cast<uint32_t>(function.parameters.size())));
      function.parameters.push_back({type, false});
    }
  }

  Value constant(Type type, uint64_t bits) {
    bits &= ir::type_mask(type);
    return function.add({.op = Op::constant,
                         .type = type,
                         .first_arg = static_cast<uint32_t>(bits >> 32),
                         .aux = static_cast<uint32_t>(bits)});
  }

  Value raw(Op op, Type type, const std::vector<Value>& args, uint32_t aux = 0, Flag flags = Flag::none) {
    const Value value = function.add({.op = op, .type = type, .flags = flags, .aux = aux, .block = 0}, args);
    function.blocks[0].insts.push_back(value);
    return value;
  }

  void apply(void (*pass)(ir::Function&, const ir::PassContext&)) { pass(function, {target, options, program}); }

  /// The returned values. It also checks each result that is not poison against its known bits. With `skew`, the
  /// hardware's approximate results are off by that many of their documented errors.
  [[nodiscard]] std::vector<ir::Outcome> trace(const std::vector<ir::Outcome>& inputs, int skew = 0) const {
    std::vector<ir::Outcome> values(function.insts.size());
    const auto read = [&](Value value) {
      return function[value].op == Op::constant ? ir::Outcome{function[value].bits()} : values[value];
    };
    BlockId block = 0;
    for (size_t from = 0;;) {
      std::vector<ir::Outcome> results;
      for (const Value value : function.blocks[block].insts) {
        const ir::Inst& inst = function[value];
        if (inst.op == Op::phi) {
          values[value] = read(function.arg(value, from));
        } else if (inst.op == Op::parameter) {
          values[value] = {inputs[inst.aux].bits & ir::type_mask(inst.type), inputs[inst.aux].poison};
        } else if (is_terminator(inst.op)) {
          for (const Value arg : function.args(value)) results.push_back(read(arg));
        } else {
          const Value source = inst.op == Op::div_scale_flag ? function.arg(value, 0) : value;
          ir::Calculation calculation{inst.op, inst.type, function[function.arg(value, 0)].type, inst.aux};
          calculation.flags = inst.flags;
          calculation.mode = program.functions[0].mode;
          for (unsigned i = 0; i < function[source].arg_count; ++i) {
            calculation.args[i] = read(function.arg(source, i)).bits;
            calculation.poison[i] = read(function.arg(source, i)).poison;
          }
          values[value] = ir::evaluate(calculation).value();
          values[value].bits = skewed(inst, values[value].bits, skew);
          check_known_bits(value, values[value]);
        }
      }
      const Edges& succs = function.blocks[block].succs;
      if (succs.empty()) return results;
      const BlockId next = succs[results.empty() || results[0].bits != 0 ? 0 : 1];
      from = function.blocks[next].preds[0] == block ? 0 : 1;
      block = next;
    }
  }

  [[nodiscard]] std::vector<uint64_t> run(const std::vector<uint64_t>& inputs, int skew = 0) const {
    std::vector<ir::Outcome> given;
    for (const uint64_t bits : inputs) given.push_back({bits});
    std::vector<uint64_t> results;
    for (const ir::Outcome& result : trace(given, skew)) results.push_back(result.bits);
    return results;
  }

  static uint64_t skewed(const ir::Inst& inst, uint64_t exact, int skew) {
    if (inst.op != Op::hw_rcp && inst.op != Op::hw_sqrt) return exact;
    const double value = ir::to_real(inst.type, exact);
    if (!std::isnormal(value)) return exact;
    return exact + skew * (inst.type == Type::b64 ? int64_t{1} << 29 : 1);
  }

  void check_known_bits(Value value, ir::Outcome outcome) const {
    const ir::KnownBits known = function.known[value];
    const uint64_t bits = outcome.bits;
    EXPECT_FALSE(known.defined && outcome.poison != 0) << info(function[value].op).name << " is not defined";
    if (outcome.poison != 0) return;
    const unsigned width = bit_width(function[value].type);
    if ((bits & known.zero) == 0 && (~bits & known.one) == 0 &&
        fits_signed(sign_extend(bits, width), width + 1 - known.sign_bits)) {
      return;
    }
    ADD_FAILURE() << "wrong known bits for " << info(function[value].op).name;
  }

  Program program;
  PassOptions options;
  isa::Target target = isa::parse_target("gfx942");
  ir::Function function;
  std::vector<Value> parameters;
};

/// Numbers that favour the edges: few bits, masks, powers of two and their neighbours.
inline uint64_t interesting(std::mt19937_64& random) {
  const uint64_t power = uint64_t{1} << random() % 64;
  switch (random() % 9) {
    case 0: return random() % 4 - 1;
    case 1: return random() % 9 * 8;
    case 2: return random() % 34;
    case 3: return power + random() % 3 - 1;
    case 4: return 0 - power;
    case 5: return low_mask(random() % 5 * 8) << random() % 4 * 8;
    case 6: return random();
    default: return random() & (power - 1);
  }
}

/// Floats that favour the edges: zeros, denormals, ones, powers of two, infinities, NaNs and their neighbours.
inline uint64_t interesting_float(std::mt19937_64& random, Type type) {
  const unsigned width = bit_width(type);
  const unsigned fraction = width == 16 ? 10 : width == 32 ? 23 : 52;
  const uint64_t top = low_mask(width - 1 - fraction);
  const std::array<uint64_t, 6> exponents{0, 1, top / 2, top / 2 + random() % 35 % (top / 2), top, random() & top};
  const std::array<uint64_t, 5> fractions{0, 0, 1, ~uint64_t{0}, random()};
  const uint64_t sign = random() % 2 << (width - 1);
  const uint64_t exponent = exponents[random() % exponents.size()];
  return sign | exponent << fraction | (fractions[random() % fractions.size()] & low_mask(fraction));
}

/// Whether `after` has the bits of `before` in each dword that was not poison.
inline bool refines(ir::Outcome before, ir::Outcome after) {
  const uint64_t compared =
      ((before.poison & 1) != 0 ? 0 : low_mask(32)) | ((before.poison & 2) != 0 ? 0 : ~low_mask(32));
  return ((before.bits ^ after.bits) & compared) == 0 && (after.poison & ~before.poison) == 0;
}

}  // namespace comber::opt

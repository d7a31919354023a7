#include "flow/waterfall.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "ir/cfg.h"
#include "ir/intrinsics.h"
#include "ir/properties.h"

namespace comber::flow {
namespace {

using ir::BlockId;
using ir::Flag;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr uint32_t id(ir::Intrinsic intrinsic) { return static_cast<uint32_t>(intrinsic); }

/// One bit for each argument that the hardware takes from SGPRs.
unsigned scalar_arguments(const ir::Function& function, const ir::Inst& inst) {
  if (inst.op == Op::call_indirect) return 1;
  if (inst.op == Op::intrinsic) return ir::info(static_cast<ir::Intrinsic>(inst.aux)).scalar_operands;
  if (is_image(inst.op)) return (1U << function.memory[inst.aux].descriptor_args()) - 1;
  if (!has_address(inst.op)) return 0;
  const ir::Memory& memory = function.memory[inst.aux];
  constexpr unsigned descriptor_and_scalar_offset = 0b101;
  unsigned positions = memory.access.space == Space::buffer ? descriptor_and_scalar_offset : 0;
  if (inst.op == Op::to_lds && !memory.asynchronous) positions |= 1U << memory.address_args();
  return positions;
}

unsigned divergent_scalar_arguments(const ir::Function& function, Value value) {
  unsigned positions = 0;
  for (unsigned rest = scalar_arguments(function, function[value]); rest != 0; rest &= rest - 1) {
    const int position = std::countr_zero(rest);
    if (function[function.arg(value, position)].divergent()) positions |= 1U << position;
  }
  return positions;
}

/// Fills the header of one loop with reads of the first lane, and the test for lanes that agree.
class FirstLaneReader {
 public:
  FirstLaneReader(ir::Function& function, BlockId header, uint32_t location)
      : function_(function), header_(header), location_(location) {}

  /// Reads this lane instead of the first that is on.
  void choose_lane(Value lane) { lane_ = lane; }

  void read_arguments(Value operation, unsigned positions) {
    for (; positions != 0; positions &= positions - 1) {
      const int position = std::countr_zero(positions);
      const Value uniform = read(function_.arg(operation, position));
      function_.args(operation)[position] = uniform;
    }
  }

  Value read(Value value) {
    const ir::Inst inst = function_[value];
    if (!inst.divergent()) return value;
    if (inst.type == Type::b32) return read_dword(value);
    std::vector<Value> parts;
    if (loads_descriptor(inst)) {
      // Its address is shorter to compare, and the scalar unit can then load it.
      for (uint32_t i = 0; i < inst.arg_count; ++i) parts.push_back(read(function_.arg(value, i)));
      function_.memory.push_back(ir::Memory(function_.memory[inst.aux]));
      return add(Op::load, inst.type, Flag::none, function_.memory.size() - 1, parts);
    }
    if (inst.op == Op::concat) {
      // Often only a descriptor's base differs between lanes.
      for (uint32_t i = 0; i < inst.arg_count; ++i) parts.push_back(read(function_.arg(value, i)));
    } else {
      for (uint32_t i = 0; i < dwords(inst.type); ++i) {
        parts.push_back(read_dword(add(Op::extract, Type::b32, Flag::divergent, i, std::array{value})));
      }
    }
    return add(Op::concat, inst.type, Flag::none, 0, parts);
  }

  [[nodiscard]] Value agrees() const { return agrees_; }

 private:
  [[nodiscard]] bool loads_descriptor(const ir::Inst& inst) const {
    if (inst.op != Op::load || dwords(inst.type) < 4) return false;
    const MemoryAccess& access = function_.memory[inst.aux].access;
    return access.space == Space::constant && !access.is_atomic() && !access.has(AccessFlag::is_volatile);
  }

  Value add(Op op, Type type, Flag flags, uint32_t aux, std::span<const Value> arguments) {
    return ir::append(function_, header_, {.op = op, .type = type, .flags = flags, .aux = aux, .location = location_},
                      arguments);
  }

  Value read_dword(Value value) {
    const Value first =
        lane_ == ir::no_value
            ? add(Op::intrinsic, Type::b32, Flag::none, id(ir::Intrinsic::readfirstlane), std::array{value})
            : add(Op::intrinsic, Type::b32, Flag::none, id(ir::Intrinsic::readlane), std::array{value, lane_});
    const auto eq = static_cast<uint32_t>(ir::IntPredicate::eq);
    const Value equal = add(Op::icmp, Type::b1, Flag::divergent, eq, std::array{first, value});
    agrees_ =
        agrees_ == ir::no_value ? equal : add(Op::bit_and, Type::b1, Flag::divergent, 0, std::array{agrees_, equal});
    return first;
  }

  ir::Function& function_;
  BlockId header_;
  uint32_t location_;
  Value lane_ = ir::no_value;
  Value agrees_ = ir::no_value;
};

void link(ir::Function& function, BlockId from, std::initializer_list<BlockId> succs) {
  function.blocks[from].succs = succs;
  for (const BlockId succ : succs) function.blocks[succ].preds.push_back(from);
}

/// Takes an instruction out, and moves those after it to a new block, which it returns.
BlockId cut_out(ir::Function& function, BlockId block, uint32_t position) {
  const BlockId rest = ir::split_block(function, block, position + 1);
  for (const BlockId succ : function.blocks[rest].succs) {
    if (function.blocks[succ].loop_latch == block) function.blocks[succ].loop_latch = rest;
  }
  function.blocks[block].insts.erase(function.blocks[block].insts.begin() + position);
  return rest;
}

/// A derivative needs the coordinates of the whole quad. So all lanes sample in each round, and keep what is theirs.
void wrap_sample(ir::Function& function, BlockId block, uint32_t position, unsigned arguments) {
  const Value result = function.blocks[block].insts[position];
  const ir::Inst original = function[result];
  const BlockId rest = cut_out(function, block, position);
  const BlockId loop = ir::add_block(function);
  function.blocks[loop].loop_latch = loop;
  const auto add = [&](Op op, Type type, Flag flags, uint32_t aux, std::initializer_list<Value> args) {
    return ir::append(function, loop,
                      {.op = op, .type = type, .flags = flags, .aux = aux, .location = original.location}, args);
  };
  const auto lanes_of = [&](Value test) {
    return add(Op::intrinsic, Type::b64, Flag::none, id(ir::Intrinsic::ballot), {test});
  };
  const Value all = function.add({.op = Op::constant, .type = Type::b1, .aux = 1});
  const Value waits = add(Op::phi, Type::b1, Flag::divergent, 0, {all, all});
  const Type part = std::min(original.type, Type::b32);
  const Value nothing = function.add({.op = Op::undef, .type = part});
  std::vector<Value> parts(dwords(original.type));
  for (Value& phi : parts) phi = add(Op::phi, part, Flag::divergent, 0, {nothing, nothing});

  const std::vector<Value> args(function.args(result).begin(), function.args(result).end());
  const Value sample = function.add(original, args);
  FirstLaneReader reader(function, loop, original.location);
  reader.choose_lane(add(Op::trailing_zeros, Type::b32, Flag::none, 0, {lanes_of(waits)}));
  reader.read_arguments(sample, arguments);
  function[sample].block = loop;
  function.blocks[loop].insts.push_back(sample);
  for (uint32_t i = 0; i < parts.size(); ++i) {
    const Value fresh = parts.size() == 1 ? sample : add(Op::extract, part, Flag::divergent, i, {sample});
    const Value kept = add(Op::select, part, Flag::divergent, 0, {reader.agrees(), fresh, parts[i]});
    function.args(std::exchange(parts[i], kept))[1] = kept;
  }
  const Value differs = add(Op::bit_xor, Type::b1, Flag::divergent, 0, {reader.agrees(), all});
  const Value still_waits = add(Op::bit_and, Type::b1, Flag::divergent, 0, {waits, differs});
  function.args(waits)[1] = still_waits;
  const Value no_lane = function.add({.op = Op::constant, .type = Type::b64});
  const auto ne = static_cast<uint32_t>(ir::IntPredicate::ne);
  add(Op::branch, Type::none, Flag::none, 0,
      {add(Op::icmp, Type::b1, Flag::none, ne, {lanes_of(still_waits), no_lane})});

  const Op join = parts.size() == 1 ? Op::freeze : Op::concat;
  const Value joined =
      function.add({.op = join, .type = original.type, .flags = Flag::divergent, .block = rest}, parts);
  function[result] = function[joined];
  function.known[result] = {};
  function.blocks[rest].insts.insert(function.blocks[rest].insts.begin(), result);
  ir::append(function, block, {.op = Op::jump});
  link(function, block, {loop});
  link(function, loop, {loop, rest});
}

void wrap(ir::Function& function, BlockId block, uint32_t position, unsigned arguments) {
  const Value operation = function.blocks[block].insts[position];
  if (ir::takes_derivatives(function, operation)) return wrap_sample(function, block, position, arguments);
  const BlockId rest = cut_out(function, block, position);
  const BlockId header = ir::add_block(function);
  const BlockId body = ir::add_block(function);
  const BlockId latch = ir::add_block(function);
  function.blocks[header].divergent_loop = true;
  function.blocks[header].loop_latch = latch;
  function.blocks[body].insts.push_back(operation);
  function[operation].block = body;

  FirstLaneReader reader(function, header, function[operation].location);
  reader.read_arguments(operation, arguments);
  for (const BlockId from : {block, body}) ir::append(function, from, {.op = Op::jump});
  for (const BlockId from : {header, latch}) {
    ir::append(function, from, {.op = Op::branch, .flags = Flag::divergent}, std::array{reader.agrees()});
  }
  link(function, block, {header});
  link(function, header, {body, latch});
  link(function, body, {latch});
  link(function, latch, {rest, header});
}

}  // namespace

bool add_waterfall_loops(ir::Function& function) {
  const auto count = static_cast<BlockId>(function.blocks.size());
  for (BlockId block = 0; block < count; ++block) {
    // Backwards, so that each instruction moves once.
    for (auto position = static_cast<uint32_t>(function.blocks[block].insts.size()); position-- > 0;) {
      const unsigned arguments = divergent_scalar_arguments(function, function.blocks[block].insts[position]);
      if (arguments != 0) wrap(function, block, position, arguments);
    }
  }
  return function.blocks.size() != count;
}

}  // namespace comber::flow

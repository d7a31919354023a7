#include "opt/body_copy.h"

#include <algorithm>
#include <numeric>

#include "opt/inlined_locations.h"

namespace comber::opt {
namespace {

constexpr uint32_t unused = ~uint32_t{0};

/// In groups, since a concatenation has few arguments.
Value concat_all(ir::Builder& builder, std::span<const Value> parts) {
  constexpr size_t group = 16;
  std::vector<Value> groups;
  for (size_t first = 0; first < parts.size(); first += group)
    groups.push_back(builder.concat(parts.subspan(first, std::min(group, parts.size() - first))));
  return builder.concat(groups);
}

Value join_returns(ir::Builder& builder, std::span<Cloner::Return> returns, Type type) {
  if (returns.size() == 1) {
    builder.set_block(returns[0].block);
    return type == Type::none ? no_value : concat_all(builder, returns[0].results);
  }
  // Returns may split a tuple into different parts. All are split as the first one is, so that phis can join them.
  std::vector<std::vector<Value>> incoming(returns.empty() || type == Type::none ? 0 : returns[0].results.size());
  const BlockId join = builder.new_block();
  for (const Cloner::Return& exit : returns) {
    builder.set_block(exit.block);
    const Value whole = incoming.empty() ? no_value : concat_all(builder, exit.results);
    for (unsigned part = 0, first = 0; part < incoming.size(); ++part) {
      incoming[part].push_back(builder.extract(builder.type(returns[0].results[part]), whole, first));
      first += ir::dwords(builder.type(incoming[part].back()));
    }
    builder.jump(join);
  }
  builder.set_block(join);
  if (incoming.empty()) return type == Type::none ? no_value : builder.undef(type);
  std::vector<Value> parts;
  for (const std::vector<Value>& args : incoming) {
    parts.push_back(builder.phi(builder.type(args[0])));
    builder.set_phi_args(parts.back(), args);
  }
  return concat_all(builder, parts);
}

}  // namespace

BodyCopy::BodyCopy(ir::Builder& builder, const ir::Function& callee, std::span<const Value> arguments, Type result,
                   Cloner::Scopes scopes)
    : callee(callee),
      b_(builder),
      result_(result),
      location_(builder.location()),
      first_(static_cast<Value>(builder.function().insts.size())),
      slots_(callee.slots.size(), unused),
      has_markers_(callee.slots.size()),
      cloner_(callee, builder, scopes, slots_) {
  std::vector<ir::StackSlot>& frame = builder.function().slots;
  for (const ir::Block& block : callee.blocks) {
    for (const Value value : block.insts) {
      const ir::Inst& inst = callee[value];
      if (inst.op == Op::parameter) cloner_.set(value, arguments[inst.aux]);
      if (inst.op != Op::frame_address && !is_lifetime_marker(inst.op)) continue;
      if (inst.op != Op::frame_address) has_markers_[inst.aux] = true;
      if (slots_[inst.aux] != unused) continue;
      slots_[inst.aux] = static_cast<uint32_t>(frame.size());
      frame.push_back({callee.slots[inst.aux].size, callee.slots[inst.aux].alignment});
    }
  }
  mark_lifetimes(Op::lifetime_start);
  std::vector<BlockId> blocks(callee.blocks.size());
  std::iota(blocks.begin(), blocks.end(), 0);
  cloner_.start(blocks);
}

/// A slot that lived for the whole callee lives for this copy.
void BodyCopy::mark_lifetimes(Op marker) {
  b_.set_location(location_);
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot] != unused && !has_markers_[slot]) b_.op(marker, Type::none, {}, slots_[slot]);
  }
}

std::vector<Value> BodyCopy::call_arguments() {
  b_.set_location(callee[call_].location);
  std::vector<Value> arguments;
  for (const Value argument : callee.args(call_)) arguments.push_back(cloner_.copy_of(argument));
  return arguments;
}

Value BodyCopy::finish(Program& program) {
  const Value result = join_returns(b_, cloner_.returns, result_);
  chain_locations(program, b_.function(), first_, location_);
  mark_lifetimes(Op::lifetime_end);
  return result;
}

}  // namespace comber::opt

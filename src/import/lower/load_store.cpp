#include "import/lower/load_store.h"

#include <bit>

#include "import/lower/pointer.h"

namespace comber::import {

using ir::Op;
using ir::Value;
using source::Opcode;

namespace {

/// Whether the vector is a plain load, too wide for one instruction, that nothing else reads, and whose memory is still
/// the same at the extraction. A stack slot is left alone, since a variable address may keep it in memory.
bool can_load_one_element(const SourceFunction& in, const Node& extraction, uint32_t block) {
  constexpr unsigned widest_load = 128;
  constexpr unsigned farthest_load = 32;
  const Ref vector = in.operand(extraction, 0);
  const Node& load = in.node(vector);
  const TypeInfo& type = in.type_of(vector);
  if (load.opcode != Opcode::load || load.is_volatile || load.ordering != Ordering::not_atomic ||
      vector < in.global.block_starts[block] || vector + 1 >= in.global.block_starts[block + 1] || type.width < 8 ||
      type.width > 64 || !std::has_single_bit(type.width) || type.count * type.width <= widest_load)
    return false;
  const Space space = space_of(in, in.operand_type(load, 0).address_space);
  if (space != Space::global && space != Space::constant && space != Space::lds) return false;
  for (Ref ref = vector + 1; &in.node(ref) != &extraction; ++ref) {
    const Node& between = in.node(ref);
    const bool may_write = between.opcode == Opcode::store || between.opcode == Opcode::call ||
                           between.ordering != Ordering::not_atomic || between.is_volatile;
    if (may_write || ref - vector > farthest_load || ref + 1 >= in.global.block_starts[block + 1]) return false;
  }
  return in.use_count(vector) == 1;
}

}  // namespace

Parts lower_load(Context& cx, Accessor& accessor, Facts& facts, const Node& inst) {
  // The device library's settings are such constants, and guard code for other chips even in unoptimised input.
  const source::Global* variable = cx.plan.constant_variable(cx.operand(inst, 0));
  if (variable != nullptr && variable->type == inst.type && !inst.is_volatile &&
      inst.ordering == Ordering::not_atomic && cx.node(variable->initializer).opcode == source::Opcode::scalar) {
    return cx.parts(variable->initializer);
  }
  // A dead load needs no instruction, so there need be none for its address space.
  if (!can_access(cx, cx.operand_type(inst, 0).address_space) && !inst.is_volatile &&
      inst.ordering == Ordering::not_atomic && cx.use_count(static_cast<Ref>(&inst - cx.global.nodes.data())) == 0)
    return cx.filled(inst.type, false);
  const Place place = accessor.place_of(inst, cx.operand(inst, 0));
  const auto first_new = static_cast<Value>(cx.function.insts.size());
  const Parts result = accessor.load(inst.type, place);
  if (inst.literal_count != 0) facts.describe_result(inst, result, first_new);
  return result;
}

void lower_store(Context& cx, Accessor& accessor, const Node& inst) {
  const Place place = accessor.place_of(inst, cx.operand(inst, 1));
  accessor.store(cx.operand_node(inst, 0).type, cx.parts(inst, 0), place);
}

std::optional<Parts> load_one_element(Context& cx, Accessor& accessor, const Node& extraction, uint32_t block) {
  if (cx.operand_node(extraction, 1).opcode == Opcode::scalar || !can_load_one_element(cx, extraction, block))
    return std::nullopt;
  const Value index = cx.dword(extraction, 1);
  if (cx.b.constant_bits(index)) return std::nullopt;
  const TypeInfo& type = cx.operand_type(extraction, 0);
  const Node& whole = cx.operand_node(extraction, 0);
  const Value inside = cx.b.binary(Op::umin, cx.b.freeze(index), cx.b.b32(type.count - 1));
  const Value offset = cx.b.shl_imm(inside, std::countr_zero(type.width / 8));
  return accessor.load(extraction.type,
                       advanced(cx, accessor.place_of(whole, cx.operand(whole, 0)), offset, type.width / 8));
}

}  // namespace comber::import

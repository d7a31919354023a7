// Work that needs the inactive lanes too: reductions over the wave, and strict.wwm.
#include <algorithm>

#include "ir/properties.h"
#include "select/intrinsics.h"

namespace comber::select {
namespace {

using enum Opcode;
using Dwords = std::array<Operand, 2>;

struct Reduction {
  Opcode opcode;           ///< As in the table of intrinsics.
  uint32_t identity_high;  ///< The top dword of the identity; a lower one repeats its lowest bit.
  Opcode keeps_first64 = invalid;
};
constexpr auto reductions = std::to_array<Reduction>({
    {v_add_u32, 0},
    {v_sub_u32, 0},
    {v_and_b32, ~0U},
    {v_or_b32, 0},
    {v_xor_b32, 0},
    {v_min_i32, 0x7fffffff, v_cmp_lt_i64},
    {v_max_i32, 0x80000000, v_cmp_gt_i64},
    {v_min_u32, ~0U, v_cmp_lt_u64},
    {v_max_u32, 0, v_cmp_gt_u64},
    {v_add_f32, 0x80000000},
    {v_sub_f32, 0x80000000},
    {v_min_f32, 0x7fc00000},
    {v_max_f32, 0x7fc00000},
});

Dwords combine(Selector& s, const Reduction& reduction, unsigned count, const Dwords& a, const Dwords& b) {
  const Opcode opcode = reduction.opcode == v_sub_u32   ? v_add_u32
                        : reduction.opcode == v_sub_f32 ? v_add_f32
                                                        : reduction.opcode;
  if (count == 1) return {s.valu(opcode, {a[0], b[0]})};
  if (opcode == v_add_u32) {
    const Operand low = s.valu(v_add_co_u32, {a[0], b[0]});
    return {low, s.valu(v_addc_co_u32, {a[1], b[1], s.second_result()})};
  }
  if (reduction.keeps_first64 == invalid) return {s.valu(opcode, {a[0], b[0]}), s.valu(opcode, {a[1], b[1]})};
  const Operand keep = s.valu(reduction.keeps_first64, {s.run(a, Bank::vgpr), s.run(b, Bank::vgpr)});
  return {s.valu(v_cndmask_b32, {b[0], a[0], keep}), s.valu(v_cndmask_b32, {b[1], a[1], keep})};
}

Operand from_other_lane(Selector& s, Operand source, int32_t control, bool single_use) {
  return s.move_dpp(source, {}, {.immediate = control, .flags = isa::Flag::bound_ctrl, .row_mask = 15, .bank_mask = 15},
                    single_use);
}

/// Combines the active lanes' values, into SGPRs. A difference is left as a sum.
Dwords reduce(Selector& s, Opcode opcode, unsigned count, const Dwords& source) {
  const Reduction& reduction = *std::ranges::find(reductions, opcode, &Reduction::opcode);
  const Operand active = s.begin_whole_wave();
  Dwords rows;
  for (unsigned i = 0; i < count; ++i) {
    const uint32_t identity = i + 1 == count ? reduction.identity_high : -(reduction.identity_high & 1);
    rows[i] = s.valu(v_cndmask_b32, {number(identity), source[i], active});
  }
  // Neighbours, pairs, mirrored half rows and mirrored rows: then every lane has the total of its 16.
  for (const int32_t control : {0xb1, 0x4e, 0x141, 0x140}) {
    Dwords other;
    for (unsigned i = 0; i < count; ++i) other[i] = from_other_lane(s, rows[i], control, count == 1);
    rows = combine(s, reduction, count, rows, other);
  }
  Dwords total = rows;
  for (unsigned lane = 16; lane < s.target.wave_size; lane += 16) {
    Dwords row;
    for (unsigned i = 0; i < count; ++i) row[i] = s.valu(v_readlane_b32, {rows[i], number(lane)});
    total = combine(s, reduction, count, total, row);
  }
  for (unsigned i = 0; i < count; ++i) total[i] = s.valu(v_readlane_b32, {total[i], number(0)});
  s.end_whole_wave(active);
  return total;
}

bool is_set_inactive(const Selector& s, Value value) {
  return s.is(value, Op::intrinsic) && intrinsic_of(s, value) == ir::Intrinsic::set_inactive;
}

bool is_whole_wave_value(const Selector& s, Value value) {
  return s.is(value, Op::intrinsic) && ir::info(intrinsic_of(s, value)).has(ir::IntrinsicTrait::turns_lanes_on);
}

/// Whether `value` is computed from set.inactive, with no whole-wave value between.
bool follows_set_inactive(const Selector& s, Value value) {
  std::vector<bool> is_seen(s.in.insts.size());
  for (std::vector<Value> work{value}; !work.empty();) {
    const Value next = work.back();
    work.pop_back();
    if (is_set_inactive(s, next)) return true;
    if (is_seen[next] || is_whole_wave_value(s, next)) continue;
    is_seen[next] = true;
    work.insert(work.end(), s.in.args(next).begin(), s.in.args(next).end());
  }
  return false;
}

/// The instructions without side effects that compute `root`, arguments first. set.inactive's first argument ends the
/// search. `uniform` gets the uniform values that they read.
std::vector<Value> slice_of(const Selector& s, Value root, std::vector<Value>& uniform) {
  std::vector<Value> slice;
  std::vector<std::pair<Value, unsigned>> path;
  const auto visit = [&](Value value) {
    const Op op = s.in[value].op;
    const bool repeatable = !is_floating(op) && !is_arrival(op) && kind(op) != ir::OpKind::address && op != Op::phi &&
                            ir::behaviour(s.in, value) <= ir::Behaviour::convergent;
    if (!repeatable && !is_floating(op)) {
      if (follows_set_inactive(s, value))
        fail("a value from llvm.amdgcn.set.inactive passes through '{}', which cannot run with all lanes on", name(op));
      if (!s.in[value].divergent() && s.in[value].type != Type::b1) uniform.push_back(value);
    }
    if (!repeatable || std::find(slice.begin(), slice.end(), value) != slice.end()) return;
    path.emplace_back(value, is_set_inactive(s, value) ? 1 : 0);
  };
  for (visit(root); !path.empty();) {
    const auto [value, next] = path.back();
    if (next < s.in[value].arg_count) {
      ++path.back().second;
      visit(s.arg(value, next));
    } else {
      slice.push_back(value);
      path.pop_back();
    }
  }
  return slice;
}

}  // namespace

Operand wave_maximum(Selector& s, Operand dword) { return reduce(s, v_max_u32, 1, {dword})[0]; }

void select_wave_reduction(Selector& s, Value value, Opcode opcode) {
  const unsigned count = ir::dwords(s.in[value].type);
  const bool is_float = isa::row(opcode).slots[0].type == isa::ValueType::f32;
  if (s.in[value].type != Type::b32 && (is_float || s.in[value].type != Type::b64))
    fail("a wave reduction takes i32, i64 or float");
  Dwords source;
  for (unsigned i = 0; i < count; ++i) source[i] = s.part(s.arg(value, 0), i);
  Dwords total = reduce(s, opcode, count, source);
  if (opcode == v_sub_f32) total[0] = bitwise(s, Op::bit_xor, total[0], number(0x80000000));
  if (opcode == v_sub_u32) total[0] = s.salu(s_sub_u32, {number(0), total[0]});
  if (opcode == v_sub_u32 && count == 2) total[1] = s.salu(s_subb_u32, {number(0), total[1]});
  s.define_parts(value, std::span(total).first(count));
}

void select_whole_wave_value(Selector& s, Value value) {
  const Value root = s.arg(value, 0);
  std::vector<Value> uniform;
  const std::vector<Value> slice = slice_of(s, root, uniform);
  // A VGPR holds a uniform value only in the lanes that were on.
  std::vector<std::vector<Operand>> scalars(uniform.size());
  for (size_t i = 0; i < uniform.size(); ++i) {
    for (unsigned k = 0; k < ir::dwords(s.in[uniform[i]].type); ++k)
      scalars[i].push_back(s.scalar(s.part(uniform[i], k)));
  }
  const Operand active = s.begin_whole_wave();
  if (intrinsic_of(s, value) == ir::Intrinsic::strict_wqm)
    s.emit({.opcode = s.by_wave(s_wqm_b32, s_wqm_b64)}, {s.exec()}, {active});
  for (size_t i = 0; i < uniform.size(); ++i) s.define_parts(uniform[i], scalars[i]);
  std::array<Operand, 32> parts;
  for (const Value step : slice) {
    if (!is_set_inactive(s, step)) {
      is_whole_wave_value(s, step) ? select_same_value(s, step) : select_instruction(s, step);
      continue;
    }
    if (s.in[step].type == Type::b1) fail("llvm.amdgcn.set.inactive does not take an i1");
    const unsigned count = ir::dwords(s.in[step].type);
    for (unsigned i = 0; i < count; ++i)
      parts[i] = s.valu(v_cndmask_b32, {s.part(s.arg(step, 1), i), s.part(s.arg(step, 0), i), active});
    s.define_parts(step, std::span(parts).first(count));
  }
  const unsigned count = ir::dwords(s.in[value].type);
  for (unsigned i = 0; i < count; ++i) parts[i] = s.part(root, i);
  s.end_whole_wave(active);
  // A DPP move must not be folded into a user outside the section, where the other lanes are off again.
  for (const Operand& part : std::span(parts).first(count)) {
    if (part.is_value()) s.origin(part).single_use = false;
  }
  s.define_parts(value, std::span(parts).first(count));
}

}  // namespace comber::select

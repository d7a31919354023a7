#include "regalloc/shrink.h"

#include <algorithm>

#include "isa/image.h"
#include "isa/opcodes.h"
#include "mir/effects.h"
#include "regalloc/registers.h"
#include "regalloc/wide_spills.h"
#include "support/bits.h"

namespace comber::regalloc {
namespace {

using enum isa::Opcode;
using isa::Bank;
using isa::Form;
using isa::Format;
using isa::Opcode;
using isa::ValueType;
using mir::Inst;
using mir::Operand;

/// The encodings of `a * b + c`.
struct MultiplyAdd {
  Opcode general;
  Opcode in_place;
  Opcode literal_addend;
  Opcode literal_factor;
};

/// The 16-bit ones are left out: they differ in what they do to the upper half of the result.
constexpr std::array<MultiplyAdd, 4> multiply_adds = {{
    {v_fma_f32, v_fmac_f32, v_fmaak_f32, v_fmamk_f32},
    {v_mad_f32, v_mac_f32, v_madak_f32, v_madmk_f32},
    {v_fma_f64, v_fmac_f64, invalid, invalid},
    {v_fma_legacy_f32, v_fmac_legacy_f32, invalid, invalid},
}};

const MultiplyAdd* find_multiply_add(Opcode MultiplyAdd::* column, Opcode opcode) {
  for (const MultiplyAdd& family : multiply_adds) {
    if (family.*column == opcode) return &family;
  }
  return nullptr;
}

/// The SOPK form of a scalar comparison, and whether its immediate is signed.
std::pair<Opcode, bool> immediate_comparison(Opcode opcode, bool negative) {
  switch (opcode) {
    case s_cmp_eq_i32:
    case s_cmp_eq_u32: return {negative ? s_cmpk_eq_i32 : s_cmpk_eq_u32, negative};
    case s_cmp_lg_i32:
    case s_cmp_lg_u32: return {negative ? s_cmpk_lg_i32 : s_cmpk_lg_u32, negative};
    case s_cmp_gt_i32: return {s_cmpk_gt_i32, true};
    case s_cmp_ge_i32: return {s_cmpk_ge_i32, true};
    case s_cmp_lt_i32: return {s_cmpk_lt_i32, true};
    case s_cmp_le_i32: return {s_cmpk_le_i32, true};
    case s_cmp_gt_u32: return {s_cmpk_gt_u32, false};
    case s_cmp_ge_u32: return {s_cmpk_ge_u32, false};
    case s_cmp_lt_u32: return {s_cmpk_lt_u32, false};
    case s_cmp_le_u32: return {s_cmpk_le_u32, false};
    default: return {invalid, false};
  }
}

bool is_vgpr(const mir::Function& function, const Operand& operand) {
  return (operand.is_reg() || operand.is_value()) && mir::bank_of(function, operand) == Bank::vgpr;
}

bool is_literal(const isa::Target& target, const Operand& operand, ValueType type = ValueType::b32) {
  return operand.is_constant() && !isa::is_inline_constant(target, type, operand.constant_bits());
}

bool has_no_modifiers(const mir::Function& function, const Inst& inst) {
  const Operand* first = function.operands.data() + inst.first_operand;
  return !inst.has(mir::InstFlag::verbatim) && inst.modifiers.omod == 0 && inst.modifiers.selector == 0 &&
         !has_any(inst.modifiers.flags, isa::Flag::clamp) &&
         std::all_of(first, first + inst.def_count + inst.use_count,
                     [](const Operand& operand) { return operand.mods == isa::OperandMod::none; });
}

/// The opcode with which a VOP3 instruction's sources suit a 32-bit encoding, after a swap if `swapped`.
struct Narrowing {
  Opcode opcode = invalid;
  bool swapped = false;
};

Narrowing find_narrowing(const mir::Function& function, const Inst& inst) {
  if (inst.form != Form::e64 && inst.form != Form::e64_dpp && inst.form != Form::e64_dpp8) return {};
  const isa::Target& target = function.target;
  const Format format = isa::format_of(target, inst.opcode);
  if (format < Format::vop1 || format > Format::vopc || !has_no_modifiers(function, inst)) return {};
  const std::span<const Operand> uses = function.uses(inst);
  if (format == Format::vop1 || is_vgpr(function, uses[1])) return {inst.opcode};
  const Opcode swapped = isa::row(inst.opcode).swapped;
  if (inst.form != Form::e64 || swapped == invalid || !is_vgpr(function, uses[0])) return {};
  return isa::format_of(target, swapped) == format ? Narrowing{swapped, true} : Narrowing{};
}

class Shrinker {
 public:
  explicit Shrinker(mir::Function& function) : function_(function), target_(function.target) {}

  void shrink_block(std::vector<Inst>& insts) {
    size_t kept = 0;
    for (size_t i = 0; i < insts.size(); ++i) {
      Inst& inst = insts[i];
      if (inst.pseudo == mir::Pseudo::none && !inst.has(mir::InstFlag::verbatim)) {
        if (is_move(inst) && function_.defs(inst)[0] == function_.uses(inst)[0]) continue;
        if (i + 1 < insts.size() && join_moves(inst, insts[i + 1])) {
          ++i;
        } else if (isa::row(inst.opcode).unit == isa::Unit::salu) {
          shrink_scalar(inst);
        } else if (isa::is_vector_alu(isa::row(inst.opcode).unit)) {
          shrink_vector(inst);
        } else if (isa::is_image(inst.opcode)) {
          join_image_address(inst);
        }
      }
      insts[kept++] = inst;
      if (inst.has(mir::InstFlag::spill)) kept = widen_last_spill(function_, std::span(insts).first(kept));
    }
    insts.resize(kept);
  }

 private:
  void rewrite(Inst& inst, Opcode opcode, std::initializer_list<Operand> results,
               std::initializer_list<Operand> sources) {
    inst.opcode = opcode;
    inst.form = Form::native;
    inst = function_.make(inst, results, sources);
  }

  [[nodiscard]] bool is_move(const Inst& inst) const {
    return (inst.opcode == s_mov_b32 || inst.opcode == v_mov_b32) && inst.form <= Form::e64 &&
           has_no_modifiers(function_, inst);
  }

  /// The 64-bit source that two 32-bit ones make, if there is one.
  [[nodiscard]] Operand join_sources(const Operand& low, const Operand& high) const {
    const bool pairs_up = low.id < isa::reg::m0 || low.id == isa::reg::exec || low.id >= isa::reg::v0;
    if (low.is_reg() && high.is_reg()) {
      return pairs_up && low.id % 2 == 0 && high.id == low.id + 1 ? Operand::reg(low.id, 2) : Operand{};
    }
    if (!low.is_constant() || !high.is_constant()) return {};
    const uint64_t bits = uint64_t{high.id} << 32 | low.id;
    if (!isa::is_inline_constant(target_, ValueType::b64, bits)) return {};
    if (fits_signed(static_cast<int64_t>(bits), 32)) return Operand::constant(low.id, 2);
    return low.id == 0 ? Operand{high.id, Operand::Kind::high_constant, 2} : Operand{};
  }

  bool join_moves(Inst& first, const Inst& second) {
    if (first.opcode != second.opcode || !is_move(first) || !is_move(second)) return false;
    const bool ascending = function_.defs(first)[0].id < function_.defs(second)[0].id;
    const Inst& low = ascending ? first : second;
    const Inst& high = ascending ? second : first;
    const Operand to = join_sources(function_.defs(low)[0], function_.defs(high)[0]);
    Operand from = join_sources(function_.uses(low)[0], function_.uses(high)[0]);
    if (to.is_none() || from.is_none()) return false;
    if (first.opcode == s_mov_b32 || target_.supports(v_mov_b64)) {
      rewrite(first, first.opcode == s_mov_b32 ? s_mov_b64 : v_mov_b64, {to}, {from});
      return true;
    }
    if (!target_.supports(v_pk_mov_b32) || !from.is_reg()) return false;
    from.mods = isa::OperandMod::op_sel_hi;
    Operand upper = from;
    upper.mods |= isa::OperandMod::op_sel;
    rewrite(first, v_pk_mov_b32, {to}, {from, upper});
    return true;
  }

  static uint32_t reverse_bits(uint32_t bits) {
    bits = __builtin_bswap32(bits);
    bits = (bits & 0x0f0f0f0fU) << 4 | (bits >> 4 & 0x0f0f0f0fU);
    bits = (bits & 0x33333333U) << 2 | (bits >> 2 & 0x33333333U);
    return (bits & 0x55555555U) << 1 | (bits >> 1 & 0x55555555U);
  }

  void reverse_constant(Inst& inst, Opcode opcode) {
    const Operand reversed = Operand::constant(reverse_bits(function_.uses(inst)[0].id));
    if (!is_literal(target_, reversed)) rewrite(inst, opcode, {function_.defs(inst)[0]}, {reversed});
  }

  void shrink_scalar(Inst& inst) {
    if (inst.use_count == 0 || inst.use_count > 2) return;
    const std::span<const Operand> uses = function_.uses(inst);
    const bool constant_first = uses.front().is_constant();
    const Operand constant = constant_first ? uses.front() : uses.back();
    const Operand other = constant_first ? uses.back() : uses.front();
    if (constant.count != 1 || constant.mods != isa::OperandMod::none || !is_literal(target_, constant)) return;
    const bool is_short = fits_signed(static_cast<int32_t>(constant.id), 16);
    const Operand field = Operand::constant(constant.id & 0xffff);
    const Operand result = inst.def_count == 1 ? function_.defs(inst)[0] : Operand{};
    if (inst.opcode == s_mov_b32) {
      return is_short ? rewrite(inst, s_movk_i32, {result}, {field}) : reverse_constant(inst, s_brev_b32);
    }
    if (!other.is_reg() || other.id >= isa::reg::flat_scratch) return;
    if (inst.opcode == s_add_i32 || inst.opcode == s_mul_i32) {
      const Opcode opcode = inst.opcode == s_add_i32 ? s_addk_i32 : s_mulk_i32;
      if (is_short && result == other && target_.supports(opcode)) rewrite(inst, opcode, {result}, {field, other});
    } else if (isa::row(inst.opcode).format == Format::sopc) {
      const auto [opcode, is_signed] = immediate_comparison(
          constant_first ? isa::row(inst.opcode).swapped : inst.opcode, static_cast<int32_t>(constant.id) < 0);
      if (opcode != invalid && target_.supports(opcode) && (is_signed ? is_short : constant == field)) {
        rewrite(inst, opcode, {}, {other, field});
      }
    }
  }

  void shrink_vector(Inst& inst) {
    if (const MultiplyAdd* family = find_multiply_add(&MultiplyAdd::general, inst.opcode)) {
      return shrink_multiply_add(inst, *family);
    }
    if (const MultiplyAdd* family = find_multiply_add(&MultiplyAdd::literal_factor, inst.opcode)) {
      const std::span<const Operand> uses = function_.uses(inst);
      const Operand result = function_.defs(inst)[0];
      if (result == uses[2] && is_vgpr(function_, uses[0]) && target_.has(isa::Feature::dual_issue)) {
        rewrite(inst, family->in_place, {result}, {uses[1], uses[0], result});
      }
      return;
    }
    narrow(inst);
    if (is_move(inst) && is_literal(target_, function_.uses(inst)[0]) && !target_.has(isa::Feature::dual_issue)) {
      reverse_constant(inst, v_bfrev_b32);
    }
  }

  void shrink_multiply_add(Inst& inst, const MultiplyAdd& family) {
    if (inst.form > Form::e64 || !has_no_modifiers(function_, inst)) return;
    const Operand result = function_.defs(inst)[0];
    Operand a = function_.uses(inst)[0];
    Operand b = function_.uses(inst)[1];
    const Operand c = function_.uses(inst)[2];
    if (!is_vgpr(function_, b)) std::swap(a, b);
    if (!is_vgpr(function_, b)) return;
    const auto has = [&](Opcode opcode) {
      return opcode != invalid && isa::format_of(target_, opcode) == Format::vop2;
    };
    if (result == c && has(family.in_place)) {
      rewrite(inst, family.in_place, {result}, {a, b, c});
    } else if (has(family.literal_addend) && is_literal(target_, c) && !is_literal(target_, a)) {
      rewrite(inst, family.literal_addend, {result}, {a, b, c});
    } else if (has(family.literal_factor) && is_literal(target_, a) && is_vgpr(function_, c)) {
      rewrite(inst, family.literal_factor, {result}, {b, a, c});
    }
  }

  /// An address whose registers happen to follow each other needs no list, except from gfx12 on.
  void join_image_address(Inst& inst) {
    const isa::Row& row = isa::row(inst.opcode);
    const std::span<Operand> rest = function_.uses(inst).subspan(isa::first_image_address);
    const size_t runs = mir::encoded_use_count(inst, row) + 1 - row.use_count;
    if (runs == 1 || target_.processor->generation >= 12) return;
    Operand whole = Operand::reg(rest[0].id, 0);
    for (const Operand& run : rest.first(runs)) {
      if (run.id != whole.id + whole.count) return;
      whole.count += run.count;
    }
    rest[0] = whole;
    std::ranges::copy(rest.subspan(runs), rest.begin() + 1);
    inst.use_count -= runs - 1;
  }

  /// With true16 a 32-bit encoding spends the top bit of a 16-bit operand's number on its half.
  [[nodiscard]] bool fits_narrow_slot(const Operand& operand, ValueType type) const {
    if (type == ValueType::lane_mask) return operand.is_none() || (operand.is_reg() && operand.id == isa::reg::vcc);
    const bool is_half = type == ValueType::b16 || type == ValueType::f16 || type == ValueType::bf16;
    return !(is_half && is_vgpr(function_, operand) && operand.id % 256 >= 128 && target_.has(isa::Feature::true16));
  }

  void narrow(Inst& inst) {
    const Narrowing narrowing = find_narrowing(function_, inst);
    if (narrowing.opcode == invalid) return;
    const isa::Row& row = isa::row(inst.opcode);
    for (unsigned i = 0; i < row.def_count + row.use_count; ++i) {
      if (!fits_narrow_slot(function_.operands[inst.first_operand + i], row.slots[i].type)) return;
    }
    const Form form = inst.form == Form::e64 ? Form::native : inst.form == Form::e64_dpp ? Form::dpp : Form::dpp8;
    if (form != Form::native && !isa::has_form(target_, inst.opcode, form)) return;
    if (narrowing.swapped) std::swap(function_.uses(inst)[0], function_.uses(inst)[1]);
    inst.opcode = narrowing.opcode;
    inst.form = form;
  }

  mir::Function& function_;
  const isa::Target& target_;
};

}  // namespace

void shrink_encodings(mir::Function& function, const mir::PassContext& /*context*/) {
  Shrinker shrinker(function);
  for (mir::Block& block : function.blocks) shrinker.shrink_block(block.insts);
}

bool shrinks_with_vcc(const mir::Function& function, const Inst& inst) {
  const isa::Row& row = isa::row(inst.opcode);
  const auto is_mask = [](const isa::Slot& slot) { return slot.type == ValueType::lane_mask; };
  return inst.form == Form::e64 &&
         std::any_of(row.slots.begin(), row.slots.begin() + row.def_count + row.use_count, is_mask) &&
         find_narrowing(function, inst).opcode != invalid;
}

unsigned source_worth_overwriting(const mir::Function& function, const Inst& inst) {
  if (inst.opcode == s_add_i32 || inst.opcode == s_mul_i32) {
    const std::span<const Operand> uses = function.uses(inst);
    return uses[1].is_constant() ? 0 : uses[0].is_constant() ? 1 : no_source;
  }
  const bool shrinks = find_multiply_add(&MultiplyAdd::general, inst.opcode) != nullptr;
  return shrinks && has_no_modifiers(function, inst) ? 2 : no_source;
}

void untie(mir::Function& function, Inst& inst) {
  const MultiplyAdd* family = find_multiply_add(&MultiplyAdd::in_place, inst.opcode);
  if (family == nullptr || inst.form > Form::e64 || inst.has(mir::InstFlag::verbatim)) return;
  const isa::Target& target = function.target;
  const std::span<Operand> uses = function.uses(inst);
  if (!function.defs(inst)[0].is_value() || !is_vgpr(function, uses[2])) return;
  if (target.has(isa::Feature::vop3_literal) || !is_literal(target, uses[0], isa::row(inst.opcode).slots[1].type)) {
    inst.opcode = family->general;
    inst.form = Form::native;
  } else if (family->literal_factor != invalid && target.supports(family->literal_factor)) {
    inst.opcode = family->literal_factor;
    std::swap(uses[0], uses[1]);
  }
}

}  // namespace comber::regalloc

#include "select/legaliser.h"

#include <algorithm>
#include <array>

#include "mir/hazards/errata.h"

namespace comber::select {
namespace {

using isa::Accepts;
using isa::Form;
using isa::Format;
using isa::ValueType;

bool is_16_bit(ValueType type) { return type == ValueType::b16 || type == ValueType::f16 || type == ValueType::bf16; }
bool is_float(ValueType type) {
  return type == ValueType::f16 || type == ValueType::bf16 || type == ValueType::f32 || type == ValueType::f64;
}
ValueType source_type(const isa::Row& row, unsigned index) { return row.slots[row.def_count + index].type; }

/// Whether every slot is one dword of data, apart from a comparison's result: no carry, mask or tied operand.
bool has_simple_slots(const isa::Row& row) {
  return row.format >= Format::vop1 && row.format <= Format::vopc && row.def_count == 1 && row.use_count <= 2 &&
         !row.has(isa::Effect::tied_result) && !row.has(isa::Effect::cross_lane);
}

/// What leaves the second source of an integer instruction as it is.
struct Algebra {
  Opcode opcode;
  uint32_t identity;
  bool is_idempotent;
};
constexpr std::array<Algebra, 9> algebras{{
    {Opcode::v_add_u32, 0, false},
    {Opcode::v_subrev_u32, 0, false},
    {Opcode::v_xor_b32, 0, false},
    {Opcode::v_or_b32, 0, true},
    {Opcode::v_and_b32, ~0U, true},
    {Opcode::v_min_u32, ~0U, true},
    {Opcode::v_max_u32, 0, true},
    {Opcode::v_min_i32, 0x7fffffff, true},
    {Opcode::v_max_i32, 0x80000000, true},
}};

/// The scalar values and the literal that one vector instruction reads.
class ConstantBus {
 public:
  explicit ConstantBus(unsigned limit) : limit_(limit) {}

  bool take(const Operand& operand) {
    const Operand wanted = plain(operand);
    const auto end = taken_.begin() + count_;
    if (std::find(taken_.begin(), end, wanted) != end) return true;
    if (count_ == limit_) return false;
    taken_[count_++] = wanted;
    return true;
  }
  [[nodiscard]] bool can_take_literal(const Operand& literal) const {
    return std::none_of(taken_.begin(), taken_.begin() + count_,
                        [&](const Operand& other) { return other.is_constant() && other != plain(literal); });
  }
  [[nodiscard]] bool is_full() const { return count_ == limit_; }

 private:
  std::array<Operand, 2> taken_;
  unsigned count_ = 0;
  unsigned limit_;
};

unsigned bus_limit(const isa::Target& target, Opcode opcode) {
  return isa::constant_bus_limit(target, opcode) - (isa::row(opcode).has(isa::Effect::reads_vcc) ? 1 : 0);
}

/// Whether a constant can be source `index` as a literal. Like llc, this never counts on a literal's sign being
/// extended.
bool takes_literal(const isa::Target& target, Opcode opcode, unsigned index, const Operand& constant) {
  if (constant.count == 1) return true;
  const isa::Row& row = isa::row(opcode);
  // A pair of packed floats would read one literal in both halves.
  const ValueType type = row.slots[row.def_count + index].type;
  if (type != ValueType::b64 && type != ValueType::f64) return false;
  const bool is_negative = constant.kind == Operand::Kind::constant && static_cast<int32_t>(constant.id) < 0;
  const bool is_encoded_whole = target.has(Feature::literal64) && row.unit == isa::Unit::salu;
  return (!is_negative || is_encoded_whole) &&
         isa::fits_literal(target, opcode, row.def_count + index, constant.constant_bits());
}

bool is_misread(const isa::Target& target, ValueType type, const Operand& constant) {
  return (type == ValueType::bf16 || type == ValueType::pk_bf16) && constant.id != 0 &&
         mir::has_erratum(target, mir::Erratum::bf16_inline_constant) &&
         isa::is_inline_constant(target, type, constant.constant_bits());
}

}  // namespace

Form Legaliser::general_form(Opcode opcode) const {
  const Format format = isa::format_of(target, opcode);
  return format >= Format::vop1 && format <= Format::vopc && isa::has_form(target, opcode, Form::e64) ? Form::e64
                                                                                                      : Form::native;
}

Operand Legaliser::salu(Opcode opcode, std::initializer_list<Operand> sources) {
  const isa::Row& row = isa::row(opcode);
  std::array<Operand, 3> legal;
  std::optional<Operand> literal;
  unsigned count = 0;
  for (const Operand& source : sources) {
    const isa::Slot& slot = row.slots[row.def_count + count];
    Operand operand = source.kind == Operand::Kind::undef ? Operand::constant(0, source.count) : scalar(source);
    if (operand.is_constant() && slot.type != ValueType::field &&
        !has_any(slot.accepts, Accepts::literal | Accepts::inline_constant)) {
      operand = copy_to(operand, Bank::sgpr);
    } else if (operand.is_constant() && slot.type != ValueType::field &&
               !isa::is_inline_constant(target, slot.type, operand.constant_bits())) {
      if (takes_literal(target, opcode, count, operand) && literal.value_or(operand) == operand) {
        literal = operand;
      } else {
        operand = copy_to(operand, Bank::sgpr);
      }
    }
    legal[count++] = operand;
  }
  const Operand result = row.def_count != 0 ? fresh(Bank::sgpr, row.slots[0].dwords) : Operand{};
  emit({.opcode = opcode}, std::span(&result, row.def_count), std::span(legal.data(), count));
  return result;
}

Operand Legaliser::valu(Opcode opcode, std::span<const Operand> sources, const isa::Modifiers& modifiers) {
  const isa::Row& row = isa::row(opcode);
  COMBER_ASSERT(sources.size() == row.use_count);
  std::array<Operand, isa::Instruction::max_slots> storage;
  std::copy(sources.begin(), sources.end(), storage.begin());
  const std::span legal(storage.data(), sources.size());
  mir::Inst inst{.opcode = opcode, .modifiers = modifiers};
  inst.form = general_form(opcode);
  const bool any_origin = std::any_of(legal.begin(), legal.end(), [&](const Operand& source) {
    return source.is_value() && origin(source).kind != Origin::Kind::other;
  });
  Operand old;
  if (any_origin && !fold_dpp(inst, legal, old) && !fold_sdwa(inst, legal)) fold_op_sel(inst, legal);
  legalise(inst, legal);

  std::array<Operand, 2> results;
  for (unsigned i = 0; i < row.def_count; ++i) {
    const isa::Slot& slot = row.slots[i];
    const Bank bank = has_any(slot.accepts, Accepts::vgpr) ? Bank::vgpr : Bank::sgpr;
    results[i] = slot.type == ValueType::lane_mask ? fresh_mask() : fresh(bank, slot.dwords);
  }
  if (!old.is_none()) storage[legal.size()] = old;
  emit(inst, std::span(results.data(), row.def_count),
       std::span(storage).first(legal.size() + (old.is_none() ? 0 : 1)));
  if (is_16_bit(row.slots[0].type) && has_simple_slots(row) && target.has(Feature::zeroes_high_half))
    origin(results[0]).high_half_zero = true;
  return results[0];
}

std::optional<Operand> Legaliser::fuse(Opcode opcode, Operand a, Operand b, Operand c,
                                       const isa::Modifiers& modifiers) {
  if (!supports(opcode) || !fits_constant_bus({a, b, c})) return {};
  const Operand result = valu(opcode, {a, b, c}, modifiers);
  origin(result).fused = true;
  return result;
}

Operand Legaliser::offset_address(Operand base, uint32_t offset) {
  if (base.is_constant() || offset == 0) return copy_to(offset == 0 ? base : number(base.id + offset), Bank::vgpr);
  if (const Operand shared = find_sum(base, offset); !shared.is_none()) return shared;
  const Operand sum = valu(Opcode::v_add_u32, {number(offset), base});
  note_sum(base, offset, sum);
  return sum;
}

Operand Legaliser::move_dpp(Operand source, Operand old, const isa::Modifiers& modifiers, bool single_use) {
  source = copy_to(source, Bank::vgpr);
  const std::array sources{source, old.is_none() ? old : copy_to(old, Bank::vgpr)};
  const Operand result = fresh(Bank::vgpr);
  emit({.opcode = Opcode::v_mov_b32, .form = Form::dpp, .modifiers = modifiers}, std::span(&result, 1),
       std::span(sources).first(old.is_none() ? 1 : 2));
  Origin& made = origin(result);
  made.kind = Origin::Kind::dpp;
  made.single_use = single_use;
  made.dpp_move = static_cast<uint32_t>(dpp_moves_.size());
  made.source = source;
  dpp_moves_.push_back({modifiers, old});
  return result;
}

/// `opcode(old, other)`, which is often `other` itself.
Operand Legaliser::result_for_unwritten_lanes(Opcode opcode, Operand old, Operand other) {
  const auto* algebra = std::ranges::find(algebras, opcode, &Algebra::opcode);
  if (algebra != algebras.end() && (is_number(old, algebra->identity) || (algebra->is_idempotent && old == other)))
    return other;
  return valu(opcode, {old, other});
}

/// Where the move leaves lanes unwritten, so does its reader, and `old` gets what those lanes must hold.
bool Legaliser::fold_dpp(mir::Inst& inst, std::span<Operand> sources, Operand& old) {
  const isa::Row& row = isa::row(inst.opcode);
  if (!has_simple_slots(row) || row.format == Format::vopc || inst.modifiers != isa::Modifiers{}) return false;
  for (unsigned i = 0; i < sources.size(); ++i) {
    const Origin* move = origin_if(sources[i], Origin::Kind::dpp);
    const Opcode opcode = i == 0 ? inst.opcode : row.swapped;
    if (move == nullptr || !move->single_use || opcode == Opcode::invalid || !isa::has_form(target, opcode, Form::dpp))
      continue;
    if (sources.size() == 2 && (!is_vector(sources[1 - i]) || sources[1 - i].count != 1)) continue;
    if (is_16_bit(source_type(row, i)) && target.has(Feature::true16)) continue;
    const auto [modifiers, old_source] = dpp_moves_[move->dpp_move];
    const bool may_keep_lanes = sources.size() == 2 && !is_16_bit(row.slots[0].type) && !out.info().changes_mode;
    if (!old_source.is_none() && !may_keep_lanes) continue;
    std::swap(sources[0], sources[i]);
    sources[0] = with(move->source, sources[0].mods);
    if (!old_source.is_none()) old = result_for_unwritten_lanes(opcode, with(old_source, sources[0].mods), sources[1]);
    inst.opcode = opcode;
    inst.form = Form::dpp;
    inst.modifiers = modifiers;
    return true;
  }
  return false;
}

bool Legaliser::fold_sdwa(mir::Inst& inst, std::span<Operand> sources) {
  const isa::Row& row = isa::row(inst.opcode);
  if (!has_simple_slots(row) || !isa::has_form(target, inst.opcode, Form::sdwa)) return false;
  std::array<Operand, 2> folded;
  bool any = false;
  for (unsigned i = 0; i < sources.size(); ++i) {
    const ValueType type = source_type(row, i);
    folded[i] = sources[i];
    // A literal would have to move to an SGPR, which costs the instruction that SDWA saves.
    if (sources[i].is_constant() && !isa::is_inline_constant(target, type, sources[i].constant_bits()) &&
        target.has(Feature::vop3_literal))
      return false;
    const Origin* field = origin_if(sources[i], Origin::Kind::subword);
    if (field == nullptr) continue;
    if (is_float(type) ? type == ValueType::f32 || field->select < isa::Select::word0 : !field->single_use) continue;
    folded[i] = with(field->source, sources[i].mods);
    folded[i].select = field->select;
    if (field->sign_extended && !is_float(type)) folded[i].mods |= OperandMod::sext;
    any = true;
  }
  if (!any) return false;
  std::copy_n(folded.begin(), sources.size(), sources.begin());
  inst.form = Form::sdwa;
  return true;
}

void Legaliser::fold_op_sel(const mir::Inst& inst, std::span<Operand> sources) {
  const isa::Row& row = isa::row(inst.opcode);
  if (row.format == Format::vop3p) return;
  // After gfx11, LLVM's assembler takes op_sel on a widened instruction only on request.
  const bool has_op_sel = target.processor->generation == 11 && inst.form == Form::e64 && row.format != Format::vopc;
  const bool always_has = inst.opcode == Opcode::v_fma_f16 || inst.opcode == Opcode::v_pack_b32_f16 ||
                          inst.opcode == Opcode::v_div_fixup_f16 || inst.opcode == Opcode::v_min3_f16 ||
                          inst.opcode == Opcode::v_max3_f16 || inst.opcode == Opcode::v_med3_f16;
  if (!has_op_sel && !always_has) return;
  for (unsigned i = 0; i < sources.size(); ++i) {
    const Origin* field = origin_if(sources[i], Origin::Kind::subword);
    if (field != nullptr && field->select == isa::Select::word1 && source_type(row, i) == ValueType::f16) {
      sources[i] = with(field->source, sources[i].mods | OperandMod::op_sel);
    }
  }
}

/// Where VOP3 has no literal, the 32-bit form takes one as its first source.
bool Legaliser::use_short_literal_form(mir::Inst& inst, std::span<Operand> sources) {
  const isa::Row& row = isa::row(inst.opcode);
  if (!has_simple_slots(row) || row.format == Format::vopc || inst.modifiers != isa::Modifiers{}) return false;
  if (sources.front().mods != OperandMod::none || sources.back().mods != OperandMod::none) return false;
  const unsigned position = sources[0].is_constant() ? 0 : sources.size() - 1;
  const Operand literal = sources[position];
  if (!literal.is_constant() || isa::is_inline_constant(target, source_type(row, position), literal.constant_bits()) ||
      !takes_literal(target, inst.opcode, position, literal)) {
    return false;
  }
  if (position == 1) {
    if (row.swapped == Opcode::invalid || !supports(row.swapped)) return false;
    inst.opcode = row.swapped;
    std::swap(sources[0], sources[1]);
  }
  if (sources.size() == 2) sources[1] = copy_to(sources[1], Bank::vgpr);
  inst.form = Form::native;
  return true;
}

void Legaliser::legalise(mir::Inst& inst, std::span<Operand> sources) {
  if (inst.form == Form::e64 && !target.has(Feature::vop3_literal) && use_short_literal_form(inst, sources)) return;
  const isa::Row& row = isa::row(inst.opcode);
  ConstantBus bus(bus_limit(target, inst.opcode));
  // A lane mask cannot be copied to a VGPR instead, so masks get the constant bus first.
  for (unsigned i = 0; i < sources.size(); ++i) {
    if (source_type(row, i) != ValueType::lane_mask) continue;
    if (!sources[i].is_reg()) sources[i] = copy_to(sources[i], Bank::sgpr);
    bus.take(sources[i]);
  }
  for (unsigned i = 0; i < sources.size(); ++i) {
    Operand& source = sources[i];
    const ValueType type = source_type(row, i);
    if (type == ValueType::lane_mask || source.is_none()) continue;
    if (is_vector(source) && has_any(row.slots[row.def_count + i].accepts,
                                     out.banks[source.id] == Bank::agpr ? Accepts::agpr : Accepts::vgpr))
      continue;
    const Accepts accepts = isa::accepts(target, inst.opcode, inst.form, row.def_count + i);
    if (source.kind == Operand::Kind::undef && i + 1 == sources.size() && row.has(isa::Effect::tied_result)) continue;
    if (source.kind == Operand::Kind::undef && has_any(accepts, Accepts::inline_constant) && source.count <= 2)
      source.kind = Operand::Kind::constant;
    if (source.is_constant() && is_misread(target, type, source)) source = copy_to(source, Bank::sgpr);
    if (source.is_constant()) {
      if (type == ValueType::field ||
          (has_any(accepts, Accepts::inline_constant) && isa::is_inline_constant(target, type, source.constant_bits())))
        continue;
      if (has_any(accepts, Accepts::literal) && takes_literal(target, inst.opcode, i, source) &&
          bus.can_take_literal(source) && bus.take(source))
        continue;
      if (has_any(accepts, Accepts::sgpr) && !bus.is_full()) source = copy_to(source, Bank::sgpr);
    }
    if (!has_any(accepts, Accepts::vgpr)) {
      source = copy_to(source, Bank::sgpr);
    } else if (!has_any(accepts, Accepts::sgpr) || !(source.is_value() || source.is_reg()) || !bus.take(source)) {
      source = copy_to(source, Bank::vgpr);
    }
  }
}

bool Legaliser::fits_constant_bus(std::initializer_list<Operand> sources) const {
  ConstantBus bus(target.processor->constant_bus_limit);
  return std::all_of(sources.begin(), sources.end(), [&](const Operand& source) {
    return is_vector(source) || (source.is_constant() && isa::is_inline_constant(target, ValueType::b32, source.id)) ||
           bus.take(source);
  });
}

}  // namespace comber::select

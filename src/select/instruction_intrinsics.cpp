// Intrinsics that are one instruction, as their recipes describe them.
#include <algorithm>

#include "mir/hazards/errata.h"
#include "select/intrinsics.h"

namespace comber::select {
namespace {

using isa::Accepts;
using isa::ValueType;

using enum Opcode;
using enum Role;

bool is_packed(ValueType type) { return type >= ValueType::pk_b16 && type <= ValueType::pk_f32; }
bool is_float(ValueType type) { return type >= ValueType::f16 && type <= ValueType::f64; }

/// Builds the instruction from a recipe.
class InstructionBuilder {
 public:
  InstructionBuilder(Selector& selector, Value value, const Recipe& recipe)
      : s(selector), value_(value), inst_{.opcode = recipe.opcode} {
    arguments_.fill(ir::no_value);
    const unsigned operands = s.in[value].arg_count;
    for (unsigned i = 0; i < operands; ++i) apply(recipe.roles[i], s.arg(value, i));
    for (unsigned i = operands; i < recipe.role_count; ++i) apply_immediate(recipe.roles[i], 1);
    drop_zero_scales();
  }

  void emit() {
    const isa::Row& row = isa::row(inst_.opcode);
    if (inst_.form == isa::Form::native) inst_.form = s.general_form(inst_.opcode);
    std::array<Operand, isa::Instruction::max_slots> storage;
    const std::span sources(storage.data(), row.use_count);
    for (unsigned i = 0; i < sources.size(); ++i) sources[i] = source(row, i);
    storage[0].select = select_;
    if (isa::is_vector_alu(row.unit) && row.unit != isa::Unit::matrix) s.legalise(inst_, sources);
    if (!m0_.is_none()) s.set_register(isa::reg::m0, m0_);
    // In a workgroup of one wave the instruction does nothing, and that wave is the first.
    if (inst_.opcode == s_barrier_signal_isfirst) s.salu(s_cmp_eq_u32, {number(0), number(0)});
    // Only the long form of a lane swap has its control bits.
    const bool keeps_form = has_any(inst_.modifiers.flags, isa::Flag::fetch_inactive | isa::Flag::bound_ctrl);
    if (row.unit == isa::Unit::control || keeps_form) inst_.flags |= mir::InstFlag::verbatim;

    std::array<Operand, 2> results;
    for (unsigned i = 0; i < row.def_count; ++i)
      results[i] = s.fresh(bank_for(i), isa::slot_dwords(s.target, inst_.opcode, i, inst_.modifiers));
    results[0].mods = result_mods_;
    s.emit(inst_, std::span(results.data(), row.def_count), sources);
    attach_access(row);
    if (s.in[value_].type == Type::b1) return s.define(value_, mask_from_scc(s));
    if (row.def_count == 0) return;
    if (row.has(isa::Effect::exchanges)) return s.define(value_, plain(results[0]), results[1]);
    s.define(value_,
             s.out.banks[results[0].id] == Bank::agpr ? s.copy_to(plain(results[0]), Bank::vgpr) : plain(results[0]));
  }

 private:
  void apply(Role role, Value argument) {
    switch (role) {
      case src0:
      case src1:
      case src2:
      case src3:
      case src4: arguments_[static_cast<unsigned>(role) - static_cast<unsigned>(src0)] = argument; break;
      case sparse_index:
        arguments_[2] = argument;
        index_slot_ = 3;
        break;
      case to_m0:
      case to_m0_high: m0_ = shift(s, Op::shl, s.scalar(s.get(argument)), number(role == to_m0 ? 0 : 16)); break;
      case ignored: break;
      default: apply_immediate(role, s.immediate(argument));
    }
  }

  void apply_immediate(Role role, uint32_t bits) {
    isa::Modifiers& modifiers = inst_.modifiers;
    const auto flag = [&](isa::Flag which) { modifiers.flags |= bits != 0 ? which : isa::Flag::none; };
    const auto mod = [&](unsigned bit, OperandMod which) { return (bits >> bit & 1) != 0 ? which : OperandMod::none; };
    switch (role) {
      case clamp: flag(isa::Flag::clamp); break;
      case reuse_a: flag(isa::Flag::reuse_a); break;
      case reuse_b: flag(isa::Flag::reuse_b); break;
      case bound_ctrl: flag(isa::Flag::bound_ctrl); break;
      case fetch_inactive: flag(isa::Flag::fetch_inactive); break;
      case cbsz: modifiers.cbsz = bits; break;
      case abid: modifiers.abid = bits; break;
      case blgp: modifiers.blgp = bits; break;
      case selector: modifiers.selector = bits; break;
      case immediate: modifiers.immediate = static_cast<int32_t>(bits); break;
      case neg0:
      case neg1: mods_[role == neg0 ? 0 : 1] |= mod(0, OperandMod::neg); break;
      case neg_halves0:
      case neg_halves1: mods_[role == neg_halves0 ? 0 : 1] |= mod(0, OperandMod::neg | OperandMod::neg_hi); break;
      case negations:
        if (!has_any(isa::accepted_mods(s.target, inst_.opcode, inst_.form, 1), OperandMod::neg))
          return apply_immediate(blgp, bits);
        for (unsigned i = 0; i < 3; ++i) mods_[i] |= mod(i, OperandMod::neg);
        break;
      case modifier2: mods_[2] |= mod(0, OperandMod::neg) | mod(1, OperandMod::neg_hi); break;
      case high0:
      case high1:
      case high2:
        mods_[static_cast<unsigned>(role) - static_cast<unsigned>(high0)] |= mod(0, OperandMod::op_sel);
        break;
      case policy: modifiers.cache = known_cache_bits(s.target, bits, AccessFlag::load); break;
      case returns: modifiers.cache = isa::cache::atomic_return; break;
      case gds: flag(isa::Flag::gds); break;
      case tied: inst_.flags |= mir::InstFlag::tied; break;
      case source_byte:
      case source_word: pick_from_source(role, bits); break;
      case source_byte_pair:
        mods_[0] |= mod(0, OperandMod::op_sel);
        mods_[1] |= mod(1, OperandMod::op_sel);
        break;
      case result_byte:
        if (s.target.has(Feature::byte_select)) return apply_immediate(selector, bits);
        mods_[2] |= mod(0, OperandMod::op_sel);
        result_mods_ |= mod(1, OperandMod::op_sel);
        break;

      case high_result: result_mods_ |= mod(0, OperandMod::op_sel); break;
      case byte3:
      case byte4: mods_[role == byte3 ? 3 : 4] |= mod(0, OperandMod::op_sel) | mod(1, OperandMod::op_sel_hi); break;
      case scale_row_a: modifiers.scale_a |= bits & 1; break;
      case scale_format_a: modifiers.scale_a |= bits << 1; break;
      case scale_row_b: modifiers.scale_b |= bits & 1; break;
      case scale_format_b: modifiers.scale_b |= bits << 1; break;
      default: COMBER_UNREACHABLE("not an immediate role");
    }
  }

  void pick_from_source(Role role, uint32_t part) {
    if (part == 0 && (role != source_byte || !mir::has_erratum(s.target, mir::Erratum::fp8_needs_sdwa))) return;
    if (!isa::has_form(s.target, inst_.opcode, isa::Form::sdwa))
      return apply_immediate(role == source_byte ? selector : high0, part);
    inst_.form = isa::Form::sdwa;
    select_ = role == source_word ? isa::Select::word1
                                  : static_cast<isa::Select>(static_cast<unsigned>(isa::Select::byte0) + (part & 3));
  }

  /// Two constant zero scales ask for the unscaled MFMA.
  void drop_zero_scales() {
    const bool small = inst_.opcode == v_mfma_scale_f32_16x16x128_f8f6f4;
    if (!small && inst_.opcode != v_mfma_scale_f32_32x32x64_f8f6f4) return;
    if (s.is_constant(arguments_[3], 0) && s.is_constant(arguments_[4], 0))
      inst_.opcode = small ? v_mfma_f32_16x16x128_f8f6f4 : v_mfma_f32_32x32x64_f8f6f4;
  }

  [[nodiscard]] Accepts accepts(unsigned slot) const { return isa::accepts(s.target, inst_.opcode, inst_.form, slot); }
  [[nodiscard]] Bank bank_for(unsigned slot) const {
    return has_any(accepts(slot), Accepts::vgpr)   ? Bank::vgpr
           : has_any(accepts(slot), Accepts::agpr) ? Bank::agpr
                                                   : Bank::sgpr;
  }

  /// A zero accumulator needs no registers, unless the chip misreads the constant.
  Operand matrix_source(Value argument, unsigned slot) {
    std::array<Operand, 32> parts;
    const unsigned count = isa::slot_dwords(s.target, inst_.opcode, slot, inst_.modifiers);
    // The index of a sparse matrix may be narrower than its registers.
    if (count == 2 && s.in[argument].type == Type::b32 && slot == index_slot_)
      return s.run({s.part(argument), number(0)}, Bank::vgpr);
    if (ir::dwords(s.in[argument].type) < count)
      fail("a source of {} needs {} dwords, and has {}", isa::name(inst_.opcode), count,
           ir::dwords(s.in[argument].type));
    for (unsigned i = 0; i < count; ++i) parts[i] = s.part(argument, i);
    const bool zero =
        std::all_of(parts.begin(), parts.begin() + count, [](const Operand& part) { return is_number(part, 0); });
    if (zero && !inst_.has(mir::InstFlag::tied) && has_any(accepts(slot), Accepts::inline_constant) &&
        !mir::has_erratum(s.target, mir::Erratum::mfma_inline_accumulator))
      return number(0);
    return count == ir::dwords(s.in[argument].type) ? s.in_bank(argument, bank_for(slot))
                                                    : s.run(std::span(parts.data(), count), bank_for(slot));
  }

  Operand lds_address(Value address) {
    const bool has_offset =
        s.is(address, Op::add) && s.is(s.arg(address, 1), Op::constant) && s.in[s.arg(address, 1)].aux <= 0xffff;
    if (has_offset) inst_.modifiers.immediate = static_cast<int32_t>(s.in[s.arg(address, 1)].aux);
    return s.vgpr(has_offset ? s.arg(address, 0) : address);
  }

  Operand source(const isa::Row& row, unsigned index) {
    const Value argument = arguments_[index];
    const unsigned slot = row.def_count + index;
    const ValueType type = row.slots[slot].type;
    if (argument == ir::no_value && type == ValueType::field) return number(0);
    if (argument == ir::no_value)
      return row.has(isa::Effect::tied_result) && index + 1 == row.use_count ? Operand::undef() : Operand{};
    if (type == ValueType::field) return number(s.immediate(argument) & 0xffff);
    const OperandMod allowed = isa::accepted_mods(s.target, inst_.opcode, inst_.form, slot);
    // An ordinary VOP3P source has op_sel_hi set. On a matrix instruction's scales it picks a byte.
    const bool is_ordinary = row.format == isa::Format::vop3p && index < 3;
    const OperandMod mods = mods_[index] | (is_ordinary ? allowed & OperandMod::op_sel_hi : OperandMod::none);
    if (row.unit == isa::Unit::matrix) return with(matrix_source(argument, slot), mods);
    if (row.unit == isa::Unit::lds && index == 0 && m0_.is_none()) return lds_address(argument);
    if (has_any(inst_.modifiers.flags, isa::Flag::gds)) {
      // A global wave sync's data must be in an even register.
      s.set_register(isa::reg::v0, s.get(argument));
      return Operand::reg(isa::reg::v0);
    }
    if (!isa::is_vector_alu(row.unit)) {
      const Operand operand = s.get(argument);
      const bool fits =
          operand.is_constant() && operand.count == 1 &&
          (has_any(accepts(slot), Accepts::literal) ||
           (has_any(accepts(slot), Accepts::inline_constant) && isa::is_inline_constant(s.target, type, operand.id)));
      if (inst_.opcode == s_get_barrier_state && !(fits && isa::is_inline_constant(s.target, type, operand.id))) {
        m0_ = s.scalar(operand);  // It reads no other register.
        return Operand::reg(isa::reg::m0);
      }
      return fits ? operand : s.in_bank(argument, bank_for(slot));
    }
    // The manuals do not agree that neg_hi is abs on the addend of a dot product.
    const bool takes_modifiers = is_float(type) && row.format != isa::Format::vop3p &&
                                 has_all(allowed, OperandMod::neg | OperandMod::abs) &&
                                 (type == ValueType::f16) == (s.in[argument].type == Type::b16);
    Operand operand = takes_modifiers ? float_source(s, argument) : s.get(argument);
    if (is_packed(type) && operand.is_constant()) operand = s.copy_to(operand, Bank::sgpr);
    return with(operand, mods);
  }

  void attach_access(const isa::Row& row) {
    // An instruction without an access may touch anything.
    if (!row.has(isa::Effect::loads) || row.has(isa::Effect::stores | isa::Effect::side_effects)) return;
    if (s.is(value_, Op::transposing_load)) return s.attach(s.in.memory[s.in[value_].aux].access);
    s.attach({.space = row.unit == isa::Unit::lds    ? Space::lds
                       : row.unit == isa::Unit::flat ? Space::flat
                                                     : Space::global,
              .flags = AccessFlag::load,
              .bytes = row.access_bytes});
  }

  Selector& s;
  Value value_;
  mir::Inst inst_;
  std::array<Value, isa::Instruction::max_slots> arguments_{};
  std::array<OperandMod, isa::Instruction::max_slots> mods_{};
  OperandMod result_mods_ = OperandMod::none;
  Operand m0_;
  unsigned index_slot_ = 0;  ///< Of a sparse matrix's index, if it has one.
  isa::Select select_ = isa::Select::dword;
};

}  // namespace

void select_instruction_intrinsic(Selector& s, Value value, const Recipe& recipe) {
  InstructionBuilder(s, value, recipe).emit();
}

}  // namespace comber::select

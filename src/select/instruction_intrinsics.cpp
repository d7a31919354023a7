// Intrinsics that are one instruction, driven by ir/instruction_intrinsics.def.
#include <algorithm>
#include <cstring>

#include "select/intrinsics.h"

namespace comber::select {
namespace {

using isa::Accepts;
using isa::ValueType;

/// What becomes of one argument.
enum class Role : uint8_t {
  end,
  src0,
  src1,
  src2,
  src3,
  src4,
  ignored,
  to_m0,
  to_m0_high,
  policy,
  returns,
  gds,
  tied,

  source_byte,
  source_word,  ///< Picks a part of the first source, by SDWA where the chip has it.
  source_byte_pair,
  result_byte,  ///< Picks a byte through two op_sel bits.

  clamp,
  cbsz,
  abid,
  blgp,
  selector,
  immediate,
  reuse_a,
  reuse_b,
  bound_ctrl,
  fetch_inactive,
  neg0,
  neg1,  ///< Negates a source, or marks its elements as signed.
  neg_halves0,
  neg_halves1,
  negations,  ///< A bit for each of three sources, on chips that negate them; otherwise blgp.
  modifier2,  ///< Bit 0 negates the third source, and bit 1 takes its absolute value.
  high0,
  high1,
  high2,
  high_result,  ///< op_sel.
  byte3,
  byte4,  ///< Picks a byte of a source, through op_sel and op_sel_hi.
  scale_row_a,
  scale_format_a,
  scale_row_b,
  scale_format_b,
  // These stand alone, for a lowering of its own; the row's opcode says which chips have the intrinsic.
  same_value,
  all_lanes,
  wave_reduction,
  whole_wave_value,
  wave_shuffle,
  quad_vote,
  fast_division,
  clamped_rsq,
  ordered_add,
  ordered_swap,
  scalar_buffer_load,
  formatted_access,
  wide_product24,
  named_barrier,
  export_ready,
  exiting_wave,
  wave_id,
  cycle_counter,
  real_time,
  cluster_id_x,
  cluster_id_y,
  cluster_id_z,
  /// The nibbles of ttmp6, in order.
  in_cluster_x,
  in_cluster_y,
  in_cluster_z,
  last_in_cluster_x,
  last_in_cluster_y,
  last_in_cluster_z,
  last_in_cluster,
  flat_in_cluster,
};

struct Recipe {
  Opcode opcode;
  std::array<Role, 14> roles;
};

using enum Opcode;
using enum Role;
constexpr auto recipes = std::to_array<Recipe>({
#define INSTRUCTION(name, uniformity, behaviour, opcode, ...) {opcode, {__VA_ARGS__}},
#include "ir/instruction_intrinsics.def"
#undef INSTRUCTION
});

bool is_packed(ValueType type) { return type >= ValueType::pk_b16 && type <= ValueType::pk_f32; }
bool is_float(ValueType type) { return type >= ValueType::f16 && type <= ValueType::f64; }

/// Among the rows of one name, the first that the chip has and whose result is as wide as the call's.
const Recipe& choose_recipe(const Selector& s, Value value) {
  const uint32_t first = s.in[value].aux;
  const char* name = ir::info(static_cast<ir::Intrinsic>(first)).name;
  const Type type = s.in[value].type;
  unsigned chips = 0;
  const auto has_same_name = [&](uint32_t id) {
    return id - ir::named_intrinsic_count < recipes.size() &&
           std::strcmp(ir::info(static_cast<ir::Intrinsic>(id)).name, name) == 0;
  };
  for (uint32_t id = first; has_same_name(id); ++id) {
    const Recipe& recipe = recipes[id - ir::named_intrinsic_count];
    const isa::Row& row = isa::row(recipe.opcode);
    chips |= row.chips;
    if (!s.supports(recipe.opcode)) continue;
    if (row.def_count == 0 || type == Type::none || recipe.roles[0] >= same_value) return recipe;
    const bool is_last = !has_same_name(id + 1);
    const bool is_half = row.slots[0].type == ValueType::f16 || row.slots[0].type == ValueType::bf16;
    const unsigned dwords = isa::slot_dwords(s.target, recipe.opcode, 0) * (row.has(isa::Effect::exchanges) ? 2 : 1);
    if (dwords == ir::dwords(type) && (is_last || is_half == (type == Type::b16))) return recipe;
  }
  if ((chips >> static_cast<unsigned>(s.target.chip()) & 1) == 0) refuse_intrinsic(s, value, chips);
  fail("llvm.amdgcn.{} has no form with a {}-bit result on {} with waves of {} lanes", name, ir::bit_width(type),
       s.target.processor->name, s.target.wave_size);
}

/// Builds the instruction from a recipe.
class InstructionBuilder {
 public:
  InstructionBuilder(Selector& selector, Value value, const Recipe& recipe)
      : s(selector), value_(value), inst_{.opcode = recipe.opcode} {
    arguments_.fill(ir::no_value);
    for (unsigned i = 0; i < s.in[value].arg_count; ++i) apply(recipe.roles[i], s.arg(value, i));
    for (unsigned i = s.in[value].arg_count; i < recipe.roles.size() && recipe.roles[i] != end; ++i)
      apply_immediate(recipe.roles[i], 1);
    drop_zero_scales();
  }

  void emit() {
    const isa::Row& row = isa::row(inst_.opcode);
    if (inst_.form == isa::Form::native) inst_.form = s.general_form(inst_.opcode);
    std::array<Operand, isa::Instruction::max_operands> storage;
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
    if (role == end) {
      memory_ = s.immediate(argument);
    } else if (role <= src4) {
      arguments_[static_cast<unsigned>(role) - static_cast<unsigned>(src0)] = argument;
    } else if (role == to_m0 || role == to_m0_high) {
      m0_ = shift(s, Op::shl, s.scalar(s.get(argument)), number(role == to_m0 ? 0 : 16));
    } else if (role != ignored) {
      apply_immediate(role, s.immediate(argument));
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
      case policy: modifiers.cache = known_cache_bits(s.target, bits); break;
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
        if (!s.target.has(Feature::sdwa)) return apply_immediate(selector, bits);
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
    if (part == 0) return;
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

  /// A zero accumulator needs no registers, except where its bank is forced: that chip misreads the constant.
  Operand matrix_source(Value argument, unsigned slot) {
    std::array<Operand, 32> parts;
    const unsigned count = isa::slot_dwords(s.target, inst_.opcode, slot, inst_.modifiers);
    // The index of a sparse matrix may be narrower than its registers.
    if (count == 2 && s.in[argument].type == Type::b32 && isa::name(inst_.opcode).starts_with("v_swmmac") && slot == 3)
      return s.run({s.part(argument), number(0)}, Bank::vgpr);
    if (ir::dwords(s.in[argument].type) < count)
      fail("a source of {} needs {} dwords, and has {}", isa::name(inst_.opcode), count,
           ir::dwords(s.in[argument].type));
    for (unsigned i = 0; i < count; ++i) parts[i] = s.part(argument, i);
    const bool zero =
        std::all_of(parts.begin(), parts.begin() + count, [](const Operand& part) { return is_number(part, 0); });
    if (zero && !inst_.has(mir::InstFlag::tied) && has_all(accepts(slot), Accepts::inline_constant | Accepts::vgpr))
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
    if (memory_ < s.in.memory.size()) return s.attach(s.in.memory[memory_].access);
    s.attach({.space = row.unit == isa::Unit::lds    ? Space::lds
                       : row.unit == isa::Unit::flat ? Space::flat
                                                     : Space::global,
              .flags = AccessFlag::load,
              .bytes = row.access_bytes});
  }

  Selector& s;
  Value value_;
  mir::Inst inst_;
  std::array<Value, isa::Instruction::max_operands> arguments_{};
  std::array<OperandMod, isa::Instruction::max_operands> mods_{};
  OperandMod result_mods_ = OperandMod::none;
  Operand m0_;
  uint32_t memory_ = ~0U;  ///< Into Function::memory: import gives a transposing read that as one more argument.
  isa::Select select_ = isa::Select::dword;
};

}  // namespace

bool is_whole_wave_value(const Selector& s, Value value) {
  if (!s.is(value, Op::intrinsic)) return false;
  const uint32_t id = s.in[value].aux;
  return id < ir::named_intrinsic_count ? static_cast<ir::Intrinsic>(id) == ir::Intrinsic::strict_wwm
                                        : recipes[id - ir::named_intrinsic_count].roles[0] == whole_wave_value;
}

void select_instruction_intrinsic(Selector& s, Value value) {
  constexpr uint32_t place_in_cluster_field = 28 | 21 << 6 | 3 << 11;  // hwreg(HW_REG_IB_STS2, 21, 4)
  constexpr uint32_t real_time_message = 131;
  const Recipe& recipe = choose_recipe(s, value);
  switch (const Role role = recipe.roles[0]) {
    case same_value: return select_same_value(s, value);
    case all_lanes: return s.define(value, Operand::constant(~0U, s.target.mask_dwords()));
    case wave_reduction: return select_wave_reduction(s, value, recipe.opcode);
    case whole_wave_value: return select_whole_wave_value(s, value);
    case wave_shuffle: return select_wave_shuffle(s, value);
    case quad_vote: return select_quad_vote(s, value);
    case fast_division: return select_fast_division(s, value);
    case clamped_rsq: return select_clamped_rsq(s, value);
    case ordered_add:
    case ordered_swap: return select_ordered_count(s, value, role == ordered_swap);
    case scalar_buffer_load: return select_scalar_buffer_load(s, value, recipe.opcode);
    case formatted_access: return select_formatted_access(s, value, recipe.opcode);

    case wide_product24: return select_wide_product24(s, value, recipe.opcode);
    case named_barrier: return select_named_barrier(s, value, recipe.opcode);
    case export_ready: s.salu(s_wait_event, {number(s.target.has(Feature::split_counters) ? 2 : 0)}); return;
    case exiting_wave: return select_exiting_wave(s, value);
    case cycle_counter: return select_cycle_counter(s, value);
    case real_time: return s.define(value, s.salu(s_sendmsg_rtn_b64, {number(real_time_message)}));
    case wave_id: return select_launch_field(s, value, 8, 25, 5);
    case cluster_id_x: return select_launch_field(s, value, 9, 0, 32);
    case cluster_id_y:
    case cluster_id_z: return select_launch_field(s, value, 7, role == cluster_id_y ? 0 : 16, 16);
    case flat_in_cluster: return s.define(value, s.salu(s_getreg_b32, {number(place_in_cluster_field)}));
    default:
      if (role >= in_cluster_x)
        return select_launch_field(s, value, 6, 4 * (static_cast<unsigned>(role) - static_cast<unsigned>(in_cluster_x)),
                                   4);
      InstructionBuilder(s, value, recipe).emit();
  }
}

}  // namespace comber::select

// VOPD: two vector instructions in one, of two dwords or (gfx1250) three.

#include "isa/codec.h"
#include "isa/constants.h"
#include "isa/encoder.h"
#include "isa/features.h"
#include "support/error.h"

namespace comber::isa {
namespace {

constexpr unsigned pair_bus_limit = 2;
constexpr unsigned port_count = 3;

Trait trait_of(Extra place) {
  return static_cast<Trait>(to_bits(Trait::pair_x)
                            << (static_cast<unsigned>(place) - static_cast<unsigned>(Extra::pair_x)));
}

/// The VGPRs that a half reads through one of the three source ports; null if it reads none.
const Operand* port_read(const Instruction& instruction, unsigned port) {
  if (port >= row(instruction.opcode).use_count) return nullptr;
  const Operand& operand = instruction.use(port);
  return operand.kind == Operand::Kind::reg && operand.reg >= reg::v0 ? &operand : nullptr;
}

/// One bit per bank. A 64-bit operand starts at an even register, so it does not wrap.
unsigned banks_of(const Operand& operand, unsigned banks) {
  return ((1U << operand.count) - 1) << (operand.reg % banks);
}

bool overlap(const Operand& a, const Operand& b) { return a.reg < b.reg + b.count && b.reg < a.reg + a.count; }

}  // namespace

void Encoder::add_half(const Instruction& instruction, Extra place) {
  const bool is_x = place == Extra::pair_x || place == Extra::long_pair_x;
  const Entry entry(target_, instruction.opcode, is_x ? Form::dual_x : Form::dual_y);
  const Layout& layout = layout_of(target_, place);
  in_second_ = !is_x;
  if (!entry.shape.has(trait_of(place))) refuse("it cannot stand in that half of a VOPD pair");
  if (!check_counts(entry, instruction)) return;
  dwords_ = layout.dwords;
  code_.put_dword(0, layout.prefix);
  code_.put(layout.number, entry.encoding.dual_number);
  Word modifiers = pack_modifiers(instruction);
  unsigned slots = entry.slot_count();
  if (instruction.opcode == Opcode::v_bitop3_b32) {  // Its table takes the place of the third source, which is zero.
    const Operand& third = instruction.operands[--slots];
    if (third.kind != Operand::Kind::constant || third.value != 0) refuse("must be zero in a VOPD pair", slots);
    code_.put(layout[Field::src2], instruction.modifiers.immediate);
    modifiers &= ~(Word{0xff} << isa::place(Knob::table));
  }
  add_operands(entry, layout, instruction, slots);
  const ModifierSet& wide = modifier_sets[entry.shape.wide_modifiers];
  for (unsigned slot = 1; slot < slots; ++slot) {
    const uint8_t negation = isa::place(slot, OperandMod::neg);
    modifiers &= ~(Word{1} << isa::place(slot, OperandMod::op_sel_hi));
    const bool is_register = instruction.operands[slot].kind == Operand::Kind::reg;
    if (layout.negations == 0 || !is_register || !wide.has(negation) || (modifiers >> negation & 1) == 0) continue;
    code_.set(layout.negations + slot - 1);
    modifiers &= ~(Word{1} << negation);
  }
  if (modifiers != 0) refuse("it has a modifier that a VOPD pair lacks");
  if (layout.negations != 0 && literal_dwords_ != 0) refuse("a three-dword VOPD pair takes no literal");
}

void Encoder::check_pair_banks(const Instruction& x, const Instruction& y, bool is_long) {
  if (is_long ? overlap(x.def(0), y.def(0)) : (x.def(0).reg ^ y.def(0).reg) % 2 == 0) {
    refuse(is_long ? "overlaps the other half's result"
                   : "must be even if the other half's result is odd, and odd if even",
           0);
  }
  // From gfx12 on, the second of two moves reads through the third port.
  if (target_.processor->generation >= 12 && x.opcode == Opcode::v_mov_b32 && y.opcode == x.opcode) return;
  const bool shares_reads = target_.has(Feature::long_dual_issue);
  for (unsigned port = 0; port < port_count; ++port) {
    const Operand* first = port_read(x, port);
    const Operand* second = port_read(y, port);
    if (first == nullptr || second == nullptr ||
        (shares_reads && first->reg == second->reg && first->count == second->count))
      continue;
    const unsigned banks = port == 2 && !is_long ? 2 : 4;
    if ((banks_of(*first, banks) & banks_of(*second, banks)) != 0)
      refuse("is in the same VGPR bank as the other half's", port + 1);
  }
}

Problem Encoder::add_pair(const Instruction& x, const Instruction& y) {
  const auto attempt = [&](Encoder& encoder, bool is_long) {
    encoder.add_half(x, is_long ? Extra::long_pair_x : Extra::pair_x);
    encoder.add_half(y, is_long ? Extra::long_pair_y : Extra::pair_y);
    if (!encoder.problem_) encoder.check_pair_banks(x, y, is_long);
    if (encoder.bus_count_ > pair_bus_limit)
      encoder.refuse("the pair reads more than two scalar registers and literals");
    const VgprMsb first = needed_vgpr_msb(x);
    const VgprMsb second = needed_vgpr_msb(y);
    if (((first.bits ^ second.bits) & first.mask & second.mask) != 0)
      encoder.refuse("the halves need different s_set_vgpr_msb bits");
    return encoder.problem_;
  };
  if (!attempt(*this, false) || !target_.has(Feature::long_dual_issue)) return problem_;
  code_ = {};
  problem_ = {};
  literal_dwords_ = bus_count_ = 0;
  return attempt(*this, true);
}

void encode_dual(const Target& target, const Instruction& x, const Instruction& y, std::vector<uint32_t>& code) {
  Encoder encoder(target);
  if (const Problem problem = encoder.add_pair(x, y)) fail("{}", describe(target, problem.in_second ? y : x, problem));
  encoder.append_to(code);
}

bool can_encode_dual(const Target& target, const Instruction& x, const Instruction& y) {
  return !Encoder(target).add_pair(x, y);
}

}  // namespace comber::isa

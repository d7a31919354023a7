// Inline assembly becomes machine instructions, so that waits and hazards cover it.
//
// Each operand gets registers that the statement does not name itself. A lone ALU instruction then trades them for
// values, and is allocated and scheduled like any other; a longer statement keeps them.
#include <algorithm>
#include <bit>
#include <bitset>
#include <cctype>

#include "isa/parser.h"
#include "mir/effects.h"
#include "select/constraints.h"
#include "select/lowering.h"
#include "support/bits.h"

namespace comber::select {
namespace {

using Kind = Constraint::Kind;

std::string register_name(const Operand& registers) {
  const Bank bank = isa::bank_of(registers.id);
  const unsigned first = registers.id - (bank == Bank::sgpr ? 0 : bank == Bank::vgpr ? isa::reg::v0 : isa::reg::a0);
  if (registers.id == isa::reg::m0) return "m0";
  if (bank == Bank::sgpr && (first == isa::reg::vcc || first == isa::reg::exec))
    return std::string(first == isa::reg::vcc ? "vcc" : "exec") + (registers.count == 1 ? "_lo" : "");
  const char letter = "sva"[static_cast<unsigned>(bank)];
  return registers.count == 1 ? fmt::format("{}{}", letter, first)
                              : fmt::format("{}[{}:{}]", letter, first, first + registers.count - 1);
}

class Statement {
 public:
  Statement(Selector& selector, Value value)
      : s(selector),
        value_(value),
        assembly_(selector.in.assembly[selector.in[value].aux]),
        constraints_(parse_constraints(selector.target, assembly_.constraints)),
        outputs_(assembly_.outputs.size()) {
    if (constraints_.operands.size() != outputs_ + s.in[value].arg_count)
      fail("the constraints do not match the operands");
  }

  void select() {
    reserve_named_registers();
    std::vector<std::string> names;
    for (unsigned i = 0; i < constraints_.operands.size(); ++i) names.push_back(place_operand(i));
    for (const std::string& line : expand_template(assembly_.text, names)) parse(line);
    if (!emit_on_values()) emit_on_registers();
  }

 private:
  [[nodiscard]] Value input(unsigned operand) const { return s.arg(value_, operand - outputs_); }
  [[nodiscard]] Type type_of(unsigned operand) const {
    return operand < outputs_ ? assembly_.outputs[operand] : s.in[input(operand)].type;
  }
  [[nodiscard]] bool is_mask(unsigned operand, Bank bank) const {
    return type_of(operand) == Type::b1 && bank == Bank::sgpr;
  }
  [[nodiscard]] unsigned width(unsigned operand, Bank bank) const {
    return is_mask(operand, bank) ? s.target.mask_dwords() : ir::dwords(type_of(operand));
  }

  void take(unsigned first, unsigned count) {
    for (unsigned i = 0; i < count; ++i) taken_.set(first + i);
  }

  void reserve_named_registers() {
    take(mir::abi::return_address, 4);
    for (const Operand& clobber : constraints_.clobbers) take(clobber.id, clobber.count);
    for (unsigned i = 0; i < constraints_.operands.size(); ++i) {
      const Constraint& constraint = constraints_.operands[i];
      if (constraint.kind == Kind::fixed_register) take(constraint.number, width(i, constraint.bank));
    }
    const std::string_view text = assembly_.text;
    const auto is_word = [&](size_t at) {
      return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
    };
    for (size_t start = 0, end = 0; start < text.size(); start = std::max(end, start + 1)) {
      for (end = start; is_word(end);) ++end;
      if (end == start + 1 && text.substr(end).starts_with('['))
        end = std::min(text.find(']', end), text.size() - 1) + 1;
      if (end == start || text[start + 1 < end ? start + 1 : start] == '_') continue;
      if (const auto named = isa::parse_register(s.target, text.substr(start, end - start)))
        take(named->reg, named->count);
    }
  }

  Operand free_registers(Bank bank, unsigned count) {
    const isa::Processor& chip = *s.target.processor;
    const unsigned base = bank == Bank::sgpr ? isa::reg::s0 : bank == Bank::vgpr ? isa::reg::v0 : isa::reg::a0;
    const unsigned size = bank == Bank::sgpr   ? chip.sgprs
                          : bank == Bank::vgpr ? std::min<unsigned>(chip.vgprs, 256)
                                               : chip.agprs;
    const unsigned step = std::min(std::bit_ceil(count), bank == Bank::sgpr ? 4U : 2U);
    for (unsigned first = base; first + count <= base + size; first += step) {
      unsigned free = 0;
      while (free < count && !taken_[first + free]) ++free;
      if (free < count) continue;
      take(first, count);
      return Operand::reg(first, count);
    }
    fail("the operands need more than the chip's {} registers", size);
  }

  /// Gives an operand its registers, and returns its spelling.
  std::string place_operand(unsigned operand) {
    const Constraint& constraint = constraints_.operands[operand];
    if (operand >= outputs_ && constraint.takes_immediate && s.is(input(operand), Op::constant)) {
      homes_.emplace_back();
      return fmt::format("{}", type_of(operand) == Type::b1
                                   ? static_cast<int64_t>(s.in[input(operand)].aux)
                                   : sign_extend(s.in[input(operand)].bits(), ir::bit_width(type_of(operand))));
    }
    switch (constraint.kind) {
      case Kind::immediate: fail("operand {} must be a constant", operand);
      case Kind::tied:
        if (constraint.number >= outputs_ || operand < outputs_) fail("operand {} is tied to no output", operand);
        homes_.push_back(homes_[constraint.number]);
        break;
      case Kind::fixed_register:
        homes_.push_back(Operand::reg(constraint.number, width(operand, constraint.bank)));
        break;
      case Kind::any_register:
        homes_.push_back(free_registers(constraint.bank, width(operand, constraint.bank)));
        break;
    }
    if (operand >= outputs_ && isa::bank_of(homes_.back().id) == Bank::sgpr && type_of(operand) != Type::b1 &&
        s.in[input(operand)].divergent()) {
      fail("operand {} must be in an SGPR, but its value may differ between lanes; use llvm.amdgcn.readfirstlane",
           operand);
    }
    return register_name(homes_.back());
  }

  void parse(const std::string& line) {
    const isa::Parsed parsed = isa::parse_instruction(s.target, line);
    for (unsigned i = 0; i < parsed.count; ++i) {
      if (!parsed.symbol.empty() || isa::row(parsed.instructions[i].opcode).has(isa::Effect::jumps))
        fail("labels, symbols and branches are not supported");
      code_.push_back(mir::from_instruction(s.out, parsed.instructions[i]));
    }
  }

  Operand input_value(unsigned operand) {
    const Bank bank = isa::bank_of(homes_[operand].id);
    if (type_of(operand) == Type::b1 && bank != Bank::sgpr)
      return s.valu(Opcode::v_cndmask_b32, {number(0), number(1), s.get(input(operand))});
    return s.in_bank(input(operand), bank);
  }

  void define_outputs(std::span<const Operand> results) {
    std::vector<Operand> parts;
    for (unsigned i = 0; i < results.size(); ++i) {
      Operand result = results[i];
      if (is_mask(i, s.out.banks[result.id])) result = s.valu(Opcode::v_cndmask_b32, {number(0), number(1), result});
      if (s.out.banks[result.id] == Bank::agpr) result = s.copy_to(result, Bank::vgpr);
      for (unsigned dword = 0; dword < result.count; ++dword) parts.push_back(dword_of(result, dword));
    }
    s.define_parts(value_, parts);
  }

  /// The last operand from `first` on that lives in exactly these registers.
  [[nodiscard]] std::optional<unsigned> operand_in(const Operand& registers, unsigned first) const {
    for (unsigned i = homes_.size(); i-- > first;) {
      if (homes_[i] == plain(registers)) return i;
    }
    return {};
  }

  bool emit_on_values() {
    if (code_.size() != 1 || outputs_ != 1 || !constraints_.clobbers.empty() || constraints_.clobbers_memory)
      return false;
    mir::Inst inst = code_[0];
    const isa::Row& row = isa::row(inst.opcode);
    const bool plain_form = inst.form == isa::Form::native || inst.form == isa::Form::e64;
    const bool pinned = std::any_of(constraints_.operands.begin(), constraints_.operands.end(),
                                    [](const Constraint& c) { return c.kind == Kind::fixed_register; });
    if (pinned || !plain_form || row.unit != isa::Unit::valu || row.def_count != 1 ||
        row.has(isa::Effect::reads_vcc | isa::Effect::reads_m0 | isa::Effect::writes_exec) ||
        (assembly_.side_effects && s.out.info().changes_mode))
      return false;
    // A result in one half keeps the other, which only a register can express.
    if (s.out.defs(inst)[0] != homes_[0] ||
        (row.slots[0].dwords == 1 && row.slots[0].type != isa::ValueType::b32 &&
         row.slots[0].type != isa::ValueType::f32 && operand_in(homes_[0], outputs_)))
      return false;
    std::vector<Operand> sources(s.out.uses(inst).begin(), s.out.uses(inst).end());
    if (!std::all_of(sources.begin(), sources.end(),
                     [&](const Operand& o) { return !o.is_reg() || operand_in(o, outputs_); }))
      return false;
    // A dword may stay a constant or an SGPR wherever the instruction reads that just as well.
    const bool relaxed = !row.has(isa::Effect::cross_lane | isa::Effect::tied_result) &&
                         (row.format == isa::Format::vop3 || s.general_form(inst.opcode) == isa::Form::e64);
    for (unsigned i = 0; i < sources.size(); ++i) {
      if (!sources[i].is_reg()) continue;
      const unsigned operand = *operand_in(sources[i], outputs_);
      const isa::ValueType type = row.slots[1 + i].type;
      const bool is_dword =
          type_of(operand) == Type::b32 && (type == isa::ValueType::b32 || type == isa::ValueType::f32);
      sources[i] = with(relaxed && is_dword ? s.get(input(operand)) : input_value(operand), sources[i].mods);
    }
    if (s.general_form(inst.opcode) == isa::Form::e64) inst.form = isa::Form::e64;
    s.legalise(inst, sources);
    if (assembly_.side_effects) inst.flags |= mir::InstFlag::verbatim;
    if (constraints_.operands[0].early_clobber) inst.flags |= mir::InstFlag::early_clobber;
    const Operand result = s.fresh(isa::bank_of(homes_[0].id), homes_[0].count);
    s.emit(inst, std::span(&result, 1), sources);
    define_outputs(std::span(&result, 1));
    return true;
  }

  void emit_on_registers() {
    std::vector<Operand> inputs;
    std::vector<Operand> values;
    for (unsigned i = outputs_; i < homes_.size(); ++i) {
      if (homes_[i].is_none()) continue;
      inputs.push_back(homes_[i]);
      values.push_back(input_value(i));
    }
    for (unsigned i = 0; i < inputs.size(); ++i) s.set_register(inputs[i].id, values[i]);
    s.emit({.pseudo = mir::Pseudo::asm_begin}, {}, inputs);
    const uint32_t location = s.last().location;
    for (mir::Inst inst : code_) {
      inst.flags |= mir::InstFlag::verbatim;
      inst.location = location;
      s.out.blocks[s.block()].insts.push_back(inst);
    }
    std::vector<Operand> written(homes_.begin(), homes_.begin() + outputs_);
    for (const Operand& clobber : constraints_.clobbers) {
      if (clobber.id != isa::reg::scc && clobber.id != isa::reg::exec) written.push_back(clobber);
    }
    s.emit({.pseudo = mir::Pseudo::asm_end}, written, {});
    std::vector<Operand> results;
    for (unsigned i = 0; i < outputs_; ++i) {
      results.push_back(s.fresh(isa::bank_of(homes_[i].id), homes_[i].count));
      s.emit({.pseudo = mir::Pseudo::gather}, {results.back()}, {homes_[i]});
    }
    define_outputs(results);
  }

  Selector& s;
  Value value_;
  const ir::InlineAssembly& assembly_;
  Constraints constraints_;
  unsigned outputs_;
  std::bitset<isa::reg::end + 32> taken_;
  std::vector<Operand> homes_;  ///< Per operand; none for an immediate.
  std::vector<mir::Inst> code_;
};

}  // namespace

void select_inline_assembly(Selector& s, Value value) {
  try {
    Statement(s, value).select();
  } catch (const Error& error) {
    fail("in the inline assembly \"{}\": {}", s.in.assembly[s.in[value].aux].text, error.diagnostic.message);
  }
}

}  // namespace comber::select

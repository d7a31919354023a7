// Inline assembly becomes machine instructions, so that waits and hazards cover it.
//
// A lone ALU instruction is allocated and scheduled like any other. Any other statement is one pseudo until registers
// and order are final; its instructions wait in Function::statements.
#include <algorithm>
#include <bitset>

#include "assembler/fragments.h"
#include "isa/parser.h"
#include "mir/budget.h"
#include "mir/effects.h"
#include "select/assembly_template.h"
#include "select/lowering.h"
#include "support/bits.h"

namespace comber::select {
namespace {

using ir::Constraint;
using isa::Effect;
using Kind = Constraint::Kind;

std::string register_name(const Operand& registers) {
  const Bank bank = isa::bank_of(registers.id);
  const unsigned first = registers.id - (bank == Bank::sgpr ? 0 : bank == Bank::vgpr ? isa::reg::v0 : isa::reg::a0);
  if (registers.id == isa::reg::m0) return "m0";
  if (registers.id == isa::reg::scc) return "scc";
  if (bank == Bank::sgpr && first >= isa::reg::vcc) {
    if ((first & ~1U) != isa::reg::vcc && (first & ~1U) != isa::reg::exec)
      fail("of the special registers, only vcc, exec, m0 and scc can be operands");
    return fmt::format("{}{}", first < isa::reg::exec ? "vcc" : "exec",
                       registers.count != 1 ? ""
                       : first % 2 == 0     ? "_lo"
                                            : "_hi");
  }
  const char letter = "sva"[static_cast<unsigned>(bank)];
  return registers.count == 1 ? fmt::format("{}{}", letter, first)
                              : fmt::format("{}[{}:{}]", letter, first, first + registers.count - 1);
}

Bank bank_of(Constraint::Bank bank) {
  return bank == Constraint::Bank::sgpr ? Bank::sgpr : bank == Constraint::Bank::vgpr ? Bank::vgpr : Bank::agpr;
}

/// Fails on a constraint that the chip does not have.
void check_constraint(const isa::Target& target, const Constraint& constraint) {
  const std::string& text = constraint.text;
  if (constraint.kind == Kind::memory)
    fail("the constraint '{}' passes its operand through memory, which is not supported", text);
  if (constraint.kind == Kind::unknown)
    fail("the constraint '{}' is unknown; use v, s, a, i, or a register in braces", text);
  if (constraint.kind == Kind::any_register && constraint.bank == Constraint::Bank::agpr &&
      target.processor->agprs == 0)
    fail("the constraint '{}' asks for AGPRs, and {} has none", text, target.processor->name);
}

/// Fails on a numbered register beyond the chip's.
std::optional<isa::Operand> find_register(const isa::Target& target, const std::string& name) {
  const std::optional<isa::Operand> named = isa::parse_register(target, name);
  const bool is_numbered = name.find_first_of("sva") == 0 && name.find_first_of("0123456789[") == 1;
  if (is_numbered && (!named || (name[0] == 's' && named->reg + named->count > target.processor->sgprs))) {
    fail("{} has no register '{}': its limits are {} SGPRs, {} VGPRs and {} AGPRs", target.processor->name, name,
         target.processor->sgprs, target.processor->vgprs, target.processor->agprs);
  }
  return named;
}

/// gfx9 lacks s102 to s105, but code that is written for several chips may list them as clobbered.
bool is_register_of_other_chips(const isa::Target& target, std::string_view name) {
  if (target.processor->agprs == 0 && name.starts_with('a') && name.find_first_of("0123456789[") == 1) return true;
  return target.processor->sgprs == 102 && name.size() == 4 && name >= "s102" && name <= "s105";
}

unsigned named_register(const isa::Target& target, const Constraint& constraint) {
  const std::optional<isa::Operand> named = find_register(target, constraint.register_name);
  if (!named) fail("the constraint '{}' names no register of {}", constraint.text, target.processor->name);
  return named->reg;
}

/// Whether other code may keep something in the register.
bool holds_data(unsigned reg) { return reg < isa::reg::ttmp0 || reg == isa::reg::m0 || reg >= isa::reg::v0; }

/// The registers that a statement's text names, or that its instructions imply.
struct NamedRegisters {
  std::bitset<isa::reg::end> read_first;  ///< Before the statement writes them.
  std::bitset<isa::reg::end> written;

  void read(const Operand& operand) {
    for (unsigned reg = operand.id; operand.is_reg() && reg < operand.id + operand.count; ++reg)
      read_first[reg] = read_first[reg] || !written[reg];
  }
  void write(const Operand& operand) {
    for (unsigned i = 0; operand.is_reg() && i < operand.count; ++i) written[operand.id + i] = true;
  }

  void add(const mir::Function& function, const mir::Inst& inst) {
    const isa::Row& row = isa::row(inst.opcode);
    const Operand vcc = Operand::reg(isa::reg::vcc, function.target.mask_dwords());
    for (const Operand& source : function.uses(inst))
      read(source.is_reg() && source.id == isa::reg::vccz ? vcc : source);
    if (row.has(Effect::reads_vcc)) read(vcc);
    if (row.has(Effect::reads_m0) || has_any(inst.modifiers.flags, isa::Flag::gds)) read(Operand::reg(isa::reg::m0));
    for (const Operand& result : function.defs(inst)) write(result);
    if (row.has(Effect::writes_m0)) write(Operand::reg(isa::reg::m0));
  }
};

/// Appends those of `registers` that hold data, and that `operands` lacks.
void append_registers(std::bitset<isa::reg::end> registers, std::vector<Operand>& operands) {
  if (registers.none()) return;
  for (const Operand& operand : operands) {
    for (unsigned i = 0; operand.is_reg() && i < operand.count; ++i) registers[operand.id + i] = false;
  }
  for (unsigned reg = 0; reg < isa::reg::end; ++reg) {
    if (registers[reg] && holds_data(reg)) operands.push_back(Operand::reg(reg));
  }
}

/// The registers of an output, of an input, or of both.
struct Home {
  Bank bank;
  unsigned dwords;
  bool is_output;
  Operand fixed{};                  ///< None if the allocator chooses.
  std::optional<unsigned> input{};  ///< The operand whose value they hold at the start.
  bool is_written = false;
};

class Statement {
 public:
  Statement(Selector& selector, Value value)
      : s(selector),
        value_(value),
        assembly_(selector.in.assembly[selector.in[value].aux]),
        constraints_(assembly_.constraints),
        outputs_(assembly_.outputs.size()) {
    for (const Constraint& constraint : constraints_.operands) check_constraint(s.target, constraint);
    // Front ends list other targets' registers too, such as `dirflag`.
    for (const std::string& name : constraints_.clobbers) {
      if (is_register_of_other_chips(s.target, name)) continue;
      if (const auto named = find_register(s.target, name)) clobbers_.push_back(Operand::reg(named->reg, named->count));
    }
    if (constraints_.operands.size() != outputs_ + s.in[value].arg_count)
      fail("the constraints do not match the operands");
  }

  void select() {
    std::vector<std::string> spellings;
    for (unsigned i = 0; i < constraints_.operands.size(); ++i) spellings.push_back(place_operand(i));
    for (const std::string& name : constraints_.clobbers) spellings.push_back(name);  // LLVM numbers them too.
    if (!s.fragments) s.fragments = std::make_shared<assembler::Fragments>(s.target, s.out.program->module_assembly);
    for (const auto& parsed : s.fragments->read(expand_template(assembly_.text, spellings, value_), placeholders_))
      add_instruction(parsed);
    if (!emit_on_values()) emit_statement();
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

  [[nodiscard]] std::string spell_constant(unsigned operand) const {
    const Type type = type_of(operand);
    const uint64_t bits = s.in[input(operand)].bits();
    const int64_t number = type == Type::b1 ? static_cast<int64_t>(bits) : sign_extend(bits, ir::bit_width(type));
    return constraints_.operands[operand].takes_bits && number < -16 ? std::to_string(bits) : std::to_string(number);
  }

  /// An earlier input with the same value shares its registers, as instructions that may read only one SGPR need.
  unsigned home_for(unsigned operand, Bank bank, unsigned dwords) {
    for (unsigned i = 0; operand >= outputs_ && i < homes_.size(); ++i) {
      const Home& home = homes_[i];
      if (!home.is_output && home.fixed.is_none() && home.bank == bank && input(*home.input) == input(operand))
        return i;
    }
    return add_home({.bank = bank, .dwords = dwords, .is_output = operand < outputs_});
  }

  unsigned add_home(const Home& home) {
    homes_.push_back(home);
    placeholders_.push_back({home.bank, static_cast<uint8_t>(home.dwords)});
    return homes_.size() - 1;
  }

  /// Finds an operand's home, and returns its spelling.
  std::string place_operand(unsigned operand) {
    const Constraint& constraint = constraints_.operands[operand];
    const bool is_input = operand >= outputs_;
    if (is_input && constraint.takes_immediate && s.is(input(operand), Op::constant)) return spell_constant(operand);
    if (constraint.kind == Kind::immediate) fail("operand {} must be a constant", operand);
    const bool divergent = is_input && s.in[input(operand)].divergent();
    unsigned index = constraint.tied_output;
    if (constraint.kind == Kind::tied) {
      if (index >= outputs_ || !is_input) fail("operand {} is tied to no output", operand);
      if (homes_[index].input) fail("two operands are tied to output {}", index);
    } else if (constraint.kind == Kind::named_register) {
      const unsigned first = named_register(s.target, constraint);
      const Bank bank = isa::bank_of(first);
      const unsigned dwords = first == isa::reg::scc ? 1 : width(operand, bank);
      const unsigned last = first + dwords - 1;
      if (last >= isa::reg::end || isa::bank_of(last) != bank) fail("operand {} runs past the last register", operand);
      index = add_home({bank, dwords, !is_input, Operand::reg(first, dwords)});
    } else {
      const Bank bank = divergent && constraint.takes_vgpr ? Bank::vgpr : bank_of(constraint.bank);
      index = home_for(operand, bank, width(operand, bank));
    }
    Home& home = homes_[index];
    if (is_input) home.input = operand;
    if (divergent && home.bank == Bank::sgpr && (type_of(operand) != Type::b1 || is_scc(home))) {
      fail("operand {} must be in an SGPR, but its value may differ between lanes; use llvm.amdgcn.readfirstlane",
           operand);
    }
    return home.fixed.is_none() ? assembler::Placeholder::spelling(index) : register_name(home.fixed);
  }

  /// Until `emit_statement`, an argument's id is an index into `homes_`.
  void add_instruction(const assembler::FragmentInstruction& parsed) {
    isa::Instruction instruction = parsed.instruction;
    if (parsed.target) instruction.operands[0] = {};
    mir::Inst& inst = code_.emplace_back(mir::from_instruction(s.out, instruction));
    const std::span<Operand> operands = operands_of(inst);
    if (parsed.target) operands[0] = Operand::block(*parsed.target);
    for (unsigned slot = 0; slot < operands.size(); ++slot) {
      const std::optional<uint16_t> home = parsed.placeholders[slot];
      if (!home) continue;
      operands[slot].kind = Operand::Kind::argument;
      operands[slot].id = *home;
      homes_[*home].is_written = homes_[*home].is_written || slot < inst.def_count;
    }
  }

  std::span<Operand> operands_of(const mir::Inst& inst) {
    return std::span(s.out.operands).subspan(inst.first_operand, inst.def_count + inst.use_count);
  }

  static bool is_scc(const Home& home) { return home.fixed == Operand::reg(isa::reg::scc); }

  Operand input_value(const Home& home) {
    const Value value = input(*home.input);
    if (s.in[value].type == Type::b1 && home.bank == Bank::sgpr) return s.sgpr(value);
    std::vector<Operand> parts(home.dwords, Operand::undef());
    if (home.dwords > 32) fail("operand {} is wider than 32 dwords", *home.input);
    for (unsigned i = 0; i < std::min(home.dwords, ir::dwords(s.in[value].type)); ++i) {
      parts[i] = s.in[value].type == Type::b1 ? s.valu(Opcode::v_cndmask_b32, {number(0), number(1), s.get(value)})
                                              : s.part(value, i);
      if (home.bank == Bank::agpr) parts[i] = s.agpr_behind(parts[i]);
    }
    return s.run(parts, home.bank);
  }

  void define_outputs(std::span<const Operand> results) {
    std::vector<Operand> parts;
    for (unsigned i = 0; i < outputs_; ++i) {
      Operand result = results[i];
      if (is_mask(i, homes_[i].bank) && !is_scc(homes_[i]))
        result = s.valu(Opcode::v_cndmask_b32, {number(0), number(1), result});
      s.has_agpr_values = s.has_agpr_values || homes_[i].bank == Bank::agpr;
      for (unsigned dword = 0; dword < result.count; ++dword) parts.push_back(dword_of(result, dword));
    }
    s.define_parts(value_, parts);
  }

  [[nodiscard]] bool is_plain_alu_instruction() const {
    if (code_.size() != 1 || outputs_ != 1 || !clobbers_.empty() || constraints_.clobbers_memory) return false;
    const mir::Inst& inst = code_[0];
    const isa::Row& row = isa::row(inst.opcode);
    if (inst.form > isa::Form::e64 || row.unit != isa::Unit::valu || row.def_count != 1 ||
        row.has(Effect::reads_vcc | Effect::reads_m0 | Effect::writes_exec) ||
        (assembly_.side_effects && s.out.info().changes_mode))
      return false;
    // A result in one half keeps the other, which only a tie can express.
    const bool may_be_half = row.slots[0].dwords == 1 && row.slots[0].type != isa::ValueType::b32 &&
                             row.slots[0].type != isa::ValueType::f32;
    const Operand& result = s.out.defs(inst)[0];
    if (result.kind != Operand::Kind::argument || result.id != 0 ||
        ((may_be_half || result.mods != OperandMod::none || inst.modifiers.selector != 0) && homes_[0].input))
      return false;
    const std::span<const Operand> sources = s.out.uses(inst);
    return std::all_of(sources.begin(), sources.end(), [&](const Operand& source) {
      return source.kind == Operand::Kind::argument ? homes_[source.id].input.has_value() : !source.is_reg();
    });
  }

  bool emit_on_values() {
    if (!is_plain_alu_instruction()) return false;
    mir::Inst inst = code_[0];
    const isa::Row& row = isa::row(inst.opcode);
    const OperandMod result_mods = s.out.defs(inst)[0].mods;
    std::vector<Operand> sources(s.out.uses(inst).begin(), s.out.uses(inst).end());
    // A dword may stay a constant or an SGPR wherever the instruction reads that just as well.
    const bool relaxed = !row.has(Effect::cross_lane | Effect::tied_result) &&
                         (row.format == isa::Format::vop3 || s.general_form(inst.opcode) == isa::Form::e64);
    for (unsigned i = 0; i < sources.size(); ++i) {
      if (sources[i].kind != Operand::Kind::argument) continue;
      const Home& home = homes_[sources[i].id];
      const isa::ValueType type = row.slots[1 + i].type;
      const bool is_dword = type_of(*home.input) == Type::b32 && home.bank != Bank::agpr &&
                            (type == isa::ValueType::b32 || type == isa::ValueType::f32);
      sources[i] = with(relaxed && is_dword ? s.get(input(*home.input)) : input_value(home), sources[i].mods);
    }
    if (s.general_form(inst.opcode) == isa::Form::e64) inst.form = isa::Form::e64;
    s.legalise(inst, sources);
    if (assembly_.side_effects) inst.flags |= mir::InstFlag::verbatim;
    if (constraints_.operands[0].early_clobber) inst.flags |= mir::InstFlag::early_clobber;
    const Operand result = s.fresh(homes_[0].bank, homes_[0].dwords);
    const Operand marked = with(result, result_mods);
    s.emit(inst, std::span(&marked, 1), sources);
    define_outputs(std::span(&result, 1));
    return true;
  }

  /// Copies each input to its bank, and then to its fixed register if it has one. The result is parallel to `homes_`.
  std::vector<Operand> prepare_inputs() {
    std::vector<Operand> inputs(homes_.size());
    for (unsigned i = 0; i < homes_.size(); ++i) {
      if (homes_[i].input) inputs[i] = input_value(homes_[i]);
    }
    for (unsigned i = 0; i < homes_.size(); ++i) {
      const Home& home = homes_[i];
      if (!home.input || home.fixed.is_none()) continue;
      if (!is_scc(home)) {
        s.set_register(home.fixed.id, inputs[i]);
      } else if (type_of(*home.input) == Type::b1) {
        set_scc(s, input(*home.input));
      } else {
        s.salu(Opcode::s_cmp_lg_u32, {inputs[i], number(0)});
      }
      inputs[i] = home.fixed;
    }
    return inputs;
  }

  /// A vector register beyond the function's limit holds nothing, and only text that names or indexes it can write it.
  [[nodiscard]] bool is_out_of_reach(const Operand& clobber) const {
    if (clobber.id < isa::reg::v0) return false;
    const unsigned number = clobber.id - (clobber.id < isa::reg::a0 ? isa::reg::v0 : isa::reg::a0);
    const auto indexes = [](const mir::Inst& inst) { return isa::row(inst.opcode).has(Effect::indexes_registers); };
    return number >= s.target.vector_registers_for_waves(mir::budget_of(s.out, {}).min_waves) &&
           std::ranges::none_of(code_, indexes);
  }

  void emit_statement() {
    NamedRegisters named;
    for (const mir::Inst& inst : code_) named.add(s.out, inst);
    for (const Operand& clobber : clobbers_) {
      if (!is_out_of_reach(clobber)) named.write(clobber);
    }
    const std::vector<Operand> inputs = prepare_inputs();

    // An input that the text overwrites is tied to a result that nothing reads, so that its value survives.
    std::vector<Operand> outputs(homes_.size());
    std::vector<Operand> results;
    std::vector<Operand> sources;
    std::vector<Operand> tied_sources;
    std::vector<uint32_t> positions(homes_.size());
    for (const bool ties : {true, false}) {
      for (unsigned i = 0; i < homes_.size(); ++i) {
        const Home& home = homes_[i];
        const bool is_result = home.is_output || home.is_written;
        if (!is_result || ties != (home.input && home.fixed.is_none())) continue;
        positions[i] = results.size();
        outputs[i] = results.emplace_back(home.fixed.is_none() ? s.fresh(home.bank, home.dwords) : home.fixed);
        if (ties) tied_sources.push_back(inputs[i]);
      }
    }
    if (tied_sources.size() > 255) fail("more than 255 operands are both read and written");
    append_registers(named.written, results);
    for (unsigned i = 0; i < homes_.size(); ++i) {
      if (!homes_[i].input || outputs[i].is_value()) continue;
      positions[i] = results.size() + sources.size();
      sources.push_back(inputs[i]);
    }
    append_registers(named.read_first, sources);
    sources.insert(sources.end(), tied_sources.begin(), tied_sources.end());
    emit_pseudo(results, sources, tied_sources.size(), positions);
    read_fixed_outputs(std::span(outputs).first(outputs_));
    define_outputs(outputs);
  }

  void emit_pseudo(std::span<const Operand> results, std::span<const Operand> sources, unsigned ties,
                   std::span<const uint32_t> positions) {
    for (mir::Inst& inst : code_) {
      inst.flags |= mir::InstFlag::verbatim;
      for (Operand& operand : operands_of(inst)) {
        if (operand.kind == Operand::Kind::argument) operand.id = positions[operand.id];
      }
    }
    const bool is_volatile = assembly_.side_effects || constraints_.clobbers_memory;
    const isa::Modifiers modifiers{.immediate = static_cast<int32_t>(s.out.statements.size()),
                                   .selector = static_cast<uint8_t>(ties)};
    s.out.statements.push_back(std::move(code_));
    // Many statements write an output before they have read all inputs, without saying so.
    s.emit({.pseudo = mir::Pseudo::assembly,
            .flags = mir::InstFlag::early_clobber | (is_volatile ? mir::InstFlag::verbatim : mir::InstFlag::none),
            .modifiers = modifiers},
           results, sources);
  }

  void read_fixed_outputs(std::span<Operand> outputs) {
    for (Operand& output : outputs) {
      if (!output.is_reg()) continue;
      if (output.id == isa::reg::scc) {
        output = s.salu(Opcode::s_cselect_b32, {number(1), number(0)});
        continue;
      }
      const Operand copy = s.fresh(isa::bank_of(output.id), output.count);
      s.emit({.pseudo = mir::Pseudo::reg_sequence}, {copy}, {output});
      output = copy;
    }
  }

  Selector& s;
  Value value_;
  const ir::InlineAssembly& assembly_;
  const ir::Constraints& constraints_;
  unsigned outputs_;
  std::vector<Operand> clobbers_;
  std::vector<Home> homes_;                           ///< Those of the outputs come first, in their order.
  std::vector<assembler::Placeholder> placeholders_;  ///< Beside the homes.
  std::vector<mir::Inst> code_;
};

}  // namespace

void select_inline_assembly(Selector& s, Value value) {
  try {
    Statement(s, value).select();
  } catch (const Error& error) {
    constexpr size_t longest_quote = 400;
    const std::string_view text = s.in.assembly[s.in[value].aux].text;
    fail("in the inline assembly \"{}{}\": {}", text.substr(0, longest_quote), text.size() > longest_quote ? "..." : "",
         error.diagnostic.message);
  }
}

}  // namespace comber::select

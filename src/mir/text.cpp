#include "mir/text.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/text_names.h"
#include "support/error.h"

namespace comber::mir {
namespace {

template <typename Enum, size_t Size>
std::string_view word_of(const std::array<std::string_view, Size>& words, Enum value) {
  return words.at(static_cast<size_t>(value));
}

class Printer {
 public:
  explicit Printer(const Function& function) : function_(function) {}

  std::string take() { return std::move(text_); }

  void print_function() {
    print_heading();
    const auto preds = names::implied_predecessors(function_);
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      print_label(id, preds[id]);
      print_insts(function_.blocks[id].insts);
    }
    for (size_t index = 0; index < function_.statements.size(); ++index) {
      text_ += fmt::format("statement{}:\n", index);
      print_insts(function_.statements[index]);
    }
  }

  void print_insts(std::span<const Inst> insts) {
    for (const Inst& inst : insts) {
      text_ += "  ";
      print_inst(inst);
      text_ += '\n';
    }
  }

  void print_inst(const Inst& inst) {
    const bool real = inst.pseudo == Pseudo::none;
    const auto defs = real ? without_absent_tail(function_.defs(inst)) : function_.defs(inst);
    print_operands(defs, "");
    if (!defs.empty()) text_ += " = ";
    text_ += real ? isa::name(inst.opcode) : word_of(names::pseudos, inst.pseudo);
    print_word(".", word_of(names::forms, inst.form));
    if (!print_wait_counts(inst))
      print_operands(real ? without_absent_tail(function_.uses(inst)) : function_.uses(inst), " ");
    print_field("imm", inst.modifiers.immediate);
    for (const auto& field : names::modifier_fields) print_field(field.name, inst.modifiers.*field.member);
    print_flags(" ", names::modifier_flags, to_bits(inst.modifiers.flags));
    print_flags(" ", names::inst_flags, to_bits(inst.flags));
    for (const MemoryAccess& access : function_.accesses_of(inst)) print_access(access);
  }

 private:
  static std::span<const Operand> without_absent_tail(std::span<const Operand> operands) {
    while (!operands.empty() && operands.back().is_none()) operands = operands.first(operands.size() - 1);
    return operands;
  }

  void print_word(std::string_view prefix, std::string_view word) {
    if (!word.empty()) text_.append(prefix).append(word);
  }

  void print_field(std::string_view name, int64_t value) {
    if (value != 0) text_ += fmt::format(" {}={}", name, value);
  }

  void print_flags(std::string_view prefix, std::span<const std::string_view> words, unsigned bits) {
    for (size_t bit = 0; bit < words.size(); ++bit) {
      if ((bits >> bit & 1) != 0) print_word(prefix, words[bit]);
    }
  }

  void print_symbol(SymbolId symbol) {
    const bool known = function_.program != nullptr && symbol < function_.program->symbols.size();
    const std::string name = known ? function_.program->symbols[symbol].name : std::to_string(symbol);
    text_ += '@';
    for (const unsigned char letter : name) {
      const bool plain = isalnum(letter) != 0 || letter == '_';
      text_ += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:02x}", letter);
    }
  }

  void print_heading() {
    const FunctionInfo& info = function_.info();
    text_.append(word_of(names::function_kinds, info.kind)).append(" ");
    print_symbol(info.symbol);
    const Function plain;
    const FunctionInfo plain_info;
    std::vector<uint32_t> defaults;
    names::for_each_attribute(plain, plain_info,
                              [&](std::string_view, auto value) { defaults.push_back(static_cast<uint32_t>(value)); });
    size_t index = 0;
    names::for_each_attribute(function_, info, [&](std::string_view name, auto field) {
      const auto value = static_cast<uint32_t>(field);
      if (value != defaults[index++]) text_ += fmt::format(" {}={}", name, value);
    });
    for (const AliasDomain domain : info.alias_domains)
      text_ += fmt::format(" {}domain={:#x}", domain.per_iteration ? "loop_" : "", domain.scopes);
    text_ += '\n';
  }

  void print_blocks(std::string_view name, std::span<const BlockId> blocks) {
    text_ += fmt::format(" {}(", name);
    for (size_t i = 0; i < blocks.size(); ++i) text_ += fmt::format("{}bb{}", i == 0 ? "" : ", ", blocks[i]);
    text_ += ')';
  }

  void print_label(BlockId id, const Edges& implied_preds) {
    const Block& block = function_.blocks[id];
    text_ += fmt::format("bb{}:", id);
    if (block.preds != implied_preds) print_blocks("preds", block.preds);
    if (block.succs != names::implied_successors(function_, id)) print_blocks("succs", block.succs);
    print_field("depth", block.loop_depth);
    if (block.loop_latch != no_block) text_ += fmt::format(" latch=bb{}", block.loop_latch);
    if (block.divergent_loop) text_ += " divergent";
    if (block.partial) text_ += " partial";
    text_ += '\n';
  }

  void print_run(char bank, uint32_t first, unsigned count) {
    text_ += count == 1 ? fmt::format("{}{}", bank, first) : fmt::format("{}[{}:{}]", bank, first, first + count - 1);
  }

  void print_register(const Operand& operand) {
    for (const auto& special : names::special_registers) {
      if (special.reg == operand.id && special.count == operand.count) return print_word("", special.name);
    }
    constexpr std::array<uint32_t, 3> origins{isa::reg::s0, isa::reg::v0, isa::reg::a0};
    const auto bank = static_cast<size_t>(isa::bank_of(static_cast<isa::Reg>(operand.id)));
    print_run(names::banks[bank], operand.id - origins[bank], operand.count);
  }

  void print_operand(const Operand& operand) {
    const auto number = static_cast<int32_t>(operand.id);
    switch (operand.kind) {
      case Operand::Kind::none: text_ += "off"; break;
      case Operand::Kind::value:
        text_ += '%';
        print_run(
            operand.id < function_.banks.size() ? names::banks[static_cast<size_t>(function_.banks[operand.id])] : '?',
            operand.id, operand.count);
        break;
      case Operand::Kind::reg: print_register(operand); break;
      case Operand::Kind::constant:
        text_ += number >= -64 && number <= 64 ? std::to_string(number) : fmt::format("{:#x}", operand.id);
        if (operand.count > 1) text_ += fmt::format(":{}", operand.count);
        break;
      case Operand::Kind::inverse_two_pi: text_ += "inverse_two_pi"; break;
      case Operand::Kind::high_constant: text_ += fmt::format("high({:#x})", operand.id); break;
      case Operand::Kind::undef: text_ += operand.count > 1 ? fmt::format("undef:{}", operand.count) : "undef"; break;
      case Operand::Kind::block: text_ += fmt::format("bb{}", operand.id); break;
      case Operand::Kind::symbol: print_symbol(operand.id); break;
      case Operand::Kind::argument: text_ += fmt::format("${}:{}", operand.id, operand.count); break;
    }
    print_flags(".", names::operand_mods, to_bits(operand.mods));
    print_word(".", word_of(names::selects, operand.select));
  }

  void print_operands(std::span<const Operand> operands, std::string_view before) {
    for (const Operand& operand : operands) {
      text_ += before;
      print_operand(operand);
      before = ", ";
    }
  }

  /// Spells out the counts of an s_waitcnt, if they give back its immediate.
  bool print_wait_counts(const Inst& inst) {
    if (inst.opcode != isa::Opcode::s_waitcnt || inst.use_count != 1) return false;
    const auto immediate = static_cast<uint16_t>(function_.uses(inst)[0].id);
    const isa::WaitCounts waits = isa::unpack_wait(function_.target, inst.opcode, immediate);
    if (waits == isa::WaitCounts{} || isa::pack_wait(function_.target, inst.opcode, waits) != immediate) return false;
    for (size_t i = 0; i < names::counters.size(); ++i) {
      if (waits.counts[i] != isa::WaitCounts::no_wait)
        text_ += fmt::format(" {}({})", names::counters[i], waits.counts[i]);
    }
    return true;
  }

  void print_access(const MemoryAccess& access) {
    text_.append(" {").append(word_of(names::spaces, access.space));
    print_flags(" ", names::access_flags, to_bits(access.flags));
    print_word(" ", word_of(names::orderings, access.ordering));
    if (access.is_atomic() || access.scope != Scope::system) print_word(" ", word_of(names::scopes, access.scope));
    print_field("bytes", access.bytes);
    print_field("align", access.align_log2 == 0 ? 0 : int64_t{1} << access.align_log2);
    print_field("object", access.object);
    if (access.has(AccessFlag::known_range)) text_ += fmt::format(" range={}:{}", access.begin, access.end);
    print_field("base", access.base);
    print_field("at", access.displacement);
    if (access.alias_scopes != 0) text_ += fmt::format(" scopes={:#x}", access.alias_scopes);
    if (access.noalias_scopes != 0) text_ += fmt::format(" noalias={:#x}", access.noalias_scopes);
    text_ += '}';
  }

  const Function& function_;
  std::string text_;
};

}  // namespace

Edges names::implied_successors(const Function& function, BlockId block) {
  Edges succs;
  const auto add = [&](BlockId succ) {
    if (std::find(succs.begin(), succs.end(), succ) == succs.end()) succs.push_back(succ);
  };
  bool falls_through = block + 1 < function.blocks.size();
  for (const Inst& inst : function.blocks[block].insts) {
    for (const Operand& operand : function.uses(inst)) {
      if (operand.kind == Operand::Kind::block) add(operand.id);
    }
    const bool ends =
        inst.pseudo == Pseudo::none ? isa::row(inst.opcode).has(isa::Effect::ends_flow) : inst.pseudo == Pseudo::ret;
    falls_through = falls_through && !ends;
  }
  if (falls_through) add(block + 1);
  return succs;
}

std::vector<Edges> names::implied_predecessors(const Function& function) {
  std::vector<Edges> preds(function.blocks.size());
  for (BlockId id = 0; id < preds.size(); ++id) {
    for (const BlockId succ : function.blocks[id].succs) {
      if (succ < preds.size()) preds[succ].push_back(id);
    }
  }
  return preds;
}

std::string to_text(const Function& function) {
  Printer printer(function);
  printer.print_function();
  return printer.take();
}

std::string to_text(const Function& function, const Inst& inst) {
  Printer printer(function);
  printer.print_inst(inst);
  return printer.take();
}

}  // namespace comber::mir

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "isa/opcodes.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/text.h"
#include "mir/text_names.h"
#include "support/error.h"

namespace comber::mir {
namespace {

constexpr uint32_t most_values = 1 << 24;

std::optional<unsigned> find_word(std::span<const std::string_view> words, std::string_view word) {
  const auto found = std::find(words.begin(), words.end(), word);
  if (word.empty() || found == words.end()) return std::nullopt;
  return static_cast<unsigned>(found - words.begin());
}

/// Sets `field` to the enumerator that `word` names, if it names one.
template <typename Enum>
bool read_enum(std::span<const std::string_view> words, std::string_view word, Enum& field) {
  const auto index = find_word(words, word);
  if (index) field = static_cast<Enum>(*index);
  return index.has_value();
}

template <typename Enum>
bool read_flag(std::span<const std::string_view> words, std::string_view word, Enum& flags) {
  const auto bit = find_word(words, word);
  if (bit) flags |= static_cast<Enum>(1U << *bit);
  return bit.has_value();
}

/// The rest of one line.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) {}

  bool at_end() { return peek() == '\0'; }
  char peek() {
    while (!text_.empty() && isspace(static_cast<unsigned char>(text_[0])) != 0) text_.remove_prefix(1);
    return text_.empty() ? '\0' : text_[0];
  }
  bool accept(std::string_view token) {
    if (at_end() || !text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token)) fail("expected '{}' before '{}'", token, text_);
  }
  std::string_view word() {
    peek();
    size_t size = 0;
    while (size < text_.size() &&
           (isalnum(static_cast<unsigned char>(text_[size])) != 0 || text_[size] == '_' || text_[size] == '\\'))
      ++size;
    const std::string_view word = text_.substr(0, size);
    text_.remove_prefix(size);
    return word;
  }
  uint64_t number() {
    const bool negative = accept("-");
    const int base = accept("0x") ? 16 : 10;
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), value, base);
    if (error != std::errc{}) fail("expected a number before '{}'", text_);
    text_.remove_prefix(end - text_.data());
    return negative ? -value : value;
  }
  /// Reads `=` and a number into `field`.
  template <typename T>
  void assign(T& field) {
    expect("=");
    field = static_cast<T>(number());
  }
  /// Whether the text starts with `prefix` and then a digit or a bracket.
  bool starts_numbered(std::string_view prefix) {
    peek();
    return text_.starts_with(prefix) && text_.size() > prefix.size() &&
           (isdigit(static_cast<unsigned char>(text_[prefix.size()])) != 0 || text_[prefix.size()] == '[');
  }

 private:
  std::string_view text_;
};

class Parser {
 public:
  Parser(const isa::Target& target, Program& program) : target_(target), program_(program) {}

  void read_line(std::string_view line) {
    in_ = Cursor(line.substr(0, line.find(';')));
    if (in_.at_end()) return;
    Cursor ahead = in_;
    FunctionKind kind{};
    if (read_enum(names::function_kinds, ahead.word(), kind)) {
      in_ = ahead;
      start_function(kind, read_symbol());
      return read_heading();
    }
    if (functions_.empty()) start_function(FunctionKind::kernel, symbol_named("test"));
    if (in_.starts_numbered("bb")) return read_label();
    if (in_.starts_numbered("statement")) return read_statement_label();
    if (function().blocks.empty()) add_block();
    (function().statements.empty() ? function().blocks.back().insts : function().statements.back())
        .push_back(read_inst());
  }

  std::vector<Function> finish() {
    finish_function();
    for (const Function& each : functions_) record_callees(each);
    return std::move(functions_);
  }

 private:
  struct Stated {
    bool preds = false;
    bool succs = false;
  };

  Function& function() { return functions_.back(); }

  SymbolId symbol_named(const std::string& name) {
    for (SymbolId id = 0; id < program_.symbols.size(); ++id) {
      if (program_.symbols[id].name == name) return id;
    }
    program_.symbols.push_back({.name = name, .kind = Symbol::Kind::variable, .defined = false});
    return static_cast<SymbolId>(program_.symbols.size() - 1);
  }

  SymbolId read_symbol() {
    in_.expect("@");
    const std::string_view word = in_.word();
    std::string name;
    for (size_t i = 0; i < word.size(); ++i) {
      uint8_t letter = word[i];
      if (letter == '\\' && i + 2 < word.size()) {
        std::from_chars(&word[i + 1], &word[i + 2] + 1, letter, 16);
        i += 2;
      }
      name += static_cast<char>(letter);
    }
    return symbol_named(name);
  }

  void start_function(FunctionKind kind, SymbolId symbol) {
    finish_function();
    const auto index = static_cast<uint32_t>(program_.functions.size());
    program_.symbols[symbol].kind = Symbol::Kind::function;
    program_.symbols[symbol].defined = true;
    program_.symbols[symbol].index = index;
    program_.functions.push_back({.symbol = symbol, .kind = kind});
    functions_.push_back({.target = target_, .program = &program_, .index = index});
  }

  void read_heading() {
    FunctionInfo& info = program_.functions.back();
    while (!in_.at_end()) {
      const std::string_view word = in_.word();
      bool known = word == "domain" || word == "loop_domain";
      if (known) in_.assign(info.alias_domains.emplace_back(AliasDomain{0, word != "domain"}).scopes);
      names::for_each_attribute(function(), info, [&](std::string_view name, auto& field) {
        if (name != word) return;
        in_.assign(field);
        known = true;
      });
      if (!known) fail("unknown function attribute '{}'", word);
    }
  }

  void finish_function() {
    if (functions_.empty()) return;
    if (function().blocks.empty()) add_block();
    std::vector<Block>& blocks = function().blocks;
    for (BlockId id = 0; id < blocks.size(); ++id) {
      if (!stated_[id].succs) blocks[id].succs = names::implied_successors(function(), id);
    }
    auto preds = names::implied_predecessors(function());
    for (BlockId id = 0; id < blocks.size(); ++id) {
      if (!stated_[id].preds) blocks[id].preds = std::move(preds[id]);
      for (const auto* edges : {&blocks[id].preds, &blocks[id].succs}) {
        for (const BlockId other : *edges) {
          if (other >= blocks.size()) fail("bb{} has an edge with bb{}, which does not exist", id, other);
        }
      }
    }
    stated_.clear();
    named_values_.clear();
  }

  void record_callees(const Function& caller) {
    FunctionInfo& info = program_.functions[caller.index];
    for (const Block& block : caller.blocks) {
      for (const Inst& inst : block.insts) {
        if (inst.pseudo != Pseudo::call || inst.use_count == 0) continue;
        const Operand& callee = caller.uses(inst)[0];
        if (callee.kind != Operand::Kind::symbol) {
          info.calls_indirectly = true;
        } else if (program_.symbols[callee.id].kind != Symbol::Kind::function) {
          fail("call to undefined function '{}'", program_.symbols[callee.id].name);
        } else if (std::find(info.callees.begin(), info.callees.end(), callee.id) == info.callees.end()) {
          info.callees.push_back(callee.id);
        }
      }
    }
  }

  Block& add_block() {
    stated_.emplace_back();
    return function().blocks.emplace_back();
  }

  BlockId read_block_name() {
    in_.expect("bb");
    return static_cast<BlockId>(in_.number());
  }

  void read_blocks(Edges& blocks, bool& stated) {
    stated = true;
    in_.expect("(");
    while (!in_.accept(")")) {
      blocks.push_back(read_block_name());
      in_.accept(",");
    }
  }

  void read_label() {
    if (read_block_name() != function().blocks.size()) fail("expected bb{} next", function().blocks.size());
    in_.expect(":");
    Block& block = add_block();
    while (!in_.at_end()) {
      const std::string_view word = in_.word();
      if (word == "preds") {
        read_blocks(block.preds, stated_.back().preds);
      } else if (word == "succs") {
        read_blocks(block.succs, stated_.back().succs);
      } else if (word == "depth") {
        in_.assign(block.loop_depth);
      } else if (word == "latch") {
        in_.expect("=");
        block.loop_latch = read_block_name();
      } else if (word == "divergent" || word == "partial") {
        (word == "partial" ? block.partial : block.divergent_loop) = true;
      } else {
        fail("unknown block attribute '{}'", word);
      }
    }
  }

  void read_statement_label() {
    in_.expect("statement");
    if (in_.number() != function().statements.size()) fail("expected statement{} next", function().statements.size());
    in_.expect(":");
    function().statements.emplace_back();
  }

  /// Reads `v3` or `v[4:7]` into a value operand, with the bank's own numbers.
  std::optional<isa::Bank> read_run(Operand& operand) {
    for (size_t bank = 0; bank < names::banks.size(); ++bank) {
      if (!in_.starts_numbered(names::banks.substr(bank, 1))) continue;
      in_.expect(names::banks.substr(bank, 1));
      const bool wide = in_.accept("[");
      const uint64_t first = in_.number();
      uint64_t last = first;
      if (wide) {
        in_.expect(":");
        last = in_.number();
        in_.expect("]");
      }
      if (last < first || last - first >= 255 || last >= most_values) fail("{}:{} is no valid run", first, last);
      operand = Operand::value(static_cast<Value>(first), static_cast<unsigned>(last - first + 1));
      return static_cast<isa::Bank>(bank);
    }
    return std::nullopt;
  }

  Operand read_value() {
    Operand operand;
    const auto bank = read_run(operand);
    if (!bank) fail("expected a value, such as %v1 or %s[2:3]");
    const size_t end = std::max<size_t>(function().banks.size(), operand.id + operand.count);
    function().banks.resize(end);
    named_values_.resize(end);
    for (Value value = operand.id; value < operand.id + operand.count; ++value) {
      if (named_values_[value] && function().banks[value] != *bank) fail("value {} is given two banks", value);
      named_values_[value] = true;
      function().banks[value] = *bank;
    }
    return operand;
  }

  unsigned read_count() { return in_.accept(":") ? static_cast<unsigned>(in_.number()) : 1; }

  std::optional<Operand> read_named_operand() {
    const Cursor start = in_;
    const std::string_view word = in_.word();
    if (word == "off") return Operand{};
    if (word == "undef") return Operand::undef(read_count());
    if (word == "inverse_two_pi") return Operand{0, Operand::Kind::inverse_two_pi, 2};
    if (word == "high") {
      in_.expect("(");
      const auto bits = static_cast<uint32_t>(in_.number());
      in_.expect(")");
      return Operand{bits, Operand::Kind::high_constant, 2};
    }
    for (const auto& special : names::special_registers) {
      if (special.name == word) return Operand::reg(special.reg, special.count);
    }
    in_ = start;
    return std::nullopt;
  }

  std::optional<Operand> read_plain_operand() {
    if (in_.accept("%")) return read_value();
    if (in_.accept("$")) {
      const auto index = static_cast<uint32_t>(in_.number());
      return Operand{index, Operand::Kind::argument, static_cast<uint8_t>(read_count())};
    }
    if (in_.peek() == '@') return Operand::symbol(read_symbol());
    if (in_.starts_numbered("bb")) return Operand::block(read_block_name());
    if (in_.peek() == '-' || isdigit(static_cast<unsigned char>(in_.peek())) != 0) {
      const auto bits = static_cast<uint32_t>(in_.number());
      return Operand::constant(bits, read_count());
    }
    Operand run;
    const auto bank = read_run(run);
    if (!bank) return read_named_operand();
    constexpr std::array<uint32_t, 4> origins{isa::reg::s0, isa::reg::v0, isa::reg::a0, isa::reg::end};
    const auto index = static_cast<size_t>(*bank);
    if (origins[index] + run.id + run.count > origins[index + 1]) fail("no such register");
    return Operand::reg(origins[index] + run.id, run.count);
  }

  std::vector<Operand> read_operands() {
    std::vector<Operand> operands;
    do {
      auto operand = read_plain_operand();
      if (!operand && operands.empty()) break;
      if (!operand) fail("expected an operand before '{}'", in_.word());
      while (in_.accept(".")) {
        const std::string_view word = in_.word();
        if (!read_flag(names::operand_mods, word, operand->mods) && !read_enum(names::selects, word, operand->select)) {
          fail("unknown operand modifier '{}'", word);
        }
      }
      operands.push_back(*operand);
    } while (in_.accept(","));
    return operands;
  }

  Operand read_wait_counts() {
    isa::WaitCounts waits;
    for (Cursor ahead = in_; const auto counter = find_word(names::counters, ahead.word()); ahead = in_) {
      in_ = ahead;
      in_.expect("(");
      waits.counts[*counter] = static_cast<uint8_t>(in_.number());
      in_.expect(")");
    }
    return Operand::constant(isa::pack_wait(target_, isa::Opcode::s_waitcnt, waits));
  }

  void read_access_word(std::string_view word, MemoryAccess& access) {
    if (word == "bytes") return in_.assign(access.bytes);
    if (word == "object") return in_.assign(access.object);
    if (word == "base") return in_.assign(access.base);
    if (word == "at") return in_.assign(access.displacement);
    if (word == "scopes") return in_.assign(access.alias_scopes);
    if (word == "noalias") return in_.assign(access.noalias_scopes);
    if (word == "align") {
      in_.expect("=");
      access.align_log2 = static_cast<uint8_t>(std::countr_zero(in_.number()));
    } else if (word == "range") {
      in_.assign(access.begin);
      in_.expect(":");
      access.end = static_cast<int32_t>(in_.number());
      access.flags |= AccessFlag::known_range;
    } else if (!read_enum(names::spaces, word, access.space) && !read_enum(names::orderings, word, access.ordering) &&
               !read_enum(names::scopes, word, access.scope) && !read_flag(names::access_flags, word, access.flags)) {
      fail("unknown word '{}' in a memory operand", word);
    }
  }

  void read_modifier(Inst& inst) {
    if (in_.accept("{")) {
      MemoryAccess& access = function().accesses.emplace_back();
      while (!in_.accept("}")) read_access_word(in_.word(), access);
      ++inst.access_count;
      return;
    }
    const std::string_view word = in_.word();
    if (word == "imm") return in_.assign(inst.modifiers.immediate);
    for (const auto& field : names::modifier_fields) {
      if (field.name == word) return in_.assign(inst.modifiers.*field.member);
    }
    if (!read_flag(names::modifier_flags, word, inst.modifiers.flags) &&
        !read_flag(names::inst_flags, word, inst.flags)) {
      fail("unknown modifier '{}'", word.empty() ? std::string(1, in_.peek()) : word);
    }
  }

  Inst read_inst() {
    std::vector<Operand> defs = read_operands();
    if (!defs.empty()) in_.expect("=");
    Inst inst{.first_access = static_cast<uint32_t>(function().accesses.size())};
    const std::string_view name = in_.word();
    if (!read_enum(names::pseudos, name, inst.pseudo)) {
      const auto opcode = isa::find_opcode(name);
      if (!opcode) fail("unknown instruction '{}'", name);
      inst.opcode = *opcode;
    }
    if (in_.accept(".") && !read_enum(names::forms, in_.word(), inst.form)) fail("unknown form of '{}'", name);
    std::vector<Operand> uses = read_operands();
    if (inst.opcode == isa::Opcode::s_waitcnt && uses.empty()) uses.push_back(read_wait_counts());
    while (!in_.at_end()) read_modifier(inst);
    if (inst.pseudo == Pseudo::none) {
      const isa::Row& row = isa::row(inst.opcode);
      if (defs.size() < row.def_count) defs.resize(row.def_count);
      if (uses.size() < row.use_count) uses.resize(row.use_count);
    }
    return function().make(inst, defs, uses);
  }

  const isa::Target& target_;
  Program& program_;
  Cursor in_{""};
  std::vector<Function> functions_;
  std::vector<Stated> stated_;
  std::vector<bool> named_values_;
};

}  // namespace

std::vector<Function> parse(std::string_view text, const isa::Target& target, Program& program) {
  Parser parser(target, program);
  uint32_t line = 0;
  try {
    while (!text.empty()) {
      const size_t end = std::min(text.find('\n'), text.size());
      ++line;
      parser.read_line(text.substr(0, end));
      text.remove_prefix(std::min(end + 1, text.size()));
    }
    return parser.finish();
  } catch (Error& error) {
    error.diagnostic.line = line;
    throw;
  }
}

}  // namespace comber::mir

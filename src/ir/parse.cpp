#include <algorithm>
#include <bit>
#include <charconv>
#include <unordered_map>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/known_bits.h"
#include "ir/properties.h"
#include "ir/text.h"
#include "ir/text_fields.h"
#include "ir/verify.h"
#include "support/error.h"

namespace comber::ir {
namespace {

std::optional<int64_t> to_number(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  const bool is_hex = text.starts_with("0x");
  if (is_hex) text.remove_prefix(2);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, is_hex ? 16 : 10);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return static_cast<int64_t>(is_negative ? -number : number);
}

int64_t number_from(std::string_view text) {
  const std::optional<int64_t> number = to_number(text);
  if (!number) fail("expected a number, not '{}'", text);
  return *number;
}

std::optional<Type> to_type(std::string_view text) {
  const int64_t width = text.starts_with('b') ? to_number(text.substr(1)).value_or(0) : 0;
  if (width == 1 || width == 16) return width == 1 ? Type::b1 : Type::b16;
  if (width <= 0 || width % 32 != 0 || width > 32 * 253) return std::nullopt;
  return dwords_type(static_cast<unsigned>(width / 32));
}

Type type_from(std::string_view text) {
  const std::optional<Type> type = to_type(text);
  if (!type) fail("expected a type, not '{}'", text);
  return *type;
}

uint32_t index_in(std::span<const std::string_view> words, std::string_view word) {
  return static_cast<uint32_t>(std::find(words.begin(), words.end(), word) - words.begin());
}

/// The words of one line, without quotes. Commas and brackets only separate them.
class Line : public Fields {
 public:
  explicit Line(std::string_view text) {
    for (size_t i = 0; i < text.size() && text[i] != ';';) {
      if (is_separator(text[i])) {
        ++i;
        continue;
      }
      Word& word = words_.emplace_back(Word{.column = static_cast<uint32_t>(i + 1)});
      for (bool in_quotes = false; i < text.size() && (in_quotes || (!is_separator(text[i]) && text[i] != ';')); ++i) {
        if (text[i] == '"') {
          in_quotes = !in_quotes;
        } else if (text[i] == '\\' && i + 2 < text.size()) {
          word.text += static_cast<char>(to_number("0x" + std::string(text.substr(i + 1, 2))).value_or('?'));
          i += 2;
        } else {
          word.text += text[i];
        }
      }
    }
  }

  [[nodiscard]] bool done() const { return next_ == words_.size(); }
  [[nodiscard]] std::string_view peek(size_t ahead = 0) const {
    return next_ + ahead < words_.size() ? std::string_view(words_[next_ + ahead].text) : std::string_view();
  }
  std::string take() {
    if (done()) fail("the line ends too soon");
    column = words_[next_].column;
    return words_[next_++].text;
  }
  /// Removes the first `key=value` from anywhere in the rest of the line.
  std::optional<std::string> take_value(std::string_view key) {
    const std::string start = std::string(prefix).append(key) + '=';
    const std::optional<std::string> word = remove([&](const std::string& text) { return text.starts_with(start); });
    return word ? std::optional(word->substr(start.size())) : std::nullopt;
  }
  void text(std::string_view key, std::string& value) override { value = take_value(key).value_or(""); }
  void finish() {
    if (!done()) fail("'{}' does not belong here", take());
  }

  uint32_t column = 1;  ///< Of the word last read.

 private:
  struct Word {
    std::string text;
    uint32_t column;
  };

  static bool is_separator(char c) { return std::string_view(" \t\r,[]{").find(c) != std::string_view::npos; }

  template <typename Test>
  std::optional<std::string> remove(const Test& test) {
    for (size_t i = next_; i < words_.size(); ++i) {
      if (!test(words_[i].text)) continue;
      const auto at = [&](size_t index) { return words_.begin() + static_cast<ptrdiff_t>(index); };
      std::rotate(at(next_), at(i), at(i + 1));
      return take();
    }
    return std::nullopt;
  }

  bool take_switch(std::string_view word) {
    const std::string wanted = std::string(prefix).append(word);
    return remove([&](const std::string& text) { return text == wanted; }).has_value();
  }

  int64_t field(std::string_view key, int64_t, int64_t usual, Style style) override {
    if (style.is_switch) return take_switch(key) ? 1 : 0;
    if (key.empty()) {
      const auto found =
          std::find_if(style.words.begin(), style.words.end(), [&](auto word) { return take_switch(word); });
      return found != style.words.end() ? found - style.words.begin() : usual;
    }
    const std::optional<std::string> value = take_value(key);
    if (!value) return usual;
    if (style.words.empty()) return number_from(*value);
    if (index_in(style.words, *value) == style.words.size()) fail("'{}' is not a value of '{}'", *value, key);
    return index_in(style.words, *value);
  }

  std::vector<Word> words_;
  size_t next_ = 0;
};

using Names = std::unordered_map<std::string, uint32_t>;

uint32_t look_up(const Names& names, const std::string& name) {
  const auto found = names.find(name);
  if (found == names.end()) fail("'{}' is not defined", name);
  return found->second;
}

void define(Names& names, const std::string& name, size_t index) {
  if (!names.try_emplace(name, static_cast<uint32_t>(index)).second) fail("'{}' is defined twice", name);
}

/// Reads the text twice: first to give names their ids, then for everything else.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Module run() {
    for_each_line([&](Line& line) { declare(line); });
    if (function_ != nullptr) fail("the last function has no closing brace");
    for_each_line([&](Line& line) {
      if (function_ != nullptr) {
        read_function_line(line);
      } else {
        read_module_line(line);
      }
      line.finish();
    });
    return std::move(module_);
  }

 private:
  struct Scope {
    Names values;
    Names blocks;
  };

  template <typename Read>
  void for_each_line(const Read& read) {
    uint32_t number = 0;
    for (size_t start = 0; start < text_.size();) {
      const size_t end = std::min(text_.find('\n', start), text_.size());
      Line line(text_.substr(start, end - start));
      start = end + 1;
      ++number;
      try {
        if (line.peek() == "DIVERGENT:") line.take();
        if (!line.done()) read(line);
      } catch (Error& error) {
        error.diagnostic.line = number;
        error.diagnostic.column = line.column;
        throw;
      }
    }
  }

  void declare_symbol(Line& line, Symbol::Kind kind, size_t index) {
    const std::string name = line.take();
    if (!name.starts_with('@')) fail("expected a name that starts with '@', not '{}'", name);
    define(symbols_, name, program_.symbols.size());
    program_.symbols.push_back({.name = name.substr(1), .kind = kind, .index = static_cast<uint32_t>(index)});
  }

  void declare(Line& line) {
    std::string word = line.take();
    const auto symbol = static_cast<SymbolId>(program_.symbols.size());
    if (function_ == nullptr) {
      if (const uint32_t kind = index_in(function_kind_words(), word); kind < function_kind_words().size()) {
        declare_symbol(line, Symbol::Kind::function, program_.functions.size());
        function_ =
            &module_.functions.emplace_back(Function{.index = static_cast<uint32_t>(program_.functions.size())});
        program_.functions.push_back({.symbol = symbol, .kind = static_cast<FunctionKind>(kind)});
        scopes_.emplace_back();
      } else if (word == "variable" || word == "extern" || word == "alias") {
        declare_symbol(line, Symbol::Kind::variable, program_.variables.size());
        program_.symbols.back().defined = word == "variable";
        if (word == "variable") program_.variables.push_back({.symbol = symbol});
      }
    } else if (word == "}") {
      function_ = nullptr;
    } else if (word.ends_with(':')) {
      word.pop_back();
      define(scopes_.back().blocks, word, add_block(*function_));
    } else if (!word.starts_with('.')) {
      if (function_->blocks.empty()) fail("an instruction comes before the first label");
      Inst inst;
      if (word.starts_with('%')) {
        define(scopes_.back().values, word, function_->insts.size());
        if (line.take() != "=") fail("expected '='");
        line.take();
        inst.type = type_from(line.take());
      }
      append(*function_, static_cast<BlockId>(function_->blocks.size() - 1), inst);
    }
  }

  void read_symbol(const std::string& kind, Line& line) {
    Symbol& symbol = program_.symbols[look_up(symbols_, line.take())];
    if (kind == "alias") {
      const Symbol& target = program_.symbols[look_up(symbols_, line.take())];
      if (!target.defined) fail("'@{}' has no definition to name", target.name);
      symbol = {.name = symbol.name, .kind = target.kind, .index = target.index};
    } else if (kind == "variable") {
      variable_ = &program_.variables[symbol.index];
      visit(line, *variable_);
      if (!variable_->bytes.empty() && variable_->bytes.size() != variable_->size)
        fail("the bytes do not match the size");
    } else if (kind != "extern") {
      function_ = &module_.functions[symbol.index];
      visit(line, program_.functions[symbol.index]);
      visit(line, *function_);
      if (program_.functions[symbol.index].address_taken)
        program_.indirect_inputs |= program_.functions[symbol.index].inputs;
      next_value_ = 0;
      constants_.emplace(*function_, program_.functions[symbol.index]);
    }
    visit(line, symbol);
  }

  void read_module_line(Line& line) {
    const std::string word = line.take();
    const auto number = [&] { return static_cast<uint32_t>(number_from(line.take())); };
    if (word == "code_object_version") {
      program_.code_object_version = number();
    } else if (word == "opencl_version") {
      program_.opencl_version = {number(), number()};
    } else if (word == "printf_format") {
      program_.printf_formats.push_back(line.take());
    } else if (word == "assembly") {
      program_.module_assembly = line.take();
    } else if (word == "file") {
      program_.files.push_back({line.take(), line.take()});
    } else if (word == ".pointer" && variable_ != nullptr) {
      variable_->pointers.push_back({number(), look_up(symbols_, line.take()), number_from(line.take())});
      if (line.peek() == "relative") variable_->pointers.back().is_relative = !line.take().empty();
      if (variable_->pointers.back().offset + 8 > variable_->bytes.size()) fail("the pointer lies outside the bytes");
    } else if (word == "variable" || word == "extern" || word == "alias" ||
               index_in(function_kind_words(), word) < function_kind_words().size()) {
      read_symbol(word, line);
    } else {
      fail("expected a function or a variable, not '{}'", word);
    }
  }

  void read_function_line(Line& line) {
    FunctionInfo& info = program_.functions[function_->index];
    std::string word = line.take();
    if (word == "}") {
      finish_function();
    } else if (word.ends_with(':')) {
      word.pop_back();
      Block& block = function_->blocks[block_named(word)];
      if (const auto latch = line.take_value("latch")) block.loop_latch = block_named(*latch);
      visit(line, block);
    } else if (word == ".argument") {
      visit(line, info.kernel.arguments.emplace_back());
    } else if (word == ".points_to") {
      visit(line, function_->pointer_arguments.emplace_back());
    } else if (word == ".parameter") {
      line.flag("scalar", function_->parameters.emplace_back(Parameter{type_from(line.take())}).scalar);
    } else if (word == ".result") {
      function_->result_dwords = dwords(type_from(line.take()));
    } else if (word == ".slot") {
      visit(line, function_->slots.emplace_back());
    } else if (word == ".alias_domain") {
      info.alias_domains.emplace_back().scopes = number_from(line.take());
      line.flag("per_iteration", info.alias_domains.back().per_iteration);
    } else if (word.starts_with('.')) {
      fail("'{}' is not a directive", word);
    } else {
      if (word.starts_with('%')) {
        line.take();
        word = line.take();
        line.take();
      }
      read_instruction(word, line, next_value_++);
    }
  }

  [[nodiscard]] BlockId block_named(const std::string& name) const {
    return look_up(scopes_[function_->index].blocks, name);
  }

  static bool is_operand(std::string_view word) {
    return !word.empty() && (word[0] == '%' || word[0] == '-' || (word[0] >= '0' && word[0] <= '9') || word == "true" ||
                             word == "false" || word.starts_with("undef"));
  }

  Value read_operand(const std::string& word) {
    if (word.starts_with('%')) return look_up(scopes_[function_->index].values, word);
    if (word == "true" || word == "false") return constants_->b1(word == "true");
    const size_t colon = word.find(':');
    const Type type = colon == std::string::npos ? Type::b32 : type_from(word.substr(colon + 1));
    const std::string digits = word.substr(0, colon);
    if (digits == "undef") return constants_->undef(type);
    if (type > Type::b64) fail("a constant is at most b64");
    if (digits.find('.') == std::string::npos || type == Type::b1)
      return constants_->constant(type, number_from(digits));
    return constants_->real(type, std::strtod(digits.c_str(), nullptr));
  }

  uint32_t read_aux(Op op, Line& line) {
    if (const std::span<const std::string_view> words = aux_words(op); !words.empty()) {
      const std::string word = line.take();
      if (index_in(words, word) == words.size()) fail("'{}' is not a kind of {}", word, name(op));
      return index_in(words, word);
    }
    if (op == Op::intrinsic || op == Op::transposing_load) {
      const std::string word = line.take();
      const std::optional<Intrinsic> intrinsic = find_intrinsic(word);
      if (!intrinsic) fail("'{}' is not an intrinsic", word);
      return static_cast<uint32_t>(*intrinsic);
    }
    if (info(op).aux == AuxKind::symbol) return look_up(symbols_, line.take());
    return line.peek().starts_with('#') ? static_cast<uint32_t>(number_from(line.take().substr(1))) : 0;
  }

  void read_instruction(const std::string& word, Line& line, Value value) {
    const std::optional<Op> op = find_op(word);
    if (!op || is_floating(*op)) fail("'{}' is not an operation", word);
    Inst inst = (*function_)[value];
    inst.op = *op;
    inst.aux = read_aux(*op, line);
    std::vector<Value> args;
    while (is_operand(line.peek())) {
      args.push_back(read_operand(line.take()));
      if (*op == Op::phi) phi_blocks_.push_back(block_named(line.take()));
    }
    for (unsigned targets = *op == Op::branch ? 2 : *op == Op::jump ? 1 : 0; targets > 0; --targets) {
      const BlockId target = block_named(line.take());
      function_->blocks[inst.block].succs.push_back(target);
      function_->blocks[target].preds.push_back(inst.block);
    }
    inst.first_arg = static_cast<uint32_t>(function_->arg_pool.size());
    inst.arg_count = static_cast<uint32_t>(args.size());
    function_->arg_pool.insert(function_->arg_pool.end(), args.begin(), args.end());
    (*function_)[value] = inst;
    read_fields(line, value);
  }

  void read_fields(Line& line, Value value) {
    Inst& inst = (*function_)[value];
    FunctionInfo& info = program_.functions[function_->index];
    if (is_memory(inst.op)) {
      Memory& memory = function_->memory.emplace_back();
      if (inst.op == Op::transposing_load) memory.transposition = static_cast<Intrinsic>(inst.aux);
      inst.aux = static_cast<uint32_t>(function_->memory.size() - 1);
      visit(line, memory, inst.op, usual_bytes(*function_, value));
    } else if (inst.op == Op::inline_asm) {
      inst.aux = static_cast<uint32_t>(function_->assembly.size());
      visit(line, function_->assembly.emplace_back());
      while (const auto type = line.take_value("output"))
        function_->assembly.back().outputs.push_back(type_from(*type));
    } else if (inst.op == Op::call &&
               std::find(info.callees.begin(), info.callees.end(), inst.aux) == info.callees.end()) {
      info.callees.push_back(inst.aux);
    }
    info.calls_indirectly = info.calls_indirectly || inst.op == Op::call_indirect;
    visit(line, inst.flags);
    visit(line, function_->known[value]);
    SourceLocation place;
    line.number("file", place.file);
    line.number("line", place.line);
    line.number("column", place.column);
    if (place.line == 0 && place.column == 0) return;
    if (place.file >= program_.files.size()) fail("there is no file {}", place.file);
    inst.location = static_cast<uint32_t>(program_.locations.size());
    program_.locations.push_back(place);
  }

  void sort_phi_arguments() {
    std::span<const BlockId> named = phi_blocks_;
    for (Value value = 0; value < next_value_; ++value) {
      if ((*function_)[value].op != Op::phi) continue;
      const std::span<Value> args = function_->args(value);
      const std::vector<Value> given(args.begin(), args.end());
      const Edges& preds = function_->blocks[(*function_)[value].block].preds;
      const std::span<const BlockId> own = named.first(args.size());
      if (!std::is_permutation(own.begin(), own.end(), preds.begin(), preds.end())) {
        fail("a phi of the function that ends here does not name each predecessor once");
      }
      for (size_t i = 0; i < args.size(); ++i)
        args[i] = given[std::find(own.begin(), own.end(), preds[i]) - own.begin()];
      named = named.subspan(args.size());
    }
    phi_blocks_.clear();
  }

  void nest_loops() {
    std::vector<BlockId> headers;
    for (BlockId id = 0; id < function_->blocks.size(); ++id) {
      while (!headers.empty() && function_->blocks[headers.back()].loop_latch < id) headers.pop_back();
      Block& block = function_->blocks[id];
      if (block.loop_latch != no_block) {
        block.outer_loop = headers.empty() ? no_block : headers.back();
        headers.push_back(id);
      }
      block.loop_header = headers.empty() ? no_block : headers.back();
      block.loop_depth = static_cast<uint32_t>(headers.size());
    }
  }

  void finish_function() {
    if (function_->blocks.empty()) fail("the function has no block");
    sort_phi_arguments();
    nest_loops();
    compute_dominators(*function_);
    verify(*function_, program_);
    for (Value value = 0; value < next_value_; ++value) {
      KnownBits& known = function_->known[value];
      known.stated = (known.zero | known.one) != 0;
      known.defined = known.stated && info((*function_)[value].op).poison == PoisonRule::never;
      update_known_bits(known, compute_known_bits(*function_, value));
    }
    function_ = nullptr;
  }

  std::string_view text_;
  Module module_;
  Program& program_ = module_.program;
  Names symbols_;
  std::vector<Scope> scopes_;
  Function* function_ = nullptr;
  Variable* variable_ = nullptr;
  std::optional<Builder> constants_;
  Value next_value_ = 0;
  std::vector<BlockId> phi_blocks_;  ///< The blocks that the function's phis name, in order.
};

}  // namespace

Module parse(std::string_view text) { return Parser(text).run(); }

}  // namespace comber::ir

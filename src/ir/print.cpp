#include <algorithm>

#include "ir/known_bits.h"
#include "ir/properties.h"
#include "ir/text.h"
#include "ir/text_fields.h"
#include "support/error.h"

namespace comber::ir {
namespace {

/// The text as it is, if it is one plain word; else in quotes, with `\xx` for awkward bytes.
std::string quoted(std::string_view text) {
  const auto is_plain = [](char c) {
    return (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '.' || c == '$';
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string result = "\"";
  for (const char c : text) {
    const bool is_safe = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != ';';
    result += is_safe ? std::string(1, c) : fmt::format("\\{:02x}", static_cast<uint8_t>(c));
  }
  return result + '"';
}

class FieldWriter : public Fields {
 public:
  explicit FieldWriter(std::string& out) : out_(out) {}

  void text(std::string_view key, std::string& value) override {
    if (!value.empty()) out_ += fmt::format(" {}={}", key, quoted(value));
  }
  /// Writes a copy's fields, since visiting may change them.
  template <typename T, typename... Context>
  void write(T thing, Context... context) {
    visit(*this, thing, context...);
  }

 private:
  int64_t field(std::string_view key, int64_t value, int64_t usual, Style style) override {
    if (value == usual) return value;
    out_.append(" ").append(prefix).append(key);
    if (style.is_switch) return value;
    if (!key.empty()) out_ += '=';
    if (static_cast<uint64_t>(value) < style.words.size()) {
      out_ += style.words[value];
    } else {
      out_ += style.is_hex ? fmt::format("{:#x}", static_cast<uint64_t>(value)) : std::to_string(value);
    }
    return value;
  }

  std::string& out_;
};

std::string symbol_name(const Program& program, SymbolId symbol) {
  return symbol < program.symbols.size() ? '@' + quoted(program.symbols[symbol].name) : "@?";
}

class FunctionPrinter {
 public:
  FunctionPrinter(const Function& function, const Program& program, const PrintOptions& options)
      : function_(function), program_(program), options_(options), numbers_(function.insts.size(), no_value) {}

  std::string run() {
    uint32_t count = 0;
    for (const Block& block : function_.blocks) {
      for (const Value value : block.insts) {
        if (function_[value].type != Type::none) numbers_[value] = count++;
      }
    }
    print_header();
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      const Block& block = function_.blocks[id];
      out_ += fmt::format("b{}:", id);
      if (block.loop_header == id) out_ += fmt::format(" latch=b{}", block.loop_latch);
      fields_.write(
          Block{.unrolling = block.unrolling, .divergent_loop = block.divergent_loop, .partial = block.partial});
      out_ += '\n';
      for (const Value value : block.insts) print_instruction(value, block);
    }
    out_ += "}\n";
    return std::move(out_);
  }

 private:
  void print_header() {
    const FunctionInfo& info = program_.functions[function_.index];
    out_ = fmt::format("{} {}", function_kind_words()[static_cast<unsigned>(info.kind)],
                       symbol_name(program_, info.symbol));
    if (info.symbol < program_.symbols.size()) fields_.write(program_.symbols[info.symbol]);
    fields_.write(info);
    fields_.write(Function{
        .inlining = function_.inlining, .discardable = function_.discardable, .unoptimised = function_.unoptimised});
    out_ += " {\n";
    const auto declare_each = [&](std::string_view directive, const auto& list) {
      for (const auto& entry : list) {
        out_ += directive;
        fields_.write(entry);
        out_ += '\n';
      }
    };
    declare_each("  .argument", info.kernel.arguments);
    declare_each("  .points_to", function_.pointer_arguments);
    for (const Parameter& parameter : function_.parameters) {
      out_ += fmt::format("  .parameter {}{}\n", name(parameter.type), parameter.scalar ? " scalar" : "");
    }
    if (function_.result_dwords != 0) out_ += fmt::format("  .result {}\n", name(dwords_type(function_.result_dwords)));
    declare_each("  .slot", function_.slots);
    for (const AliasDomain domain : info.alias_domains)
      out_ += fmt::format("  .alias_domain {:#x}{}\n", domain.scopes, domain.per_iteration ? " per_iteration" : "");
  }

  [[nodiscard]] std::string operand(Value value) const {
    if (value >= function_.insts.size()) return "%missing";
    const Inst& inst = function_[value];
    if (!is_floating(inst.op)) {
      const bool has_names = function_.index < options_.names.size() && value < options_.names[function_.index].size();
      if (has_names && !options_.names[function_.index][value].empty())
        return '%' + quoted(options_.names[function_.index][value]);
      return numbers_[value] != no_value ? fmt::format("%{}", numbers_[value]) : fmt::format("%dead{}", value);
    }
    const std::string suffix = inst.type == Type::b32 ? "" : ':' + name(inst.type);
    if (inst.op == Op::undef) return "undef" + suffix;
    if (inst.type == Type::b1) return inst.bits() != 0 ? "true" : "false";
    const int64_t number = sign_extend(inst.bits(), bit_width(inst.type));
    const bool is_small = fits_signed(number, inst.type == Type::b16 ? 8 : 18);
    return (is_small ? std::to_string(number) : fmt::format("{:#x}", inst.bits())) + suffix;
  }

  void print_aux(const Inst& inst) {
    const std::span<const std::string_view> words = aux_words(inst.op);
    const bool is_position = info(inst.op).aux == AuxKind::position;
    if (inst.aux < words.size()) {
      out_.append(" ").append(words[inst.aux]);
    } else if (inst.op == Op::intrinsic) {
      out_.append(" ").append(info(static_cast<Intrinsic>(inst.aux)).name);
    } else if (inst.op == Op::transposing_load) {
      out_.append(" ").append(info(function_.memory[inst.aux].transposition).name);
    } else if (info(inst.op).aux == AuxKind::symbol) {
      out_ += ' ' + symbol_name(program_, inst.aux);
    } else if (is_position || (inst.aux != 0 && !is_memory(inst.op) && inst.op != Op::inline_asm)) {
      out_ += fmt::format(" #{}", inst.aux);
    }
  }

  void print_operands(Value value, const Block& block) {
    const char* separator = " ";
    const std::span<const Value> args = function_.args(value);
    if (function_[value].op == Op::phi && args.size() == block.preds.size()) {
      std::vector<std::pair<BlockId, Value>> incoming;
      for (size_t i = 0; i < args.size(); ++i) incoming.emplace_back(block.preds[i], args[i]);
      std::sort(incoming.begin(), incoming.end());
      for (const auto& [pred, arg] : incoming)
        out_ += fmt::format("{}[{}, b{}]", std::exchange(separator, ", "), operand(arg), pred);
      return;
    }
    for (const Value arg : args) out_ += std::exchange(separator, ", ") + operand(arg);
    if (!is_terminator(function_[value].op)) return;
    for (const BlockId successor : block.succs) out_ += fmt::format("{}b{}", std::exchange(separator, ", "), successor);
  }

  /// Only what was assumed of a value from outside; the parser works out the rest.
  void print_known(Value value) {
    const Op op = function_[value].op;
    const bool is_outside = op == Op::load || op == Op::call || is_arrival(op);
    if (!is_outside || function_[value].type > Type::b64) return;
    const KnownBits derived = compute_known_bits(function_, value);
    fields_.write(KnownBits{function_.known[value].zero & ~derived.zero, function_.known[value].one & ~derived.one});
  }

  void print_instruction(Value value, const Block& block) {
    const Inst& inst = function_[value];
    out_ += options_.mark_divergent && inst.divergent() ? "  DIVERGENT: " : "  ";
    if (inst.type != Type::none) out_ += operand(value) + " = ";
    out_ += name(inst.op);
    if (inst.type != Type::none) out_ += ' ' + name(inst.type);
    print_aux(inst);
    print_operands(value, block);
    if (is_memory(inst.op)) {
      Memory memory = function_.memory[inst.aux];
      if (memory.access.base != 0) {
        const auto known =
            static_cast<size_t>(std::find(bases_.begin(), bases_.end(), memory.access.base) - bases_.begin());
        if (known == bases_.size()) bases_.push_back(memory.access.base);
        memory.access.base = static_cast<uint32_t>(known + 1);
      }
      fields_.write(memory, inst.op, usual_bytes(function_, value));
    }
    if (inst.op == Op::inline_asm) {
      fields_.write(function_.assembly[inst.aux]);
      for (const Type type : function_.assembly[inst.aux].outputs) out_ += " output=" + name(type);
    }
    fields_.write(options_.mark_divergent ? inst.flags & ~Flag::divergent : inst.flags);
    print_known(value);
    if (options_.locations && inst.location != 0) {
      const SourceLocation& place = program_.locations[inst.location];
      out_ += fmt::format(" file={} line={} column={}", place.file, place.line, place.column);
    }
    out_ += '\n';
  }

  const Function& function_;
  const Program& program_;
  const PrintOptions& options_;
  std::vector<uint32_t> numbers_;
  std::vector<uint32_t> bases_;  ///< MemoryAccess::base is numbered in order of appearance too.
  std::string out_;
  FieldWriter fields_{out_};
};

void print_symbol(const Program& program, SymbolId id, std::string& out) {
  const Symbol& symbol = program.symbols[id];
  const bool is_function = symbol.kind == Symbol::Kind::function;
  const SymbolId owner = !symbol.defined ? no_symbol
                         : is_function   ? program.functions[symbol.index].symbol
                                         : program.variables[symbol.index].symbol;
  if (owner == id && is_function) return;
  FieldWriter fields(out);
  out += (owner == no_symbol ? "extern " : owner == id ? "variable " : "alias ") + symbol_name(program, id);
  if (owner != no_symbol && owner != id) out += ' ' + symbol_name(program, owner);
  fields.write(symbol);
  if (owner == id) {
    fields.write(program.variables[symbol.index]);
    for (const Variable::Pointer& pointer : program.variables[symbol.index].pointers) {
      out += fmt::format("\n  .pointer {} {} {}", pointer.offset, symbol_name(program, pointer.symbol), pointer.addend);
      if (pointer.is_relative) out += " relative";
    }
  }
  out += '\n';
}

}  // namespace

std::string name(Type type) { return type == Type::none ? "none" : fmt::format("b{}", bit_width(type)); }

std::string print(const Function& function, const Program& program, const PrintOptions& options) {
  return FunctionPrinter(function, program, options).run();
}

std::string print(const Module& module, const PrintOptions& options) {
  const Program& program = module.program;
  std::string out;
  if (program.code_object_version != Program().code_object_version) {
    out += fmt::format("code_object_version {}\n", program.code_object_version);
  }
  if (const auto& version = program.opencl_version)
    out += fmt::format("opencl_version {} {}\n", (*version)[0], (*version)[1]);
  for (const std::string& format : program.printf_formats) out += "printf_format " + quoted(format) + '\n';
  if (!program.module_assembly.empty()) out += "assembly " + quoted(program.module_assembly) + '\n';
  for (const SourceFile& file : program.files) {
    if (options.locations) out += fmt::format("file {} {}\n", quoted(file.directory), quoted(file.name));
  }
  for (SymbolId id = 0; id < program.symbols.size(); ++id) print_symbol(program, id, out);
  for (const Function& function : module.functions)
    out += (out.empty() ? "" : "\n") + print(function, program, options);
  return out;
}

}  // namespace comber::ir

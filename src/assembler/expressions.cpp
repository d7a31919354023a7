#include <algorithm>
#include <charconv>

#include "assembler/symbols.h"
#include "isa/features.h"
#include "object/assembly_text.h"
#include "object/descriptor.h"
#include "support/error.h"

namespace comber::assembler {

enum class Symbols::Operator : uint8_t {
  leaf,
  logical_or,
  logical_and,
  equal,
  unequal,
  less,
  less_equal,
  greater,
  greater_equal,
  add,
  subtract,
  bit_or,
  bit_xor,
  bit_and,
  multiply,
  divide,
  remainder,
  shift_left,
  shift_right,
  maximum,
};

namespace {

using Operator = Symbols::Operator;
using object::RelocationType;

constexpr unsigned deepest_nesting = 256;
constexpr unsigned deepest_evaluation = 4096;

struct Infix {
  std::string_view spelling;
  Operator op;
  unsigned precedence;
};

/// GNU's precedences, which LLVM's assembler follows: bitwise operators bind tighter than sums. Longer spellings first.
constexpr Infix infixes[] = {
    {"||", Operator::logical_or, 1},    {"&&", Operator::logical_and, 2}, {"==", Operator::equal, 3},
    {"!=", Operator::unequal, 3},       {"<>", Operator::unequal, 3},     {"<=", Operator::less_equal, 3},
    {">=", Operator::greater_equal, 3}, {"<<", Operator::shift_left, 6},  {">>", Operator::shift_right, 6},
    {"<", Operator::less, 3},           {">", Operator::greater, 3},      {"+", Operator::add, 4},
    {"-", Operator::subtract, 4},       {"|", Operator::bit_or, 5},       {"^", Operator::bit_xor, 5},
    {"&", Operator::bit_and, 5},        {"*", Operator::multiply, 6},     {"/", Operator::divide, 6},
    {"%", Operator::remainder, 6},
};

/// A comparison that holds gives -1.
uint64_t fold(Operator op, int64_t left, int64_t right) {
  const auto a = static_cast<uint64_t>(left);
  const auto b = static_cast<uint64_t>(right);
  const auto truth = [](bool holds) { return holds ? ~uint64_t{0} : 0; };
  if (right == 0 && (op == Operator::divide || op == Operator::remainder)) fail("division by zero");
  switch (op) {
    case Operator::logical_or: return a != 0 || b != 0;
    case Operator::logical_and: return a != 0 && b != 0;
    case Operator::equal: return truth(a == b);
    case Operator::unequal: return truth(a != b);
    case Operator::less: return truth(left < right);
    case Operator::less_equal: return truth(left <= right);
    case Operator::greater: return truth(left > right);
    case Operator::greater_equal: return truth(left >= right);
    case Operator::add: return a + b;
    case Operator::subtract: return a - b;
    case Operator::bit_or: return a | b;
    case Operator::bit_xor: return a ^ b;
    case Operator::bit_and: return a & b;
    case Operator::multiply: return a * b;
    case Operator::divide: return right == -1 ? -a : left / right;
    case Operator::remainder: return right == -1 ? 0 : left % right;
    case Operator::shift_left: return b < 64 ? a << b : 0;
    case Operator::shift_right: return b < 64 ? a >> b : 0;
    case Operator::maximum: return std::max(left, right);
    case Operator::leaf: break;
  }
  COMBER_UNREACHABLE("a leaf is not folded");
}

RelocationType parse_relocation(Cursor& cursor) {
  std::string suffix;
  while (cursor.accept("@")) suffix.append("@").append(cursor.word());
  for (unsigned type = 0; type <= static_cast<unsigned>(RelocationType::rel16); ++type) {
    if (object::relocation_suffix(static_cast<RelocationType>(type)) == suffix)
      return static_cast<RelocationType>(type);
  }
  fail("unknown relocation '{}'", suffix);
}

}  // namespace

Expression Symbols::leaf(Value value) {
  nodes_.push_back({Operator::leaf, value});
  return nodes_.size() - 1;
}

std::optional<int64_t> Symbols::known(Expression expression) const {
  const Node& node = nodes_[expression];
  if (node.op != Operator::leaf || !node.value.is_constant()) return std::nullopt;
  return node.value.constant;
}

std::optional<Value> Symbols::apply(Operator op, Value left, Value right) const {
  if (left.is_constant() && right.is_constant())
    return Value{static_cast<int64_t>(fold(op, left.constant, right.constant))};
  if (op != Operator::add && op != Operator::subtract) return std::nullopt;
  if (op == Operator::subtract) {
    if (right.relocation != RelocationType::none) return std::nullopt;
    std::swap(right.plus, right.minus);
  }
  if ((left.plus != none && right.plus != none) || (left.minus != none && right.minus != none)) return std::nullopt;
  Value sum{static_cast<int64_t>(fold(op, left.constant, right.constant)), std::min(left.plus, right.plus),
            std::min(left.minus, right.minus), std::max(left.relocation, right.relocation)};
  if (sum.plus == none || sum.minus == none || sum.relocation != RelocationType::none) return sum;
  const Symbol& to = symbols_[sum.plus];
  const Symbol& from = symbols_[sum.minus];
  if (to.is_label() && to.section == from.section)
    return Value{static_cast<int64_t>(sum.constant + to.offset - from.offset)};
  return sum;
}

Expression Symbols::combine(Operator op, Expression left, Expression right) {
  // A name without a definition may yet become a variable, so it stays a leaf of its own.
  const auto settled = [&](const Node& node) {
    return node.op == Operator::leaf && (node.value.plus == none || symbols_[node.value.plus].is_label());
  };
  if (settled(nodes_[left]) && settled(nodes_[right])) {
    if (const std::optional<Value> value = apply(op, nodes_[left].value, nodes_[right].value)) return leaf(*value);
  }
  nodes_.push_back({op, {}, left, right});
  return nodes_.size() - 1;
}

Expression Symbols::difference(SymbolIndex to, SymbolIndex from) {
  const Expression end = leaf({.plus = to});
  return combine(Operator::subtract, end, leaf({.plus = from}));
}

Expression Symbols::parse_binary(Cursor& cursor, unsigned least_precedence, unsigned depth) {
  Expression left = parse_operand(cursor, depth);
  for (;;) {
    const std::string_view rest = cursor.rest();
    if (rest.empty() || rest.front() == ',') return left;
    const Infix* infix =
        std::ranges::find_if(infixes, [&](const Infix& known) { return rest.starts_with(known.spelling); });
    if (infix == std::end(infixes) || infix->precedence < least_precedence) return left;
    cursor.skip(infix->spelling.size());
    left = combine(infix->op, left, parse_binary(cursor, infix->precedence + 1, depth + 1));
  }
}

Expression Symbols::parse_number(std::string_view word) {
  std::string_view digits = word.substr(0, word.find_last_not_of("uUlL") + 1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (digits.size() > 2 && base == 8 && ((digits[1] | 32) == 'x' || (digits[1] | 32) == 'b')) {
    base = (digits[1] | 32) == 'x' ? 16 : 2;
    digits.remove_prefix(2);
  }
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  if (error != std::errc() || end != digits.data() + digits.size()) fail("'{}' is not a 64-bit integer", word);
  return leaf({static_cast<int64_t>(number)});
}

Expression Symbols::parse_operand(Cursor& cursor, unsigned depth) {
  if (depth > deepest_nesting) fail("the expression nests deeper than {} levels", deepest_nesting);
  const auto unary = [&](Operator op, int64_t constant) {
    const Expression operand = parse_operand(cursor, depth + 1);
    return combine(op, leaf({constant}), operand);
  };
  if (cursor.accept("+")) return unary(Operator::add, 0);
  if (cursor.accept("-")) return unary(Operator::subtract, 0);
  if (cursor.accept("~")) return unary(Operator::bit_xor, -1);
  if (cursor.accept("!")) {
    const Expression is_zero = unary(Operator::equal, 0);
    return combine(Operator::bit_and, is_zero, leaf({1}));
  }
  if (cursor.accept("(")) {
    const Expression inner = parse_binary(cursor, 1, depth + 1);
    cursor.expect(")");
    return inner;
  }
  if (const std::string_view rest = cursor.rest(); rest.size() > 2 && rest[0] == '\'' && rest[2] == '\'') {
    cursor.skip(3);
    return leaf({rest[1]});
  }
  if (cursor.peek() == '"') return reference(index_of(cursor.name()), cursor);

  const std::string_view word = cursor.word();
  if (word.empty()) cursor.unexpected("an expression");
  if (word == ".") {
    Symbol& label = symbols_.emplace_back();
    label.name = ".L.";
    label.section = here.section;
    label.offset = here.offset;
    return reference(symbols_.size() - 1, cursor);
  }
  if (is_digit(word[0])) {
    const bool label =
        (word.back() == 'b' || word.back() == 'f') && std::all_of(word.begin(), word.end() - 1, is_digit);
    return label ? reference(index_of(numbered_label(word)), cursor) : parse_number(word);
  }
  return cursor.accept("(") ? parse_call(word, cursor, depth + 1) : reference(index_of(word), cursor);
}

Expression Symbols::reference(SymbolIndex index, Cursor& cursor) {
  const Symbol& symbol = symbols_[index];
  if (cursor.peek() == '@') return leaf({.plus = index, .relocation = parse_relocation(cursor)});
  if (symbol.constant) return leaf({*symbol.constant});
  return symbol.formula != none ? symbol.formula : leaf({.plus = index});
}

/// The functions with which llc sums up resources.
Expression Symbols::parse_call(std::string_view function, Cursor& cursor, unsigned depth) {
  std::vector<Expression> arguments;
  do {
    arguments.push_back(parse_binary(cursor, 1, depth));
  } while (cursor.accept(","));
  cursor.expect(")");
  const auto with = [&](Operator op, Expression left, int64_t right) { return combine(op, left, leaf({right})); };
  const auto aligned = [&](Expression value, Expression unit) {
    const Expression top = with(Operator::subtract, combine(Operator::add, value, unit), 1);
    return combine(Operator::multiply, combine(Operator::divide, top, unit), unit);
  };
  const auto if_set = [&](Expression flag, Expression value) {
    return combine(Operator::bit_and, with(Operator::unequal, flag, 0), value);
  };

  if (function == "max" || function == "or") {
    Expression result = arguments[0];
    for (const Expression argument : arguments)
      result = combine(function == "or" ? Operator::bit_or : Operator::maximum, result, argument);
    return result;
  }
  if (function == "alignto" && arguments.size() == 2) return aligned(arguments[0], arguments[1]);
  if (function == "totalnumvgprs" && arguments.size() == 2 && target != nullptr) {
    const Expression agprs = arguments[0];
    const Expression vgprs = arguments[1];
    if (!target->has(isa::Feature::unified_agprs)) return combine(Operator::maximum, agprs, vgprs);
    return combine(Operator::maximum, vgprs, if_set(agprs, combine(Operator::add, aligned(vgprs, leaf({4})), agprs)));
  }
  if (function == "extrasgprs" && arguments.size() == 3 && target != nullptr) {
    const object::KernelDescriptor cases[] = {
        {.reserve_vcc = 1}, {.reserve_flat_scratch = 1}, {.reserve_xnack_mask = 1}};
    Expression result = leaf({object::total_sgprs(*target, {})});
    for (unsigned index = 0; index < 3; ++index) {
      result = combine(Operator::maximum, result,
                       if_set(arguments[index], leaf({object::total_sgprs(*target, cases[index])})));
    }
    return result;
  }
  fail("unknown function '{}' of {} arguments", function, arguments.size());
}

int64_t Symbols::parse_constant(Cursor& cursor) {
  const size_t first_node = nodes_.size();
  const int64_t value = evaluate_constant(parse(cursor));
  nodes_.resize(first_node);
  return value;
}

int64_t Symbols::evaluate_constant(Expression expression) {
  const Value value = evaluate(expression);
  if (value.is_constant()) return value.constant;
  const Symbol& symbol = symbols_[std::min(value.plus, value.minus)];
  fail("a number is needed here, but '{}' {}", symbol.name, symbol.is_label() ? "is a label" : "has no value");
}

Value Symbols::evaluate(Expression expression, unsigned depth) {
  if (depth > deepest_evaluation)
    fail("a symbol is defined in terms of itself, or through more than {} steps", deepest_evaluation);
  const Node node = nodes_[expression];
  if (node.op == Operator::leaf) {
    if (node.value.plus == none || !symbols_[node.value.plus].is_variable()) return node.value;
    const Symbol& symbol = symbols_[node.value.plus];
    Value value = symbol.constant ? Value{*symbol.constant} : evaluate(symbol.formula, depth + 1);
    value.relocation = std::max(value.relocation, node.value.relocation);
    return value;
  }
  const Value left = evaluate(node.left, depth + 1);
  const Value right = evaluate(node.right, depth + 1);
  const std::optional<Value> value = apply(node.op, left, right);
  if (!value) {
    const Symbol& symbol = symbols_[std::min({left.plus, left.minus, right.plus, right.minus})];
    fail("the expression cannot be computed, since '{}' {}", symbol.name,
         symbol.is_label() ? "is an address" : "has no value");
  }
  // Remembering the result keeps shared parts from being evaluated many times.
  if (value->minus == none && (value->plus == none || symbols_[value->plus].is_label()))
    nodes_[expression] = {Operator::leaf, *value};
  return *value;
}

}  // namespace comber::assembler

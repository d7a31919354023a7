#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "assembler/cursor.h"
#include "isa/parser.h"
#include "object/writer.h"

namespace comber::assembler {

using SymbolIndex = uint32_t;
using Expression = uint32_t;
inline constexpr uint32_t none = ~0U;

/// `plus@relocation - minus + constant`.
struct Value {
  int64_t constant = 0;
  SymbolIndex plus = none;
  SymbolIndex minus = none;
  object::RelocationType relocation = object::RelocationType::none;

  [[nodiscard]] bool is_constant() const { return plus == none && minus == none; }
};

/// A label if it has a section, a variable if it has a constant or a formula, and otherwise undefined.
struct Symbol : object::OutputSymbol {
  std::optional<int64_t> constant;
  Expression formula = none;
  bool binding_given = false;

  [[nodiscard]] bool is_label() const { return section != object::undefined_section; }
  [[nodiscard]] bool is_variable() const { return constant || formula != none; }
  [[nodiscard]] bool is_defined() const { return is_label() || is_variable(); }
};

struct Place {
  uint32_t section = 0;
  uint64_t offset = 0;
};

/// Labels, variables and the expressions over them. An expression takes the values that variables have where it is
/// written; a name that has none yet is looked up at the end.
class Symbols : public isa::Constants {
 public:
  SymbolIndex index_of(std::string_view name);
  [[nodiscard]] const Symbol* lookup(std::string_view name) const;
  Symbol& operator[](SymbolIndex index) { return symbols_[index]; }
  [[nodiscard]] size_t size() const { return symbols_.size(); }
  [[nodiscard]] std::optional<int64_t> find(std::string_view name) const override;

  void define_label(std::string_view name);
  /// A number may label many places; `1b` refers to the last of them and `1f` to the next.
  void define_numbered_label(std::string_view digits);
  std::string numbered_label(std::string_view reference);
  void assign(std::string_view name, Expression expression);
  void assign_constant(SymbolIndex index, int64_t value);

  Expression parse(Cursor& cursor) { return parse_binary(cursor, 1, 0); }
  Expression difference(SymbolIndex to, SymbolIndex from);
  /// Parses an expression whose value is needed at once.
  int64_t parse_constant(Cursor& cursor);
  /// Empty unless the value is a number already.
  [[nodiscard]] std::optional<int64_t> known(Expression expression) const;
  /// For use once every symbol has its last definition.
  Value evaluate(Expression expression) { return evaluate(expression, 0); }
  int64_t evaluate_constant(Expression expression);

  Place here;                           ///< The value of `.`
  const isa::Target* target = nullptr;  ///< For `totalnumvgprs` and `extrasgprs`.

  enum class Operator : uint8_t;

 private:
  struct Node {
    Operator op;
    Value value;  ///< Of a leaf.
    Expression left = none;
    Expression right = none;
  };

  Expression leaf(Value value);
  Expression combine(Operator op, Expression left, Expression right);
  std::optional<Value> apply(Operator op, Value left, Value right) const;
  Expression parse_binary(Cursor& cursor, unsigned least_precedence, unsigned depth);
  Expression parse_operand(Cursor& cursor, unsigned depth);
  Expression parse_number(std::string_view word);
  Expression parse_call(std::string_view function, Cursor& cursor, unsigned depth);
  Expression reference(SymbolIndex index, Cursor& cursor);
  Value evaluate(Expression expression, unsigned depth);

  std::deque<Symbol> symbols_;
  std::unordered_map<std::string_view, SymbolIndex> indices_;
  std::vector<Node> nodes_;
};

}  // namespace comber::assembler

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ir/function.h"

// The `key=value` fields of the IR's text. Each list is written once, and serves the printer and the parser.
namespace comber::ir {

/// With `words`, the value is an index into them. With an empty key too, it is written as the bare word.
struct FieldStyle {
  std::span<const std::string_view> words;
  bool is_switch = false;
  bool is_hex = false;
};

/// The printer's kind writes the fields that differ from their usual value; the parser's sets those that are given.
class Fields {
 public:
  using Style = FieldStyle;

  Fields() = default;
  Fields(const Fields&) = delete;
  Fields& operator=(const Fields&) = delete;
  virtual ~Fields() = default;

  virtual void text(std::string_view key, std::string& value) = 0;
  template <typename T>
  void number(std::string_view key, T& value, std::type_identity_t<T> usual = {}, Style style = {}) {
    value = static_cast<T>(field(key, static_cast<int64_t>(value), static_cast<int64_t>(usual), style));
  }
  void flag(std::string_view key, bool& value) { number(key, value, false, {.is_switch = true}); }

  /// Goes before every key.
  std::string_view prefix;

 private:
  virtual int64_t field(std::string_view key, int64_t value, int64_t usual, Style style) = 0;
};

void visit(Fields& fields, Symbol& symbol);
void visit(Fields& fields, Variable& variable);
void visit(Fields& fields, FunctionInfo& info);
/// Those that stand on a function's first line.
void visit(Fields& fields, Function& function);
void visit(Fields& fields, KernelArgument& argument);
void visit(Fields& fields, PointerArgument& argument);
void visit(Fields& fields, StackSlot& slot);
void visit(Fields& fields, Block& block);
void visit(Fields& fields, Flag& flags);
void visit(Fields& fields, KnownBits& known);
void visit(Fields& fields, InlineAssembly& assembly);
/// What `op` itself implies, such as that a load loads, is usual.
void visit(Fields& fields, Memory& memory, Op op, unsigned usual_bytes);

/// The words for an operation's aux, if it is an enumeration other than Intrinsic.
std::span<const std::string_view> aux_words(Op op);
std::span<const std::string_view> function_kind_words();
/// The size of a memory instruction's value, which its access usually has.
unsigned usual_bytes(const Function& function, Value value);

}  // namespace comber::ir

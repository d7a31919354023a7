#include "assembler/symbols.h"

#include "support/error.h"

namespace comber::assembler {

SymbolIndex Symbols::index_of(std::string_view name) {
  if (const auto found = indices_.find(name); found != indices_.end()) return found->second;
  Symbol& symbol = symbols_.emplace_back();
  symbol.name = name;
  return indices_[symbol.name] = symbols_.size() - 1;
}

const Symbol* Symbols::lookup(std::string_view name) const {
  const auto found = indices_.find(name);
  return found == indices_.end() ? nullptr : &symbols_[found->second];
}

std::optional<int64_t> Symbols::find(std::string_view name) const {
  const Symbol* symbol = lookup(name);
  return symbol == nullptr ? std::nullopt : symbol->constant;
}

std::string Symbols::numbered_label(std::string_view reference) {
  const std::string counter = fmt::format(".L${}", reference.substr(0, reference.size() - 1));
  const int64_t defined = find(counter).value_or(0);
  if (reference.back() == 'b' && defined == 0) fail("no label precedes '{}'", reference);
  return fmt::format("{}${}", counter, static_cast<uint64_t>(defined) + (reference.back() == 'f'));
}

void Symbols::define_label(std::string_view name) {
  Symbol& symbol = symbols_[index_of(name)];
  if (symbol.is_defined()) fail("'{}' is already defined", name);
  symbol.section = here.section;
  symbol.offset = here.offset;
}

void Symbols::define_numbered_label(std::string_view digits) {
  define_label(numbered_label(fmt::format("{}f", digits)));
  std::optional<int64_t>& count = symbols_[index_of(fmt::format(".L${}", digits))].constant;
  count = static_cast<int64_t>(static_cast<uint64_t>(count.value_or(0)) + 1);
}

void Symbols::assign(std::string_view name, Expression expression) {
  Symbol& symbol = symbols_[index_of(name)];
  if (symbol.is_label()) fail("'{}' is already defined as a label", name);
  symbol.constant = known(expression);
  symbol.formula = symbol.constant ? none : expression;
}

void Symbols::assign_constant(SymbolIndex index, int64_t value) {
  symbols_[index].constant = value;
  symbols_[index].formula = none;
}

}  // namespace comber::assembler

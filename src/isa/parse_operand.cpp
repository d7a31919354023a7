#include "isa/parse_operand.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "isa/constants.h"
#include "isa/syntax.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::isa {
namespace {

using Kind = Operand::Kind;

struct RegisterFile {
  Name prefix;
  Reg first;
  unsigned size;
};
constexpr std::array<RegisterFile, 5> register_files{{{"v", reg::v0, reg::a0 - reg::v0},
                                                      {"s", reg::s0, reg::vcc},
                                                      {"a", reg::a0, reg::end - reg::a0},
                                                      {"acc", reg::a0, reg::end - reg::a0},
                                                      {"ttmp", reg::ttmp0, reg::m0 - reg::ttmp0}}};
constexpr unsigned widest_register = 32;

void set_register(Operand& operand, unsigned first, unsigned count) {
  operand.kind = Kind::reg;
  operand.reg = first;
  operand.count = count;
}

/// Removes `.l` or `.h` from the end of a word.
void take_half(std::string_view& word, Written& written) {
  if (word.size() < 2) return;
  const std::string_view end = word.substr(word.size() - 2);
  written.names_half = same_word(end, ".l") || same_word(end, ".h");
  if (same_word(end, ".h")) written.operand.mods |= OperandMod::op_sel;
  if (written.names_half) word.remove_suffix(2);
}

void read_range(Scanner& scanner, const RegisterFile& file, Written& written) {
  const int64_t first = scanner.integer("a register's number", 0, file.size - 1);
  const int64_t most = std::min<int64_t>(file.size, first + widest_register) - 1;
  const int64_t last = scanner.take(':') ? scanner.integer("the last register's number", first, most) : first;
  scanner.expect(']');
  set_register(written.operand, file.first + first, last - first + 1);
  std::string_view half = scanner.peek_word();
  if (half.size() == 2) take_half(half, written);
  if (written.names_half) scanner.word();
}

bool take_named_register(Scanner& scanner, Written& written) {
  const size_t start = scanner.position();
  const std::string_view whole = scanner.word();
  const std::string_view prefix = whole.substr(0, whole.find_first_of("0123456789"));
  for (const RegisterFile& file : register_files) {
    if (!same_word(prefix, file.prefix.view())) continue;
    if (prefix.size() == whole.size()) {
      if (!scanner.take('[')) break;
      read_range(scanner, file, written);
      return true;
    }
    Written found = written;
    std::string_view digits = whole.substr(prefix.size());
    take_half(digits, found);
    unsigned number = file.size;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr != digits.data() + digits.size())
      break;
    if (number >= file.size) scanner.fail_at(start, fmt::format("there is no register {}", whole));
    set_register(found.operand, file.first + number, 1);
    written = found;
    return true;
  }
  for (const RegisterName& special : register_names) {
    if (special.reg == reg::mode || !same_word(whole, special.name.view())) continue;
    set_register(written.operand, special.reg, special.count);
    return true;
  }
  scanner.rewind(start);
  return false;
}

/// Reads what follows the bracket of `[v0, v1]`.
void read_register_list(Scanner& scanner, Operand& operand) {
  do {
    Written next;
    const size_t start = scanner.position();
    if (!take_named_register(scanner, next)) scanner.fail_here("expected a register");
    if (operand.kind == Kind::none) set_register(operand, next.operand.reg, 0);
    if (next.operand.reg != operand.reg + operand.count || next.operand.count != 1 ||
        operand.count == widest_register) {
      scanner.fail_at(start, "a list's registers must follow each other");
    }
    ++operand.count;
  } while (scanner.take(','));
  scanner.expect(']');
}

void read_number(Scanner& scanner, bool is_between_bars, Written& written) {
  written.operand.kind = Kind::constant;
  written.real = scanner.real();
  if (written.real) return;
  const Expression expression = is_between_bars ? scanner.primary() : scanner.expression();
  written.operand.value = expression.value;
  if (!expression.is_symbolic) return;
  written.operand.kind = Kind::symbol;
  written.operand.value = 0;
  written.symbol = expression.text;
}

/// A minus sign is a modifier only before a register or an absolute value.
bool take_negation(Scanner& scanner) {
  const size_t start = scanner.position();
  if (!scanner.take('-')) return false;
  const size_t after = scanner.position();
  Written ignored;
  const bool negates = scanner.peek() == '|' || scanner.take_call("abs") || take_register(scanner, ignored);
  scanner.rewind(negates ? after : start);
  return negates;
}

/// Rounds to the nearest value of a 16-bit format; empty if it overflows.
std::optional<uint64_t> round_to_16_bits(double value, int fraction_bits) {
  const int most_exponent = (1 << (14 - fraction_bits)) - 1;
  const double size = std::fabs(value);
  const int exponent = size == 0 ? 1 - most_exponent : std::max(std::ilogb(size), 1 - most_exponent);
  const auto significand = static_cast<int64_t>(std::nearbyint(std::ldexp(size, fraction_bits - exponent)));
  const int64_t bits = (int64_t{exponent + most_exponent - 1} << fraction_bits) + significand;
  if (bits >> fraction_bits > int64_t{2} * most_exponent) return std::nullopt;
  return static_cast<uint64_t>(bits) | (std::signbit(value) ? 0x8000 : 0);
}

std::optional<uint64_t> real_bits(ValueType type, double value, bool takes_64_bits) {
  if (is_64_bit(type)) {
    const auto bits = std::bit_cast<uint64_t>(value);
    if (takes_64_bits || inline_code(type, bits) != code::none) return bits;
    return type == ValueType::f64 ? std::optional(bits >> 32 << 32) : std::nullopt;  // LLVM drops the low dword too.
  }
  const auto single = static_cast<float>(value);
  const uint64_t bits = std::bit_cast<uint32_t>(single);
  const bool is_inline = inline_code(ValueType::f32, bits) != code::none;
  if (type == ValueType::bf16 || type == ValueType::pk_bf16) return is_inline ? bits >> 16 : round_to_16_bits(value, 7);
  if (type == ValueType::f16 || type == ValueType::pk_f16 || (type == ValueType::b16 && !is_inline))
    return round_to_16_bits(value, 10);
  return std::isinf(single) ? std::nullopt : std::optional(bits);
}

bool fits(uint64_t value, unsigned width) {
  return value >> width == 0 || fits_signed(static_cast<int64_t>(value), width);
}

/// An integer that is no inline constant is the literal's dword, unless it needs more bits and may have them.
std::optional<uint64_t> long_integer_bits(ValueType type, bool is_signed, bool takes_64_bits, Operand& operand) {
  const uint64_t value = operand.value;
  const bool is_short = has_any(operand.mods, OperandMod::forced_literal);
  if (has_any(operand.mods, OperandMod::long_literal)) return value;
  if (!is_short && (inline_code(type, value) != code::none || (takes_64_bits && type == ValueType::b64))) return value;
  if (!fits(value, 32)) return type == ValueType::f64 ? std::optional(value) : std::nullopt;
  const uint64_t bits = literal_value(type, is_signed, value);
  if (type == ValueType::b64 && inline_code(type, bits) != code::none) operand.mods |= OperandMod::forced_literal;
  return bits;
}

}  // namespace

bool take_register(Scanner& scanner, Written& written) {
  if (!scanner.take('[')) return take_named_register(scanner, written);
  read_register_list(scanner, written.operand);
  return true;
}

Written parse_number(Scanner& scanner) {
  Written written{.position = scanner.position()};
  read_number(scanner, false, written);
  return written;
}

Written parse_operand(Scanner& scanner) {
  Written written{.position = scanner.position()};
  if (take_register(scanner, written)) return written;
  if (same_word(scanner.peek_word(), "off")) {
    scanner.word();
    return written;
  }
  std::string closers;
  const auto open = [&](bool is_there, OperandMod mod, std::string_view closer) {
    if (is_there) written.operand.mods |= mod;
    if (is_there) closers.insert(0, closer);
  };
  open(take_negation(scanner), OperandMod::neg, "");
  open(scanner.take_call("neg"), OperandMod::neg, ")");
  open(scanner.take_call("abs"), OperandMod::abs, ")");
  open(scanner.take('|'), OperandMod::abs, "|");
  open(scanner.take_call("sext"), OperandMod::sext, ")");
  if (!take_register(scanner, written)) {
    open(scanner.take_call("lit"), OperandMod::forced_literal, ")");
    open(scanner.take_call("lit64"), OperandMod::long_literal, ")");
    read_number(scanner, closers.starts_with('|'), written);
  }
  for (const char closer : closers) scanner.expect(closer);
  return written;
}

void settle_constant(const Entry& entry, unsigned slot, const Written& written, const Scanner& scanner,
                     Operand& operand) {
  const ValueType type = constant_type(entry, slot, operand.mods);
  const bool takes_64_bits = is_64_bit(type) && entry.target.has(Feature::literal64) && !entry.is_wide &&
                             !has_any(operand.mods, OperandMod::forced_literal);
  operand.count = is_64_bit(type) ? 2 : 1;
  if (operand.kind == Kind::symbol) {
    if (takes_64_bits) operand.mods |= OperandMod::long_literal;
    return;
  }
  std::optional<uint64_t> bits;
  if (written.real) {
    if (type != ValueType::field) bits = real_bits(type, *written.real, takes_64_bits);
  } else if (is_64_bit(type)) {
    bits = long_integer_bits(type, (entry.signature.signed_slots >> slot & 1) != 0, takes_64_bits, operand);
  } else {
    const bool is_float_pattern = type == ValueType::b16 &&
                                  inline_code(ValueType::f32, operand.value) >= code::first_float &&
                                  inline_code(ValueType::f32, operand.value) != code::none;
    const unsigned width = (is_16_bit(type) && !is_float_pattern) || type == ValueType::field ? 16 : 32;
    const bool is_negative_field = type == ValueType::field && operand.value >> 15 == 0x1ffff;
    if (fits(operand.value, width) || is_negative_field) bits = operand.value & low_mask(width);
  }
  if (!bits) scanner.fail_at(written.position, "the number does not fit this operand");
  operand.value = *bits;
  if (entry.field(slot) == Field::constant) operand.mods &= ~(OperandMod::forced_literal | OperandMod::long_literal);
}

std::optional<Operand> parse_register(const Target& target, std::string_view text) {
  if (text == "mode") return Operand{.kind = Kind::reg, .count = 1, .reg = reg::mode};
  Scanner scanner(text, nullptr);
  Written written;
  try {
    if (!take_register(scanner, written) || !scanner.at_end()) return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
  Operand& operand = written.operand;
  operand.count = std::max<uint8_t>(operand.count, 1);
  const Bank bank = bank_of(operand.reg);
  const unsigned end = bank == Bank::vgpr ? reg::v0 + target.processor->vgprs : reg::a0 + target.processor->agprs;
  if (bank != Bank::sgpr && operand.reg + operand.count > end) return std::nullopt;
  return operand;
}

}  // namespace comber::isa

// Names, types and constants.
#include <algorithm>
#include <bit>
#include <charconv>

#include "import/read/llvm23.h"
#include "import/read/text/parser.h"

namespace comber::import::text {

using source::expect;
using source::Opcode;
using source::Ref;

namespace {

uint64_t hexadecimal(std::string_view digits) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  expect(error == std::errc() && end == digits.end(), "an unusual number");
  return value;
}

/// A double's bits in a narrower format, if that holds the value exactly.
std::optional<uint64_t> narrow_float(uint64_t bits, unsigned width, unsigned fraction_bits) {
  const unsigned exponent_bits = width - 1 - fraction_bits;
  const int64_t greatest = (int64_t{1} << exponent_bits) - 1;
  const auto wide_exponent = static_cast<int64_t>(bits >> 52 & 0x7ff);
  const uint64_t sign = bits >> 63 << (width - 1);
  if (bits << 1 == 0) return sign;
  uint64_t fraction = bits & low_mask(52);
  int64_t exponent = wide_exponent == 0x7ff ? greatest : wide_exponent - 1023 + greatest / 2;
  int64_t dropped = 52 - fraction_bits;
  if (exponent <= 0) {
    fraction |= uint64_t{1} << 52;
    dropped += 1 - std::exchange(exponent, 0);
  }
  if (dropped > 52 || (fraction & low_mask(static_cast<unsigned>(dropped))) != 0 ||
      (exponent >= greatest && wide_exponent != 0x7ff))
    return std::nullopt;
  return sign | static_cast<uint64_t>(exponent) << fraction_bits | fraction >> dropped;
}

}  // namespace

std::string_view Parser::string() {
  const std::string_view raw = in_.raw_string();
  if (raw.find('\\') == std::string_view::npos) return raw;
  std::string text;
  for (size_t i = 0; i < raw.size(); ++i) {
    if (raw[i] != '\\' || raw.substr(++i).starts_with('\\')) {
      text += raw[i];
    } else {
      expect(i + 2 <= raw.size(), "an unusual escape");
      text += static_cast<char>(hexadecimal(raw.substr(i++, 2)));
    }
  }
  return module_.own(std::move(text));
}

std::string_view Parser::name() {
  const bool is_quoted = in_.peek() == '"';
  const std::string_view result = is_quoted ? string() : in_.word();
  const auto is_number = [&] {
    return !is_quoted && (result.size() == 1 || result[0] != '0') && std::ranges::all_of(result, Scanner::is_digit);
  };
  expect(!result.empty() &&
             (Scanner::is_digit(result[0]) ? is_number() : !is_quoted || result.find('\0') == std::string_view::npos),
         "an unusual name");
  return result;
}

uint32_t Parser::address_space(uint32_t otherwise) {
  if (!in_.accept("addrspace(")) return otherwise;
  const uint32_t space = in_.small_number();
  expect(space < pointer_types_.size(), "an unusual address space");
  in_.require(')');
  return space;
}

TypeId Parser::type() {
  if (in_.accept("i32")) return i32_type;
  if (in_.at_numbered('i')) {
    in_.accept('i');
    const uint64_t width = in_.number();
    return width == 1 ? bool_type : width == 8 ? i8_type : width == 64 ? i64_type : types_.integer(width);
  }
  if (in_.accept("float")) return float_type;
  if (in_.accept("half")) return half_type;
  if (in_.accept("ptr")) {
    const uint32_t space = address_space(0);
    if (pointer_types_[space] == void_type) pointer_types_[space] = types_.pointer(space);
    return pointer_types_[space];
  }
  if (!in_.at_letter()) return compound_type();
  if (in_.accept("void")) return void_type;
  if (in_.accept("bfloat")) return bfloat_type;
  if (in_.accept("double")) return double_type;
  if (in_.at_numbered('b')) {
    in_.accept('b');
    return types_.byte(in_.number());
  }
  in_.require("metadata");
  return metadata_type;
}

TypeId Parser::compound_type(uint32_t name) {
  expect(++depth_ < type_depth_limit, "types nest too deeply");
  TypeId result = void_type;
  const bool has_angle = in_.accept('<');
  if (in_.accept('{')) {
    std::vector<TypeId> members;
    for (bool more = in_.peek() != '}'; more; more = in_.accept(','))
      members.push_back(source::checked_member(types_, type()));
    in_.require('}');
    result = types_.structure(members, has_angle, name);
  } else if (has_angle || in_.accept('[')) {
    const uint64_t count = in_.number();
    in_.require("x");
    const TypeId element = source::checked_member(types_, type());
    result = has_angle ? types_.vector(element, count) : types_.array(element, count);
    if (!has_angle) in_.require(']');
  } else {
    expect(in_.accept_prefix('%'), "a type is missing");
    const uint32_t index = type_names_[this->name()];
    expect(index != NameTable::absent, "a type is not defined");
    result = named_type(index);
  }
  if (has_angle) in_.require('>');
  --depth_;
  return result;
}

TypeId Parser::named_type(uint32_t index) {
  if (named_types_[index].type == void_type) {
    const char* const resume = in_.position();
    in_.move_to(named_types_[index].definition);
    expect(in_.peek() == '{' || in_.at("<{") || in_.at("opaque"), "a named type is no struct");
    named_types_[index].type = in_.accept("opaque") ? opaque_type : compound_type(index + 1);
    in_.end_line();
    in_.move_to(resume);
  }
  return named_types_[index].type;
}

/// After the opening parenthesis.
TypeId Parser::function_type(TypeId result) {
  std::vector<TypeId> parameters;
  bool is_variadic = false;
  for (bool more = in_.peek() != ')'; more && !(is_variadic = in_.accept("...")); more = in_.accept(',')) {
    parameters.push_back(type());
  }
  in_.require(')');
  return types_.function(result, parameters, is_variadic);
}

Ref Parser::value(TypeId type) {
  if (!in_.accept_prefix('%')) return constant(type);
  expect(function_ != nullptr, "a local value is outside a function");
  const uint32_t key = local_key();
  const Ref ref = locals_[key];
  if (ref == source::no_ref) {
    refers_forward_ = true;
    return source::add_forward_reference(module_, type, key);
  }
  expect(ref < block_bit && function_->nodes[ref].type == type, "a value has another type");
  return ref;
}

Ref Parser::cached_constant(Opcode opcode, TypeId type, uint64_t bits) {
  CachedConstant& entry = cache_[(bits * 0x9e3779b97f4a7c15 + (uint64_t{type} * 37 << 56)) >> 56];
  if (entry.bits == bits && entry.type == type && entry.opcode == opcode) return entry.ref;
  const Ref ref = opcode == Opcode::scalar ? module_.add_scalar(type, bits)
                                           : module_.add_constant({.opcode = opcode, .type = type});
  entry = {bits, type, opcode, ref};
  return ref;
}

Ref Parser::number_constant(TypeId type) {
  const TypeInfo& info = types_[type];
  if (info.kind == TypeKind::integer) {
    const bool is_negative = in_.accept_prefix('-');
    const uint64_t size = in_.number();
    const uint64_t bits = is_negative ? -size : size;
    if (info.width <= 64) return cached_constant(Opcode::scalar, type, bits & low_mask(info.width));
    std::string bytes(info.stored_bytes(), is_negative && size != 0 ? '\xff' : '\0');
    std::memcpy(bytes.data(), &bits, sizeof bits);
    if (info.width % 8 != 0) bytes.back() = static_cast<char>(bytes.back() & low_mask(info.width % 8));
    return module_.add_constant(
        {.opcode = Opcode::data, .type = type, .aux = module_.add_string(module_.own(std::move(bytes)))});
  }
  expect(info.is_float() && info.kind != TypeKind::vector, "a number has the wrong type");
  if (in_.at(type == bfloat_type ? "0xR" : "0xH") && info.width == 16) {
    const std::string_view digits = in_.word().substr(3);
    expect(digits.size() <= 4, "a constant does not fit its type");
    return cached_constant(Opcode::scalar, type, hexadecimal(digits));
  }
  const auto narrowed = [&](uint64_t wide) {
    return type == double_type ? wide
                               : narrow_float(wide, info.width,
                                              type == float_type  ? 23
                                              : type == half_type ? 10
                                                                  : 7);
  };
  std::optional<uint64_t> bits;
  if (in_.at("0x") && in_.peek_word().find('.') == std::string_view::npos) {
    bits = narrowed(hexadecimal(in_.word().substr(2)));
  } else {
    double number = 0;
    const auto [end, error] = std::from_chars(in_.position(), text_.end(), number);
    if (error == std::errc() && std::find(in_.position(), end, '.') != end && !in_.at("-."))
      bits = narrowed(std::bit_cast<uint64_t>(number));
    std::string_view rest(bits ? end : in_.position(), text_.end());
    if (!bits && !in_.at("-.")) bits = source::take_float(rest, type);
    in_.move_to(rest.data());
  }
  if (!bits) source::give_up("a constant does not fit its type");
  return cached_constant(Opcode::scalar, type, *bits);
}

Ref Parser::add_checked(Node node, std::span<const Ref> operands) {
  for (const Ref operand : operands) expect(source::is_constant(operand), "a constant names a local value");
  module_.set_lists(node, operands);
  expect(source::checked_type(module_, {}, node) == node.type, "a constant has another type");
  return module_.add_constant(node);
}

Ref Parser::aggregate_constant(TypeId type) {
  const TypeKind kind = types_[type].kind;
  const bool has_angle = kind == TypeKind::vector || (kind == TypeKind::structure && types_[type].packed);
  const std::string_view brackets = kind == TypeKind::array ? "[]" : kind == TypeKind::structure ? "{}" : "";
  if (has_angle) in_.require('<');
  if (!brackets.empty()) in_.require(brackets[0]);
  std::vector<Ref> members;
  members.reserve(std::min<uint64_t>(types_[type].count, 1024));
  for (bool more = types_[type].count != 0; more; more = in_.accept(',')) members.push_back(typed_value());
  if (!brackets.empty()) in_.require(brackets[1]);
  if (has_angle) in_.require('>');
  return add_checked({.opcode = Opcode::aggregate, .type = type}, members);
}

Ref Parser::constant_expression(TypeId type, std::string_view keyword) {
  Node node{.opcode = keyword == "splat" ? Opcode::splat : find_opcode(keyword), .type = type};
  if (node.opcode != Opcode::trunc) node.flags = read_flags(node.opcode);
  const bool is_binary = node.opcode == Opcode::add || node.opcode == Opcode::sub || node.opcode == Opcode::bit_xor;
  const bool is_cast =
      node.opcode == Opcode::trunc || (node.opcode >= Opcode::ptrtoint && node.opcode <= Opcode::addrspacecast);
  in_.require('(');
  if (node.opcode == Opcode::gep) {
    node.aux = this->type();
    in_.require(',');
  }
  std::vector<Ref> operands;
  do {
    operands.push_back(typed_value());
  } while (in_.accept(','));
  if (is_cast) expect(in_.accept("to") && this->type() == type, "a constant has another type");
  in_.require(')');
  expect(node.opcode == Opcode::gep || (is_binary && operands.size() == 2) ||
             ((is_cast || node.opcode == Opcode::splat) && operands.size() == 1),
         "an unusual constant");
  return add_checked(node, operands);
}

/// After the `@`. A call may name an intrinsic that has no declaration.
Ref Parser::global_reference(TypeId called_as) {
  const std::string_view key = name();
  uint32_t& index = globals_[key];
  expect(called_as != void_type || !key.starts_with("llvm."), "an intrinsic has no address");
  if (index == NameTable::absent) {
    expect(called_as != void_type && key.starts_with("llvm."), "a global is not defined");
    const auto global = static_cast<uint32_t>(module_.globals.size());
    module_.globals.push_back({.name = key, .type = called_as});
    index = module_.add_constant({.opcode = Opcode::global, .type = types_.pointer(0), .aux = global}) &
            ~source::constant_bit;
  }
  return index | source::constant_bit;
}

Ref Parser::constant(TypeId type) {
  if (in_.at_digit() || in_.peek() == '-' || in_.peek() == '+' || in_.at("f0x")) return number_constant(type);
  if (type == metadata_type)
    return module_.add_constant({.opcode = Opcode::metadata, .type = type, .aux = read_metadata()});
  expect(types_[type].kind != TypeKind::sizeless, "a constant has no size");
  if (in_.accept("poison") || in_.accept("undef")) return cached_constant(Opcode::undef, type, 0);
  if (in_.accept("zeroinitializer") || (types_[type].kind == TypeKind::pointer && in_.accept("null"))) {
    return cached_constant(Opcode::zero, type, 0);
  }
  if (const bool is_true = in_.at("true"); type == bool_type && in_.accept(is_true ? "true" : "false")) {
    return cached_constant(Opcode::scalar, type, is_true ? 1 : 0);
  }
  if (in_.accept_prefix('@')) {
    const Ref global = global_reference();
    expect(module_.constant(global).type == type, "a global has another type");
    return global;
  }
  expect(++depth_ < source::constant_depth_limit, "constants nest too deeply");
  Ref result = source::no_ref;
  if (!in_.at_letter()) {
    result = aggregate_constant(type);
  } else if (const std::string_view keyword = in_.word(); keyword == "c") {
    const TypeInfo& element = types_[types_[type].element];
    expect(types_[type].kind == TypeKind::array && element.kind == TypeKind::integer && element.width == 8,
           "a string has another type");
    result = add_checked({.opcode = Opcode::data, .type = type, .aux = module_.add_string(string())}, {});
  } else {
    result = constant_expression(type, keyword);
  }
  --depth_;
  return result;
}

}  // namespace comber::import::text

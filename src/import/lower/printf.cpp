// OpenCL's printf. A call appends a record to the runtime's buffer: the format's number, then the arguments in whole
// dwords. The buffer starts with two dwords: the bytes in use, and its size. The metadata lists each format as
// `number:argument count:each argument's size:text`. Where clang has written the records itself, it leaves
// calls of `__printf_alloc`, after the device library has been linked.
#include "import/lower/lowering.h"
#include "import/lower/structured.h"
#include "ir/pointers.h"

namespace comber::import {

using ir::IntPredicate;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

namespace {

constexpr unsigned buffer_header_bytes = 8;

Place place_at(ir::Builder& builder, Value address, Space space, Ordering ordering = Ordering::not_atomic) {
  return {{address, builder.b32(0)},
          {.access = {.space = space, .ordering = ordering, .scope = Scope::agent, .align_log2 = 2}}};
}

/// The letter that ends each conversion.
std::string conversions(std::string_view format) {
  std::string letters;
  for (size_t at = format.find('%'); at < format.size(); at = format.find('%', at + 1)) {
    at = format.find_first_of("%cdieEfFgGaAosuxXp", at + 1);
    if (at == std::string_view::npos) break;
    if (format[at] != '%') letters += format[at];
  }
  return letters;
}

std::string escaped(std::string_view format) {
  constexpr std::string_view special = "\a\b\f\n\r\v:";
  constexpr std::array spellings{"\\a", "\\b", "\\f", "\\n", "\\r", "\\v", "\\72"};
  std::string text;
  for (const char c : format) {
    const size_t index = special.find(c);
    text += index == std::string_view::npos ? std::string(1, c) : spellings[index];
  }
  return text;
}

}  // namespace

std::optional<std::string_view> Lowering::constant_string(Ref pointer) const {
  const source::Global* variable = plan_.constant_variable(pointer);
  if (variable == nullptr) return std::nullopt;
  const Node& bytes = source_.constant(variable->initializer);
  const std::string_view text = bytes.opcode == Opcode::data ? source_.strings[bytes.aux] : std::string_view();
  return text.substr(0, text.find('\0'));
}

Parts Lowering::printf_argument(Ref ref, char conversion) {
  const TypeInfo& type = type_of(ref);
  if (type.is_aggregate()) fail("printf cannot print a struct or an array");
  if (conversion == 's' && type.kind == TypeKind::pointer) {
    const std::string_view text = constant_string(ref).value_or("");
    const std::span<Part> bytes = packer_.allocate(align_up(text.size() + 1, 4));
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = packer_.constant(8, i < text.size() ? static_cast<uint8_t>(text[i]) : 0);
    return bytes;
  }
  const Parts value = parts(ref);
  if (conversion == 'f' && node(ref).type == double_type) {  // What was a float stays one.
    const bool was_float = node(ref).opcode == Opcode::fpext && node(operand(node(ref), 0)).type == float_type;
    if (was_float) return parts(node(ref), 0);
    if (node(ref).opcode == Opcode::scalar)
      return packer_.one(round_real(real(value[0], type), types_[float_type], ir::Flag::none));
  }
  if (type.size % 4 == 0) {
    const unsigned padding = 8 * static_cast<unsigned>(type.size) - type.bits();
    return padding == 0 ? value : join(value, integers_.constant(padding, 0));
  }
  const bool is_signed = std::string_view("ouxX").find(conversion) == std::string_view::npos;
  const std::span<Part> widened = packer_.allocate(value.size());
  for (size_t i = 0; i < value.size(); ++i) widened[i] = integers_.resize(value.subspan(i, 1), 32, is_signed)[0];
  return widened;
}

Value Lowering::reserve_printf_record(Value bytes) {
  const Value argument =
      ir::ptr_add_imm(b_, input(Input::implicitarg_ptr), printf_buffer_offset(plan_.program().code_object_version));
  const Value buffer = access(Op::load, Type::b64, place_at(b_, argument, Space::constant), 8);
  const Value size = access(Op::load, Type::b32, place_at(b_, ir::ptr_add_imm(b_, buffer, 4), Space::global), 4);
  Place counter = place_at(b_, buffer, Space::global, Ordering::monotonic);
  counter.memory.atomic = ir::AtomicOp::compare_exchange;
  DoLoop loop(b_, std::array{access(Op::load, Type::b32, counter, 4)});
  const Value used = loop.variables()[0];
  const Value end = b_.add(used, b_.freeze(bytes));
  const Value fits = b_.icmp(IntPredicate::ule, b_.add_imm(end, buffer_header_bytes), size);
  const Value found = access(Op::atomic, Type::b32, counter, 4, std::array{b_.select(fits, end, used), used});
  loop.repeat_while(b_.bit_and(fits, b_.icmp(IntPredicate::ne, found, used)), std::array{found});
  return b_.select(fits, ir::ptr_add_imm(b_, ir::ptr_add(b_, buffer, b_.zext(Type::b64, used)), buffer_header_bytes),
                   b_.b64(0));
}

Parts Lowering::lower_printf(const Node& call) {
  const std::optional<std::string_view> format =
      call.operand_count > 1 ? constant_string(operand(call, 0)) : std::nullopt;
  if (!format || call.type != i32_type) fail("printf needs a constant string as its format, and returns i32");
  const std::string letters = conversions(*format);
  const size_t count = std::min<size_t>(letters.size(), call.operand_count - 2);
  std::vector<std::string>& formats = plan_.program().printf_formats;
  std::string entry = fmt::format("{}:{}:", formats.size() + 1, call.operand_count - 2);
  Parts record = integers_.constant(32, static_cast<int64_t>(formats.size() + 1));
  for (unsigned i = 0; i < count; ++i) {
    const Parts argument = printf_argument(operand(call, i + 1), letters[i]);
    entry += fmt::format("{}:", total_width(argument) / 8);
    record = join(record, argument);
  }
  formats.push_back(entry + escaped(*format));
  const unsigned bytes = total_width(record) / 8;
  const Value start = reserve_printf_record(b_.b32(bytes));
  const Value fits = b_.icmp_imm(IntPredicate::ne, start, 0);
  build_if(b_, fits, [&] { store_bytes(place_at(b_, start, Space::global), bytes, record); });
  return packer_.one(low_bits(b_.sext(Type::b32, b_.bit_not(fits)), 32));
}

}  // namespace comber::import

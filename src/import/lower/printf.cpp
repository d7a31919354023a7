#include "import/lower/printf.h"

#include "import/lower/convention.h"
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

std::optional<std::string_view> constant_string(const SourceFunction& in, Ref pointer) {
  const source::Global* variable = in.plan.constant_variable(pointer);
  if (variable == nullptr) return std::nullopt;
  const Node& bytes = in.source.constant(variable->initializer);
  const std::string_view text = bytes.opcode == Opcode::data ? in.source.strings[bytes.aux] : std::string_view();
  return text.substr(0, text.find('\0'));
}

Parts printf_argument(Context& cx, Floats& floats, Ref ref, char conversion) {
  const TypeInfo& type = cx.type_of(ref);
  if (type.is_aggregate()) fail("printf cannot print a struct or an array");
  if (conversion == 's' && type.kind == TypeKind::pointer) {
    const std::string_view text = constant_string(cx, ref).value_or("");
    const std::span<Part> bytes = cx.packer.allocate(align_up(text.size() + 1, 4));
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = cx.packer.constant(8, i < text.size() ? static_cast<uint8_t>(text[i]) : 0);
    return bytes;
  }
  const Parts value = cx.parts(ref);
  if (conversion == 'f' && cx.node(ref).type == double_type) {  // What was a float stays one.
    const bool was_float =
        cx.node(ref).opcode == Opcode::fpext && cx.node(cx.operand(cx.node(ref), 0)).type == float_type;
    if (was_float) return cx.parts(cx.node(ref), 0);
    if (cx.node(ref).opcode == Opcode::scalar)
      return cx.packer.one(floats.round_real(floats.real(value[0], type), cx.types[float_type], ir::Flag::none));
  }
  if (type.size % 4 == 0) {
    const unsigned padding = 8 * static_cast<unsigned>(type.size) - type.bits();
    return padding == 0 ? value : cx.packer.join(value, cx.integers.constant(padding, 0));
  }
  const bool is_signed = std::string_view("ouxX").find(conversion) == std::string_view::npos;
  const std::span<Part> widened = cx.packer.allocate(value.size());
  for (size_t i = 0; i < value.size(); ++i) widened[i] = cx.integers.resize(value.subspan(i, 1), 32, is_signed)[0];
  return widened;
}

}  // namespace

Value reserve_printf_record(Context& cx, Accessor& accessor, Value bytes) {
  const Value argument = ir::ptr_add_imm(cx.b, read_input(cx, Input::implicitarg_ptr),
                                         printf_buffer_offset(cx.plan.program().code_object_version));
  const Value buffer = accessor.access(Op::load, Type::b64, place_at(cx.b, argument, Space::constant), 8);
  const Value size =
      accessor.access(Op::load, Type::b32, place_at(cx.b, ir::ptr_add_imm(cx.b, buffer, 4), Space::global), 4);
  Place counter = place_at(cx.b, buffer, Space::global, Ordering::monotonic);
  counter.memory.atomic = ir::AtomicOp::compare_exchange;
  DoLoop loop(cx.b, std::array{accessor.access(Op::load, Type::b32, counter, 4)});
  const Value used = loop.variables()[0];
  const Value end = cx.b.add(used, cx.b.freeze(bytes));
  const Value fits = cx.b.icmp(IntPredicate::ule, cx.b.add_imm(end, buffer_header_bytes), size);
  const Value found =
      accessor.access(Op::atomic, Type::b32, counter, 4, std::array{cx.b.select(fits, end, used), used});
  loop.repeat_while(cx.b.bit_and(fits, cx.b.icmp(IntPredicate::ne, found, used)), std::array{found});
  return cx.b.select(fits,
                     ir::ptr_add_imm(cx.b, ir::ptr_add(cx.b, buffer, cx.b.zext(Type::b64, used)), buffer_header_bytes),
                     cx.b.b64(0));
}

Parts lower_printf(Context& cx, Floats& floats, Accessor& accessor, const Node& call) {
  const std::optional<std::string_view> format =
      call.operand_count > 1 ? constant_string(cx, cx.operand(call, 0)) : std::nullopt;
  if (!format || call.type != i32_type) fail("printf needs a constant string as its format, and returns i32");
  const std::string letters = conversions(*format);
  const size_t count = std::min<size_t>(letters.size(), call.operand_count - 2);
  std::vector<std::string>& formats = cx.plan.program().printf_formats;
  std::string entry = fmt::format("{}:{}:", formats.size() + 1, call.operand_count - 2);
  Parts record = cx.integers.constant(32, static_cast<int64_t>(formats.size() + 1));
  for (unsigned i = 0; i < count; ++i) {
    const Parts argument = printf_argument(cx, floats, cx.operand(call, i + 1), letters[i]);
    entry += fmt::format("{}:", total_width(argument) / 8);
    record = cx.packer.join(record, argument);
  }
  formats.push_back(entry + escaped(*format));
  const unsigned bytes = total_width(record) / 8;
  const Value start = reserve_printf_record(cx, accessor, cx.b.b32(bytes));
  const Value fits = cx.b.icmp_imm(IntPredicate::ne, start, 0);
  build_if(cx.b, fits, [&] { accessor.store_bytes(place_at(cx.b, start, Space::global), bytes, record); });
  return cx.packer.one(low_bits(cx.b.sext(Type::b32, cx.b.bit_not(fits)), 32));
}

}  // namespace comber::import

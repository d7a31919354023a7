#include <algorithm>
#include <bit>
#include <charconv>

#include "abi/abi.h"
#include "assembler/unit.h"
#include "object/metadata.h"
#include "support/bits.h"
#include "support/leb128.h"

namespace comber::assembler {
namespace {

using object::Binding;
using object::SectionFlag;
using object::SectionType;
using object::Visibility;
using namespace std::string_view_literals;

constexpr int64_t most_line_files = 1 << 20;

std::string little_endian(uint64_t value, unsigned bytes) { return {reinterpret_cast<const char*>(&value), bytes}; }

template <typename Each>
void for_each_item(Cursor& cursor, Each each) {
  if (cursor.at_end()) return;
  do {
    each();
  } while (cursor.accept(","));
}

/// An argument after a comma, where either may be left out.
std::optional<int64_t> optional_argument(Unit& unit, Cursor& cursor) {
  if (!cursor.accept(",") || cursor.peek() == ',') return std::nullopt;
  return unit.symbols.parse_constant(cursor);
}

uint64_t parse_count(Unit& unit, Cursor& cursor) {
  const int64_t count = unit.symbols.parse_constant(cursor);
  if (count < 0) fail("{} is negative", count);
  return count;
}

void ignore(Unit&, Cursor& cursor) { cursor.skip(cursor.rest().size()); }

// Sections

void section(Unit& unit, Cursor& cursor) {
  const std::string_view rest = cursor.rest();
  const std::string_view bare = rest.substr(0, rest.find_first_of(", \t\r"));
  const bool quoted = cursor.peek() == '"' || bare.empty();
  object::OutputSection wanted = default_section(quoted ? cursor.name() : bare);
  if (!quoted) cursor.skip(bare.size());
  if (cursor.accept(",") && cursor.peek() == '"') {
    for (const char letter : cursor.string()) {
      if (letter == 'a') wanted.flags |= SectionFlag::load;
      if (letter == 'w') wanted.flags |= SectionFlag::write;
      if (letter == 'x') wanted.flags |= SectionFlag::execute;
    }
    if (cursor.accept(",") && (cursor.accept("@") || cursor.accept("%"))) {
      const std::string_view type = cursor.word();
      if (type == "nobits") wanted.type = SectionType::zeros;
      if (type == "note") wanted.type = SectionType::note;
      if (type == "progbits") wanted.type = SectionType::bits;
    }
  }
  // Merging and groups only save space when several objects are linked.
  ignore(unit, cursor);
  unit.enter_section(std::move(wanted));
}

void return_to_section(Unit& unit, uint32_t index) {
  unit.enter_section({.name = unit.result.object.sections[index].name});
}

void push_section(Unit& unit, Cursor& cursor) {
  unit.pushed_sections.push_back(unit.symbols.here.section);
  section(unit, cursor);
}

void pop_section(Unit& unit, Cursor&) {
  if (unit.pushed_sections.empty()) fail("'.popsection' without '.pushsection'");
  return_to_section(unit, unit.pushed_sections.back());
  unit.pushed_sections.pop_back();
}

// Symbols

Symbol& named_symbol(Unit& unit, Cursor& cursor) { return unit.symbols[unit.symbols.index_of(cursor.name())]; }

template <Binding binding>
void bind(Unit& unit, Cursor& cursor) {
  for_each_item(cursor, [&] {
    Symbol& symbol = named_symbol(unit, cursor);
    symbol.binding = binding;
    symbol.binding_given = true;
  });
}

template <Visibility visibility>
void expose(Unit& unit, Cursor& cursor) {
  for_each_item(cursor, [&] { named_symbol(unit, cursor).visibility = visibility; });
}

void symbol_type(Unit& unit, Cursor& cursor) {
  Symbol& symbol = named_symbol(unit, cursor);
  cursor.accept(",");
  if (!cursor.accept("@")) cursor.accept("%");
  const std::string type = cursor.name();
  if (type == "function" || type == "STT_FUNC") {
    symbol.type = object::SymbolType::function;
  } else if (type == "object" || type == "STT_OBJECT") {
    symbol.type = object::SymbolType::object;
  } else if (type != "notype") {
    fail("unknown type of symbol '{}'", type);
  }
}

void symbol_size(Unit& unit, Cursor& cursor) {
  const SymbolIndex symbol = unit.symbols.index_of(cursor.name());
  cursor.expect(",");
  unit.sizes.push_back({symbol, unit.symbols.parse(cursor), unit.statements.position()});
}

template <bool may_redefine>
void assign(Unit& unit, Cursor& cursor) {
  const Symbol& symbol = named_symbol(unit, cursor);
  if (!may_redefine && symbol.is_defined()) fail("'{}' is already defined", symbol.name);
  cursor.expect(",");
  unit.symbols.assign(symbol.name, unit.symbols.parse(cursor));
}

template <Binding binding>
void common(Unit& unit, Cursor& cursor) {
  Symbol& symbol = named_symbol(unit, cursor);
  cursor.expect(",");
  symbol.size = parse_count(unit, cursor);
  symbol.type = object::SymbolType::object;
  if (!symbol.binding_given) symbol.binding = binding;
  const uint64_t alignment = optional_argument(unit, cursor).value_or(1);
  unit.enter_section(default_section(".bss"));
  unit.align(alignment);
  unit.symbols.define_label(symbol.name);
  unit.append("\0"sv, symbol.size);
  return_to_section(unit, unit.previous_section);
}

// Data

template <uint8_t bytes>
void integers(Unit& unit, Cursor& cursor) {
  for_each_item(cursor, [&] {
    const Expression expression = unit.symbols.parse(cursor);
    const std::optional<int64_t> value = unit.symbols.known(expression);
    // A value that does not fit is refused along with those that come later.
    const bool fits = value && (fits_signed(*value, 8 * bytes) || static_cast<uint64_t>(*value) <= low_mask(8 * bytes));
    if (!fits)
      unit.fixups.push_back({Fixup::Kind::data, bytes, unit.symbols.here, expression, unit.statements.position()});
    unit.append(little_endian(fits ? *value : 0, bytes));
  });
}

template <typename Float>
void floats(Unit& unit, Cursor& cursor) {
  for_each_item(cursor, [&] {
    cursor.accept("+");
    const std::string_view text = cursor.rest();
    Float value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc()) cursor.unexpected("a number");
    cursor.skip(end - text.data());
    unit.append({reinterpret_cast<const char*>(&value), sizeof value});
  });
}

template <bool is_signed>
void leb128(Unit& unit, Cursor& cursor) {
  for_each_item(cursor, [&] {
    std::string bytes;
    const int64_t value = unit.symbols.parse_constant(cursor);
    is_signed ? append_sleb128(bytes, value) : append_uleb128(bytes, value);
    unit.append(bytes);
  });
}

template <unsigned trailing_zeros>
void strings(Unit& unit, Cursor& cursor) {
  for_each_item(cursor, [&] { unit.append(cursor.string().append(trailing_zeros, '\0')); });
}

void space(Unit& unit, Cursor& cursor) {
  const uint64_t count = parse_count(unit, cursor);
  unit.append(little_endian(optional_argument(unit, cursor).value_or(0), 1), count);
}

void fill(Unit& unit, Cursor& cursor) {
  const uint64_t count = parse_count(unit, cursor);
  const int64_t bytes = std::clamp<int64_t>(optional_argument(unit, cursor).value_or(1), 0, 8);
  unit.append(little_endian(optional_argument(unit, cursor).value_or(0) & low_mask(32), bytes), count);
}

template <bool as_power, unsigned pattern_bytes>
void align(Unit& unit, Cursor& cursor) {
  const uint64_t amount = parse_count(unit, cursor);
  const int64_t pattern = optional_argument(unit, cursor).value_or(0);
  unit.align(as_power ? uint64_t{1} << std::min<uint64_t>(amount, 63) : std::max<uint64_t>(amount, 1),
             pattern != 0 || pattern_bytes != 1 ? little_endian(pattern, pattern_bytes) : "",
             optional_argument(unit, cursor).value_or(-1));
}

// Line tables

uint32_t parse_file_number(Unit& unit, Cursor& cursor) {
  const int64_t number = unit.symbols.parse_constant(cursor);
  if (number < 0 || number > most_line_files) fail("the file number is out of range");
  return number;
}

void line_file(Unit& unit, Cursor& cursor) {
  if (cursor.peek() != '"') {
    const uint32_t number = parse_file_number(unit, cursor);
    if (number >= unit.line_files.size()) unit.line_files.resize(number + 1);
    object::LineFile& file = unit.line_files[number] = {.name = cursor.string()};
    if (cursor.peek() == '"') file.directory = std::exchange(file.name, cursor.string());
  }
  ignore(unit, cursor);
}

void line_location(Unit& unit, Cursor& cursor) {
  object::LineRow row{.offset = static_cast<uint32_t>(unit.symbols.here.offset),
                      .file = parse_file_number(unit, cursor)};
  if (row.file >= unit.line_files.size()) fail("no '.file' has the number {}", row.file);
  row.line = parse_count(unit, cursor);
  if (is_digit(cursor.peek())) row.column = parse_count(unit, cursor);
  std::vector<object::LineRow>& rows = unit.line_rows[unit.symbols.here.section];
  if (!rows.empty() && rows.back().offset == row.offset) rows.pop_back();
  rows.push_back(row);
  ignore(unit, cursor);
}

// AMDGPU

void target(Unit& unit, Cursor& cursor) {
  const std::string name = cursor.string();
  const size_t chip = name.find("gfx");
  if (!name.starts_with("amdgcn-") || chip == std::string::npos)
    fail("a target is written like \"amdgcn-amd-amdhsa--gfx942\"");
  unit.set_target(std::string_view(name).substr(chip));
  const Runtime runtime = abi::runtime_of(std::string_view(name).substr(0, chip), "the file");
  if (runtime == Runtime::hsa) return;
  unit.result.object.version = 0;
  unit.result.object.driver_os = abi::abi_of(runtime).elf_os;
}

void lds_variable(Unit& unit, Cursor& cursor) {
  Symbol& symbol = named_symbol(unit, cursor);
  if (symbol.is_defined()) fail("'{}' is already defined", symbol.name);
  cursor.expect(",");
  symbol.size = parse_count(unit, cursor);
  symbol.offset = optional_argument(unit, cursor).value_or(4);
  if (!std::has_single_bit(symbol.offset)) fail("an alignment must be a power of two");
  symbol.section = object::lds_section;
  symbol.type = object::SymbolType::object;
  symbol.binding = Binding::global;
}

void version(Unit& unit, Cursor& cursor) {
  const int64_t number = unit.symbols.parse_constant(cursor);
  if (number < 4 || number > 6) fail("code object version {} is not supported; versions 4 to 6 are", number);
  unit.result.object.version = number;
}

template <bool is_for_pal>
void metadata(Unit& unit, Cursor& cursor) {
  cursor.expect_end();
  const std::string text = unit.statements.take_block(is_for_pal ? ".end_amdgpu_pal_metadata" : ".end_amdgpu_metadata");
  object::OutputSection note;
  try {
    note = object::metadata_section(object::metadata_from_yaml(text));
  } catch (Error& error) {
    Position position = unit.statements.position();
    position.line += error.diagnostic.line;
    position.column = 0;
    throw Error(unit.statements.locate(error.diagnostic, position));
  }
  if (is_for_pal) note.flags = object::SectionFlag::none;
  const std::string bytes = std::exchange(note.bytes, {});
  unit.enter_section(std::move(note));
  unit.append(bytes);
  return_to_section(unit, unit.previous_section);
}

struct Directive {
  std::string_view name;
  void (*run)(Unit&, Cursor&);
};

// The most frequent come first.
constexpr Directive directives[] = {
    {".loc", line_location},
    {".byte", integers<1>},
    {".long", integers<4>},
    {".quad", integers<8>},
    {".set", assign<true>},
    {".section", section},
    {".text", [](Unit& unit, Cursor&) { unit.enter_section(default_section(".text")); }},
    {".data", [](Unit& unit, Cursor&) { unit.enter_section(default_section(".data")); }},
    {".rodata", [](Unit& unit, Cursor&) { unit.enter_section(default_section(".rodata")); }},
    {".bss", [](Unit& unit, Cursor&) { unit.enter_section(default_section(".bss")); }},
    {".previous", [](Unit& unit, Cursor&) { return_to_section(unit, unit.previous_section); }},
    {".pushsection", push_section},
    {".popsection", pop_section},
    {".globl", bind<Binding::global>},
    {".global", bind<Binding::global>},
    {".weak", bind<Binding::weak>},
    {".local", bind<Binding::local>},
    {".protected", expose<Visibility::protected_>},
    {".hidden", expose<Visibility::hidden>},
    {".internal", expose<Visibility::internal>},
    {".type", symbol_type},
    {".size", symbol_size},
    {".equ", assign<true>},
    {".equiv", assign<false>},
    {".comm", common<Binding::global>},
    {".lcomm", common<Binding::local>},
    {".short", integers<2>},
    {".2byte", integers<2>},
    {".int", integers<4>},
    {".4byte", integers<4>},
    {".8byte", integers<8>},
    {".float", floats<float>},
    {".single", floats<float>},
    {".double", floats<double>},
    {".uleb128", leb128<false>},
    {".sleb128", leb128<true>},
    {".ascii", strings<0>},
    {".asciz", strings<1>},
    {".string", strings<1>},
    {".zero", space},
    {".space", space},
    {".skip", space},
    {".fill", fill},
    {".p2align", align<true, 1>},
    {".p2alignw", align<true, 2>},
    {".p2alignl", align<true, 4>},
    {".align", align<false, 1>},
    {".balign", align<false, 1>},
    {".balignw", align<false, 2>},
    {".balignl", align<false, 4>},
    {".file", line_file},
    {".amdgcn_target", target},
    {".amdhsa_code_object_version", version},
    {".amdhsa_kernel", read_kernel_block},
    {".amdgpu_metadata", metadata<false>},
    {".amdgpu_pal_metadata", metadata<true>},
    {".amd_amdgpu_isa", target},
    {".amdgpu_lds", lds_variable},
    {".err", [](Unit&, Cursor&) { fail("'.err' was reached"); }},
    {".error", [](Unit&, Cursor& cursor) { fail("{}", cursor.string()); }},
    {".warning", [](Unit& unit, Cursor& cursor) { unit.warn(cursor.string()); }},
    {".print", ignore},
    {".ident", ignore},
    {".extern", ignore},
    {".addrsig", ignore},
    {".addrsig_sym", ignore},
};

}  // namespace

void run_directive(Unit& unit, std::string_view name, Cursor& cursor) {
  if (name.starts_with(".cfi_")) return;
  const Directive* directive = std::ranges::find(directives, name, &Directive::name);
  if (directive == std::end(directives)) {
    const bool closes = name == ".endm" || name == ".endr" || name.starts_with(".end_");
    fail("{} '{}'", closes ? "nothing is open for" : "unknown directive", name);
  }
  directive->run(unit, cursor);
  cursor.expect_end();
}

}  // namespace comber::assembler

// Everything outside function bodies.
#include <llvm/Bitcode/LLVMBitCodes.h>
#include <llvm/Config/llvm-config.h>

#include <algorithm>
#include <charconv>

#include "import/read/bitcode/parser.h"
#include "import/read/llvm23.h"
#include "import/read/readers.h"

namespace comber::import {
namespace bitcode {

using namespace llvm::bitc;
using source::expect;
using source::Global;
using source::Metadata;
using source::MetadataId;
using source::Opcode;
using Entry = Bitstream::Entry;

namespace {

// LLVM 23's records for its byte type.
constexpr unsigned type_code_byte = 27;
constexpr unsigned constant_code_byte = 35;
constexpr unsigned constant_code_wide_byte = 36;

source::LinkageCode linkage_from(uint64_t code) {
  return static_cast<source::LinkageCode>(std::min<uint64_t>(code, UINT8_MAX));
}

Visibility visibility_from(uint64_t code) { return code <= 2 ? static_cast<Visibility>(code) : Visibility::normal; }

}  // namespace

std::string_view Parser::characters(uint64_t count) {
  expect(count <= rest_.size(), "a record is too short");
  const std::span<const uint64_t> taken = std::exchange(rest_, rest_.subspan(count)).first(count);
  // A module has hundreds of short strings, so they share allocations.
  if (count > spare_characters_.size())
    spare_characters_ = module_.owned_strings.emplace_front(std::max<size_t>(count, 4096), '\0');
  const std::span<char> text = std::exchange(spare_characters_, spare_characters_.subspan(count)).first(count);
  std::ranges::transform(taken, text.begin(), [](uint64_t code) { return static_cast<char>(code); });
  return {text.data(), text.size()};
}

void Parser::run() {
  find_string_table();
  module_.pool.reserve(request_.bytes.size() / 2);
  expect(in_.next() == Entry::block && in_.code() == IDENTIFICATION_BLOCK_ID, "the producer is not named");
  unsigned version = 0;
  for_each_record([&] {
    if (in_.code() != IDENTIFICATION_CODE_STRING) return;
    const std::string_view producer = characters(rest_.size());
    if (producer.starts_with("LLVM")) std::from_chars(producer.begin() + 4, producer.end(), version);
  });
  expect(version <= source::newest_llvm && version + 2 >= LLVM_VERSION_MAJOR, "another version of LLVM wrote it");
  expect(in_.next() == Entry::block && in_.code() == MODULE_BLOCK_ID, "there is no module");
  read_module();
}

/// The names lie after the module.
void Parser::find_string_table() {
  unsigned modules = 0;
  for (Entry entry = in_.next(); entry != Entry::end; entry = in_.next()) {
    expect(entry == Entry::block, "a record is in no block");
    modules += in_.code() == MODULE_BLOCK_ID ? 1 : 0;
    if (in_.code() == STRTAB_BLOCK_ID) {
      for_each_record([&] { string_table_ = in_.blob(); });
    } else {
      in_.skip();
    }
  }
  expect(modules == 1, "there is not exactly one module");
  in_ = Bitstream(request_.bytes);
}

void Parser::read_module() {
  in_.enter();
  for (Entry entry = in_.next(); entry != Entry::end; entry = in_.next()) {
    rest_ = in_.fields();
    if (entry == Entry::block) {
      read_module_block();
    } else {
      read_module_record();
    }
  }
  expect(next_body_ == bodies_.size(), "a function has no body");
  for (const auto& [name, tuple] : named_) module_.named_metadata.emplace_back(name, module_.add_metadata(tuple));
  for (size_t i = 0; i < module_.globals.size(); ++i) {
    if (module_.globals[i].kind != Global::Kind::variable || global_details_[i] == 0) continue;
    expect(global_details_[i] <= values_.size(), "an initialiser is not defined");
    module_.globals[i].initializer = values_[global_details_[i] - 1];
    expect(!is_intrinsic(module_.constant(module_.globals[i].initializer)), "an intrinsic has no address");
  }
  unread_.resize(module_.globals.size());
  read_reached_bodies();
}

void Parser::read_module_block() {
  switch (in_.code()) {
    case TYPE_BLOCK_ID_NEW: return for_each_record([&] { read_type(); });
    case PARAMATTR_GROUP_BLOCK_ID: return for_each_record([&] { read_attribute_group(); });
    case PARAMATTR_BLOCK_ID:
      return for_each_record([&] {
        std::vector<AttributeGroup>& list = attribute_lists_.emplace_back();
        for (const uint64_t group : rest_) {
          expect(in_.code() == PARAMATTR_CODE_ENTRY && group < attribute_groups_.size(), "attributes are not defined");
          if (attribute_groups_[group].attributes != 0) list.push_back(attribute_groups_[group]);
        }
      });
    case CONSTANTS_BLOCK_ID: return read_constants();
    case METADATA_BLOCK_ID: expect(next_body_ == 0, "metadata comes after a function"); return read_metadata();
    case METADATA_KIND_BLOCK_ID:
      return for_each_record([&] {
        expect(field() == kind_names_.size(), "kinds of metadata are out of order");
        const std::span<const std::string_view> known = source::attachment_names();
        kind_names_.push_back(characters(rest_.size()));
        kind_rules_.push_back(source::annotation_rule(kind_names_.back()));
        attachment_kinds_.push_back(
            static_cast<uint8_t>(std::find(known.begin(), known.end(), kind_names_.back()) - known.begin()));
      });
    case SYNC_SCOPE_NAMES_BLOCK_ID: return for_each_record([&] { scope_names_.push_back(characters(rest_.size())); });
    case FUNCTION_BLOCK_ID:
      expect(next_body_ < bodies_.size(), "a body has no function");
      if (next_body_ == 0) shared_metadata_ = static_cast<uint32_t>(module_.metadata.size());
      unread_.resize(module_.globals.size());
      unread_[bodies_[next_body_]] = in_.bookmark();
      module_.globals[bodies_[next_body_++]].block_starts = {0};  // It is defined.
      return in_.skip();
    default: return in_.skip();
  }
}

Global& Parser::read_global(Global::Kind kind) {
  const uint64_t offset = field();
  const uint64_t size = field();
  expect(offset <= string_table_.size() && size <= string_table_.size() - offset, "a name is outside the string table");
  return module_.globals.emplace_back(
      Global{.kind = kind, .name = string_table_.substr(offset, size), .type = type_field()});
}

void Parser::read_variable() {
  enum Field : uint8_t {
    kind,
    initialiser,
    linkage,
    alignment,
    section,
    visibility,
    thread_local_mode,
    set_outside = 8,
    dll,
    comdat,
    attributes
  };
  Global& variable = read_global(Global::Kind::variable);
  const auto at = [&](Field index) { return index < rest_.size() ? rest_[index] : 0; };
  expect((at(kind) & 2) != 0 && (at(thread_local_mode) | at(dll) | at(attributes)) == 0 && at(alignment) <= 33 &&
             at(comdat) <= comdats_ && at(section) <= sections_.size(),
         "an unusual variable");
  if (at(section) != 0) variable.section = sections_[at(section) - 1];
  variable.read_only = (at(kind) & 1) != 0 && at(set_outside) == 0;
  variable.address_space = static_cast<uint32_t>(at(kind) >> 2);
  global_details_.push_back(at(initialiser));
  variable.alignment = uint64_t{1} << at(alignment) >> 1;
  variable.visibility = visibility_from(at(visibility));
  source::set_linkage(variable, linkage_from(at(linkage)), at(initialiser) != 0, at(comdat) != 0);
}

void Parser::read_function_record() {
  using Place = source::SignatureChecker::Place;
  enum Field : uint8_t {
    convention,
    is_declaration,
    linkage,
    attributes,
    alignment,
    visibility = 6,
    collector,
    prologue = 9,
    dll,
    comdat,
    prefix,
    space = 15
  };
  Global& function = read_global(Global::Kind::function);
  const auto at = [&](Field index) { return index < rest_.size() ? rest_[index] : 0; };
  expect(types_[function.type].kind == TypeKind::function &&
             (at(collector) | at(prologue) | at(dll) | at(prefix)) == 0 && at(alignment) <= 33 &&
             at(comdat) <= comdats_,
         "an unusual function");
  source::set_convention(function, static_cast<unsigned>(at(convention)));
  expect(function.convention != FunctionKind::callable ||
             is_usual_convention(at(convention), types_[function.type].packed),
         "an unusual convention");
  if (at(is_declaration) == 0) bodies_.push_back(static_cast<uint32_t>(module_.globals.size() - 1));
  global_details_.push_back(at(attributes));
  function.visibility = visibility_from(at(visibility));
  function.address_space = static_cast<uint32_t>(at(space));
  source::set_linkage(function, linkage_from(at(linkage)), at(is_declaration) == 0, at(comdat) != 0);
  check_attributes(at(attributes), function.type, source::is_intrinsic(function) ? Place::intrinsic : Place::function,
                   function.convention);
  if (at(is_declaration) == 0 || source::is_intrinsic(function)) return;
  for (uint32_t position = 1; position <= types_[function.type].count; ++position)
    function.parameters.push_back({attributes_at(at(attributes), position)});
}

void Parser::read_module_record() {
  switch (in_.code()) {
    case MODULE_CODE_VERSION: return expect(field() == 2, "an unusual version");
    case MODULE_CODE_TRIPLE: module_.triple = characters(rest_.size()); return;
    case MODULE_CODE_DATALAYOUT: {
      const std::string_view layout = characters(rest_.size());
      source::check_data_layout(layout);
      if (layout.find("-A5") != std::string_view::npos) alloca_space_ = address_space::scratch;
      return;
    }
    case MODULE_CODE_COMDAT: ++comdats_; return;
    case MODULE_CODE_SECTIONNAME: return sections_.push_back(characters(rest_.size()));
    case MODULE_CODE_ASM: module_.module_assembly = characters(rest_.size()); return;
    case MODULE_CODE_GLOBALVAR: read_variable(); break;
    case MODULE_CODE_FUNCTION: read_function_record(); break;
    default:
      return expect(
          in_.code() != MODULE_CODE_ALIAS && in_.code() != MODULE_CODE_ALIAS_OLD && in_.code() != MODULE_CODE_IFUNC,
          "an unusual global");
  }
  const auto index = static_cast<uint32_t>(module_.globals.size() - 1);
  values_.push_back(module_.add_constant(
      {.opcode = Opcode::global, .type = types_.pointer(module_.globals[index].address_space), .aux = index}));
}

void Parser::read_type() {
  const auto members = [&] {
    std::vector<TypeId> list;
    while (!rest_.empty())
      list.push_back(in_.code() == TYPE_CODE_FUNCTION ? type_field() : source::checked_member(types_, type_field()));
    return list;
  };
  const auto add = [&](TypeId type) { type_ids_.push_back(type); };
  const uint64_t first = field_or(0);
  // clang-format off
  switch (in_.code()) {
    case TYPE_CODE_NUMENTRY: case TYPE_CODE_STRUCT_NAME: return;
    case TYPE_CODE_VOID: return add(void_type);
    case TYPE_CODE_HALF: return add(half_type);
    case TYPE_CODE_BFLOAT: return add(bfloat_type);
    case TYPE_CODE_FLOAT: return add(float_type);
    case TYPE_CODE_DOUBLE: return add(double_type);
    case TYPE_CODE_METADATA: return add(metadata_type);
    case TYPE_CODE_LABEL: case TYPE_CODE_OPAQUE: return add(opaque_type);
    case TYPE_CODE_INTEGER: return add(types_.integer(first));
    case type_code_byte: return add(types_.byte(first));
    case TYPE_CODE_OPAQUE_POINTER: return add(types_.pointer(static_cast<uint32_t>(first)));
    case TYPE_CODE_ARRAY: return add(types_.array(source::checked_member(types_, type_field()), first));
    case TYPE_CODE_STRUCT_ANON: return add(types_.structure(members(), first != 0));
    case TYPE_CODE_STRUCT_NAMED: return add(types_.structure(members(), first != 0, static_cast<uint32_t>(type_ids_.size() + 1)));
    case TYPE_CODE_VECTOR:
      add(types_.vector(type_field(), first));
      return expect(field_or(0) == 0, "a vector is scalable");
    default:
      expect(in_.code() == TYPE_CODE_FUNCTION, "an unusual type");
      const TypeId result = type_field();
      return add(types_.function(result, members(), first != 0));
  }
  // clang-format on
}

void Parser::read_constants() {
  const size_t first_value = values_.size();
  const size_t first = module_.constants.size();
  TypeId type = i32_type;
  std::vector<std::pair<Ref, Node>> splats;  // Their elements are added last, since they have no number.
  for_each_record([&] {
    const bool is_number =
        in_.code() == CST_CODE_INTEGER || in_.code() == CST_CODE_FLOAT || in_.code() == constant_code_byte;
    if (in_.code() == CST_CODE_SETTYPE) {
      type = type_field();
      expect(types_[type].kind != TypeKind::sizeless && types_[type].kind != TypeKind::function,
             "a constant has no size");
    } else if (is_number && types_[type].kind == TypeKind::vector) {
      values_.push_back(module_.add_constant({.opcode = Opcode::splat, .type = type}));
      splats.emplace_back(values_.back(), read_number(types_[type].element));
    } else {
      values_.push_back(
          module_.add_constant(read_constant(type, first_value, static_cast<Ref>(first) | source::constant_bit)));
    }
  });
  for (const auto& [splat, element] : splats) {
    const Ref scalar = module_.add_constant(element);
    module_.set_lists(module_.constants[splat & ~source::constant_bit], std::array{scalar});
  }
  for (const Node& node : std::span(module_.constants).subspan(first)) {
    if (node.opcode == Opcode::scalar) continue;
    for (const Ref ref : module_.operands(node)) {
      expect(source::is_constant(ref) && (ref & ~source::constant_bit) < module_.constants.size(),
             "a constant is not defined");
      expect(!is_intrinsic(module_.constant(ref)), "an intrinsic has no address");
    }
    expect(source::checked_type(module_, {}, node) == node.type, "a constant has another type");
  }
}

source::Node Parser::read_number(TypeId type) {
  const TypeInfo& info = types_[type];
  const bool is_null = in_.code() == CST_CODE_NULL;
  const bool is_number = info.kind == TypeKind::integer || (info.is_float() && info.kind != TypeKind::vector);
  if (is_null && (!is_number || info.width > 64)) return {.opcode = Opcode::zero, .type = type};
  expect(is_number && info.width <= 64 && (is_null || info.is_float() == (in_.code() == CST_CODE_FLOAT)),
         "an unusual number");
  const uint64_t bits = (is_null ? 0 : info.is_float() ? field() : signed_field()) & low_mask(info.width);
  return {.opcode = Opcode::scalar,
          .type = type,
          .aux = static_cast<uint32_t>(bits),
          .location = static_cast<uint32_t>(bits >> 32)};
}

source::Node Parser::read_data(TypeId type) {
  const bool is_wide = in_.code() == CST_CODE_WIDE_INTEGER || in_.code() == constant_code_wide_byte;
  const TypeInfo& info = types_[type];
  const TypeInfo& element = types_[info.element];
  expect(is_wide ? info.kind == TypeKind::integer && info.width > 64
                 : (info.kind == TypeKind::array || info.kind == TypeKind::vector) && element.width != 0 &&
                       element.width <= 64 && element.kind != TypeKind::vector,
         "data has an unusual type");
  const size_t size = is_wide ? 8 : element.stored_bytes();
  const size_t total = (rest_.size() + (in_.code() == CST_CODE_CSTRING ? 1 : 0)) * size;
  // Each field is written whole, and the next one covers what is too much.
  std::string bytes(total + sizeof(uint64_t), '\0');
  char* out = bytes.data();
  for (; !rest_.empty(); out += size) {
    const uint64_t bits = is_wide ? signed_field() : field();
    std::memcpy(out, &bits, sizeof bits);
  }
  bytes.resize(out - bytes.data());
  bytes.resize(is_wide ? info.stored_bytes() : total);
  return {.opcode = Opcode::data, .type = type, .aux = module_.add_string(module_.own(std::move(bytes)))};
}

/// A block's constants may name later ones, whose place follows from their number.
source::Node Parser::read_constant(TypeId type, uint64_t first_value, Ref first_ref) {
  Node node{.opcode = Opcode::aggregate, .type = type};
  operands_.clear();
  const auto add_operand = [&] {
    const uint64_t number = field();
    expect(number < source::constant_bit / 2, "a constant is not defined");
    operands_.push_back(number < first_value ? values_[number] : static_cast<Ref>(first_ref + (number - first_value)));
  };
  switch (in_.code()) {
    case CST_CODE_NULL:
    case CST_CODE_INTEGER:
    case constant_code_byte:
    case CST_CODE_FLOAT: return read_number(type);
    case CST_CODE_UNDEF:
    case CST_CODE_POISON: return {.opcode = Opcode::undef, .type = type};
    case CST_CODE_WIDE_INTEGER:
    case constant_code_wide_byte:
    case CST_CODE_STRING:
    case CST_CODE_CSTRING:
    case CST_CODE_DATA: return read_data(type);
    case CST_CODE_AGGREGATE:
      while (!rest_.empty()) add_operand();
      break;
    case CST_CODE_CE_BINOP:
      node.opcode = binary_opcode(field(), false);
      add_operand();
      add_operand();
      node.flags = operation_flags(node.opcode, field_or(0));
      break;
    case CST_CODE_CE_CAST:
      node.opcode = cast_opcode(field());
      type_field();
      add_operand();
      break;
    case CST_CODE_CE_GEP:
      node.opcode = Opcode::gep;
      node.aux = type_field();
      for (node.flags = operation_flags(node.opcode, field()); !rest_.empty(); add_operand()) type_field();
      break;
    default: {
      expect(in_.code() == CST_CODE_INLINEASM && types_[type].kind == TypeKind::pointer, "an unusual constant");
      type_field();
      const bool side_effects = (field() & 1) != 0;
      module_.assembly.push_back({characters(field()), characters(field()), side_effects});
      return {.opcode = Opcode::inline_asm, .type = type, .aux = static_cast<uint32_t>(module_.assembly.size() - 1)};
    }
  }
  module_.set_lists(node, operands_);
  return node;
}

void Parser::check_global_attachment(uint64_t kind) const {
  expect(kind < kind_rules_.size() && kind_rules_[kind] == source::Annotation::Rule::none,
         "a global has unusual metadata");
}

MetadataId Parser::metadata_id(uint64_t number) const {
  const auto id = static_cast<MetadataId>(number - 1);
  return number == 0 || id < shared_metadata_ ? id : id - shared_metadata_ + own_metadata_;
}

/// The blob holds each string's length in chunks of six bits, and then all the characters.
void Parser::read_metadata_strings() {
  const std::string_view blob = in_.blob();
  const uint64_t count = field();
  uint64_t start = field();
  const uint64_t end_of_lengths = 8 * start;
  expect(start < blob.size() || (start == blob.size() && count <= start), "strings are outside their record");
  for (uint64_t i = 0, bit = 0; i < count; ++i) {
    uint64_t size = 0;
    for (unsigned shift = 0, chunk = 32; (chunk & 32) != 0; shift += 5, bit += 6) {
      expect(bit + 6 <= end_of_lengths && shift < 32, "strings are outside their record");
      chunk = (static_cast<uint8_t>(blob[bit / 8]) | static_cast<uint8_t>(blob[(bit + 5) / 8]) << 8) >> bit % 8 & 63;
      size |= uint64_t{chunk & 31} << shift;
    }
    expect(size <= blob.size() - start, "strings are outside their record");
    module_.add_metadata({Metadata::Kind::string, module_.add_string(blob.substr(start, size))});
    start += size;
  }
}

void Parser::read_metadata() {
  using Kind = Metadata::Kind;
  std::string_view name;
  const auto tuple = [&](uint64_t bias) {
    literals_.clear();
    for (const uint64_t number : rest_) literals_.push_back(metadata_id(number + bias));
    return module_.tuple(literals_);
  };
  const auto at = [&](size_t index) { return index < rest_.size() ? rest_[index] : 0; };
  for_each_record([&] {
    Metadata node{Kind::other};
    switch (in_.code()) {
      case METADATA_STRINGS: return read_metadata_strings();
      case METADATA_NAME: name = characters(rest_.size()); return;
      case METADATA_NAMED_NODE: named_.emplace_back(name, tuple(1)); return;
      case METADATA_KIND:
      case METADATA_INDEX_OFFSET:
      case METADATA_INDEX: return;
      case METADATA_GLOBAL_DECL_ATTACHMENT:
        for (size_t i = 1; i < rest_.size(); i += 2) {
          check_global_attachment(rest_[i]);
          if (at(0) < module_.globals.size() && module_.globals[at(0)].kind == Global::Kind::variable)
            module_.globals[at(0)].metadata.emplace_back(kind_names_[rest_[i]], metadata_id(at(i + 1) + 1));
        }
        return;
      case METADATA_NODE:
      case METADATA_DISTINCT_NODE: node = tuple(0); break;
      case METADATA_VALUE:
        node = at(1) < values_.size() && source::is_constant(values_[at(1)])
                   ? Metadata{Kind::value, values_[at(1)]}
                   : Metadata{Kind::local, static_cast<uint32_t>(at(1))};
        break;
      case METADATA_FILE:
        node = {Kind::file, module_.add_string(module_.text(metadata_id(at(1))))};
        module_.add_string(module_.text(metadata_id(at(2))));
        break;
      default: node = read_debug_node();
    }
    module_.add_metadata(node);
  });
}

}  // namespace bitcode

source::Module read_bitcode(const Request& request) {
  source::Module module;
  bitcode::Parser(module, request).run();
  return module;
}

}  // namespace comber::import

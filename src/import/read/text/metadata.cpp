// Metadata, and the syntax of debug information.
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <algorithm>
#include <charconv>

#include "import/read/text/parser.h"

namespace comber::import::text {

using source::DebugNode;
using source::expect;
using source::Metadata;
using source::MetadataId;
using Kind = Metadata::Kind;

namespace {

/// The fields of a kind of node, in the order in which LLVM prints them, each as `name:form` and a `!` if it is
/// required. The forms are: m, metadata; M, metadata but not null; s, a string; n, h and i, a number, a short one and a
/// signed one; x, a number or metadata; b, a boolean; w, named constants.
std::string_view fields_of(std::string_view kind) {
  if (kind == "DILocation") return "line:n column:h scope:M! inlinedAt:m isImplicitCode:b atomGroup:n atomRank:h ";
  if (kind == "DILocalVariable") return "name:s arg:h scope:M! file:m line:n type:m flags:w align:n ";
  if (kind == "DILexicalBlock") return "scope:M! file:m line:n column:h ";
  if (kind == "DILexicalBlockFile") return "scope:M! file:m discriminator:n! ";
  if (kind == "DISubprogram") {
    return "name:s linkageName:s scope:m file:m line:n type:m scopeLine:n containingType:m virtualIndex:n "
           "thisAdjustment:n flags:w spFlags:w! unit:m templateParams:m declaration:m retainedNodes:m "
           "keyInstructions:b ";
  }
  if (kind == "DISubroutineType") return "flags:w cc:w types:m! ";
  if (kind == "DIDerivedType") {
    return "tag:w! name:s scope:m file:m line:n baseType:m! size:n align:n offset:n flags:w extraData:m "
           "dwarfAddressSpace:n ";
  }
  if (kind == "DICompositeType") {
    return "tag:w! name:s scope:m file:m line:n baseType:m size:n align:n offset:n flags:w elements:m vtableHolder:m "
           "templateParams:m identifier:s ";
  }
  if (kind == "DIFile") return "filename:s! directory:s! checksumkind:w checksum:s source:s ";
  if (kind == "DICompileUnit") {
    return "language:w! file:M! producer:s isOptimized:b flags:s runtimeVersion:n emissionKind:w enums:m "
           "retainedTypes:m globals:m imports:m splitDebugInlining:b debugInfoForProfiling:b nameTableKind:w "
           "sysroot:s ";
  }
  if (kind == "DIBasicType") return "tag:w name:s size:n align:n encoding:w ";
  if (kind == "DISubrange") return "count:x lowerBound:x ";
  if (kind == "DIEnumerator") return "name:s! value:i! isUnsigned:b ";
  if (kind == "DITemplateTypeParameter") return "name:s type:m! defaulted:b ";
  if (kind == "DITemplateValueParameter") return "tag:w name:s type:m defaulted:b value:m! ";
  if (kind == "DINamespace") return "name:s scope:m! exportSymbols:b ";
  if (kind == "DIImportedEntity") return "tag:w! name:s scope:m! entity:m file:m line:n ";
  if (kind == "DILabel") return "scope:M! name:s! file:m! line:n! column:h ";
  if (kind == "DIGlobalVariableExpression") return "var:m! expr:m! ";
  if (kind == "DIGlobalVariable") {
    return "name:s linkageName:s scope:m file:m line:n type:m isLocal:b isDefinition:b declaration:m templateParams:m "
           "align:n ";
  }
  expect(kind == "DIAssignID", "an unusual metadata node");
  return {};
}

/// Moves past the field that comes next, in the input and in `fields`, and gives its name and its form.
std::pair<std::string_view, char> take_field(Scanner& in, std::string_view& fields) {
  expect(in.at_label(), "a field has no name");
  const std::string_view name = in.word();
  in.require(':');
  while (!fields.empty()) {
    const std::string_view field = fields.substr(0, fields.find(' '));
    fields.remove_prefix(field.size() + 1);
    if (field.starts_with(name) && field[name.size()] == ':') return {name, field[name.size() + 1]};
    expect(!field.ends_with('!'), "a field is missing");
  }
  source::give_up("an unusual field");
}

uint32_t constant_of(std::string_view field, std::string_view word) {
  namespace dwarf = llvm::dwarf;
  const auto known = [](auto number, bool is_known) {
    expect(is_known, "an unusual constant");
    return static_cast<uint32_t>(number);
  };
  const auto not_zero = [&](auto number) { return known(number, number != 0); };
  const auto present = [&](const auto& number) { return number ? static_cast<uint32_t>(*number) : known(0, false); };
  if (field == "tag") return known(dwarf::getTag(word), dwarf::getTag(word) != dwarf::DW_TAG_invalid);
  if (field == "flags") return not_zero(llvm::DINode::getFlag(word));
  if (field == "spFlags") return word == "0" ? 0 : not_zero(llvm::DISubprogram::getFlag(word));
  if (field == "encoding") return not_zero(dwarf::getAttributeEncoding(word));
  if (field == "language") return not_zero(dwarf::getLanguage(word));
  if (field == "cc") return not_zero(dwarf::getCallingConvention(word));
  if (field == "emissionKind") return present(llvm::DICompileUnit::getEmissionKind(word));
  if (field == "nameTableKind") return present(llvm::DICompileUnit::getNameTableKind(word));
  return present(llvm::DIFile::getChecksumKind(word));
}

uint32_t read_constants(Scanner& in, std::string_view field, bool is_distinct) {
  uint32_t bits = 0;
  do {
    const std::string_view word = in.word();
    expect(is_distinct || word != "DISPFlagDefinition", "an unusual constant");
    bits |= constant_of(field, word);
  } while (field.ends_with("lags") && in.accept('|'));
  return bits;
}

std::vector<uint64_t> read_expression(Scanner& in) {
  std::vector<uint64_t> operations;
  for (bool more = in.peek() != ')'; more; more = in.accept(',')) {
    const bool is_number = in.at_digit();
    const std::string_view word = in.word();
    uint64_t& operation = operations.emplace_back(is_number ? 0 : llvm::dwarf::getOperationEncoding(word));
    if (is_number) {
      expect(std::from_chars(word.begin(), word.end(), operation).ptr == word.end(), "an unusual number");
    } else if (operation == 0) {
      operation = constant_of("encoding", word);
    }
  }
  return operations;
}

/// For the kinds of node that state no tag, or may leave it out. Zero if nothing is kept of the kind.
uint16_t tag_of(std::string_view kind) {
  using namespace llvm::dwarf;
  // clang-format off
  static constexpr std::array<std::pair<std::string_view, uint16_t>, 14> tags{{
      {"DILocalVariable", DW_TAG_variable}, {"DILexicalBlock", DW_TAG_lexical_block}, {"DISubprogram", DW_TAG_subprogram},
      {"DILexicalBlockFile", DebugNode::block_file}, {"DISubroutineType", DW_TAG_subroutine_type},
      {"DIDerivedType", DW_TAG_typedef}, {"DICompositeType", DW_TAG_structure_type}, {"DIBasicType", DW_TAG_base_type},
      {"DICompileUnit", DW_TAG_compile_unit}, {"DISubrange", DW_TAG_subrange_type}, {"DIEnumerator", DW_TAG_enumerator},
      {"DINamespace", DW_TAG_namespace}, {"DIGlobalVariable", DW_TAG_variable},
      {"DIGlobalVariableExpression", DebugNode::variable_expression}}};
  // clang-format on
  const auto* const found = std::ranges::find(tags, kind, [](const auto& row) { return row.first; });
  return found != tags.end() ? found->second : 0;
}

void set_number(DebugNode& node, std::string_view field, uint64_t number) {
  if (field == "tag") node.tag = static_cast<uint16_t>(number);
  if (field == "line") node.line = static_cast<uint32_t>(number);
  if (field == "size" || field == "count") node.size = number;
  if (field == "offset" || field == "value" || field == "column") node.offset = number;
  if (field == "flags" || field == "emissionKind") node.flags = static_cast<uint32_t>(number);
  if (field == "encoding" || field == "language" || field == "arg") node.code = static_cast<uint32_t>(number);
  if (field == "dwarfAddressSpace") node.code = static_cast<uint32_t>(number) + 1;
}

void set_reference(DebugNode& node, std::string_view field, MetadataId id) {
  if (field == "scope" || field == "var") node.scope = id;
  if (field == "file") node.file = id;
  if (field == "type" || field == "baseType" || field == "inlinedAt") node.type = id;
  if (field == "elements" || field == "types" || field == "retainedNodes") node.elements = id;
}

}  // namespace

void Parser::read_metadata_line() {
  expect(in_.accept_prefix('!'), "a token is missing");
  const bool is_numbered = in_.at_digit();
  const MetadataId id = is_numbered ? metadata_number() : module_.add_metadata({});
  if (!is_numbered) module_.named_metadata.emplace_back(in_.word(), id);
  in_.require('=');
  const bool is_distinct = is_numbered && in_.accept("distinct");
  expect(in_.accept_prefix('!') && module_.metadata[id].kind == Kind::missing, "metadata is defined twice");
  const Metadata node = read_metadata_node(is_distinct);
  module_.metadata[id] = node;
  in_.end_line();
  if (is_numbered) return;
  const auto is_numbered_node = [&](MetadataId member) { return member < numbered_metadata_; };
  expect(node.kind == Kind::tuple && std::ranges::all_of(module_.members(id), is_numbered_node) &&
             !module_.named_metadata.back().first.empty(),
         "named metadata is unusual");
}

MetadataId Parser::metadata_number() {
  const uint32_t number = in_.small_number();
  expect(number < numbered_metadata_, "metadata is not defined");
  return number;
}

MetadataId Parser::read_attached_node() {
  expect(in_.accept_prefix('!'), "a token is missing");
  return in_.at_digit() ? metadata_number() : module_.add_metadata(read_metadata_node(false));
}

MetadataId Parser::read_metadata() {
  if (in_.at("!\"")) {
    in_.accept('!');
    return module_.add_metadata({Kind::string, module_.add_string(string())});
  }
  if (in_.peek() == '!') return read_attached_node();
  if (in_.accept("null")) return source::no_metadata;
  const TypeId of = type();
  expect(of != metadata_type, "metadata holds metadata as a value");
  return module_.add_metadata({Kind::value, constant(of)});
}

/// After the `!`.
Metadata Parser::read_metadata_node(bool is_distinct) {
  expect(++depth_ < source::constant_depth_limit, "metadata nests too deeply");
  const Metadata node = in_.accept('{') ? read_tuple() : read_debug_node(is_distinct);
  --depth_;
  return node;
}

Metadata Parser::read_tuple() {
  std::vector<MetadataId> members;
  for (bool more = in_.peek() != '}'; more; more = in_.accept(',')) members.push_back(read_metadata());
  in_.require('}');
  return module_.tuple(members);
}

/// Nearly all debug nodes are locations, which mostly have the same fields.
bool Parser::read_usual_location(Metadata& node) {
  const char* const start = in_.position();
  if (in_.accept("line:")) {
    node.count = in_.small_number();
    if (in_.accept(", column:")) node.column = in_.small_number();
    if (node.column <= UINT16_MAX && in_.accept(", scope:") && in_.peek() == '!') {
      node.first = read_attached_node();
      if (in_.accept(", inlinedAt:")) node.inlined_at = read_attached_node();
      if (in_.peek() == ')') return true;
    }
  }
  in_.move_to(start);
  return false;
}

Metadata Parser::read_debug_node(bool is_distinct) {
  const std::string_view kind = in_.word();
  in_.require('(');
  Metadata node{Kind::location};
  if (kind == "DIExpression") {
    node = module_.expression(read_expression(in_));
  } else if (kind != "DILocation" || !read_usual_location(node)) {
    expect(is_distinct || (kind != "DICompileUnit" && kind != "DIAssignID"), "a node must be distinct");
    DebugNode fields{.tag = tag_of(kind)};
    const bool is_kept = fields.tag != 0;
    read_fields(fields, fields_of(kind), is_distinct);
    if (kind == "DILocation") {
      node = {Kind::location, fields.scope, fields.line, static_cast<uint32_t>(fields.offset), fields.type};
    } else if (kind == "DIFile") {
      node = {Kind::file, module_.add_string(fields.name)};
      module_.add_string(fields.linkage_name);
    } else {
      node = is_kept ? module_.debug(fields) : Metadata{Kind::other};
    }
  }
  in_.require(')');
  return node;
}

/// A location's column and call, and a file's directory, go in fields that those kinds have no other use for.
void Parser::read_fields(DebugNode& node, std::string_view fields, bool is_distinct) {
  bool lacks_partner = false;
  bool is_negative = false;
  for (bool more = in_.peek() != ')'; more; more = in_.accept(',')) {
    const auto [name, form] = take_field(in_, fields);
    if (name.starts_with("checksum")) lacks_partner = !lacks_partner;
    if (form == 's') {
      const std::string_view text = string();
      if (name == "name" || name == "filename") node.name = text;
      if (name == "linkageName" || name == "directory") node.linkage_name = text;
    } else if (form == 'b') {
      const bool is_true = !in_.accept("false");
      expect(!is_true || (in_.accept("true") && !is_negative), "an unusual boolean");
      if (name == "isUnsigned") node.code = is_true ? 1 : 0;
    } else if (form == 'w') {
      set_number(node, name, read_constants(in_, name, is_distinct));
    } else if (form == 'm' || form == 'M' || (form == 'x' && in_.peek() == '!')) {
      set_reference(node, name, form == 'm' ? read_metadata() : read_attached_node());
    } else if (form == 'i' || form == 'x') {
      is_negative = in_.accept_prefix('-');
      const std::string_view digits = in_.word();
      uint64_t size = 0;
      const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size);
      expect(error == std::errc() && end == digits.end() && (size <= INT64_MAX || form == 'i'), "an unusual number");
      set_number(node, name, is_negative ? -size : size);
    } else {
      const uint32_t number = in_.small_number();
      expect(form != 'h' || number <= (name == "atomRank" ? UINT8_MAX : UINT16_MAX), "a number is too large");
      set_number(node, name, number);
    }
  }
  expect(!lacks_partner && fields.find('!') == std::string_view::npos, "a field is missing");
}

source::Ref Parser::read_debug_value() {
  const TypeId of = type();
  expect(source::is_sized(types_[of]), "a debug record has an unusual value");
  refers_forward_ = false;
  const Ref ref = value(of);
  if (refers_forward_) debug_references_.push_back(ref);
  return refers_forward_ ? source::no_ref : ref;
}

void Parser::read_debug_record() {
  const bool is_label = in_.accept("#dbg_label(");
  const bool is_assignment = in_.accept("#dbg_assign(");
  source::DebugRecord record{.before = static_cast<Ref>(function_->nodes.size()),
                             .is_address = in_.accept("#dbg_declare(")};
  expect(is_label || is_assignment || record.is_address || in_.accept("#dbg_value("), "an unusual record");
  // v is a value or a list of them; the others are nodes, of which those in capitals are kept.
  const std::string_view forms = is_label ? "nn" : is_assignment ? "vVEnvnL" : "vVEL";
  for (const char& form : forms) {
    if (form == 'v' && in_.accept("!DIArgList(")) {
      for (bool more = in_.peek() != ')'; more; more = in_.accept(',')) read_debug_value();
      in_.require(')');
    } else if (form == 'v' && in_.peek() != '!') {
      const Ref ref = read_debug_value();
      if (!is_assignment) record.value = ref;
    } else {
      const MetadataId id = read_attached_node();
      if (form == 'V') record.variable = id;
      if (form == 'E') record.expression = id;
      if (form == 'L') record.location = id;
    }
    in_.require(&form == &forms.back() ? ')' : ',');
  }
  if (keeps_locations_ && !is_label) function_->debug_records.push_back(record);
}

}  // namespace comber::import::text

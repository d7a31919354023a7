// Metadata, and the syntax of debug information.
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <algorithm>

#include "import/read/text/parser.h"

namespace comber::import::text {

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

bool is_constant_of(std::string_view field, std::string_view word) {
  namespace dwarf = llvm::dwarf;
  if (field == "tag") return dwarf::getTag(word) != dwarf::DW_TAG_invalid;
  if (field == "flags") return llvm::DINode::getFlag(word) != llvm::DINode::FlagZero;
  if (field == "spFlags") return word == "0" || llvm::DISubprogram::getFlag(word) != llvm::DISubprogram::SPFlagZero;
  if (field == "encoding") return dwarf::getAttributeEncoding(word) != 0;
  if (field == "language") return dwarf::getLanguage(word) != 0;
  if (field == "cc") return dwarf::getCallingConvention(word) != 0;
  if (field == "emissionKind") return llvm::DICompileUnit::getEmissionKind(word).has_value();
  if (field == "nameTableKind") return llvm::DICompileUnit::getNameTableKind(word).has_value();
  return llvm::DIFile::getChecksumKind(word).has_value();
}

void read_constants(Scanner& in, std::string_view field, bool is_distinct) {
  do {
    const std::string_view word = in.word();
    expect(is_constant_of(field, word) && (is_distinct || word != "DISPFlagDefinition"), "an unusual constant");
  } while (field.ends_with("lags") && in.accept('|'));
}

void read_expression(Scanner& in) {
  for (bool more = in.peek() != ')'; more; more = in.accept(',')) {
    if (in.at_digit()) {
      expect(in.word().find_first_not_of("0123456789") == std::string_view::npos, "an unusual number");
    } else {
      const std::string_view word = in.word();
      expect(llvm::dwarf::getOperationEncoding(word) != 0 || is_constant_of("encoding", word), "an unusual operation");
    }
  }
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

/// Nearly all debug nodes are locations, which mostly start alike.
std::string_view Parser::read_usual_location(Metadata& node) {
  const char* const start = in_.position();
  if (in_.accept("line:")) {
    node.count = in_.small_number();
    if (in_.accept(", column:")) node.column = in_.small_number();
    if (node.column <= UINT16_MAX && in_.accept(", scope:") && in_.peek() == '!') {
      node.first = read_attached_node();
      if (in_.accept(", inlinedAt:")) read_attached_node();
      if (in_.peek() == ')') return {};
    }
  }
  in_.move_to(start);
  return fields_of("DILocation");
}

Metadata Parser::read_debug_node(bool is_distinct) {
  const std::string_view kind = in_.word();
  in_.require('(');
  Metadata node{kind == "DILocation"                                           ? Kind::location
                : kind == "DIFile"                                             ? Kind::file
                : kind == "DISubprogram" || kind.starts_with("DILexicalBlock") ? Kind::scope
                                                                               : Kind::other};
  if (kind == "DIExpression") {
    read_expression(in_);
  } else {
    expect(is_distinct || (kind != "DICompileUnit" && kind != "DIAssignID"), "a node must be distinct");
    read_fields(node, node.kind == Kind::location ? read_usual_location(node) : fields_of(kind), is_distinct);
  }
  in_.require(')');
  return node;
}

void Parser::read_fields(Metadata& node, std::string_view fields, bool is_distinct) {
  std::array<std::string_view, 2> path;
  bool lacks_partner = false;
  bool is_negative = false;
  for (bool more = in_.peek() != ')'; more; more = in_.accept(',')) {
    const auto [name, form] = take_field(in_, fields);
    if (name.starts_with("checksum")) lacks_partner = !lacks_partner;
    if (form == 's') {
      const std::string_view text = string();
      if (name == "filename" || name == "directory") path[name == "filename" ? 0 : 1] = text;
    } else if (form == 'b') {
      expect(in_.accept("false") || (in_.accept("true") && !is_negative), "an unusual boolean");
    } else if (form == 'w') {
      read_constants(in_, name, is_distinct);
    } else if (form == 'm' || form == 'M' || (form == 'x' && in_.peek() == '!')) {
      const MetadataId id = form == 'm' ? read_metadata() : read_attached_node();
      if (name == (node.kind == Kind::location ? "scope" : "file")) node.first = id;
    } else if (form == 'i' || form == 'x') {
      is_negative = in_.accept_prefix('-');
      expect(in_.number() <= INT64_MAX, "a number is too large");
    } else {
      const uint32_t number = in_.small_number();
      expect(form != 'h' || number <= (name == "atomRank" ? UINT8_MAX : UINT16_MAX), "a number is too large");
      if (node.kind == Kind::location && name == "line") node.count = number;
      if (node.kind == Kind::location && name == "column") node.column = number;
    }
  }
  expect(!lacks_partner && fields.find('!') == std::string_view::npos, "a field is missing");
  if (node.kind != Kind::file) return;
  node.first = module_.add_string(path[0]);
  module_.add_string(path[1]);
}

void Parser::read_debug_value() {
  const TypeId of = type();
  expect(source::is_sized(types_[of]), "a debug record has an unusual value");
  refers_forward_ = false;
  const Ref ref = value(of);
  if (refers_forward_) debug_references_.push_back(ref);
}

void Parser::read_debug_record() {
  const bool is_label = in_.accept("#dbg_label(");
  const bool is_assignment = in_.accept("#dbg_assign(");
  expect(is_label || is_assignment || in_.accept("#dbg_value(") || in_.accept("#dbg_declare("), "an unusual record");
  // v is a value or a list of them, and n a node.
  const std::string_view forms = is_label ? "nn" : is_assignment ? "vnnnvnn" : "vnnn";
  for (const char& form : forms) {
    if (form == 'v' && in_.accept("!DIArgList(")) {
      for (bool more = in_.peek() != ')'; more; more = in_.accept(',')) read_debug_value();
      in_.require(')');
    } else if (form == 'v' && in_.peek() != '!') {
      read_debug_value();
    } else {
      read_attached_node();
    }
    in_.require(&form == &forms.back() ? ')' : ',');
  }
}

}  // namespace comber::import::text

// Top-level lines: globals, attributes and metadata.
#include <algorithm>
#include <charconv>

#include "import/read/readers.h"
#include "import/read/text/parser.h"

namespace comber::import {
namespace text {

using source::Attributes;
using source::expect;
using source::Global;
using source::Metadata;
using source::MetadataId;

namespace {

template <size_t size>
bool is_among(std::string_view word, const std::array<std::string_view, size>& words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

}  // namespace

void Parser::run() {
  module_.pool.reserve(text_.size() / 16);
  sweep();
  module_.metadata.reserve(numbered_metadata_ + metadata_lines_.size() / 4 + 64);
  module_.metadata.resize(numbered_metadata_);
  for (const char* line : attribute_lines_) {
    in_.move_to(line);
    read_attribute_group();
  }
  for (uint32_t i = 0; i < global_lines_.size(); ++i) {
    in_.move_to(global_lines_[i].start);
    if (module_.globals[i].kind == Global::Kind::function) {
      read_function(i);
    } else {
      read_variable(module_.globals[i]);
    }
  }
  for (const char* line : metadata_lines_) {
    in_.move_to(line);
    read_metadata_line();
  }
  for (const Metadata& node : module_.metadata) expect(node.kind != Metadata::Kind::missing, "metadata is not defined");
}

void Parser::sweep() {
  const char* const end = text_.data() + text_.size();
  bool in_body = false;
  for (const char* line = text_.data(); line != end;) {
    const char* const next = static_cast<const char*>(std::memchr(line, '\n', end - line)) + 1;
    if (in_body) {
      in_body = *line != '}';
      ++global_lines_.back().body_lines;
    } else {
      in_.move_to(line);
      in_body = in_.at("define");
      if (!in_.at_line_end()) sweep_line(in_.position());
    }
    line = next;
  }
  expect(!in_body, "a function is not closed");
  // Each global's constant has its index. Intrinsics that are called without a declaration come later.
  for (uint32_t i = 0; i < module_.globals.size(); ++i) {
    module_.add_constant(
        {.opcode = source::Opcode::global, .type = types_.pointer(module_.globals[i].address_space), .aux = i});
  }
}

void Parser::sweep_line(const char* line) {
  if (in_.accept('!')) {
    metadata_lines_.push_back(line);
    if (in_.at_digit()) numbered_metadata_ = std::max(numbered_metadata_, in_.small_number() + 1);
    expect(numbered_metadata_ <= text_.size(), "metadata is numbered sparsely");
  } else if (in_.peek() == '@') {
    declare(line, Global::Kind::variable);
  } else if (in_.accept("define") || in_.accept("declare")) {
    declare(line, Global::Kind::function);
  } else if (in_.accept("attributes")) {
    attribute_lines_.push_back(in_.position());
  } else if (in_.accept('%')) {
    uint32_t& entry = type_names_[name()];
    expect(std::exchange(entry, static_cast<uint32_t>(named_types_.size())) == NameTable::absent,
           "a type is defined twice");
    in_.require('=');
    in_.require("type");
    named_types_.push_back({in_.position()});
  } else if (in_.accept("module asm")) {
    module_.module_assembly.append(string()).append("\n");
    in_.end_line();
  } else if (in_.peek() == '$') {
    in_.move_to(line + 1);
    name();
    in_.require("= comdat");
  } else {
    const bool is_triple = in_.accept("target triple");
    expect(is_triple || in_.accept("target datalayout") || in_.accept("source_filename"), "an unusual line");
    in_.require('=');
    const std::string_view value = string();
    if (is_triple) module_.triple = value;
    in_.end_line();
  }
}

void Parser::declare(const char* line, Global::Kind kind) {
  while (!in_.accept('@')) {
    expect(in_.peek() != '\n', "a function has no name");
    in_.move_to(in_.position() + 1);
  }
  const bool is_numbered = in_.at_digit();
  const std::string_view key = name();
  expect(std::exchange(globals_[key], static_cast<uint32_t>(module_.globals.size())) == NameTable::absent,
         "a global is defined twice");
  Global& global = module_.globals.emplace_back(Global{.kind = kind, .name = is_numbered ? std::string_view() : key});
  if (kind == Global::Kind::variable) {
    in_.require('=');
    read_linkage(global);
    global.address_space = address_space(0);
    line = in_.position();
  }
  global_lines_.push_back({line});
}

void Parser::read_linkage(Global& global) {
  using source::Linkage;
  for (;; in_.word()) {
    const std::string_view word = in_.peek_word();
    if (word == "internal" || word == "private" || word == "available_externally") {
      global.linkage = Linkage::internal;
    } else if (word == "weak" || word == "weak_odr" || word == "common" || word == "extern_weak") {
      global.linkage = Linkage::weak;
    } else if (word == "linkonce" || word == "linkonce_odr") {
      global.linkage = Linkage::link_once;
    } else if (word == "appending") {
      global.linkage = Linkage::appending;
    } else if (word == "hidden" || word == "protected") {
      global.visibility = word == "hidden" ? Visibility::hidden : Visibility::protected_symbol;
    } else if (word != "external" && word != "dso_local" && word != "unnamed_addr" && word != "local_unnamed_addr") {
      return;
    }
  }
}

void Parser::read_variable(Global& variable) {
  const bool is_set_outside = in_.accept("externally_initialized");
  variable.read_only = in_.accept("constant");
  if (!variable.read_only) in_.require("global");
  variable.read_only = variable.read_only && !is_set_outside;
  variable.type = type();
  if (!in_.at_line_end() && in_.peek() != ',') variable.initializer = constant(variable.type);
  while (in_.accept(',')) {
    if (in_.accept("align")) {
      variable.alignment = in_.number();
    } else if (in_.accept("section")) {
      string();
    } else if (in_.accept("comdat")) {
      in_.skip_parentheses();
    } else {
      in_.require('!');
      expect(in_.word() != "absolute_symbol", "a variable has a fixed address");
      read_metadata();
    }
  }
  in_.end_line();
}

void Parser::read_function(uint32_t index) {
  // Calls may add declarations, so the function is held apart while it is read.
  Global function = std::move(module_.globals[index]);
  const bool has_body = in_.word() == "define";
  while (!has_body && in_.accept("!dbg")) read_metadata();
  read_linkage(function);
  if (in_.accept("amdgpu_kernel") || in_.accept("spir_kernel")) {
    function.convention = FunctionKind::kernel;
  } else if (in_.accept("amdgpu_ps") || in_.accept("amdgpu_cs")) {
    function.convention = FunctionKind::shader;
  } else if (!in_.accept("fastcc")) {
    in_.accept("spir_func");
  }
  function.result_attributes = read_value_attributes();
  const TypeId result = type();
  in_.require('@');
  name();
  in_.require('(');
  const uint32_t lines = global_lines_[index].body_lines;
  const auto most_parameters =
      static_cast<uint32_t>(std::count(in_.position(), std::find(in_.position(), text_.end(), '\n'), ',') + 1);
  if (has_body) function.nodes.reserve(lines + most_parameters);
  number_limit_ = lines + most_parameters + 1;
  locals_.assign(number_limit_, source::no_ref);
  local_names_.clear();
  next_number_ = 0;
  argument_types_.clear();
  bool is_variadic = false;
  for (bool more = in_.peek() != ')'; more && !(is_variadic = in_.accept("...")); more = in_.accept(',')) {
    argument_types_.push_back(type());
    source::Parameter parameter{read_value_attributes()};
    const bool is_named = in_.accept('%');
    if (is_named && !in_.at_digit()) {
      const char* const start = in_.position();
      parameter.name = name();
      in_.move_to(start);
    }
    define_local(new_local(is_named), static_cast<Ref>(argument_types_.size() - 1));
    if (!has_body) continue;
    function.parameters.push_back(parameter);
    function.nodes.push_back({.opcode = source::Opcode::argument, .type = argument_types_.back()});
  }
  in_.require(')');
  function.type = types_.function(result, argument_types_, is_variadic);
  read_function_suffix(function);
  if (has_body) {
    in_.require('{');
    in_.end_line();
    read_body(function);
  }
  in_.end_line();
  module_.globals[index] = std::move(function);
}

void Parser::read_function_suffix(Global& function) {
  Attributes own;
  read_function_attributes(own, false);
  function.attributes = static_cast<source::AttributesId>(module_.attributes.size());
  module_.attributes.push_back(std::move(own));
  while (in_.accept('!')) {
    const std::string_view key = in_.word();
    function.metadata.emplace_back(key, read_metadata());
  }
}

void Parser::read_attribute_group() {
  in_.require('#');
  const uint32_t number = in_.small_number();
  expect(number < text_.size(), "attributes are numbered sparsely");
  in_.require('=');
  in_.require('{');
  Attributes group;
  read_function_attributes(group, true);
  in_.require('}');
  in_.end_line();
  if (number >= attribute_groups_.size()) attribute_groups_.resize(number + 1);
  expect(std::exchange(attribute_groups_[number], static_cast<uint32_t>(module_.attributes.size())) == 0,
         "a group is defined twice");
  module_.attributes.push_back(std::move(group));
}

/// Keeps strings and `strictfp`. Whatever else may be said of a function does not change its code.
void Parser::read_function_attributes(Attributes& attributes, bool in_group) {
  static constexpr std::array<std::string_view, 9> usual{"unnamed_addr", "local_unnamed_addr", "comdat",
                                                         "align",        "strictfp",           "noinline",
                                                         "nounwind",     "alwaysinline",       "convergent"};
  for (;;) {
    if (in_.peek() == '"') {
      const std::string_view key = string();
      attributes.strings.emplace_back(key, in_.accept('=') ? string() : std::string_view());
    } else if (in_.accept('#')) {
      const uint32_t number = in_.small_number();
      const Attributes& group = module_.attributes[number < attribute_groups_.size() ? attribute_groups_[number] : 0];
      attributes.strict_fp = attributes.strict_fp || group.strict_fp;
      attributes.strings.insert(attributes.strings.end(), group.strings.begin(), group.strings.end());
    } else if (in_.at_letter()) {
      const std::string_view word = in_.word();
      expect(in_group || is_among(word, usual), "a function has an unusual property");
      attributes.strict_fp = attributes.strict_fp || word == "strictfp";
      if (word == "align" || in_.accept('=')) in_.number();
      in_.skip_parentheses();
    } else {
      return;
    }
  }
}

source::AttributesId Parser::read_value_attributes() {
  static constexpr std::array<std::string_view, 19> ignored{
      "nonnull",     "captures",    "nocapture",       "immarg",
      "signext",     "zeroext",     "dereferenceable", "dereferenceable_or_null",
      "nofree",      "nofpclass",   "returned",        "sret",
      "writable",    "initializes", "dead_on_unwind",  "dead_on_return",
      "elementtype", "nest",        "allocptr"};
  if (!in_.at_letter()) return 0;
  Attributes attributes;
  bool matters = false;
  const auto bound = [&](TypeId of) { return module_.constant(number_constant(of)).bits(); };
  for (;; matters = true) {
    for (std::string_view word = in_.peek_word(); word == "noundef" || is_among(word, ignored);
         word = in_.peek_word()) {
      attributes.no_undef |= in_.word() == "noundef";
      in_.skip_parentheses();
    }
    if (in_.accept("inreg")) {
      attributes.in_register = true;
    } else if (in_.accept("noalias")) {
      attributes.no_alias = true;
    } else if (in_.accept("readonly") || in_.accept("readnone")) {
      attributes.read_only = true;
    } else if (in_.accept("writeonly")) {
      attributes.write_only = true;
    } else if (in_.accept("align")) {
      attributes.alignment = in_.number();
    } else if (const bool by_value = in_.accept("byval("); by_value || in_.accept("byref(")) {
      (by_value ? attributes.by_value : attributes.by_reference) = type();
      in_.require(')');
    } else if (in_.accept("range(")) {
      const TypeId of = type();
      attributes.has_range = true;
      attributes.range_begin = bound(of);
      in_.require(',');
      attributes.range_end = bound(of);
      in_.require(')');
    } else {
      break;
    }
  }
  if (!matters && (!attributes.no_undef || only_no_undef_ != 0)) return attributes.no_undef ? only_no_undef_ : 0;
  const auto id = static_cast<source::AttributesId>(module_.attributes.size());
  module_.attributes.push_back(std::move(attributes));
  if (!matters) only_no_undef_ = id;
  return id;
}

void Parser::read_metadata_line() {
  in_.require('!');
  const bool is_numbered = in_.at_digit();
  const MetadataId id = is_numbered ? metadata_number() : module_.add_metadata({});
  if (!is_numbered) module_.named_metadata.emplace_back(in_.word(), id);
  in_.require('=');
  in_.accept("distinct");
  in_.require('!');
  expect(module_.metadata[id].kind == Metadata::Kind::missing, "metadata is defined twice");
  const Metadata node = read_metadata_node();
  module_.metadata[id] = node;
  in_.end_line();
}

MetadataId Parser::metadata_number() {
  const uint32_t number = in_.small_number();
  expect(number < numbered_metadata_, "metadata is not defined");
  return number;
}

MetadataId Parser::read_metadata() {
  if (in_.accept('!')) return in_.at_digit() ? metadata_number() : module_.add_metadata(read_metadata_node());
  if (in_.accept("null")) return source::no_metadata;
  const Ref ref = typed_value();
  const bool is_fixed = source::is_constant(ref) && module_.constant(ref).detail == 0;
  return module_.add_metadata({is_fixed ? Metadata::Kind::value : Metadata::Kind::other, ref});
}

/// After the `!`.
Metadata Parser::read_metadata_node() {
  if (in_.peek() == '"') return {Metadata::Kind::string, module_.add_string(string())};
  if (!in_.accept('{')) return read_debug_node();
  expect(++depth_ < source::constant_depth_limit, "metadata nests too deeply");
  std::vector<MetadataId> members;
  for (bool more = in_.peek() != '}'; more; more = in_.accept(',')) members.push_back(read_metadata());
  in_.require('}');
  --depth_;
  return module_.tuple(members);
}

Metadata Parser::read_debug_node() {
  using Kind = Metadata::Kind;
  const std::string_view kind = in_.word();
  Metadata node{kind == "DILocation"                                           ? Kind::location
                : kind == "DIFile"                                             ? Kind::file
                : kind == "DISubprogram" || kind.starts_with("DILexicalBlock") ? Kind::scope
                                                                               : Kind::other};
  expect(in_.peek() == '(' && kind.starts_with("DI"), "an unusual metadata node");
  if (node.kind == Kind::other) {
    in_.skip_parentheses();
    return node;
  }
  in_.require('(');
  std::array<std::string_view, 2> path;
  do {
    if (node.kind == Kind::location && in_.accept("line:")) {
      node.count = in_.small_number();
    } else if (node.kind == Kind::location && in_.accept("column:")) {
      node.column = in_.small_number();
    } else if (node.kind == Kind::location ? in_.accept("scope:") : in_.accept("file:")) {
      node.first = read_metadata();
    } else if (const bool is_name = in_.accept("filename:"); is_name || in_.accept("directory:")) {
      path[is_name ? 0 : 1] = string();
    } else {
      in_.skip_field();
    }
  } while (in_.accept(','));
  in_.require(')');
  if (node.kind != Kind::file) return node;
  node.first = module_.add_string(path[0]);
  module_.add_string(path[1]);
  return node;
}

}  // namespace text

source::Module read_text(const Request& request) {
  source::Module module;
  const bool is_terminated = request.bytes.ends_with('\n');
  text::Parser(module, is_terminated ? request.bytes : module.own(std::string(request.bytes) + '\n'), request).run();
  return module;
}

}  // namespace comber::import

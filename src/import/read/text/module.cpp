// Top-level lines: types, variables and the outsides of functions.
#include <algorithm>

#include "import/read/readers.h"
#include "import/read/text/parser.h"

namespace comber::import {
namespace text {

using source::Attributes;
using source::expect;
using source::Global;
using source::LinkageCode;
using source::Metadata;

void Parser::run() {
  module_.pool.reserve(text_.size() / 16);
  sweep();
  module_.metadata.reserve(numbered_metadata_ + metadata_lines_.size() / 4 + 64);
  module_.metadata.resize(numbered_metadata_);
  for (uint32_t i = 0; i < named_types_.size(); ++i) named_type(i);
  for (const char* line : attribute_lines_) {
    in_.move_to(line);
    read_attribute_group();
  }
  for (uint32_t i = 0; i < global_lines_.size(); ++i) {
    in_.move_to(global_lines_[i].start);
    if (module_.globals[i].kind == Global::Kind::function) {
      read_function(i);
    } else {
      read_variable(module_.globals[i], global_lines_[i].linkage);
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
  if (in_.at("target") || in_.at("source_filename")) return read_target_line();
  is_past_target_ = true;
  if (in_.accept_prefix('!')) {
    metadata_lines_.push_back(line);
    if (in_.at_digit()) numbered_metadata_ = std::max(numbered_metadata_, in_.small_number() + 1);
    expect(numbered_metadata_ <= text_.size(), "metadata is numbered sparsely");
  } else if (in_.peek() == '@') {
    declare(line, Global::Kind::variable);
  } else if (in_.accept("define") || in_.accept("declare")) {
    declare(line, Global::Kind::function);
  } else if (in_.accept("attributes")) {
    attribute_lines_.push_back(in_.position());
  } else if (in_.accept_prefix('%')) {
    uint32_t& entry = type_names_[name()];
    expect(std::exchange(entry, static_cast<uint32_t>(named_types_.size())) == NameTable::absent,
           "a type is defined twice");
    in_.require('=');
    in_.require("type");
    named_types_.push_back({in_.position()});
  } else if (in_.accept("module asm")) {
    module_.module_assembly.append(string()).append("\n");
    in_.end_line();
  } else {
    read_comdat_line();
  }
}

void Parser::read_comdat_line() {
  expect(in_.accept_prefix('$') && !in_.at_digit(), "an unusual line");
  expect(std::exchange(comdats_[name()], 0) == NameTable::absent, "a comdat is defined twice");
  in_.require("= comdat");
  expect(in_.accept("any") || in_.accept("nodeduplicate"), "an unusual comdat");
  in_.end_line();
}

void Parser::read_target_line() {
  const bool is_triple = in_.accept("target triple");
  const bool is_layout = !is_triple && in_.accept("target datalayout");
  expect(!is_past_target_ && (is_triple || is_layout || in_.accept("source_filename")), "an unusual line");
  in_.require('=');
  const std::string_view value = string();
  if (is_triple) module_.triple = value;
  if (is_layout) source::check_data_layout(value);
  in_.end_line();
}

void Parser::declare(const char* line, Global::Kind kind) {
  while (!in_.accept_prefix('@')) {
    expect(in_.peek() != '\n', "a function has no name");
    in_.move_to(in_.position() + 1);
  }
  const bool is_numbered = in_.at_digit();
  if (const char* const start = in_.position(); is_numbered) {
    const uint64_t number = in_.small_number();
    expect(std::exchange(next_global_number_, number + 1) <= number, "numbers must rise");
    in_.move_to(start);
  }
  const std::string_view key = name();
  expect(std::exchange(globals_[key], static_cast<uint32_t>(module_.globals.size())) == NameTable::absent,
         "a global is defined twice");
  Global& global = module_.globals.emplace_back(Global{.kind = kind, .name = is_numbered ? std::string_view() : key});
  GlobalLine& rest = global_lines_.emplace_back(GlobalLine{line});
  if (kind == Global::Kind::variable) {
    in_.require('=');
    rest.linkage = read_linkage(global);
    if (!in_.accept("unnamed_addr")) in_.accept("local_unnamed_addr");
    global.address_space = address_space(0);
    rest.start = in_.position();
  }
}

std::optional<LinkageCode> Parser::read_linkage(Global& global) {
  using enum LinkageCode;
  // clang-format off
  static constexpr std::array<std::pair<std::string_view, LinkageCode>, 10> words{{
      {"internal", internal}, {"private", private_symbol}, {"external", external}, {"linkonce_odr", linkonce_odr},
      {"weak", weak}, {"weak_odr", weak_odr}, {"linkonce", linkonce}, {"appending", appending},
      {"extern_weak", extern_weak}, {"available_externally", available_externally}}};
  // clang-format on
  const auto* const found = std::ranges::find(words, in_.peek_word(), [](const auto& word) { return word.first; });
  if (found != words.end()) in_.word();
  in_.accept("dso_local");
  if (in_.accept("hidden")) {
    global.visibility = Visibility::hidden;
  } else if (in_.accept("protected")) {
    global.visibility = Visibility::protected_symbol;
  }
  return found != words.end() ? std::optional(found->second) : std::nullopt;
}

bool Parser::accept_comdat(const Global& global) {
  if (!in_.accept("comdat")) return false;
  const bool is_named = in_.accept("($");
  const std::string_view key = is_named ? name() : global.name;
  if (is_named) in_.require(')');
  expect(!key.empty() && comdats_[key] != NameTable::absent, "a comdat is not defined");
  return true;
}

void Parser::read_global_attachment(Global& global) {
  expect(in_.accept_prefix('!'), "a token is missing");
  const std::string_view key = in_.word();
  expect(source::annotation_rule(key) == source::Annotation::Rule::none, "a global has unusual metadata");
  global.metadata.emplace_back(key, read_attached_node());
}

void Parser::read_variable(Global& variable, std::optional<LinkageCode> linkage) {
  const bool is_set_outside = in_.accept("externally_initialized");
  variable.read_only = in_.accept("constant");
  if (!variable.read_only) in_.require("global");
  variable.read_only = variable.read_only && !is_set_outside;
  variable.type = type();
  const bool is_definition = linkage != LinkageCode::external && linkage != LinkageCode::extern_weak;
  if (is_definition) variable.initializer = constant(variable.type);
  bool is_in_comdat = false;
  while (in_.accept(',')) {
    if (in_.accept("align")) {
      variable.alignment = source::checked_alignment(in_.number());
    } else if (in_.accept("section")) {
      variable.section = string();
    } else if (accept_comdat(variable)) {
      is_in_comdat = true;
    } else {
      read_global_attachment(variable);
    }
  }
  in_.end_line();
  source::set_linkage(variable, linkage.value_or(LinkageCode::external), is_definition, is_in_comdat);
}

void Parser::read_function(uint32_t index) {
  using Place = source::SignatureChecker::Place;
  // Calls may add declarations, so the function is held apart while it is read.
  Global function = std::move(module_.globals[index]);
  const bool has_body = in_.word() == "define";
  if (!has_body && in_.accept("!dbg")) read_attached_node();
  const LinkageCode linkage = read_linkage(function).value_or(LinkageCode::external);
  const bool is_fast = in_.accept("fastcc");
  if (!is_fast && !in_.accept("spir_func")) {
    if (in_.accept("amdgpu_kernel") || in_.accept("spir_kernel")) {
      function.convention = FunctionKind::kernel;
    } else {
      for (const source::ShaderConvention& shader : source::shader_conventions) {
        if (function.convention == FunctionKind::callable && in_.accept(shader.name))
          source::set_convention(function, shader.number);
      }
    }
  }
  source::SignatureChecker signature(types_, is_intrinsic(function) ? Place::intrinsic : Place::function);
  const Attributes result_attributes = read_value_attributes();
  function.result_attributes = keep(result_attributes);
  const TypeId result = type();
  signature.result(result_attributes, result);
  expect(in_.accept_prefix('@'), "a function has no name");
  name();
  const bool is_variadic = read_parameters(function, signature, global_lines_[index].body_lines);
  expect(!is_variadic || !is_fast, "a convention has no variable arguments");
  function.type = types_.function(result, argument_types_, is_variadic);
  if (!in_.accept("unnamed_addr")) in_.accept("local_unnamed_addr");
  function.attributes = read_function_attributes();
  signature.finish(module_.attributes[function.attributes], result, function.convention);
  source::set_linkage(function, linkage, has_body, accept_comdat(function));
  if (in_.accept("align")) source::checked_alignment(in_.number());
  if (has_body) {
    while (in_.peek() == '!') read_global_attachment(function);
    in_.require('{');
    in_.end_line();
    read_body(function);
  }
  in_.end_line();
  module_.globals[index] = std::move(function);
}

bool Parser::read_parameters(Global& function, source::SignatureChecker& signature, uint32_t body_lines) {
  in_.require('(');
  const auto most_parameters =
      static_cast<uint32_t>(std::count(in_.position(), std::find(in_.position(), text_.end(), '\n'), ',') + 1);
  if (body_lines != 0) function.nodes.reserve(body_lines + most_parameters);
  number_limit_ = body_lines + most_parameters + 1;
  locals_.assign(number_limit_, source::no_ref);
  local_names_.clear();
  next_number_ = 0;
  argument_types_.clear();
  bool is_variadic = false;
  for (bool more = in_.peek() != ')'; more && !(is_variadic = in_.accept("...")); more = in_.accept(',')) {
    const auto position = static_cast<Ref>(argument_types_.size());
    argument_types_.push_back(type());
    const Attributes attributes = read_value_attributes();
    signature.parameter(attributes, argument_types_.back(), position);
    source::Parameter parameter{keep(attributes)};
    const bool is_named = in_.accept_prefix('%');
    if (is_named && !in_.at_digit()) {
      const char* const start = in_.position();
      parameter.name = name();
      in_.move_to(start);
    }
    define_local(new_local(is_named), position);
    if (body_lines != 0 || !is_intrinsic(function)) function.parameters.push_back(parameter);
    if (body_lines == 0) continue;
    function.nodes.push_back({.opcode = source::Opcode::argument, .type = argument_types_.back()});
  }
  in_.require(')');
  return is_variadic;
}

}  // namespace text

source::Module read_text(const Request& request) {
  source::Module module;
  const bool is_terminated = request.bytes.ends_with('\n');
  text::Parser(module, is_terminated ? request.bytes : module.own(std::string(request.bytes) + '\n'), request).run();
  return module;
}

}  // namespace comber::import

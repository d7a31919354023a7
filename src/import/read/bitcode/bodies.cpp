// Which function bodies are read.
#include <algorithm>

#include "import/plan/module_plan.h"
#include "import/read/bitcode/parser.h"

namespace comber::import::bitcode {

using source::Global;
using source::Opcode;

void Parser::want_body(Ref ref) {
  if (!source::is_constant(ref) || module_.constant(ref).opcode != Opcode::global) return;
  const uint32_t global = module_.constant(ref).aux;
  if (unread_[global].position != 0) wanted_.emplace_back(global, std::exchange(unread_[global], {}));
}

/// Any function that a compound constant names counts as reached.
void Parser::read_wanted_bodies() {
  for (;;) {
    for (; scanned_constants_ < module_.constants.size(); ++scanned_constants_) {
      for (const Ref operand : module_.operands(module_.constants[scanned_constants_])) want_body(operand);
    }
    if (wanted_.empty()) return;
    const auto [global, bookmark] = wanted_.back();
    wanted_.pop_back();
    in_.go_to(bookmark);
    Global& function = module_.globals[global];
    function.block_starts.clear();
    read_function(function);
    for (const Node& node : function.nodes) {
      for (const Ref operand : module_.operands(node)) want_body(operand);
    }
  }
}

void Parser::read_reached_bodies() {
  const auto is_local = [](const Global& function) {
    return function.linkage == source::Linkage::internal || function.linkage == source::Linkage::link_once;
  };
  const auto read_roots = [&](auto is_root) {
    for (const uint32_t global : bodies_) {
      if (is_root(module_.globals[global])) want_body(values_[global]);
    }
    std::ranges::reverse(wanted_);
    read_wanted_bodies();
  };
  for (const Global& global : module_.globals) {
    if (global.initializer != source::no_ref) want_body(global.initializer);
  }
  read_roots([&](const Global& function) {
    return function.convention != FunctionKind::callable ||
           (!is_local(function) && function.visibility == Visibility::normal);
  });
  if (!hides_functions(module_, request_)) read_roots([&](const Global& function) { return !is_local(function); });
  for (const uint32_t global : bodies_) {
    if (unread_[global].position == 0) continue;
    Global& function = module_.globals[global];
    function.block_starts.clear();
    begin_function(function);
    function.nodes.push_back({.opcode = Opcode::unreachable});
    function.block_starts.push_back(static_cast<uint32_t>(function.nodes.size()));
  }
}

}  // namespace comber::import::bitcode

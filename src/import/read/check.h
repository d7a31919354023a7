#pragma once

#include <span>

#include "import/source.h"
#include "support/thread_pool.h"

// The rules of LLVM's parser and verifier, for modules from our own readers. A broken rule throws Error. So does
// anything for which the rules are not here, valid or not, and LLVM's reader then decides.
namespace comber::import::source {

[[noreturn]] void give_up(const char* cause);
inline void expect(bool condition, const char* otherwise) {
  if (!condition) [[unlikely]]
    give_up(otherwise);
}

/// No struct or array that our readers make has a member without a size.
inline bool is_sized(const TypeInfo& type) {
  return type.kind != TypeKind::sizeless && type.kind != TypeKind::function;
}
inline TypeId checked_member(const TypeTable& types, TypeId type) {
  expect(is_sized(types[type]), "a member has no size");
  return type;
}
inline bool is_intrinsic(const Global& global) {
  return global.kind == Global::Kind::function && global.name.starts_with("llvm.");
}

// check_types.cpp

/// Whether a `phi`, `select` or `call` of this type can have fast-math flags.
bool takes_fast_math(const TypeTable& types, TypeId type);
/// The one ordering that serves a compare-exchange.
Ordering checked_orderings(Ordering success, Ordering failure);

/// Checks a node against its operands' types, and gives its result's type. Where operands do not imply that type,
/// `node` holds it already. `locals` are the function's nodes so far.
TypeId checked_type(Module& module, std::span<const Node> locals, const Node& node);

/// Stands in for a value that is defined later in its function; `key` is the reader's own.
Ref add_forward_reference(Module& module, TypeId type, uint32_t key);
/// Replaces the stand-ins among a node's operands with `definitions[key]`.
void resolve_forward_references(Module& module, const Global& function, const Node& node,
                                std::span<const Ref> definitions);

// check_globals.cpp

/// As bitcode numbers them.
// clang-format off
enum class LinkageCode : uint8_t {
  external = 0, appending = 2, internal = 3, extern_weak = 7, private_symbol = 9, available_externally = 12,
  weak = 16, weak_odr = 17, linkonce = 18, linkonce_odr = 19,
};
// clang-format on
/// The global has its visibility already.
void set_linkage(Global& global, LinkageCode code, bool is_definition, bool is_in_comdat);
uint64_t checked_alignment(uint64_t bytes);
void check_data_layout(std::string_view layout);
void check_string_attribute(std::string_view key, std::string_view value);
/// Whether a function that is no intrinsic may have this type.
bool is_ordinary_signature(const TypeTable& types, TypeId function);
void check_globals(const Module& module);

// check_metadata.cpp

/// From the name of an attachment.
Annotation::Rule annotation_rule(std::string_view kind);
/// Leaves an attachment of a finished instruction for `check_metadata`.
void annotate(Module& module, const Node& node, Annotation::Rule rule, MetadataId id);
bool is_scope_list(const Module& module, MetadataId id);
void check_metadata(const Module& module);

// check_module.cpp

/// What is left to check at each call of an intrinsic.
struct IntrinsicRules {
  enum class Argument : uint8_t { any, slot, scope };
  uint32_t constant_arguments = 0;  ///< One bit each.
  Argument first_argument = Argument::any;
};

/// Checks constants, globals, metadata, and each function's graph, phis, dominance and calls.
/// `intrinsics` is what `check_intrinsics_with_llvm` gave.
void check_module(const Module& module, std::span<const IntrinsicRules> intrinsics, ThreadPool& pool);

}  // namespace comber::import::source

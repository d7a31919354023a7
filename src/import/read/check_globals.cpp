// LLVM's rules for variables, and for the outsides of functions.
#include <llvm/IR/DataLayout.h>
#include <llvm/Support/Error.h>

#include <algorithm>
#include <bit>

#include "import/read/check.h"
#include "import/string_attributes.h"

namespace comber::import::source {
namespace {

/// `llvm.used` lists named globals, and `llvm.global_ctors` has rows of a priority and two pointers.
void check_reserved_variable(const Module& module, const Global& variable) {
  const TypeTable& types = module.types;
  const bool lists_hooks = variable.name == "llvm.global_ctors" || variable.name == "llvm.global_dtors";
  if (!lists_hooks && variable.name != "llvm.used" && variable.name != "llvm.compiler.used") return;
  expect(variable.linkage == Linkage::appending, "a reserved variable does not append");
  const TypeId element = types[variable.type].element;
  if (lists_hooks) {
    expect(types[element].kind == TypeKind::structure && types[element].count == 3, "a list of hooks is malformed");
    const std::span<const Member> row = types.members(element);
    const TypeInfo& function = types[row[1].type];
    return expect(row[0].type == i32_type && function.kind == TypeKind::pointer && function.address_space == 0 &&
                      types[row[2].type].kind == TypeKind::pointer,
                  "a list of hooks is malformed");
  }
  const Node& list = module.constant(variable.initializer);
  expect(list.opcode == Opcode::aggregate && list.operand_count != 0, "a list of used globals is malformed");
  for (const Ref ref : module.operands(list)) {
    const Node& member = module.constant(ref);
    const Node& used = member.opcode == Opcode::addrspacecast ? module.constant(module.operands(member)[0]) : member;
    expect(used.opcode == Opcode::global && !module.globals[used.aux].name.empty(), "a used global has no name");
  }
}

void check_variable(const Module& module, const Global& variable) {
  const TypeInfo& type = module.types[variable.type];
  expect(is_sized(type) || (variable.type == opaque_type && !variable.is_defined()), "a variable has no size");
  expect(variable.linkage != Linkage::appending || type.kind == TypeKind::array, "only an array can append");
  expect(!variable.is_defined() || module.constant(variable.initializer).type == variable.type,
         "an initialiser has the wrong type");
  check_reserved_variable(module, variable);
}

void check_function(const Module& module, const Global& function) {
  const TypeInfo& type = module.types[function.type];
  expect(type.kind == TypeKind::function && function.linkage != Linkage::appending, "a function has the wrong type");
  expect(is_intrinsic(function) ? !function.is_defined() : is_ordinary_signature(module.types, function.type),
         "only an intrinsic takes metadata, and it has no body");
  expect(function.convention == FunctionKind::callable || (function.is_defined() && !type.packed),
         "an unusual entry point");
  expect(function.convention != FunctionKind::kernel || type.element == void_type, "a kernel returns a value");
}

}  // namespace

uint64_t checked_alignment(uint64_t bytes) {
  expect(std::has_single_bit(bytes) && bytes <= uint64_t{1} << 32, "an unusual alignment");
  return bytes;
}

void check_data_layout(std::string_view layout) {
  expect(!llvm::errorToBool(llvm::DataLayout::parse(layout).takeError()), "the data layout is malformed");
}

bool is_ordinary_signature(const TypeTable& types, TypeId function) {
  const TypeId result = types[function].element;
  return (result == void_type || is_sized(types[result])) &&
         std::ranges::all_of(types.members(function),
                             [&](const Member& member) { return is_sized(types[member.type]); });
}

void set_linkage(Global& global, LinkageCode code, bool is_definition, bool is_in_comdat) {
  using enum LinkageCode;
  const bool is_local = code == internal || code == private_symbol;
  expect(code == external || is_definition == (code != extern_weak), "a linkage does not suit its global");
  expect(!is_local || global.visibility == Visibility::normal, "a local global has a visibility");
  expect(!is_in_comdat || (is_definition && code != available_externally), "a declaration is in a comdat");
  // clang-format off
  switch (code) {
    case external: global.linkage = Linkage::external; return;
    case appending: global.linkage = Linkage::appending; return;
    case internal: case private_symbol: case available_externally: global.linkage = Linkage::internal; return;
    case extern_weak: case weak: case weak_odr: global.linkage = Linkage::weak; return;
    case linkonce: case linkonce_odr: global.linkage = Linkage::link_once; return;
  }
  // clang-format on
  give_up("an unusual linkage");
}

void check_string_attribute(std::string_view key, std::string_view value) {
  // LLVM upgrades this one, and has rules for many that we do not know.
  expect(key != "amdgpu-unsafe-fp-atomics" && standing_of(key, value) == Standing::accepted, "an unusual attribute");
}

void check_globals(const Module& module) {
  for (const Global& global : module.globals)
    (global.kind == Global::Kind::function ? check_function : check_variable)(module, global);
}

}  // namespace comber::import::source

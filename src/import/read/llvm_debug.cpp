#include "import/read/llvm_debug.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace comber::import {
namespace {

using llvm::dyn_cast;
using source::DebugNode;
using source::Metadata;
using Kind = Metadata::Kind;
using Refer = llvm::function_ref<source::MetadataId(const llvm::Metadata*)>;

void describe_type(const llvm::DIType& type, Refer refer, DebugNode& to) {
  to.line = type.getLine();
  to.flags = type.getFlags();
  to.size = type.getSizeInBits();
  to.offset = type.getOffsetInBits();
  if (const auto* basic = dyn_cast<llvm::DIBasicType>(&type)) to.code = basic->getEncoding();
  if (const auto* function = dyn_cast<llvm::DISubroutineType>(&type)) to.elements = refer(function->getRawTypeArray());
  if (const auto* derived = dyn_cast<llvm::DIDerivedType>(&type)) {
    to.type = refer(derived->getRawBaseType());
    to.code = derived->getDWARFAddressSpace().value_or(~0U) + 1;
  }
  if (const auto* composite = dyn_cast<llvm::DICompositeType>(&type)) {
    to.type = refer(composite->getRawBaseType());
    to.elements = refer(composite->getRawElements());
  }
}

void describe_scope(const llvm::DIScope& scope, Refer refer, DebugNode& to) {
  to.name = scope.getName();
  to.scope = refer(scope.getScope());
  to.file = refer(scope.getFile());
  if (const auto* type = dyn_cast<llvm::DIType>(&scope)) describe_type(*type, refer, to);
  if (llvm::isa<llvm::DILexicalBlockFile>(scope)) to.tag = DebugNode::block_file;
  if (const auto* function = dyn_cast<llvm::DISubprogram>(&scope)) {
    to.line = function->getLine();
    to.flags = function->getFlags();
    to.linkage_name = function->getLinkageName();
    to.type = refer(function->getRawType());
    to.elements = refer(function->getRawRetainedNodes());
  }
  if (const auto* unit = dyn_cast<llvm::DICompileUnit>(&scope)) {
    to.flags = unit->getEmissionKind();
    to.code = unit->getSourceLanguage().getName();
  }
}

void describe_variable(const llvm::DIVariable& variable, Refer refer, DebugNode& to) {
  to.name = variable.getName();
  to.line = variable.getLine();
  to.scope = refer(variable.getRawScope());
  to.file = refer(variable.getRawFile());
  to.type = refer(variable.getRawType());
  if (const auto* global = dyn_cast<llvm::DIGlobalVariable>(&variable)) to.linkage_name = global->getLinkageName();
  if (const auto* local = dyn_cast<llvm::DILocalVariable>(&variable)) {
    to.code = local->getArg();
    to.flags = local->getFlags();
  }
}

}  // namespace

Metadata describe_debug_node(source::Module& module, const llvm::MDNode& node, Refer refer) {
  if (const auto* place = dyn_cast<llvm::DILocation>(&node))
    return {Kind::location, refer(place->getScope()), place->getLine(), place->getColumn(),
            refer(place->getInlinedAt())};
  if (const auto* expression = dyn_cast<llvm::DIExpression>(&node))
    return module.expression({expression->elements_begin(), expression->elements_end()});
  if (const auto* file = dyn_cast<llvm::DIFile>(&node)) {
    const uint32_t name = module.add_string(module.own(file->getFilename().str()));
    module.add_string(module.own(file->getDirectory().str()));
    return {Kind::file, name};
  }
  if (const auto* pair = dyn_cast<llvm::DIGlobalVariableExpression>(&node))
    return module.debug({.tag = DebugNode::variable_expression, .scope = refer(pair->getRawVariable())});
  const auto* tagged = dyn_cast<llvm::DINode>(&node);
  if (tagged == nullptr) return {Kind::other};
  DebugNode to{.tag = static_cast<uint16_t>(tagged->getTag())};
  if (const auto* scope = dyn_cast<llvm::DIScope>(&node)) {
    describe_scope(*scope, refer, to);
  } else if (const auto* variable = dyn_cast<llvm::DIVariable>(&node)) {
    describe_variable(*variable, refer, to);
  } else if (const auto* range = dyn_cast<llvm::DISubrange>(&node)) {
    const auto* count = llvm::dyn_cast_if_present<llvm::ConstantInt*>(range->getCount());
    if (count != nullptr) to.size = count->getValue().sextOrTrunc(64).getZExtValue();
  } else if (const auto* item = dyn_cast<llvm::DIEnumerator>(&node)) {
    to.name = item->getName();
    to.code = item->isUnsigned() ? 1 : 0;
    to.offset =
        (item->isUnsigned() ? item->getValue().zextOrTrunc(64) : item->getValue().sextOrTrunc(64)).getZExtValue();
  } else {
    return {Kind::other};
  }
  for (std::string_view* text : {&to.name, &to.linkage_name}) {
    if (!text->empty()) *text = module.own(std::string(*text));
  }
  return module.debug(to);
}

}  // namespace comber::import

// Asks LLVM whether declarations of intrinsics are right, since only its tables know.
#include <llvm/IR/Attributes.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/LLVMContext.h>

#include "import/read/check.h"
#include "import/read/readers.h"

namespace comber::import {
namespace {

llvm::Type* llvm_type(const TypeTable& types, TypeId id, llvm::LLVMContext& context) {
  const TypeInfo& type = types[id];
  llvm::SmallVector<llvm::Type*, 16> members;
  if (type.kind >= TypeKind::structure) {
    for (const Member& member : types.members(id)) {
      source::expect(member.type != void_type && types[member.type].kind != TypeKind::function, "an unusual type");
      members.push_back(llvm_type(types, member.type, context));
    }
  }
  switch (type.kind) {
    case TypeKind::integer: return llvm::IntegerType::get(context, type.width);
    case TypeKind::ieee_float:
      return (type.width == 16   ? llvm::Type::getHalfTy
              : type.width == 32 ? llvm::Type::getFloatTy
                                 : llvm::Type::getDoubleTy)(context);
    case TypeKind::bfloat: return llvm::Type::getBFloatTy(context);
    case TypeKind::pointer: return llvm::PointerType::get(context, type.address_space);
    case TypeKind::vector: return llvm::FixedVectorType::get(llvm_type(types, type.element, context), type.lanes());
    case TypeKind::structure: return llvm::StructType::get(context, members, type.packed);
    case TypeKind::function:
      return llvm::FunctionType::get(llvm_type(types, type.element, context), members, type.packed);
    default:
      source::expect(id == void_type || id == metadata_type, "an unusual type");
      return id == void_type ? llvm::Type::getVoidTy(context) : llvm::Type::getMetadataTy(context);
  }
}

}  // namespace

std::vector<uint32_t> check_intrinsics_with_llvm(const source::Module& module, const Request& request) {
  std::vector<uint32_t> constant_arguments(module.globals.size());
  std::unique_ptr<llvm::LLVMContext> context;
  for (size_t i = 0; i < module.globals.size(); ++i) {
    const source::Global& global = module.globals[i];
    if (global.kind != source::Global::Kind::function || !global.name.starts_with("llvm.")) continue;
    const TypeInfo& own = module.types[global.type];
    if (global.name.starts_with("llvm.lifetime.") && own.element == void_type) continue;  // Any version's is dropped.
    if (!context) context = std::make_unique<llvm::LLVMContext>();
    const llvm::Intrinsic::ID id = llvm::Intrinsic::lookupIntrinsicID(global.name);
    auto* type = llvm::cast<llvm::FunctionType>(llvm_type(module.types, global.type, *context));
    llvm::SmallVector<llvm::Type*> overloads;
    source::expect(id != llvm::Intrinsic::not_intrinsic && own.count <= 32 &&
                       llvm::Intrinsic::getIntrinsicSignature(id, type, overloads),
                   "an intrinsic is unknown, or has an older type");
    if (own.count == 0 || !global.name.starts_with("llvm.amdgcn.")) continue;  // Lowering checks the others.
    const llvm::AttributeList attributes = llvm::Intrinsic::getAttributes(*context, id, type);
    for (unsigned argument = 0; argument < own.count; ++argument) {
      if (attributes.hasParamAttr(argument, llvm::Attribute::ImmArg)) constant_arguments[i] |= 1U << argument;
    }
  }
  if (request.exits_soon) std::ignore = context.release();
  return constant_arguments;
}

}  // namespace comber::import

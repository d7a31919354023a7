// Asks LLVM whether declarations and calls of intrinsics are right, since only its tables and its verifier know.
#include <llvm/IR/Attributes.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include <algorithm>
#include <set>

#include "import/read/check.h"
#include "import/read/llvm23.h"
#include "import/read/readers.h"

namespace comber::import {
namespace {

using source::expect;
using source::IntrinsicRules;
using source::Node;
using source::Opcode;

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

/// Whether LLVM asks nothing of a call but its types and its constant arguments.
bool is_plain(llvm::Intrinsic::ID id, llvm::StringRef name) {
  if (name.starts_with("llvm.amdgcn.")) {
    constexpr std::array marks{"f8f6f4", "chain", "init.exec", "whole.wave", "prefetch", "cooperative", "load.to.lds"};
    return std::ranges::none_of(marks, [&](const char* mark) { return name.contains(mark); });
  }
  namespace ids = llvm::Intrinsic;
  // clang-format off
  static constexpr std::array<ids::ID, 57> usual{
      ids::assume, ids::expect, ids::trap, ids::debugtrap, ids::is_constant, ids::memcpy, ids::memmove, ids::memset, ids::smin, ids::smax,
      ids::umin, ids::umax, ids::abs, ids::ctpop, ids::ctlz, ids::cttz, ids::bitreverse, ids::fshl, ids::fshr, ids::uadd_sat, ids::usub_sat,
      ids::sadd_sat, ids::ssub_sat, ids::uadd_with_overflow, ids::usub_with_overflow, ids::umul_with_overflow,
      ids::sadd_with_overflow, ids::ssub_with_overflow, ids::smul_with_overflow, ids::fabs, ids::copysign, ids::fma, ids::fmuladd,
      ids::sqrt, ids::minnum, ids::maxnum, ids::minimum, ids::maximum, ids::canonicalize, ids::floor, ids::ceil, ids::trunc, ids::rint,
      ids::nearbyint, ids::round, ids::roundeven, ids::ldexp, ids::frexp, ids::exp, ids::exp2, ids::exp10, ids::log, ids::log2, ids::log10,
      ids::sin, ids::cos, ids::pow};
  // clang-format on
  return std::ranges::find(usual, id) != usual.end();
}

/// A function that makes each different call of the other intrinsics once, for LLVM's verifier to judge.
class CallSampler {
 public:
  CallSampler(const source::Module& module, llvm::LLVMContext& context)
      : from_(module), context_(context), to_("", context), callees_(module.globals.size()) {
    to_.setDataLayout(data_layout);
    llvm::FunctionType* const type = llvm::FunctionType::get(llvm::Type::getVoidTy(context), false);
    block_ =
        llvm::BasicBlock::Create(context, "", llvm::Function::Create(type, llvm::Function::ExternalLinkage, "", to_));
  }

  void declare(size_t global, llvm::Intrinsic::ID id, llvm::ArrayRef<llvm::Type*> overloads) {
    callees_[global] = llvm::Intrinsic::getOrInsertDeclaration(&to_, id, overloads);
  }

  void verify() {
    for (const source::Global& function : from_.globals) {
      for (const Node& node : function.nodes) {
        if (node.opcode == Opcode::call) sample(node);
      }
    }
    llvm::ReturnInst::Create(context_, block_);
    expect(!llvm::verifyFunction(*block_->getParent()), "an intrinsic is called wrongly");
  }

 private:
  void sample(const Node& call) {
    const std::span<const source::Ref> operands = from_.operands(call);
    if (!source::is_constant(operands.back()) || from_.constant(operands.back()).opcode != Opcode::global) return;
    const uint32_t global = from_.constant(operands.back()).aux;
    llvm::Function* const callee = callees_[global];
    if (callee == nullptr) return;
    expect(call.aux == from_.globals[global].type && !callee->isVarArg(), "an intrinsic is called wrongly");
    std::vector<llvm::Value*> values;
    for (const llvm::Argument& parameter : callee->args())
      values.push_back(argument(operands[parameter.getArgNo()], parameter.getType()));
    values.push_back(callee);
    if (sampled_.insert(values).second) llvm::CallInst::Create(callee, llvm::ArrayRef(values).drop_back(), "", block_);
  }

  /// Integers and metadata are copied; one value that is no constant stands for all others of its type.
  llvm::Value* argument(source::Ref ref, llvm::Type* type) {
    const Node* const constant = source::is_constant(ref) ? &from_.constant(ref) : nullptr;
    if (constant != nullptr && constant->opcode == Opcode::metadata)
      return llvm::MetadataAsValue::get(context_, metadata(constant->aux));
    if (constant != nullptr && constant->opcode == Opcode::scalar && type->isIntegerTy())
      return llvm::ConstantInt::get(type, constant->bits());
    expect(!type->isMetadataTy(), "an intrinsic has unusual metadata");
    llvm::Value*& variable = variables_[type];
    if (variable == nullptr) variable = new llvm::FreezeInst(llvm::PoisonValue::get(type), "", block_);
    return variable;
  }

  /// A string, or a tuple of one.
  llvm::Metadata* metadata(source::MetadataId id) {
    const bool is_wrapped = from_.members(id).size() == 1;
    const source::MetadataId inner = is_wrapped ? from_.members(id)[0] : id;
    expect(inner < from_.metadata.size() && from_.metadata[inner].kind == source::Metadata::Kind::string,
           "an intrinsic has unusual metadata");
    llvm::Metadata* const text = llvm::MDString::get(context_, from_.text(inner));
    return is_wrapped ? llvm::MDTuple::get(context_, text) : text;
  }

  const source::Module& from_;
  llvm::LLVMContext& context_;
  llvm::Module to_;
  llvm::BasicBlock* block_ = nullptr;
  std::vector<llvm::Function*> callees_;  ///< By global.
  llvm::DenseMap<llvm::Type*, llvm::Value*> variables_;
  std::set<std::vector<llvm::Value*>> sampled_;
};

/// Before LLVM 22 a marker had a size, and could name any pointer.
bool is_older_lifetime_marker(const TypeTable& types, const source::Global& global) {
  const std::span<const Member> parameters = types.members(global.type);
  return (global.name.starts_with("llvm.lifetime.start.p") || global.name.starts_with("llvm.lifetime.end.p")) &&
         types[global.type].element == void_type && parameters.size() == 2 && parameters[0].type == i64_type &&
         types[parameters[1].type].kind == TypeKind::pointer;
}

/// False if a constant argument is also held to a range.
bool find_constant_arguments(llvm::Intrinsic::ID id, llvm::FunctionType* type, IntrinsicRules& rules) {
  if (std::ranges::none_of(type->params(), [](const llvm::Type* parameter) { return parameter->isIntegerTy(); }))
    return true;
  const llvm::AttributeList attributes = llvm::Intrinsic::getAttributes(type->getContext(), id, type);
  bool is_free = true;
  for (unsigned argument = 0; argument < type->getNumParams(); ++argument) {
    if (!attributes.hasParamAttr(argument, llvm::Attribute::ImmArg)) continue;
    rules.constant_arguments |= 1U << argument;
    is_free = is_free && !attributes.hasParamAttr(argument, llvm::Attribute::Range);
  }
  return is_free;
}

bool is_new_in_llvm_23(std::string_view name) {
  constexpr std::array<std::string_view, 17> newer{"amdgcn.av.",
                                                   "amdgcn.s.alloc.vgpr",
                                                   "amdgcn.s.prefetch.inst",
                                                   "amdgcn.s.wait.event",
                                                   "amdgcn.wmma.f64.16x16x4",
                                                   "cond.loop",
                                                   "looptrap",
                                                   "convert.from.arbitrary.fp",
                                                   "convert.to.arbitrary.fp",
                                                   "masked.sdiv",
                                                   "masked.udiv",
                                                   "masked.srem",
                                                   "masked.urem",
                                                   "write_volatile_register",
                                                   "pdep",
                                                   "pext",
                                                   "structured."};
  return std::ranges::any_of(newer, [&](std::string_view start) { return name.substr(5).starts_with(start); });
}

}  // namespace

bool is_intrinsic_of_llvm(std::string_view name) {
  return llvm::Intrinsic::lookupIntrinsicID(name) != llvm::Intrinsic::not_intrinsic || is_new_in_llvm_23(name);
}

std::string_view without_overload_suffix(std::string_view name) {
  const llvm::Intrinsic::ID id = llvm::Intrinsic::lookupIntrinsicID(name);
  if (id == llvm::Intrinsic::not_intrinsic || is_new_in_llvm_23(name)) return name;
  return llvm::Intrinsic::getBaseName(id);
}

std::vector<IntrinsicRules> check_intrinsics_with_llvm(const source::Module& module, const Request& request) {
  namespace ids = llvm::Intrinsic;
  std::vector<IntrinsicRules> rules(module.globals.size());
  std::unique_ptr<llvm::LLVMContext> context;
  std::optional<CallSampler> sampler;
  for (size_t i = 0; i < module.globals.size(); ++i) {
    const source::Global& global = module.globals[i];
    if (!source::is_intrinsic(global) || is_older_lifetime_marker(module.types, global)) continue;
    if (!context) context = std::make_unique<llvm::LLVMContext>();
    const ids::ID id = ids::lookupIntrinsicID(source::older_twin(global.name));
    auto* type = llvm::cast<llvm::FunctionType>(llvm_type(module.types, global.type, *context));
    llvm::SmallVector<llvm::Type*> overloads;
    expect(id != ids::not_intrinsic && type->getNumParams() <= 32 && ids::getIntrinsicSignature(id, type, overloads),
           "an intrinsic is unknown, or has an older type");
    const bool is_free = find_constant_arguments(id, type, rules[i]);
    if (id == ids::lifetime_start || id == ids::lifetime_end) {
      rules[i].first_argument = IntrinsicRules::Argument::slot;
    } else if (id == ids::experimental_noalias_scope_decl) {
      rules[i].first_argument = IntrinsicRules::Argument::scope;
    } else if (!is_free || !is_plain(id, global.name)) {
      if (!sampler) sampler.emplace(module, *context);
      sampler->declare(i, id, overloads);
    }
  }
  if (sampler) sampler->verify();
  if (request.exits_soon) std::ignore = context.release();
  return rules;
}

}  // namespace comber::import

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/raw_ostream.h>

#include "import/read/llvm_debug.h"
#include "import/read/readers.h"

namespace comber::import {
namespace {

using llvm::cast;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;
using source::Attachment;
using source::Metadata;
using source::MetadataId;
using source::Node;
using source::Opcode;
using source::Ref;

Opcode convert_opcode(unsigned opcode) {
  using I = llvm::Instruction;
  // clang-format off
  switch (opcode) {
    case I::Add: return Opcode::add;           case I::Sub: return Opcode::sub;
    case I::Mul: return Opcode::mul;           case I::UDiv: return Opcode::udiv;
    case I::SDiv: return Opcode::sdiv;         case I::URem: return Opcode::urem;
    case I::SRem: return Opcode::srem;         case I::Shl: return Opcode::shl;
    case I::LShr: return Opcode::lshr;         case I::AShr: return Opcode::ashr;
    case I::And: return Opcode::bit_and;       case I::Or: return Opcode::bit_or;
    case I::Xor: return Opcode::bit_xor;       case I::FAdd: return Opcode::fadd;
    case I::FSub: return Opcode::fsub;         case I::FMul: return Opcode::fmul;
    case I::FDiv: return Opcode::fdiv;         case I::FRem: return Opcode::frem;
    case I::FNeg: return Opcode::fneg;         case I::Trunc: return Opcode::trunc;
    case I::ZExt: return Opcode::zext;         case I::SExt: return Opcode::sext;
    case I::FPTrunc: return Opcode::fptrunc;   case I::FPExt: return Opcode::fpext;
    case I::FPToUI: return Opcode::fptoui;     case I::FPToSI: return Opcode::fptosi;
    case I::UIToFP: return Opcode::uitofp;     case I::SIToFP: return Opcode::sitofp;
    case I::PtrToInt: case I::PtrToAddr: return Opcode::ptrtoint;
    case I::IntToPtr: return Opcode::inttoptr; case I::BitCast: return Opcode::bitcast;
    case I::AddrSpaceCast: return Opcode::addrspacecast;
    case I::ICmp: return Opcode::icmp;         case I::FCmp: return Opcode::fcmp;
    case I::Select: return Opcode::select;     case I::Freeze: return Opcode::freeze;
    case I::PHI: return Opcode::phi;           case I::ShuffleVector: return Opcode::shuffle;
    case I::ExtractElement: return Opcode::extract_element;
    case I::InsertElement: return Opcode::insert_element;
    case I::ExtractValue: return Opcode::extract_value;
    case I::InsertValue: return Opcode::insert_value;
    case I::GetElementPtr: return Opcode::gep; case I::Alloca: return Opcode::alloca;
    case I::Load: return Opcode::load;         case I::Store: return Opcode::store;
    case I::AtomicRMW: return Opcode::atomic_rmw;
    case I::AtomicCmpXchg: return Opcode::cmpxchg;
    case I::Fence: return Opcode::fence;       case I::Call: return Opcode::call;
    case I::Br: return Opcode::br;             case I::Switch: return Opcode::switch_on;
    case I::Ret: return Opcode::ret;           case I::Unreachable: return Opcode::unreachable;
    default: fail("the instruction '{}' is not supported on a GPU", I::getOpcodeName(opcode));
  }
  // clang-format on
}

ir::AtomicOp convert_atomic(llvm::AtomicRMWInst::BinOp op) {
  using A = llvm::AtomicRMWInst;
  using ir::AtomicOp;
  // clang-format off
  switch (op) {
    case A::Xchg: return AtomicOp::exchange;      case A::Add: return AtomicOp::add;
    case A::Sub: return AtomicOp::sub;            case A::And: return AtomicOp::bit_and;
    case A::Nand: return AtomicOp::nand;          case A::Or: return AtomicOp::bit_or;
    case A::Xor: return AtomicOp::bit_xor;        case A::Max: return AtomicOp::smax;
    case A::Min: return AtomicOp::smin;           case A::UMax: return AtomicOp::umax;
    case A::UMin: return AtomicOp::umin;          case A::FAdd: return AtomicOp::fadd;
    case A::FSub: return AtomicOp::fsub;          case A::FMax: return AtomicOp::fmax;
    case A::FMin: return AtomicOp::fmin;          case A::FMaximum: return AtomicOp::fmaximum;
    case A::FMinimum: return AtomicOp::fminimum;  case A::UIncWrap: return AtomicOp::inc_wrap;
    case A::UDecWrap: return AtomicOp::dec_wrap;  case A::USubCond: return AtomicOp::usub_cond;
    case A::USubSat: return AtomicOp::usub_sat;
    default: fail("this atomic operation is not supported");
  }
  // clang-format on
}

Ordering convert_ordering(llvm::AtomicOrdering ordering) {
  const auto number = static_cast<unsigned>(ordering);  // LLVM leaves a gap for `consume`.
  return static_cast<Ordering>(number < 3 ? number : number - 1);
}

uint8_t convert_predicate(llvm::CmpInst::Predicate predicate) {
  using P = ir::IntPredicate;
  static constexpr std::array integers{P::eq, P::ne, P::ugt, P::uge, P::ult, P::ule, P::sgt, P::sge, P::slt, P::sle};
  if (llvm::CmpInst::isFPPredicate(predicate)) return predicate;
  return static_cast<uint8_t>(integers[predicate - llvm::CmpInst::ICMP_EQ]);
}

ir::Flag convert_flags(const llvm::User& user) {
  using ir::Flag;
  if (user.getRawSubclassOptionalData() == 0) return Flag::none;
  const auto when = [](bool condition, Flag flag) { return condition ? flag : Flag::none; };
  if (const auto* op = dyn_cast<llvm::OverflowingBinaryOperator>(&user)) {
    return when(op->hasNoUnsignedWrap(), Flag::nuw) | when(op->hasNoSignedWrap(), Flag::nsw);
  }
  if (const auto* op = dyn_cast<llvm::GEPOperator>(&user)) {
    return when(op->hasNoUnsignedWrap(), Flag::nuw) | when(op->hasNoUnsignedSignedWrap(), Flag::nsw) |
           when(op->isInBounds(), Flag::exact);
  }
  if (const auto* op = dyn_cast<llvm::FPMathOperator>(&user)) {
    return when(op->hasNoNaNs(), Flag::no_nans) | when(op->hasNoInfs(), Flag::no_infinities) |
           when(op->hasNoSignedZeros(), Flag::no_signed_zeros) | when(op->hasAllowReciprocal(), Flag::reciprocal) |
           when(op->hasAllowContract(), Flag::contract) | when(op->hasApproxFunc(), Flag::approximate) |
           when(op->hasAllowReassoc(), Flag::reassociate);
  }
  return when(isa<llvm::PossiblyExactOperator>(user), Flag::exact) |
         when(isa<llvm::PossiblyDisjointInst>(user), Flag::nuw | Flag::nsw) |
         when(isa<llvm::PossiblyNonNegInst>(user), Flag::nsw);
}

source::Linkage convert_linkage(const llvm::GlobalValue& value) {
  using source::Linkage;
  if (value.hasLocalLinkage() || value.hasAvailableExternallyLinkage()) return Linkage::internal;
  if (value.hasLinkOnceLinkage()) return Linkage::link_once;
  if (value.hasAppendingLinkage()) return Linkage::appending;
  return value.hasExternalLinkage() ? Linkage::external : Linkage::weak;
}

/// Copies an LLVM module into a source::Module.
class Describer {
 public:
  Describer(const llvm::Module& module, const Request& request) : from_(module), request_(request) {
    for (const std::string_view name : source::attachment_names()) {
      attachment_kinds_.push_back(module.getContext().getMDKindID(name));
    }
    module.getContext().getMDKindNames(kind_names_);
  }

  source::Module run() {
    to_.triple = own(from_.getTargetTriple().str());
    to_.module_assembly = from_.getModuleInlineAsm();
    if (!from_.ifunc_empty()) fail("ifuncs are not supported");
    for (const llvm::GlobalVariable& variable : from_.globals()) declare(variable, source::Global::Kind::variable);
    for (const llvm::GlobalAlias& alias : from_.aliases()) declare(alias, source::Global::Kind::alias);
    for (const llvm::Function& function : from_) declare(function, source::Global::Kind::function);
    auto global = to_.globals.begin();
    for (const llvm::GlobalVariable& variable : from_.globals()) describe(variable, *global++);
    for (const llvm::GlobalAlias& alias : from_.aliases()) (global++)->initializer = constant(*alias.getAliasee());
    for (const llvm::Function& function : from_) {
      try {
        describe(function, *global++);
      } catch (Error& error) {
        error.diagnostic.function = function.getName();
        throw;
      }
    }
    for (const llvm::NamedMDNode& named : from_.named_metadata()) {
      std::vector<MetadataId> members;
      for (const llvm::MDNode* member : named.operands()) members.push_back(metadata(member));
      to_.named_metadata.emplace_back(own(named.getName()), to_.add_metadata(to_.tuple(members)));
    }
    while (!debug_nodes_.empty()) {
      const auto [id, node] = debug_nodes_.pop_back_val();
      const Metadata described =
          describe_debug_node(to_, *node, [&](const llvm::Metadata* named) { return metadata(named); });
      to_.metadata[id] = described;
    }
    return std::move(to_);
  }

 private:
  /// Bounds the recursion over constants, types and metadata.
  class Nesting {
   public:
    explicit Nesting(unsigned& depth) : depth_(depth) {
      if (++depth_ > source::constant_depth_limit) {
        fail("types or constants nest more deeply than the limit of {}", source::constant_depth_limit);
      }
    }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --depth_; }

   private:
    unsigned& depth_;
  };

  std::string_view own(llvm::StringRef text) { return text.empty() ? std::string_view() : to_.own(text.str()); }

  TypeId type(llvm::Type* type) {
    if (type->isIntegerTy()) return to_.types.integer(type->getIntegerBitWidth());
    if (type->isFloatTy()) return float_type;
    if (const auto found = types_.find(type); found != types_.end()) return found->second;
    const TypeId id = new_type(type);
    return types_[type] = id;
  }

  TypeId new_type(llvm::Type* from) {
    const Nesting nesting(depth_);
    std::vector<TypeId> inner;
    for (llvm::Type* member : from->subtypes()) inner.push_back(type(member));
    switch (from->getTypeID()) {
      case llvm::Type::VoidTyID: return void_type;
      case llvm::Type::HalfTyID: return half_type;
      case llvm::Type::BFloatTyID: return bfloat_type;
      case llvm::Type::DoubleTyID: return double_type;
      case llvm::Type::MetadataTyID: return metadata_type;
      case llvm::Type::TokenTyID: return opaque_type;
      case llvm::Type::PointerTyID: return to_.types.pointer(from->getPointerAddressSpace());
      case llvm::Type::FixedVectorTyID:
        return to_.types.vector(inner[0], cast<llvm::FixedVectorType>(from)->getNumElements());
      case llvm::Type::ArrayTyID: return to_.types.array(inner[0], from->getArrayNumElements());
      case llvm::Type::StructTyID:
        if (cast<llvm::StructType>(from)->isOpaque()) return opaque_type;
        return to_.types.structure(inner, cast<llvm::StructType>(from)->isPacked());
      case llvm::Type::FunctionTyID:
        return to_.types.function(inner[0], std::span(inner).subspan(1), from->isFunctionVarArg());
      case llvm::Type::TargetExtTyID:
        if (from->getTargetExtName() == "amdgcn.named.barrier") return to_.types.named_barrier();
        [[fallthrough]];
      default: fail("the type '{}' is not supported on AMD GPUs", printed(*from));
    }
  }

  template <typename Printable>
  static std::string printed(const Printable& thing) {
    std::string text;
    llvm::raw_string_ostream(text) << thing;
    return text;
  }

  void declare(const llvm::GlobalValue& value, source::Global::Kind kind) {
    const auto index = static_cast<uint32_t>(to_.globals.size());
    constants_[&value] = to_.add_constant({.opcode = Opcode::global, .type = type(value.getType()), .aux = index});
    to_.globals.push_back({.kind = kind,
                           .linkage = convert_linkage(value),
                           .visibility = static_cast<Visibility>(value.getVisibility()),
                           .name = own(value.getName()),
                           .type = type(value.getValueType()),
                           .address_space = value.getAddressSpace()});
  }

  /// `#pragma clang section` leaves an attribute for each kind of contents.
  static llvm::StringRef section_of(const llvm::GlobalVariable& variable) {
    if (variable.hasSection() || !variable.hasInitializer()) return variable.getSection();
    const llvm::Constant& contents = *variable.getInitializer();
    const char* kind = contents.isNullValue() || llvm::isa<llvm::UndefValue>(contents) ? "bss-section" : "data-section";
    if (variable.isConstant()) kind = contents.needsRelocation() ? "relro-section" : "rodata-section";
    return variable.getAttribute(kind).getValueAsString();
  }

  void describe(const llvm::GlobalVariable& variable, source::Global& global) {
    if (variable.isThreadLocal()) fail("the variable '{}' is thread-local, which a GPU cannot do", global.name);
    global.read_only = variable.isConstant() && !variable.isExternallyInitialized();
    global.section = own(section_of(variable));
    if (variable.getAlign()) global.alignment = variable.getAlign()->value();
    if (const llvm::MDNode* debug = variable.getMetadata(llvm::LLVMContext::MD_dbg))
      global.metadata.emplace_back("dbg", metadata(debug));
    if (const llvm::MDNode* range = variable.getMetadata(llvm::LLVMContext::MD_absolute_symbol))
      global.metadata.emplace_back("absolute_symbol", metadata(range));
    if (variable.hasInitializer()) global.initializer = constant(*variable.getInitializer());
  }

  void describe(const llvm::Function& function, source::Global& global) {
    const llvm::AttributeList list = function.getAttributes();
    source::set_convention(global, function.getCallingConv());
    global.result_attributes = attributes(list.getRetAttrs());
    global.is_graphics_callee = function.getCallingConv() == llvm::CallingConv::AMDGPU_Gfx;
    if (function.isDeclaration()) {
      for (unsigned i = 0; i < function.arg_size() && !function.isIntrinsic(); ++i)
        global.parameters.push_back({attributes(list.getParamAttrs(i))});
      return;
    }
    if (function.hasPrefixData() || function.hasPrologueData()) fail("prefix and prologue data are not supported");
    global.attributes = attributes(list.getFnAttrs());
    llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>, 8> attached;
    function.getAllMetadata(attached);
    for (const auto& [kind, node] : attached) global.metadata.emplace_back(own(kind_names_[kind]), metadata(node));

    number_values(function, global);
    for (const llvm::Argument& argument : function.args()) {
      global.parameters.push_back({attributes(list.getParamAttrs(argument.getArgNo())), own(argument.getName())});
      global.nodes.push_back({.opcode = Opcode::argument, .type = type(argument.getType())});
    }
    for (const llvm::BasicBlock& block : function) {
      for (const llvm::Instruction& inst : block) {
        if (request_.locations) describe_debug_records(inst, global);
        global.nodes.push_back(instruction(inst));
      }
    }
  }

  void describe_debug_records(const llvm::Instruction& inst, source::Global& global) {
    for (const llvm::DbgVariableRecord& record : llvm::filterDbgVars(inst.getDbgRecordRange())) {
      const auto* named = dyn_cast_or_null<llvm::ValueAsMetadata>(record.getRawLocation());
      const llvm::Value* value =
          named != nullptr && (record.isDbgValue() || record.isDbgDeclare()) ? named->getValue() : nullptr;
      const bool is_plain =
          value != nullptr && (locals_.contains(value) || (isa<llvm::ConstantInt, llvm::ConstantFP>(value) &&
                                                           value->getType()->getScalarSizeInBits() <= 64));
      global.debug_records.push_back({.value = is_plain ? operand(*value) : source::no_ref,
                                      .variable = metadata(record.getRawVariable()),
                                      .expression = metadata(record.getRawExpression()),
                                      .location = metadata(record.getDebugLoc().get()),
                                      .before = static_cast<Ref>(global.nodes.size()),
                                      .is_address = record.isDbgDeclare()});
    }
  }

  void number_values(const llvm::Function& function, source::Global& global) {
    locals_.clear();
    locals_.reserve(function.getInstructionCount() + function.size() + function.arg_size());
    uint32_t count = 0;
    const auto number = [&](const llvm::Value& value) {
      if (!value.use_empty() || value.isUsedByMetadata()) locals_[&value] = count;
      if (request_.keep_names) global.names.push_back(own(value.getName()));
      ++count;
    };
    for (const llvm::Argument& argument : function.args()) number(argument);
    for (const llvm::BasicBlock& block : function) {
      locals_[&block] = static_cast<uint32_t>(global.block_starts.size());
      global.block_starts.push_back(count);
      for (const llvm::Instruction& inst : block) number(inst);
    }
    global.block_starts.push_back(count);
    global.nodes.reserve(count);
  }

  source::AttributesId attributes(llvm::AttributeSet set) {
    using A = llvm::Attribute;
    if (!set.hasAttributes()) return 0;
    const auto [entry, is_new] = attributes_.try_emplace(set, to_.attributes.size());
    if (!is_new) return entry->second;
    source::Attributes result{.in_register = set.hasAttribute(A::InReg),
                              .sign_extend = set.hasAttribute(A::SExt),
                              .no_alias = set.hasAttribute(A::NoAlias),
                              .read_only = set.hasAttribute(A::ReadOnly) || set.hasAttribute(A::ReadNone),
                              .write_only = set.hasAttribute(A::WriteOnly),
                              .strict_fp = set.hasAttribute(A::StrictFP),
                              .no_inline = set.hasAttribute(A::NoInline) || set.hasAttribute(A::NoDuplicate),
                              .always_inline = set.hasAttribute(A::AlwaysInline),
                              .no_undef = set.hasAttribute(A::NoUndef),
                              .alignment = set.getAlignment() ? set.getAlignment()->value() : 0};
    if (set.getByValType() != nullptr) result.by_value = type(set.getByValType());
    if (set.getByRefType() != nullptr) result.by_reference = type(set.getByRefType());
    if (const A range = set.getAttribute(A::Range); range.isValid() && range.getRange().getBitWidth() <= 64) {
      result.has_range = true;
      result.range_begin = range.getRange().getLower().getZExtValue();
      result.range_end = range.getRange().getUpper().getZExtValue();
    }
    for (const A attribute : set) {
      if (!attribute.isStringAttribute()) continue;
      result.strings.emplace_back(own(attribute.getKindAsString()), own(attribute.getValueAsString()));
    }
    to_.attributes.push_back(std::move(result));
    return entry->second;
  }

  MetadataId metadata(const llvm::Metadata* node) {
    // Nothing that we read lies deeper; an alias scope's list, the scope and its domain take three levels.
    if (node == nullptr || depth_ > 8) return source::no_metadata;
    const auto [entry, is_new] = metadata_.try_emplace(node, to_.metadata.size());
    if (!is_new) return entry->second;
    const MetadataId id = to_.add_metadata({Metadata::Kind::other});
    if (isa<llvm::MDNode>(node) && !isa<llvm::MDTuple>(node)) {
      if (request_.locations) debug_nodes_.emplace_back(id, cast<llvm::MDNode>(node));
      return id;
    }
    const Nesting nesting(depth_);
    const Metadata described = new_metadata(*node);
    to_.metadata[id] = described;
    return id;
  }

  Metadata new_metadata(const llvm::Metadata& node) {
    using Kind = Metadata::Kind;
    if (const auto* string = dyn_cast<llvm::MDString>(&node)) {
      return {Kind::string, to_.add_string(own(string->getString()))};
    }
    if (const auto* value = dyn_cast<llvm::ConstantAsMetadata>(&node))
      return {Kind::value, constant(*value->getValue())};
    if (!isa<llvm::MDTuple>(node)) return {Kind::other};
    std::vector<MetadataId> members;
    for (const llvm::MDOperand& member : cast<llvm::MDTuple>(node).operands()) members.push_back(metadata(member));
    return to_.tuple(members);
  }

  Ref operand(const llvm::Value& value) {
    if (isa<llvm::Instruction, llvm::Argument>(value)) return locals_.lookup(&value);
    if (const auto* fixed = dyn_cast<llvm::Constant>(&value)) return constant(*fixed);
    if (const auto* wrapped = dyn_cast<llvm::MetadataAsValue>(&value)) {
      return to_.add_constant(
          {.opcode = Opcode::metadata, .type = metadata_type, .aux = metadata(wrapped->getMetadata())});
    }
    const auto& assembly = cast<llvm::InlineAsm>(value);
    const auto index = static_cast<uint32_t>(to_.assembly.size());
    to_.assembly.push_back(
        {own(assembly.getAsmString()), own(assembly.getConstraintString()), assembly.hasSideEffects()});
    return to_.add_constant({.opcode = Opcode::inline_asm, .type = type(value.getType()), .aux = index});
  }

  Ref constant(const llvm::Constant& value) {
    if (const auto found = constants_.find(&value); found != constants_.end()) return found->second;
    const Ref ref = new_constant(value);
    return constants_[&value] = ref;
  }

  Ref number(const llvm::APInt& bits, llvm::Type* of) {
    const TypeId element = type(of->getScalarType());
    const llvm::StringRef bytes(reinterpret_cast<const char*>(bits.getRawData()), divide_up(bits.getBitWidth(), 8));
    const Ref scalar =
        bits.getBitWidth() <= 64
            ? to_.add_scalar(element, bits.getZExtValue())
            : to_.add_constant({.opcode = Opcode::data, .type = element, .aux = to_.add_string(own(bytes))});
    if (!of->isVectorTy()) return scalar;
    Node splat{.opcode = Opcode::splat, .type = type(of)};
    to_.set_lists(splat, std::array{scalar});
    return to_.add_constant(splat);
  }

  Ref new_constant(const llvm::Constant& value) {
    const Nesting nesting(depth_);
    if (const auto* integer = dyn_cast<llvm::ConstantInt>(&value)) return number(integer->getValue(), value.getType());
    if (const auto* real = dyn_cast<llvm::ConstantFP>(&value)) {
      return number(real->getValueAPF().bitcastToAPInt(), value.getType());
    }
    Node node{.opcode = Opcode::undef, .type = type(value.getType())};
    if (const auto* data = dyn_cast<llvm::ConstantDataSequential>(&value)) {
      node.opcode = Opcode::data;
      node.aux = to_.add_string(own(data->getRawDataValues()));
    } else if (isa<llvm::ConstantAggregate, llvm::ConstantExpr>(value)) {
      std::vector<Ref> operands;
      for (const llvm::Use& use : value.operands()) operands.push_back(constant(*cast<llvm::Constant>(use.get())));
      const auto* expression = dyn_cast<llvm::ConstantExpr>(&value);
      node.opcode = expression != nullptr ? convert_opcode(expression->getOpcode()) : Opcode::aggregate;
      if (expression != nullptr) node.flags = convert_flags(value);
      if (node.opcode == Opcode::gep) node.aux = type(cast<llvm::GEPOperator>(value).getSourceElementType());
      std::vector<uint32_t> mask;
      if (node.opcode == Opcode::shuffle)
        mask.assign(expression->getShuffleMask().begin(), expression->getShuffleMask().end());
      to_.set_lists(node, operands, mask);
    } else if (value.isNullValue()) {
      node.opcode = Opcode::zero;
    } else if (!isa<llvm::UndefValue>(value)) {
      fail("the constant '{}' is not supported", printed(value));
    }
    return to_.add_constant(node);
  }

  void attach(Attachment kind, uint32_t value) {
    literals_.insert(literals_.end(), {static_cast<uint32_t>(kind), value});
  }

  void attach_metadata(const llvm::Instruction& inst) {
    if (!inst.hasMetadataOtherThanDebugLoc()) return;
    llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>, 8> attached;
    inst.getAllMetadataOtherThanDebugLoc(attached);
    for (const auto& [kind, node] : attached) {
      const auto found = std::find(attachment_kinds_.begin(), attachment_kinds_.end(), kind);
      if (found != attachment_kinds_.end())
        attach(static_cast<Attachment>(found - attachment_kinds_.begin()), metadata(node));
    }
  }

  void describe_scope(const llvm::Instruction& inst, Node& node) {
    attach_metadata(inst);
    if (node.ordering == Ordering::not_atomic) return;
    const auto id = llvm::getAtomicSyncScopeID(&inst).value_or(llvm::SyncScope::System);
    const std::string_view name = from_.getContext().getSyncScopeName(id).value_or("");
    if (!source::set_scope(node, name)) fail("'{}' is not a synchronisation scope of AMD GPUs", name);
  }

  template <typename Access>
  void describe_access(const Access& inst, llvm::AtomicOrdering ordering, Node& node) {
    node.align_log2 = llvm::Log2(inst.getAlign());
    node.is_volatile = inst.isVolatile();
    node.ordering = convert_ordering(ordering);
    describe_scope(inst, node);
  }

  void describe_call(const llvm::CallInst& call, Node& node) {
    operands_.erase(operands_.begin() + call.arg_size(), operands_.end() - 1);  // Operand bundles.
    node.aux = type(call.getFunctionType());
    node.detail = call.getCallingConv() == llvm::CallingConv::AMDGPU_Gfx ? 1 : 0;
    attach_metadata(call);
    const llvm::AttributeList list = call.getAttributes();
    if (list.hasRetAttrs()) attach(Attachment::result_attributes, attributes(list.getRetAttrs()));
    for (unsigned i = 0; i < call.arg_size(); ++i) {
      if (list.hasParamAttrs(i)) attach(source::attributes_of_argument(i), attributes(list.getParamAttrs(i)));
    }
  }

  void describe_details(const llvm::Instruction& inst, Node& node) {
    switch (node.opcode) {
      case Opcode::icmp:
      case Opcode::fcmp: node.detail = convert_predicate(cast<llvm::CmpInst>(inst).getPredicate()); break;
      case Opcode::phi:
        for (const llvm::BasicBlock* block : cast<llvm::PHINode>(inst).blocks())
          literals_.push_back(locals_.lookup(block));
        break;
      case Opcode::shuffle: llvm::append_range(literals_, cast<llvm::ShuffleVectorInst>(inst).getShuffleMask()); break;
      case Opcode::extract_value: llvm::append_range(literals_, cast<llvm::ExtractValueInst>(inst).indices()); break;
      case Opcode::insert_value: llvm::append_range(literals_, cast<llvm::InsertValueInst>(inst).indices()); break;
      case Opcode::gep: node.aux = type(cast<llvm::GetElementPtrInst>(inst).getSourceElementType()); break;
      case Opcode::alloca:
        node.aux = type(cast<llvm::AllocaInst>(inst).getAllocatedType());
        node.align_log2 = llvm::Log2(cast<llvm::AllocaInst>(inst).getAlign());
        break;
      case Opcode::load:
        return describe_access(cast<llvm::LoadInst>(inst), cast<llvm::LoadInst>(inst).getOrdering(), node);
      case Opcode::store:
        return describe_access(cast<llvm::StoreInst>(inst), cast<llvm::StoreInst>(inst).getOrdering(), node);
      case Opcode::atomic_rmw: {
        const auto& atomic = cast<llvm::AtomicRMWInst>(inst);
        node.detail = static_cast<uint8_t>(convert_atomic(atomic.getOperation()));
        return describe_access(atomic, atomic.getOrdering(), node);
      }
      case Opcode::cmpxchg: {
        const auto& atomic = cast<llvm::AtomicCmpXchgInst>(inst);
        return describe_access(atomic, atomic.getMergedOrdering(), node);
      }
      case Opcode::fence:
        node.ordering = convert_ordering(cast<llvm::FenceInst>(inst).getOrdering());
        return describe_scope(inst, node);
      case Opcode::call: return describe_call(cast<llvm::CallInst>(inst), node);
      case Opcode::fdiv: return attach_metadata(inst);
      case Opcode::switch_on:
        operands_.resize(1);
        for (const auto& entry : cast<llvm::SwitchInst>(inst).cases())
          operands_.push_back(constant(*entry.getCaseValue()));
        [[fallthrough]];
      case Opcode::br:
        if (node.opcode == Opcode::br) node.aux = metadata(inst.getMetadata(llvm::LLVMContext::MD_loop)) + 1;
        for (unsigned i = 0; i < inst.getNumSuccessors(); ++i)
          literals_.push_back(locals_.lookup(inst.getSuccessor(i)));
        break;
      default: break;
    }
  }

  Node instruction(const llvm::Instruction& inst) {
    Node node{.opcode = convert_opcode(inst.getOpcode()), .flags = convert_flags(inst), .type = type(inst.getType())};
    if (request_.locations) node.location = metadata(inst.getDebugLoc().get());
    operands_.clear();
    literals_.clear();
    for (const llvm::Use& use : inst.operands()) {
      if (!isa<llvm::BasicBlock>(use.get())) operands_.push_back(operand(*use.get()));
    }
    describe_details(inst, node);
    to_.set_lists(node, operands_, literals_);
    return node;
  }

  const llvm::Module& from_;
  const Request& request_;
  source::Module to_;
  unsigned depth_ = 0;
  llvm::DenseMap<llvm::Type*, TypeId> types_;
  llvm::DenseMap<const llvm::Value*, Ref> constants_;
  llvm::DenseMap<const llvm::Value*, uint32_t> locals_;
  llvm::DenseMap<const llvm::Metadata*, MetadataId> metadata_;
  llvm::DenseMap<llvm::AttributeSet, source::AttributesId> attributes_;
  /// Still to be described. Their graph may be as deep as it is large.
  llvm::SmallVector<std::pair<MetadataId, const llvm::MDNode*>> debug_nodes_;
  std::vector<unsigned> attachment_kinds_;
  llvm::SmallVector<llvm::StringRef> kind_names_;
  std::vector<Ref> operands_;
  std::vector<uint32_t> literals_;
};

}  // namespace

source::Module describe_module(const llvm::Module& module, const Request& request) {
  return Describer(module, request).run();
}

}  // namespace comber::import

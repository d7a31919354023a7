// Function bodies.
#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>

#include "import/read/bitcode/parser.h"

namespace comber::import::bitcode {

using namespace llvm::bitc;
using ir::Flag;
using source::Attachment;
using source::expect;
using source::Global;
using source::Opcode;
using Entry = Bitstream::Entry;

namespace {

template <typename T, size_t size>
T look_up(const std::array<T, size>& table, uint64_t code) {
  expect(code < size, "an unusual operation");
  return table[code];
}

uint8_t alignment_from(uint64_t code) {
  expect(code >= 1 && code <= 33, "an unusual alignment");
  return static_cast<uint8_t>(code - 1);
}

Ordering ordering_from(uint64_t code) {
  expect(code >= ORDERING_UNORDERED && code <= ORDERING_SEQCST, "an unusual ordering");
  return static_cast<Ordering>(code);
}

}  // namespace

Opcode Parser::cast_opcode(uint64_t code) {
  using enum Opcode;
  static constexpr std::array table{trunc,   zext,  sext,     fptoui,   fptosi,  uitofp,       sitofp,
                                    fptrunc, fpext, ptrtoint, inttoptr, bitcast, addrspacecast};
  return look_up(table, code);
}

Opcode Parser::binary_opcode(uint64_t code, bool is_float) {
  using enum Opcode;
  static constexpr std::array integers{add, sub,  mul,  udiv,    sdiv,   urem,   srem,
                                       shl, lshr, ashr, bit_and, bit_or, bit_xor};
  static constexpr std::array floats{fadd, fsub, fmul, udiv, fdiv, urem, frem};
  return is_float ? look_up(floats, code) : look_up(integers, code);
}

Flag Parser::operation_flags(Opcode opcode, uint64_t bits) {
  const auto when = [bits](unsigned mask, Flag flag) { return (bits & mask) != 0 ? flag : Flag::none; };
  if (bits == 0) return Flag::none;
  // clang-format off
  switch (opcode) {
    case Opcode::add: case Opcode::sub: case Opcode::mul: case Opcode::shl: case Opcode::trunc:
      return when(1 << OBO_NO_UNSIGNED_WRAP, Flag::nuw) | when(1 << OBO_NO_SIGNED_WRAP, Flag::nsw);
    case Opcode::udiv: case Opcode::sdiv: case Opcode::lshr: case Opcode::ashr: return when(1 << PEO_EXACT, Flag::exact);
    case Opcode::bit_or: return when(1 << PDI_DISJOINT, Flag::nuw | Flag::nsw);
    case Opcode::zext: case Opcode::uitofp: return when(1 << PNNI_NON_NEG, Flag::nsw);
    case Opcode::gep:
      return when(1 << GEP_INBOUNDS, Flag::nsw | Flag::exact) | when(1 << GEP_NUSW, Flag::nsw) | when(1 << GEP_NUW, Flag::nuw);
    case Opcode::icmp: case Opcode::urem: case Opcode::srem: case Opcode::bit_and: case Opcode::bit_xor: return Flag::none;
    default:
      return when(NoNaNs, Flag::no_nans) | when(NoInfs, Flag::no_infinities) | when(AllowContract, Flag::contract) |
             when(NoSignedZeros, Flag::no_signed_zeros) | when(AllowReciprocal, Flag::reciprocal) |
             when(ApproxFunc, Flag::approximate) | when(AllowReassoc, Flag::reassociate);
  }
  // clang-format on
}

void Parser::begin_function(Global& function) {
  const uint64_t attributes = global_details_[&function - module_.globals.data()];
  function.attributes = attributes_at(attributes, ~0U);
  function.result_attributes = attributes_at(attributes, 0);
  for (const Member& parameter : types_.members(function.type)) {
    function.nodes.push_back({.opcode = Opcode::argument, .type = parameter.type});
    function.parameters.push_back({attributes_at(attributes, static_cast<uint32_t>(function.nodes.size()))});
  }
  function.block_starts.push_back(static_cast<uint32_t>(function.nodes.size()));
}

void Parser::read_function(Global& function) {
  function_ = &function;
  const size_t shared_values = values_.size();
  own_metadata_ = static_cast<uint32_t>(module_.metadata.size());
  function.nodes.reserve(in_.block_bytes() / 3 + types_[function.type].count);
  begin_function(function);
  for (Ref argument = 0; argument < function.nodes.size(); ++argument) values_.push_back(argument);
  unresolved_.clear();
  source::MetadataId location = source::no_metadata;
  in_.enter();
  for (Entry entry = in_.next(); entry != Entry::end; entry = in_.next()) {
    rest_ = in_.fields();
    const unsigned code = in_.code();
    if (entry == Entry::block) {
      read_function_block(function, shared_values);
    } else if (code == FUNC_CODE_DEBUG_LOC || code == FUNC_CODE_DEBUG_LOC_AGAIN) {
      if (!request_.locations || function.nodes.empty()) continue;
      if (code == FUNC_CODE_DEBUG_LOC) {
        const std::array place{static_cast<uint32_t>(field()), static_cast<uint32_t>(field())};
        location = module_.add_metadata(
            {source::Metadata::Kind::location, metadata_id(field()), place[0], place[1], metadata_id(field_or(0))});
      }
      function.nodes.back().location = location;
    } else if (code == FUNC_CODE_OPERAND_BUNDLE) {
      has_bundle_ = true;
    } else if (code >= FUNC_CODE_DEBUG_RECORD_VALUE && code <= FUNC_CODE_DEBUG_RECORD_DECLARE_VALUE) {
      read_debug_record(function);
    } else if (code != FUNC_CODE_DECLAREBLOCKS) {
      read_instruction(function);
    }
  }
  expect(function.block_starts.size() > 1 && function.block_starts.back() == function.nodes.size(),
         "a block has no terminator");
  for (const Ref ref : unresolved_) source::resolve_forward_references(module_, function, function.nodes[ref], values_);
  values_.resize(shared_values);
}

void Parser::read_function_block(Global& function, size_t first_value) {
  switch (in_.code()) {
    case CONSTANTS_BLOCK_ID: return read_constants();
    case METADATA_BLOCK_ID: return read_metadata();
    case METADATA_ATTACHMENT_ID: return for_each_record([&] { read_attachments(function); });
    case VALUE_SYMTAB_BLOCK_ID:
      if (function.convention != FunctionKind::kernel) return in_.skip();
      return for_each_record([&] {
        const uint64_t index = field() - first_value;
        if (in_.code() == VST_CODE_ENTRY && index < function.parameters.size()) {
          function.parameters[index].name = characters(rest_.size());
        }
      });
    default: return in_.skip();
  }
}

/// Pairs of a kind and a node, after the instruction's number unless they are the function's own.
void Parser::read_attachments(Global& function) {
  Node* node = nullptr;
  if (rest_.size() % 2 != 0) {
    const uint64_t number = field();
    expect(number < function.nodes.size() - function.parameters.size(), "an attachment has no instruction");
    node = &function.nodes[function.parameters.size() + number];
  }
  literals_.clear();
  while (!rest_.empty()) {
    const uint64_t kind = field();
    const source::MetadataId id = metadata_id(field() + 1);
    expect(kind < kind_names_.size(), "a kind of metadata is not defined");
    if (node == nullptr) {
      check_global_attachment(kind);
      function.metadata.emplace_back(kind_names_[kind], id);
      continue;
    }
    source::annotate(module_, *node, kind_rules_[kind], id);
    if (node->opcode == Opcode::br && kind_names_[kind] == "llvm.loop") node->aux = id + 1;
    if (source::has_attachments(node->opcode) && attachment_kinds_[kind] < source::attachment_names().size())
      literals_.insert(literals_.end(), {attachment_kinds_[kind], id});
  }
  if (literals_.empty()) return;
  operands_.assign(module_.operands(*node).begin(), module_.operands(*node).end());
  literals_.insert(literals_.end(), module_.literals(*node).begin(), module_.literals(*node).end());
  module_.set_lists(*node, operands_, literals_);
}

inline TypeId Parser::operand_at(uint64_t number, TypeId type, bool is_callee) {
  if (number < values_.size()) {
    const Ref ref = values_[number];
    operands_.push_back(ref);
    if (!source::is_constant(ref)) return function_->nodes[ref].type;
    expect(is_callee || !is_intrinsic(module_.constant(ref)), "an intrinsic has no address");
    return module_.constant(ref).type;
  }
  if (type == void_type) type = type_field();
  refers_forward_ = true;
  operands_.push_back(source::add_forward_reference(module_, type, static_cast<uint32_t>(number)));
  return type;
}

inline TypeId Parser::operand(TypeId type) { return operand_at(static_cast<uint32_t>(values_.size() - field()), type); }

void Parser::read_instruction(Global& function) {
  const auto ref = static_cast<Ref>(function.nodes.size());
  Node& node = function.nodes.emplace_back();
  operands_.clear();
  literals_.clear();
  refers_forward_ = false;
  read_operands(node);
  module_.set_lists(node, operands_, literals_);
  node.type = source::checked_type(module_, function.nodes, node);
  if (refers_forward_) unresolved_.push_back(ref);
  if (node.type != void_type) values_.push_back(ref);
  if (node.opcode >= Opcode::br) function.block_starts.push_back(ref + 1);
}

void Parser::read_operands(Node& node) {
  const auto literal = [&] { literals_.push_back(static_cast<uint32_t>(field())); };
  switch (in_.code()) {
    case FUNC_CODE_INST_BINOP: {
      const bool is_float = types_[operand(operand())].is_float();
      node.opcode = binary_opcode(field(), is_float);
      break;
    }
    case FUNC_CODE_INST_UNOP:
      node.opcode = Opcode::fneg;
      operand();
      expect(field() == UNOP_FNEG, "an unusual operation");
      break;
    case FUNC_CODE_INST_CAST:
      operand();
      node.type = type_field();
      node.opcode = cast_opcode(field());
      break;
    case FUNC_CODE_INST_CMP2: {
      using P = ir::IntPredicate;
      static constexpr std::array predicates{P::eq,  P::ne,  P::ugt, P::uge, P::ult,
                                             P::ule, P::sgt, P::sge, P::slt, P::sle};
      operand(operand());
      const uint64_t code = field();
      node.opcode = code < 16 ? Opcode::fcmp : Opcode::icmp;
      node.detail = code < 16 ? static_cast<uint8_t>(code) : static_cast<uint8_t>(look_up(predicates, code - 32));
      break;
    }
    case FUNC_CODE_INST_VSELECT:
      node.opcode = Opcode::select;
      operand(operand());
      operand();
      std::rotate(operands_.begin(), operands_.begin() + 2, operands_.end());
      break;
    case FUNC_CODE_INST_PHI:
      node.opcode = Opcode::phi;
      for (node.type = type_field(); rest_.size() >= 2; literal())
        operand_at(values_.size() - signed_field(), node.type);
      break;
    case FUNC_CODE_INST_GEP:
      node.opcode = Opcode::gep;
      node.flags = operation_flags(node.opcode, field());
      for (node.aux = type_field(); !rest_.empty();) operand();
      return;
    case FUNC_CODE_INST_FREEZE:
      node.opcode = Opcode::freeze;
      operand();
      return;
    case FUNC_CODE_INST_EXTRACTELT:
    case FUNC_CODE_INST_INSERTELT: {
      node.opcode = in_.code() == FUNC_CODE_INST_EXTRACTELT ? Opcode::extract_element : Opcode::insert_element;
      const TypeId vector = operand();
      if (node.opcode == Opcode::insert_element) operand(types_[vector].element);
      operand();
      return;
    }
    case FUNC_CODE_INST_SHUFFLEVEC:
      node.opcode = Opcode::shuffle;
      operand(operand());
      return read_shuffle_mask();
    case FUNC_CODE_INST_EXTRACTVAL:
    case FUNC_CODE_INST_INSERTVAL:
      node.opcode = in_.code() == FUNC_CODE_INST_EXTRACTVAL ? Opcode::extract_value : Opcode::insert_value;
      operand();
      if (node.opcode == Opcode::insert_value) operand();
      while (!rest_.empty()) literal();
      return;
    case FUNC_CODE_INST_CALL: return read_call(node);
    case FUNC_CODE_INST_BR:
      node.opcode = Opcode::br;
      literal();
      if (rest_.empty()) return;
      literal();
      operand(bool_type);
      return;
    case FUNC_CODE_INST_SWITCH:
      node.opcode = Opcode::switch_on;
      operand(type_field());
      for (literal(); !rest_.empty(); literal()) operand_at(field(), i32_type);
      return;
    case FUNC_CODE_INST_RET:
      node.opcode = Opcode::ret;
      if (!rest_.empty()) operand();
      return;
    case FUNC_CODE_INST_UNREACHABLE: node.opcode = Opcode::unreachable; return;
    default: return read_access(node);
  }
  node.flags = operation_flags(node.opcode, field_or(0));
}

void Parser::read_shuffle_mask() {
  const TypeInfo& type = types_[operand()];
  const Ref ref = operands_.back();
  operands_.pop_back();
  expect(source::is_constant(ref) && type.kind == TypeKind::vector && type.element == i32_type,
         "a mask has the wrong type");
  const Node& mask = module_.constant(ref);
  expect(mask.opcode <= Opcode::splat && mask.detail == 0, "an unusual mask");
  if (mask.opcode == Opcode::splat)
    return literals_.assign(type.lanes(), module_.constant(module_.operands(mask)[0]).aux);
  literals_.assign(type.lanes(), mask.opcode == Opcode::zero ? 0 : ~0U);
  if (mask.opcode == Opcode::data)
    std::memcpy(literals_.data(), module_.strings[mask.aux].data(), 4 * literals_.size());
  for (unsigned i = 0; i < mask.operand_count; ++i) {
    const Node& index = module_.constant(module_.operands(mask)[i]);
    if (index.opcode == Opcode::scalar) literals_[i] = index.aux;
  }
}

void Parser::read_atomicity(Node& node) {
  node.ordering = ordering_from(field());
  const uint64_t scope = field();
  expect(scope < scope_names_.size() && source::set_scope(node, scope_names_[scope]), "an unusual scope");
}

void Parser::read_access(Node& node) {
  using enum ir::AtomicOp;
  static constexpr std::array operations{exchange, add,      sub,      bit_and,   nand,     bit_or,   bit_xor,
                                         smax,     smin,     umax,     umin,      fadd,     fsub,     fmax,
                                         fmin,     inc_wrap, dec_wrap, usub_cond, usub_sat, fmaximum, fminimum};
  const unsigned code = in_.code();
  switch (code) {
    case FUNC_CODE_INST_LOAD:
    case FUNC_CODE_INST_LOADATOMIC:
      node.opcode = Opcode::load;
      operand();
      node.type = type_field();
      break;
    case FUNC_CODE_INST_STORE:
    case FUNC_CODE_INST_STOREATOMIC:
      node.opcode = Opcode::store;
      operand();
      operand();
      std::swap(operands_[0], operands_[1]);
      break;
    case FUNC_CODE_INST_ATOMICRMW:
    case FUNC_CODE_INST_CMPXCHG: {
      node.opcode = code == FUNC_CODE_INST_CMPXCHG ? Opcode::cmpxchg : Opcode::atomic_rmw;
      operand();
      const TypeId type = operand();
      if (node.opcode == Opcode::cmpxchg) operand(type);
      if (node.opcode == Opcode::atomic_rmw) node.detail = static_cast<uint8_t>(look_up(operations, field()));
      node.is_volatile = field() != 0;
      read_atomicity(node);
      if (node.opcode == Opcode::cmpxchg) {
        node.ordering = source::checked_orderings(node.ordering, ordering_from(field()));
        field();  // Whether it is weak.
      }
      node.align_log2 = alignment_from(field());
      return;
    }
    case FUNC_CODE_INST_FENCE: node.opcode = Opcode::fence; return read_atomicity(node);
    default: {
      expect(code == FUNC_CODE_INST_ALLOCA, "an unusual instruction");
      node.opcode = Opcode::alloca;
      node.aux = type_field();
      const TypeId count_type = type_field();
      operand_at(field(), count_type);
      constexpr uint64_t names_its_type = 64;
      node.align_log2 = alignment_from(field() ^ names_its_type);
      node.type = types_.pointer(static_cast<uint32_t>(field_or(alloca_space_)));
      return;
    }
  }
  node.align_log2 = alignment_from(field());
  node.is_volatile = field() != 0;
  if (code == FUNC_CODE_INST_LOADATOMIC || code == FUNC_CODE_INST_STOREATOMIC) read_atomicity(node);
}

void Parser::read_call(Node& node) {
  node.opcode = Opcode::call;
  const uint64_t attributes = field();
  const uint64_t markers = field();
  if ((markers >> CALL_FMF & 1) != 0) node.flags = operation_flags(node.opcode, field());
  node.aux = type_field();
  expect((markers >> CALL_EXPLICIT_TYPE & 1) != 0 && types_[node.aux].kind == TypeKind::function, "an unusual call");
  expect((markers >> CALL_MUSTTAIL & 1) == 0 && is_usual_convention(markers >> CALL_CCONV & 0x3ff, false) &&
             (node.flags == Flag::none || source::takes_fast_math(types_, types_[node.aux].element)),
         "an unusual call");
  operand_at(static_cast<uint32_t>(values_.size() - field()), void_type, /*is_callee=*/true);
  if (std::exchange(has_bundle_, false)) {
    const Ref callee = operands_[0];
    expect(source::is_constant(callee) && is_intrinsic(module_.constant(callee)) &&
               module_.globals[module_.constant(callee).aux].name == "llvm.assume",
           "a call has an operand bundle");
  }
  for (const Member& parameter : types_.members(node.aux)) {
    if (parameter.type != metadata_type) {
      operand(parameter.type);
      continue;
    }
    const source::MetadataId id = metadata_id(static_cast<uint32_t>(values_.size() - field()) + uint64_t{1});
    operands_.push_back(module_.add_constant({.opcode = Opcode::metadata, .type = metadata_type, .aux = id}));
  }
  while (!rest_.empty()) operand();
  std::rotate(operands_.begin(), operands_.begin() + 1, operands_.end());
  if (attributes == 0) return;
  check_attributes(attributes, node.aux, source::SignatureChecker::Place::call, FunctionKind::callable);
  for (const AttributeGroup& group : attribute_lists_[attributes]) {
    // The result is at position zero, and the function itself at the largest.
    if (group.position >= operands_.size()) continue;
    literals_.insert(literals_.end(),
                     {static_cast<uint32_t>(Attachment::result_attributes) + group.position, group.attributes});
  }
}

}  // namespace comber::import::bitcode

// Function bodies.
#include <algorithm>

#include "import/read/text/parser.h"

namespace comber::import::text {

using ir::Flag;
using source::Attachment;
using source::expect;
using source::Opcode;
using source::Ref;

namespace {

/// A table of words that is searched by hashing their length and three of their letters.
template <typename Meaning>
class Keywords {
 public:
  consteval Keywords(std::initializer_list<std::pair<std::string_view, Meaning>> list) {
    for (const auto& [word, meaning] : list) {
      size_t i = hash(word);
      while (entries_[i % size].length != 0) ++i;
      Entry& entry = entries_[i % size];
      std::copy(word.begin(), word.end(), entry.text.begin());
      entry.length = static_cast<uint8_t>(word.size());
      entry.meaning = meaning;
    }
  }

  [[nodiscard]] Meaning find(std::string_view word, Meaning otherwise) const {
    if (word.size() < 2) return otherwise;
    for (size_t i = hash(word); entries_[i % size].length != 0; ++i) {
      const Entry& entry = entries_[i % size];
      if (std::string_view(entry.text.data(), entry.length) == word) return entry.meaning;
    }
    return otherwise;
  }

 private:
  static constexpr size_t size = 128;
  struct Entry {
    std::array<char, 15> text{};
    uint8_t length = 0;
    Meaning meaning{};
  };
  static constexpr size_t hash(std::string_view word) {
    return word.size() * 29 + word[0] * 13 + word[1] * 5 + word.back();
  }

  std::array<Entry, size> entries_{};
};

using O = Opcode;
// clang-format off
constexpr Keywords<Opcode> opcodes{
    {"add", O::add}, {"sub", O::sub}, {"mul", O::mul}, {"udiv", O::udiv}, {"sdiv", O::sdiv}, {"urem", O::urem},
    {"srem", O::srem}, {"shl", O::shl}, {"lshr", O::lshr}, {"ashr", O::ashr}, {"and", O::bit_and}, {"or", O::bit_or},
    {"xor", O::bit_xor}, {"fadd", O::fadd}, {"fsub", O::fsub}, {"fmul", O::fmul}, {"fdiv", O::fdiv}, {"frem", O::frem},
    {"fneg", O::fneg}, {"trunc", O::trunc}, {"zext", O::zext}, {"sext", O::sext}, {"fptrunc", O::fptrunc},
    {"fpext", O::fpext}, {"fptoui", O::fptoui}, {"fptosi", O::fptosi}, {"uitofp", O::uitofp}, {"sitofp", O::sitofp},
    {"ptrtoint", O::ptrtoint}, {"inttoptr", O::inttoptr}, {"bitcast", O::bitcast}, {"addrspacecast", O::addrspacecast},
    {"icmp", O::icmp}, {"fcmp", O::fcmp}, {"select", O::select}, {"freeze", O::freeze}, {"phi", O::phi},
    {"extractelement", O::extract_element}, {"insertelement", O::insert_element}, {"shufflevector", O::shuffle},
    {"extractvalue", O::extract_value}, {"insertvalue", O::insert_value}, {"getelementptr", O::gep},
    {"alloca", O::alloca}, {"load", O::load}, {"store", O::store}, {"atomicrmw", O::atomic_rmw},
    {"cmpxchg", O::cmpxchg}, {"fence", O::fence}, {"call", O::call}, {"br", O::br}, {"switch", O::switch_on},
    {"ret", O::ret}, {"unreachable", O::unreachable}};

constexpr Flag all_fast = Flag::no_nans | Flag::no_infinities | Flag::no_signed_zeros | Flag::reciprocal |
                          Flag::contract | Flag::approximate | Flag::reassociate;
struct FlagWord {
  Flag flag = Flag::none;
  uint16_t bit = 0;  ///< Its own, in a set of such words.
};
enum : uint16_t { nuw = 1, nsw = 2, exact = 4, disjoint = 8, nneg = 16, inbounds = 32, nusw = 64, samesign = 128, fast_math = 0xff00 };
constexpr Keywords<FlagWord> flag_words{
    {"nuw", {Flag::nuw, nuw}}, {"nsw", {Flag::nsw, nsw}}, {"exact", {Flag::exact, exact}},
    {"disjoint", {Flag::nuw | Flag::nsw, disjoint}}, {"nneg", {Flag::nsw, nneg}},
    {"inbounds", {Flag::nsw | Flag::exact, inbounds}}, {"nusw", {Flag::nsw, nusw}}, {"samesign", {Flag::none, samesign}},
    {"nnan", {Flag::no_nans, 1 << 8}}, {"ninf", {Flag::no_infinities, 1 << 9}}, {"nsz", {Flag::no_signed_zeros, 1 << 10}},
    {"arcp", {Flag::reciprocal, 1 << 11}}, {"contract", {Flag::contract, 1 << 12}}, {"afn", {Flag::approximate, 1 << 13}},
    {"reassoc", {Flag::reassociate, 1 << 14}}, {"fast", {all_fast, 1 << 15}}};

unsigned flag_words_of(Opcode opcode) {
  switch (opcode) {
    case O::add: case O::sub: case O::mul: case O::shl: case O::trunc: return nuw | nsw;
    case O::udiv: case O::sdiv: case O::lshr: case O::ashr: return exact;
    case O::bit_or: return disjoint;
    case O::zext: return nneg;
    case O::uitofp: return nneg | fast_math;
    case O::gep: return inbounds | nusw | nuw;
    case O::icmp: return samesign;
    case O::fadd: case O::fsub: case O::fmul: case O::fdiv: case O::frem: case O::fneg: case O::fcmp: case O::fptrunc:
    case O::fpext: case O::sitofp: case O::phi: case O::select: case O::call: return fast_math;
    default: return 0;
  }
}
// clang-format on

/// The position of a word in a list that is separated, begun and ended by single spaces.
uint8_t position_of(std::string_view word, std::string_view list) {
  uint8_t position = 0;
  for (size_t start = 1; start < list.size(); start = list.find(' ', start) + 1, ++position) {
    if (list.substr(start).starts_with(word) && list[start + word.size()] == ' ') return position;
  }
  source::give_up("an unusual word");
}

}  // namespace

Opcode Parser::find_opcode(std::string_view keyword) { return opcodes.find(keyword, Opcode::undef); }

/// A word that does not belong is left, and is then no type either.
Flag Parser::read_flags(Opcode opcode) {
  Flag flags = Flag::none;
  for (unsigned allowed = flag_words_of(opcode); allowed != 0 && in_.at_letter() && !in_.at_numbered('i'); in_.word()) {
    const FlagWord word = flag_words.find(in_.peek_word(), {});
    if ((allowed & word.bit) == 0) break;
    allowed &= ~unsigned{word.bit};
    flags |= word.flag;
  }
  return flags;
}

uint32_t Parser::numbered_key(uint64_t number) {
  expect(number < number_limit_, "values are numbered sparsely");
  return static_cast<uint32_t>(number);
}

uint32_t Parser::local_key() {
  if (in_.at_digit()) return numbered_key(in_.number());
  uint32_t& key = local_names_[name()];
  if (key == NameTable::absent) {
    key = static_cast<uint32_t>(locals_.size());
    locals_.push_back(source::no_ref);
  }
  return key;
}

uint32_t Parser::new_local(bool is_named) {
  const uint32_t key = is_named ? local_key() : numbered_key(next_number_);
  if (key < number_limit_) expect(std::exchange(next_number_, key + 1) <= key, "numbers must rise");
  return key;
}

void Parser::define_local(uint32_t key, Ref definition) {
  expect(std::exchange(locals_[key], definition) == source::no_ref, "a name is defined twice");
}

void Parser::block_operand() {
  expect(in_.accept_prefix('%'), "a block is missing");
  literals_.push_back(local_key());
}

void Parser::read_body(source::Global& function) {
  function_ = &function;
  unresolved_.clear();
  debug_references_.clear();
  const auto start_block = [&](bool is_named) {
    define_local(new_local(is_named), block_bit | static_cast<Ref>(function.block_starts.size()));
    function.block_starts.push_back(static_cast<uint32_t>(function.nodes.size()));
  };
  bool awaits_instruction = false;
  for (in_.skip_line(); in_.peek() != '}'; in_.skip_line()) {
    if (in_.at_line_end()) continue;
    if (in_.peek() == '#') {
      read_debug_record();
      awaits_instruction = true;
    } else if (in_.peek() != '%' && (in_.peek() == '"' || in_.at_label())) {
      expect(!awaits_instruction, "a debug record ends a block");
      start_block(true);
      expect(in_.position()[-1] > ' ' && in_.accept(':'), "a label has no colon");
    } else {
      if (function.block_starts.empty()) start_block(false);
      read_instruction(function);
      awaits_instruction = false;
    }
    in_.end_line();
  }
  // The sweep took all lines for the body, up to one that starts with the brace.
  expect(in_.position()[-1] == '\n' && !awaits_instruction && !function.block_starts.empty(), "a function ends oddly");
  in_.accept('}');
  for (const Ref ref : debug_references_) {
    const Node& stand_in = module_.constant(ref);
    const Ref definition = locals_[stand_in.aux];
    expect(definition < block_bit && function.nodes[definition].type == stand_in.type, "a value is not defined");
  }
  function.block_starts.push_back(static_cast<uint32_t>(function.nodes.size()));
  for (const Ref ref : unresolved_) {
    const Node& node = function.nodes[ref];
    source::resolve_forward_references(module_, function, node, locals_);
    if (node.opcode != Opcode::phi && node.opcode < Opcode::br) continue;
    for (uint32_t& block : std::span(module_.pool).subspan(node.first + node.operand_count, node.literal_count)) {
      expect(locals_[block] != source::no_ref && locals_[block] >= block_bit, "a block is not defined");
      block = locals_[block] & ~block_bit;
    }
  }
  function_ = nullptr;
}

void Parser::read_instruction(source::Global& function) {
  const bool is_named = in_.accept_prefix('%');
  const uint32_t key = is_named ? new_local(true) : 0;
  if (is_named) in_.require('=');
  const bool is_call = in_.accept("tail") || in_.accept("notail");
  const auto ref = static_cast<Ref>(function.nodes.size());
  Node& node = function.nodes.emplace_back();
  node.opcode = find_opcode(in_.word());
  expect(!is_call || node.opcode == Opcode::call, "only a call is a tail call");
  node.flags = read_flags(node.opcode);
  operands_.clear();
  literals_.clear();
  refers_forward_ = false;
  read_operands(node, function);
  const bool is_aligned = read_suffixes(node);
  expect(is_aligned || node.ordering == Ordering::not_atomic ||
             (node.opcode != Opcode::load && node.opcode != Opcode::store),
         "an atomic access has no alignment");
  module_.set_lists(node, operands_, literals_);
  node.type = source::checked_type(module_, function.nodes, node);
  if (node.has(all_fast) && node.opcode != Opcode::fcmp)
    expect(source::takes_fast_math(types_, node.type), "only floats have fast-math flags");
  for (const auto& [rule, id] : annotations_) source::annotate(module_, node, rule, id);
  annotations_.clear();
  if (refers_forward_ || node.opcode == Opcode::phi || node.opcode >= Opcode::br) unresolved_.push_back(ref);
  expect(!is_named || node.type != void_type, "a name is given to nothing");
  if (node.type != void_type) define_local(is_named ? key : new_local(false), ref);
}

bool Parser::more_operands() {
  const char* const start = in_.position();
  if (in_.accept(',') && in_.peek() != '!' && !in_.at("align") && !in_.at("addrspace")) return true;
  in_.move_to(start);
  return false;
}

void Parser::read_operands(Node& node, const source::Global& function) {
  const auto typed = [&](unsigned count) {
    for (unsigned i = 0; i < count; ++i) {
      if (i != 0) in_.require(',');
      operands_.push_back(typed_value());
    }
  };
  if (node.opcode == Opcode::icmp) node.detail = position_of(in_.word(), " eq ne ult ule ugt uge slt sle sgt sge ");
  if (node.opcode == Opcode::fcmp) {
    node.detail = position_of(in_.word(), " false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true ");
  }
  if ((node.opcode >= Opcode::add && node.opcode <= Opcode::frem) || node.opcode == Opcode::icmp ||
      node.opcode == Opcode::fcmp) {
    const TypeId both = type();
    operands_.push_back(value(both));
    in_.require(',');
    operands_.push_back(value(both));
    return;
  }
  if (node.opcode >= Opcode::trunc && node.opcode <= Opcode::addrspacecast) {
    typed(1);
    in_.require("to");
    node.type = type();
    return;
  }
  switch (node.opcode) {
    case Opcode::fneg:
    case Opcode::freeze: return typed(1);
    case Opcode::extract_element: return typed(2);
    case Opcode::select:
    case Opcode::insert_element: return typed(3);
    case Opcode::shuffle: typed(2); return read_shuffle_mask();
    case Opcode::extract_value:
    case Opcode::insert_value:
      typed(node.opcode == Opcode::extract_value ? 1 : 2);
      while (more_operands()) literals_.push_back(in_.small_number());
      return;
    case Opcode::phi:
      node.type = type();
      do {
        in_.require('[');
        operands_.push_back(value(node.type));
        in_.require(',');
        block_operand();
        in_.require(']');
      } while (more_operands());
      return;
    case Opcode::gep:
      node.aux = type();
      while (more_operands()) typed(1);
      return;
    case Opcode::alloca:
      node.aux = type();
      node.align_log2 = static_cast<uint8_t>(std::countr_zero(types_.preferred_alignment(node.aux)));
      operands_.push_back(more_operands() ? typed_value() : cached_constant(Opcode::scalar, i32_type, 1));
      node.type = types_.pointer(0);
      return;
    case Opcode::load:
    case Opcode::store:
    case Opcode::atomic_rmw:
    case Opcode::cmpxchg: return read_access(node);
    case Opcode::fence: return read_ordering(node);
    case Opcode::call: return read_call(node);
    case Opcode::br:
      if (in_.accept("label")) return block_operand();
      typed(1);
      for (unsigned i = 0; i < 2; ++i) {
        in_.require(',');
        in_.require("label");
        block_operand();
      }
      return;
    case Opcode::switch_on: return read_switch();
    case Opcode::ret: return typed(types_[function.type].element == void_type && in_.accept("void") ? 0 : 1);
    default: expect(node.opcode == Opcode::unreachable, "an unusual instruction");
  }
}

void Parser::read_shuffle_mask() {
  in_.require(',');
  const TypeInfo& mask = types_[type()];
  expect(mask.kind == TypeKind::vector && mask.element == i32_type, "a mask has the wrong type");
  const auto index = [&] {
    in_.require("i32");
    return in_.accept("poison") || in_.accept("undef") ? ~0U : in_.small_number();
  };
  if (in_.accept('<')) {
    for (unsigned i = 0; i < mask.lanes(); ++i) {
      literals_.push_back(index());
      in_.require(i + 1 == mask.lanes() ? '>' : ',');
    }
  } else if (in_.accept("splat (")) {
    literals_.assign(mask.lanes(), index());
    in_.require(')');
  } else {
    literals_.assign(mask.lanes(), position_of(in_.word(), " zeroinitializer poison undef ") == 0 ? 0 : ~0U);
  }
}

void Parser::read_switch() {
  const auto read_case = [&] {
    operands_.push_back(typed_value());
    in_.require(',');
    in_.require("label");
    block_operand();
  };
  read_case();
  in_.require('[');
  while (!in_.accept(']')) {
    if (in_.at_line_end()) {
      in_.skip_line();
    } else {
      read_case();
    }
  }
}

void Parser::read_call(Node& node) {
  const auto attach = [&](Attachment kind, source::AttributesId id) {
    if (id != 0) literals_.insert(literals_.end(), {static_cast<uint32_t>(kind), id});
  };
  if (!in_.accept("fastcc")) in_.accept("spir_func");
  source::SignatureChecker signature(types_, source::SignatureChecker::Place::call);
  const source::Attributes result_attributes = read_value_attributes();
  const TypeId result = type();
  if (result_attributes.keywords != 0) {
    signature.result(result_attributes, result);
    attach(Attachment::result_attributes, keep(result_attributes));
  }
  node.aux = in_.accept('(') ? function_type(result) : void_type;
  Ref callee = source::no_ref;
  const char* const global = in_.accept_prefix('@') ? in_.position() : nullptr;
  if (global != nullptr) {
    name();
  } else if (in_.accept("asm")) {
    const bool side_effects = in_.accept("sideeffect");
    const std::string_view text = string();
    in_.require(',');
    const auto index = static_cast<uint32_t>(module_.assembly.size());
    module_.assembly.push_back({text, string(), side_effects});
    callee = module_.add_constant({.opcode = Opcode::inline_asm, .type = types_.pointer(0), .aux = index});
  } else {
    callee = value(types_.pointer(0));
  }
  in_.require('(');
  argument_types_.clear();
  for (bool more = in_.peek() != ')'; more; more = in_.accept(',')) {
    argument_types_.push_back(type());
    if (in_.at_letter()) {
      const source::Attributes attributes = read_value_attributes();
      signature.parameter(attributes, argument_types_.back(), operands_.size());
      attach(source::attributes_of_argument(operands_.size()), keep(attributes));
    }
    operands_.push_back(value(argument_types_.back()));
  }
  in_.require(')');
  if (node.aux == void_type) node.aux = types_.function(result, argument_types_, false);
  if (global != nullptr) {
    const char* const resume = in_.position();
    in_.move_to(global);
    callee = global_reference(node.aux);
    in_.move_to(resume);
  }
  operands_.push_back(callee);
  const source::AttributesId own = read_function_attributes();
  signature.finish(module_.attributes[own], result, FunctionKind::callable);
}

void Parser::read_ordering(Node& node) {
  if (in_.accept("syncscope(")) {
    expect(source::set_scope(node, string()), "an unusual scope");
    in_.require(')');
  }
  const auto ordering = [&] {
    return static_cast<Ordering>(1 + position_of(in_.word(), " unordered monotonic acquire release acq_rel seq_cst "));
  };
  node.ordering = ordering();
  if (node.opcode == Opcode::cmpxchg) node.ordering = source::checked_orderings(node.ordering, ordering());
}

void Parser::read_access(Node& node) {
  const bool is_plain = node.opcode == Opcode::load || node.opcode == Opcode::store;
  const bool is_atomic = !is_plain || in_.accept("atomic");
  if (node.opcode == Opcode::cmpxchg) in_.accept("weak");
  node.is_volatile = in_.accept("volatile");
  if (node.opcode == Opcode::atomic_rmw) {
    node.detail = position_of(in_.word(),
                              " xchg ? add sub and or xor nand min max umin umax uinc_wrap udec_wrap usub_cond usub_sat"
                              " fadd fsub fmin fmax fminimum fmaximum ");
  }
  TypeId accessed = type();
  if (node.opcode == Opcode::load) {
    node.type = accessed;
  } else {
    operands_.push_back(value(accessed));
  }
  for (unsigned more = node.opcode == Opcode::cmpxchg ? 2 : 1; more > 0; --more) {
    in_.require(',');
    const TypeId next = type();
    operands_.push_back(value(next));
    if (!is_plain) accessed = next;
  }
  node.align_log2 = static_cast<uint8_t>(std::countr_zero(types_[accessed].alignment));
  if (is_atomic) read_ordering(node);
}

bool Parser::read_suffixes(Node& node) {
  const bool is_aligned = node.opcode >= Opcode::alloca && node.opcode <= Opcode::cmpxchg && in_.accept(", align");
  if (is_aligned) node.align_log2 = static_cast<uint8_t>(std::countr_zero(source::checked_alignment(in_.number())));
  while (in_.accept(',')) {
    if (in_.accept("!dbg")) {
      const source::MetadataId location = read_attached_node();
      if (keeps_locations_) node.location = location;
    } else if (in_.accept_prefix('!')) {
      const std::span<const std::string_view> names = source::attachment_names();
      const std::string_view name = in_.word();
      const auto kind = static_cast<uint32_t>(std::find(names.begin(), names.end(), name) - names.begin());
      const source::MetadataId id = read_attached_node();
      annotations_.emplace_back(source::annotation_rule(name), id);
      if (node.opcode == Opcode::br && name == "llvm.loop") node.aux = id + 1;
      if (kind < names.size() && source::has_attachments(node.opcode)) literals_.insert(literals_.end(), {kind, id});
    } else {
      expect(node.opcode == Opcode::alloca && types_[node.type].address_space == 0 && in_.at("addrspace(") &&
                 annotations_.empty() && node.location == source::no_metadata,
             "a line goes on");
      node.type = types_.pointer(address_space(0));
    }
  }
  return is_aligned;
}

}  // namespace comber::import::text

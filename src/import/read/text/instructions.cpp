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
constexpr Keywords<Flag> flag_words{
    {"nuw", Flag::nuw}, {"nsw", Flag::nsw}, {"exact", Flag::exact}, {"disjoint", Flag::nuw | Flag::nsw},
    {"nneg", Flag::nsw}, {"inbounds", Flag::nsw | Flag::exact}, {"nusw", Flag::nsw}, {"samesign", Flag::none},
    {"nnan", Flag::no_nans}, {"ninf", Flag::no_infinities}, {"nsz", Flag::no_signed_zeros}, {"arcp", Flag::reciprocal},
    {"contract", Flag::contract}, {"afn", Flag::approximate}, {"reassoc", Flag::reassociate}, {"fast", all_fast}};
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

Flag Parser::read_flags() {
  Flag flags = Flag::none;
  while (in_.at_letter() && !in_.at_numbered('i')) {
    const Flag flag = flag_words.find(in_.peek_word(), Flag::divergent);
    if (flag == Flag::divergent) break;
    flags |= flag;
    in_.word();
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
  in_.require('%');
  literals_.push_back(local_key());
}

void Parser::read_body(source::Global& function) {
  function_ = &function;
  unresolved_.clear();
  const auto start_block = [&](bool is_named) {
    define_local(new_local(is_named), block_bit | static_cast<Ref>(function.block_starts.size()));
    function.block_starts.push_back(static_cast<uint32_t>(function.nodes.size()));
  };
  for (in_.skip_line(); !in_.accept('}'); in_.skip_line()) {
    if (in_.at_line_end() || in_.at("#dbg_")) continue;
    if (in_.peek() != '%' && (in_.peek() == '"' || in_.position()[in_.peek_word().size()] == ':')) {
      start_block(true);
      in_.require(':');
    } else {
      if (function.block_starts.empty()) start_block(false);
      read_instruction(function);
    }
    in_.end_line();
  }
  expect(!function.block_starts.empty(), "a function has no block");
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
  const bool is_named = in_.accept('%');
  const uint32_t key = is_named ? new_local(true) : 0;
  if (is_named) in_.require('=');
  if (!in_.accept("tail")) in_.accept("notail");
  const auto ref = static_cast<Ref>(function.nodes.size());
  Node& node = function.nodes.emplace_back();
  node.opcode = find_opcode(in_.word());
  node.flags = read_flags();
  operands_.clear();
  literals_.clear();
  refers_forward_ = false;
  read_operands(node, function);
  read_suffixes(node);
  module_.set_lists(node, operands_, literals_);
  node.type = source::checked_type(module_, function.nodes, node);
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
  attach(Attachment::result_attributes, read_value_attributes());
  const TypeId result = type();
  node.aux = in_.accept('(') ? function_type(result) : void_type;
  Ref callee = source::no_ref;
  const char* const global = in_.accept('@') ? in_.position() : nullptr;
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
    attach(source::attributes_of_argument(operands_.size()), read_value_attributes());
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
  while (in_.accept('#')) in_.number();
  in_.accept("strictfp");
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
  if (node.opcode == Opcode::cmpxchg) node.ordering = source::merge_orderings(node.ordering, ordering());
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

void Parser::read_suffixes(Node& node) {
  while (in_.accept(',')) {
    if (in_.accept("!dbg")) {
      const source::MetadataId location = read_metadata();
      if (keeps_locations_) node.location = location;
    } else if (in_.accept('!')) {
      const std::span<const std::string_view> names = source::attachment_names();
      const auto kind = static_cast<uint32_t>(std::find(names.begin(), names.end(), in_.word()) - names.begin());
      const source::MetadataId id = read_metadata();
      if (kind < names.size() && source::has_attachments(node.opcode)) literals_.insert(literals_.end(), {kind, id});
    } else if (node.opcode == Opcode::alloca && in_.at("addrspace")) {
      node.type = types_.pointer(address_space(0));
    } else {
      in_.require("align");
      const uint64_t alignment = in_.number();
      expect(std::has_single_bit(alignment) && node.opcode >= Opcode::alloca && node.opcode <= Opcode::cmpxchg,
             "an unusual alignment");
      node.align_log2 = static_cast<uint8_t>(std::countr_zero(alignment));
    }
  }
}

}  // namespace comber::import::text

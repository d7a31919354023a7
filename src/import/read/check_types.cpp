#include <algorithm>

#include "import/read/check.h"
#include "support/error.h"

namespace comber::import::source {
namespace {

constexpr uint8_t forward_mark = 1;
constexpr const char* mismatch = "an operand has the wrong type";

bool is_valid_cast(Opcode opcode, const TypeInfo& from, const TypeInfo& to) {
  using enum TypeKind;
  const auto goes = [&](TypeKind a, TypeKind b) { return from.scalar == a && to.scalar == b; };
  const bool same_shape = from.count == to.count && (from.kind == vector) == (to.kind == vector);
  const bool has_bytes = from.is_byte() || to.is_byte();
  if (has_bytes && opcode != Opcode::bitcast) return false;
  if (opcode == Opcode::bitcast) {
    if (!has_bytes && (from.scalar == pointer || to.scalar == pointer)) {
      return goes(pointer, pointer) && from.count == to.count && from.address_space == to.address_space;
    }
    return from.width != 0 && from.bits() == to.bits();
  }
  // clang-format off
  switch (opcode) {
    case Opcode::trunc: return same_shape && goes(integer, integer) && from.width > to.width;
    case Opcode::zext: case Opcode::sext: return same_shape && goes(integer, integer) && from.width < to.width;
    case Opcode::fptrunc: return same_shape && from.is_float() && to.is_float() && from.width > to.width;
    case Opcode::fpext: return same_shape && from.is_float() && to.is_float() && from.width < to.width;
    case Opcode::fptoui: case Opcode::fptosi: return same_shape && from.is_float() && to.scalar == integer;
    case Opcode::uitofp: case Opcode::sitofp: return same_shape && from.scalar == integer && to.is_float();
    case Opcode::ptrtoint: return same_shape && goes(pointer, integer);
    case Opcode::inttoptr: return same_shape && goes(integer, pointer);
    default: return same_shape && goes(pointer, pointer) && from.address_space != to.address_space;
  }
  // clang-format on
}

class TypeChecker {
 public:
  TypeChecker(Module& module, std::span<const Node> locals, const Node& node)
      : module_(module), types_(module.types), locals_(locals), node_(node), operands_(module.operands(node)) {}

  TypeId run() {
    const Opcode opcode = node_.opcode;
    if (opcode < Opcode::argument) return constant();
    if (opcode <= Opcode::bit_xor)
      return result(id(0), id(0) == id(1) && info(0).scalar == TypeKind::integer && !info(0).is_byte());
    if (opcode <= Opcode::fneg) return result(id(0), id(0) == id(operands_.size() - 1) && info(0).is_float());
    if (opcode <= Opcode::addrspacecast) return result(node_.type, is_valid_cast(opcode, info(0), types_[node_.type]));
    switch (opcode) {
      case Opcode::icmp:
        return result(shaped(bool_type, 0),
                      id(0) == id(1) && info(0).width != 0 && !info(0).is_float() && !info(0).is_byte());
      case Opcode::fcmp: return result(shaped(bool_type, 0), id(0) == id(1) && info(0).is_float());
      case Opcode::select:
        return result(id(1),
                      id(1) == id(2) && is_sized(info(1)) && (id(0) == bool_type || id(0) == shaped(bool_type, 1)));
      case Opcode::freeze: return result(id(0), is_sized(info(0)));
      case Opcode::phi: return result(node_.type, is_sized(types_[node_.type]) && all_from(0, node_.type));
      case Opcode::extract_element:
        return result(info(0).element, info(0).kind == TypeKind::vector && info(1).kind == TypeKind::integer);
      case Opcode::insert_element:
        return result(
            id(0), info(0).kind == TypeKind::vector && id(1) == info(0).element && info(2).kind == TypeKind::integer);
      case Opcode::shuffle: return shuffle();
      case Opcode::extract_value: return member();
      case Opcode::insert_value: return result(id(0), member() == id(1));
      case Opcode::gep: return gep();
      case Opcode::alloca:
        expect(types_[node_.type].address_space == address_space::scratch, "a stack slot is in another address space");
        return result(node_.type, is_sized(types_[node_.aux]) && info(0).kind == TypeKind::integer);
      case Opcode::call: return call();
      case Opcode::br: return result(void_type, all_from(0, bool_type));
      case Opcode::switch_on: return result(void_type, info(0).kind == TypeKind::integer && all_from(1, id(0)));
      case Opcode::ret:
      case Opcode::unreachable: return void_type;
      default: return memory();
    }
  }

 private:
  static TypeId result(TypeId type, bool is_valid) {
    expect(is_valid, mismatch);
    return type;
  }
  [[nodiscard]] const Node& operand(size_t i) const {
    return is_constant(operands_[i]) ? module_.constant(operands_[i]) : locals_[operands_[i]];
  }
  [[nodiscard]] TypeId id(size_t i) const { return operand(i).type; }
  [[nodiscard]] const TypeInfo& info(size_t i) const { return types_[id(i)]; }
  /// `element`, or a vector of it if the operand is one.
  TypeId shaped(TypeId element, size_t i) {
    return info(i).kind == TypeKind::vector ? types_.vector(element, info(i).count) : element;
  }
  [[nodiscard]] bool all_from(size_t first, TypeId type) const {
    for (size_t i = first; i < operands_.size(); ++i) {
      if (id(i) != type) return false;
    }
    return true;
  }

  TypeId constant() {
    const TypeInfo& type = types_[node_.type];
    switch (node_.opcode) {
      case Opcode::data:
        return result(node_.type,
                      module_.strings[node_.aux].size() == type.count * types_[type.element].stored_bytes() &&
                          (type.kind == TypeKind::integer || types_[type.element].width % 8 == 0));
      case Opcode::splat: return result(node_.type, type.kind == TypeKind::vector && id(0) == type.element);
      case Opcode::aggregate:
        expect(operands_.size() == type.count && (type.is_aggregate() || type.kind == TypeKind::vector), mismatch);
        for (size_t i = 0; i < operands_.size(); ++i) expect(id(i) == types_.member(node_.type, i).type, mismatch);
        return node_.type;
      default: return node_.type;
    }
  }

  TypeId shuffle() {
    expect(info(0).kind == TypeKind::vector && id(0) == id(1), mismatch);
    for (const uint32_t index : module_.literals(node_))
      expect(index == ~0U || index < 2 * info(0).count, "a mask is out of range");
    return types_.vector(info(0).element, node_.literal_count);
  }

  [[nodiscard]] TypeId member() const {
    TypeId type = id(0);
    expect(node_.literal_count != 0, "an index is missing");
    for (const uint32_t index : module_.literals(node_)) {
      expect(types_[type].is_aggregate() && index < types_[type].count, "an index is out of range");
      type = types_.member(type, index).type;
    }
    return type;
  }

  TypeId gep() {
    expect(!operands_.empty() && info(0).scalar == TypeKind::pointer && is_sized(types_[node_.aux]), mismatch);
    TypeId type = id(0);
    TypeId inner = node_.aux;
    for (size_t i = 1; i < operands_.size(); ++i) {
      expect(info(i).scalar == TypeKind::integer, mismatch);
      if (info(i).kind == TypeKind::vector) {
        expect(types_[type].kind != TypeKind::vector || types_[type].count == info(i).count, mismatch);
        type = shaped(types_[type].element, i);
      }
      if (i == 1) continue;
      const bool is_struct = types_[inner].kind == TypeKind::structure;
      expect(is_struct
                 ? operand(i).opcode == Opcode::scalar && id(i) == i32_type && operand(i).bits() < types_[inner].count
                 : types_[inner].kind == TypeKind::array || types_[inner].kind == TypeKind::vector,
             "an index is out of range");
      inner = types_.member(inner, is_struct ? operand(i).bits() : 0).type;
    }
    return type;
  }

  [[nodiscard]] TypeId call() const {
    const TypeInfo& type = types_[node_.aux];
    const size_t count = operands_.size() - 1;
    expect(type.kind == TypeKind::function && info(count).kind == TypeKind::pointer, mismatch);
    expect(type.packed ? count >= type.count : count == type.count, "a call has the wrong number of arguments");
    for (size_t i = 0; i < type.count; ++i) expect(id(i) == types_.members(node_.aux)[i].type, mismatch);
    for (size_t i = type.count; i < count; ++i) expect(is_sized(info(i)), mismatch);
    return type.element;
  }

  TypeId memory() {
    const Ordering ordering = node_.ordering;
    if (node_.opcode == Opcode::fence) return result(void_type, ordering >= Ordering::acquire);
    const bool is_store = node_.opcode == Opcode::store;
    const TypeId type = node_.opcode == Opcode::load ? node_.type : id(is_store ? 0 : 1);
    const TypeInfo& value = types_[type];
    expect(info(is_store ? 1 : 0).kind == TypeKind::pointer && is_sized(value), mismatch);
    expect(ordering == Ordering::not_atomic || (value.bits() >= 8 && std::has_single_bit(value.bits())), mismatch);
    switch (node_.opcode) {
      case Opcode::load: return result(type, ordering != Ordering::release && ordering != Ordering::acq_rel);
      case Opcode::store: return result(void_type, ordering != Ordering::acquire && ordering != Ordering::acq_rel);
      case Opcode::atomic_rmw: {
        const auto op = static_cast<ir::AtomicOp>(node_.detail);
        const bool suits = op >= ir::AtomicOp::fadd       ? value.is_float()
                           : op == ir::AtomicOp::exchange ? value.kind != TypeKind::vector
                                                          : value.kind == TypeKind::integer;
        return result(type, suits && ordering >= Ordering::monotonic);
      }
      default:
        expect(id(2) == type && ordering >= Ordering::monotonic, mismatch);
        expect(value.kind == TypeKind::integer || value.kind == TypeKind::pointer, mismatch);
        return types_.structure(std::array{type, bool_type}, false);
    }
  }

  Module& module_;
  TypeTable& types_;
  std::span<const Node> locals_;
  const Node& node_;
  std::span<const Ref> operands_;
};

}  // namespace

void give_up(const char* cause) { fail("{}", cause); }

bool takes_fast_math(const TypeTable& types, TypeId type) {
  if (types[type].kind != TypeKind::structure) return types[type].is_float();
  const std::span<const Member> members = types.members(type);
  return !members.empty() && types[type].name == 0 && types[members[0].type].is_float() &&
         std::ranges::count(members, members[0].type, &Member::type) == std::ssize(members);
}

Ordering checked_orderings(Ordering success, Ordering failure) {
  expect(success != Ordering::unordered &&
             (failure == Ordering::monotonic || failure == Ordering::acquire || failure == Ordering::seq_cst),
         "an ordering does not suit a compare-exchange");
  return merge_orderings(success, failure);
}

TypeId checked_type(Module& module, std::span<const Node> locals, const Node& node) {
  return TypeChecker(module, locals, node).run();
}

Ref add_forward_reference(Module& module, TypeId type, uint32_t key) {
  return module.add_constant({.opcode = Opcode::undef, .detail = forward_mark, .type = type, .aux = key});
}

void resolve_forward_references(Module& module, const Global& function, const Node& node,
                                std::span<const Ref> definitions) {
  for (Ref& operand : std::span(module.pool).subspan(node.first, node.operand_count)) {
    if (!is_constant(operand)) continue;
    const Node& stand_in = module.constant(operand);
    if (stand_in.opcode != Opcode::undef || stand_in.detail != forward_mark) continue;
    expect(stand_in.aux < definitions.size() && definitions[stand_in.aux] < function.nodes.size(),
           "a value is not defined");
    operand = definitions[stand_in.aux];
    expect(function.nodes[operand].type == stand_in.type, mismatch);
  }
}

}  // namespace comber::import::source

// Variables in global memory, and their initialisers.
#include <algorithm>
#include <cstring>

#include "import/plan/module_plan.h"

namespace comber::import {
namespace {

using source::Global;
using source::Node;
using source::Opcode;
using source::Ref;

constexpr uint64_t initialiser_limit = uint64_t{1} << 30;

/// A number, or an offset from a symbol.
struct Address {
  SymbolId symbol = no_symbol;
  uint64_t addend = 0;
  bool is_relative = false;  ///< The address of the variable that holds it is subtracted.
};

class InitialiserWriter {
 public:
  InitialiserWriter(const ModulePlan& plan, uint32_t global, Variable& variable)
      : plan_(plan), source_(plan.source), global_(global), variable_(variable) {}

  void write(Ref ref, uint64_t bit) {
    const Node& node = source_.constant(ref);
    const TypeInfo& type = source_.types[node.type];
    switch (node.opcode) {
      case Opcode::zero:
      case Opcode::undef: return;
      case Opcode::data: {
        const std::string_view bytes = source_.strings[node.aux];
        if (bit % 8 != 0) refuse();
        if (!bytes.empty()) std::memcpy(storage() + bit / 8, bytes.data(), bytes.size());
        return;
      }
      case Opcode::aggregate:
      case Opcode::splat:
        for (uint64_t i = 0; i < type.count; ++i) {
          const uint64_t offset = type.is_aggregate() ? 8 * source_.types.member(node.type, i).offset : i * type.width;
          write(source_.operands(node)[node.opcode == Opcode::splat ? 0 : i], bit + offset);
        }
        return;
      default: return write_scalar(evaluate(ref), type.width, bit);
    }
  }

 private:
  [[noreturn]] void refuse() const {
    fail("the initialiser of '{}' has an expression that a loader cannot work out", plan_.name(global_));
  }

  uint8_t* storage() {
    if (variable_.size > initialiser_limit) {
      fail("the initialiser of '{}' is larger than the limit of 1 GiB", plan_.name(global_));
    }
    variable_.bytes.resize(variable_.size);
    return variable_.bytes.data();
  }

  void write_scalar(Address value, unsigned width, uint64_t bit) {
    if (value.symbol != no_symbol) {
      if (width != 64 || bit % 8 != 0) refuse();
      storage();
      const uint64_t addend = value.addend + (value.is_relative ? bit / 8 : 0);
      variable_.pointers.push_back({bit / 8, value.symbol, static_cast<int64_t>(addend), value.is_relative});
      return;
    }
    uint64_t bits = value.addend & low_mask(width);
    if (bits == 0) return;
    uint8_t* byte = storage() + bit / 8;
    *byte |= static_cast<uint8_t>(bits << bit % 8);
    for (bits >>= 8 - bit % 8; bits != 0; bits >>= 8) *++byte = static_cast<uint8_t>(bits);
  }

  [[nodiscard]] uint64_t number(Ref ref) const {
    const Address value = evaluate(ref);
    if (value.symbol != no_symbol) refuse();
    return value.addend;
  }

  [[nodiscard]] Address evaluate_gep(const Node& node) const {
    const std::span<const Ref> operands = source_.operands(node);
    Address result = evaluate(operands[0]);
    TypeId type = node.aux;
    for (size_t i = 1; i < operands.size(); ++i) {
      const uint64_t index = sign_extend(number(operands[i]), source_.types[source_.constant(operands[i]).type].width);
      const Member member =
          i == 1 ? Member{type, 0, index * source_.types[type].size} : source_.types.member(type, index);
      result.addend += member.offset;
      type = member.type;
    }
    return result;
  }

  [[nodiscard]] Address evaluate(Ref ref) const {
    const Node& node = source_.constant(ref);
    const TypeInfo& type = source_.types[node.type];
    if (type.kind == TypeKind::vector || type.width > 64) refuse();
    const std::span<const Ref> operands = source_.operands(node);
    switch (node.opcode) {
      case Opcode::scalar: return {no_symbol, node.bits()};
      case Opcode::zero:
      case Opcode::undef: return {};
      case Opcode::global:
        if (source_.globals[node.aux].kind == Global::Kind::alias)
          return evaluate(source_.globals[node.aux].initializer);
        if (plan_.globals[node.aux].callee.kind == Builtin::absent) return {};
        if (const std::optional<uint32_t> address = fixed_lds_address(source_, source_.globals[node.aux]))
          return {no_symbol, *address};
        if (is_in_lds_or_gds(source_.globals[node.aux])) {
          fail(
              "the initialiser of '{}' holds the address of '{}', in LDS, which a loader cannot work out; assign it in "
              "a statement instead",
              plan_.name(global_), plan_.name(node.aux));
        }
        if (plan_.globals[node.aux].symbol == no_symbol || is_in_lds_or_gds(plan_.source.globals[node.aux])) refuse();
        return {plan_.globals[node.aux].symbol};
      case Opcode::gep: return evaluate_gep(node);
      case Opcode::addrspacecast:
        if (type.width == source_.types[source_.constant(operands[0]).type].width) return evaluate(operands[0]);
        if (number(operands[0]) != 0 || type.width != 32) refuse();
        return {no_symbol, low_mask(32)};
      case Opcode::bitcast:
      case Opcode::ptrtoint:
      case Opcode::inttoptr:
      case Opcode::trunc:
        return type.width == 64 ? evaluate(operands[0])
                                : Address{no_symbol, number(operands[0]) & low_mask(type.width)};
      case Opcode::add:
      case Opcode::sub: {
        const Address a = evaluate(operands[0]);
        const Address b = evaluate(operands[1]);
        if (node.opcode == Opcode::sub && !a.is_relative && !b.is_relative) {
          if (a.symbol == b.symbol) return {no_symbol, a.addend - b.addend};
          if (b.symbol == variable_.symbol && a.symbol != no_symbol && !plan_.program().symbols[a.symbol].is_in_got())
            return {a.symbol, a.addend - b.addend, true};
        }
        if (b.symbol != no_symbol) refuse();
        return {a.symbol, node.opcode == Opcode::add ? a.addend + b.addend : a.addend - b.addend, a.is_relative};
      }
      default: refuse();
    }
  }

  const ModulePlan& plan_;
  const source::Module& source_;
  uint32_t global_;
  Variable& variable_;
};

}  // namespace

uint32_t variable_alignment(const source::Module& module, const Global& global) {
  const TypeInfo& type = module.types[global.type];
  uint64_t alignment = global.alignment != 0 ? global.alignment : type.alignment;
  if (global.alignment == 0 && global.is_defined()) {
    // LLVM's optimiser counts on the alignment that LLVM would choose.
    constexpr uint64_t of_large_variables = 16;
    alignment = std::max(module.types.preferred_alignment(global.type), type.size > 16 ? of_large_variables : 1);
  }
  // More alignment lets accesses to LDS be wider.
  if (is_in_lds_or_gds(global)) alignment = std::max(alignment, std::bit_ceil(std::min<uint64_t>(type.size, 16)));
  return static_cast<uint32_t>(std::min<uint64_t>(alignment, 1U << 30));
}

void lower_variables(ModulePlan& plan) {
  const source::Module& module = plan.source;
  for (uint32_t i = 0; i < plan.globals.size(); ++i) {
    const Global& global = module.globals[i];
    if (global.kind != Global::Kind::variable || !plan.globals[i].live || !global.is_defined()) continue;
    const Opcode initial = module.constant(global.initializer).opcode;
    if (is_in_lds_or_gds(global) && initial != Opcode::undef) {
      fail("the variable '{}' has an initial value, which LDS cannot have; make it 'poison'", plan.name(i));
    }
    if (global.address_space == address_space::scratch) fail("the variable '{}' is in private memory", plan.name(i));
    if (plan.globals[i].symbol == no_symbol || is_in_lds_or_gds(global)) continue;
    Variable& variable = plan.program().variables[plan.program().symbols[plan.globals[i].symbol].index];
    variable.size = module.types[global.type].size;
    variable.alignment = variable_alignment(module, global);
    variable.read_only = global.read_only;
    variable.section = global.section;
    InitialiserWriter(plan, i, variable).write(global.initializer, 0);
  }
}

}  // namespace comber::import

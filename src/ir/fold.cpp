#include "ir/fold.h"

#include <utility>

#include "ir/properties.h"

namespace comber::ir {

Value fold(Builder& builder, Node& node) {
  if (node.op == Op::extract && node.type == builder.type(node.args[0])) return node.args[0];
  return no_value;
}

void put_constant_second(const Function& function, Node& node) {
  if (node.arg_count < 2 || function[node.args[0]].op != Op::constant) return;
  if (node.op == Op::icmp) node.aux = static_cast<uint32_t>(swapped(static_cast<IntPredicate>(node.aux)));
  if (node.op == Op::fcmp) node.aux = static_cast<uint32_t>(swapped(static_cast<FloatPredicate>(node.aux)));
  if (node.op == Op::icmp || node.op == Op::fcmp || is_commutative(node.op)) std::swap(node.args[0], node.args[1]);
}

Value fold_concat(Builder&, Type, std::span<const Value> parts) { return parts.size() == 1 ? parts[0] : no_value; }

}  // namespace comber::ir

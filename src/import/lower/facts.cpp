#include "import/lower/facts.h"

#include "ir/known_bits.h"
#include "ir/properties.h"

namespace comber::import {
namespace {

using ir::IntPredicate;
using ir::Op;
using ir::Value;
using source::Attachment;

constexpr ir::KnownBits only_defined{.defined = true};

bool is_call(Op op) { return op == Op::call || op == Op::call_indirect; }

/// Whether an instruction may end the lane, or never finish.
bool may_not_return(const ir::Function& function, Value value) {
  const ir::Inst& inst = function[value];
  if (is_memory(inst.op)) return function.memory[inst.aux].access.has(AccessFlag::is_volatile);
  return kind(inst.op) == ir::OpKind::call && ir::has_side_effects(function, value);
}

}  // namespace

void Facts::state(Value value, ir::KnownBits facts, bool is_certain) {
  if (is_certain) {
    b_.assume(value, facts);
  } else {
    b_.claim(value, facts);
  }
}

/// Only where the part is all of its value.
void Facts::state_range(Part part, uint64_t begin, uint64_t end, bool is_certain) {
  const ir::Inst& inst = b_.function()[part.value];
  const unsigned width = ir::bit_width(inst.type);
  const unsigned used = inst.op == Op::load ? b_.function().memory[inst.aux].access.bytes * 8U : width;
  const uint64_t most = (end - 1) & low_mask(part.width);
  if (part.offset == 0 && part.width == used && begin <= most)
    state(part.value, ir::known_range(begin, most, width), is_certain);
}

void Facts::describe_argument(const source::Attributes& attributes, const TypeInfo& type, Parts value) {
  const auto is_own = [&](const Part& part) {
    if (part.is_undefined()) return false;
    const Op op = b_.function()[part.value].op;
    return op == Op::parameter || op == Op::kernel_argument;
  };
  for (const Part& part : value) {
    if (attributes.no_undef && is_own(part)) b_.assume(part.value, only_defined);
  }
  if (value.size() != 1 || !is_own(value[0])) return;
  if (attributes.has_range) state_range(value[0], attributes.range_begin, attributes.range_end, attributes.no_undef);
  if (type.kind == TypeKind::pointer && attributes.alignment > 1 && value[0].offset == 0)
    state(value[0].value, {.zero = attributes.alignment - 1}, attributes.no_undef);
}

void Facts::describe_result(const source::Node& inst, Parts value, Value first_new) {
  const source::Attributes& attributes = source_.attached_attributes(inst, Attachment::result_attributes);
  bool is_certain = attributes.no_undef || source_.attachment(inst, Attachment::no_undef) != source::no_metadata;
  const auto is_own = [&](const Part& part) {
    if (part.is_undefined() || part.value < first_new) return false;
    const Op op = b_.function()[part.value].op;
    return op == Op::load || is_call(op);
  };
  for (const Part& part : value) {
    if (is_certain && is_own(part)) b_.assume(part.value, only_defined);
  }
  if (value.size() != 1 || value[0].is_undefined()) return;
  if (!is_own(value[0])) {
    // All readers of an id share one value. LLVM declares its intrinsics `noundef`, so a range is an assumption.
    if (b_.function()[value[0].value].op != Op::input || value[0].value < first_new || !all_lanes_come_here()) return;
    is_certain = true;
  }
  const std::span<const source::MetadataId> bounds = source_.members(source_.attachment(inst, Attachment::range));
  if (bounds.size() == 2) state_range(value[0], source_.number(bounds[0]), source_.number(bounds[1]), is_certain);
  if (attributes.has_range) state_range(value[0], attributes.range_begin, attributes.range_end, is_certain);
}

bool Facts::all_lanes_come_here() {
  if (b_.block() != 0) return false;
  const std::vector<Value>& entry = b_.function().blocks[0].insts;
  while (scanned_ < entry.size() && !may_not_return(b_.function(), entry[scanned_])) ++scanned_;
  return scanned_ == entry.size();
}

void Facts::assume(Value condition) {
  const ir::Function& function = b_.function();
  if (function[condition].op != Op::icmp || !all_lanes_come_here()) return;
  const Value value = function.arg(condition, 0);
  const Op origin = function[value].op;
  const std::optional<uint64_t> bound = b_.constant_bits(function.arg(condition, 1));
  if (!bound || (origin != Op::kernel_argument && origin != Op::input)) return;
  const unsigned width = ir::bit_width(b_.type(value));
  const auto predicate = static_cast<IntPredicate>(function[condition].aux);
  const int64_t number = sign_extend(*bound, width);
  if ((predicate == IntPredicate::sgt && number >= -1) || (predicate == IntPredicate::sge && number >= 0)) {
    b_.assume(value, ir::known_range(0, low_mask(width - 1), width));
  } else if (predicate == IntPredicate::ult && *bound != 0) {
    b_.assume(value, ir::known_range(0, *bound - 1, width));
  }
}

}  // namespace comber::import

#include "opt/launch_facts.h"

#include <optional>

#include "ir/match.h"
#include "opt/places.h"
#include "opt/plain_access.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

// Each has a field for x, y and z. The hidden arguments are those of code object version 5 and later.
constexpr uint64_t packet_group_size = 4;
constexpr uint64_t hidden_block_count = 0;
constexpr uint64_t hidden_group_size = 12;
constexpr uint64_t hidden_remainder = 18;

class LaunchFacts : ir::Matcher {
 public:
  LaunchFacts(const ir::Function& function, const Program& program)
      : Matcher(function),
        kernel_(program.functions[function.index].kernel),
        has_hidden_sizes_(program.code_object_version >= 5) {}

  [[nodiscard]] std::optional<uint64_t> value_of(Value value) const {
    if (is(value, Op::icmp)) return is_in_whole_group(value) ? std::optional<uint64_t>(1) : std::nullopt;
    if (!is_plain(function_, value, Op::load)) return std::nullopt;
    if (kernel_.uniform_group_size && axis_read(value, Input::implicitarg_ptr, hidden_remainder, 2)) return 0;
    std::optional<unsigned> axis = axis_read(value, Input::implicitarg_ptr, hidden_group_size, 2);
    if (!axis) axis = axis_read(value, Input::dispatch_ptr, packet_group_size, 2);
    if (!axis || !kernel_.required_group_size) return std::nullopt;
    return (*kernel_.required_group_size)[*axis];
  }

 private:
  [[nodiscard]] bool is_input(Value value, Input input) const {
    return is(value, Op::input) && static_cast<Input>(aux(value)) == input;
  }

  /// Which of three fields of `bytes` each, from `first` on, the load reads.
  [[nodiscard]] std::optional<unsigned> axis_read(Value load, Input base, uint64_t first, unsigned bytes) const {
    const ir::Memory& memory = function_.memory[aux(load)];
    const Place place = place_of(function_, load);
    if (!is_input(place.root, base) || (base == Input::implicitarg_ptr && !has_hidden_sizes_)) return std::nullopt;
    const uint64_t offset = place.offset - first;
    const bool is_field = memory.access.bytes == bytes && offset % bytes == 0 && offset / bytes < 3;
    return is_field ? std::optional(static_cast<unsigned>(offset / bytes)) : std::nullopt;
  }

  /// Whether it asks if the workgroup's number is below the count of whole ones.
  [[nodiscard]] bool is_in_whole_group(Value test) const {
    const auto predicate = static_cast<ir::IntPredicate>(aux(test));
    if (!kernel_.uniform_group_size || (predicate != ir::IntPredicate::ult && predicate != ir::IntPredicate::ugt))
      return false;
    const unsigned lesser = predicate == ir::IntPredicate::ult ? 0 : 1;
    const Value count = arg(test, 1 - lesser);
    if (!is_plain(function_, count, Op::load)) return false;
    const std::optional<unsigned> axis = axis_read(count, Input::implicitarg_ptr, hidden_block_count, 4);
    return axis &&
           is_input(arg(test, lesser), static_cast<Input>(static_cast<unsigned>(Input::workgroup_id_x) + *axis));
  }

  const KernelInterface& kernel_;
  bool has_hidden_sizes_;
};

}  // namespace

void fold_launch_facts(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised || context.program.functions[function.index].kind != FunctionKind::kernel) return;
  const LaunchFacts facts(function, context.program);
  if (!any_instruction(function, [&](Value value) { return facts.value_of(value).has_value(); })) return;
  Rewriter rewriter(function, context);
  rewriter.run([&](Value value) {
    if (function[value].op == Op::phi) return rewriter.keep(value);
    const std::optional<uint64_t> bits = facts.value_of(value);
    return bits ? rewriter.builder.constant(function[value].type, *bits) : rewriter.builder.refold(value);
  });
}

}  // namespace comber::opt

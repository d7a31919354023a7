#include "opt/spaces.h"

#include <algorithm>

#include "ir/match.h"
#include "ir/pointers.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

/// Where a b64 points. Every value starts `unseen` and can only fall towards `unknown`.
enum class Origin : uint8_t { unseen, global, lds, scratch, unknown };
constexpr unsigned max_sweeps = 8;

Origin meet(Origin a, Origin b) {
  if (a == Origin::unseen || b == Origin::unseen) return std::max(a, b);
  return a == b ? a : Origin::unknown;
}

bool is_segment(Origin origin) { return origin == Origin::lds || origin == Origin::scratch; }

class SpaceInference : ir::Matcher {
 public:
  SpaceInference(ir::Function& function, const ir::PassContext& context)
      : Matcher(function), f_(function), context_(context), origin_(function.insts.size(), Origin::unseen) {}

  void run() {
    unsigned sweeps = 0;
    while (sweep()) {
      if (++sweeps == max_sweeps) return;
    }
    if (any_instruction(f_, [&](Value value) { return is_flat_access(f_, value) && is_known(arg(value, 0)); }))
      rewrite();
  }

  static bool is_flat_access(const ir::Function& function, Value value) {
    const ir::Inst& inst = function[value];
    return has_address(inst.op) && !has_trait(inst.op, Trait::transfer) &&
           function.memory[inst.aux].access.space == Space::flat;
  }

 private:
  [[nodiscard]] bool is_known(Value value) const {
    return origin_[value] != Origin::unseen && origin_[value] != Origin::unknown;
  }

  bool sweep() {
    bool changed = false;
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        if (type(value) != Type::b64) continue;
        const Origin origin = meet(origin_[value], derive(value));
        changed |= std::exchange(origin_[value], origin) != origin;
      }
    }
    return changed;
  }

  /// Null and undef may be taken to point anywhere, since they are never accessed.
  [[nodiscard]] Origin choice(Value value) const {
    return is_constant(value) && bits(value) != 0 ? Origin::unknown : origin_[value];
  }

  [[nodiscard]] Origin derive(Value value) const {
    switch (f_[value].op) {
      case Op::to_flat: return static_cast<Space>(aux(value)) == Space::lds ? Origin::lds : Origin::scratch;
      case Op::symbol_address: return Origin::global;
      case Op::kernel_argument: return is_buffer_argument(aux(value)) ? Origin::global : Origin::unknown;
      case Op::load: return is_set_by_host(value) ? Origin::global : Origin::unknown;
      case Op::extract: return is_set_by_host(arg(value, 0)) ? Origin::global : Origin::unknown;
      case Op::select: return meet(choice(arg(value, 1)), choice(arg(value, 2)));
      case Op::phi: {
        Origin result = Origin::unseen;
        for (const Value incoming : function_.args(value)) result = meet(result, choice(incoming));
        return result;
      }
      case Op::ptr_add:
      case Op::freeze: return origin_[arg(value, 0)] == Origin::unseen ? Origin::unknown : origin_[arg(value, 0)];
      default: return Origin::unknown;
    }
  }

  /// Only the host writes constant memory, and it has no addresses in LDS or scratch.
  [[nodiscard]] bool is_set_by_host(Value value) const {
    return is(value, Op::load) && f_.memory[aux(value)].access.space == Space::constant;
  }

  [[nodiscard]] bool is_buffer_argument(uint32_t offset) const {
    const std::vector<KernelArgument>& arguments = context_.program.functions[f_.index].kernel.arguments;
    const auto found = std::partition_point(arguments.begin(), arguments.end(),
                                            [&](const KernelArgument& argument) { return argument.offset < offset; });
    return found != arguments.end() && found->offset == offset && found->value_kind == "global_buffer";
  }

  void rewrite() {
    Rewriter rewriter(f_, context_);
    ir::Builder& b = rewriter.builder;
    std::vector<Value> offsets(origin_.size(), no_value);
    const auto offset_of = [&](Value value) {
      return offsets[value] != no_value ? offsets[value] : b.undef(Type::b32);
    };
    std::vector<Value> phis;
    rewriter.run([&](Value value) {
      if (is_flat_access(f_, value) && is_known(arg(value, 0))) {
        const Origin origin = origin_[arg(value, 0)];
        f_.memory[aux(value)].access.space = origin == Origin::global ? Space::global
                                             : origin == Origin::lds  ? Space::lds
                                                                      : Space::scratch;
        if (is_segment(origin)) f_.args(value)[0] = offsets[arg(value, 0)];
      }
      rewriter.keep(value);
      if (!is_segment(origin_[value])) return value;
      const Op op = f_[value].op;
      if (op == Op::to_flat) {
        offsets[value] = arg(value, 0);
      } else if (op == Op::phi) {
        offsets[value] = b.phi(Type::b32);
        phis.push_back(value);
      } else if (op == Op::select) {
        const Value if_true = offset_of(arg(value, 1));
        offsets[value] = b.select(arg(value, 0), if_true, offset_of(arg(value, 2)));
      } else if (op == Op::freeze) {
        offsets[value] = offset_of(arg(value, 0));  // A frozen poison has no object, and is never accessed.
      } else {
        const Value step = b.low(arg(value, 1));
        offsets[value] = ir::ptr_add(b, offset_of(arg(value, 0)), step);
      }
      return value;
    });
    std::vector<Value> incoming;
    for (const Value phi : phis) {
      incoming.clear();
      for (unsigned i = 0; i < f_[phi].arg_count; ++i) incoming.push_back(offset_of(arg(phi, i)));
      b.set_phi_args(offsets[phi], incoming);
    }
    remove_dead_code(f_);
  }

  ir::Function& f_;
  const ir::PassContext& context_;
  std::vector<Origin> origin_;
};

}  // namespace

void infer_spaces(ir::Function& function, const ir::PassContext& context) {
  const auto is_flat = [](const ir::Memory& memory) {
    return memory.access.space == Space::flat && memory.access.bytes != 0;
  };
  if (std::any_of(function.memory.begin(), function.memory.end(), is_flat)) SpaceInference(function, context).run();
}

}  // namespace comber::opt

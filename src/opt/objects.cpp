#include "opt/objects.h"

#include <algorithm>

#include "ir/objects.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

constexpr unsigned max_sweeps = 8;

struct Pointee {
  uint32_t object = ir::object::unknown;
  bool invariant = false;
  bool operator==(const Pointee&) const = default;
};
constexpr Pointee unseen{~uint32_t{0}};

Pointee meet(Pointee a, Pointee b) {
  if (a == unseen || b == unseen) return a == unseen ? b : a;
  return a == b ? a : Pointee{};
}

class ObjectInference {
 public:
  ObjectInference(ir::Function& function, const Program& program)
      : f_(function), program_(program), pointees_(function.insts.size(), unseen) {}

  void run() {
    for (unsigned sweeps = 0; sweep();) {
      if (++sweeps == max_sweeps) return;
    }
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        if (has_address(f_[value].op) && f_[f_.arg(value, 0)].type <= Type::b64)
          describe(f_.memory[f_[value].aux].access, pointees_[f_.arg(value, 0)]);
      }
    }
  }

 private:
  bool sweep() {
    bool changed = false;
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        if (f_[value].type != Type::b64 && f_[value].type != Type::b32) continue;
        const Pointee pointee = meet(pointees_[value], derive(value));
        changed |= std::exchange(pointees_[value], pointee) != pointee;
      }
    }
    return changed;
  }

  [[nodiscard]] Pointee of(Value value) const { return f_[value].op == Op::constant ? Pointee{} : pointees_[value]; }

  [[nodiscard]] Pointee derive(Value value) const {
    const ir::Inst& inst = f_[value];
    switch (inst.op) {
      case Op::kernel_argument: {
        const auto found = std::ranges::lower_bound(f_.pointer_arguments, inst.aux, {}, &ir::PointerArgument::offset);
        const bool is_listed =
            inst.type == Type::b64 && found != f_.pointer_arguments.end() && found->offset == inst.aux;
        return is_listed ? Pointee{found->object, found->invariant} : Pointee{};
      }
      case Op::input: {
        const auto input = static_cast<Input>(inst.aux);
        const bool is_data =
            input == Input::dispatch_ptr || input == Input::kernarg_ptr || input == Input::implicitarg_ptr;
        return is_data ? Pointee{ir::object::launch_data, true} : Pointee{};
      }
      case Op::symbol_address: {
        const Symbol& symbol = program_.symbols[inst.aux];
        if (symbol.kind != Symbol::Kind::variable || !symbol.defined) return {};
        return program_.variables[symbol.index].read_only ? Pointee{.invariant = true}
                                                          : Pointee{ir::object::device_memory};
      }
      case Op::lds_variable: return {inst.aux};
      case Op::select: return meet(of(f_.arg(value, 1)), of(f_.arg(value, 2)));
      case Op::phi: {
        Pointee result = unseen;
        for (const Value incoming : f_.args(value)) result = meet(result, of(incoming));
        return result;
      }
      case Op::ptr_add:
      case Op::freeze: return of(f_.arg(value, 0));
      default: return {};
    }
  }

  static void describe(MemoryAccess& access, Pointee pointee) {
    if (pointee == unseen || access.object != ir::object::unknown) return;
    access.object = pointee.object;
    if (pointee.invariant && !access.has(AccessFlag::store | AccessFlag::is_volatile) && !access.is_atomic())
      access.flags |= AccessFlag::invariant;
  }

  ir::Function& f_;
  const Program& program_;
  std::vector<Pointee> pointees_;
};

}  // namespace

void infer_objects(ir::Function& function, const ir::PassContext& context) {
  if (function.unoptimised) ObjectInference(function, context.program).run();
}

}  // namespace comber::opt

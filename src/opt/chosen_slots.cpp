#include "opt/chosen_slots.h"

#include <optional>

#include "ir/cfg.h"
#include "ir/pointers.h"
#include "opt/places.h"
#include "opt/plain_access.h"
#include "opt/rewriter.h"
#include "opt/whole_wave.h"

namespace comber::opt {
namespace {

struct SlotPlace {
  uint32_t slot;
  int64_t offset;
};

/// An access whose address is one of two pointers, plus a constant.
struct Choice {
  Place place;  ///< Its root is a select, or a phi of two ways in.
  std::array<std::optional<SlotPlace>, 2> slots;
};

class ChoiceSplitter {
 public:
  explicit ChoiceSplitter(ir::Function& function) : f_(function) {}

  [[nodiscard]] std::optional<Choice> find_choice(Value access) {
    if (!is_plain(f_, access, Op::load) && !is_plain(f_, access, Op::store)) return std::nullopt;
    const MemoryAccess& facts = f_.memory[f_[access].aux].access;
    if (facts.space != Space::scratch && facts.space != Space::flat) return std::nullopt;
    Choice choice{place_of(f_, access), {}};
    const ir::Inst& chooser = f_[choice.place.root];
    const bool is_join = chooser.op == Op::phi && chooser.arg_count == 2 && !ir::is_loop_header(f_, chooser.block);
    if (chooser.op != Op::select && !(is_join && f_.unoptimised)) return std::nullopt;
    for (unsigned side = 0; side < 2; ++side)
      choice.slots[side] = slot_that_holds(pointer_of(choice, side), choice.place.offset, facts);
    const auto& [first, second] = choice.slots;
    if (reads_slots(access, choice) && (f_.unoptimised || first->slot != second->slot)) return choice;
    return (first || second) && may_branch() ? std::optional(choice) : std::nullopt;
  }

  void run(const ir::PassContext& context) {
    const size_t block_count = f_.blocks.size();
    Rewriter rewriter(f_, context);
    rewriter.run([&](Value value) {
      const std::optional<Choice> choice = find_choice(value);
      return choice ? split(rewriter.builder, value, *choice) : rewriter.keep(value);
    });
    if (f_.blocks.size() != block_count) ir::order_blocks(f_);
    remove_dead_code(f_);
  }

 private:
  bool may_branch() {
    if (!may_branch_) may_branch_ = f_.unoptimised && !has_whole_wave_code(f_);
    return *may_branch_;
  }

  [[nodiscard]] Value pointer_of(const Choice& choice, unsigned side) const {
    return f_.arg(choice.place.root, side + (f_[choice.place.root].op == Op::select ? 1 : 0));
  }

  [[nodiscard]] bool reads_slots(Value access, const Choice& choice) const {
    return f_[access].op == Op::load && choice.slots[0] && choice.slots[1];
  }

  /// The slot in which the access would lie whole, if it went through this pointer.
  [[nodiscard]] std::optional<SlotPlace> slot_that_holds(Value pointer, int64_t offset,
                                                         const MemoryAccess& access) const {
    Place place = split_pointer(f_, pointer, offset);
    if (f_[place.root].op == Op::to_flat) place = split_pointer(f_, f_.arg(place.root, 0), place.offset);
    if (f_[place.root].op != Op::frame_address) return std::nullopt;
    const ir::StackSlot& slot = f_.slots[f_[place.root].aux];
    const uint32_t alignment = 1U << access.align_log2;
    const bool fits = place.offset >= 0 && place.offset + access.bytes <= slot.size;
    if (!fits || place.offset % alignment != 0 || slot.alignment < alignment) return std::nullopt;
    return SlotPlace{f_[place.root].aux, place.offset};
  }

  /// A new phi beside the one that chooses.
  Value phi_beside(ir::Builder& b, Value chooser, std::array<Value, 2> incoming) const {
    const BlockId here = b.block();
    b.set_block(f_[chooser].block);
    const Value phi = b.phi(b.type(incoming[0]));
    b.set_phi_args(phi, incoming);
    b.set_block(here);
    return phi;
  }

  /// What was known of the chosen address or value need not hold of the other.
  Value access_side(ir::Builder& b, Value access, const Choice& choice, unsigned side) const {
    const ir::Memory given = f_.memory[f_[access].aux];
    ir::Memory memory{.access = {.space = given.access.space, .align_log2 = given.access.align_log2}};
    memory.access.flags = f_[access].op == Op::load ? AccessFlag::load : AccessFlag::store;
    memory.access.bytes = given.access.bytes;
    memory.sign_extend = given.sign_extend;
    Value pointer = pointer_of(choice, side);
    int64_t offset = choice.place.offset;
    if (const std::optional<SlotPlace>& place = choice.slots[side]) {
      memory.access.space = Space::scratch;
      pointer = b.op(Op::frame_address, Type::b32, {}, place->slot);
      offset = place->offset;
    } else if (f_[choice.place.root].op == Op::phi) {
      const Value unused = b.undef(b.type(pointer));
      pointer = phi_beside(b, choice.place.root, side == 0 ? std::array{pointer, unused} : std::array{unused, pointer});
    }
    pointer = ir::ptr_add_imm(b, pointer, offset);
    return f_[access].op == Op::load ? b.load(f_[access].type, pointer, memory)
                                     : b.store(pointer, f_.arg(access, 2), memory);
  }

  Value split(ir::Builder& b, Value access, const Choice& choice) const {
    const Value chooser = choice.place.root;
    const Value is_first =
        f_[chooser].op == Op::select ? f_.arg(chooser, 0) : phi_beside(b, chooser, {b.b1(true), b.b1(false)});
    std::array<Value, 2> results{};
    const Type type = f_[access].type;
    if (reads_slots(access, choice)) {
      for (unsigned side = 0; side < 2; ++side) results[side] = access_side(b, access, choice, side);
      return by_parts(b, type, [&](Type part, unsigned first) {
        const Value if_first = b.extract(part, results[0], first);
        return b.select(is_first, if_first, b.extract(part, results[1], first));
      });
    }
    const std::array arms{b.new_block(), b.new_block()};
    const BlockId join = b.new_block();
    b.branch(is_first, arms[0], arms[1]);
    for (unsigned side = 0; side < 2; ++side) {
      b.set_block(arms[side]);
      results[side] = access_side(b, access, choice, side);
      b.jump(join);
    }
    b.set_block(join);
    if (type == Type::none) return no_value;
    return by_parts(b, type, [&](Type part, unsigned first) {
      std::array<Value, 2> incoming{};
      for (unsigned side = 0; side < 2; ++side) {
        b.set_block(arms[side]);
        incoming[side] = b.extract(part, results[side], first);
      }
      b.set_block(join);
      const Value phi = b.phi(part);
      b.set_phi_args(phi, incoming);
      return phi;
    });
  }

  /// Selects and phis take no tuples.
  template <typename Make>
  static Value by_parts(ir::Builder& b, Type type, Make make) {
    if (type <= Type::b64) return make(type, 0);
    std::vector<Value> parts(ir::dwords(type));
    for (unsigned first = 0; first < parts.size(); ++first) parts[first] = make(Type::b32, first);
    return b.concat(parts);
  }

  ir::Function& f_;
  std::optional<bool> may_branch_;
};

}  // namespace

void split_accesses_of_chosen_slots(ir::Function& function, const ir::PassContext& context) {
  ChoiceSplitter splitter(function);
  if (any_instruction(function, [&](Value value) { return splitter.find_choice(value).has_value(); }))
    splitter.run(context);
}

}  // namespace comber::opt

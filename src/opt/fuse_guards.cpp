#include "opt/fuse_guards.h"

#include <algorithm>
#include <ranges>

#include "ir/cfg.h"
#include "opt/guard.h"
#include "opt/plain_access.h"
#include "opt/pressure.h"
#include "opt/simplify.h"
#include "opt/whole_wave.h"

namespace comber::opt {
namespace {

constexpr size_t most_open_guards = 16;
constexpr size_t most_raised = 48;
/// What a guard takes in is alive sooner. These two bound the registers that this costs.
constexpr unsigned most_taken_dwords = 32;
constexpr size_t most_passed = 384;

/// What a block does to memory.
enum class Touch : uint8_t { none, reads, stores, anything };

class GuardFuser {
 public:
  explicit GuardFuser(ir::Function& function) : f_(function), repeated_(function) {}

  bool run() {
    bool any = false;
    BlockId last_join = no_block;
    for (BlockId head = 0; head < f_.blocks.size(); ++head) {
      const std::optional<Guard> guard = guard_at(f_, head);
      if (!guard) continue;
      if (std::exchange(last_join, guard->join) != head) open_.clear();
      if (!open_.empty()) pass(touch_of(head, false), f_.blocks[head].insts.size(), no_block);
      any |= visit(*guard);
    }
    return any;
  }

 private:
  /// An earlier guard of the chain that may still take bodies.
  struct Open : Guard {
    unsigned taken_dwords = 0;
    size_t passed = 0;
    bool passed_read = false;
  };

  /// A body that is to move may hold nothing that depends on where it stands.
  [[nodiscard]] Touch touch_of(BlockId block, bool is_to_move) const {
    Touch touch = Touch::none;
    for (const Value value : f_.blocks[block].insts) {
      const Op op = f_[value].op;
      if (op == Op::phi || is_terminator(op) || ir::is_pure(f_, value)) continue;
      if (op == Op::load || op == Op::store) {
        const MemoryAccess& access = f_.memory[f_[value].aux].access;
        if (access.is_atomic() || access.has(AccessFlag::is_volatile)) return Touch::anything;
        touch = std::max(touch, op == Op::load ? Touch::reads : Touch::stores);
      } else if (is_to_move || ir::has_side_effects(f_, value)) {
        return Touch::anything;
      } else if (may_touch_memory(f_, value)) {
        touch = std::max(touch, Touch::reads);
      }
    }
    return touch;
  }

  /// Later bodies would pass this code on their way to any open guard but the one whose body is `inside`.
  void pass(Touch touch, size_t length, BlockId inside) {
    std::erase_if(open_, [&](Open& open) {
      if (open.body == inside) return false;
      open.passed += length;
      open.passed_read |= touch == Touch::reads;
      return touch >= Touch::stores || open.passed > most_passed;
    });
  }

  bool visit(const Guard& guard) {
    const Touch touch = touch_of(guard.body, true);
    const size_t length = f_.blocks[guard.body].insts.size();
    const auto same = std::ranges::find_if(
        open_, [&](const Open& open) { return open.condition == guard.condition && open.side == guard.side; });
    if (same != open_.end()) {
      const bool keeps_order = touch <= Touch::reads || (touch == Touch::stores && !same->passed_read);
      if (keeps_order) draw_in(*same, guard);
      if (keeps_order && fuse(*same, guard)) {
        pass(touch, length, same->body);
        return true;
      }
      open_.erase(same);
    }
    pass(touch, length, no_block);
    if (open_.size() == most_open_guards) open_.erase(open_.begin());
    open_.push_back({guard});
    return false;
  }

  /// Moves into the body what only it reads and what lies after `into`, so that this need not be computed before.
  void draw_in(const Guard& into, const Guard& guard) {
    if (uses_.empty()) uses_ = count_uses(f_);
    auto& body = f_.blocks[guard.body].insts;
    std::vector<Value> users(body.rbegin(), body.rend());
    std::vector<BlockId> sources;
    const size_t most = body.size() + most_passed;
    for (size_t i = 0; i < users.size(); ++i) {
      for (const Value arg : f_.args(users[i])) {
        const BlockId block = f_[arg].block;
        if (--uses_[arg] != 0 || block < into.join || block > guard.head || users.size() == most || !can_move(f_, arg))
          continue;
        f_[arg].block = guard.body;
        users.push_back(arg);
        sources.push_back(block);
      }
    }
    for (const Value user : users) {
      for (const Value arg : f_.args(user)) ++uses_[arg];
    }
    body.assign(users.rbegin(), users.rend());
    std::ranges::sort(sources);
    for (const BlockId block : std::ranges::subrange(sources.begin(), std::ranges::unique(sources).begin()))
      std::erase_if(f_.blocks[block].insts, [&](Value value) { return f_[value].block != block; });
  }

  /// A count that is too high only keeps a value where it is.
  void redirect(Value& arg, Value now) {
    if (std::exchange(arg, now) != now) ++uses_[now];
  }

  /// A phi of the guard's join is its argument on either side.
  [[nodiscard]] Value seen_from(const Guard& guard, BlockId pred, Value value) const {
    const bool is_joined = f_[value].op == Op::phi && f_[value].block == guard.join;
    return is_joined ? f_.arg(value, ir::pred_index(f_, guard.join, pred)) : value;
  }

  /// Lists what must move to the head of `into` for the value to be there. The depth is at most `most_raised`.
  bool plan_raise(const Guard& into, Value value, size_t depth) {
    if (f_[value].block == no_block || f_[value].block <= into.head || std::ranges::count(raised_, value) != 0)
      return true;
    if (raised_.size() + depth >= most_raised || !can_move(f_, value)) return false;
    if (!std::ranges::all_of(f_.args(value), [&](Value arg) { return plan_raise(into, arg, depth + 1); })) return false;
    raised_.push_back(value);
    return true;
  }

  bool plan(const Guard& into, const Guard& guard) {
    raised_.clear();
    const auto is_reachable = [&](Value value) {
      return f_[value].block == guard.body || seen_from(into, into.body, value) != value || plan_raise(into, value, 0);
    };
    const auto reads_reachable = [&](Value value) { return std::ranges::all_of(f_.args(value), is_reachable); };
    return std::ranges::all_of(f_.blocks[guard.body].insts, reads_reachable) &&
           std::ranges::all_of(ir::phis(f_, guard.join), reads_reachable);
  }

  bool fuse(Open& into, const Guard& guard) {
    const std::span<const Value> phis = ir::phis(f_, guard.join);
    unsigned taken = into.taken_dwords;
    for (const Value phi : phis) taken += dwords(f_[phi].type);
    if (taken > most_taken_dwords || !plan(into, guard)) return false;
    into.taken_dwords = taken;

    for (const Value value : raised_) {
      std::erase(f_.blocks[f_[value].block].insts, value);
      raise_to(f_, value, into.head);
      add_before_terminator(into.head, value);
    }
    auto& body = f_.blocks[guard.body].insts;
    for (const Value value : std::span(body).first(body.size() - 1)) {
      for (Value& arg : f_.args(value)) redirect(arg, repeated_(seen_from(into, into.body, arg)));
      if (const Value earlier = earlier_load(into.body, value); earlier != no_value) repeated_.set(value, earlier);
      f_[value].block = into.body;
      add_before_terminator(into.body, value);
    }
    body.erase(body.begin(), body.end() - 1);
    move_phis(into, guard);
    return true;
  }

  /// A load near the block's end that gives what `load` would give there; or no_value.
  [[nodiscard]] Value earlier_load(BlockId block, Value load) const {
    if (!is_plain(f_, load, Op::load) || f_.known[load].stated) return no_value;
    const std::span<const Value> list = f_.blocks[block].insts;
    for (const Value other :
         list.last(std::min(list.size(), most_raised)) | std::views::reverse | std::views::drop(1)) {
      if (ir::has_side_effects(f_, other)) break;
      if (is_plain(f_, other, Op::load) && load_alike(f_, load, other) && !f_.known[other].stated &&
          std::ranges::equal(f_.args(load), f_.args(other)))
        return other;
    }
    return no_value;
  }

  void add_before_terminator(BlockId block, Value value) {
    auto& list = f_.blocks[block].insts;
    list.insert(list.end() - 1, value);
  }

  void move_phis(const Guard& into, const Guard& guard) {
    const std::span<const Value> phis = ir::phis(f_, guard.join);
    const uint32_t taken = ir::pred_index(f_, into.join, into.body);
    const bool is_mirrored = taken != ir::pred_index(f_, guard.join, guard.body);
    for (const Value phi : phis) {
      const std::span<Value> args = f_.args(phi);
      if (is_mirrored) std::swap(args[0], args[1]);
      redirect(args[taken], repeated_(seen_from(into, into.body, args[taken])));
      redirect(args[1 - taken], seen_from(into, into.head, args[1 - taken]));
      f_[phi].block = into.join;
    }
    auto& to = f_.blocks[into.join].insts;
    to.insert(to.begin() + std::ssize(ir::phis(f_, into.join)), phis.begin(), phis.end());
    auto& from = f_.blocks[guard.join].insts;
    from.erase(from.begin(), from.begin() + std::ssize(phis));
  }

  ir::Function& f_;
  Replacements repeated_;  ///< Loads that their new guard has already.
  std::vector<uint32_t> uses_;
  std::vector<Open> open_;
  std::vector<Value> raised_;  ///< Operands first.
};

}  // namespace

void fuse_guards(ir::Function& function, const ir::PassContext& context) {
  constexpr size_t blocks_of_two_guards = 5;
  if (function.blocks.size() < blocks_of_two_guards || has_whole_wave_code(function)) return;
  if (GuardFuser(function).run()) simplify(function, context);
}

}  // namespace comber::opt

#include "opt/guard_indices.h"

#include <algorithm>
#include <optional>

#include "ir/cfg.h"
#include "ir/properties.h"
#include "isa/target.h"
#include "opt/index_runs.h"
#include "opt/whole_wave.h"

namespace comber::opt {
namespace {

using ir::IntPredicate;

/// Bounds the growth of the code, and leaves alone a block whose time goes elsewhere.
constexpr size_t most_copied_per_access = 16;

class IndexGuards : ir::Matcher {
 public:
  IndexGuards(ir::Function& function, const ir::PassContext& context)
      : Matcher(function),
        f_(function),
        b_(function, context.program.functions[function.index]),
        mask_type_(ir::dwords_type(context.target.wave_size / 32)),
        uses_(count_uses(function)),
        notes_(function.insts.size()) {}

  /// Whether it has changed the block.
  bool guard(BlockId block, std::vector<IndexRun> runs) {
    block_ = block;
    runs_ = std::move(runs);
    insts_ = f_.blocks[block].insts;
    for (uint32_t position = 0; position < insts_.size(); ++position) notes_[insts_[position]].position = position;
    // The longest run decides where the test goes; others that can be tested there join it.
    start_ = start_of(runs_[0]);
    std::erase_if(runs_, [&](const IndexRun& run) { return start_of(run) > start_; });
    if (!choose_end() || !may_copy()) return false;
    split();
    return true;
  }

 private:
  struct Note {
    uint32_t position = 0;
    bool follows_run = false;
    uint32_t run = 0;
    uint32_t member = 0;  ///< Zero unless it is an access that steps from the member before.
    Value copy = no_value;
  };

  [[nodiscard]] bool is_local(Value value) const { return value != no_value && f_[value].block == block_; }

  /// The first position in the block at which the run's first index can be computed.
  [[nodiscard]] uint32_t start_of(const IndexRun& run) const {
    auto start = static_cast<uint32_t>(ir::phis(f_, block_).size());
    const auto follow = [&](Value value) {
      if (is_local(value) && !is_arrival(f_[value].op)) start = std::max(start, notes_[value].position + 1);
    };
    for (unsigned i = 0; i < run.first_index.count; ++i) follow(run.first_index.terms[i].value);
    follow(run.first_index.stride.value);
    return start;
  }

  /// The copies end with the last value that follows from a run, but leave comparisons to the branch that reads them.
  bool choose_end() {
    size_t accesses = 0;
    for (const IndexRun& run : runs_) {
      accesses += run.members.size();
      for (const IndexRun::Member& member : run.members) notes_[member.access].follows_run = true;
    }
    const auto follows_run = [&](Value value) { return is_local(value) && notes_[value].follows_run; };
    end_ = start_;
    for (uint32_t position = start_; position + 1 < insts_.size(); ++position) {
      const Value value = insts_[position];
      if (!follows_run(value) && (type(value) == Type::b1 || std::ranges::none_of(f_.args(value), follows_run)))
        continue;
      notes_[value].follows_run = true;
      end_ = position + 1;
    }
    return end_ != start_ && end_ - start_ <= accesses * most_copied_per_access;
  }

  /// Leaves in `uses_` those from outside the copied part.
  bool may_copy() {
    const std::span<const Value> part = std::span(insts_).subspan(start_, end_ - start_);
    for (const Value value : part) {
      for (const Value operand : f_.args(value)) {
        if (is_local(operand)) --uses_[operand];
      }
    }
    const auto is_tied_to_block = [&](Value value) { return f_[value].op == Op::div_scale_flag; };
    const auto may_be_doubled = [&](Value value) {
      const Op op = f_[value].op;
      const bool is_plain_access = has_address(op) && !has_trait(op, Trait::transfer);
      return (!is_action(op) || is_plain_access || ir::is_pure(f_, value)) &&
             (uses_[value] == 0 || type(value) <= Type::b64);
    };
    return std::ranges::none_of(insts_, is_tied_to_block) && std::ranges::all_of(part, may_be_doubled);
  }

  void split() {
    const BlockId join = ir::split_block(f_, block_, end_);
    const BlockId as_written = ir::split_block(f_, block_, start_);
    const BlockId stepping = ir::add_block(f_);
    const std::vector<Value> part = std::exchange(f_.blocks[as_written].insts, {});

    b_.set_block(block_);
    b_.set_location(f_[runs_[0].members[0].access].location);
    Value wraps = b_.b1(false);
    for (const IndexRun& run : runs_) wraps = b_.bit_or(wraps, leaves_range(run));
    const Value lanes = b_.intrinsic(ir::Intrinsic::ballot, mask_type_, {wraps});
    b_.branch(b_.icmp_imm(IntPredicate::ne, lanes, 0), as_written, stepping);

    const std::vector<Value> slow = copy(part, as_written, join);
    for (uint32_t run = 0; run < runs_.size(); ++run) {
      for (uint32_t member = 0; member < runs_[run].members.size(); ++member) {
        Note& note = notes_[runs_[run].members[member].access];
        note.run = run;
        note.member = member;
      }
    }
    const std::vector<Value> fast = copy(part, stepping, join);

    // Each value that is used elsewhere becomes the phi of its two copies.
    std::vector<Value> phis;
    for (size_t position = 0; position < part.size(); ++position) {
      const Value value = part[position];
      if (uses_[value] == 0) continue;
      f_[value] = {.op = Op::phi, .type = type(value), .block = join, .location = f_[value].location};
      b_.set_phi_args(value, std::array{slow[position], fast[position]});
      phis.push_back(value);
    }
    f_.blocks[join].insts.insert(f_.blocks[join].insts.begin(), phis.begin(), phis.end());
  }

  Value compute(const LinearForm& form) {
    Value sum = b_.b32(0);
    const auto add = [&](Value value, uint32_t factor) {
      sum = factor == ~0U ? b_.sub(sum, value) : b_.add(sum, b_.mul(value, b_.b32(factor)));
    };
    for (const LinearForm::Term& term : std::span(form.terms).first(form.count)) {
      const Value value = b_.lshr_imm(b_.bit_xor(term.value, b_.b32(term.flipped)), term.shift);
      add(term.times == no_value ? value : b_.mul(value, term.times), term.factor);
    }
    if (form.stride.value != no_value) add(form.stride.value, form.stride.factor);
    return b_.add_imm(sum, form.constant);
  }

  Value strides(const IndexRun& run, uint64_t count) {
    return count == 0 ? b_.b64(0) : b_.mul(b_.sext(Type::b64, run.first_index.stride.value), b_.b64(count));
  }

  /// True in the lanes for which some member's index may wrap.
  Value leaves_range(const IndexRun& run) {
    const Value first = compute(run.first_index);
    const bool is_signed = run.extension == Extension::sign;
    const auto [top, bottom] = std::ranges::minmax(run.members, {}, &IndexRun::Member::rows);
    const auto [left, right] = std::ranges::minmax(run.members, {}, &IndexRun::Member::elements);
    const auto is_outside = [&](int64_t rows, int64_t elements) {
      if (rows != 0) {
        const Value wide = b_.convert(is_signed ? Op::sext : Op::zext, Type::b64, first);
        // Counted from the least index, which makes the upper dword zero inside the range.
        const Value distance = b_.add_imm(strides(run, rows), elements - (is_signed ? int64_t{INT32_MIN} : 0));
        return b_.icmp_imm(IntPredicate::ne, b_.high(b_.add(wide, distance)), 0);
      }
      if (elements == 0) return b_.b1(false);
      if (elements > 0) {
        return b_.icmp_imm(is_signed ? IntPredicate::sgt : IntPredicate::ugt, first,
                           (is_signed ? INT32_MAX : UINT32_MAX) - elements);
      }
      return b_.icmp_imm(is_signed ? IntPredicate::slt : IntPredicate::ult, first,
                         (is_signed ? INT32_MIN : 0) - elements);
    };
    Value outside = b_.b1(false);
    for (const int64_t rows : {top.rows, bottom.rows}) {
      for (const int64_t elements : {left.elements, right.elements})
        outside = b_.bit_or(outside, is_outside(rows, elements));
    }
    return outside;
  }

  [[nodiscard]] Value copy_of(Value value) const {
    return value < notes_.size() && notes_[value].copy != no_value ? notes_[value].copy : value;
  }

  Value stepped_address(const Note& note) {
    const IndexRun& run = runs_[note.run];
    const IndexRun::Member& from = run.members[note.member - 1];
    const IndexRun::Member& to = run.members[note.member];
    const Value row = b_.add(arg(copy_of(from.access), 0), strides(run, (to.rows - from.rows) * run.element_bytes));
    return b_.add_imm(row, (to.elements - from.elements) * run.element_bytes + to.bytes - from.bytes);
  }

  /// Fills `block` with copies of the part's instructions, and gives them.
  std::vector<Value> copy(std::span<const Value> part, BlockId block, BlockId join) {
    std::vector<Value> copies;
    std::vector<Value> operands;
    b_.set_block(block);
    for (const Value value : part) {
      ir::Inst inst = f_[value];
      b_.set_location(inst.location);
      operands.clear();
      for (const Value operand : f_.args(value)) operands.push_back(copy_of(operand));
      if (notes_[value].member != 0) operands[0] = stepped_address(notes_[value]);
      if (ir::is_memory(inst.op)) {
        inst.aux = static_cast<uint32_t>(f_.memory.size());
        f_.memory.push_back(ir::Memory(f_.memory[aux(value)]));
      }
      copies.push_back(notes_[value].copy = ir::append(f_, block, inst, operands));
      f_.known[copies.back()] = known(value);
    }
    for (const Value value : part) notes_[value].copy = no_value;
    b_.jump(join);
    return copies;
  }

  ir::Function& f_;
  ir::Builder b_;
  Type mask_type_;
  std::vector<uint32_t> uses_;
  std::vector<Note> notes_;  ///< By value, for those that the pass found.
  BlockId block_ = 0;
  std::vector<Value> insts_;  ///< The block as it was.
  std::vector<IndexRun> runs_;
  uint32_t start_ = 0;  ///< Of the part that is copied.
  uint32_t end_ = 0;
};

}  // namespace

void guard_indices(ir::Function& function, const ir::PassContext& context) {
  std::optional<IndexGuards> guards;
  bool changed = false;
  for (BlockId block = 0, count = function.blocks.size(); block < count; ++block) {
    std::vector<IndexRun> runs = find_index_runs(function, function.blocks[block].insts);
    if (runs.empty()) continue;
    if (!guards && has_whole_wave_code(function)) return;
    if (!guards) guards.emplace(function, context);
    changed |= guards->guard(block, std::move(runs));
  }
  if (!changed) return;
  ir::order_blocks(function);
  remove_dead_code(function);
}

}  // namespace comber::opt

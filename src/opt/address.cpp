#include "opt/address.h"

#include <algorithm>
#include <bit>

#include "ir/properties.h"
#include "ir/scalar_load.h"
#include "isa/features.h"
#include "isa/table.h"
#include "opt/anchors.h"
#include "opt/clobbers.h"
#include "opt/exact_sum.h"

namespace comber::opt {
namespace {

constexpr uint32_t none = ~uint32_t{0};
/// Triton masks a buffer access by giving it this offset, which is beyond the size of any of its buffers.
constexpr uint32_t masked_offset = 0x80000000;

struct Access {
  uint32_t group = none;
  int64_t constant = 0;
};

class AddressLowering : ir::Matcher {
 public:
  AddressLowering(ir::Function& function, const ir::PassContext& context)
      : Matcher(function),
        f_(function),
        target_(context.target),
        kernel_(context.program.functions[function.index].kernel),
        rewriter_(function, context),
        b_(rewriter_.builder),
        anchors_(b_, target_),
        accesses_(function.memory.size()),
        table_(std::bit_ceil(function.memory.size() * 2), none) {}

  void run() {
    for (const ir::Memory& each : f_.memory)
      first_base_ = std::max({first_base_, each.access.base + 1, each.lds.base + 1});
    rewriter_.reuse_across_blocks();
    rewriter_.replaced.keep_known_bits();
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        if (has_address(value)) classify(value);
      }
    }
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      runs_whole_ = true;
      for (const Value value : f_.blocks[block].insts) {
        if (has_address(value)) note_span(accesses_[aux(value)], block);
        runs_whole_ &= !may_not_return(f_, value);
      }
      rewriter_.stream(block, [&](Value value) {
        if (has_address(value)) return lower(value);
        const Op op = f_[value].op;
        if (kind(op) != OpKind::repack && kind(op) != OpKind::integer) return rewriter_.keep(value);
        b_.keep(value);
        return value;
      });
    }
    rewriter_.replaced.apply_to_phis(f_);
  }

 private:
  [[nodiscard]] bool has_address(Value value) const { return ir::has_address(f_[value].op); }
  [[nodiscard]] ir::Memory& memory(Value access) const { return f_.memory[aux(access)]; }
  [[nodiscard]] unsigned address_position(Value access) const {
    return memory(access).access.space == Space::buffer ? 1 : 0;
  }
  [[nodiscard]] bool is_transfer(Value access) const { return has_trait(f_[access].op, Trait::transfer); }

  /// Whether a buffer's offset is `select(mask, offset, masked_offset)`, and anything above that is out of range too.
  [[nodiscard]] bool is_masked(Value access) const {
    if (memory(access).access.space != Space::buffer || memory(access).indexed) return false;
    const Value offset = arg(access, 1);
    const Value descriptor = arg(access, 0);
    if (!is(offset, Op::select) || !equals(arg(offset, 2), masked_offset) || !is(descriptor, Op::concat)) return false;
    if (target_.has(isa::Feature::wide_buffer_records)) return false;
    // The third dword is the size in bytes, if the stride in the upper half of the second is zero. The fourth must ask
    // for a check of the offset: no ADD_TID_ENABLE, and from gfx10 on an OOB_SELECT of 3.
    const ir::KnownBits second = known_dword(descriptor, 1);
    const ir::KnownBits fourth = known_dword(descriptor, 3);
    const bool checks_offset =
        (fourth.zero >> 23 & 1) != 0 && (target_.processor->generation < 10 || (fourth.one >> 28 & 3) == 3);
    return checks_offset && second.zero >> 16 == 0xffff &&
           unsigned_max(known_dword(descriptor, 2), 32) <= masked_offset;
  }

  [[nodiscard]] ir::KnownBits known_dword(Value concat, unsigned dword) const {
    for (const Value part : function_.args(concat)) {
      const unsigned size = dwords(type(part));
      if (dword < size && size > 2) return {};
      if (dword < size)
        return {known(part).zero >> dword * 32 & UINT32_MAX, known(part).one >> dword * 32 & UINT32_MAX};
      dword -= size;
    }
    return {};
  }

  [[nodiscard]] Value address_of(Value access) const {
    const Value address = arg(access, address_position(access));
    return is_masked(access) ? arg(address, 1) : address;
  }

  void classify(Value access) {
    const ir::Memory& description = memory(access);
    if (description.access.space != Space::buffer && !equals(arg(access, 1), 0)) return;
    LinearForm form = linear_form(f_, address_of(access));
    form.constant += description.offset;
    if (!fits_signed(form.constant, 31)) return;
    std::array<Value, 3> context{};
    if (description.access.space == Space::buffer) {
      context = {arg(access, 0), arg(access, 2), description.indexed ? arg(access, 3) : no_value};
    }
    const uint32_t index = find_group(form, description.access.space, context);
    groups_[index].last_block = f_[access].block;
    accesses_[aux(access)] = {index, form.constant};
  }

  void note_span(Access entry, BlockId block) {
    if (entry.group == none) return;
    AccessGroup& group = groups_[entry.group];
    const bool is_first = std::exchange(group.block, block) != block;
    group.least = is_first ? entry.constant : std::min(group.least, entry.constant);
    group.most = is_first ? entry.constant : std::max(group.most, entry.constant);
  }

  uint32_t find_group(const LinearForm& form, Space space, const std::array<Value, 3>& context) {
    for (size_t slot = (form.hash_of_terms() >> 32) + context[0] + context[1] + context[2];; ++slot) {
      uint32_t& index = table_[slot & (table_.size() - 1)];
      if (index == none) {
        index = static_cast<uint32_t>(groups_.size());
        groups_.push_back({form, space, context});
      }
      const AccessGroup& group = groups_[index];
      if (group.space == space && group.context == context && group.form.has_same_terms(form)) return index;
    }
  }

  [[nodiscard]] isa::OffsetRange offsets(Value access) const {
    const MemoryAccess& facts = memory(access).access;
    const bool is_scalar = ir::may_use_scalar_cache(f_, access) && facts.align_log2 >= 2;
    isa::Format format = is_scalar ? isa::Format::smem : isa::Format::global;
    if (facts.space == Space::flat) format = isa::Format::flat;
    if (facts.space == Space::lds || facts.space == Space::gds) format = isa::Format::ds;
    if (facts.space == Space::scratch) format = isa::Format::scratch;
    if (facts.space == Space::buffer) format = isa::Format::mubuf;
    isa::OffsetRange range = isa::offset_range(target_, format);
    if (format != isa::Format::global) range.least = 0;
    return range;
  }

  Value lower(Value access) {
    const Access entry = accesses_[aux(access)];
    refine_facts(access, entry);
    if (is_transfer(access) || entry.group == none) {
      const bool is_global = memory(access).access.space == Space::global && equals(arg(access, 1), 0);
      if (is_global) set_address(access, anchors_.split(arg(access, 0), 0));
      return rewriter_.keep(access);
    }
    AccessGroup& group = groups_[entry.group];
    group.all_run = runs_whole_;
    const Anchor anchor =
        anchors_.find({access, address_of(access), is_masked(access), entry.constant, offsets(access)}, group);
    set_address(access, anchor);
    memory(access).offset = static_cast<int32_t>(entry.constant - anchor.constant);
    if (!ir::may_use_scalar_cache(f_, access)) return rewriter_.keep(access);
    if (memory(access).access.bytes < 4) return load_whole_dword(access);
    const Value argument = memory(access).offset % 4 != 0 ? between_arguments(access)
                                                          : as_kernel_argument(access, memory(access), type(access));
    return argument != no_value ? argument : rewriter_.keep(access);
  }

  void set_address(Value access, const Anchor& anchor) {
    if (memory(access).access.space != Space::buffer) {
      f_.args(access)[0] = anchor.base;
      f_.args(access)[1] = anchor.lane;
      return;
    }
    const Value old = arg(access, 1);
    const Value offset = is_masked(access) ? b_.select(arg(old, 0), anchor.base, arg(old, 2)) : anchor.base;
    f_.args(access)[1] = offset;
  }

  void refine_facts(Value access, Access entry) {
    ir::Memory& description = memory(access);
    MemoryAccess& facts = description.access;
    if (entry.group == none) return;
    facts.base = first_base_ + entry.group;
    facts.displacement = static_cast<int32_t>(entry.constant);
    if (facts.space == Space::buffer) return;
    const Value address = arg(access, 0);
    const unsigned zeros =
        std::min<unsigned>(trailing_zeros(known(address)), std::countr_zero(description.offset | 64U));
    facts.align_log2 = std::max<unsigned>(facts.align_log2, zeros);
    if (facts.space == Space::lds && facts.object == 0 && most(address) < 1U << 20 &&
        !facts.has(AccessFlag::known_range)) {
      facts.flags |= AccessFlag::known_range;
      facts.begin = static_cast<int32_t>(known(address).one) + description.offset;
      facts.end = static_cast<int32_t>(most(address)) + description.offset + facts.bytes;
    }
  }

  /// A load of a hidden argument as a `kernel_argument`, which selection loads with the others; else no_value.
  Value as_kernel_argument(Value load, const ir::Memory& description, Type result) {
    const Value base = arg(load, 0);
    if (!is(base, Op::input) || !equals(arg(load, 1), 0) || result > Type::b64) return no_value;
    const auto input = static_cast<Input>(aux(base));
    if (input != Input::implicitarg_ptr && input != Input::kernarg_ptr) return no_value;
    const int64_t offset =
        int64_t{description.offset} + (input == Input::implicitarg_ptr ? kernel_.implicit_offset : 0);
    if (offset < 0 || offset % 4 != 0 || offset + description.access.bytes > kernel_.kernarg_size) return no_value;
    return b_.op(Op::kernel_argument, result, {}, static_cast<uint32_t>(offset));
  }

  /// A dword that starts inside one of the kernel's arguments, as the workgroup's sizes along y and z do; or no_value.
  Value between_arguments(Value load) {
    if (type(load) != Type::b32) return no_value;
    ir::Memory aligned = memory(load);
    const unsigned skipped = aligned.offset & 3;
    aligned.offset -= static_cast<int32_t>(skipped);
    const Value low = as_kernel_argument(load, aligned, Type::b32);
    aligned.offset += 4;
    const Value high = as_kernel_argument(load, aligned, Type::b32);
    return low == no_value || high == no_value ? no_value : b_.ternary(Op::fshr, high, low, b_.b32(skipped * 8));
  }

  /// The scalar unit loads only dwords, and reading the rest of an aligned one is harmless.
  Value load_whole_dword(Value load) {
    ir::Memory wide = memory(load);
    const unsigned bytes = wide.access.bytes;
    const bool has_aligned_base = trailing_zeros(known(arg(load, 0))) >= 2 && trailing_zeros(known(arg(load, 1))) >= 2;
    const unsigned skipped = wide.access.align_log2 >= 2 ? 0 : wide.offset & 3;
    if ((wide.access.align_log2 < 2 && !has_aligned_base) || skipped + bytes > 4) return rewriter_.keep(load);
    wide.offset -= static_cast<int32_t>(skipped);
    wide.access.displacement -= static_cast<int32_t>(skipped);
    if (wide.access.has(AccessFlag::known_range)) {
      wide.access.begin -= static_cast<int32_t>(skipped);
      wide.access.end += static_cast<int32_t>(4 - skipped - bytes);
    }
    wide.access.bytes = 4;
    wide.access.align_log2 = 2;
    const Op extension = std::exchange(wide.sign_extend, false) ? Op::sbfe : Op::ubfe;
    Value dword = as_kernel_argument(load, wide, Type::b32);
    if (dword == no_value) dword = b_.memory(Op::load, Type::b32, f_.args(load), wide);
    const Value field = b_.ternary(extension, dword, b_.b32(skipped * 8), b_.b32(bytes * 8));
    return type(load) == Type::b16 ? b_.trunc16(field) : field;
  }

  ir::Function& f_;
  const isa::Target& target_;
  const KernelInterface& kernel_;
  Rewriter rewriter_;
  ir::Builder& b_;
  Anchors anchors_;
  std::vector<Access> accesses_;  ///< Beside Function::memory.
  std::vector<AccessGroup> groups_;
  bool runs_whole_ = false;      ///< A lane that enters the block at hand reaches its end.
  uint32_t first_base_ = 1;      ///< Above those that import gave.
  std::vector<uint32_t> table_;  ///< Groups by the hash of their terms.
};

}  // namespace

void lower_addresses(ir::Function& function, const ir::PassContext& context) {
  if (function.memory.empty()) return;
  mark_invariant_loads(function, context.program.functions[function.index]);
  AddressLowering(function, context).run();
  remove_dead_code(function);
}

}  // namespace comber::opt

#include "opt/merge.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <tuple>

#include "ir/match.h"
#include "ir/properties.h"
#include "ir/scalar_load.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

constexpr uint32_t max_distance = 96;
constexpr uint32_t none = ~uint32_t{0};
/// The policy bits that ask for a swizzled buffer, on one chip or another.
constexpr uint8_t swizzle_bits = 0x48;

/// An instruction that touches memory; no_value once it has been merged into another.
struct Event {
  Value value;
  uint32_t memory;
  bool writes;
};

struct Candidate {
  std::array<uint32_t, 6> key;  ///< Equal for accesses that may merge.
  int32_t offset;
  uint32_t event;
  bool operator<(const Candidate& other) const {
    return std::tie(key, offset, event) < std::tie(other.key, other.offset, other.event);
  }
};

/// Accesses that become one, which stands where `leader` did.
struct Run {
  Value leader;
  ir::Memory memory;
  std::vector<Value> members;  ///< By offset.
  Value result = no_value;
};

class Merger : ir::Matcher {
 public:
  Merger(ir::Function& function, const ir::PassContext& context)
      : Matcher(function),
        f_(function),
        context_(context),
        domains_(context.program.functions[function.index].alias_domains) {}

  void run() {
    for (const ir::Block& block : f_.blocks) plan(block);
    if (runs_.empty()) return;
    std::vector<uint32_t> run_of(f_.insts.size(), none);
    for (uint32_t index = 0; index < runs_.size(); ++index) {
      for (const Value member : runs_[index].members) run_of[member] = index;
    }
    Rewriter rewriter(f_, context_);
    rewriter.replaced.keep_known_bits();
    const auto first_new = static_cast<Value>(f_.insts.size());
    rewriter.run([&](Value value) {
      if (run_of[value] == none) {
        // A field of a wider load often folds with the extension or truncation that follows it.
        const Op op = f_[value].op;
        const bool reads_bits = kind(op) == OpKind::integer || op == Op::trunc16 || has_trait(op, Trait::extension);
        const bool reads_field = any_field_ && reads_bits && arg(value, 0) >= first_new;
        // Refolding could merge it with an equal instruction, for which its stated known bits need not hold.
        const bool promises = known(value).stated && !known(value).defined;
        return reads_field && !promises ? rewriter.builder.refold(value) : rewriter.keep(value);
      }
      Run& run = runs_[run_of[value]];
      if (f_[value].op == Op::load) return load_part(rewriter.builder, run, value);
      if (value == run.leader) store_whole(rewriter.builder, run);
      return no_value;
    });
    if (any_field_) remove_dead_code(f_);
  }

 private:
  [[nodiscard]] const ir::Memory& memory(Value access) const { return f_.memory[aux(access)]; }

  void plan(const ir::Block& block) {
    events_.clear();
    candidates_.clear();
    uint32_t stretch = 0;
    for (const Value value : block.insts) {
      const Op op = f_[value].op;
      if (!is_action(op)) continue;
      if ((op != Op::load && op != Op::store) || !is(value, op) || memory(value).access.is_atomic()) {
        if (behaviour(f_, value) >= ir::Behaviour::reads) ++stretch;
        continue;
      }
      const ir::Memory& m = memory(value);
      const bool is_volatile = m.access.has(AccessFlag::is_volatile);
      events_.push_back({value, aux(value), op == Op::store || is_volatile});
      if (is_volatile) continue;
      const bool is_buffer = m.access.space == Space::buffer;
      if (m.access.bytes >= most_bytes(value) ||
          (is_buffer && (m.indexed || m.access.bytes < 4 || (m.cache & swizzle_bits) != 0))) {
        continue;
      }
      const uint32_t kind = static_cast<uint32_t>(op) | static_cast<uint32_t>(m.access.space) << 8 | m.cache << 16;
      // Without `not_scratch`, a flat load is divergent.
      const uint32_t hints =
          to_bits(m.access.flags & (AccessFlag::nontemporal | AccessFlag::invariant | AccessFlag::not_scratch));
      candidates_.push_back({{stretch, arg(value, 0), arg(value, 1), is_buffer ? arg(value, 2) : 0, kind, hints},
                             m.offset,
                             static_cast<uint32_t>(events_.size() - 1)});
    }
    std::sort(candidates_.begin(), candidates_.end());
    for (size_t first = 0; first + 1 < candidates_.size();) first += take_run(std::span(candidates_).subspan(first));
  }

  /// Narrow scalar loads are left over only where `address` was skipped, and merge as vector loads do.
  [[nodiscard]] bool is_scalar(Value access) const {
    return memory(access).access.bytes >= 4 && ir::is_scalar_load(f_, access);
  }
  [[nodiscard]] unsigned most_bytes(Value access) const { return is_scalar(access) ? 64 : 16; }

  [[nodiscard]] bool is_worthwhile(Value first, unsigned bytes) const {
    const MemoryAccess& facts = memory(first).access;
    if (bytes != 2 && bytes % 4 != 0) return false;
    if (is_scalar(first)) return std::has_single_bit(bytes) || bytes == 12;
    const unsigned alignment = 1U << facts.align_log2;
    // A misaligned dword of LDS takes longer than an aligned one, but less than its four bytes or two halves would.
    if (facts.space == Space::lds && facts.bytes < 4 && bytes >= 8) return true;
    if (facts.space == Space::lds || facts.space == Space::gds) return alignment >= std::bit_ceil(bytes);
    // A flat access may reach LDS or scratch, which want whole dwords.
    return facts.space == Space::global || facts.space == Space::constant || alignment >= std::min(bytes, 4U);
  }

  /// Merges the longest run that starts with the first candidate; returns how many it is done with.
  size_t take_run(std::span<const Candidate> rest) {
    const Value first = events_[rest[0].event].value;
    std::array<unsigned, 17> sizes{};  // Of the first n candidates.
    size_t count = 0;
    for (int64_t end = 0; count < rest.size() && count + 1 < sizes.size() && rest[count].key == rest[0].key; ++count) {
      const int64_t start = int64_t{rest[count].offset} - rest[0].offset;
      const unsigned bytes = f_.memory[events_[rest[count].event].memory].access.bytes;
      const bool follows = start == end || (start < end && !events_[rest[0].event].writes);
      const bool is_field = !events_[rest[0].event].writes && start % 4 + bytes <= 4;
      if (!follows || (start % std::min(bytes, 4U) != 0 && !is_field) || start + bytes > most_bytes(first)) break;
      end = std::max(end, start + bytes);
      sizes[count + 1] = static_cast<unsigned>(end);
    }
    for (; count >= 2; --count) {
      const bool is_repeat = sizes[count] == sizes[1];
      if ((is_repeat || is_worthwhile(first, sizes[count])) && try_run(rest.first(count), sizes[count])) return count;
    }
    return 1;
  }

  bool try_run(std::span<const Candidate> members, unsigned bytes) {
    const bool writes = events_[members[0].event].writes;
    uint32_t target = members[0].event;
    for (const Candidate& member : members)
      target = writes ? std::max(target, member.event) : std::min(target, member.event);
    if (!std::all_of(members.begin(), members.end(),
                     [&](const Candidate& m) { return can_move(m.event, target, members); })) {
      return false;
    }
    Run run{events_[target].value, memory(events_[members[0].event].value)};
    for (const Candidate& member : members) {
      absorb(run.memory.access, memory(events_[member.event].value).access);
      run.members.push_back(std::exchange(events_[member.event].value, no_value));
    }
    run.memory.access.bytes = static_cast<uint16_t>(bytes);
    run.memory.sign_extend = false;
    events_[target] = {run.leader, static_cast<uint32_t>(f_.memory.size()), writes};
    f_.memory.push_back(run.memory);
    runs_.push_back(std::move(run));
    return true;
  }

  [[nodiscard]] bool can_move(uint32_t from, uint32_t to, std::span<const Candidate> run) const {
    const auto [least, most] = std::minmax(from, to);
    if (most - least > max_distance) return false;
    const Event& mover = events_[from];
    const MemoryAccess& access = f_.memory[mover.memory].access;
    if (access.space == Space::constant) return true;
    for (uint32_t index = least; index <= most; ++index) {
      const Event& other = events_[index];
      if (index == from || other.value == no_value || (!mover.writes && !other.writes)) continue;
      const MemoryAccess& passed = f_.memory[other.memory].access;
      if ((passed.space == Space::constant && !other.writes) || !may_alias(access, passed, domains_)) continue;
      if (std::none_of(run.begin(), run.end(), [&](const Candidate& member) { return member.event == index; }))
        return false;
    }
    return true;
  }

  /// Keeps what is true of both accesses.
  static void absorb(MemoryAccess& whole, const MemoryAccess& part) {
    if (whole.object != part.object) {
      whole.object = 0;
      whole.flags &= ~AccessFlag::known_range;
    }
    whole.flags &= part.flags;
    whole.scalar_type = 0;
    whole.begin = std::min(whole.begin, part.begin);
    whole.end = std::max(whole.end, part.end);
    whole.alias_scopes = whole.alias_scopes == part.alias_scopes ? part.alias_scopes : 0;
    whole.noalias_scopes &= part.noalias_scopes;
  }

  Value load_part(ir::Builder& b, Run& run, Value load) {
    const unsigned total = run.memory.access.bytes;
    if (load == run.leader)
      run.result = b.memory(Op::load, ir::dwords_type(divide_up(total, 4)), f_.args(load), run.memory);
    const ir::Memory part = memory(load);
    const auto start = static_cast<unsigned>(part.offset - run.memory.offset);
    if (part.access.bytes >= 4) return b.extract(type(load), run.result, start / 4);
    any_field_ = true;
    const Value dword = b.extract(Type::b32, run.result, start / 4);
    if (type(load) == Type::b16) return b.trunc16(b.lshr_imm(dword, start % 4 * 8));
    const Value position = b.b32(start % 4 * 8);
    return b.ternary(part.sign_extend ? Op::sbfe : Op::ubfe, dword, position, b.b32(part.access.bytes * 8U));
  }

  void store_whole(ir::Builder& b, const Run& run) const {
    std::vector<Value> parts;
    std::optional<Value> low_byte;
    std::optional<Value> low_half;
    for (const Value member : run.members) {
      Value data = f_.args(member).back();
      const unsigned bytes = memory(member).access.bytes;
      // A store freezes its data, and poison in one field must not spread to the others of its dword.
      if (bytes < 4) data = b.freeze(data);
      if (bytes == 1) {
        data = b.zext(Type::b32, data);
        if (!low_byte) {
          low_byte = data;
          continue;
        }
        const Value low = b.and_imm(*std::exchange(low_byte, std::nullopt), 0xff);
        data = b.bit_or(low, b.shl_imm(data, 8));
      }
      if (bytes < 4) {
        data = type(data) == Type::b16 ? data : b.trunc16(data);
        if (!low_half) {
          low_half = data;
          continue;
        }
        data = b.pack16(*std::exchange(low_half, std::nullopt), data);
      }
      parts.push_back(data);
    }
    std::vector<Value> args(f_.args(run.leader).begin(), f_.args(run.leader).end());
    args.back() = low_half ? *low_half : b.concat(parts);
    b.memory(Op::store, Type::none, args, run.memory);
  }

  ir::Function& f_;
  const ir::PassContext& context_;
  std::span<const AliasDomain> domains_;
  WorkVector<Event> events_;
  WorkVector<Candidate> candidates_;
  WorkVector<Run> runs_;
  bool any_field_ = false;
};

}  // namespace

void merge_accesses(ir::Function& function, const ir::PassContext& context) {
  if (function.memory.size() > 1) Merger(function, context).run();
}

}  // namespace comber::opt

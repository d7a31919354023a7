// Intrinsics that read other lanes.
#include <algorithm>
#include <optional>

#include "interpret/operations.h"
#include "ir/properties.h"

namespace comber::interpret {
namespace {

using ir::Intrinsic;
using ir::Op;
using S = const Step&;

/// Where a lane's result comes from.
struct Origin {
  enum class Kind : uint8_t { argument, zero, junk };
  Kind kind;
  unsigned argument = 0;
  unsigned lane = 0;
};
constexpr Origin zero{Origin::Kind::zero};
constexpr Origin junk{Origin::Kind::junk};
constexpr Origin from(unsigned argument, unsigned lane) { return {Origin::Kind::argument, argument, lane}; }

Origin from_active(S step, unsigned argument, unsigned lane, Origin otherwise) {
  return lane < most_lanes && has_lane(step.lanes, lane) ? from(argument, lane) : otherwise;
}

template <typename OriginOf>
void gather(S step, OriginOf origin_of) {
  const uint32_t other = step.junk();
  for (Column& column : step.result) column.clear(step.lanes);
  for (const unsigned lane : EachLane{step.lanes}) {
    const Origin origin = origin_of(lane);
    for (size_t dword = 0; dword < step.result.size(); ++dword) {
      step.result[dword].bits[lane] = origin.kind == Origin::Kind::argument
                                          ? step.arg(origin.argument)[dword].bits[origin.lane]
                                          : (origin.kind == Origin::Kind::junk ? other : 0);
    }
  }
}

/// A lane that is off holds a constant too.
void read_lane(S step) {
  const unsigned source = step.scalar(1) % step.wave.size();
  const bool is_constant = step.frame.function[step.frame.function.arg(step.value, 0)].op == Op::constant;
  gather(step, [&](unsigned) { return is_constant ? from(0, source) : from_active(step, 0, source, junk); });
}

void write_lane(S step) {
  const unsigned target = step.scalar(1) % step.wave.size();
  gather(step, [&](unsigned lane) { return lane == target ? from(0, first_lane(step.lanes)) : from(2, lane); });
}

template <unsigned First>
void count_lower_lanes(S step) {
  step.set_each([&](unsigned lane) {
    return std::popcount(bits_of(step.arg(0), lane) << First & low_mask(lane)) + bits_of(step.arg(1), lane);
  });
}

/// The lane that a DPP control reads; `most_lanes` if there is none.
unsigned dpp_source(unsigned control, unsigned lane) {
  if (control < 0x100) return (lane & ~3U) | (control >> 2 * (lane % 4) & 3);
  const unsigned row = lane & ~15U;
  const unsigned count = control % 16;
  switch (control / 16) {
    case 0x10: return lane % 16 + count < 16 ? lane + count : most_lanes;
    case 0x11: return lane % 16 >= count ? lane - count : most_lanes;
    case 0x12: return row | (lane - count) % 16;
    case 0x15: return row | count;
    case 0x16: return lane ^ count;
    default: break;
  }
  switch (control) {
    case 0x130: return lane + 1;
    case 0x134: return (lane + 1) % 64;
    case 0x138: return lane == 0 ? most_lanes : lane - 1;
    case 0x13c: return (lane + 63) % 64;
    case 0x140: return lane ^ 15;
    case 0x141: return lane ^ 7;
    case 0x142: return row == 0 ? most_lanes : row - 1;
    case 0x143: return lane < 32 ? most_lanes : 31;
    default: fail("cannot interpret the DPP control {:#x}", control);
  }
}

/// The arguments: [old,] source, control, row mask, bank mask, whether a missing lane gives zero.
template <unsigned Source>
void dpp(S step) {
  gather(step, [&](unsigned lane) {
    const Origin old = Source == 0 ? junk : from(0, lane);
    if (!has_lane(step.scalar(Source + 2), lane / 16) || !has_lane(step.scalar(Source + 3), lane / 4 % 4)) return old;
    return from_active(step, Source, dpp_source(step.scalar(Source + 1), lane),
                       step.scalar(Source + 4) != 0 ? zero : old);
  });
}

void swizzle(S step) {
  const auto pattern = static_cast<unsigned>(step.scalar(1) & 0xffff);
  if (pattern >= 0xc000) fail("cannot interpret the swizzle {:#x}", pattern);
  gather(step, [&](unsigned lane) {
    const unsigned masked = (lane & ~31U) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
    return from_active(step, 0, pattern >= 0x8000 ? dpp_source(pattern & 255, lane) : masked, zero);
  });
}

void permute_backwards(S step) {
  gather(step, [&](unsigned lane) {
    const unsigned source = step.arg(0)[0].bits[lane] / 4 % step.wave.size();
    if (step.wave.target().processor->generation >= 10 && (source ^ lane) >= 32)
      fail("cannot interpret a permutation between the halves of a wave");
    return from_active(step, 1, source, zero);
  });
}

/// The arguments: old, source, two dwords of selectors, whether lanes that are off are read, or else give zero.
template <unsigned RowFlip>
void permute_rows(S step) {
  const uint64_t selectors = step.scalar(2) | step.scalar(3) << 32;
  gather(step, [&](unsigned lane) {
    const Origin if_off = step.scalar(4) != 0 ? junk : step.scalar(5) != 0 ? zero : from(0, lane);
    return from_active(step, 1, ((lane & ~15U) ^ RowFlip) | (selectors >> 4 * (lane % 16) & 15), if_off);
  });
}

void swap_halves(S step) {
  gather(step, [&](unsigned lane) { return from_active(step, 0, (lane ^ 32) % step.wave.size(), junk); });
}

/// A reduction by subtraction is the negated sum.
template <Op Combine, bool Negated = false>
void reduce(S step) {
  if (step.inst.type != ir::Type::b32 && step.inst.type != ir::Type::b64) fail("cannot interpret this reduction");
  uint64_t total = step.scalar(0);
  for (const unsigned lane : EachLane{step.lanes & (step.lanes - 1)})
    total = calculate(step.wave, Combine, step.inst.type, total, bits_of(step.arg(0), lane));
  if (Negated && Combine == Op::add) total = calculate(step.wave, Op::sub, step.inst.type, 0, total);
  if (Negated && Combine == Op::fadd) total = calculate(step.wave, Op::fneg, step.inst.type, total, 0);
  step.set_all(total);
}

bool is_set_inactive(const ir::Inst& inst) {
  return inst.op == Op::intrinsic && inst.aux == static_cast<uint32_t>(ir::Intrinsic::set_inactive);
}

/// Computes an expression once more, with all lanes on. What it reads from phis, memory and the like is junk in the
/// lanes that were off, unless it is uniform or comes through `set.inactive`.
class WholeWave {
 public:
  explicit WholeWave(S step) : step_(step), frame_(step.frame), function_(step.frame.function) {}

  void run() {
    const std::vector<ir::Value> expression = find_expression();
    for (const ir::Value value : expression) {
      for (const ir::Value operand : function_.args(value)) widen(operand);
      save(value);
      const Step inner{step_.wave, frame_, value, all_};
      if (is_set_inactive(inner.inst)) {
        gather(inner, [&](unsigned lane) { return from(has_lane(step_.lanes, lane) ? 0 : 1, lane); });
      } else {
        run_operation(inner);
      }
    }
    gather(step_, [](unsigned lane) { return from(0, lane); });
    for (const auto& [value, columns] : saved_) std::ranges::copy(columns, frame_[value].begin());
  }

 private:
  [[nodiscard]] bool is_repeatable(ir::Value value) const {
    const ir::Inst& inst = function_[value];
    if (is_floating(inst.op) || is_arrival(inst.op) || inst.op == Op::phi || inst.op == Op::inline_asm) return false;
    return ir::behaviour(function_, value) <= ir::Behaviour::convergent &&
           (inst.op != Op::intrinsic || inst.aux != step_.inst.aux);
  }

  /// Operands come before their users.
  [[nodiscard]] std::vector<ir::Value> find_expression() const {
    std::vector<bool> is_seen(function_.insts.size());
    std::vector<ir::Value> found;
    std::vector<std::pair<ir::Value, unsigned>> path;
    const auto visit = [&](ir::Value value) {
      if (is_seen[value] || !is_repeatable(value)) return;
      is_seen[value] = true;
      path.emplace_back(value, is_set_inactive(function_[value]) ? 1 : 0);
    };
    for (visit(function_.arg(step_.value, 0)); !path.empty();) {
      const ir::Value value = path.back().first;
      if (const unsigned next = path.back().second++; next < function_[value].arg_count) {
        visit(function_.arg(value, next));
      } else {
        found.push_back(value);
        path.pop_back();
      }
    }
    return found;
  }

  bool save(ir::Value value) {
    if (std::ranges::find(saved_, value, &Saved::first) != saved_.end()) return false;
    saved_.emplace_back(value, std::vector(frame_[value].begin(), frame_[value].end()));
    return true;
  }

  void widen(ir::Value value) {
    if (!save(value)) return;
    for (Column& column : frame_[value]) {
      const uint32_t first = column.bits[first_lane(step_.lanes)];
      const bool is_uniform = !function_[value].divergent() && column.is_alike(step_.lanes);
      column.fill(all_ & ~step_.lanes, is_uniform ? first : step_.junk() & column_mask(function_[value].type));
    }
  }

  using Saved = std::pair<ir::Value, std::vector<Column>>;
  S step_;
  Frame& frame_;
  const ir::Function& function_;
  Lanes all_ = low_mask(step_.wave.size());
  std::vector<Saved> saved_;
};

void in_whole_wave(S step) { WholeWave(step).run(); }

constexpr auto handlers = std::to_array<IntrinsicHandler>({
    {Intrinsic::ballot, [](S step) { step.set_all(step.arg(0)[0].true_lanes(step.lanes)); }},
    {Intrinsic::inverse_ballot, [](S step) { step.set_each([&](unsigned lane) { return step.scalar(0) >> lane; }); }},
    {Intrinsic::readfirstlane, [](S step) { gather(step, [&](unsigned) { return from(0, first_lane(step.lanes)); }); }},
    {Intrinsic::readlane, read_lane},
    {Intrinsic::writelane, write_lane},
    {Intrinsic::mbcnt_lo, count_lower_lanes<0>},
    {Intrinsic::mbcnt_hi, count_lower_lanes<32>},
    {Intrinsic::update_dpp, dpp<1>},
    {Intrinsic::mov_dpp, dpp<0>},
    {Intrinsic::ds_swizzle, swizzle},
    {Intrinsic::ds_bpermute, permute_backwards},
    {Intrinsic::permlane16, permute_rows<0>},
    {Intrinsic::permlanex16, permute_rows<16>},
    {Intrinsic::permlane64, swap_halves},
    {Intrinsic::set_inactive, [](S step) { gather(step, [](unsigned lane) { return from(0, lane); }); }},
    {Intrinsic::strict_wwm, in_whole_wave},
    {Intrinsic::wwm, in_whole_wave},
    {Intrinsic::wave_reduce_add, reduce<Op::add>},
    {Intrinsic::wave_reduce_sub, reduce<Op::add, true>},
    {Intrinsic::wave_reduce_and, reduce<Op::bit_and>},
    {Intrinsic::wave_reduce_or, reduce<Op::bit_or>},
    {Intrinsic::wave_reduce_xor, reduce<Op::bit_xor>},
    {Intrinsic::wave_reduce_min, reduce<Op::smin>},
    {Intrinsic::wave_reduce_max, reduce<Op::smax>},
    {Intrinsic::wave_reduce_umin, reduce<Op::umin>},
    {Intrinsic::wave_reduce_umax, reduce<Op::umax>},
    {Intrinsic::wave_reduce_fadd, reduce<Op::fadd>},
    {Intrinsic::wave_reduce_fsub, reduce<Op::fadd, true>},
    {Intrinsic::wave_reduce_fmin, reduce<Op::fmin>},
    {Intrinsic::wave_reduce_fmax, reduce<Op::fmax>},
});

}  // namespace

Handler find_cross_lane(ir::Intrinsic intrinsic) { return find_handler(handlers, intrinsic); }

}  // namespace comber::interpret

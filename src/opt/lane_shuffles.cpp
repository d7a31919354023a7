#include "opt/lane_shuffles.h"

#include <bit>
#include <span>

#include "ir/evaluate.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "opt/rewriter.h"
#include "support/bits.h"

namespace comber::opt {
namespace {

using ir::Intrinsic;

constexpr unsigned deepest_address = 12;

// DPP's controls. A row has 16 lanes, in four banks of four.
constexpr uint32_t row_rotate_right = 0x120;
constexpr uint32_t row_mirror = 0x140;
constexpr uint32_t row_half_mirror = 0x141;
constexpr uint32_t row_share = 0x150;
constexpr uint32_t row_xmask = 0x160;
constexpr uint32_t all_banks = 15;

/// Builds the move in which each lane reads the lane that `sources` names.
class Shuffle {
 public:
  Shuffle(ir::Builder& builder, const isa::Target& target, std::span<const uint32_t> sources, Value data)
      : b_(builder), target_(target), sources_(sources), data_(data) {}

  [[nodiscard]] Value build() const {
    if (const std::optional<uint32_t> control = dpp_control()) return dpp(b_.b32(0), *control, all_banks);
    if (const Value rotated = two_rotations(); rotated != no_value) return rotated;
    if (target_.supports(isa::Opcode::v_permlane16_b32)) return permute_rows();
    return flips(sources_[0]) ? exchange(sources_[0]) : no_value;
  }

 private:
  template <typename SourceOf>
  [[nodiscard]] bool follows(SourceOf source_of) const {
    for (uint32_t lane = 0; lane < sources_.size(); ++lane) {
      if (sources_[lane] != source_of(lane)) return false;
    }
    return true;
  }
  [[nodiscard]] bool flips(uint32_t bits) const {
    return follows([&](uint32_t lane) { return lane ^ bits; });
  }
  /// Whether each group of `size` lanes does as the first, reading from the group that flipping `bits` leads to.
  [[nodiscard]] bool repeats(uint32_t size, uint32_t bits = 0) const {
    return follows([&](uint32_t lane) { return ((lane - lane % size) ^ bits) + sources_[lane % size] % size; });
  }
  [[nodiscard]] uint32_t rotation_at(uint32_t lane) const { return (lane - sources_[lane]) % 16; }
  [[nodiscard]] static uint32_t rotated(uint32_t lane, uint32_t by) { return lane - lane % 16 + (lane - by) % 16; }

  [[nodiscard]] std::optional<uint32_t> dpp_control() const {
    const uint32_t first = sources_[0];
    if (repeats(4)) return first | sources_[1] << 2 | sources_[2] << 4 | sources_[3] << 6;
    if (flips(15)) return row_mirror;
    if (flips(7)) return row_half_mirror;
    if (follows([&](uint32_t lane) { return rotated(lane, rotation_at(0)); })) return row_rotate_right + rotation_at(0);
    if (first >= 16 || target_.has(isa::Feature::dpp_row_broadcast)) return {};
    if (flips(first)) return row_xmask + first;
    if (follows([&](uint32_t lane) { return lane - lane % 16 + first; })) return row_share + first;
    return {};
  }

  [[nodiscard]] Value dpp(Value old, uint32_t control, uint32_t banks) const {
    return b_.intrinsic(Intrinsic::update_dpp, Type::b32,
                        {old, data_, b_.b32(control), b_.b32(15), b_.b32(banks), b_.b1(true)});
  }

  /// Some banks rotate by one amount, and the rest by another.
  [[nodiscard]] Value two_rotations() const {
    const uint32_t first = rotation_at(0);
    uint32_t second = 0;
    uint32_t banks = 0;
    for (uint32_t bank = 1; bank < 4; ++bank) {
      if (rotation_at(4 * bank) == first) continue;
      second = rotation_at(4 * bank);
      banks |= 1U << bank;
    }
    const auto source_of = [&](uint32_t lane) {
      return rotated(lane, (banks >> lane / 4 % 4 & 1) != 0 ? second : first);
    };
    if (first == 0 || second == 0 || !follows(source_of)) return no_value;
    return dpp(dpp(b_.b32(0), row_rotate_right + first, all_banks), row_rotate_right + second, banks);
  }

  [[nodiscard]] Value permute_rows() const {
    const bool crosses = repeats(16, 16);
    if (!crosses && !repeats(16)) return no_value;
    uint64_t selectors = 0;
    for (unsigned lane = 0; lane < 16; ++lane) selectors |= uint64_t{sources_[lane] % 16} << 4 * lane;
    return b_.intrinsic(crosses ? Intrinsic::permlanex16 : Intrinsic::permlane16, Type::b32,
                        {b_.undef(Type::b32), data_, b_.b32(static_cast<uint32_t>(selectors)), b_.b32(selectors >> 32),
                         b_.b1(false), b_.b1(true)});
  }

  /// A swizzle stays inside 32 lanes. Beyond them, the address at least gets its shortest form.
  [[nodiscard]] Value exchange(uint32_t bits) const {
    if (bits < 32) return b_.intrinsic(Intrinsic::ds_swizzle, Type::b32, {data_, b_.b32(bits << 10 | 31)});
    const Value ones = b_.b32(~0U);
    const Value low = b_.intrinsic(Intrinsic::mbcnt_lo, Type::b32, {ones, b_.b32(0)});
    const Value lane = b_.intrinsic(Intrinsic::mbcnt_hi, Type::b32, {ones, low});
    return b_.intrinsic(Intrinsic::ds_bpermute, Type::b32, {b_.shl_imm(b_.bit_xor(lane, b_.b32(bits)), 2), data_});
  }

  ir::Builder& b_;
  const isa::Target& target_;
  std::span<const uint32_t> sources_;
  Value data_;
};

}  // namespace

const LaneShuffles::PerLane* LaneShuffles::in_each_lane(Value value, unsigned depth) {
  auto found = evaluated_.find(value);
  if (found == evaluated_.end()) found = evaluated_.emplace(value, evaluate(value, depth)).first;
  const std::optional<PerLane>& lanes = found->second;
  return lanes ? &*lanes : nullptr;
}

std::optional<LaneShuffles::PerLane> LaneShuffles::evaluate(Value value, unsigned depth) {
  const ir::Inst& inst = function_[value];
  if (inst.type != Type::b32 && inst.type != Type::b1) return {};
  PerLane lanes{};
  if (inst.op == Op::constant) {
    lanes.fill(inst.aux);
    return lanes;
  }
  if (depth == 0 || inst.arg_count == 0 || inst.arg_count > 3 || inst.op == Op::phi) return {};
  std::array<const PerLane*, 3> operands{};
  for (unsigned i = 0; i < operands.size(); ++i) {
    operands[i] = i < inst.arg_count ? in_each_lane(arg(value, i), depth - 1) : operands[0];
    if (operands[i] == nullptr) return {};
  }
  // All lanes at once, since a call of ir::evaluate for each would show in the compile time.
  const auto each = [&](auto compute) {
    for (uint32_t lane = 0; lane < target_.wave_size; ++lane)
      lanes[lane] = static_cast<uint32_t>(compute((*operands[0])[lane], (*operands[1])[lane], lane));
    return lanes;
  };
  using Word = uint32_t;
  switch (inst.op) {
    case Op::freeze:
    case Op::zext: return *operands[0];
    case Op::add: return each([](Word a, Word b, Word) { return a + b; });
    case Op::sub: return each([](Word a, Word b, Word) { return a - b; });
    case Op::mul: return each([](Word a, Word b, Word) { return a * b; });
    case Op::bit_and: return each([](Word a, Word b, Word) { return a & b; });
    case Op::bit_or: return each([](Word a, Word b, Word) { return a | b; });
    case Op::bit_xor: return each([](Word a, Word b, Word) { return a ^ b; });
    case Op::shl: return each([](Word a, Word b, Word) { return a << b % 32; });
    case Op::lshr: return each([](Word a, Word b, Word) { return a >> b % 32; });
    case Op::select: return each([&](Word test, Word a, Word lane) { return test != 0 ? a : (*operands[2])[lane]; });
    case Op::icmp:
      return each([&](Word a, Word b, Word) { return ir::compare(static_cast<ir::IntPredicate>(inst.aux), a, b, 32); });
    case Op::intrinsic: {
      const bool is_high = inst.aux == static_cast<uint32_t>(Intrinsic::mbcnt_hi);
      if (!is_high && inst.aux != static_cast<uint32_t>(Intrinsic::mbcnt_lo)) return {};
      return each([&](Word mask, Word base, Word lane) {
        return std::popcount(uint64_t{mask} << (is_high ? 32 : 0) & low_mask(lane)) + base;
      });
    }
    default: return {};
  }
}

Value LaneShuffles::rewrite(ir::Builder& b, Value permutation) {
  const PerLane* addresses = in_each_lane(arg(permutation, 0), deepest_address);
  if (addresses == nullptr || type(permutation) != Type::b32) return no_value;
  PerLane sources{};
  for (unsigned lane = 0; lane < target_.wave_size; ++lane) sources[lane] = (*addresses)[lane] / 4 % target_.wave_size;
  return Shuffle(b, target_, std::span(sources).first(target_.wave_size), arg(permutation, 1)).build();
}

}  // namespace comber::opt

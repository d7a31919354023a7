// Which LDS bytes an instruction provably touches: constant propagation for work-item 0, whose id is known.
#include <algorithm>
#include <optional>

#include "check/analyses.h"
#include "isa/opcodes.h"

namespace comber::check {
namespace {

using isa::Effect;
using Known = std::optional<uint32_t>;
using enum isa::Opcode;

/// The registers whose value is the same on every path.
class Values {
 public:
  [[nodiscard]] Known of(isa::Reg reg) const {
    const auto found =
        std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) { return entry.reg == reg; });
    return found != entries_.end() ? Known(found->value) : std::nullopt;
  }
  [[nodiscard]] Known of(const isa::Operand& operand) const {
    if (operand.mods != isa::OperandMod::none || operand.kind == isa::Operand::Kind::none) return {};
    return operand.kind == isa::Operand::Kind::reg ? of(operand.reg) : Known(static_cast<uint32_t>(operand.value));
  }
  void set(isa::Reg reg, uint32_t value) { entries_.push_back({reg, value}); }
  void forget(const Registers& registers) {
    std::erase_if(entries_, [&](const Entry& entry) { return registers.overlaps({entry.reg, 1}); });
  }
  bool keep_common(const Values& other) {
    return std::erase_if(entries_, [&](const Entry& entry) { return other.of(entry.reg) != entry.value; }) != 0;
  }

 private:
  struct Entry {
    isa::Reg reg;
    uint32_t value;
  };
  std::vector<Entry> entries_;
};

Known evaluate(const isa::Instruction& instruction, const Values& values) {
  if (instruction.form != isa::Form::native && instruction.form != isa::Form::e64) return {};
  if (instruction.use_count > 3 || instruction.modifiers != isa::Modifiers{}) return {};
  std::array<uint32_t, 3> sources{};
  for (unsigned i = 0; i < instruction.use_count; ++i) {
    const Known source = values.of(instruction.use(i));
    if (!source) return {};
    sources[i] = *source;
  }
  const auto [a, b, c] = sources;
  switch (instruction.opcode) {
    case s_mov_b32:
    case v_mov_b32:
    case v_readfirstlane_b32: return a;
    case s_movk_i32: return static_cast<int16_t>(a);
    case s_add_i32:
    case s_add_u32:
    case v_add_u32: return a + b;
    case s_sub_i32:
    case s_sub_u32:
    case v_sub_u32: return a - b;
    case s_and_b32:
    case v_and_b32: return a & b;
    case s_or_b32:
    case v_or_b32: return a | b;
    case s_xor_b32:
    case v_xor_b32: return a ^ b;
    case s_mul_i32:
    case v_mul_lo_u32: return a * b;
    case v_mul_u32_u24: return (a & 0xffffff) * (b & 0xffffff);
    case s_lshl_b32: return a << (b & 31);
    case s_lshr_b32: return a >> (b & 31);
    case v_lshlrev_b32: return b << (a & 31);
    case v_lshrrev_b32: return b >> (a & 31);
    case v_bfe_u32: return (a >> (b & 31)) & ((1U << (c & 31)) - 1);
    case v_add3_u32: return a + b + c;
    case v_or3_b32: return a | b | c;
    case v_and_or_b32: return (a & b) | c;
    case v_lshl_add_u32: return (a << (b & 31)) + c;
    case v_lshl_or_b32: return a << (b & 31) | c;
    default: return {};
  }
}

class RangeAnalysis {
 public:
  explicit RangeAnalysis(const Listing& listing) : ranges(listing.steps.size()), listing_(listing) {}

  void sweep(const Block& block, Values& values, bool report) {
    for (uint32_t index = block.first; index < block.end; ++index) {
      const Step& step = listing_.steps[index];
      if (report) ranges[index] = ranges_of(step, values);
      const Known result = step.instruction.def_count == 1 ? evaluate(step.instruction, values) : std::nullopt;
      for (const Registers& written : step.written()) values.forget(written);
      if (result) values.set(step.written()[0].first, *result);
      if (is_call(step) || step.row().has(Effect::indexes_registers | Effect::writes_m0)) values = {};
    }
  }
  static bool join(Values& into, const Values& from) { return into.keep_common(from); }

  std::vector<std::array<LdsRange, 2>> ranges;

 private:
  [[nodiscard]] std::array<LdsRange, 2> ranges_of(const Step& step, const Values& values) const {
    const isa::Instruction& instruction = step.instruction;
    const isa::Row& row = step.row();
    const uint32_t offset = instruction.modifiers.immediate;
    const auto from = [](Known base, uint32_t start, uint32_t bytes) {
      return base ? LdsRange{*base + start, *base + start + bytes} : LdsRange{};
    };
    if (row.format == isa::Format::other) return {};
    if (row.has(Effect::to_lds) && row.has(Effect::asynchronous))
      return {from(values.of(instruction.use(instruction.use_count - 1)), offset, row.access_bytes)};
    if (row.has(Effect::to_lds))
      return {
          from(values.of(isa::reg::m0), offset, std::max<uint32_t>(row.access_bytes, 4) * listing_.target.wave_size)};
    if (row.unit != isa::Unit::lds || !row.has(Effect::loads | Effect::stores) || instruction.use_count == 0) return {};
    const std::string_view name = isa::name(instruction.opcode);
    if (name.find("addtid") != std::string_view::npos) return {};
    const Known base = values.of(instruction.use(0));
    const uint32_t step_bytes = name.find("2st64") != std::string_view::npos ? 64 * row.access_bytes : row.access_bytes;
    if (!name.starts_with("ds_read2") && !name.starts_with("ds_write2") && !name.starts_with("ds_wrxchg2"))
      return {from(base, offset, row.access_bytes)};
    return {from(base, (offset & 0xff) * step_bytes, row.access_bytes),
            from(base, (offset >> 8) * step_bytes, row.access_bytes)};
  }

  const Listing& listing_;
};

}  // namespace

std::vector<std::array<LdsRange, 2>> find_lds_ranges(const Listing& listing) {
  if (std::none_of(listing.steps.begin(), listing.steps.end(),
                   [](const Step& step) { return step.row().has(Effect::to_lds); }))
    return {};
  Values initial;
  if (listing.is_kernel) initial.set(isa::reg::v0, 0);
  RangeAnalysis analysis(listing);
  follow_paths(listing, analysis, initial);
  return std::move(analysis.ranges);
}

}  // namespace comber::check

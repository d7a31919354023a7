// Runs a LaneOp: reads its sources through their modifiers, calls its kernel, and writes the active lanes.
#include <cfenv>
#include <cmath>
#include <cstring>

#include "emu/ops/bind.h"
#include "emu/ops/lanes.h"
#include "isa/features.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using isa::Flag;
using isa::Operand;
using isa::OperandMod;
using isa::Select;
using Denormals = LaneOp::Denormals;

constexpr uint32_t sign32 = 0x80000000;
constexpr std::array<uint32_t, 32> lane_bits = [] {
  std::array<uint32_t, 32> bits{};
  for (unsigned lane = 0; lane < bits.size(); ++lane) bits[lane] = 1U << lane;
  return bits;
}();

bool is_half(LaneType type) { return type >= LaneType::u16 && type <= LaneType::bf16; }
bool is_half_float(LaneType type) { return type == LaneType::f16 || type == LaneType::bf16; }
bool is_wide(LaneType type) { return type == LaneType::b64 || type == LaneType::f64; }
bool is_float(LaneType type) { return is_half_float(type) || type == LaneType::f32 || type == LaneType::f64; }
const FloatFormat& half_format(LaneType type) { return type == LaneType::f16 ? f16_format : bf16_format; }

/// Calls `action(lane, bit)` for every lane, with the lane's bit of `mask`, in a shape that vectorises.
template <typename Action>
void for_lanes(unsigned count, uint64_t mask, Action action) {
  for (unsigned first = 0; first < count; first += 32) {
    const uint32_t part = mask >> first;
    for (size_t lane = 0; lane < 32; ++lane) action(first + lane, (part & lane_bits[lane]) != 0);
  }
}

uint64_t gather_mask(const Lanes& flags, unsigned count) {
  uint64_t mask = 0;
  for (size_t first = 0; first < count; first += 32) {
    uint32_t part = 0;
    for (size_t lane = 0; lane < 32; ++lane) part |= (0 - flags[first + lane]) & lane_bits[lane];
    mask |= uint64_t{part} << first;
  }
  return mask;
}

/// The bits of a dword that an operand names.
struct Field {
  unsigned offset;
  unsigned bits;
};

Field field_of(const Operand& operand, LaneType type) {
  const auto select = static_cast<unsigned>(operand.select);
  if (operand.select >= Select::word0) return {(select - static_cast<unsigned>(Select::word0)) * 16, 16};
  if (operand.select != Select::dword) return {(select - static_cast<unsigned>(Select::byte0)) * 8, 8};
  return {is_half(type) && has_mod(operand, OperandMod::op_sel) ? 16U : 0U, 32};
}

void flush_denormals(LaneType type, Lanes& low, Lanes& high) {
  if (type == LaneType::f64) {
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
      if ((high[lane] & 0x7ff00000) != 0) continue;
      high[lane] &= sign32;
      low[lane] = 0;
    }
  } else if (type != LaneType::bf16) {
    const uint32_t exponent = type == LaneType::f32 ? 0x7f800000 : 0x7c00;
    const uint32_t sign = type == LaneType::f32 ? sign32 : 0x8000;
    for (uint32_t& bits : low) bits = (bits & exponent) != 0 ? bits : bits & sign;
  }
}

/// Sets the host's rounding mode while a kernel runs.
class HostRounding {
 public:
  explicit HostRounding(Rounding rounding) : changed_(rounding != Rounding::nearest_even) {
    constexpr std::array modes{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    if (changed_) std::fesetround(modes[static_cast<unsigned>(rounding)]);
  }
  HostRounding(const HostRounding&) = delete;
  HostRounding& operator=(const HostRounding&) = delete;
  ~HostRounding() {
    if (changed_) std::fesetround(FE_TONEAREST);
  }

 private:
  bool changed_;
};

/// One evaluation of a LaneOp over a wave.
class Evaluation {
 public:
  Evaluation(Wave& wave, const Step& step)
      : wave_(wave), step_(step), op_(step.lanes), count_(wave.lane_count), active_(wave.exec()) {
    io_.wave = &wave;
    io_.step = &step;
  }

  void read_sources() {
    for (unsigned index = 0; index < 3 && op_.sources[index] != LaneType::none; ++index) {
      read(index, step_.use(index), op_.sources[index]);
    }
  }
  void read(unsigned index, const Operand& operand, LaneType type);
  /// Reads a 16-bit float for a kernel that takes f32.
  void read_widened(unsigned index, const Operand& operand, LaneType type);
  void compute(LaneType result);
  /// Rounds an f32 result to 16 bits.
  void narrow_result(LaneType type);
  void write(const Operand& result, LaneType type);
  void write_results();

  LaneIo& io() { return io_; }

 private:
  [[nodiscard]] bool flushes_input(LaneType type) const {
    return is_float(type) && op_.denormals != Denormals::inputs_kept &&
           (op_.denormals == Denormals::flushed || wave_.mode.flushes_inputs(type == LaneType::f32));
  }
  void permute(Lanes& low, Lanes& high);
  void modify(const Operand& operand, LaneType type, Lanes& low, Lanes& high) const;
  template <typename Float>
  void scale_and_clamp(bool flushes);
  void finish_float(LaneType type);
  void place_in_dword(const Operand& result, LaneType type);
  void merge(const Lanes& values, Lanes& target) const;

  Wave& wave_;
  const Step& step_;
  const LaneOp& op_;
  unsigned count_;
  uint64_t active_;
  LaneIo io_;
  std::array<Lanes, 3> low_;
  std::array<Lanes, 3> high_;
};

void Evaluation::permute(Lanes& low, Lanes& high) {
  const Lanes old_low = low;
  const Lanes old_high = high;
  const isa::Form form = step_.instruction.form;
  const bool is_dpp8 = form == isa::Form::dpp8 || form == isa::Form::e64_dpp8;
  const uint64_t readable = step_.has(Flag::fetch_inactive) ? wave_.all_lanes : wave_.exec();
  const isa::Modifiers& modifiers = step_.modifiers();
  for (const unsigned lane : EachLane{wave_.exec()}) {
    const int from = dpp_source_lane(wave_, step_, lane);
    const bool valid = from >= 0 && (readable >> from & 1) != 0;
    low[lane] = valid ? old_low[from] : 0;
    high[lane] = valid ? old_high[from] : 0;
    const bool enabled = (modifiers.row_mask >> lane / 16 & modifiers.bank_mask >> lane / 4 % 4 & 1) != 0;
    if (!is_dpp8 && !(enabled && (valid || step_.has(Flag::bound_ctrl)))) active_ &= ~(uint64_t{1} << lane);
  }
}

void Evaluation::modify(const Operand& operand, LaneType type, Lanes& low, Lanes& high) const {
  if (const Field field = field_of(operand, type); field.bits != 32 && has_mod(operand, OperandMod::sext)) {
    for (uint32_t& bits : low) bits = extract_signed(bits, field.offset, field.bits);
  } else if (field.bits != 32 || field.offset != 0) {
    for (uint32_t& bits : low) bits = extract_unsigned(bits, field.offset, field.bits);
  }
  if (has_mod(operand, OperandMod::abs | OperandMod::neg)) {
    const uint32_t sign = is_half(type) ? 0x8000 : sign32;
    const uint32_t kept = has_mod(operand, OperandMod::abs) ? ~sign : ~0U;
    const uint32_t flipped = has_mod(operand, OperandMod::neg) ? sign : 0;
    for (uint32_t& bits : is_wide(type) ? high : low) bits = (bits & kept) ^ flipped;
  }
  if (flushes_input(type)) flush_denormals(type, low, high);
  if (is_half_float(type)) {
    half_format(type).decode_upper({low.data(), count_}, high.data());
    low.fill(0);
  } else if (is_half(type)) {
    for (uint32_t& bits : low) bits = type == LaneType::i16 ? sign_extend(bits, 16) : bits & 0xffff;
  }
}

void Evaluation::read(unsigned index, const Operand& operand, LaneType type) {
  const bool permuted = index == 0 && is_dpp(step_.instruction.form);
  const bool is_plain = !permuted && (operand.mods & ~OperandMod::forced_literal) == OperandMod::none &&
                        operand.select == Select::dword && !is_half(type) && !flushes_input(type);
  if (is_plain && is_vector(operand)) {
    io_.low[index] = wave_.vgpr(operand.reg).data();
    io_.high[index] = wave_.vgpr(operand.reg + operand.count - 1).data();
    return;
  }
  Lanes& low = low_[index];
  Lanes& high = high_[index];
  io_.low[index] = low.data();
  io_.high[index] = high.data();
  if (type == LaneType::mask) {
    for_lanes(count_, wave_.scalar(operand), [&](size_t lane, bool bit) { low[lane] = bit; });
    return;
  }
  if (is_vector(operand)) {
    low = wave_.vgpr(operand.reg);
    if (is_wide(type) || permuted) high = wave_.vgpr(operand.reg + operand.count - 1);
  } else {
    const uint64_t value = wave_.scalar(operand);
    low.fill(value);
    if (is_wide(type) || permuted) high.fill(value >> 32);
  }
  if (permuted) permute(low, high);
  if (!is_plain) modify(operand, type, low, high);
}

void Evaluation::read_widened(unsigned index, const Operand& operand, LaneType type) {
  read(index, operand, type);
  for (unsigned lane = 0; lane < count_; ++lane) {
    low_[index][lane] = std::bit_cast<uint32_t>(static_cast<float>(detail::load<double>(io_, index, lane)));
  }
}

template <typename Float>
void Evaluation::scale_and_clamp(bool flushes) {
  // Until gfx12, the output modifier works only where denormals are flushed, and outside IEEE mode.
  const bool scales = !wave_.mode.has(Mode::ieee) && (flushes || !wave_.target.has(isa::Feature::ieee_mode));
  const Float factor = std::array<Float, 4>{1, 2, 4, 0.5}[scales ? step_.modifiers().omod : 0];
  const bool zeroes_nan = wave_.mode.has(Mode::dx10_clamp) || !wave_.target.has(isa::Feature::ieee_mode);
  io_.low[0] = io_.result_low.data();
  io_.high[0] = io_.result_high.data();
  for (unsigned lane = 0; lane < count_; ++lane) {
    Float value = detail::load<Float>(io_, 0, lane) * factor;
    if (step_.has(Flag::clamp) && (zeroes_nan || !std::isnan(value))) value = value > 0 ? std::min<Float>(value, 1) : 0;
    detail::store(io_, lane, value, false);
  }
}

void Evaluation::finish_float(LaneType type) {
  const bool flushes = op_.denormals == Denormals::flushed || wave_.mode.flushes_results(type == LaneType::f32);
  if (step_.has(Flag::clamp) || step_.modifiers().omod != 0) {
    type == LaneType::f32 ? scale_and_clamp<float>(flushes) : scale_and_clamp<double>(flushes);
  }
  if (is_half_float(type)) {
    const Rounding rounding = type == LaneType::f16 ? wave_.mode.rounding(false) : Rounding::nearest_even;
    for (unsigned lane = 0; lane < count_; ++lane) {
      const auto value = std::bit_cast<double>(io_.result_low[lane] | uint64_t{io_.result_high[lane]} << 32);
      io_.result_low[lane] = half_format(type).encode(value, rounding, wave_.mode.has(Mode::f16_overflow));
    }
  }
  if (flushes) flush_denormals(type, io_.result_low, io_.result_high);
}

void Evaluation::compute(LaneType result) {
  if (is_float(result)) {
    const HostRounding rounding(wave_.mode.rounding(result == LaneType::f32));
    op_.kernel(io_);
    finish_float(result);
    return;
  }
  op_.kernel(io_);
  if (!is_half(result) || !step_.has(Flag::clamp)) return;
  for (unsigned lane = 0; lane < count_; ++lane) {
    const auto value = static_cast<int32_t>(io_.result_low[lane]);
    io_.result_low[lane] = result == LaneType::i16 ? saturate<int16_t>(value) : saturate<uint16_t>(value);
  }
}

void Evaluation::narrow_result(LaneType type) {
  for (unsigned lane = 0; lane < count_; ++lane) {
    detail::store(io_, lane, double{std::bit_cast<float>(io_.result_low[lane])}, false);
  }
  finish_float(type);
}

/// Completes a result of less than a dword with zeros, its sign, or what the register held.
void Evaluation::place_in_dword(const Operand& result, LaneType type) {
  Field field = field_of(result, type);
  const bool is_sdwa = step_.instruction.form == isa::Form::sdwa;
  const bool keeps_rest = field.bits != 32 ? step_.has(Flag::unused_preserve) : !step_.zeroes_high_half && !is_sdwa;
  if (is_half(type)) field.bits = std::min(field.bits, 16U);
  const Lanes& old = wave_.vgpr(result.reg);
  for (unsigned lane = 0; lane < count_; ++lane) {
    uint32_t& value = io_.result_low[lane];
    value = step_.has(Flag::unused_sext) ? sign_extend(value, field.bits) << field.offset
                                         : insert_bits(keeps_rest ? old[lane] : 0, value, field.offset, field.bits);
  }
}

void Evaluation::merge(const Lanes& values, Lanes& target) const {
  if (active_ == wave_.all_lanes) {
    std::memcpy(target.data(), values.data(), sizeof(Lanes) / 2);
    if (count_ == max_lanes) std::memcpy(&target[32], &values[32], sizeof(Lanes) / 2);
    return;
  }
  for_lanes(count_, active_, [&](size_t lane, bool on) {
    const uint32_t taken = on ? ~0U : 0;
    target[lane] = (values[lane] & taken) | (target[lane] & ~taken);
  });
}

void Evaluation::write(const Operand& result, LaneType type) {
  if (is_half(type) || result.select != Select::dword) place_in_dword(result, type);
  merge(io_.result_low, wave_.vgpr(result.reg));
  if (is_wide(type)) merge(io_.result_high, wave_.vgpr(result.reg + 1));
}

void Evaluation::write_results() {
  if (op_.result != LaneType::mask) {
    write(step_.def(0), op_.result);
    if (op_.has_flag) wave_.set_mask(step_.def(1).reg, gather_mask(io_.flags, count_) & active_);
    return;
  }
  const uint64_t mask = gather_mask(io_.flags, count_) & active_;
  if (is_register(step_.def(0))) wave_.set_mask(step_.def(0).reg, mask);
  if (step_.name[5] == 'x') wave_.set_mask(isa::reg::exec, mask);  // v_cmpx
}

void run_vector(Wave& wave, const Step& step) {
  Evaluation evaluation(wave, step);
  evaluation.read_sources();
  evaluation.compute(step.lanes.result);
  evaluation.write_results();
}

/// Scalar floating point: every lane computes the same.
void run_uniform(Wave& wave, const Step& step) {
  Evaluation evaluation(wave, step);
  evaluation.read_sources();
  evaluation.compute(step.lanes.result);
  if (step.lanes.result == LaneType::mask) return wave.set_scc(evaluation.io().flags[0] != 0);
  wave.set_scalar(step.def(0), evaluation.io().result_low[0] & (is_half(step.lanes.result) ? 0xffff : ~0U));
}

/// VCC is a source that no operand names.
void run_div_fmas(Wave& wave, const Step& step) {
  Evaluation evaluation(wave, step);
  evaluation.read_sources();
  Lanes scaled{};
  for_lanes(wave.lane_count, wave.vcc(), [&](size_t lane, bool bit) { scaled[lane] = bit; });
  evaluation.io().low[3] = scaled.data();
  evaluation.compute(step.lanes.result);
  evaluation.write_results();
}

/// The operand from which a packed instruction computes the low or the high half of its result.
Operand half_of(const Wave& wave, const Step& step, unsigned index, bool high) {
  Operand operand = step.use(index);
  const bool has_selects = step.row->format == isa::Format::vop3p;
  const bool upper = has_selects ? has_mod(operand, high ? OperandMod::op_sel_hi : OperandMod::op_sel) : high;
  operand.mods = has_mod(operand, high ? OperandMod::neg_hi : OperandMod::neg) ? OperandMod::neg : OperandMod::none;
  if (is_half(step.lanes.result)) {
    if (upper) operand.mods |= OperandMod::op_sel;
    return operand;
  }
  // gfx1250 reads only one dword of a scalar source.
  const bool repeats = !is_vector(operand) && wave.target.processor->generation >= 12;
  if (!is_vector(operand)) {
    const uint64_t value = wave.scalar(operand);
    return {.kind = Operand::Kind::constant,
            .count = 1,
            .mods = operand.mods,
            .value = value >> (upper && !repeats ? 32 : 0)};
  }
  operand.reg += upper ? 1 : 0;
  operand.count = 1;
  return operand;
}

void run_packed(Wave& wave, const Step& step) {
  const LaneOp& op = step.lanes;
  Evaluation evaluation(wave, step);
  LaneIo& io = evaluation.io();
  Lanes first;
  for (const bool high : {false, true}) {
    if (high) first = io.result_low;
    for (unsigned index = 0; index < 3 && op.sources[index] != LaneType::none; ++index) {
      // v_pk_mov_b32 takes each half from a source of its own.
      const bool is_move = step.instruction.use_count == 2 && op.sources[1] == LaneType::none;
      evaluation.read(index, is_move ? half_of(wave, step, high, false) : half_of(wave, step, index, high),
                      op.sources[index]);
    }
    evaluation.compute(op.result);
  }
  if (is_half(op.result)) {
    for (unsigned lane = 0; lane < wave.lane_count; ++lane) first[lane] = pack_halves(first[lane], io.result_low[lane]);
  }
  io.result_high = std::exchange(io.result_low, first);
  evaluation.write(step.def(0), is_half(op.result) ? LaneType::b32 : LaneType::b64);
}

/// An f32 multiply-add, in which op_sel_hi marks the 16-bit sources.
void run_mixed(Wave& wave, const Step& step) {
  const LaneType half = step.name.ends_with("bf16") ? LaneType::bf16 : LaneType::f16;
  Evaluation evaluation(wave, step);
  for (unsigned index = 0; index < 3; ++index) {
    if (has_mod(step.use(index), OperandMod::op_sel_hi)) {
      evaluation.read_widened(index, step.use(index), half);
    } else {
      evaluation.read(index, step.use(index), LaneType::f32);
    }
  }
  evaluation.compute(LaneType::f32);
  if (contains(step.name, "_mix_")) return evaluation.write(step.def(0), LaneType::f32);
  evaluation.narrow_result(half);
  Operand result = step.def(0);
  result.mods = contains(step.name, "_mixhi") ? OperandMod::op_sel : OperandMod::none;
  evaluation.write(result, half);
}

/// Dot products read whole dwords, and give the modifiers meanings of their own.
void run_unmodified(Wave& wave, const Step& step) {
  Evaluation evaluation(wave, step);
  for (unsigned index = 0; index < 3; ++index) {
    Operand operand = step.use(index);
    operand.mods = OperandMod::none;
    evaluation.read(index, operand, LaneType::b32);
  }
  evaluation.compute(step.lanes.result);
  evaluation.write_results();
}

std::optional<LaneOp> find_lane_op(std::string_view name) {
  for (const auto find : {find_integer_op, find_float_op, find_conversion, find_division_op}) {
    if (const auto op = find(name)) return op;
  }
  return std::nullopt;
}

/// gfx9 clears the high half after the 16-bit instructions that it inherited, except those that add into a register.
bool zeroes_high_half(const isa::Target& target, const Step& step) {
  if (!target.has(isa::Feature::zeroes_high_half)) return false;
  if (step.row->format == isa::Format::vop3 || step.row->format == isa::Format::vop3p)
    return contains(step.name, "legacy");
  return !step.name.starts_with("v_mac") && !step.name.starts_with("v_mad");
}

}  // namespace

void run_dual(Wave& wave, const Step& step) {
  // The first half's result is put aside while the second reads its sources.
  const Operand& result = step.def(0);
  std::array<Lanes, 2> aside;
  const auto exchange = [&] {
    for (unsigned dword = 0; dword < result.count; ++dword) std::swap(aside[dword], wave.vgpr(result.reg + dword));
  };
  for (unsigned dword = 0; dword < result.count; ++dword) aside[dword] = wave.vgpr(result.reg + dword);
  (step.name.starts_with("v_dot") ? run_unmodified : run_vector)(wave, step);
  exchange();
  step.partner->run(wave, *step.partner);
  exchange();
}

bool bind_lane_op(const isa::Target& target, Step& step) {
  std::string_view name = step.name;
  step.run = remove_prefix(name, "s_") || remove_prefix(name, "v_s_") ? run_uniform : run_vector;
  remove_prefix(name, "v_");
  if (remove_prefix(name, "pk_")) step.run = run_packed;
  if (name.starts_with("div_fmas")) step.run = run_div_fmas;

  std::optional<LaneOp> op;
  if (remove_prefix(name, "cmp_") || remove_prefix(name, "cmpx_")) {
    op = find_comparison(name);
    step.detail = relation::parse(take_word(name)).value_or(0);
  } else if (name.starts_with("fma_mix") || name.starts_with("mad_mix")) {
    op = find_float_op(name.starts_with("fma") ? "fma_f32" : "mad_f32");
    step.run = run_mixed;
  } else if (name.starts_with("dot")) {
    op = find_dot_product(name);
    step.run = run_unmodified;
  } else {
    op = find_lane_op(name);
  }
  step.lanes = op.value_or(LaneOp{});
  step.zeroes_high_half = zeroes_high_half(target, step);
  return op.has_value();
}

}  // namespace comber::emu

// Matrix multiply-adds: MFMA, WMMA, and their sparse and scaled forms.
//
// Products are summed in double and rounded once, except that f32 and f64 inputs make a chain of fused multiply-adds.
// Hardware rounds somewhat more often, so the last bit of a float result may differ from a GPU's.
#include <cmath>
#include <vector>

#include "emu/ops/bind.h"
#include "emu/ops/bit_math.h"
#include "emu/ops/packed_type.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using isa::Operand;
using isa::OperandMod;

struct Shape {
  /// `replicated` is gfx11's WMMA, in which every 16 lanes hold all of A and B; `striped` is the later one.
  enum class Layout : uint8_t { mfma, replicated, striped };

  Layout layout = Layout::mfma;
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
  unsigned blocks = 1;
  unsigned scale_block = 0;  ///< How many values along K share a scale; zero if there are no scales.
  bool sparse = false;
  bool chooses_formats = false;
  std::array<PackedType, 2> factors;
  PackedType addend;
  PackedType result;
};

bool parse_factors(const isa::Target& target, const Step& step, std::string_view name, Shape& shape) {
  constexpr std::array<std::string_view, 8> chosen{"fp8", "bf8", "fp6", "bf6", "fp4"};
  shape.chooses_formats = name == "f8f6f4";
  const std::string_view first = take_word(name);
  std::array names{first, name.empty() ? first : name};
  if (shape.chooses_formats) names = {chosen[step.modifiers().cbsz & 7], chosen[step.modifiers().blgp & 7]};
  for (unsigned side = 0; side < 2; ++side) {
    const auto type = PackedType::named(target, names[side]);
    if (!type) return false;
    shape.factors[side] = *type;
    if (first.starts_with("iu")) shape.factors[side].is_signed = has_mod(step.use(side), OperandMod::neg);
  }
  return true;
}

/// Names read v_FAMILY_[scale_]RESULT_MxNxK[_Bb]_A[_B].
std::optional<Shape> parse(const isa::Target& target, const Step& step) {
  std::string_view name = step.name.substr(2);
  Shape shape;
  const std::string_view family = take_word(name);
  shape.sparse = family == "smfmac" || family == "swmmac";
  if (contains(family, "wmma"))
    shape.layout = target.processor->generation == 11 ? Shape::Layout::replicated : Shape::Layout::striped;
  shape.scale_block = remove_prefix(name, "scale_") ? 32 : remove_prefix(name, "scale16_") ? 16 : 0;
  std::string_view result_name = take_word(name);
  const bool has_wide_addend = result_name != "f32" && remove_suffix(result_name, "f32");
  const auto result = PackedType::named(target, result_name);
  for (unsigned* extent : {&shape.m, &shape.n, &shape.k}) {
    remove_prefix(name, "x");
    *extent = take_number(name);
  }
  remove_prefix(name, "_");
  if (!result || shape.m == 0 || shape.m != shape.n) return std::nullopt;
  shape.result = *result;
  shape.addend = has_wide_addend ? PackedType{&f32_format, 32} : *result;
  if (take_number(name) != 0) remove_prefix(name, "b_");
  if (shape.layout == Shape::Layout::mfma)
    shape.blocks = step.def(0).count * 32 / result->bits * 64 / (shape.m * shape.n);
  if (!parse_factors(target, step, name, shape)) return std::nullopt;
  return shape;
}

class Multiplication {
 public:
  Multiplication(Wave& wave, const Step& step, const Shape& shape)
      : wave_(wave), step_(step), shape_(shape), is_mfma_(shape.layout == Shape::Layout::mfma) {}

  void run();

 private:
  struct Place {
    unsigned lane;
    unsigned element;
  };

  [[nodiscard]] unsigned source_lane(unsigned side, unsigned lane) const;
  [[nodiscard]] unsigned run_length(unsigned side, unsigned per_lane) const;
  [[nodiscard]] unsigned expanded_element(unsigned lane, unsigned element, unsigned stored) const;
  [[nodiscard]] double scale(unsigned side, unsigned row, unsigned k) const;
  [[nodiscard]] bool negates(unsigned source, unsigned element) const;
  [[nodiscard]] std::vector<double> read_factor(unsigned side) const;
  [[nodiscard]] Place result_place(unsigned block, unsigned row, unsigned column) const;
  [[nodiscard]] double read_addend(Place place) const;
  [[nodiscard]] uint64_t encode(double sum) const;
  void accumulate(double factor, const double* row, std::span<double> sums) const;

  Wave& wave_;
  const Step& step_;
  const Shape& shape_;
  bool is_mfma_;
};

/// MFMA can broadcast some lanes of a factor to the others.
unsigned Multiplication::source_lane(unsigned side, unsigned lane) const {
  if (!is_mfma_ || shape_.sparse || shape_.chooses_formats || shape_.result.bits == 64) return lane;
  const isa::Modifiers& modifiers = step_.modifiers();
  if (side == 0) {
    const unsigned size = std::max(64U >> modifiers.cbsz, 1U);
    return (lane % size + size * modifiers.abid) % 64;
  }
  if (modifiers.blgp >= 4) return lane % 16 + (modifiers.blgp - 4U) * 16;
  return std::array{lane, lane % 32, lane % 32 + 32, (lane + 16) % 64}[modifiers.blgp];
}

/// How many values that are consecutive along K a lane holds. It matters only where A and B differ, or are scaled.
unsigned Multiplication::run_length(unsigned side, unsigned per_lane) const {
  const unsigned bits = shape_.factors[side].bits;
  if (shape_.chooses_formats) return bits == 8 ? 16 : 32;
  return is_mfma_ && shape_.sparse && side == 1 ? std::min(per_lane, 128 / bits) : per_lane;
}

/// A sparse A stores two of every four values, and a third source says which.
unsigned Multiplication::expanded_element(unsigned lane, unsigned element, unsigned stored) const {
  const unsigned set = is_mfma_ && step_.modifiers().cbsz % 4 != 0 ? 0 : step_.modifiers().abid;
  const unsigned index = (set * stored + element) % (step_.use(2).count * 16);
  return element / 2 * 4 + read_element(wave_, step_.use(2), lane, index, 2);
}

double Multiplication::scale(unsigned side, unsigned row, unsigned k) const {
  const Operand& scales = step_.use(3 + side);
  const unsigned block = k / shape_.scale_block;
  if (is_mfma_) {
    if (!is_register(scales)) return decode_scale(scales.value >> 23);
    const unsigned byte =
        (has_mod(scales, OperandMod::op_sel) ? 1 : 0) + (has_mod(scales, OperandMod::op_sel_hi) ? 2 : 0);
    return decode_scale(read_element(wave_, scales, row + shape_.m * block, byte, 8));
  }
  if (!is_register(scales)) return 1;
  const unsigned choice = side == 0 ? step_.modifiers().scale_a : step_.modifiers().scale_b;
  const uint8_t code = read_element(wave_, scales, row + choice % 2 * 16, is_vector(scales) ? block : 0, 8);
  constexpr FloatFormat e5m3{5, 3, 15, FloatFormat::Specials::nan_at_top};
  return choice / 2 == 0 ? decode_scale(code) : choice / 2 == 1 ? e5m3.decode(code) : fp8_format.decode(code & 0x7f);
}

bool Multiplication::negates(unsigned source, unsigned element) const {
  if (is_mfma_) return shape_.result.bits == 64 && (step_.modifiers().blgp >> source & 1) != 0;
  if (shape_.result.format == nullptr) return false;
  const bool is_high = source < 2 && shape_.factors[source].bits == 16 && element % 2 != 0;
  return has_mod(step_.use(source), is_high ? OperandMod::neg_hi : OperandMod::neg);
}

/// Indexed by block, then K, then A's row or B's column.
std::vector<double> Multiplication::read_factor(unsigned side) const {
  const PackedType type = shape_.factors[side];
  const bool is_sparse = shape_.sparse && side == 0;
  unsigned groups = shape_.layout == Shape::Layout::replicated ? 1 : wave_.lane_count / (shape_.m * shape_.blocks);
  while (!is_mfma_ && shape_.k / groups * type.bits < 32)
    groups /= 2;  // Some lanes are idle, but no register is split.
  const unsigned per_lane = shape_.k / groups;
  const unsigned stored = is_sparse ? per_lane / 2 : per_lane;
  const unsigned run = run_length(side, per_lane);
  const uint64_t kept_bits = step_.name.ends_with("xf32") ? ~low_mask(13) : ~uint64_t{0};
  const std::array signs{negates(side, 0) ? -1.0 : 1.0, negates(side, 1) ? -1.0 : 1.0};

  std::vector<double> values(size_t{shape_.blocks} * shape_.k * shape_.m);
  for (unsigned lane = 0; lane < shape_.m * shape_.blocks * groups; ++lane) {
    const unsigned row = lane % shape_.m;
    const unsigned block = lane / shape_.m % shape_.blocks;
    const unsigned group = lane / shape_.m / shape_.blocks;
    const unsigned from = source_lane(side, lane);
    for (unsigned element = 0; element < stored; ++element) {
      const unsigned position = is_sparse ? expanded_element(lane, element, stored) : element;
      const unsigned k =
          run == per_lane ? group * run + position : (position / run * groups + group) * run + position % run;
      const double value = type.decode(read_element(wave_, step_.use(side), from, element, type.bits) & kept_bits);
      values[(block * shape_.k + k) * shape_.m + row] =
          value * signs[element % 2] * (shape_.scale_block != 0 ? scale(side, row, k) : 1);
    }
  }
  return values;
}

Multiplication::Place Multiplication::result_place(unsigned block, unsigned row, unsigned column) const {
  const unsigned groups = wave_.lane_count / shape_.n;
  if (shape_.layout == Shape::Layout::replicated) {
    const unsigned half = has_mod(step_.use(2), OperandMod::op_sel) ? 1 : 0;
    return {column + row % groups * 16, shape_.result.bits == 16 ? row / groups * 2 + half : row / groups};
  }
  if (shape_.layout == Shape::Layout::striped) {
    return groups == 2 ? Place{column + row / 8 * 16, row % 8}
                       : Place{column + row / 8 * 16 + row / 4 % 2 * 32, row % 4};
  }
  if (shape_.result.bits == 64 && shape_.m == 4) return {column + 4 * block + 16 * row, 0};
  // Rows go in bands of four (one for f64) to successive groups of lanes, and then to later registers.
  const unsigned height = shape_.result.bits == 64 ? 1 : 4;
  const unsigned band = (block * shape_.m + row) / height;
  return {column + band % groups * shape_.n, band / groups * height + row % height};
}

double Multiplication::read_addend(Place place) const {
  const Operand& addend = shape_.sparse ? step_.def(0) : step_.use(2);
  const unsigned element = is_vector(addend) ? place.element : 0;
  return shape_.addend.decode(read_element(wave_, addend, place.lane, element, shape_.addend.bits));
}

uint64_t Multiplication::encode(double sum) const {
  if (shape_.result.bits == 64) return std::bit_cast<uint64_t>(sum);
  if (shape_.result.format == &f32_format) return std::bit_cast<uint32_t>(static_cast<float>(sum));
  if (shape_.result.format != nullptr) {
    return shape_.result.format->encode(sum, Rounding::nearest_even, wave_.mode.has(Mode::f16_overflow));
  }
  const auto whole = static_cast<int64_t>(sum);
  return step_.has(isa::Flag::clamp) ? saturate<int32_t>(whole) : whole;
}

void Multiplication::accumulate(double factor, const double* row, std::span<double> sums) const {
  const unsigned bits = shape_.factors[0].bits;
  if (bits == 64) {
    for (double& sum : sums) sum = std::fma(factor, *row++, sum);
  } else if (bits == 32) {
    for (double& sum : sums)
      sum = std::fmaf(static_cast<float>(factor), static_cast<float>(*row++), static_cast<float>(sum));
  } else {
    for (double& sum : sums) sum += factor * *row++;
  }
}

void Multiplication::run() {
  const std::vector<double> a = read_factor(0);
  const std::vector<double> b = read_factor(1);
  const unsigned size = shape_.m;
  const bool negated = !shape_.sparse && negates(2, 0);
  const bool absolute = !is_mfma_ && !shape_.sparse && has_mod(step_.use(2), OperandMod::neg_hi);
  std::vector<double> sums(size_t{shape_.blocks} * size * size);
  for (unsigned line = 0; line < shape_.blocks * size; ++line) {
    const unsigned block = line / size;
    const std::span<double> row(&sums[size_t{line} * size], size);
    Place place = result_place(block, line % size, 0);
    for (double& sum : row) {
      sum = absolute ? std::abs(read_addend(place)) : read_addend(place);
      if (negated) sum = -sum;
      ++place.lane;
    }
    for (size_t k = size_t{block} * shape_.k; k < size_t{block + 1} * shape_.k; ++k) {
      accumulate(a[k * size + line % size], &b[k * size], row);
    }
  }
  for (unsigned line = 0; line < shape_.blocks * size; ++line) {
    const Place place = result_place(line / size, line % size, 0);
    for (unsigned column = 0; column < size; ++column) {
      write_element(wave_, step_.def(0), place.lane + column, place.element, shape_.result.bits,
                    encode(sums[line * size + column]));
    }
  }
}

void multiply(Wave& wave, const Step& step) {
  const Shape shape = parse(wave.target, step).value_or(Shape{});
  if (shape.layout == Shape::Layout::mfma || wave.exec() != 0) Multiplication(wave, step, shape).run();
}

}  // namespace

bool bind_matrix(const isa::Target& target, Step& step) {
  step.run = multiply;
  return step.row->unit == isa::Unit::matrix && parse(target, step).has_value();
}

}  // namespace comber::emu

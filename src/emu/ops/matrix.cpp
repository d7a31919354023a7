// Matrix multiply-adds: MFMA, WMMA, and their sparse and scaled forms.
//
// Products are summed in double and rounded once, except that f32 and f64 inputs make a chain of fused multiply-adds.
// Hardware rounds somewhat more often, so the last bit of a float result may differ from a GPU's.
#include <cmath>
#include <cstring>
#include <memory>

#include "emu/ops/bind.h"
#include "emu/ops/bit_math.h"
#include "emu/ops/matrix_product.h"
#include "emu/ops/packed_type.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using isa::Operand;
using isa::OperandMod;

constexpr size_t most_factors = 32 * 128;
constexpr size_t most_sums = 2 * 32 * 32;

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
  bool truncates = false;  ///< xf32 keeps ten bits of each factor's fraction.
  std::array<PackedType, 2> factors;
  PackedType addend;
  PackedType result;
};

bool parse_factors(const isa::Target& target, const Step& step, std::string_view name, Shape& shape) {
  constexpr std::array<std::string_view, 8> chosen{"fp8", "bf8", "fp6", "bf6", "fp4"};
  shape.chooses_formats = name == "f8f6f4";
  shape.truncates = name == "xf32";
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
  COMBER_ASSERT(shape.blocks * shape.m * shape.k <= most_factors && shape.blocks * shape.m * shape.m <= most_sums);
  return shape;
}

/// A row of a matrix has 4, 16 or 32 values.
void copy_row(const double* from, double* to, unsigned size) {
  if (size == 4) return void(std::memcpy(to, from, 4 * sizeof(double)));
  std::memcpy(to, from, 16 * sizeof(double));
  if (size == 32) std::memcpy(to + 16, from + 16, 16 * sizeof(double));
}

void round_to_floats(const double* __restrict sums, uint32_t* __restrict lanes, size_t count) {
  for (size_t first = 0; first < count; first += 4) {
    for (size_t lane = first; lane < first + 4; ++lane)
      lanes[lane] = std::bit_cast<uint32_t>(static_cast<float>(sums[lane]));
  }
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
  void read_factor_element(unsigned side, unsigned element, LaneValues& values) const;
  void read_factor(unsigned side, double* matrix) const;
  [[nodiscard]] Place result_place(unsigned block, unsigned row) const;
  void read_addends(double* sums) const;
  [[nodiscard]] uint64_t encode(double sum) const;
  void write_results(const double* sums) const;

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

void Multiplication::read_factor_element(unsigned side, unsigned element, LaneValues& values) const {
  const std::span<double> lanes(values.data(), wave_.lane_count);
  shape_.factors[side].decode(wave_, step_.use(side), element, values);
  if (shape_.truncates) {
    const Operand& source = step_.use(side);
    for (unsigned lane = 0; lane < lanes.size(); ++lane)
      lanes[lane] = shape_.factors[side].decode(read_element(wave_, source, lane, element, 32) & ~low_mask(13));
  }
  if (negates(side, element)) {
    for (double& value : lanes) value *= -1.0;
  }
  if (is_mfma_ && (side == 0 ? step_.modifiers().cbsz | step_.modifiers().abid : step_.modifiers().blgp) != 0) {
    const LaneValues own = values;
    for (unsigned lane = 0; lane < lanes.size(); ++lane) lanes[lane] = own[source_lane(side, lane)];
  }
}

/// `matrix` is indexed by block, then K, then A's row or B's column.
void Multiplication::read_factor(unsigned side, double* matrix) const {
  const unsigned size = shape_.m;
  const bool is_sparse = shape_.sparse && side == 0;
  unsigned groups = shape_.layout == Shape::Layout::replicated ? 1 : wave_.lane_count / (size * shape_.blocks);
  while (!is_mfma_ && shape_.k / groups * shape_.factors[side].bits < 32)
    groups /= 2;  // Some lanes are idle, but no register is split.
  const unsigned per_lane = shape_.k / groups;
  const unsigned stored = is_sparse ? per_lane / 2 : per_lane;
  const unsigned run = run_length(side, per_lane);
  const auto k_of = [&](unsigned group, unsigned position) {
    return run == per_lane ? group * run + position : (position / run * groups + group) * run + position % run;
  };
  if (is_sparse) std::fill_n(matrix, shape_.blocks * shape_.k * size, 0.0);

  LaneValues values;
  for (unsigned element = 0; element < stored; ++element) {
    read_factor_element(side, element, values);
    for (unsigned group = 0, lane = 0; group < groups; ++group) {
      for (unsigned block = 0; block < shape_.blocks; ++block, lane += size) {
        double* rows = matrix + block * shape_.k * size;
        if (!is_sparse && shape_.scale_block == 0) {
          copy_row(&values[lane], rows + k_of(group, element) * size, size);
          continue;
        }
        for (unsigned row = 0; row < size; ++row) {
          const unsigned k = k_of(group, is_sparse ? expanded_element(lane + row, element, stored) : element);
          rows[k * size + row] = values[lane + row] * (shape_.scale_block != 0 ? scale(side, row, k) : 1);
        }
      }
    }
  }
}

/// Of a row's first column; the others follow in the next lanes.
Multiplication::Place Multiplication::result_place(unsigned block, unsigned row) const {
  // There are 2 to the power of this many groups of lanes, each as long as a row.
  const unsigned shift = std::countr_zero(wave_.lane_count) - std::countr_zero(shape_.n);
  const unsigned last_group = (1U << shift) - 1;
  if (shape_.layout == Shape::Layout::replicated) {
    const unsigned half = has_mod(step_.use(2), OperandMod::op_sel) ? 1 : 0;
    return {(row & last_group) * 16, shape_.result.bits == 16 ? (row >> shift) * 2 + half : row >> shift};
  }
  if (shape_.layout == Shape::Layout::striped)
    return shift == 1 ? Place{row / 8 * 16, row % 8} : Place{row / 8 * 16 + row / 4 % 2 * 32, row % 4};
  const unsigned line = block * shape_.m + row;
  if (shape_.result.bits == 64)
    return shape_.m == 4 ? Place{4 * block + 16 * row, 0} : Place{(line & last_group) * shape_.n, line >> shift};
  // Rows go in bands of four to successive groups of lanes, and then to later registers.
  return {(line / 4 & last_group) * shape_.n, (line / 4 >> shift) * 4 + line % 4};
}

void Multiplication::read_addends(double* sums) const {
  const Operand& addend = shape_.sparse ? step_.def(0) : step_.use(2);
  const unsigned elements = is_vector(addend) ? addend.count * 32U / shape_.addend.bits : 1;
  std::array<LaneValues, most_sums / max_lanes> values;
  for (unsigned element = 0; element < elements; ++element)
    shape_.addend.decode(wave_, addend, element, values[element]);
  double* next = sums;
  for (unsigned block = 0; block < shape_.blocks; ++block) {
    for (unsigned row = 0; row < shape_.m; ++row, next += shape_.n) {
      const Place place = result_place(block, row);
      copy_row(&values[is_vector(addend) ? place.element : 0][place.lane], next, shape_.n);
    }
  }
  if (shape_.sparse) return;
  if (!is_mfma_ && has_mod(addend, OperandMod::neg_hi))
    std::transform(sums, next, sums, [](double sum) { return std::abs(sum); });
  if (negates(2, 0)) std::transform(sums, next, sums, std::negate());
}

uint64_t Multiplication::encode(double sum) const {
  if (shape_.result.bits == 64) return std::bit_cast<uint64_t>(sum);
  if (shape_.result.format != nullptr) {
    return shape_.result.format->encode(sum, Rounding::nearest_even, wave_.mode.has(Mode::f16_overflow));
  }
  const auto whole = static_cast<int64_t>(sum);
  return step_.has(isa::Flag::clamp) ? saturate<int32_t>(whole) : whole;
}

void Multiplication::write_results(const double* sums) const {
  const Operand& result = step_.def(0);
  for (unsigned block = 0; block < shape_.blocks; ++block) {
    for (unsigned row = 0; row < shape_.m; ++row, sums += shape_.n) {
      const Place place = result_place(block, row);
      if (shape_.result.format == &f32_format) {
        round_to_floats(sums, &wave_.vgpr(result.reg + place.element)[place.lane], shape_.n);
        continue;
      }
      for (unsigned column = 0; column < shape_.n; ++column)
        write_element(wave_, result, place.lane + column, place.element, shape_.result.bits, encode(sums[column]));
    }
  }
}

void Multiplication::run() {
  alignas(64) std::array<std::array<double, most_factors>, 2> factors;
  alignas(64) std::array<double, most_sums> sums;
  for (unsigned side = 0; side < 2; ++side) read_factor(side, factors[side].data());
  read_addends(sums.data());
  const size_t size = shape_.m;
  for (size_t block = 0; block < shape_.blocks; ++block) {
    const size_t first = block * shape_.k * size;
    accumulate({&factors[0][first], &factors[1][first], &sums[block * size * size], size, shape_.k},
               shape_.factors[0].bits);
  }
  write_results(sums.data());
}

void multiply(Wave& wave, const Step& step) {
  const Shape& shape = *static_cast<const Shape*>(step.plan.get());
  if (shape.layout == Shape::Layout::mfma || wave.exec() != 0) Multiplication(wave, step, shape).run();
}

}  // namespace

bool bind_matrix(const isa::Target& target, Step& step) {
  const std::optional<Shape> shape = step.row->unit == isa::Unit::matrix ? parse(target, step) : std::nullopt;
  if (!shape) return false;
  step.run = multiply;
  step.plan = std::make_shared<Shape>(*shape);
  return true;
}

}  // namespace comber::emu

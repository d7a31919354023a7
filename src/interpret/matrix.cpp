// Dense matrix products, laid out as in AMD's ISA manuals. Floats are summed in double, and rounded once.
#include <bit>
#include <cmath>

#include "interpret/operations.h"
#include "ir/evaluate.h"

namespace comber::interpret {
namespace {

using ir::Intrinsic;
using S = const Step&;

enum class Element : uint8_t { i8, f16, bf16, f32 };

/// The elements of one operand in every lane. Those of a lane that is off are junk.
class Factor {
 public:
  Factor(S step, unsigned index, Element element, bool is_signed = true) {
    const unsigned width = element == Element::i8 ? 8 : element == Element::f32 ? 32 : 16;
    per_lane_ = 32 * step.arg(index).size() / width;
    for (unsigned lane = 0; lane < step.wave.size(); ++lane) {
      for (const Column& column : step.arg(index)) {
        const uint32_t dword = has_lane(step.lanes, lane) ? column.bits[lane] : step.junk();
        for (unsigned shift = 0; shift < 32; shift += width)
          numbers_.push_back(decode(dword >> shift & low_mask(width), element, is_signed));
      }
    }
  }

  [[nodiscard]] double dot(unsigned lane, const Factor& other, unsigned other_lane) const {
    double sum = 0;
    for (size_t k = 0; k < per_lane_; ++k)
      sum += numbers_[lane * per_lane_ + k] * other.numbers_[other_lane * per_lane_ + k];
    return sum;
  }

 private:
  static double decode(uint64_t bits, Element element, bool is_signed) {
    if (element == Element::i8) return static_cast<double>(sign_extend(bits, is_signed ? 8 : 9));
    if (element == Element::f16) return ir::to_real(ir::Type::b16, bits);
    return ir::to_real(ir::Type::b32, element == Element::bf16 ? bits << 16 : bits);
  }

  size_t per_lane_ = 0;
  std::vector<double> numbers_;
};

/// Adds `product(lane, dword)` to the accumulator.
template <typename Product>
void accumulate(S step, unsigned accumulator, Element element, Product product) {
  for (unsigned dword = 0; dword < step.result.size(); ++dword) {
    step.result[dword].clear(step.lanes);
    for (const unsigned lane : EachLane{step.lanes}) {
      const uint32_t old = step.arg(accumulator)[dword].bits[lane];
      const double sum = product(lane, dword);
      step.result[dword].bits[lane] = element == Element::i8
                                          ? old + static_cast<int32_t>(sum)
                                          : ir::from_real(ir::Type::b32, sum + ir::to_real(ir::Type::b32, old));
    }
  }
}

/// Square blocks of `Size` rows. Lane `Size * block + i` has the start of row i of A, and of column i of B; the rest
/// follow in later lanes, a whole set of blocks apart. A lane has one column of the results, in runs of four rows.
template <Element Type, unsigned Size>
void mfma(S step) {
  if ((step.scalar(3) | step.scalar(4) | step.scalar(5)) != 0) fail("cannot interpret a broadcast between blocks");
  const Factor a(step, 0, Type);
  const Factor b(step, 1, Type);
  const unsigned lanes_per_set = step.result.size() * most_lanes / Size;
  accumulate(step, 2, Type, [&](unsigned lane, unsigned dword) {
    const unsigned row_of_all = (dword / 4 * (most_lanes / Size) + lane / Size) * 4 + dword % 4;
    const unsigned column_of_all = row_of_all / Size * Size + lane % Size;
    double sum = 0;
    for (unsigned set = 0; set < most_lanes; set += lanes_per_set)
      sum += a.dot(set + row_of_all, b, set + column_of_all);
    return sum;
  });
}

/// 16 rows and columns. Before gfx12 both halves of the wave hold all of A and B, and have alternate rows of the
/// result; since then each holds half of them, and has eight rows in a run.
void multiply_in_wave(S step, const Factor& a, const Factor& b, unsigned accumulator, Element element) {
  if (step.wave.size() != 32) fail("cannot interpret WMMA in a wave of 64");
  const bool is_split = step.wave.target().processor->generation >= 12;
  accumulate(step, accumulator, element, [&](unsigned lane, unsigned dword) {
    if (!is_split) return a.dot(2 * dword + lane / 16, b, lane % 16);
    const unsigned row = lane / 16 * 8 + dword;
    return a.dot(row, b, lane % 16) + a.dot(16 + row, b, 16 + lane % 16);
  });
}

template <Element Type>
void wmma(S step) {
  multiply_in_wave(step, Factor(step, 0, Type), Factor(step, 1, Type), 2, Type);
}

/// The arguments: whether A is signed, A, likewise for B, the accumulator, and whether to saturate.
void wmma_of_bytes(S step) {
  if (step.scalar(5) != 0) fail("cannot interpret a saturating matrix product");
  multiply_in_wave(step, Factor(step, 1, Element::i8, step.scalar(0) != 0),
                   Factor(step, 3, Element::i8, step.scalar(2) != 0), 4, Element::i8);
}

constexpr auto handlers = std::to_array<IntrinsicHandler>({
    {Intrinsic::mfma_i32_4x4x4i8, mfma<Element::i8, 4>},
    {Intrinsic::mfma_i32_16x16x4i8, mfma<Element::i8, 16>},
    {Intrinsic::mfma_i32_16x16x16i8, mfma<Element::i8, 16>},
    {Intrinsic::mfma_i32_16x16x32_i8, mfma<Element::i8, 16>},
    {Intrinsic::mfma_i32_16x16x64_i8, mfma<Element::i8, 16>},
    {Intrinsic::mfma_i32_32x32x8i8, mfma<Element::i8, 32>},
    {Intrinsic::mfma_i32_32x32x16_i8, mfma<Element::i8, 32>},
    {Intrinsic::mfma_i32_32x32x32_i8, mfma<Element::i8, 32>},
    {Intrinsic::mfma_f32_4x4x1f32, mfma<Element::f32, 4>},
    {Intrinsic::mfma_f32_16x16x4f32, mfma<Element::f32, 16>},
    {Intrinsic::mfma_f32_32x32x2f32, mfma<Element::f32, 32>},
    {Intrinsic::mfma_f32_4x4x4f16, mfma<Element::f16, 4>},
    {Intrinsic::mfma_f32_16x16x16f16, mfma<Element::f16, 16>},
    {Intrinsic::mfma_f32_16x16x32_f16, mfma<Element::f16, 16>},
    {Intrinsic::mfma_f32_32x32x8f16, mfma<Element::f16, 32>},
    {Intrinsic::mfma_f32_32x32x16_f16, mfma<Element::f16, 32>},
    {Intrinsic::mfma_f32_16x16x16bf16_1k, mfma<Element::bf16, 16>},
    {Intrinsic::mfma_f32_16x16x32_bf16, mfma<Element::bf16, 16>},
    {Intrinsic::mfma_f32_32x32x8bf16_1k, mfma<Element::bf16, 32>},
    {Intrinsic::mfma_f32_32x32x16_bf16, mfma<Element::bf16, 32>},
    {Intrinsic::wmma_f32_16x16x16_f16, wmma<Element::f16>},
    {Intrinsic::wmma_f32_16x16x16_bf16, wmma<Element::bf16>},
    {Intrinsic::wmma_i32_16x16x16_iu8, wmma_of_bytes},
});

}  // namespace

Handler find_matrix_product(ir::Intrinsic intrinsic) { return find_handler(handlers, intrinsic); }

}  // namespace comber::interpret

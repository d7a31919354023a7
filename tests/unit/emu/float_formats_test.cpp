#include "emu/float_formats.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

namespace comber::emu {
namespace {

TEST(FloatFormats, NarrowingAgreesWithTheHost) {
  std::mt19937_64 random(1);
  for (int count = 0; count < 100000; ++count) {
    const double value =
        std::ldexp(static_cast<double>(static_cast<int64_t>(random()) >> 37), static_cast<int>(random() % 320) - 190);
    ASSERT_EQ(f32_format.encode(value), std::bit_cast<uint32_t>(static_cast<float>(value))) << value;
  }
}

TEST(FloatFormats, EachGapRoundsInTheRightDirection) {
  for (const FloatFormat& format :
       {f16_format, bf16_format, fp8_format, bf8_format, fp8_fnuz_format, fp6_format, fp4_format}) {
    for (uint32_t code = 0; code + 1 < 1U << (format.bits() - 1) && std::isfinite(format.decode(code + 1)); ++code) {
      const double middle = (format.decode(code) + format.decode(code + 1)) / 2;
      ASSERT_EQ(format.encode(format.decode(code), Rounding::up), code);
      ASSERT_EQ(format.encode(middle), code + code % 2);
      ASSERT_EQ(format.encode(middle, Rounding::up), code + 1);
      ASSERT_EQ(format.encode(middle, Rounding::toward_zero), code);
      ASSERT_EQ(format.decode(format.encode(-middle, Rounding::down)), -format.decode(code + 1));
    }
  }
}

TEST(FloatFormats, DecodingManyAgreesWithDecodingOne) {
  std::vector<uint32_t> codes(1 << 17);
  std::iota(codes.begin(), codes.end(), 0);
  std::vector<uint32_t> upper(codes.size());
  for (const FloatFormat& format : {f16_format, bf16_format, fp8_format, bf8_format, fp8_fnuz_format, bf8_fnuz_format,
                                    fp6_format, bf6_format, fp4_format}) {
    format.decode_upper(codes, upper.data());
    for (const uint32_t code : codes)
      ASSERT_EQ(uint64_t{upper[code]} << 32, std::bit_cast<uint64_t>(format.decode(code))) << code;
  }
}

TEST(FloatFormats, Overflow) {
  const auto saturated = [](const FloatFormat& format) {
    return format.decode(format.encode(1e9, Rounding::nearest_even, true));
  };
  EXPECT_EQ(saturated(f16_format), 65504);
  EXPECT_EQ(saturated(fp8_format), 448);
  EXPECT_EQ(saturated(fp8_fnuz_format), 240);
  EXPECT_EQ(saturated(bf8_fnuz_format), 57344);
  EXPECT_EQ(f16_format.encode(65520), 0x7c00U);
  EXPECT_EQ(fp8_format.encode(-1e9), 0xffU);
  EXPECT_EQ(fp8_fnuz_format.encode(1e9), 0x80U);
  EXPECT_EQ(fp4_format.decode(fp4_format.encode(1e9)), 6);
}

}  // namespace
}  // namespace comber::emu

// The decoder and the parser on input that is no instruction. COMBER_ISA_SAMPLES lengthens the run.

#include <gtest/gtest.h>

#include <random>

#include "judge.h"
#include "support/error.h"

namespace comber::isa::testing {
namespace {

/// Sparse bits decode far more often than uniform ones.
Dwords random_dwords(std::mt19937& random) {
  Dwords dwords(1 + (random() % 5));
  for (uint32_t& dword : dwords) {
    dword = random();
    for (unsigned thinnings = 2 * (random() % 2); thinnings > 0; --thinnings) dword &= random();
  }
  if (random() % 2 == 0) dwords[0] |= (0x30 + (random() % 16)) << 26;
  return dwords;
}

TEST(Garbage, WhatDecodesPrintsAndKeepsItsMeaning) {
  std::mt19937 random(setting("COMBER_ISA_SEED", 1));
  Differences differences;
  for (const Target& target : all_targets()) {
    unsigned instructions = 0;
    for (unsigned count = setting("COMBER_ISA_SAMPLES", 2) * 5000; count > 0; --count) {
      const Dwords dwords = random_dwords(random);
      const Decoded decoded = decode(target, dwords);
      ASSERT_LE(decoded.dwords, dwords.size());
      if (decoded.dwords == 0) continue;
      ++instructions;
      const std::string text = printed(target, decoded);
      const auto& [x, y] = decoded.instructions;
      if (!(decoded.count == 2 ? can_encode_dual(target, x, y) : can_encode(target, x))) continue;
      if (printed(target, decode(target, encoded(target, decoded))) != text)
        differences.add("changed " + text.substr(0, text.find(' ')), text + " from " + show(dwords));
    }
    EXPECT_GT(instructions, 1000U) << label(target);
  }
}

TEST(Garbage, DamagedLinesParseOrFailWithAColumn) {
  constexpr std::string_view letters = " ,:[]()|-+*/<>&@\"'.0123456789xvsale_\\\xff";
  std::mt19937 random(setting("COMBER_ISA_SEED", 1));
  for (const Target& target : all_targets()) {
    for (unsigned count = setting("COMBER_ISA_SAMPLES", 2) * 1000; count > 0; --count) {
      std::string line = printed(target, decode(target, random_dwords(random)));
      for (unsigned edits = 1 + (random() % 3); edits > 0 && !line.empty(); --edits) {
        line.replace(random() % line.size(), random() % 3, random() % 3, letters[random() % letters.size()]);
      }
      Parsed parsed;
      try {
        parsed = parse_instruction(target, line);
      } catch (const Error& error) {
        EXPECT_TRUE(error.diagnostic.column >= 1 && error.diagnostic.column <= line.size() + 1)
            << line << ": " << error.what();
        continue;
      }
      EXPECT_EQ(decode(target, encoded(target, parsed)).count, parsed.count) << line;
    }
  }
}

TEST(Garbage, DeepNestingIsAnError) {
  EXPECT_EQ(assembled(parse_target("gfx942"), "s_nop " + std::string(100000, '(')),
            "the expression is nested too deeply");
}

}  // namespace
}  // namespace comber::isa::testing

#include "isa/table.h"

#include <gtest/gtest.h>

#include "isa/opcodes.h"
#include "isa/wait_counts.h"
#include "judge.h"
#include "support/error.h"

namespace comber::isa::testing {
namespace {

Instruction parsed(const Target& target, const char* line) { return parse_instruction(target, line).instructions[0]; }

TEST(Table, NamesFindTheirOpcodes) {
  for (uint16_t number = 1; number < opcode_count; ++number)
    EXPECT_EQ(find_opcode(name(Opcode{number})), Opcode{number});
  EXPECT_EQ(find_opcode("ds_load_b32"), std::nullopt);
}

TEST(Table, SwappingTwiceChangesNothing) {
  for (uint16_t number = 1; number < opcode_count; ++number) {
    const Row& original = row(Opcode{number});
    if (original.swapped == Opcode::invalid) continue;
    const Row& swapped = row(original.swapped);
    EXPECT_EQ(swapped.swapped, Opcode{number}) << name(Opcode{number});
    EXPECT_EQ(swapped.effects, original.effects) << name(Opcode{number});
    EXPECT_EQ(swapped.slots[swapped.def_count].type, original.slots[original.def_count + 1].type)
        << name(Opcode{number});
  }
  EXPECT_EQ(row(Opcode::v_cmp_nlt_f32).swapped, Opcode::v_cmp_ngt_f32);
  EXPECT_EQ(row(Opcode::v_lshlrev_b32).swapped, Opcode::invalid);
}

TEST(Table, WidthsFollowTheChipAndTheModifiers) {
  EXPECT_EQ(slot_dwords(parse_target("gfx1100"), Opcode::v_wmma_f32_16x16x16_f16, 1), 8U);
  EXPECT_EQ(slot_dwords(parse_target("gfx1201"), Opcode::v_wmma_f32_16x16x16_f16, 1), 4U);
  EXPECT_EQ(slot_dwords(parse_target("gfx1201", "+wavefrontsize64"), Opcode::v_wmma_f32_16x16x16_f16, 1), 2U);
  EXPECT_EQ(slot_dwords(parse_target("gfx950"), Opcode::v_mfma_f32_16x16x128_f8f6f4, 2, {.blgp = 2}), 6U);
  EXPECT_EQ(row(Opcode::ds_read2_b64).access_bytes, 8);
  EXPECT_EQ(row(Opcode::global_load_short_d16_hi).access_bytes, 2);
}

TEST(Table, LiteralsExtendByTheSlotsType) {
  const Target target = parse_target("gfx942");
  EXPECT_EQ(parsed(target, "s_mov_b64 s[0:1], 0x80000000").use(0).value, 0x80000000U);
  EXPECT_EQ(parsed(target, "v_cmp_lt_i64 0x80000000, v[0:1]").use(0).value, 0xffffffff80000000U);
  EXPECT_EQ(parsed(target, "v_ceil_f64 v[0:1], 0x40080000").use(0).value, 0x4008000000000000U);
  EXPECT_FALSE(fits_literal(target, Opcode::s_mov_b64, 1, -100));
  EXPECT_TRUE(fits_literal(parse_target("gfx1250"), Opcode::s_mov_b64, 1, -100));
}

TEST(VgprMsb, RestoresWhatEncodingDrops) {
  const Target target = parse_target("gfx1250");
  Instruction fma = parsed(target, "v_fmamk_f32 v1, v2, 0x1234, v3");
  fma.operands[0].reg += 768;
  fma.operands[3].reg += 256;
  const VgprMsb needed = needed_vgpr_msb(fma);
  EXPECT_EQ(needed.bits, 0xd0);
  EXPECT_EQ(needed.mask, 0xf3);
  Decoded decoded = decode(target, encoded(target, Parsed{1, {fma}}));
  apply_vgpr_msb(decoded.instructions[0], needed.bits);
  EXPECT_EQ(decoded.instructions[0], fma);
}

TEST(WaitCounts, EveryCountSurvivesPacking) {
  for (const Target& target : all_targets()) {
    for (uint8_t index = 0; index < counter_count; ++index) {
      const Opcode opcode = wait_opcode(target, Counter{index});
      EXPECT_EQ(target.supports(opcode), counter_maximum(target, Counter{index}) != 0);
      for (unsigned count = 0; count < counter_maximum(target, Counter{index}); ++count) {
        WaitCounts counts;
        counts[Counter{index}] = count;
        EXPECT_EQ(unpack_wait(target, opcode, pack_wait(target, opcode, counts)), counts) << label(target);
      }
    }
  }
}

TEST(Target, ReadsIdsAndAttributes) {
  EXPECT_EQ(parse_target("gfx942:xnack-", "+sramecc,+real-true16").id(), "gfx942:sramecc+:xnack-");
  EXPECT_EQ(parse_target("gfx1100", "-wavefrontsize32,+wavefrontsize64").wave_size, 64);
  EXPECT_THROW(parse_target("gfx942", "+wavefrontsize32"), Error);
  EXPECT_THROW(parse_target("gfx1100:xnack+"), Error);
  EXPECT_THROW(parse_target("gfx942:xnack+", "-xnack"), Error);
  try {
    parse_target("gfx924");
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_TRUE(std::string(error.what()).starts_with("unknown processor 'gfx924'; did you mean 'gfx942'?"))
        << error.what();
  }
}

/// The figures are llc's, for a kernel with 97 VGPRs.
TEST(Target, OccupancyFollowsRegisters) {
  for (const auto& [chip, waves] :
       {std::pair{"gfx908", 2U}, {"gfx942", 4U}, {"gfx1030", 9U}, {"gfx1100", 12U}, {"gfx1102", 9U}, {"gfx1250", 9U}}) {
    const Target target = parse_target(chip);
    EXPECT_EQ(target.waves_for_registers(97, 0, 16), waves) << chip;
    EXPECT_EQ(target.waves_for_registers(target.vector_registers_for_waves(waves), 0, 16), waves) << chip;
  }
}

}  // namespace
}  // namespace comber::isa::testing

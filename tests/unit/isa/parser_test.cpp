// Assembly as people write it, which neither printer ever produces.

#include <gtest/gtest.h>

#include "isa/opcodes.h"
#include "judge.h"
#include "support/error.h"

namespace comber::isa::testing {
namespace {

void expect_as_llvm_mc(const char* chip, const std::vector<std::string>& lines) {
  if (!has_llvm_mc()) GTEST_SKIP() << "llvm-mc-22 is not installed";
  const Target target = parse_target(chip);
  const std::vector<Verdict> verdicts = ask_llvm_mc(target, lines);
  for (size_t index = 0; index < lines.size(); ++index) {
    EXPECT_EQ(assembled(target, lines[index]),
              verdicts[index].dwords.empty() ? verdicts[index].text : show(verdicts[index].dwords))
        << lines[index];
  }
}

TEST(Parser, ChoosesFormsAndReadsNumbers) {
  expect_as_llvm_mc("gfx942", {
                                  "v_add_f32 v0, s1, v2",
                                  "v_add_f32 v0, v1, s2",
                                  "V_ADD_F32 v0, -v1, abs(v2) div:2",
                                  "v_add_f32 v0 v1 v2",
                                  "v_add_co_u32 v0, vcc, v1, v2",
                                  "v_add_co_u32 v0, s[2:3], v1, v2",
                                  "v_cmp_lt_f32 v0, v1",
                                  "v_cndmask_b32 v0, v1, v2",
                                  "v_mov_b32 v[1], 1.5e3",
                                  "v_mov_b32 v1, -.5",
                                  "v_mov_b32 v1, 0x3f800000",
                                  "v_mov_b32 v1, 0xffffffff",
                                  "v_mov_b32 v1, 1 + 2 * 3 << 1 | 0b1000000 + 010",
                                  "v_mov_b32 v1, (3 > 2) & ~0xf0 % 7",
                                  "v_mov_b32 v1, lit(1)",
                                  "v_add_f16 v1, 0.1, v2",
                                  "v_add_f16 v1, 6.2e-5, v2",
                                  "v_add_u16 v1, 0xff9c, v2",
                                  "v_ceil_f64 [v2, v3], 1.5",
                                  "s_mov_b64 s[0:1], -100",
                                  "s_mov_b64 s[0:1], 0xffffffff",
                                  "s_ashr_i64 s[0:1], 0xffffffff, 1",
                                  "s_mov_b32 s0, scc",
                                  "s_movk_i32 s0, -2",
                                  "s_endpgm 0",
                                  "v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0",
                                  "v_mov_b32_sdwa v0, v1",
                                  "v_add_u32 v0, sext(v1), v2 src0_sel:BYTE_1",
                                  "v_pk_add_f16 v0, v1, v2 op_sel_hi:[0,1]",
                                  "v_pk_mul_f32 v[0:1], v[2:3], 2.0 op_sel_hi:[1,0,1]",
                                  "v_accvgpr_read v0, acc3",
                                  "v_mfma_f32_32x32x8f16 acc[0:15], v[0:1], v[2:3], 0",
                                  "v_mfma_i32_32x32x16i8 a[0:15], v[0:1], v[2:3], 0",
                                  "v_mfma_f32_16x16x8xf32 a[0:3], v[0:1], v[2:3], 0",
                                  "v_mfma_f32_32x32x4bf16 a[0:31], v[0:1], v[2:3], 0",
                              });
}

TEST(Parser, ReadsNotations) {
  expect_as_llvm_mc("gfx942", {
                                  "s_waitcnt 0",
                                  "s_waitcnt vmcnt(40) & lgkmcnt(1 + 1)",
                                  "s_waitcnt lgkmcnt_sat(100), vmcnt(0)",
                                  "s_getreg_b32 s0, hwreg(HW_REG_XCC_ID, 0, 4)",
                                  "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_EMIT, 1)",
                                  "s_set_gpr_idx_on s0, gpr_idx(SRC0,DST)",
                                  "s_load_dword s0, s[2:3]",
                                  "s_load_dword s0, s[2:3], s4 offset:0x0",
                                  "s_load_dword s0, s[2:3], -4 glc",
                                  "ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,\"01pip\")",
                                  "ds_swizzle_b32 v0, v1 offset:swizzle(ROTATE,1,5)",
                                  "buffer_load_dword v0, v1, s[4:7], 0, offen offset:4*4",
                                  "buffer_load_dword v1, s[4:7], 0 offen lds",
                                  "global_load_dword v0, v[2:3], off offset:-8 nt sc1",
                                  "tbuffer_load_format_x v0, off, s[0:3], dfmt:4, nfmt:7, 0",
                                  "tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_NUM_FORMAT_UINT]",
                              });
}

TEST(Parser, ReadsLaterChips) {
  expect_as_llvm_mc("gfx1100", {
                                   "ds_read_b32 v0, v1",
                                   "global_load_dword v0, v1, s[0:1]",
                                   "v_add_f16 v200, v1, v2",
                                   "v_add_f16 v1.h, v200.l, v2.h",
                                   "v_fma_f16 v1, v2, v3, v4 op_sel:[1,0,0,1]",
                                   "v_add_co_ci_u32 v0, vcc_lo, v1, v2, vcc_lo",
                                   "v_add_f32 v0, v1, v2 clamp row_xmask:3 bound_ctrl:0",
                                   "buffer_load_b32 v[0:1], off, s[0:3], 0 tfe",
                                   "s_load_b32 s0, s[2:3], null",
                                   "s_version UC_VERSION_GFX11",
                               });
  expect_as_llvm_mc("gfx1250",
                    {
                        "s_mov_b64 s[0:1], -100",
                        "s_mov_b64 s[0:1], 0x123456789",
                        "v_add_f64 v[0:1], 0.1, v[2:3]",
                        "v_add_f64 v[0:1], lit64(1), v[2:3]",
                        "s_add_u32 s0, s0, symbol@rel32@lo+4",
                        "s_add_nc_u64 s[0:1], s[0:1], symbol@rel64+4",
                        "v_pk_add_f32 v[0:1], s[2:3], v[4:5] op_sel_hi:[0,1]",
                        "global_load_b32 v0, v1, s[0:1] offset:4 scale_offset th:TH_LOAD_NT scope:SCOPE_SYS nv",
                        "s_prefetch_data s[2:3], 0x100, s4, 7",
                    });
}

class Names : public Constants {
 public:
  [[nodiscard]] std::optional<int64_t> find(std::string_view name) const override {
    return name == "base" ? std::optional<int64_t>(4) : std::nullopt;
  }
};

TEST(Parser, ResolvesConstantsAndKeepsSymbols) {
  const Target target = parse_target("gfx942");
  const Names names;
  EXPECT_EQ(parse_instruction(target, "v_mov_b64 v[base+2:base+3], base", &names).instructions,
            parse_instruction(target, "v_mov_b64 v[6:7], 4").instructions);
  EXPECT_EQ(parse_instruction(target, "s_add_u32 s0, table@rel32@lo+base , s0", &names).symbol, "table@rel32@lo+base");
  const Parsed branch = parse_instruction(target, "s_cbranch_scc0 s1");
  EXPECT_EQ(branch.symbol, "s1");
  EXPECT_EQ(branch.instructions[0].use(0).kind, Operand::Kind::symbol);
  EXPECT_EQ(parse_instruction(target, "s_branch 1b").symbol, "1b");
}

TEST(Parser, SaysWhatIsWrongAndWhere) {
  const auto refusal = [](const char* chip, const char* line) -> std::string {
    try {
      parse_instruction(parse_target(chip), line);
    } catch (const Error& error) {
      return fmt::format("{}: {}", error.diagnostic.column, error.what());
    }
    return "accepted";
  };
  EXPECT_EQ(refusal("gfx942", "v_frob v0"), "1: unknown instruction 'v_frob'");
  EXPECT_EQ(refusal("gfx942", "s_delay_alu 0"), "1: gfx942 has no instruction 's_delay_alu'");
  EXPECT_EQ(refusal("gfx942", "image_load v0"), "1: gfx942 has no instruction 'image_load'");
  EXPECT_EQ(refusal("gfx942", "v_mov_b32 v0"), "1: expected 2 operands, not 1");
  EXPECT_EQ(refusal("gfx942", "v_mov_b32 v0, s106"), "15: there is no register s106");
  EXPECT_EQ(refusal("gfx942", "v_mov_b32 v0, 0x100000000"), "15: the number does not fit this operand");
  EXPECT_EQ(refusal("gfx942", "v_mov_b64 v[1:2], 0"),
            "11: cannot encode v_mov_b64 for gfx942: result 0 (v[1:2]) must start at an even register");
  EXPECT_EQ(refusal("gfx942", "v_fma_f32 v0, v1, v2, 100"),
            "23: cannot encode v_fma_f32 for gfx942: source 2 (0x64) cannot be a literal");
  EXPECT_EQ(refusal("gfx942", "v_add_f32 v0, s1, s2"),
            "1: cannot encode v_add_f32 for gfx942: it reads more scalar registers and literals than the constant bus "
            "carries");
  EXPECT_EQ(refusal("gfx942", "global_load_dword v0, v[2:3], off glc"),
            "35: 'glc' is no modifier of this instruction on gfx942");
  EXPECT_EQ(refusal("gfx942", "ds_read_b32 v0, v1 offset:65536"),
            "1: cannot encode ds_read_b32 for gfx942: its offset is out of range");
  EXPECT_EQ(refusal("gfx942", "s_waitcnt lgkmcnt(16)"), "19: lgkmcnt must be from 0 to 15, not 16");
}

}  // namespace
}  // namespace comber::isa::testing

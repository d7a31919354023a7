#include "mir/text.h"

#include <gtest/gtest.h>

#include "mir/verify.h"
#include "support/error.h"

namespace comber::mir {
namespace {

/// The message with which the text is refused, or nothing.
std::string refusal(const char* text, const char* chip = "gfx942") {
  try {
    Program program;
    for (const Function& function : parse(text, isa::parse_target(chip), program)) verify(function);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

TEST(MachineText, ReadsWhatItPrints) {
  const std::string text = R"(kernel @odd\2ename group_size=256 denormals_f32=0 domain=0x3
bb0:
  s[0:1], v0 = entry
  %s[0:1] = s_load_dwordx2 s[0:1] imm=8 {constant load bytes=8 align=8}
  %v[2:3] = reg_sequence -1:2
  jump
bb1: preds(bb1, bb0) succs(bb1, bb2) depth=1 latch=bb1 divergent partial
  %v4 = phi %v5, undef
  %v5 = v_mul_f32.e64 %v4.neg.abs, 0x40000000 omod=1 clamp may_raise
  global_load_lds_dword %v5, %s[0:1] imm=-4 cache=2 {global load nontemporal} {lds store object=1 range=0:256 scopes=0x1}
  fence {flat one_as acq_rel agent}
  s_waitcnt vmcnt(1) lgkmcnt(0) verbatim
  branch_lanes %s[0:1]
bb2:
  ret
)";
  Program program;
  const auto functions = parse(text, isa::parse_target("gfx942"), program);
  EXPECT_EQ(program.symbols[0].name, "odd.name");
  EXPECT_EQ(to_text(functions[0]), text);
  verify(functions[0]);
}

TEST(MachineVerifier, NamesEachBrokenRule) {
  const std::pair<const char*, const char*> cases[] = {
      {"v0 = v_frobnicate v1", "unknown instruction"},
      {"%v0 = v_mov_b32 %v1", "never defined"},
      {"%v0 = v_mov_b32 %v1\n%v1 = v_mov_b32 0", "before its definition"},
      {"%v0 = v_mov_b32 0\n%v0 = v_mov_b32 0", "defined twice"},
      {"%v0 = v_mov_b32 0\n%v1 = v_mov_b32 0\nds_write_b64 v0, %v[0:1]", "inside one result"},
      {"s0 = s_mov_b32 v0", "cannot hold this bank"},
      {"v0 = v_add_f32 v0, s0", "cannot hold this bank"},
      {"v0 = v_fma_f32 v0, v0, 0x1234", "cannot hold this constant"},
      {"v0 = v_fma_f32 s0, s1, v0", "constant bus"},
      {"v[1:2] = ds_read_b64 v0", "not aligned"},
      {"v0 = ds_read_b64 v0", "wrong width"},
      {"v0 = v_fmac_f32 v1, v2, v3", "tied source"},
      {"s0 = reg_sequence v0", "vector to SGPRs"},
      {"s_delay_alu 1", "chip lacks"},
  };
  for (const auto& [text, rule] : cases)
    EXPECT_NE(refusal(text).find(rule), std::string::npos) << text << ": " << refusal(text);
  EXPECT_EQ(refusal("v0 = v_fma_f32 s0, 0x1234, v0", "gfx1100"), "");
}

}  // namespace
}  // namespace comber::mir

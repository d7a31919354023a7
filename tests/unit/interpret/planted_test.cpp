// Faults planted in IR text, as if a pass had made them. Each must be found, and blamed on that pass.
#include <gtest/gtest.h>

#include <algorithm>

#include <cstring>
#include <functional>

#include "interpret/stages.h"
#include "ir/text.h"
#include "support/error.h"

namespace comber::interpret {
namespace {

constexpr uint32_t lanes = 64;

/// Lane i stores 2i + 1 if i is odd, and else 0. The sum wraps, as a signed number, in the lanes from 16 on.
constexpr std::string_view kernel = R"(
kernel @k max_group_size=64 kernarg_size=8 lds_bytes=256 {
  .argument kind=global_buffer offset=0 size=8
  .slot size=8
  .slot size=8
b0:
  %out = kernel_argument b64 #0
  %id = input b32 workitem_id_x divergent
  %slot = frame_address b32 #0
  %other = frame_address b32 #1
  %big = add b32 %id, 0x7ffffff0 divergent
  %back = sub b32 %big, 0x7ffffff0 divergent
  %offset = shl b32 %id, 2 divergent
  store %slot, 0, %back scratch align=4 object=7 base=1
  store %offset, 0, %id lds align=4 object=9 known_range end=256
  %bit = bit_and b32 %id, 1 divergent
  %odd = icmp b1 ne %bit, 0 divergent
  branch %odd, b1, b2 divergent
b1: partial
  %again = load b32 %slot, 0 scratch align=4 object=7 divergent
  %own = load b32 %offset, 0 lds align=4 divergent
  %twice = add b32 %again, %own divergent
  %sum = add b32 %twice, 1 divergent
  jump b2
b2:
  %result = phi b32 [0, b0], [%sum, b1] divergent
  store %out, %offset, %result global align=4
  ret
}
)";

using Edit = std::function<void(ir::Function&)>;

ir::Value find_value(const ir::Function& function, ir::Op op) {
  return std::ranges::find(function.insts, op, &ir::Inst::op) - function.insts.begin();
}

/// The message, or nothing if the launch passes. The buffer's contents count only if `compares`.
std::string verdict(std::string_view from, std::string_view to, const Edit& edit = {}, bool compares = true) {
  std::string text(kernel);
  text.replace(text.find(from), from.size(), to);
  ir::Module changed = ir::parse(text);
  if (edit) edit(changed.functions[0]);
  const isa::Target target = isa::parse_target("gfx942");
  Stages stages;
  stages.add("before", ir::parse(kernel), target, true);
  stages.add("planted", changed, target, true);
  stages.add("later", changed, target, true);

  std::vector<uint8_t> buffer(4 * lanes, 0xee);
  const emu::Launch launch{
      .kernel = "k", .group_size = {lanes, 1, 1}, .arguments = {{emu::Argument::Kind::buffer, buffer}}};
  const auto compare = [&]() -> std::vector<std::string> {
    for (uint32_t lane = 0; compares && lane < lanes; ++lane) {
      const uint32_t expected = lane % 2 * (2 * lane + 1);
      if (std::memcmp(&buffer[4 * lane], &expected, 4) != 0) return {fmt::format("lane {} is wrong", lane)};
    }
    return {};
  };
  try {
    stages.check(launch, compare, 10000);
  } catch (const Error& error) {
    return error.what();
  }
  EXPECT_EQ(buffer, std::vector<uint8_t>(4 * lanes, 0xee));
  return {};
}

void expect_blamed(const std::string& message, std::string_view cause) {
  EXPECT_TRUE(message.starts_with("after pass 'planted': ")) << cause << ": " << message;
  EXPECT_NE(message.find(cause), std::string::npos) << cause << ": " << message;
}

TEST(Planted, RightRewritesPass) {
  EXPECT_EQ(verdict("add b32 %again, %own", "shl b32 %own, 1 nuw nsw"), "");
  EXPECT_EQ(verdict("  %offset =", "  %unused = add b32 %id, 0x7ffffff0 nsw divergent\n  %offset ="), "");
  EXPECT_EQ(verdict("add b32 %twice, 1", "bit_or b32 %twice, 1 nuw nsw"), "");
}

TEST(Planted, FaultsInText) {
  struct Fault {
    std::string_view from, to, cause;
  };
  for (const Fault& fault : std::initializer_list<Fault>{
           {"add b32 %twice, 1", "add b32 %twice, 3", "lane 1 is wrong"},
           {"[0, b0]", "[undef, b0]", "lane 0 is wrong"},
           {"%id, 0x7ffffff0", "%id, 0x7ffffff0 nsw", "poison is stored at byte 68"},
           {"%offset = shl b32 %id, 2", "%p = shl b32 %big, 2 nuw divergent\n %offset = add b32 %p, 64",
            "lane 0 has poison for an address"},
           {"%bit = bit_and b32 %id, 1", "%p = lshr b32 %id, 1 exact divergent\n %bit = bit_and b32 %p, 1",
            "lane 1 has poison for a branch's condition"},
           {"global align=4", "global align=4 offset=4", "lane 63 is outside argument 0"},
           {"%back scratch align=4", "%back scratch align=4 offset=8", "outside slot 0"},
           {"global align=4", "global align=8", "`align` is untrue"},
           {"end=256", "end=252", "`known_range` is untrue"},
           {"lds align=4 divergent", "lds align=4 object=10 divergent", "`object` is untrue"},
           {"lds align=4 divergent", "lds align=4 invariant divergent", "`invariant` is untrue"},
           {"  %bit =", "  store %other, 0, 5 scratch base=1\n  %bit =", "`base` and `displacement` are untrue"},
           {"[%sum, b1] divergent", "[%sum, b1]", "the result is not marked divergent"},
           {"b1, b2 divergent", "b1, b2", "the branch is not marked divergent"},
           {"b1: partial", "b1:", "the block is not marked partial"},
           {"  %bit =", "  %time = intrinsic b64 s.memtime\n  %bit =", "cannot interpret the intrinsic 's.memtime'"},
       }) {
    expect_blamed(verdict(fault.from, fault.to), fault.cause);
  }
}

TEST(Planted, PoisonIsFoundWithoutExpectedResults) {
  expect_blamed(verdict("%id, 0x7ffffff0", "%id, 0x7ffffff0 nsw", {}, false), "poison is stored");
}

TEST(Planted, FrozenPoisonHasJunkBits) {
  expect_blamed(
      verdict("%big = add b32 %id, 0x7ffffff0", "%p = add b32 %id, 0x7ffffff0 nsw divergent\n %big = freeze b32 %p"),
      "lane 17 is wrong");
}

TEST(Planted, UntrueKnownBits) {
  const auto with = [](ir::KnownBits known) {
    return [=](ir::Function& function) { function.known[find_value(function, ir::Op::shl)] = known; };
  };
  EXPECT_EQ(verdict("", "", with({.zero = 0xffffff03, .sign_bits = 24, .defined = true})), "");
  expect_blamed(verdict("", "", with({.zero = 0x80})), "lane 32 has 0x80, against its known bits");
  expect_blamed(verdict("", "", with({.one = 4})), "lane 0 has 0x0, against its known bits");
  expect_blamed(verdict("", "", with({.sign_bits = 25})), "lane 32 has 0x80, against its known bits");
  expect_blamed(
      verdict("%id, 0x7ffffff0", "%id, 0x7ffffff0 nsw",
              [](ir::Function& function) { function.known[find_value(function, ir::Op::sub)].defined = true; }),
      "lane 16 has poison, but the result is known to be defined");
}

TEST(Planted, PointersKeepTheirObject) {
  const auto through = [](std::string_view operation) {
    return verdict("  %bit =", fmt::format("  %distance = sub b32 %other, %slot\n  %far = {} b32 %slot, %distance\n"
                                           "  store %far, 0, 5 scratch\n  %bit =",
                                           operation));
  };
  EXPECT_EQ(through("add"), "");
  expect_blamed(through("ptr_add"), "reaches slot 1 through a pointer into another object");
}

TEST(Planted, SlotsHaveLifetimes) {
  EXPECT_EQ(verdict("  store %slot", "  lifetime_start #0\n  store %slot"), "");
  expect_blamed(verdict("  %bit =", "  lifetime_start #0\n  %bit ="), "reaches slot 0 outside its lifetime");
  expect_blamed(verdict("  store %offset", "  lifetime_end #0\n  store %offset"),
                "lane 1 reaches slot 0 outside its lifetime");
}

}  // namespace
}  // namespace comber::interpret

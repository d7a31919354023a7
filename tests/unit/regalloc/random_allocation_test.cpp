// Random functions, allocated under shrunken register files and judged by the symbolic checker.
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "isa/opcodes.h"
#include "mir/text.h"
#include "regalloc/allocate.h"
#include "regalloc/checker.h"
#include "support/error.h"

namespace comber::regalloc {
namespace {

using isa::Bank;
using isa::Opcode;
using mir::BlockId;
using mir::Operand;
using mir::Pseudo;

/// Nested ifs and loops over one bank, with tuples, reg_sequences, tied and early-clobber results, and calls.
/// On the vector side lanes may part, and some code runs with all of them on.
class Generator {
 public:
  Generator(mir::Function& function, Bank bank, unsigned seed) : function_(function), bank_(bank), random_(seed) {}

  void run() {
    function_.blocks.emplace_back();
    add({.pseudo = Pseudo::entry}, {named(2)}, {});
    add({.pseudo = Pseudo::reg_sequence}, {fresh(2)}, {named(2)});
    region(0);
    for (unsigned i = below(30); i > 0; --i) consume();
    add({.pseudo = Pseudo::ret}, {}, {});
  }

 private:
  unsigned below(size_t bound) { return random_() % bound; }
  [[nodiscard]] bool scalar() const { return bank_ == Bank::sgpr; }
  [[nodiscard]] BlockId current() const { return function_.blocks.size() - 1; }
  [[nodiscard]] Operand named(unsigned count) const { return Operand::reg(first_register(bank_), count); }

  void add(const mir::Inst& inst, const std::vector<Operand>& results, const std::vector<Operand>& sources) {
    function_.blocks.back().insts.push_back(function_.make(inst, results, sources));
    for (const Operand& result : results) {
      if (result.is_value()) visible_.push_back(result);
    }
  }

  Operand fresh(unsigned count) { return function_.new_value(bank_, count); }

  /// Part of some visible result, or a reg_sequence of smaller ones.
  Operand pick(unsigned count) {
    for (int tries = 0; tries < 3 || count == 1; ++tries) {
      const size_t window = below(3) == 0 ? visible_.size() : std::min<size_t>(visible_.size(), 6);
      const Operand result = visible_[visible_.size() - 1 - below(window)];
      if (result.count >= count) return Operand::value(result.id + below(result.count - count + 1), count);
    }
    std::vector<Operand> parts;
    for (unsigned left = count; left > 0; left -= parts.back().count)
      parts.push_back(part(left > 2 ? 1 + below(2) : 1));
    const Operand run = fresh(count);
    add({.pseudo = Pseudo::reg_sequence}, {run}, parts);
    return run;
  }

  Operand part(unsigned count) {
    const unsigned choice = below(12);
    return choice == 0 ? Operand::undef(count) : choice == 1 ? Operand::constant(below(200), count) : pick(count);
  }

  void consume() {
    if (scalar()) return add({.opcode = Opcode::s_cmp_eq_u64}, {}, {pick(2), pick(2)});
    add({.opcode = Opcode::global_store_dwordx3}, {}, {pick(2), Operand{}, pick(3)});
  }

  void call() {
    add({.pseudo = Pseudo::reg_sequence}, {named(2)}, {part(1), part(1)});
    add({.pseudo = Pseudo::call}, {named(1)}, {Operand::symbol(below(2)), named(2)});
    add({.pseudo = Pseudo::reg_sequence}, {fresh(1)}, {named(1)});
  }

  void compute(Opcode opcode, unsigned width, std::initializer_list<unsigned> source_widths) {
    std::vector<Operand> sources;
    for (const unsigned count : source_widths) sources.push_back(pick(count));
    const mir::InstFlag flags = below(8) == 0 ? mir::InstFlag::early_clobber : mir::InstFlag::none;
    add({.opcode = opcode, .flags = flags}, {fresh(width)}, sources);
  }

  void whole_wave() {
    const Operand active = function_.new_value(Bank::sgpr, function_.target.mask_dwords());
    function_.blocks.back().insts.push_back(function_.make({.pseudo = Pseudo::whole_wave_begin}, {active}, {}));
    in_whole_wave_ = true;
    for (unsigned steps = 1 + below(6); steps > 0; --steps) instruction();
    in_whole_wave_ = false;
    add({.pseudo = Pseudo::whole_wave_end}, {}, {active});
  }

  Pseudo any_branch() { return below(2) == 0 ? Pseudo::branch_lanes : Pseudo::branch_scc; }

  void instruction() {
    const unsigned choice = below(40);
    if (choice == 0 && !in_whole_wave_) return call();
    if (choice == 39 && !scalar() && !in_whole_wave_) return whole_wave();
    if (choice < 6) return consume();
    if (choice < 10) return add({.pseudo = Pseudo::reg_sequence}, {fresh(1)}, {part(1)});
    if (choice < 14)
      return compute(scalar() ? Opcode::s_cmov_b64 : Opcode::v_fmac_f16, scalar() ? 2 : 1, tied_sources());
    if (choice < 20) return compute(scalar() ? Opcode::s_load_dwordx4 : Opcode::global_load_dwordx4, 4, {2});
    if (choice < 26) return compute(scalar() ? Opcode::s_and_b64 : Opcode::v_add_f64, 2, {2, 2});
    if (choice < 28 && scalar()) return compute(Opcode::s_buffer_load_dwordx8, 8, {4, 1});
    if (choice < 28 && function_.target.supports(Opcode::v_mfma_f32_32x32x8_f16)) {
      return compute(Opcode::v_mfma_f32_32x32x8_f16, 16, {2, 2, 16});
    }
    if (choice < 34 && !scalar()) return compute(Opcode::v_xor_b32, 1, {1, 1});
    compute(scalar() ? Opcode::s_mul_i32 : Opcode::v_add_f32, 1, {1, 1});
  }

  [[nodiscard]] std::initializer_list<unsigned> tied_sources() const {
    static constexpr std::initializer_list<unsigned> scalars = {2, 2};
    static constexpr std::initializer_list<unsigned> vectors = {1, 1, 1};
    return scalar() ? scalars : vectors;
  }

  /// The blocks' branches are left implicit on the wave's graph, where only the edges matter to allocation.
  void connect(BlockId from, BlockId to) {
    function_.blocks[from].succs.push_back(to);
    function_.blocks[to].preds.push_back(from);
  }

  void close(Pseudo terminator) {
    if (!scalar()) add({.pseudo = terminator}, {}, {});
  }

  BlockId open_after(BlockId pred) {
    function_.blocks.emplace_back().partial = true;
    connect(pred, current());
    return current();
  }

  std::vector<Operand> phi_sources(const std::vector<unsigned>& widths) {
    std::vector<Operand> sources;
    sources.reserve(widths.size());
    for (const unsigned width : widths) sources.push_back(part(width));
    return sources;
  }

  std::vector<unsigned> phi_widths() {
    std::vector<unsigned> widths(below(below(4) == 0 ? 24 : 6));
    for (unsigned& width : widths) width = scalar() ? 1 + below(2) : 1;
    return widths;
  }

  void diamond(unsigned depth) {
    const std::vector<unsigned> widths = phi_widths();
    const bool triangle = scalar() && below(2) == 0;
    std::array<std::vector<Operand>, 2> sources;
    if (triangle) sources[1] = phi_sources(widths);
    close(any_branch());
    const BlockId head = current();
    const size_t outer = visible_.size();
    std::array<BlockId, 2> ends = {head, head};
    for (unsigned arm = 0; arm < (triangle ? 1 : 2); ++arm) {
      open_after(head);
      region(depth + 1);
      sources[arm] = phi_sources(widths);
      close(Pseudo::jump);
      ends[arm] = current();
      visible_.resize(outer);
    }
    connect(ends[1], open_after(ends[0]));
    for (size_t i = 0; i < widths.size(); ++i) {
      add({.pseudo = Pseudo::phi}, {fresh(widths[i])}, {sources[0][i], sources[1][i]});
    }
  }

  /// It leaves from its latch, or from the middle.
  void loop(unsigned depth) {
    const std::vector<unsigned> widths = phi_widths();
    const std::vector<Operand> initial = phi_sources(widths);
    close(Pseudo::jump);
    const BlockId header = open_after(current());
    for (const Operand& source : initial) add({.pseudo = Pseudo::phi}, {fresh(source.count)}, {source, source});
    region(depth + 1);
    const bool leaves_early = below(3) == 0;
    const BlockId early_exit = current();
    const size_t outer = visible_.size();
    if (leaves_early) {
      close(Pseudo::branch_scc);
      open_after(early_exit);
      region(depth + 1);
    }
    const std::vector<Operand> carried = phi_sources(widths);
    for (size_t i = 0; i < carried.size(); ++i) function_.uses(function_.blocks[header].insts[i])[1] = carried[i];
    close(leaves_early ? Pseudo::jump : any_branch());
    connect(current(), header);
    function_.blocks[header].loop_latch = current();
    if (leaves_early) visible_.resize(outer);
    open_after(leaves_early ? early_exit : current());
  }

  void region(unsigned depth) {
    for (unsigned steps = below(depth == 0 ? 40 : 14); steps > 0; --steps) {
      const unsigned choice = depth < 3 ? below(14) : 2;
      if (choice == 0) diamond(depth);
      if (choice == 1) loop(depth);
      if (choice >= 2) instruction();
    }
  }

  mir::Function& function_;
  Bank bank_;
  std::mt19937 random_;
  bool in_whole_wave_ = false;
  std::vector<Operand> visible_;  ///< The results that dominate the end of the last block.
};

/// A kernel, a small finished callee and a callee that clobbers everything.
struct Module {
  Module() {
    program.symbols = {{.name = "small", .index = 1}, {.name = "unknown", .index = 2}, {.name = "kernel", .index = 0}};
    program.functions = {{.symbol = 2, .max_group_size = 256}, {.symbol = 0}, {.symbol = 1}};
  }

  Program program;
  mir::Resources small{.sgprs = 6, .vgprs = 6};
  std::array<const mir::Resources*, 3> finished = {nullptr, &small, nullptr};
};

unsigned seed_count() {
  const char* wanted = std::getenv("COMBER_RANDOM_RUNS");
  return wanted != nullptr ? std::strtoul(wanted, nullptr, 10) : 140;
}

void allocate_random_functions(Bank bank) {
  const Module module;
  constexpr std::array chips = {"gfx942", "gfx1100", "gfx90a", "gfx1030"};
  constexpr std::array<uint16_t, 7> limits = {8, 12, 16, 24, 40, 64, 0};
  unsigned spilling = 0;
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    mir::Function function{.target = isa::parse_target(chips[seed % chips.size()]), .program = &module.program};
    Generator(function, bank, seed).run();
    const uint16_t limit = limits[seed % limits.size()];
    const PassOptions options{.verify = true, .stress_vgprs = limit, .stress_sgprs = limit};
    const auto allocate = bank == Bank::sgpr ? allocate_sgprs : allocate_vgprs;
    ASSERT_NO_THROW(allocate(function, {options, module.finished})) << "seed " << seed;
    spilling += function.resources.spilled_sgprs + function.resources.spilled_vgprs != 0 ? 1 : 0;
  }
  EXPECT_GT(spilling, seed_count() / 4);
  EXPECT_LT(spilling, seed_count());
}

TEST(RandomAllocation, VectorValuesReachTheirUses) { allocate_random_functions(Bank::vgpr); }
TEST(RandomAllocation, ScalarValuesReachTheirUses) { allocate_random_functions(Bank::sgpr); }

TEST(AllocationChecker, RejectsAnySourceInAnotherRegister) {
  Program program;
  const mir::Function before = mir::parse(R"(
    %v0 = v_mov_b32 1
    %v1 = v_add_f32 %v0, %v0
    %v2 = v_add_f32 %v0, %v1
    %v3 = v_add_f32 %v2, %v1
    ret
  )",
                                          isa::parse_target("gfx942"), program)[0];
  const PassOptions options;
  const mir::PassContext context{options, {}};
  mir::Function after = before;
  allocate_vgprs(after, context);
  check_allocation(before, after, context, Side::vector);
  for (size_t index = 1; index < 4; ++index) {
    mir::Function broken = after;
    broken.uses(broken.blocks[0].insts[index])[1].id ^= 32;
    EXPECT_ANY_THROW(check_allocation(before, broken, context, Side::vector));
  }
}

/// Whether the checker accepts `code` with %vN in vN, but %v`moved` in v`to`.
bool accepts(const std::string& code, mir::Value moved, unsigned to) {
  Program program;
  const mir::Function before = mir::parse(code, isa::parse_target("gfx942"), program)[0];
  mir::Function after = before;
  for (Operand& operand : after.operands) {
    if (is_value_on(Side::vector, before, operand))
      operand = Operand::reg(isa::reg::v0 + (operand.id == moved ? to : operand.id), operand.count);
  }
  const PassOptions options;
  try {
    check_allocation(before, after, {options, {}}, Side::vector);
  } catch (const Error&) {
    return false;
  }
  return true;
}

/// Lanes keep %v0 for bb2, while bb1 writes %v4.
std::string two_sides(const std::string& branch, const std::string& write) {
  return "bb0: succs(bb1, bb2)\n %v0 = v_not_b32 1\n %v1 = v_not_b32 2\n %s[2:3] = v_cmp_lt_u32.e64 9, %v0\n" + branch +
         "\nbb1: succs(bb3)\n" + write +
         "\n ds_write_b32 %v4, %v4\n jump\nbb2: succs(bb3)\n ds_write_b32 %v0, %v0\n jump\nbb3:\n ret\n";
}

TEST(AllocationChecker, RejectsAnUnmaskedWriteOverAWaitingValue) {
  const std::string parting = "branch_lanes %s[2:3]";
  for (const char* write : {"%v[4:7] = v_mfma_f32_4x4x1_16b_f32 %v1, %v1, 0",
                            "%s[8:9] = whole_wave_begin\n %v4 = v_not_b32 %v1\n whole_wave_end %s[8:9]"}) {
    const mir::Value result = 4;
    const auto on_waiting_value = [&](const std::string& branch) {
      return accepts(two_sides(branch, write), 0, result);
    };
    EXPECT_TRUE(accepts(two_sides(parting, write), 0, 0)) << write;
    EXPECT_FALSE(on_waiting_value(parting)) << write;
    EXPECT_TRUE(on_waiting_value("branch_mask %s[2:3]")) << write;
  }
  EXPECT_TRUE(accepts(two_sides(parting, "%v4 = v_not_b32 %v1"), 0, 4));
}

TEST(AllocationChecker, RejectsAnUnmaskedResultThatWaitsOutsideItsLoop) {
  const auto loop = [](const std::string& branch) {
    return "bb0: succs(bb1)\n %v0 = v_not_b32 1\n %v1 = v_not_b32 2\n jump\n"
           "bb1: succs(bb1, bb2)\n %s[2:3] = v_cmp_lt_u32.e64 9, %v0\n"
           " %v[4:7] = v_mfma_f32_4x4x1_16b_f32 %v1, %v1, 0\n" +
           branch + " %s[2:3]\nbb2:\n ds_write_b32 %v4, %v4\n ret\n";
  };
  EXPECT_TRUE(accepts(loop("branch_mask"), 0, 0));
  EXPECT_FALSE(accepts(loop("branch_lanes"), 0, 0));
}

}  // namespace
}  // namespace comber::regalloc

#include <gtest/gtest.h>

#include "mir/text.h"
#include "support/error.h"
#include "sync/memory_model.h"
#include "sync/waits.h"

namespace comber::sync {
namespace {

TEST(MemoryModel, VisitsEveryKindOfInstruction) {
  const char* const text = R"(
    v1 = flat_load_dword v[2:3] {flat load acquire agent}
    global_store_dword v0, s[0:1], v1 {global store release workgroup}
    global_atomic_add v0, s[0:1], v1 {global load store monotonic system}
    buffer_atomic_add v0, s[4:7], 0, v1 offen {buffer load store monotonic agent}
    v1 = ds_read_b32 v0 {lds load seq_cst workgroup}
    ds_write_b32 v0, v1 {lds store unordered wavefront}
    ds_add_u32 v0, v1 {lds load store acq_rel workgroup}
    v1 = ds_cmpst_rtn_b32 v0, v1, v2 {lds load store seq_cst agent}
    v1 = scratch_load_dword v0 {scratch load volatile}
    s2 = s_load_dword s[0:1] {constant load}
    fence {flat release agent}
    barrier
  )";
  for (const isa::Processor& processor : isa::processors()) {
    Program program;
    auto functions = mir::parse(text, isa::parse_target(processor.name), program);
    const MemoryModelCounts counts = apply_memory_model(functions[0]);
    EXPECT_EQ(counts.atomics, 8U) << processor.name;
    EXPECT_EQ(counts.other_accesses, 2U) << processor.name;
    EXPECT_EQ(counts.fences, 1U) << processor.name;
    EXPECT_EQ(counts.barriers, 1U) << processor.name;
  }
}

TEST(Waits, TellsApartAnyNumberOfTransfers) {
  for (const unsigned transfers : {2U, 40U, 63U, 64U, 500U}) {
    for (const unsigned wanted : {0U, transfers / 2, transfers - 1}) {
      std::string text;
      for (unsigned i = 0; i < transfers; ++i) {
        text += fmt::format("global_load_lds_dword v0, s[0:1] {{global load}} {{lds store object={}}}\n", i + 1);
      }
      text += fmt::format("v1 = ds_read_b32 v0 {{lds load object={}}}\n", wanted + 1);
      Program program;
      auto functions = mir::parse(text, isa::parse_target("gfx942"), program);
      insert_waits(functions[0]);
      EXPECT_EQ(mir::to_text(functions[0], functions[0].blocks[0].insts[transfers]),
                fmt::format("s_waitcnt vmcnt({})", std::min(transfers - 1 - wanted, 62U)));
    }
  }
}

}  // namespace
}  // namespace comber::sync

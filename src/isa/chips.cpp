// One record for each chip, and which chips have each feature. Nothing here has a default.
#include "isa/chips.h"

#include <algorithm>

#include "isa/features.h"
#include "isa/opcodes.h"

#pragma GCC diagnostic error "-Wmissing-field-initializers"

namespace comber::isa {
namespace {

using namespace chips;
using I = InstructionSet;

constexpr uint32_t kib = 1024;

// From the tables of processors and of ELF machine numbers in LLVM's AMDGPUUsage. A generic target has the least that
// any of its members has.
// clang-format off
constexpr auto records = std::to_array<ChipRecord>({
  // name              chip             family     instructions      gen  ELF wave waves bus user sgprs vgprs agprs file granule LDS     scratch   members
  {"gfx900",          gfx900,          gfx900,    I::gfx900,          9, 0x2c, 64, 10, 1, 16, 102,  256,   0,  256,  4,  64 * kib,  8387584, {}},
  {"gfx902",          gfx902,          gfx900,    I::gfx900,          9, 0x2d, 64, 10, 1, 16, 102,  256,   0,  256,  4,  64 * kib,  8387584, {}},
  {"gfx906",          gfx906,          gfx900,    I::gfx906,          9, 0x2f, 64, 10, 1, 16, 102,  256,   0,  256,  4,  64 * kib,  8387584, {}},
  {"gfx909",          gfx909,          gfx900,    I::gfx900,          9, 0x31, 64, 10, 1, 16, 102,  256,   0,  256,  4,  64 * kib,  8387584, {}},
  {"gfx90c",          gfx90c,          gfx900,    I::gfx900,          9, 0x32, 64, 10, 1, 16, 102,  256,   0,  256,  4,  64 * kib,  8387584, {}},
  {"gfx908",          gfx908,          gfx908,    I::gfx908,          9, 0x30, 64, 10, 1, 16, 102,  256, 256,  256,  4,  64 * kib,  8387584, {}},
  {"gfx90a",          gfx90a,          gfx90a,    I::gfx90a,          9, 0x3f, 64,  8, 1, 16, 102,  256, 256,  512,  8,  64 * kib,  8387584, {}},
  {"gfx942",          gfx942,          gfx942,    I::gfx942,          9, 0x4c, 64,  8, 1, 16, 102,  256, 256,  512,  8,  64 * kib,  8387584, {}},
  {"gfx950",          gfx950,          gfx950,    I::gfx950,          9, 0x4f, 64,  8, 1, 16, 102,  256, 256,  512,  8, 160 * kib,  8387584, {}},
  {"gfx1010",         gfx1010,         gfx1010,   I::gfx1010,        10, 0x33, 32, 20, 2, 16, 106,  256,   0, 1024,  8,  64 * kib,  8387584, {}},
  {"gfx1011",         gfx1011,         gfx1010,   I::gfx1011,        10, 0x34, 32, 20, 2, 16, 106,  256,   0, 1024,  8,  64 * kib,  8387584, {}},
  {"gfx1012",         gfx1012,         gfx1010,   I::gfx1011,        10, 0x35, 32, 20, 2, 16, 106,  256,   0, 1024,  8,  64 * kib,  8387584, {}},
  {"gfx1013",         gfx1013,         gfx1010,   I::gfx1010,        10, 0x42, 32, 20, 2, 16, 106,  256,   0, 1024,  8,  64 * kib,  8387584, {}},
  {"gfx1030",         gfx1030,         gfx1030,   I::gfx1030,        10, 0x36, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8387584, {}},
  {"gfx1031",         gfx1031,         gfx1030,   I::gfx1030,        10, 0x37, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8387584, {}},
  {"gfx1032",         gfx1032,         gfx1030,   I::gfx1030,        10, 0x38, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8387584, {}},
  {"gfx1033",         gfx1033,         gfx1030,   I::gfx1030,        10, 0x39, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8387584, {}},
  {"gfx1034",         gfx1034,         gfx1030,   I::gfx1030,        10, 0x3e, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8387584, {}},
  {"gfx1035",         gfx1035,         gfx1030,   I::gfx1030,        10, 0x3d, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8387584, {}},
  {"gfx1036",         gfx1036,         gfx1030,   I::gfx1030,        10, 0x45, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8387584, {}},
  {"gfx1100",         gfx1100,         gfx1100,   I::gfx1100,        11, 0x41, 32, 16, 2, 16, 106,  256,   0, 1536, 24,  64 * kib,  8388352, {}},
  {"gfx1101",         gfx1101,         gfx1100,   I::gfx1100,        11, 0x46, 32, 16, 2, 16, 106,  256,   0, 1536, 24,  64 * kib,  8388352, {}},
  {"gfx1102",         gfx1102,         gfx1100,   I::gfx1100,        11, 0x47, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8388352, {}},
  {"gfx1103",         gfx1103,         gfx1100,   I::gfx1100,        11, 0x44, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8388352, {}},
  {"gfx1150",         gfx1150,         gfx1151,   I::gfx1150,        11, 0x43, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8388352, {}},
  {"gfx1151",         gfx1151,         gfx1151,   I::gfx1150,        11, 0x4a, 32, 16, 2, 16, 106,  256,   0, 1536, 24,  64 * kib,  8388352, {}},
  {"gfx1152",         gfx1152,         gfx1151,   I::gfx1150,        11, 0x55, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8388352, {}},
  {"gfx1153",         gfx1153,         gfx1151,   I::gfx1150,        11, 0x58, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8388352, {}},
  {"gfx1200",         gfx1200,         gfx1201,   I::gfx1201,        12, 0x48, 32, 16, 2, 16, 106,  256,   0, 1536, 24,  64 * kib, 67108608, {}},
  {"gfx1201",         gfx1201,         gfx1201,   I::gfx1201,        12, 0x4e, 32, 16, 2, 16, 106,  256,   0, 1536, 24,  64 * kib, 67108608, {}},
  {"gfx1250",         gfx1250,         gfx1250,   I::gfx1250,        12, 0x49, 32, 16, 2, 32, 106, 1024,   0, 1024, 16, 320 * kib, 67108608, {}},
  {"gfx9-generic",    gfx9_generic,    gfx900,    I::gfx9_generic,    9, 0x51, 64, 10, 1, 16, 102,  256,   0,  256,  4,  64 * kib,  8387584, vega - gfx9_generic},
  {"gfx9-4-generic",  gfx9_4_generic,  gfx942,    I::gfx9_4_generic,  9, 0x5f, 64,  8, 1, 16, 102,  256, 256,  512,  8,  64 * kib,  8387584, gfx942 | gfx950},
  {"gfx10-1-generic", gfx10_1_generic, gfx1010,   I::gfx1010,        10, 0x52, 32, 20, 2, 16, 106,  256,   0, 1024,  8,  64 * kib,  8387584, rdna1 - gfx10_1_generic},
  {"gfx10-3-generic", gfx10_3_generic, gfx1030,   I::gfx1030,        10, 0x53, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8387584, rdna2 - gfx10_3_generic},
  {"gfx11-generic",   gfx11_generic,   gfx1100,   I::gfx1100,        11, 0x54, 32, 16, 2, 16, 106,  256,   0, 1024, 16,  64 * kib,  8388352, rdna3 | rdna3_5},
  {"gfx12-generic",   gfx12_generic,   gfx1201,   I::gfx1201,        12, 0x59, 32, 16, 2, 16, 106,  256,   0, 1536, 24,  64 * kib, 67108608, gfx1200 | gfx1201},
});
// clang-format on
static_assert(records.size() == chip_count, "every chip needs a record");

struct FeatureRow {
  Feature feature;
  ChipSet have;
  ChipSet lack;
};

constexpr ChipSet before_gfx90a = vega | gfx908;
constexpr ChipSet from_gfx90a = gfx90a | gfx94;  // Within gfx9.
constexpr ChipSet before_gfx94 = before_gfx90a | gfx90a;
constexpr ChipSet before_gfx11 = gfx9 | gfx10;
constexpr ChipSet from_gfx11 = gfx11 | gfx12;
constexpr ChipSet before_gfx1250 = gfx9 | rdna;

// clang-format off
constexpr auto feature_rows = std::to_array<FeatureRow>({
  //                                    have it                            lack it
  {Feature::wave32,                     from_gfx10,                        gfx9},
  {Feature::wave64,                     before_gfx1250,                    gfx1250},
  {Feature::wgp,                        rdna,                              gfx9 | gfx1250},
  {Feature::tg_split,                   from_gfx90a,                       before_gfx90a | from_gfx10},
  {Feature::xnack,                      gfx9 | rdna1 | gfx1250,            rdna2 | gfx11 | rdna4},
  {Feature::always_replays,             gfx1250,                           before_gfx1250},
  {Feature::sramecc,                    gfx906 | cdna | gfx1250,           (vega - gfx906) | rdna},
  {Feature::half_loads_keep_other_half, (vega - gfx906 - gfx9_generic) | rdna, gfx906 | gfx9_generic | cdna | gfx1250},
  {Feature::gds,                        before_gfx90a | gfx10 | gfx11,     from_gfx90a | gfx12},
  {Feature::agprs,                      cdna,                              vega | from_gfx10},
  {Feature::unified_agprs,              from_gfx90a,                       before_gfx90a | from_gfx10},
  {Feature::aligned_vgpr_tuples,        from_gfx90a | gfx1250,             before_gfx90a | rdna},
  {Feature::vgpr_msb,                   gfx1250,                           before_gfx1250},
  {Feature::null_register,              from_gfx10,                        gfx9},
  {Feature::vop3_literal,               from_gfx10,                        gfx9},
  {Feature::literal64,                  gfx1250,                           before_gfx1250},
  {Feature::sdwa,                       before_gfx11,                      from_gfx11},
  {Feature::byte_select,                gfx12,                             before_gfx12},
  {Feature::dpp8,                       from_gfx10,                        gfx9},
  {Feature::dpp_row_broadcast,          gfx9,                              from_gfx10},
  {Feature::dpp_row_share,              from_gfx90a | from_gfx10,          before_gfx90a},
  {Feature::dpp_scalar_src1,            rdna3_5 | gfx12,                   before_gfx11 | rdna3 | gfx11_generic},
  {Feature::true16,                     from_gfx11,                        before_gfx11},
  {Feature::dual_issue,                 from_gfx11,                        before_gfx11},
  {Feature::long_dual_issue,            gfx1250,                           before_gfx1250},
  {Feature::zeroes_high_half,           gfx9,                              from_gfx10},
  {Feature::half_loads_hold_dword,      from_gfx11,                        before_gfx11},
  {Feature::ieee_mode,                  before_gfx12,                      gfx12},
  {Feature::wide_cycle_counter,         gfx12,                             before_gfx12},
  {Feature::packed_workitem_ids,        from_gfx90a | from_gfx11,          before_gfx90a | gfx10},
  {Feature::workgroup_ids_in_ttmp,      gfx12,                             before_gfx12},
  {Feature::kernarg_preload,            from_gfx90a | gfx1250,             before_gfx90a | rdna},
  {Feature::preload_prologue,           from_gfx90a,                       before_gfx90a | from_gfx10},
  {Feature::clusters,                   gfx1250,                           before_gfx1250},
  {Feature::named_barriers,             gfx1250,                           before_gfx1250},
  {Feature::architected_scratch,        gfx94 | from_gfx11,                before_gfx94 | gfx10},
  {Feature::scratch_without_address,    gfx94 | rdna2 | from_gfx11,        before_gfx94 | rdna1},
  {Feature::scratch_both_addresses,     gfx94 | from_gfx11,                before_gfx94 | gfx10},
  {Feature::global_scratch,             gfx1250,                           before_gfx1250},
  {Feature::flat_offsets,               gfx9 | rdna2 | from_gfx11,         rdna1},
  {Feature::signed_lane_offsets,        gfx1250,                           before_gfx1250},
  {Feature::wide_buffer_records,        gfx1250,                           before_gfx1250},
  {Feature::store_counter,              from_gfx10,                        gfx9},
  {Feature::split_counters,             gfx12,                             before_gfx12},
  {Feature::loads_write_in_order,       before_gfx12,                      gfx12},
  {Feature::flat_counts_in_order,       from_gfx10,                        gfx9},
  {Feature::backs_off_barriers,         from_gfx90a | from_gfx10,          before_gfx90a},
  {Feature::split_barriers,             gfx12,                             before_gfx12},
  {Feature::policy_sc,                  gfx94,                             before_gfx94 | from_gfx10},
  {Feature::policy_scc,                 from_gfx90a,                       before_gfx90a | from_gfx10},
  {Feature::policy_dlc,                 gfx10 | gfx11,                     gfx9 | gfx12},
  {Feature::policy_scopes,              gfx12,                             before_gfx12},
  {Feature::scoped_atomics,             gfx94 | gfx12,                     before_gfx94 | gfx10 | gfx11},
  {Feature::float_atomics_return,       vega | from_gfx90a | from_gfx10,   gfx908},
  {Feature::atomic_fadd_flushes,        gfx908 | gfx90a,                   vega | gfx94 | from_gfx10},
  {Feature::ocp_fp8,                    gfx950 | gfx12,                    (gfx9 - gfx950) | gfx10 | gfx11},
});
// clang-format on
static_assert(feature_rows.size() == static_cast<unsigned>(Feature::end), "every feature needs a row");
static_assert(feature_rows.size() <= 64, "a chip's features are one word");

constexpr std::array<Processor, chip_count> all_processors = [] {
  std::array<Processor, chip_count> table{};
  for (const ChipRecord& record : records) table[static_cast<unsigned>(record.chip)] = {record, 0};
  for (const FeatureRow& row : feature_rows) {
    if (row.have.meets(row.lack)) a_chip_is_twice_in_this_table();
    if ((row.have | row.lack) != ChipSet::first(chip_count)) a_chip_is_missing_from_this_table();
    for (Processor& processor : table) {
      if (processor.name.empty()) a_chip_is_missing_from_this_table();
      if (row.have.has(processor.chip)) processor.features |= uint64_t{1} << static_cast<unsigned>(row.feature);
    }
  }
  return table;
}();
static_assert(std::ranges::is_sorted(feature_rows, std::less_equal(), &FeatureRow::feature), "in the order of Feature");

}  // namespace

std::span<const Processor> processors() { return all_processors; }

std::string names_of(ChipSet set) {
  std::string names;
  for (const Processor& processor : all_processors) {
    if (set.has(processor.chip)) names.append(names.empty() ? "" : ", ").append(processor.name);
  }
  return names;
}

}  // namespace comber::isa

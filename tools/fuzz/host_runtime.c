// Runs a kernel that was compiled for the host, one coroutine per lane, and stands in for the GPU's intrinsics.
//
// A lane runs until it needs other lanes. Its clock then names the operation and the round of each loop around it.
// The lanes with the earliest clock are the ones that meet there, since no other can still arrive.
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

enum { most_lanes = 128, clock_depth = 8, stack_bytes = 1 << 17 };
typedef void Kernel(const void* in, void* out, uint32_t n);

static struct Lane {
  ucontext_t context;
  uint32_t clock[clock_depth];
  bool finished;
  uint64_t offered;
  char stack[stack_bytes];
} lanes[most_lanes];

static struct {
  Kernel* kernel;
  const void* in;
  void* out;
  uint32_t n, group, lane, wave_size;
  bool present[most_lanes];  // At the current meeting.
  uint64_t values[most_lanes];
  ucontext_t scheduler;
} run;

static void lane_main(void) {
  run.kernel(run.in, run.out, run.n);
  lanes[run.lane].finished = true;
}

static int compare_clocks(const struct Lane* a, const struct Lane* b) {
  for (int i = 0; i < clock_depth; ++i) {
    if (a->clock[i] != b->clock[i]) return a->clock[i] < b->clock[i] ? -1 : 1;
  }
  return 0;
}

static bool gather_earliest(uint32_t size) {
  const struct Lane* earliest = 0;
  for (const struct Lane* lane = lanes; lane != lanes + size; ++lane) {
    if (!lane->finished && (!earliest || compare_clocks(lane, earliest) < 0)) earliest = lane;
  }
  for (uint32_t i = 0; earliest && i < most_lanes; ++i) {
    run.present[i] = i < size && !lanes[i].finished && compare_clocks(&lanes[i], earliest) == 0;
    run.values[i] = lanes[i].offered;
  }
  return earliest != 0;
}

void host_launch(Kernel* kernel, const void* in, void* out, uint32_t n, uint32_t groups, uint32_t size, uint32_t wave_size) {
  run.kernel = kernel, run.in = in, run.out = out, run.n = n, run.wave_size = wave_size;
  for (run.group = 0; run.group < groups; ++run.group) {
    for (struct Lane* lane = lanes; lane != lanes + size; ++lane) {
      getcontext(&lane->context);
      lane->context.uc_stack = (stack_t){.ss_sp = lane->stack, .ss_size = stack_bytes};
      lane->context.uc_link = &run.scheduler;
      makecontext(&lane->context, lane_main, 0);
      memset(lane->clock, 0, sizeof lane->clock);
      lane->finished = false;
    }
    while (gather_earliest(size)) {
      for (run.lane = 0; run.lane < size; ++run.lane) {
        if (run.present[run.lane]) swapcontext(&run.scheduler, &lanes[run.lane].context);
      }
    }
  }
}

void host_mark(uint32_t depth, uint32_t site, uint32_t round) {
  uint32_t* clock = lanes[run.lane].clock;
  memset(clock + depth, 0, (clock_depth - depth) * sizeof *clock);
  clock[depth] = site << 8 | round;
}

// Offers a value and waits for the others. Returns the first lane of this wave.
static uint32_t meet(uint64_t value) {
  lanes[run.lane].offered = value;
  swapcontext(&lanes[run.lane].context, &run.scheduler);
  return run.lane & -run.wave_size;
}

uint32_t host_workitem_id_x(void) { return run.lane; }
uint32_t host_workgroup_id_x(void) { return run.group; }
void host_s_barrier(void) { meet(0); }

void host_endpgm(void) {
  lanes[run.lane].finished = true;
  meet(0);
}

uint64_t host_ballot_i64(uint8_t bit) {
  const uint32_t first = meet(bit & 1);
  uint64_t mask = 0;
  for (uint32_t i = 0; i < run.wave_size; ++i) mask |= (uint64_t)(run.present[first + i] && run.values[first + i]) << i;
  return mask;
}
uint32_t host_ballot_i32(uint8_t bit) { return (uint32_t)host_ballot_i64(bit); }

uint32_t host_mbcnt_lo(uint32_t mask, uint32_t base) {
  const uint64_t below = ((uint64_t)1 << run.lane % run.wave_size) - 1;
  return base + __builtin_popcountll(mask & below);
}

uint32_t host_readfirstlane_i32(uint32_t value) {
  uint32_t lane = meet(value);
  while (!run.present[lane]) ++lane;
  return run.values[lane];
}

uint32_t host_readlane_i32(uint32_t value, uint32_t lane) { return run.values[meet(value) + lane]; }
uint32_t host_writelane_i32(uint32_t value, uint32_t lane, uint32_t old) { return run.lane % run.wave_size == lane ? value : old; }
uint32_t host_ds_bpermute(uint32_t byte, uint32_t value) { return run.values[meet(value) + byte / 4 % run.wave_size]; }

uint32_t host_update_dpp_i32(uint32_t old, uint32_t value, uint32_t control, uint32_t rows, uint32_t banks, uint8_t zero) {
  const uint32_t first = meet(value);
  const int lane = (int)(run.lane - first), column = lane % 16, step = (int)control % 16;
  if (!(rows >> lane / 16 & 1) || !(banks >> column / 4 & 1)) return old;
  const int source = control < 0x100   ? (column & ~3) + (int)(control >> 2 * (lane % 4) & 3)
                     : control < 0x110 ? column + step
                     : control < 0x120 ? column - step
                                       : (column - step + 16) % 16;
  const uint32_t from = run.lane - column + source;
  if (source >= 0 && source < 16 && run.present[from]) return run.values[from];
  return zero & 1 ? 0 : old;
}

// Only the mode that makes the source lane from and, or and xor masks.
uint32_t host_ds_swizzle(uint32_t value, uint32_t masks) {
  meet(value);
  return run.values[(run.lane & ~31U) + ((((run.lane & masks) | masks >> 5) ^ masks >> 10) & 31)];
}

// `operation` indexes REDUCTIONS in lanes.py.
uint32_t host_reduce(uint32_t value, uint32_t operation) {
  const uint32_t first = meet(value);
  uint32_t a = value;
  for (uint32_t lane = first; lane < first + run.wave_size; ++lane) {
    const uint32_t b = run.values[lane];
    const bool less = (int32_t)a < (int32_t)b;
    const uint32_t results[] = {a + b, a & b, a | b, a ^ b, a < b ? a : b, a < b ? b : a, less ? a : b, less ? b : a};
    if (run.present[lane] && lane != run.lane) a = results[operation];
  }
  return a;
}

// One element of the product of v_mfma_i32_4x4x4i8 or v_mfma_i32_16x16x4i8. Lanes meet for element zero.
uint32_t host_matrix(uint32_t a, uint32_t b, uint32_t size, uint32_t element) {
  if (element == 0) meet((uint64_t)b << 32 | a);
  const uint32_t lane = run.lane % 64;
  const uint32_t block = run.lane - lane + (size == 4 ? lane & ~3U : element / 4 * 16);
  const uint64_t row = run.values[block + (size == 4 ? element : lane / 16 * 4 + element % 4)];
  const uint64_t column = run.values[block + lane % size] >> 32;
  int32_t sum = 0;
  for (int shift = 0; shift < 32; shift += 8) sum += (int8_t)(row >> shift) * (int8_t)(column >> shift);
  return sum;
}

uint32_t host_ubfe_i32(uint32_t value, uint32_t offset, uint32_t width) {
  return value >> offset % 32 & ((1U << width % 32) - 1);
}
int32_t host_sbfe_i32(int32_t value, uint32_t offset, uint32_t width) {
  return width % 32 == 0 ? 0 : (int32_t)((uint32_t)(value >> offset % 32) << (32 - width % 32)) >> (32 - width % 32);
}
uint32_t host_alignbyte(uint32_t high, uint32_t low, uint32_t bytes) { return ((uint64_t)high << 32 | low) >> 8 * bytes; }
uint32_t host_mul_u24_i32(uint32_t a, uint32_t b) { return (a & 0xffffff) * (b & 0xffffff); }
uint32_t host_mul_i24_i32(int32_t a, int32_t b) { return (uint32_t)host_sbfe_i32(a, 0, 24) * host_sbfe_i32(b, 0, 24); }

uint32_t host_perm(uint32_t high, uint32_t low, uint32_t selectors) {
  const uint64_t both = (uint64_t)high << 32 | low;
  uint32_t result = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    const uint32_t pick = selectors >> shift & 255;
    const uint8_t byte = pick < 8 ? both >> 8 * pick : pick < 12 ? -(both >> (16 * pick - 113) & 1) : -(pick > 12);
    result |= (uint32_t)byte << shift;
  }
  return result;
}

const char* host_make_buffer_rsrc_p8_p1(const char* base) { return base; }
uint32_t host_raw_ptr_buffer_load_i32(const char* base, uint32_t lane_offset, uint32_t scalar_offset) {
  return *(const uint32_t*)(base + lane_offset + scalar_offset);
}

// Older run-time libraries lack this conversion. The result is the low half of a float's register.
float __truncsfbf2(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  const uint32_t rounded = value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  float result;
  memcpy(&result, &rounded, sizeof result);
  return result;
}

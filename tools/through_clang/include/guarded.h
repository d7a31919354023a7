// What generated kernels with guarded accesses share. On the host, a kernel is a function of one lane, and all its
// objects are parts of `data`. On the GPU, those in LDS and scratch are copies.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;

#define LANES 64
#define ROW 16
#define MIX(value) (h = h * 31 + (u32)(value) + (u32)((u64)(value) >> 32))
#define INLINED static inline __attribute__((always_inline))
#define CALLED __attribute__((noinline))
#define EACH(i, first, end, step) _Pragma("nounroll") for (int i = first; i < end; i += step)
#define MIX_ROW(row) EACH(i, 0, ROW, 1) MIX(row[i])
// Triton masks a buffer access with this offset.
#define MASKED 0x80000000U

#define PARAMETERS GLOBAL const int *numbers, GLOBAL void *data, int u, int w, int m, GLOBAL u32 *out
#define FLAT

#ifdef __AMDGPU__
#ifdef __cplusplus
#define LINKAGE extern "C"
#else
#define LINKAGE
#endif
#define GLOBAL __attribute__((address_space(1)))
#define LDS __attribute__((address_space(3)))
#define CONSTANT __attribute__((address_space(4)))
#define PRIVATE __attribute__((address_space(5)))
#define KERNEL(name) \
  LINKAGE __attribute__((amdgpu_kernel, amdgpu_flat_work_group_size(1, LANES), visibility("protected"))) void name(PARAMETERS)
#define LANE __builtin_amdgcn_workitem_id_x()

#define IN_LDS(T, name, count)                                  \
  static LDS __attribute__((loader_uninitialized)) T name[count]; \
  EACH(i, lane, count, LANES) name[i] = ((GLOBAL T*)data)[i];   \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");        \
  __builtin_amdgcn_s_barrier();                                 \
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")
#define IN_SCRATCH(T, name) \
  T name[ROW];              \
  EACH(i, 0, ROW, 1) name[i] = ((GLOBAL T*)data)[lane * ROW + i]

typedef __amdgpu_buffer_rsrc_t Buffer;
#define BUFFER(bytes) __builtin_amdgcn_make_buffer_rsrc((void*)data, 0, bytes, DESCRIPTOR_FLAGS)
#define LOAD(bits, buffer, offset) __builtin_amdgcn_raw_buffer_load_b##bits(buffer, offset, 0, 0)
#define STORE(bits, buffer, offset, value) __builtin_amdgcn_raw_buffer_store_b##bits(value, buffer, offset, 0, 0)
#else
#define GLOBAL
#define LDS
#define CONSTANT
#define PRIVATE
#define KERNEL(name) static void name(PARAMETERS, int host_lane)
#define LANE host_lane
#define IN_LDS(T, name, count) T* name = (T*)data
#define IN_SCRATCH(T, name) T* name = (T*)data + lane * ROW

typedef struct {
  u8* start;
  u32 bytes;
} Buffer;
#define BUFFER(bytes) ((Buffer){(u8*)data, bytes})

// An access out of range goes to a zero that is thrown away.
static void* in_buffer(Buffer buffer, u32 offset) {
  static u32 nothing;
  nothing = 0;
  return offset < buffer.bytes ? (void*)(buffer.start + offset) : &nothing;
}
#define LOAD(bits, buffer, offset) (*(u##bits*)in_buffer(buffer, offset))
#define STORE(bits, buffer, offset, value) (LOAD(bits, buffer, offset) = value)

#include <stdio.h>

// Reads the arguments that all kernels get, and prints the output of each.
static int run_all(void (*const* kernels)(PARAMETERS, int), int count) {
  static struct {
    u64 data[2048];
    int numbers[2 * LANES];
    int u, w, m, padding;
  } given, own;
  if (fread(&given, sizeof given, 1, stdin) != 1) return 1;
  for (int i = 0; i < count; ++i) {
    u32 out[LANES];
    own = given;
    for (int lane = 0; lane < LANES; ++lane) kernels[i](own.numbers, own.data, own.u, own.w, own.m, out, lane);
    fwrite(out, sizeof out, 1, stdout);
  }
  return 0;
}
#endif

"""Run under `comber emulate`: sources that must compile with hipRTC, and that check themselves."""

import ctypes

RTC = ctypes.CDLL("libhiprtc.so")


def strings(words):
    return (ctypes.c_char_p * len(words))(*(word.encode() for word in words))


def build(source, options, headers, expression):
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    RTC.hiprtcCreateProgram(ctypes.byref(program), source.encode(), b"p.cu", len(headers), strings(headers.values()),
                            strings(headers))
    RTC.hiprtcAddNameExpression(program, expression.encode())
    status = RTC.hiprtcCompileProgram(program, len(options), strings(options))
    RTC.hiprtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value + 1)
    RTC.hiprtcGetProgramLog(program, log)
    assert status == 0, log.value.decode()


build("""#include "p.cu"
#include "../up/a.h"
#include "/nowhere/b.h"
static_assert(LETTER == 49 && SUM == 3 && sizeof(TEXT) == 4 && OWN + UP + ROOT == 7, "");
__attribute__((global)) void k() {}""",
      ["--hiprtc-no-builtin-header", "-nogpuinc", "-DLETTER='1'", "-DSUM=1 + 2", '-DTEXT="abc"', ""],
      {"p.cu": "#define OWN 1", "../up/a.h": "#define UP 2", "/nowhere/b.h": "#define ROOT 4"}, "k")
build("""#ifndef __HIPCC_RTC__
#error not at run time
#endif
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
namespace std { template <class T> struct vector { T only; }; }
typedef int FILE;
__global__ __launch_bounds__(64) void k(float4* y, __half* h) {
  __shared__ int count;
  assert(h != nullptr);
  atomicAdd(&count, 1);
  __syncthreads();
  y[threadIdx.x].x = cbrtf(y->y) + __shfl(count, 2) + __half2float(*h);
#if HIP_VERSION_MAJOR >= 6
  y->z = cooperative_groups::this_grid().size();
#endif
}""", [], {}, "k")

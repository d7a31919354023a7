// The runtime of a Csmith program, without a C library. Its `main` is called by a kernel, or by the host's.
#pragma once

#include <limits.h>
#include <stdint.h>

// What Csmith's safe arithmetic expects.
#define STATIC static
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define FUNC_NAME(name) (safe_##name)
#define NO_FLOAT
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define FLT_MAX __FLT_MAX__
#define DBL_MAX __DBL_MAX__
#include <safe_math.h>

static uint64_t checksum = 1;

static void transparent_crc(uint64_t value, const char* name, int is_printed) {
  checksum = (checksum ^ value ^ checksum >> 29) * 0x9e3779b97f4a7c15;
}

#define printf(...) 0
#define crc32_gentab()
#define platform_main_begin()
#define platform_main_end(...)

static int program(void);

#ifdef __AMDGPU__
__attribute__((amdgpu_kernel, visibility("protected"))) void KERNEL(__attribute__((address_space(1))) uint64_t* out) {
  program();
  *out = checksum;
}
#else
long write(int file, const void* bytes, unsigned long count);
void _exit(int status);

// Many programs never end. Counting their blocks finds the same ones on any machine; they print nothing.
__attribute__((no_sanitize("coverage"))) void __sanitizer_cov_trace_pc(void) {
  static int blocks;
  if (++blocks > 200000) _exit(0);
}

int main(void) {
  program();
  return write(1, &checksum, sizeof checksum) != sizeof checksum;
}
#endif

#define main program

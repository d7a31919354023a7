// Each CASE is a function of two numbers. It becomes a kernel under HIP, and a plain function on the host.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;
using i64 = long;

#ifdef __HIP__
#define DEVICE __attribute__((device))
#define ENTRY(name)                                                          \
  extern "C" __attribute__((global)) void name(const u64* in, u64* out) {    \
    const u32 lane = __builtin_amdgcn_workitem_id_x();                       \
    out[lane] = case_##name(in[2 * lane], in[2 * lane + 1]);                 \
  }
#else
#define DEVICE
#define ENTRY(name) \
  extern "C" u64 name(u64 a, u64 b) { return case_##name(a, b); }
#endif

#define CALLED DEVICE __attribute__((noinline))
#define CASE(name)                         \
  DEVICE static u64 case_##name(u64, u64); \
  ENTRY(name)                              \
  DEVICE static u64 case_##name([[maybe_unused]] u64 a, [[maybe_unused]] u64 b)

DEVICE inline u64 mix(u64 hash, u64 next) { return (hash ^ next ^ hash >> 29) * 0x9e3779b97f4a7c15; }

DEVICE inline u64 mix_bytes(const void* bytes, u32 count) {
  u64 hash = 1;
  for (u32 i = 0; i < count; ++i) hash = mix(hash, static_cast<const u8*>(bytes)[i]);
  return hash;
}

template <typename T>
DEVICE u64 bits(T value) {
  return mix_bytes(&value, sizeof value);
}

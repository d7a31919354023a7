#pragma once

namespace comber::emu {

#ifdef __x86_64__
namespace detail {

template <typename Work>
[[gnu::target("avx2,fma,bmi2"), gnu::flatten]] void run_wide(const Work& work) {
  work();
}

}  // namespace detail

/// Calls `work`, compiled for 256-bit vectors and fused multiply-adds if the host has them. The results are the same.
template <typename Work>
void with_wide_vectors(const Work& work) {
  __builtin_cpu_supports("x86-64-v3") ? detail::run_wide(work) : work();
}
#else
template <typename Work>
void with_wide_vectors(const Work& work) {
  work();
}
#endif

}  // namespace comber::emu

#include "isa/target_features.h"

#include <algorithm>

#include "support/error.h"

namespace comber::isa {
namespace {

// Each list is separated, begun and ended by spaces.
constexpr std::string_view settings = " wavefrontsize32 wavefrontsize64 cumode tgsplit xnack sramecc ";

/// Without the ending `-insts`. Front ends list what the chip has; an instruction that it lacks is refused where it is
/// needed. Comber cannot be told to avoid one.
constexpr std::string_view instruction_sets =
    " 16-bit add-min-max add-no-carry add-sub-u64 ashr-pk atomic-buffer-global-pk-add-f16"
    " atomic-buffer-global-pk-add-f16-no-rtn atomic-csub-no-rtn atomic-ds-pk-add-16 atomic-fadd-no-rtn atomic-fadd-rtn"
    " atomic-flat-pk-add-16 bf16-cvt bf16-pk bf16-trans bf8-cvt-scale bitop3 bvh-dual-bvh-8 ci cube cvt-norm"
    " cvt-pknorm-vop2 cvt-pknorm-vop3 dl dot1 dot2 dot3 dot4 dot5 dot6 dot7 dot8 dot9 dot10 dot11 dot12 dot13"
    " extended-image f16bf16-to-fp6bf6-cvt-scale f32-to-f16bf16-cvt-sr flat-global flat-scratch fma-mix fma-mix-bf16"
    " fp4-cvt-scale fp6bf6-cvt-scale fp8 fp8-conversion fp8-cvt-scale fp8e5m3 gfx7-gfx8-gfx9 gfx8 gfx9 gfx90a gfx940"
    " gfx950 gfx10 gfx10-3 gfx11 gfx12 gfx1250 ieee-minimum-maximum image int-clamp mad-mac-f32 mad-mix mai mcast-load"
    " pk-add-min-max qsad sad tanh tensor-cvt-lut transpose-load-f4f6 vmem-pref vmem-to-lds-load xf32 ";

/// More of what a chip has, and what is always so under HSA.
constexpr std::string_view only_on =
    " atomic-buffer-pk-add-bf16-inst atomic-fmin-fmax-flat-f32 atomic-fmin-fmax-flat-f64 atomic-fmin-fmax-global-f32"
    " atomic-fmin-fmax-global-f64 atomic-global-pk-add-bf16-inst clusters cvt-pk-f16-f32-inst dpp dpp8 dpp-64bit"
    " fast-fmaf flat-address-space flat-atomic-fadd-f32-inst flat-buffer-global-fadd-f64-inst fmaf fp64 gds"
    " get-wave-id-inst gws lerp-inst lshl-add-u64-inst mad-u32-inst packed-fp32-ops permlane16-swap permlane32-swap"
    " pk-fmac-f16-inst prng-inst s-memrealtime s-memtime-inst s-wakeup-barrier-inst salu-float sdwa setprio-inc-wg-inst"
    " shader-cycles-register trap-handler true16 unaligned-access-mode unaligned-buffer-access unaligned-ds-access"
    " unaligned-scratch-access vop3p vopd ";

/// Modes that Comber does not have.
constexpr std::string_view only_off = " precise-memory dynamic-vgpr unsafe-ds-offset-folding ";

/// These choose among right outputs in LLVM.
constexpr std::string_view tuning =
    " DumpCode dumpcode real-true16 promote-alloca load-store-opt si-scheduler enable-ds128 enable-flat-scratch "
    "flat-for-global"
    " max-private-element-size-4 max-private-element-size-8 max-private-element-size-16 ";

bool is_among(std::string_view word, std::string_view list) {
  if (word.empty() || word.find(' ') != std::string_view::npos) return false;
  for (size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    if (list[at - 1] == ' ' && list[at + word.size()] == ' ') return true;
  }
  return false;
}

bool is_instruction_set(std::string_view name) {
  constexpr std::string_view ending = "-insts";
  return name.ends_with(ending) && is_among(name.substr(0, name.size() - ending.size()), instruction_sets);
}

}  // namespace

bool is_target_setting(std::string_view feature) {
  const bool on = !feature.starts_with('-');
  const std::string_view name = feature.substr(feature.starts_with('+') || !on ? 1 : 0);
  if (is_among(name, settings)) return true;
  const bool is_always_on = is_instruction_set(name) || is_among(name, only_on);
  if (is_always_on || is_among(name, only_off)) {
    if (on != is_always_on) fail("the feature '{}' is not supported", feature);
  } else if (!feature.empty() && !is_among(name, tuning)) {
    fail("the feature '{}' is unknown or not supported; those that can be chosen are{}", feature,
         settings.substr(0, settings.size() - 1));
  }
  return false;
}

}  // namespace comber::isa

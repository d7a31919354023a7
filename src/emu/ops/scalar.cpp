// Scalar integer arithmetic, logic and comparisons.
#include <cstdlib>

#include "emu/machine/wave.h"
#include "emu/ops/bind.h"
#include "emu/ops/bit_math.h"

namespace comber::emu {

/// Sources are zero-extended from `width` bits; the result is cut to its register's size.
struct ScalarIo {
  uint64_t a = 0;
  uint64_t b = 0;
  unsigned width = 32;
  bool scc = false;

  [[nodiscard]] int64_t signed_a() const { return sign_extend(a, width); }
  [[nodiscard]] int64_t signed_b() const { return sign_extend(b, width); }
  [[nodiscard]] unsigned shift() const { return b & (width - 1); }

  // Each sets SCC from the result, and passes the result on.
  uint64_t nonzero(uint64_t result) {
    scc = (result & low_mask(width)) != 0;
    return result;
  }
  uint64_t carry(uint64_t result) {
    scc = result >> 32 != 0;
    return result;
  }
  uint64_t overflow(int64_t result) {
    scc = !fits_signed(result, 32);
    return result;
  }
  uint64_t first_if(bool condition) {
    scc = condition;
    return condition ? a : b;
  }
};

namespace {

using Io = ScalarIo&;
using ScalarOp = uint64_t (*)(Io);
using Bits = uint64_t;

/// By the name without `s_`, and without a `_b32` or `_b64` that only gives the width.
constexpr auto operations = std::to_array<Named<ScalarOp>>({
    {"mov", [](Io s) { return s.a; }},
    {"movk_i32", [](Io s) -> Bits { return sign_extend(s.a, 16); }},
    {"cmov", [](Io s) { return s.scc ? s.a : s.b; }},
    {"cmovk_i32", [](Io s) -> Bits { return s.scc ? sign_extend(s.a, 16) : s.b; }},
    {"cselect", [](Io s) { return s.scc ? s.a : s.b; }},
    {"add_u32", [](Io s) { return s.carry(s.a + s.b); }},
    {"sub_u32", [](Io s) { return s.carry(s.a - s.b); }},
    {"addc_u32", [](Io s) { return s.carry(s.a + s.b + Bits{s.scc}); }},
    {"subb_u32", [](Io s) { return s.carry(s.a - s.b - Bits{s.scc}); }},
    {"add_i32", [](Io s) { return s.overflow(s.signed_a() + s.signed_b()); }},
    {"sub_i32", [](Io s) { return s.overflow(s.signed_a() - s.signed_b()); }},
    {"addk_i32", [](Io s) { return s.overflow(sign_extend(s.a, 16) + s.signed_b()); }},
    {"add_nc_u64", [](Io s) { return s.a + s.b; }},
    {"sub_nc_u64", [](Io s) { return s.a - s.b; }},
    {"lshl1_add_u32", [](Io s) { return s.carry((s.a << 1) + s.b); }},
    {"lshl2_add_u32", [](Io s) { return s.carry((s.a << 2) + s.b); }},
    {"lshl3_add_u32", [](Io s) { return s.carry((s.a << 3) + s.b); }},
    {"lshl4_add_u32", [](Io s) { return s.carry((s.a << 4) + s.b); }},
    {"mul_i32", [](Io s) { return s.a * s.b; }},
    {"mul_u64", [](Io s) { return s.a * s.b; }},
    {"mulk_i32", [](Io s) -> Bits { return sign_extend(s.a, 16) * s.b; }},
    {"mul_hi_u32", [](Io s) { return s.a * s.b >> 32; }},
    {"mul_hi_i32", [](Io s) -> Bits { return s.signed_a() * s.signed_b() >> 32; }},
    {"min_u32", [](Io s) { return s.first_if(s.a < s.b); }},
    {"max_u32", [](Io s) { return s.first_if(s.a >= s.b); }},
    {"min_i32", [](Io s) { return s.first_if(s.signed_a() < s.signed_b()); }},
    {"max_i32", [](Io s) { return s.first_if(s.signed_a() >= s.signed_b()); }},
    {"abs_i32", [](Io s) { return s.nonzero(std::abs(s.signed_a())); }},
    {"absdiff_i32", [](Io s) { return s.nonzero(std::abs(sign_extend(s.a - s.b, 32))); }},
    {"not", [](Io s) { return s.nonzero(~s.a); }},
    {"and", [](Io s) { return s.nonzero(s.a & s.b); }},
    {"or", [](Io s) { return s.nonzero(s.a | s.b); }},
    {"xor", [](Io s) { return s.nonzero(s.a ^ s.b); }},
    {"nand", [](Io s) { return s.nonzero(~(s.a & s.b)); }},
    {"nor", [](Io s) { return s.nonzero(~(s.a | s.b)); }},
    {"xnor", [](Io s) { return s.nonzero(~(s.a ^ s.b)); }},
    {"andn1", [](Io s) { return s.nonzero(~s.a & s.b); }},
    {"andn2", [](Io s) { return s.nonzero(s.a & ~s.b); }},
    {"orn1", [](Io s) { return s.nonzero(~s.a | s.b); }},
    {"orn2", [](Io s) { return s.nonzero(s.a | ~s.b); }},
    {"lshl", [](Io s) { return s.nonzero(s.a << s.shift()); }},
    {"lshr", [](Io s) { return s.nonzero(s.a >> s.shift()); }},
    {"ashr_i32", [](Io s) { return s.nonzero(s.signed_a() >> s.shift()); }},
    {"ashr_i64", [](Io s) { return s.nonzero(s.signed_a() >> s.shift()); }},
    {"bfm", [](Io s) { return low_mask(s.a & (s.width - 1)) << s.shift(); }},
    {"bfe_u32", [](Io s) { return s.nonzero(extract_unsigned(s.a, s.shift(), s.b >> 16 & 127)); }},
    {"bfe_u64", [](Io s) { return s.nonzero(extract_unsigned(s.a, s.shift(), s.b >> 16 & 127)); }},
    {"bfe_i32", [](Io s) { return s.nonzero(extract_signed(s.signed_a(), s.shift(), s.b >> 16 & 127)); }},
    {"bfe_i64", [](Io s) { return s.nonzero(extract_signed(s.signed_a(), s.shift(), s.b >> 16 & 127)); }},
    {"sext_i32_i8", [](Io s) -> Bits { return sign_extend(s.a, 8); }},
    {"sext_i32_i16", [](Io s) -> Bits { return sign_extend(s.a, 16); }},
    {"pack_ll_b32_b16", [](Io s) -> Bits { return pack_halves(s.a, s.b); }},
    {"pack_lh_b32_b16", [](Io s) -> Bits { return pack_halves(s.a, s.b >> 16); }},
    {"pack_hl_b32_b16", [](Io s) -> Bits { return pack_halves(s.a >> 16, s.b); }},
    {"pack_hh_b32_b16", [](Io s) -> Bits { return pack_halves(s.a >> 16, s.b >> 16); }},
    {"brev", [](Io s) { return reverse_bits(s.a, s.width); }},
    {"bcnt0_i32", [](Io s) { return s.nonzero(s.width - std::popcount(s.a)); }},
    {"bcnt1_i32", [](Io s) { return s.nonzero(std::popcount(s.a)); }},
    {"ff0_i32", [](Io s) -> Bits { return first_one_from_bottom(~s.a & low_mask(s.width)); }},
    {"ff1_i32", [](Io s) -> Bits { return first_one_from_bottom(s.a); }},
    {"flbit_i32_b32", [](Io s) -> Bits { return first_one_from_top(s.a, 32); }},
    {"flbit_i32_b64", [](Io s) -> Bits { return first_one_from_top(s.a, 64); }},
    {"flbit_i32", [](Io s) -> Bits { return first_unlike_sign(s.a, 32); }},
    {"flbit_i32_i64", [](Io s) -> Bits { return first_unlike_sign(s.a, 64); }},
    {"bitset0", [](Io s) { return s.b & ~(Bits{1} << (s.a & (s.width - 1))); }},
    {"bitset1", [](Io s) { return s.b | Bits{1} << (s.a & (s.width - 1)); }},
    {"bitcmp0", [](Io s) { return s.nonzero(~s.a >> s.shift() & 1); }},
    {"bitcmp1", [](Io s) { return s.nonzero(s.a >> s.shift() & 1); }},
    {"wqm",
     [](Io s) { return s.nonzero(((s.a | s.a >> 1 | s.a >> 2 | s.a >> 3) & 0x1111111111111111) * 15); }},
    {"quadmask",
     [](Io s) {
       Bits quads = 0;
       for (const unsigned lane : EachLane{s.a}) quads |= Bits{1} << lane / 4;
       return s.nonzero(quads);
     }},
    {"bitreplicate_b64",
     [](Io s) {
       Bits doubled = 0;
       for (const unsigned bit : EachLane{s.a}) doubled |= Bits{3} << 2 * bit;
       return doubled;
     }},
});

void run_operation(Wave& wave, const Step& step) {
  const isa::Instruction& instruction = step.instruction;
  ScalarIo io{wave.scalar(step.use(0)), instruction.use_count > 1 ? wave.scalar(step.use(1)) : 0, step.detail,
              wave.scc()};
  const uint64_t result = step.scalar(io);
  wave.set_scc(io.scc);
  if (instruction.def_count != 0) wave.set_scalar(step.def(0), result);
}

/// The second source is EXEC, which takes the result. The register takes the old mask, or else the new one.
template <bool Saves>
void run_on_exec(Wave& wave, const Step& step) {
  isa::Operand exec = step.def(0);
  exec.kind = isa::Operand::Kind::reg;
  exec.reg = isa::reg::exec;
  exec.count = step.detail / 32;
  ScalarIo io{wave.scalar(step.use(0)), wave.scalar(exec), step.detail};
  const uint64_t result = step.scalar(io);
  wave.set_scalar(step.def(0), Saves ? io.b : result);
  wave.set_scalar(exec, result);
  wave.set_scc(io.scc);
}

/// `Second` is the type of the second source, which differs when it is a 16-bit immediate.
template <typename First, typename Second = First>
void run_compare(Wave& wave, const Step& step) {
  const auto a = static_cast<First>(wave.scalar(step.use(0)));
  const auto b = static_cast<Second>(wave.scalar(step.use(1)));
  wave.set_scc((relation::between<First>(a, b) & step.detail) != 0);
}

bool bind_compare(Step& step, std::string_view name) {
  constexpr auto with_register = std::to_array<Named<Handler>>(
      {{"i32", run_compare<int32_t>}, {"u32", run_compare<uint32_t>}, {"u64", run_compare<uint64_t>}});
  constexpr auto with_immediate =
      std::to_array<Named<Handler>>({{"i32", run_compare<int32_t, int16_t>}, {"u32", run_compare<uint32_t, uint16_t>}});
  const bool has_immediate = take_word(name) == "cmpk";
  step.detail = relation::parse(take_word(name)).value_or(0);
  step.run = (has_immediate ? find_named(with_immediate, name) : find_named(with_register, name)).value_or(nullptr);
  return step.run != nullptr;
}

}  // namespace

bool bind_scalar(Step& step) {
  std::string_view name = step.name.substr(2);
  if (name.starts_with("cmp")) return bind_compare(step, name);
  step.detail = name.ends_with("64") ? 64 : 32;
  step.run = run_operation;
  if (!find_named(operations, name) && !remove_suffix(name, "_b32")) remove_suffix(name, "_b64");
  if (remove_suffix(name, "_saveexec")) step.run = run_on_exec<true>;
  if (remove_suffix(name, "_wrexec")) step.run = run_on_exec<false>;
  step.scalar = find_named(operations, name).value_or(nullptr);
  return step.scalar != nullptr;
}

}  // namespace comber::emu

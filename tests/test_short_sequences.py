"""Operations that have a short sequence: it is chosen, and it gives NumPy's result with some lanes off."""

import re

import numpy as np
import pytest
from conftest import ROOT
from lane_kernel import ACTIVE, LANES, expect, inputs, kernel, per_wave

CASES = ROOT / "tests/cases/slow_code"
LANE = np.arange(LANES)
TWO_CHIPS = pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])


def instructions(assembly, function):
    body = re.search(rf"^{function}:.*?^\s+(s_setpc|s_endpgm).*?$", assembly, re.M | re.S)[0]
    return [name for name in re.findall(r"^\s+([a-z]\w+)", body, re.M) if name not in ("s_waitcnt", "s_nop")]


def test_functions_are_as_short_as_llc_makes_them(comber):
    # Three take one more. llc neither restores the rounding mode nor keeps an index inside its vector, and it makes
    # an address with one instruction that takes four times as long.
    most = {"always_inline": 2, "inreg_descriptor": 2, "uniform_index": 5 + 1, "element_of_loaded_vector": 4 + 1,
            "packed_saturation": 3, "packed_select_minimum": 3, "reciprocal_root": 8, "reciprocal_root_double": 11,
            "shared_divisor": 15, "truncate_upward": 3 + 1, "wide_power_of_two": 12, "uniform_wave_maximum": 6,
            "uniform_float_atomic": 12}
    assembly = comber.assembly(CASES / "long_code.ll")
    counts = {name: len(instructions(assembly, name)) for name in most}
    assert {name: count for name, count in counts.items() if count > most[name]} == {}


@pytest.mark.parametrize("name, chip, prefix, wanted", [
    ("maximum_gfx950", "gfx950", r"v_(max|cmp|cndmask)", ["v_maximum3_f32"]),
    ("packed_multiply_subtract", "gfx942", "v_pk", ["v_pk_fma_f32"]),
    ("butterfly_step", "gfx942", "v_(add|mov)", ["v_add_f32_e32", "v_add_f32_dpp"]),
])
def test_cases_take_the_fused_instruction(comber, name, chip, prefix, wanted):
    assembly = comber.assembly(CASES / f"{name}.ll", "-fp-contract=fast", chip=chip)
    assert [found for found in instructions(assembly, r"\w+") if re.match(prefix, found)] == wanted


def test_a_butterfly_in_full_waves_is_one_instruction(comber):
    text = (CASES / "butterfly_step.ll").read_text()
    text = text.replace("%p) {", '%p) "uniform-work-group-size"="true" !reqd_work_group_size !{i32 64, i32 1, i32 1} {')
    assert [name for name in instructions(comber.assembly(text), "k") if re.match("v_(add|mov)", name)] == [
        "v_add_f32_dpp"]


def test_stack_slots_share_their_bytes(comber):
    assert ".amdhsa_private_segment_fixed_size 1024" in comber.assembly(CASES / "stack_slots.ll")


@TWO_CHIPS
def test_a_dpp_move_keeps_its_old_value_inside_its_reader(comber, chip):
    x = inputs().view(np.uint32)
    y = x * np.uint32(77)
    operations = {"add": np.add, "sub": np.subtract, "and": np.bitwise_and, "umin": np.minimum, "umax": np.maximum}
    # A control, its bank mask and bound_ctrl, and the lane that each lane reads.
    moves = [(0xb1, 15, 0, LANE ^ 1), (0x112, 15, 0, np.where(LANE % 16 >= 2, LANE - 2, -1)), (0x140, 5, 1, LANE ^ 15)]
    lines, want = ["%y = mul i32 %x, 77", "%s0 = add i32 0, 0"], np.zeros_like(x)
    for name, compute in operations.items():
        for control, banks, bound, source in moves:
            for old, olds in (("%x", x), ("%y", y), ("0", 0 * x), ("-1", ~(0 * x))):
                n = (len(lines) - 2) // 4
                moved = np.where((source >= 0) & ACTIVE[source], x[source], 0 if bound else olds).astype(np.uint32)
                moved = np.where(banks >> LANE // 4 % 4 & 1, moved, olds)
                a, b = ("%y", f"%d{n}") if n % 3 else (f"%d{n}", "%y")
                lines += [f"%d{n} = call i32 @llvm.amdgcn.update.dpp(i32 {old}, i32 %x, i32 {control}, i32 15, "
                          f"i32 {banks}, i1 {bound})",
                          f"%c{n} = " + (f"call i32 @llvm.{name}(i32 {a}, i32 {b})" if name[0] == "u"
                                         else f"{name} i32 {a}, {b}"),
                          f"%m{n} = mul i32 %s{n}, 1000003", f"%s{n + 1} = add i32 %m{n}, %c{n}"]
                want = want * np.uint32(1000003) + (compute(y, moved) if n % 3 else compute(moved, y))
    expect(comber, "\n".join([*lines, f"%r = add i32 %s{n + 1}, 0"]), x, want, chip)


SHUFFLES = [(f"xor i32 %id, {bits}", LANE ^ bits) for bits in (0, 1, 2, 3, 4, 5, 7, 8, 12, 15, 16, 21, 31, 32)] + [
    ("and i32 %id, -4", LANE & -4), ("or i32 %id, 15", LANE | 15), ("or i32 %id, 8", LANE | 8),
    ("add i32 %id, 1", LANE + 1), ("mul i32 %id, 3", LANE * 3), ("and i32 %id, 0", LANE * 0),
    ("sub i32 63, %id", 63 - LANE), ("lshr i32 %id, 1", LANE >> 1)]
LANE_ID = """%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
             %id = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
"""


def test_shuffles_by_lane_number_read_zero_from_idle_lanes(comber, chip):
    x, size = inputs().view(np.uint32), 64 if chip.startswith("gfx9") else 32
    body, want = LANE_ID + "%s0 = add i32 0, 0\n", np.zeros_like(x)
    for n, (index, source) in enumerate(SHUFFLES):
        body += f"""%i{n} = {index}
                    %a{n} = shl i32 %i{n}, 2
                    %p{n} = call i32 @llvm.amdgcn.ds.bpermute(i32 %a{n}, i32 %x)
                    %m{n} = mul i32 %s{n}, 1000003
                    %s{n + 1} = add i32 %m{n}, %p{n}\n"""
        source = LANE - LANE % size + np.tile(source[:size], LANES // size) % size
        want = want * np.uint32(1000003) + np.where(ACTIVE[source], x[source], np.uint32(0))
    expect(comber, body + f"%r = add i32 %s{n + 1}, 0", x, want, chip, llc=chip == "gfx942")


@TWO_CHIPS
@pytest.mark.parametrize("bits", [1, 4, 8, 16])
def test_hips_shuffle_needs_no_address(comber, chip, bits):
    body = LANE_ID + f"""%other = xor i32 %id, {bits}
                         %group = and i32 %id, -32
                         %end.at = add i32 %group, 32
                         %inside = icmp slt i32 %other, %end.at
                         %index = select i1 %inside, i32 %other, i32 %id
                         %address = shl i32 %index, 2
                         %r = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %x)"""
    assert not re.search("ds_bpermute|v_mbcnt", comber.assembly(kernel(body), chip=chip))


@TWO_CHIPS
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_reductions_of_a_uniform_value_count_the_active_lanes(comber, chip, dtype):
    x, kind = inputs(dtype), f"i{8 * np.dtype(dtype).itemsize}"
    count = per_wave(chip, x, len).astype(dtype)
    results = {"add": count * x[0], "sub": -count * x[0], "xor": count % 2 * x[0], "max": x[:1], "and": x[:1]}
    body, want = f"%u = load {kind}, ptr addrspace(1) %in\n%s0 = add {kind} 0, 0\n", np.zeros_like(x)
    for n, (name, result) in enumerate(results.items()):
        body += f"""%w{n} = call {kind} @llvm.amdgcn.wave.reduce.{name}({kind} %u, i32 0)
                    %m{n} = mul {kind} %s{n}, 1000003
                    %s{n + 1} = add {kind} %m{n}, %w{n}\n"""
        want = want * dtype(1000003) + result
    expect(comber, body + f"%r = add {kind} %s{n + 1}, 0", x, want, chip)


@pytest.mark.parametrize("count, index", [(16, 0), (32, 31), (32, 1000)])
def test_a_uniform_index_picks_a_register(comber, chip, count, index):
    """The elements come from slow instructions, which the read must wait for. Out of range, its result is unused."""
    x, vector = inputs() & 0xff, f"<{count} x float>"
    body = f'%index = call i32 asm "s_mov_b32 $0, {index}", "=s"()\n%v0 = freeze {vector} poison\n'
    for n in range(count):
        body += f"""%a{n} = add i32 %x, {n}
                    %b{n} = mul i32 %a{n}, %a{n}
                    %c{n} = uitofp i32 %b{n} to float
                    %e{n} = call float @llvm.amdgcn.sqrt.f32(float %c{n})
                    %v{n + 1} = insertelement {vector} %v{n}, float %e{n}, i32 {n}\n"""
    body += f"""%picked = extractelement {vector} %v{count}, i32 %index
                %nearest = call float @llvm.rint.f32(float %picked)
                %whole = fptoui float %nearest to i32
                %inside = icmp ult i32 %index, {count}
                %r = select i1 %inside, i32 %whole, i32 7"""
    expect(comber, body, x, x + index if index < count else 7, chip)
    is_indexed = re.search("v_movrels|s_set_gpr_idx_on", comber.assembly(kernel(body), chip=chip)) is not None
    assert is_indexed == (chip != "gfx1250")


@pytest.mark.parametrize("between", ["", "store <16 x i32> zeroinitializer, ptr addrspace(3) %row"])
def test_an_element_of_a_loaded_vector_is_what_memory_held(comber, between):
    x = inputs()
    body = f"""%row = getelementptr <16 x i32>, ptr addrspace(3) @rows, i32 %lane
               %first = load <16 x i32>, ptr addrspace(1) %in, align 4
               store volatile <16 x i32> %first, ptr addrspace(3) %row
               %index = and i32 %x, 31
               %vector = load <16 x i32>, ptr addrspace(3) %row
               {between}
               %element = extractelement <16 x i32> %vector, i32 %index
               %inside = icmp ult i32 %index, 16
               %r = select i1 %inside, i32 %element, i32 7"""
    expect(comber, body, x, np.where(x & 31 < 16, x[x & 15], 7),
           extra="@rows = addrspace(3) global [64 x <16 x i32>] poison")


@pytest.mark.parametrize("name", ["sadd.sat", "ssub.sat", "uadd.sat", "usub.sat", "slt", "sge", "ule", "ugt"])
def test_packed_halves(comber, name):
    x = inputs(np.int64)
    halves = x.view(np.int16 if name[0] == "s" else np.uint16).reshape(-1, 2, 2)
    a, b, limits = halves.astype(int), halves[:, ::-1].astype(int), np.iinfo(halves.dtype)
    body = """%a = bitcast i64 %x to <4 x i16>
              %b = shufflevector <4 x i16> %a, <4 x i16> poison, <4 x i32> <i32 2, i32 3, i32 0, i32 1>\n"""
    if name.endswith("sat"):
        body += f"%c = call <4 x i16> @llvm.{name}(<4 x i16> %a, <4 x i16> %b)\n"
        want = np.clip(a + b if "add" in name else a - b, limits.min, limits.max)
    else:
        first, second = ("%a", "%b") if name[2] == "t" else ("%b", "%a")
        body += f"%t = icmp {name} <4 x i16> %a, %b\n%c = select <4 x i1> %t, <4 x i16> {first}, <4 x i16> {second}\n"
        want = np.minimum(a, b) if name in ("slt", "sge") else np.maximum(a, b)
    want = want.astype(halves.dtype).ravel().view(np.int64)
    expect(comber, body + "%r = bitcast <4 x i16> %c to i64", x, want, llc=True)


@pytest.mark.parametrize("width", [65, 128, 200])
def test_wide_integers_divide_and_shift_by_constants(comber, width):
    x, kind = inputs(np.int64), f"i{width}"
    factor = 3 ** width % 2 ** width

    def signed(n):
        return n - (n >> width - 1 << width)

    def quotient(n, k):
        return -(-signed(n) >> k) if signed(n) < 0 else n >> k

    meanings = {"udiv": lambda n, k: n >> k, "urem": lambda n, k: n % 2 ** k, "sdiv": quotient,
                "srem": lambda n, k: signed(n) - (quotient(n, k) << k), "shl": lambda n, k: n << k,
                "lshr": lambda n, k: n >> k, "ashr": lambda n, k: signed(n) >> k}
    numbers = [int(each) * factor % 2 ** width for each in x]
    body = f"%e = sext i64 %x to {kind}\n%n = mul {kind} %e, {factor}\n%s0 = add {kind} 0, 0\n"
    totals, n = [0] * LANES, 0
    for name, meaning in meanings.items():
        for k in (0, 10, 32, 63, width - 2):
            body += f"""%q{n} = {name} {kind} %n, {k if "sh" in name else 2 ** k}
                        %t{n} = add {kind} %s{n}, %s{n}
                        %s{n + 1} = xor {kind} %t{n}, %q{n}\n"""
            totals = [(2 * total ^ meaning(number, k)) % 2 ** width for total, number in zip(totals, numbers)]
            n += 1
    body += f"%folded = urem {kind} %s{n}, {2 ** 61 - 1}\n%r = trunc {kind} %folded to i64"
    expect(comber, body, x, np.array([total % (2 ** 61 - 1) for total in totals]))


@TWO_CHIPS
def test_extremes_of_three(comber, chip):
    x = inputs()
    values = {"%x": x, "%y": x * np.int32(77), "%z": x * np.int32(-1234567), "5": 0 * x + 5, "70000": 0 * x + 70000}
    picks = {"smin": np.minimum, "smax": np.maximum, "umin": lambda a, b: np.where(a.view("u4") < b.view("u4"), a, b),
             "umax": lambda a, b: np.where(a.view("u4") > b.view("u4"), a, b)}
    body, want, n = "%y = mul i32 %x, 77\n%z = mul i32 %x, -1234567\n%s0 = add i32 0, 0\n", np.zeros_like(x), 0
    for inner, outer in [(inner, outer) for inner in picks for outer in picks]:
        for b, c in (("%y", "%z"), ("5", "70000"), ("70000", "5")):
            body += f"""%a{n} = add i32 %x, {n}
                        %i{n} = call i32 @llvm.{inner}(i32 %a{n}, i32 {b})
                        %o{n} = call i32 @llvm.{outer}(i32 %i{n}, i32 {c})
                        %m{n} = mul i32 %s{n}, 1000003
                        %s{n + 1} = add i32 %m{n}, %o{n}\n"""
            want = want * np.int32(1000003) + picks[outer](picks[inner](x + np.int32(n), values[b]), values[c])
            n += 1
    expect(comber, body + f"%r = add i32 %s{n}, 0", x, want, chip)


@pytest.mark.parametrize("chip", ["gfx950", "gfx1100", "gfx1201"])
@pytest.mark.parametrize("low, high, picks", [("minnum", "maxnum", (np.fmin, np.fmax)),
                                              ("minimum", "maximum", (np.minimum, np.maximum))])
def test_float_extremes_of_three(comber, chip, low, high, picks):
    numbers = np.array([np.nan, -2, 1, 3], np.float32)
    table = "<float 0x7FF8000000000000, float -2.0, float 1.0, float 3.0>"
    a, b, c = (numbers[LANE >> shift & 3] for shift in (0, 2, 4))
    body, want = "%s0 = add i32 0, 0\n", np.zeros(LANES, np.int32)
    for name, shift in zip("abc", (0, 2, 4)):
        body += f"""%{name}.bits = lshr i32 %x, {shift}
                    %{name}.at = and i32 %{name}.bits, 3
                    %{name} = extractelement <4 x float> {table}, i32 %{name}.at\n"""
    for n, (inner, outer) in enumerate([(0, 0), (0, 1), (1, 0), (1, 1)]):
        body += f"""%k{n} = fmul float %a, {n + 1}.0
                    %i{n} = call float @llvm.{(low, high)[inner]}(float %k{n}, float %b)
                    %o{n} = call float @llvm.{(low, high)[outer]}(float %c, float %i{n})
                    %w{n} = call i32 @llvm.fptosi.sat.i32.f32(float %o{n})
                    %m{n} = mul i32 %s{n}, 37
                    %s{n + 1} = add i32 %m{n}, %w{n}\n"""
        want = want * 37 + np.nan_to_num(picks[outer](c, picks[inner](a * (n + 1), b))).astype(np.int32)
    expect(comber, body + "%r = add i32 %s4, 0", LANE.astype(np.int32), want, chip, all_lanes=True)


@pytest.mark.parametrize("dtype, kind, flags, accuracy", [(np.float32, "float", "contract", ", !fpmath !{float 1.0}"),
                                                          (np.float64, "double", "contract afn", "")])
def test_a_reciprocal_root_is_within_an_ulp(comber, dtype, kind, flags, accuracy):
    limits, bits = np.finfo(dtype), f"i{8 * np.dtype(dtype).itemsize}"
    x = np.abs(inputs(np.dtype(f"i{np.dtype(dtype).itemsize}")).view(dtype))
    x[:8] = [0.0, -0.0, np.inf, limits.max, limits.tiny, limits.smallest_subnormal, limits.tiny / 3, 4]
    x[np.isnan(x)] = 1
    with np.errstate(divide="ignore"):
        near = (1 / np.sqrt(x.astype(np.longdouble))).astype(dtype).view(f"i{x.itemsize}")
    table = ", ".join(f"{bits} {each}" for each in near)
    body = f"""%real = bitcast {bits} %x to {kind}
               %root = call {flags} {kind} @llvm.sqrt({kind} %real)
               %inverse = fdiv {flags} {kind} 1.0, %root{accuracy}
               %got = bitcast {kind} %inverse to {bits}
               %at = getelementptr {bits}, ptr addrspace(4) @near, i32 %lane
               %near = load {bits}, ptr addrspace(4) %at
               %error = sub {bits} %got, %near
               %size = call {bits} @llvm.abs({bits} %error, i1 false)
               %r = lshr {bits} %size, 1"""
    expect(comber, body, x.view(near.dtype), 0, all_lanes=True,
           extra=f"@near = internal addrspace(4) constant [64 x {bits}] [{table}]")


def test_divisions_share_a_reciprocal_only_where_allowed(comber):
    x = inputs() & 0xffff
    real = x.astype(np.float32) + np.float32(1)
    body = """%whole = uitofp i32 %x to float
              %d = fadd float %whole, 1.0
              %a = fdiv arcp float 7.0, %d
              %b = fdiv arcp float %whole, %d
              %c = fdiv float 11.0, %d
              %a.bits = bitcast float %a to i32
              %b.bits = bitcast float %b to i32
              %c.bits = bitcast float %c to i32
              %sum = add i32 %a.bits, %b.bits
              %r = xor i32 %sum, %c.bits"""
    a, b, c = 7 * (1 / real), (real - 1) * (1 / real), 11 / real
    expect(comber, body, x, a.view(np.int32) + b.view(np.int32) ^ c.view(np.int32), "gfx1100")


def test_an_approximate_exponential_reaches_the_denormals(comber):
    x = np.concatenate([np.linspace(-104, -85, 48), np.linspace(-80, 88, 14), [-np.inf, -1e30]]).astype(np.float32)
    table = ", ".join(f"i32 {each}" for each in np.exp(x.astype(float)).astype(np.float32).view(np.int32))
    body = """%real = bitcast i32 %x to float
              %power = call afn float @llvm.exp(float %real)
              %got = bitcast float %power to i32
              %at = getelementptr i32, ptr addrspace(4) @near, i32 %lane
              %near = load i32, ptr addrspace(4) %at
              %error = sub i32 %got, %near
              %size = call i32 @llvm.abs(i32 %error, i1 false)
              %r = lshr i32 %size, 7"""
    expect(comber, body, x.view(np.int32), 0, all_lanes=True,
           extra=f"@near = internal addrspace(4) constant [64 x i32] [{table}]")

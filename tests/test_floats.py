"""Floating-point results in every rounding and denormal mode, against exact arithmetic on the host."""

import functools
import itertools
import json
import math
import os
import random
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Callable

import exact_floats as exact
import numpy as np
import pytest
from conftest import CHIPS
from exact_floats import BFLOAT, DOUBLE, DOWNWARD, FLOAT, FORMATS, HALF, NEAREST, TOWARD_ZERO, UPWARD, Format
from lane_kernel import LANES, expect

# For a long run: more rows, on every chip and level.
ROWS = int(os.environ.get("COMBER_FLOAT_ROWS", 192))
TARGETS = [(chip, f"-O{level}") for level in range(4) for chip in CHIPS]
WIDTHS = [8, 16, 24, 32, 48, 64, 128]
KEEP, FLUSH = "ieee,ieee", "preserve-sign,preserve-sign"
KEEP_RESULTS, KEEP_INPUTS = "ieee,preserve-sign", "preserve-sign,ieee"


@dataclass(frozen=True, eq=False)
class Case:
    """Lines from %x0, %x1 and %x2 to %r. A type is a Format or an integer's width."""
    text: str
    operands: tuple
    result: Format | int
    meaning: Callable  # From the direction and the operands' numbers; None where the result is poison.
    direction: int | None = None  # If the operation names its own.


def name_of(kind):
    return kind.name if isinstance(kind, Format) else f"i{kind}"


def signed(bits, width):
    return bits - (bits >> width - 1 << width)


def truncated(x, width, is_signed, saturates=False):
    least = -(1 << width - 1) if is_signed else 0
    most = least + (1 << width) - 1
    if saturates:
        return 0 if x != x else math.trunc(min(max(x, least), most))
    return math.trunc(x) if least - 1 < x < most + 1 else None


def extreme(pick, x, y):
    return math.nan if x != x or y != y else pick(x, y, key=lambda v: (v, not exact.is_negative(v)))


def in_vectors(case):
    """The same operation on the upper elements of pairs."""
    kind = case.result.name
    pair = f"<2 x {kind}>"
    lines = [f"%t{i} = insertelement {pair} zeroinitializer, {kind} %x{i}, i32 1" for i in range(len(case.operands))]
    lines += [case.text.replace(kind, pair).replace("%x", "%t").replace("%r", "%t"),
              f"%r = extractelement {pair} %t, i32 1"]
    return Case("\n".join(lines), case.operands, case.result, case.meaning)


@functools.cache
def cases(constrained):
    made = []

    def add(name, operands, result, meaning, rounds=True):
        arguments = [f"{name_of(kind)} %x{i}" for i, kind in enumerate(operands)]
        if constrained:
            arguments += ['metadata !"round.dynamic"'] * rounds + ['metadata !"fpexcept.strict"']
            text = f"call {name_of(result)} @llvm.experimental.constrained.{name}({', '.join(arguments)}) strictfp"
        elif name in ("fadd", "fsub", "fmul", "fdiv", "frem"):
            text = f"{name} {arguments[0]}, %x1"
        elif name in ("fptrunc", "fpext", "sitofp", "uitofp", "fptosi", "fptoui"):
            text = f"{name} {arguments[0]} to {name_of(result)}"
        else:
            text = f"call {name_of(result)} @llvm.{name}({', '.join(arguments)})"
        made.append(Case("%r = " + text, tuple(operands), result, meaning))

    for f in FORMATS:
        add("fadd", [f, f], f, lambda d, x, y: exact.add(x, y, d))
        add("fsub", [f, f], f, lambda d, x, y: exact.add(x, -y, d))
        add("fmul", [f, f], f, lambda d, x, y: exact.multiply(x, y))
        add("fdiv", [f, f], f, lambda d, x, y: exact.divide(x, y))
        add("frem", [f, f], f, lambda d, x, y: exact.remainder(x, y))
        add("fma", [f, f, f], f, lambda d, x, y, z: exact.add(exact.multiply(x, y), z, d))
        add("sqrt", [f], f, lambda d, x: exact.square_root(x))
        add("ldexp", [f, 32], f, lambda d, x, n: exact.multiply(x, Fraction(2) ** max(-3000, min(signed(n, 32), 3000))))
        add("rint", [f], f, lambda d, x: exact.integral(x, d))
        add("nearbyint", [f], f, lambda d, x: exact.integral(x, d))
        add("lrint", [f], 32, lambda d, x: truncated(exact.integral(x, d), 32, True))
        add("llround", [f], 64, lambda d, x: truncated(exact.round_away(x), 64, True), rounds=False)
        add("round", [f], f, lambda d, x: exact.round_away(x), rounds=False)
        for name, fixed in (("trunc", TOWARD_ZERO), ("roundeven", NEAREST), ("ceil", UPWARD), ("floor", DOWNWARD)):
            add(name, [f], f, lambda d, x, fixed=fixed: exact.integral(x, fixed), rounds=False)
        for name, pick in (("minimum", min), ("maximum", max)):
            add(name, [f, f], f, lambda d, x, y, pick=pick: extreme(pick, x, y), rounds=False)
        for narrow in (narrow for narrow in FORMATS if narrow.width < f.width):
            add("fpext", [narrow], f, lambda d, x: x, rounds=False)
            add("fptrunc", [f], narrow, lambda d, x: x)
            for fixed, name in enumerate(["towardzero", "tonearest", "upward", "downward"]):
                text = f'%r = call {narrow.name} @llvm.fptrunc.round({f.name} %x0, metadata !"round.{name}")'
                made.append(Case(text + " strictfp" * constrained, (f,), narrow, lambda d, x: x, fixed))
        for width, (letter, is_signed) in itertools.product(WIDTHS, [("s", True), ("u", False)]):
            add(f"{letter}itofp", [width], f, lambda d, n, w=width, s=is_signed: Fraction(signed(n, w) if s else n))
            add(f"fpto{letter}i", [f], width, lambda d, x, w=width, s=is_signed: truncated(x, w, s), rounds=False)
            if not constrained:
                add(f"fpto{letter}i.sat", [f], width, lambda d, x, w=width, s=is_signed: truncated(x, w, s, True))
        if constrained:
            continue
        for name, pick in (("minnum", min), ("maxnum", max), ("minimumnum", min), ("maximumnum", max)):
            add(name, [f, f], f, lambda d, x, y, pick=pick: y if x != x else x if y != y else extreme(pick, x, y))
        made += [in_vectors(case) for case in made if f is case.result and all(kind is f for kind in case.operands)
                 and re.search(r"\b(fadd|fsub|fmul|fma|minnum|maximumnum)\b", case.text)]
        made += [
            Case(f"%t = call {f.name} @llvm.maxnum({f.name} %x0, {f.name} 0.0)\n"
                 f"%r = call {f.name} @llvm.minnum({f.name} %t, {f.name} 1.0)", (f,), f,
                 lambda d, x: min(x, Fraction(1)) if x > 0 else 0.0),
            Case(f"%t = call {{{f.name}, i32}} @llvm.frexp({f.name} %x0)\n%r = extractvalue {{{f.name}, i32}} %t, 0",
                 (f,), f, lambda d, x: x if isinstance(x, float) else Fraction(math.frexp(x)[0])),
        ]
        canonical = f"\n%r = call {f.name} @llvm.canonicalize({f.name} %t)"
        made += [
            Case(f"%r = fdiv {f.name} -1.0, %x0", (f,), f, lambda d, x: exact.divide(Fraction(-1), x)),
            Case(f"%r = fcmp olt {f.name} %x0, %x1", (f, f), 1, lambda d, x, y: int(x < y)),
            Case(f"%t = fneg {f.name} %x0" + canonical, (f,), f, lambda d, x: -x),
            Case(f"%r = fmul {f.name} %x0, 1.0", (f,), f, lambda d, x: x),
            Case(f"%r = fsub {f.name} -0.0, %x0", (f,), f, lambda d, x: -x),
        ]
    made += [] if constrained else [
        Case("%t = fpext half %x0 to float\n%r = fmul float %t, %x1", (HALF, FLOAT), FLOAT,
             lambda d, x, y: exact.multiply(x, y)),
    ]
    return made


def sample(kind, source):
    if isinstance(kind, Format):
        return kind.sample(source)
    # A tie of some format, or nearly one; or any number.
    tie = (source.getrandbits(source.choice([8, 11, 24, 53])) << 1 | 1) << source.randrange(kind)
    size = source.choice([tie + source.randint(-1, 1), source.getrandbits(source.randint(1, kind))])
    return source.choice([size, -size]) % (1 << kind)


def operands_of(case, source):
    kinds, first = case.operands, case.operands[0]
    specials = [kind.specials() if isinstance(kind, Format) else [0, 1, (1 << kind) - 1, 1 << kind - 1]
                for kind in kinds]
    rows = list(itertools.product(*specials))
    rows = source.sample(rows, min(len(rows), ROWS // 3))
    while len(rows) < ROWS:
        row = [sample(kind, source) for kind in kinds]
        if source.random() < 0.5 and isinstance(first, Format):
            if "fptrunc" in case.text:  # Beside a number or a tie of the narrow type.
                bits = case.result.sample(source) & ~1
                low, high = case.result.decode(bits), case.result.decode(bits + source.getrandbits(1))
                row[0] = max(first.encode((Fraction(low) + Fraction(high)) / 2) + source.randint(-1, 1), 0)
            elif "sqrt" in case.text or "fdiv" in case.text:  # Beside an exact result.
                factors = first.decode(row[0]), first.decode(row[-1])
                row[0] = first.encode(exact.multiply(*factors), source.randrange(4))
            elif "fma" in case.text:  # A short product, which may be a tie, and a much smaller addend.
                row[:2] = (first.encode(source.getrandbits(first.precision // 2 + 1)) for _ in range(2))
        rows.append(tuple(row))
    return rows


@functools.cache
def all_operands(constrained):
    source = random.Random(ROWS)
    return [operands_of(case, source) for case in cases(constrained)]


@functools.cache
def answer(case, row, direction):
    """The bits of the result, or None for poison."""
    numbers = [kind.decode(bits) if isinstance(kind, Format) else bits for kind, bits in zip(case.operands, row)]
    number = case.meaning(direction, *numbers)
    if isinstance(case.result, Format):
        return case.result.encode(number, direction if case.direction is None else case.direction)
    return None if number is None else number % (1 << case.result)


def is_right(case, row, got, direction, modes):
    row = tuple(kind.flushed(bits) if isinstance(kind, Format) and modes[kind is FLOAT].endswith("sign") else bits
                for kind, bits in zip(case.operands, row))
    want, kind = answer(case, row, direction), case.result
    if not isinstance(kind, Format):
        return want in (None, got)
    if kind.is_nan(want):
        return kind.is_nan(got)
    if not modes[kind is FLOAT].startswith("preserve"):
        return got == want
    return got == kind.flushed(want) or (got == want and "canonicalize" not in case.text)


def module(chosen, modes, constrained, in_callee, uniform):
    """Each row has four cells of 16 bytes for each case: three operands and the result."""
    lines = []
    for i, case in enumerate(chosen):
        lines += [f"%p{i}.{j} = getelementptr i128, ptr addrspace(1) %row, i32 {4 * i + j}" for j in range(4)]
        lines += [f"%x{j}.{i} = load {name_of(kind)}, ptr addrspace(1) %p{i}.{j}"
                  for j, kind in enumerate(case.operands)]
        lines.append(re.sub(r"%\w+", rf"\g<0>.{i}", case.text))
        lines.append(f"store {name_of(case.result)} %r.{i}, ptr addrspace(1) %p{i}.3")
    strict, body = "strictfp" * constrained, "\n".join(lines)
    callee = (f'define internal void @f(ptr addrspace(1) %row) {strict} "denormal-fp-math"="dynamic,dynamic" {{\n'
              f"{body}\nret void\n}}") if in_callee else ""
    return f"""{callee}
define amdgpu_kernel void @k(ptr addrspace(1) %table, i32 %direction) {strict}
    "denormal-fp-math"="{modes[0]}" "denormal-fp-math-f32"="{modes[1]}" {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x() {strict}
  %group = call i32 @llvm.amdgcn.workgroup.id.x() {strict}
  %first = mul i32 %group, 64
  %id = add i32 {"%group, 0" if uniform else "%first, %lane"}
  %row = getelementptr [{4 * len(chosen)} x i128], ptr addrspace(1) %table, i32 %id
  {"call void @llvm.set.rounding(i32 %direction) strictfp" if constrained else ""}
  {f"call void @f(ptr addrspace(1) %row) {strict}" if in_callee else body}
  ret void
}}"""


def check(comber, target, modes=(KEEP, KEEP), constrained=False, in_callee=False, uniform=False):
    """`modes` are the general denormal mode and that of floats."""
    chosen, operands = cases(constrained), all_operands(constrained)
    cells = b"".join(bits.to_bytes(16, "little") for row in zip(*operands) for values in row
                     for bits in (*values, 0, 0, 0)[:4])
    np.save(comber.folder / "in.npy", np.frombuffer(cells, np.uint8))
    faults = {}
    for chip, level in TARGETS if "COMBER_FLOAT_ROWS" in os.environ else [target]:
        code = comber.compile(module(chosen, modes, constrained, in_callee, uniform), level, chip=chip)
        for direction in range(4) if constrained else [NEAREST]:
            (comber.folder / "launch.json").write_text(json.dumps({
                "kernel": "k", "groups": [ROWS if uniform else ROWS // 64, 1, 1],
                "group_size": [1 if uniform else 64, 1, 1],
                "args": [{"buffer": "in.npy", "expect": "out.npy"}, {"i32": direction}]}))
            comber("run", "--record", "--code", code, comber.folder / "launch.json")
            results = np.load(comber.folder / "out.npy").view("V16").reshape(ROWS, -1, 4)[:, :, 3].T.tolist()
            for case, rows, cells in zip(chosen, operands, results):
                for row, cell in zip(rows, cells):
                    got = int.from_bytes(cell, "little")
                    if not is_right(case, row, got, direction, modes):
                        faults[case] = f"{chip} {level}, direction {direction}: {list(map(hex, row))} gave {got:#x}"
    assert not faults, "\n".join(f"{case.text}: {fault}" for case, fault in faults.items())


MODES = [(KEEP, KEEP), (KEEP, FLUSH), (FLUSH, FLUSH), (FLUSH, KEEP), (KEEP_RESULTS, KEEP_RESULTS),
         (KEEP_INPUTS, KEEP_INPUTS)]


def rotating(first, values):
    """Gives each value another chip and level."""
    return [pytest.param(value, TARGETS[(first + 11 * i) % len(TARGETS)], id=" ".join(value))
            for i, value in enumerate(values)]


@pytest.mark.parametrize("modes, target", rotating(26, MODES + MODES[:2]))
def test_results_in_every_denormal_mode(comber, modes, target):
    check(comber, target, modes)


@pytest.mark.parametrize("modes, target", rotating(5, MODES))
def test_a_callee_inherits_its_denormal_mode(comber, modes, target):
    check(comber, target, modes, in_callee=True)


@pytest.mark.parametrize("modes, target", rotating(19, MODES[:3] + MODES[4:5]))
def test_results_in_every_rounding_mode(comber, modes, target):
    check(comber, target, modes, constrained=True, in_callee=modes[1] == KEEP_RESULTS)


@pytest.mark.parametrize("modes, constrained", [(MODES[1], False), (MODES[0], True)])
def test_results_on_the_scalar_unit(comber, modes, constrained):
    check(comber, ("gfx1201", "-O2"), modes, constrained, uniform=True)


def test_positive_zero_mode_is_refused(comber):
    assert "positive-zero" in comber.refusal('define void @f() "denormal-fp-math"="positive-zero" {\nret void\n}')


def on_floats(body, kind="float"):
    bits = {"float": 32, "<2 x half>": 32, "double": 64}[kind]
    return f"%a = bitcast i{bits} %x to {kind}\n{body}\n%r = bitcast {kind} %b to i{bits}"


@pytest.mark.parametrize("kind, dtype", [("float", np.float32), ("<2 x half>", np.float16), ("double", np.float64)])
@pytest.mark.parametrize("flags, text", [
    (["-fp-contract=fast"], "%m = fmul contract {0} %a, %a\n%f = call {0} @llvm.arithmetic.fence({0} %m)\n"
                            "%b = fsub contract {0} %f, %a"),
    (["-fp-contract=off"], "%n = fneg {0} %a\n%b = call {0} @llvm.fmuladd({0} %a, {0} %a, {0} %n)"),
], ids=["fence", "off"])
def test_a_product_is_rounded_where_fusing_is_forbidden(comber, kind, dtype, flags, text):
    x = np.random.default_rng(0).uniform(1, 1.1, LANES * (2 if dtype is np.float16 else 1)).astype(dtype)
    bits = np.uint64 if dtype is np.float64 else np.uint32
    expect(comber, on_floats(text.format(kind), kind), x.view(bits), (x * x - x).view(bits), flags=flags)


@pytest.mark.parametrize("mode, count", [(KEEP, 0), (FLUSH, 0), (KEEP_RESULTS, 1), ("dynamic,dynamic", 1)])
def test_a_sum_is_canonicalised_only_if_it_may_need_it(comber, mode, count):
    text = comber.assembly(f"""define float @f(float %x, float %y) "denormal-fp-math"="{mode}" {{
        %sum = fadd float %x, %y
        %r = call float @llvm.canonicalize(float %sum)
        ret float %r
    }}""")
    assert text.count("v_max_f32") == count


def test_pairs_of_halves_keep_denormal_results(comber):
    x = np.random.default_rng(0).uniform(2**-9, 2**-8, (LANES, 2)).astype(np.float16)
    body = """%low = extractelement <2 x half> %a, i32 0
        %high = extractelement <2 x half> %a, i32 1
        %p = fmul half %low, %high
        %q = fmul half %low, %low
        %first = insertelement <2 x half> poison, half %p, i32 0
        %b = insertelement <2 x half> %first, half %q, i32 1"""
    products = np.ascontiguousarray(x[:, :1] * x[:, ::-1])
    expect(comber, on_floats(body, "<2 x half>"), x.view(np.uint32)[:, 0], products.view(np.uint32)[:, 0],
           attributes=f'"denormal-fp-math"="{KEEP_RESULTS}"')


def test_no_other_arithmetic_sinks_in_where_the_rounding_is_set(comber):
    x = np.random.default_rng(0).uniform(1, 2, LANES)
    body = """%part = fmul double %a, 0x3FD5555555555555
        %wanted = fcmp ogt double %a, 0.5
        br i1 %wanted, label %narrow, label %join
        narrow:
        %up = call float @llvm.fptrunc.round(double %part, metadata !"round.upward")
        %back = fpext float %up to double
        %rest = fsub double %back, %part
        br label %join
        join:
        %b = phi double [%rest, %narrow], [%a, %body]"""
    rests = [float(FLOAT.decode(FLOAT.encode(third, UPWARD))) - third for third in x * (1 / 3)]
    expect(comber, on_floats(body, "double"), x.view(np.uint64), np.array(rests).view(np.uint64))


@pytest.mark.parametrize("kind, ulps", [(HALF, 1), (BFLOAT, 1), (FLOAT, 2)], ids=["half", "bfloat", "float"])
def test_powers(comber, kind, ulps):
    source = random.Random(0)
    specials = [0.0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 2.5, 2.0**-20, math.inf, -math.inf, math.nan, 2.0**15]
    pairs = list(itertools.product(specials, repeat=2))
    while len(pairs) < 1024:
        base = source.choice([source.uniform(0.5, 2), 2 ** source.uniform(-20, 15)])
        exponent = source.uniform(kind.least_exponent, -kind.least_exponent) / math.log2(base)
        pairs.append(source.choice([(base, exponent), (-base, round(exponent))]))
    bits = [[kind.encode(number) for number in pair] for pair in pairs]
    with np.errstate(all="ignore"):
        wants = [kind.encode(np.power(*(float(kind.decode(b)) for b in pair)).item()) for pair in bits]
    np.save(comber.folder / "in.npy", np.array(bits, f"u{kind.width // 8}"))
    code = comber.compile(f"""define amdgpu_kernel void @k(ptr addrspace(1) %table) {{
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %p = getelementptr [2 x {kind.name}], ptr addrspace(1) %table, i32 %id
        %q = getelementptr {kind.name}, ptr addrspace(1) %p, i32 1
        %x = load {kind.name}, ptr addrspace(1) %p
        %y = load {kind.name}, ptr addrspace(1) %q
        %r = call {kind.name} @llvm.pow({kind.name} %x, {kind.name} %y)
        store {kind.name} %r, ptr addrspace(1) %p
        ret void
    }}""")
    (comber.folder / "launch.json").write_text(json.dumps({
        "kernel": "k", "groups": [1, 1, 1], "group_size": [1024, 1, 1],
        "args": [{"buffer": "in.npy", "expect": "out.npy"}]}))
    comber("run", "--record", "--code", code, comber.folder / "launch.json")
    for pair, want, got in zip(pairs, wants, np.load(comber.folder / "out.npy").ravel()[::2].tolist()):
        assert kind.is_nan(got) if kind.is_nan(want) else abs(got - want) <= ulps, pair


@pytest.mark.parametrize("kind", [HALF, BFLOAT, FLOAT, DOUBLE], ids=name_of)
@pytest.mark.parametrize("width", [8, 16, 24])
def test_negative_numbers_become_narrow_unsigned_ones_as_with_llc(comber, kind, width):
    numbers = np.arange(LANES) * 3 - 130
    x = np.array([kind.encode(int(number)) for number in numbers], np.uint64)
    body = f"""%bits = {"bitcast" if kind is DOUBLE else "trunc"} i64 %x to i{kind.width}
        %a = bitcast i{kind.width} %bits to {kind.name}
        %b = fptoui {kind.name} %a to i{width}
        %sum = add i{width} %b, 127
        %r = zext i{width} %sum to i64"""
    results = (np.maximum(numbers, 0) if width == 16 else numbers) + 127
    expect(comber, body, x, (results % (1 << width)).astype(np.uint64), llc=True)


@pytest.mark.parametrize("chip", ["gfx942", "gfx1201"])
@pytest.mark.parametrize("width", [8, 16])
@pytest.mark.parametrize("name", ["shl", "lshr", "ashr"])
def test_narrow_shifts_by_too_much_are_as_with_llc(comber, chip, width, name):
    values, amounts = np.random.default_rng(0).integers(0, 1 << width, LANES), np.arange(LANES)
    body = f"""%a = trunc i32 %x to i{width}
        %top = lshr i32 %x, 16
        %amount = trunc i32 %top to i{width}
        %b = {name} i{width} %a, %amount
        %r = zext i{width} %b to i32"""
    extended = signed(values, width) if name == "ashr" else values
    results = (extended << amounts % 16 if name == "shl" else extended >> amounts % 16) % (1 << width)
    expect(comber, body, (amounts << 16 | values).astype(np.uint32), results, chip=chip, llc=True)

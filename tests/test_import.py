"""The importer's lowering, run on the emulator against results that Python works out."""

import functools
import json
import math
import operator
import random
import re
import struct

import lane_kernel
import numpy as np
import pytest
from conftest import run

LANES = 64
SLOT = 32  # Bytes for each operand and result.


def signed(value, width):
    return value - (value >> (width - 1) << width)


def clamp(value, low, high):
    return max(low, min(high, value))


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def samples(width, seed):
    """Edge values first, then numbers of every length."""
    rng = random.Random(seed * 1000 + width)
    edges = [0, 1, -1, 2, 1 << (width - 1), (1 << (width - 1)) - 1, 1 << (width // 2), -2]
    values = [edges[i // len(edges) ** (seed % 2) % len(edges)] for i in range(32)]
    values += [rng.getrandbits(rng.randint(1, width)) * rng.choice([1, -1]) for _ in range(LANES - len(values))]
    return [value % (1 << width) for value in values]


def check(comber, cases, operands, preamble="", flags=()):
    """Each case is (operand type, lines that make %r from %a, %b and %c, result type, its bits, Python function).

    Every case becomes a kernel. `operands` holds three lists of one number per lane. The function gives None for
    operands whose result is poison; such a lane takes the last good operands."""
    module = preamble
    for index, (source, lines, result, bits, function) in enumerate(cases):
        module += f"""
define amdgpu_kernel void @case{index}(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %pa = getelementptr [3 x [{SLOT} x i8]], ptr addrspace(1) %in, i32 %lane, i32 0
  %pb = getelementptr [3 x [{SLOT} x i8]], ptr addrspace(1) %in, i32 %lane, i32 1
  %pc = getelementptr [3 x [{SLOT} x i8]], ptr addrspace(1) %in, i32 %lane, i32 2
  %pr = getelementptr [{SLOT} x i8], ptr addrspace(1) %out, i32 %lane
  %a = load {source}, ptr addrspace(1) %pa
  %b = load {source}, ptr addrspace(1) %pb
  %c = load {source}, ptr addrspace(1) %pc
  {lines}
  store {result} %r, ptr addrspace(1) %pr
  ret void
}}
"""
        rows = [row for row in zip(*operands) if function(*row) is not None]
        rows = (rows * LANES)[:LANES]
        assert rows, lines
        for name, numbers in (("in", [x for row in rows for x in row]),
                              ("want", [int(function(*row)) % (1 << bits) for row in rows]), ("out", [0] * LANES)):
            data = b"".join(number.to_bytes(SLOT, "little") for number in numbers)
            np.save(comber.folder / f"{name}{index}.npy", np.frombuffer(data, np.uint8))
        launch = {"module": "module.ll", "kernel": f"case{index}", "groups": [1, 1, 1], "group_size": [LANES, 1, 1],
                  "args": [{"buffer": f"in{index}.npy"}, {"buffer": f"out{index}.npy", "expect": f"want{index}.npy"}]}
        (comber.folder / f"case{index}.json").write_text(json.dumps(launch))
    code = comber.compile(module, *flags)
    done = comber("run", "-q", "--code", code, comber.folder, status=None)
    failed = [case[1] for i, case in enumerate(cases) if f"case{i}.json" in done.stdout + done.stderr]
    assert done.returncode == 0, "\n".join(failed) + done.stderr[:2000]
    assert_readers_agree(comber, comber.folder / "module.ll")


def assert_readers_agree(comber, path):
    """Our readers take what LLVM writes, as text and as bitcode, and make of it what LLVM's reader does."""
    bitcode, text = comber.folder / "written.bc", comber.folder / "written.ll"
    run("llvm-as-22", path, "-o", bitcode)
    run("llvm-dis-22", bitcode, "-o", text)
    want = comber.compile(text, "--reader=llvm", "--stop-after=import", name="out.ir").read_text()
    for written in (text, bitcode):
        assert comber.compile(written, "--reader=own", "--stop-after=import", name="out.ir").read_text() == want
    # Our own IR survives being printed and parsed.
    assert comber.compile(comber.folder / "out.ir", "--stop-after=import", name="again.ir").read_text() == want


def integer_operations(w):
    """Instructions and intrinsics, with their meaning on `w` bits."""
    def s(x):
        return signed(x, w)

    low, high, top = -(1 << (w - 1)), (1 << (w - 1)) - 1, (1 << w) - 1
    instructions = {
        "add": lambda a, b, c: a + b, "sub": lambda a, b, c: a - b, "mul": lambda a, b, c: a * b,
        "xor": lambda a, b, c: a ^ b, "and": lambda a, b, c: a & b,
        "udiv": lambda a, b, c: a // b if b else None, "urem": lambda a, b, c: a % b if b else None,
        "sdiv": lambda a, b, c: quotient(s(a), s(b)) if b and (s(a), s(b)) != (low, -1) else None,
        "srem": lambda a, b, c: s(a) - s(b) * quotient(s(a), s(b)) if b and (s(a), s(b)) != (low, -1) else None,
    }
    intrinsics = {
        "smin(a, b)": lambda a, b, c: min(s(a), s(b)), "umax(a, b)": lambda a, b, c: max(a, b),
        "uadd.sat(a, b)": lambda a, b, c: min(a + b, top), "usub.sat(a, b)": lambda a, b, c: max(a - b, 0),
        "sadd.sat(a, b)": lambda a, b, c: clamp(s(a) + s(b), low, high),
        "ssub.sat(a, b)": lambda a, b, c: clamp(s(a) - s(b), low, high),
        "abs(a, false)": lambda a, b, c: abs(s(a)), "ctpop(a)": lambda a, b, c: bin(a).count("1"),
        "ctlz(a, false)": lambda a, b, c: w - a.bit_length(),
        "cttz(a, false)": lambda a, b, c: (a & -a).bit_length() - 1 if a else w,
        "bitreverse(a)": lambda a, b, c: int(f"{a:0{w}b}"[::-1], 2),
        "fshl(a, b, c)": lambda a, b, c: (a << w | b) << c % w >> w,
        "fshr(a, b, c)": lambda a, b, c: (a << w | b) >> c % w,
    }
    if w % 16 == 0:
        intrinsics["bswap(a)"] = lambda a, b, c: int.from_bytes(a.to_bytes(w // 8, "little"), "big")
    return instructions, intrinsics


def call(name, of, suffix):
    stem, arguments = name[:-1].split("(")
    typed = ", ".join("i1 false" if word == "false" else f"{of} %{word}" for word in arguments.split(", "))
    return f"%r = call {of} @llvm.{stem}.{suffix}({typed})"


@pytest.mark.parametrize("w", [1, 5, 8, 16, 24, 32, 48, 64, 65, 96, 128, 200])
def test_integers_of_any_width(comber, w):
    t = f"i{w}"
    instructions, intrinsics = integer_operations(w)
    cases = [(t, f"%r = {op} {t} %a, %b", t, w, f) for op, f in instructions.items()]
    cases += [(t, call(name, t, t), t, w, f) for name, f in intrinsics.items()]
    shifts = {"shl": lambda a, n: a << n, "lshr": lambda a, n: a >> n, "ashr": lambda a, n: signed(a, w) >> n}
    for op, f in shifts.items():
        cases.append((t, f"%n = urem {t} %b, {w}\n  %r = {op} {t} %a, %n", t, w, lambda a, b, c, f=f: f(a, b % w)))
        cases.append((t, f"%r = {op} {t} %a, {w * 2 // 3}", t, w, lambda a, b, c, f=f: f(a, w * 2 // 3)))
    cases.append((t, f"%r = call {t} @llvm.fshl.{t}({t} %a, {t} %b, {t} {w * 2 // 3})", t, w,
                  lambda a, b, c: (a << w | b) << w * 2 // 3 >> w))
    for predicate, f in {"eq": lambda a, b, c: a == b, "ule": lambda a, b, c: a <= b,
                         "sgt": lambda a, b, c: signed(a, w) > signed(b, w)}.items():
        cases.append((t, f"%r = icmp {predicate} {t} %a, %b", "i1", 1, f))
    for op, f in {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__}.items():
        for sign, read in (("u", lambda x: x % (1 << w)), ("s", lambda x: signed(x % (1 << w), w))):
            lines = (f"%p = call {{{t}, i1}} @llvm.{sign}{op}.with.overflow.{t}({t} %a, {t} %b)\n"
                     f"  %r = extractvalue {{{t}, i1}} %p, 1")
            cases.append((t, lines, "i1", 1,
                          lambda a, b, c, f=f, read=read: read(f(read(a), read(b))) != f(read(a), read(b))))
    cases.append((t, f"%r = sext {t} %a to i256", "i256", 256, lambda a, b, c: signed(a, w)))
    cases.append((t, f"%r = sitofp {t} %a to double", "double", 64, lambda a, b, c: double_bits(signed(a, w))))
    cases.append((t, f"%f = uitofp {t} %a to double\n  %r = call {t} @llvm.fptosi.sat.{t}.f64(double %f)", t, w,
                  lambda a, b, c: min(int(float(a)), (1 << (w - 1)) - 1)))
    check(comber, cases, [samples(w, seed) for seed in range(3)])


@pytest.mark.parametrize("w, scale", [(8, 0), (16, 15), (32, 11), (64, 40)])
def test_fixed_point_and_carryless_arithmetic(comber, w, scale):
    t = f"i{w}"
    cases = [(t, call("clmul(a, b)", t, t), t, w,
              lambda a, b, c: functools.reduce(operator.xor, (a << i for i in range(w) if b >> i & 1), 0))]
    for sign, read, low in (("u", int, 0), ("s", lambda x: signed(x, w), -(1 << w - 1))):
        for op, exact in {"mul": lambda a, b: a * b >> scale, "div": lambda a, b: (a << scale) // b}.items():
            def result(a, b, saturates, exact=exact, read=read, low=low):
                value = exact(read(a), read(b or 1))
                limited = clamp(value, low, low + (1 << w) - 1)
                return limited if b and (saturates or limited == value) else None
            cases += [(t, f"%r = call {t} @llvm.{sign}{op}.fix{sat}.{t}({t} %a, {t} %b, i32 {scale})", t, w,
                       lambda a, b, c, sat=sat, result=result: result(a, b, sat)) for sat in ("", ".sat")]
    check(comber, cases, [samples(w, seed) for seed in range(3)])


def double_bits(number):
    return int.from_bytes(struct.pack("<d", float(number)), "little")


def lanes_of(number, count, width):
    return [number >> i * width & (1 << width) - 1 for i in range(count)]


def joined(elements, width):
    return sum(int(element) % (1 << width) << i * width for i, element in enumerate(elements))


@pytest.mark.parametrize("n, w", [(9, 1), (3, 8), (7, 8), (3, 16), (8, 16), (5, 12), (5, 32), (3, 64), (2, 96)])
def test_vectors(comber, n, w):
    v, e, bits = f"<{n} x i{w}>", f"i{w}", n * w
    instructions, intrinsics = integer_operations(w)

    def each(f):
        return lambda *row: joined([f(*x) for x in zip(*(lanes_of(number, n, w) for number in row))], w)

    def replaced(a, b, c):
        elements = lanes_of(a, n, w)
        elements[c % 256 % n] = b
        return joined(elements, w)

    order = random.Random(n).choices(range(2 * n), k=n)
    mask = ", ".join(f"i32 {i}" for i in order)
    index = f"%byte = load i8, ptr addrspace(1) %pc\n  %i = urem i8 %byte, {n}\n  "
    cases = [(v, f"%r = {op} {v} %a, %b", v, bits, each(instructions[op])) for op in ("add", "mul", "xor")]
    cases += [(v, call(name, v, f"v{n}{e}"), v, bits, each(intrinsics[name]))
              for name in ("smin(a, b)", "ctpop(a)", "abs(a, false)", "uadd.sat(a, b)", "usub.sat(a, b)")]
    cases += [
        (v, f"%t = icmp ult {v} %a, %b\n  %r = select <{n} x i1> %t, {v} %c, {v} %b", v, bits,
         each(lambda a, b, c: c if a < b else b)),
        (v, f"%r = shufflevector {v} %a, {v} %b, <{n} x i32> <{mask}>", v, bits,
         lambda a, b, c: joined([(lanes_of(a, n, w) + lanes_of(b, n, w))[i] for i in order], w)),
        (v, f"{index}%r = extractelement {v} %a, i8 %i", e, w, lambda a, b, c: lanes_of(a, n, w)[c % 256 % n]),
        (v, f"{index}%x = extractelement {v} %b, i32 0\n  %r = insertelement {v} %a, {e} %x, i8 %i", v, bits, replaced),
        (v, f"%s = add {v} %a, %b\n  %x = bitcast {v} %s to i{bits}\n  %r = lshr i{bits} %x, 3", f"i{bits}", bits,
         lambda *row: each(instructions["add"])(*row) >> 3),
        (v, f"%r = call {e} @llvm.vector.reduce.add.v{n}{e}({v} %a)", e, w, lambda a, b, c: sum(lanes_of(a, n, w))),
        (v, f"%t = trunc i32 %lane to i1\n  br i1 %t, label %odd, label %join\nodd:\n  %s = xor {v} %a, %b\n"
            f"  %u = xor {v} %s, %b\n  br label %join\njoin:\n  %r = phi {v} [%u, %odd], [%a, %entry]", v, bits,
         lambda a, b, c: a),
    ]
    rng = random.Random(bits)
    check(comber, cases, [[rng.getrandbits(bits) for _ in range(LANES)] for _ in range(3)])


@pytest.mark.parametrize("w", [8, 32])
def test_intrinsics_that_rearrange_vectors(comber, w):
    v, half, m = f"<6 x i{w}>", f"<3 x i{w}>", "<6 x i1>"
    masked = f"%m = trunc {v} %c to {m}\n  %n = load i8, ptr addrspace(1) %pc\n  %k = urem i8 %n, 6\n  "
    masked += "%i = zext i8 %k to i32\n  %flat = addrspacecast ptr addrspace(1) %pa to ptr\n  "

    def kept(a, c):
        return [x for x, flag in zip(a, c) if flag & 1]

    def expanded(a, b, c):
        rest = iter(a)
        return [next(rest) if flag & 1 else x for x, flag in zip(b, c)]

    def compressed(a, b, c):
        return kept(a, c) + b[len(kept(a, c)):]

    bodies = {
        f"%r = call {v} @llvm.vector.splice.left({v} %a, {v} %b, i32 1)": lambda a, b, c: a[1:] + b[:1],
        f"%r = call {v} @llvm.vector.splice.right({v} %a, {v} %b, i32 2)": lambda a, b, c: a[4:] + b[:4],
        f"%r = call {v} @llvm.experimental.vector.compress({v} %a, {m} %m, {v} %b)": compressed,
        f"%r = call {v} @llvm.masked.expandload(ptr %flat, {m} %m, {v} %b)": expanded,
        f"call void @llvm.masked.compressstore({v} %b, ptr %flat, {m} %m)\n  %r = load {v}, ptr %flat, align 4":
            lambda a, b, c: compressed(b, a, c),
        f"call void @llvm.experimental.memset.pattern(ptr %flat, i{w} 7, i32 %i, i1 false)\n"
        f"  %r = load {v}, ptr %flat, align 4": lambda a, b, c: [7] * (c[0] % 256 % 6) + a[c[0] % 256 % 6:],
        f"%p = call {{{half}, {half}}} @llvm.vector.deinterleave2({v} %a)\n"
        f"  %x = extractvalue {{{half}, {half}}} %p, 1\n"
        f"  %y = call {half} @llvm.vector.partial.reduce.add({half} zeroinitializer, {v} %b)\n"
        f"  %r = call {v} @llvm.vector.interleave2({half} %x, {half} %y)":
            lambda a, b, c: [a[1], b[0] + b[3], a[3], b[1] + b[4], a[5], b[2] + b[5]],
        f"%z = call i32 @llvm.experimental.cttz.elts({m} %m, i1 false)\n"
        f"  %t = call {m} @llvm.get.active.lane.mask(i32 %z, i32 %i)\n  %r = zext {m} %t to {v}":
            lambda a, b, c: [[x & 1 for x in c + [1]].index(1) + i < c[0] % 256 % 6 for i in range(6)],
    }
    cases = [(v, masked + lines, v, 6 * w, lambda *row, f=f: joined(f(*(lanes_of(x, 6, w) for x in row)), w))
             for lines, f in bodies.items()]
    rng = random.Random(w)
    check(comber, cases, [[rng.getrandbits(6 * w) for _ in range(LANES)] for _ in range(3)])


def test_the_float_environment_and_directed_rounding(comber):
    def rounded(bits, wide, narrow, mode):
        exact = np.array(bits % (1 << 8 * np.dtype(wide).itemsize), wide.replace("f", "u")).view(wide)[()]
        with np.errstate(over="ignore"):
            near = exact.astype(narrow)
        goal = {"upward": math.inf, "downward": -math.inf, "towardzero": math.copysign(math.inf, -exact)}[mode]
        if float(near) != float(exact) and (float(near) < float(exact)) == (goal > 0):
            near = np.nextafter(near, np.dtype(narrow).type(goal))
        return None if math.isnan(exact) else near.view(narrow.replace("f", "u"))

    formats = {"half": "f2", "float": "f4", "double": "f8"}
    cases = [(wide, f'%r = call {narrow} @llvm.fptrunc.round({wide} %{x}, metadata !"round.{mode}")', narrow, 32,
              lambda *row, x=x, how=(formats[wide], formats[narrow], mode): rounded(row["ab".index(x)], *how))
             for wide, narrow, x in (("float", "half", "a"), ("double", "float", "b"), ("double", "half", "b"))
             for mode in ("upward", "downward", "towardzero")]
    # The low bits of MODE choose the rounding of floats; 1 is upwards.
    cases.append(("i32", """%old = call i64 @llvm.get.fpenv.i64()
  %new = or i64 %old, 1
  call void @llvm.set.fpenv.i64(i64 %new)
  %mode = call i32 @llvm.get.fpmode.i32()
  call void @llvm.set.fpenv.i64(i64 %old)
  %after = call i32 @llvm.get.fpmode.i32()
  %r = xor i32 %mode, %after""", "i32", 32, lambda a, b, c: 1))
    rng = random.Random(5)
    numbers = [0.0, -0.0, 1.5, math.inf, 1e30, -1e30, 1e-30, -1e-30]
    numbers += [rng.uniform(-1, 1) * 2.0 ** rng.randint(-28, 18) for _ in range(LANES - len(numbers))]
    check(comber, cases, [np.float32(numbers).view("u4").tolist(), list(map(double_bits, numbers)), [0] * LANES])


def to_bfloat(number):
    """Rounds a double once, to nearest even."""
    fraction, exponent = math.frexp(number)
    return int.from_bytes(struct.pack("<f", math.ldexp(round(fraction * 256), exponent - 8)), "little") >> 16


def test_floats(comber):
    rng = random.Random(1)
    numbers = [[rng.uniform(-9, 9) for _ in range(LANES)] for _ in range(3)]
    numbers[0][:2] = [1 + 2 ** -8 + 2 ** -40, 1 + 3 * 2 ** -8 - 2 ** -40]  # Rounding through float would be wrong.

    def on(f):
        return lambda *row: f(*(struct.unpack("<d", x.to_bytes(8, "little"))[0] for x in row))

    def bfloat(x):
        return struct.unpack("<f", (to_bfloat(x) << 16).to_bytes(4, "little"))[0]

    def half_bits(x):
        return int(np.float16(x).view(np.uint16))

    def spread(kind):
        return "".join(f"%{x}1 = fptrunc double %{x} to {kind}\n  %{x}2 = insertelement <3 x {kind}> poison, {kind} "
                       f"%{x}1, i32 0\n  %{x}3 = shufflevector <3 x {kind}> %{x}2, <3 x {kind}> poison, <3 x i32> "
                       "zeroinitializer\n  " for x in "ab")

    d = "double"
    cases = [
        (d, "%r = fptrunc double %a to bfloat", "bfloat", 16, on(lambda a, b, c: to_bfloat(a))),
        (d, spread("bfloat") + "%n = fneg <3 x bfloat> %b3\n  %r = fmul <3 x bfloat> %a3, %n", "<3 x bfloat>", 48,
         on(lambda a, b, c: joined([to_bfloat(bfloat(a) * -bfloat(b))] * 3, 16))),
        (d, spread("half") + "%r = fsub <3 x half> %a3, %b3", "<3 x half>", 48,
         on(lambda a, b, c: joined([half_bits(np.float16(a) - np.float16(b))] * 3, 16))),
        (d, spread("float") + "%r = fsub <3 x float> %a3, %b3", "<3 x float>", 96,
         on(lambda a, b, c: joined([(np.float32(a) - np.float32(b)).view(np.uint32)] * 3, 32))),
        (d, "%n = fptosi double %b to i32\n  %w = call double @llvm.trunc.f64(double %a)\n  %m = and i32 %n, 7\n"
            "  %r = call double @llvm.powi.f64.i32(double %w, i32 %m)", d, 64,
         on(lambda a, b, c: double_bits(math.copysign(int(a), a) ** (int(b) & 7)))),
        (d, "%p = call {double, double} @llvm.modf.f64(double %a)\n  %r = extractvalue {double, double} %p, 0", d, 64,
         on(lambda a, b, c: double_bits(math.modf(a)[0]))),
        (d, "%r = call i64 @llvm.llrint.i64.f64(double %a)", "i64", 64, on(lambda a, b, c: round(a))),
        (d, "%x = fmul double %a, 0x4630000000000000\n  %r = fptosi double %x to i128", "i128", 128,
         on(lambda a, b, c: int(a * 2 ** 100))),
    ]
    check(comber, cases, [[double_bits(x) for x in row] for row in numbers])


PREAMBLE = """
%pair = type { i8, [40 x i32], half }
@table = internal addrspace(4) constant { i8, <2 x i16>, ptr addrspace(4) } { i8 7, <2 x i16> <i16 1, i16 -2>,
  ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 6) }
@shared = internal addrspace(3) global [64 x i32] poison
@own = internal addrspace(3) global [64 x i32] poison

define internal %pair @rotate(%pair %p, i1 %flag) noinline {
  %last = extractvalue %pair %p, 1, 39
  %x = select i1 %flag, i32 %last, i32 0
  %q = insertvalue %pair %p, i32 %x, 1, 0
  ret %pair %q
}

define internal i32 @spoil(ptr addrspace(5) byval(i32) %p) noinline {
  %x = load i32, ptr addrspace(5) %p
  store volatile i32 0, ptr addrspace(5) %p
  ret i32 %x
}

define internal void @keep(i32 %x) noinline {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(3) @shared, i32 %lane
  store i32 %x, ptr addrspace(3) %at
  ret void
}

define internal void @drop(i32 %x) noinline {
  %y = xor i32 %x, -1
  call void @keep(i32 %y)
  ret void
}
"""


def test_calls_variables_and_switches(comber):
    cases = [
        ("i32", "%p = insertvalue %pair zeroinitializer, i32 %a, 1, 39\n  %t = trunc i32 %b to i1\n"
                "  %q = call %pair @rotate(%pair %p, i1 %t)\n  %r = extractvalue %pair %q, 1, 0", "i32", 32,
         lambda a, b, c: a * (b & 1)),
        ("i32", "%s = alloca i32, addrspace(5)\n  store i32 %a, ptr addrspace(5) %s\n"
                "  %x = call i32 @spoil(ptr addrspace(5) byval(i32) %s)\n  %y = load i32, ptr addrspace(5) %s\n"
                "  %r = add i32 %x, %y", "i32", 32, lambda a, b, c: 2 * a),
        ("i32", "%o = getelementptr i32, ptr addrspace(3) @own, i32 %lane\n  store i32 %c, ptr addrspace(3) %o\n"
                "  %t = trunc i32 %b to i1\n  %f = select i1 %t, ptr @keep, ptr @drop\n  call void %f(i32 %a)\n"
                "  %s = getelementptr i32, ptr addrspace(3) @shared, i32 %lane\n  %x = load i32, ptr addrspace(3) %s\n"
                "  %y = load i32, ptr addrspace(3) %o\n  %r = add i32 %x, %y", "i32", 32,
         lambda a, b, c: (a if b & 1 else ~a) + c),
        ("i32", "%s = alloca i32, addrspace(5)\n  store i32 %a, ptr addrspace(5) %s\n"
                "  %r = call float @spoil(ptr addrspace(5) byval(i32) %s)", "float", 32, lambda a, b, c: a),
        ("i32", "%r = call i32 @llvm.amdgcn.ballot.i32(i1 true)", "i32", 32, lambda a, b, c: -1),
        ("i32", "%p = load ptr addrspace(4), ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 8)\n"
                "  %r = load i16, ptr addrspace(4) %p", "i16", 16, lambda a, b, c: -2),
        ("i32", "%k = trunc i32 %a to i4\n  switch i4 %k, label %join [\n"
                + "".join(f"    i4 {k}, label %{to}\n" for k, to in
                          [(0, "one"), (1, "one"), (2, "two"), (4, "one"), (5, "join"), (7, "two"), (-1, "two")])
                + "  ]\none:\n  br label %join\ntwo:\n  br label %join\njoin:\n"
                "  %r = phi i32 [%b, %entry], [%b, %entry], [1, %one], [2, %two]", "i32", 32,
         lambda a, b, c: {0: 1, 1: 1, 4: 1, 2: 2, 7: 2, 15: 2}.get(a % 16, b)),
        ("i32", "%n = and i32 %b, 15\n  %m = add i32 %n, 1\n  %s = alloca i32, i32 %m, addrspace(5)\n"
                "  %t = alloca i32, i32 %m, addrspace(5)\n  %p = getelementptr i32, ptr addrspace(5) %s, i32 %n\n"
                "  store volatile i32 %a, ptr addrspace(5) %p\n  store volatile i32 %c, ptr addrspace(5) %t\n"
                "  %r = load volatile i32, ptr addrspace(5) %p", "i32", 32, lambda a, b, c: a),
    ]
    rng = random.Random(2)
    check(comber, cases, [[rng.getrandbits(32) for _ in range(LANES)] for _ in range(3)], PREAMBLE)


def test_memory_intrinsics_and_atomics(comber):
    def moved(a, b, c):
        data = bytearray(a.to_bytes(SLOT, "little"))
        to, origin, count = b & 7, b >> 8 & 7, c % 256 % 25
        data[to:to + count] = data[origin:origin + count]
        return int.from_bytes(data, "little")

    def low_bytes(number, count):
        return number % (1 << 8 * count)

    w, p = "i256", "ptr addrspace(1)"
    count = f"%byte = load i8, {p} %pc\n  %short = urem i8 %byte, 25\n  %n = zext i8 %short to i64\n  "
    result = f"\n  %r = load {w}, {p} %pa"
    cases = [
        (w, count + f"call void @llvm.memcpy.p1.p1.i64({p} %pa, {p} %pb, i64 %n, i1 false)" + result, w, 256,
         lambda a, b, c: a - low_bytes(a, c % 256 % 25) + low_bytes(b, c % 256 % 25)),
        (w, f"call void @llvm.memcpy.p1.p1.i64({p} %pa, {p} %pb, i64 23, i1 false)" + result, w, 256,
         lambda a, b, c: a - low_bytes(a, 23) + low_bytes(b, 23)),
        (w, count + f"call void @llvm.memset.p1.i64({p} %pa, i8 %byte, i64 %n, i1 false)" + result, w, 256,
         lambda a, b, c: a - low_bytes(a, c % 256 % 25) + joined([c] * (c % 256 % 25), 8)),
        (w, count + f"%x = and {w} %b, 7\n  %h = lshr {w} %b, 8\n  %y = and {w} %h, 7\n"
            f"  %to = getelementptr i8, {p} %pa, {w} %x\n  %from = getelementptr i8, {p} %pa, {w} %y\n"
            f"  call void @llvm.memmove.p1.p1.i64({p} %to, {p} %from, i64 %n, i1 false)" + result, w, 256, moved),
        ("<4 x i16>", f"%m = load <4 x i1>, {p} %pc\n  %r = call <4 x i16> @llvm.masked.load.v4i16.p1({p} align 2 %pa,"
                      " <4 x i1> %m, <4 x i16> %b)", "<4 x i16>", 64,
         lambda a, b, c: joined([(a if c >> i & 1 else b) >> 16 * i for i in range(4)], 16)),
        ("i8", f"%at = getelementptr i8, {p} %pa, i32 1\n  %old = atomicrmw add {p} %at, i8 %b monotonic" + result,
         w, 256, lambda a, b, c: a & ~0xff00 | ((a >> 8) + b) % 256 << 8),
        ("i16", f"%old = cmpxchg {p} %pa, i16 %a, i16 %b seq_cst monotonic" + result, w, 256,
         lambda a, b, c: a & ~0xffff | b & 0xffff),
        ("i32", f"store <2 x float> <float 1.0, float 2.0>, {p} %pa\n  %old = atomicrmw fadd {p} %pa, <2 x float> "
                f"splat (float 0.5) monotonic\n  %r = load i64, {p} %pa", "i64", 64, lambda *_: 0x402000003fc00000),
        ("i32", f"%d = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1({p} %in, i16 0, i64 6144, i32 159744)"
                "\n  %fat = addrspacecast ptr addrspace(8) %d to ptr addrspace(7)\n"
                "  %at = getelementptr [96 x i8], ptr addrspace(7) %fat, i32 %lane, i32 32\n"
                "  %r = load <7 x i32>, ptr addrspace(7) %at", "<7 x i32>", 224, lambda a, b, c: b),
    ]
    rng = random.Random(3)
    check(comber, cases, [[rng.getrandbits(256) for _ in range(LANES)] for _ in range(3)])


def test_printf_formats_are_listed_as_llc_lists_them(comber):
    module = comber.source("""
@format = private addrspace(4) constant [20 x i8] c"%d: %s %hhu %f %ld\\0A\\00"
@word = private addrspace(4) constant [5 x i8] c"word\\00"
declare i32 @printf(ptr addrspace(4), ...)
define amdgpu_kernel void @kernel(i32 %x, i8 %y, float %z, i64 %w) {
  %d = fpext float %z to double
  %r = call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i32 %x, ptr addrspace(4) @word, i8 %y,
                                                double %d, i64 %w)
  ret void
}
""")
    entry = r"1:5:4:8:4:4:8:%d\72 %s %hhu %f %ld\n"
    for assembly in (run("llc-22", "-mcpu=gfx942", module, "-o", "-").stdout, comber.assembly(module)):
        assert entry in assembly and "hidden_printf_buffer" in assembly


def test_constructors_and_destructors_get_kernels(comber):
    assembly = comber.assembly("""
@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @hook, ptr null}]
@llvm.global_dtors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @hook, ptr null}]
define internal void @hook() { ret void }
""")
    assert re.findall(r"\.kind: +(\w+)", assembly) == ["init", "fini"]


@pytest.mark.parametrize("attributes", ["", '"amdgpu-no-hostcall-ptr" "amdgpu-no-default-queue"'])
def test_version_4_has_the_hidden_arguments_that_llc_gives_it(comber, llvm_link, attributes):
    module = comber.source(f"""
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n) {attributes} {{
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %slot = alloca i64, addrspace(5)
  store volatile ptr addrspace(4) %hidden, ptr addrspace(5) %slot
  ret void
}}
!llvm.module.flags = !{{!0}}
!0 = !{{i32 1, !"amdhsa_code_object_version", i32 400}}
""")
    facts = r"\.(?:offset|value_kind|kernarg_segment_size|amdhsa_code_object_version)\b.*"
    assembly = comber.assembly(module)
    assert re.findall(facts, assembly) == re.findall(facts, run("llc-22", "-mcpu=gfx942", module, "-o", "-").stdout)
    llvm_link(comber.folder / "out.s")


def test_text_from_an_older_llvm_is_read(comber):
    assembly = comber.assembly("""
@words = addrspace(1) constant [12 x i8] c", inrange i."
@table = addrspace(1) global {[2 x i32]} zeroinitializer
declare i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)*, i32, i32, i32, i1)
define amdgpu_kernel void @kernel() {
  %old = call i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)* getelementptr ({[2 x i32]},
      {[2 x i32]} addrspace(1)* @table, i32 0, inrange i32 0, i32 1), i32 9, i32 0, i32 0, i1 false)
  ret void
}
!0 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: !{})
""")
    assert "global_atomic_inc" in assembly
    assert b", inrange i." in comber.compile(comber.folder / "module.ll").read_bytes()


def test_an_enqueued_block_is_exported_with_its_handle(comber):
    assembly = comber.assembly("""
@__k_block_invoke_kernel.runtime.handle = internal addrspace(1) externally_initialized constant i128 0
define internal amdgpu_kernel void @__k_block_invoke_kernel() { ret void }
""")
    assert re.search(r"\.device_enqueue_symbol: +__k_block_invoke_kernel.runtime.handle", assembly)
    assert len(re.findall(r"\.globl\s+__k_block_invoke_kernel(.runtime.handle)?\n", assembly)) == 2


def test_code_for_other_chips_may_stand_behind_constant_conditions(comber):
    module = """
@chip = internal addrspace(4) constant i32 {}
define internal i32 @newer(i1 %flag) {{
  %mask = call i32 @llvm.amdgcn.ballot.i32(i1 %flag)
  ret i32 %mask
}}
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i1 %flag) {{
  %chip = load i32, ptr addrspace(4) @chip
  switch i32 %chip, label %done [i32 11, label %new]
new:
  %mask = call i32 @newer(i1 %flag)
  %moved = call i32 @llvm.amdgcn.permlane64(i32 %mask)
  store i32 %moved, ptr addrspace(1) %out
  br label %done
done:
  ret void
}}
"""
    for level in ("-O0", "-O3"):
        assert "global_store" not in comber.assembly(module.format(9), level)
    assert "a wave on gfx942 has 64 lanes" in comber.refusal(module.format(11))


def test_a_block_behind_a_constant_condition_may_still_be_reached_backwards(comber):
    lines = """br i1 false, label %first, label %second
first:
  %i = phi i32 [0, %entry], [%j, %second]
  %next = add i32 %i, %a
  %again = icmp ult i32 %next, 0
  br i1 %again, label %second, label %done
second:
  %j = phi i32 [7, %entry], [%next, %first]
  br label %first
done:
  %r = add i32 %next, 0"""
    check(comber, [("i32", lines, "i32", 32, lambda a, b, c: a + 7)], [samples(32, seed) for seed in range(3)])


def test_a_call_may_differ_from_its_callee_in_the_sizes_of_scalars(comber):
    callee = """define i64 @difference(i32 %x, i64 %y) noinline {
  %low = trunc i64 %y to i32
  %less = sub i32 %x, %low
  %wide = zext i32 %less to i64
  ret i64 %wide
}
"""
    lines = "%low = trunc i64 %b to i32\n  %r = call i32 @difference(i64 %a, i32 %low)"
    check(comber, [("i64", lines, "i32", 32, lambda a, b, c: a - b)], [samples(64, seed) for seed in range(3)], callee)
    caller = "define void @caller() {\n  call void @difference({i8} poison, i64 0)\n  ret void\n}"
    assert "its definition does not have" in comber.refusal(callee + caller)


def test_launch_bounds_for_another_gpu_only_warn(comber):
    module = 'define amdgpu_kernel void @kernel() "amdgpu-waves-per-eu"="{}" {{ ret void }}'
    done = comber("compile", "-mcpu=gfx942", comber.source(module.format(16)), "-o", comber.folder / "out.s")
    assert "warning" in done.stderr and "16 waves" in done.stderr
    assert "99 waves" in comber.refusal(module.format(99))


@pytest.mark.parametrize("body, cause", [
    ("%x = add i32 %y, 1\n  %y = add i32 %n, 1\n  ret void", "does not dominate"),
    ("br label %next\nnext:\n  %x = phi i32 [0, %next]\n  ret void", "PHI"),
    ("%x = zext i32 %n to i16\n  ret void", "invalid cast"),
    ("call void @llvm.amdgcn.s.sleep(i32 %n)\n  ret void", "immarg"),
    ("%x = call i32 @llvm.smin.i32(i32 %n)\n  ret void", "intrinsic"),
    ("%x = load atomic i128, ptr null monotonic, align 16\n  ret void", "atomic access to 16 bytes"),
    ("ret i32 %n", "result type"),
    ("ret void, !dbg !4", "undefined metadata"),
    ("%x = call float @llvm.tan.f32(float 1.0)\n  ret void", "device library"),
    ("%x = zext i32 %n to i20000\n  ret void", "limit of 16384"),
    ("%x = alloca fp128, addrspace(5)\n  ret void", "'fp128' is not supported"),
    (f"%x = alloca {'[1 x ' * 100000}i8{']' * 100000}, addrspace(5)\n  ret void", "limit of 256"),
], ids=range(12))
def test_faults_in_the_ir_get_a_diagnosis(comber, body, cause):
    assert cause in comber.refusal(f"define amdgpu_kernel void @kernel(i32 %n) {{\n  {body}\n}}\n")


@pytest.mark.parametrize("space, width, address_bits", [(7, 160, 32), (8, 128, 48)])
def test_only_the_addresses_of_buffer_pointers_are_compared(comber, space, width, address_bits):
    x = np.uint64(1) << np.arange(64, dtype=np.uint64)
    body = f"""%wide = zext i64 %x to i{width}
        %p = inttoptr i{width} %wide to ptr addrspace({space})
        %same = icmp eq ptr addrspace({space}) %p, null
        %r = zext i1 %same to i64"""
    lane_kernel.expect(comber, body, x, np.arange(64) >= address_bits)

"""What the optimiser expands, merges and promotes, run on the emulator against NumPy."""

import json
import os

import numpy as np
import pytest

LANES = 256
FLOATS = {"half": np.float16, "float": np.float32, "double": np.float64}
FLUSH = '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'


def launch(comber, body, buffers, *, chip="gfx942", groups=1, lanes=LANES, attributes="", tail=""):
    """Runs `body`, which sees the global id %id and pointers %p0, %p1 and so on.

    A buffer is an array, or (array, expected array, comparison keys).
    """
    pointers = ", ".join(f"ptr addrspace(1) %p{i}" for i in range(len(buffers)))
    module = comber.source(
        f"define amdgpu_kernel void @k({pointers}) {attributes} {{\nentry:\n"
        "%lane = call i32 @llvm.amdgcn.workitem.id.x()\n%group = call i32 @llvm.amdgcn.workgroup.id.x()\n"
        f"%first = mul i32 %group, {lanes}\n%id = add i32 %first, %lane\n{body}\nret void\n}}\n{tail}\n"
    )
    args = []
    for i, buffer in enumerate(buffers):
        data, expected, keys = buffer if isinstance(buffer, tuple) else (buffer, None, {})
        np.save(comber.folder / f"in{i}.npy", data)
        args.append({"buffer": f"in{i}.npy", **keys})
        if expected is not None:
            np.save(comber.folder / f"out{i}.npy", expected)
            args[-1]["expect"] = f"out{i}.npy"
    path = comber.folder / "launch.json"
    path.write_text(json.dumps(
        {"module": module.name, "kernel": "k", "groups": [groups, 1, 1], "group_size": [lanes, 1, 1], "args": args}
    ))
    comber("run", f"-mcpu={chip}", "--code", comber.compile(module, chip=chip), path)


def elementwise(comber, kind, operation, inputs, expected, ulp, first="%r", **options):
    lines = [f"%q{i} = getelementptr {kind}, ptr addrspace(1) %p{i}, i32 %id" for i in range(len(inputs) + 1)]
    lines += [f"%x{i} = load {kind}, ptr addrspace(1) %q{i}" for i in range(len(inputs))]
    lines += [f"{first} = {operation}", f"store {kind} %r, ptr addrspace(1) %q{len(inputs)}"]
    result = (np.zeros_like(inputs[0]), expected.astype(inputs[0].dtype), {"ulp": ulp})
    launch(comber, "\n".join(lines), [*inputs, result], groups=len(expected) // LANES, tail="!0 = !{float 2.5}",
           **options)


def any_floats(dtype, seed, count=1 << 15):
    """Random bit patterns, after every pair of special values."""
    values = np.random.default_rng(seed).integers(0, 256, count * np.dtype(dtype).itemsize, np.uint8).view(dtype)
    limits = np.finfo(dtype)
    special = np.array([0, -0.0, 1, -3, np.inf, -np.inf, np.nan, limits.max, limits.tiny, limits.tiny / 4], dtype)
    values[:100] = np.tile(special, 10) if seed % 2 else np.repeat(special, 10)
    return values


def flushed(values):
    return np.where(np.abs(values) < np.finfo(np.float32).tiny, np.copysign(np.float32(0), values), values)


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("kind", FLOATS)
def test_division_root_and_remainder_are_correctly_rounded(comber, kind):
    x, y = any_floats(FLOATS[kind], 0), any_floats(FLOATS[kind], 1)
    elementwise(comber, kind, f"fdiv {kind} %x0, %x1", [x, y], x / y, 0)
    elementwise(comber, kind, f"call {kind} @llvm.sqrt({kind} %x0)", [x], np.sqrt(x), 0)
    elementwise(comber, kind, f"frem {kind} %x0, %x1", [x[:2048], y[:2048]], np.fmod(x, y)[:2048], 0)


def test_division_and_root_with_denormals_flushed(comber):
    x, y = flushed(any_floats(np.float32, 0)), flushed(any_floats(np.float32, 1))
    elementwise(comber, "float", "fdiv float %x0, %x1", [x, y], flushed(x / y), 0, attributes=FLUSH)
    elementwise(comber, "float", "call float @llvm.sqrt(float %x0)", [x], np.sqrt(x), 0, attributes=FLUSH)


def test_relaxed_division_and_root_keep_their_bounds(comber):
    x, y = any_floats(np.float32, 0), any_floats(np.float32, 1)
    elementwise(comber, "float", "fdiv float %x0, %x1, !fpmath !0", [x, y], x / y, 2)
    elementwise(comber, "float", "fdiv float 1.0, %x0, !fpmath !0", [x], 1 / x, 1)
    elementwise(comber, "float", "call float @llvm.sqrt(float %x0), !fpmath !0", [x], np.sqrt(x), 1)


@pytest.mark.parametrize("kind", ["half", "float"])
@pytest.mark.parametrize("name", ["exp", "exp2", "exp10", "log", "log2", "log10"])
def test_exponentials_and_logarithms(comber, kind, name):
    x = any_floats(FLOATS[kind], 1, 1 << 13)
    x[4096:] = np.linspace(-155, 130, 4096)
    exact = (lambda wide: 10**wide) if name == "exp10" else getattr(np, name)
    elementwise(comber, kind, f"call {kind} @llvm.{name}({kind} %x0)", [x], exact(x.astype(np.float64)), 2)


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
@pytest.mark.parametrize("name, combine", [("add", np.add), ("xor", np.bitwise_xor), ("min", np.minimum)])
def test_contended_atomics_of_every_width(comber, bits, name, combine):
    dtype = np.dtype(f"int{bits}")
    operands = np.random.default_rng(bits).integers(-100, 100, LANES).astype(dtype)
    start = np.arange(8).astype(dtype)
    expected = start.copy()
    combine.at(expected, np.arange(LANES) % 7, operands)
    body = f"""%from = getelementptr i{bits}, ptr addrspace(1) %p0, i32 %id
        %x = load i{bits}, ptr addrspace(1) %from
        %cell = urem i32 %id, 7
        %to = getelementptr i{bits}, ptr addrspace(1) %p1, i32 %cell
        %old = atomicrmw {name} ptr addrspace(1) %to, i{bits} %x monotonic"""
    launch(comber, body, [operands, (start, expected, {})])


def test_reduced_atomic_hands_out_each_ticket_once(comber, chip):
    body = """%third = urem i32 %id, 3
        %wants = icmp ne i32 %third, 0
        br i1 %wants, label %take, label %done
        take:
        %ticket = atomicrmw add ptr addrspace(1) %p0, i32 2 syncscope("agent") monotonic
        %seat = getelementptr i32, ptr addrspace(1) %p1, i32 %ticket
        store i32 1, ptr addrspace(1) %seat
        br label %done
        done:"""
    seats = np.zeros(400, np.int32)
    seats[:340:2] = 1
    counter = (np.zeros(1, np.int32), np.array([340], np.int32), {})
    launch(comber, body, [counter, (np.zeros_like(seats), seats, {})], chip=chip)


@pytest.mark.parametrize("name, kind, dtype, combine", [
    ("add", "i32", np.int32, np.add), ("sub", "i64", np.int64, np.subtract), ("max", "i32", np.int32, np.maximum),
    ("xor", "i64", np.int64, np.bitwise_xor), ("fadd", "float", np.float32, np.add),
])
def test_lanes_combine_their_operands_for_one_atomic(comber, chip, name, kind, dtype, combine):
    operands, start = np.random.default_rng(0).integers(-999, 999, 96).astype(dtype), np.array([5], dtype)
    body = f"""%from = getelementptr {kind}, ptr addrspace(1) %p0, i32 %id
        %x = load {kind}, ptr addrspace(1) %from
        %old = atomicrmw {name} ptr addrspace(1) %p1, {kind} %x syncscope("agent") monotonic"""
    expected = combine.reduce(np.concatenate([start, operands]), keepdims=True).astype(dtype)
    launch(comber, body, [operands, (start, expected, {})], chip=chip, lanes=96)
    assert "v_readlane" in comber.assembly(comber.folder / "module.ll", chip=chip)


def test_wide_flat_atomic_may_reach_scratch(comber, chip):
    body = """%slot = alloca i64, addrspace(5)
        store i64 7, ptr addrspace(5) %slot
        %own = getelementptr i64, ptr addrspace(1) %p0, i32 %id
        %private = addrspacecast ptr addrspace(5) %slot to ptr
        %global = addrspacecast ptr addrspace(1) %own to ptr
        %odd = trunc i32 %id to i1
        %either = select i1 %odd, ptr %private, ptr %global
        %old = atomicrmw add ptr %either, i64 100 monotonic
        %new = load i64, ptr %either
        %sum = add i64 %old, %new
        store i64 %sum, ptr addrspace(1) %own"""
    launch(comber, body, [(np.zeros(LANES, np.int64), np.tile([100, 114], LANES // 2), {})], chip=chip)


@pytest.mark.parametrize("space", [1, 3, 5])
@pytest.mark.parametrize("seed", range(6))
def test_neighbouring_accesses_keep_their_order(comber, space, seed):
    """Random copies inside 64 bytes per lane, a few of them at an offset that depends on the lane."""
    random = np.random.default_rng(seed)
    start = random.integers(0, 256, (64, 64), np.uint8)
    memory, lanes, pointer = start.copy(), np.arange(64), f"ptr addrspace({space})"
    lines = ["%own = getelementptr [64 x i8], ptr addrspace(1) %p0, i32 %id", "%turn = and i32 %id, 24", {
        1: "%base = getelementptr i8, ptr addrspace(1) %own, i32 0",
        3: "%base = getelementptr [64 x i8], ptr addrspace(3) @shared, i32 %id",
        5: "%base = alloca [64 x i8], align 16, addrspace(5)",
    }[space], "%all = load <16 x i32>, ptr addrspace(1) %own", f"store <16 x i32> %all, {pointer} %base, align 16"]

    def address(name, offset, size):
        varies = seed % 2 == 1 and offset < 32 and random.random() < 0.15
        lines.append(f"%{name}.at = add nsw i32 {'%turn' if varies else 0}, {offset}")
        lines.append(f"%{name} = getelementptr inbounds i8, {pointer} %base, i32 %{name}.at")
        return lanes[:, None], (offset + (lanes & 24) * varies)[:, None] + np.arange(size)

    for run in range(10):
        size, count = int(random.choice([1, 2, 4, 8])), int(random.integers(1, 5))
        source, target = (int(random.integers(0, 64 // size - count + 1)) * size for _ in range(2))
        for i in random.permutation(count):
            name, kind = f"v{run}.{i}", f"i{size * 8}"
            value = memory[address(f"{name}.from", source + i * size, size)] ^ np.uint8(255)
            lines += [f"%{name} = load {kind}, {pointer} %{name}.from", f"%{name}.not = xor {kind} %{name}, -1"]
            memory[address(f"{name}.to", target + i * size, size)] = value
            lines.append(f"store {kind} %{name}.not, {pointer} %{name}.to")
    lines += [f"%end = load <16 x i32>, {pointer} %base, align 16", "store <16 x i32> %end, ptr addrspace(1) %own"]
    launch(comber, "\n".join(lines), [(start, memory, {})], lanes=64,
           tail="@shared = internal addrspace(3) global [4096 x i8] poison, align 16")


class IndexProgram:
    """Random index arithmetic, as IR and as the exact integers that 64 lanes get in each of three iterations."""

    def __init__(self, seed):
        self.random, self.lines = np.random.default_rng(seed), []
        lanes, turns = np.meshgrid(np.arange(64), np.arange(3))
        self.values = {"%id": lanes, "%turn": turns, "%row": lanes + 3 * turns, "%stride": np.full_like(lanes, 37)}

    def exact(self, operand):
        return self.values[operand] if isinstance(operand, str) else np.full((3, 64), operand)

    def pick(self):
        return str(self.random.choice(list(self.values)))

    def emit(self, op, left, right):
        """Gives `left` back if the result is too large. Promises are made at random where they are true."""
        x, y = self.exact(left), self.exact(right)
        operations = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "shl": np.left_shift,
                      "or": np.bitwise_or, "xor": np.bitwise_xor, "and": np.bitwise_and, "lshr": np.right_shift}
        result = operations[op](x, y)
        if np.abs(result).max() > 3000 or (op == "lshr" and x.min() < 0):
            return left
        flags = ["disjoint"] if op == "or" and not (x & y).any() else []
        if op in ("add", "sub", "mul", "shl"):
            flags = ["nsw"] + ["nuw"] * int(min(x.min(), y.min(), result.min()) >= 0)
        name = f"%v{len(self.values)}"
        promises = " ".join(flag for flag in flags if self.random.random() < 0.8)
        self.lines.append(f"{name} = {op} {promises} i32 {left}, {right}")
        self.values[name] = result
        return name

    def shape(self):
        """A chain of operations; `apply` runs it from a start that differs by a constant."""
        steps = [("add", self.pick()), ("sub", self.pick()), ("mul", "%stride"), ("mul", "%stride"), ("mul", -3),
                 ("shl", 2), ("or", 1), ("xor", 520), ("lshr", 3), ("and", 124), ("add", -70), ("add", 1100)]
        return [steps[i] for i in self.random.integers(0, len(steps), self.random.integers(0, 4))]

    def apply(self, start, steps):
        value = self.emit(str(self.random.choice(["add", "add", "or"])), start,
                          int(self.random.choice([0, 1, 2, 3, -1, 8, 64, 1024])))
        for op, operand in steps:
            value = self.emit(op, value, operand)
        return value


@pytest.mark.parametrize("seed", range(int(os.environ.get("COMBER_RANDOM_ADDRESSES", 24))))
def test_related_addresses_reach_the_right_words(comber, seed):
    """Families of loads in a loop, some under guards, from a table whose words hold their own numbers."""
    program, total, count = IndexProgram(seed), "%sum", 0
    random, lines, expected = program.random, program.lines, np.zeros((3, 64), np.int64)
    for _ in range(3):
        start, steps, space = program.pick(), program.shape(), random.choice(["global", "global", "lds", "buffer"])
        for _ in range(random.integers(1, 6)):
            index, name, count = program.apply(start, steps), f"n{count}", count + 1
            exact, limit = program.exact(index), int(random.choice([9999, 9999, 40, 300]))
            lines.append(f"%{name}.wanted = icmp slt i32 {index}, {limit}")
            if space == "buffer":
                lines += [f"%{name}.word = add i32 {index}, 4096", f"%{name}.byte = shl i32 %{name}.word, 2",
                          f"%{name}.at = select i1 %{name}.wanted, i32 %{name}.byte, i32 -2147483648",
                          f"%{name} = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, "
                          f"i32 %{name}.at, i32 0, i32 0)"]
            else:
                pointer = "ptr addrspace(1)" if space == "global" else "ptr addrspace(3)"
                extension = "zext" if exact.min() >= 0 and random.random() < 0.4 else "sext"
                lines += [f"%{name}.wide = {extension} i32 {index} to i64",
                          f"%{name}.at = getelementptr i32, {pointer} %{space}, i64 %{name}.wide"]
                lines += [f"%{name} = load i32, {pointer} %{name}.at"] if limit == 9999 else [
                    f"br label %{name}.test\n{name}.test:\nbr i1 %{name}.wanted, label %{name}.in, label %{name}.out",
                    f"{name}.in:\n%{name}.got = load i32, {pointer} %{name}.at\nbr label %{name}.out\n{name}.out:",
                    f"%{name} = phi i32 [0, %{name}.test], [%{name}.got, %{name}.in]"]
            lines += [f"%{name}.part = mul i32 %{name}, {count}", f"%{name}.sum = add i32 {total}, %{name}.part"]
            total, expected = f"%{name}.sum", expected + (exact + 4096) * (exact < limit) * count
    body = "\n".join([
        "%stride.at = getelementptr i32, ptr addrspace(1) %p0, i32 37\n%stride = load i32, ptr addrspace(1) %stride.at",
        "%global = getelementptr i32, ptr addrspace(1) %p0, i32 4096",
        "%lds = getelementptr i32, ptr addrspace(3) @shared, i32 4096",
        "%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %p0, i16 0, i64 32768, "
        f"i32 {0x31027000 if seed % 2 else 0x27000})",
        "%from = getelementptr [128 x i32], ptr addrspace(1) %p0, i32 %id",
        "%to = getelementptr [128 x i32], ptr addrspace(3) @shared, i32 %id",
        "%words = load <128 x i32>, ptr addrspace(1) %from, align 16",
        "store <128 x i32> %words, ptr addrspace(3) %to, align 16",
        'fence syncscope("workgroup") release\ncall void @llvm.amdgcn.s.barrier()',
        'fence syncscope("workgroup") acquire',
        "br label %loop\nloop:\n%turn = phi i32 [0, %entry], [%turn.next, %latch]",
        f"%row = phi i32 [%id, %entry], [%row.next, %latch]\n%sum = phi i32 [0, %entry], [{total}, %latch]",
        *lines,
        "br label %latch\nlatch:\n%row.next = add nsw i32 %row, 3\n%turn.next = add nuw nsw i32 %turn, 1",
        "%more = icmp ne i32 %turn.next, 3\nbr i1 %more, label %loop, label %done\ndone:",
        f"%result = getelementptr i32, ptr addrspace(1) %p1, i32 %id\nstore i32 {total}, ptr addrspace(1) %result",
    ])
    sums = (np.zeros(64, np.int32), expected.sum(axis=0).astype(np.int32), {})
    launch(comber, body, [np.arange(8192, dtype=np.int32), sums], lanes=64, chip="gfx1100" if seed % 2 else "gfx942",
           tail="@shared = internal addrspace(3) global [8192 x i32] poison, align 16")


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
def test_an_index_wraps_before_it_is_extended(comber, chip):
    """llc 22 adds the second stride in 64 bits, and so misses the wrap."""
    stride, start = 2**30 + 5, np.arange(LANES, dtype=np.int32) * 2**23
    body = """%from = getelementptr i32, ptr addrspace(1) %p0, i32 %id
        %x = load i32, ptr addrspace(1) %from
        %s = load i32, ptr addrspace(1) %p1
        %a = add i32 %x, %s
        %b = add i32 %a, %s
        %one = getelementptr i16, ptr addrspace(1) %p0, i32 %a
        %second = getelementptr i16, ptr addrspace(1) %p0, i32 %b
        %low = ptrtoint ptr addrspace(1) %one to i64
        %high = ptrtoint ptr addrspace(1) %second to i64
        %distance = sub i64 %high, %low
        %to = getelementptr i64, ptr addrspace(1) %p2, i32 %id
        store i64 %distance, ptr addrspace(1) %to"""
    first = start + np.int32(stride)
    distances = 2 * ((first + np.int32(stride)).astype(np.int64) - first)
    launch(comber, body, [start, np.int32([stride]), (np.zeros(LANES, np.int64), distances, {})], chip=chip)


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("seed", range(24))
def test_a_run_of_indices_wraps_in_some_waves(comber, chip, seed):
    """The emulator puts buffers 32 GiB apart, so an index of i64 elements wraps into the next buffer."""
    random, size = np.random.default_rng(seed), 4096
    signed, strided, uniform = seed & 1, seed & 2, seed & 4
    extend, least = ("sext", -2**31) if signed else ("zext", 0)
    edge = least + int(random.integers(2)) * 2**32
    stride = int(random.choice([-7, 3, 11])) if strided else 0
    steps = [(int(rows) * bool(strided), int(random.integers(-4, 5)) if strided else int(rows))
             for rows in random.permutation(np.arange(-3, 9))[:8]]
    # Each workgroup is one wave or two; their starts lie ever further inside the range.
    groups = np.arange(LANES) // 64
    spread = 0 if uniform else np.arange(LANES) % 5
    depth = int(random.integers(1, 12)) + groups * int(random.choice([3, 60])) + spread
    starts = edge - depth if edge > least else edge + depth
    lines = [f"%from = getelementptr i32, ptr addrspace(1) %p3, i32 {'%first' if uniform else '%id'}",
             "%x = load i32, ptr addrspace(1) %from", "%stride = load i32, ptr addrspace(1) %p4",
             f"%base = getelementptr i64, ptr addrspace(1) %p1, i64 {size // 2 - edge}", "%sum0 = add i64 0, 0"]
    tables = random.integers(0, 2**62, (3, size))
    expected = np.zeros(LANES, np.int64)
    for i, (rows, elements) in enumerate(steps):
        lines += [f"%row{i} = add i32 %group, {rows}", f"%skip{i} = mul i32 %row{i}, %stride",
                  f"%a{i} = add i32 %x, {f'%skip{i}' if strided else 0}", f"%b{i} = add i32 %a{i}, {elements}",
                  f"%c{i} = {extend} i32 %b{i} to i64", f"%q{i} = getelementptr i64, ptr addrspace(1) %base, i64 %c{i}",
                  f"%v{i} = load i64, ptr addrspace(1) %q{i}", f"%sum{i + 1} = xor i64 %sum{i}, %v{i}"]
        index = starts + (groups + rows) * stride + elements
        expected ^= tables[1 - (index - least) // 2**32, index - edge + size // 2]
    lines += ["%to = getelementptr i64, ptr addrspace(1) %p5, i32 %id", "store i64 %sum8, ptr addrspace(1) %to"]
    buffers = [*tables, starts.astype(np.uint32), np.int32([stride]), (np.zeros(LANES, np.int64), expected, {})]
    launch(comber, "\n".join(lines), buffers, chip=chip, groups=LANES // 64, lanes=64)


@pytest.mark.parametrize("divisor", [3, 5, 6, 7, 12, 37, 100, 2**22 + 1, 2**23 - 1, 2**23 + 1, 2**31 - 1, -3, -100])
def test_quotients_remainders_and_products_with_a_constant(comber, divisor):
    x = np.random.default_rng(3).integers(-2**31, 2**31, 4 * LANES).astype(np.int32)
    x[:8] = [0, 1, -1, -2**31, 1 - 2**31, 2**31 - 1, divisor, -divisor]
    rest, wide = np.fmod(x, divisor), x.view(np.uint32).astype(np.int64)
    results = {"srem": rest, "sdiv": (x.astype(np.int64) - rest) // divisor, "urem": wide % (divisor % 2**32),
               "mul": wide * divisor}
    for operation, expected in results.items():
        elementwise(comber, "i32", f"{operation} i32 %x0, {divisor}", [x], expected, 0)
    small = np.arange(2**15, dtype=np.int32)
    operation = f"and i32 %x0, 32767\n%r = udiv i32 %small, {divisor}"
    elementwise(comber, "i32", operation, [small], small // (divisor % 2**32), 0, first="%small")


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("large_every", [1, 5, 100])
def test_wide_division_where_some_lanes_have_small_operands(comber, chip, large_every):
    random = np.random.default_rng(large_every)
    x, y = random.integers(1, 2**32, (2, 2 * LANES)) >> random.integers(0, 31, (2, 2 * LANES)) | 1
    x[::large_every] *= random.integers(-2**30, 2**30, len(x[::large_every]))
    y[3::large_every * 2] *= -2**20
    rest = np.fmod(x, y)
    results = {"srem": rest, "sdiv": (x - rest) // y, "udiv": x.view(np.uint64) // y.view(np.uint64),
               "urem": x.view(np.uint64) % y.view(np.uint64)}
    for operation, expected in results.items():
        elementwise(comber, "i64", f"{operation} i64 %x0, %x1", [x, y], expected, 0, chip=chip)


def test_contended_additions_to_single_bfloats(comber, chip):
    body = """%cell = urem i32 %id, 7
        %to = getelementptr bfloat, ptr addrspace(1) %p0, i32 %cell
        %old = atomicrmw fadd ptr addrspace(1) %to, bfloat 1.0 monotonic"""
    counts = np.bincount(np.arange(LANES) % 7, minlength=8).astype(np.float32)
    launch(comber, body, [(np.zeros(8, np.uint16), (counts.view(np.uint32) >> 16).astype(np.uint16), {})], chip=chip)

"""Writes a C kernel that reads and writes neighbouring elements of one array, each under a guard that it is inside.

The names in a kernel: `a` is the array and `n` its length; `x` and `y` are the lane's numbers, which lie around both
ends of the array and of `int`; `u`, `w` and `m` are small and uniform; `h` is the hash of what has been read.
"""
import random
from dataclasses import dataclass

LANES = 64
ROW = 16
LONGEST = 2048
# The pointer's address space, and where its object is.
PLACES = (("GLOBAL", "global"), ("CONSTANT", "global"), ("LDS", "lds"), ("PRIVATE", "scratch"), ("FLAT", "global"),
          ("FLAT", "lds"), ("FLAT", "scratch"), ("BUFFER", "global"), ("BUFFER", "global"))


@dataclass(frozen=True)
class Index:
    """`e * scale + rows * w + counters + constant`, where `e` is the kernel's base."""
    scale: int
    rows: int
    counters: tuple[str, ...]
    constant: int

    def sum_from(self, base: str) -> str:
        terms = [base if self.scale == 1 else f"{base} * {self.scale}"]
        terms += [f"{self.rows} * w"] * (self.rows != 0) + list(self.counters)
        return " + ".join(terms + [str(self.constant)] * (self.constant != 0))


class KernelWriter:
    """With `pointers_wrap`, the kernel needs -fwrapv-pointer: its array's pointer may start outside the object."""

    def __init__(self, seed: int, pointers_wrap: bool) -> None:
        self.seed = seed
        self.rng = rng = random.Random(f"guarded {seed}")
        self.space, self.home = rng.choice(PLACES)
        self.is_buffer = self.space == "BUFFER"
        self.bits = rng.choice((8, 16, 32, 32, 32) + (64,) * (not self.is_buffer))
        # Each lane may write a row of its own; a shared array is only read.
        self.has_rows = self.home == "scratch" or (self.space != "CONSTANT" and rng.random() < 0.4)
        self.length = ROW if self.has_rows else rng.choice((LANES, LANES, LONGEST))
        # A `wrapped` index is summed as unsigned, and then read as signed.
        self.arithmetic = rng.choice(("int", "int", "int", "u32", "wrapped", "long"))
        self.scale = rng.choice((1, 1, 1, 1, 2, 4, -1))
        self.bias = self.choose_bias() if pointers_wrap and not self.is_buffer else 0
        self.base, self.base_range = self.choose_base()
        self.has_stride = rng.random() < 0.3
        self.step = rng.choice((1, 64, 256, 520)) if self.length == LONGEST else 1

    def choose_bias(self) -> int:
        """The index of the array's first element. The indices of some arrays end where their type wraps."""
        limits = {"u32": (2**32 - self.length, 2**31 - 2), "wrapped": (2**31 - self.length, -2**31), "int": (-3, 2**30),
                  "long": (-3, 2**32 - 2)}
        return self.rng.choice((0, 1, 1, 2, 7, *limits[self.arithmetic]))

    def choose_base(self) -> tuple[str, range | None]:
        """An expression, and its values if the compiler can know them too."""
        lane = ("lane & 15", range(ROW)) if self.has_rows else ("lane", range(LANES))
        base, values = self.rng.choice((lane, lane, ("y & 15", range(16)), ("x", None), ("x", None), ("x", None),
                                        ("u", None), ("(int)((u32)x + u)", None), ("lane - u", None)))
        start = self.bias // self.scale + (1 - self.length if self.scale < 0 else 0)
        if start == 0:
            return base, values
        return f"({base}) + {start}L" if self.arithmetic == "long" else f"(u32)({base}) + {start % 2**32}U", None

    def index(self, counters: tuple[str, ...]) -> Index:
        rng = self.rng
        rows = rng.randint(-1, 2) if self.has_stride else 0
        constant = rng.randint(-2, 3) * rng.choice((1, self.step))
        return Index(self.scale, rows, tuple(counter for counter in counters if rng.random() < 0.5), constant)

    def value(self, index: Index) -> str:
        """With signed arithmetic this may overflow, unless the index is inside."""
        return f"(int)({index.sum_from('e')})" if self.arithmetic == "wrapped" else index.sum_from("e")

    def inside(self, index: Index) -> list[str]:
        """Conditions that together say that the index is inside. They never overflow."""
        is_signed = self.arithmetic in ("int", "long")
        if is_signed and index == Index(1, 0, (), index.constant) and self.bias == 0 and self.rng.random() < 0.8:
            known, shift = self.base_range, index.constant
            may_be_below = known is None or known[0] + shift < 0
            may_be_above = known is None or known[-1] + shift >= self.length
            return [f"e >= {-shift}"] * may_be_below + [f"e < n - {shift}"] * may_be_above
        exact = index.sum_from("(long)e") if is_signed else f"(long)({self.value(index)})"
        return [f"(u64)({exact} - {self.bias}L) < (u64)n"]

    def condition(self) -> str:
        return self.rng.choice((f"(y >> {self.rng.randint(4, 12)} & 1)", "(e & 1)", "!(e & 1)", "m > 1", "m > 5",
                                f"lane > {self.rng.choice((0, 1, 31))}", "(h & 4)"))

    def offset(self, index: Index) -> str:
        """In a buffer. Signed products get flags that hold only inside."""
        row = " + lane * ROW" * self.has_rows
        return f"({self.value(index)}{row}) * {self.bits // 8}"

    def access(self, index: Index, is_store: bool, offset: str | None = None) -> str:
        if self.is_buffer:
            place = f"{self.bits}, a, {offset or self.offset(index)}"
            return f"STORE({place}, h++);" if is_store else f"v = LOAD({place}); MIX(v);"
        element = f"a[{self.value(index)}]"
        return f"{element} {self.rng.choice(('=', '=', '+='))} h++;" if is_store else f"v = {element}; MIX(v);"

    def accesses(self, counters: tuple[str, ...]) -> str:
        """One access, or a run of them under one guard."""
        rng = self.rng
        first = self.index(counters)
        indices = [first]
        if rng.random() < 0.25:
            down = self.has_stride and rng.random() < 0.5
            steps = list(range(rng.choice((2, 2, 3, 4, 5))))[::rng.choice((1, 1, -1))]
            indices = [Index(first.scale, first.rows + step * down, first.counters, first.constant + step * (not down))
                       for step in steps]
        is_store = self.has_rows and rng.random() < 0.4
        if self.is_buffer and not self.has_rows and rng.random() < 0.3:
            # The range check is the only guard.
            return " ".join(self.access(index, False, f"({index.sum_from('(u32)e')}) * {self.bits // 8}")
                            for index in indices)
        ends = dict.fromkeys((indices[0], indices[-1]))
        conditions = [self.condition()] * (rng.random() < 0.3) + [part for end in ends for part in self.inside(end)]
        guard = " && ".join(conditions) or "1"
        if self.is_buffer and rng.random() < 0.7:
            masked = (self.access(index, is_store, f"on ? {self.offset(index)} : MASKED") for index in indices)
            return f"on = {guard}; {' '.join(masked)}"
        return f"if ({guard}) {{ {' '.join(self.access(index, is_store) for index in indices)} }}"

    def statement(self, counters: tuple[str, ...], depth: int) -> str:
        rng = self.rng
        kind = rng.random() if depth < 2 else 1
        if kind < 0.3 / (1 + 3 * depth):
            counter = f"r{depth}"
            inner = (*counters, rng.choice((counter, counter, f"{counter} * w")))
            body = "\n    ".join(self.statement(inner, depth + 1) for _ in range(rng.randint(2, 3)))
            heads = [f"EACH({counter}, 0, {end}, 1)" for end in ("m", "m", "(y & 3) + 1")]
            head = rng.choice((*heads, f"for (int {counter} = 0; {counter} < {rng.randint(1, 4)}; ++{counter})"))
            return f"{head} {{\n    {body}\n  }}"
        if kind < 0.36 / (1 + 3 * depth):
            arms = [self.statement(counters, depth + 1) for _ in range(2)]
            return f"if ({self.condition()}) {{ {arms[0]} }} else {{ {arms[1]} }}"
        if kind < 0.39 / (1 + 3 * depth):
            return f"if ((y >> 13 & 7) == {rng.randrange(8)}) return h;"
        if kind < 0.43 / (1 + 3 * depth):
            return self.chained_counters()
        return self.accesses(counters)

    def chained_counters(self) -> str:
        """A counter that starts from another one. Neither decides when its loop ends."""
        rng = self.rng
        start, term = (f"{rng.choice(('+', '*', '<<'))} {rng.randint(2, 7)}" for _ in range(2))
        inner = f"EACH(column, 0, m, 1) {{ MIX(j {term}); j += {rng.choice(('1', '3', 'w'))}; }}"
        return f"{{ u32 i = x; EACH(row, 0, m, 1) {{ u32 j = i {start}; {inner} i += {rng.choice(('1', 'w'))}; }} }}"

    def function(self) -> str:
        rng, element = self.rng, f"u{self.bits}"
        array = "Buffer a" if self.is_buffer else f"{self.space} {element}* a"
        # A call hides where the pointer comes from.
        is_called = not self.is_buffer and rng.random() < (0.8 if self.space == "FLAT" else 0.3)
        lines = [f"{'CALLED' if is_called else 'INLINED'} u32 f{self.seed}({array}, int lane, int x, int y, int u, "
                 "int w, int m) {",
                 f"u32 h = 1; {element} v; int on;",
                 f"const int n = {self.length}{rng.choice(('', ' + (m >> 8)'))};",
                 f"const {'u32' if self.arithmetic == 'wrapped' else self.arithmetic} e = {self.base};"]
        lines += [f"a -= {self.bias}L;"] * (self.bias != 0)
        lines += [self.statement((), 0) for _ in range(rng.randint(2, 4))]
        return "\n  ".join([*lines, "return h;"]) + "\n}\n"

    def kernel(self) -> str:
        element = f"u{self.bits}"
        count = LANES * ROW if self.has_rows else self.length
        setup = {"global": f"GLOBAL {element}* object = (GLOBAL {element}*)data",
                 "lds": f"IN_LDS({element}, object, {count})", "scratch": f"IN_SCRATCH({element}, object)"}[self.home]
        own = "(object + lane * ROW)" if self.has_rows and self.home != "scratch" else "object"
        array = f"BUFFER({count * self.bits // 8})" if self.is_buffer else f"({self.space} {element}*){own}"
        lines = [f"KERNEL(k{self.seed}) {{", "const int lane = LANE;", f"{setup};",
                 f"u32 h = f{self.seed}({array}, lane, numbers[lane], numbers[LANES + lane], u, w, m);"]
        lines += [f"MIX_ROW({own});"] * self.has_rows
        return "\n  ".join([*lines, "out[lane] = h;"]) + "\n}\n"


def write_kernel(seed: int, pointers_wrap: bool) -> str:
    writer = KernelWriter(seed, pointers_wrap)
    return writer.function() + writer.kernel()

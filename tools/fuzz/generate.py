"""Makes the random program of a seed. Each seed enables its own few features, so that rare ones meet often."""
import copy
import random
import re
from dataclasses import dataclass, replace

from . import float_modes, idioms, poison
from .arithmetic import Arithmetic, Maker, binary, digest
from .ir_types import BFLOAT, DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, ODD_INTEGERS, VOID, Type
from .lanes import ACCUMULATORS, cross_lane, matrix_in_branch, matrix_product, reduction, whole_wave
from .memory import Memory, fits_own_memory, store_result
from .program import CONTEXT, OWN_BYTES, Expression, Function, Program, Statement

# Each feature, with the chance that a program has it.
FEATURES = {
    "narrow": 0.5, "wide": 0.5, "odd": 0.2, "float": 0.45, "half": 0.25, "bfloat": 0.1, "double": 0.25, "vectors": 0.3,
    "ifs": 0.8, "loops": 0.6, "escapes": 0.6, "switches": 0.3, "mazes": 0.25, "lockstep": 0.3, "traps": 0.1,
    "lds": 0.35, "private": 0.3, "atomics": 0.25, "buffers": 0.12, "calls": 0.2, "lanes": 0.3, "matrix": 0.2,
    "bursts": 0.25, "strides": 0.25, "cursors": 0.2, "records": 0.1, "copies": 0.1, "tables": 0.08, "stack": 0.06,
    "transfers": 0.15, "assembly": 0.1, "pressure": 0.15, "tangle": 0.2, "reductions": 0.12, "whole-wave": 0.12,
    "far": 0.15, "fast-math": 0.15, "bits": 0.15, "algebra": 0.3, "long": 0.03,
    "flags": 0.25, "neighbours": 0.15, "freeze": 0.15, "guards": 0.2, "assumptions": 0.08, "exits": 0.04,
    "scopes": 0.12, "specials": 0.15, "denormals": 0.12, "rounding": 0.08, "matrix-in-branch": 0.1,
}
LANES_MEET = {"lanes", "reductions", "whole-wave"}
SHAPES = {"ifs", "loops", "escapes", "switches", "mazes", "lockstep", "traps"}
# Where denormals are flushed, other features' floats would differ from the host's.
KEEP_DENORMALS = {"float", "half", "bfloat", "double", "specials", "rounding"}
FLUSHING: dict[str, tuple[Type, ...]] = {'"denormal-fp-math-f32"="preserve-sign,preserve-sign"': (FLOAT,),
                                         '"denormal-fp-math"="preserve-sign,preserve-sign"': (HALF, FLOAT, DOUBLE)}
EITHER_MODE = '"denormal-fp-math"="dynamic,dynamic"'


@dataclass(frozen=True)
class Machine:
    wave_size: int
    descriptor_flags: int
    wmma_dwords: int = 0  # Of a factor; zero without WMMA.


@dataclass(frozen=True)
class Place:
    """What may stand at a point of a function."""
    depth: int = 0
    loops: int = 0
    converges: bool = True  # It is certain which lanes come here together.
    lockstep: bool = True  # The whole workgroup comes here, unless some lanes have returned.
    sealed: bool = False  # No lane may escape from here.


class _FunctionMaker:
    def __init__(self, rng: random.Random, features: set[str], machine: Machine, program: Program,
                 mode: str, is_kernel: bool) -> None:
        self.mode = mode
        self.rng, self.features, self.machine, self.program, self.is_kernel = rng, features, machine, program, is_kernel
        kinds = {"narrow": [I8, I16], "wide": [I64], "odd": rng.sample(ODD_INTEGERS, 2), "float": [FLOAT],
                 "half": [HALF],
                 "bfloat": [BFLOAT, FLOAT], "double": [DOUBLE]}
        self.scalars = [I1, I32, I32] + [kind for feature,
                                         group in kinds.items() if feature in features for kind in group]
        self.lengths = rng.sample((2, 2, 3, 4, 4, 8), 2) if "vectors" in features else []
        self.arithmetic = Arithmetic(rng, self.scalars, self.lengths)
        bases = ["%own"] + [f"%{name}" for name in ("lds", "private")
                            if name in features and (is_kernel or name != "lds")]
        self.memory = Memory(rng, bases, machine.descriptor_flags, is_kernel)
        count = rng.randint(14, 30) if "pressure" in features and is_kernel else rng.randint(1, 6)
        self.variables = [I32] + [self.random_type() for _ in range(count)]  # The first one traces the path taken.
        if "matrix" in features and is_kernel:
            self.variables += rng.choices(ACCUMULATORS, k=rng.randint(1, 4))
        self.uniform_share = rng.choice((0.1, 0.4, 0.8))
        self.uniform = [False] + [self.wants_uniform() for _ in self.variables[1:]]
        self.parameters = [] if is_kernel else [self.random_type() for _ in range(rng.randint(0, 3))]
        self.budget = rng.choice((3, 6, 10, 16, 28) if is_kernel else (1, 3, 6))
        self.budget *= 6 if "long" in features and is_kernel else 2 if "tangle" in features else 1
        self.plain_share = 0.3 if "tangle" in features else 0.55
        self.observed_share = rng.choice((0.2, 0.9, 0.9))
        self.has_returned = False

    def wants_uniform(self) -> bool:
        return self.rng.random() < self.uniform_share

    def random_type(self) -> Type:
        kind = self.rng.choice(self.scalars)
        if self.lengths and kind.bits in (8, 16, 32, 64) and self.rng.random() < 0.5:
            return replace(kind, length=min(self.rng.choice(self.lengths), 256 // kind.bits))
        return kind

    def read(self, variable: int) -> Expression:
        kind = self.variables[variable]
        return Expression(kind, f"$r = load {kind}, ptr addrspace(5) %v{variable}")

    def write(self, variable: int, value: Expression) -> Statement:
        return Statement("do", [Expression(VOID, f"store {value.type} $0, ptr addrspace(5) %v{variable}", [value])])

    def source(self, uniform: bool) -> Expression:
        """An i32 that no compiler can know."""
        if self.rng.random() < 0.15:
            return Expression(I32, "$r = add i32 $i, %n")
        if uniform:
            return Expression(I32, self.rng.choice(("%n", "%group" if self.is_kernel else "%n")))
        return Expression(I32, f"$r = mul i32 %tid, {self.rng.choice((1, 4, 8, 16, 37))}")

    def leaf(self, kind: Type, uniform: bool) -> Expression:
        roll = self.rng.random()
        fitting = [i for i, held in enumerate(self.variables) if held == kind and (self.uniform[i] or not uniform)]
        if roll < 0.2:
            return Expression(kind, kind.random_constant(self.rng))
        if roll < 0.8 and fitting:
            return self.read(self.rng.choice(fitting))
        if kind in self.parameters:
            return Expression(kind, f"%a{self.parameters.index(kind)}")
        source = self.source(uniform or self.wants_uniform())
        if kind == I32 and self.rng.random() < 0.5:
            return source
        if not uniform and fits_own_memory(kind) and self.rng.random() < 0.4:
            return self.memory.load_own(kind, self.operands(0, False))
        return self.memory.load_input(kind, source)

    def operands(self, depth: int, uniform: bool) -> Maker:
        return lambda kind: self.expression(kind, depth, uniform or self.rng.random() < self.uniform_share / 3)

    def expression(self, kind: Type, depth: int, uniform: bool) -> Expression:
        if depth <= 0 or self.rng.random() < 0.2 or kind.length > 16:
            return self.leaf(kind, uniform)
        return self.arithmetic.operation(kind, self.operands(depth - 1, uniform))

    def formula(self, kind: Type, depth: int, seen: list[Expression]) -> Expression:
        """Few variables, many constants and repeated parts, as the optimiser's rules need them."""
        roll = self.rng.random()
        if roll < 0.25 and (fitting := [each for each in seen if each.type == kind]):
            return copy.deepcopy(self.rng.choice(fitting))
        if roll < 0.45 and depth < 3:
            made = Expression(kind, kind.random_constant(self.rng))
        elif depth == 0:
            made = self.leaf(kind, self.wants_uniform())
        else:
            made = self.arithmetic.operation(kind, lambda inner: self.formula(inner, depth - 1, seen))
        seen.append(made)
        return made

    def condition(self, opaque: bool = False, rare: bool = False) -> Expression:
        """Often a test of input data, which is true in some lanes or rounds and false in others."""
        uniform = self.wants_uniform()
        if not opaque and not rare and self.rng.random() < 0.5:
            return self.expression(I1, 2, uniform)
        mixed = binary("add", self.memory.load_input(I32, self.source(uniform)), self.leaf(I32, uniform))
        limit = self.rng.choice((10, 40) if rare else (3, 30, 128, 128, 220))
        # Where lanes must meet, not even the reducer may make this constant: code before it would leave its loop.
        lines = f"$tp = getelementptr i32, ptr addrspace(1) %in, i32 {self.rng.randrange(256, 512)}\n" \
                "$tsalt = load i32, ptr addrspace(1) $tp\n" if opaque else "$tsalt = add i32 0, 0\n"
        return Expression(I1, f"{lines}$tsum = xor i32 $0, $tsalt\n"
                          f"$tlow = and i32 $tsum, 255\n$r = icmp ult i32 $tlow, {limit}", [mixed])

    def mix_into_variable(self, value: Expression) -> Statement:
        if value.type in self.variables[1:] and self.rng.random() < 0.7:
            fitting = [i for i, kind in enumerate(self.variables) if kind == value.type]
            return self.write(self.rng.choice(fitting), value)
        return self.write(0, binary("add", self.read(0), digest(value)))

    def observed(self, statement: Statement) -> list[Statement]:
        """A value that is overwritten unseen tests nothing, so most assignments also go into the trace."""
        assigned = re.search(r"%v([1-9]\d*)$", statement.expressions[0].template)
        if not assigned or statement.kind != "do" or self.rng.random() > self.observed_share:
            return [statement]
        return [statement, self.write(0, binary("sub", digest(self.read(int(assigned[1]))), self.read(0)))]

    def call(self, operand: Maker) -> Expression:
        callee = self.rng.choice(self.program.functions)
        twin = self.rng.choice([other for other in self.program.functions
                                if (other.result, other.parameters) == (callee.result, callee.parameters)])
        arguments = "".join(f", {kind} ${i + 1}" for i, kind in enumerate(callee.parameters))
        lines, target = "", f"@$p.{callee.name}"
        if twin is not callee:
            lines, target = f"$tcallee = select i1 $0, ptr {target}, ptr @$p.{twin.name}\n", "$tcallee"
        return Expression(callee.result, f"{lines}$r = call {callee.result} {target}({CONTEXT}, i32 0{arguments})",
                          [self.condition(), *map(operand, callee.parameters)])

    def special(self, feature: str, place: Place) -> Expression | None:
        """An operation of a feature, if it may stand here."""
        rng, memory, operand = self.rng, self.memory, self.operands(1, False)
        whole_group = self.is_kernel and place.lockstep and not self.has_returned
        all_active = whole_group and self.program.group_size % self.machine.wave_size == 0
        if feature == "atomics" and self.is_kernel and rng.random() < 0.4:
            return memory.atomic_shared(self.operands(1, self.wants_uniform()))
        if feature == "atomics":
            return memory.atomic_own(operand) if rng.random() < 0.8 else idioms.float_atomic(memory, operand)
        if feature == "calls":
            return self.call(operand) if self.program.functions and place.loops < 2 else None
        if feature in LANES_MEET and not (self.is_kernel and place.converges):
            return None
        if feature == "lanes":
            return cross_lane(rng, self.machine.wave_size, all_active, operand)
        if feature == "reductions":
            return reduction(rng, operand)
        if feature == "whole-wave":
            return whole_wave(operand)
        if feature == "matrix" and all_active:
            accumulators = [i for i, kind in enumerate(self.variables) if kind in ACCUMULATORS]
            return matrix_product(self.read(rng.choice(accumulators)), operand)
        if feature == "matrix-in-branch" and all_active:
            return matrix_in_branch(rng, self.machine.wmma_dwords, operand)
        if feature == "exits":
            return poison.assumption_after_exit(rng) if whole_group else None
        if feature == "denormals":
            return float_modes.flushed(rng, FLUSHING[self.mode], operand)
        if feature == "lds":
            return memory.load_neighbour(self.program.group_size, operand) if whole_group else None
        if feature == "transfers":
            return idioms.transfer(memory, self.machine.wave_size, operand) if self.is_kernel else None
        if feature == "buffers":
            return memory.load_buffer(operand)
        return idioms.BY_FEATURE[feature](memory, operand) if feature in idioms.BY_FEATURE else None

    def simple(self, place: Place) -> Statement:
        rng = self.rng
        if "algebra" in self.features and rng.random() < 0.6:
            formula = self.formula(self.random_type(), rng.randint(3, 4), [])
            return self.write(0, binary("sub", digest(formula), self.read(0)))
        roll = rng.random() * (0.5 if "tangle" in self.features else 1)
        if roll < 0.15:
            lines = f"$tscaled = mul i32 $0, 5\n$r = add i32 $tscaled, {rng.randrange(64)}"
            return self.write(0, Expression(I32, lines, [self.read(0)]))
        if roll < 0.25 and fits_own_memory(kind := self.random_type()):
            return Statement("do", [self.memory.store_own(kind, self.operands(1, False))])
        others = rng.sample(sorted(self.features), min(5, len(self.features)))
        # Few places suit these, so they come first there.
        rare = {"matrix", "matrix-in-branch", "lanes", "exits"} if place.lockstep else set()
        favoured = sorted(self.features & (rare | {"denormals"})) if roll > 0.7 else []
        for feature in rng.sample(favoured, len(favoured)) + others if roll > 0.45 else ():
            if made := self.special(feature, place):
                return Statement("do", [made]) if made.type == VOID else self.mix_into_variable(made)
        variable = rng.randrange(1, len(self.variables))
        depth = rng.randint(0, 1 if "tangle" in self.features or self.variables[variable].length > 8 else 3)
        return self.write(variable, self.expression(self.variables[variable], depth, self.uniform[variable]))

    def lockstep(self, place: Place) -> Statement:
        """A branch or a loop that the whole workgroup takes alike."""
        inner = replace(place, depth=place.depth + 1, sealed=True)
        if self.rng.random() < 0.7 and place.loops < 3:
            body = self.body(replace(inner, loops=place.loops + 1), 5)
            return Statement(self.rng.choice(("while", "repeat")), [Expression(I32, "%n")], [body])
        test = Expression(I1, f"$tbit = and i32 %n, {1 << self.rng.randrange(4)}\n$r = icmp eq i32 $tbit, 0")
        return Statement("if", [test], [self.body(inner, 3), self.body(inner, 2)])

    def maze(self, place: Place) -> Statement:
        rooms = self.rng.randint(3, 7)
        backwards = self.rng.choice((0, 0.2, 0.4))
        links = [(self.rng.randint(1 if self.rng.random() < backwards else i + 1, rooms), i + 1) for i in range(rooms)]
        links = [(a, b) if self.rng.choice((True, False)) else (b, a) for a, b in links]
        inner = replace(place, depth=place.depth + 2, loops=place.loops + 1, converges=False, lockstep=False)
        return Statement("maze", [self.condition() for _ in links], [self.body(inner, 1) for _ in links], links=links)

    def statement(self, place: Place) -> Statement:
        rng = self.rng
        self.budget -= 1
        shapes = sorted(self.features & SHAPES)
        if not shapes or self.budget <= 0 or place.depth > 4 or rng.random() < self.plain_share:
            return self.simple(place)
        shape = rng.choice(shapes + (["ifs"] if "ifs" in shapes else []))
        inner = replace(place, depth=place.depth + 1, lockstep=False)
        if shape == "lockstep":
            return self.lockstep(place)
        if shape == "traps":
            test = Expression(I1, "$r = icmp eq i32 $0, 1592594996", [self.leaf(I32, self.wants_uniform())])
            return Statement("trap", [test], number=int(rng.random() < 0.8))
        if shape == "loops" and place.loops < 3:
            bound = self.expression(I32, 1, self.wants_uniform())
            return Statement(rng.choice(("while", "repeat")), [bound],
                             [self.body(replace(inner, loops=place.loops + 1), 4)])
        if shape == "escapes" and not place.sealed and (place.loops or rng.random() < 0.3):
            kind = rng.choice(("break", "break", "continue", "return")) if place.loops else "return"
            self.has_returned |= kind == "return"
            return Statement(kind, [self.condition(bool(self.features & LANES_MEET), kind == "return")],
                             [self.body(replace(inner, converges=False), 1)],
                             rng.choice((0, 0, 1, 2)))
        if shape == "switches":
            bodies = [self.body(inner, 1) for _ in range(rng.randint(2, 5))]
            return Statement("switch", [self.expression(I32, 1, self.wants_uniform())], bodies,
                             rng.getrandbits(5) & rng.getrandbits(5))
        if shape == "mazes" and place.loops < 2:
            return self.maze(place)
        if "ifs" in shapes:
            return Statement("if", [self.condition()], [self.body(inner, 3), self.body(inner, rng.choice((0, 2)))])
        return self.simple(place)

    def body(self, place: Place, most: int) -> list[Statement]:
        count = self.rng.randint(min(1, most // 2), most)
        return [each for _ in range(count) for each in self.observed(self.statement(place))]

    def whole_body(self) -> list[Statement]:
        body = [self.write(i, self.memory.load_input(kind, self.source(self.uniform[i])))
                for i, kind in enumerate(self.variables) if i > 0 and self.rng.random() < 0.85]
        while self.budget > 0:
            body += self.observed(self.statement(Place()))
        return body

    def kernel(self) -> Function:
        body, stores, offset = self.whole_body(), [], OWN_BYTES
        for variable in range(len(self.variables)):
            store, offset = store_result(self.read(variable), offset)
            stores.append(store)
        self.program.lane_bytes = -(-offset // 16) * 16
        return Function("", VOID, [], self.variables, body, stores, self.mode)

    def helper(self) -> Function:
        name, result = f"f{len(self.program.functions)}", self.random_type()
        if self.program.functions and self.rng.random() < 0.6:
            result, self.parameters = self.program.functions[-1].result, self.program.functions[-1].parameters
        body = self.whole_body()
        if self.rng.random() < 0.3:
            arguments = "".join(f", {kind} ${i}" for i, kind in enumerate(self.parameters))
            again = Expression(result, f"$tdeeper = add i32 %depth, 1\n"
                               f"$r = call {result} @$p.{name}({CONTEXT}, i32 $tdeeper{arguments})",
                               [self.leaf(kind, False) for kind in self.parameters])
            test = Expression(I1, "$tshallow = icmp ult i32 %depth, 2\n$r = and i1 $tshallow, $0", [self.condition()])
            body.append(Statement("recurse", [test], [[self.mix_into_variable(again)], []]))
        trace = Expression(VOID, f"$tp = getelementptr i8, ptr addrspace(1) %own, i32 {OWN_BYTES - 4}\n"
                           "store i32 $0, ptr addrspace(1) $tp", [self.read(0)])
        return Function(name, result, self.parameters, self.variables, body, [self.expression(result, 2, False), trace],
                        self.rng.choice((self.mode, EITHER_MODE)))


def generate(seed: int, machine: Machine, without: frozenset[str] = frozenset()) -> Program:
    rng = random.Random(seed)
    features = {name for name, chance in FEATURES.items() if rng.random() < chance} - without
    groups, group_size = rng.choice(((1, 64), (1, 64), (1, 64), (2, 64), (1, 128), (1, 40), (2, 7), (1, 96)))
    if features & {"matrix", "matrix-in-branch"}:
        groups, group_size, features = 1, 64, features | {"lockstep"} - without
    mode = ""
    if "denormals" in features:
        mode, features = rng.choice(list(FLUSHING)), features - KEEP_DENORMALS
    program = Program(f"k{seed}", [], groups, group_size, OWN_BYTES, seed)
    for _ in range(rng.randint(1, 3) if "calls" in features else 0):
        program.functions.append(_FunctionMaker(rng, features, machine, program, mode, is_kernel=False).helper())
    program.functions.append(_FunctionMaker(rng, features, machine, program, mode, is_kernel=True).kernel())
    return program

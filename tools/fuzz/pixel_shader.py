"""A pixel shader as a tree: its LLVM IR, and what the host says that it exports and stores.

The host runs every lane of every quad. A helper lane, and a demoted one, computes like any other, but has no effect.
All values are 32-bit integers. Variable 0 is the trace, which nothing reads but its own updates and the export.
"""
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..shader_launch import SCRATCH_OFFSET, SCRATCH_WORDS, Array, Buffer, ShaderLaunch, unwritten

VARIABLES, SLOTS, ATTRIBUTES, MOST_ROUNDS = 4, 4, 3, 4
TABLE_AT, OWN_AT, RINGS_AT, PRIMITIVE_MASK = 0x10000, 0x20000, 0x30000, 0x240
BINARY = {"add": operator.add, "sub": operator.sub, "xor": operator.xor, "and": operator.and_, "mul": operator.mul}
OPENING = """target triple = "amdgcn-mesa-mesa3d"
define amdgpu_ps void @main(ptr addrspace(1) inreg %table, ptr addrspace(1) inreg %out, i32 inreg %uniform,
                            i32 inreg %mask, <2 x i32> %inputs, <2 x float> %ij, <2 x i32> %lanes) {
%lane = extractelement <2 x i32> %lanes, i32 0
%i = extractelement <2 x float> %ij, i32 0
%j = extractelement <2 x float> %ij, i32 1"""


@dataclass(frozen=True)
class Value:
    """Of a kind in BINARY, or:

    constant, variable, input, uniform    `number` is the value, or says which
    shift                                 its operand, moved right by `number`
    load                                  the table's entry that its operand picks
    dpp, swizzle                          its operand in the lane of the quad that `number` picks for each lane
    live                                  1 in a lane that is no helper
    flat, smooth                          channel `number` of the attributes, at the first vertex or interpolated
    """
    kind: str
    operands: Sequence["Value"] = ()
    number: int = 0


@dataclass(frozen=True)
class Step:
    """One of these kinds. A test holds where the low byte of `value` is below `number`.

    set             variable `number` gets the value
    store, atomic   the lane's slot `number` gets the value, or adds it and leaves its old contents in the trace
    if              runs one of two bodies
    loop            runs its body as often as the low bits of the value say
    demote, kill    the lanes that pass the test
    """
    kind: str
    value: Value
    number: int = 0
    bodies: Sequence[Sequence["Step"]] = ()


class _Writer:
    def __init__(self, generation: int) -> None:
        self.generation = generation
        self.slots = [f"%v{i} = alloca i32, addrspace(5)" for i in range(VARIABLES)]
        self.lines = [f"store i32 {i}, ptr addrspace(5) %v{i}" for i in range(VARIABLES)]

    def emit(self, instruction: str) -> str:
        self.lines.append(f"%t{len(self.lines)} = {instruction}")
        return f"%t{len(self.lines) - 1}"

    def call(self, kind: str, name: str, arguments: str) -> str:
        return self.emit(f"call {kind} @llvm.amdgcn.{name}({arguments})")

    def dpp(self, source: str, pattern: int) -> str:
        moved = self.call("i32", "update.dpp.i32", f"i32 poison, i32 {source}, i32 {pattern}, i32 15, i32 15, i1 1")
        return self.call("i32", "wqm.i32", f"i32 {moved}")

    def attribute(self, value: Value) -> str:
        place = f"i32 {value.number % 4}, i32 {value.number // 4}, i32 %mask"
        if self.generation < 11 and value.kind == "flat":
            return self.call("float", "interp.mov", f"i32 2, {place}")
        if self.generation < 11:
            first = self.call("float", "interp.p1", f"float %i, {place}")
            return self.call("float", "interp.p2", f"float {first}, float %j, {place}")
        corners = self.call("float", "lds.param.load", place)
        if value.kind == "flat":
            return self.emit(f"bitcast i32 {self.dpp(self.emit(f'bitcast float {corners} to i32'), 0)} to float")
        first = self.call("float", "interp.inreg.p10", f"float {corners}, float %i, float {corners}")
        return self.call("float", "interp.inreg.p2", f"float {corners}, float %j, float {first}")

    def value(self, value: Value) -> str:
        operands = [self.value(operand) for operand in value.operands]
        match value.kind:
            case "constant":
                return str(value.number)
            case "uniform":
                return "%uniform"
            case "variable":
                return self.emit(f"load i32, ptr addrspace(5) %v{value.number}")
            case "input":
                return self.emit(f"extractelement <2 x i32> %inputs, i32 {value.number}")
            case "shift":
                return self.emit(f"lshr i32 {operands[0]}, {value.number}")
            case "load":
                index = self.emit(f"and i32 {operands[0]}, 63")
                address = self.emit(f"getelementptr i32, ptr addrspace(1) %table, i32 {index}")
                return self.emit(f"load i32, ptr addrspace(1) {address}")
            case "dpp":
                return self.dpp(operands[0], value.number)
            case "swizzle":
                moved = self.call("i32", "ds.swizzle", f"i32 {operands[0]}, i32 {0x8000 | value.number}")
                return self.call("i32", "wqm.i32", f"i32 {moved}")
            case "live":
                return self.emit(f"zext i1 {self.call('i1', 'live.mask', '')} to i32")
            case "flat" | "smooth":
                return self.emit(f"fptosi float {self.attribute(value)} to i32")
        return self.emit(f"{value.kind} i32 {operands[0]}, {operands[1]}")

    def test(self, value: str, predicate: str, limit: int) -> str:
        return self.emit(f"icmp {predicate} i32 {self.emit(f'and i32 {value}, 255')}, {limit}")

    def access(self, step: Step, value: str) -> None:
        slot = self.emit(f"getelementptr [{SLOTS} x i32], ptr addrspace(1) %out, i32 %lane, i32 {step.number}")
        if step.kind == "store":
            self.lines.append(f"store i32 {value}, ptr addrspace(1) {slot}")
            return
        old = self.emit(f'atomicrmw add ptr addrspace(1) {slot}, i32 {value} syncscope("agent") monotonic')
        trace = self.emit(f"add i32 {old}, {self.value(Value('variable'))}")
        self.lines.append(f"store i32 {trace}, ptr addrspace(5) %v0")

    def branch(self, step: Step, value: str) -> None:
        name = self.test(value, "ult", step.number)[1:]
        self.lines.append(f"br i1 %{name}, label %{name}.0, label %{name}.1")
        for side, body in enumerate(step.bodies):
            self.lines.append(f"{name}.{side}:")
            self.steps(body)
            self.lines.append(f"br label %{name}.end")
        self.lines.append(f"{name}.end:")

    def loop(self, step: Step, value: str) -> None:
        name = self.emit(f"and i32 {value}, {MOST_ROUNDS - 1}")[1:]
        self.slots.append(f"%{name}.left = alloca i32, addrspace(5)")
        self.lines += [f"store i32 %{name}, ptr addrspace(5) %{name}.left", f"br label %{name}.top", f"{name}.top:"]
        left = self.emit(f"load i32, ptr addrspace(5) %{name}.left")
        fewer, more = self.emit(f"sub i32 {left}, 1"), self.emit(f"icmp ne i32 {left}, 0")
        self.lines += [f"store i32 {fewer}, ptr addrspace(5) %{name}.left",
                       f"br i1 {more}, label %{name}.body, label %{name}.end", f"{name}.body:"]
        self.steps(step.bodies[0])
        self.lines += [f"br label %{name}.top", f"{name}.end:"]

    def steps(self, body: Sequence[Step]) -> None:
        for step in body:
            value = self.value(step.value)
            if step.kind == "set":
                self.lines.append(f"store i32 {value}, ptr addrspace(5) %v{step.number}")
            elif step.kind in ("demote", "kill"):
                name = "wqm.demote" if step.kind == "demote" else "kill"
                self.lines.append(f"call void @llvm.amdgcn.{name}(i1 {self.test(value, 'uge', step.number)})")
            else:
                {"if": self.branch, "loop": self.loop}.get(step.kind, self.access)(step, value)


def to_ir(body: Sequence[Step], generation: int) -> str:
    writer = _Writer(generation)
    writer.steps(body)
    channels = [writer.value(Value("variable", number=i)) for i in range(VARIABLES)]
    floats = ", ".join(f"float {writer.emit(f'bitcast i32 {channel} to float')}" for channel in channels)
    ending = f"call void @llvm.amdgcn.exp.f32(i32 0, i32 15, {floats}, i1 true, i1 true)\nret void\n}}\n"
    return "\n".join([OPENING, *writer.slots, *writer.lines, ending])


class _Host:
    def __init__(self, lanes: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.lanes = np.arange(lanes, dtype=np.uint32)
        self.covered = rng.random(lanes) < rng.choice((0.1, 0.5, 0.8))
        self.covered[rng.integers(lanes)] = True
        self.live, self.running = self.covered.copy(), np.ones(lanes, bool)
        self.inputs = rng.integers(1 << 32, size=(lanes, 2), dtype=np.uint32)
        self.table = rng.integers(1 << 32, size=64, dtype=np.uint32)
        self.uniform = int(rng.integers(1 << 32))
        # Small whole numbers, so that interpolation is exact.
        self.ij = rng.integers(64, size=(lanes, 2)).astype(np.float32)
        self.attributes = rng.integers(256, size=(4 * ATTRIBUTES, 3)).astype(np.float32)
        self.variables = np.tile(np.arange(VARIABLES, dtype=np.uint32), (lanes, 1))
        self.own = np.zeros((lanes, SLOTS), np.uint32)

    def value(self, value: Value) -> Array:
        operands = [self.value(operand) for operand in value.operands]
        result: Array
        match value.kind:
            case "constant" | "uniform":
                result = np.full_like(self.lanes, value.number if value.kind == "constant" else self.uniform)
            case "variable" | "input":
                result = (self.variables if value.kind == "variable" else self.inputs)[:, value.number]
            case "shift":
                result = operands[0] >> value.number
            case "load":
                result = self.table[operands[0] & 63]
            case "dpp" | "swizzle":
                result = operands[0][self.lanes // 4 * 4 + (value.number >> 2 * (self.lanes & 3) & 3)]
            case "live":
                result = self.live
            case "flat" | "smooth":
                corners = self.attributes[value.number]
                result = corners[0] + self.ij @ corners[1:] * (value.kind == "smooth")
            case _:
                result = BINARY[value.kind](*operands)
        return result.astype(np.uint32)

    def run(self, body: Sequence[Step], here: Array) -> None:
        for step in body:
            here = here & self.running
            value, acting = self.value(step.value), here & self.live
            passing = here & (value & 255 < step.number)
            match step.kind:
                case "set":
                    self.variables[here, step.number] = value[here]
                case "store":
                    self.own[acting, step.number] = value[acting]
                case "atomic":
                    self.variables[acting, 0] += self.own[acting, step.number]
                    self.own[acting, step.number] += value[acting]
                case "if":
                    self.run(step.bodies[0], passing)
                    self.run(step.bodies[1], here & ~passing)
                case "loop":
                    for done in range(MOST_ROUNDS - 1):
                        self.run(step.bodies[0], here & (value % MOST_ROUNDS > done))
                case _:
                    self.live &= ~passing
                    self.running &= ~passing | (step.kind == "demote")


def write_case(body: Sequence[Step], generation: int, wave_size: int, seed: int, path: Path) -> Path:
    """Writes the launch file `path`, and the module beside it."""
    host = _Host(wave_size, seed)
    host.run(body, host.running)
    colours = np.where(host.live[:, None], host.variables, unwritten(wave_size))
    module = path.with_suffix(".ll")
    module.write_text(to_ir(body, generation))
    sgprs = [RINGS_AT, 0, TABLE_AT, 0, OWN_AT, 0, host.uniform, PRIMITIVE_MASK, SCRATCH_OFFSET]
    memory = {TABLE_AT: Buffer(host.table), OWN_AT: Buffer(np.zeros_like(host.own), host.own),
              RINGS_AT: Buffer(np.array(SCRATCH_WORDS, np.uint32))}
    return ShaderLaunch(
        "pixel", wave_size, np.array(sgprs, np.uint32),
        np.column_stack([host.inputs, host.ij.view(np.uint32), host.lanes]), host.covered.astype(np.uint8),
        host.attributes, memory, {"mrt0": Buffer(unwritten(wave_size), colours)},
        {"primitive_mask": PRIMITIVE_MASK}).write(path, module)

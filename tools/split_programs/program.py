"""A kernel and a tree of calls below it, as two modules. Every function hashes all that it is given and gets back."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

from tools.split_programs.values import MASK, Body, Value, mix, random_value

GROUP_SIZE = (16, 2, 2)
GROUPS = (2, 2, 1)
INPUTS = ("workitem.id.x", "workitem.id.y", "workitem.id.z", "workgroup.id.x", "workgroup.id.y", "dispatch.ptr",
          "implicitarg.ptr")
# llc gives a kernel only as many registers as its own module uses.
RESERVE = {"gfx9": "~{v127},~{a63},~{s95}", "gfx1": "~{v191},~{s105}"}


@dataclass
class Call:
    callee: Function
    through_pointer: bool
    in_some_lanes: bool


@dataclass
class Function:
    name: str
    side: int
    parameters: list[Value]
    result: Value
    inputs: list[str]
    kept: int
    """How many VGPRs, and as many SGPRs, hold values across its calls."""
    clobbers: str
    stack: str
    calls: list[Call] = field(default_factory=list)
    linkage: str = ""


def read_input(body: Body, name: str) -> str:
    if not name.endswith("ptr"):
        return body.value(f"call i32 @llvm.amdgcn.{name}()")
    pointer = body.value(f"call ptr addrspace(4) @llvm.amdgcn.{name}()")
    offset = 4 if name == "dispatch.ptr" else 12  # Both hold the workgroup's size.
    address = body.value(f"getelementptr i8, ptr addrspace(4) {pointer}, i32 {offset}")
    return body.value(f"load i32, ptr addrspace(4) {address}")


def write_call(body: Body, call: Call, state: str, uniform: str) -> str:
    callee, label = call.callee, f"call{len(body.lines)}"
    condition = body.value(f"icmp ne i32 {body.value(f'and i32 {state}, 48')}, 0") if call.in_some_lanes else "true"
    body.lines += [f"br label %{label}.test", f"{label}.test:",
                   f"br i1 {condition}, label %{label}, label %{label}.end", f"{label}:"]
    arguments: list[str] = []
    for parameter in callee.parameters:
        value = parameter.make(body, uniform if parameter.attribute == "inreg" else state)
        if parameter.attribute == "byval":
            body.lines.insert(0, f"%{label}.{len(arguments)} = alloca {parameter.type}, addrspace(5)")
            body.lines.append(f"store {parameter.type} {value}, ptr addrspace(5) %{label}.{len(arguments)}")
            value = f"%{label}.{len(arguments)}"
        arguments.append(f"{parameter.parameter} {value}")
    target = f"@{callee.name}"
    if call.through_pointer:
        target = body.value(f'call ptr asm "", "=v,0"(ptr {target})')
    result = body.value(f"call {callee.result.attribute} {callee.result.type} {target}({', '.join(arguments)})")
    folded = callee.result.fold(body, state, result)
    body.lines += [f"br label %{label}.end", f"{label}.end:"]
    return body.value(f"phi i32 [{state}, %{label}.test], [{folded}, %{label}]")


def write_body(body: Body, function: Function, state: str) -> str:
    for name in function.inputs:
        state = body.mix(state, read_input(body, name))
    uniform = body.value(f"mul i32 {read_input(body, 'workgroup.id.x')}, 77777")
    uniform = body.value(f"add i32 {uniform}, 12345")
    kept = []
    for index in range(function.kept):
        for bank, source in (("v", state), ("s", uniform)):
            value = body.value(f"add i32 {source}, {index}")
            kept.append(body.value(f'call i32 asm sideeffect "", "={bank},0"(i32 {value})'))
    slot = ""
    if function.stack:
        size = "i32 3" if function.stack != "dynamic" else "i32 " + body.value('call i32 asm "", "=s,0"(i32 3)')
        slot = body.value(f"alloca i32, {size}, align {128 if function.stack == 'aligned' else 4}, addrspace(5)")
        body.lines.append(f"store volatile i32 {state}, ptr addrspace(5) {slot}")
    text = "\\0A".join(f"{name[0]}_mov_b32 {name}, -1" for name in function.clobbers.split())
    constraints = ",".join(f"~{{{name}}}" for name in function.clobbers.split())
    body.lines.append(f'call void asm sideeffect "{text}", "{constraints}"()')
    for call in function.calls:
        state = write_call(body, call, state, uniform)
    if slot:
        kept.append(body.value(f"load volatile i32, ptr addrspace(5) {slot}"))
    for value in kept:
        state = body.mix(state, value)
    return state


def expect(function: Function, state: int, inputs: dict[str, int]) -> int:
    for name in function.inputs:
        state = mix(state, inputs[name])
    uniform = inputs["workgroup.id.x"] * 77777 + 12345
    kept = [(source + index) & MASK for index in range(function.kept) for source in (state, uniform)]
    kept += [state] if function.stack else []
    for call in function.calls:
        if call.in_some_lanes and state & 48 == 0:
            continue
        inner = 1
        for parameter in call.callee.parameters:
            inner = parameter.expect(inner, uniform if parameter.attribute == "inreg" else state)
        state = call.callee.result.expect(state, expect(call.callee, inner, inputs))
    for value in kept:
        state = mix(state, value)
    return state


class Program:
    """The kernel is on side 0."""

    def __init__(self, seed: int, chip: str) -> None:
        rng = random.Random(seed)
        self.chip = chip
        # Where the stack has a descriptor, llc 22 passes `inreg` arguments over it, and looks for them in s16 and up.
        has_descriptor = not chip.startswith(("gfx94", "gfx95", "gfx11", "gfx12"))
        self.attributes = ("byval",) if has_descriptor else ("inreg", "inreg", "byval")
        self.functions = [self._random_function(rng, index) for index in range(rng.randint(3, 6))]
        self.functions[0].side, self.functions[1].side = 0, 1
        for index, callee in enumerate(self.functions[1:], 1):
            caller = self.functions[rng.randrange(max(0, index - 2), index)]
            caller.calls.append(Call(callee, rng.random() < 0.25, rng.random() < 0.4))
            callee.linkage = rng.choice(["", "hidden", "weak", *["internal"] * 3 * (caller.side == callee.side)])

    def _random_function(self, rng: random.Random, index: int) -> Function:
        clobbers = [f"v{rng.randrange(60)}" for _ in range(rng.choice([0, 2, 12]))]
        clobbers += [f"s{rng.randrange(36, 90)}" for _ in range(rng.choice([0, 2, 40]))]
        parameters = [random_value(rng, self.attributes) for _ in range(rng.randrange(7))]
        return Function(f"f{index}", rng.randrange(2), parameters, random_value(rng),
                        rng.sample(INPUTS, rng.randrange(4)), rng.choice([0, 1, 4, 20]),
                        " ".join(sorted(set(clobbers))), rng.choice(["", "", "fixed", "aligned", "dynamic"]))

    def module(self, side: int, for_llc: bool) -> str:
        text = ['target triple = "amdgcn-amd-amdhsa"']
        for function in self.functions[1:]:
            head = f"{function.result.attribute} {function.result.type} @{function.name}"
            parameters = ", ".join(f"{value.parameter} %p{i}" for i, value in enumerate(function.parameters))
            if function.side != side:
                text.append(f"declare {'hidden' * (function.linkage == 'hidden')} {head}({parameters})")
                continue
            body, state = Body(), "1"
            for index, value in enumerate(function.parameters):
                name = f"%p{index}"
                if value.attribute == "byval":
                    name = body.value(f"load {value.type}, ptr addrspace(5) {name}")
                state = value.fold(body, state, name)
            result = function.result.make(body, write_body(body, function, state))
            text += [f"define {function.linkage} {head}({parameters}) noinline {{", *body.lines,
                     f"ret {function.result.type} {result}", "}"]
        return "\n".join(text + (self._kernel(RESERVE[self.chip[:4]] if for_llc else "") if side == 0 else [])) + "\n"

    def _kernel(self, reserve: str) -> list[str]:
        body, index = Body(), "0"
        for name, size in zip(INPUTS[4::-1], (*GROUPS[1::-1], *GROUP_SIZE[::-1])):
            index = body.value(f"add i32 {body.value(f'mul i32 {index}, {size}')}, {read_input(body, name)}")
        body.lines.append(f'call void asm sideeffect "", "{reserve}"()')
        state = write_body(body, self.functions[0], body.value(f"mul i32 {index}, 2654435761"))
        address = body.value(f"getelementptr i32, ptr addrspace(1) %out, i32 {index}")
        return ['define amdgpu_kernel void @test(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,64" {',
                *body.lines, f"store i32 {state}, ptr addrspace(1) {address}", "ret void", "}"]

    def results(self) -> list[int]:
        results = []
        for index in range(GROUPS[0] * GROUPS[1] * 64):
            inputs, rest = dict.fromkeys(INPUTS[5:], GROUP_SIZE[0] | GROUP_SIZE[1] << 16), index
            for name, size in zip(INPUTS, (*GROUP_SIZE, *GROUPS[:2])):
                rest, inputs[name] = divmod(rest, size)
            results.append(expect(self.functions[0], index * 2654435761 & MASK, inputs))
        return results

"""A random program as a tree, and its LLVM IR.

Variables are stack slots, and each operation guards itself against undefined behaviour. So any statement may be
deleted, and any expression replaced by another of its type: that is all the reducer does.
Lines that start with `;host` are comments to a GPU compiler and code on the host, which drops lines ending in `;gpu`.
"""
import re
import zlib
from dataclasses import dataclass, field

from .ir_types import I32, VOID, Type

INPUT_BYTES = 2048
OWN_BYTES = 64  # Of global, LDS and private memory that only one lane writes.
SHARED_BYTES = 64  # At the start of the output, for atomics that commute and stores that agree.
MOST_ROUNDS = 4
CONTEXT = "ptr addrspace(1) %in, ptr addrspace(1) %own, i32 %tid, i32 %n"
# The bases of a lane's own memory. Each has a variable `.cursor`; `%flat` starts as `%own`.
SPACES = {"%own": "ptr addrspace(1)", "%lds": "ptr addrspace(3)", "%private": "ptr addrspace(5)", "%flat": "ptr"}
RECORD = "{i8, [2 x i32], i64, {i1, i16}}"  # The type of the variable `%record`.
PLACEHOLDER = re.compile(r"\$(\d+|[a-z])")


@dataclass
class Expression:
    """Lines of IR, where `$0`, `$1`... are the operands, `$r` the result, `$t` a prefix for temporaries, `$l` the
    same where a label is defined, and `$p` the program's name. `$i` is the round of the innermost loop, and `$m` marks
    the place where lanes meet.
    Without `$r`, and of a type, it is an operand's own text."""
    type: Type
    template: str
    operands: list["Expression"] = field(default_factory=list)
    definition: str = ""  # Of a function that it calls.


@dataclass
class Statement:
    """One of these kinds, with `number` as given:

    do      evaluates its expression
    if      runs one of two bodies; `recurse` is alike, but the reducer must keep its test
    switch  runs the body that its expression picks; those whose bit is set in `number` fall through
    while   tests, then runs its body; at most MOST_ROUNDS times
    repeat  runs its body, then tests
    break   if its expression holds, runs its body and leaves the loop `number` levels out; `continue` is alike
    return  likewise, for the function
    trap    likewise, for the launch; its expression never holds
    maze    bodies that branch to each other on their expressions, as `links` says, until fuel runs out
    """
    kind: str
    expressions: list[Expression]
    bodies: list[list["Statement"]] = field(default_factory=list)
    number: int = 0
    links: list[tuple[int, int]] = field(default_factory=list)


@dataclass
class Function:
    """A kernel, or a helper that also takes a recursion depth and `parameters`."""
    name: str
    result: Type
    parameters: list[Type]
    variables: list[Type]
    body: list[Statement]
    ending: list[Expression]  # A kernel's stores of its results, or the value that a helper returns.
    attributes: str = ""


@dataclass
class Program:
    name: str
    functions: list[Function]  # The kernel is last.
    groups: int
    group_size: int
    lane_bytes: int  # Of the output: OWN_BYTES, then the results.
    data_seed: int

    @property
    def output_bytes(self) -> int:
        return SHARED_BYTES + self.groups * self.group_size * self.lane_bytes


class _Writer:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.lines: list[str] = []
        self.slots: list[str] = []
        self.count = 0
        self.loops: list[str] = []
        self.in_kernel = False
        self.definitions: dict[str, None] = {}

    def fresh(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def counter(self, name: str) -> None:
        self.slots.append(f"%{name}.slot = alloca i32, addrspace(5)")
        self.lines.append(f"store i32 0, ptr addrspace(5) %{name}.slot")

    def step(self, name: str, counter: str) -> None:
        self.lines += [f"%{name}.old = load i32, ptr addrspace(5) %{counter}.slot",
                       f"%{name}.new = add i32 %{name}.old, 1",
                       f"store i32 %{name}.new, ptr addrspace(5) %{counter}.slot"]

    def mark(self, round_number: str) -> str:
        """Sets the lane's clock. Lanes meet only in the kernel."""
        if not self.in_kernel:
            return ""
        return f";host call void @host_mark(i32 {len(self.loops)}, i32 {self.count}, i32 {round_number})"

    def value(self, expression: Expression) -> str:
        if expression.type != VOID and "$r" not in expression.template:
            return expression.template
        names = {str(i): self.value(operand) for i, operand in enumerate(expression.operands)}
        result = self.fresh("%e")
        names.update(r=result, t=f"{result}.", l=f"{result[1:]}.", p=self.program.name, m=self.mark("0"),
                     i=f"%{self.loops[-1]}.old" if self.loops else "0")
        pieces = PLACEHOLDER.split(expression.template)
        pieces[1::2] = map(names.__getitem__, pieces[1::2])
        self.lines.append("".join(pieces))
        if expression.definition:
            self.definitions[expression.definition.replace("$p", self.program.name) + "\n"] = None
        return result

    def block(self, label: str, body: list[Statement], then: str) -> None:
        self.lines.append(f"{label}:")
        self.statements(body)
        self.lines.append(f"br label %{then}")

    def branch(self, condition: str, if_true: str, if_false: str) -> None:
        self.lines.append(f"br i1 {condition}, label %{if_true}, label %{if_false}")

    def statements(self, body: list[Statement]) -> None:
        writers = {"if": self.choice, "recurse": self.choice,
                   "switch": self.switch, "while": self.loop, "repeat": self.loop, "maze": self.maze}
        for statement in body:
            if statement.kind == "do":
                self.value(statement.expressions[0])
            else:
                name = self.fresh(statement.kind)
                writers.get(statement.kind, self.escape)(statement, name)
                self.lines.append(f"{name}.end:")

    def choice(self, statement: Statement, name: str) -> None:
        sides = [f"{name}.{i}" if body or i == 0 else f"{name}.end" for i, body in enumerate(statement.bodies)]
        self.branch(self.value(statement.expressions[0]), *sides)
        for side, body in zip(sides, statement.bodies):
            if side != f"{name}.end":
                self.block(side, body, f"{name}.end")

    def switch(self, statement: Statement, name: str) -> None:
        count = len(statement.bodies)
        selector = self.value(statement.expressions[0])
        cases = " ".join(f"i32 {value}, label %{name}.{value % count}" for value in range(1, count + 2))
        self.lines += [f"%{name}.on = and i32 {selector}, 7", f"switch i32 %{name}.on, label %{name}.0 [{cases}]"]
        for i, body in enumerate(statement.bodies):
            falls = statement.number >> i & 1 and i + 1 < count
            self.block(f"{name}.{i}", body, f"{name}.{i + 1}" if falls else f"{name}.end")

    def loop(self, statement: Statement, name: str) -> None:
        bound = self.value(statement.expressions[0])
        self.counter(name)
        self.lines += [f"%{name}.bound = and i32 {bound}, {MOST_ROUNDS - 1}", f"br label %{name}.top", f"{name}.top:"]
        self.step(name, name)
        self.lines += [self.mark(f"%{name}.new"), f"%{name}.more = icmp ult i32 %{name}.old, %{name}.bound"]
        test = f"br i1 %{name}.more, label %{name}.{{}}, label %{name}.end"
        self.lines.append(test.format("body") if statement.kind == "while" else f"br label %{name}.body")
        self.loops.append(name)
        self.block(f"{name}.body", statement.bodies[0], f"{name}.next")
        self.loops.pop()
        self.lines += [f"{name}.next:", f"br label %{name}.top" if statement.kind == "while" else test.format("top")]

    def escape(self, statement: Statement, name: str) -> None:
        target = "finish"
        if statement.kind == "trap":
            self.branch(self.value(statement.expressions[0]), f"{name}.taken", f"{name}.end")
            self.lines += [f"{name}.taken:", "call void @llvm.trap()" * statement.number, "unreachable"]
            return
        if statement.kind != "return" and self.loops:
            loop = self.loops[-1 - statement.number % len(self.loops)]
            target = f"{loop}.end" if statement.kind == "break" else f"{loop}.next"
        elif statement.kind != "return":
            target = f"{name}.end"
        body = statement.bodies[0]
        self.branch(self.value(statement.expressions[0]), f"{name}.taken" if body else target, f"{name}.end")
        if body:
            self.block(f"{name}.taken", body, target)

    def maze(self, statement: Statement, name: str) -> None:
        count = len(statement.bodies)
        self.counter(name)
        for i, (condition, targets) in enumerate(zip(statement.expressions, statement.links)):
            room = f"{name}.{i}"
            if i > 0:
                self.lines.append(f"{room}:")
            self.statements(statement.bodies[i])
            if min(targets) <= i:
                self.step(room, name)
                self.lines.append(f"%{room}.fuel = icmp ult i32 %{room}.old, {2 * MOST_ROUNDS}")
                self.branch(f"%{room}.fuel", f"{room}.on", f"{name}.{i + 1}" if i + 1 < count else f"{name}.end")
                self.lines.append(f"{room}.on:")
            self.branch(self.value(condition), *(f"{name}.{j}" if j < count else f"{name}.end" for j in targets))

    def kernel_opening(self, attributes: str) -> list[str]:
        program = self.program
        return [f"define amdgpu_kernel void @{program.name}(ptr addrspace(1) noalias %in, ptr addrspace(1) %out, "
                f'i32 %n) "amdgpu-flat-work-group-size"="1,{program.group_size}" {attributes} {{',
                "%tid = call i32 @llvm.amdgcn.workitem.id.x()",
                "%group = call i32 @llvm.amdgcn.workgroup.id.x()",
                f"%first = mul i32 %group, {program.group_size}",
                "%id = add i32 %first, %tid",
                f"%own = getelementptr [{program.lane_bytes} x i8], ptr addrspace(1) %out, i32 %id, i32 {SHARED_BYTES}"]

    def function(self, function: Function) -> str:
        self.lines, self.slots, self.in_kernel = [], [], function.result == VOID
        self.statements(function.body)
        self.lines += ["br label %finish", "finish:"]
        ending = [self.value(expression) for expression in function.ending]
        self.lines.append("ret void\n}" if function.result == VOID else f"ret {function.result} {ending[0]}\n}}")
        if self.in_kernel:
            opening = self.kernel_opening(function.attributes)
        else:
            parameters = "".join(f", {kind} %a{i}" for i, kind in enumerate(function.parameters))
            name = f"{self.program.name}.{function.name}"
            inlining = ("noinline", "noinline", "alwaysinline", "")[zlib.crc32(name.encode()) % 4]
            opening = [f"define internal {function.result} @{name}"
                       f"({CONTEXT}, {I32} %depth{parameters}) {inlining} {function.attributes} {{"]
        code = "\n".join(self.lines)
        numbers = set(re.findall(r"%v(\d+)", code))
        used = [(i, kind) for i, kind in enumerate(function.variables) if str(i) in numbers]
        opening += [f"%v{i} = alloca {kind}, addrspace(5)" for i, kind in used] + self.slots
        cursors = [(name, pointer) for name, pointer in SPACES.items() if f"{name}.cursor" in code]
        opening += [f"{name}.cursor = alloca {pointer}, addrspace(5)" for name, pointer in cursors]
        if "%record" in code:
            opening += [f"%record = alloca {RECORD}, addrspace(5)",
                        f"store {RECORD} zeroinitializer, ptr addrspace(5) %record"]
        if "%spare" in code:
            opening.append("%spare = alloca i64, addrspace(5)")
        if "%private" in code:
            opening += [f"%private = alloca [{OWN_BYTES // 4} x i32], align 16, addrspace(5)",
                        f"call void @llvm.memcpy(ptr addrspace(5) align 16 %private, ptr addrspace(1) align 16 %in, "
                        f"i32 {OWN_BYTES}, i1 false)"]
        opening += [f"store {kind} zeroinitializer, ptr addrspace(5) %v{i}" for i, kind in used]
        if "%lds" in code:
            opening += [f"%lds = getelementptr [{OWN_BYTES} x i8], ptr addrspace(3) @{self.program.name}.lds, i32 %tid",
                        f"call void @llvm.memset(ptr addrspace(3) align 16 %lds, i8 90, i32 {OWN_BYTES}, i1 false)"]
        if "%zero" in code:  # No compiler can know that it is.
            opening.append(f"%zero = lshr i32 {'%group' if self.in_kernel else '%depth'}, 8")
        if "%flat" in code:
            opening.append("%flat = addrspacecast ptr addrspace(1) %own to ptr")
        opening += [f"store {pointer} {name}, ptr addrspace(5) {name}.cursor" for name, pointer in cursors]
        return "\n".join([*opening, code])


def to_ir(program: Program) -> str:
    """The program's functions and variables, without the heading of a module."""
    writer = _Writer(program)
    text = "\n".join(writer.function(function) for function in program.functions)
    table = ", ".join(f"i32 {i * 2654435761 % (1 << 32)}" for i in range(16))
    variables = {"lds": f"addrspace(3) global [{OWN_BYTES * program.group_size} x i8] poison",
                 "staging": "addrspace(3) global [256 x i32] poison",
                 "table": f"addrspace(4) constant [16 x i32] [{table}]"}
    lines = [f"@{program.name}.{name} = internal {variable}, align 16\n" for name, variable in variables.items()
             if f"@{program.name}.{name}" in text]
    return "".join([*lines, *writer.definitions]) + text + "\n"

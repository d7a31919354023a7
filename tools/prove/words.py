"""The formula language for the solver: the twin of src/ir/formula.h and of tools/ir_generate/cxx.py."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import z3

from tools.ir_generate.spec import CONSTANTS

# A solver's term, or a Python number or truth value where it is known; also Facts and units.
Term = Any

WRAPPING = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.BitAnd: operator.and_,
            ast.BitOr: operator.or_, ast.BitXor: operator.xor, ast.LShift: operator.lshift, ast.RShift: z3.LShR}
DIVISIONS = {ast.FloorDiv: z3.UDiv, ast.Mod: z3.URem}
COMPARISONS = {ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: z3.ULT, ast.LtE: z3.ULE, ast.Gt: z3.UGT,
               ast.GtE: z3.UGE}


@dataclass(frozen=True)
class Facts:
    zero: Term
    one: Term
    sign_bits: Term
    width: Term


def settled(term: Term, *operands: Term) -> Term:
    """A Python value if all the operands are, so that widths stay known and dead branches are never built."""
    if not all(isinstance(operand, int) for operand in operands):
        return term
    value = z3.simplify(term)
    return z3.is_true(value) if z3.is_bool(value) else value.as_long()


class Words:
    """Evaluates formulas on words of two dwords. A dword has 32 bits, or fewer in a proof at reduced width."""

    def __init__(self, functions: Mapping[str, ast.FunctionDef], dword: int) -> None:
        self.functions, self.dword, self.word = functions, dword, 2 * dword
        self.widths = {"b1": 1, "b16": dword // 2, "b32": dword, "b64": 2 * dword}
        self.primitives: dict[str, Callable[..., Term]] = {
            "mask": lambda count: (self.number(1) << count) - 1,
            "sx": lambda a, count: z3.If(z3.ULT(count, self.word), a << self.word - count >> self.word - count, a),
            "sar": operator.rshift,
            "slt": operator.lt,
            "min": lambda a, b: z3.If(z3.ULT(a, b), a, b),
            "max": lambda a, b: z3.If(z3.ULT(a, b), b, a),
            "smin": lambda a, b: z3.If(a < b, a, b),
            "smax": lambda a, b: z3.If(a < b, b, a),
            "sdiv": lambda a, b: z3.If(b == 0, b, a / b),
            "srem": lambda a, b: z3.If(b == 0, b, z3.SRem(a, b)),
            "mul_high": functools.partial(self.high_product, z3.ZeroExt),
            "smul_high": functools.partial(self.high_product, z3.SignExt),
            "bit_length": lambda a: self.last_set(a, range(self.word), 1, 0),
            "count_trailing_zeros": lambda a: self.last_set(a, range(self.word)[::-1], 0, self.word),
            "popcount": lambda a: sum(z3.LShR(a, bit) & 1 for bit in range(self.word)),
            "reverse": lambda a: z3.Concat([z3.Extract(bit, bit, a) for bit in range(self.word)]),
        }

    def high_product(self, extend: Callable[[int, Term], Term], a: Term, b: Term) -> Term:
        return z3.Extract(2 * self.word - 1, self.word, extend(self.word, a) * extend(self.word, b))

    def last_set(self, a: Term, bits: range, added: int, otherwise: int) -> Term:
        result = self.number(otherwise)
        for bit in bits:
            result = z3.If(z3.Extract(bit, bit, a) == 1, self.number(bit + added), result)
        return result

    def number(self, value: Term) -> Term:
        if isinstance(value, int):
            return z3.BitVecVal(int(value), self.word)
        return z3.If(value, self.number(1), self.number(0)) if z3.is_bool(value) else value

    def unknown(self, name: str, bits: int) -> Term:
        return z3.ZeroExt(self.word - bits, z3.BitVec(name, bits))

    def cut(self, value: Term, bits: int) -> Term:
        return z3.ZeroExt(self.word - bits, z3.Extract(bits - 1, 0, self.number(value)))

    @staticmethod
    def truth(value: Term) -> Term:
        return bool(value) if isinstance(value, int) else value if z3.is_bool(value) else value != 0

    def choose(self, test: Term, first: Callable[[], Term], second: Callable[[], Term]) -> Term:
        test = self.truth(test)
        if isinstance(test, bool):
            return first() if test else second()
        return self.merge(test, first(), second())

    def merge(self, test: Term, a: Term, b: Term) -> Term:
        if isinstance(a, Facts):
            return Facts(*(self.merge(test, getattr(a, name), getattr(b, name)) for name in vars(a)))
        if isinstance(a, int) and isinstance(b, int) and a == b:
            return a
        are_truths = all(isinstance(each, bool) or z3.is_bool(each) for each in (a, b))
        return z3.If(test, a, b) if are_truths else z3.If(test, self.number(a), self.number(b))

    def call(self, name: str, *arguments: Term) -> Term:
        if name == "Facts":
            return Facts(*arguments)
        if name in self.primitives:
            return settled(self.primitives[name](*map(self.number, arguments)), *arguments)
        function = self.functions[name]
        return self.run(function.body, dict(zip((arg.arg for arg in function.args.args), arguments, strict=True)))

    def run(self, body: list[ast.stmt], names: dict[str, Term]) -> Term:
        match body[0]:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                return self.run(body[1:], {**names, name: self.evaluate(value, names)})
            case ast.If(test=test, body=inner):
                return self.choose(self.evaluate(test, names), lambda: self.run(inner, names),
                                   lambda: self.run(body[1:], names))
            case ast.Return(value=ast.expr() as value):
                return self.evaluate(value, names)
        raise ValueError(f"cannot run `{ast.unparse(body[0])}`")

    def evaluate(self, node: ast.expr, names: Mapping[str, Term]) -> Term:
        def inner(child: ast.expr) -> Term:
            return self.evaluate(child, names)

        match node:
            case ast.Constant(value=int(value)):
                if value >> self.word:
                    raise ValueError(f"{value:#x} does not fit a reduced word")
                return value
            case ast.Name(id=name):
                return names[name] if name in names else self.named_number(name)
            case ast.Attribute(value=ast.Name(id="Int" | "Float")):
                return self.named_number(ast.unparse(node))
            case ast.Attribute(value=owner, attr=name):
                return names[ast.unparse(node)] if ast.unparse(node) in names else getattr(inner(owner), name)
            case ast.BinOp(left=left, op=op, right=right) | ast.Compare(left=left, ops=[op], comparators=[right]):
                return self.binary(type(op), inner(left), inner(right))
            case ast.BoolOp(op=op, values=values):
                truths = [self.truth(inner(value)) for value in values]
                return settled((z3.And if isinstance(op, ast.And) else z3.Or)(truths), *truths)
            case ast.UnaryOp(op=op, operand=operand):
                value = inner(operand)
                return settled(z3.Not(self.truth(value)) if isinstance(op, ast.Not) else ~self.number(value), value)
            case ast.IfExp(test=test, body=body, orelse=other):
                return self.choose(inner(test), lambda: inner(body), lambda: inner(other))
            case ast.Call(func=ast.Name(id=name), args=args):
                return self.call(name, *map(inner, args))
            case ast.Call(func=method, args=args):
                return inner(method)(*map(inner, args))
        raise ValueError(f"cannot evaluate `{ast.unparse(node)}`")

    def named_number(self, name: str) -> int:
        return {"word": self.word, "dword": self.dword}.get(name) or CONSTANTS[name][0]

    def binary(self, op: type[Any], left: Term, right: Term) -> Term:
        a, b = self.number(left), self.number(right)
        if op in DIVISIONS:
            return settled(z3.If(b == 0, b, DIVISIONS[op](a, b)), left, right)
        return settled((WRAPPING.get(op) or COMPARISONS[op])(a, b), left, right)

    def unknown_facts(self, name: str, width: int) -> tuple[Facts, Term]:
        """Any facts about a value, and the condition that they are well formed."""
        count = self.unknown(f"{name}.sign_bits", width.bit_length())
        facts = Facts(self.unknown(f"{name}.zero", width), self.unknown(f"{name}.one", width), count, width)
        return facts, z3.And(z3.UGE(count, 1), z3.ULE(count, width))

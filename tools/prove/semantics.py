"""What one operation gives, with its poison: docs/internals/semantics.md for the solver."""

from __future__ import annotations

from dataclasses import dataclass

import z3

from tools.ir_generate.spec import Operation

from .floats import FloatUnit
from .words import Term, Words


@dataclass(frozen=True)
class Value:
    type: str
    bits: Term
    poison: tuple[Term, ...]  # For each dword.

    @property
    def any_poison(self) -> Term:
        return z3.Or(self.poison)


def dwords(type_name: str) -> int:
    return 2 if type_name == "b64" else 1


def clean(type_name: str, bits: Term) -> Value:
    return Value(type_name, bits, (z3.BoolVal(False),) * dwords(type_name))


def inherited_poison(op: Operation, result: str, operands: list[Value], aux: Term) -> tuple[Term, ...]:
    if_any = z3.Or([operand.any_poison for operand in operands])
    if op.poison == "never":
        return clean(result, 0).poison
    if op.poison == "decided" and result == "b1":
        decides = [z3.And(z3.Not(each.any_poison), each.bits == int(op.name == "bit_or")) for each in operands]
        return (z3.And(if_any, z3.Not(z3.Or(decides))),)
    if op.poison != "moves":
        return (if_any,) * dwords(result)
    if op.name == "select":
        test, first, second = operands
        return tuple(z3.Or(test.any_poison, z3.If(test.bits != 0, a, b)) for a, b in zip(first.poison, second.poison))
    if op.name == "extract":
        return (z3.If(aux == 0, *operands[0].poison),)
    return (*(dword for each in operands for dword in each.poison), z3.BoolVal(False))[:dwords(result)]


def apply(words: Words, op: Operation, result: str, operands: list[Value], aux: Term, flags: Term) -> Value:
    assert op.formula is not None
    source, width = words.widths[operands[0].type], words.widths[result]
    names = {"w": source, "width": width, "aux": aux, "flags": flags, "ieee": FloatUnit(words, source, width)}
    names |= {name: operand.bits for (name, _), operand in zip(op.operands, operands)}
    poison = inherited_poison(op, result, operands, aux)
    if op.poison_if:
        broken = words.truth(words.evaluate(op.poison_if, names))
        poison = tuple(z3.Or(broken, dword) for dword in poison)
    return Value(result, words.cut(words.evaluate(op.formula, names), width), poison)

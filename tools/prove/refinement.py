"""States that a rule's replacement refines its pattern."""

from __future__ import annotations

import ast
import itertools
from dataclasses import dataclass, field

import z3

from tools.ir_generate.rules import Rule
from tools.ir_generate.rules import Term as Pattern
from tools.ir_generate.spec import FLAGS, PREDICATES
from tools.ir_generate.typings import Typing, count_width

from .floats import FORMATS, FloatUnit, flushes
from .semantics import Value, apply, clean, dwords
from .words import Term, Words

AUX_LIMITS = {"int_predicate": len(PREDICATES["Int"]), "float_predicate": len(PREDICATES["Float"]), "position": 2,
              "half_ulps": 256}
FAST_MATH = ("no_nans", "no_infinities", "no_signed_zeros", "reciprocal", "contract", "approximate", "reassociate")


@dataclass
class Side:
    """What the pattern or the replacement leaves open."""

    choices: list[Term] = field(default_factory=list)  # Of `undef`, and of `freeze` on poison.
    any_bits: list[Term] = field(default_factory=list)  # When a float operation may give any bits.
    fast_math: Term = 0  # The flags of its float operations.


class Refinement:
    def __init__(self, rule: Rule, typing: Typing, words: Words) -> None:
        self.rule, self.typing, self.words = rule, typing, words
        self.values: dict[str, Value] = {}
        self.premises: list[Term] = []
        self.formulas = [each for term in rule.replacement.walk() for each in (term.number, term.aux, term.flags)]
        self.mentioned = {node.id for each in (rule.guard, *self.formulas) if each
                          for node in ast.walk(each) if isinstance(node, ast.Name)}
        width = words.widths[typing[rule.pattern]]
        self.names: dict[str, Term] = {"w": width, "ieee": FloatUnit(words, width, width)}
        self.source, self.target = Side(), Side()
        self.count = 0

    def counterexample(self) -> Term:
        """A formula that no assignment satisfies, if the rule is right."""
        before = self.match(self.rule.pattern)
        self.name_hints()
        if self.rule.guard:
            self.premises.append(self.words.truth(self.words.evaluate(self.rule.guard, self.names)))
        after = self.build(self.rule.replacement)
        differs = z3.Not(self.refines(before, after))
        tried = itertools.product(*(self.witnesses(choice, after) for choice in self.source.choices))
        return z3.And(*self.premises, *(z3.substitute(differs, *pairs) if pairs else differs for pairs in tried))

    def witnesses(self, choice: Term, after: Value) -> list[tuple[Term, Term]]:
        """Where to seek a choice of the pattern's that gives the replacement's result: 0, 1 and that result's parts."""
        size = choice.size()
        starts = [first for first in (0, size) if first + size <= self.words.word]
        parts = [z3.Extract(first + size - 1, first, after.bits) for first in starts]
        return [(choice, each) for each in (z3.BitVecVal(0, size), z3.BitVecVal(1, size), *parts)]

    def fresh(self, purpose: str) -> str:
        self.count += 1
        return f"{purpose}{self.count}"

    def choice(self, side: Side, type_name: str) -> Term:
        bits = z3.BitVec(self.fresh("choice"), self.words.widths[type_name])
        side.choices.append(bits)
        return z3.ZeroExt(self.words.word - bits.size(), bits)

    def leaf(self, term: Pattern, side: Side) -> Value:
        type_name = self.typing[term]
        width = self.words.widths[type_name]
        if term.kind == "undef":
            return clean(type_name, self.choice(side, type_name))
        if term.number:
            return clean(type_name, self.words.cut(self.words.evaluate(term.number, self.names), width))
        if isinstance(term.literal, float):
            bits = z3.simplify(z3.fpToIEEEBV(z3.FPVal(term.literal, FORMATS[width]())))
            return clean(type_name, self.words.number(bits.as_long()))
        if term.kind == "literal":
            return clean(type_name, self.words.number(term.literal % 2**width))
        if term.name not in self.values:
            bits = self.words.unknown(term.name, width)
            poison = tuple(z3.Bool(f"{term.name}.poison{index}") for index in range(dwords(type_name)))
            self.bind(term.name, clean(type_name, bits) if term.kind == "constant" else Value(type_name, bits, poison))
        return self.values[term.name]

    def bind(self, name: str, value: Value, is_computed: bool = False) -> None:
        """The bits of a poison operand are never seen, so they may be taken to agree with its facts."""
        self.values[name] = value
        if name[0].isupper():
            self.names[name] = value.bits
        elif name in self.mentioned:
            width = self.words.widths[value.type]
            facts, well_formed = self.words.unknown_facts(name, width)
            holds = self.words.call("holds", facts, value.bits)
            defined, keeps = z3.Bool(f"{name}.defined"), z3.Bool(f"{name}.keeps_denormals")
            self.premises += [well_formed, z3.Or(holds, is_computed and value.any_poison),
                              z3.Implies(defined, z3.Not(value.any_poison)),
                              z3.Implies(keeps, z3.Not(z3.Or(flushes(width, "inputs"), flushes(width, "results"))))]
            self.names |= {name: facts, f"{name}.defined": defined, f"{name}.keeps_denormals": keeps}

    def name_hints(self) -> None:
        """Whatever else a guard asks is about cost, and may have any answer."""
        for node in ast.walk(self.rule.guard) if self.rule.guard else ():
            if isinstance(node, ast.Attribute) and node.attr not in ("zero", "one", "sign_bits", "width"):
                self.names.setdefault(ast.unparse(node), self.words.unknown(ast.unparse(node), 4))

    def match(self, term: Pattern) -> Value:
        if term.op is None:
            value = self.leaf(term, self.source)
        else:
            operands = [self.match(operand) for operand in term.operands]
            for position, operand in enumerate(term.operands):
                if operand.kind == "constant" and (counted := count_width(term, position, self.typing)):
                    self.names[operand.name] = operands[position].bits & self.words.widths[counted] - 1
            if term.aux_variable:
                self.names[term.aux_variable] = aux = self.words.unknown(term.aux_variable, 8)
                self.premises.append(z3.ULE(aux, AUX_LIMITS[term.op.aux] - 1))
            flags = self.words.unknown(self.fresh("flags"), min(self.words.word, FLAGS["reassociate"].bit_length()))
            flags |= self.words.evaluate(term.flags, self.names) if term.flags else 0
            self.names[f"{'self' if term is self.rule.pattern else term.label}.flags"] = flags
            value = self.operate(term, operands, flags, self.source)
        if term.label:
            self.bind(term.label, value, is_computed=True)
        return value

    def build(self, term: Pattern) -> Value:
        if term.op is None:
            return self.leaf(term, self.target)
        flags = self.words.number(self.words.evaluate(term.flags, self.names) if term.flags else 0)
        return self.operate(term, [self.build(operand) for operand in term.operands], flags, self.target)

    def operate(self, term: Pattern, operands: list[Value], flags: Term, side: Side) -> Value:
        assert term.op
        type_name = self.typing[term]
        if term.op.name == "freeze":
            chosen = self.choice(side, type_name)
            kept = sum(z3.If(poison, chosen, operands[0].bits) & self.dword_mask(index)
                       for index, poison in enumerate(operands[0].poison))
            return clean(type_name, kept)
        aux = self.words.number(self.words.evaluate(term.aux, self.names) if term.aux else 0)
        value = apply(self.words, term.op, type_name, operands, aux, flags)
        if term.op.kind == "real":
            floats = [each for each, (_, role) in zip(operands, term.op.operands) if role not in ("int", "b32", "b1")]
            floats += [] if "gives_bits" in term.op.traits else [value]
            side.any_bits += [operand.any_poison for operand in operands]
            side.any_bits += [z3.And(flags & FLAGS["no_nans"] != 0, self.is_nan(each)) for each in floats]
            side.any_bits += [z3.And(flags & FLAGS["no_infinities"] != 0, self.is_infinite(each)) for each in floats]
            side.fast_math |= flags & sum(FLAGS[name] for name in FAST_MATH)
        return value

    def dword_mask(self, index: int) -> int:
        return (1 << self.words.dword) - 1 << index * self.words.dword

    def magnitude(self, value: Value) -> Term:
        return self.words.cut(value.bits, self.words.widths[value.type] - 1)

    def is_nan(self, value: Value) -> Term:
        return self.words.call("is_nan", value.bits, self.words.widths[value.type])

    def is_infinite(self, value: Value) -> Term:
        return self.magnitude(value) == self.words.call("infinity", self.words.widths[value.type])

    def gives_float(self, term: Pattern) -> bool:
        """Whether it is the result of float arithmetic, whose NaN may be any NaN."""
        if term.op is None or term.op.kind == "real":
            return term.op is not None and "gives_bits" not in term.op.traits and term.op.name != "fcanonicalize"
        return (term.op.kind == "sign" or term.op.name == "select") and self.gives_float(term.operands[-1])

    def refines(self, before: Value, after: Value) -> Term:
        same_float = z3.BoolVal(False)
        if self.gives_float(self.rule.pattern):
            any_sign = self.source.fast_math & FLAGS["no_signed_zeros"] != 0
            same_float = z3.Or(z3.And(self.is_nan(before), self.is_nan(after)),
                               z3.And(any_sign, self.magnitude(before) == 0, self.magnitude(after) == 0))
        is_open, may_stray = z3.Or(self.source.any_bits), z3.Or(self.target.any_bits)
        claims = [self.words.number(self.target.fast_math) & ~self.words.number(self.source.fast_math) == 0]
        for index, (was_poison, is_poison) in enumerate(zip(before.poison, after.poison)):
            equal = z3.Or((before.bits ^ after.bits) & self.dword_mask(index) == 0, same_float)
            agrees = z3.Or(is_open, z3.And(z3.Not(may_stray), equal))
            claims.append(z3.Or(was_poison, z3.And(z3.Not(is_poison), agrees)))
        return z3.And(claims)

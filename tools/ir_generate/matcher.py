"""Compiles a set of rules to the methods of a class derived from ir::RuleSet."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator

from . import cxx
from .rules import Rule, Term
from .spec import TYPE_CLASSES
from .typings import count_width, typings

CONSTANT_KINDS = ("constant", "literal")


def may_swap(term: Term, pattern: Term) -> bool:
    """Constants come second, and two values that the pattern names only here match either way."""
    if term.both_orders:
        return True
    if term.op is None or "commutes" not in term.op.traits or term.operands[1].kind in CONSTANT_KINDS:
        return False
    first, second = term.operands[:2]
    names = [each.name for each in pattern.walk()]
    are_free = all(each.kind == "value" and names.count(each.name) == 1 for each in (first, second))
    return not are_free and not (first.kind == "value" and first.name == second.name)


def orders(pattern: Term) -> Iterator[set[Term]]:
    """Each choice of the operations whose operands are exchanged."""
    swappable = [term for term in pattern.walk() if may_swap(term, pattern)]
    for choice in itertools.product((False, True), repeat=len(swappable)):
        yield set(itertools.compress(swappable, choice))


class Attempt:
    """The statements that try one rule with its operands in one order."""

    def __init__(self, rule: Rule, number: int, swapped: set[Term]) -> None:
        self.rule, self.swapped, self.typings = rule, swapped, typings(rule)
        self.lines: list[str] = []
        self.values: dict[str, str] = {}
        self.names = {"w": "w", "ieee": "ieee()", "self.flags": "root_flags()", "chip": "chip_"}
        self.match_operation(rule.pattern, None)
        if rule.guard:
            self.require(f"bool({self.translate(rule.guard)})")
        self.lines.append(f"b_.note_rule({number});")
        self.lines.append(f"return {self.build(rule.replacement)};")

    def require(self, condition: str) -> None:
        self.lines.append(f"if (!({condition})) break;")

    def local(self, kind: str, initial: str) -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"[[maybe_unused]] const {kind} {name} = {initial};")
        return name

    def translate(self, formula: ast.expr) -> str:
        """`x.name` asks the rule set's method of that name."""
        names = dict(self.names)
        for node in ast.walk(formula):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                owner = {**self.values, "self": "root_"}.get(node.value.id)
                if owner:
                    method = {"flags": "flag_bits", "width": "width_of"}.get(node.attr, node.attr)
                    names.setdefault(ast.unparse(node), f"{method}({owner})")
        return cxx.translate(formula, names)

    def check_type(self, term: Term, actual: str) -> None:
        has_tuples = term.op is not None and term.op.result in ("any", "dwords")
        if term.type_class or has_tuples:
            allowed = [name for name in TYPE_CLASSES["any"] if any(each[term] == name for each in self.typings)]
            self.require(" || ".join(f"{actual} == Type::{name}" for name in allowed))

    def match_operation(self, term: Term, value: str | None) -> None:
        """The root, which has no value yet, is `node_`."""
        assert term.op
        if value:
            self.require(f"is({value}, Op::{term.op.name})")
        self.check_type(term, f"type({value})" if value else "node_.type")
        if term.aux:
            aux = f"Number{{aux({value})}}" if value else "Number{node_.aux}"
            aux = f"formula::swapped({aux})" if term in self.swapped and term.op.name == "icmp" else aux
            if term.aux_variable:
                self.names[term.aux_variable] = self.local("Number", aux)
            else:
                self.require(f"{aux} == {self.translate(term.aux)}")
        if term.flags:
            flags = f"flag_bits({value})" if value else "root_flags()"
            self.require(f"(~{flags} & {self.translate(term.flags)}) == 0")
        for position, operand in enumerate(term.operands):
            index = 1 - position if term in self.swapped and position < 2 else position
            found = self.local("Value", f"arg({value}, {index})" if value else f"node_.args[{index}]")
            if term.op.operands[position][1] == "dwords":
                self.require(f"type({found}) == Type::{self.typings[0][operand]}")
            self.match(operand, found)
            if operand.kind == "constant" and count_width(term, position, self.typings[0]):
                self.names[operand.name] = f"(bits({found}) & ({f'width_of({value})' if value else 'w'} - 1))"

    def match(self, term: Term, value: str) -> None:
        if term.op:
            self.match_operation(term, value)
        elif term.kind == "undef":
            self.require(f"is({value}, Op::undef)")
        elif term.kind == "literal":
            test = "is_real" if isinstance(term.literal, float) else "equals"
            self.require(f"{test}({value}, {term.literal})")
        elif term.name in self.values:
            self.require(f"{value} == {self.values[term.name]}")
        else:
            if term.kind == "constant":
                self.require(f"is_constant({value})")
            self.check_type(term, f"type({value})")
        for name in filter(None, (term.name, term.label)):
            self.values.setdefault(name, value)
            self.names.setdefault(name, f"bits({value})" if name[0].isupper() else f"facts({value})")

    def type_of(self, term: Term) -> str:
        candidates: dict[Term | str, str] = {self.rule.pattern: "node_.type"}
        candidates |= {name: f"type({value})" for name, value in self.values.items()}
        if len({each[term] for each in self.typings}) == 1:
            return f"Type::{self.typings[0][term]}"
        return next(text for key, text in candidates.items() if all(each[key] == each[term] for each in self.typings))

    def build(self, term: Term) -> str:
        if term.name:
            return self.values[term.name]
        result = self.type_of(term)
        if term.kind == "undef":
            return self.local("Value", f"b_.undef({result})")
        if term.op is None:
            maker = "real" if isinstance(term.literal, float) else "constant"
            number = self.translate(term.number) if term.number else term.literal
            return self.local("Value", f"b_.{maker}({result}, {number})")
        operands = [self.build(operand) for operand in term.operands]
        aux, flags = (self.translate(each) if each else "0" for each in (term.aux, term.flags))
        return self.local("Value", f"b_.make({{Op::{term.op.name}, {result}, static_cast<Flag>({flags}), "
                          f"static_cast<uint32_t>({aux}), {len(operands)}, {{{', '.join(operands)}}}}})")


def methods(rules: list[Rule], first_number: int) -> list[str]:
    """`apply_rules`, and a method for each operation that tries its rules in order."""
    by_root: dict[str, list[str]] = {}
    for number, rule in enumerate(rules, first_number):
        assert rule.pattern.op
        body = by_root.setdefault(rule.pattern.op.name, [])
        for swapped in orders(rule.pattern):
            body += [f"  do {{  // {rule.name}", *(f"    {line}" for line in Attempt(rule, number, swapped).lines),
                     "  } while (false);"]
    lines = ["static constexpr bool has_rules(Op op) {", "  switch (op) {", *(f"    case Op::{op}:" for op in by_root),
             "      return true;", "    default: return false;", "  }", "}\n"]
    lines += ["Value apply_rules() {", "  switch (node_.op) {",
              *(f"    case Op::{op}: return rewrite_{op}();" for op in by_root), "    default: return no_value;", "  }",
              "}\n"]
    for op, body in by_root.items():
        lines += [f"Value rewrite_{op}() {{", "  [[maybe_unused]] const Number w = bit_width(node_.type);", *body,
                  "  return no_value;", "}\n"]
    return lines

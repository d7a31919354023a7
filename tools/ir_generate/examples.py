"""Describes each rule's pattern as data, from which tests/unit/opt/rules_test.cpp makes random instances."""

from __future__ import annotations

from . import cxx
from .rules import Rule, Term
from .typings import Typing, typings


def steps(pattern: Term, typing: Typing) -> str:
    positions: dict[Term | str, int] = {}
    rows: list[str] = []
    for term in pattern.walk():
        if term.name in positions:
            positions[term] = positions[term.name]
            continue
        positions[term] = positions[term.name or term] = len(rows)
        kind = "real" if isinstance(term.literal, float) else term.kind
        fields = [f".kind = Step::Kind::{kind}", f".type = Type::{typing[term]}"]
        if term.op:
            operands = ", ".join(str(positions[operand]) for operand in term.operands)
            fields += [f".op = Op::{term.op.name}", f".operands = {{{operands}}}"]
            fields += [f".aux = {cxx.translate(term.aux, {})}"] if term.aux and not term.aux_variable else []
            fields += [f".flags = {cxx.translate(term.flags, {})}"] if term.flags else []
        elif kind in ("literal", "real"):
            fields.append(f".{kind} = {term.literal}")
        rows.append("{" + ", ".join(fields) + "}")
    return "{" + ", ".join(rows) + "}"


def table(rule_sets: dict[str, list[Rule]]) -> list[str]:
    """A rule's position is its number."""
    return [f'{{"{rule.name}", Owner::{owner}, Method::{rule.method}, '
            f'{{{", ".join(steps(rule.pattern, typing) for typing in typings(rule))}}}}},'
            for owner, rules in rule_sets.items() for rule in rules]

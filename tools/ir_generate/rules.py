"""Parses rule files; docs/internals/rules.md has the notation."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .spec import PREDICATES, ROOT, Operation, SpecError, expression

RULE_SETS = {"ir": ROOT / "src/ir/rules", "opt": ROOT / "src/opt/rules"}
METHODS = ("full", "reduced", "half", "minifloat", "tested", "inexact")
HEAD = re.compile(r"([a-z0-9-]+)(?: \((\w+)\))?: +(.*) => (.*)")
ALTERNATIVES = re.compile(r"\$\[([^\]]*)\]")


@dataclass(eq=False)
class Term:
    """An operation, or a leaf: a `value`, a `constant` by name, a `literal`, a computed `number`, or `undef`."""

    kind: str
    name: str = ""  # Of a value or a constant, or given with `name=`.
    label: str = ""
    literal: int | float = 0
    number: ast.expr | None = None
    op: Operation | None = None
    operands: list[Term] = field(default_factory=list)
    type_class: str = ""
    aux: ast.expr | None = None
    flags: ast.expr | None = None
    both_orders: bool = False

    def walk(self) -> Iterator[Term]:
        """Operands before their user."""
        for operand in self.operands:
            yield from operand.walk()
        yield self

    @property
    def aux_variable(self) -> str | None:
        return self.aux.id if isinstance(self.aux, ast.Name) and self.aux.id[0].isupper() else None


@dataclass
class Rule:
    name: str
    method: str
    place: str
    pattern: Term
    guard: ast.expr | None
    replacement: Term


class TermParser:
    def __init__(self, text: str, place: str, operations: dict[str, Operation]) -> None:
        self.rest, self.place, self.operations = text, place, operations

    def take(self, pattern: str) -> str | None:
        """The first group, if the text goes on with the pattern."""
        found = re.match(pattern, self.rest)
        if found is None:
            return None
        self.rest = self.rest[found.end():]
        return found[1]

    def formula(self, pattern: str) -> ast.expr | None:
        text = self.take(pattern)
        return None if text is None else expression(text, self.place)

    def term(self) -> Term:
        self.take(r"( *)")
        label = self.take(r"(\w+)=") or ""
        term = self.operation() if self.take(r"(\()") else self.leaf()
        term.label = label
        return term

    def leaf(self) -> Term:
        if number := self.formula(r"\{(.*?)\}"):
            return Term("number", number=number)
        if literal := self.take(r"(-?(?:0x[0-9a-f]+|\d+(?:\.\d+)?))"):
            return Term("literal", literal=ast.literal_eval(literal))
        name = self.take(r"([A-Za-z]\w*)")
        if name is None:
            raise SpecError(f"{self.place}: a term is missing before `{self.rest}`")
        kind = "undef" if name == "undef" else "constant" if name[0].isupper() else "value"
        return Term(kind, name="" if kind == "undef" else name, type_class=self.take(r"\.(\w+)") or "")

    def operation(self) -> Term:
        name = self.take(r"(\w+)") or ""
        term = Term("op", both_orders=bool(self.take(r"(\*)")), type_class=self.take(r"\.(\w+)") or "")
        term.aux = self.formula(r":\{(.*?)\}") or self.formula(r":(\w+)")
        term.flags = self.formula(r"\[(.*?)\]")
        while not self.take(r" *(\))"):
            term.operands.append(self.term())
        if name in ("low", "high"):
            name, term.aux = "extract", ast.Constant(int(name == "high"))
        elif name == "not":
            name, term.operands = "bit_xor", [*term.operands, Term("literal", literal=-1)]
        elif name == "neg":
            name, term.operands = "sub", [Term("literal", literal=0), *term.operands]
        term.op = self.operations.get(name)
        if term.op is None or term.op.formula is None or len(term.operands) != len(term.op.operands):
            raise SpecError(f"{self.place}: there is no `{name}` of {len(term.operands)} operands with a formula")
        if (term.aux is None) != (term.op.aux == "none"):
            raise SpecError(f"{self.place}: the aux of `{name}` is `{term.op.aux}`")
        family = {"int_predicate": "Int", "float_predicate": "Float"}.get(term.op.aux, "")
        if isinstance(term.aux, ast.Name) and term.aux.id in PREDICATES.get(family, []):
            term.aux = expression(f"{family}.{term.aux.id}", self.place)
        return term


def variants(text: str, place: str) -> Iterator[tuple[str, str]]:
    """The lists `$[a, b]` of a rule step together, and `$1` repeats the first. Gives a suffix and a text for each."""
    lists = [found.split(", ") for found in ALTERNATIVES.findall(text)]
    if not lists:
        yield "", text
        return
    if len({len(each) for each in lists}) != 1:
        raise SpecError(f"{place}: its lists differ in length")
    for index, first in enumerate(lists[0]):
        chosen = ALTERNATIVES.sub(lambda found: found[1].split(", ")[index], text).replace("$1", first)
        is_word = re.fullmatch(r"[a-z]\w+", first) and lists[0].count(first) == 1
        yield f".{first if is_word else index + 1}", chosen


def parse_rules(text: str, source: str, operations: dict[str, Operation]) -> Iterator[Rule]:
    for found in re.finditer(r"^[^#\s].*(?:\n +\S.*)*", text, re.M):
        place = f"{source}:{text.count(chr(10), 0, found.start()) + 1}"
        for suffix, line in variants(re.sub(r"\n +", " ", found[0]), place):
            head = HEAD.fullmatch(line)
            if head is None or (head[2] or "full") not in METHODS:
                raise SpecError(f"{place}: a rule is `name [(method)]: pattern [if guard] => replacement`")
            left, right = (TermParser(side, place, operations) for side in (head[3], head[4]))
            pattern, guard = left.term(), left.formula(r" if (.*)")
            rule = Rule(head[1] + suffix, head[2] or "full", place, pattern, guard, right.term())
            if left.rest or right.rest or rule.pattern.op is None:
                raise SpecError(f"{place}: cannot read `{left.rest or right.rest or head[3]}`")
            yield rule


def read_rules(folder: Path, operations: dict[str, Operation]) -> list[Rule]:
    rules = [rule for path in sorted(folder.glob("*.rules"))
             for rule in parse_rules(path.read_text(), str(path.relative_to(ROOT)), operations)]
    names: set[str] = set()
    for rule in rules:
        if rule.name in names:
            raise SpecError(f"{rule.place}: there is already a rule `{rule.name}`")
        names.add(rule.name)
    return rules

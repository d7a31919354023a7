"""Reads the table of operations and the functions of the formula language."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "src/ir/data"

FLAGS = {name: 1 << bit for bit, name in enumerate(
    ["divergent", "nuw", "nsw", "exact", "no_nans", "no_infinities", "no_signed_zeros", "reciprocal", "contract",
     "approximate", "reassociate", "reads_mode", "may_raise", "needs_denormals"])}
ROUNDINGS = ["nearest_even", "upward", "downward", "toward_zero", "nearest_away"]
RELATIONS = ["equal", "greater", "less", "unordered"]
PREDICATES = {
    "Int": "eq ne ult ule ugt uge slt sle sgt sge".split(),
    "Float": "never oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une always".split(),
}
# The names that stand for numbers, each with its C++ enumerator. The generated code asserts that the two agree.
CONSTANTS = {
    **{name: (bit, f"Flag::{name}") for name, bit in FLAGS.items()},
    **{name: (index, f"Rounding::{name}") for index, name in enumerate(ROUNDINGS)},
    **{name: (index, f"Relation::{name}") for index, name in enumerate(RELATIONS)},
    **{f"{family}.{name}": (index, f"{family}Predicate::{name}")
       for family, names in PREDICATES.items() for index, name in enumerate(names)},
}

SCALARS = ("b1", "b16", "b32", "b64")
# For each class, its types of at most 64 bits.
TYPE_CLASSES = {
    **{name: (name,) for name in SCALARS}, "none": (), "int": ("b32", "b64"), "float": ("b16", "b32", "b64"),
    "logic": ("b1", "b32", "b64"), "scalar": SCALARS, "dwords": ("b32", "b64"), "any": SCALARS,
}
ROW = re.compile(r"(\w+) +\((.*?)\) -> (\w+) +(\w+) +(\w+) +(\w+) +(\w+) +([\w,-]+) += (.+?)(?: +; poison if (.+))?")


class SpecError(Exception):
    """A mistake in a table or a rule; the message starts with its place."""


@dataclass(frozen=True)
class Operation:
    name: str
    operands: tuple[tuple[str, str], ...]  # The name and the type class of each.
    repeats: bool
    result: str
    kind: str
    behaviour: str
    poison: str
    aux: str
    traits: tuple[str, ...]
    formula: ast.expr | None
    poison_if: ast.expr | None

    @property
    def each(self) -> str | None:
        """The operation that a packed one applies to each half."""
        found = re.fullmatch(r"each\((\w+)\)", ast.unparse(self.formula)) if self.formula else None
        return found[1] if found else None


def expression(text: str, place: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except SyntaxError as error:
        raise SpecError(f"{place}: {error.msg} in `{text}`") from error


def read_operation(line: str, place: str) -> Operation:
    row = ROW.fullmatch(line)
    if row is None:
        raise SpecError(f"{place}: a column is missing")
    name, listed, result, kind, behaviour, poison, aux, traits, formula, poison_if = row.groups()
    operands = tuple(re.findall(r"(\w+): (\w+)", listed))
    return Operation(name, operands, listed.endswith("..."), result, kind, behaviour, poison, aux,
                     () if traits == "-" else tuple(traits.split(",")),
                     None if formula == "-" else expression(formula, place),
                     expression(poison_if, place) if poison_if else None)


def read_operations() -> dict[str, Operation]:
    path = DATA / "operations.txt"
    rows = [read_operation(line, f"{path}:{number}") for number, line in enumerate(path.read_text().splitlines(), 1)
            if line and not line.startswith("#")]
    return {row.name: row for row in rows}


def read_functions(*names: str) -> dict[str, ast.FunctionDef]:
    """The functions of these .spec files, in order; each may call those before it."""
    modules = [ast.parse((DATA / f"{name}.spec").read_text(), f"{name}.spec") for name in names]
    return {node.name: node for module in modules for node in module.body if isinstance(node, ast.FunctionDef)}

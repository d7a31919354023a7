"""Makes the tables of ir, import and select from src/ir/data/intrinsics.txt, which describes its own form.

Words are passed on as enumerators, so the C++ compiler refuses one that does not exist.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .spec import SpecError

TABLE = Path(__file__).resolve().parents[2] / "src/ir/data/intrinsics.txt"
IMPORT = re.compile(r"import (\w+) (\S+)( indexed)?")
SELECTION = re.compile(r"(?:instruction|sequence (\w+)) (\w+|-) \(([\w ]*)\)((?: \+\w+)*)")


@dataclass(frozen=True)
class Recipe:
    """One way for selection to lower an intrinsic."""
    sequence: str | None  # None for one instruction.
    opcode: str | None
    roles: tuple[str, ...]
    implied: tuple[str, ...]


@dataclass(frozen=True)
class Builtin:
    """How import lowers a call."""
    kind: str
    detail: str = "0"
    indexed: bool = False


KEPT = Builtin("kept")


@dataclass
class Row:
    name: str
    properties: list[str]  # Uniformity, behaviour, memory and traits, if it stays a call.
    builtin: Builtin = KEPT
    recipes: list[Recipe] = field(default_factory=list)

    @property
    def short_name(self) -> str:
        return self.name.removeprefix("amdgcn.")

    @property
    def enumerator(self) -> str:
        return self.short_name.replace(".", "_")

    @property
    def traits(self) -> list[str]:
        return [] if not self.properties or self.properties[3] == "-" else self.properties[3].split(",")


def expand(name: str) -> list[str]:
    if not (braces := re.search(r"\{([^{}]*)\}", name)):
        return [name]
    before, after = name[:braces.start()], name[braces.end():]
    return [whole for choice in braces[1].split(",") for whole in expand(before + choice + after)]


def add_lowering(row: Row, text: str) -> None:
    if found := IMPORT.fullmatch(text):
        if row.builtin != KEPT or row.recipes:
            raise ValueError("a row has at most one `import`, which comes first")
        row.builtin = Builtin(found[1], "0" if found[2] == "-" else found[2], bool(found[3]))
    elif (found := SELECTION.fullmatch(text)) and (found[1] or found[2] != "-"):
        implied = tuple(word.removeprefix("+") for word in found[4].split())
        row.recipes.append(Recipe(found[1], None if found[2] == "-" else found[2], tuple(found[3].split()), implied))
    else:
        raise ValueError(f"'{text}' is no lowering")


def scalar_operands(recipe: Recipe) -> int:
    return sum(1 << position for position, role in enumerate(recipe.roles) if role == "scalar")


def check(row: Row) -> None:
    if len(row.properties) != (4 if row.recipes else 0):
        raise ValueError(f"{row.name}: what selection lowers states uniformity, behaviour, memory and traits; "
                         "nothing else does")
    if len({(len(recipe.roles), scalar_operands(recipe)) for recipe in row.recipes}) > 1:
        raise ValueError(f"{row.name}: its lowerings disagree on the operands")
    if row.recipes and row.properties[1] not in ("reads", "writes") and row.properties[2] != "none":
        raise ValueError(f"{row.name}: what touches memory `reads` or `writes`")


def read_table(text: str) -> list[Row]:
    rows: dict[str, Row] = {}
    group: list[Row] = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        head, _, lowering = line.partition("=")
        try:
            if head.strip():
                names, *properties = head.split()
                group = [Row(name, properties) for name in expand(names)]
                if any(rows.setdefault(row.name, row) is not row for row in group):
                    raise ValueError(f"{names} has a row already")
            for row in group:
                add_lowering(row, " ".join(lowering.split()))
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    for row in rows.values():
        check(row)
    return list(rows.values())


def enumeration(kept: list[Row]) -> Iterator[str]:
    yield "#pragma once\n\n#include <cstdint>\n\nnamespace comber::ir {\n\nenum class Intrinsic : uint16_t {"
    yield from (f"  {row.enumerator}," for row in kept)
    yield f"}};\ninline constexpr unsigned intrinsic_count = {len(kept)};\n\n}}  // namespace comber::ir"


def infos(kept: list[Row]) -> Iterator[str]:
    for row in kept:
        uniformity, behaviour, memory, _ = row.properties
        traits = " | ".join(f"IntrinsicTrait::{trait}" for trait in row.traits or ["none"])
        yield (f'{{"{row.short_name}", Uniformity::{uniformity}, Behaviour::{behaviour}, Touches::{memory}, {traits}, '
               f"{len(row.recipes[0].roles)}, {scalar_operands(row.recipes[0])}}},")


def callees(rows: list[Row]) -> Iterator[str]:
    bfloat = {row.name.removesuffix(".bf16"): row for row in rows if "bfloat_overload" in row.traits}
    for row in sorted(rows, key=lambda row: row.name):
        fields = [f"Builtin::{row.builtin.kind}", f"detail({row.builtin.detail})", str(row.builtin.indexed).lower()]
        fields += [f"Intrinsic::{other.enumerator}" if other else "std::nullopt"
                   for other in (row if row.recipes else None, bfloat.get(row.name))]
        yield f'{{"{row.name}", {{{", ".join(fields)}}}}},'


def recipes(kept: list[Row]) -> Iterator[str]:
    for row in kept:
        for recipe in row.recipes:
            roles = ", ".join(f"Role::{role}" for role in recipe.roles + recipe.implied)
            yield (f"{{Intrinsic::{row.enumerator}, Sequence::{recipe.sequence or 'none'}, "
                   f"Opcode::{recipe.opcode or 'invalid'}, {len(recipe.roles + recipe.implied)}, {{{roles}}}}},")


def read_intrinsics() -> list[Row]:
    try:
        return read_table(TABLE.read_text())
    except ValueError as error:
        raise SpecError(f"{TABLE}: {error}") from None


def tables(rows: list[Row]) -> dict[str, list[str]]:
    kept = [row for row in rows if row.recipes]
    return {"ir/intrinsic_ids.h": list(enumeration(kept)), "ir/intrinsic_infos.inc": list(infos(kept)),
            "import/callees.inc": list(callees(rows)), "select/intrinsic_recipes.inc": list(recipes(kept))}

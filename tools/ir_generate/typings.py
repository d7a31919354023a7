"""Finds every way to give types to a rule."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from .rules import Rule, Term
from .spec import SCALARS, TYPE_CLASSES, Operation, SpecError

# The type of each term, and of each name.
Typing = dict[Term | str, str]


def suits(op: Operation, result: str, operands: tuple[str, ...]) -> bool:
    """What the type classes cannot say, for values of at most b64."""
    if "extension" in op.traits:
        return operands[0] in (("b32",) if result == "b64" else ("b1", "b16"))
    if op.name == "concat":
        return (result, *operands) == ("b64", "b32", "b32")
    if op.name == "extract":
        return (result, *operands) == ("b32", "b64")
    return op.name != "fconvert" or operands[0] != result


def operand_types(op: Operation, result: str) -> Iterator[tuple[str, ...]]:
    if result not in TYPE_CLASSES[op.result]:
        return
    classes = [each for _, each in op.operands]
    choices = [(result,) if each == "same" else SCALARS if each == "like" else TYPE_CLASSES[each] for each in classes]
    for types in itertools.product(*choices):
        are_alike = all(types[i] == types[i - 1] for i, each in enumerate(classes) if each == "like")
        if are_alike and suits(op, result, types):
            yield types


def assign(term: Term, wanted: str, known: Typing) -> Iterator[Typing]:
    names = [name for name in (term.name, term.label) if name]
    if any(known.get(name, wanted) != wanted for name in names):
        return
    if wanted not in TYPE_CLASSES[term.type_class or ("float" if isinstance(term.literal, float) else "any")]:
        return
    known = {**known, term: wanted, **{name: wanted for name in names}}
    if term.op is None:
        yield known
        return
    for types in operand_types(term.op, wanted):
        partial = [known]
        for operand, each in zip(term.operands, types):
            partial = [longer for so_far in partial for longer in assign(operand, each, so_far)]
        yield from partial


def typings(rule: Rule) -> list[Typing]:
    """Each typing of the pattern, with the one typing of the replacement that goes with it."""
    result = []
    for root in SCALARS:
        for matched in assign(rule.pattern, root, {}):
            unbound = [term.name for term in rule.replacement.walk() if term.name and term.name not in matched]
            whole = [] if unbound else list(assign(rule.replacement, root, matched))
            if len(whole) != 1:
                raise SpecError(f"{rule.place}: for a {root}, the replacement has {len(whole)} typings")
            result += whole
    if not result:
        raise SpecError(f"{rule.place}: the pattern has no typing")
    return result


def count_width(user: Term, position: int, typing: Typing) -> str | None:
    """The type modulo whose width the operand is read, if it counts bits."""
    is_count = user.op is not None and user.op.operands[position][0] in ("amount", "offset", "size")
    return typing[user] if is_count else None

"""States that a function of known_bits.spec tells the truth."""

from __future__ import annotations

import ast
from collections.abc import Iterator

import z3

from tools.ir_generate.spec import Operation

from .semantics import apply, clean
from .words import Term, Words

FLAG_BITS = 4  # Up to `exact`.


def transfer_counterexample(function: ast.FunctionDef, op: Operation, result: str, types: tuple[str, ...],
                            words: Words) -> Term:
    """For one typing of a `known_` or `safe_` function."""
    aux = words.unknown("aux", 1) if op.aux == "position" else 0
    names = {"width": words.widths[result], "aux": aux, "flags": words.unknown("flags", FLAG_BITS)}
    premises, operands = [], []
    for (name, _), type_name in zip(op.operands, types):
        operands.append(clean(type_name, words.unknown(name, words.widths[type_name])))
        names[name], well_formed = words.unknown_facts(name, words.widths[type_name])
        premises += [well_formed, words.call("holds", names[name], operands[-1].bits)]
    value = apply(words, op, result, operands, aux, names["flags"])
    answer = words.call(function.name, *(names[arg.arg] for arg in function.args.args))
    if function.name.startswith("safe_"):
        return z3.And(*premises, answer, value.any_poison)
    is_true = z3.And(words.call("holds", words.call("finish", answer), value.bits), answer.width == names["width"])
    return z3.And(*premises, z3.Not(value.any_poison), z3.Not(is_true))


def lemma_counterexamples(function: ast.FunctionDef, words: Words) -> Iterator[tuple[str, Term]]:
    for type_name in ("b32", "b64"):
        width = words.widths[type_name]
        premises, arguments = [], []
        for arg in function.args.args:
            if arg.annotation and ast.unparse(arg.annotation) == "Facts":
                facts, well_formed = words.unknown_facts(arg.arg, width)
                premises.append(well_formed)
                arguments.append(facts)
            else:
                arguments.append(width if arg.arg == "width" else words.unknown(arg.arg, words.word))
        yield type_name, z3.And(*premises, z3.Not(words.call(function.name, *arguments)))

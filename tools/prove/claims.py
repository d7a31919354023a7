"""Lists what is to be proved, and asks the solver."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import z3

from tools.ir_generate.rules import RULE_SETS, Rule, read_rules
from tools.ir_generate.spec import SCALARS, Operation, read_functions, read_operations
from tools.ir_generate.typings import Typing, operand_types, typings

from .known_bits import lemma_counterexamples, transfer_counterexample
from .refinement import Refinement
from .words import Term, Words

# A minifloat is the b16 of a machine whose dwords have 16 bits.
DWORD_BITS = {"full": 32, "b32": 32, "half": 32, "minifloat": 16, "reduced": 4}
# The solver's own count of work, so that the verdict does not depend on the machine.
EFFORT = 200_000_000


@dataclass(frozen=True)
class Claim:
    name: str
    is_rule: bool
    method: str
    # For each typing, a formula that is satisfiable exactly when the claim is wrong.
    counterexamples: Callable[[], Iterator[tuple[str, Term]]]


@functools.cache
def words_for(method: str) -> Words:
    return Words(read_functions("formulas", "known_bits", "guards"), DWORD_BITS[method])


def is_half(rule: Rule, typing: Typing) -> bool:
    return any(typing[term] == "b16" for term in rule.pattern.walk())


def rule_claim(rule: Rule) -> Claim:
    def counterexamples() -> Iterator[tuple[str, Term]]:
        chosen = [each for each in typings(rule) if rule.method in ("full", "reduced") or is_half(rule, each)]
        if not chosen:
            raise ValueError(f"{rule.place}: it does not apply to halves")
        for typing in chosen:
            label = " ".join(typing[term] for term in rule.pattern.walk())
            yield label, Refinement(rule, typing, words_for(rule.method)).counterexample()

    return Claim(rule.name, True, rule.method, counterexamples)


def function_claim(function: ast.FunctionDef, operations: dict[str, Operation]) -> Claim:
    method = ast.unparse(function.decorator_list[0]) if function.decorator_list else "full"
    kind, subject = function.name.split("_", 1)

    def counterexamples() -> Iterator[tuple[str, Term]]:
        if kind == "lemma":
            yield from lemma_counterexamples(function, words_for(method))
            return
        for result in SCALARS:
            for types in operand_types(operations[subject], result):
                words = words_for("reduced" if method == "b32" and "b64" in types else method)
                found = transfer_counterexample(function, operations[subject], result, types, words)
                yield " ".join((result, *types)), found

    return Claim(function.name, False, method, counterexamples)


@functools.cache
def all_claims() -> dict[str, Claim]:
    operations = read_operations()
    claims = [rule_claim(rule) for folder in RULE_SETS.values() for rule in read_rules(folder, operations)]
    claims += [function_claim(function, operations) for name, function in read_functions("known_bits").items()
               if name.startswith(("known_", "safe_", "lemma_"))]
    return {claim.name: claim for claim in claims}


def objection(claim: Claim) -> str | None:
    """None if the claim is proved; otherwise a counterexample, or the reason that the solver gave up."""
    for label, formula in claim.counterexamples():
        solver = z3.Solver()
        solver.set(rlimit=EFFORT)
        solver.add(formula)
        verdict = solver.check()
        if verdict == z3.unknown:
            return f"undecided for {label}: {solver.reason_unknown()}"
        if verdict == z3.sat:
            model = solver.model()
            values = {name.name(): model[name] for name in model.decls() if name.arity() == 0}
            shown = (f"{name} = {hex(value.as_long()) if z3.is_bv(value) else value}"
                     for name, value in sorted(values.items()) if not z3.is_false(value))
            return f"refuted for {label}: {', '.join(shown)}"
    return None

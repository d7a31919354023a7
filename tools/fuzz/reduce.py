"""Shrinks a failing program for as long as it fails in the same way."""
from collections.abc import Callable
from typing import TypeVar

from .ir_types import VOID
from .program import Expression, Program, Statement, to_ir

Item = TypeVar("Item")


def _size(expression: Expression) -> int:
    return ("$r" in expression.template) + sum(map(_size, expression.operands))


def _of_same_type(expression: Expression) -> list[Expression]:
    """The nearest expressions inside this one that could take its place."""
    found, rest = [], list(expression.operands)
    while rest:
        inner = rest.pop()
        if inner.type != expression.type:
            rest += inner.operands
        elif _size(inner):
            found.append(inner)
    return found


class _Reducer:
    def __init__(self, still_fails: Callable[[], bool]) -> None:
        self.still_fails = still_fails

    def try_replacing(self, items: list[Item], start: int, end: int, replacement: list[Item]) -> bool:
        before = items[start:end]
        items[start:end] = replacement
        if self.still_fails():
            return True
        items[start:start + len(replacement)] = before
        return False

    def delete_from(self, items: list[Item]) -> None:
        """Tries all, then halves, and so on down to single items."""
        chunk = len(items)
        while chunk:
            for end in range(len(items), 0, -chunk):
                self.try_replacing(items, max(0, end - chunk), end, items[:0])
            chunk = min(chunk // 2, len(items))

    def statements(self, body: list[Statement]) -> None:
        self.delete_from(body)
        for i in reversed(range(len(body))):
            statement = body[i]
            for inner in statement.bodies:
                self.statements(inner)
            if statement.kind not in ("do", "recurse"):
                unwrapped = [each for inner in statement.bodies for each in inner]
                self.try_replacing(body, i, i + 1, unwrapped)

    def expressions(self, expressions: list[Expression]) -> None:
        for i, expression in enumerate(expressions):
            if expression.type != VOID and _size(expression):
                choices = [Expression(expression.type, expression.type.splat(1)), *_of_same_type(expression)]
                if any(self.try_replacing(expressions, i, i + 1, [choice]) for choice in choices):
                    expression = expressions[i]
            self.expressions(expression.operands)

    def expressions_in(self, body: list[Statement]) -> None:
        for statement in body:
            if statement.kind in ("break", "continue", "return", "trap", "recurse"):
                self.expressions(statement.expressions[0].operands)  # The test itself keeps the program defined.
            else:
                self.expressions(statement.expressions)
            for inner in statement.bodies:
                self.expressions_in(inner)


def reduce(program: Program, still_fails: Callable[[], bool]) -> None:
    """Edits `program` in place; `still_fails` judges it as it stands."""
    reducer = _Reducer(still_fails)
    kernel = program.functions[-1]
    reducer.delete_from(kernel.ending)
    reducer.statements(kernel.body)
    for helper in reversed(program.functions[:-1]):
        if to_ir(program).count(f"@{program.name}.{helper.name}") == 1:
            program.functions.remove(helper)
        else:
            reducer.statements(helper.body)
    for function in program.functions:
        reducer.expressions_in(function.body)
        if function is not kernel:
            reducer.expressions(function.ending)
    reducer.statements(kernel.body)

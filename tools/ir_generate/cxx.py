"""Translates the formula language to C++ that stands in the namespace `formula`."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from .spec import CONSTANTS, SpecError

INFIX = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.Eq: "==",
         ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.And: "&&", ast.Or: "||"}
TOTAL = {ast.LShift: "shift_left", ast.RShift: "shift_right", ast.FloorDiv: "quotient", ast.Mod: "remainder"}
TYPES = {"int": "Number", "bool": "bool", "Facts": "Facts", "FloatUnit": "const FloatUnit&"}


def translate(node: ast.expr, names: Mapping[str, str]) -> str:
    """`names` gives the C++ for local names, and for dotted ones such as `x.flags`."""

    def inner(child: ast.expr) -> str:
        return translate(child, names)

    match node:
        case ast.Constant(value=bool(value)):
            return str(value).lower()
        case ast.Constant(value=int(value)):
            return f"{value:#x}UL" if value > 255 else f"{value}UL"
        case ast.Name() | ast.Attribute() if ast.unparse(node) in names:
            return names[ast.unparse(node)]
        case ast.Name() | ast.Attribute() if ast.unparse(node) in CONSTANTS:
            return f"{CONSTANTS[ast.unparse(node)][0]}UL"
        case ast.Name(id=name):
            return f"formula::{name}"
        case ast.Attribute(value=owner, attr=field):
            return f"{inner(owner)}.{field}"
        case ast.BinOp(left=left, op=op, right=right) if type(op) in TOTAL:
            return f"formula::{TOTAL[type(op)]}({inner(left)}, {inner(right)})"
        case ast.BinOp(left=left, op=op, right=right) | ast.Compare(left=left, ops=[op], comparators=[right]):
            return f"({inner(left)} {INFIX[type(op)]} {inner(right)})"
        case ast.BoolOp(op=op, values=values):
            return "(" + f" {INFIX[type(op)]} ".join(map(inner, values)) + ")"
        case ast.UnaryOp(op=ast.Invert() | ast.Not() as op, operand=operand):
            return ("~" if isinstance(op, ast.Invert) else "!") + inner(operand)
        case ast.IfExp(test=test, body=body, orelse=other):
            return f"({inner(test)} ? {inner(body)} : {inner(other)})"
        case ast.Call(func=ast.Name(id="Facts"), args=args):
            return "Facts{" + ", ".join(map(inner, args)) + "}"
        case ast.Call(func=callee, args=args):
            return f"{inner(callee)}({', '.join(map(inner, args))})"
    raise SpecError(f"line {node.lineno}: `{ast.unparse(node)}` is not in the formula language")


def statements(body: list[ast.stmt], names: dict[str, str], indent: str) -> list[str]:
    lines = []
    for statement in body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                lines.append(f"{indent}const auto {name} = {translate(value, names)};")
                names = {**names, name: name}
            case ast.Return(value=ast.expr() as value):
                lines.append(f"{indent}return {translate(value, names)};")
            case ast.If(test=test, body=[*_, ast.Return()] as inner, orelse=[]):
                lines += [f"{indent}if (bool({translate(test, names)})) {{", *statements(inner, names, indent + "  "),
                          f"{indent}}}"]
            case _:
                raise SpecError(f"line {statement.lineno}: only assignments, returns and an `if` that returns")
    return lines


def type_of(annotation: ast.expr | None) -> str:
    return TYPES[ast.unparse(annotation) if annotation else "a type annotation"]


def function(node: ast.FunctionDef) -> str:
    parameters = ", ".join(f"[[maybe_unused]] {type_of(arg.annotation)} {arg.arg}" for arg in node.args.args)
    body = statements(node.body, {arg.arg: arg.arg for arg in node.args.args}, "  ")
    return "\n".join([f"inline {type_of(node.returns)} {node.name}({parameters}) {{", *body, "}\n"])

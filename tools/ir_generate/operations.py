"""Writes the enumeration of operations, their table, and the evaluator's formulas."""

from __future__ import annotations

import ast

from . import cxx
from .spec import CONSTANTS, Operation, SpecError

CLASS_NAMES = {"int": "integer", "float": "real"}


def type_class(name: str) -> str:
    return f"TypeClass::{CLASS_NAMES.get(name, name)}"


def row(op: Operation) -> str:
    traits = " | ".join(f"Trait::{trait}" for trait in op.traits or ["none"])
    operands = ", ".join(type_class(each) for _, each in op.operands)
    return (f'    {{"{op.name}", OpKind::{op.kind}, Behaviour::{op.behaviour}, PoisonRule::{op.poison}, '
            f"AuxKind::{op.aux}, {traits}, {type_class(op.result)}, {{{operands}}}, {len(op.operands)}, "
            f"{str(op.repeats).lower()}}},")


def table(operations: dict[str, Operation]) -> list[str]:
    return ['#pragma once\n\n#include "ir/op_info.h"\n\nnamespace comber::ir {\n', "enum class Op : uint8_t {",
            *(f"  {name}," for name in operations), "};", f"inline constexpr unsigned op_count = {len(operations)};\n",
            "inline constexpr std::array<OpInfo, op_count> op_infos{{", *map(row, operations.values()), "}};\n",
            "}  // namespace comber::ir"]


def library(functions: dict[str, ast.FunctionDef]) -> list[str]:
    return ['#pragma once\n\n#include "ir/float_unit.h"\n#include "ir/formula.h"\n#include "ir/op.h"\n',
            "namespace comber::ir::formula {\n",
            *(f"static_assert(static_cast<Number>({name}) == {number});" for number, name in CONSTANTS.values()), "",
            *map(cxx.function, functions.values()), "}  // namespace comber::ir::formula"]


def case(op: Operation, formula: ast.expr) -> str:
    if op.each:
        return f"    case Op::{op.name}: return each_half(c, Op::{op.each});"
    names = {"w": "w", "width": "width", "aux": "aux", "flags": "flags", "ieee": "unit_for(c)", "operand": "c.args.at"}
    names |= {name: f"c.args[{index}]" for index, (name, _) in enumerate(op.operands)}
    promise = f"breaks_promise = {cxx.translate(op.poison_if, names)}; " if op.poison_if else ""
    return f"    case Op::{op.name}: {promise}return {cxx.translate(formula, names)};"


def evaluator(operations: dict[str, Operation]) -> list[str]:
    return ["namespace formula {\n",
            "static std::optional<Number> apply(const Calculation& c, bool& breaks_promise) {",
            "  const Number w = bit_width(c.arg_type), width = bit_width(c.type);",
            "  const Number aux = c.aux, flags = to_bits(c.flags);", "  switch (c.op) {",
            *(case(op, op.formula) for op in operations.values() if op.formula),
            "    default: return std::nullopt;", "  }", "}\n", "}  // namespace formula"]


def call(function: ast.FunctionDef, op: Operation) -> str:
    names = {"width": "width_", "aux": "inst_.aux", "flags": "to_bits(inst_.flags)"}
    names |= {name: f"facts({index})" for index, (name, _) in enumerate(op.operands)}
    return f"formula::{function.name}({', '.join(names[arg.arg] for arg in function.args.args)})"


def transfer_functions(operations: dict[str, Operation], functions: dict[str, ast.FunctionDef]) -> list[str]:
    """Two methods of the class in ir/known_bits.cpp."""

    def cases(prefix: str) -> list[str]:
        return [f"    case Op::{op.name}: return {call(functions[prefix + op.name], op)};"
                for op in operations.values() if prefix + op.name in functions]

    for op in operations.values():
        if op.poison_if and f"safe_{op.name}" not in functions:
            raise SpecError(f"known_bits.spec: `{op.name}` can make poison, so it needs `safe_{op.name}`")
    return ["[[nodiscard]] Facts transfer() const {", "  switch (inst_.op) {", *cases("known_"),
            "    default: return {0, 0, 1, width_};", "  }", "}\n",
            "[[nodiscard]] bool makes_no_poison() const {", "  switch (inst_.op) {", *cases("safe_"),
            "    default: return true;", "  }", "}"]

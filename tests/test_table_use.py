"""Code asks the tables of operations and intrinsics for a trait, and never infers one from a position or a name."""

import re

import pytest
from conftest import ROOT

ENUMERATOR = r"(?:\w+::)?(?:Op|Intrinsic|Builtin)::\w+"
NUMBER_OF = rf"static_cast<\w+>\({ENUMERATOR}\)"
BY_ORDER = re.compile(rf" [<>]=? (?:{ENUMERATOR}|{NUMBER_OF})|(?:{ENUMERATOR}|{NUMBER_OF}) [<>]=? ")
SEARCH = r"(?:\.(?:starts_with|ends_with|r?find\w*|substr|contains|compare)\(| [=!]= \")"
NAME = r"(?:callee_name\(\w*\)|info\([^;]*?\)\.name\)?)"
IN_A_NAME = re.compile(rf"{NAME}{SEARCH}|\b(\w+) = [^;]*?{NAME}[^;]*;(?:(?!\n}}\n).)*?\b\1{SEARCH}|str\w+\({NAME}"
                       r"|find_intrinsic\(", re.S)
# These turn text into an intrinsic.
READERS = {"ir/intrinsics.h", "ir/intrinsics.cpp", "ir/parse.cpp"}


def offences(pattern):
    sources = ROOT / "src"
    return [(str(path.relative_to(sources)), found[0]) for path in sorted(sources.rglob("*"))
            if path.suffix in (".cpp", ".h") for found in pattern.finditer(path.read_text())]


def test_nothing_compares_operations_by_order():
    assert offences(BY_ORDER) == []


def test_nothing_searches_the_name_of_an_intrinsic():
    assert [(path, text) for path, text in offences(IN_A_NAME) if path not in READERS] == []


@pytest.mark.parametrize("pattern, code", [
    (BY_ORDER, "return op >= Op::fadd;"),
    (BY_ORDER, "return inst.aux < static_cast<uint32_t>(ir::Intrinsic::trap);"),
    (BY_ORDER, "if (callee.kind <= Builtin::partial_sum) return;"),
    (IN_A_NAME, 'return callee_name(call).starts_with("llvm.amdgcn.cvt.");'),
    (IN_A_NAME, 'const std::string_view name = info(static_cast<Intrinsic>(aux)).name;\n  return name == "trap";'),
    (IN_A_NAME, 'return std::string_view(info(intrinsic).name).find(".tr");'),
    (IN_A_NAME, 'return *ir::find_intrinsic("s.getreg");'),
])
def test_an_offence_is_noticed(pattern, code):
    assert pattern.search(code)

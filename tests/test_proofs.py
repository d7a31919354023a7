"""Z3 proves the rules and the known-bits functions, and refutes wrong ones."""

import ast
import re
import sys

import pytest
from conftest import ROOT, run

from tools.ir_generate.rules import parse_rules
from tools.ir_generate.spec import SpecError, read_operations
from tools.ir_generate.typings import typings
from tools.prove.claims import all_claims, function_claim, objection, rule_claim, words_for


def rule(text):
    return next(parse_rules(f"planted: {text}", "planted", read_operations()))


def test_everything_is_proved():
    report = run(sys.executable, "-m", "tools.prove", cwd=ROOT, timeout=3000).stdout
    assert re.search(r"^\d{3,} passed, 0 failed$", report, re.M)


def test_the_manual_lists_every_exception():
    page = (ROOT / "docs/internals/rules.md").read_text()
    exceptions = {(claim.method, name.split(".")[0]) for name, claim in all_claims().items() if claim.method != "full"}
    listed = {(method, name) for method, names in re.findall(r"^\| `(\w+)` \|.*\| (`.*) \|$", page, re.M)
              for name in re.findall(r"`([\w-]+)`", names)}
    assert listed == exceptions


@pytest.mark.parametrize("text", [
    "(sub (add x y) x) => x",
    "(ashr x n) => (lshr x n)",
    "(add (add x C) D) => (add[self.flags] x {C + D})",  # A flag that the first sum did not have.
    "(sext (add x y)) => (add (sext x) (sext y))",  # It may wrap.
    "(select c a undef) => a",  # Poison where there was none.
    "(select.b32 c a 0) => (bit_and (sext c) a)",
    "(freeze (bit_and x C)) => (bit_and x C)",
    "(bit_and.b32 (freeze x) 3) if most(x) <= 3 => (freeze x)",  # Known bits say nothing of poison.
    "(fmul.b16 x 1.0) => (freeze x)",  # The mode may flush.
    "(fadd.b16 x 0.0) if x.keeps_denormals => (freeze x)",  # -0 + 0 is 0.
    "(fcanonicalize.b16 x) if x.keeps_denormals => (freeze x)",  # It quiets a NaN.
    "(fadd.b16 x (fneg y)) => (fsub[no_nans] x y)",
    "(fadd.b16 (fmul x y) z) => (fma x y z)",
    "(bit_and x y) if x.is_sole => x",  # A guard about cost proves nothing.
])
def test_a_wrong_rule_is_refuted(text):
    assert objection(rule_claim(rule(text))).startswith("refuted")


@pytest.mark.parametrize("text", [
    "def known_add(a: Facts, b: Facts) -> Facts:\n  return keep_sign(summed(a, b, 0), a.zero & b.zero, nsw)",
    "def safe_shl(a: Facts, flags: int) -> bool:\n  return non_negative(a)",
])
def test_wrong_known_bits_are_refuted(text, monkeypatch):
    function = ast.parse(text).body[0]
    monkeypatch.setitem(words_for("full").functions, function.name, function)
    assert objection(function_claim(function, read_operations())).startswith("refuted")


@pytest.mark.parametrize(
    "text", ["(add x) => x", "(plus x y) => x", "(add x y) => z", "(zext x) => x", "(icmp x y) => 0"])
def test_a_malformed_rule_names_its_place(text):
    with pytest.raises(SpecError, match="planted:1"):
        typings(rule(text))

"""Finds the opcodes of exports, interpolation and parameter loads, whose syntax is their own."""

from typing import Iterator, NamedTuple

from ..isa_generate.instruction_sets import GENERATIONS
from .llvm_mc import Answer, disassemble
from .names import without_suffix
from .sweep import Space, high, syntax_options
from .syntax import dwords, split

FORMATS = ("exp", "vintrp", "ldsdir", "vinterp")
NAMES = {"export": "exp", "ds_param_load": "lds_param_load", "ds_direct_load": "lds_direct_load"}
FIRST_WIDE_ONLY = 4  # Opcodes that exist only in VOP3 get numbers that VINTRP's field cannot hold.


class GraphicsOpcode(NamedTuple):
    format: str
    number: int
    facts: list[str]
    operands: list[str]


def spaces(generation: int) -> Iterator[Space]:
    yield Space("exp", 0xC400000F if generation == 9 else 0xF800000F, 0, range(1), 2)
    if generation < 11:
        yield Space("vintrp", 0xD4000000 if generation == 9 else 0xC8000000, 16, range(4), 1)
        sources = (high(0x120 << 9 | 0x140 << 18), high(0x120 << 9), 0)
        yield Space("vop3", 0xD0000000 if generation == 9 else 0xD4000000, 16, range(0x200, 0x380), 2, sources)
    else:
        yield Space("ldsdir", 0xCE000000, 20, range(4), 1)
        yield Space("vinterp", 0xCD000000, 16, range(128), 2, (high(0x120 | 0x140 << 9 | 0x160 << 18),))


def operands_of(answer: Answer) -> list[str]:
    """An attribute is a modifier here, so it is left out."""
    words = answer.text.replace("exp mrt0", "exp mrt0,").replace("export mrt0", "exp mrt0,")
    return ["v1" if dwords(operand) else "#" for operand in split(words).operands if not operand.startswith("attr")]


def find_graphics_opcodes(chip: str) -> dict[str, GraphicsOpcode]:
    tries = [(space, number, filler) for space in spaces(GENERATIONS[chip]) for number in space.numbers
             for filler in space.fillers]
    codes = [(space.prefix | number << space.shift | filler, space.dwords) for space, number, filler in tries]
    found: dict[str, GraphicsOpcode] = {}
    wide_only = FIRST_WIDE_ONLY
    for (space, number, _), answer in zip(tries, disassemble(chip, codes, syntax_options(chip))):
        mnemonic = without_suffix(answer.mnemonic) if answer else ""
        name = NAMES.get(mnemonic, mnemonic)
        if space.format == "vinterp" and "f16" not in name:  # VINTRP has another v_interp_p2_f32.
            name = name.replace("_f32", "_inreg_f32")
        if not answer or not name.startswith(("exp", "v_interp_", "lds_")):
            continue
        if name not in found:
            is_wide = space.format == "vop3"
            facts = ["as:" + mnemonic] * (mnemonic != name) + ["_e32"] * answer.mnemonic.endswith("_e32")
            found[name] = GraphicsOpcode("vintrp" if is_wide else space.format, wide_only if is_wide else number, facts,
                                         operands_of(answer))
            wide_only += is_wide
        if space.format == "vop3" and f"e64:{number:x}" not in found[name].facts:
            found[name].facts.append(f"e64:{number:x}")
    return found

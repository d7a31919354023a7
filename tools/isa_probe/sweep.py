"""Finds every opcode of a chip by disassembling all values of each format's opcode field."""

import re
from typing import Iterator, NamedTuple

from ..isa_generate.instruction_sets import GENERATIONS
from .llvm_mc import HALVES, Answer, assemble, disassemble

GRAPHICS = re.compile("^v_interp_|_src2_")
TO_LDS = 0x100
SCALED = 0x100
SCALED16 = 0x200


class Space(NamedTuple):
    """The encodings of one format: an opcode is real if it decodes with one of the fillers in its other fields."""

    format: str
    prefix: int
    shift: int
    numbers: range
    dwords: int
    fillers: tuple[int, ...] = (0,)
    extra: int = 0  # Added to the number, for a bit outside the opcode field that selects the operation.


class Found(NamedTuple):
    format: str
    number: int
    answer: Answer


def high(dword: int) -> int:
    return dword << 32


def alu_spaces(generation: int) -> Iterator[Space]:
    vgprs = [0x120, 0x120 | 0x140 << 9, 0x120 | 0x140 << 9 | 0x160 << 18]
    others = [0, 0x20, 0x120 | 0x40 << 9, 0x20 | 0x40 << 9, 0x120 | 0x140 << 9 | 0x60 << 18,
              0x120 | 0x40 << 9 | 0x60 << 18]
    sources = [high(bits) for bits in vgprs[::-1] + others]
    yield Space("sop2", 0x80000000, 23, range(0x60), 2)
    yield Space("sopk", 0xB0000000, 23, range(0x1D), 2)
    yield Space("sop1", 0xBE800000, 8, range(256), 1, (0, 0x80, 0x7D))
    yield Space("sopc", 0xBF000000, 16, range(128), 1)
    yield Space("sopp", 0xBF800000, 16, range(128), 1)
    yield Space("vop1", 0x7E000000, 9, range(256), 1, (0x120, 0))
    yield Space("vop2", 0, 25, range(0x3E), 3, (0x120 | 0x40 << 9, 0xFE | high(0x12345678)))
    yield Space("vopc", 0x7C000000, 17, range(256), 1, (0x120 | 0x40 << 9,))
    wide, numbers = (0xD0000000, range(0x380)) if generation == 9 else (0xD4000000, range(0x400))
    yield Space("vop3", wide, 16, numbers, 2, (*sources, sources[1] | 0x7E))
    packed = [bits | extra for extra in (0, 0x4000 | high(3 << 27)) for bits in sources]
    prefix, count = (0xD3800000, 128) if generation == 9 else (0xCC000000, 256)
    yield Space("vop3p", prefix, 16, range(count), 2, (*packed, sources[1] | high(0x100 << 18)))


def scaled_spaces(chip: str) -> Iterator[Space]:
    """A scaled matrix instruction is a prefix that holds the scales, and then the plain instruction."""
    sources = high(0x120 | 0x140 << 9 | 0x160 << 18)
    scales = high(0x102 | 0x104 << 9)
    if chip == "gfx950":
        yield Space("vop3p", 0xD3AC0000 | scales, 80, range(0x2D, 0x2F), 4, ((0xD3800800 | sources) << 64,), SCALED)
    if chip == "gfx1250":
        fillers = tuple(prefix | (0xCC000000 | sources | extra) << 64 for prefix in (0, high(0x100 << 18))
                        for extra in (0, 0x4000 | high(3 << 27), 0x4000 | high(1 << 27)))
        yield Space("vop3p", 0xCC350000 | scales, 80, range(256), 4, fillers, SCALED)
        yield Space("vop3p", 0xCC3A0000 | scales, 80, range(256), 4, fillers, SCALED16)


def memory_spaces(chip: str) -> Iterator[Space]:
    generation = GENERATIONS[chip]
    gds = 1 << (16 if generation == 9 else 17)
    yield Space("ds", 0xD8000000, 17 if generation == 9 else 18, range(256), 2, (0, gds))
    if generation == 12:
        returns = high(1 << 20)
        yield Space("smem", 0xF4000000, 13, range(64), 2, (0, high(0x7C << 25)))
        for segment, name in enumerate(("flat", "scratch", "global")):
            fillers = (0x7C | returns, 0x7C, returns, 0)
            yield Space(name, 0xEC000000 | segment << 24, 14, range(256), 3, fillers)
        yield Space("mubuf", 0xC4000000, 14, range(128), 3, (high(1 << 23), 0))
        yield Space("mtbuf", 0xC4200000, 14, range(16), 3, (high(1 << 23),))
        if chip == "gfx1250":
            yield Space("other", 0xD0400001, 14, range(0xC4, 0xC6), 3, (0x7C000000 << 32 | 0x7C7C << 80,))
        return
    yield Space("smem", 0xC0000000 if generation == 9 else 0xF4000000, 18, range(256), 2, (0, 1 << 17))
    off = high({9: 0x7F, 10: 0x7D, 11: 0x7C}[generation] << 16)
    glc, segment_shift = (1 << 14, 16) if generation == 11 else (1 << 16, 14)
    for segment, name in enumerate(("flat", "scratch", "global")):
        prefix = 0xDC000000 | segment << segment_shift
        yield Space(name, prefix, 18, range(128), 2, (off | glc, off, glc, 0))
        if generation < 11 and segment:
            yield Space(name, prefix | 1 << 13, 18, range(128), 2, (off,), TO_LDS)
    yield Space("mubuf", 0xE0000000, 18, range(128 if generation == 9 else 256), 2, (0, 1 << 14))
    if generation < 11:
        yield Space("mubuf", 0xE0010000, 18, range(128), 2, extra=TO_LDS)
    yield Space("mtbuf", 0xE8080000, 16 if generation == 10 else 15, range(8 if generation == 10 else 16), 2)
    if generation == 10:
        yield Space("mtbuf", 0xE8080000 | high(1 << 21), 16, range(8), 2, extra=8)


def image_spaces(chip: str) -> Iterator[Space]:
    """The fillers have the dmask, dimension and flags that some opcodes need."""
    generation = GENERATIONS[chip]
    if generation == 12 and chip != "gfx1250":
        fillers = (1 << 22, 3 << 22, 15 << 22 | 0x10, 1 << 22 | 6)
        yield Space("image", 0xD0000000, 14, range(256), 3, fillers)
        yield Space("sample", 0xE4000000, 14, range(256), 3, fillers)
    if generation == 11:
        yield Space("image", 0xF0000000, 18, range(256), 2, (0x100, 0x300, 0x8F80, 0x118))
    if generation < 11:
        yield Space("image", 0xF0000000, 18, range(128), 2, (0x100, 0x300))
    if generation == 10:
        yield Space("image", 0xF0000001, 18, range(128), 2, (0x100, 0x9F00), 0x80)


def syntax_options(chip: str) -> list[str]:
    return [HALVES] if GENERATIONS[chip] >= 11 else []


def is_wanted(space: Space, answer: Answer) -> bool:
    if "/*" in answer.text or GRAPHICS.search(answer.mnemonic):
        return False
    if space.extra == TO_LDS and space.format != "vop3p":
        return answer.text.endswith(" lds")
    return answer.dwords == 4 or space.dwords < 4


def sweep(chip: str) -> list[Found]:
    spaces = (*alu_spaces(GENERATIONS[chip]), *scaled_spaces(chip), *memory_spaces(chip), *image_spaces(chip))
    tries = [(space, number, filler) for space in spaces for number in space.numbers for filler in space.fillers]
    codes = [(space.prefix | number << space.shift | filler, space.dwords) for space, number, filler in tries]
    found: dict[tuple[str, int], Found] = {}
    for (space, number, _), answer in zip(tries, disassemble(chip, codes, syntax_options(chip))):
        if answer and is_wanted(space, answer):
            found.setdefault((space.format, number | space.extra), Found(space.format, number | space.extra, answer))
    return list(found.values())


def sweep_dual(chip: str) -> dict[str, tuple[int, str]]:
    """Each VOPD mnemonic's number, and where it may stand: x and y in a pair, X and Y in a three-dword pair."""
    if GENERATIONS[chip] < 11:
        return {}
    move = 8
    pair = 0xC8000100 | high(0x102 | 3 << 9)
    long_pair = 0xCF000100 | high(0x102) | 4 << 88  # Two even results do not fit in a plain pair.
    tries = [("x", n, pair | n << 22 | move << 17) for n in range(16)]
    tries += [("y", n, pair | move << 22 | n << 17) for n in range(32)]
    tries = [(place, n, bits & ~extra) for place, n, bits in tries for extra in (0, high(3 << 9))]
    tries += [("X", n, long_pair | n << 18 | move << 12) for n in range(64)]
    tries += [("Y", n, long_pair | move << 18 | n << 12) for n in range(64)]
    found: dict[str, tuple[int, str]] = {}
    texts = [answer.text if answer else "" for answer in disassemble(chip, [(bits, 3) for _, _, bits in tries])]
    for (place, number, _), answer in zip(tries, assemble(chip, texts)):
        if answer and "::" in answer.text and (answer.bits >> 24 & 0xFF == 0xCF) == place.isupper():
            mnemonic = answer.text.split(" :: ")[place in "yY"].split()[0]
            places = found.get(mnemonic, (0, ""))[1]
            found[mnemonic] = number, places if place in places else places + place
    return found

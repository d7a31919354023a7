"""Takes an instruction's text apart."""

import re
from typing import NamedTuple

REGISTER = re.compile(r"\b([vsa])(?:(\d+)|\[(\d+):(\d+)\])(\.[lh])?")


class Text(NamedTuple):
    mnemonic: str
    operands: tuple[str, ...]
    modifiers: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join((self.mnemonic, ", ".join(self.operands), *self.modifiers))

    def with_operand(self, index: int, operand: str) -> "Text":
        return self._replace(operands=(*self.operands[:index], operand, *self.operands[index + 1:]))


def split(text: str) -> Text:
    mnemonic, _, rest = text.partition(" ")
    if mnemonic.startswith(("s_waitcnt", "s_wait_alu")) and "(" in rest:
        return Text(mnemonic, ("0",))
    rest = re.sub(r"(hwreg|sendmsg|gpr_idx)\(.*?\)", "0", rest)
    *operands, last = rest.split(", ")
    words = last.split()
    if words and not re.fullmatch(r"gds|lds|glc|sc0|\w+:[^]]*", words[0]):
        operands.append(words.pop(0))
    return Text(mnemonic, tuple(operands), tuple(words))


def dwords(operand: str) -> int:
    """A register's width; zero for anything else."""
    if match := REGISTER.search(operand):
        return 1 if match[2] else int(match[4]) - int(match[3]) + 1
    return {"vcc": 2, "vcc_lo": 1, "null": 1}.get(operand, 0)


def register(bank: str, first: int, count: int) -> str:
    return f"{bank}{first}" if count == 1 else f"{bank}[{first}:{first + count - 1}]"

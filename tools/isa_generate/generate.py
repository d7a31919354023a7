"""Turns src/isa/data into C++: isa/opcodes.h and the constant tables."""

import sys
from pathlib import Path


def main() -> None:
    data, output = map(Path, sys.argv[1:])
    names = [line.split()[0] for line in (data / "encodings.txt").read_text().splitlines()]
    text = ("// Generated from src/isa/data.\n#pragma once\n\n#include <cstdint>\n\nnamespace comber::isa {\n\n"
            "enum class Opcode : uint16_t {\n  invalid,\n" + "".join(f"  {name},\n" for name in names)
            + f"}};\ninline constexpr unsigned opcode_count = {len(names) + 1};\n\n}}  // namespace comber::isa\n")
    path = output / "opcodes.h"
    output.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


if __name__ == "__main__":
    main()

"""Csmith's programs, each run by one lane. The checksum must be the host's."""
import itertools
import random
import signal
import subprocess
from collections.abc import Iterator

import numpy as np

from .toolchain import Setting, Verdict, Workshop

# Our csmith.h comes first; Debian's folder has the safe arithmetic that it includes.
FLAGS = ["-idirafter", "/usr/include/csmith"]
COUNT_BLOCKS = "-fsanitize-coverage=trace-pc"
OPTIONAL_FEATURES = ("--no-volatiles", "--no-pointers", "--no-jumps", "--no-bitfields", "--inline-function")


def options(seed: int) -> list[str]:
    """Programs that lack a feature have more of the others."""
    rng = random.Random(f"csmith {seed}")
    features = [feature for feature in OPTIONAL_FEATURES if rng.random() < 0.2]
    return ["--seed", str(seed), "--no-argc", "--concise", "--max-funcs", str(rng.choice((2, 3, 4, 6))),
            "--max-array-len-per-dim", "6", *features]


def host_checksum(workshop: Workshop) -> bytes:
    """Empty if the program runs long or is undefined, as when Csmith points into a packed structure."""
    try:
        return workshop.run_on_host([*FLAGS, COUNT_BLOCKS, "-fsanitize=alignment"])
    except subprocess.CalledProcessError as error:
        if error.returncode != -signal.SIGILL:
            raise
        return b""


def search(workshop: Workshop, first: int, count: int, chips: tuple[str, ...]) -> Iterator[Verdict]:
    """Tries `count` programs from seed `first` on. Those without a checksum are not counted."""
    def verdicts() -> Iterator[Verdict]:
        for seed in itertools.count(first):
            workshop.clear()
            subprocess.run(["csmith", *options(seed), "--output", workshop.source], cwd=workshop.folder.parent,
                           check=True)
            if checksum := host_checksum(workshop):
                workshop.add_launch(f"k{seed}", [], np.frombuffer(checksum, np.uint64))
                yield from workshop.judge([seed], Setting.rotate(seed, chips), [*FLAGS, f"-DKERNEL=k{seed}"])

    return itertools.islice(verdicts(), count)

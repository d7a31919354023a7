"""Csmith's programs, each run by one lane. The checksum must be the host's."""
import itertools
import random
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
    if "--no-pointers" not in features:
        features.append("--no-packed-struct")  # Csmith points into them, which makes misaligned accesses undefined.
    return ["--seed", str(seed), "--no-argc", "--concise", "--max-funcs", str(rng.choice((2, 3, 4, 6))),
            "--max-array-len-per-dim", "6", *features]


def search(workshop: Workshop, first: int, count: int, chips: tuple[str, ...]) -> Iterator[Verdict]:
    """Tries `count` programs from seed `first` on. Those that do not end soon on the host are not counted."""
    def verdicts() -> Iterator[Verdict]:
        for seed in itertools.count(first):
            workshop.clear()
            subprocess.run(["csmith", *options(seed), "--output", workshop.source], cwd=workshop.folder.parent,
                           check=True)
            if checksum := workshop.run_on_host([*FLAGS, COUNT_BLOCKS]):
                workshop.add_launch(f"k{seed}", [], np.frombuffer(checksum, np.uint64))
                setting = Setting.rotate(seed, chips, workshop.unoptimised)
                yield from workshop.judge([seed], setting, [*FLAGS, f"-DKERNEL=k{seed}"])

    return itertools.islice(verdicts(), count)

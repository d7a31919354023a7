"""python3 -m bench.triton_speed [--mcpu CHIP] [--only REGEX] [--runs N] [--optimiser llvm]

Times Triton's whole compile, stock and Comber's.
"""

import os
import subprocess
import sys

from bench.suites import GENERATORS, triton_python

if __name__ == "__main__":
    environment = {**os.environ, "PYTHONPATH": str(GENERATORS.parent.parent / "python")}
    script = GENERATORS / "triton/through_comber.py"
    sys.exit(subprocess.call([triton_python(), script, *sys.argv[1:]], env=environment))

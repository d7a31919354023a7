"""python3 -m tools.prove [PATTERN...]: proves the rules and known-bits functions whose names match; by default, all."""

from __future__ import annotations

import argparse
import collections
import fnmatch
import multiprocessing
import sys
import time

from .claims import DWORD_BITS, all_claims, objection


def attempt(name: str) -> tuple[str, str | None, float]:
    start = time.process_time()
    return name, objection(all_claims()[name]), time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.prove", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'add-*'")
    parser.add_argument("-j", "--jobs", type=int, help="processes; the default is one per core")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each claim, with its method and time")
    options = parser.parse_args()
    claims = {name: claim for name, claim in all_claims().items()
              if any(fnmatch.fnmatchcase(name, pattern) for pattern in options.patterns)}
    if not claims:
        parser.error("nothing has such a name")
    names = [name for name, claim in claims.items() if claim.method in DWORD_BITS]
    failed = 0
    # A fresh process for each claim makes its proof independent of those before it.
    with multiprocessing.Pool(options.jobs, maxtasksperchild=1) as pool:
        for name, reason, seconds in pool.imap_unordered(attempt, names):
            failed += reason is not None
            if reason or options.verbose:
                print(f"{name} ({claims[name].method}, {seconds:.1f} s): {reason or 'proved'}", flush=True)
    for is_rule, title in ((True, "rules"), (False, "known-bits functions")):
        methods = collections.Counter(claim.method for claim in claims.values() if claim.is_rule == is_rule)
        print(f"{methods.total()} {title}: " + ", ".join(f"{count} {method}" for method, count in methods.items()))
    print(f"{len(names) - failed} passed, {failed} failed")
    return int(failed != 0)


sys.exit(main())

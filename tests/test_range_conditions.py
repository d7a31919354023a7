"""Random conditions over comparisons with constants, which guard a load and choose its value, against Python."""

import operator
import os
import random

import numpy as np
import pytest
from lane_kernel import LANES, expect

SEEDS = int(os.environ.get("COMBER_RANGE_CONDITIONS", 120))
RELATIONS = {"eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le, "gt": operator.gt,
             "ge": operator.ge}


class Conditions:
    """A condition is a name and, for each lane, True, False, or None for poison."""

    def __init__(self, seed):
        self.random, self.lines = random.Random(seed), []
        self.bits = self.random.choice([16, 32, 32, 64])
        self.kind, self.half = f"i{self.bits}", 1 << self.bits - 1
        self.edges = self.random.sample([0, 0, self.half, 1 << self.bits // 2], 2)
        self.x = [self.near_edge() for _ in range(LANES)]

    def signed(self, number):
        return (number + self.half) % (2 * self.half) - self.half

    def near_edge(self):
        return self.signed(self.random.choice(self.edges) + self.random.randint(-6, 6))

    def define(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def test(self, may_poison):
        offset, limit = self.random.choice([0, 0, 1, -1, 3, -4]), self.near_edge()
        promise = "nsw " if may_poison and self.random.random() < 0.5 else ""
        subject = self.define(f"add {promise}{self.kind} %x, {offset}")
        relation, sign = self.random.choice(list(RELATIONS)), self.random.choice("su")
        read = self.signed if sign == "s" else lambda number: number % (2 * self.half)
        name = self.define(f"icmp {'' if relation in ('eq', 'ne') else sign}{relation} {self.kind} {subject}, {limit}")
        return name, [None if promise and self.signed(x + offset) != x + offset
                      else RELATIONS[relation](read(x + offset), read(limit)) for x in self.x]

    def tree(self, depth, deciding, may_poison=False):
        """The second operand may be poison where the first decides."""
        if depth == 0:
            return self.test(may_poison)
        deciding ^= self.random.random() < 0.15
        a, first = self.tree(self.random.randrange(depth), deciding, may_poison)
        b, second = self.tree(self.random.randrange(depth), deciding, True)
        name = self.define(f"select i1 {a}, " + (f"i1 true, i1 {b}" if deciding else f"i1 {b}, i1 false"))
        return name, [p if p is None or p == deciding else q for p, q in zip(first, second)]

    def defined_tree(self):
        while True:
            name, truths = self.tree(self.random.randint(1, 4), self.random.random() < 0.3)
            if None not in truths:
                return name, np.array(truths)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_guarded_load_chosen_by_another_condition(comber, seed):
    made = Conditions(seed)
    kind = made.kind
    # Three sums with zero mark the function as unoptimised.
    same = "%x"
    for _ in range(3):
        same = made.define(f"add {kind} {same}, 0")
    (guard, guarded), (choice, chosen) = made.defined_tree(), made.defined_tree()
    arms = f"{kind} %loaded, {kind} 77" if seed % 2 else f"{kind} 77, {kind} %loaded"
    sides = "label %load, label %join" if seed % 4 < 2 else "label %join, label %load"
    body = "\n".join(made.lines) + f"""
      br i1 {guard}, {sides}
    load:
      %again = load volatile {kind}, ptr addrspace(1) %from
      br label %join
    join:
      %loaded = phi {kind} [%again, %load], [77, %body]
      %kept = select i1 {choice}, {arms}
      %r = sub {kind} %kept, {same}"""
    x = np.array(made.x, f"i{made.bits // 8}")
    loaded = np.where(guarded == (seed % 4 < 2), x, 77)
    expect(comber, body, x, np.where(chosen == bool(seed % 2), loaded, 77).astype(x.dtype) - x, flags=["--interpret"])

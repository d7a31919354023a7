"""Random chains of masked loads and stores, as Triton writes them, against a model in Python."""

import json
import os
import random

import numpy as np
import pytest

LANES, ROW = 64, 64  # Each lane has ROW bytes of its own.
SEEDS = int(os.environ.get("COMBER_GUARD_CHAINS", 60))
MASK = 0xFFFFFFFF


class Chain:
    """Writes a kernel, and runs it on `memory` as it goes."""

    def __init__(self, seed, memory):
        self.random, self.memory, self.lines, self.block = random.Random(seed), memory, [], "entry"
        lane = np.arange(LANES, dtype=np.uint32)
        self.values = {"%lane": lane, "%n": np.full(LANES, 5, np.uint32)}
        self.conditions = {}
        for name, text, holds in [("%c0", "ult i32 %lane, 41", lane < 41), ("%c1", "ugt i32 %lane, 20", lane > 20),
                                  ("%c2", "eq i32 %n, 5", lane >= 0), ("%c3", "ugt i32 %n, 5", lane > LANES)]:
            self.lines.append(f"{name} = icmp {text}")
            self.conditions[name] = holds
        self.condition, self.offset, self.size = "%c0", 0, 4

    def define(self, text, numbers=None):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        if numbers is not None:
            self.values[name] = (numbers & MASK).astype(np.uint32)
        return name

    def recent(self):
        return self.random.choice(list(self.values)[-6:])

    def compute(self):
        a, b = self.recent(), self.recent()
        x, y = self.values[a], self.values[b]
        kind = self.random.randrange(4)
        if kind == 0:
            self.conditions[self.define(f"icmp ult i32 {a}, {b}")] = x < y
        else:
            self.define(f"{['add', 'xor', 'sub'][kind - 1]} i32 {a}, {b}", [x + y, x ^ y, x - y][kind - 1])

    def place(self):
        """Mostly the next element; sometimes one that a loaded value chooses."""
        if self.random.random() < 0.25:
            self.size = self.random.choice([1, 2, 4])
            self.offset = self.random.randrange(16 // self.size) * self.size
        else:
            self.offset = (self.offset + self.size) % ROW
        offset, offsets = self.offset, np.full(LANES, self.offset)
        if self.random.random() < 0.1:
            chooser = self.recent()
            offset, offsets = self.define(f"and i32 {chooser}, 12"), self.values[chooser] & 12
        index = self.define(f"add i32 %zero, {self.define(f'or i32 %row, {offset}')}")
        return self.define(f"getelementptr i8, ptr addrspace(1) %p, i32 {index}"), offsets // self.size

    def access(self):
        if self.random.random() < 0.3:
            self.condition = self.random.choice(list(self.conditions))
        pointer, elements = self.place()
        kind, view = f"i{8 * self.size}", self.memory.view(f"u{self.size}")
        head, body, join = self.block, f"b{len(self.lines)}", f"j{len(self.lines)}"
        on, sides = self.conditions[self.condition], (body, join)
        if self.random.random() < 0.1:
            on, sides = ~on, (join, body)
        data = self.recent()
        self.lines += [f"br i1 {self.condition}, label %{sides[0]}, label %{sides[1]}", f"{body}:"]
        self.block, leave = join, [f"br label %{join}", f"{join}:"]
        if self.random.random() < 0.25:
            narrow = self.define(f"trunc i32 {data} to {kind}") if self.size < 4 else data
            self.lines += [f"store {kind} {narrow}, ptr addrspace(1) {pointer}", *leave]
            view[on, elements[on]] = self.values[data][on]
            return
        loaded, numbers = self.define(f"load {kind}, ptr addrspace(1) {pointer}"), view[np.arange(LANES), elements]
        if self.size < 4:
            signed = self.random.random() < 0.3
            loaded = self.define(f"{'sext' if signed else 'zext'} {kind} {loaded} to i32")
            numbers = numbers.view(f"i{self.size}") if signed else numbers
        numbers = numbers.astype(np.int64)
        if self.random.random() < 0.3:
            loaded, numbers = self.define(f"shl i32 {loaded}, 16"), numbers << 16
        other = self.random.choice([0, 0, 0xFF80, 0xFF800000, 7, data])
        self.lines += leave
        self.define(f"phi i32 [{loaded}, %{body}], [{other}, %{head}]",
                    np.where(on, numbers, self.values[data] if other == data else other))

    def kernel(self, name):
        for _ in range(self.random.randrange(4, 40)):
            self.compute() if self.random.random() < 0.2 else self.access()
        total = "0"
        for value, numbers in list(self.values.items()):
            tripled = self.define(f"mul i32 {total}, 3")
            total = self.define(f"add i32 {tripled}, {value}", 3 * self.values.get(total, 0) + numbers)
        self.total = self.values[total]
        return "\n".join([
            f"define amdgpu_kernel void @{name}(ptr addrspace(1) %p, ptr addrspace(1) %out, i32 %n) {{\nentry:",
            "%lane = call i32 @llvm.amdgcn.workitem.id.x()\n%row = shl i32 %lane, 6",
            "%five = sub i32 %n, 5\n%zero = shl i32 %five, 8", *self.lines,
            f"%to = getelementptr i32, ptr addrspace(1) %out, i32 %lane\nstore i32 {total}, ptr addrspace(1) %to",
            "ret void\n}\n"])


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
def test_chains_match_the_model(comber, chip):
    before = np.random.default_rng(0).integers(0, 256, (LANES, ROW), np.uint8)
    np.save(comber.folder / "before.npy", before)
    np.save(comber.folder / "zeros.npy", np.zeros(LANES, np.uint32))
    for seed in range(SEEDS):
        chain = Chain(f"{chip}{seed}", before.copy())
        (comber.folder / f"k{seed}.ll").write_text(chain.kernel("k"))
        np.save(comber.folder / f"after{seed}.npy", chain.memory)
        np.save(comber.folder / f"total{seed}.npy", chain.total)
        arguments = [{"buffer": "before.npy", "expect": f"after{seed}.npy"},
                     {"buffer": "zeros.npy", "expect": f"total{seed}.npy"}, {"i32": 5}]
        launch = {"module": f"k{seed}.ll", "kernel": "k", "groups": [1], "group_size": [LANES], "args": arguments}
        (comber.folder / f"k{seed}.json").write_text(json.dumps(launch))
    assert f"{SEEDS} passed" in comber("run", f"-mcpu={chip}", "--verify", "--interpret", "-q", comber.folder).stdout

"""The litmus tests, as LLVM IR with launch files. Each one is correct under LLVM's memory model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SCOPES = ("workgroup", "agent", "system")
# A party is a workgroup, or one wave where the scope is the workgroup. This many of every 64 lanes take part.
LANES = 32
DECLARATIONS = """target triple = "amdgcn-amd-amdhsa"
@words = internal addrspace(3) global [256 x i32] poison, align 16
"""


@dataclass(frozen=True)
class Setting:
    """Where the flag and the data are, and how far apart the parties run."""

    scope: str
    flag_in_lds: bool = False
    data_in_lds: bool = False

    @property
    def name(self) -> str:
        return self.scope + "_lds_flag" * self.flag_in_lds + "_lds_data" * self.data_in_lds


@dataclass(frozen=True)
class Pattern:
    """In `body`, FLAG and DATA stand for pointer types and SCOPE for the scope. It starts in `%start`.

    It finds `%party`, `%lane`, `%first` (lane 0), `%flag`, `%flag2`, `%data`, `%slot` (the lane's word of the data),
    and `%out` (the lane's word of the result). Lanes from 32 on take no part.
    """

    name: str
    body: str
    expected: list[int]
    parties: int = 2
    waves: int = 1  # In each party.


def message(store: str, poll: str, after: str = "", sender: int = 0) -> str:
    return f"""
  %sends = icmp eq i32 %party, {sender}
  br i1 %sends, label %send, label %wait
send:
  %value = add i32 %lane, 100
  store i32 %value, DATA %slot
  {store}
  ret void
wait:
  {poll}
  %is_set = icmp ne i32 %seen, 0
  br i1 %is_set, label %receive, label %sleep
sleep:
  call void @llvm.amdgcn.s.sleep(i32 1)
  br label %wait
receive:
  {after}
  %got = load i32, DATA %slot
  store i32 %got, ptr addrspace(1) %out
  ret void"""


def lock(take: str, give: str) -> str:
    return f"""
  br i1 %first, label %spin, label %end
spin:
  {take}
  br i1 %won, label %held, label %spin
held:
  %count = load i32, DATA %slot
  %more = add i32 %count, 1
  store i32 %more, DATA %slot
  {give}
  %ignored = atomicrmw max ptr addrspace(1) %out, i32 %more SCOPE monotonic
  ret void
end:
  ret void"""


RELEASE = "store atomic i32 1, FLAG %flag SCOPE release, align 4"
ACQUIRE = "%seen = load atomic i32, FLAG %flag SCOPE acquire, align 4"
UNLOCK = "store atomic i32 0, FLAG %flag SCOPE release, align 4"
BARRIER = """fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire"""
MESSAGE = list(range(100, 100 + LANES))

STORE_BUFFERING = """
  %is_one = icmp eq i32 %party, 0
  %own = select i1 %is_one, FLAG %flag, FLAG %flag2
  %other = select i1 %is_one, FLAG %flag2, FLAG %flag
  store atomic i32 1, FLAG %own SCOPE seq_cst, align 4
  %seen = load atomic i32, FLAG %other SCOPE seq_cst, align 4
  %ignored = atomicrmw or ptr addrspace(1) %out, i32 %seen SCOPE monotonic
  ret void"""

# The second party passes on what the first has told it, and adds something.
RELAY = f"""
  %sends = icmp eq i32 %party, 0
  br i1 %sends, label %send, label %listen
send:
  %value = add i32 %lane, 1
  store i32 %value, DATA %slot
  {RELEASE}
  ret void
listen:
  %postscript = getelementptr i32, DATA %slot, i32 64
  %relays = icmp eq i32 %party, 1
  %watched = select i1 %relays, FLAG %flag, FLAG %flag2
  br label %wait
wait:
  %seen = load atomic i32, FLAG %watched SCOPE acquire, align 4
  %is_set = icmp ne i32 %seen, 0
  br i1 %is_set, label %heard, label %wait
heard:
  br i1 %relays, label %relay, label %receive
relay:
  store i32 99, DATA %postscript
  store atomic i32 1, FLAG %flag2 SCOPE release, align 4
  ret void
receive:
  %got = load i32, DATA %slot
  %added = load i32, DATA %postscript
  %total = add i32 %got, %added
  store i32 %total, ptr addrspace(1) %out
  ret void"""

# The party that counts last adds up what all have stored.
LAST_TO_FINISH = """
  %row = shl i32 %party, 5
  %mine = getelementptr i32, DATA %slot, i32 %row
  %value = add i32 %party, 1
  store i32 %value, DATA %mine
  %before = atomicrmw add FLAG %flag, i32 1 SCOPE acq_rel
  %is_last = icmp uge i32 %before, 64
  br i1 %is_last, label %sum, label %end
sum:
  %second = getelementptr i32, DATA %slot, i32 32
  %a = load i32, DATA %slot
  %b = load i32, DATA %second
  %total = add i32 %a, %b
  store i32 %total, ptr addrspace(1) %out
  ret void
end:
  ret void"""

# The second wave of a workgroup has the data, and the first has the flag.
THROUGH_BARRIERS = f"""
  %sends = icmp eq i32 %party, 0
  %works = icmp uge i32 %id, 64
  %signals = icmp eq i32 %id, 0
  %stores = and i1 %sends, %works
  br i1 %stores, label %store, label %stored
store:
  %value = add i32 %lane, 100
  store i32 %value, DATA %slot
  br label %stored
stored:
  {BARRIER}
  br i1 %signals, label %signal, label %signalled
signal:
  br i1 %sends, label %send, label %wait
send:
  {RELEASE}
  br label %signalled
wait:
  {ACQUIRE}
  %is_set = icmp ne i32 %seen, 0
  br i1 %is_set, label %signalled, label %wait
signalled:
  {BARRIER}
  %receives = icmp ne i32 %party, 0
  %loads = and i1 %receives, %works
  br i1 %loads, label %receive, label %end
receive:
  %got = load i32, DATA %slot
  store i32 %got, ptr addrspace(1) %out
  ret void
end:
  ret void"""

PATTERNS = [
    Pattern("message", message(RELEASE, ACQUIRE), MESSAGE),
    Pattern("message_awaited", message(RELEASE, ACQUIRE, sender=1), MESSAGE),
    Pattern("message_by_fences", message("fence SCOPE release\n  " + RELEASE.replace("release", "monotonic"),
                                         ACQUIRE.replace("acquire", "monotonic"), "fence SCOPE acquire"), MESSAGE),
    Pattern("message_by_count", message("%before = atomicrmw add FLAG %flag, i32 1 SCOPE release", ACQUIRE), MESSAGE),
    Pattern("relay", RELAY, MESSAGE, parties=3),
    Pattern("last_to_finish", LAST_TO_FINISH, [3] * LANES, parties=3),
    Pattern("store_buffering", STORE_BUFFERING, [1] * LANES),
    Pattern("lock_by_compare", lock("%pair = cmpxchg FLAG %flag, i32 0, i32 1 SCOPE acquire monotonic\n"
                                    "  %won = extractvalue {i32, i1} %pair, 1", UNLOCK), [4], parties=4),
    Pattern("lock_by_exchange", lock("%was = atomicrmw xchg FLAG %flag, i32 1 SCOPE acquire\n"
                                     "  %won = icmp eq i32 %was, 0", UNLOCK), [4], parties=4),
    Pattern("through_barriers", THROUGH_BARRIERS, MESSAGE, waves=2),
]


@dataclass(frozen=True)
class Test:
    pattern: Pattern
    setting: Setting

    @property
    def name(self) -> str:
        return f"{self.pattern.name}_{self.setting.name}"

    def module(self) -> str:
        setting = self.setting
        lds, memory = "ptr addrspace(3)", "ptr addrspace(1)"
        party = "%wave" if setting.scope == "workgroup" else "%group"
        clear = f"""%word = getelementptr i32, {lds} @words, i32 %id
  store i32 0, {lds} %word
  {BARRIER}""" if setting.flag_in_lds or setting.data_in_lds else ""
        text = f"""{DECLARATIONS}
define amdgpu_kernel void @test({memory} %flags, {memory} %buffer, {memory} %results) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %base = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
  %wave = lshr i32 %base, 6
  %party = add i32 {party}, 0
  %lane = and i32 %id, 63
  %first = icmp eq i32 %lane, 0
  %flag = getelementptr i32, FLAG {"@words" if setting.flag_in_lds else "%flags"}, i32 0
  %flag2 = getelementptr i32, FLAG %flag, i32 1
  %data = getelementptr i32, DATA {"@words" if setting.data_in_lds else "%buffer"}, i32 32
  %slot = getelementptr i32, DATA %data, i32 %lane
  %out = getelementptr i32, {memory} %results, i32 %lane
  {clear}
  %takes_part = icmp ult i32 %lane, {LANES}
  br i1 %takes_part, label %start, label %idle
idle:
  ret void
start:{self.pattern.body}
}}
"""
        scope = "" if setting.scope == "system" else f'syncscope("{setting.scope}")'
        text = text.replace("FLAG", lds if setting.flag_in_lds else memory)
        return text.replace("DATA", lds if setting.data_in_lds else memory).replace("SCOPE", scope)

    def write_launch(self, folder: Path, stem: str) -> None:
        """The launch `stem` names the module of the same name."""
        pattern = self.pattern
        expected = np.zeros(LANES, np.int32)
        expected[:len(pattern.expected)] = pattern.expected
        for name, array in [("zeros", np.zeros(256, np.int32)), ("results", np.zeros(LANES, np.int32)),
                            (pattern.name, expected)]:
            np.save(folder / name, array)
        in_one_group = self.setting.scope == "workgroup"
        launch = {"module": f"{stem}.ll", "kernel": "test", "groups": [1 if in_one_group else pattern.parties, 1, 1],
                  "group_size": [64 * (pattern.parties if in_one_group else pattern.waves), 1, 1],
                  "args": [{"buffer": "zeros.npy"}, {"buffer": "zeros.npy"},
                           {"buffer": "results.npy", "expect": f"{pattern.name}.npy"}]}
        (folder / f"{stem}.json").write_text(json.dumps(launch))


def tests(with_lds: bool = True) -> Iterator[Test]:
    settings = [Setting(scope) for scope in SCOPES]
    if with_lds:
        settings += [Setting("workgroup", *where) for where in [(True, False), (False, True), (True, True)]]
    for pattern in PATTERNS:
        for setting in settings:
            has_data = "DATA" in pattern.body or not setting.data_in_lds
            if has_data and (pattern.waves == 1 or setting.scope != "workgroup"):
                yield Test(pattern, setting)

"""Wraps a few lines of assembly into a kernel, assembles it with llvm-mc, and runs it on the emulator."""

import json

import numpy as np
from conftest import run

CDNA = ["gfx908", "gfx90a", "gfx942", "gfx950"]

TEMPLATE = """
.text
.globl test
.p2align 8
.type test,@function
test:
  s_load_dwordx4 s[4:7], s[0:1], 0
  v_and_b32 v0, 0x3ff, v0
  v_lshlrev_b32 v1, 5, v0
  {wait}
  global_load_dwordx4 v[2:5], v1, s[4:5]
  global_load_dwordx4 v[6:9], v1, s[4:5] offset:16
  v_lshlrev_b32 v1, 4, v0
  {wait}
  s_nop 4
{body}
  s_nop 15
  s_nop 4
  global_store_dwordx4 v1, v[10:13], s[6:7]
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel test
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr {vgprs}
  .amdhsa_next_free_sgpr 32
  .amdhsa_group_segment_fixed_size 1024
  .amdhsa_private_segment_fixed_size 16
  .amdhsa_float_denorm_mode_32 3
  {directives}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{.name: test, .symbol: test.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8, .wavefront_size: {wave},
     .group_segment_fixed_size: 1024, .private_segment_fixed_size: 16, .max_flat_workgroup_size: 1024,
     .sgpr_count: 32, .vgpr_count: 64, .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}},
                                               {{.offset: 8, .size: 8, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
"""


def as_dwords(column):
    """A row for each lane; a value of less than a dword is padded with zeros."""
    rows = np.ascontiguousarray(column).view(np.uint8).reshape(len(column), -1)
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).view(np.uint32)


class AssemblyKernel:
    """The body finds its lane's id in v0 and its inputs from v2 on, and leaves its results in v10 to v13.

    s[4:5] points to the inputs and s[6:7] to the outputs. `WAIT` stands for a wait for all loads.
    """

    def __init__(self, comber, body, chip="gfx942"):
        self.comber, self.folder = comber, comber.folder
        self.wave = 64 if chip.startswith("gfx9") else 32
        wait = "s_wait_loadcnt_dscnt 0\ns_wait_kmcnt 0" if chip >= "gfx12" and self.wave == 32 else "s_waitcnt 0"
        directives = ".amdhsa_accum_offset 48" if chip in CDNA[1:] else ""
        if self.wave == 32 and chip != "gfx1250":
            directives = ".amdhsa_wavefront_size32 1"
        source = self.folder / "test.s"
        body = body.replace(";", "\n").replace("WAIT", wait)
        source.write_text(TEMPLATE.format(body=body, wait=wait, directives=directives, wave=self.wave,
                                          vgprs=320 if chip == "gfx1250" else 64))
        self.code = self.folder / "test.o"
        run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-filetype=obj", source, "-o", self.code)

    def write_launch(self, inputs=(), results=(), lanes=None, groups=1, **comparison):
        lanes = lanes or len((*inputs, *results, range(self.wave))[0])
        tables = []
        for name, columns, width in [("in", inputs, 8), ("want", results, 4), ("out", (), 4)]:
            table = np.hstack([np.zeros((lanes, 0), np.uint32), *map(as_dwords, columns)])
            tables.append(table)
            np.save(self.folder / name, np.pad(table, ((0, 0), (0, width - table.shape[1]))))
        output = {"buffer": "out.npy"}
        if results:
            element = results[0].dtype if comparison else np.dtype(np.uint32)
            np.save(self.folder / "want", np.load(self.folder / "want.npy").view(element))
            output.update(comparison, expect="want.npy", stride=16 // element.itemsize,
                          compare=tables[1].shape[1] * 4 // element.itemsize)
        launch = {"kernel": "test", "groups": [groups, 1, 1], "group_size": [lanes, 1, 1],
                  "args": [{"buffer": "in.npy"}, output]}
        path = self.folder / "test.json"
        path.write_text(json.dumps(launch))
        return path

    def run(self, *flags, status=0, **launch):
        return self.comber("run", "--code", self.code, *flags, self.write_launch(**launch), status=status)

    def fault(self, *flags, **launch):
        return self.run(*flags, status=1, **launch).stderr

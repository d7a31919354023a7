"""Expected results: the same IR, compiled for the host by LLVM and run there."""
import ctypes
import random
import re
import subprocess
from pathlib import Path

import numpy as np
import numpy.typing as npt

from .ir_types import DOUBLE, FLOAT, HALF, I32, I64
from .program import INPUT_BYTES, Program

Bytes = npt.NDArray[np.uint8]
Inputs = tuple[Bytes, Bytes, int]
DECLARATIONS = """
declare void @host_mark(i32, i32, i32)
declare i32 @host_workitem_id_x()
declare i32 @host_workgroup_id_x()
declare void @host_s_barrier()
declare void @host_endpgm()
declare i32 @host_ballot_i32(i1)
declare i64 @host_ballot_i64(i1)
declare i32 @host_mbcnt_lo(i32, i32)
declare i32 @host_readfirstlane_i32(i32)
declare i32 @host_readlane_i32(i32, i32)
declare i32 @host_writelane_i32(i32, i32, i32)
declare i32 @host_ds_bpermute(i32, i32)
declare i32 @host_update_dpp_i32(i32, i32, i32, i32, i32, i1)
declare i32 @host_reduce(i32, i32)
declare i32 @host_ds_swizzle(i32, i32)
declare i32 @host_matrix(i32, i32, i32, i32)
declare i32 @host_ubfe_i32(i32, i32, i32)
declare i32 @host_sbfe_i32(i32, i32, i32)
declare i32 @host_perm(i32, i32, i32)
declare i32 @host_alignbyte(i32, i32, i32)
declare i32 @host_mul_i24_i32(i32, i32)
declare i32 @host_mul_u24_i32(i32, i32)
declare ptr @host_make_buffer_rsrc_p8_p1(ptr, i16, i64, i32)
declare i32 @host_raw_ptr_buffer_load_i32(ptr, i32, i32, i32)
"""


def inputs(program: Program) -> Inputs:
    """The input buffer, the output buffer as it starts, and the scalar argument."""
    rng = random.Random(program.data_seed)
    data = bytearray(rng.randbytes(INPUT_BYTES))
    for _ in range(INPUT_BYTES // 16):
        kind = rng.choice((I32, I32, I64, HALF, FLOAT, FLOAT, DOUBLE))
        size = kind.bits // 8
        at = rng.randrange(INPUT_BYTES) & -size
        data[at:at + size] = (kind.random_pattern(rng) % (1 << kind.bits)).to_bytes(size, "little")
    output = bytearray(rng.randbytes(program.output_bytes))
    return np.frombuffer(data, np.uint8), np.frombuffer(output, np.uint8), rng.getrandbits(rng.choice((4, 32)))


def for_host(ir: str) -> str:
    for pattern in (r", addrspace\(5\)", r" addrspace\(\d\)", "amdgpu_kernel ", r'syncscope\("\w+"\) ', ";host ",
                    r'"denormal-fp-math\S*'):
        ir = re.sub(pattern, "", ir)  # Several times quicker than one pattern with alternatives.
    ir = "\n".join(line for line in ir.replace("addrspacecast", "bitcast").split("\n") if not line.endswith(";gpu"))
    return re.sub(r"@llvm\.amdgcn\.([\w.]+)", lambda match: "@host_" + match[1].replace(".", "_"), ir) + DECLARATIONS


class Host:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.runtime = folder / "host_runtime.o"
        self.libraries = 0
        source = Path(__file__).with_name("host_runtime.c")
        subprocess.run(["clang-22", "-O1", "-fPIC", "-c", source, "-o", self.runtime], check=True)
        self.builtins = subprocess.check_output(["clang-22", "-print-libgcc-file-name"], text=True).strip()

    def run(self, programs: list[Program], arguments: list[Inputs], ir: str, wave_size: int) -> list[Bytes]:
        """Each program's output buffer after its launch."""
        self.libraries += 1  # The loader would take a library of the same name to be loaded already.
        path = self.folder / f"host{self.libraries}.so"
        code = self.folder / "host.o"
        subprocess.run(["llc-22", "-O0", "-disable-verify", "-relocation-model=pic", "-filetype=obj", "-o", code],
                       input=for_host(ir), text=True, check=True)
        # The C library's functions are found in this process.
        subprocess.run(["ld.lld-22", "-shared", "-Bsymbolic", "--threads=1", code, self.runtime, self.builtins,
                        "-o", path], check=True)
        library = ctypes.CDLL(str(path))
        outputs = []
        for program, (data, output, scalar) in zip(programs, arguments):
            # The kernel counts on aligned buffers, as a GPU's are.
            data, output = _aligned(data), _aligned(output)
            library.host_launch(library[program.name], ctypes.c_void_p(data.ctypes.data),
                                ctypes.c_void_p(output.ctypes.data),
                                ctypes.c_uint32(scalar), program.groups, program.group_size, wave_size)
            outputs.append(output)
        ctypes.CDLL(None).dlclose(ctypes.c_void_p(library._handle))
        path.unlink()
        return outputs


def _aligned(array: Bytes) -> Bytes:
    room = np.empty(array.size + 64, np.uint8)
    start = -room.ctypes.data % 64
    room[start:start + array.size] = array
    return room[start:start + array.size]

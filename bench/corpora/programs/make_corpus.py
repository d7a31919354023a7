"""Build a compile-only corpus of real GPU programs as DIR/<suite>/<name>.bc, optimised and linked."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bench.corpora.programs.toolchain import (HIP_COMPATIBILITY, Jobs, Suite, build_suites, clang, debian,
                                              debian_release, has_images, opencl)

DRIVERS = Path(__file__).resolve().with_name("drivers")
HASHCAT = {
    "md5": "m00000_a3-optimized", "sha1_rules": "m00100_a0-pure", "sha256": "m01400_a3-optimized",
    "sha512": "m01700_a1-optimized", "des_bitslice": "m01500_a3-pure", "md5crypt": "m00500-optimized",
    "bcrypt": "m03200-pure", "blake2b": "m00600_a3-optimized", "whirlpool": "m06100_a3-optimized",
    "rc4_kerberos": "m07500_a3-optimized", "keccak": "m17400_a3-optimized", "aes": "m26401_a3-optimized",
}  # fmt: skip
HASHCAT_DEFINES = """KERNEL_STATIC INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) VENDOR_ID=1 DEVICE_TYPE=4
    LOCAL_MEM_TYPE=1 VECT_SIZE=1 CUDA_ARCH=0 HAS_VPERM=1 HAS_VADD3=1 HAS_VBFE=1 DGST_R0=0 DGST_R1=1 DGST_R2=2
    DGST_R3=3 DGST_ELEM=16 ATTACK_MODE=3 FIXED_LOCAL_SIZE=8 DESCRYPT_SALT=1234 _unroll""".split()
# Each program is a list of markers; a marker picks the shortest source string that contains it.
CLBLAST = {
    "gemm": ("InitAccRegisters(", "void XgemmBody("), "gemm_direct": ("void XgemmDirectNN(",),
    "gemv": ("void XgemvFastRot(",), "axpy": ("void XaxpyFastest(",), "dot": ("void XdotEpilogue(",),
    "amax": ("void XamaxEpilogue(",), "transpose": ("void TransposeMatrixFast(",), "im2col": ("void Xim2col(",),
}  # fmt: skip
CLBLAST_TUNING = """MWG=64 NWG=64 KWG=32 MDIMC=16 NDIMC=16 MDIMA=16 NDIMB=16 KWI=2 VWM=4 VWN=4 SA=1 SB=1
    WGD=32 KWID=2 VWMD=2 VWND=2 VW=4 WPT=2 TRA_WPT=4""".split()
GGML = """argsort cpy getrows norm quantize rope softmax ssm-scan sumrows
    template-instances/mmf-instance-ncols_4""".split()
OTHER_GGML = """acc add-id argmax binbcast col2im-1d concat conv-transpose-1d conv2d conv2d-dw conv2d-transpose conv3d
    convert count-equal cross-entropy-loss cumsum diagmask fwht gated_delta_net gla im2col mean mmid mmvf
    opt-step-adamw pad pad_reflect_1d pool1d pool2d roll set-rows solve_tri ssm-conv topk-moe tri tsembd unary upscale
    wkv template-instances/mmf-instance-ncols_1""".split()
GGML_HEADERS = ["libamdhip64-dev", "libhipblas-dev", "libhipblas-common-dev"]


def defines(*names: str) -> list[str]:
    return [f"-D{name}" for name in names]


def darktable(target: str) -> Jobs:
    """Photo filters, as shipped. Their images become buffers on a chip that cannot sample."""
    folder = debian("darktable", "*/kernels/*") / "usr/share/darktable/kernels"
    flags = ["-I.", "-DAMD=1", "-cl-fast-relaxed-math"]
    if not has_images(target):
        flags += ["-include", str(DRIVERS / "buffer_images.h")]
    for source in sorted(folder.glob("*.cl")):
        yield source.stem, partial(opencl, source, target=target, flags=flags)


def hashcat(target: str) -> Jobs:
    """Long straight-line integer code with lookup tables and inline assembly."""
    folder = debian("hashcat-data", "*/OpenCL/*") / "usr/share/hashcat/OpenCL"
    for name, stem in HASHCAT.items():
        flags = ["-I.", *defines(*HASHCAT_DEFINES, f"KERN_TYPE={int(stem[1:6])}")]
        yield name, partial(opencl, folder / f"{stem}.cl", target=target, flags=flags)


def clblast(target: str) -> Jobs:
    """Dense linear algebra; the kernel sources are string constants in the shared library."""
    library = next(debian("libclblast1").rglob("libclblast.so.*.*"))
    strings = sorted((s.decode("latin-1") for s in library.read_bytes().split(b"\0") if len(s) > 1000), key=len)
    for name, markers in CLBLAST.items():
        source = "\n".join(next(s for s in strings if marker in s) for marker in ("GetGroupIDFlat", *markers))
        for kind, precision in (("f16", 16), ("f32", 32), ("f64", 64), ("c32", 3232)):
            flags = defines(*CLBLAST_TUNING, f"PRECISION={precision}")
            yield f"{name}_{kind}", partial(opencl, source, target=target, flags=flags)


def hip_flags(target: str, package: str) -> list[str]:
    runtime = debian("libamdhip64-dev") / "usr"
    flags = ["-x", "hip", "--cuda-device-only", f"--offload-arch={target}", f"--rocm-path={runtime}"]
    flags += ["-isystem", f"{runtime}/include", "-isystem", f"{debian(package)}/usr/include"]
    flags += ["-include", str(HIP_COMPATIBILITY)]
    return [*flags, "-fuse-cuid=none", "-Wno-missing-template-arg-list-after-template-kw"]


def rocprim(target: str) -> Jobs:
    """HIP sorts, scans and reductions: cross-lane operations, LDS and atomics."""
    flags = hip_flags(target, "librocprim-dev")
    if not target.startswith("gfx9"):  # This rocPRIM release only knows RDNA by these older names.
        flags.append("-D__gfx1030__=1")
    for name in ("reduce", "scan", "radix_sort", "merge_sort", "select", "by_key", "histogram", "merge"):
        yield name, partial(clang, [*flags, f"-DCASE_{name}"], DRIVERS / "rocprim.hip")


def rocrand(target: str) -> Jobs:
    """HIP random numbers: 64-bit integer arithmetic and double-precision maths."""
    flags = hip_flags(target, "librocrand-dev")
    for name in ("philox4x32_10", "mrg32k3a", "xorwow"):
        yield name, partial(clang, [*flags, f"-DSTATE=rocrand_state_{name}"], DRIVERS / "rocrand.hip")


def ggml(target: str, names: Sequence[str] = GGML) -> Jobs:
    """Operations of language models: deep templates, quantised formats and matrix instructions."""
    root = debian_release("forky", "ggml", GGML_HEADERS, source="ggml")
    flags = ["-x", "hip", "--cuda-device-only", f"--offload-arch={target}", f"--rocm-path={root}/usr", "-std=c++17"]
    flags += ["-isystem", f"{root}/usr/include", f"-I{root}/src/include", f"-I{root}/src/src", "-fuse-cuid=none"]
    flags += defines("NDEBUG", "GGML_USE_HIP", "GGML_HIP_NO_VMM", "__HIP_PLATFORM_AMD__",
                     f"__AMDGCN_WAVEFRONT_SIZE={64 if target.startswith('gfx9') else 32}")
    for name in names:
        yield Path(name).name.partition("-instance")[0], partial(clang, flags, root / f"src/src/ggml-cuda/{name}.cu")


SUITES: dict[str, Suite] = {"clblast": clblast, "darktable": darktable, "hashcat": hashcat, "rocprim": rocprim,
                            "rocrand": rocrand, "ggml": ggml}
OUTSIDE: dict[str, Suite] = {"ggml-tuning": partial(ggml, names=OTHER_GGML[::2]),
                             "ggml-held-out": partial(ggml, names=OTHER_GGML[1::2])}

if __name__ == "__main__":
    build_suites(SUITES | OUTSIDE, __doc__, on_request=OUTSIDE)

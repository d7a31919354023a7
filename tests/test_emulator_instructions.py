"""Instructions on the emulator, against results computed with NumPy."""

import numpy as np
import pytest
from assembly_kernel import AssemblyKernel

LANES = 1024
RANDOM = np.random.default_rng(1)
u8, i8, u16, i16, u32, i32, u64, i64 = (np.dtype(name).type for name in "u1 i1 u2 i2 u4 i4 u8 i8".split())
f16, f32, f64 = np.float16, np.float32, np.float64
np.seterr(all="ignore")


def bits(kind, per_lane=1):
    """Random bit patterns, with the extremes among them."""
    size = np.dtype(kind).itemsize
    values = RANDOM.integers(0, 1 << 8 * size, LANES * per_lane, f"u{size}", endpoint=False)
    edges = np.array([0, 1, (1 << 8 * size) - 1, 1 << 8 * size - 1], values.dtype)
    values[:64] = RANDOM.choice(edges, 64)
    return values.view(kind).reshape(LANES, per_lane).squeeze()


def sixes(rows):
    """Packs sixteen 6-bit values of each lane."""
    return np.array([list(sum(x << 6 * at for at, x in enumerate(row)).to_bytes(12, "little")) for row in rows], u8)


def clip(values, kind):
    return np.clip(values, np.iinfo(kind).min, np.iinfo(kind).max).astype(kind)


A, B, C = bits(u32), bits(u32), bits(u32)
X, Y, Z = (RANDOM.normal(0, 4, LANES).astype(f32) for _ in range(3))
H, G = (RANDOM.normal(0, 4, (LANES, 2)).astype(f16) for _ in range(2))
ID = np.arange(LANES, dtype=u32)
ROUNDED_UP = np.where(X * Y < f64(X) * Y, np.nextafter(X * Y, f32(np.inf)), X * Y)

# chip, code, inputs, results
CASES = [
    ("gfx942", "v_add_u32_e64 v10, v2, v3 clamp; v_sub_i32 v11, v2, v3 clamp", [A, B],
     [clip(i64(A) + B, u32), clip(i64(A.view(i32)) - B.view(i32), i32)]),
    ("gfx942", "v_add_co_u32 v10, vcc, v2, v4; v_addc_co_u32 v11, vcc, v3, v4, vcc", [A, B, C],
     [(u64(B) << u64(32) | A) + u64(C) * u64(0x100000001)]),
    ("gfx942", "v_mad_u64_u32 v[10:11], vcc, v2, v3, v[2:3]", [A, B], [u64(A) * B + (u64(B) << u64(32) | A)]),
    ("gfx942", "v_bfe_u32 v10, v2, 5, 7; v_bfe_i32 v11, v2, 5, 7; v_alignbit_b32 v12, v2, v3, 8", [A, B],
     [A >> 5 & 127, (A << 20).view(i32) >> 25, A << 24 | B >> 8]),
    ("gfx942", "s_mov_b32 s8, 0x0c0d0601; v_perm_b32 v10, v2, v3, s8", [A, B],
     [B >> 8 & 0xff | A >> 8 & 0xff00 | 0xff0000]),
    ("gfx942", "v_mov_b32 v10, v4; v_add_u32_sdwa v10, sext(v2), v3 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE "
     "src0_sel:BYTE_3 src1_sel:WORD_1", [A, B, C], [C & u32(0xff00ffff) | ((A >> 24) + (B >> 16) & 0xff) << 16]),
    ("gfx942", "v_mov_b32 v10, v4; v_mov_b32 v11, v4; v_add_u16 v10, v2, v3; v_mad_u16 v11, v2, v3, 0 op_sel:[1,0,0,1]",
     [A, B, C], [A + B & 0xffff, C & 0xffff | (A >> 16) * B << 16]),
    ("gfx1030", "v_mov_b32 v10, v4; v_add_nc_u16 v10, v2, v3", [A, B, C], [C & u32(0xffff0000) | A + B & 0xffff]),
    ("gfx942", "v_pk_sub_i16 v10, v2, v3 clamp", [A, B], [clip(i32(A.view(i16)) - B.view(i16), i16).view(u32)]),
    ("gfx942", "v_dot4_i32_i8 v10, v2, v3, v4", [A, B, C],
     [u32((i64(A.view(i8)) * B.view(i8)).reshape(-1, 4).sum(1)) + C]),
    ("gfx942", "v_alignbit_b32 v10, v2, v3, v4 op_sel:[0,0,1,0]", [A, B, C],
     [u32((u64(A) << u64(32) | B) >> (C >> 16 & 31))]),
    ("gfx950", "v_bitop3_b32 v10, v2, v3, v4 bitop3:0xca", [A, B, C], [A & B | ~A & C]),
    ("gfx942", "v_add_f32_e64 v10, -|v2|, v3 clamp; v_med3_f32 v11, v2, v3, v4", [X, Y, Z],
     [np.clip(Y - abs(X), 0, 1), np.median([X, Y, Z], 0)]),
    ("gfx942", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1; v_mul_f32 v10, v2, v3", [X, Y], [ROUNDED_UP]),
    ("gfx942", "v_mul_f32 v10, 1.0, v2; s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0; v_mul_f32 v11, 1.0, v2", [ID],
     [ID, ID * 0]),
    ("gfx942", "v_pk_mul_f16 v10, v2, v3 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[0,1]", [H, G],
     [H[:, ::-1] * G * f16([1, -1])]),
    ("gfx942", "v_pk_add_f32 v[10:11], v[2:3], v[2:3] op_sel:[0,1] op_sel_hi:[0,0]", [X, Y], [X + Y, X + X]),
    ("gfx942", "v_fma_mix_f32 v10, v2, v3, v4 op_sel:[1,0,0] op_sel_hi:[1,1,0]", [H, G, X],
     [f32(H[:, 1]) * G[:, 0] + X]),
    ("gfx942", "v_cvt_f16_f32 v10, v2; v_cvt_i32_f32 v11, v3", [X * 1e-5, X * 1e9],
     [f16(X * 1e-5), clip(np.trunc(f64(X * 1e9)), i32)]),
    ("gfx942", "v_cvt_pk_fp8_f32 v14, v2, v2; s_nop 0; v_cvt_f32_fp8 v10, v14", [f32(ID % 32)],
     [f32(np.where(ID % 32 < 16, ID % 32, np.round(ID % 32 / 2) * 2))]),
    ("gfx942", "v_mov_b32 v10, v3; v_mov_b32 v11, v3; s_nop 1; v_mov_b32_dpp v10, v2 row_shr:3 bank_mask:0x7;"
     "v_mov_b32_dpp v11, v2 row_bcast:15 row_mask:0xa", [A, B],
     [np.where((ID % 16 >= 3) & (ID % 16 < 12), np.roll(A, 3), B), np.where(ID & 16, A[(ID & ~u32(31)) + 15], B)]),
    ("gfx942", "ds_bpermute_b32 v10, v3, v2; ds_swizzle_b32 v11, v2 offset:swizzle(SWAP,4); WAIT", [A, B],
     [A[ID & ~u32(63) | B >> 2 & 63], A[ID ^ 4]]),
    ("gfx1100", "s_mov_b32 s8, 0x76543210; v_permlanex16_b32 v10, v2, s8, 0xfedcba98;"
     "v_mov_b32_dpp v11, v2 dpp8:[7,6,5,4,3,2,1,0]", [A], [A[ID ^ 16], A[ID ^ 7]]),
    ("gfx950", "v_mov_b32 v10, v2; v_mov_b32 v11, v3; s_nop 1; v_permlane32_swap_b32 v10, v11", [A, B],
     [np.where(ID & 32, B[ID ^ 32], A), np.where(ID & 32, B, A[ID ^ 32])]),
    ("gfx1100", "v_mov_b32 v10, v2; v_mov_b32 v11, v3; v_dual_mov_b32 v10, v11 :: v_dual_mov_b32 v11, v10", [A, B],
     [B, A]),
    ("gfx1250", "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 0x1001; v_mov_b32 v2, 7; s_set_vgpr_msb 1;"
     "v_mov_b32 v10, v2; s_set_vgpr_msb 0; v_mov_b32 v11, v2", [A], [ID * 0 + 7, A]),
    ("gfx942", "s_mov_b32 s8, 2; s_set_gpr_idx_on s8, gpr_idx(SRC0); v_mov_b32 v10, v2; s_set_gpr_idx_off", [A, B, C],
     [C]),
    ("gfx1201", "v_readfirstlane_b32 s8, v2; s_mul_f32 s8, s8, s8; v_mov_b32 v10, s8", [X], [(X * X)[ID & ~u32(31)]]),
    ("gfx942", "s_mov_b64 s[8:9], s[4:5]; s_movk_i32 s10, 40; s_mov_b32 s11, 0x27000; v_lshlrev_b32 v14, 5, v0;"
     "buffer_load_dwordx3 v[10:12], v14, s[8:11], 0 offen; WAIT",
     [A, B, C], [A * (ID < 2), B * (ID < 2), C * (ID < 1)]),
    ("gfx942", "scratch_store_dword off, v2, off offset:4; s_mov_b64 s[8:9], src_private_base; v_mov_b32 v14, 7;"
     "v_mov_b32 v15, s9; flat_load_sbyte v10, v[14:15]; WAIT", [A], [A.view(i32) >> 24]),
    ("gfx1100", "s_mov_b32 m0, 4096; v_lshlrev_b32 v14, 2, v0; ds_store_b32 v14, v2 gds;"
     "ds_cmpstore_b32 v14, v3, v2 gds; ds_add_rtn_u32 v10, v14, v2 gds; ds_load_b32 v11, v14 gds; WAIT", [A, B],
     [B, A + B]),
    ("gfx1030", "v_dot2_u32_u16 v10, v2, v3, v4 op_sel:[1,0,0] op_sel_hi:[0,1,1]", [A, B, C],
     [(A >> 16) * (B & 0xffff) + (A & 0xffff) * (B >> 16) + C]),
    # Each lane stores sixteen 6-bit copies of its number, so a result names the lanes that it came from.
    ("gfx950", "ds_write_b96 v1, v[2:4]; ds_read_b96_tr_b6 v[10:12], v1; WAIT",
     [sixes([[lane] * 16 for lane in range(64)])], [sixes([range(lane & 48, (lane & 48) + 16) for lane in range(64)])]),
]


@pytest.mark.parametrize("chip, code, inputs, results", CASES, ids=[case[1][:40] for case in CASES])
def test_instruction(comber, chip, code, inputs, results):
    AssemblyKernel(comber, code, chip).run(inputs=inputs, results=results)


@pytest.mark.parametrize("chip", ["gfx942", "gfx1030", "gfx1100"])
def test_typed_buffer_converts(comber, chip):
    """Bytes are loaded as fractions, stored as pairs of f16, and loaded again as they are."""
    formats = (["BUF_DATA_FORMAT_8_8_8_8,BUF_NUM_FORMAT_UNORM", "BUF_DATA_FORMAT_16_16,BUF_NUM_FORMAT_FLOAT"]
               if chip == "gfx942" else ["BUF_FMT_8_8_8_8_UNORM", "BUF_FMT_16_16_FLOAT"])
    body = f"""s_mov_b64 s[8:9], s[4:5]; s_mov_b32 s10, 0x8000; s_mov_b32 s11, 0x30020000; v_lshlrev_b32 v14, 5, v0
               tbuffer_load_format_xy v[10:11], v14, s[8:11], 0 format:[{formats[0]}] offen; WAIT
               tbuffer_store_format_xy v[10:11], v14, s[8:11], 0 format:[{formats[1]}] offen
               buffer_load_dword v12, v14, s[8:11], 0 offen; WAIT"""
    fractions = f32(A.view(u8).reshape(-1, 4)[:, :2] / 255)
    AssemblyKernel(comber, body, chip).run(inputs=[A], results=[fractions, f16(fractions)])


def test_sparse_matrix_product(comber):
    kept, b = RANDOM.integers(-8, 8, (16, 16)), RANDOM.integers(-8, 8, (32, 16))
    places = np.sort(RANDOM.random((16, 8, 4)).argsort()[:, :, :2])
    a = np.zeros((16, 8, 4))
    np.put_along_axis(a, places, kept.reshape(16, 8, 2), 2)

    def by_lane(matrix):
        """Lane 16g + i holds the g-th quarter of row i."""
        return matrix.reshape(16, 4, -1).transpose(1, 0, 2).reshape(64, -1)

    indices = u32((by_lane(places) << np.arange(0, 8, 2)).sum(1))
    body = """v_mov_b64 v[10:11], 0; v_mov_b64 v[12:13], 0; s_nop 1
              v_smfmac_f32_16x16x32_f16 v[10:13], v[2:3], v[4:7], v8"""
    AssemblyKernel(comber, body).run(inputs=[f16(by_lane(kept)), f16(by_lane(b.T)), indices],
                                     results=[f32(by_lane((a.reshape(16, 32) @ b).T))])


DIVISION = """v_div_scale_{t} {d}, s[8:9], {b}, {b}, {a}; v_div_scale_{t} {n}, vcc, {a}, {b}, {a}; v_rcp_{t} {r}, {d}
    s_nop 0; v_fma_{t} {e}, -{d}, {r}, 1.0; v_fma_{t} {r}, {e}, {r}, {r}; v_fma_{t} {e}, -{d}, {r}, 1.0
    v_fma_{t} {r}, {e}, {r}, {r}; v_mul_{t} {q}, {n}, {r}; v_fma_{t} {e}, -{d}, {q}, {n}; v_fma_{t} {q}, {e}, {r}, {q}
    v_fma_{t} {e}, -{d}, {q}, {n}; v_div_fmas_{t} {q}, {e}, {r}, {q}; v_div_fixup_{t} {q}, {q}, {b}, {a}"""


@pytest.mark.parametrize("kind", [f32, f64])
@pytest.mark.parametrize("quotients", ["any", "denormal"])
def test_division_is_correctly_rounded(comber, kind, quotients):
    numbers = dict(a=2, b=3 if kind is f32 else 4, q=10, d=14, n=16, r=18, e=20)
    registers = {name: f"v{n}" if kind is f32 else f"v[{n}:{n + 1}]" for name, n in numbers.items()}
    kernel = AssemblyKernel(comber, DIVISION.format(t=f"f{np.finfo(kind).bits}", **registers))
    for _ in range(8):
        a, b = bits(kind), bits(kind)
        if quotients == "denormal":
            a = b * np.finfo(kind).tiny * RANDOM.random(LANES, kind)
        kernel.run(inputs=[a, b], results=[a / b], ulp=0)


@pytest.mark.parametrize("chip, instruction", [("gfx942", "v_mfma_f32_16x16x16_f16 v[10:13], v[2:3], v[4:5], v[6:9]"),
                                               ("gfx90a", "v_mfma_f32_16x16x16f16 v[10:13], v[2:3], v[4:5], v[6:9]")])
def test_matrix_product(comber, chip, instruction):
    a, b, c = (RANDOM.integers(-8, 8, (16, 16)) for _ in range(3))

    def by_lane(matrix):
        """Lane 16g + j holds rows 4g to 4g + 3 of column j."""
        return matrix.reshape(4, 4, 16).transpose(0, 2, 1).reshape(64, 4)

    AssemblyKernel(comber, instruction, chip).run(inputs=[f16(by_lane(a.T)), f16(by_lane(b)), f32(by_lane(c))],
                                                  results=[f32(by_lane(a @ b + c))])

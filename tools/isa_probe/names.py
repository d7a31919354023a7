"""Gives an operation one name on all chips."""

import re

MEMORY = "(?:flat|global|scratch|buffer)"
LOADS = {"u8": "ubyte", "i8": "sbyte", "u16": "ushort", "i16": "sshort", "b8": "byte", "b16": "short"}
DWORDS = {"b32": "dword", "b64": "dwordx2", "b96": "dwordx3", "b128": "dwordx4", "b256": "dwordx8", "b512": "dwordx16"}
BLOCKS = {"32x32x1f32": 2, "16x16x1f32": 4, "4x4x1f32": 16, "32x32x4f16": 2, "16x16x4f16": 4, "4x4x4f16": 16,
          "32x32x4i8": 2, "16x16x4i8": 4, "4x4x4i8": 16, "32x32x4bf16_1k": 2, "16x16x4bf16_1k": 4,
          "4x4x4bf16_1k": 16, "4x4x4f64": 4}

# Applied in order, each to the result of the one before.
RENAMES = [
    (r"^(s_(?:add|sub|addk))_co_([iu]32)", r"\1_\2"),
    (r"^s_add_co_ci_u32", "s_addc_u32"),
    (r"^s_sub_co_ci_u32", "s_subb_u32"),
    (r"^s_(and|or)_not1", r"s_\1n2"),
    (r"^s_(and|or)_not0", r"s_\1n1"),
    (r"^s_ctz_", "s_ff1_"),
    (r"^s_clz_i32_u", "s_flbit_i32_b"),
    (r"^s_cls_", "s_flbit_"),
    (r"^s_(get|set|swap)_pc_i64", r"s_\1pc_b64"),
    (r"^s_(call|rfe)_i64", r"s_\1_b64"),
    (r"^s_wait_alu", "s_waitcnt_depctr"),
    (r"^s_set_inst_prefetch_distance", "s_inst_prefetch"),
    (r"^v_add_co_ci_", "v_addc_co_"),
    (r"^v_sub(rev|)_co_ci_", r"v_subb\1_co_"),
    (r"^(v_add|v_sub|v_subrev)_nc_([iu](?:16|32))", r"\1_\2"),
    (r"^v_mad_co_", "v_mad_"),
    (r"^v_clz_i32_u32", "v_ffbh_u32"),
    (r"^v_ctz_i32_b32", "v_ffbl_b32"),
    (r"^v_cls_i32", "v_ffbh_i32"),
    (r"^v_cvt_nearest_", "v_cvt_rpi_"),
    (r"^v_cvt_floor_", "v_cvt_flr_"),
    (r"^v_cvt_pk_(rtz|norm)_", r"v_cvt_pk\1_"),
    (r"_dx9_zero_", "_legacy_"),
    (r"^v_dot2acc_", "v_dot2c_"),
    (r"^(v_cmpx?)_t_f", r"\1_tru_f"),
    (r"^((?:v|ds)_(?:min|max|med|minmax|maxmin)3?|v_pk_min|v_pk_max)_num_((?:rtn_)?f\d\d)", r"\1_\2"),
    (r"^ds_load(?!_tr)", "ds_read"),
    (r"^ds_storexchg", "ds_wrxchg"),
    (r"^ds_store", "ds_write"),
    (r"_2addr_stride64", "2st64"),
    (r"_2addr", "2"),
    (r"_d16_(hi_|)format_", r"_format_d16_\1"),
    (r"^global_(load|store)_addtid_b32", r"global_\1_dword_addtid"),
    (r"^global_load_tr16_b128", "global_load_tr_b128"),
    (r"^global_load_tr8_b64", "global_load_tr_b64"),
    (rf"^({MEMORY}_(?:load|store))_(d16(?:_hi)?)_([a-z]\d+)$", r"\1_\3_\2"),
    *((rf"^({MEMORY}_(?:load|store))_{new}(?=$|_d16)", rf"\1_{old}") for new, old in LOADS.items()),
    *((rf"^((?:{MEMORY}|s|s_buffer)_(?:load|store))_{new}$", rf"\1_{old}") for new, old in DWORDS.items()),
    (r"_atomic_(min|max)_i(32|64)", r"_atomic_s\1_u\2"),
    (r"_atomic_(min|max)_u(32|64)", r"_atomic_u\1_u\2"),
    (r"^image_atomic_(min|max)_int", r"image_atomic_s\1"),
    (r"^image_atomic_(min|max)_uint", r"image_atomic_u\1"),
    (r"^(image_atomic_[a-z]+)_uint", r"\1"),
    (r"^image_atomic_(min|max)_flt", r"image_atomic_f\1"),
    (r"_atomic_sub_clamp", "_atomic_csub"),
    (r"_atomic_([a-z]+)_[ub]32", r"_atomic_\1"),
    (r"_atomic_([a-z]+)_[ub]64", r"_atomic_\1_x2"),
    (r"_atomic_(min|max)_num_", r"_atomic_\1_"),
    (r"_atomic_(min|max|cmpswap)_f32", r"_atomic_f\1"),
    (r"_atomic_f(min|max)_x2", r"_atomic_\1_f64"),
    *((rf"^(v_mfma_..._{re.sub('[bfi].*', '', shape)})({shape.lstrip('0123456789x')})$", rf"\1_{count}b_\2")
      for shape, count in BLOCKS.items()),
    (r"^(v_mfma_..._[\dx]+)(f16|f32|f64|bf16_1k)$", r"\1_\2"),
    (r"bf16_1k$", "bf16"),
]
COMPILED = [(re.compile(pattern), replacement) for pattern, replacement in RENAMES]


def without_suffix(mnemonic: str) -> str:
    return re.sub(r"(_e32|_e64|_sdwa|_dpp|_e64_dpp)$", "", mnemonic)


def canonical(mnemonic: str, to_lds: bool = False) -> str:
    name = without_suffix(mnemonic)
    for pattern, replacement in COMPILED:
        name = pattern.sub(replacement, name)
    return name.replace("_load_", "_load_lds_") if to_lds else name


def canonical_dual(mnemonic: str) -> str:
    return canonical(mnemonic.replace("v_dual_", "v_").replace("bitop2", "bitop3"))

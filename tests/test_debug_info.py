"""Debug information, as LLVM's tools read it. Variables are read on the emulator, by code made from their locations."""

import json
import re

import numpy as np
import pytest
from conftest import run
from front_ends import require_programs

SOURCE = """#define DEVICE __attribute__((device))
namespace shapes { struct Pair { int first; short second : 9; enum Side { left, right = -2 } side; }; }
__attribute__((shared)) int tile[64];
DEVICE int table[3] = {7, 8, 9};
DEVICE inline int square(int root) {
  int product = root * root;
  return product + table[root % 3u];
}
DEVICE __attribute__((noinline)) int leaf(int given, int scale) {
  int scaled = given * scale;
  MARK;
  return scaled ^ 5;
}
DEVICE __attribute__((noinline)) int middle(int passed) {
  int array[2] = {passed, passed + 1};
  int result = leaf(array[1], 3);
  MARK;
  return result + array[0];
}
extern "C" __attribute__((global)) void test(int* out, const int* in, int count) {
  int lane = __builtin_amdgcn_workitem_id_x();
  asm volatile("global_store_dword %0, %1, off offset:4092" : : "v"(out + 1024 * lane), "v"(lane));
  int loaded = in[lane];
  int seven = 7;
  long wide = (long)loaded * count;
  shapes::Pair pair = {loaded, 2, shapes::Pair::right};
  tile[lane] = loaded;
  int squared = square(loaded);
  if (lane % 3) squared += middle(loaded);
  MARK;
  out[1024 * lane + 1022] = squared + (wide >> 20) + seven + pair.first + tile[lane];
}
"""
LANES, UNSET = np.arange(64), 0x5EED
LOADED = LANES * 37 + 11
SQUARED = LOADED**2 + 7 + LOADED % 3 + np.where(LANES % 3, ((LOADED + 1) * 3 ^ 5) + LOADED, 0)
# The first dword of each variable.
VALUES = {"lane": LANES, "loaded": LOADED, "seven": 7, "count": 1000, "wide": LOADED * 1000, "pair": LOADED,
          "root": LOADED, "product": LOADED**2, "given": LOADED + 1, "scale": 3, "scaled": (LOADED + 1) * 3,
          "passed": LOADED, "array": LOADED, "result": (LOADED + 1) * 3 ^ 5, "squared": SQUARED}
MARK = "s_nop 13"


def front_end(folder, chip, level, *flags, suffix="bc"):
    require_programs("clang-22")
    (folder / "debug.hip").write_text(SOURCE)
    mark = f'-DMARK=asm volatile("{MARK}" : : : "memory")' if level == "-O0" else "-DMARK="
    run("clang-22", "-x", "hip", "-nogpuinc", "-nogpulib", "--cuda-device-only", "--no-gpu-bundle-output", mark,
        f"--offload-arch={chip}", level, *flags, "-emit-llvm", "-c" if suffix == "bc" else "-S", "debug.hip",
        "-o", f"debug.{suffix}", cwd=folder)
    return folder / f"debug.{suffix}"


def dump(code, *flags):
    return run("llvm-dwarfdump-22", *flags, code).stdout


def instructions(code):
    listing = run("llvm-objdump-22", "-d", code).stdout
    return [(int(address, 16), text.strip()) for text, address in re.findall(r"^\t(.*)// (\w+):", listing, re.M)]


def variables(code):
    """Gives (name, expression, first address, end): for a slot or a constant, those of its scope."""
    scopes = {}
    for indent, tag, body in re.findall(r"^0x\w+:( +)(DW_TAG_\w+)\n(.*?)\n\n", dump(code, "--debug-info"), re.M | re.S):
        if bounds := re.search(r"low_pc\s+\((\w+)\)\s+DW_AT_high_pc\s+\((\w+)\)", body):
            scopes[len(indent) + 2] = [int(bound, 16) for bound in bounds.groups()]
        name = re.search(r'DW_AT_name\s+\("(\w+)"', body)
        if tag in ("DW_TAG_variable", "DW_TAG_formal_parameter") and name and name[1] in VALUES:
            for begin, end, expression in re.findall(r"\[(\w+), (\w+)\): (.*)", body):
                yield name[1], expression, int(begin, 16), int(end, 16)
            if single := re.search(r"DW_AT_location\s+\((DW_OP.*)", body):
                yield name[1], single[1], *scopes[len(indent)]


def read_into_v102(expression, chip):
    """Instructions that do what the expression says."""
    if constant := re.match(r"DW_OP_constu (\w+), DW_OP_stack_value", expression):
        return [f"v_mov_b32 v102, {constant[1]}"]
    if register := re.match(r"DW_OP_regx ([SV])GPR(\d+)(?:, \w+ DW_OP_LLVM_offset_uconst (\w+))?", expression):
        if register[1] == "V" and "push_lane" not in expression:
            lane = int(register[3] or "0", 0) // 4
            return [f"v_readlane_b32 s90, v{register[2]}, {lane}", "s_nop 7", "v_mov_b32 v102, s90"]
        return [f"v_mov_b32 v102, {register[1].lower()}{register[2]}"]
    steps = {r"DW_OP_constu (\w+)": "v_mov_b32 v102, {}", r"DW_OP_bregx SGPR(\d+)\+0": "v_mov_b32 v102, s{}",
             r"DW_OP_lit(\d+), DW_OP_shr": "v_lshrrev_b32 v102, {}, v102",
             r"DW_OP_plus_uconst (\w+)": "v_add_u32 v102, {}, v102"}
    assert "DW_OP_lit5, DW_OP_LLVM_user DW_OP_LLVM_form_aspace_address" in expression
    load = "scratch_load_dword v102, v102, off" if chip == "gfx942" else "buffer_load_dword v102, v102, s[0:3], 0 offen"
    return [text.format(found[1]) for step, text in steps.items() if (found := re.search(step, expression))] + [load]


def probe(comber, module, chip, level, places):
    """Runs the kernel, and gives each lane's dword for each (address, expression); UNSET if it never got there."""
    lines = comber.assembly(module, level, "--whole-program", chip=chip).split("\n")
    code = instructions(comber.compile(module, level, chip=chip))
    numbers = iter(number for number, line in enumerate(lines) if re.match(r"\t[a-z]", line))
    line_at, line = {}, next(numbers)
    for address, text in code:  # Padding has no line.
        if line is not None and (not text.startswith("s_nop") or lines[line].startswith("\ts_nop")):
            line_at[address], line = line, next(numbers, None)
    first = next(number for number, line in enumerate(lines) if "offset:4092" in line)
    low, high = re.search(r"v\[(\d+):(\d+)\]", lines[first]).groups()
    lines[first] += f"\nv_mov_b32 v100, v{low}\nv_mov_b32 v101, v{high}"
    in_kernel = range(lines.index("test:"), first + 1)
    pause = ["s_waitcnt vmcnt(0) lgkmcnt(0)", "s_nop 7"]
    for slot, (address, expression) in enumerate(places):
        if line_at[address] not in in_kernel and "@rel32" not in lines[line_at[address]]:
            store = f"global_store_dword v[100:101], v102, off offset:{4 * slot}"
            added = [*pause, *read_into_v102(expression, chip), *pause, store, *pause]
            lines[line_at[address]] = "\n".join([*added, lines[line_at[address]]])
    text = re.sub(r"(amdhsa_next_free_vgpr|amdhsa_accum_offset) \d+", r"\1 104", "\n".join(lines))
    (comber.folder / "probed.s").write_text(re.sub(r"amdhsa_next_free_sgpr \d+", "amdhsa_next_free_sgpr 96", text))
    comber("as", comber.folder / "probed.s", "-o", comber.folder / "probed.hsaco")
    np.save(comber.folder / "unset.npy", np.full(64 * 1024, UNSET, np.int32))
    np.save(comber.folder / "in.npy", LOADED.astype(np.int32))
    (comber.folder / "launch.json").write_text(json.dumps({
        "module": module.name, "kernel": "test", "groups": [1, 1, 1], "group_size": [64, 1, 1],
        "args": [{"buffer": "unset.npy", "expect": "out.npy"}, {"buffer": "in.npy"}, {"bytes": "e8030000"}]}))
    comber("run", "--record", "--code", comber.folder / "probed.hsaco", comber.folder / "launch.json")
    return np.load(comber.folder / "out.npy").view(np.int32).reshape(64, 1024).T[:len(places)]


@pytest.mark.parametrize("level, wanted", [
    ("-O0", VALUES.keys() - {"root", "product"}), ("-O3", {"loaded", "seven", "count", "passed", "given", "root"})])
@pytest.mark.parametrize("target", ["gfx942", "gfx90a"])
def test_variables_have_the_hosts_values(comber, tmp_path, target, level, wanted):
    module = front_end(tmp_path, target, level, "-g")
    code = comber.compile(module, level, chip=target)
    # At -O0 a variable is assigned by the time of its function's mark; otherwise it is right wherever it is anywhere.
    stops = [address for address, text in instructions(code) if level != "-O0" or text == MARK]
    places = [(name, address, expression) for name, expression, begin, end in variables(code)
              for address in stops if begin <= address < end]
    seen = set()
    for (name, address, expression), got in zip(places, probe(comber, module, target, level, [p[1:] for p in places])):
        assert ((got == VALUES[name]) | (got == UNSET)).all(), (name, hex(address), expression)
        seen |= {name} if (got != UNSET).any() else set()
    assert seen >= wanted


@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_the_return_address_is_found_throughout(comber, tmp_path, level):
    module = front_end(tmp_path, "gfx942", level, "-g")
    code = comber.compile(module, level)
    checked = 0
    for entry in dump(code, "--debug-frame").split(" FDE ")[1:]:
        found = re.findall(r"^ +(0x\w+): CFA=.*PC_REG=\[(.*?), DW_OP_piece", entry, re.M)
        rows = {int(at, 16): rule for at, rule in found}
        begin, end = (int(bound, 16) for bound in re.search(r"pc=(\w+)\.\.\.(\w+)", entry).groups())
        places = [(address, rows[max(at for at in rows if at <= address)])
                  for address, _ in instructions(code) if rows and begin <= address < end]
        if places:
            lane = probe(comber, module, "gfx942", level, places)[:, 1]
            assert set(lane) - {UNSET} == {lane[0]}
            checked += 1
    assert checked == (3 if level == "-O0" else 2)


@pytest.mark.parametrize("flags", [["-O0", "-g"], ["-O3", "-g"], ["-O3", "-gline-tables-only"]])
def test_every_route_gives_the_same_valid_dwarf_and_the_same_code(comber, llvm_link, tmp_path, flags):
    text, bitcode = (front_end(tmp_path, "gfx1100", *flags, suffix=suffix) for suffix in ("ll", "bc"))
    outputs = [comber.compile(module, flags[0], f"--reader={reader}", chip="gfx1100", name=f"{index}.hsaco")
               for index, (module, reader) in enumerate([(text, "own"), (bitcode, "own"), (bitcode, "llvm")])]
    assembly = comber.compile(text, flags[0], "--whole-program", chip="gfx1100", name="out.s")
    outputs += [llvm_link(assembly, "gfx1100"), tmp_path / "own.hsaco"]
    comber("as", assembly, "-o", outputs[-1])
    assert all("No errors" in dump(output, "--verify") for output in outputs)
    assert len({re.sub(r"0x[0-9a-f]{16}|_addr \w+|.*file format.*", "", dump(output)) for output in outputs}) == 1
    plain = comber.compile(bitcode, flags[0], "--no-line-tables", chip="gfx1100")
    assert [text for _, text in instructions(plain)] == [text for _, text in instructions(outputs[0])]


def test_types_and_global_variables(comber, tmp_path):
    code = comber.compile(front_end(tmp_path, "gfx942", "-O0", "-g"), "-O0")
    text = re.sub(r"\s+", " ", dump(code))
    table = re.search(r"(\w+) . table", run("llvm-nm-22", code).stdout)[1]
    for pattern in (r'DW_TAG_namespace DW_AT_name \("shapes"\) \S+ DW_TAG_structure_type DW_AT_name \("Pair"\)',
                    r'"second"[^:]*DW_AT_bit_size \(9\) DW_AT_data_bit_offset \(32\)',
                    r'"right"\) DW_AT_const_value \(-2\)',
                    r'"tile"[^:]*"int\[64\]"\) DW_AT_location \(DW_OP_constu 0x0, DW_OP_lit3',
                    rf'"table"[^:]*DW_OP_addr {int(table, 16):#x}\)'):
        assert re.search(pattern, text), pattern


@pytest.mark.parametrize("flags", [["-g"], ["-gline-tables-only"], ["-g", "-Xclang", "-disable-llvm-passes"]])
def test_inlined_frames(comber, tmp_path, flags):
    code = comber.compile(front_end(tmp_path, "gfx942", "-O3", *flags))
    addresses = [hex(at) for at, _ in instructions(code)]
    frames = run("llvm-symbolizer-22", f"--obj={code}", "--basenames", *addresses).stdout
    assert re.search(r"square.*\ndebug.hip:[67]:\d+\ntest\ndebug.hip:28:17\n", frames)


def test_a_class_whose_methods_have_no_code_has_no_children(comber, tmp_path):
    require_programs("clang-22")
    (tmp_path / "empty.hip").write_text("""struct Empty { __attribute__((device)) static int one() { return 1; } };
__attribute__((global)) void k(int* p, Empty) { *p = Empty::one(); }""")
    run("clang-22", "-x", "hip", "-nogpuinc", "-nogpulib", "--cuda-device-only", "--no-gpu-bundle-output", "-g", "-O3",
        "--offload-arch=gfx942", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "empty.hip", "-o", "empty.bc",
        cwd=tmp_path)
    report = dump(comber.compile(tmp_path / "empty.bc"), "--verify")
    assert "No errors" in report and "warning" not in report

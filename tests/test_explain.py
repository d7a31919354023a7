"""`comber explain`: what its page says, and that a browser shows it."""

import html
import os
import re

import pytest
from conftest import ROOT, run
from front_ends import require_programs

MATMUL = ROOT / "examples/matmul/matmul.ll"
HOSTILE = "<script>document.title='ran'</script>&amp;"
ASSEMBLY = """
.file 1 "folder" "a<b>\\303\\251.cl"
.loc 1 10 0
  global_load_dword v1, v0, s[0:1]
  global_load_dword v2, v0, s[0:1] offset:4
.loc 1 11 0
  s_waitcnt vmcnt(1)
  v_readfirstlane_b32 s2, v1
  v_mov_b32 v3, 0
  s_nop 3
  global_load_dword v4, v3, s[2:3]
  s_waitcnt vmcnt(0)
  scratch_store_dword off, v4, off ; 4-byte Folded Spill
loop:
.loc 1 12 0
  scratch_load_dword v5, off, off ; Reload
  s_cbranch_scc1 loop
  s_nop 0
  global_store_dword v0, v2, s[0:1]
  s_endpgm
"""


def explain(comber, source, *flags, chip="gfx942"):
    comber("explain", f"-mcpu={chip}", *flags, source, "-o", comber.folder / "report.html")
    return (comber.folder / "report.html").read_text()


def rows(page, table):
    """The text of each cell of the first table of that class."""
    body = re.search(rf'<table class="{table}\b.*?<tbody>(.*?)</tbody>', page, re.S)[1].replace("<small>", " ")
    cells = [re.split("<td>", row)[1:] for row in re.split("<tr[^>]*>", body)[1:]]
    return [[html.unescape(re.sub("<[^>]*>", "", cell)).strip() for cell in row] for row in cells]


def figures(page):
    return {name: int(value) for name, value in re.findall(r"<dt>(.*?)</dt><dd>(\d+)", page)}


@pytest.fixture
def page(comber, tmp_path):
    (tmp_path / "kernel.s").write_text(ASSEMBLY)
    return explain(comber, tmp_path / "kernel.s")


def test_each_wait_and_nop_names_its_cause(page):
    causes = rows(page, "causes")
    assert [[(re.findall(r"#(\d+)", cell) or [""])[0] for cell in row[:3]] for row in causes] == [
        ["2", "0", "3"], ["5", "3", "6"], ["7", "6", "8"], ["11", "", ""]]
    assert causes[0][1] == "global_load_dword v1, v0, s[0:1] #0 a<b>é.cl:10"
    assert "5 wait states" in causes[1][3] and "no rule" in causes[3][3]


def test_spills_are_counted_by_source_line(page):
    assert rows(page, "spills") == [["a<b>é.cl:12", "0", "1", "1"], ["a<b>é.cl:11", "1", "0", "0"]]


def test_pressure_counts_what_is_read_later(page):
    assert [int(row[3]) for row in rows(page, "listing")] == [2, 3, 3, 2, 3, 3, 3, 3, 2, 3, 2, 2, 0, 0]


def test_figures_equal_the_compilers(comber, chip):
    page = explain(comber, MATMUL, chip=chip)
    header, values = comber("compile", f"-mcpu={chip}", "--stats", MATMUL, "-o", os.devnull).stdout.splitlines()
    stats = dict(zip(header.split(), values.split()))
    shown = figures(page)
    names = {"Waves per SIMD": "waves", "Vector registers": "vgprs", "Scalar registers": "sgprs", "LDS bytes": "lds"}
    assert {name: shown[name] for name in names} == {name: int(stats[key]) for name, key in names.items()}
    waits = [row for row in rows(page, "causes") if re.match(r"s_wait\w*cnt ", row[0])]
    assert waits and any("a write to LDS must finish" in row[3] and "s_barrier" in row[2] for row in waits)


def test_dynamic_lds_can_be_the_limit_of_a_code_object(comber):
    page = explain(comber, comber.compile(MATMUL), "--dynamic-lds=30720")
    assert "limited by LDS" in page and figures(page)["Waves per SIMD"] == 2


def test_the_compilers_spills_are_found(comber):
    page = explain(comber, ROOT / "tests/cases/faults/spills.ll")
    assert figures(page)["Scratch bytes"] > 0
    assert all(sum(int(row[column]) for row in rows(page, "spills")) > 0 for column in (1, 2))


def test_refused_input_leaves_no_page(comber, tmp_path):
    (tmp_path / "bad.s").write_text("v_nonsense v0\n")
    assert "bad.s:1:" in comber("explain", "-mcpu=gfx942", tmp_path / "bad.s", "-o", tmp_path / "page", status=1).stderr
    assert not (tmp_path / "page").exists()


def test_a_browser_shows_names_as_text(comber, tmp_path):
    require_programs("chromium")
    source = tmp_path / "<img src=x>.ll"
    source.write_text(MATMUL.read_text().replace("@matmul(", f'@"{HOSTILE}"('))
    assert not re.search(r'<script|<img|(src|href)="[^#]', explain(comber, source))
    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", *["--no-sandbox"] * (os.geteuid() == 0)]
    dom = run("chromium", "--headless", *quiet, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom",
              (tmp_path / "report.html").as_uri()).stdout
    assert html.unescape(re.search("<h2>(.*?)</h2>", dom)[1]) == HOSTILE
    assert html.unescape(re.search("<title>(.*?)</title>", dom)[1]) == str(source)
    assert re.search(r'<svg.*<path class="line vgpr" d="M[\d. HV]+"></path>', dom)
    assert set(re.findall(r'href="#(\w+)"', dom)) <= set(re.findall(r' id="(\w+)"', dom))


def test_a_large_module_is_shown_in_part_and_a_name_chooses(comber):
    stores = "store volatile i32 1, ptr addrspace(1) %p\n" * 500
    module = comber.folder / "large.ll"
    module.write_text("".join(f"define amdgpu_kernel void @_Z3k{i:02}Pi(ptr addrspace(1) %p) {{\n{stores}ret void\n}}\n"
                              for i in range(40)))
    page, chosen = explain(comber, module), explain(comber, module, "--kernel=k39(")
    assert "k39(int*)" in page and page.count("global_store_dword") < 10 * 1000
    assert "k38" not in chosen and chosen.count("global_store_dword") >= 500
    table = comber("compile", "-mcpu=gfx942", "--stats", "--kernel=k39Pi", module, "-o", os.devnull).stdout
    assert table.endswith(" k39(int*)\n") and "k38" not in table

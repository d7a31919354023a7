"""Whether the build profile is called stale."""

from bench import build_profile


def test_only_a_change_to_profiled_code_makes_the_profile_stale(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("set(compiler_components opt\n    ir)\n")
    for name in ("opt", "ir", "emu"):
        (tmp_path / "src" / name).mkdir(parents=True)
        (tmp_path / "src" / name / "pass.cpp").write_text("int one() { return 1; }\n")
    stamp = build_profile.stamp_text(tmp_path)
    (tmp_path / "src/opt/pass.cpp").write_text("// Counts.\nint one() {\n  return 1;\n}\n")
    (tmp_path / "src/emu/pass.cpp").write_text("int two();\n")
    assert "up to date" in build_profile.status(tmp_path, stamp)
    (tmp_path / "src/ir/pass.cpp").write_text("int two();\n")
    assert "stale: 1 of 2 source files" in build_profile.status(tmp_path, stamp)

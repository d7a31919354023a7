"""Runs under Triton's own interpreter, which has no pytest; test_triton.py starts it."""

import math
import tempfile
import unittest
from unittest import mock

import numpy as np
import triton
from triton import knobs

import build
import cases
import comber
import comber.triton
import kernels


def compile_case(name):
    return build.compile_case(next(case for case in cases.CASES if case.name == name), "gfx942")


def is_combers(compiled):
    return hasattr(compiled.metadata, "comber_version")


class Behaviours(unittest.TestCase):
    def setUp(self):
        knobs.cache.dir = self.enterContext(tempfile.TemporaryDirectory())
        self.addCleanup(comber.triton.uninstall)
        comber.triton.install()

    def add(self, compiled):
        x, out = np.arange(1024, dtype=np.float32), np.zeros(1024, np.float32)
        comber.run(compiled.asm["hsaco"], [x, np.ones_like(x), out, np.int32(1024), None, None], groups=1,
                   group_size=64 * compiled.metadata.num_warps)
        return (out - x).tolist()

    def test_the_assembly_is_that_of_the_code_object(self):
        compiled = compile_case("vec_add")
        self.assertEqual(compiled.name, "vec_add")
        self.assertEqual(self.add(compiled), [1] * 1024)
        self.assertEqual(comber.disassemble(comber.assemble(compiled.asm["amdgcn"])),
                         comber.disassemble(compiled.asm["hsaco"]))

    def test_later_releases_pass_keywords_to_the_optimiser(self):
        comber.triton.install()
        llvm = triton.backends.amd.compiler.llvm
        self.assertIsNone(llvm.optimize_module(None, llvm.OPTIMIZE_O3, "gfx942", "", [], True,
                                               disable_vector_combine=True))

    def test_cached_kernels_never_mix(self):
        ours = compile_case("vec_add")
        comber.triton.uninstall()
        self.assertFalse(comber.triton.is_installed())
        stock = compile_case("vec_add")
        self.assertEqual([is_combers(ours), is_combers(stock)], [True, False])
        self.assertNotEqual(ours.asm["hsaco"], stock.asm["hsaco"])

        comber.triton.install()
        with mock.patch("comber.compile", side_effect=AssertionError("the cache was missed")):
            self.assertEqual(compile_case("vec_add").asm["hsaco"], ours.asm["hsaco"])
        for other in (mock.patch("comber.__version__", "9"), mock.patch("comber.triton._build_key", lambda: "other")):
            with other:
                comber.triton.install()
            self.assertNotIn(compile_case("vec_add").hash, [ours.hash, stock.hash])

    def test_another_tools_hook_may_edit_the_assembly(self):
        def multiply(backend, stages, *_):
            make = stages["amdgcn"]
            stages["amdgcn"] = lambda *arguments: make(*arguments).replace("_add_f32", "_mul_f32")

        with knobs.runtime.scope():
            knobs.runtime.add_stages_inspection_hook = multiply
            self.assertEqual(self.add(compile_case("vec_add")), [0] * 1024)

    def test_the_autotuner_skips_a_configuration_that_spills(self):
        case = next(case for case in cases.CASES if case.name == "matmul_f16_256x256x32_spill")
        comber.triton.install(max_scratch=0)
        configs = [triton.Config({"case": case.name}), triton.Config({"case": "matmul_f16_64x64x32"})]

        def time_once(call, quantiles):
            call()
            return [1.0] * len(quantiles)

        tuner = triton.autotune(configs, key=[], do_bench=time_once)(kernels.vec_add)
        # A launch would need a GPU, so this one only compiles.
        with mock.patch.object(kernels.vec_add, "run", lambda case, **_: compile_case(case)):
            self.assertTrue(is_combers(tuner.run()))
        self.assertEqual([tuner.configs_timings[config][0] for config in configs], [math.inf, 1.0])
        with self.assertRaisesRegex(comber.triton.OutOfScratch, r"matmul needs at least \d+ bytes .* is 0"):
            compile_case(case.name)


if __name__ == "__main__":
    unittest.main()

"""Record the kernels that `torch.compile` writes for common layers, forwards and backwards. It needs PyTorch."""

from __future__ import annotations

import argparse
import os
import re
import tempfile
from pathlib import Path

import torch
import torch._inductor.config as config
from torch._dynamo.device_interface import CudaInterface
from torch._inductor.runtime import triton_helpers, triton_heuristics
from torch._inductor.runtime.hints import DeviceProperties

import layers
from recorder import Recorder


def pretend_gpu(chip: str) -> None:
    """Inductor writes Triton for CPU tensors, with the first block sizes that it would try on the chip."""
    prune = triton_heuristics.unique_configs
    triton_heuristics.unique_configs = lambda configs: prune(configs)[:1]
    DeviceProperties.create = lambda device: DeviceProperties(
        type="hip", index=0, multi_processor_count=4, cc=chip, max_threads_per_block=1024,
        warp_size=64 if chip.startswith("gfx9") else 32)
    CudaInterface.exchange_device = CudaInterface.maybe_exchange_device = staticmethod(lambda index: 0)
    CudaInterface.synchronize = staticmethod(lambda device=None: None)
    triton_helpers.set_driver_to_cpu = triton_helpers.set_driver_to_gpu = lambda: None
    config.cpu_backend, config.compile_threads, config.use_static_cuda_launcher = "triton", 1, False
    config.triton.autotune_pointwise = config.dynamic_scale_rblock = False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chip")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", default="", metavar="REGEX")
    options = parser.parse_args()
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(TORCHINDUCTOR_CACHE_DIR=cache, TRITON_CACHE_DIR=cache)
        recorder = Recorder(options.out, options.chip)
        pretend_gpu(options.chip)
        halves = {"inductor-tuning": layers.tuning() | layers.more_tuning(), "inductor-held-out": layers.held_out()}
        programs = [(suite, name, *program) for suite, half in halves.items() for name, program in half.items()]
        for recorder.suite, recorder.program, function, inputs in programs:
            if not re.search(options.only, f"{recorder.suite}/{recorder.program}"):
                continue
            torch.compiler.reset()
            try:
                result = torch.compile(function, dynamic=False)(*inputs)
                first = result[0] if isinstance(result, tuple) else result
                if first.requires_grad:
                    first.backward(torch.rand_like(first))
            except Exception as error:
                print(recorder.program, "FAILED", repr(error)[:400], flush=True)


if __name__ == "__main__":
    main()

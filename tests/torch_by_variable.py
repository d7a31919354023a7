"""Run with COMBER_TRITON=1: `torch.compile` with worker processes. The emulator stands in for the GPU."""

import torch
import torch._inductor.config as config
from torch._dynamo.device_interface import CudaInterface
from torch._inductor.async_compile import AsyncCompile
from torch._inductor.runtime.hints import DeviceProperties
from triton.backends.amd.compiler import HIPBackend
from triton.runtime import driver

from comber._triton_driver import Driver


def refuse(*_):
    raise AssertionError("this process was to leave compilation to its workers")


if __name__ == "__main__":
    driver.set_active(Driver("gfx942", False))
    DeviceProperties.create = lambda device: DeviceProperties(
        type="hip", index=0, multi_processor_count=4, cc="gfx942", max_threads_per_block=1024, warp_size=64)
    CudaInterface.exchange_device = CudaInterface.maybe_exchange_device = staticmethod(lambda index: 0)
    CudaInterface.synchronize = staticmethod(lambda device=None: None)
    HIPBackend.make_amdgcn = staticmethod(refuse)
    config.cpu_backend, config.compile_threads = "triton", 2
    config.use_static_cuda_launcher = False  # A build for the CPU has none.
    AsyncCompile.wait_pool_ready()
    x = torch.linspace(-2, 2, 100)
    torch.testing.assert_close(torch.compile(lambda x: torch.sigmoid(x) * x + 1)(x), torch.sigmoid(x) * x + 1)

"""Makes `device="cuda"` run our kernels' text and the real runtime on the host, with NumPy in the libraries' place."""

from functools import partial

from cuda_support import host_cupy, host_libraries
from cuda_support.described import H100
from cuda_support.host_kernels import check_arguments, launch_on_host
from opgraph.kernels import cuda
from opgraph.kernels.cuda import card, device, launches
from opgraph.kernels.cuda.products import engines
from opgraph.kernels.cuda.runtime import executable, memory, stages, streams

_start = launches.KernelLaunch.start


def _load_kernel(kernel, card):
    return lambda blocks, threads, values, stream: stream.queue(partial(launch_on_host, kernel, blocks, values))


def _checked_start(launch, *where):
    check_arguments(launch)
    _start(launch, *where)


def emulate(monkeypatch):
    monkeypatch.setattr(cuda, "current_card", lambda: H100)
    monkeypatch.setattr(engines, "_choose_engine", host_libraries.choose_engine)
    for module in (card, device, executable, memory, stages, streams):
        monkeypatch.setattr(module, "cupy", host_cupy)
    for module in (launches, memory):
        monkeypatch.setattr(module, "load_kernel", _load_kernel)
    monkeypatch.setattr(launches.KernelLaunch, "start", _checked_start)
    monkeypatch.setattr(executable, "compile_kernel", lambda kernel, architecture: None)

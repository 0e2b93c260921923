"""The cpu device: oneDNN and the project's own kernels, run by a step loop in C++."""

from opgraph.kernels.device import Device
from opgraph.options import Options


def open_device(options: Options) -> Device:
    # Imported late, so that tools can import this package where the extension is not built.
    from opgraph.kernels.cpu.device import CpuDevice

    return CpuDevice(options)

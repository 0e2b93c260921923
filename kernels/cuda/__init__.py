"""The NVIDIA GPU: cuDNN and cuBLASLt for products, and the kernels in source/ for the rest."""

from opgraph.kernels.cuda.card import current_card
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.options import Options


def open_device(options: Options) -> CudaDevice:
    """Return a session's use of CuPy's current GPU."""
    return CudaDevice(options, current_card())

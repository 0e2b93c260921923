"""Convolutions, matrix products and attention: on cuDNN and cuBLASLt, or else on our own kernels."""

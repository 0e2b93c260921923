"""Plans the kernels of csrc/simd, and rearranges tasks to suit them."""

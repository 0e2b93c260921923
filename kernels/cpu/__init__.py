"""The cpu device: oneDNN and the project's own kernels, run by a step loop in C++."""

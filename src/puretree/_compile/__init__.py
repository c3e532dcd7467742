"""Compiling kernels. Nothing outside this folder imports Numba."""

"""The grower's inner loops: plain Python that `_jit.kernel` can compile."""

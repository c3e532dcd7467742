"""The grower's inner loops: plain Python that `puretree._jit` can also compile."""

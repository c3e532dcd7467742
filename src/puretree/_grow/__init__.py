"""One grower, which ID3, C4.5 and CART configure."""

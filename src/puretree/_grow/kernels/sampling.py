"""Each node's own sample of features, which depends only on the seed and the node's path."""

from puretree._arrays import Ints

_BITS = 0xFFFFFFFF


def mix(seed: int, number: int) -> int:
    """Hash a seed with a small number, into 32 bits. No product passes 63."""
    state = seed + number * 0x3C6EF372 + number & _BITS
    for _ in range(2):
        state = (state ^ state >> 16) * 0x45D9F3B & _BITS
    return state ^ state >> 16


def sample_features(seed: int, features: int, sampled: Ints) -> None:
    """Fill `sampled` with some of this many features, in order. Every choice is equally likely."""
    count = feature = 0
    while count < len(sampled) < features:
        sampled[count] = feature
        count += mix(seed, feature) * (features - feature) >> 32 < len(sampled) - count
        feature += 1

"""Each node's own sample of features, which depends only on the seed and the node's path."""

from puretree._arrays import Flags

_BITS = 0xFFFFFFFF


def mix(seed: int, number: int) -> int:
    """Hash a seed with a small number, into 32 bits. No product passes 63."""
    state = seed + number * 0x3C6EF372 + number & _BITS
    for _ in range(2):
        state = (state ^ state >> 16) * 0x45D9F3B & _BITS
    return state ^ state >> 16


def sample_features(seed: int, wanted: int, sampled: Flags) -> None:
    """Mark `wanted` features, every choice being equally likely."""
    for feature in range(len(sampled)):
        left = len(sampled) - feature
        sampled[feature] = taken = wanted == left or mix(seed, feature) * left >> 32 < wanted
        wanted -= taken

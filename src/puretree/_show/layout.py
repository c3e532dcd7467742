"""Placing a tree's nodes side by side, tidily."""

from collections.abc import Sequence


def centres(
    parents: Sequence[int], widths: Sequence[float], spacing: float, *, align_leaves: bool
) -> list[float]:
    """Return each node's centre, the root's being 0. Nodes come in pre-order.

    Siblings' subtrees are pushed as close as their outlines allow, and a parent is centred over
    its children (Reingold and Tilford, 1981). With `align_leaves`, nothing lies below a leaf.
    """
    children: list[list[int]] = [[] for _ in parents]
    depths = [0] * len(parents)
    for node, parent in enumerate(parents[1:], 1):
        children[parent].append(node)
        depths[node] = depths[parent] + 1
    deepest = max(depths)
    shifts = [0.0] * len(parents)  # From the parent.
    outlines: dict[int, list[tuple[float, float]]] = {}  # Left and right at each depth.
    for node in reversed(range(len(parents))):
        merged: list[tuple[float, float]] = []
        for child in children[node]:
            outline = outlines.pop(child)
            clearances = [
                ours[1] - theirs[0] + spacing for ours, theirs in zip(merged, outline, strict=False)
            ]
            shifts[child] = shift = max(clearances, default=0.0)
            moved = [(left + shift, right + shift) for left, right in outline]
            both = [(ours[0], theirs[1]) for ours, theirs in zip(merged, moved, strict=False)]
            merged = both + merged[len(both) :] + moved[len(both) :]
        middle = shifts[children[node][-1]] / 2 if children[node] else 0.0
        for child in children[node]:
            shifts[child] -= middle
        below = deepest - depths[node] if align_leaves and not children[node] else 0
        outlines[node] = [(-widths[node] / 2, widths[node] / 2)] * (1 + below)
        outlines[node] += [(left - middle, right - middle) for left, right in merged]
    for node, parent in enumerate(parents[1:], 1):
        shifts[node] += shifts[parent]
    return shifts

"""Short ways to make trees and tables in tests."""

import subprocess
import sys
import textwrap
from functools import partial

import numpy as np

import puretree as pt

CLASSIFIERS = {
    "id3": pt.id3,
    "release8": partial(pt.c45, min_leaf=1),
    "textbook": partial(pt.c45, variant="textbook"),
    "gini": pt.cart,
    "entropy": partial(pt.cart, criterion="entropy"),
}
REGRESSORS = {"mean": pt.cart_regression, "median": partial(pt.cart_regression, leaf="median")}
BUILDERS = CLASSIFIERS | REGRESSORS

SCHEMA = pt.Schema(
    features=(
        pt.Feature(name="x", kind="numeric"),
        pt.Feature(name="c", kind="categorical", levels=("p", "q", "r")),
    ),
    classes=("a", "b"),
)


def counts(a, b):
    return pt.ClassCounts(prediction="a" if a >= b else "b", weights=(float(a), float(b)))


def leaf(a, b):
    return pt.Leaf(summary=counts(a, b))


def pooled(children):
    return counts(*map(sum, zip(*(child.summary.weights for child in children), strict=True)))


def cut(threshold, *children, missing=0, gap=None):
    return pt.ThresholdSplit(
        summary=pooled(children),
        feature="x",
        threshold=threshold,
        children=children,
        missing=missing,
        gap=gap,
    )


def fan(*children, missing=None):
    values = "pqr"[: len(children)]
    return pt.DiscreteSplit(
        summary=pooled(children), feature="c", values=values, children=children, missing=missing
    )


def tree_of(root):
    return pt.Tree(root=root, schema=SCHEMA)


def chain(depth, weight=1, missing=1):
    """The tree of x = 0..depth and y = x mod 2."""
    leaves = [leaf(weight, 0), leaf(0, weight)]
    node = leaves[depth % 2]
    for x in reversed(range(depth)):
        node = cut(x + 0.5, leaves[x % 2], node, missing=missing, gap=(float(x), x + 1.0))
    return tree_of(node)


def xy(x, y, **options):
    return pt.dataset({"x": list(x)}, list(y), **options)


def noisy(rows, *, classes=3, gaps=0.1, seed=0):
    """A table with numbers, few and many levels, gaps and weights."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(rows, 3)).round(2), rng.integers(0, [5, 20], (rows, 2))])
    y = (
        np.floor(X[:, 0] + X[:, 3] % 2 + X[:, 4] % 3 + rng.normal(size=rows) / 2).astype(int)
        % classes
    )
    X[rng.random(X.shape) < gaps] = np.nan
    return pt.dataset(X, y, categorical=["x3", "x4"], weights=rng.choice([0.7, 1, 2.1], rows))


def shape(tree):
    """A tree's tests, without their thresholds."""
    return [
        (path, [getattr(node, name, None) for name in ("feature", "values", "subsets", "missing")])
        for path, node in pt.walk(tree)
    ]


def leaves(tree):
    return [node for _, node in pt.walk(tree) if not node.children]


def run_python(code, **options):
    """Run code in a new process, and return that process."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stderr
    return done

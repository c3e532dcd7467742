"""The trees of a forest are grown in the same memory, one after another."""

import numpy as np
import pytest

import puretree as pt
from puretree import _jit
from puretree._grow.kernels.layout import NODE
from puretree._grow.recycling import recycling
from tests.making import noisy


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("builder", [pt.cart, pt.cart_regression, pt.c45])
def test_what_spare_records_held_does_not_matter_and_no_tree_keeps_them(builder, compiled):
    data, spare = noisy(120), np.empty(5000, NODE)
    spare.view(np.uint8)[:] = 0x41
    spares = [spare, np.empty(1, NODE)]
    with _jit.forced(compiled=compiled):
        with recycling(spares):
            tree = builder(data)
        assert spares[0] is spare
        assert spare["depth"][0] == 0
        spare.view(np.uint8)[:] = 0x41
        assert tree == builder(data)

"""Each exact question gives what brute force gives on a grid with a row in every region."""

import itertools
from collections import defaultdict

import attrs
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import puretree as pt
from puretree import strategies
from tests.making import leaves
from tests.questions import grid

# The grid of a `where` that asks for a missing value has no other.
pytestmark = pytest.mark.filterwarnings("ignore:Every value is missing")


@given(grid.trees(), grid.randoms)
def test_restrict_keeps_every_answer_and_drops_every_decided_test(tree, random):
    assert pt.restrict(tree, {}) is tree
    for _ in range(3):
        _check_restriction(tree, grid.some_where(tree, random))


def _check_restriction(tree, where):
    small, rows = pt.restrict(tree, where), grid.rows(tree, where=where)
    assert pt.check(small) == ()
    assert pt.restrict(small, where) is small
    if rows:
        assert pt.predict(small, rows).tolist() == pt.predict(tree, rows).tolist()
    if rows and tree.schema.classes:
        assert pt.predict_proba(small, rows).tolist() == pt.predict_proba(tree, rows).tolist()
    for path, split in pt.walk(small):
        if split.children and split.feature in where and split.missing is not None:
            assert _branches_taken(small, path, where) == set(range(len(split.children)))


def _branches_taken(tree, path, where):
    """The branches of a split that the values of its own feature can take, within `where`."""
    split = pt.node_at(tree, path)
    (feature,) = (x for x in tree.schema.features if x.name == split.feature)
    above = [(pt.node_at(tree, path[:depth]), branch) for depth, branch in enumerate(path)]
    wanted = where[feature.name]
    ends = [x for x in wanted if x is not None] if isinstance(wanted, tuple | set) else [wanted]
    return {
        grid.branch(split, cell)
        for cell in [*grid.axis(feature, tree), *ends]
        if grid.meets({feature.name: cell}, {feature.name: wanted}, tree)
        and all(grid.branch(x, cell) in (at, None) for x, at in above if x.feature == feature.name)
    }


@given(grid.trees(), grid.randoms)
def test_extremes_are_the_least_and_the_greatest_value(tree, random):
    where = grid.some_where(tree, random)
    rows, event = grid.rows(tree, where=where), grid.event_of(tree)
    if not rows:
        with pytest.raises(pt.PuretreeError, match="blends every row"):
            pt.extremes(tree, where=where, event=event)
        return
    values, found = grid.values(tree, rows), pt.extremes(tree, where=where, event=event)
    assert [extreme.value for extreme in found] == [min(values), max(values)]
    for extreme in found:
        assert grid.values(tree, [extreme.witness]) == [extreme.value]
        assert grid.meets(extreme.witness, where, tree)
        path = grid.leaf_of(tree, extreme.witness)
        for row in rows:
            is_inside = all(x.holds(row[x.feature]) for x in extreme.conditions)
            assert is_inside == (grid.leaf_of(tree, row) == path)
        assert pt.extremes(tree, where=extreme.conditions, event=event)[1].leaf == extreme.leaf


@given(grid.trees(), st.sampled_from([1, -1]), grid.randoms)
def test_reversals_are_all_the_pairs_of_leaves_in_the_wrong_order(tree, direction, random):
    raisable = [x for x in tree.schema.features if x.ordered or x.kind != "categorical"]
    where = grid.some_where(tree, random)
    rows, options = grid.rows(tree, where=where), {"event": grid.event_of(tree), "where": where}
    answers = [
        (grid.leaf_of(tree, x), y) for x, y in zip(rows, grid.values(tree, rows), strict=True)
    ]
    number_of = {path: number for number, (path, _) in enumerate(pt.walk(tree))}
    for feature in raisable:
        name, lines = feature.name, defaultdict(list)
        for row, answer in zip(rows, answers, strict=True):  # The grid lists each axis in order.
            if row[name] is not None:
                lines[tuple((row | {name: None}).values())].append(answer)
        expected = {
            (direction * (after - before), (number_of[a], number_of[b]))
            for line in lines.values()
            for (a, before), (b, after) in itertools.combinations(line, 2)
            if direction * (after - before) < 0
        }
        found = pt.reversals(tree, name, direction=direction, **options)
        assert [(direction * x.change, x.leaves) for x in found] == sorted(expected)
        assert pt.reversals(tree, name, direction=direction, limit=1, **options) == found[:1]
        for reversal in found[:5]:
            low, high = reversal.witnesses
            assert tuple(grid.values(tree, [low, high])) == reversal.values
            assert tuple(number_of[grid.leaf_of(tree, x)] for x in (low, high)) == reversal.leaves
            assert grid.place(low[name], feature) < grid.place(high[name], feature)
            assert low | {name: None} == high | {name: None}
            assert grid.meets(low, where, tree)
            assert grid.meets(high, where, tree)


@st.composite
def rivals(draw):
    """Two trees over the same features: retrained, or with branches swapped."""
    random = draw(grid.randoms)
    if random.random() < 0.3:
        data = draw(strategies.datasets(max_rows=8, ordered=True))
        build = draw(st.sampled_from([pt.cart, pt.id3, pt.c45]))
        return pt.cart(data), build(data.take(range(len(data) // 2, len(data))))

    def shuffled(node, children):
        return pt.with_children(node, random.sample(children, len(children)))

    tree = draw(grid.trees())
    features = draw(st.permutations(tree.schema.features))
    schema = attrs.evolve(tree.schema, features=[_reordered(x) for x in features])
    return tree, pt.Tree(root=pt.fold(tree.root, shuffled), schema=schema)


def _reordered(feature):
    return feature if feature.ordered else attrs.evolve(feature, levels=feature.levels[::-1])


@given(rivals(), st.sampled_from([None, 0, 0.25]), grid.randoms)
def test_diff_is_exactly_where_the_answers_differ_and_weighs_the_rows_there(
    pair, tolerance, random
):
    where = grid.some_where(pair[0], random)
    rows, options = grid.rows(*pair, where=where), {"where": where}
    assume(rows)
    if tolerance is None:
        answers = list(zip(*(pt.predict(x, rows).tolist() for x in pair), strict=True))
        expected = [[(a, b)] * (a != b) for a, b in answers]
    else:
        options |= {"event": grid.event_of(pair[0]), "tolerance": tolerance}
        answers = zip(*(grid.values(x, rows) for x in pair), strict=True)
        expected = [[(a, b)] * (abs(a - b) > tolerance) for a, b in answers]
    regions = pt.diff(*pair, **options)
    inside = [[x for x in regions if x.matches(row)] for row in rows]
    assert [[x.predictions for x in found] for found in inside] == expected
    assert set(regions) == {x for found in inside for x in found}
    assert all(x.matches(x.witness) and grid.meets(x.witness, where, pair[0]) for x in regions)
    assert pt.diff(*pair, limit=2, **options) == regions[:2]

    axes = {x.name: grid.axis(x, *pair) for x in pair[0].schema.features}
    sample = [{name: random.choice(cells) for name, cells in axes.items()} for _ in range(12)]
    weighed = pt.diff(*pair, data=sample, **options)
    counted = [attrs.evolve(x, weight=sum(map(x.matches, sample))) for x in regions]
    assert list(weighed) == sorted(counted, key=lambda x: -x.weight)
    assert pt.diff(*pair, data=sample, limit=2, **options) == weighed[:2]


@given(grid.trees(), st.data())
def test_counterfactuals_are_the_least_sets_of_changes_that_serve(tree, data):
    row = data.draw(strategies.rows(tree))
    fixed = data.draw(st.sets(st.sampled_from(list(row)), max_size=1))
    goal = data.draw(st.sampled_from([leaf.summary.prediction for leaf in leaves(tree)]))

    def serves(changed):
        if (path := grid.leaf_of(tree, changed)) is None:
            return False
        prediction = pt.node_at(tree, path).summary.prediction
        return prediction == goal if tree.schema.classes else prediction >= goal

    axes = [
        [row[x.name], *([] if x.name in fixed else grid.axis(x, tree)[:-1])]
        for x in tree.schema.features
    ]
    options = (dict(zip(row, cells, strict=True)) for cells in itertools.product(*axes))
    enough = {frozenset(x for x in row if new[x] != row[x]) for new in options if serves(new)}
    to = goal if tree.schema.classes else (goal, None)
    found = pt.counterfactuals(tree, row, to, fixed=fixed, limit=None)
    assert all(any(x.changes.keys() <= names for x in found) for names in enough)
    assert list(found) == sorted(found, key=lambda x: (len(x.changes), x.distance))
    assert pt.counterfactuals(tree, row, to, fixed=fixed, limit=2) == found[:2]
    for each in found:
        assert serves(each.row)
        assert pt.predict_one(tree, each.row) == each.prediction
        assert each.changes == {x: (row[x], y) for x, y in each.row.items() if y != row[x]}
        for name, (old, new) in each.changes.items():
            assert new is not None
            assert name not in fixed
            assert not serves(each.row | {name: old})


@pytest.mark.parametrize("seed", range(5))
def test_the_first_counterfactual_is_the_nearest_row_of_whole_numbers(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [40, 8], (60, 2))
    data = pt.dataset(X, rng.integers(0, 6, 60))
    tree, everyone = pt.cart(data), np.array(list(itertools.product(range(40), range(8))))
    moves = everyone[pt.predict(tree, everyone) == 0] - X[:20, None]
    for row, options in zip(X, moves, strict=False):
        count, distance = min(((x != 0).sum(), (abs(x) / X.std(axis=0)).sum()) for x in options)
        found = pt.counterfactuals(tree, row, 0, data=data)
        assert (len(found[0].changes), found[0].distance) == (count, pytest.approx(distance))
        for each in found:
            for name, (old, new) in each.changes.items():
                assert pt.predict_one(tree, each.row | {name: new - np.sign(new - old)}) != 0

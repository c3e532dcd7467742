import copy
import enum
import json
import os
import subprocess
import sys
from importlib import resources
from pathlib import Path

import jsonschema
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import puretree as pt
from puretree import strategies
from tests.export.version1 import table
from tests.making import xy

VERSION_1 = Path(__file__).parent / "version1"
EXPECTED = [
    json.loads(line) for line in (VERSION_1 / "expected.txt").read_text("utf-8").splitlines()
]
SCHEMA = jsonschema.Draft202012Validator(
    json.loads((resources.files(pt) / "tree-v1.schema.json").read_text())
)
FISH = pt.id3(pt.datasets.fish())
trees = strategies.classification_trees(max_leaves=5) | strategies.regression_trees(max_leaves=5)


@pytest.mark.filterwarnings("ignore:Levels never seen")
@pytest.mark.parametrize("expected", EXPECTED, ids=lambda expected: expected["file"])
def test_files_of_version_1_open_whole(expected):
    file = VERSION_1 / expected["file"]
    tree, X = pt.load(file), table.COLUMNS | table.COLUMNS_OF_LABELS
    X = {feature.name: X[feature.name] for feature in tree.schema.features}
    assert repr(pt.predict(tree, X).tolist()) == expected["predictions"]
    if "probabilities" in expected:
        np.testing.assert_allclose(pt.predict_proba(tree, X), expected["probabilities"], rtol=1e-14)
    assert pt.to_json(tree) == file.read_text("utf-8")
    assert pt.to_json(pt.from_networkx(pt.to_networkx(tree))) == pt.to_json(tree)
    SCHEMA.validate(json.loads(file.read_bytes()))


def test_every_type_of_label_comes_back():
    assert repr(
        pt.predict(pt.load(VERSION_1 / "labels.json"), table.COLUMNS_OF_LABELS).tolist()
    ) == repr(table.LABELS)


@given(trees)
def test_what_is_written_is_strict_json_in_the_published_schema(tree):
    SCHEMA.validate(json.loads(pt.to_json(tree), parse_constant=pytest.fail))


def test_broken_text_survives_and_foreign_labels_are_refused(tmp_path):
    tree = pt.cart(xy(["\udc80", "\x00"], ["\ud800", "b"]))
    pt.save(tree, tmp_path / "tree.json")
    assert pt.load(tmp_path / "tree.json") == tree
    with pytest.raises(TypeError, match="cannot be saved"):
        pt.to_json(pt.cart(xy([0, 1], enum.Enum("Colour", "red blue"))))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows_loads(tmp_path, encoding):
    tree = pt.id3(pt.datasets.watermelon())
    (tmp_path / "tree.json").write_text(pt.to_json(tree), encoding, newline="\r\n")
    assert pt.load(str(tmp_path / "tree.json")) == pt.from_json("\ufeff" + pt.to_json(tree)) == tree


def test_whole_numbers_may_have_a_point():
    assert pt.from_json(pt.to_json(FISH).replace("[3, 4]", "[3.0, 4.0]")) == FISH


def test_expect_is_checked():
    assert pt.from_json(pt.to_json(FISH), expect=pt.ClassCounts) == FISH
    with pytest.raises(TypeError, match="holds ClassCounts, but expect=Moments"):
        pt.from_networkx(pt.to_networkx(FISH), expect=pt.Moments)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\n]\n}", "", "cut short.*line"),
        ('"version": 1', '"version": 2', "version is 2.*upgrade"),
        ('"version": 1', '"version": true', "version=True: expected a whole number"),
        ('"puretree"', '"other"', "not a saved tree"),
        ("[3, 4]", "[3, 0]", "Node 2 has the child 0, which is the root"),
        ("[3, 4]", "[3, 1]", "Node 2 has the child 1, which is already a child of node 0"),
        ("[3, 4]", "[3, 9]", "no such node"),
        ("[1, 2]", "[1, 3]", "cannot be reached"),
        ("[3.0, 2.0]", '[3.0, "2"]', "Node 0 has weights=.*finite number"),
        ("[3.0, 2.0]", "[3.0, NaN]", "Node 0 has weights="),
        ("[3.0, 2.0]", "[4.0, 2.0]", r"at \(\): children weigh"),
        ('"missing": null', '"missing": 5', "Node 2: missing=5"),
        ('"missing": null', '"mising": null', "has no 'missing'"),
        ('"missing": null', '"missing": null, "note": 1', "unknown fields: 'note'"),
        ('"missing": null', '"missing": null, "missing": 0', "'missing' twice"),
        ('"no"', '{"date": "soon"}', "not a valid date"),
        ('"no"', "[" * 100_000, "nested too deeply"),
        ('"no"', "9" * 5000, "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_file_says_where_and_why(tmp_path, old, new, message):
    (tmp_path / "tree.json").write_text(pt.to_json(FISH).replace(old, new))
    with pytest.raises(pt.PuretreeError, match=f"tree.json: .*{message}"):
        pt.load(tmp_path / "tree.json")


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 9)
    | st.floats()
    | st.sampled_from(["", "inf", "leaf", "a", 10**400]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["date", "kind"]), inner)
    ),
    max_leaves=4,
)


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def assert_valid_or_refused(read, source):
    try:
        tree = read(source)
    except pt.PuretreeError as error:
        assert len(str(error)) > 15
    else:
        assert pt.check(tree) == ()
        assert pt.from_json(pt.to_json(tree)) == tree
        assert pt.to_text(tree)
        pt.predict_one(tree, [None] * len(tree.schema.features))


@settings(max_examples=max(settings().max_examples, 500))
@given(trees, st.data())
def test_any_edit_gives_a_valid_tree_or_a_clear_error(tree, data):
    document = json.loads(pt.to_json(tree))
    spots = st.sampled_from(list(places(document)))
    (holder, key), (donor, other) = data.draw(spots), data.draw(spots)
    edit = data.draw(st.sampled_from(["replace", "transplant", "delete"]))
    holder[key] = copy.deepcopy(donor[other]) if edit == "transplant" else data.draw(json_values)
    if edit == "delete":
        del holder[key]
    assert_valid_or_refused(pt.from_json, json.dumps(document))


@given(trees, st.data())
def test_any_damage_to_the_bytes_gives_a_valid_tree_or_a_clear_error(tree, data):
    content = pt.to_json(tree).encode()
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.sampled_from([0, 1, 9, len(content)]))
    assert_valid_or_refused(
        pt.from_json, content[:start] + data.draw(st.binary(max_size=2)) + content[end:]
    )


@given(trees, st.data())
def test_any_edit_of_a_graph_gives_a_valid_tree_or_a_clear_error(tree, data):
    graph = pt.to_networkx(tree)
    attributes = data.draw(
        st.sampled_from([graph.graph, *graph.nodes.values(), *graph.edges.values()])
    )
    attributes[data.draw(st.sampled_from(sorted(attributes)))] = data.draw(json_values)
    assert_valid_or_refused(pt.from_networkx, graph)


def test_a_graph_is_an_arborescence_in_pre_order():
    graph = pt.to_networkx(FISH)
    assert nx.is_arborescence(graph)
    assert list(graph.edges) == [(0, 1), (0, 2), (2, 3), (2, 4)]
    assert pt.from_networkx(nx.relabel_nodes(graph, dict(enumerate("edcba")))) == FISH
    graph.add_edge(1, 3)
    for broken, message in (
        (graph, "not a tree"),
        (nx.DiGraph(), "no 'schema'"),
        (nx.Graph(), "DiGraph"),
    ):
        with pytest.raises(pt.PuretreeError, match=message):
            pt.from_networkx(broken)


def test_nested_dictionaries():
    tree = pt.from_nested(pt.to_nested(FISH))
    assert [pt.predict_one(tree, row) for row in ([1, 1], [1, 0])] == ["yes", "no"]
    assert tree.root.summary.weights == (2, 1)
    assert pt.to_nested(pt.from_nested({"a": {1: "only"}})) == "only"
    endless = {"a": {0: "no"}}
    endless["a"][1] = endless
    for broken in (
        {},
        {"a": "no"},
        {"a": {0: "x"}, "b": {0: "y"}},
        {"a": {0: None, 1: "x"}},
        endless,
    ):
        with pytest.raises(pt.PuretreeError):
            pt.from_nested(broken)


def test_a_save_that_fails_leaves_the_old_file_whole(tmp_path, monkeypatch):
    file = tmp_path / "tree.json"
    pt.save(FISH, file)

    def full(_descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="tree.json"):
        pt.save(pt.prune_at(FISH, ()), file)
    assert (pt.load(file), list(tmp_path.iterdir())) == (FISH, [file])


def test_a_save_that_is_killed_leaves_the_old_file_whole(tmp_path):
    pt.save(FISH, tmp_path / "tree.json")
    code = (
        "import os, puretree as pt; os.fsync = lambda _: os._exit(9); "
        "pt.save(pt.cart(pt.datasets.penguins()), 'tree.json')"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=False).returncode == 9
    assert pt.load(tmp_path / "tree.json") == FISH


@pytest.mark.skipif(os.name != "posix", reason="modes and links are POSIX's")
def test_saving_again_keeps_a_files_mode_and_links(tmp_path):
    file, link = tmp_path / "tree.json", tmp_path / "link.json"
    file.touch(0o600)
    link.symlink_to(file)
    pt.save(FISH, link)
    assert (pt.load(file), file.stat().st_mode & 0o777, link.is_symlink()) == (FISH, 0o600, True)

"""A root with its schema."""

from typing import Any, Generic, TypeGuard, final

from attrs import frozen

from puretree._errors import BadTypeError, require_type
from puretree._tree.deep import Deep
from puretree._tree.nodes import Node
from puretree._tree.schema import Schema
from puretree._tree.summaries import ClassCounts, Moments, S


@final
@frozen(kw_only=True)
class Tree(Generic[S]):
    """A decision tree: `Tree[ClassCounts]` classifies and `Tree[Moments]` regresses."""

    root: Node[S]
    schema: Schema

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.root, Deep):
            raise BadTypeError(f"root must be a node, not {type(self.root).__name__}.")
        require_type("schema", self.schema, Schema, "Take it from a Dataset or another tree.")

    def __str__(self) -> str:
        return _views().to_text(self)

    def _repr_html_(self) -> str:
        return _views().to_html(self)


def _views() -> Any:
    from puretree._show import views

    return views


def require_tree(tree: object) -> None:
    if not isinstance(tree, Tree):
        held = [name for name in ("tree", "tree_") if name in dir(tree)]
        remedy = (
            f"Pass its .{held[0]}." if held else "Grow one with cart, c45, id3 or cart_regression."
        )
        require_type("tree", tree, Tree, remedy)


def classifies(tree: Tree) -> TypeGuard[Tree[ClassCounts]]:
    require_tree(tree)
    return isinstance(tree.root.summary, ClassCounts)


def require_classifier(tree: Tree, function: str, instead: str) -> None:
    if not classifies(tree):
        raise BadTypeError(f"{function} needs a classification tree. For regression use {instead}.")


def expecting(tree: Tree, expect: type | None) -> Tree:
    """Check at run time what a reader's `expect` tells the type checker."""
    if expect not in (None, ClassCounts, Moments):
        raise BadTypeError(f"expect={expect!r} must be ClassCounts or Moments.")
    if expect is not None and not isinstance(tree.root.summary, expect):
        found = type(tree.root.summary).__name__
        raise BadTypeError(f"The tree holds {found}, but expect={expect.__name__}.")
    return tree


def root_of(tree: Tree[S] | Node[S]) -> Node[S]:
    if isinstance(tree, Deep):
        return tree
    require_tree(tree)
    return tree.root


def with_root(tree: Tree[S], root: Node[S]) -> Tree[S]:
    """Return the tree with another root, or the same object if that is its root already."""
    return tree if root is tree.root else Tree(root=root, schema=tree.schema)

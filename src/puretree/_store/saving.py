"""The saved format: strict JSON, a node to a line."""

import json
import os
import shutil
from pathlib import Path
from typing import Any, overload

from puretree._data.limits import require_within
from puretree._errors import BadTypeError, BadValueError
from puretree._store.reading import read_document
from puretree._store.records import write_document
from puretree._tree.summaries import T
from puretree._tree.tree import Tree

MAX_BYTES = 2**30  # Reading takes about ten times the file's size in memory.

dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(tree: Tree) -> str:
    """Return the tree as JSON: lossless, and the same text for the same tree.

    >>> import puretree as pt
    >>> tree = pt.cart(pt.datasets.penguins())
    >>> pt.from_json(pt.to_json(tree)) == tree
    True
    """
    document = write_document(tree)
    nodes = ",\n".join(map(dumps, document.pop("nodes")))
    head = "".join(f"{dumps(name)}: {dumps(value)},\n" for name, value in document.items())
    # Half a surrogate pair, which broken text can hold, has no UTF-8; its escape is valid JSON.
    encoded = f'{{\n{head}"nodes": [\n{nodes}\n]\n}}\n'.encode(errors="backslashreplace")
    _require_small(len(encoded))
    return encoded.decode()


@overload
def from_json(text: str | bytes, *, expect: type[T]) -> Tree[T]: ...
@overload
def from_json(text: str | bytes, *, expect: None = None) -> Tree: ...
def from_json(text: str | bytes, *, expect: type | None = None) -> Tree:
    """Read a tree that passes `check`, or raise an error that says where and why. No code runs.

    `expect=ClassCounts` or `Moments` is checked, and gives the result that type.
    """
    if not isinstance(text, str | bytes):
        raise BadTypeError(
            f"text must be JSON text, not {type(text).__name__}. For a file use load."
        )
    if isinstance(text, str) and text.endswith(".json"):
        raise BadValueError(f"{text[-60:]!r} is a file's name, not JSON. Use load.")
    _require_small(len(text))
    return read_document(
        loads(text.removeprefix("\ufeff") if isinstance(text, str) else text), expect
    )


def save(tree: Tree, path: str | os.PathLike[str]) -> None:
    """Write `to_json(tree)` to a file. If that fails or is killed, the old file stays whole."""
    content, target = to_json(tree).encode(), _path(path).resolve()
    draft = target.with_name(f".puretree-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:  # Name the user's file, not the draft.
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


@overload
def load(path: str | os.PathLike[str], *, expect: type[T]) -> Tree[T]: ...
@overload
def load(path: str | os.PathLike[str], *, expect: None = None) -> Tree: ...
def load(path: str | os.PathLike[str], *, expect: type | None = None) -> Tree:
    """Read a file as `from_json` reads text."""
    file = _path(path)
    try:
        _require_small(file.stat().st_size)
        return from_json(file.read_bytes(), expect=expect)
    except BadValueError as error:
        raise BadValueError(f"{file}: {error}") from None


def loads(text: str | bytes) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_distinct)
    except RecursionError:
        raise BadValueError("The JSON is nested too deeply to be a saved tree.") from None
    except ValueError as error:
        raise BadValueError(
            f"This is not valid JSON in UTF-8; it may be cut short. {error}"
        ) from None


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        names = [name for name, _ in pairs]
        twice = next(b for a, b in zip([*record, None], names, strict=False) if a != b)
        raise ValueError(f"An object has the field {twice!r} twice.")
    return record


def _path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise BadTypeError(f"path must be a file's name, not {type(path).__name__}.")
    return Path(path)


def _require_small(size: int) -> None:
    require_within(size, MAX_BYTES, "Bytes of a saved tree", "Prune the tree before saving it.")

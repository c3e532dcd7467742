"""Writes `api.md` from the docstrings: `python docs/make_api.py`."""

import importlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

MODULES = (
    "puretree",
    "puretree.datasets",
    "puretree.strategies",
    "puretree.laws",
    "puretree.sklearn",
    "puretree.dask",
)
SECTIONS = {
    "_data": "Data",
    "_fit": "The best small tree, selection and forests",
    "_grow": "Growing",
    "_criteria": "Measures",
    "_predict": "Predicting",
    "_prune": "Pruning",
    "_edit": "Editing",
    "_inspect": "Explaining and questioning",
    "_show": "Showing",
    "_ship": "Shipping",
    "_store": "Saving",
    "_tree": "The tree",
    "_errors": "Errors",
}
ALIASES = {
    "Condition": "`Interval | Membership`.",
    "Node": "`Leaf[S] | DiscreteSplit[S] | ThresholdSplit[S] | BinarySubsetSplit[S]`.",
    "NodePath": "A tuple of child positions; `()` is the root.",
}


def signature(value: Any) -> str:
    """Return parameters and defaults, without types or private fields."""
    if attrs.has(value):
        return f"({', '.join(x.name for x in attrs.fields(value) if not x.name.startswith('_'))})"
    if isinstance(value, type) and issubclass(value, Exception | dict | tuple):
        return ""
    whole = inspect.signature(value)
    bare = [x.replace(annotation=x.empty) for x in whole.parameters.values() if x.name != "self"]
    return str(whole.replace(parameters=bare, return_annotation=whole.empty))


def members(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the public methods and properties that this package gives a class."""
    for kind in getattr(value, "__mro__", ()):
        for name, member in vars(kind).items() if kind.__module__.startswith("puretree") else ():
            if (
                not name.startswith("_")
                and not name.startswith("set_")
                and (inspect.isfunction(member) or isinstance(member, property))
            ):
                yield name + ("" if isinstance(member, property) else signature(member)), member


def _entry(name: str, value: Any) -> str:
    prose, marker, example = (inspect.getdoc(value) or "").partition(">>> ")
    example = re.sub(r"^import puretree as pt\n>>> ", "", example)
    parts = [
        f"### `{name}{signature(value)}`",
        prose.strip(),
        marker and f"```pycon\n>>> {example}\n```",
    ]
    listed = (
        f"- `{title}`: {(inspect.getdoc(x) or '').splitlines()[0]}" for title, x in members(value)
    )
    return "\n\n".join(filter(None, [*parts, "\n".join(listed)]))


def reference() -> str:
    parts = [
        "# API reference",
        "Made from the docstrings by `python docs/make_api.py`.",
        "```python\nimport puretree as pt\n```",
    ]
    top, *others = map(importlib.import_module, MODULES)
    values = {
        name: getattr(top, name) for name in top.__all__ if name not in (*ALIASES, "datasets")
    }
    for folder, title in SECTIONS.items():
        parts.append(f"## {title}")
        mine = [name for name, value in values.items() if value.__module__.split(".")[1] == folder]
        parts += [_entry(name, values[name]) for name in sorted(mine, key=str.swapcase)]
    parts += ["## Type aliases", "\n".join(f"- `{name}`: {text}" for name, text in ALIASES.items())]
    for module in others:
        parts += [f"## `{module.__name__}`", inspect.getdoc(module) or ""]
        parts += [_entry(name, getattr(module, name)) for name in module.__all__]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), "utf-8")

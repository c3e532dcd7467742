"""The columns that a tree knows, held once at its root."""

from typing import Any, Literal, TypeAlias, final

from attrs import frozen

Kind: TypeAlias = Literal["numeric", "categorical", "datetime"]
KINDS: tuple[Kind, ...] = ("numeric", "categorical", "datetime")


@final
@frozen(kw_only=True)
class Feature:
    """One input column.

    `levels` is empty unless the column is categorical. `time_zone` is set for aware datetimes.
    `has_missing` says whether the table had gaps here; it changes only how tests are worded.
    """

    name: str
    kind: Kind
    levels: tuple[Any, ...] = ()
    time_zone: str | None = None
    has_missing: bool = False

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "levels", tuple(self.levels))


@final
@frozen(kw_only=True)
class Schema:
    """The features, the target's name and its classes (none, for regression)."""

    features: tuple[Feature, ...]
    target: str = "y"
    classes: tuple[Any, ...] = ()

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "features", tuple(self.features))
        object.__setattr__(self, "classes", tuple(self.classes))


def features_by_name(schema: Schema) -> dict[str, Feature]:
    return {feature.name: feature for feature in schema.features}


def positions(values: tuple[Any, ...]) -> dict[Any, int]:
    """Return the position of each level or class."""
    return {value: position for position, value in enumerate(values)}

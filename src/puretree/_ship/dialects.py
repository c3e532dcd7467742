"""How each SQL dialect spells names, values and conditions."""

import datetime as dt
import decimal
import math
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from puretree._errors import BadValueError, brief
from puretree._store.scalars import write_scalar
from puretree._tree.cells import as_number, family
from puretree._tree.conditions import Condition, Interval, Membership
from puretree._tree.schema import Feature
from puretree._tree.times import from_micros, to_micros

Dialect: TypeAlias = Literal["sqlite", "duckdb", "postgres"]

_MOST_IN_A_ROW = 60  # SQLite allows 127 arguments, and expressions 1,000 deep.
_POSTGRES_NAME_BYTES = 63


def chain(terms: Sequence[str], joint: str, wrapper: str = "({})") -> str:
    """Join any number of terms, in groups so that no parser's limit is reached."""
    while len(terms) > _MOST_IN_A_ROW:
        groups = [terms[i : i + _MOST_IN_A_ROW] for i in range(0, len(terms), _MOST_IN_A_ROW)]
        terms = [wrapper.format(joint.join(x)) if len(x) > 1 else x[0] for x in groups]
    return joint.join(terms)


class Speller:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.is_sqlite = dialect == "sqlite"

    def require_spellable(self, features: Sequence[Feature], classes: Sequence[Any]) -> None:
        """Refuse what the database would reject, or silently confuse."""
        seen: dict[bytes, str] = {}
        for feature in features:
            name = self._storable(feature.name).encode()
            key = name[:_POSTGRES_NAME_BYTES] if self.dialect == "postgres" else name.lower()
            if not name or seen.setdefault(key, feature.name) != feature.name:
                names = brief(list(dict.fromkeys([seen.get(key, ""), feature.name])))
                raise BadValueError(
                    f"{self.dialect} cannot tell the columns {names} apart. Rename one."
                )
        groups = {f"levels of {feature.name!r}": feature.levels for feature in features}
        for what, values in (groups | {"classes": classes}).items():
            if len({family(value) for value in values}) > 1 and not self.is_sqlite:
                raise BadValueError(
                    f"The {what} mix types ({brief(values)}), which a {self.dialect} column "
                    "cannot. Convert them to one type."
                )

    def name(self, feature: Feature) -> str:
        # SQLite reads a double-quoted name that it cannot find as a string; backticks are safe.
        quote = "`" if self.is_sqlite else '"'
        return quote + feature.name.replace(quote, quote * 2) + quote

    def number(self, value: float) -> str:
        """Spell a float so that it reads back exactly."""
        if not self.is_sqlite:
            return f"'{value!r}'::float8"  # A bare literal would pass through a decimal type.
        # SQLite does not promise to round decimals rightly, but it divides exactly as IEEE says.
        sign, digits, exponent = decimal.Decimal(repr(value)).as_tuple()
        whole = int("".join(map(str, digits))) * (-1 if sign else 1)
        if isinstance(exponent, int) and abs(whole) < 2**53 and -18 <= exponent <= 0:
            is_exact = decimal.Decimal(repr(value)) == decimal.Decimal(value) and len(digits) < 12
            return repr(value) if is_exact else f"({whole} / {10**-exponent}.0)"
        fraction, power = math.frexp(value)
        steps, rest = divmod(abs(power - 53), 62)
        factors = [f"CAST({int(fraction * 2**53)} AS REAL)", *[str(2**62)] * steps, str(2**rest)]
        return f"({(' * ' if power > 53 else ' / ').join(factors)})"

    def value(self, value: Any) -> str:
        """Spell a label or a level."""
        write_scalar(value)  # Refuses foreign objects.
        match value:
            case bool():
                return "TRUE" if value else "FALSE"
            case int() | decimal.Decimal():
                return f"{value:f}" if isinstance(value, decimal.Decimal) else str(value)
            case float() | dt.timedelta() | dt.time():
                return self.number(as_number(value))
            case dt.datetime():
                kind = "TIMESTAMP" if value.tzinfo is None else "TIMESTAMPTZ"
                return self._typed(kind, value.isoformat(" "))
            case dt.date():
                return self._typed("DATE", value.isoformat())
            case str():
                text = "'" + self._storable(value).replace("'", "''") + "'"
                if self.dialect == "postgres" and "\\" in text:  # Right under any server setting.
                    return "E" + text.replace("\\", "\\\\")
                return text
        raise BadValueError(f"{value!r} has no spelling in SQL. Use text in its place.")

    def condition(self, condition: Condition, feature: Feature) -> str:
        """Spell a condition that is true just when it holds, and otherwise false or NULL."""
        if isinstance(condition, Membership):
            return self._membership(condition, feature)
        name = self._ordered(feature)
        has_nan = feature.kind == "numeric" and not self.is_sqlite  # It sorts above every number.
        nan = self.number(math.nan) if has_nan else ""
        absent = f"{name} IS NULL" + f" OR {name} = {nan}" * has_nan
        if condition.low >= condition.high:
            return f"({absent})"
        tests = self._bounds(condition, feature)
        if condition.missing:
            return f"({' AND '.join(tests)} OR {absent})" if tests else "TRUE"
        if has_nan and condition.high == math.inf:
            tests.append(f"{name} <> {nan}")
        return " AND ".join(tests) or f"{name} IS NOT NULL"

    def _ordered(self, feature: Feature) -> str:
        """Spell an ordered column. SQLite imports a CSV file as text, with '' for its gaps."""
        if not self.is_sqlite:
            return self.name(feature)
        column = f"NULLIF({self.name(feature)}, '')"
        return f"CAST({column} AS REAL)" if feature.kind == "numeric" else column

    def _bounds(self, interval: Interval, feature: Feature) -> list[str]:
        ends = (">", interval.low), ("<=", interval.high)
        return [sign.join(self._sides(feature, end)) for sign, end in ends if math.isfinite(end)]

    def _sides(self, feature: Feature, threshold: float) -> tuple[str, str]:
        """Spell a column and a threshold so that they compare as they do in `predict`."""
        column = self._ordered(feature)
        if feature.kind == "numeric":
            value = self.number(threshold)
        elif not self.is_sqlite:
            value = self.value(from_micros(threshold, feature.time_zone and "UTC"))
        elif feature.time_zone:
            column, value = _sqlite_micros(column), str(math.floor(threshold))
        else:
            column = f"replace({column}, 'T', ' ')"
            value = f"'{from_micros(threshold, None).isoformat(' ', 'microseconds')}'"
        return f"{column} ", f" {value}"

    def _membership(self, condition: Membership, feature: Feature) -> str:
        name, levels = self.name(feature), condition.levels
        if not levels:
            return "TRUE"
        if self.is_sqlite and all(isinstance(level, dt.date) for level in levels):
            name, values = _sqlite_micros(name), [str(int(to_micros(level))) for level in levels]
        else:
            values = [self.value(level) for level in levels]
        if condition.negated:
            return f"({name} NOT IN ({', '.join(values)}) OR {name} IS NULL)"
        return f"{name} = {values[0]}" if len(values) == 1 else f"{name} IN ({', '.join(values)})"

    def _typed(self, kind: str, text: str) -> str:
        return f"'{text}'" if self.is_sqlite else f"{kind} '{text}'"

    def _storable(self, text: str) -> str:
        if "\0" in text or text.encode(errors="replace").decode() != text:
            raise BadValueError(f"{text!r} holds a character that SQL cannot. Remove it.")
        return text


def _sqlite_micros(column: str) -> str:
    """Count microseconds from ISO 8601 text. SQLite's own functions stop at milliseconds."""
    seconds = (
        f"strftime('%s', substr({column}, 1, 19) || ltrim(substr({column}, 20), '.0123456789'))"
    )
    return f"({seconds} * 1000000 + round(CAST('0' || substr({column}, 20, 7) AS REAL) * 1000000))"

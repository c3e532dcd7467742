"""One way to run an expression over some rows, in any of the databases."""

import datetime as dt

TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "FLOAT8", str: "TEXT", dt.date: "DATE"}


def column_type(feature):
    if feature.kind == "datetime":
        return "TIMESTAMPTZ" if feature.time_zone else "TIMESTAMP"
    return TYPES[type(feature.levels[0]) if feature.levels else float]


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def evaluate(self, expression, features, rows, types=None):
        execute, mark = self.connection.execute, "%s" if self.dialect == "postgres" else "?"
        types = types or [column_type(feature) for feature in features]
        names = ['"' + feature.name.replace('"', '""') + '"' for feature in features]
        execute("DROP TABLE IF EXISTS t")
        columns = ", ".join(map(" ".join, zip(names, types, strict=True)))
        execute(f"CREATE TABLE t (n INTEGER, {columns})")
        values = [
            self.cell(x)
            for n, row in enumerate(rows)
            for x in (n, *(row[f.name] for f in features))
        ]
        marks = ", ".join([f"({', '.join([mark] * (len(features) + 1))})"] * len(rows))
        execute(f"INSERT INTO t VALUES {marks}", values)
        return [
            answer for (answer,) in execute(f"SELECT {expression} FROM t ORDER BY n").fetchall()
        ]

    def cell(self, value):
        return value.isoformat() if isinstance(value, dt.date) else value

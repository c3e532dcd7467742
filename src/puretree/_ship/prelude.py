"""The fixed parts of an exported Python module."""

HEAD = '''\
"""A decision tree, exported by puretree. Call `predict(row)`."""

import datetime
import decimal
import numbers
'''

READERS = '''\
def _read(row):
    """Return the cells that the tree tests, with None for missing ones."""
    if hasattr(row, "keys"):
        row = {str(name): row[name] for name in row.keys()}
    else:
        names = getattr(row, "_fields", None) or getattr(getattr(row, "dtype", None), "names", None)
        row = dict(zip(names or FEATURES, row, strict=True))
    return {name: read(_plain(row[name])) for name, read in _READERS.items()}


def _plain(value):
    if hasattr(value, "dtype"):  # A NumPy scalar.
        is_time = value.dtype.kind in "mM"
        value = (value.astype(value.dtype.char + "8[us]") if is_time else value).item()
    return None if type(value).__name__ == "NAType" or value != value else value


def _number(value):
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value, None) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        return value // datetime.timedelta(microseconds=1) / 1e6
    return None if value is None else float(value)


def _instant(value):
    """Count microseconds since 1970, in UTC if the value has a time zone."""
    if value is None:
        return None
    value = _level(value)
    epoch = datetime.datetime(1970, 1, 1, tzinfo=value.tzinfo and datetime.timezone.utc)
    return float((value - epoch) // datetime.timedelta(microseconds=1))


def _level(value):
    if type(value) is datetime.date:
        return datetime.datetime.combine(value, datetime.time())
    if isinstance(value, decimal.Decimal) and value != value.to_integral_value():
        return float(value)
    known = (str, bytes, tuple, numbers.Number, datetime.date, datetime.time, datetime.timedelta)
    return value if value is None or isinstance(value, known) else str(value)
'''

PREDICT = '''\
def predict(row):
    """Return the prediction for a mapping of names to values, or a sequence of FEATURES."""
    x = _read(row)
    answer = _tree(x)
    while callable(answer):  # A deep tree goes on in another function.
        answer = answer(x)
    return answer
'''

PREDICT_BLENDED = '''\
def predict(row):
    """Return the prediction for a mapping of names to values, or a sequence of FEATURES.

    Where a tested value is missing, every branch gets a share of the row.
    """
    x = _read(row)
    leaves, running = [], [_tree(x, 1.0)]
    while running:
        found = next(running[-1], None)
        if found is None:
            running.pop()
        elif isinstance(found, tuple):
            leaves.append(found)
        else:  # A deep tree goes on in another function.
            running.append(found)
    if len(leaves) == 1:
        return leaves[0][1]
    totals = [0.0] * len(leaves[0][2])
    for share, _, answers in leaves:
        totals = [total + share * answer for total, answer in zip(totals, answers)]
    if not CLASSES:
        return totals[0]
    return next(label for label, total in zip(CLASSES, totals) if total >= max(totals) * _TIE)
'''

"""The rows on which the saved trees in this folder were grown. Nothing here may change."""

import datetime as dt
from decimal import Decimal
from zoneinfo import ZoneInfo

TOKYO = ZoneInfo("Asia/Tokyo")

COLUMNS = {
    "number": [0.1, 0.2, 1e-300, 1.7e308, None, None],
    "年齢": ["O'Neil", "two\nlines", "合格", "合格", "\U0001f332", None],
    "flag": [True, False, True, None, False, True],
    "date": [dt.date(1960 + 13 * i, 2, 28) for i in range(5)] + [None],
    "aware": [dt.datetime(2020, 1, 1, i, 0, 0, i, TOKYO) for i in range(6)],
}
# Every type that a label or a level can be saved as.
LABELS = [
    False,
    2**70,
    0.1,
    Decimal("2.50"),
    dt.date(2020, 2, 29),
    dt.datetime(2020, 1, 1, 0, 0, 0, 1),
    dt.datetime(2020, 1, 1, tzinfo=TOKYO),
    dt.datetime(2021, 1, 1, tzinfo=dt.UTC),
    dt.time(1, 2, 3),
    dt.timedelta(days=-1, microseconds=1),
    "1",
    b"\x00\xff",
    (1, "a"),
]
COLUMNS_OF_LABELS = {"level": LABELS}

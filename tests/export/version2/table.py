"""The rows on which the saved models in this folder were grown. Nothing here may change."""

import datetime as dt

COLUMNS = {
    "debt": [0.25, 0.5, 1.0, 1.25, 2.0, 2.5, 4.0, None],
    "grade": ["low", "high", "low", "mid", "high", "mid", None, "high"],
    "since": [dt.date(2020 + i % 3, 1, 1 + i) for i in range(8)],
}

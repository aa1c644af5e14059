"""What a table holds, as the fields that a file's name would give."""

from collections.abc import Iterator
from typing import Any

from climrepro.archive.find.names import TABLE_OF_STEP
from climrepro.archive.products import Vocabulary
from climrepro.archive.read.table_columns import UNNAMED, summaries_among
from climrepro.archive.read.tables import read_series


def table_contents(path: str, fields: dict[str, str], vocabulary: Vocabulary) -> Iterator[dict[str, Any]]:
    every = read_series(path, vocabulary)
    summaries = summaries_among({series.member for series in every})
    for position, series in enumerate(every):
        labels = {key: getattr(series, key) for key in ("model", "experiment", "member") if getattr(series, key)}
        variable = fields.get("variable", UNNAMED) if series.name == UNNAMED else series.name
        where = {
            "position": position,
            "table": TABLE_OF_STEP[series.axis.step],
            "span": series.axis.month_span,
            "cells": 1,
            "summary": series.member in summaries,
        }
        yield {"member": series.heading} | fields | labels | where | {"variable": variable}

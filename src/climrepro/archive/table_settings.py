"""The `table` entry of a product: how its published text tables are laid out."""

import re
from typing import Annotated

from pydantic import AfterValidator

from climrepro.core.settings import OneOrMore, Section


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]


class TableLayout(Section):
    """What a product's text tables do not say in a header row."""

    signature: Pattern = ""
    """A regular expression that the first 200 lines must hold."""
    columns: list[str] = []
    """Names for the first columns, in place of a header. The rows are the lines that start with a year."""
    until: Pattern | None = None
    """A regular expression for the line at which to stop."""
    coverage_rows: bool = False
    """Whether each row is followed by one of the coverage, which is 0 where a value of 0 means missing."""
    use: OneOrMore[str] = []
    """The column to read, unless the dataset's `variables` names another."""
    variables: dict[Pattern, str] = {}
    """Regular expression to CMIP name. The first that the file's name or title holds names the variable."""
    units: str | None = None
    """The units of the values, once multiplied by `factor`."""
    factor: float = 1.0
    """Multiplies the values, for instance by 0.01 for hundredths of a degree."""
    missing: list[float] = []
    """Numbers that stand for a missing value."""
    anomaly: bool | None = None
    """Whether the values are anomalies."""
    note: str = ""
    """A line for the audit."""

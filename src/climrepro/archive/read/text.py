"""Tables as people and spreadsheets save them: any common separator, titles, empty rows, decimal commas."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import charset_normalizer

from climrepro.core.errors import DataError, MachineError

MAX_BYTES = 500_000_000
SEPARATORS = ("\t", ";", ",", "|", " ")
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "***", "****", "*****", "–", "—"}
TITLE_LINES = 200
# In order of preference: nearly any bytes pass for the last.
_ENCODINGS = ("utf_8", "utf_16", "cp1252")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Table:
    """The cells of a table as text. `header` is empty if the file has none; `title` is all that stands above."""

    path: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    title: str = ""

    def find(self, *names: str) -> int | None:
        """The position of the first column with one of these names, in any letter case."""
        folded = [name.casefold() for name in self.header]
        return next((folded.index(name.casefold()) for name in names if name.casefold() in folded), None)

    def texts(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def is_text(self, column: int) -> bool:
        """Whether a column holds words and not one number."""
        words = (cell for cell in self.texts(column) if cell.casefold() not in MISSING)
        first = next(words, None)
        return first is not None and not any(_NUMBER.fullmatch(_plain(cell)) for cell in chain([first], words))

    def numbers(self, column: int) -> list[float]:
        """A column as numbers, with NaN in its empty cells."""
        cells = self.texts(column)
        if any("," in cell for cell in cells) and any("." in cell for cell in cells):
            row = next(row for row, cell in enumerate(cells) if "," in cell)
            raise self.fault(
                row,
                f"{cells[row]!r} has a comma in a column that also has points. "
                "Use one decimal sign and no thousands separator.",
            )
        return [self._number(row, cell) for row, cell in enumerate(cells)]

    def fault(self, row: int, problem: str) -> DataError:
        return DataError(f"{self.path}, line {self.lines[row]}: {problem}")

    def _number(self, row: int, cell: str) -> float:
        if cell.casefold() in MISSING:
            return math.nan
        plain = _plain(cell)
        if not _NUMBER.fullmatch(plain):
            raise self.fault(row, f"{cell!r} is not a number. Correct the cell, or empty it if it is missing.")
        return float(plain)


def read_table(path: Path | str, landmarks: Collection[str]) -> Table:
    return find_table(str(path), read_lines(Path(path)), landmarks)


def find_table(path: str, lines: list[str], landmarks: Collection[str], headerless: bool = False) -> Table:
    """The table whose header is the first row that holds one of the `landmarks` (lower case).

    With `headerless`, a file that starts with numbers is read without a header.
    """
    for number, line in enumerate(lines[:TITLE_LINES]):
        for separator in SEPARATORS:
            cells = _split(line.lstrip("# "), separator)
            named = any(cell.casefold() in landmarks for cell in cells)
            if sum(map(bool, cells)) > 1 and named and _heads(cells, lines[number + 1 :], separator, landmarks):
                return _collect(path, cells, lines, number + 1, separator)
    first = next((number for number, line in enumerate(lines) if line.strip() and line[0] != "#"), None)
    if headerless and first is not None:
        for separator in ("\t", ";", " ", ","):
            cells = _split(lines[first], separator)
            if len(cells) > 1 and all(re.fullmatch(r"[+-]?[\d.,/-]*\d", cell) for cell in cells):
                return _collect(path, [], lines, first, separator)
    raise DataError(
        f"{path}: found no header row with a column named {' or '.join(sorted(landmarks))}, followed by "
        "rows of data. Add one, and separate the columns with commas, semicolons, tabs or spaces."
    )


def read_lines(path: Path) -> list[str]:
    try:
        size = path.stat().st_size
        if not 0 < size <= MAX_BYTES:
            problem = f"tables are limited to {MAX_BYTES // 10**6} MB. Store it as NetCDF" if size else ""
            raise DataError(f"{path}: {problem or 'the file is empty. Copy or download it again'}.")
        readings = charset_normalizer.from_path(path, cp_isolation=list(_ENCODINGS), threshold=1.0)
    except FileNotFoundError:
        raise DataError(f"{path}: the file is gone, or is a link to nothing. Restore it or remove the link.") from None
    except OSError as error:
        raise MachineError(path, "read", error.strerror) from None
    if not readings:
        raise DataError(f"{path}: this is not a text file. Save the table as CSV in UTF-8.")
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding))).lstrip("\ufeff").splitlines()


def _split(line: str, separator: str) -> list[str]:
    text = line.strip() if separator == " " else line
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:  # A wide row, tried with the wrong separator, is one cell past the reader's limit.
        return [text]


def _filled(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    for number in range(start, len(lines)):
        if not lines[number].lstrip().startswith("#") and any(cells := _split(lines[number], separator)):
            yield number + 1, cells


def _heads(cells: list[str], following: list[str], separator: str, landmarks: Collection[str]) -> bool:
    """Whether a row is a header: numbers follow it, and not the true header, as they would follow a title."""
    for _, below in _filled(following, 0, separator):
        if len(below) < (len(cells) if separator == " " else 2):
            return False
        if any(_NUMBER.fullmatch(_plain(cell)) for cell in below):
            return True
        if any(cell.casefold() in landmarks for cell in below):
            return False
    return False


def _plain(cell: str) -> str:
    return cell.replace(",", ".").replace("−", "-")


def _collect(path: str, header: list[str], lines: list[str], start: int, separator: str) -> Table:
    rows, numbers = [], []
    # Spreadsheets pad rows with empty cells, so only the cells up to the last name count.
    width = max((position + 1 for position, name in enumerate(header) if name), default=0)
    for number, cells in _filled(lines, start, separator):
        if cells == header:
            continue
        width = width or len(cells)
        if len(cells) < width or any(cells[width:]):
            raise DataError(
                f"{path}, line {number}: {len(cells)} cells where the table has {width} columns. "
                "Mend or remove the line; if the file was cut short, copy it again."
            )
        rows.append(cells[:width])
        numbers.append(number)
    names = Counter(name.casefold() for name in header)
    if repeated := [name for name in header if name and names[name.casefold()] > 1]:
        raise DataError(f"{path}: two columns are named {repeated[0]!r}. Rename or remove one.")
    return Table(path, header[:width], rows, numbers, "\n".join(lines[: start - bool(header)]))

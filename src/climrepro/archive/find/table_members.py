"""Whether the columns of a table can be taken for the members of one ensemble."""

import re
from collections import Counter

from climrepro.archive.find.catalogue import Catalogue
from climrepro.archive.read.tables import read_series
from climrepro.core.errors import DataError
from climrepro.core.notes import listed


def require_plain_members(catalogue: Catalogue, observed: bool) -> None:
    """Refuse columns that may be something else than members, unless `members` chooses among them.

    Headings that differ only in their numbers are members. So are any others of a model's table, unless they are
    the odd ones among numbered columns.
    """
    if catalogue.settings.members:
        return
    tables: dict[str, set[str]] = {}
    for part in catalogue.parts:
        if part.is_table and part.member:
            tables.setdefault(part.path, set()).add(part.member)
    for path, members in tables.items():
        if len(members) < 2:
            continue
        columns = dict.fromkeys(series.heading for series in read_series(path, catalogue.vocabulary))
        forms = {heading: _form(heading) for heading in columns if heading in members}
        counts = Counter(forms.values())
        odd = [heading for heading, form in forms.items() if counts[form] == 1]
        numbered = len(forms) - len(odd)
        if odd and numbered > len(odd):
            raise DataError(
                f"{path}: {listed(odd)} may be no member, as the other columns are numbered. For the dataset, set "
                f"`exclude: {odd}`, or `members: '*'` if all are members."
            )
        if observed and len(counts) > 1:
            raise DataError(
                f"{path}: any of the columns {listed(forms)} may hold the observations. For the dataset, choose one "
                f"with `members: '{next(iter(forms))}'`, or set `members: '*'` if they are an ensemble."
            )


def _form(heading: str) -> str:
    # In Nino3.4 or 24N-44N the numbers name a place.
    return heading if re.search(r"(?i)ni[nñ]o|\d[NS]\b", heading) else re.sub(r"\d+", "#", heading)

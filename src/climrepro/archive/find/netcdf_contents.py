"""What a NetCDF file holds, as the fields that its name would give."""

import math
import re
from collections.abc import Iterator
from typing import Any

from climrepro.archive.find.names import TABLE_OF_STEP
from climrepro.archive.products import Vocabulary
from climrepro.archive.read import header
from climrepro.core.errors import DataError


def netcdf_contents(path: str, fields: dict[str, str], vocabulary: Vocabulary) -> Iterator[dict[str, Any]]:
    if "dates" not in fields and (dates := re.search(r"[._](\d{6}-\d{6})\.\w+$", path)):
        fields = fields | {"dates": dates[1]}
    with header.blaming(path), header.open_file(path) as file:
        stored = header.data_variables(file)
        if not stored:
            raise DataError("it holds no data variable. Remove it, or narrow the dataset's glob.")
        axes = {}
        for name in [fields["variable"]] if fields.get("variable") in stored else stored:
            layout = header.Layout(file, name)
            if layout.time not in axes:
                axes[layout.time] = layout.axis(vocabulary.reading, fields.get("dates", ""), fields.get("table", ""))[0]
            axis = axes[layout.time]
            found = {"variable": name, "stored": name, "table": TABLE_OF_STEP[axis.step], "span": axis.month_span}
            content = (
                header.identity(file) | fields | found | {"cells": math.prod(layout.sizes[dim] for dim in layout.cells)}
            )
            members = layout.members()
            if len(members) > 1:
                prefix = f"{fields['member']}-" if fields.get("member") else ""
                yield from (content | {"member": prefix + label, "position": n} for n, label in enumerate(members))
            else:
                yield content | {"member": content["member"] or "".join(members)}

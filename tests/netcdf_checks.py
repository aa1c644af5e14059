"""What other tools make of our NetCDF files."""

import re
import subprocess
import warnings
from functools import cache

import netCDF4
from compliance_checker.base import BaseCheck
from compliance_checker.suite import CheckSuite


@cache
def _suite():
    suite = CheckSuite()
    with warnings.catch_warnings(action="ignore"):  # Its other checkers announce their end.
        suite.load_all_available_checkers()
    return suite


def _fields(file):
    return [name for name, variable in file.variables.items() if {"lat", "lon"} <= set(variable.dimensions)]


def require_plain_cf(path):
    with netCDF4.Dataset(path) as file:
        for name, variable in file.variables.items():
            stated = set(variable.ncattrs())
            assert "." not in name
            assert name.endswith("_bnds") or stated & {"long_name", "standard_name"}, (path, name)
            assert name not in _fields(file) or {"units", "_FillValue"} <= stated, (path, name)
        if _fields(file):
            results, crashes = _suite().run_all(file, ["cf:1.11"], skip_checks=[])["cf:1.11"]
            failed = [
                result.msgs
                for result in results
                if result.weight == BaseCheck.HIGH and result.value[0] < result.value[1]
            ]
            assert not failed and not crashes, (path, failed, crashes)


def require_cdo_reads(path):
    with netCDF4.Dataset(path) as file:
        fields = _fields(file)
    if fields:
        listing = subprocess.run(["cdo", "-s", "infon", path], capture_output=True, text=True, check=True).stdout
        assert set(fields) <= set(re.findall(r": (\w+) *$", listing, re.MULTILINE)), path

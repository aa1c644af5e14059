"""A cache of compressed files is no larger than they are, and holds the same values."""

import subprocess
import zlib

import netCDF4
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from support import needs, write_cmip

from climrepro import open_ensemble
from climrepro.archive.reduce import cache
from climrepro.archive.reduce.deflation import deflated

SHAPE = (730, 25, 96)


def field(variable):
    weather = 5 * gaussian_filter(np.random.default_rng(0).standard_normal(SHAPE), 1)
    return {"tas": 280 + 9 * weather, "pr": (6e-5 * weather).clip(0), "sfcWind": 6 * np.exp(0.3 * weather)}[variable]


def cached(folder, variable, **storage):
    values = field(variable).astype("f4")
    raw = write_cmip(folder, variable, values, step="day", **storage)
    array = open_ensemble(raw, variable, cache=folder / "cache")
    return values, raw, array, next(folder.glob("cache/*/*.nc"))


@pytest.mark.parametrize("variable", ["tas", "pr", "sfcWind"])
def test_daily_fields_take_no_more_room_than_their_files(tmp_path, variable):
    values, raw, array, path = cached(tmp_path, variable, zlib=True, complevel=1, chunksizes=(1, *SHAPE[1:]))
    assert path.stat().st_size < raw.stat().st_size
    np.testing.assert_array_equal(array[0], values)
    with netCDF4.Dataset(path) as file:
        np.testing.assert_array_equal(file[variable][:], values)


@pytest.mark.parametrize(("digits", "shuffle"), [(1, True), (1, False), (9, False)])
def test_rain_with_values_that_recur_takes_no_more_room_than_its_file(tmp_path, digits, shuffle):
    values = ((86400 * field("pr")).round(digits) / 86400).astype("f4")
    raw = write_cmip(tmp_path, "pr", values, step="day", zlib=True, complevel=1, shuffle=shuffle)
    array, path = open_ensemble(raw, "pr", cache=tmp_path / "cache"), next(tmp_path.glob("cache/*/*.nc"))
    assert path.stat().st_size < raw.stat().st_size
    np.testing.assert_array_equal(array[0], values)
    with netCDF4.Dataset(path) as file:
        np.testing.assert_array_equal(file["pr"][:], values)


def test_any_part_of_a_compressed_file_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_COMPRESSION_BYTES", 4 * 25 * 96 * 100)
    values, _, _, path = cached(tmp_path, "tas", zlib=True)
    file = cache.open_cached(path)
    assert file.compressed
    for index in (np.s_[729,], np.s_[90:400, 3:9], np.s_[::-7, -1, 2::5], np.s_[5, 24, 95], np.s_[4:4, 2]):
        np.testing.assert_array_equal(file.read(*index), values[index], strict=True)


def test_the_cache_of_plain_files_is_not_compressed(tmp_path):
    assert not cache.open_cached(cached(tmp_path, "tas")[3]).compressed


@needs("cdo")
def test_cdo_reads_a_compressed_cache(tmp_path):
    values, _, _, path = cached(tmp_path, "tas", zlib=True)
    printed = subprocess.check_output(["cdo", "-s", "outputf,%.4f", "-fldmax", "-timmax", path], text=True)
    assert float(printed) == pytest.approx(values.max(), abs=1e-4)


@given(st.integers(1, 70_000), st.integers(0, 4), st.integers(0, 99))
def test_a_deflated_chunk_is_a_zlib_stream_of_shuffled_bytes(size, noisy, seed):
    planes = np.zeros((4, size), np.uint8)
    planes[:noisy] = np.random.default_rng(seed).integers(256, size=(noisy, size))
    assert zlib.decompress(deflated(planes.T.copy().view("f4"), True)) == planes.tobytes()

"""The fast chunk reader against netCDF4."""

import math
import tracemalloc

import netCDF4
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import warm, write_cmip

from climrepro.archive.read import blocks, chunks, unpacked


@given(st.data(), st.sampled_from(["f4", "f8", "i2", "i1"]), st.booleans(), st.sampled_from(["little", "big"]))
def test_any_box_of_any_chunking_equals_netcdf4(tmp_path_factory, data, dtype, shuffle, endian):
    shape = data.draw(st.lists(st.integers(1, 9), min_size=1, max_size=4))
    sizes = [data.draw(st.integers(1, size)) for size in shape]
    starts = [data.draw(st.integers(0, size - 1)) for size in shape]
    box = tuple(
        slice(start, data.draw(st.integers(start + 1, size))) for start, size in zip(starts, shape, strict=True)
    )
    path = tmp_path_factory.mktemp("chunks") / "file.nc"
    with netCDF4.Dataset(path, "w") as file:
        dims = [file.createDimension(f"d{number}", size) for number, size in enumerate(shape)]
        stored = np.dtype(dtype).newbyteorder(endian[0].upper())
        variable = file.createVariable("x", stored, dims, zlib=True, shuffle=shuffle, chunksizes=sizes, endian=endian)
        variable[:] = np.random.default_rng(0).uniform(-100, 100, shape).astype(dtype)
        expected = variable[box]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "MIN_CHUNK_BYTES", 0)
        reader = chunks.ChunkReader.open(str(path), "x", tuple(shape))
    np.testing.assert_array_equal(reader.read(box), expected)
    reader.close()


@pytest.mark.parametrize(
    "storage",
    [
        {"format": "NETCDF3_CLASSIC"},
        {"chunksizes": (7, 20, 20)},
        {"zlib": True, "chunksizes": (1, 48, 96)},
        {"zlib": True, "shuffle": False, "chunksizes": (5, 48, 96)},
        {"zlib": True, "chunksizes": (240, 5, 7)},
        {"zlib": True, "chunksizes": (100, 30, 30), "dtype": "f8"},
        {"zlib": True, "chunksizes": (1, 4, 4)},
        {"zlib": True, "fletcher32": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("slab", [blocks.SLAB_BYTES, 500_000])
def test_storage_does_not_change_the_numbers(tmp_path, rng, read, monkeypatch, storage, slab):
    monkeypatch.setattr(blocks, "SLAB_BYTES", slab)
    values = warm(rng, 240, 48, 96)
    np.testing.assert_array_equal(
        read(write_cmip(tmp_path, "tas", values, **storage), years=(2001, 2019)).read(), values[12:]
    )


@pytest.mark.parametrize("chunk_steps", [240, 100])
def test_chunks_along_time_are_not_inflated_for_each_slab(tmp_path, rng, read, monkeypatch, chunk_steps):
    values, spans, plain = warm(rng, 240, 48, 96), [], blocks.Blocks._from_file
    monkeypatch.setattr(blocks, "SLAB_BYTES", 7 * values[0].nbytes)
    monkeypatch.setattr(unpacked, "_PIECE_VALUES", 50_000)
    monkeypatch.setattr(blocks.Blocks, "_from_file", lambda self, box: spans.append(box[0]) or plain(self, box))
    path = write_cmip(tmp_path, "tas", values, zlib=True, chunksizes=(chunk_steps, 10, 20))
    np.testing.assert_array_equal(read(path).read(), values)
    # Each span of steps is a pass over all the chunks that it touches.
    assert len({(span.start, span.stop) for span in spans}) <= 1 + math.ceil(240 / chunk_steps)


def test_memory_does_not_grow_with_the_years(tmp_path, rng, read):
    peaks = []
    for years in (2, 16):
        path = write_cmip(tmp_path / str(years), "tas", warm(rng, 365 * years, 40, 80), step="day")
        tracemalloc.start()
        read(path, step="day")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0] < 30e6

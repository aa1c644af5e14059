"""Compressing a chunk as NetCDF's shuffle and deflate filters do, several times sooner."""

import zlib

import deflate
import numpy as np

from climrepro.core.arrays import Array

_SAMPLE_BYTES, _SAMPLE_ROWS = 4096, 6


def is_best_shuffled(values: Array, share: float) -> bool:
    """Of (step, ..., row, column), which should shrink to this `share` of their size.

    Shuffled bytes are quicker to read. But values that recur, as in rain or a rounded field, compress better whole.
    """
    spread = (np.arange(_SAMPLE_ROWS) + 0.5) / _SAMPLE_ROWS * values.shape[-2]
    rows = [values[..., int(row), :] for row in spread]
    shuffled = sum(len(deflated(row, True)) for row in rows)
    fits = shuffled <= share * sum(row.nbytes for row in rows)
    return fits or shuffled <= sum(len(deflated(row, False)) for row in rows)


def deflated(chunk: Array, shuffled: bool) -> bytes:
    """The last digits of most fields are noise. Those bytes are stored as they are, which is quick to read too."""
    if not shuffled:
        return bytes(deflate.zlib_compress(np.ascontiguousarray(chunk), 1))
    words = np.ascontiguousarray(chunk).ravel().view(f"<u{chunk.itemsize}")
    planes = np.array([(words >> 8 * byte).astype(np.uint8) for byte in range(chunk.itemsize)])
    noisy = next((number for number, plane in enumerate(planes) if _compresses(plane)), len(planes) - 1)
    # A zlib stream is a header, any number of blocks, and a checksum.
    storer = zlib.compressobj(level=0)
    stored = storer.compress(planes[:noisy].ravel().data) + storer.flush(zlib.Z_FULL_FLUSH)
    checksum: int = deflate.adler32(planes)
    return stored + bytes(deflate.deflate_compress(planes[noisy:], 1)) + checksum.to_bytes(4)


def _compresses(plane: Array) -> bool:
    sample = plane[:: plane.size // _SAMPLE_BYTES | 1].copy()
    return len(deflate.deflate_compress(sample, 1)) < 0.99 * sample.size

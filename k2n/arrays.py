"""Array types, and the root mean square that every error measure uses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def rms(values: Array, axis: int | tuple[int, ...] | None = None) -> Any:
    """Root mean square along `axis`."""
    return np.sqrt(np.mean(np.square(values), axis=axis))


def body_rms(vectors: Array) -> Array:
    """RMS length of each body's vector: (snapshots, bodies, dimensions) to (bodies,)."""
    return np.sqrt(np.einsum("tnd,tnd->n", vectors, vectors) / len(vectors))

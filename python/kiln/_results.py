"""The named tuples that functions with several results give."""

from typing import NamedTuple

from kiln._core import Array


class EigResult(NamedTuple):
    """What `linalg.eig` gives."""

    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    """What `linalg.eigh` gives."""

    eigenvalues: Array
    eigenvectors: Array


class HistogramResult(NamedTuple):
    """What `histogram` gives."""

    counts: Array
    edges: Array


class LstsqResult(NamedTuple):
    """What `linalg.lstsq` gives."""

    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


class QRResult(NamedTuple):
    """What `linalg.qr` gives."""

    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    """What `linalg.slogdet` gives."""

    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    """What `linalg.svd` gives."""

    U: Array
    S: Array
    Vh: Array


class TopKResult(NamedTuple):
    """What `top_k` gives."""

    values: Array
    indices: Array


class UniqueAllResult(NamedTuple):
    """What `unique_all` gives."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    """What `unique_counts` gives."""

    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    """What `unique_inverse` gives."""

    values: Array
    inverse_indices: Array

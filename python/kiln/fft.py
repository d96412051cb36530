"""Discrete Fourier transforms: the array API standard's `fft` extension.

`norm` says what divides by the number of points: the inverse ("backward"), the transform
("forward"), or both by its square root ("ortho").
"""

from kiln._core.fourier import *  # noqa: F403

"""The product of a tall matrix and a narrow one, for which BLAS spends as long on copying as on arithmetic."""

import numpy as np

from lhcreach.learning.lanes import LANES, kernel, load, spread, store
from lhcreach.learning.messages import Rows

DEPTH = 128
"""So many rows of the right matrix stay in the processor's cache."""


@kernel
def multiply(left: Rows, right: Rows, out: Rows, width: int, adding: bool) -> None:
    """Sets ``out[:, :width]`` to ``left[:, :len(right)] @ right[:, :width]``, or adds that, four rows at a time.

    The width is a multiple of ``LANES``. Only ``left`` may be transposed.
    """
    last = len(left) - 1
    for start in range(0, len(right), DEPTH):
        for a in range(0, len(left), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            for unit in range(0, width, LANES):
                sum_a = sum_b = sum_c = sum_d = spread(0)
                if start or adding:
                    sum_a, sum_b = load(out, a, unit), load(out, b, unit)
                    sum_c, sum_d = load(out, c, unit), load(out, d, unit)
                for inner in range(np.uint64(start), np.uint64(min(start + DEPTH, len(right)))):
                    factor = load(right, inner, unit)
                    sum_a += spread(left[a, inner]) * factor
                    sum_b += spread(left[b, inner]) * factor
                    sum_c += spread(left[c, inner]) * factor
                    sum_d += spread(left[d, inner]) * factor
                store(out, a, unit, sum_a)
                store(out, b, unit, sum_b)
                store(out, c, unit, sum_c)
                store(out, d, unit, sum_d)

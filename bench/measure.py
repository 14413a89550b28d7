"""Times and errors."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

# Long enough for the last system's thread pool to stop spinning.
_SETTLE_SECONDS = 0.25


def burst(call: Callable[[], object], seconds: float) -> list[float]:
    """The times of back-to-back calls over about `seconds`, after a pause and a warm-up."""
    time.sleep(_SETTLE_SECONDS)
    call()
    times: list[float] = []
    while sum(times) < seconds or len(times) < 3:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


@dataclass(frozen=True)
class Accuracy:
    pcc: float
    """Pearson's correlation with the reference."""
    atol: float
    """The largest absolute difference."""
    relative: float
    """`atol` over the largest reference value. Unlike `pcc`, it sees a wrong scale or offset."""

    @classmethod
    def of(cls, actual: ArrayLike, reference: ArrayLike) -> "Accuracy":
        a, b = (np.asarray(values, np.float64).ravel() for values in (actual, reference))
        atol = float(np.abs(a - b).max())
        return cls(float(np.corrcoef(a, b)[0, 1]), atol, atol / float(np.abs(b).max()))


# An f32 result may be this far from eager's, as `Accuracy.relative`.
F32_TOLERANCE = 1e-3

"""Times and errors."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


def burst(call: Callable[[], object], seconds: float) -> list[float]:
    """The times of back-to-back calls over about `seconds`, after a warm-up."""
    start = time.perf_counter()
    call()
    if (first := time.perf_counter() - start) > 4 * seconds:
        return [first]  # So long a call has nothing to warm.
    times: list[float] = []
    while (now := time.perf_counter()) - start < seconds or not times:
        call()
        times.append(time.perf_counter() - now)
    return times


def in_turns(*calls: Callable[[], object], rounds: int = 3, seconds: float = 0.15) -> list[float]:
    """Each call's median time, for those that can share a process."""
    medians = [[statistics.median(burst(call, seconds)) for call in calls] for _ in range(rounds)]
    return [statistics.median(turns) for turns in zip(*medians, strict=True)]


@dataclass(frozen=True)
class Accuracy:
    pcc: float
    """Pearson's correlation with the reference."""
    atol: float
    """The largest absolute difference."""
    relative: float
    """`atol` over the largest reference value. Unlike `pcc`, it sees a wrong scale or offset."""
    rms: float
    """The root of the mean squared difference. It is steadier than the largest."""

    @classmethod
    def of(cls, actual: ArrayLike, reference: ArrayLike) -> "Accuracy":
        a, b = (np.asarray(values, np.float64).ravel() for values in (actual, reference))
        atol = float(np.abs(a - b).max())
        rms = float(np.sqrt(np.mean(np.square(a - b))))
        return cls(float(np.corrcoef(a, b)[0, 1]), atol, atol / float(np.abs(b).max()), rms)


# An f32 result may be this far from eager's, as `Accuracy.relative`.
F32_TOLERANCE = 1e-3
# In bf16, our error against f32 may be this many times eager's.
BF16_MARGIN = 1.5
BF16_RMS_MARGIN = 1.1

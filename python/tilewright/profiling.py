"""Where the time of a run goes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tilewright import _core
from tilewright._core import Error, KernelProfile, Limits


class Profile:
    """The kernels that ran in a `profile` block. Printing it gives a table of them."""

    _finished: _core.Profile | None = None

    @property
    def _data(self) -> _core.Profile:
        if self._finished is None:
            raise Error("a profile can be read only after its block has ended")
        return self._finished

    @property
    def kernels(self) -> list[KernelProfile]:
        """In the order in which they first ran."""
        return self._data.kernels

    @property
    def limits(self) -> Limits:
        return self._data.limits

    def write_trace(self, path: str | os.PathLike[str]) -> None:
        """Saves each worker's tasks in the latest runs, as JSON that Perfetto opens."""
        Path(path).write_text(self._data.trace(), encoding="utf-8")

    def __str__(self) -> str:
        return self._data.table()


@contextmanager
def profile() -> Iterator[Profile]:
    """Times each kernel of every executable or compiled model that this thread calls."""
    result, profiler = Profile(), _core.Profiler()
    try:
        yield result
    finally:
        result._finished = profiler.finish()

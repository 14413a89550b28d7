"""What `torch.compile` did, which it otherwise keeps to itself."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tilewright.executable import Executable


class FallbackWarning(UserWarning):
    """An op runs in PyTorch, because Tilewright has no lowering for it."""


@dataclass(eq=False)
class Recording:
    executables: list[Executable] = field(default_factory=list)
    fallbacks: list[str] = field(default_factory=list)
    seconds: float = 0.0
    """Tilewright's own time in compiling and freezing, without PyTorch's tracing."""


active: list[Recording] = []


@contextmanager
def record() -> Iterator[Recording]:
    """Collects what is compiled from PyTorch within the block, on any thread."""
    recording = Recording()
    active.append(recording)
    try:
        yield recording
    finally:
        active.remove(recording)


@contextmanager
def timed() -> Iterator[None]:
    start = time.perf_counter()
    yield
    for recording in active:
        recording.seconds += time.perf_counter() - start

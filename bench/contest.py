"""Times systems side by side.

Each has a process of its own, which is stopped between its turns so that its idle threads can't
spin. They take turns round after round, and so meet the same machine.
"""

import multiprocessing
import os
import signal
import statistics
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any, ParamSpec, Self, TypeVar

import numpy as np
import tilewright as tw
import torch
from jobs import Job
from measure import burst
from systems import OURS, PEERS, Call, first_output
from tilewright.arrays import Array

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# How many elements of an output are checked, evenly spread.
_SAMPLES = 1 << 18

# A peer whose call takes this long gets one turn.
_HOPELESS_SECONDS = 1

_call: Call | None = None  # In a system's process.


def sample(output: Any) -> Array:
    values = first_output(output).ravel()
    return values[:: values.size // _SAMPLES | 1]


def _load(system: str, job: Job) -> float:
    global _call
    _call = None
    with tw.record() as recording:
        _call = (PEERS | OURS)[system](job)
        _call()
    return recording.seconds


def _take_turn(seconds: float) -> float:
    assert _call
    return statistics.median(burst(_call, seconds))


def _sample_output() -> Array:
    assert _call
    return sample(_call())


def _start(threads: int) -> None:
    torch.set_grad_enabled(False)
    torch.set_num_threads(threads)
    tw.set_thread_count(threads)


class Process:
    """Runs functions in a new process, which is stopped in between."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["contest", "models", "op_cases", "torch._dynamo"])
        self._executor = ProcessPoolExecutor(1, context, _start, (tw.thread_count(),))
        self._id = self._executor.submit(os.getpid).result()

    def run(
        self,
        function: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        os.kill(self._id, signal.SIGCONT)
        result = self._executor.submit(function, *arguments, **keywords).result()
        os.kill(self._id, signal.SIGSTOP)
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.submit(os.getpid)  # Raises if it has died.
        os.kill(self._id, signal.SIGCONT)
        self._executor.shutdown()


@dataclass(frozen=True)
class Entry:
    seconds: float
    """The median of its turns' medians."""
    error: float
    """The largest difference from the reference, over the largest value of that."""
    compile_seconds: float
    """Tilewright's own, from PyTorch."""


def contest(
    processes: dict[str, Process],
    job: Job,
    reference: Array,
    rounds: Iterable[object],
    seconds: float,
) -> dict[str, Entry]:
    """`reference` is a `sample`. What is checked is the call that was timed."""
    compiles = {name: process.run(_load, name, job) for name, process in processes.items()}
    turns: dict[str, list[float]] = {name: [] for name in processes}
    for _ in rounds:
        for name, process in processes.items():
            if min(turns[name], default=0) < _HOPELESS_SECONDS or name in OURS:
                turns[name].append(process.run(_take_turn, seconds))

    def error(process: Process) -> float:
        finite = np.isfinite(reference)
        difference = np.abs(process.run(_sample_output)[finite] - reference[finite])
        return float(difference.max(initial=0) / np.abs(reference[finite]).max(initial=1e-30))

    return {
        name: Entry(statistics.median(turns[name]), error(process), compiles[name])
        for name, process in processes.items()
    }


def best_peer(entries: dict[str, Entry]) -> str:
    return min((name for name in entries if name in PEERS), key=lambda name: entries[name].seconds)

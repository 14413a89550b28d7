"""Every model of the zoo under `torch.compile`, beside eager."""

import ctypes
import gc
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import tilewright as tw
import torch
from contest import Process
from measure import F32_TOLERANCE, Accuracy, in_turns
from models import ZOO
from tables import figure, table

Value = TypeVar("Value")


@dataclass(frozen=True)
class Compiled:
    ops: int
    fallbacks: int
    accuracy: Accuracy
    compile_seconds: float
    speedup: float
    extra_megabytes: float
    """The process's peak over compiling and running, less its peak in eager."""


@dataclass(frozen=True)
class ZooResult:
    title: str
    weight_megabytes: float
    eager_seconds: float
    entries: tuple[Compiled, ...]
    """With default settings, and frozen."""

    @property
    def is_right(self) -> bool:
        return all(entry.accuracy.relative <= F32_TOLERANCE for entry in self.entries)

    def __str__(self) -> str:
        return " | ".join(_row(self))


def _with_peak(work: Callable[[], Value]) -> tuple[Value, float]:
    """The most megabytes that the process holds during `work`."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    result = work()
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return result, int(kilobytes) * 1024 / 1e6


@torch.no_grad()
def _measure(name: str) -> ZooResult:
    model, x = ZOO[name].build()
    model(x)
    torch.compile(torch.sin, backend="eager")(torch.ones(1))  # Loads Dynamo.
    reference, eager_peak = _with_peak(lambda: model(x))

    def measure(freeze: bool) -> tuple[Compiled, float]:
        torch.compiler.reset()
        fast: Any = torch.compile(model, backend="tilewright", options={"freeze": freeze})
        with tw.record() as recording:
            output, peak = _with_peak(lambda: (fast(x), fast(x))[1])
        eager, ours = in_turns(lambda: model(x), lambda: fast(x))
        ops = sum(sum(one.op_counts().values()) for one in recording.executables)
        accuracy = Accuracy.of(output, reference)
        return Compiled(
            ops,
            len(recording.fallbacks),
            accuracy,
            recording.seconds,
            eager / ours,
            peak - eager_peak,
        ), eager

    (default, eager), (frozen, _) = measure(False), measure(True)
    weights = sum(tensor.nbytes for tensor in (*model.parameters(), *model.buffers())) / 1e6
    return ZooResult(ZOO[name].title, weights, eager, (default, frozen))


def measure_zoo(names: Sequence[str]) -> Iterator[ZooResult]:
    for name in names:
        with Process() as process:
            yield process.run(_measure, name)


def _row(result: ZooResult) -> list[str]:
    default, frozen = result.entries
    return [
        result.title,
        str(default.ops),
        str(default.fallbacks + frozen.fallbacks),
        f"{min(entry.accuracy.pcc for entry in result.entries):.10f}",
        f"{max(entry.accuracy.atol for entry in result.entries):.1e}",
        f"{default.compile_seconds:.2f}",
        figure(result.eager_seconds * 1e3),
        *(f"{entry.speedup:.2f}x" for entry in result.entries),
        f"{result.weight_megabytes:.0f}",
        *(f"{entry.extra_megabytes:.0f}" for entry in result.entries),
    ]


def zoo_table(results: Sequence[ZooResult]) -> str:
    header = [
        "Model",
        "Ops",
        "Fallbacks",
        "PCC",
        "ATOL",
        "Compile, s",
        "Eager, ms",
        "Speed-up",
        "Frozen",
    ]
    return table([*header, "Weights, MB", "Extra peak, MB", "Frozen"], map(_row, results))

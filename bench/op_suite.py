"""The published op shapes, one at a time, beside eager, ONNX Runtime and OpenVINO."""

import math
import statistics
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import tilewright as tw
import torch
from contest import Entry, Process, best_peer, contest, sample
from op_cases import Case, OpJob
from systems import runs
from tables import TYPE_NAMES, figure, table
from tilewright.arrays import Array

ROUNDS = 3
CASES_PER_PROBE = 25
TOLERANCES = {"float32": 2e-5, "bfloat16": 2**-7}

# A product with fewer operations than this for each weight may wait on memory. It rotates through
# weights of at least `ROTATED_BYTES` in all, if that takes no more than `MOST_COPIES` of them.
STREAMING_FLOPS = 70
ROTATED_BYTES = 96 << 20
MOST_COPIES = 64

LARGE_BYTES = 8 << 20
SHORT_SECONDS = 50e-6


@dataclass(frozen=True)
class OpResult:
    job: OpJob
    entries: dict[str, Entry]
    limits: tw.Limits

    @property
    def seconds(self) -> float:
        return self.entries["Exported"].seconds / self.job.copies

    @property
    def speedup(self) -> float:
        return self.entries[best_peer(self.entries)].seconds / self.entries["Exported"].seconds

    @property
    def bytes(self) -> int:
        """What the limit counts: all that an elementwise op moves, and a product's weight."""
        case = self.job.case
        shapes = [*case.shapes, case.result_shape] * case.is_elementwise
        shapes += case.shapes[1:] * case.has_weight
        return sum(map(math.prod, shapes)) * int(getattr(torch, self.job.dtype).itemsize)

    @property
    def share(self) -> float:
        peak: float = getattr(self.limits, self.job.dtype)
        return max(self.job.case.flops / peak, self.bytes / self.limits.bandwidth) / self.seconds

    @property
    def is_right(self) -> bool:
        return self.entries["Exported"].error <= TOLERANCES[self.job.dtype]

    def __str__(self) -> str:
        return (
            f"{self.job.case}, {TYPE_NAMES[self.job.dtype]}: {figure(self.seconds * 1e6)} us, "
            f"{self.speedup:.2f}x {best_peer(self.entries)}, {self.share:.0%} of the limit"
        )


def _job_for(case: Case, dtype: str) -> OpJob:
    weights = math.prod(case.shapes[-1])
    copies = math.ceil(ROTATED_BYTES / (weights * getattr(torch, dtype).itemsize))
    streams = case.has_weight and case.flops < STREAMING_FLOPS * weights and copies <= MOST_COPIES
    return OpJob(case, dtype, copies if streams else 1)


def reference(job: OpJob) -> Array:
    lone = OpJob(job.case, job.dtype)
    return sample(lone.function(torch.float32)(*(x.float() for x in lone.inputs())))


def _park_torch() -> None:
    """PyTorch makes the operands, and its threads would then spin through the first turns."""
    torch.set_num_threads(1)


def measure_ops(cases: Sequence[Case], dtypes: Sequence[str]) -> Iterator[OpResult]:
    with ExitStack() as stack:
        names = ("Eager", "ONNX Runtime", "OpenVINO", "Exported")
        processes = {name: stack.enter_context(Process()) for name in names}
        for name in names[1:]:
            processes[name].run(_park_torch)
        for index, case in enumerate(cases):
            if index % CASES_PER_PROBE == 0:
                limits = tw.measure_limits()
            for dtype in dtypes:
                job = _job_for(case, dtype)
                entered = ("Eager", "Exported") if case.is_elementwise else names
                chosen = {name: processes[name] for name in entered if runs(name, dtype)}
                expected = processes["Eager"].run(reference, job)
                turn = 0.004 if case.is_elementwise else 0.015
                yield OpResult(job, contest(chosen, job, expected, range(ROUNDS), turn), limits)


def _groups(
    results: Sequence[OpResult], ops: dict[str, str]
) -> Iterator[tuple[list[str], list[OpResult]]]:
    for op, title in ops.items():
        for dtype, name in TYPE_NAMES.items():
            if group := [r for r in results if (r.job.case.op, r.job.dtype) == (op, dtype)]:
                yield [title, name, str(len(group))], group


def _spread(group: Sequence[OpResult]) -> list[str]:
    speedups = [result.speedup for result in group]
    return [f"{statistics.geometric_mean(speedups):.2f}x", f"{min(speedups):.2f}x"]


def products_table(results: Sequence[OpResult]) -> str:
    header = ["Op", "Type", "Rows", "Geometric mean", "Worst"]
    header += ["At 1.5x or 85% of the limit", "Over 50 µs and below 0.9x"]
    ops = {"dot_general": "Matrix product", "convolution": "Convolution"}
    rows = (
        [
            *labels,
            *_spread(group),
            sum(result.speedup >= 1.5 or result.share >= 0.85 for result in group),
            sum(result.speedup < 0.9 and result.seconds > SHORT_SECONDS for result in group),
        ]
        for labels, group in _groups(results, ops)
    )
    return table(header, rows, labels=2)


def elementwise_table(results: Sequence[OpResult]) -> str:
    def at_bandwidth(group: Sequence[OpResult]) -> str:
        large = [result for result in group if result.bytes >= LARGE_BYTES]
        return f"{sum(result.share >= 0.85 for result in large)} of {len(large)}"

    header = ["Op", "Type", "Rows", "Geometric mean", "Worst"]
    header += ["Slower than eager", "Large, and at 85% of bandwidth"]
    ops = {op: op.capitalize() for op in ("multiply", "divide", "exponential")}
    rows = (
        [*labels, *_spread(group), sum(result.speedup < 1 for result in group), at_bandwidth(group)]
        for labels, group in _groups(results, ops)
    )
    return table(header, rows, labels=2)


def losses_table(results: Sequence[OpResult], count: int = 8) -> str:
    timed = (result for result in results if result.seconds > SHORT_SECONDS)
    rows = (
        [
            result.job.case,
            TYPE_NAMES[result.job.dtype],
            best_peer(result.entries),
            figure(result.seconds * 1e6),
            f"{result.speedup:.2f}x",
        ]
        for result in sorted(timed, key=lambda result: result.speedup)[:count]
    )
    return table(["Row", "Type", "Best peer", "Ours, µs", "Ratio"], rows, labels=3)

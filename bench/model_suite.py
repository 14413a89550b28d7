"""Whole models beside eager, Inductor, ONNX Runtime and OpenVINO."""

import logging
import statistics
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import tilewright as tw
import torch
from contest import Entry, Process, best_peer, contest, sample
from jobs import ModelJob
from measure import BF16_MARGIN, F32_TOLERANCE
from models import ZOO
from systems import OURS, PEERS, runs
from tables import TYPE_NAMES, figure, table
from tilewright.arrays import Array
from torch.utils.flop_counter import FlopCounterMode, sdpa_flop_count

ROUNDS = 7
TURN_SECONDS = 0.3


@dataclass(frozen=True)
class ModelResult:
    title: str
    dtype: str
    entries: dict[str, Entry]
    peak: float
    bandwidth: float
    limit: float

    def speedup(self, system: str) -> float:
        return self.entries[best_peer(self.entries)].seconds / self.entries[system].seconds

    @property
    def is_right(self) -> bool:
        eager = self.entries["Eager"].error
        allowed = F32_TOLERANCE if self.dtype == "float32" else BF16_MARGIN * eager
        return all(self.entries[name].error <= allowed for name in OURS)

    def __str__(self) -> str:
        times = (f"{system} {_milliseconds(self, system)}" for system in self.entries)
        return f"{self.title}, {TYPE_NAMES[self.dtype]}: {', '.join(times)}"


def prepare(workload: str, onnx_file: Path) -> tuple[Array, int, int]:
    """Exports the model. Gives its output, its operations, and the weights that a run must read."""
    model, x = ZOO[workload].build()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, (x,), onnx_file, verbose=False)

    def attention(
        query: torch.Size, key: torch.Size, value: torch.Size, *_: object, **__: object
    ) -> int:
        return int(sdpa_flop_count(query, key, value))

    formulas = {torch.ops.aten._scaled_dot_product_flash_attention_for_cpu: attention}
    with FlopCounterMode(display=False, custom_mapping=formulas) as counter:
        output = model(x)
    layers = (layer for layer in model.modules() if not isinstance(layer, torch.nn.Embedding))
    weights = sum(weight.numel() for layer in layers for weight in layer.parameters(recurse=False))
    return sample(output), counter.get_total_flops(), weights


def _compare(job: ModelJob, reference: Array, flops: int, weights: int) -> ModelResult:
    probes: list[tw.Limits] = []

    def rounds() -> Iterator[None]:
        for _ in range(ROUNDS):
            probes.append(tw.measure_limits())
            yield

    with ExitStack() as stack:
        systems = (name for name in PEERS | OURS if runs(name, job.dtype))
        processes = {name: stack.enter_context(Process()) for name in systems}
        entries = contest(processes, job, reference, rounds(), TURN_SECONDS)
    peak = statistics.median(getattr(probe, job.dtype) for probe in probes)
    bandwidth = statistics.median(probe.bandwidth for probe in probes)
    limit = max(flops / peak, weights * getattr(torch, job.dtype).itemsize / bandwidth)
    return ModelResult(ZOO[job.workload].title, job.dtype, entries, peak, bandwidth, limit)


def measure_models(workloads: Sequence[str], dtypes: Sequence[str]) -> Iterator[ModelResult]:
    for workload in workloads:
        with tempfile.TemporaryDirectory() as folder:
            onnx_file = Path(folder) / "model.onnx"
            with Process() as process:
                facts = process.run(prepare, workload, onnx_file)
            for dtype in dtypes:
                yield _compare(ModelJob(workload, dtype, onnx_file), *facts)


def _milliseconds(result: ModelResult, system: str) -> str:
    if system not in result.entries:
        return "has no bf16"
    ratio = f" ({result.speedup(system):.2f}x)" * (system in OURS)
    return figure(result.entries[system].seconds * 1e3) + ratio


def _mean_speedups(results: Sequence[ModelResult], systems: Sequence[str]) -> list[str]:
    return [
        f"{statistics.geometric_mean(result.speedup(system) for result in results):.2f}x"
        for system in systems
    ]


def times_table(results: Sequence[ModelResult]) -> str:
    rows = [
        [result.title, TYPE_NAMES[result.dtype], *(_milliseconds(result, s) for s in PEERS | OURS)]
        for result in results
    ]
    groups = {name: [r for r in results if r.dtype == dtype] for dtype, name in TYPE_NAMES.items()}
    for name, group in {**groups, "both": results}.items():
        if len(group) > 1:
            rows.append(
                ["Geometric mean", name, *[""] * len(PEERS), *_mean_speedups(group, [*OURS])]
            )
    return table(["Model", "Type", *PEERS, *OURS], rows, labels=2)


def limits_table(results: Sequence[ModelResult]) -> str:
    header = ["Model", "Type", "Peak, GFLOP/s", "Bandwidth, GB/s", "Limit, ms"]
    header += ["Frozen's share", "Exported's share", "Our error", "Eager's error", "Compile, s"]
    rows = (
        [
            result.title,
            TYPE_NAMES[result.dtype],
            f"{result.peak / 1e9:.0f}",
            f"{result.bandwidth / 1e9:.0f}",
            figure(result.limit * 1e3),
            *(f"{result.limit / result.entries[s].seconds:.0%}" for s in ("Frozen", "Exported")),
            f"{max(result.entries[system].error for system in OURS):.1e}",
            f"{result.entries['Eager'].error:.1e}" if result.dtype != "float32" else "reference",
            f"{result.entries['Frozen'].compile_seconds:.2f}",
        ]
        for result in results
    )
    return table(header, rows, labels=2)


def headline_table(results: Sequence[ModelResult]) -> str:
    ours = ["Frozen", "Exported"]
    rows = [
        [
            result.title,
            _milliseconds(result, "Eager"),
            f"{_milliseconds(result, peer := best_peer(result.entries))} ({peer})",
            *(_milliseconds(result, system) for system in ours),
        ]
        for result in results
        if result.dtype == "float32"
    ]
    for dtype, name in TYPE_NAMES.items():
        group = [result for result in results if result.dtype == dtype]
        rows.append([f"Geometric mean in {name}", "", "", *_mean_speedups(group, ours)])
    return table(["Model", "PyTorch eager", "Best peer", "`torch.compile`", "`tw.export`"], rows)

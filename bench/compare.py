"""Times Tilewright beside eager, Inductor, ONNX Runtime and OpenVINO.

Each system has a process of its own. They take turns, round after round, so that they all meet the
same machine, and each round also probes its limits. The output that is timed is the one checked.
"""

import argparse
import json
import logging
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tilewright as tw
import torch
from measure import F32_TOLERANCE, Accuracy, burst
from models import WORKLOADS
from systems import OURS, PEERS, Call, Job, systems_for
from torch.utils.flop_counter import FlopCounterMode

PROBE = Path(__file__).parents[1] / "build/bin/probe"

# In bf16, our error against f32 may be this many times eager's.
BF16_MARGIN = 1.5

_call: Call  # In a system's process.


def load(system: str, job: Job) -> float:
    """Returns our own compile time."""
    global _call
    torch.set_grad_enabled(False)
    with tw.record() as recording:
        _call = (PEERS | OURS)[system](job)
        _call()
    return recording.seconds


def take_turn(seconds: float) -> tuple[list[float], Any]:
    times, output = burst(_call, seconds), _call()
    return times, np.array(output.float() if torch.is_tensor(output) else output, np.float32)


@dataclass(frozen=True)
class Reference:
    job: Job
    output: torch.Tensor
    flops: int
    weights: int
    """The elements that a run must read: all but those of embedding tables."""


@torch.no_grad()
def prepare(workload: str, dtype: str, folder: Path) -> Reference:
    model, x = WORKLOADS[workload].build()
    job = Job(workload, dtype, folder / f"{workload}.onnx", x.numpy())
    if not job.onnx_file.exists():
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(model, (x,), job.onnx_file, verbose=False)
    with FlopCounterMode(display=False) as counter:
        output = model(x)
    layers = (layer for layer in model.modules() if not isinstance(layer, torch.nn.Embedding))
    weights = sum(weight.numel() for layer in layers for weight in layer.parameters(recurse=False))
    return Reference(job, output, counter.get_total_flops(), weights)


def compare(reference: Reference, rounds: int, seconds: float) -> bool:
    """Prints one table, and returns whether our outputs were right."""
    job = reference.job
    times: dict[str, list[float]] = {name: [] for name in systems_for(job.dtype)}
    errors, probes = dict.fromkeys(times, 0.0), []
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        workers = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in times}
        compiles = {name: one.submit(load, name, job).result() for name, one in workers.items()}
        for _ in range(rounds):
            probes.append(json.loads(subprocess.check_output(PROBE)))
            for name, worker in workers.items():
                turn, output = worker.submit(take_turn, seconds).result()
                times[name].append(statistics.median(turn))
                errors[name] = np.maximum(
                    errors[name], Accuracy.of(output, reference.output).relative
                )

    peak, bandwidth = (
        statistics.median(p[key] for p in probes) for key in (job.dtype, "bandwidth")
    )
    weight_bytes = reference.weights * getattr(torch, job.dtype).itemsize
    limit = max(reference.flops / peak, weight_bytes / bandwidth)
    medians = {name: statistics.median(turns) for name, turns in times.items()}
    best_peer = min(median for name, median in medians.items() if name in PEERS)

    print(f"\n{WORKLOADS[job.workload].title}, {job.dtype}: limit {limit * 1e3:.1f} ms ", end="")
    print(f"({peak / 1e9:.0f} GFLOP/s, {bandwidth / 1e9:.0f} GB/s)\n")
    print(f"| {'System':20} |     ms | Best peer / this | Share of limit |   Error | Compile s |")
    print(f"| {'-' * 20} | -----: | ---------------: | -------------: | ------: | --------: |")
    for name, median in medians.items():
        compile_time = f"{compiles[name]:.2f}" if name in OURS else ""
        print(
            f"| {name:20} | {median * 1e3:6.1f} | {best_peer / median:16.2f} "
            f"| {limit / median:14.0%} | {errors[name]:7.1e} | {compile_time:>9} |",
            flush=True,
        )
    allowed = F32_TOLERANCE if job.dtype == "float32" else BF16_MARGIN * errors["Eager"]
    return all(errors[name] <= allowed for name in OURS)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    dtypes = ["float32", "bfloat16"]
    parser.add_argument("--models", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--dtypes", nargs="+", choices=dtypes, default=dtypes)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=0.4, help="of each system's turn")
    arguments = parser.parse_args()

    torch.set_num_threads(threads := tw.thread_count())
    os.environ["OMP_NUM_THREADS"] = str(threads)
    print(f"{threads} threads, batch 1. Error is the largest difference from eager in f32,")
    print("over the largest output.")
    with tempfile.TemporaryDirectory() as folder:
        right = [
            compare(prepare(workload, dtype, Path(folder)), arguments.rounds, arguments.seconds)
            for workload in arguments.models
            for dtype in arguments.dtypes
        ]
    if not all(right):
        sys.exit("Tilewright's error is too large")


if __name__ == "__main__":
    main()
